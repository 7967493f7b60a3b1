//! What Cranelift calls in place of instructions that an old CPU lacks. They are our own, so that
//! nothing depends on the libraries that the host happens to link.

use cranelift_codegen::ir::LibCall;

macro_rules! method {
    ($type:ident::$name:ident($($arg:ident),*)) => {{
        extern "C" fn call($($arg: $type),*) -> $type {
            $type::$name($($arg),*)
        }
        call as *const ()
    }};
}

pub(super) fn find(name: &str) -> Option<*const ()> {
    Some(match name.parse().ok()? {
        LibCall::CeilF32 => method!(f32::ceil(x)),
        LibCall::CeilF64 => method!(f64::ceil(x)),
        LibCall::FloorF32 => method!(f32::floor(x)),
        LibCall::FloorF64 => method!(f64::floor(x)),
        LibCall::TruncF32 => method!(f32::trunc(x)),
        LibCall::TruncF64 => method!(f64::trunc(x)),
        LibCall::NearestF32 => method!(f32::round_ties_even(x)),
        LibCall::NearestF64 => method!(f64::round_ties_even(x)),
        LibCall::FmaF32 => method!(f32::mul_add(x, y, z)),
        LibCall::FmaF64 => method!(f64::mul_add(x, y, z)),
        #[cfg(target_arch = "x86_64")]
        LibCall::X86Pshufb => shuffle_bytes as *const (),
        _ => return None,
    })
}

#[cfg(target_arch = "x86_64")]
type Vector = std::arch::x86_64::__m128i;

/// SSSE3's `pshufb`.
#[cfg(target_arch = "x86_64")]
#[expect(improper_ctypes_definitions, reason = "both sides pass vectors as the system's C does")]
extern "C" fn shuffle_bytes(table: Vector, indices: Vector) -> Vector {
    // SAFETY: a vector is any 16 bytes.
    unsafe {
        let [table, indices] = std::mem::transmute::<[Vector; 2], [[u8; 16]; 2]>([table, indices]);
        let pick = |index: u8| if index < 0x80 { table[usize::from(index % 16)] } else { 0 };
        std::mem::transmute::<[u8; 16], Vector>(indices.map(pick))
    }
}
