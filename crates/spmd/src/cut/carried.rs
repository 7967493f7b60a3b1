//! Finds the values that are live across barriers, and decides how each gets across.

use ferrocl_ir::{Binary, Block, Function, Op, Space, Table, Type, Value};

use super::Stop;
use crate::flow::Flow;
use crate::scratch::Scratch;
use crate::shape::{Shape, Shapes};

/// The most instructions that are run again to avoid saving a value.
const MAX_RECOMPUTED: u32 = 32;

/// How a value gets across a barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// It follows from ids and arguments, and is computed again.
    Recomputed,
    /// All vectors agree on it, so the group keeps it once.
    Shared,
    /// Each vector keeps it at this offset of its frame.
    Saved(u64),
}

/// The way of each value that is live at some barrier.
#[derive(Default)]
pub(super) struct Carried(Table<Value, Option<Way>>);

impl Carried {
    /// Also fills in what is live at each stop. Without `shapes`, vectors share nothing.
    pub(super) fn new(
        func: &Function,
        flow: &Flow,
        shapes: Option<&Shapes>,
        stops: &mut [Stop],
        stop_at: &Table<Block, Option<usize>>,
        frame: &mut Scratch,
    ) -> Carried {
        find_live(func, flow, stops, stop_at);
        let costs = recompute_costs(func, flow);
        let mut is_shared = func.values.side(shapes.is_some());
        for (stop, shapes) in stops.iter().filter_map(|stop| Some((stop, shapes?))) {
            // Vectors that wait anywhere but at the end might come by later, with other values.
            let together =
                shapes.schedule.pending[stop.block].iter().all(|&at| flow.at(at) == flow.exit);
            for &value in &stop.live {
                is_shared[value] &=
                    together && shapes.at(flow, value, stop.block) == Shape::Uniform;
            }
        }
        let mut ways = func.values.side(None);
        for &value in stops.iter().flat_map(|stop| &stop.live) {
            ways[value].get_or_insert_with(|| match () {
                () if costs[value] <= MAX_RECOMPUTED => Way::Recomputed,
                () if is_shared[value] => Way::Shared,
                () => Way::Saved(frame.take_for(func.ty(value))),
            });
        }
        Carried(ways)
    }

    pub(super) fn way(&self, value: Value) -> Option<Way> {
        self.0.get(value).copied().flatten()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Value, Way)> {
        self.0.iter().filter_map(|(value, way)| Some((value, (*way)?)))
    }
}

/// Walks back from each use of a value to its definition, noting the stops on the way.
fn find_live(
    func: &Function,
    flow: &Flow,
    stops: &mut [Stop],
    stop_at: &Table<Block, Option<usize>>,
) {
    let homes = func.homes();
    let mut users: Table<Value, Vec<Block>> = func.values.side(Vec::new());
    for &block in &flow.order {
        let operands = func[block].insts.iter().flat_map(|&inst| func[inst].args.iter().copied());
        for value in operands.chain(func[block].term.uses()) {
            if homes[value].is_some_and(|home| home != block) && !func.params().contains(&value) {
                users[value].push(block);
            }
        }
    }
    let mut live_in = func.blocks.side(None);
    for value in users.ids() {
        while let Some(block) = users[value].pop() {
            if homes[value] != Some(block) && live_in[block].replace(value) != Some(value) {
                users[value].extend(flow.cfg.preds(block));
                if let Some(stop) = stop_at[block] {
                    stops[stop].live.push(value);
                }
            }
        }
    }
}

/// How many instructions it takes to compute each value from the function's parameters alone.
fn recompute_costs(func: &Function, flow: &Flow) -> Table<Value, u32> {
    let mut costs = func.values.side(u32::MAX);
    for &param in func.params() {
        costs[param] = 0;
    }
    for &block in &flow.order {
        for &inst in &func[block].insts {
            let own = match func[inst].op {
                Op::Load(mem) if func[inst].args.len() == 1 && !mem.volatile => {
                    // It ran before the barrier, so it is safe to run after it.
                    let is_constant = func.ty(func[inst].args[0]) == Type::ptr(Space::Constant);
                    if is_constant { 1 } else { continue }
                }
                Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU) => 16,
                Op::Binary(Binary::FDiv) => 8,
                op if op.is_pure() => 1,
                _ => continue,
            };
            let operands = func[inst].args.iter().filter(|&&arg| !func.is_floating(arg));
            costs[inst] = operands.fold(own, |sum: u32, &arg| sum.saturating_add(costs[arg]));
        }
    }
    costs
}
