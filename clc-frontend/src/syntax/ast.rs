//! The syntax tree. It lives in an arena, so that dropping a deep one takes no stack.

use crate::symbol::Symbol;
use crate::token::Operator;

/// A place in the program: the index of a token.
pub type At = u32;

#[derive(Clone, Copy)]
pub struct Name {
    pub symbol: Symbol,
    pub at: At,
}

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub at: At,
    pub kind: ExprKind<'a>,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    Name(Symbol),
    Number(Symbol),
    Char(Symbol),
    /// Adjacent string literals: the tokens from this expression's up to that one.
    Strings(At),
    Paren(&'a Expr<'a>),
    Unary(Unary, &'a Expr<'a>),
    /// `++` or `--`, as `Add` or `Sub`.
    Step(Operator, Fix, &'a Expr<'a>),
    Binary(Operator, &'a Expr<'a>, &'a Expr<'a>),
    Assign(Option<Operator>, &'a Expr<'a>, &'a Expr<'a>),
    /// `a ? b : c`, or GNU C's `a ?: c`.
    Conditional(&'a Expr<'a>, Option<&'a Expr<'a>>, &'a Expr<'a>),
    /// A cast, or a vector literal with whatever postfixes follow it.
    Cast(&'a TypeName<'a>, &'a Expr<'a>),
    /// A compound literal; the expression is a [`ExprKind::List`].
    Literal(&'a TypeName<'a>, &'a Expr<'a>),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Call(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    Member(&'a Expr<'a>, Symbol),
    Arrow(&'a Expr<'a>, Symbol),
    Measure(Measure, &'a Expr<'a>),
    /// C11's `_Generic`. The default has no type.
    Generic(&'a Expr<'a>, &'a [Choice<'a>]),
    /// GNU C's `({ ... })`.
    Statements(&'a [&'a Stmt<'a>]),
    /// A block literal.
    Block(&'a BlockLiteral<'a>),
    /// A type where an expression could be: in `sizeof`, attributes and `__builtin_` calls.
    Type(&'a TypeName<'a>),
    /// An initialiser in braces.
    List(&'a [Element<'a>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Address,
    Deref,
    Plus,
    Minus,
    Complement,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fix {
    Pre,
    Post,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Size,
    Alignment,
    VecStep,
}

pub type Choice<'a> = (Option<&'a TypeName<'a>>, &'a Expr<'a>);

/// `^ int (int x) { ... }`. The specifiers and the parameters may each be left out.
#[derive(Clone, Copy)]
pub struct BlockLiteral<'a> {
    pub head: &'a TypeName<'a>,
    pub body: &'a [&'a Stmt<'a>],
}

/// One element of an initialiser list.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub designators: &'a [Designator<'a>],
    pub value: &'a Expr<'a>,
}

#[derive(Clone, Copy)]
pub enum Designator<'a> {
    Field(Name),
    Index(Span<'a>),
}

/// A constant, or GNU C's `first ... last`.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub first: &'a Expr<'a>,
    pub last: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub struct Stmt<'a> {
    pub at: At,
    pub kind: StmtKind<'a>,
}

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    Empty,
    Expr(&'a Expr<'a>),
    Declaration(&'a Declaration<'a>),
    StaticAssert(&'a [&'a Expr<'a>]),
    Block(&'a [&'a Stmt<'a>]),
    If(&'a Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Switch(&'a Expr<'a>, &'a Stmt<'a>),
    Loop(&'a Loop<'a>, &'a Stmt<'a>),
    Labelled(Label<'a>, &'a Stmt<'a>),
    /// `asm` with no instructions, and each of its operands as a call of its constraint.
    Assembly(&'a [&'a Expr<'a>]),
    Goto(Name),
    Break,
    Continue,
    Return(Option<&'a Expr<'a>>),
    /// A function definition; the declaration has one declarator.
    Function(&'a Declaration<'a>, &'a [&'a Stmt<'a>]),
}

/// A loop of any of the three kinds, without its body.
#[derive(Clone, Copy, Default)]
pub struct Loop<'a> {
    pub attributes: &'a [Specifier<'a>],
    pub start: Option<&'a Stmt<'a>>,
    pub test: Option<&'a Expr<'a>>,
    pub step: Option<&'a Expr<'a>>,
    /// Whether it is a `do` loop.
    pub body_first: bool,
}

#[derive(Clone, Copy)]
pub enum Label<'a> {
    Name(Name),
    Case(Span<'a>),
    Default,
}

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub specifiers: &'a [Specifier<'a>],
    pub declarators: &'a [InitDeclarator<'a>],
}

