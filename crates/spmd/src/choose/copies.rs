//! Tries interleaving several vectors of work-items.

use ferrocl_ir::{Block, Function, Op, Value};
use ferrocl_opt::{Facts, clean};
use rustc_hash::FxHashSet;

use crate::interleave::Interleaving;
use crate::shape::Shape;
use crate::survey::Survey;
use crate::widen::Source;
use crate::{Copies, Lanes};

/// Interleaves several vectors of work-items if the kernel's largest innermost loop then shares loads
/// of vectors or hides more latency, and its values still fit in registers. The local
/// size is a multiple of `multiples`. Gives the lanes to go on with.
pub(super) fn interleave_if_better(
    func: &mut Function,
    facts: &Facts<'_>,
    lanes: Lanes,
    multiples: [u16; 3],
) -> Lanes {
    /// Larger kernels have enough independent work of their own.
    const MAX_SIZE: usize = 600;

    /// Scalars that an inner loop can keep in registers.
    const GENERAL: usize = 13;

    let may_gain = func.size() <= MAX_SIZE && multiples != [1; 3];
    let Some(before) = may_gain.then(|| InnerLoop::of(func, lanes)).flatten() else { return lanes };
    // Work-items in lanes hide latency by their width.
    let is_idle = lanes.width == 1 && before.idleness > 1.3;
    let only_computes = !before.has_memory && (lanes.width > 1 || lanes.kept.0.is_some());
    let register_lanes = facts.target.register_lanes();
    let others = (0..3).rev().filter(|&dim| dim != lanes.dim);
    for dim in others.chain([lanes.dim]).filter(|&dim| multiples[usize::from(dim)] > 1) {
        let Some(plan) = Interleaving::new(func, dim, before.start) else { continue };
        let shares = before.vector_loads.iter().any(|&load| plan.shares(load));
        if !(shares || (dim == lanes.dim && (is_idle || only_computes))) {
            continue;
        }
        // Loads are shared best in a square of registers.
        let width = if shares { lanes.width.min(2 * register_lanes) } else { lanes.width };
        let distance = if dim == lanes.dim { width * lanes.neighbours } else { 1 };
        // Two units with a latency of four cycles are kept busy by eight chains.
        let most = if only_computes && lanes.width == 1 { 8 } else { 4 };
        let suits = |&count: &u16| count <= most && count * distance <= multiples[usize::from(dim)];
        for count in [8, 4, 2].into_iter().filter(suits) {
            let tried = Lanes { width, copies: Copies { count, dim }, ..lanes };
            let (mut candidate, _) = plan.apply(count, distance);
            clean(&mut candidate, facts);
            let paired = lanes.kept.0.map_or(1, |own| own * lanes.neighbours);
            let each = f32::from((width.max(paired) / register_lanes).max(1));
            let fits = |after: InnerLoop| {
                after.pressure * each <= facts.target.registers().into()
                    && (shares || only_computes || after.scalars <= GENERAL)
            };
            if InnerLoop::of(&candidate, tried).is_some_and(fits) {
                *func = candidate;
                return tried;
            }
        }
    }
    lanes
}

/// The largest innermost loop, if all lanes leave it together; or all of a kernel that runs on its
/// own vectors and has no loop.
struct InnerLoop {
    /// Its header, or the kernel's largest block.
    start: Block,
    vector_loads: Vec<Value>,
    has_memory: bool,
    pressure: f32,
    /// The integers and pointers that live through it.
    scalars: usize,
    /// See [`Survey::idleness`].
    idleness: f32,
}

impl InnerLoop {
    fn of(func: &Function, lanes: Lanes) -> Option<InnerLoop> {
        let survey = Survey::new(func, lanes);
        let (Source { func, flow, .. }, shapes) = (&survey.source, &survey.shapes);
        let size = |blocks: &[Block]| blocks.iter().map(|&at| func[at].insts.len()).sum::<usize>();
        let is_serial = |&block: &Block| {
            func[block].insts.iter().any(|&inst| matches!(func[inst].op, Op::Atomic(..)))
        };
        let candidates = flow.loops.list.iter().zip(&shapes.schedule.uneven);
        let largest = candidates
            .filter(|(found, _)| found.innermost && !func[found.header].cold)
            .filter(|(found, is_uneven)| !(**is_uneven && found.blocks.iter().any(is_serial)))
            .max_by_key(|(found, _)| size(&found.blocks));
        let (start, blocks, memory_allowed) = match largest {
            Some((found, false)) => (found.header, &found.blocks, 0),
            // One work-item at a time has no other way to overlap a long chain of operations.
            None if lanes.kept.0.is_some() => {
                let start = flow.order.iter().copied().max_by_key(|&block| size(&[block]))?;
                (start, &flow.order, size(&flow.order) / 32)
            }
            _ => return None,
        };
        let insts = || blocks.iter().flat_map(|&block| func[block].insts.iter().copied());
        let is_vector =
            |value: Value| lanes.kept.has(func.ty(value)) || shapes.of(value) != Shape::Uniform;
        let is_outside =
            |&value: &Value| shapes.homes[value].is_some_and(|it| !blocks.contains(&it));
        let used = insts().flat_map(|inst| func[inst].args.iter().copied()).filter(is_outside);
        let is_general = |&value: &Value| !is_vector(value) && !func.ty(value).scalar.is_float();
        let scalars: FxHashSet<Value> =
            used.chain(func[start].params.iter().copied()).filter(is_general).collect();
        Some(InnerLoop {
            scalars: scalars.len(),
            idleness: flow.loops.headed_by(start).map_or(0.0, |index| survey.idleness(index)),
            start,
            vector_loads: insts()
                .filter(|&inst| matches!(func[inst].op, Op::Load(_)) && is_vector(inst))
                .collect(),
            has_memory: insts().filter(|&inst| !func[inst].op.is_pure()).count() > memory_allowed,
            pressure: survey.pressure(blocks),
        })
    }
}
