//! Statements, which become a flat list with labels.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attribute::Attributes;
use super::block::Captures;
use super::tree::{Case, Kind, Label, Local, Named as NamedLocal, Node, Scope, Stmt};
use super::types::{Ty, Type};
use super::unset::Unset;
use super::{Checked, Sema};
use crate::policy::Rule;
use crate::symbol::Symbol;
use crate::syntax::ast::{self, At, ExprKind, Loop, Modifier, Name, Span, SpecifierKind, StmtKind};
use crate::warning::Warning;

/// The state of the function being defined.
#[derive(Default)]
pub struct Frame<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub locals: Vec<Local<'a>>,
    /// The local of each parameter.
    pub params: Vec<usize>,
    pub statements: Vec<Stmt<'a>>,
    pub labels: usize,
    /// Whether some path that the statements show may never be taken.
    pub hides_flow: bool,
    /// Absent outside functions, and in a block until its first `return` has shown it.
    pub result: Option<Ty<'a>>,
    pub captures: Captures<'a>,
    pub unset: Unset,
    /// The parameters that were declared as arrays.
    pub array_params: FxHashSet<usize>,
    /// For a debugger: the variables of the blocks that are open, and of those that have ended.
    pub in_scope: Vec<NamedLocal<'a>>,
    /// The named locals whose lives have yet to be ended, and where they are declared.
    pub alive: Vec<(usize, At)>,
    pub outermost: Vec<NamedLocal<'a>>,
    pub scopes: Vec<Scope<'a>>,
    is_function: bool,
    named: FxHashMap<Symbol, Named>,
    /// Each `goto`, with the number of the statement expression that it is in, or 0.
    gotos: Vec<(Name, usize)>,
    /// For each statement expression, the numbers of itself and of all within it. They count from 1.
    regions: Vec<Range<usize>>,
    region: usize,
    break_to: Option<Label>,
    continue_to: Option<Label>,
    switch: Option<Switch<'a>>,
}

struct Named {
    label: Label,
    /// Where it is defined, and in which statement expression.
    defined: Option<(At, usize)>,
}

struct Switch<'a> {
    ty: Ty<'a>,
    /// By first value: the last value, and the label.
    cases: BTreeMap<i128, (i128, Label)>,
    default: Option<Label>,
}

impl<'a> Frame<'a> {
    pub fn new(name: &'a str, result: Option<Ty<'a>>, is_kernel: bool) -> Self {
        Frame { name, is_kernel, result, is_function: true, ..Frame::default() }
    }

    pub fn is_in_function(&self) -> bool {
        self.is_function
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    fn named(&mut self, name: Symbol) -> &mut Named {
        let label = self.label();
        self.named.entry(name).or_insert(Named { label, defined: None })
    }
}

impl<'a> Sema<'a, '_> {
    pub(super) fn statement(&mut self, statement: &ast::Stmt<'a>) {
        let just_ended = self.frame.scopes.iter_mut().rev().take_while(|it| it.next.is_none());
        just_ended.for_each(|scope| scope.next = Some(statement.at));
        if !self.diagnostics.is_full() {
            let _ = self.nested(statement.at, |sema| sema.check_statement(statement));
        }
    }

    fn emit(&mut self, statement: Stmt<'a>) {
        self.frame.statements.push(statement);
    }

    fn check_statement(&mut self, statement: &ast::Stmt<'a>) -> Checked<()> {
        let at = statement.at;
        match statement.kind {
            StmtKind::Empty => {}
            StmtKind::Expr(expr) => self.expression_statement(expr)?,
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Function(head, body) => self.define_function(head, body),
            StmtKind::StaticAssert(args) => self.static_assert(args, at)?,
            StmtKind::Block(items) => {
                self.block_of(|sema| items.iter().for_each(|item| sema.statement(item)));
            }
            StmtKind::If(..) => self.dead_if(false, |sema| sema.ladder(statement)),
            StmtKind::Switch(value, body) => self.switch(value, body),
            StmtKind::Loop(head, body) => self.block_of(|sema| sema.repeat(head, body, at)),
            StmtKind::Labelled(..) => {
                let rest = self.labels(statement);
                self.statement(rest);
            }
            StmtKind::Assembly(operands) => self.assembly(operands, at)?,
            StmtKind::Goto(name) => {
                self.frame.gotos.push((name, self.frame.region));
                let label = self.frame.named(name.symbol).label;
                self.emit(Stmt::Goto(label));
            }
            StmtKind::Break => match self.frame.break_to {
                Some(label) => self.emit(Stmt::Goto(label)),
                None => self.report(at, "`break` is not in a loop or a `switch`"),
            },
            StmtKind::Continue => match self.frame.continue_to {
                Some(label) => self.emit(Stmt::Goto(label)),
                None => self.report(at, "`continue` is not in a loop"),
            },
            StmtKind::Return(value) => self.leave(value, at)?,
        }
        Ok(())
    }

