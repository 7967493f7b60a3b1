//! Sub-group functions: queries, the barrier, votes, and the exchange of values.
//!
//! The IR's sub-group operations involve just the active work-items, so a function and its
//! `non_uniform` twin are the same code.

use ferrocl_ir::{Binary, Cond, Op, Promise, Query, Scalar, SubGroupOp, Type, Unary, Value};

use super::call::{Call, Emit};
use super::overload::Slot::Gen;
use super::overload::{Builtin, Form, INT, NUMBERS, UINT, VOID};
use super::work_item::{ask, fence_beyond_group, group_size};
use super::{Dialect, Number};

pub(super) const CORE: &str = "__opencl_c_subgroups";
pub(super) const BALLOT: &str = "cl_khr_subgroup_ballot";
const EXTENDED_TYPES: &str = "cl_khr_subgroup_extended_types";
const VOTE: &str = "cl_khr_subgroup_non_uniform_vote";
const SHUFFLE: &str = "cl_khr_subgroup_shuffle";
const RELATIVE: &str = "cl_khr_subgroup_shuffle_relative";
const ROTATE: &str = "cl_khr_subgroup_rotate";

/// The types of the collective functions where no extension adds the narrow integers.
pub(super) const CORE_TYPES: &[Number] = NUMBERS.split_at(4).1;

pub(super) fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    const WITH_ID: &[Form] = &[&[Gen, Gen, UINT]];
    let query = |emit: Emit| Builtin::fixed(&[&[UINT]], emit).needs(CORE);
    let vote = |emit: Emit| Builtin::fixed(&[&[INT, INT]], emit);
    let scalar = |forms, emit: Emit| Builtin::generic(NUMBERS, forms, emit).widths(&[1]);
    Some(match name {
        "get_sub_group_local_id" => query(own_id),
        "get_sub_group_id" => query(|c| ask_uint(c, Query::SubGroupId)),
        "get_sub_group_size" => query(size),
        "get_max_sub_group_size" => query(width),
        "get_num_sub_groups" => query(|c| count(c, Query::LocalSize)),
        "get_enqueued_num_sub_groups" => query(|c| count(c, Query::EnqueuedLocalSize)),
        "sub_group_barrier" => {
            Builtin::fixed(&[&[VOID, UINT], &[VOID, UINT, INT]], |c| fence_beyond_group(c, barrier))
                .needs(CORE)
        }

        "sub_group_all" => vote(vote_all).needs(CORE),
        "sub_group_any" => vote(vote_any).needs(CORE),
        "sub_group_non_uniform_all" => vote(vote_all).needs(VOTE),
        "sub_group_non_uniform_any" => vote(vote_any).needs(VOTE),
        "sub_group_non_uniform_all_equal" => scalar(&[&[INT, Gen]], all_equal).needs(VOTE),
        "sub_group_elect" => Builtin::fixed(&[&[INT]], |c| {
            let elected = is_first(c);
            as_int(c, elected)
        })
        .needs(VOTE),

        "sub_group_broadcast" if dialect.features.has(EXTENDED_TYPES) => {
            Builtin::generic(NUMBERS, WITH_ID, from_agreed)
        }
        "sub_group_broadcast" => {
            Builtin::generic(CORE_TYPES, WITH_ID, from_agreed).widths(&[1]).needs(CORE)
        }
        "sub_group_non_uniform_broadcast" => {
            Builtin::generic(NUMBERS, WITH_ID, from_agreed).needs(BALLOT)
        }
        "sub_group_broadcast_first" => {
            scalar(&[&[Gen, Gen]], |c| from_first(c, c.args[0])).needs(BALLOT)
        }
        "sub_group_shuffle" => scalar(WITH_ID, from_named).needs(SHUFFLE),
        "sub_group_shuffle_xor" => scalar(WITH_ID, |c| relative(c, Binary::Xor)).needs(SHUFFLE),
        "sub_group_shuffle_up" => scalar(WITH_ID, |c| relative(c, Binary::Sub)).needs(RELATIVE),
        "sub_group_shuffle_down" => scalar(WITH_ID, |c| relative(c, Binary::Add)).needs(RELATIVE),
        "sub_group_rotate" => scalar(&[&[Gen, Gen, INT]], rotate).needs(ROTATE),
        "sub_group_clustered_rotate" => {
            scalar(&[&[Gen, Gen, INT, UINT]], rotate_in_cluster).needs(ROTATE)
        }
        _ => return None,
    })
}

/// The types that the core's reductions and scans take on this device.
pub(super) fn types(dialect: Dialect) -> &'static [Number] {
    if dialect.features.has(EXTENDED_TYPES) { NUMBERS } else { CORE_TYPES }
}

fn ask_uint(c: &mut Call, query: Query) -> Value {
    let answer = ask(c, query, 0);
    c.resize(answer, Scalar::I32, false)
}

/// The work-item's id in its sub-group.
pub(super) fn own_id(c: &mut Call) -> Value {
    ask_uint(c, Query::SubGroupLocalId)
}

/// The size of a full sub-group.
pub(super) fn width(c: &mut Call) -> Value {
    ask_uint(c, Query::SubGroupWidth)
}

