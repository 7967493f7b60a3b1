//! Work-item functions, barriers and fences.

use ferrocl_ir::{Binary, Cond, Op, Order, Query, Scalar, Scope, Type, Value};

use super::call::{Call, Emit};
use super::overload::{Builtin, INT, SIZE, UINT, VOID};

const LOCAL_MEM_FENCE: u64 = 1;

pub(super) fn find(name: &str) -> Option<Builtin> {
    let by_dimension = |emit: Emit| Builtin::fixed(&[&[SIZE, UINT]], emit);
    let with_flags = |emit: Emit| Builtin::fixed(&[&[VOID, UINT]], emit);
    let linear = |emit: Emit| Builtin::fixed(&[&[SIZE]], emit).since(200);
    Some(match name {
        "get_global_id" => by_dimension(|c| query(c, Query::GlobalId, 0)),
        "get_local_id" => by_dimension(|c| query(c, Query::LocalId, 0)),
        "get_group_id" => by_dimension(|c| query(c, Query::GroupId, 0)),
        "get_global_offset" => by_dimension(|c| query(c, Query::GlobalOffset, 0)),
        "get_global_size" => by_dimension(|c| query(c, Query::GlobalSize, 1)),
        "get_local_size" => by_dimension(|c| query(c, Query::LocalSize, 1)),
        "get_num_groups" => by_dimension(|c| query(c, Query::NumGroups, 1)),
        "get_enqueued_local_size" => {
            by_dimension(|c| query(c, Query::EnqueuedLocalSize, 1)).since(200)
        }
        "get_work_dim" => Builtin::fixed(&[&[UINT]], |c| {
            let dimensions = ask(c, Query::WorkDim, 0);
            c.resize(dimensions, Scalar::I32, false)
        }),
        "get_local_linear_id" => {
            linear(|c| linear_id(c, Query::LocalSize, |c, d| ask(c, Query::LocalId, d)))
        }
        "get_global_linear_id" => linear(|c| {
            linear_id(c, Query::GlobalSize, |c, dimension| {
                let id = ask(c, Query::GlobalId, dimension);
                let offset = ask(c, Query::GlobalOffset, dimension);
                c.binary(Binary::Sub, id, offset)
            })
        }),
        "barrier" => with_flags(barrier),
        "work_group_barrier" => {
            Builtin::fixed(&[&[VOID, UINT], &[VOID, UINT, INT]], barrier).since(200)
        }
        "mem_fence" => with_flags(|c| fence(c, Order::AcquireRelease)),
        "read_mem_fence" => with_flags(|c| fence(c, Order::Acquire)),
        "write_mem_fence" => with_flags(|c| fence(c, Order::Release)),
        _ => return None,
    })
}

pub(super) fn barrier(c: &mut Call) -> Value {
    c.emit(Op::Barrier, Type::VOID, &[])
}

/// OpenCL 1.x promises order only within a group, but programs rely on these between groups too.
fn fence(c: &mut Call, order: Order) -> Value {
    let local = c.func.as_const(c.args[0]) == Some(LOCAL_MEM_FENCE);
    let scope = if local { Scope::WorkGroup } else { Scope::Device };
    c.emit(Op::Fence(order, scope), Type::VOID, &[])
}

fn ask(c: &mut Call, query: Query, dimension: u8) -> Value {
    c.emit(Op::WorkItem(query, dimension), Type::I64, &[])
}

/// Asks in the dimension that the argument names; the answer past the third is `beyond`.
fn query(c: &mut Call, query: Query, beyond: i64) -> Value {
    let [dimension] = c.take();
    let beyond = c.int(Type::I64, beyond);
    match c.func.as_const(dimension) {
        Some(known @ 0..3) => ask(c, query, known as u8),
        Some(_) => beyond,
        None => (0..3).fold(beyond, |otherwise, candidate| {
            let chosen = c.cmp_imm(Cond::Eq, dimension, candidate.into());
            let answer = ask(c, query, candidate);
            c.select(chosen, answer, otherwise)
        }),
    }
}

fn linear_id(c: &mut Call, size: Query, id: fn(&mut Call, u8) -> Value) -> Value {
    let outermost = id(c, 2);
    [1, 0].into_iter().fold(outermost, |outer, dimension| {
        let size = ask(c, size, dimension);
        let start = c.binary(Binary::Mul, outer, size);
        let id = id(c, dimension);
        c.binary(Binary::Add, start, id)
    })
}
