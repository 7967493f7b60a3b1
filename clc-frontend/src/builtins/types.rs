//! As much of C's types as overload resolution needs.

use std::fmt;

use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{Cast, Scalar, Space, Type};

/// An arithmetic type. `size_t` is `ULong`, and an enumeration is its underlying type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is OpenCL C's type of the same name")]
pub enum Number {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// The type of an argument (after array decay), a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ty {
    /// `void`
    Void,
    /// A scalar (one lane) or a vector.
    Number(Number, u16),
    /// A pointer.
    Pointer(Pointer),
    /// An image: in the IR, a pointer into `Space::Image`.
    Image(ImageKind, Access),
    /// `image2d_depth_t` or `image2d_array_depth_t`, which is the same in the IR.
    DepthImage(ImageKind, Access),
    /// `sampler_t`: an `i32`.
    Sampler,
    /// `event_t`: an `i64`.
    Event,
    /// A pipe: a global pointer.
    Pipe(Packet, Access),
    /// `reserve_id_t`: an `i64`.
    ReserveId,
    /// `queue_t`: an `i64`.
    Queue,
    /// `clk_event_t`: an `i64`.
    ClkEvent,
    /// `ndrange_t`: 16 `i64`s: the number of dimensions, then three each of offset, global size and
    /// local size.
    NdRange,
    /// A struct or a union, which no built-in takes.
    Other,
}

/// A pointer type. The qualifiers are those of what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The address space that it points into.
    pub space: Space,
    /// What it points to.
    pub pointee: Pointee,
    /// Whether that is `const`.
    pub is_const: bool,
    /// Whether that is `volatile`.
    pub is_volatile: bool,
}

/// What a pipe carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    /// Its type.
    pub pointee: Pointee,
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes.
    pub align: u32,
}

/// What a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pointee {
    /// `void`
    Void,
    /// A scalar (one lane) or a vector.
    Number(Number, u16),
    /// `atomic_int` and its like. `atomic_flag` is `atomic_int`.
    Atomic(Number),
    /// `event_t`
    Event,
    /// `clk_event_t`
    ClkEvent,
    /// Anything else.
    Other,
}

impl Pointer {
    /// A pointer without qualifiers.
    pub const fn new(space: Space, pointee: Pointee) -> Pointer {
        Pointer { space, pointee, is_const: false, is_volatile: false }
    }
}

impl Number {
    /// Every type that vectors can be made of.
    pub(crate) const ELEMENTS: [Number; 11] = [
        Number::Char,
        Number::UChar,
        Number::Short,
        Number::UShort,
        Number::Int,
        Number::UInt,
        Number::Long,
        Number::ULong,
        Number::Half,
        Number::Float,
        Number::Double,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Number::Bool => "bool",
            Number::Char => "char",
            Number::UChar => "uchar",
            Number::Short => "short",
            Number::UShort => "ushort",
            Number::Int => "int",
            Number::UInt => "uint",
            Number::Long => "long",
            Number::ULong => "ulong",
            Number::Half => "half",
            Number::Float => "float",
            Number::Double => "double",
        }
    }

    pub(crate) fn scalar(self) -> Scalar {
        match self {
            Number::Bool => Scalar::Bool,
            Number::Char | Number::UChar => Scalar::I8,
            Number::Short | Number::UShort => Scalar::I16,
            Number::Int | Number::UInt => Scalar::I32,
            Number::Long | Number::ULong => Scalar::I64,
            Number::Half => Scalar::F16,
            Number::Float => Scalar::F32,
            Number::Double => Scalar::F64,
        }
    }

    /// Splits a type's name off the start of `text`.
    pub(crate) fn strip(text: &str) -> Option<(Number, &str)> {
        Number::ELEMENTS.iter().find_map(|&n| Some((n, text.strip_prefix(n.name())?)))
    }

    /// The integer type of this width and sign.
    pub(crate) fn integer(bits: u32, signed: bool) -> Number {
        Number::ELEMENTS[2 * (bits / 8).min(8).ilog2() as usize + usize::from(!signed)]
    }

    pub(crate) fn bits(self) -> u32 {
        self.scalar().bits()
    }

    pub(crate) fn is_float(self) -> bool {
        self.scalar().is_float()
    }

    /// Whether this is a signed integer type.
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Number::Char | Number::Short | Number::Int | Number::Long)
    }

    /// The values of an integer type.
    pub(crate) fn range(self) -> std::ops::Range<i128> {
        match self.is_signed() {
            true => -(1 << (self.bits() - 1))..1 << (self.bits() - 1),
            false => 0..1 << self.bits(),
        }
    }

    /// The conversion to `to`, unless both are integers.
    pub(super) fn cast_with_floats(self, to: Number) -> Option<Cast> {
        Some(match (self.is_float(), to.is_float()) {
            (false, false) => return None,
            (true, true) => Cast::FloatResize,
            (true, false) if to.is_signed() => Cast::FloatToSigned,
            (true, false) => Cast::FloatToUnsigned,
            (false, true) if self.is_signed() => Cast::SignedToFloat,
            (false, true) => Cast::UnsignedToFloat,
        })
    }
}

