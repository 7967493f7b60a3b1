//! Machine instructions on virtual registers, in the form that the register allocator reads.

use std::ops::Range;

use ferrocl_abi::target::{Masks, Target};
use ferrocl_ir::{FuncId, Loc};
use regalloc2::{Block, Inst, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::convention::{lost_in_call, set};
use crate::family::Family;

/// How much of a register an instruction uses. Vectors come last, in the order of their sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    /// A `k` register.
    Mask,
    Xmm,
    Ymm,
    Zmm,
}

impl Size {
    /// The least vector register that holds so many bytes.
    pub(crate) fn of_vector(bytes: u64) -> Size {
        match bytes {
            ..=16 => Size::Xmm,
            17..=32 => Size::Ymm,
            _ => Size::Zmm,
        }
    }

    /// What holds half of a vector register.
    pub(crate) fn half(self) -> Size {
        if self == Size::Zmm { Size::Ymm } else { Size::Xmm }
    }

    pub(crate) fn class(self) -> RegClass {
        match self {
            Size::Byte | Size::Word | Size::Dword | Size::Qword => RegClass::Int,
            Size::Mask => MASKS,
            Size::Xmm | Size::Ymm | Size::Zmm => RegClass::Float,
        }
    }
}

/// The register allocator's third class.
pub(crate) const MASKS: RegClass = RegClass::Vector;

pub(crate) const RAX: PReg = general(0);
pub(crate) const RCX: PReg = general(1);
pub(crate) const RDX: PReg = general(2);
pub(crate) const RSI: PReg = general(6);
pub(crate) const RDI: PReg = general(7);

pub(crate) const fn general(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

/// The target's mask registers, but for `k0`, which as a write mask means none.
pub(crate) fn mask_registers(target: Target) -> PRegSet {
    let numbers = if target.masks() == Masks::Bits { 1..8 } else { 0..0 };
    numbers.map(|number| PReg::new(number, MASKS)).fold(PRegSet::empty(), PRegSet::with)
}

/// All registers but the stack pointer.
pub(crate) fn registers(target: Target) -> MachineEnv {
    let (none, vectors) = (PRegSet::empty(), set(&[], 0..target.registers().into()));
    let general = set(&[0, 1, 2, 6, 7, 8, 9, 10, 11], 0..0);
    MachineEnv {
        preferred_regs_by_class: [general, vectors, mask_registers(target)],
        non_preferred_regs_by_class: [set(&[3, 5, 12, 13, 14, 15], 0..0), none, none],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// What an address starts from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Base {
    Register(VReg),
    /// The function's slots on the stack.
    Slots,
    /// The constant pool.
    Pool,
}

/// A memory operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub(crate) base: Base,
    /// A general register, or a vector register in a gather, and its scale.
    pub(crate) index: Option<(VReg, u8)>,
    pub(crate) displacement: i32,
}

/// An operand of an x86 instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Arg {
    /// A register that is written.
    Def(VReg, Size),
    /// A register that is read.
    Use(VReg, Size),
    /// A register that is read, or its place on the stack if it is spilled.
    Any(VReg, Size),
    /// A register that holds the second value before, and the first after.
    Update(VReg, VReg, Size),
    Memory(Address),
    /// One lane in memory, which stands for all.
    Broadcast(Address),
    Immediate(i64),
    /// A write mask. The lanes that it leaves out keep their value, or are clear in a mask.
    Merging(VReg),
    /// A write mask. The lanes that it leaves out become zero.
    Zeroing(VReg),
}

impl Arg {
    /// Its size, if it is a register.
    pub(crate) fn size(self) -> Option<Size> {
        match self {
            Arg::Def(_, size) | Arg::Use(_, size) | Arg::Any(_, size) => Some(size),
            Arg::Update(_, _, size) => Some(size),
            Arg::Memory(_) | Arg::Broadcast(_) | Arg::Immediate(_) => None,
            Arg::Merging(_) | Arg::Zeroing(_) => None,
        }
    }
}

/// The condition of a jump, a move or a `set`, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition(pub(crate) u8);

impl Condition {
    pub(crate) const BELOW: Condition = Condition(2);
    pub(crate) const EQUAL: Condition = Condition(4);
    pub(crate) const BELOW_OR_EQUAL: Condition = Condition(6);
    pub(crate) const LESS: Condition = Condition(12);
    pub(crate) const LESS_OR_EQUAL: Condition = Condition(14);

