//! Chooses instructions.
//!
//! The walk goes backward, uses before definitions. An instruction may fold its operands' definitions
//! into itself; a definition is emitted only if something still asks for its register. Constants are
//! never kept in registers: each use reads the pool, or makes the value again.

mod bit_masks;
mod float;
mod half;
mod integer;
mod lanes;
mod memory;
mod operands;
mod resize;
mod vector;
mod vector_masks;

use std::mem;

use ferrocl_abi::target::{Masks, Target};
use ferrocl_codegen::illegal;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Cast, Edge, Function, Loc, Op, Slot, Table, Terminator, Value};
use ferrocl_opt::Loops;
use regalloc2::{Operand, RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use crate::convention::ARGUMENTS;
use crate::family::Family;
use crate::fence::is_copy;
use crate::layout::block_order;
use crate::machine::{Arg, Base, Group, MachineBlock, MachineCode, Pool, Size, Step};

/// The operands of an instruction, but for the one that it writes.
type Sources = SmallVec<[Arg; 4]>;

/// An instruction that has no place for its result yet.
type Operation = (Family, Sources);

struct Selector<'a> {
    target: Target,
    func: &'a Function,
    /// Whether it has stores that are not ordered with later ones until a fence.
    streams: bool,
    loops: &'a Loops,
    pool: &'a mut Pool,
    homes: Table<Value, Option<Block>>,
    use_counts: Table<Value, u32>,
    /// How many effects come before each instruction in its block.
    epochs: Table<Value, u32>,
    slot_offsets: Table<Slot, i32>,
    /// The register of each value that has been asked for.
    registers: Table<Value, Option<VReg>>,
    register_count: usize,
    /// The block and the epoch of the instruction being selected.
    block: Block,
    epoch: u32,
    loc: Loc,
    /// What has been selected for it, in order.
    selected: Vec<Group>,
}

pub(crate) fn select(func: &Function, target: Target, pool: &mut Pool) -> MachineCode {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    let order = block_order(func, &cfg, &loops);
    let mut slots_size = 0;
    let slot_offsets = func.slots.values().map(|slot| {
        let end = slots_size + slot.size.next_multiple_of(target.register_bytes.into()) as i32;
        mem::replace(&mut slots_size, end)
    });
    let mut selector = Selector {
        target,
        func,
        streams: func.insts().any(|inst| matches!(func[inst].op, Op::Store(mem) if mem.streaming)),
        loops: &loops,
        pool,
        homes: func.homes(),
        use_counts: func.use_counts(),
        epochs: epochs(func, &order),
        slot_offsets: slot_offsets.collect(),
        registers: func.values.side(None),
        register_count: 0,
        block: Block::ENTRY,
        epoch: 0,
        loc: Loc::default(),
        selected: Vec::new(),
    };

    // Each branch is followed by a block for each of its edges, where moves can go.
    let mut numbers = func.blocks.side(0);
    let mut count = 0;
    for &block in &order {
        numbers[block] = count;
        count += if func[block].term.edges().len() == 2 { 3 } else { 1 };
    }
    let mut blocks: Vec<MachineBlock> = (0..count).map(|_| MachineBlock::default()).collect();
    let mut contents: Vec<Vec<Group>> = vec![Vec::new(); count];
    for &block in cfg.order.iter().rev() {
        let (number, data) = (numbers[block], &func[block]);
        (selector.block, selector.epoch) = (block, u32::MAX);
        let is_branch = data.term.edges().len() == 2;
        for (index, edge) in data.term.edges().iter().enumerate() {
            let from = if is_branch { number + 1 + index } else { number };
            blocks[from].args = selector.jump(edge);
            blocks[from].cold = data.cold || (is_branch && func[edge.to].cold);
            connect(&mut blocks, from, numbers[edge.to]);
            if is_branch {
                contents[from] = mem::take(&mut selector.selected);
                connect(&mut blocks, number, from);
            }
        }
        contents[number] = selector.select_block();
        blocks[number].cold = data.cold && block != Block::ENTRY;
        blocks[number].aligned =
            loops.headed_by(block).is_some_and(|at| loops.list[at].innermost) && !data.cold;
        let params = data.params.iter().map(|&param| selector.result(param));
        if block == Block::ENTRY {
            let operands =
                params.zip(ARGUMENTS).map(|(param, real)| Operand::reg_fixed_def(param, real));
            contents[0].insert(
                0,
                Group {
                    operands: operands.collect(),
                    steps: smallvec![],
                    clobbers: false,
                    loc: Loc::default(),
                },
            );
        } else {
            blocks[number].params = params.collect();
        }
    }

    let mut groups = Vec::new();
    for (block, own) in blocks.iter_mut().zip(contents) {
        block.groups = groups.len()..groups.len() + own.len();
        groups.extend(own);
    }
    MachineCode {
        target,
        blocks,
        groups,
        registers: selector.register_count,
        slots_size: slots_size as usize,
    }
}

fn connect(blocks: &mut [MachineBlock], from: usize, to: usize) {
    blocks[from].successors.push(regalloc2::Block::new(to));
    blocks[to].predecessors.push(regalloc2::Block::new(from));
}

fn epochs(func: &Function, order: &[Block]) -> Table<Value, u32> {
    let mut epochs = func.values.side(0);
    for &block in order {
        let mut epoch = 0;
        for &inst in &func[block].insts {
            epochs[inst] = epoch;
            epoch += u32::from(func[inst].op.has_effect());
        }
    }
    epochs
}

