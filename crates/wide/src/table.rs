//! The vector instructions, by operation and type of element. Each entry is a [`Family`], which has
//! the forms for all sizes of register.
//!
//! An entry with only an EVEX form needs AVX-512, and the legaliser asks for it on no other target.

use ferrocl_ir::Op::{Binary, Permute, Shuffle, Unary};
use ferrocl_ir::Scalar::{F32, F64, I8, I16, I32, I64};
use ferrocl_ir::{Binary as B, Cast, Op, Scalar, Shuffle as S, Unary as U};
use iced_x86::Code as C;

use crate::family::Family;

/// The forms for 256 bits in VEX and 512 in EVEX, or just the second.
macro_rules! sized {
    ($evex:ident) => { sized!(INVALID, $evex) };
    ($vex:ident, $evex:ident) => { Family { short: C::$vex, evex: C::$evex, is_sized: true } };
}

/// The forms of an instruction that has one size.
macro_rules! fixed {
    ($evex:ident) => { fixed!(INVALID, $evex) };
    ($vex:ident, $evex:ident) => { Family { short: C::$vex, evex: C::$evex, is_sized: false } };
}

/// An instruction that only code for AVX2 has.
macro_rules! short {
    ($vex:ident) => { fixed!($vex, INVALID) };
}

/// For lanes of 1, 2, 4 and 8 bytes.
pub(crate) type ByLane = [Family; 4];
/// For `f32`, `f64`, and vectors of each.
pub(crate) type ByFloat = [Family; 4];
/// For masks of up to 8, 16, 32 and 64 bits.
pub(crate) type ByMask = [C; 4];

