//! Tells the check of barriers in which pass of each loop a work-item is.
//!
//! A loop's passes are counted only if one may end without the barrier. Otherwise work-items that have
//! always met at the same barriers are in the same pass. A hash of the counts is announced before the
//! barrier, or the call that leads to it, and taken back afterwards. This is done while the loops are
//! still those of the source.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Binary, Builder, FuncId, Function, Op, Table, Type, Value};
use ferrocl_opt::{Loops, rewrite};
use rustc_hash::FxHashMap;

use super::support::Support;
use super::{Functions, hash, is_library};

/// `reached` has each function after those that it calls.
pub(super) fn announce(functions: &mut Functions, reached: &[FuncId], support: &Support) {
    // For a function that reaches a barrier, whether it may also end without one.
    let mut waits: Table<FuncId, Option<bool>> = functions.side(None);
    for &id in reached {
        let may_pass = |op: Op| match op.callee() {
            Some(callee) => waits[callee],
            None => (op == Op::Barrier).then_some(false),
        };
        let func = &mut functions[id];
        if func.insts().any(|inst| may_pass(func[inst].op).is_some()) {
            let is_own = !is_library(func);
            if is_own {
                announce_in(func, may_pass, support);
            }
            waits[id] = Some(is_own);
        }
    }
}

fn announce_in(func: &mut Function, may_pass: impl Fn(Op) -> Option<bool>, support: &Support) {
    let cfg = Cfg::new(func);
    cfg.clear_unreachable(func);
    let loops = Loops::new(func, &cfg);
    let (mut counters, mut counts) = (FxHashMap::default(), FxHashMap::default());
    for &block in &cfg.order {
        for inst in func[block].insts.clone() {
            let Some(may_pass) = may_pass(func[inst].op) else { continue };
            let is_counted = |&index: &usize| {
                may_pass || loops.latches(&cfg, index).any(|latch| !cfg.dominates(block, latch))
            };
            let counter = |index| {
                *counters.entry(index).or_insert_with(|| add_counter(func, &cfg, &loops, index))
            };
            let own: Vec<Value> = loops.around(block).filter(is_counted).map(counter).collect();
            counts.extend((!own.is_empty()).then_some((inst, own)));
        }
    }
    rewrite(func, |b, value| {
        let passes = hash(b, counts.get(&value)?);
        support.herald_passes.call(b, &[passes]);
        b.func[b.block].insts.push(value);
        let undone = b.binary_imm(Binary::Mul, passes, -1);
        support.herald_passes.call(b, &[undone]);
        Some(value)
    });
}

fn add_counter(func: &mut Function, cfg: &Cfg, loops: &Loops, index: usize) -> Value {
    let header = loops.list[index].header;
    let counter = func.add_param(header, Type::I64);
    let position = func[header].params.len() - 1;
    for &source in cfg.preds(header) {
        let mut b = Builder::new(func, source);
        let count = match loops.contains(index, source) {
            true => b.binary_imm(Binary::Add, counter, 1),
            false => b.int(Type::I64, 0),
        };
        let edges = func[source].term.edges_mut().iter_mut();
        let lacking = edges.filter(|edge| edge.to == header && edge.args.len() == position);
        lacking.for_each(|edge| edge.args.push(count));
    }
    counter
}
