//! The checked program, which is what lowering reads.
//!
//! Every conversion is explicit, operators have become IR operations, constant expressions have
//! become constants, and statements have become a flat list with labels.

use ferrocl_abi::kernel::Signature;
use ferrocl_ir::{Inline, Linkage, Op};

use super::types::{Prototype, Ty};
use crate::builtins::Overload;
use crate::syntax::ast::{At, Fix};

#[derive(Default)]
pub struct Program<'a> {
    pub functions: Vec<Function<'a>>,
    pub globals: Vec<Global<'a>>,
    /// The built-ins that calls refer to.
    pub overloads: Vec<Overload>,
    /// Whether a debugger is to see the variables. Only then are their names and scopes kept.
    pub shows_variables: bool,
    /// Those of each struct and union, by its index.
    pub members: Vec<Vec<Member<'a>>>,
}

pub struct Member<'a> {
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub offset: u64,
}

pub struct Function<'a> {
    /// The name that it is linked by.
    pub name: String,
    pub prototype: &'a Prototype<'a>,
    /// Its linkage if it is defined.
    pub linkage: Linkage,
    /// Whether other units may need its definition.
    pub is_public: bool,
    pub is_kernel: bool,
    pub inline: Inline,
    pub body: Option<Body<'a>>,
}

pub struct Body<'a> {
    pub locals: Vec<Local<'a>>,
    /// The local of each parameter.
    pub params: Vec<usize>,
    pub labels: usize,
    pub statements: &'a [Stmt<'a>],
    /// Present for a kernel.
    pub signature: Option<Signature>,
    pub at: At,
    /// The parameters and the variables beside them, and those of all other blocks.
    pub outermost: Vec<Named<'a>>,
    pub scopes: Vec<Scope<'a>>,
}

/// A block that declares variables.
pub struct Scope<'a> {
    pub variables: Vec<Named<'a>>,
    /// The first statement after it.
    pub next: Option<At>,
}

pub struct Named<'a> {
    pub name: &'a str,
    pub at: At,
    pub local: usize,
}

/// A private variable.
pub struct Local<'a> {
    pub ty: Ty<'a>,
    /// Whether it needs an address.
    pub in_memory: bool,
    /// Its value, if that is a constant for good.
    pub constant: Option<Node<'a>>,
    /// Whether a [`Named`] stands for it.
    pub is_named: bool,
}

/// A constant, global or local variable, or a string.
pub struct Global<'a> {
    pub name: String,
    pub ty: Ty<'a>,
    pub linkage: Linkage,
    pub data: Data,
    /// Whether constant expressions may read its data.
    pub is_fixed: bool,
    /// Whether the source declares it.
    pub is_named: bool,
    /// The hidden kernel whose name it holds.
    pub kernel: Option<usize>,
}

/// The initial contents of a constant or global variable.
#[derive(Default)]
pub struct Data {
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// By offset: the global that is pointed into, and how far.
    pub addresses: std::collections::BTreeMap<u64, (usize, i64)>,
}

/// The index of a place among a function's statements.
pub type Label = usize;

#[derive(Clone, Copy)]
pub enum Stmt<'a> {
    Expr(Node<'a>),
    /// Starts the life of the local at this index.
    Declare(usize, Init<'a>),
    /// The same for one that is declared here with no value.
    Unset(usize, At),
    /// Ends the life of one that is in memory, and was declared there.
    Retire(usize, At),
    Label(Label),
    /// Marks the label before it as the head of a loop to unroll.
    Unroll,
    Goto(Label),
    /// Goes to the first label if the `bool` is true, else to the second.
    Branch(Node<'a>, Label, Label),
    /// Ends with the label for all other values.
    Switch(Node<'a>, &'a [Case], Label),
    Return(Option<Node<'a>>),
}

/// The values from `first` to `first + extra`, as bits.
#[derive(Clone, Copy)]
pub struct Case {
    pub first: u64,
    pub extra: u64,
    pub label: Label,
}

#[derive(Clone, Copy)]
pub enum Init<'a> {
    Value(Node<'a>),
    /// An aggregate's parts, to be written in order over zeros.
    Parts(&'a [Part<'a>]),
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub offset: u64,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Value(Node<'a>),
    Bytes(&'a [u8]),
    Zeros(u64),
}

pub type Node<'a> = &'a Expr<'a>;

/// A value or a place. A place's type has its qualifiers and its address space.
#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: Kind<'a>,
    pub ty: Ty<'a>,
    pub at: At,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// These bits in every lane.
    Const(u64),
    /// The operands are evaluated from the one at `first` on, and round to the one before it.
    Op {
        op: Op,
        args: &'a [Node<'a>],
        first: u8,
        no_wrap: bool,
    },
    /// `&&` if the flag is set, else `||`, of two `bool`s.
    Logical(bool, Node<'a>, Node<'a>),
    Conditional(Node<'a>, Node<'a>, Node<'a>),
    Comma(Node<'a>, Node<'a>),
    /// A cast to `void`.
    Discard(Node<'a>),
    Call(usize, &'a [Node<'a>]),
    Builtin(usize, &'a [Node<'a>]),
    /// A block: its function, and the captured values, which that takes after the block's own
    /// parameters. Only sema has a use for it, so it evaluates to nothing.
    Block(usize, &'a [Node<'a>]),
    /// A statement expression, with its result.
    Statements(&'a [Stmt<'a>], Option<Node<'a>>),

    Load(Node<'a>),
    Address(Node<'a>),
    /// The place, and its new value.
    Assign(Node<'a>, Node<'a>),
    /// The same, where the new value is made from a [`Kind::Old`].
    Update(Node<'a>, Node<'a>, Fix),
    /// The value of the place that the innermost [`Kind::Update`] changes.
    Old,

    Local(usize),
    Global(usize),
    Deref(Node<'a>),
    /// A local that is initialised here.
    Temporary(usize, Init<'a>),
    /// Lanes of a vector, and a place if that is. The padding of a 3-vector may be among them.
    Swizzle(Node<'a>, &'a [u8]),
}

impl Expr<'_> {
    pub fn is_place(&self) -> bool {
        match self.kind {
            Kind::Local(_) | Kind::Global(_) | Kind::Deref(_) | Kind::Temporary(..) => true,
            Kind::Swizzle(vector, _) => vector.is_place(),
            _ => false,
        }
    }

    /// The bits of one lane, if they are constant.
    pub fn lane(&self, lane: usize) -> Option<u64> {
        match self.kind {
            Kind::Const(bits) => Some(bits),
            Kind::Op { op: Op::Build, args, .. } => args.get(lane)?.lane(0),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        (0..self.ty.lanes().into()).all(|lane| self.lane(lane).is_some())
    }

    /// The value of an integer constant.
    pub fn integer(&self) -> Option<i128> {
        let (number, _) = self.ty.shape().filter(|_| self.ty.is_integer())?;
        let bits = self.lane(0)?;
        Some(if number.is_signed() { number.scalar().signed(bits).into() } else { bits.into() })
    }
}

impl Part<'_> {
    pub fn size(&self) -> u64 {
        match self.content {
            Content::Value(value) => value.ty.size().unwrap_or(0),
            Content::Bytes(bytes) => bytes.len() as u64,
            Content::Zeros(size) => size,
        }
    }
}
