//! C's types and their layout.

use std::cell::Cell;
use std::fmt;

use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{self as ir, Scalar, Space};

use crate::builtins::{self, Number};
use crate::syntax::ast::Tag;

pub type Ty<'a> = &'a Type<'a>;

#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub kind: Kind<'a>,
    /// An array has those of its elements.
    pub qualifiers: Qualifiers,
    /// The typedef or enumeration that the source called it by.
    pub name: Option<&'a str>,
    /// An alignment other than the natural one.
    pub align: Option<u32>,
    /// Whether it is `size_t` or of its kin, under whatever name.
    pub is_address_sized: bool,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Void,
    /// A scalar or a vector. Vectors of `bool` arise only inside expressions.
    Number(Number, u16),
    Pointer(Ty<'a>),
    Array(Ty<'a>, Option<u64>),
    Record(&'a Record<'a>),
    Function(&'a Prototype<'a>),
    Atomic(Number),
    /// With whether it holds depths.
    Image(ImageKind, Access, bool),
    Sampler,
    Event,
    /// With the type of its packets.
    Pipe(Ty<'a>, Access),
    Opaque(Opaque),
    /// A reference to a block.
    Block(&'a Prototype<'a>),
}

/// The types of pipes' and queues' built-ins that a program can only pass on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opaque {
    ReserveId,
    Queue,
    ClkEvent,
    NdRange,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<Space>,
}

/// A struct or a union. Sema keeps its members, under its index.
pub struct Record<'a> {
    pub index: usize,
    pub tag: Tag,
    pub name: Option<&'a str>,
    /// Absent until the definition is complete.
    pub layout: Cell<Option<Layout>>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// How many structs, arrays and pointers deep it goes.
    pub depth: u32,
}

pub struct Prototype<'a> {
    pub result: Ty<'a>,
    pub params: &'a [Ty<'a>],
    pub variadic: bool,
}

impl Qualifiers {
    const NONE: Qualifiers =
        Qualifiers { is_const: false, is_volatile: false, is_restrict: false, space: None };

    pub fn and(self, more: Qualifiers) -> Qualifiers {
        Qualifiers {
            is_const: self.is_const || more.is_const,
            is_volatile: self.is_volatile || more.is_volatile,
            is_restrict: self.is_restrict || more.is_restrict,
            space: more.space.or(self.space),
        }
    }
}

