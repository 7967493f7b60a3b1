//! The cost model: whether a kernel gains from running work-items in lanes, and how many.
//!
//! Costs are in simple instructions, weighted by the depth of loops. They need only be good enough to
//! tell kernels that compute from those that chase pointers.

use ferrocl_abi::target::Target;
use ferrocl_ir::cfg::{Cfg, reverse_postorder};
use ferrocl_ir::{Block, Function, Kept, Op, Scalar, Space, Table, Type, Value};
use ferrocl_opt::{Facts, Loops};

use crate::interleave::{differing_values, interleave};
use crate::shape::{Among, Shape, Shapes};
use crate::vote::votes;
use crate::widen::Source;
use crate::{Copies, Lanes};

/// How many times more often a loop's body runs than what is around it.
const PASSES: f32 = 8.0;

/// What a vote adds to the count of instructions and blocks. In scalar code it is a branch that is
/// always foreseen, and costs next to nothing.
const VOTE: f32 = 4.0;

fn weight(loops: &Loops, block: Block) -> f32 {
    PASSES.powi(loops.around(block).take(4).count() as i32)
}

/// Whether a kernel's own vectors of `register_lanes` or more do most of its work and either come from
/// memory or have 16 lanes. Spreading those across work-items would mean transposing them all, or
/// running out of registers.
pub fn prefers_own_vectors(func: &Function, register_lanes: u16) -> bool {
    let kept = Kept(Some(register_lanes));
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    let (mut whole, mut longest, mut moved, mut other) = (0.0, 0.0, 0.0, 0.0);
    for &block in &cfg.order {
        for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
            let ty = if let Op::Store(_) = inst.op { func.ty(inst.args[1]) } else { inst.ty };
            let work = weight(&loops, block) * f32::from(ty.lanes);
            match inst.op {
                Op::Load(_) | Op::Store(_) if kept.has(ty) => moved += work,
                Op::Build | Op::Insert(_) | Op::Extract(_) | Op::Splat | Op::Index(_) => {}
                _ if kept.has(ty) => {
                    whole += work;
                    longest += if ty.lanes == 16 { work } else { 0.0 };
                }
                _ => other += work,
            }
        }
    }
    whole + moved > 2.0 * other && (16.0 * moved > whole || 2.0 * longest > whole)
}

/// Whether a function branches so much that masks would multiply its size, as generated code may.
/// Where lanes wait for a block, its mask lives through all that comes before.
pub fn is_too_branchy(func: &Function) -> bool {
    /// No function with so few blocks is, and any with so many is.
    const FEW: usize = 150;
    const MANY: usize = 2000;
    /// The pairs of a mask and a block that any function may have, and how many more for each block.
    const VOLUME: usize = 20_000;
    const VOLUME_PER_BLOCK: usize = 12;

    let blocks = reverse_postorder(func).len();
    if blocks <= FEW || blocks > MANY {
        return blocks > MANY;
    }
    let Source { flow, .. } = Source::new(func.clone(), 1);
    let wait = |&block: &Block| {
        let since = flow.cfg.preds(block).iter().map(|&pred| {
            let left = flow.left_loops(pred, block).last();
            flow.position[left.map_or(pred, |index| flow.loops.list[index].header)]
        });
        since.min().map_or(0, |since| flow.position[block].saturating_sub(since) as usize)
    };
    flow.order.iter().map(wait).sum::<usize>() > VOLUME + VOLUME_PER_BLOCK * flow.order.len()
}

