//! Encodes machine code once it has its registers.
//!
//! An object is a jump over the constant pool, the pool, and the functions. A frame is aligned to 32
//! bytes and holds, from the stack pointer up: spills, slots, saved vector registers and the stack
//! pointer of before. The kernel follows the C convention. Other functions keep every register, since
//! most calls are on rare paths.

use ferrocl_codegen::{Error, Object, Routine};
use ferrocl_ir::Id;
use iced_x86::{Code, Encoder, IcedError, Instruction, OpKind, Register};
use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, OperandKind, Output, PReg, PRegSet, RegClass, VReg,
};

use crate::convention::{free_for_kernel, lost_in_call};
use crate::machine::{Address, Arg, Base, Condition, Group, MachineCode, Pool, RAX, Size, Step};

const POOL_START: usize = 32;
const PAGE: usize = 4096;

/// An operand with real registers.
#[derive(Clone, Copy)]
enum Real {
    Register(Register),
    Memory { base: Register, index: Register, scale: u8, displacement: i64 },
    Immediate(i64),
}

fn stack(offset: usize) -> Real {
    Real::Memory {
        base: Register::RSP,
        index: Register::None,
        scale: 1,
        displacement: offset as i64,
    }
}

fn register(register: PReg, size: Size) -> Register {
    let number = register.hw_enc() as u32;
    match size {
        // The legacy high bytes lie between BL and SPL.
        Size::Byte => Register::AL + if number < 4 { number } else { number + 4 },
        Size::Word => Register::AX + number,
        Size::Dword => Register::EAX + number,
        Size::Qword => Register::RAX + number,
        Size::Xmm => Register::XMM0 + number,
        Size::Ymm => Register::YMM0 + number,
    }
}

fn place(allocation: Allocation, size: Size) -> Real {
    match allocation.as_reg() {
        Some(real) => Real::Register(register(real, size)),
        None => stack(8 * allocation.index()),
    }
}

struct Frame {
    slots: usize,
    pushed: Vec<PReg>,
    /// Vector registers, and where they are saved.
    saved: Vec<(PReg, usize)>,
    old_stack_pointer: usize,
    is_kernel: bool,
}

impl Frame {
    fn new(code: &MachineCode, output: &Output, is_kernel: bool) -> Frame {
        // The prologue itself needs one register.
        let mut used = PRegSet::empty().with(RAX);
        let moved = output.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        output
            .allocs
            .iter()
            .chain(moved)
            .filter_map(|place| place.as_reg())
            .for_each(|real| used.add(real));
        if code.groups.iter().any(|group| group.clobbers) {
            used.union_from(lost_in_call());
        }
        if is_kernel {
            used.intersect_from(free_for_kernel().invert());
        }
        let (pushed, vectors): (Vec<PReg>, Vec<PReg>) =
            used.into_iter().partition(|real| real.class() == RegClass::Int);
        let slots = (8 * output.num_spillslots).next_multiple_of(32);
        let saves = slots + code.slots_size.next_multiple_of(32);
        let saved: Vec<_> = vectors.into_iter().zip((saves..).step_by(32)).collect();
        Frame { slots, pushed, old_stack_pointer: saves + 32 * saved.len(), saved, is_kernel }
    }

    fn size(&self) -> usize {
        self.old_stack_pointer + 8
    }
}

/// Builds one object.
pub(crate) struct Assembler {
    encoder: Encoder,
    object: Object,
    starts: Vec<usize>,
    /// Where the distance of each call goes, and the function that it calls.
    calls: Vec<(usize, usize)>,
}

impl Assembler {
    pub(crate) fn new(pool: &Pool) -> Assembler {
        const JUMP: u8 = 0xe9;
        let mut bytes = vec![JUMP];
        bytes.resize(POOL_START, 0);
        bytes.extend(&pool.bytes);
        let object = Object { bytes, ..Object::default() };
        Assembler { encoder: Encoder::new(64), object, starts: Vec::new(), calls: vec![(1, 0)] }
    }

    pub(crate) fn finish(mut self) -> Object {
        for (at, callee) in std::mem::take(&mut self.calls) {
            self.patch(at, self.starts[callee]);
        }
        self.object
    }

