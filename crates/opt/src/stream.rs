//! Marks the stores that should go past the caches.
//!
//! An ordinary store first reads its cache line. That is a waste where a kernel overwrites all of a
//! buffer which is too large to stay in the caches, as [`Facts::large_outputs`] are. A store is marked if
//! it is the kernel's only access to such a buffer, and each work-item makes it once, unless its ids
//! tell it not to. Whether its lanes are consecutive is seen later.
//!
//! Other threads may see such stores late, until the kernel returns. So a kernel that can tell them
//! anything sooner has none.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Op, Value};

use crate::{Facts, Loops, root};

/// A core has few buffers in which it collects such stores into whole lines.
const MAX_STREAMS: usize = 4;

pub(crate) fn mark_streams(func: &mut Function, facts: &Facts<'_>) {
    let tells_others = |inst: Value| match func[inst].op {
        Op::Load(mem) | Op::Store(mem) | Op::Copy(_, mem) | Op::Zero(_, mem) => mem.volatile,
        op => op.has_effect() && op != Op::Barrier,
    };
    if facts.large_outputs == 0 || func.insts().any(tells_others) {
        return;
    }
    let (cfg, homes) = (Cfg::new(func), func.homes());
    let loops = Loops::new(func, &cfg);
    let only_store = |&(position, &buffer): &(usize, &Value)| {
        let reaches = |&inst: &Value| {
            !func[inst].op.is_pure() && func[inst].args.iter().any(|&it| root(func, it) == buffer)
        };
        let mut accesses = func.insts().filter(reaches);
        let store = accesses.next().filter(|_| facts.large_outputs >> position & 1 == 1)?;
        let (Op::Store(_), &[at, data]) = (func[store].op, &func[store].args[..]) else {
            return None;
        };
        let (block, ty) = (homes[store]?, func.ty(data));
        let is_whole = root(func, at) == buffer && !ty.is_vector() && ty.bytes() >= 4;
        let is_once = accesses.next().is_none() && loops.of(block).is_none();
        (is_whole && is_once && is_reached_by_ids(func, &cfg, block)).then_some(store)
    };
    let buffers = func.params().iter().enumerate().take(u64::BITS as usize);
    let stores: Vec<Value> = buffers.filter_map(|buffer| only_store(&buffer)).collect();
    for &store in stores.iter().take(MAX_STREAMS) {
        if let Op::Store(mem) = &mut func[store].op {
            mem.streaming = true;
        }
    }
}

/// Whether ids and arguments alone decide if a work-item gets to a block.
fn is_reached_by_ids(func: &Function, cfg: &Cfg, goal: Block) -> bool {
    let (mut leads_there, mut pending) = (func.blocks.side(false), vec![goal]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut leads_there[block], true) {
            pending.extend(cfg.preds(block));
        }
    }
    let mut by_ids = func.values.side(false);
    func.params().iter().for_each(|&param| by_ids[param] = true);
    for &block in cfg.order.iter().filter(|&&block| leads_there[block] && block != goal) {
        for &inst in &func[block].insts {
            let is_known = |&arg: &Value| by_ids[arg] || func.is_floating(arg);
            by_ids[inst] = func[inst].op.is_pure() && func[inst].args.iter().all(is_known);
        }
        let term = &func[block].term;
        if let ferrocl_ir::Terminator::Branch(condition, _) = *term
            && term.edges().iter().any(|edge| !leads_there[edge.to])
            && !by_ids[condition]
        {
            return false;
        }
    }
    true
}
