//! Passes a vector through memory if arithmetic takes most of its lanes one by one.
//!
//! In registers each such lane costs one or two shuffles, which crowd out the arithmetic. From memory
//! it is an operand.

use ferrocl_ir::{Function, Op, Scalar, Type};
use ferrocl_opt::{LaneBuffer, rewrite};
use rustc_hash::FxHashMap;

/// Fewer lanes do not pay for the store's latency.
const MANY: u32 = 6;

pub(crate) fn unpack_through_memory(func: &mut Function) {
    let (use_counts, mut is_operand) = (func.use_counts(), func.values.side(false));
    let mut taken = func.values.side(0);
    for inst in func.insts().filter(|&inst| matches!(func[inst].op, Op::Binary(_) | Op::Fma)) {
        for &lane in &func[inst].args {
            let is_lane = matches!(func[lane].op, Op::Extract(1..)) && use_counts[lane] == 1;
            if is_lane && func.ty(lane).scalar == Scalar::F32 {
                is_operand[lane] = true;
                taken[func[lane].args[0]] += 1;
            }
        }
    }
    if taken.values().all(|&count| count < MANY) {
        return;
    }

    let mut buffers = FxHashMap::default();
    rewrite(func, |b, value| {
        let Op::Extract(lane) = b.func[value].op else { return None };
        let vector = b.func[value].args[0];
        (is_operand[value] && taken.get(vector) >= Some(&MANY)).then(|| {
            let buffer =
                *buffers.entry((b.block, vector)).or_insert_with(|| LaneBuffer::holding(b, vector));
            let lane = b.int(Type::I64, lane.into());
            buffer.get(b, lane)
        })
    });
}
