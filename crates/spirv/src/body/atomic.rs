//! Atomic operations, barriers and fences.
//!
//! Producers give the atomic functions and the fences of OpenCL C 1.x the scope of a work-group, and
//! no order. Programs rely on more, and get it from source, so they get it here too: scopes reach at
//! least across the device, and exchanges order other accesses.

use clc_frontend::builtin::{ENUMERATORS, Pointee, Pointer, Ty};
use ferrocl_ir::{self as ir, AtomicOp, Op as IrOp, Order, Space, Value};
use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::builtin::Sign::{self, Signed, Unsigned};
use super::builtin::{Arg, number};
use super::{Body, Emit};
use crate::error::{Problem, Result};
use crate::words::{Id, Inst};

const LOCAL_MEM_FENCE: i64 = 1;
const GLOBAL_MEM_FENCE: i64 = 2;
const IMAGE_MEM_FENCE: i64 = 4;

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::AtomicLoad => |body, inst| access(body, inst, "load", Signed),
        Op::AtomicStore => |body, inst| access(body, inst, "store", Signed),
        Op::AtomicExchange => |body, inst| access(body, inst, "exchange", Signed),
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => {
            |body, inst| access(body, inst, "fetch_add", Signed)
        }
        Op::AtomicISub | Op::AtomicIDecrement => {
            |body, inst| access(body, inst, "fetch_sub", Signed)
        }
        Op::AtomicSMin | Op::AtomicFMinEXT => |body, inst| access(body, inst, "fetch_min", Signed),
        Op::AtomicSMax | Op::AtomicFMaxEXT => |body, inst| access(body, inst, "fetch_max", Signed),
        Op::AtomicUMin => |body, inst| access(body, inst, "fetch_min", Unsigned),
        Op::AtomicUMax => |body, inst| access(body, inst, "fetch_max", Unsigned),
        Op::AtomicAnd => |body, inst| access(body, inst, "fetch_and", Signed),
        Op::AtomicOr => |body, inst| access(body, inst, "fetch_or", Signed),
        Op::AtomicXor => |body, inst| access(body, inst, "fetch_xor", Signed),
        Op::AtomicFlagTestAndSet => |body, inst| access(body, inst, "flag_test_and_set", Signed),
        Op::AtomicFlagClear => |body, inst| access(body, inst, "flag_clear", Signed),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => compare_exchange,
        Op::ControlBarrier => |body, inst| {
            let [execution, scope, semantics] = inst.take()?;
            let name = format!("{}_barrier", body.group(execution)?);
            let flags = fence_flags(body, semantics);
            let args = [body.literal(flags), scope_arg(body, scope, Scope::Subgroup)];
            body.builtin(inst, &name, &args)
        },
        Op::MemoryBarrier => |body, inst| {
            let [scope, semantics] = inst.take()?;
            let flags = fence_flags(body, semantics);
            let least = if flags == LOCAL_MEM_FENCE { Scope::Subgroup } else { Scope::Device };
            let order = match order_of(body, semantics) {
                Order::Relaxed => Order::AcquireRelease,
                order => order,
            };
            let args = [body.literal(flags), order_arg(body, order), scope_arg(body, scope, least)];
            body.builtin(inst, "atomic_work_item_fence", &args)
        },
        _ => return None,
    })
}

/// Semantics that are not constant are the strongest.
fn semantics_of(body: &Body<'_, '_>, id: Id) -> MemorySemantics {
    MemorySemantics::from_bits_retain(body.unit.integer(id).map_or(u32::MAX, |bits| bits as u32))
}

fn fence_flags(body: &Body<'_, '_>, semantics: Id) -> i64 {
    let memories = [
        (MemorySemantics::WORKGROUP_MEMORY, LOCAL_MEM_FENCE),
        (MemorySemantics::CROSS_WORKGROUP_MEMORY, GLOBAL_MEM_FENCE),
        (MemorySemantics::IMAGE_MEMORY, IMAGE_MEM_FENCE),
    ];
    let semantics = semantics_of(body, semantics);
    memories.iter().filter(|(memory, _)| semantics.contains(*memory)).map(|(_, flag)| flag).sum()
}

