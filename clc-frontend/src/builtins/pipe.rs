//! Pipe functions. They call the library's `pipe.cl`, which explains how a pipe works.

use ferrocl_abi::kernel::Access;
use ferrocl_abi::pipe::{READERS, WRITERS};
use ferrocl_ir::{Space, Type, Value};

use super::call::{Call, Emit};
use super::overload::{BOOL, Builtin, Signature, Slot};
use super::{Dialect, Ty, collective, sub_group, work_item};

pub(super) fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    let on_pipe = |emit: Emit| Builtin::computed(signature, emit);
    let builtin = match name {
        "is_valid_reserve_id" => Builtin::fixed(&[&[BOOL, Slot::Fixed(Ty::ReserveId)]], |c| {
            c.library("__pipe_is_valid", Type::BOOL, c.args)
        }),
        "get_pipe_num_packets" => on_pipe(|c| c.library("__pipe_packets", Type::I32, c.args)),
        "get_pipe_max_packets" => on_pipe(|c| c.library("__pipe_capacity", Type::I32, c.args)),
        "read_pipe" | "write_pipe" => on_pipe(read_or_write),
        _ => match split(name) {
            (Some(Group::Sub), _) if !dialect.features.has(sub_group::CORE) => return None,
            (_, "reserve_read_pipe" | "reserve_write_pipe") => on_pipe(|c| reserve(c, c.args[1])),
            (_, "commit_read_pipe" | "commit_write_pipe") => on_pipe(|c| commit(c, c.args[1])),
            _ => return None,
        },
    };
    Some(builtin.since(200).needs("__opencl_c_pipes"))
}

/// Who makes and commits a reservation together. Its first work-item acts for all.
#[derive(Clone, Copy)]
enum Group {
    Work,
    Sub,
}

/// The group that a name starts with, and the rest of it.
fn split(name: &str) -> (Option<Group>, &str) {
    let work = name.strip_prefix("work_group_").map(|rest| (Some(Group::Work), rest));
    let sub = name.strip_prefix("sub_group_").map(|rest| (Some(Group::Sub), rest));
    work.or(sub).unwrap_or((None, name))
}

fn signature(name: &str, args: &[Ty]) -> Option<Signature> {
    let &[pipe @ Ty::Pipe(packet, access), ..] = args else { return None };
    let reads = access == Access::Read;
    let (result, params): (Ty, &[Ty]) = match (split(name).1, reads) {
        ("get_pipe_num_packets" | "get_pipe_max_packets", _) => (Ty::UINT, &[pipe]),
        ("reserve_read_pipe", true) | ("reserve_write_pipe", false) => {
            (Ty::ReserveId, &[pipe, Ty::UINT])
        }
        ("commit_read_pipe", true) | ("commit_write_pipe", false) => {
            (Ty::Void, &[pipe, Ty::ReserveId])
        }
        ("read_pipe", true) | ("write_pipe", false) => {
            let &[.., place @ Ty::Pointer(pointer)] = args else { return None };
            if pointer.pointee != packet.pointee || reads && pointer.space == Space::Constant {
                return None;
            }
            let params: &[Ty] = match args.len() {
                2 => &[pipe, place],
                _ => &[pipe, Ty::ReserveId, Ty::UINT, place],
            };
            return Some((Ty::INT, params.into()));
        }
        _ => return None,
    };
    Some((result, params.into()))
}

/// The index of the end of the pipe that the kernel holds.
fn end(c: &mut Call) -> Value {
    let end = if matches!(c.params[0], Ty::Pipe(_, Access::Read)) { READERS } else { WRITERS };
    c.int(Type::I32, end as i64)
}

/// Whether this work-item acts for the group that the function's name has, if any.
fn acts(c: &mut Call) -> Value {
    match split(c.name).0 {
        Some(Group::Work) => collective::has_local_id(c, &[]),
        Some(Group::Sub) => sub_group::is_first(c),
        None => c.int(Type::BOOL, 1),
    }
}

fn reserve(c: &mut Call, count: Value) -> Value {
    let (pipe, end, acts) = (c.args[0], end(c), acts(c));
    let id = c.library("__pipe_reserve", Type::I64, &[pipe, end, count, acts]);
    match split(c.name).0 {
        Some(Group::Work) => collective::broadcast(c, id, acts),
        Some(Group::Sub) => sub_group::from_first(c, id),
        None => id,
    }
}

fn commit(c: &mut Call, id: Value) -> Value {
    // Every work-item must be done with its packets first.
    match split(c.name).0 {
        Some(Group::Work) => _ = work_item::barrier(c),
        Some(Group::Sub) => _ = sub_group::barrier(c),
        None => {}
    }
    let (pipe, end, acts) = (c.args[0], end(c), acts(c));
    c.library("__pipe_commit", Type::VOID, &[pipe, end, id, acts])
}

fn read_or_write(c: &mut Call) -> Value {
    if let &[_, id, index, place] = c.args {
        return copy(c, id, index, place);
    }
    let (one, first) = (c.int(Type::I32, 1), c.int(Type::I32, 0));
    let id = reserve(c, one);
    let status = copy(c, id, first, c.args[1]);
    commit(c, id);
    status
}

/// Copies one packet out of a reservation or into it, in the largest pieces that suit its type.
fn copy(c: &mut Call, id: Value, index: Value, place: Value) -> Value {
    let Ty::Pipe(packet, _) = c.params[0] else { unreachable!("the signature starts with a pipe") };
    let piece = 1 << (packet.size | packet.align | 16).trailing_zeros();
    let size = c.int(Type::I32, packet.size.into());
    let place = c.bits(place, Type::ptr(Space::Generic));
    let symbol = format!("__{}_{piece}", c.name);
    c.library(&symbol, Type::I32, &[c.args[0], id, index, place, size])
}
