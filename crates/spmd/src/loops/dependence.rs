//! Whether the passes of a round may access memory together.
//!
//! A round does one access for all its passes, and then the next. That turns round two accesses only
//! if the later one in the code belongs to the earlier pass. So each store must miss, across passes,
//! all else that may be in its object. That is proved here, or else tested before each round.

use ferrocl_ir::{Binary, Block, Builder, Cond, Function, Op, Value};
use ferrocl_opt::Facts;

use super::Counted;
use super::linear::Linear;
use crate::reason::Obstacle;

const MAX_ACCESSES: usize = 64;
const MAX_TESTS: usize = 12;

/// Keeps the distances within a round far below 2^31.
const MAX_STRIDE: u32 = 1 << 20;

/// A round may run if a distance between two places is outside these bounds.
#[derive(Clone)]
pub(super) struct Test {
    distance: Linear,
    least: i32,
    greatest: i32,
}

struct Access {
    inst: Value,
    block: Block,
    size: i32,
    /// Its place, and what each pass adds to that.
    path: Option<(Linear, i32)>,
}

/// The tests that rounds of so many passes need, or the access that rules them out.
pub(super) fn find_tests(
    func: &Function,
    facts: &Facts<'_>,
    counted: &Counted,
    passes: u16,
) -> Result<Vec<Test>, (Obstacle, Value)> {
    let mut accesses = Vec::new();
    for &block in &counted.blocks {
        accesses
            .extend(func[block].insts.iter().filter_map(|&it| access(func, counted, block, it)));
    }
    let is_store = |access: &Access| matches!(func[access.inst].op, Op::Store(_));
    let mut tests = Vec::new();
    for (at, later) in accesses.iter().enumerate() {
        let misses_itself = later.path.as_ref().is_some_and(|path| path.1.abs() >= later.size);
        if is_store(later) && (!misses_itself || accesses.len() > MAX_ACCESSES) {
            return Err((Obstacle::Scatters, later.inst));
        }
        for earlier in accesses[..at].iter().filter(|&it| is_store(it) || is_store(later)) {
            let [a, b] = [earlier, later].map(|access| func[access.inst].args[0]);
            if counted.may_share(func, facts, a, b) {
                let failure = (Obstacle::Overlaps, later.inst);
                tests.extend(separate(counted, earlier, later, passes.into()).ok_or(failure)?);
                if tests.len() > MAX_TESTS {
                    return Err(failure);
                }
            }
        }
    }
    Ok(tests)
}

fn access(func: &Function, counted: &Counted, block: Block, inst: Value) -> Option<Access> {
    let data = match func[inst].op {
        Op::Load(_) => inst,
        Op::Store(_) => func[inst].args[1],
        _ => return None,
    };
    let place = Linear::of(func, counted, func[inst].args[0]);
    // An inner loop does an access again for one pass after it has done it for the next.
    let path = place.filter(|_| !counted.nested.contains(&block)).and_then(|place| {
        let stride = place.stride(func, counted).filter(|it| it.unsigned_abs() <= MAX_STRIDE)?;
        Some((place, stride))
    });
    Some(Access { inst, block, size: func.ty(data).bytes() as i32, path })
}

/// The test that two accesses need, if any will do.
fn separate(
    counted: &Counted,
    first: &Access,
    second: &Access,
    passes: i32,
) -> Option<Option<Test>> {
    let ((from, stride), (to, other_stride)) = (first.path.as_ref()?, second.path.as_ref()?);
    let distance = to.clone().minus(from);
    let last = passes - 1;
    let hull = |a: i32, b: i32| (a.min(b), a.max(b));
    let (own, other) = (hull(0, stride * last), hull(0, other_stride * last));
    // The widener chooses the order of the arms of a branch.
    let is_ordered = first.block == second.block
        || [first.block, second.block].iter().any(|block| counted.certain.contains(block));
    // How far the first may get ahead of the second, in the passes that are turned round.
    let ahead = match stride == other_stride && is_ordered {
        true => hull(*stride, stride * last),
        false => (own.0 - other.1, own.1 - other.0),
    };
    let (least, greatest) = (ahead.0 - second.size + 1, ahead.1 + first.size - 1);
    let Some(distance) = distance.as_constant().filter(|_| stride == other_stride) else {
        return Some(Some(Test { distance, least, greatest }));
    };
    let meets = |gap: i32| {
        (1 - second.size..first.size).contains(&distance.wrapping_sub(gap * stride)) && gap != 0
    };
    (!(if is_ordered { 1 } else { -last }..=last).any(meets)).then_some(None)
}

impl Test {
    /// Emits whether it holds, with `current` giving the inductions of the round's first pass.
    pub(super) fn emit(&self, b: &mut Builder<'_>, current: impl Fn(Value) -> Value) -> Value {
        let distance = self.distance.emit(b, current);
        let above = b.binary_imm(Binary::Sub, distance, self.least.into());
        let span = b.int(b.ty(above), (self.greatest - self.least).into());
        b.cmp(Cond::LtU, span, above)
    }
}
