//! Memory accesses, atomics and calls.

use ferrocl_codegen::illegal;
use ferrocl_ir::{AtomicOp, Host, Op, Order, Type, Value};
use iced_x86::Code as C;
use regalloc2::{Operand, RegClass, VReg};
use smallvec::SmallVec;

use super::integer::{conditional_move, simple, takes_second};
use super::lanes::extraction;
use super::operands::{by_width, size_of};
use super::{Selector, plain};
use crate::convention::{ARGUMENTS, SHADOW_SPACE};
use crate::family::Family;
use crate::machine::Arg::{Any, Def, Memory, Merging, Use, Zeroing};
use crate::machine::{Address, Arg, Base, RAX, Size, Step};
use crate::table;

fn at(base: VReg, displacement: usize) -> Arg {
    Memory(Address { base: Base::Register(base), index: None, displacement: displacement as i32 })
}

impl Selector<'_> {
    /// The load and the store of a type, and how much of the register the store names.
    fn moves(&self, ty: Type) -> (Family, Family, Size) {
        let general = |load: C, store: C, size| (load.into(), store.into(), size);
        match (self.size(ty).class(), ty.bytes()) {
            (RegClass::Int, 1) => general(C::Movzx_r32_rm8, C::Mov_rm8_r8, Size::Byte),
            (RegClass::Int, 2) => general(C::Movzx_r32_rm16, C::Mov_rm16_r16, Size::Word),
            (RegClass::Int, 4) => general(C::Mov_r32_rm32, C::Mov_rm32_r32, Size::Dword),
            (RegClass::Int, 8) => general(C::Mov_r64_rm64, C::Mov_rm64_r64, Size::Qword),
            (RegClass::Float, 4) => (table::LOAD_FIRST[0], table::STORE_FIRST[0], Size::Xmm),
            (RegClass::Float, 8) => (table::LOAD_FIRST[1], table::STORE_FIRST[1], Size::Xmm),
            (RegClass::Float, 16 | 32 | 64) => (table::LOAD, table::STORE, self.size(ty)),
            _ => illegal(ty),
        }
    }

    pub(super) fn access(&mut self, value: Value) {
        let inst = &self.func[value];
        let ty = inst.ty;
        let (code, args) = match (inst.op, &inst.args[..]) {
            (Op::Slot(_) | Op::Index(_), _) => {
                (C::Lea_r64_m.into(), vec![self.def(value), Memory(self.address_from(value, true))])
            }
            (Op::Load(_) | Op::Atomic(AtomicOp::Load, ..), &[from]) => {
                (self.moves(ty).0, vec![self.def(value), Memory(self.address(from))])
            }
            (Op::Load(_), &[from, mask]) if self.has_bit_masks() => {
                let (from, mask) = (Memory(self.address(from)), Zeroing(self.for_move(mask, ty)));
                (self.by_lane(table::K_LOAD, ty), vec![self.def(value), from, mask])
            }
            (Op::Load(_), &[from, mask]) => {
                let args = vec![self.def(value), self.used(mask), Memory(self.address(from))];
                (self.by_lane(table::LOAD_SOME, ty), args)
            }
            (Op::Store(mem), &[to, data]) if mem.streaming => {
                (table::STREAM, vec![Memory(self.address(to)), self.used(data)])
            }
            (Op::Store(_), &[to, data])
                if let Op::Slice(first @ 1..) = self.func[data].op
                    && self.is_foldable(data) =>
            {
                let block = Arg::Immediate((first / self.func.ty(data).lanes).into());
                let (to, whole) = (Memory(self.address(to)), self.used(self.func[data].args[0]));
                (extraction(self.func.ty(data)), vec![to, whole, block])
            }
            (
                Op::Store(_) | Op::Atomic(AtomicOp::Store, Order::Relaxed | Order::Release, _),
                &[to, data],
            ) => {
                let (_, code, size) = self.moves(self.func.ty(data));
                (code, vec![Memory(self.address(to)), Use(self.register(data), size)])
            }
            (Op::Store(_), &[to, data, mask]) if self.has_bit_masks() => {
                let ty = self.func.ty(data);
                let (to, mask) = (Memory(self.address(to)), Merging(self.for_move(mask, ty)));
                (self.by_lane(table::K_STORE, ty), vec![to, self.used(data), mask])
            }
            (Op::Store(_), &[to, data, mask]) => {
                let args = vec![Memory(self.address(to)), self.used(mask), self.used(data)];
                (self.by_lane(table::STORE_SOME, self.func.ty(data)), args)
            }
            (Op::Gather(scale, _), &[base, index, ref mask @ ..]) => {
                let (mut operands, start, address, pending) = self.lanes(base, index, scale, mask);
                let (result, size) = (self.result(value), self.whole());
                // The instruction faults if any two of its registers are the same.
                operands.push(Operand::reg_temp(result));
                let clear = plain(table::CLEAR, &[Def(result, Size::Xmm); 3]);
                let args = [Def(result, size), address, pending];
                let gather = plain(self.by_lane(table::GATHER, ty), &args);
                return self.group(&operands, [start, clear, gather]);
            }
            (Op::Scatter(scale, _), &[base, index, data, ref mask @ ..]) => {
                let (mut operands, start, address, pending) = self.lanes(base, index, scale, mask);
                let family = self.by_lane(table::SCATTER, self.func.ty(data));
                let data = self.register(data);
                operands.push(Operand::reg_use(data));
                let scatter = plain(family, &[address, Use(data, self.whole()), pending]);
                return self.group(&operands, [start, scatter]);
            }
            (Op::Atomic(op, ..), &[pointer, ref operands @ ..]) => {
                return self.atomic(value, op, pointer, operands);
            }
            // Loads and stores keep their order on x86, except that a load may pass a store.
            (Op::Fence(Order::Sequential, _), _) => (C::Mfence.into(), vec![]),
            (Op::Fence(..), _) => return,
            (Op::Prefetch, &[at]) => (C::Prefetchw_m8.into(), vec![Memory(self.address(at))]),
            (Op::Call(callee), args) => {
                let operands = self.arguments(args.iter().copied());
                return self.group(&operands, [Step::Call(callee)]);
            }
            (Op::Host(host), _) => return self.call_host(host, value),
            (op, _) => illegal((op, ty)),
        };
        self.emit(code, &args);
    }

    /// The write mask of a load or store. An instruction moves 16 bytes at the least, so for fewer the
    /// mask's upper bits must be clear.
    fn for_move(&mut self, mask: Value, data: Type) -> VReg {
        let mask = self.register(mask);
        match data.bytes() < 16 {
            true => self.compute(C::VEX_Kmovb_kr_km8, Size::Mask, &[Any(mask, Size::Mask)]),
            false => mask,
        }
    }

    /// For a gather or scatter, which clears its mask: the operands, the step that makes a copy of the
    /// mask, the addresses, and that copy.
    fn lanes(
        &mut self,
        base: Value,
        index: Value,
        scale: i64,
        mask: &[Value],
    ) -> (Vec<Operand>, Step, Arg, Arg) {
        let (size, copy, fill) = match self.has_bit_masks() {
            true => (Size::Mask, C::VEX_Kmovw_kr_km16, C::VEX_Kxnorw_kr_kr_kr),
            false => (Size::Ymm, C::VEX_Vmovaps_ymm_ymmm256, C::VEX_Vpcmpeqd_ymm_ymm_ymmm256),
        };
        let (pending, base, index) =
            (self.fresh(size.class()), self.register(base), self.register(index));
        let mut operands =
            vec![Operand::reg_temp(pending), Operand::reg_use(base), Operand::reg_use(index)];
        let start = match mask.first().map(|&mask| self.register(mask)) {
            Some(mask) => {
                operands.push(Operand::any_use(mask));
                plain(copy, &[Def(pending, size), Any(mask, size)])
            }
            None => plain(fill, &[Def(pending, size); 3]),
        };
        let index = Some((index, scale as u8));
        let address = Memory(Address { base: Base::Register(base), index, displacement: 0 });
        let pending = if self.has_bit_masks() { Merging(pending) } else { Def(pending, size) };
        (operands, start, address, pending)
    }

    fn atomic(&mut self, value: Value, op: AtomicOp, pointer: Value, operands: &[Value]) {
        let ty = self.func.ty(operands[0]);
        let (size, pointer, first) =
            (size_of(ty), self.register(pointer), self.register(operands[0]));
        let (old, place) = (self.result(value), at(pointer, 0));
        let locked = |code, register| {
            Step::Locked(C::into(code), SmallVec::from_slice(&[place, Use(register, size)]))
        };
        let exchange = by_width(ty, C::Cmpxchg_rm32_r32, C::Cmpxchg_rm64_r64);
        let copy = |to, from| {
            plain(by_width(ty, C::Mov_r32_rm32, C::Mov_r64_rm64), &[Def(to, size), from])
        };
        let mut uses = vec![Operand::reg_use_at_end(pointer), Operand::reg_use_at_end(first)];
        let steps = match (op, op.arithmetic()) {
            (AtomicOp::Store | AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Sub, arithmetic) => {
                uses.push(Operand::reg_temp(old));
                let negate = (op == AtomicOp::Sub)
                    .then(|| plain(by_width(ty, C::Neg_rm32, C::Neg_rm64), &[Def(old, size)]));
                let code = match arithmetic {
                    Some(_) => by_width(ty, C::Xadd_rm32_r32, C::Xadd_rm64_r64),
                    None => by_width(ty, C::Xchg_rm32_r32, C::Xchg_rm64_r64),
                };
                [copy(old, Use(first, size))]
                    .into_iter()
                    .chain(negate)
                    .chain([locked(code, old)])
                    .collect()
            }
            (_, None) => {
                let new = self.register(operands[1]);
                uses.extend([
                    Operand::reg_fixed_def_at_start(old, RAX),
                    Operand::reg_use_at_end(new),
                ]);
                vec![copy(old, Use(first, size)), locked(exchange, new)]
            }
            (_, Some(arithmetic)) => {
                let new = self.fresh(RegClass::Int);
                uses.extend([Operand::reg_fixed_def_at_start(old, RAX), Operand::reg_temp(new)]);
                let both = [Def(new, size), Use(first, size)];
                let mut steps = vec![copy(old, place), copy(new, Use(old, size))];
                match simple(arithmetic, ty) {
                    Some(code) => steps.push(plain(code, &both)),
                    None => steps.extend([
                        plain(by_width(ty, C::Cmp_r32_rm32, C::Cmp_r64_rm64), &both),
                        plain(conditional_move(takes_second(arithmetic), ty), &both),
                    ]),
                }
                steps.extend([locked(exchange, new), Step::Retry(1)]);
                steps
            }
        };
        self.group(&uses, steps);
    }

    fn arguments(&mut self, args: impl Iterator<Item = Value>) -> Vec<Operand> {
        args.zip(ARGUMENTS)
            .map(|(arg, real)| Operand::reg_fixed_use(self.register(arg), real))
            .collect()
    }

    fn call_host(&mut self, host: Host, value: Value) {
        let args = [self.func.params()[0]].into_iter().chain(self.func[value].args.iter().copied());
        let mut operands = self.arguments(args);
        let callee = at(operands[0].vreg(), host.offset());
        operands.push(Operand::reg_fixed_def(self.result(value), RAX));
        let (clear, call) = (plain(C::VEX_Vzeroupper, &[]), plain(C::Call_rm64, &[callee]));
        let [reserve, release] = [SHADOW_SPACE, -SHADOW_SPACE].map(Step::MoveStack);
        self.group(&operands, [clear, reserve, call, release]);
        if let Some(call) = self.selected.last_mut() {
            call.clobbers = true;
        }
    }
}
