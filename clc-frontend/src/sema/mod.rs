//! Checks a syntax tree against the rules of OpenCL C, and makes a [`tree::Program`] of it.
//!
//! An error ends the checking of its expression or declarator, and no more. Recursion follows the
//! nesting of the source, which [`Sema::nested`] bounds; flat chains are walked in loops.

mod attribute;
mod bits;
mod block;
mod bytes;
mod call;
mod conditional;
mod convert;
mod data;
mod declare;
mod enqueue;
mod expr;
mod extension;
mod fold;
mod format;
mod function;
mod init;
mod kernel;
mod operator;
mod overload;
mod place;
mod predefined;
mod record;
mod restriction;
mod scope;
mod sequence;
mod slip;
mod space;
mod specifier;
mod stmt;
pub mod tree;
pub mod types;
mod unset;
mod variable;
mod vector;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostics;
use crate::policy::Rule;
use crate::symbol::{Symbol, Symbols};
use crate::syntax::ast::{At, Name, StmtKind, Tag};
use crate::syntax::{Pragmas, Unit};
use crate::token::Token;
use crate::warning::Warning;
use crate::{Options, limits};
pub use attribute::knows_attribute;
pub use extension::knows_extension;
pub use predefined::{is_macro_constant, is_predefined_type};
use scope::Scopes;
use tree::{Member, Node, Program, Scope};
use types::{Qualifiers, Ty, Type};

/// An error that is in the log already.
#[derive(Clone, Copy)]
struct Reported;

type Checked<T> = Result<T, Reported>;

/// What the earlier stages have made of the source.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub arena: &'a Bump,
    pub options: &'a Options,
    pub tokens: &'a [Token],
    pub symbols: &'a Symbols<'a>,
    pub pragmas: &'a Pragmas,
}