impl Number {
    /// What a float must do that is converted to this type of integer.
    pub(crate) fn fits(self) -> ferrocl_ir::Promise {
        use ferrocl_ir::Promise::{FitsSigned, FitsUnsigned};
        if self.is_signed() { FitsSigned } else { FitsUnsigned }
    }
}

impl Ty {
    pub(super) const BOOL: Ty = Ty::Number(Number::Bool, 1);
    pub(super) const INT: Ty = Ty::Number(Number::Int, 1);
    pub(super) const UINT: Ty = Ty::Number(Number::UInt, 1);
    pub(super) const SIZE: Ty = Ty::Number(Number::ULong, 1);

    /// The element type and lanes of a number, or of the number that a pointer points to.
    pub(super) fn shape(self) -> Option<(Number, u16)> {
        match self {
            Ty::Number(number, lanes)
            | Ty::Pointer(Pointer { pointee: Pointee::Number(number, lanes), .. }) => {
                Some((number, lanes))
            }
            Ty::Pointer(Pointer { pointee: Pointee::Atomic(number), .. }) => Some((number, 1)),
            _ => None,
        }
    }

    /// The type of the IR values of this type.
    pub fn ir(self) -> Type {
        match self {
            Ty::Void | Ty::Other => Type::VOID,
            Ty::Number(number, lanes) => Type::new(number.scalar(), lanes),
            Ty::Pointer(pointer) => Type::ptr(pointer.space),
            Ty::Image(..) | Ty::DepthImage(..) => Type::ptr(Space::Image),
            Ty::Sampler => Type::I32,
            Ty::Event | Ty::ReserveId | Ty::Queue | Ty::ClkEvent => Type::I64,
            Ty::Pipe(..) => Type::ptr(Space::Global),
            Ty::NdRange => Type::I64.times(16),
        }
    }
}

/// Splits a vector's number of lanes off the start of `text`; 1 if none is there.
pub(crate) fn strip_lanes(text: &str) -> (u16, &str) {
    [("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)]
        .iter()
        .find_map(|&(digits, lanes)| Some((lanes, text.strip_prefix(digits)?)))
        .unwrap_or((1, text))
}

/// The lanes that a vector takes up in memory.
pub(super) fn padded(lanes: u16) -> u16 {
    lanes.next_power_of_two()
}

/// The name of an image type, without `_t`.
pub(crate) fn image_name(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::D1 => "image1d",
        ImageKind::D1Buffer => "image1d_buffer",
        ImageKind::D1Array => "image1d_array",
        ImageKind::D2 => "image2d",
        ImageKind::D2Array => "image2d_array",
        ImageKind::D3 => "image3d",
    }
}

fn access_name(access: Access) -> &'static str {
    match access {
        Access::Read => "read_only",
        Access::Write => "write_only",
        Access::ReadWrite => "read_write",
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Void => f.write_str("void"),
            Ty::Number(number, 1) => f.write_str(number.name()),
            Ty::Number(number, lanes) => write!(f, "{}{lanes}", number.name()),
            Ty::Pointer(pointer) => pointer.fmt(f),
            Ty::Image(kind, access) => write!(f, "{} {}_t", access_name(access), image_name(kind)),
            Ty::Pipe(packet, access) => {
                write!(f, "{} pipe {}", access_name(access), packet.pointee)
            }
            Ty::DepthImage(kind, access) => {
                write!(f, "{} {}_depth_t", access_name(access), image_name(kind))
            }
            Ty::ReserveId => f.write_str("reserve_id_t"),
            Ty::Queue => f.write_str("queue_t"),
            Ty::ClkEvent => f.write_str("clk_event_t"),
            Ty::NdRange => f.write_str("ndrange_t"),
            Ty::Sampler => f.write_str("sampler_t"),
            Ty::Event => f.write_str("event_t"),
            Ty::Other => f.write_str("struct"),
        }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constant = if self.is_const { "const " } else { "" };
        let volatile = if self.is_volatile { "volatile " } else { "" };
        write!(f, "{constant}{volatile}{} {} *", self.space.name(), self.pointee)
    }
}

impl fmt::Display for Pointee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Pointee::Void => Ty::Void.fmt(f),
            Pointee::Number(number, lanes) => Ty::Number(number, lanes).fmt(f),
            Pointee::Atomic(number) => write!(f, "atomic_{}", number.name()),
            Pointee::Event => Ty::Event.fmt(f),
            Pointee::ClkEvent => Ty::ClkEvent.fmt(f),
            Pointee::Other => f.write_str("..."),
        }
    }
}