/// The best number of lanes along `dim`: 1, or those of 1, 2 or 4 registers. More registers for
/// each value hide the latency of dependent operations, until they spill.
pub fn best_width(func: &Function, dim: u8, target: Target) -> u16 {
    let (register_lanes, costs) = (target.register_lanes(), target.costs());
    let lanes = Lanes { width: register_lanes, dim, ..Lanes::SCALAR };
    let Source { func, flow, slot_strides } = &Source::new(func.clone(), lanes.width);
    let params = vec![Shape::Uniform; func.params().len()];
    let shapes = Shapes::new(func, flow, Among::Lanes(lanes, slot_strides), &params);

    let each = f32::from(register_lanes);
    let (mut scalar, mut vector, mut scattered) = (0.0, 0.0, 0.0);
    let mut hottest = (0.0, None);
    let mut loop_costs = vec![0.0; flow.loops.list.len() + 1];
    for &block in flow.order.iter().filter(|&&block| !func[block].cold) {
        // A loop that runs until its slowest lane is done has idle lanes.
        let is_uneven = flow.loops.around(block).any(|index| shapes.schedule.uneven[index]);
        let (weight, idling) = (weight(&flow.loops, block), if is_uneven { 1.5 } else { 1.0 });
        let mut own = if shapes.schedule.splits[block] { costs.divergent_branch } else { 0.0 };
        let foreseen = if votes(func, block).is_some() { VOTE } else { 0.0 };
        scalar += weight * each * (1.0 + func[block].insts.len() as f32 - foreseen);
        for &value in &func[block].insts {
            let inst = &func[value];
            own += match inst.op {
                Op::Load(_) | Op::Store(_) => {
                    let ty = func.ty(*inst.args.get(1).unwrap_or(&value));
                    let lane = match inst.op {
                        Op::Load(_) => costs.gathered_lane,
                        _ => costs.scattered_lane,
                    };
                    match shapes.at(flow, inst.args[0], block) {
                        Shape::Uniform => 1.0,
                        Shape::Affine(stride) | Shape::Extended(stride, _)
                            if stride == ty.bytes() as i64 =>
                        {
                            registers(ty.scalar) * f32::from(ty.lanes)
                        }
                        // A column of a local tile is near at hand, unlike what a gather waits for.
                        Shape::Affine(_) | Shape::Extended(..)
                            if func.ty(inst.args[0]) == Type::ptr(Space::Local) =>
                        {
                            lane * each
                        }
                        _ => {
                            scattered += weight * idling * lane * each;
                            lane * each
                        }
                    }
                }
                // Lanes that update one address do so at once, and then fight less over it.
                Op::Atomic(op, ..)
                    if op.arithmetic().is_some()
                        && func.ty(inst.args[0]) != Type::ptr(Space::Local)
                        && shapes.at(flow, inst.args[0], block) == Shape::Uniform =>
                {
                    scalar += weight * each * costs.contended_atomic;
                    costs.contended_atomic
                }
                Op::Atomic(..) | Op::Host(_) => costs.serial_lane * each,
                Op::Index(_) | Op::Cast(_) => 0.5,
                _ if shapes.of(value) == Shape::Varying => registers(inst.ty.scalar),
                _ => 1.0,
            };
        }
        vector += weight * idling * own;
        let total = &mut loop_costs[flow.loops.of(block).map_or(0, |index| index + 1)];
        *total += weight * own;
        if *total > hottest.0 {
            hottest = (*total, flow.loops.of(block));
        }
    }
    // Scalar addressing is nearly free, which the count of instructions does not show.
    if vector > 0.7 * scalar {
        return 1;
    }
    let blocks = hottest.1.map_or(&flow.order, |index| &flow.loops.list[index].blocks);
    let is_uneven = hottest.1.is_some_and(|index| shapes.schedule.uneven[index]);
    register_lanes
        * match pressure(func, &shapes, blocks, None) / f32::from(target.registers()) {
            _ if scattered > 0.5 * vector => 1,
            share if share <= 5.0 / 16.0 && !is_uneven => 4,
            share if share <= 13.0 / 16.0 => 2,
            _ => 1,
        }
}

/// Interleaves several vectors of work-items if the kernel's largest innermost loop then shares loads
/// of vectors or, having no loads, hides more latency, and its values still fit in registers. The local
/// size is a multiple of `multiples`. Gives the lanes to go on with.
pub fn interleave_if_better(
    func: &mut Function,
    facts: &Facts<'_>,
    lanes: Lanes,
    multiples: [u16; 3],
) -> Lanes {
    /// Larger kernels have enough independent work of their own.
    const MAX_SIZE: usize = 600;

    let (register_lanes, registers) = (facts.target.register_lanes(), facts.target.registers());
    let is_vectorised = lanes.width > 1 || lanes.kept.0.is_some();
    let Some(before) =
        (is_vectorised && func.size() <= MAX_SIZE).then(|| InnerLoop::of(func, lanes)).flatten()
    else {
        return lanes;
    };
    let cfg = Cfg::new(func);
    for dim in (0..3).rev().filter(|&dim| multiples[usize::from(dim)] > 1) {
        let Some(differs) = differing_values(func, &cfg, dim) else { continue };
        let shares = before.vector_loads.iter().any(|&load| differs.get(load) == Some(&false));
        if !shares && (before.has_memory || dim != lanes.dim) {
            continue;
        }
        // Loads are shared best in a square of registers.
        let width = if shares { lanes.width.min(2 * register_lanes) } else { lanes.width };
        let distance = if dim == lanes.dim { width } else { 1 };
        for count in
            [4, 2].into_iter().filter(|&count| count * distance <= multiples[usize::from(dim)])
        {
            let tried = Lanes { width, copies: Copies { count, dim }, ..lanes };
            let mut candidate = interleave(func, &differs, tried.copies, distance);
            ferrocl_opt::clean(&mut candidate, &Facts { supervisor: None, ..*facts });
            let each = f32::from((width / register_lanes).max(1));
            if InnerLoop::of(&candidate, tried)
                .is_some_and(|after| after.pressure * each <= registers.into())
            {
                *func = candidate;
                return tried;
            }
        }
    }
    lanes
}

