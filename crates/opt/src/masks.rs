//! Masks that are known before a launch, as where a work-group is one vector and tests its local ids.
//! The IR has no constant for those, so they stay comparisons of constants.

use ferrocl_ir::{Binary, Function, Inst, Op, Scalar, Unary, eval};

/// A bit for each lane that a mask has, if it follows from constants.
pub fn known_mask(func: &Function, mask: &Inst) -> Option<u64> {
    const DEPTH: u32 = 4;
    let is_mask = mask.ty.scalar == Scalar::Bool && (2..64).contains(&mask.ty.lanes);
    is_mask.then(|| within(func, mask, DEPTH))?
}

fn within(func: &Function, mask: &Inst, depth: u32) -> Option<u64> {
    let all = (1 << mask.ty.lanes) - 1;
    let of = |at: usize| within(func, &func[mask.args[at]], depth.checked_sub(1)?);
    match (mask.op, &mask.args[..]) {
        (Op::Const(truth), _) => Some(truth * all),
        (Op::Unary(Unary::Not), _) => Some(of(0)? ^ all),
        (Op::Binary(Binary::And), _) => Some(of(0)? & of(1)?),
        (Op::Binary(Binary::Or), _) => Some(of(0)? | of(1)?),
        (Op::Cmp(_), &[a, b]) if func.ty(a).scalar.is_int() => {
            let pairs = func.constant_lanes(a)?.zip(func.constant_lanes(b)?).enumerate();
            let truth = |(lane, (x, y))| {
                Some(eval::lane(mask.op, func.ty(a).scalar, Scalar::Bool, &[x, y])? << lane)
            };
            pairs.map(truth).sum()
        }
        _ => None,
    }
}
