//! Reductions and scans of sub-groups and work-groups, and a work-group's votes and broadcast.
//!
//! A work-group's function first combines each sub-group's values. The library's `work_group.cl`
//! then combines those results across the group.

use ferrocl_abi::limits::WORK_GROUP_SIZE;
use ferrocl_ir::{Binary, Cond, Op, Promise, Query, Scalar, SubGroupOp, Type, Value};

use super::call::Call;
use super::overload::Slot::Gen;
use super::overload::{Builtin, Form, INT, INTEGERS, NUMBERS, SIZE, UINT};
use super::sub_group::{self, CORE_TYPES, as_int};
use super::work_item::ask;
use super::{Dialect, Number, intel};

const WORK_GROUP: &str = "__opencl_c_work_group_collective_functions";

/// The size of cluster that stands for a whole sub-group.
const WHOLE: u8 = 32;

const _: () = assert!(WORK_GROUP_SIZE <= 4096, "`work_group.cl` has room for no more");

pub(super) fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    const BROADCAST: &[Form] =
        &[&[Gen, Gen, SIZE], &[Gen, Gen, SIZE, SIZE], &[Gen, Gen, SIZE, SIZE, SIZE]];
    let types = if dialect.version == Dialect::FOREIGN { NUMBERS } else { CORE_TYPES };
    let builtin = match name {
        "work_group_any" => Builtin::fixed(&[&[INT, INT]], |c| in_any(c, Cond::Ne)),
        "work_group_all" => Builtin::fixed(&[&[INT, INT]], |c| {
            let fails = in_any(c, Cond::Eq);
            c.binary_imm(Binary::Xor, fails, 1)
        }),
        "work_group_broadcast" => Builtin::generic(types, BROADCAST, |c| {
            let (&value, ids) = c.args.split_first().expect("each form takes a value");
            let is_source = has_local_id(c, ids);
            let source = ids.iter().fold(c.int(Type::I64, 0), |so_far, &id| {
                let so_far = c.binary_imm(Binary::Mul, so_far, WORK_GROUP_SIZE as i64 + 1);
                let id = c.resize(id, Scalar::I64, false);
                c.binary(Binary::Add, so_far, id)
            });
            c.promise(Promise::Agreed, &[source]);
            let (sent, is_present) = (broadcast(c, value, is_source), is_in_group(c, ids));
            let undone = c.binary_imm(Binary::Mul, source, -1);
            c.promise(Promise::Agreed, &[undone]);
            c.promise(Promise::Present, &[sent, is_present])
        }),
        _ => return Some(Collective::parse(name)?.builtin(dialect)?.widths(&[1])),
    };
    Some(builtin.widths(&[1]).since(200).needs(WORK_GROUP))
}

/// What the name of a reduction or scan says.
struct Collective<'a> {
    among: Among,
    reach: Reach,
    /// The end of the name, such as `add` or `logical_xor`.
    operator: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Among {
    WorkGroup,
    SubGroup,
    /// A sub-group, in Intel's functions for narrow integers.
    NarrowSubGroup,
    ActiveItems,
    Cluster,
}

/// Whose values make up a work-item's result.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    UpToOwn,
    BeforeOwn,
}