impl Selector<'_> {
    fn jump(&mut self, edge: &Edge) -> Vec<VReg> {
        let args = edge.args.iter().map(|&arg| self.register(arg)).collect();
        self.group(&[], [Step::Jump]);
        args
    }

    /// The block's code. A jump at its end has been selected already.
    fn select_block(&mut self) -> Vec<Group> {
        let data = &self.func[self.block];
        match data.term {
            Terminator::Jump(_) => {}
            Terminator::Branch(condition, _) => {
                let condition = self.flags(condition);
                self.group(&[], [Step::Branch(condition)]);
            }
            Terminator::Return(None) => {
                if self.streams {
                    self.emit(iced_x86::Code::Sfence, &[]);
                }
                self.group(&[], [Step::Return]);
            }
            ref other => illegal(other),
        }
        let mut reversed: Vec<Group> = self.selected.drain(..).rev().collect();
        for &value in data.insts.iter().rev() {
            if self.registers[value].is_some() || self.func[value].op.has_effect() {
                (self.epoch, self.loc) = (self.epochs[value], self.func[value].loc);
                self.instruction(value);
                reversed.extend(self.selected.drain(..).rev());
            }
        }
        reversed.reverse();
        reversed
    }

    fn instruction(&mut self, value: Value) {
        let inst = &self.func[value];
        let operand = inst.args.last().map_or(inst.ty, |&arg| self.func.ty(arg));
        let is_general = !inst.ty.is_vector() && !inst.ty.scalar.is_float();
        match inst.op {
            _ if is_copy(self.func, value) => {
                let (to, from) = (self.result(value), self.register(inst.args[0]));
                self.group(&[Operand::any_def(to), Operand::reg_use(from)], [Step::Move]);
            }
            Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) => self.access(value),
            Op::Atomic(..) | Op::Fence(..) | Op::Prefetch | Op::Slot(_) | Op::Index(_) => {
                self.access(value)
            }
            Op::Call(_) | Op::Host(_) => self.access(value),
            _ if self.size(inst.ty) == Size::Mask => {
                let operation = self.make_bits(value);
                self.finish(value, operation);
            }
            Op::Cmp(cond) if inst.ty.is_vector() => {
                let operation = self.compare_to_lanes(cond, inst.args[0], inst.args[1]);
                self.finish(value, operation);
            }
            Op::Select if is_general => self.integer(value),
            Op::Select if self.has_bit_masks() => self.blend_by_bits(value),
            Op::Select => {
                let operation = self.blend_by_lanes(inst.args[0], inst.args[1], inst.args[2]);
                self.finish(value, operation);
            }
            Op::Fma => self.fma(value, value, None),
            Op::Cast(Cast::FromHalf | Cast::ToHalf) => self.half_cast(value),
            Op::Cast(_) if inst.ty.scalar.is_float() || operand.scalar.is_float() => {
                self.float_cast(value)
            }
            Op::Unary(_) | Op::Binary(_) | Op::Cast(_) if is_general => self.integer(value),
            Op::Cmp(_) | Op::Any | Op::All => self.integer(value),
            Op::Unary(_) | Op::Binary(_) | Op::Shuffle(_) | Op::Permute => self.arithmetic(value),
            Op::Cast(_) | Op::Widen(..) | Op::Narrow(_) => self.resize(value),
            _ => self.rearrange(value),
        }
    }

    /// Whether the target is AVX-512, with its `k` registers and all else that EVEX encodes.
    fn has_bit_masks(&self) -> bool {
        self.target.masks() == Masks::Bits
    }

    fn finish(&mut self, value: Value, (family, args): Operation) {
        let result = self.def(value);
        self.define(family, result, &args);
    }

    /// Appends one instruction, whose operands say what the register allocator must know.
    fn emit(&mut self, code: impl Into<Family>, args: &[Arg]) {
        let mut operands: SmallVec<[Operand; 4]> = SmallVec::new();
        for &arg in args {
            match arg {
                Arg::Def(register, _) => operands.push(Operand::reg_def(register)),
                Arg::Use(register, _) | Arg::Merging(register) | Arg::Zeroing(register) => {
                    operands.push(Operand::reg_use(register))
                }
                Arg::Any(register, _) => operands.push(Operand::any_use(register)),
                Arg::Update(new, old, _) => {
                    operands.extend([
                        Operand::reg_reuse_def(new, operands.len() + 1),
                        Operand::reg_use(old),
                    ]);
                }
                Arg::Memory(address) | Arg::Broadcast(address) => {
                    if let Base::Register(base) = address.base {
                        operands.push(Operand::reg_use(base));
                    }
                    operands.extend(address.index.map(|(index, _)| Operand::reg_use(index)));
                }
                Arg::Immediate(_) => {}
            }
        }
        self.group(&operands, [plain(code, args)]);
    }

    /// Appends steps that share their operands.
    fn group(&mut self, operands: &[Operand], steps: impl IntoIterator<Item = Step>) {
        let (operands, steps) = (SmallVec::from_slice(operands), steps.into_iter().collect());
        self.selected.push(Group { operands, steps, clobbers: false, loc: self.loc });
    }

    fn fresh(&mut self, class: RegClass) -> VReg {
        self.register_count += 1;
        VReg::new(self.register_count - 1, class)
    }
}

/// The instruction of a family that suits the widest of these operands.
fn plain(code: impl Into<Family>, args: &[Arg]) -> Step {
    let widest = args.iter().filter_map(|arg| arg.size()).max().unwrap_or(Size::Xmm);
    Step::Plain(code.into().at(widest), SmallVec::from_slice(args))
}