    /// A scope whose variables' lives end with it, and at each jump out of it.
    fn block_of(&mut self, check: impl FnOnce(&mut Self)) {
        /// Past so many ends, jumps get none. Only checks heed them.
        const MOST: usize = 10_000;
        let (outer, start) = (self.frame.alive.len(), self.frame.statements.len());
        self.scoped(check);
        let Frame { alive, locals, statements, .. } = &mut self.frame;
        let own = alive.drain(outer..).filter(|&(local, _)| locals[local].in_memory);
        let ends: Vec<_> = own.map(|(local, at)| Stmt::Retire(local, at)).collect();
        if ends.is_empty() {
            return;
        }
        let (inside, mut room) = (statements.split_off(start), MOST / ends.len());
        let label = |it: &Stmt| if let Stmt::Label(label) = *it { Some(label) } else { None };
        let labels: FxHashSet<Label> = inside.iter().filter_map(label).collect();
        for statement in inside {
            if room > 0 && matches!(statement, Stmt::Goto(to) if !labels.contains(&to)) {
                statements.extend(&ends);
                room -= 1;
            }
            statements.push(statement);
        }
        statements.extend(ends);
    }

    fn expression_statement(&mut self, expr: &ast::Expr<'a>) -> Checked<()> {
        let value = self.discarded(expr)?;
        self.emit(Stmt::Expr(value));
        Ok(())
    }

