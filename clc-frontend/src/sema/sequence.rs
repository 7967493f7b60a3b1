//! Finds a variable that one expression changes and also uses, with no sequence point between
//! (C99 6.5p2). Compilers differ in what that gives.
//!
//! Each operand yields the variables that it reads and changes. Two operands that are not ordered
//! must not have one in common that either changes.

use super::Sema;
use crate::symbol::Symbol;
use crate::syntax::ast::{At, Expr, ExprKind, Unary};
use crate::token::Operator;
use crate::warning::Warning;

/// The operations that are looked at in one expression, which bounds the time and the depth.
const BUDGET: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    /// A change that may still be due when its expression has given its value.
    Pending,
    /// A change that a sequence point within its expression has completed.
    Done,
}

type Accesses = Vec<(Symbol, Access, At)>;

struct Walk {
    budget: usize,
    /// The first variable found, whether it is changed twice, and where.
    found: Option<(Symbol, bool, At)>,
}

impl<'a> Sema<'a, '_> {
    /// Checks a full expression, in which sema has met `changes` assignments and steps.
    pub(super) fn check_sequence(&mut self, expr: &Expr<'a>, changes: usize) {
        if changes <= usize::from(matches!(expr.kind, ExprKind::Assign(..) | ExprKind::Step(..))) {
            return;
        }
        let mut walk = Walk { budget: BUDGET, found: None };
        walk.visit(expr);
        if let Some((name, is_twice, at)) = walk.found {
            let what = if is_twice { "changed twice" } else { "changed and also read" };
            let text = format!("`{}` is {what} here, in no fixed order", self.text(name));
            self.warn_of_value(Warning::Unsequenced, at, text);
        }
    }
}

impl Walk {
    fn visit(&mut self, expr: &Expr<'_>) -> Accesses {
        let Some(left) = self.budget.checked_sub(1) else { return Vec::new() };
        self.budget = left;
        match expr.kind {
            ExprKind::Name(name) => vec![(name, Access::Read, expr.at)],
            ExprKind::Unary(Unary::Address, place) if variable(place).is_some() => Vec::new(),
            // The items of a vector literal look like a comma expression, and Clang orders them.
            ExprKind::Paren(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Cast(_, inner)
            | ExprKind::Member(inner, _)
            | ExprKind::Arrow(inner, _) => self.visit(inner),
            ExprKind::Binary(Operator::Comma | Operator::And | Operator::Or, first, then) => {
                [completed(self.visit(first)), self.visit(then)].concat()
            }
            ExprKind::Conditional(test, yes, no) => {
                let yes = yes.map(|yes| self.visit(yes)).unwrap_or_default();
                [completed(self.visit(test)), yes, self.visit(no)].concat()
            }
            ExprKind::Binary(_, a, b) | ExprKind::Index(a, b) => self.unordered(&[a, b]),
            ExprKind::Call(_, args) => completed(self.unordered(args)),
            ExprKind::Step(_, _, place) => match variable(place) {
                Some(name) => vec![(name, Access::Pending, expr.at)],
                None => self.visit(place),
            },
            ExprKind::Assign(op, place, value) => {
                let Some(name) = variable(place) else { return self.unordered(&[place, value]) };
                let mut accesses = self.visit(value);
                let clashes =
                    |access| access == Access::Pending || (access == Access::Done && op.is_some());
                if let Some(&(.., at)) = accesses.iter().find(|it| it.0 == name && clashes(it.1)) {
                    self.found.get_or_insert((name, true, at));
                }
                accesses.push((name, Access::Pending, expr.at));
                accesses
            }
            _ => Vec::new(),
        }
    }

    fn unordered(&mut self, operands: &[&Expr<'_>]) -> Accesses {
        let mut all = Accesses::new();
        for operand in operands {
            let own = self.visit(operand);
            for &(name, access, at) in &own {
                for &(_, other, other_at) in all.iter().filter(|other| other.0 == name) {
                    match (access != Access::Read, other != Access::Read) {
                        (false, false) => continue,
                        (true, is_twice) => self.found.get_or_insert((name, is_twice, at)),
                        (false, true) => self.found.get_or_insert((name, false, other_at)),
                    };
                }
            }
            all.extend(own);
        }
        all
    }
}

fn variable(place: &Expr<'_>) -> Option<Symbol> {
    match place.without_parens().kind {
        ExprKind::Name(name) => Some(name),
        _ => None,
    }
}

fn completed(mut accesses: Accesses) -> Accesses {
    for (_, access, _) in accesses.iter_mut().filter(|it| it.1 == Access::Pending) {
        *access = Access::Done;
    }
    accesses
}
