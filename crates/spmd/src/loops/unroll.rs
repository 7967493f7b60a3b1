//! Unrolls the loops in which each work-item walks along a row of its own.
//!
//! A vector of work-items must gather there. With several passes side by side, each lane's elements
//! are neighbours, and [`crate::join`] makes one access of them.

use ferrocl_ir::{Args, Builder, Function, Op, Value};

use super::linear::Linear;
use super::{Counted, Front};
use crate::join::LONGEST;

const MAX_PASSES: u64 = 8;
const MAX_SIZE: u64 = 300;

/// Unrolls an innermost loop if that brings accesses together whose pointers are `scattered`. Gives
/// the front loop, and the passes in each of its rounds.
pub(crate) fn unroll_rows(
    func: &mut Function,
    counted: &Counted,
    is_scattered: impl Fn(Value) -> bool,
) -> Option<(Front, u16)> {
    let is_plain = |inst: Value| match func[inst].op {
        Op::Load(mem) | Op::Store(mem) => !mem.volatile,
        op => op.is_pure(),
    };
    // Only accesses in one block are joined.
    if counted.certain != counted.blocks || !counted.insts(func).all(is_plain) {
        return None;
    }
    let wanted = |inst: Value| {
        let &pointer = func[inst].args.first().filter(|_| !func[inst].op.is_pure())?;
        let stride = Linear::of(func, counted, pointer)?.stride(func, counted)?.unsigned_abs();
        let is_dense = stride.is_power_of_two() && u64::from(stride) < LONGEST;
        let size = func.ty(*func[inst].args.get(1).unwrap_or(&inst)).bytes();
        (is_dense && 2 * size >= stride.into() && is_scattered(pointer))
            .then(|| LONGEST / u64::from(stride))
    };
    let room = MAX_SIZE / counted.insts(func).count().max(1) as u64;
    let passes = counted.insts(func).filter_map(wanted).max()?.min(MAX_PASSES).min(room);
    let passes = 1 << passes.checked_ilog2().filter(|&log| log > 0)?;

    let starts: Args = counted.params.iter().map(|carried| carried.start).collect();
    let front = counted.add_front(func, passes, &starts, None);
    let first = (0..passes)
        .fold(front.end, |next, _| counted.copy_pass(func, next).blocks[&counted.header]);
    Builder::new(func, front.round).jump(first, &front.params);
    Builder::new(func, front.after).jump(counted.header, &front.params);
    let nexts = func[front.end].params.clone();
    front.go_round(&mut Builder::new(func, front.end), &nexts);
    Some((front, passes))
}
