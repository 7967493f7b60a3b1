//! Operations and their fields, in both directions.

use std::fmt::{self, Formatter};

use super::lex::{Expected, Line};
use super::parse::Symbols;
use super::print::{function_name, global_name};
use crate::{
    AtomicOp, Binary, Cast, Cond, Half, Host, Id, ImageField, Mem, Module, Op, Order, Promise,
    Query, Scalar, Scope, Shuffle, Slot, Space, SubGroupOp, Unary,
};

const PLAIN: &[(Op, &str)] = &[
    (Op::Param, "param"),
    (Op::Undef, "undef"),
    (Op::Fma, "fma"),
    (Op::MulAdd, "mul_add"),
    (Op::Select, "select"),
    (Op::Splat, "splat"),
    (Op::Build, "build"),
    (Op::Barrier, "barrier"),
    (Op::Yield, "yield"),
    (Op::Prefetch, "prefetch"),
    (Op::Any, "any"),
    (Op::All, "all"),
    (Op::MaskBits, "mask_bits"),
    (Op::Concat, "concat"),
    (Op::Permute, "permute"),
    (Op::LookUp, "look_up"),
    (Op::Compress, "compress"),
    (Op::SubGroup(SubGroupOp::Barrier), "sub_group_barrier"),
    (Op::SubGroup(SubGroupOp::Ballot), "ballot"),
    (Op::SubGroup(SubGroupOp::Shuffle), "shuffle"),
];

pub(super) fn write(f: &mut Formatter, op: Op, module: Option<&Module>) -> fmt::Result {
    let access = |mem: Mem| {
        let volatile = if mem.volatile { " volatile" } else { "" };
        let streaming = if mem.streaming { " streaming" } else { "" };
        fmt::from_fn(move |f| write!(f, "{}{volatile}{streaming}", mem.align))
    };
    match op {
        Op::Param | Op::Undef | Op::Fma | Op::MulAdd | Op::Select | Op::Splat | Op::Build => {
            f.write_str(super::name_in(PLAIN, op))
        }
        Op::SubGroup(SubGroupOp::Reduce(op, size)) => write!(f, "reduce[{} {size}]", op.name()),
        Op::SubGroup(SubGroupOp::Scan(op)) => write!(f, "scan[{}]", op.name()),
        Op::SubGroup(SubGroupOp::ScanBefore(op)) => write!(f, "scan_before[{}]", op.name()),
        Op::InSpace(space) => write!(f, "in_space[{}]", space.name()),
        Op::Barrier | Op::Yield | Op::Prefetch | Op::SubGroup(_) => {
            f.write_str(super::name_in(PLAIN, op))
        }
        Op::Any | Op::All | Op::MaskBits | Op::Concat | Op::Permute | Op::LookUp | Op::Compress => {
            f.write_str(super::name_in(PLAIN, op))
        }
        Op::Const(bits) => write!(f, "const[{bits}]"),
        Op::Unary(op) => f.write_str(op.name()),
        Op::Binary(op) => f.write_str(op.name()),
        Op::Cmp(op) => f.write_str(op.name()),
        Op::Cast(op) => f.write_str(op.name()),
        Op::Host(op) => f.write_str(op.name()),
        Op::Shuffle(op) => f.write_str(op.name()),
        Op::Extract(lane) => write!(f, "extract[{lane}]"),
        Op::Insert(lane) => write!(f, "insert[{lane}]"),
        Op::Slice(lane) => write!(f, "slice[{lane}]"),
        Op::Slot(slot) => write!(f, "address[{slot}]"),
        Op::Global(global) => write!(f, "address[{}]", global_name(module, global)),
        Op::Unset(size) => write!(f, "unset[{size}]"),
        Op::Promise(promise) => write!(f, "promise[{}]", promise.name()),
        Op::Index(scale) => write!(f, "index[{scale}]"),
        Op::Load(mem) => write!(f, "load[{}]", access(mem)),
        Op::Store(mem) => write!(f, "store[{}]", access(mem)),
        Op::Copy(size, mem) => write!(f, "copy[{size} {}]", access(mem)),
        Op::Zero(size, mem) => write!(f, "zero[{size} {}]", access(mem)),
        Op::Gather(scale, mem) => write!(f, "gather[{scale} {}]", access(mem)),
        Op::Scatter(scale, mem) => write!(f, "scatter[{scale} {}]", access(mem)),
        Op::Atomic(op, order, scope) => {
            write!(f, "atomic[{} {} {}]", op.name(), order.name(), scope.name())
        }
        Op::Fence(order, scope) => write!(f, "fence[{} {}]", order.name(), scope.name()),
        Op::WorkItem(query, dim) => write!(f, "{}[{dim}]", query.name()),
        Op::ImageField(field) => write!(f, "image[{}]", field.name()),
        Op::Call(callee) => write!(f, "call[{}]", function_name(module, callee)),
        Op::Map(callee) => write!(f, "map[{}]", function_name(module, callee)),
        Op::Widen(cast, half) => write!(f, "widen[{} {}]", cast.name(), half.name()),
        Op::Narrow(cast) => write!(f, "narrow[{}]", cast.name()),
        Op::Packed(op, part) => write!(f, "packed[{} {}]", op.name(), part.bits()),
    }
}

