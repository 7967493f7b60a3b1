//! Tries a kernel on its own vectors: in [pairs](crate::pairs), or as they are.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Args, Cast, Function, Op, Space, Value};
use ferrocl_opt::{Facts, Loops, clean};

use super::Leeway;
use crate::Lanes;
use crate::interleave::Interleaving;
use crate::pairs::{Pair, pair_halves};
use crate::shape::Shape;
use crate::survey::{Survey, Weights};
use crate::widen::Source;

/// Puts a kernel's shortest vectors into longer ones, with a neighbour's if the two can stay together.
pub(super) fn in_pairs(func: &Function, facts: &Facts<'_>, leeway: &Leeway) -> (Function, Lanes) {
    let (mut func, dim) = (func.clone(), leeway.lanes.dim);
    Source::normalise(&mut func, Lanes::SCALAR);
    let weights = Weights::of(&mut func, leeway.is_few);
    let cfg = Cfg::new(&func);
    let loops = Loops::new(&func, &cfg);
    let time = |&block: &_| weights.of_block(&func, &loops, block) * func[block].insts.len() as f32;
    let hot = cfg.order.iter().copied().max_by(|a, b| time(a).total_cmp(&time(b)));
    let is_even = leeway.is_hot && leeway.interleaves && leeway.multiples[usize::from(dim)] > 1;
    let plan = hot.filter(|_| is_even).and_then(|hot| Interleaving::new(&func, dim, hot));

    let (mut lanes, mut pairs) = (leeway.lanes, Vec::new());
    if let Some(plan) = plan {
        let survey = Survey::new(&func, Lanes { width: 2, ..lanes });
        let (both, copies) = plan.apply(2, 1);
        let pair = |(source, values): (Value, &Args)| Pair {
            values: [values[0], values[1]],
            is_consecutive: is_consecutive(&func, &survey, facts, source),
        };
        pairs = copies.iter().filter(|(_, values)| !values.is_empty()).map(pair).collect();
        (func, lanes.neighbours) = (both, 2);
    }
    let half = lanes.kept.0.expect("only kept vectors are paired");
    pair_halves(&mut func, &pairs, half, facts.target);
    clean(&mut func, facts);
    (func, lanes)
}

/// Whether an instruction is an access whose neighbour's comes just after it.
fn is_consecutive(func: &Function, survey: &Survey, facts: &Facts<'_>, value: Value) -> bool {
    let Some(inst) = func.values.get(value) else { return false };
    let (Op::Load(_) | Op::Store(_), Some(block)) = (inst.op, survey.shapes.homes[value]) else {
        return false;
    };
    let (pointer, size) = (inst.args[0], func.ty(*inst.args.get(1).unwrap_or(&value)).bytes());
    let stride = match survey.shape(pointer, block) {
        // Each of the two has private memory of its own.
        _ if matches!(func.ty(pointer).scalar.space(), Some(Space::Private | Space::Generic)) => {
            None
        }
        Shape::Extended(..) if !facts.is_small(func, pointer) => None,
        shape => shape.stride(),
    };
    stride == Some(size as i64)
}

/// What a function costs whose vectors stay whole.
pub(super) fn cost(func: &Function, weights: &Weights, facts: &Facts<'_>) -> f32 {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    let of_inst = |&value: &Value| {
        let inst = &func[value];
        let registers = inst.ty.bytes().div_ceil(facts.target.register_bytes.into()).max(1) as f32;
        match inst.op {
            _ if inst.ty.is_vector() && inst.args.iter().all(|&it| func.is_constant(it)) => 0.0,
            Op::Cast(Cast::Bits) | Op::Slice(0) => 0.0,
            Op::Build => {
                let defined = inst.args.iter().filter(|&&arg| func[arg].op != Op::Undef);
                // Lanes that come straight from memory have been counted as loads.
                defined
                    .map(|&arg| if matches!(func[arg].op, Op::Load(_)) { 0.5 } else { 1.5 })
                    .sum()
            }
            Op::Extract(_) if facts.kept.has(func.ty(inst.args[0])) => 2.0,
            // Each is a load of its own, which a splat takes in.
            Op::Extract(_) => 0.5,
            Op::Permute if inst.ty.scalar.bits() == 64 => 10.0,
            Op::Index(_) => 0.2,
            Op::Splat => 0.5,
            // Integers have ports of their own.
            op if op.is_pure() && !inst.ty.is_vector() && !inst.ty.scalar.is_float() => 0.5,
            _ => registers,
        }
    };
    let warm = cfg.order.iter().filter(|&&block| !func[block].cold);
    let of_block = |&block: &_| {
        weights.of_block(func, &loops, block) * func[block].insts.iter().map(of_inst).sum::<f32>()
    };
    warm.map(of_block).sum()
}
