//! Memory accesses, atomics and calls.

use ferrocl_codegen::illegal;
use ferrocl_ir::{AtomicOp, Host, Op, Order, Type, Value};
use iced_x86::Code as C;
use regalloc2::{Operand, RegClass, VReg};
use smallvec::SmallVec;

use super::integer::{conditional_move, simple, takes_second};
use super::operands::{by_width, class_of, size_of};
use super::{Selector, plain};
use crate::convention::{ARGUMENTS, SHADOW_SPACE};
use crate::machine::Arg::{Any, Def, Memory, Use};
use crate::machine::{Address, Arg, Base, RAX, Size, Step};

/// The load and the store of a type, and how much of the register they name.
fn moves(ty: Type) -> (C, C, Size) {
    match (class_of(ty), ty.bytes()) {
        (RegClass::Int, 1) => (C::Movzx_r32_rm8, C::Mov_rm8_r8, Size::Byte),
        (RegClass::Int, 2) => (C::Movzx_r32_rm16, C::Mov_rm16_r16, Size::Word),
        (RegClass::Int, 4) => (C::Mov_r32_rm32, C::Mov_rm32_r32, Size::Dword),
        (RegClass::Int, 8) => (C::Mov_r64_rm64, C::Mov_rm64_r64, Size::Qword),
        (_, 4) => (C::VEX_Vmovss_xmm_m32, C::VEX_Vmovss_m32_xmm, Size::Xmm),
        (_, 8) => (C::VEX_Vmovsd_xmm_m64, C::VEX_Vmovsd_m64_xmm, Size::Xmm),
        (_, 16) => (C::VEX_Vmovups_xmm_xmmm128, C::VEX_Vmovups_xmmm128_xmm, Size::Xmm),
        (_, 32) => (C::VEX_Vmovups_ymm_ymmm256, C::VEX_Vmovups_ymmm256_ymm, Size::Ymm),
        _ => illegal(ty),
    }
}

fn at(base: VReg, displacement: usize) -> Arg {
    Memory(Address { base: Base::Register(base), index: None, displacement: displacement as i32 })
}

impl Selector<'_> {
    pub(super) fn access(&mut self, value: Value) {
        let inst = &self.func[value];
        let ty = inst.ty;
        let (code, args) = match (inst.op, &inst.args[..]) {
            (Op::Slot(_) | Op::Index(_), _) => {
                (C::Lea_r64_m, vec![self.def(value), Memory(self.address_from(value, true))])
            }
            (Op::Load(_) | Op::Atomic(AtomicOp::Load, ..), &[from]) => {
                (moves(ty).0, vec![self.def(value), Memory(self.address(from))])
            }
            (Op::Load(_), &[from, mask]) => {
                let code =
                    by_width(ty, C::VEX_Vmaskmovps_ymm_ymm_m256, C::VEX_Vmaskmovpd_ymm_ymm_m256);
                (code, vec![self.def(value), self.used(mask), Memory(self.address(from))])
            }
            (
                Op::Store(_) | Op::Atomic(AtomicOp::Store, Order::Relaxed | Order::Release, _),
                &[to, data],
            ) => {
                let (_, code, size) = moves(self.func.ty(data));
                (code, vec![Memory(self.address(to)), Use(self.register(data), size)])
            }
            (Op::Store(_), &[to, data, mask]) => {
                let code = by_width(
                    self.func.ty(data),
                    C::VEX_Vmaskmovps_m256_ymm_ymm,
                    C::VEX_Vmaskmovpd_m256_ymm_ymm,
                );
                (code, vec![Memory(self.address(to)), self.used(mask), self.used(data)])
            }
            (Op::Gather(scale, _), &[base, index, ref mask @ ..]) => {
                return self.gather(value, base, (index, scale as u8), mask.first().copied());
            }
            (Op::Atomic(op, ..), &[pointer, ref operands @ ..]) => {
                return self.atomic(value, op, pointer, operands);
            }
            // Loads and stores keep their order on x86, except that a load may pass a store.
            (Op::Fence(Order::Sequential, _), _) => (C::Mfence, vec![]),
            (Op::Fence(..), _) => return,
            (Op::Call(callee), args) => {
                let operands = self.arguments(args.iter().copied());
                return self.group(&operands, [Step::Call(callee)]);
            }
            (Op::Host(host), _) => return self.call_host(host, value),
            (op, _) => illegal((op, ty)),
        };
        self.emit(code, &args);
    }

    fn gather(
        &mut self,
        value: Value,
        base: Value,
        (index, scale): (Value, u8),
        mask: Option<Value>,
    ) {
        let (result, pending) = (self.result(value), self.fresh(RegClass::Float));
        let (base, index) = (self.register(base), self.register(index));
        // The instruction clears its mask, and faults if any two of its registers are the same.
        let mut operands = vec![
            Operand::reg_temp(result),
            Operand::reg_temp(pending),
            Operand::reg_use(base),
            Operand::reg_use(index),
        ];
        let start = match mask.map(|mask| self.register(mask)) {
            Some(mask) => {
                operands.push(Operand::any_use(mask));
                plain(C::VEX_Vmovaps_ymm_ymmm256, &[Def(pending, Size::Ymm), Any(mask, Size::Ymm)])
            }
            None => plain(C::VEX_Vpcmpeqd_ymm_ymm_ymmm256, &[Def(pending, Size::Ymm); 3]),
        };
        let address = Memory(Address {
            base: Base::Register(base),
            index: Some((index, scale)),
            displacement: 0,
        });
        let code = by_width(
            self.func.ty(value),
            C::VEX_Vgatherdps_ymm_vm32y_ymm,
            C::VEX_Vgatherqpd_ymm_vm64y_ymm,
        );
        let clear = plain(C::VEX_Vxorps_xmm_xmm_xmmm128, &[Def(result, Size::Xmm); 3]);
        self.group(
            &operands,
            [
                start,
                clear,
                plain(code, &[Def(result, Size::Ymm), address, Def(pending, Size::Ymm)]),
            ],
        );
    }

    fn atomic(&mut self, value: Value, op: AtomicOp, pointer: Value, operands: &[Value]) {
        let ty = self.func.ty(operands[0]);
        let (size, pointer, first) =
            (size_of(ty), self.register(pointer), self.register(operands[0]));
        let (old, place) = (self.result(value), at(pointer, 0));
        let locked = |code, register| {
            Step::Locked(code, SmallVec::from_slice(&[place, Use(register, size)]))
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