    /// Checks an expression that is there for what it does.
    fn discarded(&mut self, expr: &ast::Expr<'a>) -> Checked<Node<'a>> {
        let value = self.full_value(expr)?;
        if !value.ty.is_void() {
            self.check_unused(expr);
        }
        Ok(value)
    }

    /// `asm` with no instructions. An input whose constraint is a number is that output's value.
    fn assembly(&mut self, operands: &[&ast::Expr<'a>], at: At) -> Checked<()> {
        self.broken(
            Rule::EmptyAssembly,
            at,
            "`asm` is not part of OpenCL C; this one does nothing",
        );
        let mut places = Vec::new();
        for operand in operands {
            let ExprKind::Call(constraint, &[expr]) = operand.kind else { continue };
            let (constraint, checked) =
                (self.spelling(constraint.at).trim_matches('"'), self.expr(expr)?);
            let effect = if constraint.starts_with(['=', '+']) {
                self.frame.unset.set(checked, false);
                places.push(checked);
                continue;
            } else if let Some(&place) = constraint.parse().ok().and_then(|n: usize| places.get(n))
            {
                let value = self.load(checked)?;
                self.assign(place, value, operand.at)?
            } else {
                self.load(checked)?
            };
            self.emit(Stmt::Expr(effect));
        }
        Ok(())
    }

    pub(super) fn is_from_macro(&self, at: At) -> bool {
        self.input.tokens[at as usize].pos.is_expanded()
    }

    fn static_assert(&mut self, args: &[&ast::Expr<'a>], at: At) -> Checked<()> {
        let (&[test] | &[test, _]) = args else {
            return self.error(at, "`_Static_assert` takes a condition and a message");
        };
        if self.integer_constant(test)? == 0 {
            let message = args.get(1).map_or("", |message| self.spelling(message.at));
            return self.error(at, format!("static assertion failed {message}"));
        }
        Ok(())
    }

    /// Returns the outcome of the test, if that is constant.
    fn branch(&mut self, test: &ast::Expr<'a>, yes: Label, no: Label) -> Option<bool> {
        if matches!(test.kind, ExprKind::Assign(None, ..)) {
            self.warn(
                Warning::Parentheses,
                test.at,
                "an assignment is used as a condition; did you mean `==`?",
            );
        }
        let test = self.full_value(test).and_then(|value| self.condition(value)).ok()?;
        self.emit(Stmt::Branch(test, yes, no));
        test.lane(0).map(|truth| truth != 0)
    }

    /// An `if`, and the `else if`s after it.
    fn ladder(&mut self, first: &ast::Stmt<'a>) {
        let end = self.frame.label();
        let mut rest = Some(first);
        while let Some(&ast::Stmt { kind: StmtKind::If(test, then, otherwise), .. }) = rest {
            let yes = self.frame.label();
            let no = if otherwise.is_some() { self.frame.label() } else { end };
            let known = self.branch(test, yes, no);
            self.check_test(test);
            self.check_if(then, otherwise.is_some());
            self.emit(Stmt::Label(yes));
            self.dead_if(known == Some(false), |sema| sema.statement(then));
            self.is_dead |= known == Some(true);
            if otherwise.is_some() {
                self.emit(Stmt::Goto(end));
                self.emit(Stmt::Label(no));
            }
            rest = otherwise;
        }
        if let Some(last) = rest {
            self.statement(last);
        }
        self.emit(Stmt::Label(end));
    }

    fn repeat(&mut self, head: &Loop<'a>, body: &ast::Stmt<'a>, at: At) {
        let mut attributes = Attributes::default();
        self.attributes(head.attributes, &mut attributes);
        self.check_hints(at);
        if !head.body_first {
            self.check_loop_body(body);
        }
        if let Some(start) = head.start {
            if let StmtKind::Declaration(declaration) = start.kind
                && let Some(class) = declaration.specifiers.iter().find(|it| {
                    matches!(it.kind, SpecifierKind::Modifier(Modifier::Static | Modifier::Extern))
                })
            {
                self.broken(
                    Rule::MisplacedQualifier,
                    class.at,
                    "a loop's own variable is always private",
                );
            }
            self.statement(start);
        }
        self.frame.unset.loops += 1;
        let [top, inside, next, end] = [(); 4].map(|()| self.frame.label());
        self.emit(Stmt::Label(top));
        if attributes.unroll || self.input.pragmas.unroll(at) {
            self.emit(Stmt::Unroll);
        }
        if let Some(test) = head.test.filter(|_| !head.body_first) {
            self.branch(test, inside, end);
            self.emit(Stmt::Label(inside));
        }
        let step = head.step.and_then(|step| self.discarded(step).ok());
        let outer = (self.frame.break_to.replace(end), self.frame.continue_to.replace(next));
        self.statement(body);
        (self.frame.break_to, self.frame.continue_to) = outer;
        self.emit(Stmt::Label(next));
        self.frame.statements.extend(step.map(Stmt::Expr));
        match head.test {
            Some(test) if head.body_first => _ = self.branch(test, top, end),
            _ => self.emit(Stmt::Goto(top)),
        }
        self.frame.unset.loops -= 1;
        self.emit(Stmt::Label(end));
    }

    fn switch(&mut self, value: &ast::Expr<'a>, body: &ast::Stmt<'a>) {
        let value = self.full_value(value).and_then(|value| match value.ty.is_integer() {
            true => Ok(self.promote(value)),
            false => self.error(value.at, format!("cannot switch on `{}`", value.ty)),
        });
        let ty = value.map_or(Type::LONG, |value| value.ty);
        let end = self.frame.label();
        let index = self.frame.statements.len();
        self.emit(Stmt::Goto(end));
        let fresh = Switch { ty, cases: BTreeMap::new(), default: None };
        let outer = (self.frame.break_to.replace(end), self.frame.switch.replace(fresh));
        self.statement(body);
        self.frame.break_to = outer.0;
        if let (Ok(value), Some(switch)) =
            (value, std::mem::replace(&mut self.frame.switch, outer.1))
        {
            let cases = switch.cases.into_iter().map(|(first, (last, label))| Case {
                first: first as u64 & ty.ir().scalar.ones(),
                extra: (last - first) as u64,
                label,
            });
            let cases = self.input.arena.alloc_slice_fill_iter(cases);
            // The cases may cover a whole enumeration.
            self.frame.hides_flow |= switch.default.is_none();
            self.frame.statements[index] =
                Stmt::Switch(value, cases, switch.default.unwrap_or(end));
        }
        self.emit(Stmt::Label(end));
    }

    /// Emits the labels of a statement, and returns what follows them.
    fn labels<'s>(&mut self, mut statement: &'s ast::Stmt<'a>) -> &'s ast::Stmt<'a> {
        let mut shared = None;
        while let StmtKind::Labelled(label, rest) = statement.kind {
            let at = statement.at;
            let _ = match label {
                ast::Label::Name(name) => self.named_label(name),
                _ => {
                    let target = *shared.get_or_insert_with(|| {
                        let target = self.frame.label();
                        self.emit(Stmt::Label(target));
                        target
                    });
                    match label {
                        ast::Label::Case(span) => self.case(span, target, at),
                        _ => self.default(target, at),
                    }
                }
            };
            statement = rest;
        }
        statement
    }

    fn named_label(&mut self, name: Name) -> Checked<()> {
        let region = self.frame.region;
        self.frame.unset.has_labels = true;
        let named = self.frame.named(name.symbol);
        let label = named.label;
        if let Some((before, _)) = named.defined.replace((name.at, region)) {
            return self.clash(name, "is a label twice", before);
        }
        self.emit(Stmt::Label(label));
        Ok(())
    }

    fn case(&mut self, span: Span<'a>, label: Label, at: At) -> Checked<()> {
        let Some(ty) = self.frame.switch.as_ref().map(|switch| switch.ty) else {
            return self.error(at, "`case` is not in a `switch`");
        };
        let (first, last) = self.span(span)?;
        let [first, last] =
            [first, last].map(|value| self.constant(at, ty, value as u64).integer().unwrap_or(0));
        let Some(switch) = self.frame.switch.as_mut().filter(|_| first <= last) else {
            return Ok(());
        };
        if switch.cases.range(..=last).next_back().is_some_and(|(_, below)| below.0 >= first) {
            return self.error(span.first.at, "an earlier `case` has this value");
        }
        switch.cases.insert(first, (last, label));
        Ok(())
    }

    /// The first and last values of a case or a designator.
    pub(super) fn span(&mut self, span: Span<'a>) -> Checked<(i128, i128)> {
        let first = self.integer_constant(span.first)?;
        Ok((first, span.last.map_or(Ok(first), |last| self.integer_constant(last))?))
    }

    fn default(&mut self, label: Label, at: At) -> Checked<()> {
        match self.frame.switch.as_mut().map(|switch| switch.default.replace(label)) {
            None => self.error(at, "`default` is not in a `switch`"),
            Some(Some(_)) => self.error(at, "this `switch` has a `default` already"),
            Some(None) => Ok(()),
        }
    }

    fn leave(&mut self, value: Option<&ast::Expr<'a>>, at: At) -> Checked<()> {
        let value = value.map(|value| self.full_value(value)).transpose()?;
        if let Some(value) = value {
            self.check_returned(value);
        }
        let given = value.map_or(Type::VOID, |value| self.unqualified(value.ty));
        if self.frame.result.is_none() {
            self.check_result(given, at)?;
        }
        let result = *self.frame.result.get_or_insert(given);
        let value = match value {
            None if result.is_void() => None,
            None => return self.error(at, format!("this function must return `{result}`")),
            Some(value) if !result.is_void() => Some(self.assignable(value, result)?),
            Some(value) if value.ty.is_void() => {
                self.emit(Stmt::Expr(value));
                None
            }
            Some(_) => return self.error(at, "a `void` function cannot return a value"),
        };
        self.emit(Stmt::Return(value));
        Ok(())
    }

    /// GNU C's `({ ... })`, whose value is that of its last statement.
    pub(super) fn statements(&mut self, items: &[&ast::Stmt<'a>], at: At) -> Checked<Node<'a>> {
        if !self.frame.is_in_function() {
            return self.error(at, "a statement expression must be in a function");
        }
        let number = self.frame.regions.len() + 1;
        self.frame.regions.push(number..number);
        self.frame.hides_flow = true;
        let region = std::mem::replace(&mut self.frame.region, number);
        let outer = (std::mem::take(&mut self.frame.statements), self.frame.switch.take());
        let result = self.scoped(|sema| {
            let end = items.iter().rposition(|item| !matches!(item.kind, StmtKind::Empty));
            let Some((last, before)) = items[..end.map_or(0, |end| end + 1)].split_last() else {
                return Ok(None);
            };
            before.iter().for_each(|item| sema.statement(item));
            let last = sema.labels(last);
            if let StmtKind::Expr(expr) = last.kind {
                return sema.value(expr).map(Some);
            }
            sema.statement(last);
            Ok(None)
        });
        let statements = std::mem::replace(&mut self.frame.statements, outer.0);
        (self.frame.region, self.frame.switch) = (region, outer.1);
        let end = self.frame.regions.len() + 1;
        self.frame.regions[number - 1].end = end;
        let result = result?;
        let ty = result.map_or(Type::VOID, |result| result.ty);
        Ok(self.node(at, ty, Kind::Statements(self.slice(&statements), result)))
    }

    pub(super) fn check_gotos(&mut self) {
        for (name, from) in std::mem::take(&mut self.frame.gotos) {
            let defined = self.frame.named(name.symbol).defined;
            match defined {
                None => drop(self.unknown::<()>(name, "unknown label")),
                Some((_, to)) if to > 0 && !self.frame.regions[to - 1].contains(&from) => {
                    self.report(name.at, "`goto` cannot enter a statement expression");
                }
                Some(_) => {}
            }
        }
    }
}
