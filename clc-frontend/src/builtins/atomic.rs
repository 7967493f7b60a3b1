//! Atomic functions: those of OpenCL C 1.x, C11's, and those of `cl_ext_float_atomics`.

use ferrocl_abi::features::Features;
use ferrocl_ir::{AtomicOp, Cond, Op, Order, Scalar, Scope, Space, Type, Unary, Value};

use super::call::{Call, Emit};
use super::overload::Slot::{self, Atomic, Gen, To};
use super::overload::{BOOL, Builtin, Form, INT, INTEGERS, NUMBERS, UINT, VOID, WRITABLE};
use super::{Number, Ty};

const WORDS: &[Number] = INTEGERS.split_at(4).1;
const ALL: &[Number] = NUMBERS.split_at(4).1;
const ALL_BUT_HALF: &[Number] = ALL.split_at(6).0;
const SHARED: Slot = To(&Gen, &[Space::Global, Space::Local, Space::Generic]);
const EXPECTED: Slot = To(&Gen, WRITABLE);

pub(super) fn find(name: &str) -> Option<Builtin> {
    let builtin = match name.strip_prefix("atomic_") {
        Some(name) => legacy(name).or_else(|| c11(name)),
        None => legacy(name.strip_prefix("atom_")?),
    };
    Some(builtin?.widths(&[1]))
}

/// Whether a device has the order and scope that a C11 overload takes where it is given none.
fn has_defaults(name: &str, params: &[Ty], features: Features) -> bool {
    let with_scope = match last_word(name) {
        "init" | "fence" => return true,
        "load" | "set" | "clear" => 3,
        "strong" | "weak" => 6,
        _ => 4,
    };
    (name.ends_with("_explicit") || features.has("__opencl_c_atomic_order_seq_cst"))
        && (params.len() == with_scope || features.has("__opencl_c_atomic_scope_device"))
}

/// Whether a device has the features that an overload needs for its type.
fn has_type(name: &str, params: &[Ty], features: Features) -> bool {
    let Ty::Pointer(pointer) = params[0] else { return true };
    let Some((element, _)) = params[0].shape() else { return true };
    let operation = match last_word(name) {
        "add" | "sub" if element.is_float() => "add",
        "min" | "max" if element.is_float() => "min_max",
        "init" if element == Number::Half => return features.has("cl_ext_float_atomics"),
        _ if element == Number::Half => "load_store",
        _ => return element.bits() < 64 || features.has("cl_khr_int64_base_atomics"),
    };
    let spaces: &[&str] = match pointer.space {
        Space::Global => &["global"],
        Space::Local => &["local"],
        _ => &["global", "local"],
    };
    let feature = |space| format!("__opencl_c_ext_fp{}_{space}_atomic_{operation}", element.bits());
    spaces.iter().all(|space| features.has(&feature(space)))
}

fn legacy(name: &str) -> Option<Builtin> {
    let (elements, forms, emit): (_, &[Form], Emit) = match name {
        "inc" => (WORDS, &[&[Gen, SHARED]], |c| step(c, AtomicOp::Add)),
        "dec" => (WORDS, &[&[Gen, SHARED]], |c| step(c, AtomicOp::Sub)),
        // Programs build locks from these two, so they order other accesses too.
        "xchg" => (ALL_BUT_HALF, &[&[Gen, SHARED, Gen]], |c| {
            access(c, AtomicOp::Exchange, &c.args[1..], Order::AcquireRelease, Scope::Device)
        }),
        "cmpxchg" => (WORDS, &[&[Gen, SHARED, Gen, Gen]], |c| {
            access(c, AtomicOp::CompareExchange, &c.args[1..], Order::AcquireRelease, Scope::Device)
        }),
        _ if is_arithmetic(name) => (WORDS, &[&[Gen, SHARED, Gen]], |c| {
            access(c, arithmetic(c), &c.args[1..], Order::Relaxed, Scope::Device)
        }),
        _ => return None,
    };
    Some(Builtin::generic(elements, forms, emit).admitting(has_type))
}

