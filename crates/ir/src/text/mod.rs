//! The IR as text: `Display` for [`crate::Module`] and [`crate::Function`], and [`parse`].
//!
//! ```text
//! file "scale.cl"
//!
//! global internal @table constant size 8 align 4 init "0100000002"
//!
//! function export @scale -> void {
//!     kernel uniform
//!     arg "out" "float*" global
//!     slot s0 size 16 align 4
//! b0(v0: ptr.global):
//!     v1: i64 = global_id[0]
//!     v2: ptr.global = index[4] v0, v1
//!     v3: bool = lt_u v1, 100:i64
//!     branch v3, b1(1.5:f32), b2   ; a comment
//! b1(v4: f32):
//!     store[4] v2, v4 at 0 3 12
//!     jump b2
//! b2:
//!     return
//! }
//! ```
//!
//! An operation's fields stand in brackets, and constants stand where they are used. Only reachable
//! blocks are printed, in reverse postorder, and blocks and values are numbered as they appear. The
//! alternate form (`{:#}`) adds each instruction's file, line and column. A symbol whose name is not
//! unique in its module is followed by `#` and its index.

mod lex;
mod ops;
mod parse;
mod print;

pub use parse::{ParseError, parse};
pub(crate) use print::Printer;

use ferrocl_abi::kernel::{Access, ImageKind};

use crate::{Inline, Scalar};

/// Every scalar but the pointers.
const SCALARS: &[(Scalar, &str)] = &[
    (Scalar::Void, "void"),
    (Scalar::Bool, "bool"),
    (Scalar::I8, "i8"),
    (Scalar::I16, "i16"),
    (Scalar::I32, "i32"),
    (Scalar::I64, "i64"),
    (Scalar::F16, "f16"),
    (Scalar::F32, "f32"),
    (Scalar::F64, "f64"),
];

const INLINING: &[(Inline, &str)] =
    &[(Inline::Always, "always_inline"), (Inline::Never, "noinline")];

const IMAGE_KINDS: &[(ImageKind, &str)] = &[
    (ImageKind::D1, "1d"),
    (ImageKind::D1Buffer, "1d_buffer"),
    (ImageKind::D1Array, "1d_array"),
    (ImageKind::D2, "2d"),
    (ImageKind::D2Array, "2d_array"),
    (ImageKind::D3, "3d"),
];

const ACCESSES: &[(Access, &str)] =
    &[(Access::Read, "read"), (Access::Write, "write"), (Access::ReadWrite, "read_write")];

fn name_in<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    table.iter().find(|(entry, _)| *entry == item).map_or("", |(_, name)| name)
}

fn named_in<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|(_, entry)| *entry == name).map(|(item, _)| *item)
}
