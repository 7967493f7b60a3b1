//! Conversions of vectors that change the size of their lanes.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cast, Half, Op, Scalar, Shuffle, Type, Value};
use iced_x86::Code as C;
use smallvec::smallvec;

use super::float::conversion;
use super::{Operation, Selector};
use crate::machine::Arg::{self, Any, Def, Immediate, Memory, Update, Use};
use crate::machine::Size::{Xmm, Ymm};
use crate::table;

const MIDDLE_SWAPPED: Arg = Immediate(0b11_01_10_00);

impl Selector<'_> {
    pub(super) fn resize(&mut self, value: Value) {
        let (inst, mut result) = (&self.func[value], self.def(value));
        let (ty, from) = (inst.ty, self.func.ty(inst.args[0]));
        let (to, source) = (self.element(ty), from.of(self.element(from)));
        let (family, args): Operation = match (inst.op, &inst.args[..]) {
            (Op::Cast(Cast::SExt), &[a]) if from.scalar == Scalar::Bool => {
                (self.by_lane(table::K_SPREAD, ty), smallvec![self.used(a)])
            }
            (Op::Cast(Cast::Trunc), &[a])
                if to == Scalar::I16
                    && let Some(packed) = self.already_packed(a) =>
            {
                (table::COPY, smallvec![Use(packed, self.size(ty))])
            }
            (Op::Cast(Cast::Trunc), &[a]) => return self.pack(a, to, result),
            (Op::Cast(cast), &[a]) => (conversion(cast, source, to), smallvec![self.any(a)]),
            (Op::Widen(cast, half), &[a]) => {
                (conversion(cast, source, to), smallvec![self.half(a, half)])
            }
            (Op::Narrow(Cast::Trunc), &[a, b]) if to == Scalar::I32 && self.has_bit_masks() => {
                let even = self.words(|lane| 2 * lane);
                result = Update(self.result(value), even, self.whole());
                (table::PERMUTE_TWO[2], self.two_operands(a, b, false))
            }
            (Op::Narrow(Cast::Trunc), &[a, b]) if to == Scalar::I32 => {
                const EVEN_LANES: Arg = Immediate(0b10_00_10_00);
                let args = [self.used(a), self.any(b), EVEN_LANES];
                let mixed = self.temporary(C::VEX_Vshufps_ymm_ymm_ymmm256_imm8, Ymm, &args);
                (table::PERMUTE_FOUR, smallvec![mixed, MIDDLE_SWAPPED])
            }
            // Lanes of all ones stay so.
            (Op::Narrow(Cast::Trunc), &[a, b]) if ty.scalar == Scalar::Bool => {
                self.saturate_blocks(conversion(Cast::SaturateS, source, to), a, b)
            }
            (Op::Narrow(cast @ (Cast::SaturateS | Cast::SaturateU)), &[a, b]) => {
                self.saturate_blocks(conversion(cast, source, to), a, b)
            }
            (Op::Narrow(cast), &[a, b]) => {
                let [low, high] = [a, b].map(|half| {
                    let (family, args) = self.halve(cast, half, to);
                    self.compute(family.at(self.whole()), self.whole().half(), &args)
                });
                self.join(Use(low, self.whole()), Any(high, self.whole().half()))
            }
            (op, _) => illegal((op, ty)),
        };
        self.define(family, result, &args);
    }

    /// Converts a register of 64-bit lanes to half a register.
    fn halve(&mut self, cast: Cast, a: Value, to: Scalar) -> Operation {
        let from = self.func.ty(a);
        let source = match cast {
            Cast::FloatToUnsigned => return self.saturate_unsigned(a, to),
            Cast::FloatToSigned => {
                let min = table::vector(Op::Binary(Binary::FMin), from.scalar);
                let greatest = self.splat(Type::F64, f64::from(i32::MAX).to_bits());
                let args = [self.without_nan(a), greatest];
                self.temporary(min.unwrap_or_else(|| illegal(from)), self.whole(), &args)
            }
            _ => self.any(a),
        };
        (conversion(cast, from, to), smallvec![source])
    }

    /// Packs two registers block by block, then puts the halves of the blocks in order.
    fn saturate_blocks(&mut self, pack: crate::family::Family, a: Value, b: Value) -> Operation {
        let args = self.two_operands(a, b, false);
        let mixed = self.temporary(pack, self.whole(), &args);
        if self.whole() == Ymm {
            return (table::PERMUTE_FOUR, smallvec![mixed, MIDDLE_SWAPPED]);
        }
        let order = self.words(|at| at % 8 / 2 * 4 + at / 8 * 2 + at % 2);
        self.permute_words(order, mixed)
    }

    /// Truncates a register's lanes, and puts them next to each other in `result`.
    pub(super) fn pack(&mut self, a: Value, to: Scalar, result: Arg) {
        let (from, source) = (self.func.ty(a), self.used(a));
        if self.has_bit_masks() {
            return self.emit(conversion(Cast::Trunc, from, to), &[result, source]);
        }
        // Packs each block's lanes into its first bytes, then brings the blocks together.
        let (kept, step) = (to.bytes() as usize, from.scalar.bytes() as usize);
        let bytes =
            Memory(self.pool.constant(1, |at| ((at / kept * step + at % kept) % 16) as u64));
        let pick = table::vector(Op::Shuffle(Shuffle::Bytes), Scalar::I8);
        let packed = self.temporary(pick.unwrap_or_else(|| illegal(from)), Ymm, &[source, bytes]);
        let (family, args) = match step / kept {
            2 => (table::PERMUTE_FOUR, smallvec![packed, Immediate(0b10_00)]),
            _ => {
                let firsts = self.words(|at| at * 4 % 8);
                self.permute_words(firsts, packed)
            }
        };
        let Def(result, Xmm) = result else { illegal((from, to)) };
        self.define(family, Def(result, Ymm), &args);
    }

    /// Half of a register.
    pub(super) fn half(&mut self, vector: Value, half: Half) -> Arg {
        if self.is_repeatable_load(vector) && self.use_counts[vector] <= 2 {
            let mut address = self.address(self.func[vector].args[0]);
            address.displacement += half as i32 * i32::from(self.target.register_bytes / 2);
            return Memory(address);
        }
        match (half, self.whole()) {
            (Half::Low, whole) => Use(self.register(vector), whole.half()),
            (Half::High, Ymm) => self.block(vector, 1),
            (Half::High, _) => {
                let args = [self.used(vector), Immediate(1)];
                self.temporary(table::EXTRACT_TWO_BLOCKS, Ymm, &args)
            }
        }
    }

    /// A register from its two halves.
    pub(super) fn join(&self, low: Arg, high: Arg) -> Operation {
        let is_short = self.whole() == Ymm;
        let family = if is_short { table::INSERT_BLOCK } else { table::INSERT_TWO_BLOCKS };
        (family, smallvec![low, high, Immediate(1)])
    }
}