pub(super) fn read(line: &mut Line, symbols: &Symbols) -> Expected<Op> {
    if let Ok(op) = line.read("an operation", without_fields) {
        return Ok(op);
    }
    let name = line.read("an operation", Some)?;
    line.expect("[").map_err(|_| "a known operation")?;
    let order = |line: &mut Line| line.read("a memory order", Order::from_name);
    let scope = |line: &mut Line| line.read("a scope", Scope::from_name);
    let cast = |line: &mut Line| line.read("a cast", Cast::from_name);
    let binary = |line: &mut Line| line.read("an operation on two numbers", Binary::from_name);
    let mem = |line: &mut Line| -> Expected<Mem> {
        Ok(Mem {
            align: line.number()?,
            volatile: line.eat("volatile"),
            streaming: line.eat("streaming"),
        })
    };
    let op = match name {
        "const" => Op::Const(line.number()?),
        "extract" => Op::Extract(line.number()?),
        "insert" => Op::Insert(line.number()?),
        "slice" => Op::Slice(line.number()?),
        "address" if line.peek() == "@" => Op::Global(symbols.global(line)?),
        "address" => Op::Slot(line.read("a slot", slot)?),
        "unset" => Op::Unset(line.number()?),
        "promise" => Op::Promise(line.read("a promise", Promise::from_name)?),
        "index" => Op::Index(line.number()?),
        "load" => Op::Load(mem(line)?),
        "store" => Op::Store(mem(line)?),
        "copy" => Op::Copy(line.number()?, mem(line)?),
        "zero" => Op::Zero(line.number()?, mem(line)?),
        "gather" => Op::Gather(line.number()?, mem(line)?),
        "scatter" => Op::Scatter(line.number()?, mem(line)?),
        "atomic" => {
            let op = line.read("an atomic operation", AtomicOp::from_name)?;
            Op::Atomic(op, order(line)?, scope(line)?)
        }
        "reduce" => Op::SubGroup(SubGroupOp::Reduce(binary(line)?, line.number()?)),
        "scan" => Op::SubGroup(SubGroupOp::Scan(binary(line)?)),
        "scan_before" => Op::SubGroup(SubGroupOp::ScanBefore(binary(line)?)),
        "in_space" => Op::InSpace(line.read("a space", Space::from_name)?),
        "fence" => Op::Fence(order(line)?, scope(line)?),
        "image" => Op::ImageField(line.read("a field of an image", ImageField::from_name)?),
        "call" => Op::Call(symbols.function(line)?),
        "map" => Op::Map(symbols.function(line)?),
        "widen" => Op::Widen(cast(line)?, line.read("a half", Half::from_name)?),
        "narrow" => Op::Narrow(cast(line)?),
        "packed" => Op::Packed(binary(line)?, Scalar::int(line.number()?)),
        _ => Op::WorkItem(Query::from_name(name).ok_or("a known operation")?, line.number()?),
    };
    line.expect("]")?;
    Ok(op)
}

pub(super) fn slot(name: &str) -> Option<Slot> {
    name.strip_prefix('s')?.parse().ok().map(Slot::new)
}

fn without_fields(name: &str) -> Option<Op> {
    super::named_in(PLAIN, name)
        .or_else(|| Unary::from_name(name).map(Op::Unary))
        .or_else(|| Binary::from_name(name).map(Op::Binary))
        .or_else(|| Cond::from_name(name).map(Op::Cmp))
        .or_else(|| Cast::from_name(name).map(Op::Cast))
        .or_else(|| Host::from_name(name).map(Op::Host))
        .or_else(|| Shuffle::from_name(name).map(Op::Shuffle))
}
