//! What the outline of a kernel decides, before any way is tried.

use ferrocl_ir::cfg::{Cfg, reverse_postorder};
use ferrocl_ir::{Block, Cast, Function, Inst, Kept, Op, Scalar, Type};
use ferrocl_opt::Loops;

use crate::Lanes;
use crate::survey::Weights;
use crate::widen::Source;

/// All vectors of four and more.
pub const QUADS: Kept = Kept(Some(4));
/// All vectors of eight and more.
pub const OCTETS: Kept = Kept(Some(8));

/// Which of a kernel's own vectors stay whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// These, if any.
    Alone(Kept),
    /// These, of which the shortest share a vector with a neighbour's.
    Paired(Kept),
}

/// The vectors that a function makes with just the least lanes that are kept.
fn shortest(func: &Function, kept: Kept) -> impl Iterator<Item = Type> {
    func.insts().map(|inst| func.ty(inst)).filter(move |ty| Some(ty.lanes) == kept.0)
}

/// How many of a function's vectors would be paired.
pub fn count_halves(func: &Function, kept: Kept) -> usize {
    shortest(func, kept).count()
}

/// The ways that are also worth trying, once `kept` has been tried alone. `most` is the largest size of
/// register that the CPU has.
pub fn other_ways(func: &Function, kept: Kept, most: u16) -> Vec<Keeping> {
    /// Trying takes as long again, and a long kernel has more to do than to move its vectors.
    const MAX_SIZE: usize = 800;
    if func.size() > MAX_SIZE || !func.insts().any(|inst| QUADS.has(func.ty(inst))) {
        return Vec::new();
    }
    let (quads, mut ways) = (Work::of(func, QUADS, 0), Vec::new());
    let vectors = quads.whole + quads.moved;
    if let Kept(Some(lanes)) = kept {
        let own = Work::of(func, kept, 4 * u64::from(lanes));
        ways.extend(
            (6.0 * own.other > own.whole + own.moved).then_some(Keeping::Alone(Kept(None))),
        );
        let has_more = vectors > 1.05 * (own.whole + own.moved) && count_halves(func, QUADS) > 0;
        ways.extend(has_more.then_some(Keeping::Paired(QUADS)));
        let is_small = |ty: Type| ty.scalar.is_int() && ty.scalar.bits() < 32;
        let has_room = shortest(func, OCTETS).any(|ty| most > 32 || is_small(ty));
        ways.extend((kept == OCTETS && has_room).then_some(Keeping::Paired(OCTETS)));
    } else if 2.0 * vectors > quads.other && 16.0 * quads.moved > quads.whole {
        ways.push(Keeping::Paired(QUADS));
    }
    ways
}

/// Whether a kernel's own vectors of `register_lanes` or more do most of its work and either come from
/// memory or have 16 lanes. Spreading those across work-items would mean transposing them all, or
/// running out of registers. Bytes and shorts that fill no register do better packed in words.
pub fn prefers_own_vectors(func: &Function, register_lanes: u16) -> bool {
    let Work { whole, longest, moved, other } =
        Work::of(func, Kept(Some(register_lanes)), 4 * u64::from(register_lanes));
    whole + moved > 2.0 * other && (16.0 * moved > whole || 2.0 * longest > whole)
}

/// The numbers that a function works on, by how often.
struct Work {
    /// In arithmetic on kept vectors, and the part of that with 16 lanes.
    whole: f32,
    longest: f32,
    /// In their loads and stores.
    moved: f32,
    other: f32,
}

impl Work {
    /// Arithmetic on vectors of fewer than `least` bytes counts as other work.
    fn of(func: &Function, kept: Kept, least: u64) -> Work {
        let cfg = Cfg::new(func);
        let loops = Loops::new(func, &cfg);
        let weights = Weights::default();
        let is_small = |inst: &Inst| {
            let types = inst.args.iter().map(|&arg| func.ty(arg)).chain([inst.ty]);
            types.map(Type::bytes).max() < Some(least) && inst.ty.scalar != Scalar::Bool
        };
        let (mut whole, mut longest, mut moved, mut other) = (0.0, 0.0, 0.0, 0.0);
        for &block in &cfg.order {
            let weight = weights.of_block(func, &loops, block);
            for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
                let ty = if let Op::Store(_) = inst.op { func.ty(inst.args[1]) } else { inst.ty };
                let work = weight * f32::from(ty.lanes);
                match inst.op {
                    Op::Load(_) | Op::Store(_) if kept.has(ty) => moved += work,
                    Op::Build | Op::Insert(_) | Op::Extract(_) | Op::Splat | Op::Index(_) => {}
                    Op::Cast(Cast::Bits)
                        if kept.has(ty) && func.ty(inst.args[0]).lanes != ty.lanes =>
                    {
                        other += 4.0 * work
                    }
                    _ if kept.has(ty) && is_small(inst) => other += work,
                    _ if kept.has(ty) => {
                        whole += work;
                        longest += if ty.lanes == 16 { work } else { 0.0 };
                    }
                    _ => other += work,
                }
            }
        }
        Work { whole, longest, moved, other }
    }
}

/// Whether a function branches so much that masks would multiply its size, as generated code may.
/// Where lanes wait for a block, its mask lives through all that comes before.
pub(super) fn is_too_branchy(func: &Function) -> bool {
    /// No function with so few blocks is, and any with so many is.
    const FEW: usize = 150;
    const MANY: usize = 2000;
    /// The pairs of a mask and a block that any function may have, and how many more for each block.
    const VOLUME: usize = 20_000;
    const VOLUME_PER_BLOCK: usize = 12;

    let blocks = reverse_postorder(func).len();
    if blocks <= FEW || blocks > MANY {
        return blocks > MANY;
    }
    let Source { flow, .. } = Source::new(func.clone(), Lanes::SCALAR);
    let wait = |&block: &Block| {
        let since = flow.cfg.preds(block).iter().map(|&pred| {
            let left = flow.left_loops(pred, block).last();
            flow.position[left.map_or(pred, |index| flow.loops.list[index].header)]
        });
        since.min().map_or(0, |since| flow.position[block].saturating_sub(since) as usize)
    };
    flow.order.iter().map(wait).sum::<usize>() > VOLUME + VOLUME_PER_BLOCK * flow.order.len()
}