/// An operation on registers of one type. Signs are flipped and cleared with a constant.
pub(crate) fn vector(op: Op, element: Scalar) -> Option<Family> {
    Some(match (op, element) {
        (Binary(B::Add), I8) => sized!(VEX_Vpaddb_ymm_ymm_ymmm256, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512),
        (Binary(B::Add), I16) => sized!(VEX_Vpaddw_ymm_ymm_ymmm256, EVEX_Vpaddw_zmm_k1z_zmm_zmmm512),
        (Binary(B::Add), I32) => sized!(VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Add), I64) => sized!(VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::Sub), I8) => sized!(VEX_Vpsubb_ymm_ymm_ymmm256, EVEX_Vpsubb_zmm_k1z_zmm_zmmm512),
        (Binary(B::Sub), I16) => sized!(VEX_Vpsubw_ymm_ymm_ymmm256, EVEX_Vpsubw_zmm_k1z_zmm_zmmm512),
        (Binary(B::Sub), I32) => sized!(VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Sub), I64) => sized!(VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::Mul), I16) => sized!(VEX_Vpmullw_ymm_ymm_ymmm256, EVEX_Vpmullw_zmm_k1z_zmm_zmmm512),
        (Binary(B::Mul), I32) => sized!(VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Mul), I64) => sized!(EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::MinS), I8) => sized!(VEX_Vpminsb_ymm_ymm_ymmm256, EVEX_Vpminsb_zmm_k1z_zmm_zmmm512),
        (Binary(B::MinS), I16) => sized!(VEX_Vpminsw_ymm_ymm_ymmm256, EVEX_Vpminsw_zmm_k1z_zmm_zmmm512),
        (Binary(B::MinS), I32) => sized!(VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::MinS), I64) => sized!(EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::MinU), I8) => sized!(VEX_Vpminub_ymm_ymm_ymmm256, EVEX_Vpminub_zmm_k1z_zmm_zmmm512),
        (Binary(B::MinU), I16) => sized!(VEX_Vpminuw_ymm_ymm_ymmm256, EVEX_Vpminuw_zmm_k1z_zmm_zmmm512),
        (Binary(B::MinU), I32) => sized!(VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::MinU), I64) => sized!(EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::MaxS), I8) => sized!(VEX_Vpmaxsb_ymm_ymm_ymmm256, EVEX_Vpmaxsb_zmm_k1z_zmm_zmmm512),
        (Binary(B::MaxS), I16) => sized!(VEX_Vpmaxsw_ymm_ymm_ymmm256, EVEX_Vpmaxsw_zmm_k1z_zmm_zmmm512),
        (Binary(B::MaxS), I32) => sized!(VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::MaxS), I64) => sized!(EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::MaxU), I8) => sized!(VEX_Vpmaxub_ymm_ymm_ymmm256, EVEX_Vpmaxub_zmm_k1z_zmm_zmmm512),
        (Binary(B::MaxU), I16) => sized!(VEX_Vpmaxuw_ymm_ymm_ymmm256, EVEX_Vpmaxuw_zmm_k1z_zmm_zmmm512),
        (Binary(B::MaxU), I32) => sized!(VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::MaxU), I64) => sized!(EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::AddSatS), I8) => sized!(VEX_Vpaddsb_ymm_ymm_ymmm256, EVEX_Vpaddsb_zmm_k1z_zmm_zmmm512),
        (Binary(B::AddSatS), I16) => sized!(VEX_Vpaddsw_ymm_ymm_ymmm256, EVEX_Vpaddsw_zmm_k1z_zmm_zmmm512),
        (Binary(B::AddSatU), I8) => sized!(VEX_Vpaddusb_ymm_ymm_ymmm256, EVEX_Vpaddusb_zmm_k1z_zmm_zmmm512),
        (Binary(B::AddSatU), I16) => sized!(VEX_Vpaddusw_ymm_ymm_ymmm256, EVEX_Vpaddusw_zmm_k1z_zmm_zmmm512),
        (Binary(B::SubSatS), I8) => sized!(VEX_Vpsubsb_ymm_ymm_ymmm256, EVEX_Vpsubsb_zmm_k1z_zmm_zmmm512),
        (Binary(B::SubSatS), I16) => sized!(VEX_Vpsubsw_ymm_ymm_ymmm256, EVEX_Vpsubsw_zmm_k1z_zmm_zmmm512),
        (Binary(B::SubSatU), I8) => sized!(VEX_Vpsubusb_ymm_ymm_ymmm256, EVEX_Vpsubusb_zmm_k1z_zmm_zmmm512),
        (Binary(B::SubSatU), I16) => sized!(VEX_Vpsubusw_ymm_ymm_ymmm256, EVEX_Vpsubusw_zmm_k1z_zmm_zmmm512),
        (Binary(B::AvgU), I8) => sized!(VEX_Vpavgb_ymm_ymm_ymmm256, EVEX_Vpavgb_zmm_k1z_zmm_zmmm512),
        (Binary(B::AvgU), I16) => sized!(VEX_Vpavgw_ymm_ymm_ymmm256, EVEX_Vpavgw_zmm_k1z_zmm_zmmm512),
        (Binary(B::MulHiS), I16) => sized!(VEX_Vpmulhw_ymm_ymm_ymmm256, EVEX_Vpmulhw_zmm_k1z_zmm_zmmm512),
        (Binary(B::MulHiU), I16) => sized!(VEX_Vpmulhuw_ymm_ymm_ymmm256, EVEX_Vpmulhuw_zmm_k1z_zmm_zmmm512),
        (Binary(B::Shl), I16) => sized!(EVEX_Vpsllvw_zmm_k1z_zmm_zmmm512),
        (Binary(B::Shl), I32) => sized!(VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Shl), I64) => sized!(VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::ShrS), I16) => sized!(EVEX_Vpsravw_zmm_k1z_zmm_zmmm512),
        (Binary(B::ShrS), I32) => sized!(VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::ShrS), I64) => sized!(EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::ShrU), I16) => sized!(EVEX_Vpsrlvw_zmm_k1z_zmm_zmmm512),
        (Binary(B::ShrU), I32) => sized!(VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::ShrU), I64) => sized!(VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::Rotl), I32) => sized!(EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Rotl), I64) => sized!(EVEX_Vprolvq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::MulHalvesS), I64) => sized!(VEX_Vpmuldq_ymm_ymm_ymmm256, EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::MulHalvesU), I64) => sized!(VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::DotPairs), I32) => sized!(VEX_Vpmaddwd_ymm_ymm_ymmm256, EVEX_Vpmaddwd_zmm_k1z_zmm_zmmm512),
        (Binary(B::Scale), F32) => sized!(EVEX_Vscalefps_zmm_k1z_zmm_zmmm512b32_er),
        (Binary(B::Scale), F64) => sized!(EVEX_Vscalefpd_zmm_k1z_zmm_zmmm512b64_er),
        (Binary(B::And), I64) => sized!(VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::And), I8 | I16 | I32) => sized!(VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Or), I64) => sized!(VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vporq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::Or), I8 | I16 | I32) => sized!(VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32),
        (Binary(B::Xor), I64) => sized!(VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64),
        (Binary(B::Xor), I8 | I16 | I32) => sized!(VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32),
        (Unary(U::Abs), I8) => sized!(VEX_Vpabsb_ymm_ymmm256, EVEX_Vpabsb_zmm_k1z_zmmm512),
        (Unary(U::Abs), I16) => sized!(VEX_Vpabsw_ymm_ymmm256, EVEX_Vpabsw_zmm_k1z_zmmm512),
        (Unary(U::Abs), I32) => sized!(VEX_Vpabsd_ymm_ymmm256, EVEX_Vpabsd_zmm_k1z_zmmm512b32),
        (Unary(U::Abs), I64) => sized!(EVEX_Vpabsq_zmm_k1z_zmmm512b64),
        (Unary(U::Clz), I32) => sized!(EVEX_Vplzcntd_zmm_k1z_zmmm512b32),
        (Unary(U::Clz), I64) => sized!(EVEX_Vplzcntq_zmm_k1z_zmmm512b64),
        (Unary(U::Popcount), I32) => sized!(EVEX_Vpopcntd_zmm_k1z_zmmm512b32),
        (Unary(U::Popcount), I64) => sized!(EVEX_Vpopcntq_zmm_k1z_zmmm512b64),
        (Unary(U::Exponent), F32) => sized!(EVEX_Vgetexpps_zmm_k1z_zmmm512b32_sae),
        (Unary(U::Exponent), F64) => sized!(EVEX_Vgetexppd_zmm_k1z_zmmm512b64_sae),
        (Binary(B::FAdd), F32) => sized!(VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er),
        (Binary(B::FAdd), F64) => sized!(VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er),
        (Binary(B::FSub), F32) => sized!(VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er),
        (Binary(B::FSub), F64) => sized!(VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er),
        (Binary(B::FMul), F32) => sized!(VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er),
        (Binary(B::FMul), F64) => sized!(VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er),
        (Binary(B::FDiv), F32) => sized!(VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er),
        (Binary(B::FDiv), F64) => sized!(VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er),
        (Binary(B::FMin), F32) => sized!(VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae),
        (Binary(B::FMin), F64) => sized!(VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae),
        (Binary(B::FMax), F32) => sized!(VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae),
        (Binary(B::FMax), F64) => sized!(VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae),
        (Unary(U::Sqrt), F32) => sized!(VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er),
        (Unary(U::Sqrt), F64) => sized!(VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er),
        (Unary(U::Floor | U::Ceil | U::Trunc | U::Nearest), F32) => sized!(VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae),
        (Unary(U::Floor | U::Ceil | U::Trunc | U::Nearest), F64) => sized!(VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae),
        (Unary(U::FNeg), F32) => sized!(VEX_Vxorps_ymm_ymm_ymmm256, EVEX_Vxorps_zmm_k1z_zmm_zmmm512b32),
        (Unary(U::FNeg), F64) => sized!(VEX_Vxorpd_ymm_ymm_ymmm256, EVEX_Vxorpd_zmm_k1z_zmm_zmmm512b64),
        (Unary(U::FAbs), F32) => sized!(VEX_Vandps_ymm_ymm_ymmm256, EVEX_Vandps_zmm_k1z_zmm_zmmm512b32),
        (Unary(U::FAbs), F64) => sized!(VEX_Vandpd_ymm_ymm_ymmm256, EVEX_Vandpd_zmm_k1z_zmm_zmmm512b64),
        (Shuffle(S::ZipLow), I8) => sized!(VEX_Vpunpcklbw_ymm_ymm_ymmm256, EVEX_Vpunpcklbw_zmm_k1z_zmm_zmmm512),
        (Shuffle(S::ZipLow), I16) => sized!(VEX_Vpunpcklwd_ymm_ymm_ymmm256, EVEX_Vpunpcklwd_zmm_k1z_zmm_zmmm512),
        (Shuffle(S::ZipLow), I32 | F32) => sized!(VEX_Vunpcklps_ymm_ymm_ymmm256, EVEX_Vunpcklps_zmm_k1z_zmm_zmmm512b32),
        (Shuffle(S::ZipLow), I64 | F64) => sized!(VEX_Vunpcklpd_ymm_ymm_ymmm256, EVEX_Vunpcklpd_zmm_k1z_zmm_zmmm512b64),
        (Shuffle(S::ZipHigh), I8) => sized!(VEX_Vpunpckhbw_ymm_ymm_ymmm256, EVEX_Vpunpckhbw_zmm_k1z_zmm_zmmm512),
        (Shuffle(S::ZipHigh), I16) => sized!(VEX_Vpunpckhwd_ymm_ymm_ymmm256, EVEX_Vpunpckhwd_zmm_k1z_zmm_zmmm512),
        (Shuffle(S::ZipHigh), I32 | F32) => sized!(VEX_Vunpckhps_ymm_ymm_ymmm256, EVEX_Vunpckhps_zmm_k1z_zmm_zmmm512b32),
        (Shuffle(S::ZipHigh), I64 | F64) => sized!(VEX_Vunpckhpd_ymm_ymm_ymmm256, EVEX_Vunpckhpd_zmm_k1z_zmm_zmmm512b64),
        (Shuffle(S::Bytes), I8) => sized!(VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512),
        (Permute, I32 | F32) => PERMUTE_ONE[2],
        _ => return None,
    })
}

