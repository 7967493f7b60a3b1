//! Spoils the pointers to a function's variables that would outlive it, so that their uses are reported.
//!
//! Those are its result, and what it is sure to have stored through a parameter. A variable whose
//! address may have got out in another way counts as unwritten from then on.

use std::collections::BTreeSet;
use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Binary, Builder, Cond, Function, Loc, Op, Slot, Space, Terminator, Type, Value};

use super::access::Linear;
use super::objects::is_near;
use super::{births, is_pointer, when};
use crate::layout::RETURNED;
use crate::plan::Birth;
use crate::{Kind, Plan};

pub(super) fn spoil(func: &mut Function, plan: &mut Plan) {
    if func.slots.is_empty() {
        return;
    }
    let (cfg, mut stores) = (Cfg::new(func), Vec::new());
    for &block in &cfg.order {
        for &inst in &func[block].insts {
            if let (Op::Store(_), &[target, pointer]) = (func[inst].op, &func[inst].args[..])
                && is_of_variable(func, pointer)
                && is_of_caller(func, target)
            {
                stores.push((block, func[inst].clone()));
            }
        }
    }
    let leaked = if plan.kinds.has(Kind::Unwritten) { leaked(func) } else { BTreeSet::new() };
    for &block in &cfg.order {
        let Terminator::Return(result) = func[block].term else { continue };
        mem::take(&mut func[block].term);
        let b = &mut Builder::new(func, block);
        for (_, store) in stores.iter().filter(|(own, _)| cfg.dominates(*own, block)) {
            let (target, ty) = (store.args[0], b.ty(store.args[1]));
            let Op::Store(mem) = store.op else { continue };
            b.loc = store.loc;
            let latest = b.emit(Op::Load(mem), ty, &[target]);
            let (is_own, spoilt) = (is_in_variable(b, latest), b.func.constant(ty, RETURNED));
            when(b, is_own, false, |b| _ = b.emit(store.op, Type::VOID, &[target, spoilt]));
        }
        let result = result.map(|result| spoil_result(b, result));
        for &slot in &leaked {
            let (start, size) =
                (b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]), b.func.slots[slot].size);
            births::unset_bytes(b, plan, Birth::Retired(Loc::default()), start, size);
        }
        b.terminate(Terminator::Return(result));
    }
}

/// The variables whose address is stored, or passed to a call along with a pointer of the caller's.
fn leaked(func: &Function) -> BTreeSet<Slot> {
    let is_outer =
        |&arg: &Value| is_pointer(func.ty(arg)) && is_near(func, arg) && is_of_caller(func, arg);
    let pointers = func.insts().flat_map(|inst| match (func[inst].op, &func[inst].args[..]) {
        (Op::Store(_), args) => &args[1..],
        (Op::Call(_), args) if args.iter().any(is_outer) => args,
        _ => &[],
    });
    let slot = |&pointer: &Value| match func[Linear::of(func, pointer).root].op {
        Op::Slot(slot) if func.slots[slot].size > 0 => Some(slot),
        _ => None,
    };
    pointers.filter_map(slot).collect()
}

fn spoil_result(b: &mut Builder<'_>, result: Value) -> Value {
    if !is_pointer(b.ty(result)) || !is_near(b.func, result) || is_of_caller(b.func, result) {
        return result;
    }
    let spoilt = b.func.constant(b.ty(result), RETURNED);
    if is_of_variable(b.func, result) {
        return spoilt;
    }
    let is_own = is_in_variable(b, result);
    b.select(is_own, spoilt, result)
}

fn is_of_variable(func: &Function, value: Value) -> bool {
    matches!(func[Linear::of(func, value).root].op, Op::Slot(_))
}

fn is_of_caller(func: &Function, pointer: Value) -> bool {
    func.params().contains(&Linear::of(func, pointer).root)
}

fn is_in_variable(b: &mut Builder<'_>, pointer: Value) -> Value {
    let address = b.bits(pointer, Type::I64);
    b.func.slots.ids().fold(b.int(Type::BOOL, 0), |so_far, slot| {
        let start = b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
        let start = b.bits(start, Type::I64);
        let offset = b.binary(Binary::Sub, address, start);
        let is_inside = b.cmp_imm(Cond::LtU, offset, b.func.slots[slot].size as i64);
        b.binary(Binary::Or, so_far, is_inside)
    })
}
