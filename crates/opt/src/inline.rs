//! Inlining.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Block, Builder, Edge, FuncId, Function, Id, Inline, Op, Slot, Space, Table, Terminator,
    Type, Value,
};
use rustc_hash::FxHashMap;

use crate::{Copier, rewrite};

/// A function this small costs less than calling it.
const TINY: usize = 40;
/// How much all the copies of one function may add.
const GROWTH: usize = 4000;
/// Past this size, a caller takes in only what it must.
const ROOMY: usize = 60_000;
/// Each level of a chain of calls copies all that is below it, so the chain is cut at this depth.
const DEEP: usize = 64;
/// No function may grow past this size.
const LIMIT: usize = 2_000_000;

/// Inlining what must be inlined gives too much code.
#[derive(Debug)]
pub struct TooLarge;

/// The functions that `root` reaches, each after those that it calls.
pub fn callees_first<'a>(root: FuncId, function: impl Fn(FuncId) -> &'a Function) -> Vec<FuncId> {
    let mut seen: Table<FuncId, bool> = Table::default();
    let mut order = Vec::new();
    let mut stack = vec![(root, false)];
    while let Some((id, finished)) = stack.pop() {
        if finished {
            order.push(id);
        } else if !mem::replace(seen.entry(id), true) {
            stack.push((id, true));
            let func = function(id);
            stack.extend(func.insts().filter_map(|inst| Some((func[inst].op.callee()?, false))));
        }
    }
    order
}

/// Copies of `root` and the functions that it reaches, callees first and with new ids.
pub fn reachable(source: &Table<FuncId, Function>, root: FuncId) -> Table<FuncId, Function> {
    let order = callees_first(root, |id| &source[id]);
    renumber(&order, |id| source[id].clone())
}

fn renumber(order: &[FuncId], take: impl FnMut(FuncId) -> Function) -> Table<FuncId, Function> {
    let new_ids: FxHashMap<FuncId, FuncId> =
        order.iter().copied().zip((0..).map(Id::new)).collect();
    let mut functions: Table<FuncId, Function> = order.iter().copied().map(take).collect();
    for func in functions.values_mut() {
        for inst in func.insts().collect::<Vec<_>>() {
            if let Op::Call(callee) | Op::Map(callee) = &mut func[inst].op {
                *callee = new_ids[callee];
            }
        }
    }
    functions
}

/// Which calls are inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eagerness {
    /// Only those that must be.
    Necessary,
    /// Also those that are worth their size.
    Profitable,
}

/// Inlines within what [`reachable`] gives, and keeps the last function and those that it still calls,
/// with new ids. `improve` is run on each once its calls are dealt with, and says whether it must be
/// inlined in turn. Functions that reach a barrier or take an image always must. No `Map` remains.
pub fn inline(
    mut source: Table<FuncId, Function>,
    eagerness: Eagerness,
    mut improve: impl FnMut(FuncId, &mut Function) -> bool,
) -> Result<Table<FuncId, Function>, TooLarge> {
    let mut calls: FxHashMap<FuncId, usize> = FxHashMap::default();
    for func in source.values() {
        for inst in func.insts().map(|inst| &func[inst]) {
            if let Some(callee) = inst.op.callee() {
                let is_map = matches!(inst.op, Op::Map(_));
                *calls.entry(callee).or_default() += if is_map { inst.ty.lanes.into() } else { 1 };
            }
        }
    }

    let mut done: FxHashMap<FuncId, Callee> = FxHashMap::default();
    let blank = || Function::new("", &[], Type::VOID);
    for id in source.ids() {
        let mut func = mem::replace(&mut source[id], blank());
        let callees = func.insts().filter_map(|inst| done.get(&func[inst].op.callee()?));
        let depth = callees
            .filter(|callee| callee.wanted)
            .map(|callee| callee.depth + 1)
            .max()
            .unwrap_or(0);

        inline_calls(&mut func, &done)?;
        let is_required = improve(id, &mut func);
        let size = func.size();
        let must = is_required
            || func.insts().any(|inst| func[inst].op == Op::Barrier)
            || func.params().iter().any(|&param| func.ty(param) == Type::ptr(Space::Image));
        let copies = calls.get(&id).map_or(0, |calls| calls - 1);
        let wanted = match func.inline {
            _ if eagerness == Eagerness::Necessary => false,
            Inline::Never => false,
            _ if size <= TINY => true,
            _ if depth >= DEEP => false,
            Inline::Always => size * copies <= 8 * GROWTH,
            Inline::Auto => size * copies <= GROWTH,
        };
        let blocks = Cfg::new(&func).order;
        done.insert(id, Callee { func, blocks, size, depth, must, wanted });
    }

    let kept = callees_first(FuncId::new(source.len() - 1), |id| &done[&id].func);
    Ok(renumber(&kept, |id| done.remove(&id).map_or_else(blank, |callee| callee.func)))
}