/// An operation on single floats.
pub(crate) fn scalar(op: Op, ty: Scalar) -> Option<Family> {
    Some(match (op, ty) {
        (Binary(B::FAdd), F32) => fixed!(VEX_Vaddss_xmm_xmm_xmmm32, EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er),
        (Binary(B::FAdd), F64) => fixed!(VEX_Vaddsd_xmm_xmm_xmmm64, EVEX_Vaddsd_xmm_k1z_xmm_xmmm64_er),
        (Binary(B::FSub), F32) => fixed!(VEX_Vsubss_xmm_xmm_xmmm32, EVEX_Vsubss_xmm_k1z_xmm_xmmm32_er),
        (Binary(B::FSub), F64) => fixed!(VEX_Vsubsd_xmm_xmm_xmmm64, EVEX_Vsubsd_xmm_k1z_xmm_xmmm64_er),
        (Binary(B::FMul), F32) => fixed!(VEX_Vmulss_xmm_xmm_xmmm32, EVEX_Vmulss_xmm_k1z_xmm_xmmm32_er),
        (Binary(B::FMul), F64) => fixed!(VEX_Vmulsd_xmm_xmm_xmmm64, EVEX_Vmulsd_xmm_k1z_xmm_xmmm64_er),
        (Binary(B::FDiv), F32) => fixed!(VEX_Vdivss_xmm_xmm_xmmm32, EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er),
        (Binary(B::FDiv), F64) => fixed!(VEX_Vdivsd_xmm_xmm_xmmm64, EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er),
        (Binary(B::FMin), F32) => fixed!(VEX_Vminss_xmm_xmm_xmmm32, EVEX_Vminss_xmm_k1z_xmm_xmmm32_sae),
        (Binary(B::FMin), F64) => fixed!(VEX_Vminsd_xmm_xmm_xmmm64, EVEX_Vminsd_xmm_k1z_xmm_xmmm64_sae),
        (Binary(B::FMax), F32) => fixed!(VEX_Vmaxss_xmm_xmm_xmmm32, EVEX_Vmaxss_xmm_k1z_xmm_xmmm32_sae),
        (Binary(B::FMax), F64) => fixed!(VEX_Vmaxsd_xmm_xmm_xmmm64, EVEX_Vmaxsd_xmm_k1z_xmm_xmmm64_sae),
        (Unary(U::Sqrt), F32) => fixed!(VEX_Vsqrtss_xmm_xmm_xmmm32, EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er),
        (Unary(U::Sqrt), F64) => fixed!(VEX_Vsqrtsd_xmm_xmm_xmmm64, EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er),
        (Unary(U::Floor | U::Ceil | U::Trunc | U::Nearest), F32) => fixed!(VEX_Vroundss_xmm_xmm_xmmm32_imm8, EVEX_Vrndscaless_xmm_k1z_xmm_xmmm32_imm8_sae),
        (Unary(U::Floor | U::Ceil | U::Trunc | U::Nearest), F64) => fixed!(VEX_Vroundsd_xmm_xmm_xmmm64_imm8, EVEX_Vrndscalesd_xmm_k1z_xmm_xmmm64_imm8_sae),
        (Binary(B::Scale), F32) => fixed!(EVEX_Vscalefss_xmm_k1z_xmm_xmmm32_er),
        (Binary(B::Scale), F64) => fixed!(EVEX_Vscalefsd_xmm_k1z_xmm_xmmm64_er),
        (Unary(U::Exponent), F32) => fixed!(EVEX_Vgetexpss_xmm_k1z_xmm_xmmm32_sae),
        (Unary(U::Exponent), F64) => fixed!(EVEX_Vgetexpsd_xmm_k1z_xmm_xmmm64_sae),
        (Unary(U::FNeg | U::FAbs), _) => return vector(op, ty),
        _ => return None,
    })
}

