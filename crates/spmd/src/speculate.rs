//! Adds quick paths to vectorised code for what is usually true but could not be proved: that a mask
//! has every lane, or that a gather's lanes are neighbours.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cond, Function, Mem, Op, Scalar, Table, Terminator, Type, Unary,
    Value,
};
use ferrocl_opt::pass::DEAD;
use ferrocl_opt::{Copier, Facts, Loops, if_else, rewrite, seal};

/// Copies the code behind each test for any lane, for when all lanes are there. The copy needs no
/// masks, and a comparison of ids with a bound is then made once, on scalars. Only copies are
/// searched for inner tests, so the code grows with the depth of nesting and not exponentially.
pub(crate) fn speculate_on_masks(func: &mut Function) {
    const ROUNDS: usize = 3;
    let mut room = 2 * func.size().min(2000) + 500;
    split_masked_headers(func);
    let mut searched = func.blocks.side(true);
    for _ in 0..ROUNDS {
        let cfg = Cfg::new(func);
        let guards = find_guards(func, &cfg, &searched, &mut room);
        if guards.is_empty() {
            return;
        }
        seal(func, &cfg, &guards.iter().map(|guard| &guard.region[..]).collect::<Vec<_>>());
        searched = Table::default();
        for guard in guards {
            for copy in add_full_path(func, &guard) {
                *searched.entry(copy) = true;
            }
        }
    }
}

/// An edge into code that runs if any lane of a mask has the wanted value.
struct Guard {
    block: Block,

    wanted: bool,
    /// That code, starting with the edge's target.
    region: Vec<Block>,
}

/// A loop that tests its mask at the bottom has no branch into its body. This gives it a jump.
fn split_masked_headers(func: &mut Function) {
    for found in Loops::new(func, &Cfg::new(func)).list {
        if own_mask(func, found.header, found.header).is_some() {
            let body = func.add_block();
            let header = &mut func[found.header];
            let insts = mem::take(&mut header.insts);
            let (term, cold) =
                (mem::replace(&mut header.term, Terminator::Jump(body.into())), header.cold);
            (func[body].insts, func[body].term, func[body].cold) = (insts, term, cold);
        }
    }
}

/// The parameter of a loop's header that masks an access in `body`.
fn own_mask(func: &Function, header: Block, body: Block) -> Option<Value> {
    let masked = func[body].insts.iter().filter(|&&inst| pays_for_mask(func, inst));
    masked
        .filter_map(|&inst| func[inst].args.last().copied())
        .find(|mask| func[header].params.contains(mask))
}

fn find_guards(
    func: &Function,
    cfg: &Cfg,
    searched: &Table<Block, bool>,
    room: &mut usize,
) -> Vec<Guard> {
    let (order, loops) = (cfg.dominator_order(), Loops::new(func, cfg));
    let mut guards = Vec::new();
    let mut is_taken = func.blocks.side(false);
    for (position, &body) in order.iter().enumerate() {
        let [block] = *cfg.preds(body) else { continue };
        if is_taken[block] || searched.get(body) != Some(&true) || func[body].cold {
            continue;
        }
        let wanted = func[block].term.edges()[0].to == body;
        let region: Vec<Block> = match (&func[block].term, loops.headed_by(block)) {
            (&Terminator::Branch(test, _), _)
                if func[test].op == if wanted { Op::Any } else { Op::All } =>
            {
                let dominated =
                    order[position..].iter().copied().take_while(|&at| cfg.dominates(body, at));
                dominated.take(*room).collect()
            }
            (Terminator::Jump(_), Some(index)) if own_mask(func, block, body).is_some() => {
                loops.list[index].blocks[1..].to_vec()
            }
            _ => continue,
        };
        let insts = || region.iter().flat_map(|&block| &func[block].insts);
        let size = insts().count() + region.len();
        if size < *room && insts().any(|&inst| pays_for_mask(func, inst)) {
            *room -= size;
            region.iter().for_each(|&block| is_taken[block] = true);
            guards.push(Guard { block, wanted, region });
        }
    }
    guards
}

fn pays_for_mask(func: &Function, inst: Value) -> bool {
    match func[inst].op {
        Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) => {
            func[inst].args.last().is_some_and(|&last| func.ty(last).scalar == Scalar::Bool)
        }
        op => op == Op::MaskBits,
    }
}