/// The forms of a C11 function: plain, or `_explicit` with orders and perhaps a scope.
macro_rules! forms {
    ($explicit:expr, [$($slot:expr),*], $($order:expr),*) => {
        if $explicit {
            &[&[$($slot,)* $($order),*], &[$($slot,)* $($order,)* INT]]
        } else {
            &[&[$($slot),*]]
        }
    };
}

fn c11(name: &str) -> Option<Builtin> {
    let base = name.strip_suffix("_explicit");
    let explicit = base.is_some();
    let (elements, forms, emit): (_, &[Form], Emit) = match base.unwrap_or(name) {
        "init" if !explicit => (ALL, &[&[VOID, Atomic, Gen]], |c| {
            access(c, AtomicOp::Store, &c.args[1..], Order::Relaxed, Scope::WorkItem)
        }),
        "work_item_fence" if !explicit => (&WORDS[..1], &[&[VOID, UINT, INT, INT]], |c| {
            let fence = Op::Fence(order(c, 1), scope(c, 2));
            c.emit(fence, Type::VOID, &[])
        }),
        "load" => (ALL, forms!(explicit, [Gen, Atomic], INT), |c| ordered(c, AtomicOp::Load, 0)),
        "store" => {
            (ALL, forms!(explicit, [VOID, Atomic, Gen], INT), |c| ordered(c, AtomicOp::Store, 1))
        }
        "exchange" => {
            (ALL, forms!(explicit, [Gen, Atomic, Gen], INT), |c| ordered(c, AtomicOp::Exchange, 1))
        }
        "compare_exchange_strong" | "compare_exchange_weak" => (
            ALL_BUT_HALF,
            forms!(explicit, [BOOL, Atomic, EXPECTED, Gen], INT, INT),
            compare_exchange,
        ),
        "flag_test_and_set" => (&WORDS[..1], forms!(explicit, [BOOL, Atomic], INT), |c| {
            let old = set_flag(c, AtomicOp::Exchange, 1);
            c.cmp_imm(Cond::Ne, old, 0)
        }),
        "flag_clear" => (&WORDS[..1], forms!(explicit, [VOID, Atomic], INT), |c| {
            set_flag(c, AtomicOp::Store, 0)
        }),
        "fetch_add" | "fetch_sub" | "fetch_min" | "fetch_max" => {
            (ALL, forms!(explicit, [Gen, Atomic, Gen], INT), fetch)
        }
        "fetch_and" | "fetch_or" | "fetch_xor" => {
            (WORDS, forms!(explicit, [Gen, Atomic, Gen], INT), fetch)
        }
        _ => return None,
    };
    Some(Builtin::generic(elements, forms, emit).since(200).admitting(|name, params, features| {
        has_type(name, params, features) && has_defaults(name, params, features)
    }))
}

fn is_arithmetic(word: &str) -> bool {
    matches!(word, "add" | "sub" | "and" | "or" | "xor" | "min" | "max")
}

fn last_word(name: &str) -> &str {
    let name = name.trim_end_matches("_explicit");
    name.rsplit_once('_').map_or(name, |(_, word)| word)
}

/// The integer operation that the last word of the call's name stands for.
fn arithmetic(c: &Call) -> AtomicOp {
    match last_word(c.name) {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "min" => c.by_sign(AtomicOp::MinS, AtomicOp::MinU),
        _ => c.by_sign(AtomicOp::MaxS, AtomicOp::MaxU),
    }
}

/// The memory order that an argument names; the strongest if it is absent or not a constant.
fn order(c: &Call, position: usize) -> Order {
    match c.args.get(position).and_then(|&arg| c.func.as_const(arg)) {
        Some(0) => Order::Relaxed,
        Some(2) => Order::Acquire,
        Some(3) => Order::Release,
        Some(4) => Order::AcquireRelease,
        _ => Order::Sequential,
    }
}

