//! Unary and binary operators.

use ferrocl_ir::{self as ir, Binary, Cast, Cond, Op, Space};
use smallvec::SmallVec;

use super::convert::{common, is_null};
use super::space::encloses;
use super::tree::{Kind, Node};
use super::types::{self, Opaque, Qualifiers, Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::policy::Rule;
use crate::syntax::ast::{At, Expr, ExprKind, Unary};
use crate::token::Operator;
use crate::warning::Warning;

impl<'a> Sema<'a, '_> {
    pub(super) fn unary(&mut self, op: Unary, operand: &Expr<'a>, at: At) -> Checked<Node<'a>> {
        if let (Unary::Address, written @ &Expr { kind: ExprKind::Index(base, _), .. }) =
            (op, operand.without_parens())
        {
            let base = self.expr(base)?;
            if base.ty.lanes() > 1 {
                let text = "a vector's component has no address; cast that of the vector";
                self.broken(Rule::ComponentAddress, at, text);
            }
            let element = self.index(base, written, true)?;
            return self.address(element);
        }
        let operand = self.expr(operand)?;
        if op == Unary::Address {
            return self.address(operand);
        }
        let value = self.load(operand)?;
        let number = value.ty.shape().map(|(number, _)| number);
        let promoted = self.promote(value);
        if promoted.ty.lanes() > 1 && op != Unary::Plus {
            self.folded.get_or_insert((Rule::FoldedInitialiser, at));
        }
        let apply = |op| Ok(self.op(at, promoted.ty, Op::Unary(op), &[promoted]));
        match (op, number.map(Number::is_float)) {
            (Unary::Deref, _) => self.deref(value, at),
            (Unary::Plus, Some(_)) => Ok(promoted),
            (Unary::Minus, Some(true)) => apply(ir::Unary::FNeg),
            (Unary::Minus, Some(false)) => {
                let zero = self.constant(at, promoted.ty, 0);
                Ok(self.op(at, promoted.ty, Op::Binary(Binary::Sub), &[zero, promoted]))
            }
            (Unary::Complement, Some(false)) => apply(ir::Unary::Not),
            (Unary::Not, _) if number.is_some() || value.ty.pointee().is_some() => {
                let truth = self.is_nonzero(value);
                let opposite = self.op(at, truth.ty, Op::Unary(ir::Unary::Not), &[truth]);
                Ok(self.truth_value(opposite, value.ty))
            }
            _ => self.error(at, format!("cannot apply `{}` to `{}`", self.spelling(at), value.ty)),
        }
    }

    /// Checks `a op b op c ...` from the left, in a loop.
    pub(super) fn chain(&mut self, mut expr: &Expr<'a>) -> Checked<Node<'a>> {
        let mut steps = SmallVec::<[_; 2]>::new();
        while let ExprKind::Binary(op, left, right) = expr.kind {
            steps.push((op, left, right, expr.at));
            expr = left;
        }
        let mut result = self.value(expr);
        for &(op, written, right, at) in steps.iter().rev() {
            match op {
                Operator::Comma if result.is_ok() => self.check_unused(written),
                _ => self.check_precedence(op, [written, right], at),
            }
            let known = result.ok().and_then(|left| left.integer());
            let is_dead = known
                .is_some_and(|left| op == if left == 0 { Operator::And } else { Operator::Or });
            result = match (result, self.dead_if(is_dead, |sema| sema.value(right))) {
                (Ok(a), Ok(b)) => {
                    self.check_operands(op, [a, b], right, at);
                    self.binary(op, a, b, at)
                }
                (Err(error), _) | (_, Err(error)) => Err(error),
            };
        }
        result
    }

    #[inline(never)]
    pub(super) fn binary(
        &mut self,
        op: Operator,
        a: Node<'a>,
        b: Node<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        let is_scalar = a.ty.lanes() == 1 && b.ty.lanes() == 1;
        match op {
            Operator::Comma if a.is_constant() => return Ok(b),
            Operator::Comma => return Ok(self.node(at, b.ty, Kind::Comma(a, b))),
            Operator::And | Operator::Or if is_scalar => return self.logical(op, a, b, at),
            Operator::Eq | Operator::Ne if is_handle(a) || is_handle(b) => {
                let ty = if is_handle(a) { a.ty } else { b.ty };
                let (x, y) = (self.coerce(a, ty, at)?, self.coerce(b, ty, at)?);
                return self.compare_scalars(op, x, y, at);
            }
            _ if a.ty.pointee().or(b.ty.pointee()).is_some() => {
                return self.pointer_op(op, a, b, at);
            }
            _ => {}
        }
        let (Some((left, lanes)), Some((right, _))) = (a.ty.shape(), b.ty.shape()) else {
            return self.mismatch(a, b, at);
        };
        let (x, y) = match op {
            Operator::Shl | Operator::Shr => {
                if left.is_float() || right.is_float() || ![1, lanes].contains(&b.ty.lanes()) {
                    return self.mismatch(a, b, at);
                }
                let number = if lanes == 1 { common(left, left) } else { left };
                (self.convert(a, number), self.widen(b, number, lanes))
            }
            _ => self.balance(a, b, at)?,
        };
        let number = x.ty.shape().map_or(left, |(number, _)| number);
        if let Some(truth) = self.compare(op, x, y, at) {
            return Ok(self.truth_value(truth, x.ty));
        }
        let Some(binary) = operation(op, number) else { return self.mismatch(a, b, at) };
        if !number.is_float()
            && matches!(op, Operator::Div | Operator::Rem)
            && b.integer() == Some(0)
        {
            self.warn_of_value(Warning::DivisionByZero, at, "division by zero");
        }
        if !is_scalar {
            self.folded.get_or_insert((Rule::FoldedInitialiser, at));
        }
        // A compound assignment reads its place after it has evaluated the right side.
        let right_first = matches!(a.kind, Kind::Old);
        Ok(self.contract(binary, x, y, right_first, at).unwrap_or_else(|| {
            self.ordered_op(at, x.ty, Op::Binary(binary), &[x, y], right_first.into())
        }))
    }

    pub(super) fn mismatch<T>(&mut self, a: Node<'a>, b: Node<'a>, at: At) -> Checked<T> {
        let op = self.spelling(at);
        self.error(at, format!("cannot apply `{op}` to `{}` and `{}`", a.ty, b.ty))
    }

    /// Brings two numbers to one type.
    pub(super) fn balance(
        &mut self,
        a: Node<'a>,
        b: Node<'a>,
        at: At,
    ) -> Checked<(Node<'a>, Node<'a>)> {
        let (number, lanes) = match (a.ty.shape(), b.ty.shape()) {
            (Some((left, 1)), Some((right, 1))) => (common(left, right), 1),
            (Some(left), Some(right)) if left == right => left,
            (Some(vector), Some((scalar, 1))) | (Some((scalar, 1)), Some(vector)) => {
                if scalar as u8 > vector.0 as u8 {
                    let (scalar, vector) = if a.ty.lanes() == 1 { (a, b) } else { (b, a) };
                    self.outranked(scalar, vector.ty, at)?;
                }
                vector
            }
            _ => return self.mismatch(a, b, at),
        };
        Ok((self.widen(a, number, lanes), self.widen(b, number, lanes)))
    }

    /// The specification forbids a scalar of higher rank than a vector's elements. Some compilers
    /// let a constant pass.
    fn outranked(&mut self, scalar: Node<'a>, vector: Ty<'a>, at: At) -> Checked<()> {
        let text = format!("the scalar `{}` outranks the components of `{vector}`", scalar.ty);
        if !scalar.is_constant()
            || scalar.ty.ir().scalar.is_float() != vector.ir().scalar.is_float()
        {
            return self.error(at, text);
        }
        let element = vector.shape().map_or("", |(number, _)| number.name());
        self.broken(Rule::OutrankedVector, at, format!("{text}; cast it to `{element}`"));
        Ok(())
    }

    /// Fuses a sum with a product among its operands, where the pragmas allow.
    fn contract(
        &self,
        op: Binary,
        a: Node<'a>,
        b: Node<'a>,
        b_first: bool,
        at: At,
    ) -> Option<Node<'a>> {
        let factors = |product: Node<'a>| match product.kind {
            Kind::Op { op: Op::Binary(Binary::FMul), args: &[x, y], .. } => Some((x, y)),
            _ => None,
        };
        let signed = |value: Node<'a>| match op {
            Binary::FSub => self.op(at, value.ty, Op::Unary(ir::Unary::FNeg), &[value]),
            _ => value,
        };
        if !matches!(op, Binary::FAdd | Binary::FSub)
            || !self.input.pragmas.contract(at).unwrap_or(!self.input.options.library)
        {
            return None;
        }
        if let Some((x, y)) = factors(a) {
            return Some(self.op(at, a.ty, Op::MulAdd, &[x, y, signed(b)]));
        }
        let (x, y) = factors(b)?;
        Some(self.ordered_op(at, a.ty, Op::MulAdd, &[signed(x), y, a], if b_first { 0 } else { 2 }))
    }

    /// The `bool`s of a comparison, or of `&&` or `||` on vectors. The operands have one type.
    fn compare(&self, op: Operator, a: Node<'a>, b: Node<'a>, at: At) -> Option<Node<'a>> {
        let ty = Type::number(Number::Bool, a.ty.lanes());
        let [eq, ne, lt, le] = match a.ty.shape() {
            Some((number, _)) if number.is_float() => [Cond::FEq, Cond::FNe, Cond::FLt, Cond::FLe],
            Some((number, _)) if number.is_signed() => [Cond::Eq, Cond::Ne, Cond::LtS, Cond::LeS],
            _ => [Cond::Eq, Cond::Ne, Cond::LtU, Cond::LeU],
        };
        let both = |op| self.op(at, ty, Op::Binary(op), &[self.is_nonzero(a), self.is_nonzero(b)]);
        Some(match op {
            Operator::Eq => self.op(at, ty, Op::Cmp(eq), &[a, b]),
            Operator::Ne => self.op(at, ty, Op::Cmp(ne), &[a, b]),
            Operator::Lt => self.op(at, ty, Op::Cmp(lt), &[a, b]),
            Operator::Le => self.op(at, ty, Op::Cmp(le), &[a, b]),
            Operator::Gt => self.ordered_op(at, ty, Op::Cmp(lt), &[b, a], 1),
            Operator::Ge => self.ordered_op(at, ty, Op::Cmp(le), &[b, a], 1),
            Operator::And => both(Binary::And),
            Operator::Or => both(Binary::Or),
            _ => return None,
        })
    }

    /// `bool`s as C gives them for operands of this type: an `int` 1, or lanes of all ones.
    fn truth_value(&self, truth: Node<'a>, operands: Ty<'a>) -> Node<'a> {
        match operands.shape() {
            Some((number, lanes @ 2..)) => {
                let ty = Type::number(Number::integer(number.bits(), true), lanes);
                self.op(truth.at, ty, Op::Cast(Cast::SExt), &[truth])
            }
            _ => self.convert(truth, Number::Int),
        }
    }

    fn logical(&mut self, op: Operator, a: Node<'a>, b: Node<'a>, at: At) -> Checked<Node<'a>> {
        let (a, b, is_and) = (self.condition(a)?, self.condition(b)?, op == Operator::And);
        let truth = match a.lane(0) {
            Some(truth) if (truth != 0) == is_and => b,
            Some(_) => a,
            None => self.node(at, Type::BOOL, Kind::Logical(is_and, a, b)),
        };
        Ok(self.convert(truth, Number::Int))
    }

    fn pointer_op(&mut self, op: Operator, a: Node<'a>, b: Node<'a>, at: At) -> Checked<Node<'a>> {
        match (op, a.ty.pointee(), b.ty.pointee()) {
            (Operator::Add | Operator::Sub, Some(_), None) if b.ty.is_integer() => {
                self.moved(a, b, op == Operator::Sub, at)
            }
            (Operator::Add, None, _) if a.ty.is_integer() => self.moved(b, a, false, at),
            (Operator::Sub, Some(x), Some(y)) if x.matches(y) && common_space(x, y).is_some() => {
                let stride = self.stride(a.ty, at)?.max(1);
                let ends = [a, b].map(|end| self.reinterpret(end, Type::LONG));
                let bytes = self.op(at, Type::LONG, Op::Binary(Binary::Sub), &ends);
                let (op, by) = match stride.is_power_of_two() {
                    true => (Binary::ShrS, stride.ilog2().into()),
                    false => (Binary::DivS, stride),
                };
                Ok(self.op(
                    at,
                    Type::LONG,
                    Op::Binary(op),
                    &[bytes, self.constant(at, Type::LONG, by)],
                ))
            }
            (
                Operator::Eq
                | Operator::Ne
                | Operator::Lt
                | Operator::Le
                | Operator::Gt
                | Operator::Ge,
                ..,
            ) => {
                let (x, y) = self.balance_pointers(a, b, at)?;
                self.compare_scalars(op, x, y, at)
            }
            _ => self.mismatch(a, b, at),
        }
    }

    fn compare_scalars(
        &mut self,
        op: Operator,
        a: Node<'a>,
        b: Node<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        match self.compare(op, a, b, at) {
            Some(truth) => Ok(self.convert(truth, Number::Int)),
            None => self.mismatch(a, b, at),
        }
    }

    /// Brings a pointer and another operand to one type.
    pub(super) fn balance_pointers(
        &mut self,
        a: Node<'a>,
        b: Node<'a>,
        at: At,
    ) -> Checked<(Node<'a>, Node<'a>)> {
        let ty = match (a.ty.pointee(), b.ty.pointee()) {
            (Some(_), _) if is_null(b) => a.ty,
            (_, Some(_)) if is_null(a) => b.ty,
            (Some(x), Some(y)) if common_space(x, y).is_some() => {
                if !(x.matches(y) || x.is_void() || y.is_void()) {
                    let warning = match self.spelling(at) {
                        "?" => Warning::PointerTypeMismatch,
                        _ => Warning::CompareDistinctPointers,
                    };
                    self.warn(
                        warning,
                        at,
                        format!("`{}` and `{}` are incompatible pointers", a.ty, b.ty),
                    );
                }
                let target = if x.matches(y) { x } else { Type::VOID };
                let space = common_space(x, y);
                let qualifiers = Qualifiers { space, ..x.qualifiers.and(y.qualifiers) };
                self.pointer_to(self.qualified(target, qualifiers))
            }
            _ if a.ty.is_integer() || b.ty.is_integer() => {
                self.warn(
                    Warning::PointerIntegerCompare,
                    at,
                    "a pointer and an integer are mixed without a cast",
                );
                if a.ty.is_integer() { b.ty } else { a.ty }
            }
            _ => return self.mismatch(a, b, at),
        };
        Ok((self.coerce(a, ty, at)?, self.coerce(b, ty, at)?))
    }
}