/// An operation whose result is added to the register that the instruction overwrites.
pub(crate) fn accumulating(op: B) -> Option<Family> {
    Some(match op {
        B::DotPairs => sized!(EVEX_Vpdpwssd_zmm_k1z_zmm_zmmm512b32),
        B::DotQuads => sized!(EVEX_Vpdpbusd_zmm_k1z_zmm_zmmm512b32),
        B::MulLow52 => sized!(EVEX_Vpmadd52luq_zmm_k1z_zmm_zmmm512b64),
        B::MulHigh52 => sized!(EVEX_Vpmadd52huq_zmm_k1z_zmm_zmmm512b64),
        _ => return None,
    })
}

/// A shift or rotation by a constant.
pub(crate) fn by_constant(op: B, element: Scalar) -> Option<Family> {
    Some(match (op, element) {
        (B::Shl, I16) => sized!(VEX_Vpsllw_ymm_ymm_imm8, EVEX_Vpsllw_zmm_k1z_zmmm512_imm8),
        (B::Shl, I32) => sized!(VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8),
        (B::Shl, I64) => sized!(VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8),
        (B::ShrS, I16) => sized!(VEX_Vpsraw_ymm_ymm_imm8, EVEX_Vpsraw_zmm_k1z_zmmm512_imm8),
        (B::ShrS, I32) => sized!(VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8),
        (B::ShrS, I64) => sized!(EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8),
        (B::ShrU, I16) => sized!(VEX_Vpsrlw_ymm_ymm_imm8, EVEX_Vpsrlw_zmm_k1z_zmmm512_imm8),
        (B::ShrU, I32) => sized!(VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8),
        (B::ShrU, I64) => sized!(VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8),
        (B::Rotl, I32) => sized!(EVEX_Vprold_zmm_k1z_zmmm512b32_imm8),
        (B::Rotl, I64) => sized!(EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8),
        _ => return None,
    })
}

/// A shift of 16-bit lanes by the first 64 bits of a register.
pub(crate) fn words_by_one_count(op: B) -> Option<Family> {
    Some(match op {
        B::Shl => sized!(VEX_Vpsllw_ymm_ymm_xmmm128, EVEX_Vpsllw_zmm_k1z_zmm_xmmm128),
        B::ShrS => sized!(VEX_Vpsraw_ymm_ymm_xmmm128, EVEX_Vpsraw_zmm_k1z_zmm_xmmm128),
        B::ShrU => sized!(VEX_Vpsrlw_ymm_ymm_xmmm128, EVEX_Vpsrlw_zmm_k1z_zmm_xmmm128),
        _ => return None,
    })
}

/// A conversion of each lane. Those that saturate take two registers, block by block. Those from
/// floats to integers give a mark for what is out of range.
pub(crate) fn conversion(cast: Cast, from: Scalar, to: Scalar) -> Option<Family> {
    Some(match (cast, from, to) {
        (Cast::ZExt, I8, I16) => sized!(VEX_Vpmovzxbw_ymm_xmmm128, EVEX_Vpmovzxbw_zmm_k1z_ymmm256),
        (Cast::ZExt, I8, I32) => sized!(VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128),
        (Cast::ZExt, I16, I32) => sized!(VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256),
        (Cast::ZExt, I32, I64) => sized!(VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256),
        (Cast::SExt, I8, I16) => sized!(VEX_Vpmovsxbw_ymm_xmmm128, EVEX_Vpmovsxbw_zmm_k1z_ymmm256),
        (Cast::SExt, I8, I32) => sized!(VEX_Vpmovsxbd_ymm_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128),
        (Cast::SExt, I16, I32) => sized!(VEX_Vpmovsxwd_ymm_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256),
        (Cast::SExt, I32, I64) => sized!(VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256),
        (Cast::Trunc, I16, I8) => sized!(EVEX_Vpmovwb_ymmm256_k1z_zmm),
        (Cast::Trunc, I32, I8) => sized!(EVEX_Vpmovdb_xmmm128_k1z_zmm),
        (Cast::Trunc, I32, I16) => sized!(EVEX_Vpmovdw_ymmm256_k1z_zmm),
        (Cast::SaturateS, I16, I8) => sized!(VEX_Vpacksswb_ymm_ymm_ymmm256, EVEX_Vpacksswb_zmm_k1z_zmm_zmmm512),
        (Cast::SaturateS, I32, I16) => sized!(VEX_Vpackssdw_ymm_ymm_ymmm256, EVEX_Vpackssdw_zmm_k1z_zmm_zmmm512b32),
        (Cast::SaturateU, I16, I8) => sized!(VEX_Vpackuswb_ymm_ymm_ymmm256, EVEX_Vpackuswb_zmm_k1z_zmm_zmmm512),
        (Cast::SaturateU, I32, I16) => sized!(VEX_Vpackusdw_ymm_ymm_ymmm256, EVEX_Vpackusdw_zmm_k1z_zmm_zmmm512b32),
        (Cast::FloatResize, F32, F64) => sized!(VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae),
        (Cast::FloatResize, F64, F32) => sized!(VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er),
        (Cast::SignedToFloat, I32, F32) => sized!(VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er),
        (Cast::SignedToFloat, I32, F64) => sized!(VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er),
        (Cast::SignedToFloat, I64, F32) => sized!(EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er),
        (Cast::SignedToFloat, I64, F64) => sized!(EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er),
        (Cast::UnsignedToFloat, I32, F32) => sized!(EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er),
        (Cast::UnsignedToFloat, I32, F64) => sized!(EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er),
        (Cast::UnsignedToFloat, I64, F32) => sized!(EVEX_Vcvtuqq2ps_ymm_k1z_zmmm512b64_er),
        (Cast::UnsignedToFloat, I64, F64) => sized!(EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er),
        (Cast::FloatToSigned, F32, I32) => sized!(VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae),
        (Cast::FloatToSigned, F64, I32) => sized!(VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae),
        (Cast::FloatToSigned, F64, I64) => sized!(EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae),
        (Cast::FloatToUnsigned, F32, I32) => sized!(EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae),
        (Cast::FloatToUnsigned, F64, I32) => sized!(EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae),
        (Cast::FloatToUnsigned, F64, I64) => sized!(EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae),
        _ => return None,
    })
}

