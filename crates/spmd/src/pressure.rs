//! How much independent work a loop needs to keep a core busy, and how much fits its registers.

use ferrocl_abi::target::Target;
use ferrocl_ir::{Binary, Block, Cast, Function, Op, Scalar, Table, Unary, Value};

use crate::shape::Shape;
use crate::survey::{Cost, Survey, Weights, registers};

/// The instructions from which on a loop's body counts as long.
const LONG_BODY: f32 = 200.0;

/// The instructions that a core starts in a cycle.
const ISSUED: f32 = 3.0;

impl Survey {
    /// The lanes of the kernel's own vectors that a register holds, if those stay whole.
    fn register_lanes(&self) -> Option<u16> {
        self.lanes.kept.0.map(|lanes| lanes * self.lanes.neighbours)
    }

    /// The time of a pass through a loop, as its longest recurrence has it, over the time that its
    /// instructions alone would take.
    pub(crate) fn idleness(&self, index: usize) -> f32 {
        const MAX_PARAMS: usize = 32;
        let (func, flow) = (&self.source.func, &self.source.flow);
        let found = &flow.loops.list[index];
        let insts = || found.blocks.iter().flat_map(|&block| func[block].insts.iter().copied());
        let Some(latch) = flow.loops.latches(&flow.cfg, index).next() else { return 0.0 };
        let carried = func[found.header].params.iter().zip(&func[latch].term.edges()[0].args);
        let recurrence = |(&param, &next): (&Value, &Value)| {
            let mut ready = rustc_hash::FxHashMap::from_iter([(param, 0.0f32)]);
            for inst in insts() {
                let last = func[inst].args.iter().filter_map(|arg| ready.get(arg).copied());
                ready.extend(last.reduce(f32::max).map(|at| (inst, at + latency(func[inst].op))));
            }
            ready.get(&next).copied().unwrap_or(0.0)
        };
        let share = |inst: Value| match func[inst].op {
            Op::Index(_) | Op::Cast(_) => 0.0,
            // Most become operands of other instructions.
            Op::Load(_) => 0.5,
            _ => 1.0,
        };
        let size = |inst: Value| {
            self.register_lanes().map_or(1, |each| (func.ty(inst).lanes / each).max(1))
        };
        let work = insts().map(|inst| share(inst) * f32::from(size(inst))).sum::<f32>();
        carried.take(MAX_PARAMS).map(recurrence).fold(0.0, f32::max) * ISSUED / work.max(1.0)
    }

