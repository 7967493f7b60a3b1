//! Vectors of integers and masks, and all that moves lanes about.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cast, Cond, Half, Op, Scalar, Shuffle, Type, Unary, Value};
use iced_x86::Code as C;
use regalloc2::VReg;

use super::Selector;
use super::operands::{by_width, is_wide};
use crate::machine::Arg;
use crate::machine::Arg::{Any, Immediate, Memory, Use};
use crate::machine::Size::{Xmm, Ymm};

const NOT: Op = Op::Unary(Unary::Not);

impl Selector<'_> {
    pub(super) fn vector_integer(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let ty = self.func.ty(inst.args[0]);
        let (op, a, b) = match (inst.op, &inst.args[..]) {
            (Op::Binary(op), &[a, b]) => (op, a, b),
            (Op::Cmp(Cond::Eq), &[a, b]) => {
                let code =
                    by_width(ty, C::VEX_Vpcmpeqd_ymm_ymm_ymmm256, C::VEX_Vpcmpeqq_ymm_ymm_ymmm256);
                return self.three_operands(code, result, a, b, true);
            }
            (Op::Cmp(Cond::LtS), &[a, b]) => {
                let code =
                    by_width(ty, C::VEX_Vpcmpgtd_ymm_ymm_ymmm256, C::VEX_Vpcmpgtq_ymm_ymm_ymmm256);
                return self.three_operands(code, result, b, a, false);
            }
            (NOT, _) => {
                let args = [result, self.used(inst.args[0]), self.splat_constant(ty, u64::MAX)];
                return self.emit(C::VEX_Vpxor_ymm_ymm_ymmm256, &args);
            }
            (Op::Unary(Unary::Abs), &[a]) if !is_wide(ty) => {
                let args = [result, self.any(a)];
                return self.emit(C::VEX_Vpabsd_ymm_ymmm256, &args);
            }
            (op, _) => illegal((op, ty)),
        };
        let code = match op {
            Binary::Shl | Binary::ShrS | Binary::ShrU => return self.shift(op, result, a, b),
            Binary::And => {
                let negated = |x, y| Some((self.operand_of(NOT, x)?, y));
                if let Some((cleared, kept)) = negated(a, b).or_else(|| negated(b, a)) {
                    return self.three_operands(
                        C::VEX_Vpandn_ymm_ymm_ymmm256,
                        result,
                        cleared,
                        kept,
                        false,
                    );
                }
                C::VEX_Vpand_ymm_ymm_ymmm256
            }
            Binary::Or => C::VEX_Vpor_ymm_ymm_ymmm256,
            Binary::Xor => C::VEX_Vpxor_ymm_ymm_ymmm256,
            Binary::Add => {
                by_width(ty, C::VEX_Vpaddd_ymm_ymm_ymmm256, C::VEX_Vpaddq_ymm_ymm_ymmm256)
            }
            Binary::Sub => {
                by_width(ty, C::VEX_Vpsubd_ymm_ymm_ymmm256, C::VEX_Vpsubq_ymm_ymm_ymmm256)
            }
            _ if is_wide(ty) => illegal((op, ty)),
            Binary::Mul => C::VEX_Vpmulld_ymm_ymm_ymmm256,
            Binary::MinS => C::VEX_Vpminsd_ymm_ymm_ymmm256,
            Binary::MinU => C::VEX_Vpminud_ymm_ymm_ymmm256,
            Binary::MaxS => C::VEX_Vpmaxsd_ymm_ymm_ymmm256,
            Binary::MaxU => C::VEX_Vpmaxud_ymm_ymm_ymmm256,
            _ => illegal((op, ty)),
        };
        self.three_operands(code, result, a, b, op.commutes());
    }

    fn shift(&mut self, op: Binary, result: Arg, a: Value, count: Value) {
        let ty = self.func.ty(a);
        let (constant, variable) = match (op, is_wide(ty)) {
            (Binary::Shl, false) => (C::VEX_Vpslld_ymm_ymm_imm8, C::VEX_Vpsllvd_ymm_ymm_ymmm256),
            (Binary::Shl, true) => (C::VEX_Vpsllq_ymm_ymm_imm8, C::VEX_Vpsllvq_ymm_ymm_ymmm256),
            (Binary::ShrU, false) => (C::VEX_Vpsrld_ymm_ymm_imm8, C::VEX_Vpsrlvd_ymm_ymm_ymmm256),
            (Binary::ShrU, true) => (C::VEX_Vpsrlq_ymm_ymm_imm8, C::VEX_Vpsrlvq_ymm_ymm_ymmm256),
            (Binary::ShrS, false) => (C::VEX_Vpsrad_ymm_ymm_imm8, C::VEX_Vpsravd_ymm_ymm_ymmm256),
            _ => illegal((op, ty)),
        };
        match self.func.as_const(count) {
            Some(count) => {
                let args = [result, self.used(a), Immediate(count as i64)];
                self.emit(constant, &args);
            }
            None => self.three_operands(variable, result, a, count, false),
        }
    }

    fn ymm(&mut self, code: C, args: &[Arg]) -> Arg {
        Use(self.compute(code, Ymm, args), Ymm)
    }

    fn xmm(&mut self, code: C, args: &[Arg]) -> Arg {
        Use(self.compute(code, Xmm, args), Xmm)
    }

    pub(super) fn rearrange(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (ty, from) = (inst.ty, self.func.ty(inst.args[0]));
        let (code, args) = match (inst.op, &inst.args[..]) {
            (Op::Splat, &[a]) => self.broadcast(a),
            (Op::Build, lanes) => self.build(ty, lanes),
            (Op::Extract(lane), &[a]) => {
                let each = from.lanes / 2;
                let half = self.half(a, if lane < each { Half::Low } else { Half::High });
                let code = match ty.scalar {
                    Scalar::F32 => C::VEX_Vpermilps_xmm_xmmm128_imm8,
                    Scalar::F64 => C::VEX_Vpermilpd_xmm_xmmm128_imm8,
                    Scalar::I32 => C::VEX_Vpextrd_rm32_xmm_imm8,
                    Scalar::I64 => C::VEX_Vpextrq_rm64_xmm_imm8,
                    _ => illegal((inst.op, ty)),
                };
                (code, vec![half, Immediate((lane % each).into())])
            }
            (Op::Insert(lane), &[a, b]) => {
                let (code, args) = self.broadcast(b);
                let args = vec![self.used(a), self.ymm(code, &args), Immediate(1 << lane)];
                (
                    by_width(
                        ty,
                        C::VEX_Vblendps_ymm_ymm_ymmm256_imm8,
                        C::VEX_Vblendpd_ymm_ymm_ymmm256_imm8,
                    ),
                    args,
                )
            }
            (Op::Permute, &[a, indices]) => {
                (C::VEX_Vpermd_ymm_ymm_ymmm256, vec![self.used(indices), self.any(a)])
            }
            (Op::Slice(_), &[a]) => {
                (C::VEX_Vextractf128_xmmm128_ymm_imm8, vec![self.used(a), Immediate(1)])
            }
            (Op::Concat, &[a, b]) => join(Use(self.register(a), Ymm), self.any(b)),
            (Op::Shuffle(shuffle), &[a, b]) => {
                let code = match shuffle {
                    Shuffle::Bytes => illegal((inst.op, ty)),
                    Shuffle::ZipLow => by_width(
                        ty,
                        C::VEX_Vunpcklps_ymm_ymm_ymmm256,
                        C::VEX_Vunpcklpd_ymm_ymm_ymmm256,
                    ),
                    Shuffle::ZipHigh => by_width(
                        ty,
                        C::VEX_Vunpckhps_ymm_ymm_ymmm256,
                        C::VEX_Vunpckhpd_ymm_ymm_ymmm256,
                    ),
                };
                (code, vec![self.used(a), self.any(b)])
            }
            (Op::MaskBits, &[a]) => (
                by_width(from, C::VEX_Vmovmskps_r32_ymm, C::VEX_Vmovmskpd_r32_ymm),
                vec![self.used(a)],
            ),
            (Op::Widen(cast, half), &[a]) => {
                let code = match cast {
                    Cast::ZExt => C::VEX_Vpmovzxdq_ymm_xmmm128,
                    Cast::SExt => C::VEX_Vpmovsxdq_ymm_xmmm128,
                    Cast::SignedToFloat => C::VEX_Vcvtdq2pd_ymm_xmmm128,
                    Cast::FloatResize => C::VEX_Vcvtps2pd_ymm_xmmm128,
                    _ => illegal(inst.op),
                };
                (code, vec![self.half(a, half)])
            }
            (Op::Narrow(cast), &[a, b]) => self.narrow(cast, a, b),
            (Op::Cast(Cast::Trunc), &[a])
                if ty.scalar == Scalar::I16
                    && let Some(packed) = self.already_packed(a) =>
            {
                (C::VEX_Vmovaps_xmm_xmmm128, vec![Use(packed, Xmm)])
            }
            (Op::Cast(Cast::Trunc), &[a]) => {
                // Packs each half's lanes into its first bytes, then brings the halves together.
                let size = ty.scalar.bytes() as usize;
                let bytes = Memory(
                    self.pool.constant(1, |at| ((at % 16 / size * 4 + at % size) % 16) as u64),
                );
                let words =
                    Memory(self.pool.constant(4, |at| ((at / size * 4 + at % size) % 8) as u64));
                let (source, words) =
                    (self.used(a), self.ymm(C::VEX_Vmovups_ymm_ymmm256, &[words]));
                let packed = self.ymm(C::VEX_Vpshufb_ymm_ymm_ymmm256, &[source, bytes]);
                let whole = Arg::Def(self.result(value), Ymm);
                return self.emit(C::VEX_Vpermd_ymm_ymm_ymmm256, &[whole, words, packed]);
            }
            (Op::Cast(cast), &[a]) => {
                let code = match (cast, from.scalar) {
                    (Cast::SExt, Scalar::I8) => C::VEX_Vpmovsxbd_ymm_xmmm64,
                    (Cast::SExt, Scalar::I16) => C::VEX_Vpmovsxwd_ymm_xmmm128,
                    (Cast::ZExt, Scalar::I8) => C::VEX_Vpmovzxbd_ymm_xmmm64,
                    (Cast::ZExt, Scalar::I16) => C::VEX_Vpmovzxwd_ymm_xmmm128,
                    other => illegal(other),
                };
                (code, vec![self.any(a)])
            }
            (op, _) => illegal((op, ty)),
        };
        self.define(code, result, &args);
    }

    pub(super) fn half(&mut self, vector: Value, half: Half) -> Arg {
        let register = self.register(vector);
        match half {
            Half::Low => Use(register, Xmm),
            Half::High => {
                self.xmm(C::VEX_Vextractf128_xmmm128_ymm_imm8, &[Use(register, Ymm), Immediate(1)])
            }
        }
    }

    /// A scalar in memory, or in the first lane of a vector register.
    fn first_lane(&mut self, scalar: Value) -> Arg {
        let ty = self.func.ty(scalar);
        match self.any(scalar) {
            general @ Any(..) if !ty.scalar.is_float() => {
                self.xmm(by_width(ty, C::VEX_Vmovd_xmm_rm32, C::VEX_Vmovq_xmm_rm64), &[general])
            }
            operand => operand,
        }
    }

    fn broadcast(&mut self, scalar: Value) -> (C, Vec<Arg>) {
        let code = by_width(
            self.func.ty(scalar),
            C::VEX_Vpbroadcastd_ymm_xmmm32,
            C::VEX_Vpbroadcastq_ymm_xmmm64,
        );
        (code, vec![self.first_lane(scalar)])
    }

    fn build(&mut self, ty: Type, lanes: &[Value]) -> (C, Vec<Arg>) {
        if let Some((source, pattern)) = self.as_permutation(ty, lanes) {
            let words = by_width(ty, 1, 2);
            let pattern = Memory(
                self.pool.constant(4, |at| (pattern[at / words] * words + at % words) as u64),
            );
            return (
                C::VEX_Vpermd_ymm_ymm_ymmm256,
                vec![self.ymm(C::VEX_Vmovups_ymm_ymmm256, &[pattern]), self.used(source)],
            );
        }
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let [low, high] = [low, high].map(|half| self.build_half(ty, half));
        join(Use(low, Ymm), Any(high, Xmm))
    }

    /// The one vector that all lanes are taken from, and from where in it.
    fn as_permutation(&self, ty: Type, lanes: &[Value]) -> Option<(Value, Vec<usize>)> {
        let source =
            *self.func[lanes[0]].args.first().filter(|&&source| self.func.ty(source) == ty)?;
        let position = |&lane: &Value| match self.func[lane].op {
            Op::Extract(from) if self.func[lane].args[0] == source => Some(usize::from(from)),
            _ => None,
        };
        Some((source, lanes.iter().map(position).collect::<Option<_>>()?))
    }

    fn build_half(&mut self, ty: Type, lanes: &[Value]) -> VReg {
        let mut vector = match self.first_lane(lanes[0]) {
            Use(register, _) | Any(register, _) => register,
            memory => self.compute(
                by_width(ty, C::VEX_Vmovd_xmm_rm32, C::VEX_Vmovq_xmm_rm64),
                Xmm,
                &[memory],
            ),
        };
        for (position, &lane) in (1..).zip(&lanes[1..]) {
            let so_far = Use(vector, Xmm);
            let (code, args) = match (ty.scalar, self.any(lane)) {
                (Scalar::F32, operand) => (
                    C::VEX_Vinsertps_xmm_xmm_xmmm32_imm8,
                    vec![so_far, operand, Immediate(position << 4)],
                ),
                (Scalar::F64, operand @ Any(..)) => {
                    (C::VEX_Vunpcklpd_xmm_xmm_xmmm128, vec![so_far, operand])
                }
                (_, operand) => {
                    let code = by_width(
                        ty,
                        C::VEX_Vpinsrd_xmm_xmm_rm32_imm8,
                        C::VEX_Vpinsrq_xmm_xmm_rm64_imm8,
                    );
                    (code, vec![so_far, operand, Immediate(position)])
                }
            };
            vector = self.compute(code, Xmm, &args);
        }
        vector
    }

    fn narrow(&mut self, cast: Cast, a: Value, b: Value) -> (C, Vec<Arg>) {
        if cast == Cast::Trunc {
            const EVEN_LANES: Arg = Immediate(0b10_00_10_00);
            const MIDDLE_SWAPPED: Arg = Immediate(0b11_01_10_00);
            let args = [self.used(a), self.any(b), EVEN_LANES];
            let mixed = self.ymm(C::VEX_Vshufps_ymm_ymm_ymmm256_imm8, &args);
            return (C::VEX_Vpermpd_ymm_ymmm256_imm8, vec![mixed, MIDDLE_SWAPPED]);
        }
        let [low, high] = [a, b].map(|half| match cast {
            Cast::FloatResize => {
                let half = self.any(half);
                self.compute(C::VEX_Vcvtpd2ps_xmm_ymmm256, Xmm, &[half])
            }
            Cast::FloatToSigned => {
                let args = [
                    Use(self.without_nan(half), Ymm),
                    self.splat_constant(Type::F64, f64::from(i32::MAX).to_bits()),
                ];
                let bounded = self.ymm(C::VEX_Vminpd_ymm_ymm_ymmm256, &args);
                self.compute(C::VEX_Vcvttpd2dq_xmm_ymmm256, Xmm, &[bounded])
            }
            _ => illegal(Op::Narrow(cast)),
        });
        join(Use(low, Ymm), Any(high, Xmm))
    }
}

fn join(low: Arg, high: Arg) -> (C, Vec<Arg>) {
    (C::VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, vec![low, high, Immediate(1)])
}