/// Whether this is a queue, a device's event or a reservation.
fn is_handle(value: Node<'_>) -> bool {
    matches!(value.ty.kind, types::Kind::Opaque(opaque) if opaque != Opaque::NdRange)
}

/// The space that encloses those of both objects.
fn common_space(a: Ty<'_>, b: Ty<'_>) -> Option<Space> {
    let (a, b) = (a.space(), b.space());
    [a, b].into_iter().find(|&outer| encloses(outer, a) && encloses(outer, b))
}

fn operation(op: Operator, number: Number) -> Option<Binary> {
    let by_sign = |signed, unsigned| if number.is_signed() { signed } else { unsigned };
    Some(match (op, number.is_float()) {
        (Operator::Add, true) => Binary::FAdd,
        (Operator::Sub, true) => Binary::FSub,
        (Operator::Mul, true) => Binary::FMul,
        (Operator::Div, true) => Binary::FDiv,
        (Operator::Add, false) => Binary::Add,
        (Operator::Sub, false) => Binary::Sub,
        (Operator::Mul, false) => Binary::Mul,
        (Operator::Div, false) => by_sign(Binary::DivS, Binary::DivU),
        (Operator::Rem, false) => by_sign(Binary::RemS, Binary::RemU),
        (Operator::Shl, false) => Binary::Shl,
        (Operator::Shr, false) => by_sign(Binary::ShrS, Binary::ShrU),
        (Operator::BitAnd, false) => Binary::And,
        (Operator::BitXor, false) => Binary::Xor,
        (Operator::BitOr, false) => Binary::Or,
        _ => return None,
    })
}
