//! Fetches the cache lines that scattered atomic operations will need.
//!
//! A locked instruction waits for its line alone, so nothing overlaps its misses. The lanes of a vector
//! fetch all of theirs first. Scalar code sends a *scout* ahead: it computes the address again for a
//! later work-item or pass. That is a guess, and a wrong one does no harm: the scout's own loads stay
//! in the page of the load that they repeat, and a prefetch cannot fault.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, AtomicOp, Binary, Block, Builder, Cond, Function, Op, Query, Space, Table, Type, Value,
};
use ferrocl_opt::{Facts, Loops, add_preheaders, rewrite};
use rustc_hash::FxHashMap;

use crate::Lanes;
use crate::loops::Counted;

/// How many work-items or passes a scout is ahead.
const AHEAD: i64 = 8;

/// The most instructions that it repeats.
const MAX_STEPS: usize = 32;

/// The least size of a page of memory.
pub(crate) const PAGE: i64 = 4096;

/// Those that are `tallied` seldom touch their places.
pub(crate) fn prefetch_for_atomics(
    func: &mut Function,
    facts: &Facts<'_>,
    lanes: Lanes,
    tallied: &[Value],
) {
    let is_wanted = |func: &Function, inst: Value| {
        matches!(func[inst].op, Op::Atomic(op, ..) if op != AtomicOp::Load)
            && func.ty(func[inst].args[0]) == Type::ptr(Space::Global)
            && !tallied.contains(&inst)
    };
    if !facts.target.prefetches() || !func.insts().any(|inst| is_wanted(func, inst)) {
        return;
    }
    let (cfg, loops) = add_preheaders(func);
    let (source, homes) = (func.clone(), func.homes());
    rewrite(func, |b, value| {
        let block = homes[value].filter(|&it| is_wanted(&source, value) && !source[it].cold)?;
        let counted = loops.around(block).find_map(|it| Counted::of(&source, &cfg, &loops, it));
        let (source, cfg, loops, homes) = (&source, &cfg, &loops, &homes);
        let mut scout = Scout { source, cfg, loops, homes, counted, lanes, found: <_>::default() };
        let pointer = source[value].args[0];
        // What is emitted in vain is removed as dead.
        let ahead = scout.repeat(b, pointer, MAX_STEPS).filter(|_| scout.reads())?;
        b.emit(Op::Prefetch, Type::VOID, &[if lanes.width > 1 { pointer } else { ahead }]);
        None
    });
}

struct Scout<'a> {
    source: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: &'a Table<Value, Option<Block>>,
    /// The loop that it goes ahead in, or else among the work-items.
    counted: Option<Counted>,
    lanes: Lanes,
    /// What each value is for the scout. Many are the same.
    found: FxHashMap<Value, Value>,
}

impl Scout<'_> {
    /// Whether the address comes from data that differs for it. Others are foreseen by the CPU.
    fn reads(&self) -> bool {
        self.found.iter().any(|(&it, &own)| it != own && matches!(self.source[it].op, Op::Load(_)))
    }

    fn repeat(&mut self, b: &mut Builder<'_>, value: Value, depth: usize) -> Option<Value> {
        if let Some(&known) = self.found.get(&value) {
            return Some(known);
        }
        let (inst, depth) = (&self.source[value], depth.checked_sub(1)?);
        let own = match inst.op {
            Op::WorkItem(Query::GlobalId | Query::LocalId, dim) if dim == self.lanes.dim => {
                let moves = self.counted.is_none() || self.lanes.width > 1;
                if moves { b.binary_imm(Binary::Add, value, AHEAD) } else { value }
            }
            Op::Param => self.repeat_param(b, value, depth)?,
            op if op.is_pure() || matches!(op, Op::Load(mem) if !mem.volatile) => {
                let args = inst.args.iter().map(|&arg| self.repeat(b, arg, depth));
                let mut args: Args = args.collect::<Option<_>>()?;
                if args == inst.args {
                    value
                } else {
                    if !op.is_pure() {
                        args[0] = in_page_of(b, inst.args[0], args[0], inst.ty)?;
                    }
                    b.emit(op, inst.ty, &args)
                }
            }
            _ => value,
        };
        self.found.insert(value, own);
        (self.found.iter().filter(|(it, own)| it != own).count() <= MAX_STEPS).then_some(own)
    }

    /// An induction goes ahead. What any other loop carries is taken to be as it starts.
    fn repeat_param(&mut self, b: &mut Builder<'_>, param: Value, depth: usize) -> Option<Value> {
        let home = self.homes[param]?;
        if let Some(counted) = self.counted.as_ref().filter(|it| it.header == home) {
            return Some(counted.ahead(b, param, AHEAD).unwrap_or(param));
        }
        let Some(index) = self.loops.headed_by(home) else { return Some(param) };
        let at = self.source[home].params.iter().position(|&it| it == param)?;
        let start = self.source[self.loops.preheader(self.cfg, index)].term.edges()[0].args[at];
        let own = self.repeat(b, start, depth)?;
        Some(if own == start { param } else { own })
    }
}

/// Emits `wanted` if all that is loaded there lies in the page where `safe` does, and else `safe`.
fn in_page_of(b: &mut Builder<'_>, safe: Value, wanted: Value, ty: Type) -> Option<Value> {
    if !matches!(b.ty(safe).scalar.space(), Some(Space::Global | Space::Constant)) {
        return None;
    }
    let [from, to] = [safe, wanted].map(|pointer| b.bits(pointer, Type::I64));
    let page = b.binary_imm(Binary::And, from, -PAGE);
    let offset = b.binary(Binary::Sub, to, page);
    let is_inside = b.cmp_imm(Cond::LeU, offset, PAGE - ty.bytes() as i64);
    Some(b.select(is_inside, wanted, safe))
}
