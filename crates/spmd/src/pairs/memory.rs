//! Loads and stores two quads.

use ferrocl_ir::{Args, Binary, Builder, Cast, Mem, Op, Scalar, Type, Value};

use super::assemble::{Known, assemble, constants};
use super::{BOTH, QUAD};
use crate::widen::{load_pieces, piece_of};

/// Both places may be the same. `ty` is that of a quad.
pub(super) fn load(
    b: &mut Builder<'_>,
    mem: Mem,
    places: [Value; 2],
    is_consecutive: bool,
    ty: Type,
) -> Value {
    if is_consecutive {
        return b.emit(Op::Load(mem), ty.times(BOTH), &places[..1]);
    }
    // Smaller numbers are taken from the words that they lie in.
    let unit = if ty.scalar.bits() < 32 { Type::I32 } else { ty };
    let mut pieces = |place| load_pieces(b, mem, place, unit, (ty.bytes() / unit.bytes()) as usize);
    let first = pieces(places[0]);
    let second = if places[0] == places[1] { first.clone() } else { pieces(places[1]) };
    let all = [first, second].concat();
    if unit == ty {
        return b.emit(Op::Concat, ty.times(BOTH), &all);
    }
    let each = BOTH / all.len() as u16;
    let words: Args = (0..BOTH).map(|at| all[usize::from(at / each)]).collect();
    let words = assemble(b, &words, &Known::default());
    let counts = constants(b, Scalar::I32, |at| i64::from(at % each * 32 / each));
    let lanes = b.binary(Binary::ShrU, words, counts);
    let lanes = b.cast(Cast::Trunc, lanes, ty.as_int().scalar);
    b.bits(lanes, ty.times(BOTH))
}

/// At one place, the second half is stored.
pub(super) fn store(
    b: &mut Builder<'_>,
    mem: Mem,
    places: [Value; 2],
    is_consecutive: bool,
    data: Value,
) {
    if is_consecutive {
        b.emit(Op::Store(mem), Type::VOID, &[places[0], data]);
        return;
    }
    let (ty, skipped) = (b.ty(data), usize::from(places[0] == places[1]));
    for (place, first) in places.into_iter().zip([0, QUAD]).skip(skipped) {
        if ty.scalar.bits() >= 32 {
            let quad = b.emit(Op::Slice(first), ty.times(QUAD), &[data]);
            b.emit(Op::Store(mem), Type::VOID, &[place, quad]);
            continue;
        }
        for lane in 0..QUAD {
            let offset = i64::from(lane) * ty.scalar.bytes() as i64;
            let args = [b.offset(place, offset), b.extract(data, first + lane)];
            b.emit(Op::Store(piece_of(mem, offset)), Type::VOID, &args);
        }
    }
}
