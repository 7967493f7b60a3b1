//! The vector instructions that Cranelift spells differently from their scalar forms.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use ferrocl_ir::{Binary, Cast, Half, Inst, Op, Shuffle, Type, Value};

use super::lower::{Lowerer, MEMORY, Nothing, type_of};
use crate::illegal;

impl Lowerer<'_> {
    /// The result of the instruction, which may be nothing, if it is one of those.
    pub(super) fn vector_instruction(&mut self, inst: &Inst) -> Option<Option<clif::Value>> {
        let (source, ty) = (self.source, type_of(inst.ty));
        if !inst.ty.is_vector() && !inst.args.iter().any(|&arg| source.ty(arg).is_vector()) {
            return None;
        }
        let result = match (inst.op, &inst.args[..]) {
            (Op::Binary(op @ (Binary::Shl | Binary::ShrS | Binary::ShrU)), &[a, count]) => {
                let count = match source[count].op {
                    Op::Splat => self.get(source[count].args[0]),
                    Op::Const(count) => self.b.ins().iconst(types::I32, count as i64),
                    other => illegal((inst.op, other)),
                };
                let a = self.get(a);
                self.binary(op, a, count)
            }
            (Op::Binary(op @ (Binary::MulHiS | Binary::MulHiU)), &[a, b]) => {
                let [low, high] = self.products(op == Binary::MulHiS, a, b);
                self.shuffle(ty, low, high, 2, |lane| 2 * lane + 1)
            }
            (Op::Binary(Binary::DotPairs), &[a, b]) => {
                let [low, high] = self.products(true, a, b);
                self.b.ins().iadd_pairwise(low, high)
            }
            (Op::Select, &[mask, a, b]) => {
                // x86 blends 16-bit lanes as bytes.
                let lanes = if ty == types::I16X8 { types::I8X16 } else { ty.as_int() };
                let blends = self.isa.has_blendv_lowering(lanes);
                let [mask, a, b] = [mask, a, b].map(|operand| self.get_as(operand, lanes));
                let chosen = if blends {
                    self.b.ins().blendv(mask, a, b)
                } else {
                    self.b.ins().bitselect(mask, a, b)
                };
                self.bitcast(chosen, ty)
            }
            (Op::Cast(Cast::ZExt | Cast::SExt), &[a]) => {
                let mut wide = self.get(a);
                while self.b.func.dfg.value_type(wide) != ty {
                    wide = self.extend(inst.op == Op::Cast(Cast::SExt), Half::Low, wide);
                }
                wide
            }
            (Op::Cast(Cast::Trunc), &[a]) => {
                let (from, size) =
                    (source.ty(a).scalar.bytes() as u8, inst.ty.scalar.bytes() as u8);
                let a = self.get(a);
                self.shuffle(ty, a, a, size, |lane| lane * (from / size))
            }
            (Op::Widen(cast, half), &[a]) => self.widen(cast, half, a),
            (Op::Narrow(cast), &[a, b]) => {
                let [a, b] = [a, b].map(|operand| self.get(operand));
                self.narrow(cast, ty, a, b)
            }
            (Op::Shuffle(Shuffle::Bytes), &[a, indices]) => self.pick_bytes(a, indices),
            (Op::Shuffle(shuffle), &[a, b]) => {
                let (size, lanes) = (inst.ty.scalar.bytes() as u8, inst.ty.lanes as u8);
                let first = if shuffle == Shuffle::ZipLow { 0 } else { lanes / 2 };
                let [a, b] = [a, b].map(|operand| self.get(operand));
                self.shuffle(ty, a, b, size, |lane| first + lane / 2 + lane % 2 * lanes)
            }
            (Op::Permute, &[a, indices]) => self.permute(ty, a, indices),
            (Op::Splat, &[a]) => {
                let a = self.get(a);
                self.b.ins().splat(ty, a)
            }
            (Op::Build, lanes) if lanes.iter().all(|&lane| source.is_floating(lane)) => {
                self.vector_constant(inst.ty, |lane| source.as_const(lanes[lane]).unwrap_or(0))
            }
            (Op::Build, lanes) => {
                let first = self.get(lanes[0]);
                // Cranelift moves only 32 or 64 bits into a vector that way.
                let start = match ty.lane_bits() {
                    8 | 16 => self.b.ins().splat(ty, first),
                    _ => self.b.ins().scalar_to_vector(ty, first),
                };
                (1..lanes.len()).fold(start, |vector, lane| {
                    let scalar = self.get(lanes[lane]);
                    self.b.ins().insertlane(vector, scalar, lane as u8)
                })
            }
            (Op::Extract(lane), &[a]) => {
                let a = self.get(a);
                self.b.ins().extractlane(a, lane as u8)
            }
            (Op::Insert(lane), &[a, b]) => {
                let [a, b] = [a, b].map(|operand| self.get(operand));
                self.b.ins().insertlane(a, b, lane as u8)
            }
            (Op::Any | Op::All | Op::MaskBits, &[mask]) => self.test(inst.op, mask),
            (Op::Load(_), &[at]) if inst.ty.bytes() < 16 => {
                let (whole, at) = (packed(inst.ty), self.get(at));
                let bits = self.b.ins().load(whole.lane_type(), MEMORY, at, 0);
                let vector = self.b.ins().scalar_to_vector(whole, bits);
                self.bitcast(vector, ty)
            }
            // Cranelift would make the load an operand of `cmpps` or `cmppd`, which without AVX must be
            // aligned. No CPU has FMA without AVX.
            (Op::Load(_), &[at]) if inst.ty.scalar.is_float() && !self.isa.has_native_fma() => {
                let at = self.get(at);
                let bits = self.b.ins().load(ty.as_int(), MEMORY, at, 0);
                self.bitcast(bits, ty)
            }
            (Op::Store(_), &[at, data]) if source.ty(data).bytes() < 16 => {
                let (at, vector) = (self.get(at), self.get_as(data, packed(source.ty(data))));
                let bits = self.b.ins().extractlane(vector, 0);
                return Some(self.b.ins().store(MEMORY, bits, at, 0).nothing());
            }
            _ => return None,
        };
        Some(Some(result))
    }

    pub(super) fn vector_constant(&mut self, ty: Type, lane: impl Fn(usize) -> u64) -> clif::Value {
        let ty = type_of(ty);
        let size = ty.lane_bits() as usize / 8;
        let bytes: Vec<u8> = (0..16).map(|at| lane(at / size).to_le_bytes()[at % size]).collect();
        let constant = self.b.func.dfg.constants.insert(bytes.into());
        self.b.ins().vconst(ty, constant)
    }

    fn get_as(&mut self, value: Value, ty: clif::Type) -> clif::Value {
        let value = self.get(value);
        self.bitcast(value, ty)
    }

    /// Lane `n` of the result, of `size` bytes, is lane `pick(n)` of `a` followed by `b`.
    fn shuffle(
        &mut self,
        ty: clif::Type,
        a: clif::Value,
        b: clif::Value,
        size: u8,
        pick: impl Fn(u8) -> u8,
    ) -> clif::Value {
        let bytes: Vec<u8> = (0..16).map(|at| (pick(at / size) * size + at % size) % 32).collect();
        let pattern = self.b.func.dfg.immediates.push(bytes.into());
        let [a, b] = [a, b].map(|operand| self.bitcast(operand, types::I8X16));
        let shuffled = self.b.ins().shuffle(a, b, pattern);
        self.bitcast(shuffled, ty)
    }

    fn permute(&mut self, ty: clif::Type, a: Value, indices: Value) -> clif::Value {
        let a = self.get_as(a, types::I8X16);
        if let Some(lanes) = self.source.constant_lanes(indices) {
            let lanes: Vec<u64> = lanes.collect();
            return self.shuffle(ty, a, a, 4, |lane| lanes[usize::from(lane)] as u8 % 4);
        }
        let [last, each_byte, byte_offsets] = [3, 0x0404_0404, 0x0302_0100]
            .map(|bits| self.vector_constant(Type::I32.times(4), |_| bits));
        let indices = self.get(indices);
        let lanes = self.b.ins().band(indices, last);
        let starts = self.b.ins().imul(lanes, each_byte);
        let bytes = self.b.ins().iadd(starts, byte_offsets);
        let bytes = self.bitcast(bytes, types::I8X16);
        let permuted = self.b.ins().swizzle(a, bytes);
        self.bitcast(permuted, ty)
    }

    fn pick_bytes(&mut self, a: Value, indices: Value) -> clif::Value {
        let [a, indices] = [a, indices].map(|operand| self.get(operand));
        if cfg!(target_arch = "x86_64") {
            return self.b.ins().x86_pshufb(a, indices);
        }
        let meant = self.vector_constant(Type::I8.times(16), |_| 0x8f);
        let indices = self.b.ins().band(indices, meant);
        self.b.ins().swizzle(a, indices)
    }

    /// The whole products of the first and of the last 16-bit lanes.
    fn products(&mut self, signed: bool, a: Value, b: Value) -> [clif::Value; 2] {
        let factors = [a, b].map(|factor| self.get_as(factor, types::I16X8));
        [Half::Low, Half::High].map(|half| {
            let [a, b] = factors.map(|factor| self.extend(signed, half, factor));
            self.b.ins().imul(a, b)
        })
    }

    fn extend(&mut self, signed: bool, half: Half, a: clif::Value) -> clif::Value {
        match (signed, half) {
            (true, Half::Low) => self.b.ins().swiden_low(a),
            (true, Half::High) => self.b.ins().swiden_high(a),
            (false, Half::Low) => self.b.ins().uwiden_low(a),
            (false, Half::High) => self.b.ins().uwiden_high(a),
        }
    }

    fn widen(&mut self, cast: Cast, half: Half, source: Value) -> clif::Value {
        let mut a = self.get(source);
        if matches!(cast, Cast::ZExt | Cast::SExt) {
            return self.extend(cast == Cast::SExt, half, a);
        }
        if half == Half::High {
            a = self.shuffle(type_of(self.source.ty(source)), a, a, 4, |lane| 2 + lane % 2);
        }
        match cast {
            Cast::FloatResize => self.b.ins().fvpromote_low(a),
            Cast::SignedToFloat => {
                let wide = self.extend(true, Half::Low, a);
                self.b.ins().fcvt_from_sint(types::F64X2, wide)
            }
            _ => illegal(Op::Widen(cast, half)),
        }
    }

    fn narrow(
        &mut self,
        cast: Cast,
        ty: clif::Type,
        a: clif::Value,
        b: clif::Value,
    ) -> clif::Value {
        match cast {
            Cast::Trunc if ty == types::I32X4 => return self.shuffle(ty, a, b, 4, |lane| 2 * lane),
            // Narrower lanes are truncated only if they are a mask's.
            Cast::Trunc | Cast::SaturateS => return self.b.ins().snarrow(a, b),
            Cast::SaturateU => return self.b.ins().unarrow(a, b),
            _ => {}
        }
        let [a, b] = [a, b].map(|half| match cast {
            Cast::FloatResize => self.b.ins().fvdemote(half),
            Cast::FloatToSigned => {
                // Cranelift knows this conversion only with a second operand of zeros.
                let wide = self.b.ins().fcvt_to_sint_sat(types::I64X2, half);
                let zeros = self.vector_constant(Type::I64.times(2), |_| 0);
                self.b.ins().snarrow(wide, zeros)
            }
            _ => illegal(Op::Narrow(cast)),
        });
        self.shuffle(ty, a, b, 8, |lane| 2 * lane)
    }

    fn test(&mut self, op: Op, mask: Value) -> clif::Value {
        let (all, mask) = ((1 << self.source.ty(mask).lanes) - 1, self.get(mask));
        let ins = self.b.ins();
        let (cond, bits) = match op {
            Op::MaskBits => return ins.vhigh_bits(types::I32, mask),
            Op::Any if cfg!(target_arch = "aarch64") => return ins.vany_true(mask),
            Op::All if cfg!(target_arch = "aarch64") => return ins.vall_true(mask),
            Op::Any => (IntCC::NotEqual, 0),
            Op::All => (IntCC::Equal, all),
            _ => illegal(op),
        };
        let set = ins.vhigh_bits(types::I32, mask);
        self.b.ins().icmp_imm_u(cond, set, bits)
    }
}

/// The vector whose first lane holds all of a shorter one.
fn packed(ty: Type) -> clif::Type {
    match ty.bytes() {
        4 => types::I32X4,
        8 => types::I64X2,
        _ => illegal(ty),
    }
}