/// Every scalar and vector type, by [`Number`] and then by lanes.
const NUMBERS: &[[Type<'static>; 17]; 12] = &{
    let mut table = [[Type::new(Kind::Void); 17]; 12];
    let mut index = 0;
    while index < 12 * 17 {
        let number = if index < 17 { Number::Bool } else { Number::ELEMENTS[index / 17 - 1] };
        table[number as usize][index % 17] = Type::new(Kind::Number(number, (index % 17) as u16));
        index += 1;
    }
    table
};

impl<'a> Type<'a> {
    pub const VOID: Ty<'static> = &Type::new(Kind::Void);
    pub const BOOL: Ty<'static> = Type::number(Number::Bool, 1);
    pub const INT: Ty<'static> = Type::number(Number::Int, 1);
    pub const LONG: Ty<'static> = Type::number(Number::Long, 1);
    pub const SIZE: Ty<'static> = Type::number(Number::ULong, 1);

    pub const fn new(kind: Kind<'a>) -> Type<'a> {
        Type {
            kind,
            qualifiers: Qualifiers::NONE,
            name: None,
            align: None,
            is_address_sized: false,
        }
    }

    pub const fn number(number: Number, lanes: u16) -> Ty<'static> {
        &NUMBERS[number as usize][lanes as usize]
    }

    /// The element type and lanes of a scalar or vector.
    pub fn shape(&self) -> Option<(Number, u16)> {
        match self.kind {
            Kind::Number(number, lanes) => Some((number, lanes)),
            _ => None,
        }
    }

    pub fn lanes(&self) -> u16 {
        self.shape().map_or(1, |(_, lanes)| lanes)
    }

    pub fn pointee(&self) -> Option<Ty<'a>> {
        match self.kind {
            Kind::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// Whether this is a scalar integer or `bool`.
    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::Number(number, 1) if !number.is_float())
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    /// Whether values of this type exist only in memory.
    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Record(_))
    }

    /// Whether there are no arrays of this type, and no pointers to it.
    pub fn is_never_in_memory(&self) -> bool {
        matches!(self.kind, Kind::Image(..) | Kind::Sampler | Kind::Pipe(..) | Kind::Block(_))
    }

    /// Where an object of this type is.
    pub fn space(&self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    /// The type, or that of the elements of an array of any rank.
    pub fn innermost(&self) -> &Type<'a> {
        match self.kind {
            Kind::Array(element, _) => element.innermost(),
            _ => self,
        }
    }

    /// The size in bytes, if the type is complete.
    pub fn size(&self) -> Option<u64> {
        Some(match self.kind {
            Kind::Void | Kind::Function(_) | Kind::Block(_) => return None,
            Kind::Number(Number::Bool, _) => 1,
            Kind::Number(number, lanes) => {
                number.scalar().bytes() * u64::from(lanes.next_power_of_two())
            }
            Kind::Array(element, count) => element.size()?.saturating_mul(count?),
            Kind::Record(record) => record.layout.get()?.size,
            Kind::Atomic(number) => number.scalar().bytes(),
            Kind::Sampler => 4,
            Kind::Opaque(Opaque::NdRange) => self.ir().scalar.bytes() * u64::from(self.ir().lanes),
            Kind::Pointer(_) | Kind::Image(..) | Kind::Event | Kind::Pipe(..) | Kind::Opaque(_) => {
                8
            }
        })
    }

    pub fn alignment(&self) -> u64 {
        self.align.map(u64::from).unwrap_or_else(|| match self.kind {
            Kind::Array(element, _) => element.alignment(),
            Kind::Record(record) => record.layout.get().map_or(1, |layout| layout.align),
            Kind::Opaque(_) => 8,
            _ => self.size().unwrap_or(1),
        })
    }

    pub fn depth(&self) -> u32 {
        match self.kind {
            Kind::Pointer(Type { kind: Kind::Record(_), .. }) => 1,
            Kind::Pointer(inner) | Kind::Array(inner, _) | Kind::Pipe(inner, _) => {
                1 + inner.depth()
            }
            Kind::Record(record) => record.layout.get().map_or(0, |layout| layout.depth),
            _ => 0,
        }
    }

    /// The type of its IR values. An aggregate is passed as a private pointer.
    pub fn ir(&self) -> ir::Type {
        match self.kind {
            Kind::Void | Kind::Function(_) | Kind::Block(_) => ir::Type::VOID,
            Kind::Number(number, lanes) => ir::Type::new(number.scalar(), lanes),
            Kind::Pointer(pointee) => ir::Type::ptr(pointee.space()),
            Kind::Array(..) | Kind::Record(_) => ir::Type::ptr(Space::Private),
            Kind::Atomic(number) => number.scalar().into(),
            Kind::Image(..) => ir::Type::ptr(Space::Image),
            Kind::Sampler => Scalar::I32.into(),
            Kind::Event | Kind::Pipe(..) | Kind::Opaque(_) => self.for_builtin().ir(),
        }
    }

    /// Whether the types are compatible (C99 6.2.7), apart from their outermost qualifiers.
    pub fn matches(&self, other: &Type<'_>) -> bool {
        match (self.kind, other.kind) {
            (Kind::Void, Kind::Void)
            | (Kind::Sampler, Kind::Sampler)
            | (Kind::Event, Kind::Event) => true,
            (Kind::Number(a, m), Kind::Number(b, n)) => (a, m) == (b, n),
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                let key = |t: &Type| (t.qualifiers.is_const, t.qualifiers.is_volatile, t.space());
                key(a) == key(b) && a.matches(b)
            }
            (Kind::Array(a, m), Kind::Array(b, n)) => {
                m.zip(n).is_none_or(|(m, n)| m == n) && a.matches(b)
            }
            (Kind::Record(a), Kind::Record(b)) => a.index == b.index,
            (Kind::Function(a), Kind::Function(b)) | (Kind::Block(a), Kind::Block(b)) => {
                a.result.matches(b.result) && a.takes_as(b)
            }
            (Kind::Atomic(a), Kind::Atomic(b)) => a == b,
            (Kind::Image(a, m, x), Kind::Image(b, n, y)) => (a, m, x) == (b, n, y),
            (Kind::Pipe(a, m), Kind::Pipe(b, n)) => m == n && a.matches(b),
            (Kind::Opaque(a), Kind::Opaque(b)) => a == b,
            _ => false,
        }
    }

    /// The type as overload resolution of built-ins sees it.
    pub fn for_builtin(&self) -> builtins::Ty {
        match self.kind {
            Kind::Void => builtins::Ty::Void,
            Kind::Number(number, lanes) => builtins::Ty::Number(number, lanes),
            Kind::Pointer(target) => builtins::Ty::Pointer(builtins::Pointer {
                space: target.space(),
                pointee: target.as_pointee(),
                is_const: target.qualifiers.is_const,
                is_volatile: target.qualifiers.is_volatile,
            }),
            Kind::Image(kind, access, false) => builtins::Ty::Image(kind, access),
            Kind::Image(kind, access, true) => builtins::Ty::DepthImage(kind, access),
            Kind::Sampler => builtins::Ty::Sampler,
            Kind::Event => builtins::Ty::Event,
            Kind::Pipe(packet, access) => {
                let (size, align) = (packet.size().unwrap_or(0) as u32, packet.alignment() as u32);
                builtins::Ty::Pipe(
                    builtins::Packet { pointee: packet.as_pointee(), size, align },
                    access,
                )
            }
            Kind::Opaque(Opaque::ReserveId) => builtins::Ty::ReserveId,
            Kind::Opaque(Opaque::Queue) => builtins::Ty::Queue,
            Kind::Opaque(Opaque::ClkEvent) => builtins::Ty::ClkEvent,
            Kind::Opaque(Opaque::NdRange) => builtins::Ty::NdRange,
            _ => builtins::Ty::Other,
        }
    }

    fn as_pointee(&self) -> builtins::Pointee {
        match self.kind {
            Kind::Void => builtins::Pointee::Void,
            Kind::Number(number, lanes) => builtins::Pointee::Number(number, lanes),
            Kind::Atomic(number) => builtins::Pointee::Atomic(number),
            Kind::Event => builtins::Pointee::Event,
            Kind::Opaque(Opaque::ClkEvent) => builtins::Pointee::ClkEvent,
            _ => builtins::Pointee::Other,
        }
    }

    /// The type with no qualifiers and no spaces around `*`, as the API reports an argument's.
    pub fn bare_name(&self) -> String {
        match (self.name, self.kind) {
            (_, Kind::Pointer(pointee)) => pointee.bare_name() + "*",
            (_, Kind::Pipe(packet, _)) => packet.bare_name(),
            // A generated name may be endless, and is spelled again for each use.
            (Some(name), _) => format!("{name:.1000}"),
            (None, Kind::Array(element, Some(count))) => {
                format!("{}[{count}]", element.bare_name())
            }
            (None, Kind::Array(element, None)) => element.bare_name() + "[]",
            (None, Kind::Record(record)) => {
                format!("{} {:.1000}", record.tag.keyword(), record.name.unwrap_or("(unnamed)"))
            }
            (None, Kind::Function(_)) => "function".to_owned(),
            (None, Kind::Block(prototype)) => {
                let params: Vec<_> = prototype.params.iter().map(ToString::to_string).collect();
                format!("{} (^)({})", prototype.result, params.join(", "))
            }
            (None, Kind::Atomic(number)) => format!("atomic_{}", number.name()),
            (None, Kind::Image(kind, _, is_depth)) => {
                format!("{}{}_t", builtins::image_name(kind), if is_depth { "_depth" } else { "" })
            }
            (None, _) => self.for_builtin().to_string(),
        }
    }
}