impl Collective<'_> {
    fn parse(name: &str) -> Option<Collective<'_>> {
        const AMONG: &[(&str, Among)] = &[
            ("work_group_", Among::WorkGroup),
            ("sub_group_non_uniform_", Among::ActiveItems),
            ("sub_group_clustered_", Among::Cluster),
            ("sub_group_", Among::SubGroup),
            ("intel_sub_group_", Among::NarrowSubGroup),
        ];
        const REACH: &[(&str, Reach)] = &[
            ("reduce_", Reach::All),
            ("scan_inclusive_", Reach::UpToOwn),
            ("scan_exclusive_", Reach::BeforeOwn),
        ];
        let (among, rest) = strip(name, AMONG)?;
        let (reach, operator) = strip(rest, REACH)?;
        Some(Collective { among, reach, operator })
    }

    fn builtin(&self, dialect: Dialect) -> Option<Builtin> {
        const PLAIN: &[Form] = &[&[Gen, Gen]];
        let (types, is_core): (&[Number], _) = match self.operator {
            "add" | "min" | "max" => (NUMBERS, true),
            "mul" => (NUMBERS, false),
            "and" | "or" | "xor" => (INTEGERS, false),
            "logical_and" | "logical_or" | "logical_xor" => (&[Number::Int], false),
            _ => return None,
        };
        Some(match self.among {
            Among::WorkGroup if dialect.version == Dialect::FOREIGN => {
                Builtin::generic(types, PLAIN, combine).needs(WORK_GROUP)
            }
            Among::WorkGroup if is_core => {
                Builtin::generic(CORE_TYPES, PLAIN, combine).since(200).needs(WORK_GROUP)
            }
            Among::NarrowSubGroup if is_core => Builtin::generic(intel::NARROW, PLAIN, combine)
                .needs(intel::CORE)
                .admitting(intel::has_narrow),
            Among::SubGroup if is_core => {
                Builtin::generic(sub_group::types(dialect), PLAIN, combine).needs(sub_group::CORE)
            }
            Among::ActiveItems => Builtin::generic(types, PLAIN, combine)
                .needs("cl_khr_subgroup_non_uniform_arithmetic"),
            Among::Cluster if self.reach == Reach::All => {
                Builtin::generic(types, &[&[Gen, Gen, UINT]], combine)
                    .needs("cl_khr_subgroup_clustered_reduce")
            }
            _ => return None,
        })
    }

    fn operation(&self, c: &Call) -> Binary {
        match (self.operator.trim_start_matches("logical_"), c.element().is_float()) {
            ("add", false) => Binary::Add,
            ("add", true) => Binary::FAdd,
            ("mul", false) => Binary::Mul,
            ("mul", true) => Binary::FMul,
            ("min", false) => c.by_sign(Binary::MinS, Binary::MinU),
            ("min", true) => Binary::FMin,
            ("max", false) => c.by_sign(Binary::MaxS, Binary::MaxU),
            ("max", true) => Binary::FMax,
            ("and", _) => Binary::And,
            ("or", _) => Binary::Or,
            _ => Binary::Xor,
        }
    }
}

/// The meaning of the first prefix that `name` has, and the rest of it.
fn strip<'a, T: Copy>(name: &'a str, prefixes: &[(&str, T)]) -> Option<(T, &'a str)> {
    prefixes.iter().find_map(|&(prefix, meaning)| Some((meaning, name.strip_prefix(prefix)?)))
}

fn combine(c: &mut Call) -> Value {
    let name = Collective::parse(c.name).expect("the name was parsed when the call was resolved");
    let (op, is_logical) = (name.operation(c), name.operator.starts_with("logical_"));
    let [mut value] = c.take();
    if is_logical {
        let holds = c.cmp_imm(Cond::Ne, value, 0);
        value = as_int(c, holds);
    } else if matches!(op, Binary::FMin | Binary::FMax) {
        // NaNs are passed over, as `fmin` and `fmax` do. These operations then give the second.
        let identity = identity(c, op, value);
        value = c.binary(op, value, identity);
    }
    let result = match name.among {
        Among::SubGroup | Among::NarrowSubGroup | Among::ActiveItems => {
            in_sub_group(c, op, name.reach, value)
        }
        Among::Cluster => in_cluster(c, op, value, c.args[1]),
        Among::WorkGroup => {
            let part = reduce(c, op, WHOLE, value);
            let operator = name.operator.trim_start_matches("logical_");
            let symbol = format!("__work_group_{operator}_{}", c.element().name());
            let others = across_sub_groups(c, &symbol, op, part, name.reach == Reach::All);
            if name.reach == Reach::All {
                others
            } else {
                let own = in_sub_group(c, op, name.reach, value);
                c.binary(op, others, own)
            }
        }
    };
    // The identity of `and` has every bit set.
    if is_logical { c.binary_imm(Binary::And, result, 1) } else { result }
}

