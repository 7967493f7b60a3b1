//! Splits loads, stores and gathers.

use ferrocl_ir::{Args, Cast, Function, Inst, Mem, Op, Scalar, Table, Type, Value};

use super::Splitter;

/// For each plain load of narrow lanes that is only extended, or read as halves: that cast. The load
/// then fills the wider lanes itself, which takes no shuffle across a register.
pub(super) fn extensions_of_loads(func: &Function) -> Table<Value, Option<Value>> {
    let (mut extensions, mut use_counts) = (func.values.side(None), None);
    for inst in func.insts() {
        let (own, ty) = (&func[inst], func.ty(inst));
        let extends = matches!(
            (own.op, ty.scalar),
            (Op::Cast(Cast::ZExt | Cast::SExt), Scalar::I16 | Scalar::I32)
                | (Op::Cast(Cast::Bits), Scalar::F16)
        );
        if extends
            && ty.is_vector()
            && let load = own.args[0]
            && matches!((func[load].op, &func[load].args[..]), (Op::Load(_), [_]))
            && use_counts.get_or_insert_with(|| func.use_counts())[load] == 1
        {
            extensions[load] = Some(inst);
        }
    }
    extensions
}

impl Splitter<'_> {
    /// The type that each piece with lanes of `bits` has in memory, and its address and mask.
    fn places(
        &mut self,
        (ty, bits): (Type, u16),
        at: Value,
        mask: Option<&Value>,
    ) -> (Type, Vec<(Value, Option<Value>)>) {
        let (piece, count) = self.layout(ty, bits);
        let stored = if ty.scalar.bits() < 32 { ty.as_int().times(piece.lanes) } else { piece };
        let (at, masks) = (self.get(at)[0], mask.map(|&mask| self.get_as(mask, bits)));
        let place = |index: usize| {
            (
                self.b.offset(at, index as i64 * stored.bytes() as i64),
                masks.as_ref().map(|masks| masks[index]),
            )
        };
        (stored, (0..count.into()).map(place).collect())
    }

    pub(super) fn load(&mut self, value: Value, mem: Mem, at: Value, mask: Option<&Value>) -> Args {
        let (ty, user) = (self.source.ty(value), self.extensions[value].unwrap_or(value));
        let is_signed = self.source[user].op == Op::Cast(Cast::SExt);
        let bits = self.bits_of(user);
        let (held, (stored, places)) = (self.layout(ty, bits).0, self.places((ty, bits), at, mask));
        let load = |(at, mask)| {
            let args: Args = [at].into_iter().chain(mask).collect();
            let loaded = self.b.emit(Op::Load(mem), stored, &args);
            self.b.cast(if is_signed { Cast::SExt } else { Cast::ZExt }, loaded, held.scalar)
        };
        let pieces: Args = places.into_iter().map(load).collect();
        self.pieces[user] = pieces.clone();
        pieces
    }

    pub(super) fn store(&mut self, mem: Mem, at: Value, data: Value, mask: Option<&Value>) {
        let (stored, places) = self.places((self.source.ty(data), self.bits_of(data)), at, mask);
        for ((at, mask), piece) in places.into_iter().zip(self.get(data)) {
            let piece = self.unextended(piece, stored.scalar);
            let args: Args = [at, piece].into_iter().chain(mask).collect();
            self.b.emit(Op::Store(mem), Type::VOID, &args);
        }
    }

    /// A gather or scatter of data of this type.
    pub(super) fn indexed(&mut self, inst: &Inst, data: Type) -> Args {
        let (base, indices) = (self.get(inst.args[0])[0], self.get(inst.args[1]));
        let bits = self.held_bits(data);
        let piece = self.layout(data, bits).0;
        let indices = self.widen(Cast::SExt, piece.of(Scalar::I64), indices);
        let rest: Vec<Args> = inst.args[2..].iter().map(|&arg| self.get_as(arg, bits)).collect();
        let ty = if inst.ty == data { piece } else { inst.ty };
        let access = |(at, index): (usize, Value)| {
            let args: Args =
                [base, index].into_iter().chain(rest.iter().map(|it| it[at])).collect();
            self.b.emit(inst.op, ty, &args)
        };
        indices.into_iter().enumerate().map(access).collect()
    }
}