    /// Appends a function. The first is the kernel. One with a name gets a routine.
    pub(crate) fn function(
        &mut self,
        code: &MachineCode,
        output: &Output,
        name: Option<&str>,
    ) -> Result<(), Error> {
        self.body(code, output, name).map_err(|error| Error::Backend(error.to_string()))
    }

    fn body(
        &mut self,
        code: &MachineCode,
        output: &Output,
        name: Option<&str>,
    ) -> Result<(), IcedError> {
        let frame = Frame::new(code, output, self.starts.is_empty());
        self.object.stack_size += frame.size() + 256;
        self.align(Object::ALIGNMENT);
        let start = self.here() as u32;
        self.starts.push(self.here());
        self.prologue(&frame)?;
        let mut routine = name.map(|name| Routine {
            name: name.to_owned(),
            bytes: start..start,
            frame: ferrocl_codegen::Frame::Realigned {
                ready: self.here() as u32 - start,
                old_stack_pointer: frame.old_stack_pointer as u32,
                pushed: frame.pushed.iter().map(|real| real.hw_enc() as u8).collect(),
            },
            lines: Vec::new(),
        });

        // Most blocks on edges get no moves, and are then left out.
        let is_empty = |block: Block| {
            let only_jumps = code.blocks[block.index()].successors.len() == 1 && block.index() != 0;
            only_jumps && output.block_insts_and_edits(code, block).nth(1).is_none()
        };
        let mut targets: Vec<usize> = (0..code.blocks.len()).collect();
        for block in (0..code.blocks.len()).rev().filter(|&block| is_empty(Block::new(block))) {
            let next = code.blocks[block].successors[0].index();
            // A header that is itself empty stays, or an empty loop would vanish.
            if next > block || !is_empty(Block::new(next)) {
                targets[block] = targets[next];
            }
        }
        let mut order: Vec<usize> =
            (0..code.blocks.len()).filter(|&block| targets[block] == block).collect();
        order.sort_by_key(|&block| code.blocks[block].cold);

        let mut jumps = Jumps { placed: vec![None; code.blocks.len()], pending: Vec::new() };
        for (position, &block) in order.iter().enumerate() {
            if code.blocks[block].aligned {
                self.align(32);
            }
            jumps.placed[block] = Some(self.here());
            let successor = |index: usize| targets[code.blocks[block].successors[index].index()];
            let following = order.get(position + 1).copied();
            for item in output.block_insts_and_edits(code, Block::new(block)) {
                let inst = match item {
                    InstOrEdit::Inst(inst) => inst,
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        self.copy(from, to)?;
                        continue;
                    }
                };
                let group = &code.groups[inst.index()];
                routine.iter_mut().for_each(|it| it.locate(self.here() as u32, group.loc));
                match group.steps[..] {
                    [Step::Return] => self.epilogue(&frame)?,
                    [Step::Jump] => self.jump(&mut jumps, None, successor(0), following),
                    [Step::Branch(condition)] => {
                        let swap =
                            Some(successor(0)) == following || code.blocks[successor(1)].cold;
                        let (condition, taken) =
                            if swap { (condition.not(), 1) } else { (condition, 0) };
                        self.jump(&mut jumps, Some(condition), successor(taken), None);
                        self.jump(&mut jumps, None, successor(1 - taken), following);
                    }
                    _ => self.group(group, output.inst_allocs(inst), &frame)?,
                }
            }
        }
        for (at, block) in jumps.pending {
            self.patch(at, jumps.placed[block].expect("every target is placed"));
        }
        let bytes = start..self.here() as u32;
        self.object.routines.extend(routine.map(|routine| Routine { bytes, ..routine }));
        Ok(())
    }

    fn prologue(&mut self, frame: &Frame) -> Result<(), IcedError> {
        let (rax, rsp) = (Real::Register(Register::RAX), Real::Register(Register::RSP));
        for &real in &frame.pushed {
            self.encode(Code::Push_r64, &[Real::Register(register(real, Size::Qword))])?;
        }
        self.encode(Code::Mov_r64_rm64, &[rax, rsp])?;
        // Touching each page in turn keeps a large frame from stepping over the guard page.
        for _ in 0..frame.size() / PAGE {
            self.encode(Code::Sub_rm64_imm32, &[rsp, Real::Immediate(PAGE as i64)])?;
            self.encode(Code::Mov_rm64_r64, &[stack(0), rax])?;
        }
        self.encode(Code::Sub_rm64_imm32, &[rsp, Real::Immediate((frame.size() % PAGE) as i64)])?;
        self.encode(Code::Mov_rm64_r64, &[stack(0), rax])?;
        self.encode(Code::And_rm64_imm32, &[rsp, Real::Immediate(-32)])?;
        self.encode(Code::Mov_rm64_r64, &[stack(frame.old_stack_pointer), rax])?;
        frame.saved.iter().try_for_each(|&(real, at)| {
            self.encode(
                Code::VEX_Vmovaps_ymmm256_ymm,
                &[stack(at), Real::Register(register(real, Size::Ymm))],
            )
        })
    }

    fn epilogue(&mut self, frame: &Frame) -> Result<(), IcedError> {
        for &(real, at) in &frame.saved {
            self.encode(
                Code::VEX_Vmovaps_ymm_ymmm256,
                &[Real::Register(register(real, Size::Ymm)), stack(at)],
            )?;
        }
        self.encode(
            Code::Mov_r64_rm64,
            &[Real::Register(Register::RSP), stack(frame.old_stack_pointer)],
        )?;
        for &real in frame.pushed.iter().rev() {
            self.encode(Code::Pop_r64, &[Real::Register(register(real, Size::Qword))])?;
        }
        if frame.is_kernel {
            self.encode(Code::VEX_Vzeroupper, &[])?;
        }
        self.encode(Code::Retnq, &[])
    }

    fn copy(&mut self, from: Allocation, to: Allocation) -> Result<(), IcedError> {
        let is_general =
            from.as_reg().or(to.as_reg()).is_some_and(|real| real.class() == RegClass::Int);
        let (code, size) = match (is_general, to.is_reg()) {
            (true, true) => (Code::Mov_r64_rm64, Size::Qword),
            (true, false) => (Code::Mov_rm64_r64, Size::Qword),
            (false, true) => (Code::VEX_Vmovaps_ymm_ymmm256, Size::Ymm),
            (false, false) => (Code::VEX_Vmovaps_ymmm256_ymm, Size::Ymm),
        };
        self.encode(code, &[place(to, size), place(from, size)])
    }

    fn group(
        &mut self,
        group: &Group,
        allocations: &[Allocation],
        frame: &Frame,
    ) -> Result<(), IcedError> {
        // A value may be among the operands twice, and in a register for only one of them.
        let find = |wanted: VReg| {
            let matches = group
                .operands
                .iter()
                .zip(allocations)
                .filter(|(operand, _)| operand.vreg() == wanted);
            let best = matches.max_by_key(|(operand, place)| {
                (place.is_reg(), operand.kind() == OperandKind::Use)
            });
            *best.expect("every register is an operand").1
        };
        let named = |wanted: VReg, size| {
            register(find(wanted).as_reg().expect("addresses use registers"), size)
        };
        let real = |arg: &Arg| match *arg {
            Arg::Def(own, size)
            | Arg::Use(own, size)
            | Arg::Any(own, size)
            | Arg::Update(own, _, size) => place(find(own), size),
            Arg::Immediate(value) => Real::Immediate(value),
            Arg::Memory(Address { base, index, displacement }) => {
                let (base, start) = match base {
                    Base::Register(base) => (named(base, Size::Qword), 0),
                    Base::Slots => (Register::RSP, frame.slots),
                    Base::Pool => (Register::RIP, POOL_START),
                };
                let (index, scale) = index.map_or((Register::None, 1), |(index, scale)| {
                    (
                        named(
                            index,
                            if index.class() == RegClass::Int { Size::Qword } else { Size::Ymm },
                        ),
                        scale,
                    )
                });
                Real::Memory {
                    base,
                    index,
                    scale,
                    displacement: start as i64 + i64::from(displacement),
                }
            }
        };

        let mut starts = smallvec::SmallVec::<[usize; 8]>::new();
        for step in &group.steps {
            starts.push(self.here());
            match step {
                Step::Plain(code, args) | Step::Locked(code, args) => {
                    const LOCK: u8 = 0xf0;
                    self.object.bytes.extend(matches!(step, Step::Locked(..)).then_some(LOCK));
                    self.encode(
                        *code,
                        &args.iter().map(real).collect::<smallvec::SmallVec<[Real; 4]>>(),
                    )?;
                }
                Step::Move if allocations[0] == allocations[1] => {}
                Step::Move => self.copy(allocations[1], allocations[0])?,
                Step::Retry(step) => self.short_jump(Some(Condition::EQUAL.not()), starts[*step]),
                Step::MoveStack(0) => {}
                Step::MoveStack(bytes) => {
                    let rsp = Real::Register(Register::RSP);
                    self.encode(Code::Sub_rm64_imm32, &[rsp, Real::Immediate(*bytes)])?;
                }
                Step::Call(callee) => {
                    const CALL: u8 = 0xe8;
                    self.calls.push((self.here() + 1, callee.index()));
                    self.object.bytes.extend([CALL, 0, 0, 0, 0]);
                }
                Step::Jump | Step::Branch(_) | Step::Return => unreachable!("these end a block"),
            }
        }
        Ok(())
    }

    fn encode(&mut self, code: Code, args: &[Real]) -> Result<(), IcedError> {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        for (position, &arg) in (0..).zip(args) {
            match arg {
                Real::Register(real) => {
                    instruction.set_op_kind(position, OpKind::Register);
                    instruction.set_op_register(position, real);
                }
                Real::Memory { base, index, scale, displacement } => {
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
            }
        }
        let at = self.here() as u64;
        self.encoder.set_buffer(std::mem::take(&mut self.object.bytes));
        let encoded = self.encoder.encode(&instruction, at);
        self.object.bytes = self.encoder.take_buffer();
        encoded.map(drop)
    }

    /// Jumps to a block, unless that is the one `following`.
    fn jump(
        &mut self,
        jumps: &mut Jumps,
        condition: Option<Condition>,
        to: usize,
        following: Option<usize>,
    ) {
        match jumps.placed[to] {
            _ if Some(to) == following => {}
            Some(target) if self.here() + 2 - target <= 128 => self.short_jump(condition, target),
            _ => {
                match condition {
                    Some(Condition(number)) => self.object.bytes.extend([0x0f, 0x80 + number]),
                    None => self.object.bytes.push(0xe9),
                }
                jumps.pending.push((self.here(), to));
                self.object.bytes.extend([0; 4]);
            }
        }
    }

    fn short_jump(&mut self, condition: Option<Condition>, target: usize) {
        let distance = target.wrapping_sub(self.here() + 2) as u8;
        self.object
            .bytes
            .extend([condition.map_or(0xeb, |Condition(number)| 0x70 + number), distance]);
    }

    fn patch(&mut self, at: usize, target: usize) {
        let distance = target.wrapping_sub(at + 4) as u32;
        self.object.bytes[at..at + 4].copy_from_slice(&distance.to_le_bytes());
    }

    /// Pads with as few no-ops as will do.
    fn align(&mut self, alignment: usize) {
        const LONG_NOP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];
        let missing = self.here().next_multiple_of(alignment) - self.here();
        for _ in 0..missing / 8 {
            self.object.bytes.extend(LONG_NOP);
        }
        self.object.bytes.extend(match missing % 8 {
            0 => &[][..],
            1 => &[0x90],
            2 => &[0x66, 0x90],
            3 => &[0x0f, 0x1f, 0],
            4 => &[0x0f, 0x1f, 0x40, 0],
            5 => &[0x0f, 0x1f, 0x44, 0, 0],
            6 => &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            _ => &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        });
    }

    fn here(&self) -> usize {
        self.object.bytes.len()
    }
}

struct Jumps {
    placed: Vec<Option<usize>>,
    /// Where the distance of each long jump goes, and its target.
    pending: Vec<(usize, usize)>,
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
