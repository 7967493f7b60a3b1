//! What the grammar's actions do: build the tree, and track which names are types.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;

use super::ast::{
    At, Declaration, Declarator, Expr, ExprKind, InitDeclarator, Label, Layer, LayerKind, Loop,
    Modifier, Name, Specifier, SpecifierKind, Stmt, StmtKind, TypeName,
};
use crate::policy::Rule;
use crate::symbol::{BySymbol, Symbol};
use crate::token::Operator;

/// The state that the parser shares with the feed of its tokens.
pub struct Actions<'a> {
    arena: &'a Bump,
    /// Whether each declared name is a type.
    is_type: RefCell<BySymbol<Option<bool>>>,
    /// Each declaration in scope, with what its name meant before.
    hidden: RefCell<Vec<(Name, Option<bool>)>>,
    /// The file's complete declarations.
    pub unit: RefCell<Vec<&'a Stmt<'a>>>,
    /// The token after the last of them.
    pub resume: Cell<At>,
    /// The rules that the syntax breaks, with their places and messages.
    pub broken: RefCell<Vec<(Rule, At, &'static str)>>,
}

/// Operands and binary operators read so far.
pub struct Operands<'a> {
    waiting: Option<&'a Waiting<'a>>,
    last: &'a Expr<'a>,
}

/// An operator whose right operand may go on. Those before it bind less tightly.
struct Waiting<'a> {
    before: Option<&'a Waiting<'a>>,
    left: &'a Expr<'a>,
    op: Operator,
    at: At,
}

/// A loop or a `switch`, up to its body.
pub enum Head<'a> {
    Switch(At, &'a Expr<'a>),
    Loop(At, &'a Loop<'a>),
}

/// A declaration that may have more declarators.
pub struct OpenDeclaration<'a> {
    specifiers: &'a [Specifier<'a>],
    declarators: Vec<InitDeclarator<'a>>,
}

pub fn with<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}