/// What an ordinary identifier stands for.
#[derive(Clone, Copy)]
enum Entity<'a> {
    Type(Ty<'a>),
    Local(usize),
    Global(usize),
    /// An enumerator, a block, or a sampler in constant memory.
    Constant(Node<'a>),
    /// The functions that [`Sema::functions`] lists under this name.
    Function,
    /// Something whose declaration had an error.
    Broken,
}

struct Sema<'a, 'd> {
    input: Input<'a>,
    diagnostics: &'d mut Diagnostics,
    program: Program<'a>,

    names: Scopes<Entity<'a>>,
    tags: Scopes<(Tag, Ty<'a>)>,
    members: Vec<record::Members<'a>>,
    /// The functions of each name, in whatever scope they were declared.
    functions: FxHashMap<Symbol, Vec<function::Declared<'a>>>,
    /// The names of the functions that the file defines, further down too.
    defined: FxHashSet<Symbol>,
    /// The variables that are linked by name.
    linked: FxHashMap<Symbol, usize>,
    /// The variables that have had an initialiser.
    initialised: FxHashSet<usize>,
    strings: FxHashMap<&'a [u8], usize>,
    /// Names whose declarations may have been lost to an error.
    lost: FxHashSet<Symbol>,
    /// The function being defined.
    frame: stmt::Frame<'a>,
    /// While that is a block: the functions around it, the outermost first.
    outer_frames: Vec<stmt::Frame<'a>>,
    /// By a block's function: the variable that names its hidden kernel.
    block_kernels: FxHashMap<usize, usize>,
    /// Each `constant` variable that has been defined, with its place.
    constants: Vec<(usize, At)>,
    /// The globals that an expression has named.
    used_globals: FxHashSet<usize>,
    /// The last place where a constant was found that C does not count as one.
    folded: Option<(Rule, At)>,
    /// The assignments and steps so far.
    changes: usize,
    /// Whether that has been reported.
    lacks_half_pragma: bool,

    /// Whether a constant condition rules out the code being checked.
    is_dead: bool,
    depth: usize,
    constant_bytes: u64,
    repeated_parts: usize,
    copies: usize,
}

/// The program means nothing if there were errors.
pub fn check<'a>(input: Input<'a>, unit: Unit<'a>, diagnostics: &mut Diagnostics) -> Program<'a> {
    let defined = unit.declarations.iter().filter_map(|declaration| match declaration.kind {
        StmtKind::Function(head, _) => Some(head.declarators[0].declarator.name?.symbol),
        _ => None,
    });
    let mut sema = Sema {
        input,
        diagnostics,
        program: Program { shows_variables: input.options.shows_variables(), ..Program::default() },
        names: Scopes::new(),
        tags: Scopes::new(),
        members: Vec::new(),
        functions: FxHashMap::default(),
        defined: defined.collect(),
        linked: FxHashMap::default(),
        initialised: FxHashSet::default(),
        strings: FxHashMap::default(),
        lost: unit.lost,
        frame: stmt::Frame::default(),
        outer_frames: Vec::new(),
        block_kernels: FxHashMap::default(),
        constants: Vec::new(),
        used_globals: FxHashSet::default(),
        folded: None,
        changes: 0,
        lacks_half_pragma: false,

        is_dead: false,
        depth: 0,
        constant_bytes: 0,
        repeated_parts: 0,
        copies: 0,
    };
    for declaration in unit.declarations {
        sema.statement(declaration);
    }
    sema.check_program();
    if sema.program.shows_variables {
        let member = |field: &record::Field<'a>| {
            let name = field.name.map_or("", |name| sema.text(name));
            Member { name, ty: field.ty, offset: field.offset }
        };
        let all = sema.members.iter().map(|members| members.fields.iter().map(member).collect());
        sema.program.members = all.collect();
    }
    sema.program
}

impl<'a> Sema<'a, '_> {
    #[cold]
    fn error<T>(&mut self, at: At, text: impl Into<String>) -> Checked<T> {
        self.report(at, text.into());
        Err(Reported)
    }

    /// An error after which checking can simply go on.
    #[cold]
    fn report(&mut self, at: At, text: impl Into<String>) {
        self.diagnostics.error(self.input.tokens[at as usize].pos, text);
    }

    #[cold]
    fn warn(&mut self, warning: Warning, at: At, text: impl Into<String>) {
        self.diagnostics.switches = self.input.pragmas.switches(at);
        self.diagnostics.warning(warning, self.input.tokens[at as usize].pos, text);
    }

    /// A warning that means nothing in code that never runs.
    fn warn_of_value(&mut self, warning: Warning, at: At, text: impl Into<String>) {
        if !self.is_dead {
            self.warn(warning, at, text);
        }
    }

    /// Gives the verdict on a broken rule. Checking goes on as if it had been kept.
    #[cold]
    fn broken(&mut self, rule: Rule, at: At, text: impl Into<String>) {
        self.broken_with(rule, at, text.into(), Vec::new());
    }

    #[cold]
    fn broken_with(&mut self, rule: Rule, at: At, text: String, notes: Vec<String>) {
        self.diagnostics.switches = self.input.pragmas.switches(at);
        self.diagnostics.broken_with(rule, self.input.tokens[at as usize].pos, text, notes);
    }

    #[inline]
    fn dead_if<T>(&mut self, is_dead: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.is_dead;
        self.is_dead |= is_dead;
        let result = check(self);
        self.is_dead = outer;
        result
    }

    /// An error that says of `name` that it `clashes` with the declaration at `before`.
    #[cold]
    fn clash<T>(&mut self, name: Name, clashes: &str, before: At) -> Checked<T> {
        let text = format!("`{}` {clashes}", self.text(name.symbol));
        let [pos, before] = [name.at, before].map(|at| self.input.tokens[at as usize].pos);
        self.diagnostics.error_with(pos, text, before, "the earlier one");
        Err(Reported)
    }

    /// An error that `name` is not known, unless an earlier error explains that.
    #[cold]
    fn unknown<T>(&mut self, name: Name, what: &str) -> Checked<T> {
        match self.lost.contains(&name.symbol) {
            true => Err(Reported),
            false => self.error(name.at, format!("{what} `{}`", self.text(name.symbol))),
        }
    }

    /// Checks something that may hold more of its kind.
    #[inline]
    fn nested<T>(&mut self, at: At, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth == limits::NESTING {
            return self.too_deep(at);
        }
        self.depth += 1;
        let result = check(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep<T>(&mut self, at: At) -> Checked<T> {
        self.error(at, format!("this is nested over {} deep", limits::NESTING))
    }

    /// Counts `things` that are repeated at each level of a nest, and so could grow quadratically.
    fn spend_copies(&mut self, count: usize, things: &str, at: At) -> Checked<()> {
        self.copies += count;
        if self.copies > limits::COPIES {
            return self.error(at, format!("{things} are over the limit of {}", limits::COPIES));
        }
        Ok(())
    }

    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.names.enter();
        self.tags.enter();
        let outer = self.frame.in_scope.len();
        let result = check(self);
        if self.frame.in_scope.len() > outer {
            let variables = self.frame.in_scope.split_off(outer);
            self.frame.scopes.push(Scope { variables, next: None });
        }
        self.names.leave();
        self.tags.leave();
        result
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.input.symbols.text(symbol)
    }

    fn spelling(&self, at: At) -> &'a str {
        self.text(self.input.tokens[at as usize].symbol)
    }

    fn alloc<T>(&self, value: T) -> &'a T {
        self.input.arena.alloc(value)
    }

    fn slice<T: Copy>(&self, values: &[T]) -> &'a [T] {
        self.input.arena.alloc_slice_copy(values)
    }

    fn pointer_to(&self, pointee: Ty<'a>) -> Ty<'a> {
        self.alloc(Type::new(types::Kind::Pointer(pointee)))
    }

    fn array_of(&self, element: Ty<'a>, count: Option<u64>) -> Ty<'a> {
        let array = Type::new(types::Kind::Array(element, count));
        self.alloc(Type { qualifiers: element.qualifiers, ..array })
    }

    fn qualified(&self, ty: Ty<'a>, more: Qualifiers) -> Ty<'a> {
        match ty.qualifiers.and(more) {
            same if same == ty.qualifiers => ty,
            qualifiers => self.alloc(Type { qualifiers, ..*ty }),
        }
    }

    fn unqualified(&self, ty: Ty<'a>) -> Ty<'a> {
        match ty.kind {
            _ if ty.qualifiers == Qualifiers::default() => ty,
            types::Kind::Number(number, lanes) => Type::number(number, lanes),
            _ => self.alloc(Type { qualifiers: Qualifiers::default(), ..*ty }),
        }
    }

    /// The size of a type that must be complete.
    fn size_of(&mut self, ty: Ty<'a>, at: At) -> Checked<u64> {
        match ty.size() {
            Some(size) => Ok(size),
            None => self.error(at, format!("the size of `{ty}` is not known")),
        }
    }
}
