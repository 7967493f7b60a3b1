//! Checks that IR is well-formed. It accepts any bytes that deserialise, and never panics.
//!
//! Of a module's variables:
//! - the space is constant or local, and the alignment a power of two;
//! - contents and relocations lie inside the variable, and a local one has neither;
//! - a relocation's target exists, and is not local.
//!
//! Of a function:
//! - it has an entry block, and every value and block that is named exists;
//! - a kernel returns nothing, and its parameters match its signature;
//! - slots are aligned to a power of two;
//! - an import has only the parameters of its entry block.
//!
//! Of a function's reachable blocks:
//! - parameters are [`Op::Param`], instructions are neither that nor constants, and no value is
//!   listed twice;
//! - each operand is a constant, or is defined where it dominates the use;
//! - each instruction has the operands and the type that [`Op`] documents, and the slot, variable,
//!   function and file that it names exist;
//! - no block is open, no edge leads to the entry, and edges pass what their targets take;
//! - a branch tests a `bool`, a switch has distinct cases that fit its integer, and a return gives
//!   what the function does.
//!
//! Recursion and undefined symbols are left to [`crate::link`], and what only some stages of the
//! compiler allow to [`form`].

pub(crate) mod form;
mod typing;

use ferrocl_abi::kernel::ArgKind;
use rustc_hash::FxHashSet;

use crate::cfg::Cfg;
use crate::text::Printer;
use crate::{
    Block, Function, Global, Linkage, Module, Op, Scalar, Space, Table, Terminator, Type, Value,
};

/// The most lanes in a vector.
const MAX_LANES: u16 = 128;

/// What is wrong with a piece of IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR in `{symbol}`: {problem}{}", place.as_ref().map_or(String::new(), |p| format!(", at `{p}`")))]
pub struct VerifyError {
    /// The function or variable.
    pub symbol: String,
    /// The rule that is broken.
    pub problem: &'static str,
    /// The offending line of the text form.
    pub place: Option<String>,
}

type Check = Result<(), &'static str>;

fn require(condition: bool, problem: &'static str) -> Check {
    if condition { Ok(()) } else { Err(problem) }
}

/// Checks a whole module.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    for global in module.globals.values() {
        check_global(module, global).map_err(|problem| error(&global.name, problem, None))?;
    }
    module.functions.values().try_for_each(|func| verify_function(module, func))
}

/// Checks a function that refers to the symbols of `module`, though it need not be among them.
pub fn verify_function(module: &Module, func: &Function) -> Result<(), VerifyError> {
    let declared = check_ids(func).and_then(|()| check_declaration(func));
    declared.map_err(|problem| error(&func.name, problem, None))?;
    let mut body = Body { module, func, cfg: Cfg::new(func), defs: func.values.side(None) };
    body.check().map_err(|(place, problem)| {
        let printer = Printer::new(Some(module), func);
        let line = match place {
            Place::Header(block) => printer.header(block).to_string(),
            Place::Inst(value) => printer.inst_with_types(value),
            Place::End(block) => {
                format!("{} ... {}", printer.header(block), printer.terminator(block))
            }
        };
        error(&func.name, problem, Some(line))
    })
}

fn error(symbol: &str, problem: &'static str, place: Option<String>) -> VerifyError {
    VerifyError { symbol: symbol.to_owned(), problem, place }
}

fn check_global(module: &Module, global: &Global) -> Check {
    require(global.align.is_power_of_two(), "the alignment is no power of two")?;
    require(global.init.len() as u64 <= global.size, "the contents exceed the size")?;
    let empty = global.init.is_empty() && global.relocations.is_empty();
    match global.space {
        Space::Constant | Space::Global => {}
        Space::Local => require(empty, "a local variable has contents")?,
        _ => return Err("the space is not constant, global or local"),
    }
    global.relocations.iter().try_for_each(|relocation| {
        let inside = relocation.offset.checked_add(8).is_some_and(|end| end <= global.size);
        require(inside, "a relocation lies outside the variable")?;
        let target = module.globals.get(relocation.target);
        require(target.is_some_and(|t| t.space != Space::Local), "a relocation has no target")
    })
}

/// After this, the function can be walked and printed with no index out of range.
fn check_ids(func: &Function) -> Check {
    require(!func.blocks.is_empty(), "there is no entry block")?;
    let exists = |value: Value| require(func.values.get(value).is_some(), "a value does not exist");
    for block in func.blocks.values() {
        block.params.iter().chain(&block.insts).copied().try_for_each(exists)?;
        block.term.uses().try_for_each(exists)?;
        let known = block.term.edges().iter().all(|edge| func.blocks.get(edge.to).is_some());
        require(known, "a block does not exist")?;
    }
    // Taken from the arena, so that a value that is listed many times is still looked at once.
    func.values.values().flat_map(|inst| inst.args.iter().copied()).try_for_each(exists)
}

fn check_declaration(func: &Function) -> Check {
    let valid = func.result == Type::VOID || is_value_type(func.result);
    require(valid, "the result has an invalid type")?;
    let aligned = func.slots.values().all(|slot| slot.align.is_power_of_two());
    require(aligned, "a slot's alignment is no power of two")?;
    if func.linkage == Linkage::Import {
        let bare = func.blocks.values().all(|b| b.insts.is_empty() && b.term == Terminator::Open);
        require(bare, "an import has a body")?;
    }
    let Some(signature) = &func.kernel else { return Ok(()) };
    require(func.result == Type::VOID, "a kernel returns a value")?;
    let sized = signature.required_size.is_none_or(|size| !size.contains(&0));
    require(sized, "a kernel requires an empty work-group")?;
    let is_vector = matches!(signature.sub_group_size, None | Some(4 | 8 | 16 | 32));
    require(is_vector, "a kernel requires sub-groups of a size that no vector has")?;
    let matching = signature.args.len() == func.params().len()
        && signature.args.iter().zip(func.params()).all(|(arg, &p)| passes(arg.kind, func.ty(p)));
    require(matching, "a kernel's parameters differ from its signature")
}

