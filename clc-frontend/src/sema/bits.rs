//! Clang's built-in functions that work on the bits of values.

use ferrocl_ir::{Binary, Cond, Op};

use super::tree::{Kind, Node};
use super::types::{Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::syntax::ast::At;
use crate::token::Operator;

impl<'a> Sema<'a, '_> {
    /// `__builtin_astype`
    pub(super) fn same_bits(&mut self, value: Node<'a>, to: Ty<'a>, at: At) -> Checked<Node<'a>> {
        let is_plain =
            |ty: Ty| !ty.is_aggregate() && !ty.is_never_in_memory() && ty.ir().scalar.bits() > 1;
        if !is_plain(value.ty)
            || !is_plain(to)
            || to.size().is_none()
            || value.ty.size() != to.size()
        {
            return self.error(at, format!("cannot take the bits of `{}` as `{to}`", value.ty));
        }
        if value.ty.ir().lanes == to.ir().lanes {
            let has_pointer = value.ty.pointee().or(to.pointee()).is_some();
            let value = if has_pointer { self.reinterpret(value, Type::LONG) } else { value };
            return Ok(self.reinterpret(value, to));
        }
        self.stand_in(&format!("as_{}", Type::new(to.kind).bare_name()), &[value], at)
    }

    pub(super) fn swap_bytes(
        &mut self,
        value: Node<'a>,
        number: Number,
        at: At,
    ) -> Checked<Node<'a>> {
        let ty = Type::number(number, 1);
        let value = self.coerce(value, ty, at)?;
        self.sharing([value], |sema, [value]| {
            let by = |op, value, bits: u32| {
                sema.op(at, ty, Op::Binary(op), &[value, sema.constant(at, ty, bits.into())])
            };
            let moved = (0..number.bits()).step_by(8).map(|from| {
                let byte = by(Binary::And, by(Binary::ShrU, value, from), 0xff);
                by(Binary::Shl, byte, number.bits() - 8 - from)
            });
            let merged = moved.reduce(|a, b| sema.op(at, ty, Op::Binary(Binary::Or), &[a, b]));
            Ok(merged.unwrap_or(value))
        })
    }

    /// `__builtin_add_overflow` and its kin, for operands that the result's type can hold.
    pub(super) fn overflow(
        &mut self,
        op: Operator,
        [a, b, pointer]: [Node<'a>; 3],
        at: At,
    ) -> Checked<Node<'a>> {
        let ty = self.deref(pointer, at)?.ty;
        let Some((number, 1)) = ty.shape().filter(|_| ty.is_integer() && ty.ir().scalar.bits() > 1)
        else {
            return self.error(pointer.at, "expected a pointer to an integer");
        };
        let ty = Type::number(number, 1);
        if let Some(wide) = [a, b].into_iter().find(|value| !fits(value, number)) {
            let text = format!("this operand must fit `{ty}`, the type of the result; cast it");
            return self.error(wide.at, text);
        }
        let operands = [self.convert(a, number), self.convert(b, number), pointer];
        self.sharing(operands, |sema, [a, b, pointer]| {
            // `Sema::op` would promise that signed arithmetic does not wrap.
            let wrapping = |op, a, b| {
                let args = sema.slice(&[a, b]);
                sema.node(at, ty, Kind::Op { op: Op::Binary(op), args, first: 0, no_wrap: false })
            };
            let test = |cond, a, b| sema.op(at, Type::BOOL, Op::Cmp(cond), &[a, b]);
            let [zero, top] = [0, number.bits() - 1].map(|bits| sema.constant(at, ty, bits.into()));
            let result = wrapping(
                match op {
                    Operator::Add => Binary::Add,
                    Operator::Sub => Binary::Sub,
                    _ => Binary::Mul,
                },
                a,
                b,
            );
            let both_differ = |x, [y, z]: [Node<'a>; 2]| {
                let [y, z] = [y, z].map(|other| wrapping(Binary::Xor, x, other));
                test(Cond::LtS, wrapping(Binary::And, y, z), zero)
            };
            let overflowed = match (op, number.is_signed()) {
                (Operator::Add, false) => test(Cond::LtU, result, a),
                (Operator::Sub, false) => test(Cond::LtU, a, b),
                (_, false) => test(Cond::Ne, wrapping(Binary::MulHiU, a, b), zero),
                (Operator::Add, true) => both_differ(result, [a, b]),
                (Operator::Sub, true) => both_differ(a, [b, result]),
                (_, true) => test(
                    Cond::Ne,
                    wrapping(Binary::MulHiS, a, b),
                    wrapping(Binary::ShrS, result, top),
                ),
            };
            let place = sema.deref(pointer, at)?;
            let stored = sema.assign(place, result, at)?;
            Ok(sema.node(at, Type::BOOL, Kind::Comma(stored, overflowed)))
        })
    }
}

/// Whether `number` can hold whatever integer the expression gives.
fn fits(value: Node<'_>, number: Number) -> bool {
    let given = match (value.integer(), value.ty.shape()) {
        (Some(constant), _) => constant..constant + 1,
        (None, Some((given, _))) if value.ty.is_integer() => given.range(),
        _ => return false,
    };
    number.range().start <= given.start && given.end <= number.range().end
}
