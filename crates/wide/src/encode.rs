//! One instruction with real registers, as iced-x86 takes it.

use ferrocl_abi::target::{Isa, Target};
use ferrocl_codegen::Error;
use iced_x86::{Code, Instruction, OpKind, Register};
use regalloc2::PReg;

use crate::family::Family;
use crate::machine::Size;

/// An operand with real registers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Real {
    Register(Register),
    Memory {
        base: Register,
        index: Register,
        scale: u8,
        displacement: i64,
        is_broadcast: bool,
    },
    Immediate(i64),
    /// A write mask, which comes last.
    Mask {
        mask: Register,
        zeroes: bool,
    },
}

impl Real {
    fn vector(self) -> Option<Register> {
        let (Real::Register(real) | Real::Memory { index: real, .. }) = self else { return None };
        Some(real).filter(|real| (Register::XMM0..=Register::ZMM31).contains(real))
    }

    fn needs_evex(self) -> bool {
        let is_upper = |real| (real as u32 - Register::XMM0 as u32) % 32 >= 16;
        matches!(self, Real::Mask { .. } | Real::Memory { is_broadcast: true, .. })
            || self.vector().is_some_and(is_upper)
    }
}

pub(crate) fn register(register: PReg, size: Size) -> Register {
    let number = register.hw_enc() as u32;
    match size {
        // The legacy high bytes lie between BL and SPL.
        Size::Byte => Register::AL + if number < 4 { number } else { number + 4 },
        Size::Word => Register::AX + number,
        Size::Dword => Register::EAX + number,
        Size::Qword => Register::RAX + number,
        Size::Mask => Register::K0 + number,
        Size::Xmm => Register::XMM0 + number,
        Size::Ymm => Register::YMM0 + number,
        Size::Zmm => Register::ZMM0 + number,
    }
}

/// The shortest of the family's instructions that can have these operands.
pub(crate) fn instruction(
    family: Family,
    args: &[Real],
    target: Target,
) -> Result<Instruction, Error> {
    let has_evex = target.isa == Isa::Avx512;
    let is_evex = family.short == Code::INVALID || args.iter().any(|arg| arg.needs_evex());
    // The lack of an EVEX form is a fault even where the registers happen to be low ones.
    let may_need_evex = is_evex || (has_evex && args.iter().any(|arg| arg.vector().is_some()));
    if may_need_evex && (!has_evex || family.evex == Code::INVALID) {
        return Err(Error::Backend(format!("the target has no {family:?} for {args:?}")));
    }
    let code = if is_evex { family.evex } else { family.short };
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    for (position, &arg) in (0..).zip(args) {
        match arg {
            Real::Register(real) => {
                instruction.set_op_kind(position, OpKind::Register);
                instruction.set_op_register(position, real);
            }
            Real::Memory { base, index, scale, displacement, is_broadcast } => {
                instruction.set_is_broadcast(is_broadcast);
                instruction.set_op_kind(position, OpKind::Memory);
                instruction.set_memory_base(base);
                instruction.set_memory_index(index);
                instruction.set_memory_index_scale(scale.into());
                instruction.set_memory_displacement64(displacement as u64);
                instruction.set_memory_displ_size(u32::from(displacement != 0));
            }
            Real::Immediate(value) => {
                instruction.set_op_kind(position, immediate_kind(code));
                instruction.set_immediate_i64(position, value);
            }
            Real::Mask { mask, zeroes } => {
                instruction.set_op_mask(mask);
                instruction.set_zeroing_masking(zeroes);
            }
        }
    }
    Ok(instruction)
}

fn immediate_kind(code: Code) -> OpKind {
    match code {
        Code::Mov_r64_imm64 => OpKind::Immediate64,
        Code::Mov_r32_imm32 | Code::Imul_r32_rm32_imm32 | Code::Cmp_rm32_imm32 => {
            OpKind::Immediate32
        }
        Code::And_rm32_imm32 | Code::Or_rm32_imm32 | Code::Xor_rm32_imm32 => OpKind::Immediate32,
        Code::Mov_rm64_imm32 | Code::Imul_r64_rm64_imm32 | Code::Cmp_rm64_imm32 => {
            OpKind::Immediate32to64
        }
        Code::And_rm64_imm32 | Code::Or_rm64_imm32 | Code::Xor_rm64_imm32 => {
            OpKind::Immediate32to64
        }
        Code::Sub_rm64_imm32 => OpKind::Immediate32to64,
        _ => OpKind::Immediate8,
    }
}
