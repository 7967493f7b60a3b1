//! Warnings of what is valid C, but seldom what its writer meant. They read the syntax tree, since
//! parentheses and macros are how a writer says that it was meant.

use ferrocl_ir::Space;

use super::tree::{Kind, Node};
use super::types::Type;
use super::{Entity, Sema};
use crate::builtins::{self, Number};
use crate::syntax::ast::{At, Expr, ExprKind, Stmt, StmtKind, Unary};
use crate::token::{self, Operator};
use crate::warning::Warning;

impl<'a> Sema<'a, '_> {
    /// Checks `left op right` for an operand that binds otherwise than it looks.
    pub(super) fn check_precedence(&mut self, op: Operator, [left, right]: [&Expr<'a>; 2], at: At) {
        use Operator::{Add, And, BitAnd, BitOr, BitXor, Or, Shl, Shr, Sub};
        if self.is_from_macro(at) {
            return;
        }
        let is_bitwise = |op| matches!(op, BitAnd | BitXor | BitOr);
        for (operand, other) in [(left, right), (right, left)] {
            let Some(inner) = operator(operand) else { continue };
            let warning = match (op, inner) {
                // `a < b & c < d` is a way to spell `&&`.
                _ if is_bitwise(op) && is_comparison(inner) => match operator(other) {
                    Some(other) if is_comparison(other) || is_bitwise(other) => continue,
                    _ => Warning::Parentheses,
                },
                (BitOr, BitAnd | BitXor) | (BitXor, BitAnd) => Warning::BitwiseOpParentheses,
                (Or, And) => Warning::LogicalOpParentheses,
                (Shl | Shr, Add | Sub) => Warning::ShiftOpParentheses,
                _ => continue,
            };
            let [first, then] = [operand.at, at].map(|at| self.spelling(at));
            let text = format!("`{first}` binds more tightly than `{then}`; add parentheses");
            self.warn(warning, operand.at, text);
        }
        if let ExprKind::Unary(Unary::Not, operand) = left.kind
            && (is_comparison(op) || op == BitAnd)
            && !self.is_truth(operand)
            && !self.is_truth(right)
        {
            let text = format!("`!` applies only to the left side of `{}`", self.spelling(at));
            self.warn(Warning::LogicalNotParentheses, left.at, text);
        }
    }

    /// Checks for `a + (b < c) ? x : y`, where the sum is the condition.
    pub(super) fn check_condition(&mut self, test: &Expr<'a>) {
        use Operator::{Add, Div, Mul, Rem, Shl, Shr, Sub};
        if let ExprKind::Binary(Mul | Div | Rem | Add | Sub | Shl | Shr, _, right) = test.kind
            && self.is_truth(right)
        {
            let op = self.spelling(test.at);
            let text = format!("`{op}` binds more tightly than `?:`; add parentheses");
            self.warn(Warning::Parentheses, test.at, text);
        }
    }

    /// Whether an expression can be seen to give only 0 or 1.
    fn is_truth(&self, expr: &Expr<'a>) -> bool {
        match expr.without_parens().kind {
            ExprKind::Binary(op, ..) => {
                is_comparison(op) || matches!(op, Operator::And | Operator::Or)
            }
            ExprKind::Unary(op, _) => op == Unary::Not,
            ExprKind::Name(name) => match self.names.find(name) {
                Some(Entity::Local(index)) if self.outer_frames.is_empty() => {
                    self.frame.locals[index].ty.matches(Type::BOOL)
                }
                _ => matches!(self.text(name), "true" | "false"),
            },
            _ => false,
        }
    }

    /// Checks the values of `a op b`, of which the right is written as `right`.
    pub(super) fn check_operands(
        &mut self,
        op: Operator,
        [a, b]: [Node<'a>; 2],
        right: &Expr<'a>,
        at: At,
    ) {
        if self.is_from_macro(at) || self.is_from_macro(right.at) {
            return;
        }
        let is_variable = a.ty.is_integer() && !a.is_constant() && !a.ty.matches(Type::BOOL);
        match (op, b.integer().filter(|_| is_variable), a.ty.shape()) {
            (Operator::And | Operator::Or, Some(..0 | 2..), _) => {
                let op = self.spelling(at);
                let text = format!("`{op}` has a constant operand; did you mean `{}`?", &op[1..]);
                self.warn(Warning::ConstantLogicalOperand, at, text);
            }
            (_, Some(constant), Some((number, _)))
                if is_comparison(op)
                    && number.bits() < 32
                    && !number.range().contains(&constant)
                    && b.ty.matches(Type::INT) =>
            {
                let text = format!("`{}` cannot be {constant}, so the result is fixed", a.ty);
                self.warn_of_value(Warning::OutOfRangeCompare, at, text);
            }
            _ => {}
        }
        if let (Some(x), Some(y), Some((left, _)), Some((right, _))) =
            (a.integer(), b.integer(), a.ty.shape(), b.ty.shape())
            && let number @ (Number::Int | Number::Long) = super::convert::common(left, right)
            && let Some(exact) = match op {
                Operator::Add => Some(x + y),
                Operator::Sub => Some(x - y),
                Operator::Mul => x.checked_mul(y),
                _ => None,
            }
            && !number.range().contains(&exact)
        {
            let text = format!("the result, {exact}, overflows `{}`", number.name());
            self.warn_of_value(Warning::IntegerOverflow, at, text);
        }
    }

    /// Checks an expression whose value is thrown away.
    pub(super) fn check_unused(&mut self, expr: &Expr<'a>) {
        let Some(idle) = self.idle_part(expr, 0).filter(|idle| !self.is_from_macro(idle.at)) else {
            return;
        };
        match operator(idle).filter(|&op| is_comparison(op)) {
            Some(_) => {
                let text = "the result of this comparison is not used";
                self.warn(Warning::UnusedComparison, idle.at, text);
            }
            None => self.warn_of_value(Warning::UnusedValue, idle.at, "this value is not used"),
        }
    }

    /// The operation that gives an expression its value, if it has no other purpose.
    fn idle_part<'e>(&self, expr: &'e Expr<'a>, depth: usize) -> Option<&'e Expr<'a>> {
        const DEEPEST: usize = 16;
        let within = |inner| self.idle_part(inner, depth + 1);
        match expr.kind {
            _ if depth > DEEPEST || self.is_from_macro(expr.at) => None,
            ExprKind::Paren(inner) | ExprKind::Binary(Operator::Comma, _, inner) => within(inner),
            ExprKind::Binary(Operator::And | Operator::Or, left, right) => {
                within(left).and(within(right)).and(Some(expr))
            }
            ExprKind::Conditional(_, yes, no) => yes.map_or(Some(expr), within).and(within(no)),
            ExprKind::Call(callee, args) => {
                let ExprKind::Name(name) = callee.kind else { return None };
                // NVIDIA's header does not say which built-ins are pure.
                let is_pure = self.names.find(name).is_none()
                    && !self.input.options.is_nvidia()
                    && builtins::is_pure(self.text(name), self.dialect());
                (is_pure && !args.is_empty()).then_some(expr)
            }
            ExprKind::Name(_)
            | ExprKind::Number(_)
            | ExprKind::Char(_)
            | ExprKind::Strings(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Index(..)
            | ExprKind::Member(..)
            | ExprKind::Arrow(..)
            | ExprKind::Measure(..) => Some(expr),
            _ => None,
        }
    }

    /// Checks for `if ((x == 1))`, whose parentheses are how one says that `=` is meant.
    pub(super) fn check_test(&mut self, test: &Expr<'a>) {
        if let ExprKind::Paren(inner) = test.kind
            && let ExprKind::Binary(Operator::Eq, left, _) = inner.kind
            && !self.is_from_macro(test.at)
            && !self.is_from_macro(left.at)
            && match left.kind {
                ExprKind::Name(name) => matches!(self.names.find(name), Some(Entity::Local(index))
                    if self.outer_frames.is_empty() && !self.frame.locals[index].ty.qualifiers.is_const),
                _ => false,
            }
        {
            let text = "this comparison is in parentheses of its own; did you mean `=`?";
            self.warn(Warning::ParenthesesEquality, inner.at, text);
        }
    }

    /// Checks an `if` for a stray `;`, and for an `else` that may be meant for it.
    pub(super) fn check_if(&mut self, then: &Stmt<'a>, has_else: bool) {
        match then.kind {
            _ if has_else => {}
            StmtKind::If(_, _, Some(otherwise)) => {
                let text = "the `else` before this belongs to the inner `if`; add braces";
                self.warn(Warning::DanglingElse, otherwise.at, text);
            }
            _ => self.check_empty_body(then, "`if`"),
        }
    }

    /// Checks for a loop that a stray `;` has cut off from the block after it.
    pub(super) fn check_loop_body(&mut self, body: &Stmt<'a>) {
        let next = self.input.tokens.get(body.at as usize + 1);
        if next.is_some_and(|next| next.kind == token::Kind::OpenBrace) {
            self.check_empty_body(body, "loop");
        }
    }

    fn check_empty_body(&mut self, body: &Stmt<'a>, of: &str) {
        let [close, end] = [body.at - 1, body.at].map(|at| self.input.tokens[at as usize]);
        // A gap may be a macro that gave nothing.
        let is_stray = matches!(body.kind, StmtKind::Empty)
            && end.kind == token::Kind::Semicolon
            && !end.first
            && !end.pos.is_expanded()
            && !close.pos.is_expanded()
            && end.pos.offset().wrapping_sub(close.pos.offset()) <= 2;
        if is_stray {
            self.warn(
                Warning::EmptyBody,
                body.at,
                format!("this `;` is the whole body of the {of}"),
            );
        }
    }

    /// Checks a function's result for an address in its own private memory.
    pub(super) fn check_returned(&mut self, value: Node<'a>) {
        let mut pointer = value;
        while pointer
            .ty
            .pointee()
            .is_some_and(|to| matches!(to.space(), Space::Private | Space::Generic))
        {
            pointer = match pointer.kind {
                Kind::Op {
                    op: ferrocl_ir::Op::Index(_) | ferrocl_ir::Op::Cast(_), args, ..
                } => args[0],
                Kind::Address(place)
                    if matches!(place.kind, Kind::Local(_) | Kind::Temporary(..)) =>
                {
                    let text = "this address is of a variable that ends when the function returns";
                    return self.warn(Warning::ReturnStackAddress, place.at, text);
                }
                _ => return,
            };
        }
    }

    /// Checks a character or a string for an escape that C does not have.
    pub(super) fn check_escapes(&mut self, spelling: &[u8], at: At) {
        let mut rest = spelling.iter();
        while rest.any(|&byte| byte == b'\\') {
            if let Some(&letter) =
                rest.next().filter(|it| !b"abeEfnrtuUvx01234567\\'\"?({[%".contains(it))
            {
                let text = format!("`\\{}` is no escape sequence", letter.escape_ascii());
                self.warn(Warning::UnknownEscape, at, text);
            }
        }
    }
}

fn operator(expr: &Expr<'_>) -> Option<Operator> {
    match expr.kind {
        ExprKind::Binary(op, ..) => Some(op),
        _ => None,
    }
}

fn is_comparison(op: Operator) -> bool {
    use Operator::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Lt | Gt | Le | Ge | Eq | Ne)
}