    /// The most registers that varying values need at once in these blocks. Those from outside count
    /// half, since they can be memory operands, and less in a long body, which seldom reads each.
    pub(crate) fn pressure(&self, blocks: &[Block]) -> f32 {
        let (func, shapes) = (&self.source.func, &self.shapes);
        let native = self.register_lanes().filter(|_| self.lanes.count() == 1);
        let mut is_inside = func.blocks.side(false);
        blocks.iter().for_each(|&block| is_inside[block] = true);
        let size: usize = blocks.iter().map(|&block| func[block].insts.len()).sum();
        let outside = 0.5 * (LONG_BODY / size as f32).min(1.0).powi(2);
        let cost = |value: Value| {
            let ty = func.ty(value);
            let count = match (native, shapes.of(value), func[value].op) {
                (_, _, Op::Index(_) | Op::Const(_)) => 0,
                (Some(_), ..) if is_padded(func, value) => return 1.0,
                (Some(register_lanes), ..) => ty.lanes / register_lanes,
                (None, Shape::Varying, _) => ty.lanes,
                (None, ..) => 0,
            };
            let is_own = shapes.homes[value].is_some_and(|home| is_inside[home]);
            registers(ty.scalar) * f32::from(count) * if is_own { 1.0 } else { outside }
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

    /// What it costs to have a kernel's short vectors as one register for each component: consecutive ones
    /// must be transposed, and the components may spill.
    pub(crate) fn turning(&self, weights: &Weights, cost: &Cost, target: Target) -> f32 {
        const FOR_A_COMPONENT: f32 = 2.5;
        let (func, flow) = (&self.source.func, &self.source.flow);
        let of_access = |&value: &Value| {
            let (Op::Load(_) | Op::Store(_), args) = (func[value].op, &func[value].args) else {
                return 0.0;
            };
            let ty = func.ty(*args.get(1).unwrap_or(&value));
            let is_turned = ty.is_vector() && self.stride(args[0]) == Some(ty.bytes() as i64);
            // Bytes come apart by shifts, and halves by many shuffles.
            let each = [0.4, 2.0, 1.0][ty.scalar.bytes().ilog2().min(2) as usize];
            let is_apart = ty.is_vector() && self.stride(args[0]) != Some(0);
            match () {
                _ if is_turned => each * FOR_A_COMPONENT * f32::from(ty.lanes),
                // The moves of far lanes have been counted, but not that halves must then be packed.
                _ if is_apart && ty.scalar == Scalar::F16 => FOR_A_COMPONENT * f32::from(ty.lanes),
                _ => 0.0,
            }
        };
        let weight = |block: Block| weights.of_block(func, &flow.loops, block);
        let warm = flow.order.iter().filter(|&&block| !func[block].cold);
        let turns = warm.map(|&it| weight(it) * func[it].insts.iter().map(of_access).sum::<f32>());
        let blocks = cost.hottest.map_or(&flow.order, |index| &flow.loops.list[index].blocks);
        let spilled = (self.pressure(blocks) - f32::from(target.registers())).max(0.0);
        turns.sum::<f32>() + 2.0 * spilled * weight(blocks[0])
    }

    /// Whether a good part of these blocks is arithmetic on floats that all lanes share. That is a long
    /// chain, such as a maths function's, and more lanes wait for it less often.
    fn computes_much_once(&self, blocks: &[Block]) -> bool {
        const LEAST: usize = 32;
        let func = &self.source.func;
        let insts = || blocks.iter().filter(|&&it| !func[it].cold).flat_map(|&it| &func[it].insts);
        let is_shared = |&&inst: &&Value| {
            let computes = func[inst].op.is_lanewise() && func.ty(inst).scalar.is_float();
            computes && self.shapes.of(inst) == Shape::Uniform
        };
        insts().filter(is_shared).count() >= LEAST.max(insts().count() / 5)
    }

    /// How many registers each value should have: 1, 2 or 4. More hide the latency of dependent
    /// operations, until they spill.
    pub(crate) fn registers_per_value(&self, cost: &Cost, target: Target) -> u16 {
        let flow = &self.source.flow;
        let blocks = cost.hottest.map_or(&flow.order, |index| &flow.loops.list[index].blocks);
        let is_uneven = cost.hottest.is_some_and(|index| self.shapes.schedule.uneven[index]);
        let waits = cost.chased + cost.hidden > 0.25 * cost.total;
        // Transposing gives the core enough to do, and each row takes a way of the cache.
        let much = if cost.hottest.is_some() { 0.1 } else { 0.3 };
        match self.pressure(blocks) * 16.0 / f32::from(target.registers()) {
            _ if self.is_mostly_small(blocks) && cost.transposed < 0.5 * cost.total => 4,
            _ if cost.transposed > much * cost.total => 1,
            // More lanes have more loads under way, and mispredict less often. That is worth some spills.
            ..=7.0 if waits && cost.chased > 0.0 => 4,
            ..=16.0 if waits => 2,
            ..=5.0 if !is_uneven && cost.scattered.total < 0.5 * cost.total => 4,
            ..=13.0 => 2,
            _ if cost.hottest.is_some() && self.computes_much_once(blocks) => 2,
            _ => 1,
        }
    }
}

/// Whether a vector has a few numbers at its start, and nothing after them.
fn is_padded(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    let origin = if inst.op == Op::Cast(Cast::Bits) { &func[inst.args[0]] } else { inst };
    origin.op == Op::Build && func[origin.args[origin.args.len() / 2]].op == Op::Undef
}

/// The cycles from an instruction's operands to its result.
fn latency(op: Op) -> f32 {
    match op {
        Op::Binary(Binary::FDiv | Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU) => {
            12.0
        }
        Op::Unary(Unary::Sqrt) => 14.0,
        Op::Load(_) => 5.0,
        Op::Fma | Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul) => 4.0,
        Op::Binary(Binary::Mul | Binary::MulHiS | Binary::MulHiU) => 3.0,
        Op::Index(_) | Op::Extract(_) | Op::Build => 0.0,
        _ => 1.0,
    }
}
