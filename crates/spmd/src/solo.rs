//! Lets work-groups of one work-item run side by side in the lanes of a vector.
//!
//! Such a work-item shares nothing with any other. Once its queries are answered from the global id
//! and its local memory is private, it cannot tell which group it is really run in.

use ferrocl_ir::{Binary, Function, Global, GlobalId, Op, Query, SlotData, Space, Table, Type};
use ferrocl_opt::{merge_space, rewrite};
use rustc_hash::FxHashMap;

/// Rewrites a function for work-groups of size 1. No other function names the local variables that
/// it does, none asks which space a pointer is in, and the kernel takes no local memory.
pub fn dissolve_groups(func: &mut Function, globals: &Table<GlobalId, Global>) {
    let mut slots = FxHashMap::default();
    rewrite(func, |b, value| {
        let op = b.func[value].op;
        let mut ask = |query, dim| b.emit(Op::WorkItem(query, dim), Type::I64, &[]);
        Some(match op {
            Op::Barrier => value,
            Op::WorkItem(Query::NumGroups, dim) => ask(Query::GlobalSize, dim),
            Op::WorkItem(Query::GroupId, dim) => {
                let (id, offset) = (ask(Query::GlobalId, dim), ask(Query::GlobalOffset, dim));
                b.binary(Binary::Sub, id, offset)
            }
            Op::WorkItem(Query::LocalId, _) => b.int(Type::I64, 0),
            Op::WorkItem(Query::LocalSize | Query::EnqueuedLocalSize, _) => b.int(Type::I64, 1),
            Op::Global(id) if globals[id].space == Space::Local => {
                let Global { size, align, .. } = globals[id];
                let slot =
                    slots.entry(id).or_insert_with(|| b.func.slots.push(SlotData { size, align }));
                b.emit(Op::Slot(*slot), Type::ptr(Space::Private), &[])
            }
            _ => return None,
        })
    });
    merge_space(func, false, Space::Local, Space::Private);
}
