//! Reads before an atomic operation that may well change nothing.
//!
//! A locked instruction takes its cache line from all other cores and holds up later loads, even if it
//! writes back what was there. Claims on a taken slot and new extremes mostly do. An operation that
//! would change nothing is as good as a load, which is all that a failed compare-and-exchange is.

use ferrocl_ir::{AtomicOp, Cond, Function, Mem, Op, Order, Space, Type};
use ferrocl_opt::{if_else, rewrite};

/// Loops that may wait must have their yields already.
pub(crate) fn peek_before_atomics(func: &mut Function) {
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let Op::Atomic(op, order, scope) = inst.op else { return None };
        let is_likely_idle = match op {
            // A retry expects what it has just read.
            AtomicOp::CompareExchange => b.func.as_const(inst.args[1]).is_some(),
            AtomicOp::And | AtomicOp::Or | AtomicOp::MinS | AtomicOp::MinU => {
                order == Order::Relaxed
            }
            AtomicOp::MaxS | AtomicOp::MaxU => order == Order::Relaxed,
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange | AtomicOp::Xor => false,
            AtomicOp::Add | AtomicOp::Sub | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => {
                false
            }
        };
        if !is_likely_idle || b.ty(inst.args[0]) != Type::ptr(Space::Global) {
            return None;
        }
        let read = match order {
            // Lanes do this one together.
            Order::Relaxed => {
                Op::Load(Mem { volatile: true, ..Mem::aligned(inst.ty.bytes() as u16) })
            }
            Order::Sequential => Op::Atomic(AtomicOp::Load, order, scope),
            Order::Acquire | Order::Release | Order::AcquireRelease => {
                Op::Atomic(AtomicOp::Load, Order::Acquire, scope)
            }
        };
        let seen = b.emit(read, inst.ty, &inst.args[..1]);
        let changes = match op.arithmetic() {
            Some(arithmetic) => {
                let new = b.binary(arithmetic, seen, inst.args[1]);
                b.cmp(Cond::Ne, new, seen)
            }
            None => b.cmp(Cond::Eq, seen, inst.args[1]),
        };
        Some(if_else(b, changes, false, |b| b.emit(inst.op, inst.ty, &inst.args), |_| seen))
    });
}
