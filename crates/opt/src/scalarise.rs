//! Splits short vectors into their components.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Args, Binary, Block, Builder, Cast, Function, Kept, Op, Scalar, Type, Value};

use crate::rewrite;

/// Splits arithmetic and block parameters of the vector types that are not kept. Such vectors
/// then occur only where they meet memory, a call or a kept vector: they are taken apart by
/// `Extract` and made by `Build`.
pub(crate) fn scalarise(func: &mut Function, kept: Kept) {
    let splits = |ty: Type| kept.splits(ty);
    split_params(func, &splits);
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let involved = splits(inst.ty) || inst.args.iter().any(|&arg| splits(b.ty(arg)));
        match inst.op {
            Op::Cast(Cast::Bits) if b.ty(inst.args[0]).lanes != inst.ty.lanes => {
                Some(reshape(b, inst.args[0], inst.ty))
            }
            _ if !involved => None,
            Op::Extract(lane) => Some(b.extract(inst.args[0], lane)),
            Op::Splat => Some(b.build(&vec![inst.args[0]; inst.ty.lanes.into()])),
            Op::Insert(at) => {
                let mut lanes = components(b, inst.args[0]);
                lanes[usize::from(at)] = inst.args[1];
                Some(b.build(&lanes))
            }
            op if op.is_lanewise() => {
                let lanes: Args = (0..inst.ty.lanes)
                    .map(|lane| {
                        let args: Args =
                            inst.args.iter().map(|&arg| b.extract(arg, lane)).collect();
                        let result = b.emit(op, inst.ty.lane(), &args);
                        b.func[result].no_wrap = inst.no_wrap;
                        result
                    })
                    .collect();
                Some(b.build(&lanes))
            }
            Op::Load(_) | Op::Store(_) | Op::Build | Op::Call(_) | Op::SubGroup(_) => None,
            op => unreachable!("{op:?} of a vector is not in inlined IR"),
        }
    });
}

fn components(b: &mut Builder<'_>, vector: Value) -> Args {
    (0..b.ty(vector).lanes).map(|lane| b.extract(vector, lane)).collect()
}

/// The same bytes as a type with other lanes, by shifts.
fn reshape(b: &mut Builder<'_>, value: Value, to: Type) -> Value {
    let lanes = components(b, value);
    let lanes = regroup(b, &lanes, to.scalar);
    b.build(&lanes)
}

/// The bytes of these values, which have one type, as values of another lane type. Vectors are
/// regrouped lane by lane.
pub fn regroup(b: &mut Builder<'_>, parts: &[Value], to: Scalar) -> Args {
    let from = b.ty(parts[0]);
    let (old, new) = (from.scalar.bits(), to.bits());
    // Each move of a vector between 64-bit lanes and smaller ones takes shuffles, so few are made.
    if old.max(new) == 64 && old.min(new) < 32 {
        let words = regroup(b, parts, Scalar::I32);
        return regroup(b, &words, to);
    }
    let parts: Args = parts.iter().map(|&part| b.bits(part, from.as_int())).collect();
    let mut lanes = Args::new();
    for group in parts.chunks((new / old).max(1) as usize) {
        for piece in 0..(old / new).max(1) {
            let mut lane = b.binary_imm(Binary::ShrU, group[0], (piece * new).into());
            lane = b.resize(lane, Scalar::int(new), false);
            for (at, &part) in group.iter().enumerate().skip(1) {
                let wide = b.resize(part, Scalar::int(new), false);
                let placed = b.binary_imm(Binary::Shl, wide, at as i64 * i64::from(old));
                lane = b.binary(Binary::Or, lane, placed);
            }
            lanes.push(b.bits(lane, from.of(to)));
        }
    }
    lanes
}

fn split_params(func: &mut Function, splits: &impl Fn(Type) -> bool) {
    let cfg = Cfg::new(func);
    for &block in &cfg.order {
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        for edge in term.edges_mut() {
            for arg in mem::take(&mut edge.args) {
                match splits(b.ty(arg)) {
                    true => edge.args.extend(components(&mut b, arg)),
                    false => edge.args.push(arg),
                }
            }
        }
        b.terminate(term);
    }
    for &block in cfg.order.iter().filter(|&&block| block != Block::ENTRY) {
        for param in mem::take(&mut func[block].params) {
            let ty = func.ty(param);
            if splits(ty) {
                func[param].args =
                    (0..ty.lanes).map(|_| func.add_param(block, ty.lane())).collect();
                func[param].op = Op::Build;
                func[block].insts.insert(0, param);
            } else {
                func[block].params.push(param);
            }
        }
    }
}