impl Prototype<'_> {
    /// Whether the two have the same parameters.
    pub fn takes_as(&self, other: &Prototype<'_>) -> bool {
        self.params.len() == other.params.len()
            && self.params.iter().zip(other.params).all(|(a, b)| a.matches(b))
    }
}

impl Tag {
    pub fn keyword(self) -> &'static str {
        match self {
            Tag::Struct => "struct",
            Tag::Union => "union",
            Tag::Enum => "enum",
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Qualifiers { is_const, is_volatile, space, .. } = self.qualifiers;
        let space = space.filter(|&space| space != Space::Private).map(Space::name);
        let mut words = [is_const.then_some("const"), is_volatile.then_some("volatile"), space]
            .into_iter()
            .flatten();
        if let Kind::Pointer(pointee) = self.kind {
            write!(f, "{pointee} *")?;
            return words.try_for_each(|word| write!(f, " {word}"));
        }
        words.try_for_each(|word| write!(f, "{word} "))?;
        match self.kind {
            Kind::Image(..) => self.for_builtin().fmt(f),
            Kind::Pipe(packet, Access::Read) => write!(f, "read_only pipe {packet}"),
            Kind::Pipe(packet, _) => write!(f, "write_only pipe {packet}"),
            _ => f.write_str(&self.bare_name()),
        }
    }
}
