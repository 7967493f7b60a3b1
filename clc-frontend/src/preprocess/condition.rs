//! The expressions of `#if`.

use super::{Outcome, Preprocessor};
use crate::source::Pos;
use crate::symbol::Symbols;
use crate::token::{self, Kind, Operator, Token};
use crate::{limits, literal};

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, tokens: &[Token], directive: Pos) -> Outcome<bool> {
        let mut expanded = Vec::new();
        self.in_condition = true;
        self.expand_alone(tokens, &mut expanded)?;
        self.in_condition = false;
        if let Some(stray) = expanded.iter().find(|token| token.kind == Kind::Stray) {
            self.diagnostics
                .error(stray.pos, token::describe_invalid(self.symbols.bytes(stray.symbol)));
            return Ok(false);
        }
        let end = tokens.last().map_or(directive, |last| last.pos);
        let mut reader = Reader { rest: &expanded, end, symbols: self.symbols, depth: 0 };
        let value = reader.list(true).and_then(|value| match reader.rest {
            [] => Ok(value.bits != 0),
            _ => Err(reader.expected("an operator")),
        });
        Ok(value.unwrap_or_else(|(pos, text)| {
            self.diagnostics.error(pos, text);
            false
        }))
    }
}

/// A `long` or a `ulong`.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), unsigned: false }
    }
}

type Flaw = (Pos, String);

/// Evaluates by precedence climbing. `live` is false in an operand that is not evaluated.
struct Reader<'r> {
    rest: &'r [Token],
    end: Pos,
    symbols: &'r Symbols<'r>,
    depth: usize,
}

impl Reader<'_> {
    fn list(&mut self, live: bool) -> Result<Value, Flaw> {
        let mut value = self.conditional(live)?;
        while self.eat(Kind::Comma) {
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Result<Value, Flaw> {
        let test = self.binary(0, live)?;
        if !self.eat(Kind::Question) {
            return Ok(test);
        }
        self.depth += 1;
        let yes = self.list(live && test.bits != 0)?;
        if !self.eat(Kind::Colon) {
            return Err(self.expected("`:`"));
        }
        let no = self.conditional(live && test.bits == 0)?;
        self.depth -= 1;
        let bits = if test.bits != 0 { yes.bits } else { no.bits };
        Ok(Value { bits, unsigned: yes.unsigned || no.unsigned })
    }

    fn binary(&mut self, weaker: u8, live: bool) -> Result<Value, Flaw> {
        let mut left = self.unary(live)?;
        while let [Token { kind: Kind::Operator(op), pos, .. }, rest @ ..] = self.rest
            && op.precedence() > weaker
        {
            self.rest = rest;
            let decided = matches!((op, left.bits), (Operator::And, 0) | (Operator::Or, 1..));
            let right = self.binary(op.precedence(), live && !decided)?;
            if live && right.bits == 0 && matches!(op, Operator::Div | Operator::Rem) {
                return Err((*pos, "division by zero in `#if`".to_owned()));
            }
            left = apply(*op, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value, Flaw> {
        let [token, rest @ ..] = self.rest else { return Err(self.expected("a value")) };
        let flaw = |text: &dyn ToString| (token.pos, text.to_string());
        if self.depth >= limits::NESTING {
            return Err(flaw(&format!("this is nested over {} deep", limits::NESTING)));
        }
        self.rest = rest;
        self.depth += 1;
        let value = match token.kind {
            Kind::Operator(op @ (Operator::Add | Operator::Sub)) => {
                apply(op, false.into(), self.unary(live)?)
            }
            Kind::Not => (self.unary(live)?.bits == 0).into(),
            Kind::Tilde => self.unary(live).map(|value| Value { bits: !value.bits, ..value })?,
            Kind::OpenParen => match self.list(live)? {
                value if self.eat(Kind::CloseParen) => value,
                _ => return Err(self.expected("`)`")),
            },
            Kind::Name => (self.symbols.bytes(token.symbol) == b"true").into(),
            Kind::Char => match literal::character(self.symbols.bytes(token.symbol)) {
                Ok(value) => Value { bits: i64::from(value) as u64, unsigned: false },
                Err(error) => return Err(flaw(&error)),
            },
            Kind::Number => match literal::number(self.symbols.text(token.symbol), false) {
                Ok(literal::Number::Integer { value, unsigned, .. }) => {
                    Value { bits: value, unsigned: unsigned || value >> 63 != 0 }
                }
                Ok(_) => return Err(flaw(&"`#if` cannot use a floating-point number")),
                Err(error) => return Err(flaw(&error)),
            },
            _ => return Err(flaw(&"expected a value in `#if`")),
        };
        self.depth -= 1;
        Ok(value)
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.rest.first().is_some_and(|token| token.kind == kind);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn expected(&self, what: &str) -> Flaw {
        (self.rest.first().map_or(self.end, |token| token.pos), format!("expected {what} in `#if`"))
    }
}

fn apply(op: Operator, left: Value, right: Value) -> Value {
    let is_shift = matches!(op, Operator::Shl | Operator::Shr);
    let unsigned = left.unsigned || (right.unsigned && !is_shift);
    let wide = |bits: u64| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let (a, b) = (wide(left.bits), wide(right.bits));
    let result = match op {
        Operator::Mul => a.wrapping_mul(b),
        Operator::Div => a.checked_div(b).unwrap_or(0),
        Operator::Rem => a.checked_rem(b).unwrap_or(0),
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Shl => a << right.bits.min(64),
        Operator::Shr => a >> right.bits.min(64),
        Operator::BitAnd => a & b,
        Operator::BitXor => a ^ b,
        Operator::BitOr => a | b,
        Operator::Comma => b,
        Operator::Lt => return (a < b).into(),
        Operator::Gt => return (a > b).into(),
        Operator::Le => return (a <= b).into(),
        Operator::Ge => return (a >= b).into(),
        Operator::Eq => return (a == b).into(),
        Operator::Ne => return (a != b).into(),
        Operator::And => return (a != 0 && b != 0).into(),
        Operator::Or => return (a != 0 || b != 0).into(),
    };
    Value { bits: result as u64, unsigned }
}
