//! Conversions of halves, which the legaliser keeps in 32-bit lanes and F16C wants packed.

use ferrocl_ir::{Cast, Op, Scalar, Value};
use iced_x86::Code as C;
use regalloc2::VReg;

use super::Selector;
use crate::machine::Arg::{Immediate, Memory, Use};
use crate::machine::Size::{Xmm, Ymm};

impl Selector<'_> {
    pub(super) fn half_cast(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (code, packed) = match (inst.op, inst.ty.is_vector()) {
            (Op::Cast(Cast::FromHalf), _) if inst.ty.is_vector() => {
                (C::VEX_Vcvtph2ps_ymm_xmmm128, self.packed(inst.args[0]))
            }
            (Op::Cast(Cast::FromHalf), _) => {
                (C::VEX_Vcvtph2ps_xmm_xmmm64, self.packed(inst.args[0]))
            }
            (_, true) => (C::VEX_Vpmovzxwd_ymm_xmmm128, self.convert_to_halves(inst.args[0])),
            (_, false) => {
                let packed = Use(self.convert_to_halves(inst.args[0]), Xmm);
                return self.emit(C::VEX_Vpextrw_r32_xmm_imm8, &[result, packed, Immediate(0)]);
            }
        };
        self.emit(code, &[result, Use(packed, Xmm)]);
    }

    /// The packed halves that the value holds, if they can be had without packing it.
    pub(super) fn already_packed(&mut self, value: Value) -> Option<VReg> {
        if let Some(singles) = self.operand_of(Op::Cast(Cast::ToHalf), value) {
            return Some(self.convert_to_halves(singles));
        }
        let loaded = self.operand_of(Op::Cast(Cast::ZExt), value)?;
        let ty = self.func.ty(loaded);
        (ty.scalar == Scalar::I16 && ty.is_vector()).then(|| self.register(loaded))
    }

    fn packed(&mut self, value: Value) -> VReg {
        const FIRST_OF_EACH_HALF: i64 = 0b10_00;
        if let Some(packed) = self.already_packed(value) {
            return packed;
        }
        let source = self.used(value);
        if !self.func.ty(value).is_vector() {
            return self.compute(C::VEX_Vmovd_xmm_rm32, Xmm, &[source]);
        }
        let low_words = Memory(self.pool.constant(1, |at| (at % 8 / 2 * 4 + at % 2) as u64));
        let apart =
            Use(self.compute(C::VEX_Vpshufb_ymm_ymm_ymmm256, Ymm, &[source, low_words]), Ymm);
        self.compute(C::VEX_Vpermq_ymm_ymmm256_imm8, Ymm, &[apart, Immediate(FIRST_OF_EACH_HALF)])
    }

    fn convert_to_halves(&mut self, singles: Value) -> VReg {
        const TO_NEAREST: i64 = 0;
        let code = match self.func.ty(singles).is_vector() {
            true => C::VEX_Vcvtps2ph_xmmm128_ymm_imm8,
            false => C::VEX_Vcvtps2ph_xmmm64_xmm_imm8,
        };
        let source = self.used(singles);
        self.compute(code, Xmm, &[source, Immediate(TO_NEAREST)])
    }
}