#[derive(Clone, Copy)]
pub struct InitDeclarator<'a> {
    pub declarator: Declarator<'a>,
    pub attributes: &'a [Specifier<'a>],
    /// The initialiser, or in a struct the width of a bit-field.
    pub value: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub struct Specifier<'a> {
    pub at: At,
    pub kind: SpecifierKind<'a>,
}

#[derive(Clone, Copy)]
pub enum SpecifierKind<'a> {
    Modifier(Modifier),
    Attributes(&'a [Attribute<'a>]),
    Basic(Basic),
    Typedef(Symbol),
    Typeof(&'a Expr<'a>),
    Tagged(&'a Tagged<'a>),
}

/// A storage class, a qualifier or a function specifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Typedef,
    Extern,
    Static,
    /// `auto` or `register`.
    Automatic,
    Inline,
    Kernel,
    Const,
    Volatile,
    Restrict,
    Pipe,
    Space(ferrocl_ir::Space),
    Access(ferrocl_abi::kernel::Access),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basic {
    Void,
    Bool,
    Char,
    Short,
    Long,
    Int,
    Float,
    Double,
    Signed,
    Unsigned,
    /// GNU C's `__auto_type`.
    Auto,
}

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    /// The token that is its name.
    pub at: At,
    pub args: &'a [&'a Expr<'a>],
    /// The token after it.
    pub end: At,
}

/// A struct, union or enum specifier.
#[derive(Clone, Copy)]
pub struct Tagged<'a> {
    pub tag: Tag,
    pub attributes: &'a [Specifier<'a>],
    pub name: Option<Name>,
    pub body: Option<Body<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Struct,
    Union,
    Enum,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Members(&'a [&'a Stmt<'a>]),
    Enumerators(&'a [(Name, Option<&'a Expr<'a>>)]),
}

#[derive(Clone, Copy, Default)]
pub struct Declarator<'a> {
    pub name: Option<Name>,
    /// The layer to put on the specifiers' type first.
    pub layers: Option<&'a Layer<'a>>,
}

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub at: At,
    pub kind: LayerKind<'a>,
    pub next: Option<&'a Layer<'a>>,
}

#[derive(Clone, Copy)]
pub enum LayerKind<'a> {
    Pointer(&'a [Specifier<'a>]),
    /// The `^` of a reference to a block.
    Block(&'a [Specifier<'a>]),
    Array(&'a [Specifier<'a>], Option<&'a Expr<'a>>),
    /// The parameters, and whether `...` follows them.
    Function(&'a [&'a TypeName<'a>], bool),
}

/// A type name, or a parameter.
#[derive(Clone, Copy)]
pub struct TypeName<'a> {
    pub specifiers: &'a [Specifier<'a>],
    pub declarator: Declarator<'a>,
    pub attributes: &'a [Specifier<'a>],
}

impl<'a> Declarator<'a> {
    pub fn layers(self) -> impl Iterator<Item = &'a Layer<'a>> {
        std::iter::successors(self.layers, |layer| layer.next)
    }

    /// The parameters, if it declares a function.
    pub fn params(self) -> Option<&'a [&'a TypeName<'a>]> {
        match self.layers().last()?.kind {
            LayerKind::Function(params, _) => Some(params),
            _ => None,
        }
    }
}

impl<'a> Expr<'a> {
    pub fn without_parens(&self) -> &Expr<'a> {
        let mut expr = self;
        while let ExprKind::Paren(inner) = expr.kind {
            expr = inner;
        }
        expr
    }
}
