//! Encodes machine code once it has its registers.
//!
//! An object is a jump over the constant pool, the pool, and the functions. The pool and each frame are
//! aligned for a vector register. A frame holds, from the stack pointer up: spills, slots, saved vector
//! and mask registers, and the stack pointer of before. The kernel follows the C convention. Other
//! functions keep every register, since most calls are on rare paths.

use ferrocl_abi::target::Target;
use ferrocl_codegen::{Error, Object, Routine};
use ferrocl_ir::Id;
use iced_x86::{Code, Encoder, Register};
use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, OperandKind, Output, PReg, PRegSet, RegClass, VReg,
};

use crate::convention::{free_for_kernel, lost_in_call};
use crate::encode::{self, Real, register};
use crate::family::Family;
use crate::machine::{
    Address, Arg, Base, Condition, Group, MASKS, MachineCode, Pool, RAX, Size, Step,
};
use crate::table;

const PAGE: usize = 4096;

fn stack(offset: usize) -> Real {
    Real::Memory {
        base: Register::RSP,
        index: Register::None,
        scale: 1,
        displacement: offset as i64,
        is_broadcast: false,
    }
}

fn place(allocation: Allocation, size: Size) -> Real {
    match allocation.as_reg() {
        Some(real) => Real::Register(register(real, size)),
        None => stack(8 * allocation.index()),
    }
}

fn spill_slot(offset: usize) -> Allocation {
    Allocation::stack(regalloc2::SpillSlot::new(offset / 8))
}

struct Frame {
    slots: usize,
    pushed: Vec<PReg>,
    /// Vector and mask registers, and where they are saved.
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
            used.union_from(lost_in_call(code.target));
        }
        if is_kernel {
            used.intersect_from(free_for_kernel(code.target).invert());
        }
        let (pushed, vectors): (Vec<PReg>, Vec<PReg>) =
            used.into_iter().partition(|real| real.class() == RegClass::Int);
        let each = usize::from(code.target.register_bytes);
        let slots = (8 * output.num_spillslots).next_multiple_of(each);
        let saves = slots + code.slots_size.next_multiple_of(each);
        let saved: Vec<_> = vectors.into_iter().zip((saves..).step_by(each)).collect();
        Frame { slots, pushed, old_stack_pointer: saves + each * saved.len(), saved, is_kernel }
    }

    fn size(&self) -> usize {
        self.old_stack_pointer + 8
    }
}

/// Builds one object.
pub(crate) struct Assembler {
    target: Target,
    encoder: Encoder,
    object: Object,
    starts: Vec<usize>,
    /// Where the distance of each call goes, and the function that it calls.
    calls: Vec<(usize, usize)>,
}

impl Assembler {
    pub(crate) fn new(pool: &Pool, target: Target) -> Assembler {
        const JUMP: u8 = 0xe9;
        let mut bytes = vec![JUMP];
        bytes.resize(target.register_bytes.into(), 0);
        bytes.extend(&pool.bytes);
        let object = Object { bytes, ..Object::default() };
        Assembler {
            target,
            encoder: Encoder::new(64),
            object,
            starts: Vec::new(),
            calls: vec![(1, 0)],
        }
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

    fn prologue(&mut self, frame: &Frame) -> Result<(), Error> {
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
        let alignment = i64::from(self.target.register_bytes);
        self.encode(Code::And_rm64_imm32, &[rsp, Real::Immediate(-alignment)])?;
        self.encode(Code::Mov_rm64_r64, &[stack(frame.old_stack_pointer), rax])?;
        let save = |&(real, at)| self.copy(Allocation::reg(real), spill_slot(at));
        frame.saved.iter().try_for_each(save)
    }

    fn epilogue(&mut self, frame: &Frame) -> Result<(), Error> {
        for &(real, at) in &frame.saved {
            self.copy(spill_slot(at), Allocation::reg(real))?;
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

    fn copy(&mut self, from: Allocation, to: Allocation) -> Result<(), Error> {
        let (load, store, size) = match from.as_reg().or(to.as_reg()).map(|real| real.class()) {
            Some(RegClass::Int) => {
                (Code::Mov_r64_rm64.into(), Code::Mov_rm64_r64.into(), Size::Qword)
            }
            Some(MASKS) => {
                (Code::VEX_Kmovq_kr_km64.into(), Code::VEX_Kmovq_m64_kr.into(), Size::Mask)
            }
            _ => (table::COPY, table::STORE_ALIGNED, self.whole()),
        };
        let family = if to.is_reg() { load } else { store };
        self.encode(family.at(size), &[place(to, size), place(from, size)])
    }

    fn whole(&self) -> Size {
        Size::of_vector(self.target.register_bytes.into())
    }

    fn group(
        &mut self,
        group: &Group,
        allocations: &[Allocation],
        frame: &Frame,
    ) -> Result<(), Error> {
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
        let (whole, pool_start) = (self.whole(), usize::from(self.target.register_bytes));
        let real = |arg: &Arg| match *arg {
            Arg::Merging(mask) => Real::Mask { mask: named(mask, Size::Mask), zeroes: false },
            Arg::Zeroing(mask) => Real::Mask { mask: named(mask, Size::Mask), zeroes: true },
            Arg::Def(own, size)
            | Arg::Use(own, size)
            | Arg::Any(own, size)
            | Arg::Update(own, _, size) => place(find(own), size),
            Arg::Immediate(value) => Real::Immediate(value),
            Arg::Memory(address) | Arg::Broadcast(address) => {
                let Address { base, index, displacement } = address;
                let (base, start) = match base {
                    Base::Register(base) => (named(base, Size::Qword), 0),
                    Base::Slots => (Register::RSP, frame.slots),
                    Base::Pool => (Register::RIP, pool_start),
                };
                let (index, scale) = index.map_or((Register::None, 1), |(index, scale)| {
                    (
                        named(
                            index,
                            if index.class() == RegClass::Int { Size::Qword } else { whole },
                        ),
                        scale,
                    )
                });
                Real::Memory {
                    base,
                    index,
                    scale,
                    displacement: start as i64 + i64::from(displacement),
                    is_broadcast: matches!(arg, Arg::Broadcast(_)),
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

    fn encode(&mut self, family: impl Into<Family>, args: &[Real]) -> Result<(), Error> {
        let instruction = encode::instruction(family.into(), args, self.target)?;
        let at = self.here() as u64;
        self.encoder.set_buffer(std::mem::take(&mut self.object.bytes));
        let encoded = self.encoder.encode(&instruction, at);
        self.object.bytes = self.encoder.take_buffer();
        encoded
            .map(drop)
            .map_err(|error| Error::Backend(format!("{:?}: {error}", instruction.code())))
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
