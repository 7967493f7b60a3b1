//! The cost model: what a kernel costs with some kind of lanes, and what stands in their way.
//!
//! Costs are in simple instructions for each work-item, weighted by how often their blocks run.

use ferrocl_abi::target::Target;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    AtomicOp, Block, Function, Host, Loc, Op, Scalar, Space, SubGroupOp, Table, Type, Value,
};
use ferrocl_opt::{Loops, Ranges, add_preheaders};
use rustc_hash::FxHashMap;

use crate::Lanes;
use crate::loops::Counted;
use crate::reason::{Reason, Why};
use crate::shape::{Among, Shape, Shapes};
use crate::small::ranges_if_small;
use crate::vote::votes;
use crate::widen::{Source, is_scratch};

/// The passes that a loop is taken to make: one that counts to an unknown bound, the same among few
/// work-items, one that tries a compare-and-exchange, and any other.
const COUNTED: f32 = 32.0;
const LONG: f32 = 1024.0;
const RETRIES: f32 = 2.0;
const PASSES: f32 = 8.0;

/// The share of the work-items that is taken to reach a `printf`.
const RARE: f32 = 1.0 / 64.0;

/// What a vote adds to the count of instructions and blocks. In scalar code it is a branch that is
/// always foreseen, and costs next to nothing.
const VOTE: f32 = 4.0;

/// A mispredicted branch.
const MISPREDICTED: f32 = 45.0;

/// A loop that runs until its slowest lane is done has idle lanes.
const IDLING: f32 = 1.5;

/// How often each loop's body runs for each time that the loop does, by its header.
#[derive(Clone, Default)]
pub(crate) struct Weights(FxHashMap<Block, Passes>);

#[derive(Clone, Copy)]
pub(crate) struct Passes {
    pub(crate) count: f32,
    pub(crate) is_known: bool,
}

impl Weights {
    pub(crate) fn of(func: &mut Function, is_few: bool) -> Weights {
        /// Beyond this many loops, none is looked at.
        const MANY: usize = 64;
        let (cfg, loops) = add_preheaders(func);
        let unknown = if is_few { LONG } else { COUNTED };
        let passes = |index: usize| {
            let mut insts = loops.list[index].blocks.iter().flat_map(|&block| &func[block].insts);
            let is_try =
                |&it: &Value| matches!(func[it].op, Op::Atomic(AtomicOp::CompareExchange, ..));
            // A loop must weigh the same whether or not its vectors have been taken apart.
            let counted = Counted::of_any_size(func, &cfg, &loops, index);
            let (count, is_known) = match counted.filter(|it| !it.has_breaks()) {
                Some(counted) => counted.passes(func).map_or((unknown, false), |it| (it, true)),
                None if insts.any(is_try) => (RETRIES, false),
                None if is_few && loops.list[index].parent.is_none() => (LONG, false),
                None => (PASSES, false),
            };
            (loops.list[index].header, Passes { count, is_known })
        };
        Weights((0..loops.list.len()).filter(|_| loops.list.len() <= MANY).map(passes).collect())
    }

    pub(crate) fn get(&self, header: Block) -> Passes {
        self.0.get(&header).copied().unwrap_or(Passes { count: PASSES, is_known: false })
    }

    pub(crate) fn set(&mut self, header: Block, passes: Passes) {
        self.0.insert(header, passes);
    }

    /// Shares the passes of a loop with a front loop that does so many in each round.
    pub(crate) fn share(&mut self, header: Block, front: Block, each: u16) {
        let (Passes { count, is_known }, each) = (self.get(header), f32::from(each));
        let left = if is_known { count % each } else { each.min(count / 4.0) / 2.0 };
        self.set(header, Passes { count: left, is_known });
        self.set(front, Passes { count: (count - left) / each, is_known });
    }

    pub(crate) fn of_block(&self, func: &Function, loops: &Loops, block: Block) -> f32 {
        const DEEPEST: usize = 5;
        let prints = func[block].insts.iter().any(|&inst| func[inst].op == Op::Host(Host::Printf));
        let around = loops.around(block).take(DEEPEST).map(|it| self.get(loops.list[it].header));
        let own = if prints && block != Block::ENTRY { RARE } else { 1.0 };
        around.fold(own, |weight, passes| weight * passes.count.min(1e6))
    }

    /// What a function costs as scalar code.
    pub(crate) fn scalar_cost(&self, func: &Function, target: Target) -> f32 {
        let cfg = Cfg::new(func);
        let loops = Loops::new(func, &cfg);
        let of = |&block: &Block| {
            let foreseen = if votes(func, block).is_some() { VOTE } else { 0.0 };
            let each = func[block].insts.iter().map(|&inst| match func[inst].op {
                Op::Atomic(op, ..) if op.arithmetic().is_some() && is_fixed_global(func, inst) => {
                    target.costs().contended_atomic
                }
                _ => 1.0,
            });
            self.of_block(func, &loops, block) * (1.0 + each.sum::<f32>() - foreseen)
        };
        cfg.order.iter().filter(|&&block| !func[block].cold).map(of).sum()
    }
}