/// A conversion of one number.
pub(crate) fn scalar_conversion(cast: Cast, from: Scalar, to: Scalar) -> Option<Family> {
    Some(match (cast, from, to) {
        (Cast::FloatResize, F32, F64) => fixed!(VEX_Vcvtss2sd_xmm_xmm_xmmm32, EVEX_Vcvtss2sd_xmm_k1z_xmm_xmmm32_sae),
        (Cast::FloatResize, F64, F32) => fixed!(VEX_Vcvtsd2ss_xmm_xmm_xmmm64, EVEX_Vcvtsd2ss_xmm_k1z_xmm_xmmm64_er),
        (Cast::SignedToFloat, I32, F32) => fixed!(VEX_Vcvtsi2ss_xmm_xmm_rm32, EVEX_Vcvtsi2ss_xmm_xmm_rm32_er),
        (Cast::SignedToFloat, I32, F64) => fixed!(VEX_Vcvtsi2sd_xmm_xmm_rm32, EVEX_Vcvtsi2sd_xmm_xmm_rm32_er),
        (Cast::SignedToFloat, I64, F32) => fixed!(VEX_Vcvtsi2ss_xmm_xmm_rm64, EVEX_Vcvtsi2ss_xmm_xmm_rm64_er),
        (Cast::SignedToFloat, I64, F64) => fixed!(VEX_Vcvtsi2sd_xmm_xmm_rm64, EVEX_Vcvtsi2sd_xmm_xmm_rm64_er),
        (Cast::FloatToSigned, F32, I32) => fixed!(VEX_Vcvttss2si_r32_xmmm32, EVEX_Vcvttss2si_r32_xmmm32_sae),
        (Cast::FloatToSigned, F32, I64) => fixed!(VEX_Vcvttss2si_r64_xmmm32, EVEX_Vcvttss2si_r64_xmmm32_sae),
        (Cast::FloatToSigned, F64, I32) => fixed!(VEX_Vcvttsd2si_r32_xmmm64, EVEX_Vcvttsd2si_r32_xmmm64_sae),
        (Cast::FloatToSigned, F64, I64) => fixed!(VEX_Vcvttsd2si_r64_xmmm64, EVEX_Vcvttsd2si_r64_xmmm64_sae),
        _ => return None,
    })
}

// Arithmetic.

/// By whether the product is negated, whether the addend is, and then the orders 213 and 231.
pub(crate) const FMA: [[[ByFloat; 2]; 2]; 2] = [[[[
    fixed!(VEX_Vfmadd213ss_xmm_xmm_xmmm32, EVEX_Vfmadd213ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfmadd213sd_xmm_xmm_xmmm64, EVEX_Vfmadd213sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er),
], [
    fixed!(VEX_Vfmadd231ss_xmm_xmm_xmmm32, EVEX_Vfmadd231ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfmadd231sd_xmm_xmm_xmmm64, EVEX_Vfmadd231sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er),
]], [[
    fixed!(VEX_Vfmsub213ss_xmm_xmm_xmmm32, EVEX_Vfmsub213ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfmsub213sd_xmm_xmm_xmmm64, EVEX_Vfmsub213sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfmsub213ps_ymm_ymm_ymmm256, EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfmsub213pd_ymm_ymm_ymmm256, EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er),
], [
    fixed!(VEX_Vfmsub231ss_xmm_xmm_xmmm32, EVEX_Vfmsub231ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfmsub231sd_xmm_xmm_xmmm64, EVEX_Vfmsub231sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfmsub231ps_ymm_ymm_ymmm256, EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfmsub231pd_ymm_ymm_ymmm256, EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er),
]]], [[[
    fixed!(VEX_Vfnmadd213ss_xmm_xmm_xmmm32, EVEX_Vfnmadd213ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfnmadd213sd_xmm_xmm_xmmm64, EVEX_Vfnmadd213sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfnmadd213ps_ymm_ymm_ymmm256, EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfnmadd213pd_ymm_ymm_ymmm256, EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er),
], [
    fixed!(VEX_Vfnmadd231ss_xmm_xmm_xmmm32, EVEX_Vfnmadd231ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfnmadd231sd_xmm_xmm_xmmm64, EVEX_Vfnmadd231sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfnmadd231ps_ymm_ymm_ymmm256, EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfnmadd231pd_ymm_ymm_ymmm256, EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er),
]], [[
    fixed!(VEX_Vfnmsub213ss_xmm_xmm_xmmm32, EVEX_Vfnmsub213ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfnmsub213sd_xmm_xmm_xmmm64, EVEX_Vfnmsub213sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfnmsub213ps_ymm_ymm_ymmm256, EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfnmsub213pd_ymm_ymm_ymmm256, EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er),
], [
    fixed!(VEX_Vfnmsub231ss_xmm_xmm_xmmm32, EVEX_Vfnmsub231ss_xmm_k1z_xmm_xmmm32_er),
    fixed!(VEX_Vfnmsub231sd_xmm_xmm_xmmm64, EVEX_Vfnmsub231sd_xmm_k1z_xmm_xmmm64_er),
    sized!(VEX_Vfnmsub231ps_ymm_ymm_ymmm256, EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er),
    sized!(VEX_Vfnmsub231pd_ymm_ymm_ymmm256, EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er),
]]]];
/// `!a & b`
pub(crate) const AND_NOT: ByLane = [
    sized!(VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32),
    sized!(VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32),
    sized!(VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32),
    sized!(VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnq_zmm_k1z_zmm_zmmm512b64),
];
/// Any function of three bits, by its table of truth.
pub(crate) const TERNARY: Family = sized!(EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8);
/// Floats from packed halves.
pub(crate) const FROM_HALVES: Family = sized!(VEX_Vcvtph2ps_ymm_xmmm128, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae);
/// Packed halves from floats.
pub(crate) const TO_HALVES: Family = sized!(VEX_Vcvtps2ph_xmmm128_ymm_imm8, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae);
/// Sets the flags from two scalars.
pub(crate) const ORDER: [Family; 2] = [
    fixed!(VEX_Vucomiss_xmm_xmmm32, EVEX_Vucomiss_xmm_xmmm32_sae),
    fixed!(VEX_Vucomisd_xmm_xmmm64, EVEX_Vucomisd_xmm_xmmm64_sae),
];

