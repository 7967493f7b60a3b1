//! The order in which a vector of work-items runs the blocks of a function.
//!
//! This is Moll and Hack's partial linearisation. Blocks are numbered so that edges lead forward
//! (apart from those to a loop's header), and so that each loop, and all that a block dominates, is
//! one run of numbers. When a branch splits the lanes, some must wait at a later block. A block's
//! *pending* set holds the blocks where lanes may be waiting while it runs, and after any block the
//! vector goes on at the first one that has lanes. A branch that does not split the lanes therefore
//! stays a branch, unless it would jump over a waiting lane.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Edge, Function, Table, Terminator, Type};
use ferrocl_opt::{Loops, add_preheaders, split_edge};
use smallvec::SmallVec;

/// Positions in [`Flow::order`], ascending.
pub(crate) type Pending = SmallVec<[u32; 4]>;

/// A reducible function in the form that linearisation needs: one block returns, and each loop has a
/// preheader, one latch that only jumps back, and a block of its own on each edge that leaves it.
pub(crate) struct Flow {
    pub(crate) cfg: Cfg,
    pub(crate) loops: Loops,
    pub(crate) order: Vec<Block>,
    pub(crate) position: Table<Block, u32>,
    /// The nearest dominator that is in no loop that the block is not in.
    pub(crate) parent: Table<Block, Block>,
    /// The block that returns. It is last, if it is reached at all.
    pub(crate) exit: Block,
}

impl Flow {
    /// Brings a reducible function with no `Switch` into that form.
    pub(crate) fn new(func: &mut Function) -> Flow {
        let exit = merge_returns(func);
        let (cfg, loops) = add_preheaders(func);
        for &block in cfg.order.iter().filter(|&&block| loops.of(block).is_some()) {
            let Terminator::Branch(_, edges) = &func[block].term else { continue };
            let targets = [edges[0].to, edges[1].to];
            for (edge, to) in targets.into_iter().enumerate() {
                let leaves = loops.of(block).is_some_and(|inner| !loops.contains(inner, to));
                if leaves || loops.headed_by(to).is_some() {
                    split_edge(func, block, edge);
                }
            }
        }
        let cfg = Cfg::new(func);
        cfg.clear_unreachable(func);
        let loops = Loops::new(func, &cfg);

        let mut parent = func.blocks.side(Block::ENTRY);
        let mut children = func.blocks.side(Vec::new());
        for &block in cfg.order[1..].iter().filter(|&&block| block != exit) {
            let above = cfg.idom(block).unwrap_or(Block::ENTRY);
            let left =
                loops.around(above).take_while(|&index| !loops.contains(index, block)).last();
            parent[block] = left.map_or(above, |index| loops.preheader(&cfg, index));
            children[parent[block]].push(block);
        }
        let mut order = Vec::with_capacity(cfg.order.len());
        let mut stack = vec![Block::ENTRY];
        while let Some(block) = stack.pop() {
            order.push(block);
            stack.extend(children[block].iter().rev());
        }
        order.extend(cfg.is_reachable(exit).then_some(exit));
        let mut position = func.blocks.side(u32::MAX);
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
        }
        Flow { cfg, loops, order, position, parent, exit }
    }

    /// The block at a position.
    pub(crate) fn at(&self, position: u32) -> Block {
        self.order[position as usize]
    }

    /// The loops that hold `home` but not `user`, from the innermost outward.
    pub(crate) fn left_loops(&self, home: Block, user: Block) -> impl Iterator<Item = usize> {
        self.loops.around(home).take_while(move |&index| !self.loops.contains(index, user))
    }
}

fn merge_returns(func: &mut Function) -> Block {
    let exit = func.add_block();
    for block in func.blocks.values_mut() {
        if let Terminator::Return(result) = block.term {
            block.term = Terminator::Jump(Edge { to: exit, args: result.into_iter().collect() });
        }
    }
    let result = (func.result != Type::VOID).then(|| func.add_param(exit, func.result));
    func[exit].term = Terminator::Return(result);
    exit
}

