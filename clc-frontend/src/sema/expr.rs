//! Expressions: which kind each is, and the simplest kinds.

use ferrocl_ir::{Space, eval};

use super::tree::{self, Data, Kind, Node};
use super::types::{self, Ty, Type};
use super::{Checked, Entity, Reported, Sema};
use crate::builtins::{self, Number};
use crate::literal::{self, LiteralError};
use crate::options::{FP16, FP64, GLOBAL_VARIABLES};
use crate::policy::Rule;
use crate::symbol::Symbol;
use crate::syntax::ast::{At, Choice, Expr, ExprKind, Measure, Name, TypeName};
use crate::warning::Warning;

impl<'a> Sema<'a, '_> {
    /// Checks an expression whose value is needed.
    pub(super) fn value(&mut self, expr: &Expr<'a>) -> Checked<Node<'a>> {
        let checked = self.expr(expr)?;
        self.load(checked)
    }

    /// Runs `check` on an expression that is not part of another.
    pub(super) fn full_expression<T>(
        &mut self,
        expr: Option<&Expr<'a>>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.changes;
        self.frame.unset.expression += 1;
        let result = check(self);
        if let Some(expr) = expr {
            self.check_sequence(expr, self.changes - before);
        }
        result
    }

    pub(super) fn full_value(&mut self, expr: &Expr<'a>) -> Checked<Node<'a>> {
        self.full_expression(Some(expr), |sema| sema.value(expr))
    }

    /// Checks an expression, which may be a place.
    pub(super) fn expr(&mut self, expr: &Expr<'a>) -> Checked<Node<'a>> {
        self.nested(expr.at, |sema| sema.check_expr(expr))
    }

    fn check_expr(&mut self, expr: &Expr<'a>) -> Checked<Node<'a>> {
        let at = expr.at;
        match expr.kind {
            ExprKind::Name(symbol) => self.identifier(Name { symbol, at }),
            ExprKind::Number(symbol) => self.number(symbol, at),
            ExprKind::Char(symbol) => {
                let value =
                    self.literal(literal::character(self.input.symbols.bytes(symbol)), at)?;
                let spelling = self.input.symbols.bytes(symbol);
                self.check_escapes(spelling, at);
                if !(-128..256).contains(&value) && !spelling.starts_with(b"L") {
                    self.warn(Warning::Multichar, at, "this constant has several characters");
                }
                Ok(self.constant(at, Type::INT, value as u64))
            }
            ExprKind::Strings(end) => {
                let bytes = self.string_bytes(at, end)?;
                Ok(self.string(bytes, at))
            }
            ExprKind::Paren(inner) => self.expr(inner),
            ExprKind::Unary(op, operand) => self.unary(op, operand, at),
            ExprKind::Step(op, fix, operand) => {
                let place = self.expr(operand)?;
                self.step(op, fix, place, at)
            }
            ExprKind::Binary(..) => self.chain(expr),
            ExprKind::Assign(op, place, value) => self.assignment(op, place, value, at),
            ExprKind::Conditional(..) => self.dead_if(false, |sema| sema.conditional(expr)),
            ExprKind::Generic(value, choices) => self.generic(value, choices, at),
            ExprKind::Cast(name, operand) => self.cast_expr(name, operand, at),
            ExprKind::Literal(name, list) => self.compound_literal(name, list, at),
            ExprKind::Index(base, _) | ExprKind::Member(base, _) | ExprKind::Arrow(base, _) => {
                let base = self.expr(base)?;
                self.postfix(base, expr)
            }
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Measure(measure, operand) => self.measure(measure, operand, at),
            ExprKind::Statements(items) => self.statements(items, at),
            ExprKind::Block(literal) => self.block_literal(literal, at),
            ExprKind::Type(_) | ExprKind::List(_) => self.error(at, "expected an expression"),
        }
    }

    fn identifier(&mut self, name: Name) -> Checked<Node<'a>> {
        let at = name.at;
        match self.find(name) {
            Some(Entity::Local(index)) if self.is_captured(name) => self.captured(name, index),
            Some(Entity::Local(index)) => Ok(self.local(index, at)),
            Some(Entity::Constant(&tree::Expr { kind: Kind::Block(_, [_, ..]), .. }))
                if self.is_captured(name) =>
            {
                self.error(at, "a block cannot capture another block")
            }
            Some(Entity::Global(index)) => {
                self.used_globals.insert(index);
                Ok(self.global(index, at))
            }
            Some(Entity::Constant(value)) => Ok(self.node(at, value.ty, value.kind)),
            Some(Entity::Broken) => Err(Reported),
            Some(Entity::Type(_)) => self.error(at, "expected an expression, found a type"),
            Some(Entity::Function) => self.error(at, "a function can only be called"),
            None => match self.text(name.symbol) {
                "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                    self.spend_constant(self.frame.name.len() as u64, at)?;
                    Ok(self.string(self.slice(&[self.frame.name.as_bytes(), b"\0"].concat()), at))
                }
                text if builtins::is_builtin(text, self.dialect()) => {
                    self.error(at, format!("the built-in function `{text}` can only be called"))
                }
                _ => self.unknown(name, "undeclared identifier"),
            },
        }
    }

    pub(super) fn local(&self, index: usize, at: At) -> Node<'a> {
        self.node(at, self.frame.locals[index].ty, Kind::Local(index))
    }

    pub(super) fn global(&self, index: usize, at: At) -> Node<'a> {
        self.node(at, self.program.globals[index].ty, Kind::Global(index))
    }

    fn literal<T>(&mut self, read: Result<T, LiteralError>, at: At) -> Checked<T> {
        read.or_else(|error| self.error(at, error.to_string()))
    }

    fn number(&mut self, symbol: Symbol, at: At) -> Checked<Node<'a>> {
        let options = self.input.options;
        let text = self.text(symbol);
        let mut number =
            self.literal(literal::number(text, options.single_precision_constant), at)?;
        if matches!(number, literal::Number::Double(_)) && !options.features.has(FP64) {
            number = self.literal(literal::number(text.trim_end_matches(['l', 'L']), true), at)?;
        }
        let (number, bits) = match number {
            literal::Number::Half(_) if !options.has_half_values() => {
                let text = format!("`half` constants need {FP16}, which this device does not have");
                return self.error(at, text);
            }
            literal::Number::Half(bits) => (Number::Half, bits.into()),
            literal::Number::Float(value) => (Number::Float, value.to_bits().into()),
            literal::Number::Double(value) => (Number::Double, value.to_bits()),
            literal::Number::Integer { value, decimal, unsigned, long } => {
                let candidates = [
                    (Number::Int, !unsigned && !long && value >> 31 == 0),
                    (Number::UInt, (unsigned || !decimal) && !long && value >> 32 == 0),
                    (Number::Long, !unsigned && value >> 63 == 0),
                ];
                (candidates.iter().find(|fit| fit.1).map_or(Number::ULong, |fit| fit.0), value)
            }
        };
        let ty = Type::number(number, 1);
        if number.is_float() {
            self.check_half(ty, at);
            self.check_range(text, eval::float(number.scalar(), bits), ty, at);
        }
        Ok(self.constant(at, ty, bits))
    }

    fn check_range(&mut self, text: &str, value: f64, ty: Ty<'a>, at: At) {
        let is_lost = || {
            let exponent = if text.contains(['x', 'X']) { ['p', 'P'] } else { ['e', 'E'] };
            text.split(exponent)
                .next()
                .is_some_and(|digits| digits.contains(|c| matches!(c, '1'..='9')))
        };
        if value.is_infinite() || (value == 0.0 && is_lost()) {
            let text = format!("this constant is out of the range of `{ty}`, and becomes {value}");
            self.warn(Warning::LiteralRange, at, text);
        }
    }

    /// The contents of adjacent string literals, with the final NUL.
    pub(super) fn string_bytes(&mut self, start: At, end: At) -> Checked<&'a [u8]> {
        let mut bytes = Vec::new();
        for at in start..end {
            let spelling = self.input.symbols.bytes(self.input.tokens[at as usize].symbol);
            self.spend_constant(spelling.len() as u64, at)?;
            self.check_escapes(spelling, at);
            bytes.extend(self.literal(literal::string(spelling), at)?);
        }
        bytes.push(0);
        Ok(self.slice(&bytes))
    }

    pub(super) fn string(&mut self, bytes: &'a [u8], at: At) -> Node<'a> {
        let index = self.strings.get(bytes).copied().unwrap_or_else(|| {
            let ty = self.array_of(Type::number(Number::Char, 1), Some(bytes.len() as u64));
            let data = Data { bytes: bytes.to_vec(), ..Data::default() };
            self.add_global("string", self.in_space(ty, Space::Constant), data)
        });
        self.strings.insert(bytes, index);
        self.global(index, at)
    }

    fn cast_expr(&mut self, name: &TypeName<'a>, operand: &Expr<'a>, at: At) -> Checked<Node<'a>> {
        let ty = self.type_name(name)?;
        if let Some(literal) = self.vector_literal(ty, operand, at)? {
            return Ok(literal);
        }
        self.check_half(ty, at);
        // `(void)x` is no use of `x`.
        let is_mention = ty.is_void() && matches!(operand.without_parens().kind, ExprKind::Name(_));
        let value = self.dead_if(is_mention, |sema| sema.value(operand))?;
        // A cast says that a change of value is meant.
        let cast = self.cast(value, ty, at)?;
        Ok(if cast.is_constant() { self.node(at, cast.ty, cast.kind) } else { cast })
    }

    fn compound_literal(
        &mut self,
        name: &TypeName<'a>,
        list: &Expr<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        let ty = self.type_name(name)?;
        let (ty, init) = self.initialiser(ty, list)?;
        let may_be_global =
            !self.frame.is_in_function() && self.input.options.has_since_2(GLOBAL_VARIABLES);
        let space = match ty.space() {
            Space::Private if self.frame.is_in_function() => {
                let init = self.as_table("literal", ty, init, at);
                return Ok(self.temporary(ty, init, at));
            }
            Space::Private | Space::Global if may_be_global => Space::Global,
            Space::Private | Space::Constant => Space::Constant,
            space => {
                return self.error(at, format!("a compound literal cannot be `{}`", space.name()));
            }
        };
        let data = self.data(ty, init, at)?;
        let index = self.add_global("literal", self.in_space(ty, space), data);
        Ok(self.global(index, at))
    }

    fn generic(&mut self, value: &Expr<'a>, choices: &[Choice<'a>], at: At) -> Checked<Node<'a>> {
        let given = self.dead_if(true, |sema| sema.value(value))?.ty;
        // `&variable` chooses `int *` whether or not that is a generic pointer.
        let as_declared = given.pointee().map(|pointee| self.declared_pointer_to(pointee));
        let (mut close, mut default) = (None, None);
        for &(name, expr) in choices {
            match name.map(|name| self.type_name(name)).transpose()? {
                Some(ty) if ty.matches(given) => return self.expr(expr),
                Some(ty) if as_declared.is_some_and(|given| ty.matches(given)) => {
                    close = Some(expr)
                }
                Some(_) => {}
                None => default = Some(expr),
            }
        }
        match close.or(default) {
            Some(chosen) => self.expr(chosen),
            None => self.error(at, format!("`_Generic` has no choice for `{given}`")),
        }
    }

    fn measure(&mut self, measure: Measure, operand: &Expr<'a>, at: At) -> Checked<Node<'a>> {
        let ty = self.type_of(operand)?;
        if ty.is_void() && measure == Measure::Size {
            self.broken(Rule::VoidSize, at, "`void` has no size");
        }
        if let (Measure::Size, ExprKind::Name(name)) = (measure, operand.without_parens().kind)
            && let Some(Entity::Local(local)) = self.names.find(name)
            && self.frame.array_params.contains(&local)
        {
            let text = "this is the size of a pointer, since an array that is a parameter is one";
            self.warn(Warning::SizeofArrayArgument, at, text);
        }
        let size = if ty.is_void() { 1 } else { self.size_of(ty, at)? };
        Ok(match (measure, ty.kind) {
            (Measure::Size, _) => self.constant(at, Type::SIZE, size),
            (Measure::Alignment, _) => self.constant(at, Type::SIZE, ty.alignment()),
            (
                Measure::VecStep,
                types::Kind::Number(..) | types::Kind::Void | types::Kind::Pointer(_),
            ) => self.constant(at, Type::INT, ty.lanes().next_power_of_two().into()),
            (Measure::VecStep, _) => {
                return self.error(at, format!("`vec_step` needs a scalar or vector, not `{ty}`"));
            }
        })
    }
}