struct Callee {
    func: Function,
    blocks: Vec<Block>,
    size: usize,
    /// How many levels of calls went into it.
    depth: usize,
    must: bool,
    wanted: bool,
}

fn inline_calls(func: &mut Function, callees: &FxHashMap<FuncId, Callee>) -> Result<(), TooLarge> {
    let mut size = func.size();
    // Calls of one function never overlap in time, so all its copies share their slots.
    let mut slots: FxHashMap<(FuncId, Slot), Slot> = FxHashMap::default();
    let mut call = |b: &mut Builder<'_>, id: FuncId, args: &[Value]| {
        let callee = &callees[&id];
        let fits = size + callee.size <= ROOMY || callee.size <= TINY;
        if (callee.must || (callee.wanted && fits)) && size <= LIMIT {
            size += callee.size;
            let slot = |func: &mut Function, slot: Slot| {
                *slots.entry((id, slot)).or_insert_with(|| func.slots.push(callee.func.slots[slot]))
            };
            return splice(b, callee, args, slot);
        }
        // Keeping a function out of line is how the library marks its rare paths.
        let is_in_library = b.loc.line == 0;
        b.func[b.block].cold |=
            is_in_library && callee.func.inline == Inline::Never && b.block != Block::ENTRY;
        b.emit(Op::Call(id), callee.func.result, args)
    };
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        match inst.op {
            Op::Call(id) => Some(call(b, id, &inst.args)),
            Op::Map(id) => {
                let lanes: Args = (0..inst.ty.lanes)
                    .map(|lane| {
                        let args: Args =
                            inst.args.iter().map(|&arg| b.extract(arg, lane)).collect();
                        call(b, id, &args)
                    })
                    .collect();
                Some(b.build(&lanes))
            }
            _ => None,
        }
    });
    if size > LIMIT { Err(TooLarge) } else { Ok(()) }
}

/// Copies the callee's body to the builder's place, and gives its result.
fn splice(
    b: &mut Builder<'_>,
    callee: &Callee,
    args: &[Value],
    mut slot: impl FnMut(&mut Function, Slot) -> Slot,
) -> Value {
    let mut copier = Copier::default();
    copier.copy(b.func, Some(&callee.func), &callee.blocks);
    b.jump(copier.blocks[&Block::ENTRY], args);
    b.block = b.func.add_block();
    for block in callee.blocks.iter().map(|block| copier.blocks[block]) {
        for position in 0..b.func[block].insts.len() {
            let inst = b.func[block].insts[position];
            if let Op::Slot(own) = b.func[inst].op {
                b.func[inst].op = Op::Slot(slot(b.func, own));
            }
            if b.func[inst].loc.line == 0 {
                b.func[inst].loc = b.loc;
            }
        }
        if let Terminator::Return(result) = b.func[block].term {
            let edge = Edge { to: b.block, args: result.into_iter().collect() };
            b.func[block].term = Terminator::Jump(edge);
        }
    }
    match callee.func.result {
        Type::VOID => b.func.undef(Type::VOID),
        ty => b.func.add_param(b.block, ty),
    }
}