/// The memory scope that an argument names; the widest if it is not a constant.
fn scope(c: &Call, position: usize) -> Scope {
    match c.args.get(position).map(|&arg| c.func.as_const(arg)) {
        Some(Some(0)) => Scope::WorkItem,
        Some(Some(1)) => Scope::WorkGroup,
        Some(Some(2)) | None => Scope::Device,
        Some(Some(4)) => Scope::SubGroup,
        Some(_) => Scope::System,
    }
}

/// The operation on what the first argument points to. Only one work-group sees local memory.
fn operation(c: &Call, op: AtomicOp, order: Order, scope: Scope) -> Op {
    let is_local = c.ty(c.args[0]) == Type::ptr(Space::Local);
    match scope {
        Scope::Device | Scope::System if is_local => Op::Atomic(op, order, Scope::WorkGroup),
        _ => Op::Atomic(op, order, scope),
    }
}

/// Accesses what the first argument points to, and gives the old value's bits.
fn access_bits(c: &mut Call, op: AtomicOp, values: &[Value], order: Order, scope: Scope) -> Value {
    let word = if op == AtomicOp::Store { Scalar::Void } else { Scalar::int(c.element().bits()) };
    let mut operands = vec![c.args[0]];
    operands.extend(values.iter().map(|&value| c.int_bits(value)));
    let op = operation(c, op, order, scope);
    c.emit(op, word.into(), &operands)
}

fn access(c: &mut Call, op: AtomicOp, values: &[Value], order: Order, scope: Scope) -> Value {
    let (old, ty) = (access_bits(c, op, values, order, scope), c.result.ir());
    c.bits(old, ty)
}

/// A C11 access whose pointer is followed by this many values, then by any order and scope.
fn ordered(c: &mut Call, op: AtomicOp, values: usize) -> Value {
    access(c, op, &c.args[1..=values], order(c, values + 1), scope(c, values + 2))
}

fn fetch(c: &mut Call) -> Value {
    if !c.element().is_float() {
        return ordered(c, arithmetic(c), 1);
    }
    let [pointer, operand] = c.take();
    let (op, operand) = match last_word(c.name) {
        "add" => (AtomicOp::FAdd, operand),
        "sub" => (AtomicOp::FAdd, c.unary(Unary::FNeg, operand)),
        "min" => (AtomicOp::FMin, operand),
        _ => (AtomicOp::FMax, operand),
    };
    let (op, ty) = (operation(c, op, order(c, 2), scope(c, 3)), c.result.ir());
    c.emit(op, ty, &[pointer, operand])
}

fn step(c: &mut Call, op: AtomicOp) -> Value {
    let one = c.builder.int(c.result.ir(), 1);
    access(c, op, &[one], Order::Relaxed, Scope::Device)
}

fn set_flag(c: &mut Call, op: AtomicOp, state: i64) -> Value {
    let state = c.int(Type::I32, state);
    access_bits(c, op, &[state], order(c, 1), scope(c, 2))
}

fn compare_exchange(c: &mut Call) -> Value {
    let [_, place, desired] = c.take();
    let (ty, word) = (c.ty(desired), c.ty(desired).as_int());
    let expected = c.load(ty, place);
    let expected = c.bits(expected, word);
    // The IR has one order for both outcomes.
    let order = match (order(c, 3), order(c, 4)) {
        (success, Order::Relaxed) => success,
        (Order::Sequential, _) | (_, Order::Sequential) => Order::Sequential,
        _ => Order::AcquireRelease,
    };
    let old = access_bits(c, AtomicOp::CompareExchange, &[expected, desired], order, scope(c, 5));
    let exchanged = c.cmp(Cond::Eq, old, expected);
    match c.ty(place).scalar.space() {
        // Others may be using shared memory once the exchange has succeeded.
        Some(space @ (Space::Global | Space::Local | Space::Generic)) => {
            let symbol = format!("__store_unless_{}_{}", space.name(), word.bytes());
            c.library(&symbol, Type::VOID, &[exchanged, place, old]);
        }
        _ => {
            let old = c.bits(old, ty);
            c.store(place, old);
        }
    }
    exchanged
}