impl<'a> Actions<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        let (is_type, hidden, unit, resume, broken) = Default::default();
        Actions { arena, is_type, hidden, unit, resume, broken }
    }

    pub fn note(&self, rule: Rule, at: At, text: &'static str) {
        self.broken.borrow_mut().push((rule, at, text));
    }

    /// A label before a declaration, or at the end of a block.
    pub fn bare_label(&self, at: At, label: Label<'a>, rest: &'a Stmt<'a>) -> &'a Stmt<'a> {
        if !matches!(rest.kind, StmtKind::Labelled(..)) {
            self.note(Rule::LaterC, at, "a statement must follow this label; put `;` after it");
        }
        self.stmt(at, StmtKind::Labelled(label, rest))
    }

    /// Whether the name is a type, if the program has declared it.
    pub fn is_type(&self, name: Symbol) -> Option<bool> {
        self.is_type.borrow().get(name)
    }

    pub fn declare(&self, name: Name, is_type: bool) -> Name {
        let before = self.is_type.borrow_mut().slot(name.symbol).replace(is_type);
        self.hidden.borrow_mut().push((name, before));
        name
    }

    /// Forgets the names declared from `start` on.
    pub fn leave_scope(&self, start: At) {
        let mut hidden = self.hidden.borrow_mut();
        while let Some((name, before)) = hidden.pop_if(|(name, _)| name.at >= start) {
            *self.is_type.borrow_mut().slot(name.symbol) = before;
        }
    }

    /// Declares a function's parameters again, as part of the body that starts at `at`.
    pub fn enter_function(
        &self,
        head: Box<OpenDeclaration<'a>>,
        at: At,
    ) -> Box<OpenDeclaration<'a>> {
        self.declare_params(head.declarators[0].declarator, at);
        head
    }

    /// The same for a block literal.
    pub fn enter_block(
        &self,
        specifiers: &'a [Specifier<'a>],
        declarator: Declarator<'a>,
        at: At,
    ) -> &'a TypeName<'a> {
        self.declare_params(declarator, at);
        self.alloc(TypeName { specifiers, declarator, attributes: &[] })
    }

    fn declare_params(&self, declarator: Declarator<'a>, at: At) {
        let params = declarator.params().unwrap_or_default();
        for name in params.iter().filter_map(|param| param.declarator.name) {
            self.declare(Name { at, ..name }, false);
        }
    }

    pub fn finish(&self, declaration: &'a Stmt<'a>, end: At) {
        self.unit.borrow_mut().push(declaration);
        self.resume.set(end);
    }

    pub fn alloc<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    pub fn slice<T: Copy>(&self, nodes: Vec<T>) -> &'a [T] {
        self.arena.alloc_slice_copy(&nodes)
    }

    pub fn expr(&self, at: At, kind: ExprKind<'a>) -> &'a Expr<'a> {
        self.alloc(Expr { at, kind })
    }

    pub fn stmt(&self, at: At, kind: StmtKind<'a>) -> &'a Stmt<'a> {
        self.alloc(Stmt { at, kind })
    }

    pub fn declaration(
        &self,
        at: At,
        specifiers: &'a [Specifier<'a>],
        declarators: Vec<InitDeclarator<'a>>,
    ) -> &'a Stmt<'a> {
        self.stmt(
            at,
            StmtKind::Declaration(OpenDeclaration { specifiers, declarators }.close(self)),
        )
    }

    pub fn layer(&self, inner: Declarator<'a>, at: At, kind: LayerKind<'a>) -> Declarator<'a> {
        Declarator { layers: Some(self.alloc(Layer { at, kind, next: inner.layers })), ..inner }
    }

    pub fn loop_head(
        &self,
        at: At,
        attributes: Option<Vec<Specifier<'a>>>,
        head: Loop<'a>,
    ) -> Head<'a> {
        let attributes = self.slice(attributes.unwrap_or_default());
        Head::Loop(at, self.alloc(Loop { attributes, ..head }))
    }

    pub fn attach(&self, head: Head<'a>, body: &'a Stmt<'a>) -> &'a Stmt<'a> {
        match head {
            Head::Switch(at, value) => self.stmt(at, StmtKind::Switch(value, body)),
            Head::Loop(at, head) => {
                self.leave_scope(at);
                self.stmt(at, StmtKind::Loop(head, body))
            }
        }
    }

    /// Adds `op right` to the operands.
    pub fn operand(
        &self,
        operands: Operands<'a>,
        op: Operator,
        at: At,
        right: &'a Expr<'a>,
    ) -> Operands<'a> {
        let Operands { waiting: before, last: left } = self.bind(operands, op.precedence());
        Operands { waiting: Some(self.alloc(Waiting { before, left, op, at })), last: right }
    }

    pub fn binary(&self, operands: Operands<'a>) -> &'a Expr<'a> {
        self.bind(operands, 0).last
    }

    /// Applies the waiting operators of at least this precedence.
    fn bind(&self, mut operands: Operands<'a>, precedence: u8) -> Operands<'a> {
        while let Some(top) = operands.waiting.filter(|top| top.op.precedence() >= precedence) {
            let last = self.expr(top.at, ExprKind::Binary(top.op, top.left, operands.last));
            operands = Operands { waiting: top.before, last };
        }
        operands
    }
}

impl<'a> Operands<'a> {
    pub fn new(first: &'a Expr<'a>) -> Self {
        Operands { waiting: None, last: first }
    }
}

impl<'a> OpenDeclaration<'a> {
    pub fn new(specifiers: &'a [Specifier<'a>]) -> Box<Self> {
        Box::new(OpenDeclaration { specifiers, declarators: Vec::new() })
    }

    pub fn add(
        mut self: Box<Self>,
        actions: &Actions<'a>,
        declarator: Declarator<'a>,
        attributes: &'a [Specifier<'a>],
    ) -> Box<Self> {
        let is_typedef =
            |s: &Specifier| matches!(s.kind, SpecifierKind::Modifier(Modifier::Typedef));
        if let Some(name) = declarator.name {
            actions.declare(name, self.specifiers.iter().any(is_typedef));
        }
        self.declarators.push(InitDeclarator { declarator, attributes, value: None });
        self
    }

    pub fn initialise(mut self: Box<Self>, value: &'a Expr<'a>) -> Box<Self> {
        if let Some(last) = self.declarators.last_mut() {
            last.value = Some(value);
        }
        self
    }

    pub fn close(&self, actions: &Actions<'a>) -> &'a Declaration<'a> {
        let declarators = actions.arena.alloc_slice_copy(&self.declarators);
        actions.alloc(Declaration { specifiers: self.specifiers, declarators })
    }
}