/// The largest innermost loop, if all lanes leave it together; or all of a kernel that runs on its
/// own vectors and has no loop.
struct InnerLoop {
    vector_loads: Vec<Value>,
    has_memory: bool,
    pressure: f32,
}

impl InnerLoop {
    fn of(func: &Function, lanes: Lanes) -> Option<InnerLoop> {
        let Source { func, flow, slot_strides } = &Source::new(func.clone(), lanes.width);
        let params = vec![Shape::Uniform; func.params().len()];
        let shapes = Shapes::new(func, flow, Among::Lanes(lanes, slot_strides), &params);
        let size = |blocks: &[Block]| blocks.iter().map(|&at| func[at].insts.len()).sum::<usize>();
        let candidates = flow.loops.list.iter().zip(&shapes.schedule.uneven);
        let largest = candidates
            .filter(|(found, _)| found.innermost && !func[found.header].cold)
            .max_by_key(|(found, _)| size(&found.blocks));
        let (blocks, memory_allowed) = match largest {
            Some((found, false)) => (&found.blocks, 0),
            // One work-item at a time has no other way to overlap a long chain of operations.
            None if lanes.kept.0.is_some() => (&flow.order, size(&flow.order) / 32),
            _ => return None,
        };
        let insts = || blocks.iter().flat_map(|&block| func[block].insts.iter().copied());
        let is_vector =
            |value: Value| lanes.kept.has(func.ty(value)) || shapes.of(value) != Shape::Uniform;
        Some(InnerLoop {
            vector_loads: insts()
                .filter(|&inst| matches!(func[inst].op, Op::Load(_)) && is_vector(inst))
                .collect(),
            has_memory: insts().filter(|&inst| !func[inst].op.is_pure()).count() > memory_allowed,
            pressure: pressure(func, &shapes, blocks, lanes.kept.0),
        })
    }
}

fn registers(scalar: Scalar) -> f32 {
    if scalar.bits() == 64 { 2.0 } else { 1.0 }
}

/// The most registers that varying values need at once in these blocks. Those from outside count
/// half, since they can be memory operands.
fn pressure(func: &Function, shapes: &Shapes, blocks: &[Block], native: Option<u16>) -> f32 {
    let mut is_inside = func.blocks.side(false);
    blocks.iter().for_each(|&block| is_inside[block] = true);
    let cost = |value: Value| {
        let ty = func.ty(value);
        let count = match (native, shapes.of(value), func[value].op) {
            (_, _, Op::Index(_) | Op::Const(_)) => 0,
            (Some(register_lanes), ..) => ty.lanes / register_lanes,
            (None, Shape::Varying, _) => ty.lanes,
            (None, ..) => 0,
        };
        let share = if shapes.homes[value].is_some_and(|home| is_inside[home]) { 1.0 } else { 0.5 };
        share * registers(ty.scalar) * f32::from(count)
    };
    let mut is_live: Table<Value, bool> = func.values.side(false);
    let (mut now, mut most) = (0.0f32, 0.0f32);
    let mut set = |value: Value, live: bool| {
        if std::mem::replace(&mut is_live[value], live) != live {
            now += if live { cost(value) } else { -cost(value) };
            most = most.max(now);
        }
    };
    for &block in blocks.iter().rev().filter(|&&block| !func[block].cold) {
        func[block].term.uses().for_each(|used| set(used, true));
        for &inst in func[block].insts.iter().rev() {
            set(inst, false);
            func[inst].args.iter().for_each(|&arg| set(arg, true));
        }
        func[block].params.iter().for_each(|&param| set(param, false));
    }
    most
}