/// With one register for all three operands, it makes that zero.
pub(crate) const CLEAR: Family = sized!(VEX_Vxorps_ymm_ymm_ymmm256, EVEX_Vxorps_zmm_k1z_zmm_zmmm512b32);

// Memory.

/// A load of a register, at any address.
pub(crate) const LOAD: Family = sized!(VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512);
/// A store of a register, at any address.
pub(crate) const STORE: Family = sized!(VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_zmmm512_k1z_zmm);
/// A copy of a register, or a load from an aligned address.
pub(crate) const COPY: Family = sized!(VEX_Vmovaps_ymm_ymmm256, EVEX_Vmovaps_zmm_k1z_zmmm512);
/// A store at an aligned address.
pub(crate) const STORE_ALIGNED: Family = sized!(VEX_Vmovaps_ymmm256_ymm, EVEX_Vmovaps_zmmm512_k1z_zmm);
/// The same, past the caches.
pub(crate) const STREAM: Family = sized!(VEX_Vmovntps_m256_ymm, EVEX_Vmovntps_m512_zmm);
/// A load of 4 or 8 bytes.
pub(crate) const LOAD_FIRST: [Family; 2] = [
    fixed!(VEX_Vmovss_xmm_m32, EVEX_Vmovss_xmm_k1z_m32),
    fixed!(VEX_Vmovsd_xmm_m64, EVEX_Vmovsd_xmm_k1z_m64),
];
/// A store of 4 or 8 bytes.
pub(crate) const STORE_FIRST: [Family; 2] = [
    fixed!(VEX_Vmovss_m32_xmm, EVEX_Vmovss_m32_k1_xmm),
    fixed!(VEX_Vmovsd_m64_xmm, EVEX_Vmovsd_m64_k1_xmm),
];
/// With indices as wide as the lanes.
pub(crate) const GATHER: ByLane = [
    Family::NONE,
    Family::NONE,
    sized!(VEX_Vgatherdps_ymm_vm32y_ymm, EVEX_Vgatherdps_zmm_k1_vm32z),
    sized!(VEX_Vgatherqpd_ymm_vm64y_ymm, EVEX_Vgatherqpd_zmm_k1_vm64z),
];
/// With indices as wide as the lanes.
pub(crate) const SCATTER: ByLane = [
    Family::NONE,
    Family::NONE,
    sized!(EVEX_Vscatterdps_vm32z_k1_zmm),
    sized!(EVEX_Vscatterqpd_vm64z_k1_zmm),
];

// Lanes.