/// Whether an access is to one place in a buffer, whichever work-item makes it.
fn is_fixed_global(func: &Function, access: Value) -> bool {
    let (base, _) = ferrocl_opt::constant_offset(func, func[access].args[0]);
    func.ty(base) == Type::ptr(Space::Global)
        && (func.params().contains(&base) || matches!(func[base].op, Op::Global(_)))
}

/// A kernel as it would be widened.
pub(crate) struct Survey {
    pub(crate) lanes: Lanes,
    pub(crate) source: Source,
    pub(crate) shapes: Shapes,
    /// The varying values that are computed from what the lanes have loaded.
    pub(crate) from_data: Table<Value, bool>,
    /// The bounds of the values, if it moves single bytes or shorts.
    pub(crate) ranges: Option<Ranges>,
}

/// What some blocks cost for a vector, by what the time goes on.
#[derive(Default)]
pub(crate) struct Cost {
    pub(crate) total: f32,
    pub(crate) scattered: Share,
    /// The part of that whose addresses come from data, so that it waits for memory.
    pub(crate) chased: f32,
    /// The part of it that moves a piece of a row for each lane.
    pub(crate) transposed: f32,
    /// What a wider vector would do only once.
    pub(crate) shared: f32,
    /// What it saves over scalar code by having fewer waits and mispredicted branches.
    pub(crate) hidden: f32,
    /// Whether any access has lanes that are neither together nor consecutive.
    pub(crate) apart: bool,
    pub(crate) serial: Share,
    pub(crate) divergent: Share,
    /// The loop in whose own blocks most of it goes; none for those outside all loops.
    pub(crate) hottest: Option<usize>,
}

/// Where the lanes of an access go, and what it costs.
enum Reach {
    Together(f32),
    /// A column of a local tile is near at hand, unlike what a gather waits for.
    Near(f32),
    Far(f32),
}

/// A part of a cost, and its largest item.
#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
    pub(crate) total: f32,
    largest: (f32, Loc),
}

impl Share {
    fn add(&mut self, cost: f32, loc: Loc) {
        self.total += cost;
        if cost > self.largest.0 {
            self.largest = (cost, loc);
        }
    }
}

impl Cost {
    /// The cost of each register's worth of lanes, if values have so many registers.
    pub(crate) fn per_register(&self, registers: u16) -> f32 {
        self.total - self.shared * (1.0 - 1.0 / f32::from(registers))
    }

    /// What is most to blame if it is too high.
    pub(crate) fn culprit(&self) -> Reason {
        let shares = [
            (self.scattered, Why::Scattered),
            (self.serial, Why::Serial),
            (self.divergent, Why::Divergent),
        ];
        let worst = shares.into_iter().max_by(|a, b| a.0.total.total_cmp(&b.0.total));
        match worst.filter(|(share, _)| share.total > self.total / 4.0) {
            Some((share, why)) => Reason { loc: share.largest.1, why },
            None => Reason { loc: Loc::default(), why: Why::Arithmetic },
        }
    }
}

impl Survey {
    pub(crate) fn new(func: &Function, lanes: Lanes) -> Survey {
        let source = Source::new(func.clone(), lanes);
        let params = vec![Shape::Uniform; func.params().len()];
        let among = Among::Lanes(lanes, &source.slot_strides);
        let shapes = Shapes::new(&source.func, &source.flow, among, &params);
        let ranges = ranges_if_small(&source.func);
        let mut survey = Survey { lanes, source, shapes, from_data: Table::default(), ranges };
        survey.from_data = survey.find_data();
        survey
    }

    /// The shape of a value of the surveyed function, where it is used.
    pub(crate) fn shape(&self, value: Value, user: Block) -> Shape {
        self.shapes.at(&self.source.flow, value, user)
    }

    /// The bytes from one lane's place to the next one's, if those are even.
    pub(crate) fn stride(&self, pointer: Value) -> Option<i64> {
        self.shapes.of(pointer).stride()
    }