/// Tells the checks if the whole sub-group must make this call.
pub(super) fn expect_all(c: &mut Call) {
    let Some(rest) = c.name.strip_prefix("sub_group_") else { return };
    let combines = ["reduce_", "scan_"].iter().any(|start| rest.starts_with(start));
    if combines || matches!(rest, "barrier" | "all" | "any" | "broadcast") {
        let size = size(c);
        c.promise(Promise::Together, &[size]);
    }
}

fn size(c: &mut Call) -> Value {
    let items = group_size(c, Query::LocalSize);
    let (id, width) = (ask_uint(c, Query::SubGroupId), width(c));
    let earlier = c.binary(Binary::Mul, id, width);
    let rest = c.binary(Binary::Sub, items, earlier);
    c.binary(Binary::MinU, rest, width)
}

fn count(c: &mut Call, sides: Query) -> Value {
    let (items, width) = (group_size(c, sides), width(c));
    let last_item = c.binary_imm(Binary::Sub, items, 1);
    let last = c.binary(Binary::DivU, last_item, width);
    c.binary_imm(Binary::Add, last, 1)
}

pub(super) fn barrier(c: &mut Call) -> Value {
    c.emit(Op::SubGroup(SubGroupOp::Barrier), Type::VOID, &[])
}

/// A `bool` as 0 or 1.
pub(super) fn as_int(c: &mut Call, truth: Value) -> Value {
    c.resize(truth, Scalar::I32, false)
}

/// A bit for each active work-item in which `truth` holds.
pub(super) fn ballot(c: &mut Call, truth: Value) -> Value {
    c.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I32, &[truth])
}

/// 1 if `truth` holds in some active work-item, else 0.
pub(super) fn in_any(c: &mut Call, truth: Value) -> Value {
    let bits = ballot(c, truth);
    let found = c.cmp_imm(Cond::Ne, bits, 0);
    as_int(c, found)
}

fn in_none(c: &mut Call, truth: Value) -> Value {
    let found = in_any(c, truth);
    c.binary_imm(Binary::Xor, found, 1)
}

fn vote_any(c: &mut Call) -> Value {
    let [predicate] = c.take();
    let holds = c.cmp_imm(Cond::Ne, predicate, 0);
    in_any(c, holds)
}

fn vote_all(c: &mut Call) -> Value {
    let [predicate] = c.take();
    let fails = c.cmp_imm(Cond::Eq, predicate, 0);
    in_none(c, fails)
}

fn all_equal(c: &mut Call) -> Value {
    let [value] = c.take();
    let first = from_first(c, value);
    let cond = if c.element().is_float() { Cond::FNe } else { Cond::Ne };
    let differs = c.cmp(cond, value, first);
    in_none(c, differs)
}

fn first_active(c: &mut Call) -> Value {
    let always = c.int(Type::BOOL, 1);
    let active = ballot(c, always);
    c.unary(Unary::Ctz, active)
}

/// Whether this is the first active work-item.
pub(super) fn is_first(c: &mut Call) -> Value {
    let (first, own) = (first_active(c), own_id(c));
    c.cmp(Cond::Eq, own, first)
}

/// What `value` is in the first active work-item.
pub(super) fn from_first(c: &mut Call, value: Value) -> Value {
    let first = first_active(c);
    shuffle(c, value, first)
}

pub(super) fn from_named(c: &mut Call) -> Value {
    from_present(c, c.args[0], c.args[1])
}

pub(super) fn relative(c: &mut Call, step: Binary) -> Value {
    let ([value, distance], own) = (c.take(), own_id(c));
    let source = c.binary(step, own, distance);
    from_present(c, value, source)
}

fn rotate(c: &mut Call) -> Value {
    let ([value, distance], own) = (c.take(), own_id(c));
    let source = c.binary(Binary::Add, own, distance);
    from_around(c, value, source)
}

fn rotate_in_cluster(c: &mut Call) -> Value {
    let ([value, distance, cluster], own) = (c.take(), own_id(c));
    let moved = c.binary(Binary::Add, own, distance);
    let low_bits = c.binary_imm(Binary::Sub, cluster, 1);
    let changed = c.binary(Binary::Xor, own, moved);
    let changed = c.binary(Binary::And, changed, low_bits);
    let source = c.binary(Binary::Xor, own, changed);
    from_present(c, value, source)
}

/// A shuffle from one work-item, which all must name.
fn from_agreed(c: &mut Call) -> Value {
    c.promise(Promise::Uniform, &c.args[1..]);
    from_named(c)
}

/// A shuffle whose result is undefined unless the source is an active work-item.
fn from_present(c: &mut Call, value: Value, source: Value) -> Value {
    let moved = shuffle(c, value, source);
    c.promise(Promise::Present, &[moved, source])
}

/// The same, where ids count modulo the width.
pub(super) fn from_around(c: &mut Call, value: Value, source: Value) -> Value {
    let (moved, width) = (shuffle(c, value, source), width(c));
    let last = c.binary_imm(Binary::Sub, width, 1);
    let source = c.binary(Binary::And, source, last);
    c.promise(Promise::Present, &[moved, source])
}

fn shuffle(c: &mut Call, value: Value, source: Value) -> Value {
    let ty = c.ty(value);
    c.emit(Op::SubGroup(SubGroupOp::Shuffle), ty, &[value, source])
}