/// Gives the blocks of the copy.
fn add_full_path(func: &mut Function, guard: &Guard) -> Vec<Block> {
    /// Each term of a mask that is tested by itself has to stay alive until here.
    const MAX_TERMS: usize = 8;

    let partial = func.add_block();
    let term = mem::take(&mut func[guard.block].term);
    let mut into = term.edges()[usize::from(!guard.wanted)].clone();
    let tested = term.operand().map(|test| func[test].args[0]);
    let mask = tested.or_else(|| own_mask(func, guard.block, into.to)).expect("a guard has a mask");
    func[partial].term = term;

    let mut copier = Copier::default();
    let mut b = Builder::new(func, guard.block);
    b.loc = b.func[mask].loc;
    let mut work = vec![(mask, guard.wanted)];
    while let Some((mask, wanted)) = work.pop() {
        let inst = b.func[mask].clone();
        if copier.values.insert(mask, b.int(inst.ty, wanted.into())).is_some() {
            continue;
        }
        let conditions: Args = match (inst.op, wanted) {
            (Op::Unary(Unary::Not), _) => {
                work.push((inst.args[0], !wanted));
                continue;
            }
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false)
                if copier.values.len() <= MAX_TERMS =>
            {
                work.extend(inst.args.iter().map(|&part| (part, wanted)));
                continue;
            }
            _ => compare_ends(&mut b, mask, wanted).unwrap_or_else(|| {
                let mask = if wanted { mask } else { b.unary(Unary::Not, mask) };
                [b.emit(Op::All, Type::BOOL, &[mask])].into_iter().collect()
            }),
        };
        for condition in conditions {
            let next = b.func.add_block();
            b.branch(condition, next, partial);
            b.block = next;
        }
    }
    copier.copy(b.func, None, &guard.region);
    into.to = copier.blocks[&into.to];
    b.terminate(Terminator::Jump(into));
    guard.region.iter().map(|block| copier.blocks[block]).collect()
}

/// Scalar conditions that together prove a comparison of evenly rising 32-bit lanes for all of them.
pub(crate) fn compare_ends(b: &mut Builder<'_>, mask: Value, wanted: bool) -> Option<Args> {
    let inst = b.func[mask].clone();
    let (signed, strict) = match inst.op {
        // Modulo 2^32, no lane is farther above the first than the rise.
        Op::Cmp(cond @ (Cond::Eq | Cond::Ne)) if wanted == (cond == Cond::Ne) => {
            let (x, y) = (as_ramp(b, inst.args[0])?, as_ramp(b, inst.args[1])?);
            let ((first, rise), (bound, 0)) = (if x.1 > 0 { (x, y) } else { (y, x) }) else {
                return None;
            };
            let (distance, rise) = (b.binary(Binary::Sub, bound, first), b.int(Type::I32, rise));
            return Some(Args::from_slice(&[b.cmp(Cond::LtU, rise, distance)]));
        }
        Op::Cmp(cond @ (Cond::LtS | Cond::LeS | Cond::LtU | Cond::LeU)) => {
            (matches!(cond, Cond::LtS | Cond::LeS), matches!(cond, Cond::LtS | Cond::LtU) == wanted)
        }
        _ => return None,
    };
    let (low, high) =
        if wanted { (inst.args[0], inst.args[1]) } else { (inst.args[1], inst.args[0]) };
    let ((low, low_rise), (high, high_rise)) = (as_ramp(b, low)?, as_ramp(b, high)?);
    let [low, wide] = [low, high].map(|first| b.resize(first, Scalar::I64, signed));
    let greatest = b.binary_imm(Binary::Add, low, low_rise);
    let mut conditions =
        Args::from_slice(&[b.cmp(if strict { Cond::LtS } else { Cond::LeS }, greatest, wide)]);
    if high_rise > 0 {
        let (cond, max) =
            if signed { (Cond::LeS, i32::MAX.into()) } else { (Cond::LeU, i64::from(u32::MAX)) };
        conditions.push(b.cmp_imm(cond, high, max - high_rise));
    }
    Some(conditions)
}

