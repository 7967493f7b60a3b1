//! As much of C's types as overload resolution needs.

use std::fmt;

use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{Scalar, Space, Type};

/// An arithmetic type. `size_t` is `ULong`, and an enumeration is its underlying type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
pub enum Ty {
    Void,
    /// A scalar (one lane) or a vector.
    Number(Number, u16),
    Pointer(Pointer),
    Image(ImageKind, Access),
    Sampler,
    Event,
    /// A struct or a union, which no built-in takes.
    Other,
}

/// A pointer type. The qualifiers are those of what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub space: Space,
    pub pointee: Pointee,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// What a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    Void,
    /// A scalar (one lane) or a vector.
    Number(Number, u16),
    /// `atomic_int` and its like. `atomic_flag` is `atomic_int`.
    Atomic(Number),
    Event,
    Other,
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
}

impl Ty {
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
    pub(super) fn ir(self) -> Type {
        match self {
            Ty::Void | Ty::Other => Type::VOID,
            Ty::Number(number, lanes) => Type::new(number.scalar(), lanes),
            Ty::Pointer(pointer) => Type::ptr(pointer.space),
            Ty::Image(..) => Type::ptr(Space::Image),
            Ty::Sampler => Type::I32,
            Ty::Event => Type::I64,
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

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Void => f.write_str("void"),
            Ty::Number(number, 1) => f.write_str(number.name()),
            Ty::Number(number, lanes) => write!(f, "{}{lanes}", number.name()),
            Ty::Pointer(pointer) => pointer.fmt(f),
            Ty::Image(kind, Access::Read) => write!(f, "read_only {}_t", image_name(kind)),
            Ty::Image(kind, Access::Write) => write!(f, "write_only {}_t", image_name(kind)),
            Ty::Image(kind, Access::ReadWrite) => write!(f, "read_write {}_t", image_name(kind)),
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
        write!(f, "{constant}{volatile}{} ", self.space.name())?;
        match self.pointee {
            Pointee::Void => f.write_str("void *"),
            Pointee::Number(number, lanes) => write!(f, "{} *", Ty::Number(number, lanes)),
            Pointee::Atomic(number) => write!(f, "atomic_{} *", number.name()),
            Pointee::Event => f.write_str("event_t *"),
            Pointee::Other => f.write_str("... *"),
        }
    }
}
