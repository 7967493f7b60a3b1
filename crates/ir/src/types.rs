//! The types of values.

use serde::{Deserialize, Serialize};

use crate::op::named;

named! {
    /// What a pointer points into. Objects in different spaces never overlap, except that one
    /// buffer may be seen as both global and constant.
    Space {
        /// Memory of one work-item.
        Private "private",
        /// Buffers.
        Global "global",
        /// Memory that does not change during a launch.
        Constant "constant",
        /// Memory of one work-group.
        Local "local",
        /// Any of private, global and local memory.
        Generic "generic",
        /// An opaque image, which only [`crate::Op::ImageField`] looks into.
        Image "image",
    }
}

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    /// No value.
    Void,
    /// A truth value; a vector of them is a mask. It has no form in memory.
    Bool,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// An IEEE binary16 number.
    F16,
    /// An IEEE binary32 number.
    F32,
    /// An IEEE binary64 number.
    F64,
    /// A 64-bit address.
    Ptr(Space),
}

impl Scalar {
    /// The width in bits.
    pub const fn bits(self) -> u32 {
        match self {
            Scalar::Void => 0,
            Scalar::Bool => 1,
            Scalar::I8 => 8,
            Scalar::I16 | Scalar::F16 => 16,
            Scalar::I32 | Scalar::F32 => 32,
            Scalar::I64 | Scalar::F64 | Scalar::Ptr(_) => 64,
        }
    }

    /// The size in memory.
    pub const fn bytes(self) -> u64 {
        self.bits() as u64 / 8
    }

    /// The integer type of 8, 16, 32 or 64 bits.
    pub const fn int(bits: u32) -> Scalar {
        match bits {
            8 => Scalar::I8,
            16 => Scalar::I16,
            32 => Scalar::I32,
            _ => Scalar::I64,
        }
    }

    /// Whether this is one of the four integer types.
    pub const fn is_int(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    /// The address space, if this is a pointer.
    pub const fn space(self) -> Option<Space> {
        match self {
            Scalar::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The value with every bit set.
    pub const fn ones(self) -> u64 {
        match self.bits() {
            0 => 0,
            bits => u64::MAX >> (64 - bits),
        }
    }

    /// Reads the low bits of `bits` as a signed number of this width.
    pub const fn signed(self, bits: u64) -> i64 {
        let spare = (64 - self.bits()) % 64;
        (bits << spare) as i64 >> spare
    }
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    /// The type of each lane.
    pub scalar: Scalar,
    /// The number of lanes, 1 for a scalar.
    pub lanes: u16,
}

#[expect(missing_docs, reason = "each is the scalar of the same name")]
impl Type {
    pub const VOID: Type = Type::new(Scalar::Void, 1);
    pub const BOOL: Type = Type::new(Scalar::Bool, 1);
    pub const I8: Type = Type::new(Scalar::I8, 1);
    pub const I16: Type = Type::new(Scalar::I16, 1);
    pub const I32: Type = Type::new(Scalar::I32, 1);
    pub const I64: Type = Type::new(Scalar::I64, 1);
    pub const F16: Type = Type::new(Scalar::F16, 1);
    pub const F32: Type = Type::new(Scalar::F32, 1);
    pub const F64: Type = Type::new(Scalar::F64, 1);
}

impl Type {
    /// `lanes` lanes of `scalar`.
    pub const fn new(scalar: Scalar, lanes: u16) -> Type {
        Type { scalar, lanes }
    }

    /// A pointer into `space`.
    pub const fn ptr(space: Space) -> Type {
        Type::new(Scalar::Ptr(space), 1)
    }

    /// Whether there is more than one lane.
    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// The type of one lane.
    pub const fn lane(self) -> Type {
        Type::new(self.scalar, 1)
    }

    /// As many lanes, of another scalar.
    pub const fn of(self, scalar: Scalar) -> Type {
        Type::new(scalar, self.lanes)
    }

    /// The same scalar in another number of lanes.
    pub const fn times(self, lanes: u16) -> Type {
        Type::new(self.scalar, lanes)
    }

    /// The integer type of the same shape.
    pub const fn as_int(self) -> Type {
        self.of(Scalar::int(self.scalar.bits()))
    }

    /// The bytes that a load or store touches. A 3-vector's padding is not among them.
    pub const fn bytes(self) -> u64 {
        self.scalar.bytes() * self.lanes as u64
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::new(scalar, 1)
    }
}
