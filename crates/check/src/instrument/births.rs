//! Keeps the values that nothing wrote from being folded away before they can be followed.
//!
//! A variable that is declared with no value is read from constant memory, at an address that no
//! memory has and that tells the declaration. So is any other value that the language leaves undefined.
//! Passes take that apart, move it and drop it as they would any read. What is left of it afterwards
//! gives birth to marks.

use ferrocl_ir::{Builder, Cond, FuncId, Function, Inline, Mem, Op, Space, Type, Value};
use ferrocl_opt::rewrite;
use rustc_hash::FxHashMap;

use super::access::Linear;
use super::{Functions, is_library, is_pointer};
use crate::plan::Birth;
use crate::{Kind, Kinds, Plan};

/// The address of the first declaration, and the bits of an offset within one.
const FIRST: u64 = 0xff00 << 48;
const OFFSET_BITS: u32 = 32;

/// Turns each `Unset` into such a read.
pub(super) fn mark(func: &mut Function, plan: &mut Plan) {
    rewrite(func, |b, value| {
        let (Op::Unset(size), ty) = (b.func[value].op, b.ty(value)) else { return None };
        let birth = Birth::Declaration(plan.bare(b.loc));
        match b.func[value].args.first().copied() {
            Some(variable) => (size > 0).then(|| unset_bytes(b, plan, birth, variable, size)),
            None => unset(b, plan, birth, ty),
        }
    });
}

/// Zeros that nothing wrote. There are no such pointers: the uses of an undefined one are reported.
pub(super) fn unset(b: &mut Builder<'_>, plan: &mut Plan, birth: Birth, ty: Type) -> Option<Value> {
    let source = source(b, plan, birth);
    if ty == Type::BOOL {
        let byte = b.load(Type::I8, source);
        return Some(b.cmp_imm(Cond::Ne, byte, 0));
    }
    (!is_pointer(ty)).then(|| b.load(ty, source))
}

pub(super) fn unset_bytes(
    b: &mut Builder<'_>,
    plan: &mut Plan,
    birth: Birth,
    place: Value,
    size: u64,
) -> Value {
    let source = source(b, plan, birth);
    b.emit(Op::Copy(size, Mem::aligned(1)), Type::VOID, &[place, source])
}

fn source(b: &mut Builder<'_>, plan: &mut Plan, birth: Birth) -> Value {
    let address = FIRST + ((plan.candidates.len() as u64) << OFFSET_BITS);
    plan.candidates.push(birth);
    b.func.constant(Type::ptr(Space::Constant), address)
}

/// The position in [`Plan::candidates`] of what an instruction reads unset.
pub(super) fn read_by(func: &Function, value: Value) -> Option<usize> {
    let source = match func[value].op {
        Op::Load(_) => func[value].args[0],
        Op::Copy(..) => func[value].args[1],
        _ => return None,
    };
    let is_constant = func.ty(source) == Type::ptr(Space::Constant);
    let address = is_constant.then(|| func.as_const(Linear::of(func, source).root))??;
    let is_own = address >> 56 == FIRST >> 56 && address >> 48 != 0xffff;
    is_own.then(|| ((address - FIRST) >> OFFSET_BITS) as usize)
}

/// Keeps out of line the library's functions of numbers that branch or read tables, and gives how
/// they were to be inlined. Their results are then marked as their arguments are, and may be dropped.
pub(super) fn close_library(
    functions: &mut Functions,
    reached: &[FuncId],
    kinds: Kinds,
) -> FxHashMap<String, Inline> {
    let is_closed = |func: &Function| {
        let is_number = |&param: &Value| !is_pointer(func.ty(param)) && !func.ty(param).is_vector();
        let decides = |inst: Value| matches!(func[inst].op, Op::Load(_) | Op::Call(_));
        let branches = func
            .blocks
            .values()
            .any(|block| block.term.operand().is_some() && !block.term.edges().is_empty());
        is_library(func)
            && func.params().iter().all(is_number)
            && !is_pointer(func.result)
            && (branches || func.insts().any(decides))
    };
    let callers = reached.iter().map(|&id| &functions[id]);
    let callers = callers.filter(|func| kinds.has(Kind::Unwritten) && !is_library(func));
    let callees = callers.flat_map(|func| func.insts().filter_map(|inst| func[inst].op.callee()));
    let mut callees: Vec<FuncId> = callees.collect();
    callees.sort_unstable();
    callees.dedup();
    callees.retain(|&id| is_closed(&functions[id]));
    let close = |id: FuncId| {
        let func = &mut functions[id];
        (func.name.clone(), std::mem::replace(&mut func.inline, Inline::Never))
    };
    callees.into_iter().map(close).collect()
}