/// An `i32` that no lane is below unless it wraps, and how far above it the greatest is.
fn as_ramp(b: &mut Builder<'_>, vector: Value) -> Option<(Value, i64)> {
    let inst = b.func[vector].clone();
    match (inst.op, &inst.args[..]) {
        _ if inst.ty.scalar != Scalar::I32 => None,
        (Op::Splat | Op::Const(_), _) => Some((b.extract(vector, 0), 0)),
        (Op::Binary(Binary::Add), &[x, y]) => {
            let (first, steps) = if b.func[x].op == Op::Splat { (x, y) } else { (y, x) };
            let is_ramp = b.func[first].op == Op::Splat && b.func[steps].op == Op::Build;
            let mut rises =
                b.func[steps].args.iter().map(|&lane| b.func.as_signed(lane).filter(|&n| n >= 0));
            let rise = rises.try_fold(0, |most, rise| Some(rise?.max(most))).filter(|_| is_ramp)?;
            Some((b.extract(first, 0), rise))
        }
        _ => None,
    }
}

/// Tests at run time whether the lanes of a gather or scatter are consecutive, or for a quotient all
/// the same, if its indices are computed from ids in a way that often makes them so.
pub(crate) fn speculate_on_addresses(func: &mut Function) {
    let mut has_copies = false;
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let (Op::Gather(scale, mem) | Op::Scatter(scale, mem)) = inst.op else { return None };
        let is_gather = matches!(inst.op, Op::Gather(..));
        let (base, index) = (inst.args[0], inst.args[1]);
        let data = if is_gather { inst.ty } else { b.ty(inst.args[2]) };
        if b.ty(index) != data.of(Scalar::I32)
            || scale != data.scalar.bytes() as i64
            || mem.volatile
        {
            return None;
        }
        let varying = without_uniform_terms(b.func, index);
        let is_guess = b.func[index].op != Op::Build;
        let step = likely_step(b.func, varying, 6)
            .filter(|&step| is_guess && (step == 1 || (step == 0 && is_gather)))?;

        let unclamped = if step == 1 { as_unclamped(b, index, CLAMP_DEPTH) } else { None };
        let (first, rises_evenly) = unclamped.unwrap_or_else(|| {
            let steps: Args =
                (0..data.lanes).map(|lane| b.int(Type::I32, i64::from(lane) * step)).collect();
            let (steps, first) = (b.build(&steps), b.extract(varying, 0));
            let first = b.splat(first, data.lanes);
            let expected = b.binary(Binary::Add, first, steps);
            let as_expected = b.cmp(Cond::Eq, varying, expected);
            let rises_evenly = b.emit(Op::All, Type::BOOL, &[as_expected]);
            (b.extract(index, 0), rises_evenly)
        });
        let stays_in_range =
            b.cmp_imm(Cond::LeS, first, i64::from(i32::MAX) - i64::from(data.lanes));
        let holds = b.binary(Binary::And, rises_evenly, stays_in_range);
        let quick = |b: &mut Builder<'_>| {
            let first = b.resize(first, Scalar::I64, true);
            let mut args = Args::from_slice(&inst.args[1..]);
            args[0] = b.index(base, first, scale);
            access(b, is_gather, step, mem, inst.ty, &args)
        };
        let slow = |b: &mut Builder<'_>| {
            let mut args = inst.args.clone();
            if unclamped.is_some() {
                args[1] = computed_again(b, index);
            }
            b.emit(inst.op, inst.ty, &args)
        };
        has_copies |= unclamped.is_some();
        Some(if_else(b, holds, false, quick, slow))
    });
    // Or else the copies would be taken for repetitions.
    if has_copies {
        (DEAD.body)(func, &Facts::default());
    }
}

/// The most sums and clamps that are looked through.
const CLAMP_DEPTH: u32 = 6;

