//! Turns values into operands: registers, constants in the pool, and folded loads and addresses.

use ferrocl_ir::{Cast, Cond, Function, Half, Op, Scalar, Type, Value};
use iced_x86::Code;
use regalloc2::{Operand, RegClass, VReg};

use super::{Selector, plain};
use crate::family::Family;
use crate::fence::is_copy;
use crate::machine::Arg::{Any, Def, Immediate, Memory, Use};
use crate::machine::{Address, Arg, Base, Size};
use crate::table::{self, ByFloat, ByLane};

/// The part of a register that holds a scalar. Narrow integers and `bool`s count as 32 bits.
pub(super) fn size_of(ty: Type) -> Size {
    match ty.scalar {
        scalar if scalar.is_float() => Size::Xmm,
        Scalar::I64 | Scalar::Ptr(_) => Size::Qword,
        _ => Size::Dword,
    }
}

/// The second for numbers of 64 bits, else the first.
pub(super) fn by_width<T>(ty: Type, narrow: T, wide: T) -> T {
    if ty.scalar.bits() == 64 { wide } else { narrow }
}

pub(super) fn by_float(families: ByFloat, ty: Type) -> Family {
    families[2 * usize::from(ty.is_vector()) + by_width(ty, 0, 1)]
}

impl Selector<'_> {
    /// The size of a vector register.
    pub(super) fn whole(&self) -> Size {
        Size::of_vector(self.target.register_bytes.into())
    }

    /// The register, or the part of one, that holds a value.
    pub(super) fn size(&self, ty: Type) -> Size {
        match ty.scalar {
            _ if !ty.is_vector() => size_of(ty),
            Scalar::Bool if self.has_bit_masks() => Size::Mask,
            Scalar::Bool => self.whole(),
            _ => Size::of_vector(ty.bytes()),
        }
    }

    fn class(&self, ty: Type) -> RegClass {
        self.size(ty).class()
    }

    /// The type of a lane. A mask's is the integer that would fill a register.
    pub(super) fn element(&self, ty: Type) -> Scalar {
        match (ty.scalar, self.target.register_bytes / ty.lanes) {
            (Scalar::Bool, 1) => Scalar::I8,
            (Scalar::Bool, 2) => Scalar::I16,
            (Scalar::Bool, 4) => Scalar::I32,
            (Scalar::Bool, 8) => Scalar::I64,
            (scalar, _) => scalar,
        }
    }

    pub(super) fn by_lane(&self, families: ByLane, ty: Type) -> Family {
        families[self.element(ty).bytes().ilog2() as usize]
    }

    /// The register that a value's own definition writes.
    pub(super) fn result(&mut self, value: Value) -> VReg {
        let register =
            self.registers[value].unwrap_or_else(|| self.fresh(self.class(self.func.ty(value))));
        *self.registers[value].insert(register)
    }

    pub(super) fn def(&mut self, value: Value) -> Arg {
        Def(self.result(value), self.size(self.func.ty(value)))
    }

    /// Looks through instructions that leave a register as it is.
    pub(super) fn underlying(&self, mut value: Value) -> Value {
        loop {
            let inst = &self.func[value];
            let Some(&source) = inst.args.first() else { return value };
            let from = self.func.ty(source);
            let is_free = match inst.op {
                _ if is_copy(self.func, value) => false,
                Op::Cast(Cast::Bits) | Op::Extract(0) => self.class(from) == self.class(inst.ty),
                Op::Cast(Cast::Trunc) => !from.is_vector(),
                Op::Cast(Cast::SExt) => {
                    from.scalar == Scalar::Bool && self.size(from) == self.whole()
                }
                Op::Cast(Cast::ZExt) => from == Type::BOOL,
                Op::Slice(0) => true,
                Op::Widen(_, Half::Low) => self.size(inst.ty) == Size::Mask,
                Op::Cmp(_) => !self.has_bit_masks() && self.spread_truth(value).is_some(),
                _ => false,
            };
            if !is_free {
                return value;
            }
            value = source;
        }
    }

    /// For a mask that the legaliser has spread a `bool` into: that, as a scalar of all ones or zeros.
    pub(super) fn spread_truth(&self, mask: Value) -> Option<Value> {
        let mut all = &self.func[self.sign_test(mask)?];
        if all.op == Op::Cast(Cast::Bits) {
            all = &self.func[all.args[0]];
        }
        let ones = *all.args.first().filter(|_| all.op == Op::Splat)?;
        let inst = &self.func[ones];
        (inst.op == Op::Cast(Cast::SExt) && self.func.ty(inst.args[0]) == Type::BOOL)
            .then_some(ones)
    }

    /// The integers whose signs a mask is.
    pub(super) fn sign_test(&self, mask: Value) -> Option<Value> {
        let inst = &self.func[mask];
        (inst.op == Op::Cmp(Cond::LtS) && self.func.as_const(inst.args[1]) == Some(0))
            .then(|| inst.args[0])
    }

    /// A register that holds the value.
    pub(super) fn register(&mut self, value: Value) -> VReg {
        let value = self.underlying(value);
        let ty = self.func.ty(value);
        if !self.func.is_constant(value) {
            return self.result(value);
        }
        let bits =
            if self.func.is_floating(value) { self.func.as_const(value).or(Some(0)) } else { None };
        match (self.size(ty), bits) {
            (Size::Mask, _) => {
                let lane = |at: usize| constant_lane(self.func, value, at) << at;
                let bits = (0..ty.lanes.into()).map(lane).sum();
                self.constant_bits(bits)
            }
            (Size::Dword | Size::Qword, _) => {
                let register = self.fresh(RegClass::Int);
                self.load_immediate(register, bits.unwrap_or(0));
                register
            }
            (_, Some(0)) => self.zero(),
            (Size::Zmm, Some(bits)) if ty.scalar.bits() >= 32 => {
                let lane = Memory(self.pool.lane(bits));
                self.compute(self.by_lane(table::BROADCAST, ty), Size::Zmm, &[lane])
            }
            (size, _) => {
                let constant = self.pooled(value);
                self.compute(table::LOAD, size, &[constant])
            }
        }
    }

    /// A vector register of zeros.
    pub(super) fn zero(&mut self) -> VReg {
        let register = self.fresh(RegClass::Float);
        let clear = plain(table::CLEAR, &[Def(register, Size::Xmm); 3]);
        self.group(&[Operand::reg_def(register)], [clear]);
        register
    }

    /// Unlike `xor`, this leaves the flags alone.
    pub(super) fn load_immediate(&mut self, register: VReg, bits: u64) {
        let (code, size) = match bits {
            0..=0xffff_ffff => (Code::Mov_r32_imm32, Size::Dword),
            0xffff_ffff_8000_0000.. => (Code::Mov_rm64_imm32, Size::Qword),
            _ => (Code::Mov_r64_imm64, Size::Qword),
        };
        self.emit(code, &[Def(register, size), Immediate(bits as i64)]);
    }

    /// The value in a register of its own size.
    pub(super) fn used(&mut self, value: Value) -> Arg {
        Use(self.register(value), self.size(self.func.ty(value)))
    }

    /// The value as an operand that may be in memory.
    pub(super) fn any(&mut self, value: Value) -> Arg {
        self.any_as(value, self.size(self.func.ty(value)))
    }

    pub(super) fn any_as(&mut self, value: Value, size: Size) -> Arg {
        self.in_memory(value).unwrap_or_else(|| Any(self.register(value), size))
    }

    /// The last source of an instruction that has the value's own lanes, and can take one for all.
    pub(super) fn any_or_broadcast(&mut self, value: Value) -> Arg {
        let ty = self.func.ty(value);
        match (self.spread_load(value), self.func.as_const(value)) {
            (Some(load), _) => Arg::Broadcast(self.address(self.func[load].args[0])),
            // With 256 bits, the other encoding is shorter.
            (_, Some(bits)) if self.size(ty) == Size::Zmm && ty.scalar.bits() >= 32 => {
                Arg::Broadcast(self.pool.lane(bits))
            }
            _ => self.any(value),
        }
    }

    /// The load that is in every lane of the value, if the current instruction can make it instead.
    pub(super) fn spread_load(&self, value: Value) -> Option<Value> {
        let inst = &self.func[value];
        let is_spread = inst.op == Op::Splat && inst.ty.scalar.bits() >= 32;
        (is_spread && self.has_bit_masks() && self.use_counts[value] == 1)
            .then(|| self.foldable_load(inst.args[0]))?
    }

    /// The value's place in memory, if [`Selector::is_in_memory`].
    pub(super) fn in_memory(&mut self, value: Value) -> Option<Arg> {
        let load = self.foldable_load(value);
        let value = self.underlying(value);
        match load {
            Some(load) => Some(Memory(self.address(self.func[load].args[0]))),
            None => self.is_pooled(value).then(|| self.pooled(value)),
        }
    }

    /// Whether the value is a constant in the pool, or a load that only the current instruction needs.
    pub(super) fn is_in_memory(&self, value: Value) -> bool {
        self.foldable_load(value).is_some() || self.is_pooled(self.underlying(value))
    }

    fn foldable_load(&self, mut value: Value) -> Option<Value> {
        while self.func[value].op == Op::Cast(Cast::Bits)
            && self.use_counts[value] == 1
            && !is_copy(self.func, value)
        {
            value = self.func[value].args[0];
        }
        (self.is_repeatable_load(value) && self.use_counts[value] == 1).then_some(value)
    }

    /// Whether the value is a load that would give the same at the current instruction.
    pub(super) fn is_repeatable_load(&self, value: Value) -> bool {
        let inst = &self.func[value];
        let is_plain = matches!(inst.op, Op::Load(mem) if !mem.volatile) && inst.args.len() == 1;
        is_plain && self.homes[value] == Some(self.block) && self.epochs[value] == self.epoch
    }

    fn is_pooled(&self, value: Value) -> bool {
        self.func.is_constant(value) && self.class(self.func.ty(value)) == RegClass::Float
    }

    fn pooled(&mut self, value: Value) -> Arg {
        let (func, ty) = (self.func, self.func.ty(value));
        let lane = |lane: usize| {
            let bits = constant_lane(func, value, lane);
            if ty.scalar == Scalar::Bool { bits.wrapping_neg() } else { bits }
        };
        Memory(self.pool.constant(self.element(ty).bytes() as usize, lane))
    }

    /// A constant with these bits in every lane of a type's width.
    pub(super) fn splat(&mut self, ty: Type, bits: u64) -> Arg {
        Memory(self.pool.constant(self.element(ty).bytes() as usize, |_| bits))
    }

    /// The value, if it is an integer constant that an instruction can hold.
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        match self.func.ty(value) {
            Type::BOOL => self.func.as_const(value)?.try_into().ok(),
            _ => self.func.as_signed(value)?.try_into().ok(),
        }
    }

    /// Whether folding the value's definition into the current instruction would do its work no more
    /// often than it is done now.
    pub(super) fn is_local(&self, value: Value) -> bool {
        self.homes[value].is_some_and(|home| self.loops.of(home) == self.loops.of(self.block))
    }

    /// Whether it can be folded into the current instruction, and nothing else needs it.
    pub(super) fn is_foldable(&self, value: Value) -> bool {
        self.use_counts[value] == 1 && self.is_local(value)
    }

    /// Whether the current instruction seems to be the last to need the value's register.
    pub(super) fn dies_here(&self, value: Value) -> bool {
        let value = self.underlying(value);
        self.func.is_constant(value) || (self.registers[value].is_none() && self.is_local(value))
    }

    /// The operand of the value, if it is this operation on one.
    pub(super) fn operand_of(&self, op: Op, value: Value) -> Option<Value> {
        (self.func[value].op == op && self.is_local(value)).then(|| self.func[value].args[0])
    }

    /// A pointer as a memory operand.
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        self.address_from(pointer, false)
    }

    /// `own` says that the pointer's own definition is being selected, so it must be folded.
    pub(super) fn address_from(&mut self, mut pointer: Value, mut own: bool) -> Address {
        let (mut index, mut displacement) = (None, 0i32);
        loop {
            pointer = self.underlying(pointer);
            let inst = &self.func[pointer];
            match inst.op {
                Op::Slot(slot)
                    if let Some(sum) = displacement.checked_add(self.slot_offsets[slot]) =>
                {
                    return Address { base: Base::Slots, index, displacement: sum };
                }
                Op::Index(scale) => {
                    let bytes = self
                        .func
                        .as_signed(inst.args[1])
                        .and_then(|count| count.checked_mul(scale));
                    // Half the range is left for the frame's own offsets.
                    let sum = bytes.and_then(|bytes| bytes.checked_add(displacement.into()));
                    let is_cheap = matches!(scale, 1 | 2 | 4 | 8) && self.is_local(pointer);
                    match sum.filter(|sum| sum.unsigned_abs() < 1 << 30) {
                        Some(sum) => displacement = sum as i32,
                        None if index.is_none() && (own || is_cheap) => {
                            index = Some(self.scaled(inst.args[1], scale))
                        }
                        None => break,
                    }
                }
                _ => break,
            }
            (pointer, own) = (inst.args[0], false);
        }
        Address { base: Base::Register(self.register(pointer)), index, displacement }
    }

    fn scaled(&mut self, index: Value, scale: i64) -> (VReg, u8) {
        if matches!(scale, 1 | 2 | 4 | 8) {
            return (self.register(index), scale as u8);
        }
        let (index, product) = (self.register(index), self.fresh(RegClass::Int));
        let update = Arg::Update(product, index, Size::Qword);
        if scale > 0 && scale.count_ones() == 1 {
            self.emit(Code::Shl_rm64_imm8, &[update, Immediate(scale.ilog2().into())]);
        } else if i32::try_from(scale).is_ok() {
            self.emit(
                Code::Imul_r64_rm64_imm32,
                &[Def(product, Size::Qword), Any(index, Size::Qword), Immediate(scale)],
            );
        } else {
            let factor = self.fresh(RegClass::Int);
            self.load_immediate(factor, scale as u64);
            self.emit(Code::Imul_r64_rm64, &[update, Use(factor, Size::Qword)]);
        }
        (product, 1)
    }

    /// Emits an instruction whose first operand is a new register, and gives that.
    pub(super) fn compute(&mut self, code: impl Into<Family>, size: Size, args: &[Arg]) -> VReg {
        let register = self.fresh(size.class());
        self.define(code, Def(register, size), args);
        register
    }

    /// The same, giving it as an operand.
    pub(super) fn temporary(&mut self, code: impl Into<Family>, size: Size, args: &[Arg]) -> Arg {
        Use(self.compute(code, size, args), size)
    }

    /// Emits an instruction whose first operand is `result`.
    pub(super) fn define(&mut self, code: impl Into<Family>, result: Arg, args: &[Arg]) {
        let all: smallvec::SmallVec<[Arg; 4]> =
            [result].into_iter().chain(args.iter().copied()).collect();
        self.emit(code, &all);
    }
}

fn constant_lane(func: &Function, constant: Value, lane: usize) -> u64 {
    func.as_const(func[constant].args.get(lane).copied().unwrap_or(constant)).unwrap_or(0)
}
