//! Gathers and scatters whose indices and mask are both known. They move just their live lanes.

use ferrocl_ir::{Args, Builder, Function, Op, Scalar, Type, Value};
use ferrocl_opt::{known_mask, rewrite};

pub(super) fn expand_known_accesses(func: &mut Function) {
    if !func.insts().any(|inst| live_indices(func, inst).is_some()) {
        return;
    }
    rewrite(func, |b, value| {
        let (live, inst) = (live_indices(b.func, value)?, b.func[value].clone());
        let (Op::Gather(scale, mem) | Op::Scatter(scale, mem)) = inst.op else { return None };
        let (base, is_gather) = (inst.args[0], matches!(inst.op, Op::Gather(..)));
        let ty = if is_gather { inst.ty } else { b.ty(inst.args[2]) };
        let address = |b: &mut Builder<'_>, index: i64| {
            let index = b.int(Type::I64, index);
            b.index(base, index, scale)
        };
        let start = |&(lane, index): &(u16, i64)| index.wrapping_sub(lane.into());
        let first = start(live.first()?);
        if scale == ty.scalar.bytes() as i64 && live.iter().all(|it| start(it) == first) {
            let mut args = Args::from_slice(&inst.args[1..]);
            args[0] = address(b, first);
            return Some(b.emit(
                if is_gather { Op::Load(mem) } else { Op::Store(mem) },
                inst.ty,
                &args,
            ));
        }
        let mut lanes = vec![b.func.undef(ty.lane()); ty.lanes.into()];
        for (lane, index) in live {
            let at = address(b, index);
            if is_gather {
                lanes[usize::from(lane)] = b.emit(Op::Load(mem), ty.lane(), &[at]);
            } else {
                let own = b.extract(inst.args[2], lane);
                b.emit(Op::Store(mem), Type::VOID, &[at, own]);
            }
        }
        Some(if is_gather { b.build(&lanes) } else { b.func.undef(Type::VOID) })
    });
}

/// The numbers and indices of the live lanes, if each moves one word.
fn live_indices(func: &Function, access: Value) -> Option<Vec<(u16, i64)>> {
    let (ty, index, mask) = match (func[access].op, &func[access].args[..]) {
        (Op::Gather(..), &[_, index, mask]) => (func.ty(access), index, mask),
        (Op::Scatter(..), &[_, index, data, mask]) => (func.ty(data), index, mask),
        _ => return None,
    };
    let is_plain = ty.scalar.bits() >= 32 && func.ty(index) == ty.of(Scalar::I32);
    let indices = func.constant_lanes(index).filter(|_| is_plain)?;
    let bits = known_mask(func, &func[mask])?;
    let lanes = (0..).zip(indices.map(|index| Scalar::I32.signed(index)));
    Some(lanes.filter(|(lane, _)| bits >> lane & 1 != 0).collect())
}