/// For indices that are ids but for clamps: the first, and a scalar test that no clamp bites. Where
/// the first and the last lane are natural numbers, all are in order, with or without a sign.
fn as_unclamped(b: &mut Builder<'_>, index: Value, depth: u32) -> Option<(Value, Value)> {
    let inst = b.func[index].clone();
    let (Op::Binary(op), &[x, y]) = (inst.op, &inst.args[..]) else {
        let counts = b.func.constant_lanes(index)?.eq(0..inst.ty.lanes.into());
        return counts.then(|| (b.int(Type::I32, 0), b.int(Type::BOOL, 1)));
    };
    let (inner, bound) = if is_uniform(b.func, x) && op.commutes() { (y, x) } else { (x, y) };
    let bound = is_uniform(b.func, bound).then(|| b.extract(bound, 0))?;
    let (first, holds) = as_unclamped(b, inner, depth.checked_sub(1)?)?;
    let last = b.binary_imm(Binary::Add, first, i64::from(inst.ty.lanes) - 1);
    let is_within = match op {
        Binary::Add => return Some((b.binary(op, first, bound), holds)),
        Binary::MinS => b.cmp(Cond::LeS, last, bound),
        Binary::MinU => b.cmp(Cond::LeU, last, bound),
        Binary::MaxS => b.cmp(Cond::LeS, bound, first),
        Binary::MaxU => b.cmp(Cond::LeU, bound, first),
        _ => return None,
    };
    let is_natural = b.cmp_imm(Cond::LeU, first, i64::from(i32::MAX) - i64::from(inst.ty.lanes));
    let holds =
        [is_natural, is_within].into_iter().fold(holds, |all, it| b.binary(Binary::And, all, it));
    Some((first, holds))
}

/// A copy of such indices, so that the quick path need not compute them.
fn computed_again(b: &mut Builder<'_>, index: Value) -> Value {
    let inst = b.func[index].clone();
    let Op::Binary(_) = inst.op else { return index };
    let args: Args = inst.args.iter().map(|&arg| computed_again(b, arg)).collect();
    b.emit(inst.op, inst.ty, &args)
}

fn access(
    b: &mut Builder<'_>,
    is_load: bool,
    step: i64,
    mem: Mem,
    ty: Type,
    args: &[Value],
) -> Value {
    if step == 0 {
        let one = b.emit(Op::Load(mem), ty.lane(), &args[..1]);
        return b.splat(one, ty.lanes);
    }
    b.emit(if is_load { Op::Load(mem) } else { Op::Store(mem) }, ty, args)
}

fn is_uniform(func: &Function, value: Value) -> bool {
    matches!(func[value].op, Op::Splat | Op::Const(_))
}

fn without_uniform_terms(func: &Function, mut value: Value) -> Value {
    while let (Op::Binary(Binary::Add), &[a, b]) = (func[value].op, &func[value].args[..])
        && is_uniform(func, a) != is_uniform(func, b)
    {
        value = if is_uniform(func, a) { b } else { a };
    }
    value
}

/// By how much a vector is likely to rise from lane to lane.
fn likely_step(func: &Function, value: Value, depth: u32) -> Option<i64> {
    let inst = &func[value];
    let of = |index: usize| likely_step(func, inst.args[index], depth.checked_sub(1)?);
    let is_fixed = |index: usize| is_uniform(func, inst.args[index]);
    match inst.op {
        Op::Splat | Op::Const(_) => Some(0),
        Op::Build => func.as_signed(inst.args[1])?.checked_sub(func.as_signed(inst.args[0])?),
        Op::Binary(Binary::Add | Binary::Or | Binary::Xor) => of(0)?.checked_add(of(1)?),
        Op::Binary(Binary::Sub) => of(0)?.checked_sub(of(1)?),
        Op::Binary(Binary::Mul | Binary::Shl) => (of(0)? == 0 && of(1)? == 0).then_some(0),
        Op::Binary(Binary::ShrS | Binary::ShrU)
            if func.as_const(inst.args[1]).is_some_and(|n| n < 4) =>
        {
            None
        }
        Op::Binary(Binary::ShrS | Binary::ShrU | Binary::DivS | Binary::DivU) if is_fixed(1) => {
            of(0).map(|_| 0)
        }
        // Clamping and wrapping leave most lanes as they were.
        Op::Binary(Binary::RemS | Binary::RemU) if is_fixed(1) => of(0),
        Op::Binary(Binary::And | Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU) => {
            Some(of(0)?.max(of(1)?))
        }
        Op::Select => Some(of(1)?.max(of(2)?)),
        Op::Cast(_) if func.ty(inst.args[0]).scalar.is_int() => of(0),
        _ => None,
    }
}