/// From 32 or 64 bits of a general register or memory, to the first lane.
pub(crate) const FROM_GENERAL: [Family; 2] = [
    fixed!(VEX_Vmovd_xmm_rm32, EVEX_Vmovd_xmm_rm32),
    fixed!(VEX_Vmovq_xmm_rm64, EVEX_Vmovq_xmm_rm64),
];
/// The reverse.
pub(crate) const TO_GENERAL: [Family; 2] = [
    fixed!(VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm),
    fixed!(VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm),
];
/// From the first lane, or memory.
pub(crate) const BROADCAST: ByLane = [
    sized!(VEX_Vpbroadcastb_ymm_xmmm8, EVEX_Vpbroadcastb_zmm_k1z_xmmm8),
    sized!(VEX_Vpbroadcastw_ymm_xmmm16, EVEX_Vpbroadcastw_zmm_k1z_xmmm16),
    sized!(VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32),
    sized!(VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64),
];
/// From a general register.
pub(crate) const BROADCAST_GENERAL: ByLane = [
    sized!(EVEX_Vpbroadcastb_zmm_k1z_r32),
    sized!(EVEX_Vpbroadcastw_zmm_k1z_r32),
    sized!(EVEX_Vpbroadcastd_zmm_k1z_r32),
    sized!(EVEX_Vpbroadcastq_zmm_k1z_r64),
];
/// A lane of the first block, to a general register.
pub(crate) const EXTRACT: ByLane = [
    Family::NONE,
    fixed!(VEX_Vpextrw_r32_xmm_imm8, EVEX_Vpextrw_r32_xmm_imm8),
    fixed!(VEX_Vpextrd_rm32_xmm_imm8, EVEX_Vpextrd_rm32_xmm_imm8),
    fixed!(VEX_Vpextrq_rm64_xmm_imm8, EVEX_Vpextrq_rm64_xmm_imm8),
];
/// A lane of the first block, to the first lane.
pub(crate) const EXTRACT_FLOAT: [Family; 2] = [
    sized!(VEX_Vpermilps_ymm_ymmm256_imm8, EVEX_Vpermilps_zmm_k1z_zmmm512b32_imm8),
    sized!(VEX_Vpermilpd_ymm_ymmm256_imm8, EVEX_Vpermilpd_zmm_k1z_zmmm512b64_imm8),
];
/// From a general register or memory, into a block.
pub(crate) const INSERT: ByLane = [
    fixed!(VEX_Vpinsrb_xmm_xmm_r32m8_imm8, EVEX_Vpinsrb_xmm_xmm_r32m8_imm8),
    fixed!(VEX_Vpinsrw_xmm_xmm_r32m16_imm8, EVEX_Vpinsrw_xmm_xmm_r32m16_imm8),
    fixed!(VEX_Vpinsrd_xmm_xmm_rm32_imm8, EVEX_Vpinsrd_xmm_xmm_rm32_imm8),
    fixed!(VEX_Vpinsrq_xmm_xmm_rm64_imm8, EVEX_Vpinsrq_xmm_xmm_rm64_imm8),
];
/// From the first lane or memory, into a block.
pub(crate) const INSERT_FLOAT: Family = fixed!(VEX_Vinsertps_xmm_xmm_xmmm32_imm8, EVEX_Vinsertps_xmm_xmm_xmmm32_imm8);
/// 16 bytes out of a register.
pub(crate) const EXTRACT_BLOCK: Family = sized!(VEX_Vextractf128_xmmm128_ymm_imm8, EVEX_Vextractf32x4_xmmm128_k1z_zmm_imm8);
/// 16 bytes into a register.
pub(crate) const INSERT_BLOCK: Family = sized!(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf32x4_zmm_k1z_zmm_xmmm128_imm8);
/// 16 bytes from memory, into every block.
pub(crate) const BROADCAST_BLOCK: Family = sized!(VEX_Vbroadcastf128_ymm_m128, EVEX_Vbroadcastf32x4_zmm_k1z_m128);
/// 32 bytes out of a register.
pub(crate) const EXTRACT_TWO_BLOCKS: Family = fixed!(EVEX_Vextractf64x4_ymmm256_k1z_zmm_imm8);
/// 32 bytes into a register.
pub(crate) const INSERT_TWO_BLOCKS: Family = fixed!(EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8);
/// 32 bytes from memory, into both halves.
pub(crate) const BROADCAST_TWO_BLOCKS: Family = fixed!(EVEX_Vbroadcastf64x4_zmm_k1z_m256);
/// The 64-bit lanes of 256 bits, as an immediate says.
pub(crate) const PERMUTE_FOUR: Family = sized!(VEX_Vpermq_ymm_ymmm256_imm8, EVEX_Vpermq_zmm_k1z_zmmm512b64_imm8);
/// Lanes from one register. The indices come first.
pub(crate) const PERMUTE_ONE: ByLane = [
    sized!(EVEX_Vpermb_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vpermw_zmm_k1z_zmm_zmmm512),
    sized!(VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32),
    Family::NONE,
];
/// Lanes from two registers. The result takes the place of the indices.
pub(crate) const PERMUTE_TWO: ByLane = [
    sized!(EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vpermi2w_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32),
    Family::NONE,
];
/// The same, but it takes the place of the first of the two, and the indices come next.
pub(crate) const PERMUTE_INTO: ByLane = [
    sized!(EVEX_Vpermt2b_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vpermt2w_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32),
    Family::NONE,
];
/// The 32-bit lanes that the write mask has, to the front.
pub(crate) const COMPRESS: Family = sized!(EVEX_Vpcompressd_zmmm512_k1z_zmm);

// Masks in vector registers.

/// `a == b`
pub(crate) const EQUAL: ByLane = [
    short!(VEX_Vpcmpeqb_ymm_ymm_ymmm256),
    short!(VEX_Vpcmpeqw_ymm_ymm_ymmm256),
    short!(VEX_Vpcmpeqd_ymm_ymm_ymmm256),
    short!(VEX_Vpcmpeqq_ymm_ymm_ymmm256),
];
/// Signed `a > b`.
pub(crate) const GREATER: ByLane = [
    short!(VEX_Vpcmpgtb_ymm_ymm_ymmm256),
    short!(VEX_Vpcmpgtw_ymm_ymm_ymmm256),
    short!(VEX_Vpcmpgtd_ymm_ymm_ymmm256),
    short!(VEX_Vpcmpgtq_ymm_ymm_ymmm256),
];
/// By the sign of each lane, or of each byte.
pub(crate) const BLEND: ByLane = [
    short!(VEX_Vpblendvb_ymm_ymm_ymmm256_ymm),
    short!(VEX_Vpblendvb_ymm_ymm_ymmm256_ymm),
    short!(VEX_Vblendvps_ymm_ymm_ymmm256_ymm),
    short!(VEX_Vblendvpd_ymm_ymm_ymmm256_ymm),
];
/// By the bits of an immediate.
pub(crate) const BLEND_FIXED: ByLane = [
    Family::NONE,
    Family::NONE,
    short!(VEX_Vblendps_ymm_ymm_ymmm256_imm8),
    short!(VEX_Vblendpd_ymm_ymm_ymmm256_imm8),
];
/// The signs, to a general register.
pub(crate) const SIGNS: ByLane = [
    short!(VEX_Vpmovmskb_r32_ymm),
    Family::NONE,
    short!(VEX_Vmovmskps_r32_ymm),
    short!(VEX_Vmovmskpd_r32_ymm),
];
/// Sets the flags from `a & b` and `!a & b`.
pub(crate) const TEST: ByLane = [
    short!(VEX_Vptest_ymm_ymmm256),
    short!(VEX_Vptest_ymm_ymmm256),
    short!(VEX_Vtestps_ymm_ymmm256),
    short!(VEX_Vtestps_ymm_ymmm256),
];
/// A load of some lanes.
pub(crate) const LOAD_SOME: ByLane = [
    Family::NONE,
    Family::NONE,
    short!(VEX_Vmaskmovps_ymm_ymm_m256),
    short!(VEX_Vmaskmovpd_ymm_ymm_m256),
];
/// A store of some lanes.
pub(crate) const STORE_SOME: ByLane = [
    Family::NONE,
    Family::NONE,
    short!(VEX_Vmaskmovps_m256_ymm_ymm),
    short!(VEX_Vmaskmovpd_m256_ymm_ymm),
];
/// A comparison of floats.
pub(crate) const COMPARE_FLOATS: ByFloat = [
    short!(VEX_Vcmpss_xmm_xmm_xmmm32_imm8),
    short!(VEX_Vcmpsd_xmm_xmm_xmmm64_imm8),
    short!(VEX_Vcmpps_ymm_ymm_ymmm256_imm8),
    short!(VEX_Vcmppd_ymm_ymm_ymmm256_imm8),
];