fn passes(kind: ArgKind, ty: Type) -> bool {
    match kind {
        ArgKind::Value(size) => {
            let number = ty.scalar.is_int() || ty.scalar.is_float();
            number && ty.bytes().next_power_of_two() == size
        }
        ArgKind::Aggregate(_) | ArgKind::Constant => ty == Type::ptr(Space::Constant),
        ArgKind::Queue => ty == Type::I64,
        ArgKind::Global | ArgKind::Pipe(_) => ty == Type::ptr(Space::Global),
        ArgKind::Local => ty == Type::ptr(Space::Local),
        ArgKind::Image(..) => ty == Type::ptr(Space::Image),
        ArgKind::Sampler => ty == Type::I32,
    }
}

fn is_value_type(ty: Type) -> bool {
    ty.scalar != Scalar::Void && (1..=MAX_LANES).contains(&ty.lanes)
}

#[derive(Clone, Copy)]
enum Place {
    Header(Block),
    Inst(Value),
    End(Block),
}

struct Body<'a> {
    module: &'a Module,
    func: &'a Function,
    cfg: Cfg,
    /// Each value's block, and its position there. Parameters are at 0 and instructions follow.
    defs: Table<Value, Option<(Block, usize)>>,
}

impl Body<'_> {
    fn check(&mut self) -> Result<(), (Place, &'static str)> {
        let func = self.func;
        for block in self.cfg.order.clone() {
            for &param in &func[block].params {
                let is_param = func[param].op == Op::Param && is_value_type(func.ty(param));
                require(is_param, "a block's parameter is invalid")
                    .and_then(|()| self.define(param, block, 0))
                    .map_err(|problem| (Place::Header(block), problem))?;
            }
            for (index, &inst) in func[block].insts.iter().enumerate() {
                self.define(inst, block, index + 1).map_err(|p| (Place::Inst(inst), p))?;
            }
        }
        for &block in &self.cfg.order {
            for (index, &inst) in func[block].insts.iter().enumerate() {
                self.check_inst(inst, block, index + 1).map_err(|p| (Place::Inst(inst), p))?;
            }
            self.check_terminator(block).map_err(|problem| (Place::End(block), problem))?;
        }
        Ok(())
    }

    fn define(&mut self, value: Value, block: Block, position: usize) -> Check {
        require(self.defs[value].replace((block, position)).is_none(), "a value is listed twice")
    }

    fn check_inst(&self, value: Value, block: Block, position: usize) -> Check {
        let inst = &self.func[value];
        inst.args.iter().try_for_each(|&arg| self.check_use(arg, block, position))?;
        let placed = inst.loc.line == 0 || usize::from(inst.loc.file) < self.module.files.len();
        require(placed, "a location's file does not exist")?;
        typing::check(self.module, self.func, inst)
    }

    fn check_use(&self, value: Value, block: Block, position: usize) -> Check {
        let inst = &self.func[value];
        require(is_value_type(inst.ty), "an operand has no valid type")?;
        match (inst.op, self.defs[value]) {
            (Op::Const(bits), _) => require(bits <= inst.ty.scalar.ones(), "a constant is too big"),
            (Op::Undef, _) => Ok(()),
            (_, None) => Err("an operand is in no reachable block"),
            (_, Some((home, at))) => {
                let before =
                    if home == block { at < position } else { self.cfg.dominates(home, block) };
                require(before, "an operand's definition does not dominate its use")
            }
        }
    }

    fn check_terminator(&self, block: Block) -> Check {
        let (func, term) = (self.func, &self.func[block].term);
        term.uses().try_for_each(|value| self.check_use(value, block, usize::MAX))?;
        for edge in term.edges() {
            require(edge.to != Block::ENTRY, "an edge leads to the entry")?;
            let passed = edge.args.iter().map(|&arg| func.ty(arg));
            let taken = func[edge.to].params.iter().map(|&param| func.ty(param));
            require(passed.eq(taken), "an edge's arguments differ from its target's parameters")?;
        }
        match term {
            Terminator::Jump(_) => Ok(()),
            Terminator::Branch(condition, _) => {
                require(func.ty(*condition) == Type::BOOL, "a branch does not test one `bool`")
            }
            Terminator::Switch(value, cases, edges) => {
                let ty = func.ty(*value);
                require(ty.scalar.is_int() && ty.lanes == 1, "a switch does not test an integer")?;
                require(edges.len() == cases.len() + 1, "a switch has the wrong number of edges")?;
                let mut seen = FxHashSet::default();
                let valid = cases.iter().all(|&case| case <= ty.scalar.ones() && seen.insert(case));
                require(valid, "a switch's case is repeated or too big")
            }
            Terminator::Return(value) => {
                let ty = value.map_or(Type::VOID, |value| func.ty(value));
                require(ty == func.result, "a return differs from the function's result")
            }
            Terminator::Open => {
                require(func.linkage == Linkage::Import, "a reachable block is open")
            }
        }
    }
}