/// Where lanes wait, given which branches split them.
pub(crate) struct Schedule {
    /// Whether the block's branch may split the lanes.
    pub(crate) splits: Table<Block, bool>,
    pub(crate) pending: Table<Block, Pending>,
    /// Whether lanes may come to the block by different edges, or at different times.
    pub(crate) merges: Table<Block, bool>,
    /// Whether the vector may come to the block with no lane for it.
    may_be_empty: Table<Block, bool>,
    /// For each loop, whether lanes may leave it in different passes.
    pub(crate) uneven: Vec<bool>,
}

impl Schedule {
    pub(crate) fn new(func: &Function, flow: &Flow, splits: Table<Block, bool>) -> Schedule {
        let mut schedule = Schedule {
            pending: splits.side(Pending::new()),
            merges: splits.side(false),
            may_be_empty: splits.side(false),
            uneven: vec![false; flow.loops.list.len()],
            splits,
        };
        // Only edges back to a header can add to a block that has been passed.
        while schedule.propagate(func, flow) {}
        for (index, found) in flow.loops.list.iter().enumerate() {
            let is_exit = |&at: &u32| flow.loops.contains(index, flow.cfg.preds(flow.at(at))[0]);
            schedule.uneven[index] = schedule.pending[found.header].iter().any(is_exit);
        }
        schedule
    }

    fn propagate(&mut self, func: &Function, flow: &Flow) -> bool {
        let mut again = false;
        for &block in &flow.order {
            let waiting = self.pending[block].clone();
            if self.may_be_empty[block] {
                self.go_on(flow, waiting.clone(), None);
            }
            let mut all = waiting.clone();
            for edge in func[block].term.edges() {
                let target = flow.position[edge.to];
                if self.splits[block] {
                    self.merges[edge.to] |= !insert(&mut all, target);
                } else {
                    let mut own = waiting.clone();
                    self.merges[edge.to] |= !insert(&mut own, target);
                    again |= self.go_on(flow, own, Some(target)) && target <= flow.position[block];
                }
            }
            if self.splits[block] {
                self.go_on(flow, all, None);
            }
        }
        again
    }

    /// Goes to the first of `targets`, leaving the others pending; `occupied` is sure to have lanes.
    /// Says whether that block's set grew.
    fn go_on(&mut self, flow: &Flow, targets: Pending, occupied: Option<u32>) -> bool {
        let Some((&first, rest)) = targets.split_first() else { return false };
        let next = flow.at(first);
        self.may_be_empty[next] |= occupied != Some(first);
        rest.iter().fold(false, |grew, &later| insert(&mut self.pending[next], later) | grew)
    }

    /// The block that runs after `block`, if its lanes go to `targets`.
    pub(crate) fn next(&self, flow: &Flow, block: Block, targets: &[Block]) -> Option<Block> {
        let waiting = self.pending[block].first().copied();
        targets.iter().map(|&to| flow.position[to]).chain(waiting).min().map(|first| flow.at(first))
    }

    /// Whether lanes may be waiting at `target` while `block` runs.
    pub(crate) fn waits_at(&self, flow: &Flow, block: Block, target: Block) -> bool {
        self.pending[block].binary_search(&flow.position[target]).is_ok()
    }

    /// Whether the block has exactly the lanes that its parent had, because no lane can have gone
    /// from the blocks between them to one that is pending.
    pub(crate) fn has_parents_lanes(&self, flow: &Flow, block: Block) -> bool {
        let between = flow.position[flow.parent[block]]..flow.position[block];
        let took_lanes = |&at: &u32| {
            flow.cfg.preds(flow.at(at)).iter().any(|&pred| between.contains(&flow.position[pred]))
        };
        let thins_out = flow.loops.headed_by(block).is_some_and(|index| self.uneven[index]);
        // The test of all predecessors is not worth its time at the join of a long ladder.
        let is_quick = |&at: &u32| flow.cfg.preds(flow.at(at)).len() <= 64;
        !thins_out && self.pending[block].iter().all(|at| is_quick(at) && !took_lanes(at))
    }

    /// Whether the vector must test for lanes before it runs the block.
    pub(crate) fn needs_test(&self, block: Block) -> bool {
        self.may_be_empty[block] && !self.pending[block].is_empty()
    }
}

/// Says whether the position is new to the set.
fn insert(set: &mut Pending, position: u32) -> bool {
    set.binary_search(&position).map_err(|at| set.insert(at, position)).is_err()
}
