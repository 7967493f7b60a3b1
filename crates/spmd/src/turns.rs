//! Lets the lanes of one vector wait for each other.
//!
//! Lanes that leave a loop stand at its exit until all have left, so one that takes a lock there would
//! never release it. A kernel that may wait and has to be vectorised, as it sees its sub-groups, is
//! therefore made into a loop of *turns*. In each, the lanes run on to their next *pause*, and note
//! which that is. There is one at the end of every pass of a loop that waits or holds a pause, before
//! each barrier and sub-group operation that can follow a wait, and before returning.
//!
//! Pauses are numbered in the order in which lanes meet again. Those at or around a barrier or sub-group
//! operation are *meetings*, where a lane stays until no lane is at an earlier pause.

use std::mem;

use ferrocl_ir::{
    Binary, Block, Builder, Cond, Edge, FuncId, Function, Op, SubGroupOp, Table, Terminator, Type,
};
use ferrocl_opt::{expand_switches, make_reducible, repair_uses};

use crate::flow::Flow;

/// What lanes do at the jump that ends a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pause {
    None,
    Free,
    Meeting,
}

/// Rewrites the last of the functions, which come after those that they call, if it yields.
pub(crate) fn take_turns(functions: &mut Table<FuncId, Function>) {
    let mut meets = functions.side(false);
    let is_meeting = |meets: &Table<FuncId, bool>, op: Op| {
        matches!(op, Op::Barrier | Op::SubGroup(_)) || op.callee().is_some_and(|it| meets[it])
    };
    for (id, func) in functions.iter() {
        meets[id] = func.insts().any(|inst| is_meeting(&meets, func[inst].op));
    }
    let Some(func) = functions.values_mut().last() else { return };
    make_reducible(func);
    expand_switches(func);
    let before_meetings = split_before(func, |op| is_meeting(&meets, op));
    let flow = Flow::new(func);
    let pauses = place_pauses(func, &flow, &before_meetings);
    let paused = flow.order.iter().copied().filter(|&block| pauses[block] != Pause::None);
    let paused: Vec<Block> = paused.collect();

    // What comes before every pause runs once, and keeps its shapes.
    let mut top = paused.iter().fold(paused[0], |a, &b| flow.cfg.common_dominator(a, b));
    while flow.loops.of(top).is_some() || pauses[top] != Pause::None {
        top = flow.parent[top];
    }
    let [first, last, turn] = [(); 3].map(|()| func.add_block());
    func[first].term = mem::replace(&mut func[top].term, Terminator::Jump(first.into()));
    func[last].term = mem::replace(&mut func[flow.exit].term, Terminator::Jump(last.into()));

    let (mut numbers, mut onward) = (Vec::new(), Vec::new());
    for (position, &block) in [top].iter().chain(&paused).enumerate() {
        let number = 2 * position as u64 + u64::from(pauses[block] != Pause::Meeting);
        let args = [func.constant(Type::I32, number)].into_iter().collect();
        let resume = func.add_block();
        func[resume].term =
            mem::replace(&mut func[block].term, Terminator::Jump(Edge { to: turn, args }));
        numbers.push(number);
        onward.push(resume.into());
    }
    numbers.pop();
    dispatch(&mut Builder::new(func, turn), numbers, onward);
    repair_uses(func);
}

/// Makes each such instruction start a block, and gives the blocks that jump to those.
fn split_before(func: &mut Function, is_wanted: impl Fn(Op) -> bool) -> Vec<Block> {
    let mut before = Vec::new();
    for mut block in func.blocks.ids() {
        let term = mem::take(&mut func[block].term);
        for inst in mem::take(&mut func[block].insts) {
            if is_wanted(func[inst].op) {
                let next = func.add_block();
                func[block].term = Terminator::Jump(next.into());
                before.push(mem::replace(&mut block, next));
            }
            func[block].insts.push(inst);
        }
        func[block].term = term;
    }
    before
}

fn place_pauses(func: &Function, flow: &Flow, before_meetings: &[Block]) -> Table<Block, Pause> {
    let yields = |&block: &Block| func[block].insts.iter().any(|&inst| func[inst].op == Op::Yield);
    let waits: Vec<Block> = flow.order.iter().copied().filter(yields).collect();
    let (mut follows_wait, mut work) = (func.blocks.side(false), waits.clone());
    while let Some(block) = work.pop() {
        if !mem::replace(&mut follows_wait[block], true) {
            work.extend(func[block].term.edges().iter().map(|edge| edge.to));
        }
    }

    let mut pauses = func.blocks.side(Pause::None);
    pauses[flow.exit] = Pause::Free;
    let meetings = before_meetings.iter().filter(|&&block| follows_wait[block]);
    let inner = meetings.map(|&block| (block, Pause::Meeting));
    for (block, pause) in inner.chain(waits.iter().map(|&block| (block, Pause::Free))) {
        if pause == Pause::Meeting {
            pauses[block] = pause;
        }
        for latch in flow.loops.around(block).flat_map(|at| flow.loops.latches(&flow.cfg, at)) {
            pauses[latch] = pauses[latch].max(pause);
        }
    }
    pauses
}

/// Starts a turn. Pauses that are no meetings have odd numbers.
fn dispatch(b: &mut Builder<'_>, numbers: Vec<u64>, onward: Vec<Edge>) {
    let (turn, go) = (b.block, b.func.add_block());
    let own = b.func.add_param(turn, Type::I32);
    let earliest = b.emit(Op::SubGroup(SubGroupOp::Reduce(Binary::MinU, 32)), Type::I32, &[own]);
    let odd = b.binary_imm(Binary::And, own, 1);
    let (is_free, is_due) = (b.cmp_imm(Cond::Ne, odd, 0), b.cmp(Cond::Eq, own, earliest));
    let runs = b.binary(Binary::Or, is_free, is_due);
    let stay = Edge { to: turn, args: [own].into_iter().collect() };
    b.terminate(Terminator::Branch(runs, [go.into(), stay]));
    b.func[go].term = Terminator::Switch(own, numbers, onward);
}