fn order_of(body: &Body<'_, '_>, semantics: Id) -> Order {
    let orders = [
        (MemorySemantics::SEQUENTIALLY_CONSISTENT, Order::Sequential),
        (MemorySemantics::ACQUIRE_RELEASE, Order::AcquireRelease),
        (MemorySemantics::ACQUIRE | MemorySemantics::RELEASE, Order::AcquireRelease),
        (MemorySemantics::ACQUIRE, Order::Acquire),
        (MemorySemantics::RELEASE, Order::Release),
    ];
    let semantics = semantics_of(body, semantics);
    orders
        .iter()
        .find(|(bits, _)| semantics.contains(*bits))
        .map_or(Order::Relaxed, |&(_, order)| order)
}

/// The scope that an operand names, or `least` if that is wider.
fn scope_of(body: &Body<'_, '_>, id: Id, least: Scope) -> ir::Scope {
    // Wider scopes have lower numbers.
    match Scope::from_u32(body.unit.integer(id).unwrap_or(0).min(least as u64) as u32) {
        Some(Scope::Subgroup) => ir::Scope::SubGroup,
        Some(Scope::Workgroup) => ir::Scope::WorkGroup,
        Some(Scope::Device) => ir::Scope::Device,
        _ => ir::Scope::System,
    }
}

fn enumerator(body: &mut Body<'_, '_>, prefix: &str, word: &str) -> Arg {
    let found = ENUMERATORS.iter().find(|(name, _)| name.strip_prefix(prefix) == Some(word));
    body.literal(found.expect("the IR names orders and scopes as OpenCL C does").1)
}

fn order_arg(body: &mut Body<'_, '_>, order: Order) -> Arg {
    enumerator(body, "memory_order_", order.name())
}

fn scope_arg(body: &mut Body<'_, '_>, id: Id, least: Scope) -> Arg {
    let scope = scope_of(body, id, least);
    enumerator(
        body,
        "memory_scope_",
        if scope == ir::Scope::System { "all_devices" } else { scope.name() },
    )
}

fn access(body: &mut Body<'_, '_>, inst: &Inst<'_>, function: &str, sign: Sign) -> Result<Value> {
    let ([pointer, scope, semantics], values) = inst.split()?;
    let (address, pointee) = body.pointer(pointer)?;
    let space = body.ty(address).scalar.space().ok_or(Problem::Expected(pointer, "a pointer"))?;
    let atomic = Pointee::Atomic(number(pointee.ir().scalar, sign));
    let mut args = vec![(Ty::Pointer(Pointer::new(space, atomic)), address)];
    args.extend(body.args(values, sign)?);
    if matches!(inst.op, Op::AtomicIIncrement | Op::AtomicIDecrement) {
        args.push(body.literal(1));
    }
    let order = match order_of(body, semantics) {
        Order::Relaxed if inst.op == Op::AtomicExchange => Order::AcquireRelease,
        order => order,
    };
    args.extend([order_arg(body, order), scope_arg(body, scope, Scope::Device)]);
    body.builtin(inst, &format!("atomic_{function}_explicit"), &args)
}

/// OpenCL C has no function that takes an order and returns the old value.
fn compare_exchange(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let [pointer, scope, equal, unequal, desired, expected] = inst.take()?;
    let (address, ty) = (body.pointer(pointer)?.0, body.result(inst)?.ir());
    let order = match [equal, unequal].map(|id| order_of(body, id)).contains(&Order::Sequential) {
        true => Order::Sequential,
        false => Order::AcquireRelease,
    };
    let scope = match body.ty(address).scalar.space() {
        Some(Space::Local) => ir::Scope::WorkGroup,
        _ => scope_of(body, scope, Scope::Device),
    };
    let (expected, desired) = (body.value(expected)?, body.value(desired)?);
    let [expected, desired] = [expected, desired].map(|value| body.bits(value, ty.as_int()));
    let op = IrOp::Atomic(AtomicOp::CompareExchange, order, scope);
    let old = body.emit(op, ty.as_int(), &[address, expected, desired]);
    Ok(body.bits(old, ty))
}
