//! The cost model: whether a kernel gains from running work-items in lanes, and how many.
//!
//! Costs are in simple instructions, weighted by the depth of loops. They need only be good enough to
//! tell kernels that compute from those that chase pointers.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Op, Scalar, Table, Value};
use ferrocl_opt::Loops;

use crate::Lanes;
use crate::shape::{Among, Shape, Shapes};
use crate::widen::Source;

/// How many times more often a loop's body runs than what is around it.
const PASSES: f32 = 8.0;

fn weight(loops: &Loops, block: Block) -> f32 {
    PASSES.powi(loops.around(block).take(4).count() as i32)
}

/// Whether a kernel's own vectors of `register_lanes` or more do most of its work and come from
/// memory. Spreading those across work-items would mean transposing them all.
pub fn prefers_own_vectors(func: &Function, register_lanes: u16) -> bool {
    let lanes = Lanes { width: 1, dim: 0, ragged: false, native: Some(register_lanes) };
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    let (mut whole, mut moved, mut other) = (0.0, 0.0, 0.0);
    for &block in &cfg.order {
        for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
            let ty = if let Op::Store(_) = inst.op { func.ty(inst.args[1]) } else { inst.ty };
            let work = weight(&loops, block) * f32::from(ty.lanes);
            match inst.op {
                Op::Load(_) | Op::Store(_) if lanes.keeps(ty) => moved += work,
                Op::Build | Op::Insert(_) | Op::Extract(_) | Op::Splat | Op::Index(_) => {}
                _ if lanes.keeps(ty) => whole += work,
                _ => other += work,
            }
        }
    }
    whole + moved > 2.0 * other && 16.0 * moved > whole
}

/// The best number of lanes along `dim`: 1, or `register_lanes` times 1, 2 or 4. More registers for
/// each value hide the latency of dependent operations, until they spill.
pub fn best_width(func: &Function, dim: u8, register_lanes: u16) -> u16 {
    let lanes = Lanes { width: register_lanes, dim, ragged: false, native: None };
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
        let mut own = if shapes.schedule.splits[block] { 3.0 } else { 0.0 };
        scalar += weight * each * (1.0 + func[block].insts.len() as f32);
        for &value in &func[block].insts {
            let inst = &func[value];
            own += match inst.op {
                Op::Load(_) | Op::Store(_) => {
                    let ty = func.ty(*inst.args.get(1).unwrap_or(&value));
                    match shapes.at(flow, inst.args[0], block) {
                        Shape::Uniform => 1.0,
                        Shape::Affine(stride) | Shape::Extended(stride, _)
                            if stride == ty.bytes() as i64 =>
                        {
                            registers(ty.scalar) * f32::from(ty.lanes)
                        }
                        _ => {
                            scattered += weight * idling * 3.0 * each;
                            3.0 * each
                        }
                    }
                }
                Op::Atomic(..) | Op::Host(_) => 2.0 * each,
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
        * match pressure(func, &shapes, blocks) {
            _ if scattered > 0.5 * vector => 1,
            ..=5.0 if !is_uneven => 4,
            ..=13.0 => 2,
            _ => 1,
        }
}

fn registers(scalar: Scalar) -> f32 {
    if scalar.bits() == 64 { 2.0 } else { 1.0 }
}

/// The most registers that varying values need at once in these blocks. Those from outside count
/// half, since they can be memory operands.
fn pressure(func: &Function, shapes: &Shapes, blocks: &[Block]) -> f32 {
    let mut is_inside = func.blocks.side(false);
    blocks.iter().for_each(|&block| is_inside[block] = true);
    let cost = |value: Value| match (shapes.of(value), func[value].op) {
        (_, Op::Index(_)) | (Shape::Uniform | Shape::Affine(_) | Shape::Extended(..), _) => 0.0,
        _ => {
            let share =
                if shapes.homes[value].is_some_and(|home| is_inside[home]) { 1.0 } else { 0.5 };
            share * registers(func.ty(value).scalar) * f32::from(func.ty(value).lanes)
        }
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