    pub(crate) fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    /// The same test after the operands of the comparison have changed places.
    pub(crate) fn mirrored(self) -> Condition {
        match self.0 {
            2 | 3 | 6 | 7 => Condition(self.0 ^ 5),
            12.. => Condition(self.0 ^ 3),
            _ => self,
        }
    }
}

/// One x86 instruction, or a stand-in for one whose bytes depend on the layout.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Plain(Family, SmallVec<[Arg; 4]>),
    Locked(Family, SmallVec<[Arg; 4]>),
    /// Goes back to this step of the same group unless the flags say "equal".
    Retry(usize),
    /// Copies the second operand to the first, which may be in the same place.
    Move,
    /// Lowers the stack pointer by so many bytes, around a call.
    MoveStack(i64),
    Call(FuncId),
    Jump,
    /// Goes to the block's first successor if the condition holds, else to the second.
    Branch(Condition),
    Return,
}

/// Steps that the register allocator sees as one instruction, and puts no move between.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) operands: SmallVec<[Operand; 4]>,
    pub(crate) steps: SmallVec<[Step; 1]>,
    /// Whether it calls a C function.
    pub(crate) clobbers: bool,
    pub(crate) loc: Loc,
}

/// A block. No edge leads from a block with several successors to one with several predecessors.
#[derive(Default)]
pub(crate) struct MachineBlock {
    pub(crate) groups: Range<usize>,
    pub(crate) params: Vec<VReg>,
    /// The arguments of its jump.
    pub(crate) args: Vec<VReg>,
    pub(crate) successors: SmallVec<[Block; 2]>,
    pub(crate) predecessors: SmallVec<[Block; 2]>,
    pub(crate) cold: bool,
    /// Whether it starts an innermost loop.
    pub(crate) aligned: bool,
}

/// A function.
pub(crate) struct MachineCode {
    pub(crate) target: Target,
    pub(crate) blocks: Vec<MachineBlock>,
    pub(crate) groups: Vec<Group>,
    pub(crate) registers: usize,
    /// Bytes of the function's slots.
    pub(crate) slots_size: usize,
}

impl regalloc2::Function for MachineCode {
    fn num_insts(&self) -> usize {
        self.groups.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let groups = &self.blocks[block.index()].groups;
        InstRange::new(Inst::new(groups.start), Inst::new(groups.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.groups[inst.index()].steps[..], [Step::Return])
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.groups[inst.index()].steps[..], [Step::Jump | Step::Branch(_)])
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.groups[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        if !self.groups[inst.index()].clobbers {
            return PRegSet::empty();
        }
        let mut clobbers = lost_in_call(self.target);
        // The result is defined there instead.
        clobbers.remove(RAX);
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    /// In words of 8 bytes.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float { usize::from(self.target.register_bytes / 8) } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}

/// The constants that an object's code reads: whole registers, and lanes that share such places.
pub(crate) struct Pool {
    pub(crate) bytes: Vec<u8>,
    register_bytes: usize,
    offsets: FxHashMap<SmallVec<[u8; 64]>, i32>,
    lanes: FxHashMap<u64, i32>,
    /// Where more lanes can go.
    free: Range<usize>,
}

impl Pool {
    pub(crate) fn new(target: Target) -> Pool {
        let register_bytes = target.register_bytes.into();
        let (bytes, offsets, lanes, free) = Default::default();
        Pool { bytes, register_bytes, offsets, lanes, free }
    }

    /// The address of a single lane, of up to 8 bytes.
    pub(crate) fn lane(&mut self, bits: u64) -> Address {
        let displacement = *self.lanes.entry(bits).or_insert_with(|| {
            if self.free.is_empty() {
                self.free = self.bytes.len()..self.bytes.len() + self.register_bytes;
                self.bytes.resize(self.free.end, 0);
            }
            let at = self.free.start;
            self.bytes[at..at + 8].copy_from_slice(&bits.to_le_bytes());
            self.free.start += 8;
            at as i32
        });
        Address { base: Base::Pool, index: None, displacement }
    }

    /// The address of the constant whose lanes, of `size` bytes, are `lane(0)`, `lane(1)`, ...
    pub(crate) fn constant(&mut self, size: usize, lane: impl Fn(usize) -> u64) -> Address {
        let mut bytes = SmallVec::new();
        for at in 0..self.register_bytes / size {
            bytes.extend_from_slice(&lane(at).to_le_bytes()[..size]);
        }
        let displacement = *self.offsets.entry(bytes).or_insert_with_key(|bytes| {
            self.bytes.extend_from_slice(bytes);
            (self.bytes.len() - bytes.len()) as i32
        });
        Address { base: Base::Pool, index: None, displacement }
    }
}
