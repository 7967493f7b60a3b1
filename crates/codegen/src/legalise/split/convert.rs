//! Casts, and moves between lanes of different sizes. Each step doubles or halves the size.

use ferrocl_ir::{Args, Binary, Cast, Half, Op, Scalar, Type, Value, eval};

use super::Splitter;

impl Splitter<'_> {
    pub(super) fn cast(&mut self, cast: Cast, a: Value, ty: Type) -> Args {
        let (from, bits) = (self.source.ty(a), self.held_bits(ty));
        let to = self.layout(ty, bits).0;
        if from.scalar == Scalar::Bool {
            let pieces = self.get_as(a, bits);
            return pieces.iter().map(|&piece| self.b.cast(cast, piece, to.scalar)).collect();
        }
        // Halves that come from words, or go into them, have the right lanes already.
        let (inner, origin) = (self.source[a].op, self.source[a].args.first().copied());
        match (cast, inner, origin.map(|it| (it, self.source.ty(it).scalar))) {
            (Cast::Bits, Op::Cast(Cast::Trunc), Some((words, _)))
                if ty.scalar == Scalar::F16 && ty.is_vector() =>
            {
                let pieces = self.get(words);
                return self.resize(pieces, to);
            }
            (Cast::ZExt, Op::Cast(Cast::Bits), Some((halves, Scalar::F16))) if ty.is_vector() => {
                let pieces = self.get(halves).into_iter();
                let words = pieces.map(|it| self.extend_in_place(cast, Scalar::I16, it)).collect();
                return self.widen(cast, to, words);
            }
            _ => {}
        }
        let mut pieces = self.get(a);
        let cast = match (cast, from.scalar, ty.scalar) {
            (Cast::FloatResize, Scalar::F16, _) => Cast::FromHalf,
            (Cast::FloatResize, _, Scalar::F16) => Cast::ToHalf,
            _ => cast,
        };
        let held = self.b.ty(pieces[0]);
        match cast {
            Cast::Bits if from.lanes != ty.lanes || held.lanes == to.lanes => {
                return pieces.iter().map(|&piece| self.b.bits(piece, to)).collect();
            }
            Cast::Bits | Cast::Trunc if ty.is_vector() => return self.resize(pieces, to),
            Cast::ZExt | Cast::SExt if held.scalar != from.scalar => {
                for piece in &mut pieces {
                    *piece = self.extend_in_place(cast, from.scalar, *piece);
                }
            }
            _ => {}
        }
        match held.lanes.cmp(&to.lanes) {
            std::cmp::Ordering::Equal => {
                pieces.iter().map(|&piece| self.b.cast(cast, piece, to.scalar)).collect()
            }
            std::cmp::Ordering::Greater => self.widen(cast, to, pieces),
            std::cmp::Ordering::Less => self.narrow(cast, to, &pieces),
        }
    }

    /// Masks, or the low bits of integers, as pieces of another type.
    pub(super) fn resize(&mut self, mut pieces: Args, to: Type) -> Args {
        let from = self.b.ty(pieces[0]);
        let is_mask = from.scalar == Scalar::Bool;
        if from.lanes > to.lanes {
            return self.widen(if is_mask { Cast::SExt } else { Cast::ZExt }, to, pieces);
        }
        while let (from, true) = (self.b.ty(pieces[0]), self.b.ty(pieces[0]).lanes < to.lanes) {
            let half = if is_mask { Scalar::Bool } else { Scalar::int(from.scalar.bits() / 2) };
            let mut cast = Cast::Trunc;
            // Only what fits can be packed.
            if matches!(half, Scalar::I8 | Scalar::I16) {
                cast = Cast::SaturateU;
                for piece in &mut pieces {
                    *piece = self.extend_in_place(Cast::ZExt, to.scalar, *piece);
                }
            }
            pieces = self.narrow(cast, Type::new(half, 2 * from.lanes), &pieces);
        }
        pieces
    }

    pub(super) fn widen(&mut self, cast: Cast, to: Type, mut pieces: Args) -> Args {
        while let (from, true) = (self.b.ty(pieces[0]), self.b.ty(pieces[0]).lanes > to.lanes) {
            let next = match from.scalar {
                _ if from.lanes == 2 * to.lanes => to,
                Scalar::Bool => from.times(from.lanes / 2),
                scalar => Type::new(Scalar::int(2 * scalar.bits()), from.lanes / 2),
            };
            let halves = pieces.iter().flat_map(|&piece| [(piece, Half::Low), (piece, Half::High)]);
            let widen = |(piece, half)| {
                let op = Op::Widen(cast, half);
                self.fold(cast, next, piece).unwrap_or_else(|| self.b.emit(op, next, &[piece]))
            };
            pieces = halves.map(widen).collect();
        }
        pieces
    }

    fn narrow(&mut self, cast: Cast, to: Type, pieces: &[Value]) -> Args {
        pieces.chunks(2).map(|pair| self.b.emit(Op::Narrow(cast), to, pair)).collect()
    }

    /// The cast of a constant.
    fn fold(&mut self, cast: Cast, to: Type, value: Value) -> Option<Value> {
        let bits = [self.b.func.as_const(value)?];
        let bits = eval::lane(Op::Cast(cast), self.b.ty(value).scalar, to.scalar, &bits)?;
        Some(self.b.func.constant(to, bits))
    }

    /// The low bits of each lane, as the narrow type that they have in memory.
    pub(super) fn unextended(&mut self, piece: Value, to: Scalar) -> Value {
        self.extended_from(piece, to).unwrap_or_else(|| self.b.cast(Cast::Trunc, piece, to))
    }

    fn extended_from(&self, piece: Value, from: Scalar) -> Option<Value> {
        let inst = &self.b.func[piece];
        let is_extension = matches!(inst.op, Op::Cast(Cast::ZExt | Cast::SExt));
        inst.args.first().copied().filter(|&it| is_extension && self.b.ty(it).scalar == from)
    }

    /// Gives a narrow integer its proper upper bits.
    fn extend_in_place(&mut self, cast: Cast, from: Scalar, piece: Value) -> Value {
        let ty = self.b.ty(piece);
        if let Some(bits) = self.b.func.as_const(piece) {
            let value =
                if cast == Cast::SExt { from.signed(bits) as u64 } else { bits & from.ones() };
            return self.b.func.constant(ty, value);
        }
        if let Some(narrow) = self.extended_from(piece, from) {
            return self.b.cast(cast, narrow, ty.scalar);
        }
        if cast == Cast::ZExt {
            return self.b.binary_imm(Binary::And, piece, from.ones() as i64);
        }
        let spare = i64::from(ty.scalar.bits() - from.bits());
        let raised = self.b.binary_imm(Binary::Shl, piece, spare);
        self.b.binary_imm(Binary::ShrS, raised, spare)
    }
}
