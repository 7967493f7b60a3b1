//! Gives each innermost loop values of its own.
//!
//! The register allocator treats a value and all that it is passed to as one, and splits that only
//! where it must. Pressure before or after a loop then leaves spills inside it. Copying values on the
//! way in and out makes the loop a problem of its own, in which everything is used often.

use ferrocl_abi::target::Target;
use ferrocl_ir::{Block, Builder, Cast, Function, Op, Terminator, Value};
use ferrocl_opt::{add_preheaders, map_block_uses, seal, split_edge};
use rustc_hash::{FxHashMap, FxHashSet};

/// A cast to the same type, which is selected as a move.
const COPY: Op = Op::Cast(Cast::Bits);

/// Loops that are larger than this have spills anyway.
const MAX_SIZE: usize = 400;

pub(crate) fn fence_loops(func: &mut Function, target: Target) {
    let (cfg, loops) = add_preheaders(func);
    let is_wanted = |&index: &usize| {
        let found = &loops.list[index];
        let hot = found.blocks.iter().filter(|&&block| !func[block].cold);
        let size: usize = hot.map(|&block| func[block].insts.len()).sum();
        found.innermost && !func[found.header].cold && size <= MAX_SIZE
    };
    let chosen: Vec<usize> = (0..loops.list.len()).filter(is_wanted).collect();
    seal(
        func,
        &cfg,
        &chosen.iter().map(|&index| &loops.list[index].blocks[..]).collect::<Vec<_>>(),
    );

    let homes = func.homes();
    for index in chosen {
        let preheader = loops.preheader(&cfg, index);
        let is_outside = |value| {
            homes.get(value).copied().flatten().is_some_and(|home| !loops.contains(index, home))
        };
        let insts = loops.list[index].blocks.iter().flat_map(|&block| &func[block].insts);
        let operands = insts.flat_map(|&inst| func[inst].args.iter().copied());
        let vectors = operands.filter(|&value| {
            is_outside(value) && func.ty(value).is_vector() && !func.is_constant(value)
        });
        // More vectors from outside than there are registers stay in memory, and copies gain nothing.
        let is_crowded = vectors.collect::<FxHashSet<_>>().len() > target.registers().into();
        let is_outside = |value| !is_crowded && is_outside(value);
        let mut copies = FxHashMap::default();
        copy_arguments(func, preheader);
        for &block in &loops.list[index].blocks {
            map_block_uses(func, block, |func, value| match is_outside(value) {
                true => bring_in(&mut Builder::new(func, preheader), &mut copies, value),
                false => value,
            });
            for edge in 0..func[block].term.edges().len() {
                if !loops.contains(index, func[block].term.edges()[edge].to) {
                    let exit = split_edge(func, block, edge);
                    copy_arguments(func, exit);
                }
            }
        }
    }
}

/// Copies the arguments of the jump that ends a block.
fn copy_arguments(func: &mut Function, block: Block) {
    let mut term: Terminator = std::mem::take(&mut func[block].term);
    let mut b = Builder::new(func, block);
    term.map_uses(|value| {
        if b.func.is_floating(value) { value } else { b.emit(COPY, b.ty(value), &[value]) }
    });
    b.terminate(term);
}

/// What needs no register of its own stays so.
fn bring_in(b: &mut Builder<'_>, copies: &mut FxHashMap<Value, Value>, value: Value) -> Value {
    if let Some(&copy) = copies.get(&value) {
        return copy;
    }
    let inst = b.func[value].clone();
    let copy = match inst.op {
        Op::Slot(_) => value,
        Op::Build if b.func.is_constant(value) => value,
        Op::Index(scale)
            if b.func.is_floating(inst.args[1]) && !b.func.is_floating(inst.args[0]) =>
        {
            let base = bring_in(b, copies, inst.args[0]);
            b.index(base, inst.args[1], scale)
        }
        _ => b.emit(COPY, inst.ty, &[value]),
    };
    *copies.entry(value).or_insert(copy)
}

/// Whether the value is one of the copies.
pub(crate) fn is_copy(func: &Function, value: Value) -> bool {
    func[value].op == COPY && func.ty(func[value].args[0]) == func.ty(value)
}
