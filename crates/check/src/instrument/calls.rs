//! Gives each place in the code the calls that lead to it, in a way that outlasts inlining.
//!
//! A function gets a copy for each place that calls it, and the copy's locations name a file of
//! their own, which stands for the real one and that place; see [`Context`]. One that is too large for
//! that, and would not be inlined either, keeps one copy, at which its call stacks end.

use std::collections::BTreeMap;

use ferrocl_ir::{FuncId, Function, Loc, Op, Table, Value};
use ferrocl_opt::callees_first;
use rustc_hash::FxHashMap;

use super::{Functions, is_library};
use crate::Plan;
use crate::plan::Context;

/// How much the copies of one function may add, with all that they call; and those of all.
const GROWTH: usize = 8000;
const TOTAL_GROWTH: usize = 100_000;

/// For each function, the calls of it by their places.
type Calls = Table<FuncId, BTreeMap<Loc, Vec<(FuncId, Value)>>>;

pub(super) fn unfold(functions: &mut Functions, kernel: FuncId, plan: &mut Plan) {
    let order = callees_first(kernel, |id| &functions[id]);
    let mut weights = functions.side(0usize);
    for &id in order.iter().filter(|&&id| !is_library(&functions[id])) {
        let func = &functions[id];
        let callees = func.insts().filter_map(|inst| func[inst].op.callee());
        // Copies do not share their private memory.
        let memory = func.slots.values().map(|slot| slot.size as usize / 4);
        let parts = callees.map(|callee| weights[callee]).chain(memory);
        weights[id] = parts.fold(func.size(), usize::saturating_add);
    }

    let (mut calls, mut room): (Calls, _) = (functions.side(BTreeMap::new()), TOTAL_GROWTH);
    note_calls(functions, kernel, &mut calls);
    for &id in order.iter().rev().filter(|&&id| id != kernel && weights[id] > 0) {
        let places = std::mem::take(&mut calls[id]);
        let more = places.len().saturating_sub(1);
        let added = functions[id].size().saturating_mul(more);
        if weights[id].saturating_mul(more) > GROWTH || added > room {
            relabel(&mut functions[id], None, plan);
            note_calls(functions, id, &mut calls);
            continue;
        }
        room -= added;
        for (position, (place, callers)) in places.into_iter().enumerate() {
            let copy = if position == more { id } else { functions.push(functions[id].clone()) };
            relabel(&mut functions[copy], Some(place).filter(|place| place.line != 0), plan);
            note_calls(functions, copy, &mut calls);
            callers.iter().for_each(|&(caller, call)| functions[caller][call].op = Op::Call(copy));
        }
    }
}

fn note_calls(functions: &Functions, caller: FuncId, calls: &mut Calls) {
    let func = &functions[caller];
    for inst in func.insts() {
        if let Op::Call(callee) = func[inst].op {
            calls[callee].entry(func[inst].loc).or_default().push((caller, inst));
        }
    }
}

fn relabel(func: &mut Function, call: Option<Loc>, plan: &mut Plan) {
    let (function, mut files) = (func.name.clone(), FxHashMap::default());
    for inst in func.values.values_mut().filter(|inst| inst.loc.line != 0) {
        let file = inst.loc.file;
        let add =
            || plan.add_context(Context { file, function: function.clone(), call, is_copy: false });
        inst.loc.file = *files.entry(file).or_insert_with(add);
    }
}