    /// What one vector costs, if it fills one register.
    pub(crate) fn cost(&self, weights: &Weights, target: Target) -> Cost {
        let Source { func, flow, .. } = &self.source;
        let (schedule, costs) = (&self.shapes.schedule, target.costs());
        let (each, mut cost) = (f32::from(self.lanes.count()), Cost::default());
        let from_data = &self.from_data;
        let mut loop_costs = vec![0.0; flow.loops.list.len() + 1];
        for &block in flow.order.iter().filter(|&&block| !func[block].cold) {
            let is_uneven = flow.loops.around(block).any(|index| schedule.uneven[index]);
            let idling = if is_uneven { IDLING } else { 1.0 };
            let weight = weights.of_block(func, &flow.loops, block) * idling;
            // Passes have a jump for each block in scalar code, as the scalar cost counts it.
            let jump = f32::from(self.lanes.width == 1 && !func[block].insts.is_empty());
            let mut own = jump;
            cost.shared += weight * jump;
            if let Some(test) = func[block].term.operand().filter(|_| schedule.splits[block]) {
                cost.divergent.add(weight * costs.divergent_branch, func[test].loc);
                own += costs.divergent_branch;
                if from_data[test] {
                    cost.hidden += weight / idling * self.misses(block, weights) * MISPREDICTED;
                }
            }
            for &value in &func[block].insts {
                let inst = &func[value];
                let is_uniform = |arg: Value| self.shape(arg, block) == Shape::Uniform;
                let blame = |share: &mut Share, amount: f32| {
                    share.add(weight * amount, inst.loc);
                    amount
                };
                own += match inst.op {
                    Op::Load(_) | Op::Store(_) => match self.access(block, value, target) {
                        Reach::Together(own) => own,
                        Reach::Near(own) => {
                            cost.apart = true;
                            own
                        }
                        Reach::Far(own) => {
                            cost.apart = true;
                            let data = func.ty(*inst.args.get(1).unwrap_or(&value));
                            if from_data[inst.args[0]] {
                                cost.chased += weight * own;
                            } else if data.bytes() >= 8 && !is_scratch(func.ty(inst.args[0])) {
                                cost.transposed += weight * own;
                            }
                            blame(&mut cost.scattered, own)
                        }
                    },
                    // Lanes that update one address do so at once, and then fight less over it.
                    Op::Atomic(op, ..) if op.arithmetic().is_some() && is_uniform(inst.args[0]) => {
                        if is_fixed_global(func, value) {
                            costs.contended_atomic
                        } else {
                            each
                        }
                    }
                    // All but one lane fail, and come again.
                    Op::Atomic(AtomicOp::CompareExchange, ..) if is_uniform(inst.args[0]) => {
                        blame(&mut cost.serial, costs.serial_lane * each * each)
                    }
                    Op::Atomic(..) | Op::Host(_) if self.lanes.width > 1 => {
                        blame(&mut cost.serial, costs.serial_lane * each)
                    }
                    Op::SubGroup(SubGroupOp::Reduce(..)) => each,
                    Op::SubGroup(_) => 2.0,
                    _ if self.shapes.of(value) == Shape::Uniform => {
                        cost.shared += weight;
                        1.0
                    }
                    Op::Extract(_) | Op::Build | Op::Splat => 0.0,
                    Op::Index(_) | Op::Cast(_) => 0.5,
                    _ if self.shapes.of(value) == Shape::Varying => registers(inst.ty.scalar),
                    _ => 1.0,
                };
            }
            cost.total += weight * own;
            loop_costs[flow.loops.of(block).map_or(0, |index| index + 1)] += weight * own;
        }
        let hottest =
            (0..loop_costs.len()).max_by(|&a, &b| loop_costs[a].total_cmp(&loop_costs[b]));
        Cost { hottest: hottest.and_then(|at| at.checked_sub(1)), ..cost }
    }

    fn find_data(&self) -> Table<Value, bool> {
        let Source { func, flow, .. } = &self.source;
        let mut found = func.values.side(false);
        // The second round takes in what loops carry.
        for &block in
            flow.order.iter().chain(flow.order.iter().filter(|&&it| flow.loops.of(it).is_some()))
        {
            for &inst in &func[block].insts {
                let is_read = matches!(func[inst].op, Op::Load(_) | Op::Atomic(..));
                found[inst] = self.shapes.of(inst) == Shape::Varying
                    && (is_read || func[inst].args.iter().any(|&arg| found[arg]));
            }
            for edge in func[block].term.edges() {
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    found[param] |= found[arg];
                }
            }
        }
        found
    }

    /// The share of its runs in which scalar code would mispredict a branch on data.
    fn misses(&self, block: Block, weights: &Weights) -> f32 {
        const BY_CHANCE: f32 = 0.1;
        let Source { func, flow, .. } = &self.source;
        let leaves =
            |&at: &usize| func[block].term.edges().iter().any(|it| !flow.loops.contains(at, it.to));
        let left = flow.loops.of(block).filter(leaves);
        left.map_or(BY_CHANCE, |index| {
            1.0 / weights.get(flow.loops.list[index].header).count.max(1.0)
        })
    }

    fn access(&self, block: Block, value: Value, target: Target) -> Reach {
        let (func, costs) = (&self.source.func, target.costs());
        let (pointer, ty) =
            (func[value].args[0], func.ty(*func[value].args.get(1).unwrap_or(&value)));
        let lane =
            if func.ty(value) == Type::VOID { costs.scattered_lane } else { costs.gathered_lane };
        let pieces = if ty.lanes == 3 { 3 } else { ty.bytes().div_ceil(16) };
        let apart = lane * f32::from(self.lanes.count()) * pieces as f32;
        match self.shape(pointer, block).stride() {
            Some(0) => Reach::Together(1.0),
            Some(stride) if stride == ty.bytes() as i64 => {
                Reach::Together(registers(ty.scalar) * f32::from(ty.lanes))
            }
            _ if let Some(own) = self.shuffling(block, value, target) => Reach::Near(own),
            Some(_) if func.ty(pointer) == Type::ptr(Space::Local) => Reach::Near(apart),
            _ => Reach::Far(apart),
        }
    }
}

/// The registers that a number needs, where a `float` needs one.
pub(crate) fn registers(scalar: Scalar) -> f32 {
    if scalar.bits() == 64 { 2.0 } else { 1.0 }
}
