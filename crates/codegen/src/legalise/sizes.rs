//! The size of the lanes that hold each value.
//!
//! A number has its own size if its vector then fills a register, and otherwise the size that does.
//!
//! A mask must be as wide as the lanes that it selects, and a comparison makes it as wide as its
//! operands. Between those, masks that meet in logic or in a block's parameter form a *web*. Each web
//! gets the one size that costs least in conversions at its border and in operations within.

use ferrocl_abi::target::Target;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Function, Op, Scalar, Table, Type, Value};
use ferrocl_opt::{Loops, Webs};

const SIZES: [u16; 4] = [32, 64, 16, 8];

/// The bits of the lanes that hold a type; for a mask, the fewest that they can have. Halves are held
/// as `f32`s would be.
pub(super) fn held_bits(ty: Type, target: Target) -> u16 {
    let own = if ty.scalar == Scalar::F16 { 32 } else { ty.scalar.bits() as u16 };
    own.max((8 * target.register_bytes / ty.lanes).clamp(8, 32))
}

/// The size of each mask that is not a comparison.
pub(super) fn mask_bits(func: &Function, cfg: &Cfg, target: Target) -> Table<Value, u16> {
    let is_mask =
        |value: Value| func.ty(value).scalar == Scalar::Bool && func.ty(value).is_vector();
    let is_member = |value: Value| {
        is_mask(value) && !func.is_floating(value) && !matches!(func[value].op, Op::Cmp(_))
    };
    // The size that an instruction gives its mask, or needs it in.
    let demand = |inst: Value| {
        let (own, args) = (func.ty(inst), &func[inst].args);
        let numbers = match func[inst].op {
            Op::Cmp(_) if own.is_vector() => func.ty(args[0]),
            Op::Store(_) if args.len() > 2 => func.ty(args[1]),
            Op::Scatter(..) if args.len() > 3 => func.ty(args[2]),
            _ if own.is_vector() && !is_mask(inst) && args.iter().any(|&it| is_mask(it)) => own,
            _ => return None,
        };
        Some(held_bits(numbers, target))
    };
    let mut sizes = func.values.side(32);
    if func.insts().filter_map(demand).all(|bits| bits == 32) {
        return sizes;
    }

    let loops = Loops::new(func, cfg);
    let (mut webs, mut costs) = (Webs::new(func), func.values.side([0.0f32; SIZES.len()]));
    let mut border = |member: Value, other: u16, weight: f32| {
        for (cost, size) in costs[member].iter_mut().zip(SIZES) {
            *cost += if size == other { 0.0 } else { weight * f32::from(size.max(other)) };
        }
    };
    let mut operations = Vec::new();
    for &block in &cfg.order {
        let weight = loops.weight(func, block);
        let mut feed = |member: Value, operand: Value| match func[operand].op {
            Op::Cmp(_) => demand(operand).into_iter().for_each(|it| border(member, it, weight)),
            _ if is_member(operand) => webs.join(member, operand),
            _ => {}
        };
        for edge in func[block].term.edges() {
            let passed = func[edge.to].params.iter().zip(&edge.args);
            passed.filter(|pair| is_mask(*pair.0)).for_each(|(&param, &arg)| feed(param, arg));
        }
        for &inst in func[block].insts.iter().filter(|&&inst| is_member(inst)) {
            func[inst].args.iter().for_each(|&arg| feed(inst, arg));
            operations.push((inst, weight));
        }
        for &inst in &func[block].insts {
            let mask = func[inst].args.iter().find(|&&arg| is_member(arg));
            if let (Some(&mask), Some(bits)) = (mask, demand(inst)) {
                border(mask, bits, weight);
            }
        }
    }
    for (inst, weight) in operations {
        for (cost, size) in costs[inst].iter_mut().zip(SIZES) {
            *cost += 0.5 * weight * f32::from(size);
        }
    }

    let members = || func.values.ids().filter(|&value| is_member(value));
    let mut totals = costs.side([0.0f32; SIZES.len()]);
    for member in members() {
        let total = &mut totals[webs.root(member)];
        total.iter_mut().zip(costs[member]).for_each(|(total, cost)| *total += cost);
    }
    for member in members() {
        let choices = totals[webs.root(member)].into_iter().zip(SIZES);
        let best = choices.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(32, |(_, size)| size);
        sizes[member] = best.max(held_bits(func.ty(member), target));
    }
    sizes
}
