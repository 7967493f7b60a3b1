//! Registers of 8- and 16-bit lanes, and the products of parts of lanes.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cast, Cond, Function, Op, Scalar, Shuffle, Type, Unary, Value};
use iced_x86::Code as C;

use super::Selector;
use crate::machine::Arg::{self, Any, Immediate, Memory, Use};
use crate::machine::Size::{Xmm, Ymm};

/// The size of a register's lanes in bytes.
fn lane_bytes(ty: Type) -> u16 {
    32 / ty.lanes
}

pub(super) fn is_packed(ty: Type) -> bool {
    ty.lanes >= 16 && (ty.scalar == Scalar::Bool || ty.bytes() == 32)
}

/// Whether an instruction is one of this module's.
pub(super) fn selects(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    match inst.op {
        Op::Binary(Binary::MulHalvesS | Binary::MulHalvesU | Binary::DotPairs) => true,
        Op::Binary(Binary::And | Binary::Or | Binary::Xor) | Op::Unary(Unary::Not) => false,
        Op::Load(_) | Op::Store(_) | Op::Any | Op::All => false,
        _ => is_packed(inst.ty) || inst.args.iter().any(|&arg| is_packed(func.ty(arg))),
    }
}

impl Selector<'_> {
    pub(super) fn packed_lanes(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (ty, from) = (inst.ty, self.func.ty(inst.args[0]));
        let by_size = |bytes, words| if lane_bytes(from) == 1 { bytes } else { words };
        let (code, args) = match (inst.op, &inst.args[..]) {
            (Op::Binary(op @ (Binary::Shl | Binary::ShrS | Binary::ShrU)), &[a, count]) => {
                self.shift_words(op, a, count)
            }
            (Op::Binary(op), &[a, b]) => {
                let code = match op {
                    Binary::Add => {
                        by_size(C::VEX_Vpaddb_ymm_ymm_ymmm256, C::VEX_Vpaddw_ymm_ymm_ymmm256)
                    }
                    Binary::Sub => {
                        by_size(C::VEX_Vpsubb_ymm_ymm_ymmm256, C::VEX_Vpsubw_ymm_ymm_ymmm256)
                    }
                    Binary::MinS => {
                        by_size(C::VEX_Vpminsb_ymm_ymm_ymmm256, C::VEX_Vpminsw_ymm_ymm_ymmm256)
                    }
                    Binary::MinU => {
                        by_size(C::VEX_Vpminub_ymm_ymm_ymmm256, C::VEX_Vpminuw_ymm_ymm_ymmm256)
                    }
                    Binary::MaxS => {
                        by_size(C::VEX_Vpmaxsb_ymm_ymm_ymmm256, C::VEX_Vpmaxsw_ymm_ymm_ymmm256)
                    }
                    Binary::MaxU => {
                        by_size(C::VEX_Vpmaxub_ymm_ymm_ymmm256, C::VEX_Vpmaxuw_ymm_ymm_ymmm256)
                    }
                    Binary::AddSatS => {
                        by_size(C::VEX_Vpaddsb_ymm_ymm_ymmm256, C::VEX_Vpaddsw_ymm_ymm_ymmm256)
                    }
                    Binary::AddSatU => {
                        by_size(C::VEX_Vpaddusb_ymm_ymm_ymmm256, C::VEX_Vpaddusw_ymm_ymm_ymmm256)
                    }
                    Binary::SubSatS => {
                        by_size(C::VEX_Vpsubsb_ymm_ymm_ymmm256, C::VEX_Vpsubsw_ymm_ymm_ymmm256)
                    }
                    Binary::SubSatU => {
                        by_size(C::VEX_Vpsubusb_ymm_ymm_ymmm256, C::VEX_Vpsubusw_ymm_ymm_ymmm256)
                    }
                    Binary::AvgU => {
                        by_size(C::VEX_Vpavgb_ymm_ymm_ymmm256, C::VEX_Vpavgw_ymm_ymm_ymmm256)
                    }
                    Binary::Mul => C::VEX_Vpmullw_ymm_ymm_ymmm256,
                    Binary::MulHiS => C::VEX_Vpmulhw_ymm_ymm_ymmm256,
                    Binary::MulHiU => C::VEX_Vpmulhuw_ymm_ymm_ymmm256,
                    Binary::MulHalvesS => C::VEX_Vpmuldq_ymm_ymm_ymmm256,
                    Binary::MulHalvesU => C::VEX_Vpmuludq_ymm_ymm_ymmm256,
                    Binary::DotPairs => C::VEX_Vpmaddwd_ymm_ymm_ymmm256,
                    _ => illegal((op, ty)),
                };
                return self.three_operands(code, result, a, b, op.commutes());
            }
            (Op::Cmp(Cond::Eq), &[a, b]) => {
                let code =
                    by_size(C::VEX_Vpcmpeqb_ymm_ymm_ymmm256, C::VEX_Vpcmpeqw_ymm_ymm_ymmm256);
                return self.three_operands(code, result, a, b, true);
            }
            (Op::Cmp(Cond::LtS), &[a, b]) => {
                let code =
                    by_size(C::VEX_Vpcmpgtb_ymm_ymm_ymmm256, C::VEX_Vpcmpgtw_ymm_ymm_ymmm256);
                return self.three_operands(code, result, b, a, false);
            }
            (Op::Unary(Unary::Abs), &[a]) => {
                (by_size(C::VEX_Vpabsb_ymm_ymmm256, C::VEX_Vpabsw_ymm_ymmm256), vec![self.any(a)])
            }
            (Op::Select, &[mask, a, b]) => match (self.func.as_const(a), self.func.as_const(b)) {
                (_, Some(0)) => (C::VEX_Vpand_ymm_ymm_ymmm256, vec![self.used(mask), self.any(a)]),
                (Some(0), _) => (C::VEX_Vpandn_ymm_ymm_ymmm256, vec![self.used(mask), self.any(b)]),
                _ => (
                    C::VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
                    vec![self.used(b), self.any(a), self.used(mask)],
                ),
            },
            (Op::Shuffle(shuffle), &[a, b]) => {
                let code = match shuffle {
                    Shuffle::Bytes => C::VEX_Vpshufb_ymm_ymm_ymmm256,
                    Shuffle::ZipLow => by_size(
                        C::VEX_Vpunpcklbw_ymm_ymm_ymmm256,
                        C::VEX_Vpunpcklwd_ymm_ymm_ymmm256,
                    ),
                    Shuffle::ZipHigh => by_size(
                        C::VEX_Vpunpckhbw_ymm_ymm_ymmm256,
                        C::VEX_Vpunpckhwd_ymm_ymm_ymmm256,
                    ),
                };
                (code, vec![self.used(a), self.any(b)])
            }
            (Op::Splat, &[a]) => {
                let codes = [C::VEX_Vpbroadcastb_ymm_xmmm8, C::VEX_Vpbroadcastw_ymm_xmmm16];
                let source = match self.any(a) {
                    general @ Any(..) => {
                        Use(self.compute(C::VEX_Vmovd_xmm_rm32, Xmm, &[general]), Xmm)
                    }
                    memory => memory,
                };
                (codes[usize::from(lane_bytes(ty) - 1)], vec![source])
            }
            (Op::Build, lanes) => {
                let codes = [C::VEX_Vpinsrb_xmm_xmm_r32m8_imm8, C::VEX_Vpinsrw_xmm_xmm_r32m16_imm8];
                let (low, high) = lanes.split_at(lanes.len() / 2);
                let [low, high] = [low, high].map(|half| {
                    (0..).zip(half).fold(self.zero(), |so_far, (at, &lane)| {
                        let args = [Use(so_far, Xmm), self.any(lane), Immediate(at)];
                        self.compute(codes[usize::from(lane_bytes(ty) - 1)], Xmm, &args)
                    })
                });
                (
                    C::VEX_Vinserti128_ymm_ymm_xmmm128_imm8,
                    vec![Use(low, Ymm), Any(high, Xmm), Immediate(1)],
                )
            }
            (Op::MaskBits, &[a]) if lane_bytes(from) == 1 => {
                (C::VEX_Vpmovmskb_r32_ymm, vec![self.used(a)])
            }
            (Op::Widen(cast, half), &[a]) => {
                let code = match cast {
                    Cast::ZExt => {
                        by_size(C::VEX_Vpmovzxbw_ymm_xmmm128, C::VEX_Vpmovzxwd_ymm_xmmm128)
                    }
                    _ => by_size(C::VEX_Vpmovsxbw_ymm_xmmm128, C::VEX_Vpmovsxwd_ymm_xmmm128),
                };
                (code, vec![self.half(a, half)])
            }
            (Op::Narrow(cast), &[a, b]) => {
                let code = match (cast, lane_bytes(ty)) {
                    (Cast::SaturateU, 1) => C::VEX_Vpackuswb_ymm_ymm_ymmm256,
                    (Cast::SaturateU, _) => C::VEX_Vpackusdw_ymm_ymm_ymmm256,
                    (_, 1) => C::VEX_Vpacksswb_ymm_ymm_ymmm256,
                    _ => C::VEX_Vpackssdw_ymm_ymm_ymmm256,
                };
                let args = [self.used(a), self.any(b)];
                let mixed = Use(self.compute(code, Ymm, &args), Ymm);
                (C::VEX_Vpermq_ymm_ymmm256_imm8, vec![mixed, Immediate(0b11_01_10_00)])
            }
            (Op::Cast(Cast::ZExt), &[a]) => (C::VEX_Vpmovzxbw_ymm_xmmm128, vec![self.any(a)]),
            (Op::Cast(Cast::SExt), &[a]) => (C::VEX_Vpmovsxbw_ymm_xmmm128, vec![self.any(a)]),
            (Op::Cast(Cast::Trunc), &[a]) => {
                let args = [self.used(a), Memory(self.pool.constant(1, |at| (at * 2 % 16) as u64))];
                let apart = Use(self.compute(C::VEX_Vpshufb_ymm_ymm_ymmm256, Ymm, &args), Ymm);
                let whole = Arg::Def(self.result(value), Ymm);
                return self
                    .emit(C::VEX_Vpermq_ymm_ymmm256_imm8, &[whole, apart, Immediate(0b10_00)]);
            }
            (op, _) => illegal((op, ty)),
        };
        self.define(code, result, &args);
    }

    fn shift_words(&mut self, op: Binary, a: Value, count: Value) -> (C, Vec<Arg>) {
        let (constant, variable) = match op {
            Binary::Shl => (C::VEX_Vpsllw_ymm_ymm_imm8, C::VEX_Vpsllw_ymm_ymm_xmmm128),
            Binary::ShrS => (C::VEX_Vpsraw_ymm_ymm_imm8, C::VEX_Vpsraw_ymm_ymm_xmmm128),
            _ => (C::VEX_Vpsrlw_ymm_ymm_imm8, C::VEX_Vpsrlw_ymm_ymm_xmmm128),
        };
        if let Some(count) = self.func.as_const(count) {
            return (constant, vec![self.used(a), Immediate(count as i64)]);
        }
        // The instruction reads 64 bits of its count.
        let all = Use(self.register(count), Xmm);
        let first = self.compute(C::VEX_Vpsrlq_xmm_xmm_imm8, Xmm, &[all, Immediate(48)]);
        (variable, vec![self.used(a), Use(first, Xmm)])
    }
}
