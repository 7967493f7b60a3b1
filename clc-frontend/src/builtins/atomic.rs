//! Atomic functions: those of OpenCL C 1.x, and C11's.

use ferrocl_ir::{AtomicOp, Cond, Op, Order, Scalar, Scope, Space, Type, Value};

use super::Number;
use super::call::{Call, Emit};
use super::overload::Slot::{self, Atomic, Gen, To};
use super::overload::{BOOL, Builtin, Form, INT, INTEGERS, NUMBERS, UINT, VOID, WRITABLE};

const WORDS: &[Number] = INTEGERS.split_at(4).1;
const WORDS_AND_FLOATS: &[Number] = NUMBERS.split_at(10).0.split_at(4).1;
const SHARED: Slot = To(&Gen, &[Space::Global, Space::Local, Space::Generic]);
const EXPECTED: Slot = To(&Gen, WRITABLE);

pub(super) fn find(name: &str) -> Option<Builtin> {
    let builtin = match name.strip_prefix("atomic_") {
        Some(name) => legacy(name).or_else(|| Some(c11(name)?.since(200))),
        None => legacy(name.strip_prefix("atom_")?),
    };
    Some(builtin?.widths(&[1]))
}

fn legacy(name: &str) -> Option<Builtin> {
    let (elements, forms, emit): (_, &[Form], Emit) = match name {
        "inc" => (WORDS, &[&[Gen, SHARED]], |c| step(c, AtomicOp::Add)),
        "dec" => (WORDS, &[&[Gen, SHARED]], |c| step(c, AtomicOp::Sub)),
        // Programs build locks from these two, so they order other accesses too.
        "xchg" => (WORDS_AND_FLOATS, &[&[Gen, SHARED, Gen]], |c| {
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
    Some(Builtin::generic(elements, forms, emit))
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
        "init" if !explicit => (WORDS_AND_FLOATS, &[&[VOID, Atomic, Gen]], |c| {
            access(c, AtomicOp::Store, &c.args[1..], Order::Relaxed, Scope::WorkItem)
        }),
        "work_item_fence" if !explicit => (&WORDS[..1], &[&[VOID, UINT, INT, INT]], |c| {
            let fence = Op::Fence(order(c, 1), scope(c, 2));
            c.emit(fence, Type::VOID, &[])
        }),
        "load" => (WORDS_AND_FLOATS, forms!(explicit, [Gen, Atomic], INT), |c| {
            ordered(c, AtomicOp::Load, 0)
        }),
        "store" => (WORDS_AND_FLOATS, forms!(explicit, [VOID, Atomic, Gen], INT), |c| {
            ordered(c, AtomicOp::Store, 1)
        }),
        "exchange" => (WORDS_AND_FLOATS, forms!(explicit, [Gen, Atomic, Gen], INT), |c| {
            ordered(c, AtomicOp::Exchange, 1)
        }),
        "compare_exchange_strong" | "compare_exchange_weak" => (
            WORDS_AND_FLOATS,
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
        name if name.strip_prefix("fetch_").is_some_and(is_arithmetic) => {
            (WORDS, forms!(explicit, [Gen, Atomic, Gen], INT), |c| ordered(c, arithmetic(c), 1))
        }
        _ => return None,
    };
    Some(Builtin::generic(elements, forms, emit))
}

fn is_arithmetic(word: &str) -> bool {
    matches!(word, "add" | "sub" | "and" | "or" | "xor" | "min" | "max")
}

/// The operation that the last word of the call's name stands for.
fn arithmetic(c: &Call) -> AtomicOp {
    match c.name.trim_end_matches("_explicit").rsplit('_').next() {
        Some("add") => AtomicOp::Add,
        Some("sub") => AtomicOp::Sub,
        Some("and") => AtomicOp::And,
        Some("or") => AtomicOp::Or,
        Some("xor") => AtomicOp::Xor,
        Some("min") => c.by_sign(AtomicOp::MinS, AtomicOp::MinU),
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

/// Accesses what the first argument points to, and gives the old value's bits.
fn access_bits(c: &mut Call, op: AtomicOp, values: &[Value], order: Order, scope: Scope) -> Value {
    let [pointer] = c.take();
    let word = if op == AtomicOp::Store { Scalar::Void } else { Scalar::int(c.element().bits()) };
    let scope = match scope {
        Scope::Device | Scope::System if c.ty(pointer) == Type::ptr(Space::Local) => {
            Scope::WorkGroup
        }
        _ => scope,
    };
    let mut operands = vec![pointer];
    operands.extend(values.iter().map(|&value| c.int_bits(value)));
    c.emit(Op::Atomic(op, order, scope), word.into(), &operands)
}

fn access(c: &mut Call, op: AtomicOp, values: &[Value], order: Order, scope: Scope) -> Value {
    let (old, ty) = (access_bits(c, op, values, order, scope), c.result.ir());
    c.bits(old, ty)
}

/// A C11 access whose pointer is followed by this many values, then by any order and scope.
fn ordered(c: &mut Call, op: AtomicOp, values: usize) -> Value {
    access(c, op, &c.args[1..=values], order(c, values + 1), scope(c, values + 2))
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
        Some(space @ (Space::Global | Space::Local)) => {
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
