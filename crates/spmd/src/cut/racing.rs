//! Finds the loads from which the vectors of a group may get different values, though they name one
//! address.
//!
//! Between two barriers, a plain load can see another work-item's store without a data race only if
//! an atomic operation or a volatile read has come first.

use ferrocl_ir::{Block, Function, Host, Op, Space, Table, Type, Value};

use crate::flow::Flow;

fn synchronises(op: Op) -> bool {
    match op {
        Op::Load(mem) | Op::Gather(_, mem) => mem.volatile,
        _ => matches!(op, Op::Atomic(..) | Op::Host(Host::Service)),
    }
}

pub(super) fn has_synchronisation(func: &Function) -> bool {
    func.insts().any(|inst| synchronises(func[inst].op))
}

/// `calls_race` says whether a function that the kernel calls [`has_synchronisation`].
pub(super) fn find_racing_loads(
    func: &Function,
    flow: &Flow,
    stop_at: &Table<Block, Option<usize>>,
    calls_race: bool,
) -> Table<Value, bool> {
    let mut racing = func.values.side(false);
    let mut entered_after = func.blocks.side(false);
    let mut work = flow.order.clone();
    while let Some(block) = work.pop() {
        let mut is_after = entered_after[block];
        for &inst in &func[block].insts {
            let (op, pointer) = (func[inst].op, func[inst].args.first());
            is_after |= synchronises(op) || (calls_race && op.callee().is_some());
            racing[inst] = is_after && pointer.is_some_and(|&it| func.ty(it) != CONSTANT);
        }
        for edge in func[block].term.edges().iter().filter(|_| is_after) {
            if stop_at[edge.to].is_none() && !std::mem::replace(&mut entered_after[edge.to], true) {
                work.push(edge.to);
            }
        }
    }
    racing
}

const CONSTANT: Type = Type::ptr(Space::Constant);