fn identity(c: &mut Call, op: Binary, like: Value) -> Value {
    let ty = c.ty(like);
    c.func.constant(ty, op.identity(ty.scalar).expect("each operator has an identity"))
}

fn in_sub_group(c: &mut Call, op: Binary, reach: Reach, value: Value) -> Value {
    let op = match reach {
        Reach::All => SubGroupOp::Reduce(op, WHOLE),
        Reach::UpToOwn => SubGroupOp::Scan(op),
        Reach::BeforeOwn => SubGroupOp::ScanBefore(op),
    };
    let ty = c.ty(value);
    c.emit(Op::SubGroup(op), ty, &[value])
}

fn reduce(c: &mut Call, op: Binary, cluster: u8, value: Value) -> Value {
    let ty = c.ty(value);
    c.emit(Op::SubGroup(SubGroupOp::Reduce(op, cluster)), ty, &[value])
}

/// The size must be a constant, but one may reach here through a variable or a parameter.
fn in_cluster(c: &mut Call, op: Binary, value: Value, size: Value) -> Value {
    if let Some(size) = c.func.as_const(size) {
        return reduce(c, op, (size.min(WHOLE.into()) as u8).next_power_of_two(), value);
    }
    (0..WHOLE.ilog2()).map(|step| 1 << step).fold(value, |smaller, half: u8| {
        let larger = reduce(c, op, 2 * half, value);
        let fits = c.cmp_imm(Cond::LeU, size, half.into());
        c.select(fits, smaller, larger)
    })
}

/// Combines the parts of all sub-groups, or of those before this one.
fn across_sub_groups(c: &mut Call, symbol: &str, op: Binary, part: Value, all: bool) -> Value {
    let (identity, all, ty) = (identity(c, op, part), c.int(Type::BOOL, all.into()), c.ty(part));
    c.library(symbol, ty, &[part, identity, all])
}

/// 1 if the argument compares so with zero in some work-item of the work-group, else 0.
fn in_any(c: &mut Call, cond: Cond) -> Value {
    let [predicate] = c.take();
    let holds = c.cmp_imm(cond, predicate, 0);
    let part = sub_group::in_any(c, holds);
    across_sub_groups(c, "__work_group_max_uint", Binary::MaxU, part, true)
}

/// Whether the work-item's local id starts with `ids`, and is 0 in the other dimensions.
pub(super) fn has_local_id(c: &mut Call, ids: &[Value]) -> Value {
    let (always, zero) = (c.int(Type::BOOL, 1), c.int(Type::I64, 0));
    (0..3).fold(always, |so_far, dimension| {
        let wanted = ids.get(usize::from(dimension)).copied().unwrap_or(zero);
        let sides = [ask(c, Query::LocalId, dimension), wanted];
        let [own, wanted] = sides.map(|id| c.resize(id, Scalar::I32, false));
        let matches = c.cmp(Cond::Eq, own, wanted);
        c.binary(Binary::And, so_far, matches)
    })
}

fn is_in_group(c: &mut Call, ids: &[Value]) -> Value {
    (0..).zip(ids).fold(c.int(Type::BOOL, 1), |so_far, (dimension, &id)| {
        let (id, size) = (c.resize(id, Scalar::I64, false), ask(c, Query::LocalSize, dimension));
        let fits = c.cmp(Cond::LtU, id, size);
        c.binary(Binary::And, so_far, fits)
    })
}

/// What `value` is in the one work-item of the work-group for which `is_source` holds.
pub(super) fn broadcast(c: &mut Call, value: Value, is_source: Value) -> Value {
    let (ty, bits) = (c.ty(value), c.int_bits(value));
    let symbol = format!("__work_group_broadcast_{}", ty.bytes());
    let bits = c.library(&symbol, ty.as_int(), &[bits, is_source]);
    c.bits(bits, ty)
}
