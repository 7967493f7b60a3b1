//! The conditional operator.

use ferrocl_ir::{Cast, Cond, Op};

use super::tree::{Kind, Node};
use super::types::{self, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::policy::Rule;
use crate::syntax::ast::{At, Expr, ExprKind};

impl<'a> Sema<'a, '_> {
    /// Checks `a ? b : c ? d : ...` in a loop.
    pub(super) fn conditional(&mut self, mut expr: &Expr<'a>) -> Checked<Node<'a>> {
        let mut steps = Vec::new();
        while let ExprKind::Conditional(test, yes, no) = expr.kind {
            self.check_condition(test);
            let test = self.value(test)?;
            if test.ty.shape().is_some_and(|(number, lanes)| number.is_float() && lanes == 1) {
                let text = format!("the condition of `?:` cannot be `{}`; add `!= 0`", test.ty);
                self.broken(Rule::FloatCondition, test.at, text);
            }
            let known = test.integer().map(|value| value != 0);
            let [test, yes] = match yes {
                Some(yes) => [test, self.dead_if(known == Some(false), |sema| sema.value(yes))?],
                None if test.is_constant() => [test, test],
                None => self.saved(test),
            };
            self.is_dead |= known == Some(true);
            steps.push((test, yes, expr.at));
            expr = no;
        }
        let last = self.value(expr)?;
        steps.into_iter().try_rfold(last, |no, (test, yes, at)| match test.ty.shape() {
            Some((mask, lanes @ 2..)) => self.select(test, mask, lanes, [yes, no], at),
            _ => self.choose(test, yes, no, at),
        })
    }

    #[inline(never)]
    fn choose(&mut self, test: Node<'a>, a: Node<'a>, b: Node<'a>, at: At) -> Checked<Node<'a>> {
        let test = self.condition(test)?;
        let (a, b) = match (a.ty.shape(), b.ty.shape()) {
            (Some(_), Some(_)) => self.balance(a, b, at)?,
            _ if a.ty.is_void() != b.ty.is_void() => {
                (self.cast(a, Type::VOID, at)?, self.cast(b, Type::VOID, at)?)
            }
            _ if a.ty.pointee().or(b.ty.pointee()).is_some() => self.balance_pointers(a, b, at)?,
            _ if matches!(a.ty.kind, types::Kind::Block(_)) => {
                return self.error(at, "`?:` cannot choose between blocks");
            }
            _ if a.ty.matches(b.ty) => {
                if matches!(a.ty.kind, types::Kind::Image(..) | types::Kind::Sampler) {
                    let text = format!("`?:` cannot choose between two `{}`; use `if`", a.ty);
                    self.broken(Rule::OpaqueObject, at, text);
                }
                (a, b)
            }
            _ => return self.mismatch(a, b, at),
        };
        Ok(match test.lane(0) {
            Some(truth) => [b, a][truth as usize],
            None => self.node(at, a.ty, Kind::Conditional(test, a, b)),
        })
    }

    /// `?:` on a vector, which takes each lane by the top bit of the condition's.
    fn select(
        &mut self,
        test: Node<'a>,
        mask: Number,
        lanes: u16,
        [a, b]: [Node<'a>; 2],
        at: At,
    ) -> Checked<Node<'a>> {
        let (a, b) = match (a.ty.shape(), b.ty.shape()) {
            // Two scalars are not promoted.
            (Some((x, 1)), Some((y, 1))) => {
                let number = std::cmp::max_by_key(x, y, |&number| number as u8);
                (self.widen(a, number, lanes), self.widen(b, number, lanes))
            }
            _ => self.balance(a, b, at)?,
        };
        if mask.is_float() || a.ty.ir().as_int() != test.ty.ir() {
            return self.error(at, format!("a `{}` cannot choose between two `{}`", test.ty, a.ty));
        }
        let truth = match test.kind {
            Kind::Op { op: Op::Cast(Cast::SExt), args: &[truth], .. }
                if truth.ty.ir().scalar.bits() == 1 =>
            {
                truth
            }
            _ => {
                let ty = Type::number(Number::Bool, lanes);
                self.op(at, ty, Op::Cmp(Cond::LtS), &[test, self.constant(at, test.ty, 0)])
            }
        };
        Ok(self.op(at, a.ty, Op::Select, &[truth, a, b]))
    }
}
