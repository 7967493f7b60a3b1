//! Finds which accesses to local memory cannot race, as barriers keep them from all others.
//!
//! Cutting the kernel at each barrier that fences local memory leaves *phases*: the pieces that still
//! hang together. Two work-items that have passed as many barriers are in the same phase. So a read
//! needs no shadow unless its phase writes to its object, and a write need not look for readers unless
//! its phase reads it. Most tiled kernels fill a tile in one phase, and spend their time in another.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Function, Op, Space, Table, Value};
use rustc_hash::FxHashSet;

use super::access::Accesses;
use super::objects::{Identity, Survey};
use crate::Plan;
use crate::layout::ObjectId;
use crate::plan::Action;

/// What a phase does: to which object if that is known, and whether it writes.
type Deed = (usize, Option<ObjectId>, bool);

#[derive(Default)]
pub(super) struct Phases {
    of: Table<Value, usize>,
    deeds: FxHashSet<Deed>,
}

impl Phases {
    /// A barrier that is `passed` by a copy does not cut.
    pub(super) fn new(kernel: &Function, survey: &Survey, passed: &FxHashSet<Value>) -> Phases {
        // Pieces are joined into trees. The first piece of each block has that block's position.
        let cfg = Cfg::new(kernel);
        let (mut parents, mut of): (Vec<usize>, _) =
            ((0..cfg.order.len()).collect(), kernel.values.side(0));
        let mut firsts = kernel.blocks.side(0);
        cfg.order.iter().enumerate().for_each(|(position, &block)| firsts[block] = position);
        for &block in &cfg.order {
            let mut piece = firsts[block];
            for &inst in &kernel[block].insts {
                if fences_local_memory(kernel, inst) && !passed.contains(&inst) {
                    piece = parents.len();
                    parents.push(piece);
                }
                of[inst] = piece;
            }
            for edge in kernel[block].term.edges() {
                let [own, next] = [piece, firsts[edge.to]].map(|piece| root(&mut parents, piece));
                parents[own] = next;
            }
        }
        of.values_mut().for_each(|piece| *piece = root(&mut parents, *piece));

        let (accesses, mut deeds) = (Accesses::new(kernel), FxHashSet::default());
        for inst in kernel.insts() {
            if kernel[inst].op.callee().is_some_and(|callee| survey.is_checked(callee)) {
                deeds.extend([false, true].map(|writes| (of[inst], None, writes)));
            }
            for access in accesses.of(kernel, inst).iter().filter(|it| !it.is_covered()) {
                let space = kernel.ty(access.pointer).scalar.space();
                let object = match survey.identity(survey.kernel, access.pointer) {
                    Identity::Fixed(id) => Some(id),
                    Identity::Changing if matches!(space, Some(Space::Local | Space::Generic)) => {
                        None
                    }
                    Identity::Changing => continue,
                };
                deeds.insert((of[inst], object, access.action.writes()));
                // An atomic operation keeps stamps among those of readers.
                deeds.extend(
                    (access.action == Action::AtomicWrite).then_some((of[inst], object, false)),
                );
            }
        }
        Phases { of, deeds }
    }

    /// Whether the phase of one of the kernel's instructions may read, or write to, a local object.
    pub(super) fn uses(&self, inst: Value, object: ObjectId, writes: bool) -> bool {
        [Some(object), None].iter().any(|&it| self.deeds.contains(&(self.of[inst], it, writes)))
    }
}

/// The barriers at which an asynchronous copy may be under way, as no wait has followed it.
pub(super) fn passed_by_copies(kernel: &Function, plan: &Plan) -> FxHashSet<Value> {
    let (mut passed, mut entered) = (FxHashSet::default(), FxHashSet::default());
    let mut work: Vec<_> = kernel.blocks.ids().map(|block| (block, false)).collect();
    while let Some((block, mut is_under_way)) = work.pop() {
        for &inst in &kernel[block].insts {
            match kernel[inst].op {
                Op::Barrier if kernel[inst].args.is_empty() => is_under_way = false,
                Op::Barrier if is_under_way => _ = passed.insert(inst),
                Op::Store(_) | Op::Copy(..) => is_under_way |= plan.is_of_copy(kernel[inst].loc),
                _ => {}
            }
        }
        let next = kernel[block].term.edges().iter().map(|edge| edge.to);
        work.extend(next.filter(|&to| is_under_way && entered.insert(to)).map(|to| (to, true)));
    }
    passed
}

fn fences_local_memory(func: &Function, inst: Value) -> bool {
    let fences = |&flags: &Value| func.as_const(flags).is_some_and(|flags| flags & 1 != 0);
    func[inst].op == Op::Barrier && func[inst].args.first().is_none_or(fences)
}

fn root(parents: &mut [usize], mut piece: usize) -> usize {
    while parents[piece] != piece {
        parents[piece] = parents[parents[piece]];
        piece = parents[piece];
    }
    piece
}
