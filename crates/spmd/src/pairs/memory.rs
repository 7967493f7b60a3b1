//! Loads and stores two halves.

use ferrocl_ir::{Args, Binary, Builder, Cast, Mem, Op, Scalar, Type, Value};

use super::assemble::{Known, assemble, constants};
use crate::widen::{load_pieces, piece_of};

/// Both places may be the same. `ty` is that of a half. If that `is_whole`, any numbers can be moved in it.
pub(super) fn load(
    b: &mut Builder<'_>,
    mem: Mem,
    places: [Value; 2],
    is_consecutive: bool,
    ty: Type,
    is_whole: bool,
) -> Value {
    let both = ty.times(2 * ty.lanes);
    if is_consecutive {
        return b.emit(Op::Load(mem), both, &places[..1]);
    }
    // Smaller numbers are taken from the words that they lie in.
    let unit = match ty.bytes() {
        _ if is_whole || ty.scalar.bits() >= 32 => ty,
        4 => Type::I32,
        _ => Type::I64,
    };
    let mut pieces = |place| load_pieces(b, mem, place, unit, (ty.bytes() / unit.bytes()) as usize);
    let first = pieces(places[0]);
    let second = if places[0] == places[1] { first.clone() } else { pieces(places[1]) };
    let mut all = [first, second].concat();
    let lanes = match unit {
        Type::I32 => {
            let words: Args = (0..both.lanes).map(|at| all[usize::from(at / ty.lanes)]).collect();
            let words = assemble(b, &words, &Known::default());
            let counts = constants(b, both.of(Scalar::I32), |at| i64::from(at % ty.lanes * 8));
            let lanes = b.binary(Binary::ShrU, words, counts);
            b.cast(Cast::Trunc, lanes, ty.scalar)
        }
        Type::I64 => {
            all.resize(both.lanes.into(), b.func.undef(unit));
            let longs = b.build(&all);
            let count = b.ty(longs).bytes() / ty.scalar.bytes();
            let numbers = b.bits(longs, ty.as_int().times(count as u16));
            b.emit(Op::Slice(0), both.as_int(), &[numbers])
        }
        _ => b.emit(Op::Concat, both, &all),
    };
    b.bits(lanes, both)
}

/// At one place, the second half is stored.
pub(super) fn store(
    b: &mut Builder<'_>,
    mem: Mem,
    places: [Value; 2],
    is_consecutive: bool,
    data: Value,
    is_whole: bool,
) {
    if is_consecutive {
        b.emit(Op::Store(mem), Type::VOID, &[places[0], data]);
        return;
    }
    let (ty, skipped) = (b.ty(data), usize::from(places[0] == places[1]));
    let half = ty.lanes / 2;
    for (place, first) in places.into_iter().zip([0, half]).skip(skipped) {
        if is_whole || ty.scalar.bits() >= 32 {
            let own = b.emit(Op::Slice(first), ty.times(half), &[data]);
            b.emit(Op::Store(mem), Type::VOID, &[place, own]);
            continue;
        }
        for lane in 0..half {
            let offset = i64::from(lane) * ty.scalar.bytes() as i64;
            let args = [b.offset(place, offset), b.extract(data, first + lane)];
            b.emit(Op::Store(piece_of(mem, offset)), Type::VOID, &args);
        }
    }
}
