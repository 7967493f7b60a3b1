//! Makes the vector of a pair from scalars, most of which are lanes of other vectors.

use ferrocl_ir::{Args, Builder, Cast, Cond, Op, Scalar, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// With more sources than this, inserting the lanes one by one is quicker.
const MAX_SOURCES: usize = 4;

/// What one step takes its lanes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// As many lanes of a vector as are made, from this one on.
    Lanes(Value, u16),
    Scalar(Value),
    Constants,
}

/// What is known of the vectors made so far.
#[derive(Default)]
pub(super) struct Known {
    /// Those whose halves are equal, so that no lane of theirs has to cross the middle.
    pub(super) doubled: FxHashSet<Value>,
    /// The scalars that are also a lane of one.
    pub(super) lanes: FxHashMap<Value, (Value, u16)>,
}

/// Each source is moved into place as a whole, and they are blended.
pub(super) fn assemble(b: &mut Builder<'_>, lanes: &[Value], known: &Known) -> Value {
    let (both, half) = (lanes.len() as u16, lanes.len() as u16 / 2);
    let ty = b.ty(lanes[0]).times(both);
    if ty.scalar == Scalar::Bool {
        let numbers: Args = lanes.iter().map(|&it| b.cast(Cast::SExt, it, Scalar::I32)).collect();
        // Equal lanes must be seen as such.
        let first = |lane| numbers[lanes.iter().position(|it| it == lane).unwrap_or(0)];
        let numbers = assemble(b, &lanes.iter().map(first).collect::<Args>(), known);
        return b.cmp_imm(Cond::LtS, numbers, 0);
    }
    let place = |lane: Value| match b.func[lane].op {
        Op::Extract(from) => Some((b.func[lane].args[0], from)),
        _ => known.lanes.get(&lane).copied(),
    };
    let origin = |(at, &lane): (u16, &Value)| match place(lane) {
        Some((vector, from)) if known.doubled.contains(&vector) => {
            (Source::Lanes(vector, 0), from % half + at / half * half)
        }
        Some((vector, from)) if b.ty(vector).lanes.is_multiple_of(both) => {
            (Source::Lanes(vector, from / both * both), from % both)
        }
        _ if b.func.is_floating(lane) => (Source::Constants, at),
        _ => (Source::Scalar(lane), at),
    };
    let origins: Vec<(Source, u16)> = (0..).zip(lanes).map(origin).collect();
    let mut sources = Vec::new();
    for &(source, _) in &origins {
        sources.extend((!sources.contains(&source)).then_some(source));
    }
    if sources.len() > MAX_SOURCES {
        return b.build(lanes);
    }

    let mut result = None;
    for source in sources {
        let is_own = |at: u16| origins[usize::from(at)].0 == source;
        let moved = match source {
            Source::Scalar(scalar) => b.splat(scalar, both),
            Source::Constants => {
                let zero = b.func.constant(ty.lane(), 0);
                let lane = |at: u16| if is_own(at) { lanes[usize::from(at)] } else { zero };
                b.build(&(0..both).map(lane).collect::<Args>())
            }
            Source::Lanes(whole, first) => {
                let is_whole = b.ty(whole) == ty;
                let vector = if is_whole { whole } else { b.emit(Op::Slice(first), ty, &[whole]) };
                let from = |at: u16| if is_own(at) { origins[usize::from(at)].1 } else { at };
                if (0..both).all(|at| from(at) == at) {
                    vector
                } else {
                    let indices = constants(b, ty.of(Scalar::I32), |at| from(at).into());
                    b.emit(Op::Permute, ty, &[vector, indices])
                }
            }
        };
        result = Some(result.map_or(moved, |earlier| {
            let signs = constants(b, ty.as_int(), |at| -i64::from(is_own(at)));
            let mask = b.cmp_imm(Cond::LtS, signs, 0);
            b.select(mask, moved, earlier)
        }));
    }
    result.expect("a lane has a source")
}

/// A vector of integers.
pub(super) fn constants(b: &mut Builder<'_>, ty: Type, lane: impl Fn(u16) -> i64) -> Value {
    let lanes: Args = (0..ty.lanes).map(|at| b.int(ty.lane(), lane(at))).collect();
    b.build(&lanes)
}