// Masks in registers of their own.

/// A comparison of signed integers.
pub(crate) const K_COMPARE_SIGNED: ByLane = [
    sized!(EVEX_Vpcmpb_kr_k1_zmm_zmmm512_imm8),
    sized!(EVEX_Vpcmpw_kr_k1_zmm_zmmm512_imm8),
    sized!(EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8),
    sized!(EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8),
];
/// A comparison of unsigned integers.
pub(crate) const K_COMPARE_UNSIGNED: ByLane = [
    sized!(EVEX_Vpcmpub_kr_k1_zmm_zmmm512_imm8),
    sized!(EVEX_Vpcmpuw_kr_k1_zmm_zmmm512_imm8),
    sized!(EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8),
    sized!(EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8),
];
/// A comparison of floats.
pub(crate) const K_COMPARE_FLOATS: ByFloat = [
    fixed!(EVEX_Vcmpss_kr_k1_xmm_xmmm32_imm8_sae),
    fixed!(EVEX_Vcmpsd_kr_k1_xmm_xmmm64_imm8_sae),
    sized!(EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae),
    sized!(EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae),
];
/// The second source where the mask is set, else the first.
pub(crate) const K_BLEND: ByLane = [
    sized!(EVEX_Vpblendmb_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vpblendmw_zmm_k1z_zmm_zmmm512),
    sized!(EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32),
    sized!(EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64),
];
/// A load or copy that heeds a mask.
pub(crate) const K_LOAD: ByLane = [
    sized!(EVEX_Vmovdqu8_zmm_k1z_zmmm512),
    sized!(EVEX_Vmovdqu16_zmm_k1z_zmmm512),
    sized!(EVEX_Vmovups_zmm_k1z_zmmm512),
    sized!(EVEX_Vmovupd_zmm_k1z_zmmm512),
];
/// A store that heeds a mask.
pub(crate) const K_STORE: ByLane = [
    sized!(EVEX_Vmovdqu8_zmmm512_k1z_zmm),
    sized!(EVEX_Vmovdqu16_zmmm512_k1z_zmm),
    sized!(EVEX_Vmovups_zmmm512_k1z_zmm),
    sized!(EVEX_Vmovupd_zmmm512_k1z_zmm),
];
/// Lanes of all ones or all zeros.
pub(crate) const K_SPREAD: ByLane = [
    sized!(EVEX_Vpmovm2b_zmm_kr),
    sized!(EVEX_Vpmovm2w_zmm_kr),
    sized!(EVEX_Vpmovm2d_zmm_kr),
    sized!(EVEX_Vpmovm2q_zmm_kr),
];
/// `a & b`
pub(crate) const K_AND: ByMask = [C::VEX_Kandb_kr_kr_kr, C::VEX_Kandw_kr_kr_kr, C::VEX_Kandd_kr_kr_kr, C::VEX_Kandq_kr_kr_kr];
/// `!a & b`
pub(crate) const K_AND_NOT: ByMask = [C::VEX_Kandnb_kr_kr_kr, C::VEX_Kandnw_kr_kr_kr, C::VEX_Kandnd_kr_kr_kr, C::VEX_Kandnq_kr_kr_kr];
/// `a | b`
pub(crate) const K_OR: ByMask = [C::VEX_Korb_kr_kr_kr, C::VEX_Korw_kr_kr_kr, C::VEX_Kord_kr_kr_kr, C::VEX_Korq_kr_kr_kr];
/// `a ^ b`
pub(crate) const K_XOR: ByMask = [C::VEX_Kxorb_kr_kr_kr, C::VEX_Kxorw_kr_kr_kr, C::VEX_Kxord_kr_kr_kr, C::VEX_Kxorq_kr_kr_kr];
/// `!a`
pub(crate) const K_NOT: ByMask = [C::VEX_Knotb_kr_kr, C::VEX_Knotw_kr_kr, C::VEX_Knotd_kr_kr, C::VEX_Knotq_kr_kr];
/// A shift to the right.
pub(crate) const K_SHIFT_DOWN: ByMask = [C::VEX_Kshiftrb_kr_kr_imm8, C::VEX_Kshiftrw_kr_kr_imm8, C::VEX_Kshiftrd_kr_kr_imm8, C::VEX_Kshiftrq_kr_kr_imm8];
/// Sets the zero flag if `a | b` is empty, and the carry if it is full.
pub(crate) const K_TEST: ByMask = [C::VEX_Kortestb_kr_kr, C::VEX_Kortestw_kr_kr, C::VEX_Kortestd_kr_kr, C::VEX_Kortestq_kr_kr];
/// The first source above the second.
pub(crate) const K_JOIN: ByMask = [C::INVALID, C::VEX_Kunpckbw_kr_kr_kr, C::VEX_Kunpckwd_kr_kr_kr, C::VEX_Kunpckdq_kr_kr_kr];
/// To a general register. There is room for 32 bits.
pub(crate) const K_BITS: ByMask = [C::VEX_Kmovb_r32_kr, C::VEX_Kmovw_r32_kr, C::VEX_Kmovd_r32_kr, C::VEX_Kmovd_r32_kr];
