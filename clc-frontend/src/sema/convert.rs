//! Implicit conversions and casts.

use ferrocl_ir::{Cast, Cond, Op, Space, eval};

use super::space::encloses;
use super::tree::{self, Node};
use super::types::{Kind, Opaque, Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::policy::Rule;
use crate::syntax::ast::At;
use crate::token;
use crate::warning::Warning;

/// The integer promotions.
pub fn promoted(number: Number) -> Number {
    if number.is_float() || number.bits() >= 32 { number } else { Number::Int }
}

/// The usual arithmetic conversions. [`Number`] lists the types by rank.
pub fn common(a: Number, b: Number) -> Number {
    std::cmp::max_by_key(promoted(a), promoted(b), |&number| number as u8)
}

/// Whether this is a null pointer constant, which converts to a pointer into any space.
pub fn is_null(value: Node<'_>) -> bool {
    let is_void = |pointee: Ty| {
        pointee.is_void() && matches!(pointee.space(), Space::Private | Space::Generic)
    };
    value.lane(0) == Some(0) && (value.ty.is_integer() || value.ty.pointee().is_some_and(is_void))
}

impl<'a> Sema<'a, '_> {
    pub(super) fn promote(&self, value: Node<'a>) -> Node<'a> {
        match value.ty.shape() {
            Some((number, 1)) => self.convert(value, promoted(number)),
            _ => value,
        }
    }

    /// Converts each lane of a scalar or vector.
    pub(super) fn convert(&self, mut value: Node<'a>, to: Number) -> Node<'a> {
        let is_float = value.ty.shape().is_some_and(|(from, _)| from.is_float());
        if is_float && !to.is_float() && to != Number::Bool && !value.is_constant() {
            let bits = self.constant(value.at, Type::INT, to.bits().into());
            value = self.promised(to.fits(), [value, bits], value.at);
        }
        self.cast_lanes(value, to)
    }

    fn cast_lanes(&self, value: Node<'a>, to: Number) -> Node<'a> {
        let Some((from, lanes)) = value.ty.shape().filter(|&(from, _)| from != to) else {
            return value;
        };
        let ty = Type::number(to, lanes);
        let cast = match (from.is_float(), to.is_float()) {
            _ if to == Number::Bool => return self.is_nonzero(value),
            _ if from.scalar() == to.scalar() => return self.retyped(value, ty),
            (true, true) => Cast::FloatResize,
            (false, false) if to.bits() < from.bits() => Cast::Trunc,
            (false, false) if from.is_signed() => Cast::SExt,
            (false, false) => Cast::ZExt,
            // CPUs convert between floats and narrow integers through `int`.
            _ if (if from.is_float() { to } else { from }).bits() < 32 => {
                return self.cast_lanes(self.cast_lanes(value, Number::Int), to);
            }
            (false, true) if from.is_signed() => Cast::SignedToFloat,
            (false, true) => Cast::UnsignedToFloat,
            (true, false) if to.is_signed() => Cast::FloatToSigned,
            (true, false) => Cast::FloatToUnsigned,
        };
        self.op(value.at, ty, Op::Cast(cast), &[value])
    }

    /// Converts a scalar, and puts it in every lane. A vector only has its lanes converted.
    pub(super) fn widen(&self, value: Node<'a>, to: Number, lanes: u16) -> Node<'a> {
        let value = self.convert(value, to);
        match value.ty.lanes() == lanes {
            true => value,
            false => self.op(value.at, Type::number(to, lanes), Op::Splat, &[value]),
        }
    }

    /// A `bool` for each lane of a number, or for a pointer.
    pub(super) fn is_nonzero(&self, value: Node<'a>) -> Node<'a> {
        let is_bool = |value: Node| matches!(value.ty.kind, Kind::Number(Number::Bool, _));
        match value.kind {
            _ if is_bool(value) => value,
            tree::Kind::Op { op: Op::Cast(_), args: &[inner], .. } if is_bool(inner) => inner,
            _ => {
                let cond = if value.ty.ir().scalar.is_float() { Cond::FNe } else { Cond::Ne };
                let ty = Type::number(Number::Bool, value.ty.lanes());
                self.op(value.at, ty, Op::Cmp(cond), &[value, self.constant(value.at, value.ty, 0)])
            }
        }
    }

    /// The `bool` that a statement or a scalar operator tests.
    pub(super) fn condition(&mut self, value: Node<'a>) -> Checked<Node<'a>> {
        match value.ty.kind {
            Kind::Number(_, 1) | Kind::Pointer(_) => Ok(self.is_nonzero(value)),
            Kind::Number(..) => self.error(
                value.at,
                format!("a condition cannot be the vector `{}`; use `any` or `all`", value.ty),
            ),
            _ => self.error(value.at, format!("a condition cannot have the type `{}`", value.ty)),
        }
    }

    /// Converts as assignment does.
    pub(super) fn assignable(&mut self, value: Node<'a>, to: Ty<'a>) -> Checked<Node<'a>> {
        let (from, at) = (value.ty, value.at);
        match (from.kind, to.kind) {
            (Kind::Pointer(_), Kind::Pointer(_)) if is_null(value) => {}
            (Kind::Pointer(a), Kind::Pointer(b)) if encloses(b.space(), a.space()) => {
                let (had, has) = (a.qualifiers, b.qualifiers);
                let keeps_const = has.is_const || !had.is_const || b.space() == Space::Constant;
                if !(a.is_void() || b.is_void() || a.matches(b)) {
                    let is_integer = a.is_integer() && b.is_integer();
                    let warning = match is_integer && a.size() == b.size() {
                        true => Warning::PointerSign,
                        false => Warning::IncompatiblePointers,
                    };
                    self.warn(warning, at, format!("`{from}` is used as the incompatible `{to}`"));
                } else if !keeps_const || (had.is_volatile && !has.is_volatile) {
                    let text = format!("using `{from}` as `{to}` discards a qualifier");
                    self.warn(Warning::DiscardsQualifiers, at, text);
                }
            }
            (Kind::Pointer(a), Kind::Pointer(b)) if encloses(a.space(), b.space()) => {
                let space = b.space().name();
                return self
                    .error(at, format!("`{from}` needs a cast to point into {space} memory"));
            }
            (Kind::Pointer(_), Kind::Number(Number::Bool, 1)) => {}
            (Kind::Pointer(_), _) if to.is_integer() => {
                let text = format!("the pointer `{from}` is used as `{to}` without a cast");
                self.broken(Rule::IntConversion, at, text);
            }
            (_, Kind::Pointer(_)) if from.is_integer() && !is_null(value) => {
                let text = format!("`{from}` is used as the pointer `{to}` without a cast");
                self.broken(Rule::IntConversion, at, text);
            }
            (Kind::Number(..), Kind::Number(number, 1)) => self.check_fit(value, number),
            (Kind::Void, _) => return self.error(at, "this expression has no value"),
            _ => {}
        }
        self.coerce(value, to, at)
    }

    /// Warns if a constant is too wide for an integer type, whatever its sign.
    fn check_fit(&mut self, value: Node<'a>, to: Number) {
        let (Some(bits), Some((from, 1))) = (value.lane(0), value.ty.shape()) else { return };
        if to.is_float() || to == Number::Bool || self.is_from_macro(value.at) {
            return;
        }
        let fits = -(1 << (to.bits() - 1))..1 << to.bits();
        let changes = match value.integer() {
            Some(integer) => !fits.contains(&integer),
            None => {
                let is_literal = self.input.tokens[value.at as usize].kind == token::Kind::Number;
                is_literal && eval::float(from.scalar(), bits).fract() != 0.0
            }
        };
        if changes {
            self.warn_of_value(
                if from.is_float() {
                    Warning::LiteralConversion
                } else {
                    Warning::ConstantConversion
                },
                value.at,
                format!("converting this constant to `{}` changes it", to.name()),
            );
        }
    }

    pub(super) fn cast(&mut self, value: Node<'a>, to: Ty<'a>, at: At) -> Checked<Node<'a>> {
        match (value.ty.kind, to.kind) {
            (_, Kind::Void) => Ok(self.node(at, Type::VOID, tree::Kind::Discard(value))),
            // The specification makes `true` all ones in a vector.
            (Kind::Number(Number::Bool, 1), Kind::Number(_, 2..)) => {
                self.coerce(self.op(at, Type::INT, Op::Cast(Cast::SExt), &[value]), to, at)
            }
            (Kind::Pointer(_), Kind::Pointer(_)) if self.input.options.library => {
                Ok(self.reinterpret(value, self.unqualified(to)))
            }
            _ => self.coerce(value, to, at),
        }
    }

    /// Makes any conversion that a cast can, with no warning.
    pub(super) fn coerce(&mut self, value: Node<'a>, to: Ty<'a>, at: At) -> Checked<Node<'a>> {
        let (from, to) = (value.ty, self.unqualified(to));
        self.refuse_half(to, at)?;
        Ok(match (from.kind, to.kind) {
            (Kind::Number(_, 1), Kind::Number(number, lanes)) => self.widen(value, number, lanes),
            (Kind::Pointer(a), Kind::Pointer(b))
                if !(encloses(a.space(), b.space())
                    || encloses(b.space(), a.space())
                    || is_null(value)) =>
            {
                let (a, b) = (a.space().name(), b.space().name());
                let text =
                    format!("cannot convert `{from}` to `{to}`: {a} memory is not {b} memory");
                return self.error(at, text);
            }
            (Kind::Pointer(_), Kind::Pointer(_)) => self.reinterpret(value, to),
            (Kind::Pointer(_), Kind::Number(Number::Bool, 1)) => self.is_nonzero(value),
            (Kind::Pointer(_), Kind::Number(number, _)) if to.is_integer() => {
                self.convert(self.reinterpret(value, Type::SIZE), number)
            }
            (_, Kind::Pointer(_)) if from.is_integer() => {
                self.reinterpret(self.convert(value, Number::Long), to)
            }
            (_, Kind::Sampler) if from.is_integer() => {
                self.retyped(self.convert(value, Number::UInt), to)
            }
            (
                _,
                Kind::Event | Kind::Opaque(Opaque::Queue | Opaque::ClkEvent | Opaque::ReserveId),
            ) if is_null(value) => self.constant(at, to, 0),
            (Kind::Number(_, 1), Kind::Atomic(number)) => {
                self.retyped(self.convert(value, number), to)
            }
            _ if from.matches(to) => value,
            (Kind::Number(_, a), Kind::Number(_, b)) if a == b => {
                let name = Type::new(to.kind).bare_name();
                let text = format!("cannot convert `{from}` to `{to}`; use `convert_{name}`");
                return self.error(at, text);
            }
            _ => return self.error(at, format!("cannot convert `{from}` to `{to}`")),
        })
    }

    /// The same bits as a type of the same size and lanes.
    pub(super) fn reinterpret(&self, value: Node<'a>, to: Ty<'a>) -> Node<'a> {
        match value.ty.ir() == to.ir() {
            true => self.retyped(value, to),
            false => self.op(value.at, to, Op::Cast(Cast::Bits), &[value]),
        }
    }
}
