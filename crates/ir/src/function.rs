//! Functions, blocks and instructions.

use std::ops::{Index, IndexMut};

use ferrocl_abi::kernel::Signature;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Block, Linkage, Op, Slot, Table, Type, Value};

/// A list of operands.
pub type Args = SmallVec<[Value; 4]>;

/// A place in the source: where a macro was used, not where it was defined.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Loc {
    /// An index into [`crate::Module::files`].
    pub file: u16,
    /// The line, from 1. Code with line 0 has no place, and takes that of the call it is inlined at.
    pub line: u32,
    /// The column, from 1.
    pub column: u16,
}

/// The definition of a [`Value`].
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    /// The operands.
    pub args: Args,
    /// Where it comes from.
    pub loc: Loc,
    /// On `Add`, `Sub` and `Mul`: the source promises that the result fits as a signed number. The
    /// operation means the same without it; only checks heed it.
    pub no_wrap: bool,
}

// The derived one would push the operands singly, and passes copy instructions all the time.
impl Clone for Inst {
    fn clone(&self) -> Inst {
        Inst { args: Args::from_slice(&self.args), ..*self }
    }
}

/// A way from one block to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// Where it leads.
    pub to: Block,
    /// The values of that block's parameters.
    pub args: Args,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Edge {
        Edge { to, args: Args::new() }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Terminator {
    /// Goes on elsewhere.
    Jump(Edge),
    /// Takes the first edge if the `bool` is true, else the second.
    Branch(Value, [Edge; 2]),
    /// Takes the edge at the position of the integer among the distinct, zero-extended cases, or
    /// else the one extra edge at the end.
    Switch(Value, Vec<u64>, Vec<Edge>),
    /// Leaves the function, with its result if it has one.
    Return(Option<Value>),
    /// Not yet decided. No reachable block of a finished function ends so.
    #[default]
    Open,
}

impl Terminator {
    /// The edges that leave the block.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, _, edges) => edges,
            Terminator::Return(_) | Terminator::Open => &[],
        }
    }

    /// The edges that leave the block, to change.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, _, edges) => edges,
            Terminator::Return(_) | Terminator::Open => &mut [],
        }
    }

    /// The value that is tested or returned.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch(value, _) | Terminator::Switch(value, ..) => Some(value),
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Open => None,
        }
    }

    /// Every value used, edge arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|e| e.args.iter().copied()))
    }

    /// Replaces every value used.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Terminator::Branch(value, _)
        | Terminator::Switch(value, ..)
        | Terminator::Return(Some(value)) = self
        {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

/// The contents of a [`Block`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlockData {
    /// Values that each edge into the block supplies.
    pub params: Vec<Value>,
    /// The instructions, in order.
    pub insts: Vec<Value>,
    /// How it ends.
    pub term: Terminator,
    /// Whether this heads a loop that the source asks to have unrolled.
    pub unroll: bool,
    /// Whether it is expected to run rarely.
    pub cold: bool,
}

/// The layout of a [`Slot`]. Its contents start undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotData {
    /// Bytes.
    pub size: u64,
    /// A power of two.
    pub align: u64,
}

/// What the source says about inlining a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inline {
    /// Nothing.
    #[default]
    Auto,
    /// `always_inline`
    Always,
    /// `noinline`, which gives way if the function reaches a barrier.
    Never,
}

/// A function. Blocks that cannot be reached and values in no block may linger, and mean nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// The name that it is linked by.
    pub name: String,
    /// Who can see it. An import has only the parameters of its entry block.
    pub linkage: Linkage,
    /// Present if the host can launch it.
    pub kernel: Option<Signature>,
    /// What the source says about inlining it.
    pub inline: Inline,
    /// The type that it returns.
    pub result: Type,
    /// Its blocks, starting with [`Block::ENTRY`].
    pub blocks: Table<Block, BlockData>,
    /// Its values.
    pub values: Table<Value, Inst>,
    /// Its private memory.
    pub slots: Table<Slot, SlotData>,
    /// Makes equal constants one value. A deserialised function starts it afresh.
    #[serde(skip)]
    constants: FxHashMap<(Op, Type), Value>,
}

impl Function {
    /// An internal function with an open entry block.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Function {
        let mut function = Function {
            name: name.into(),
            linkage: Linkage::Internal,
            kernel: None,
            inline: Inline::Auto,
            result,
            blocks: Table::default(),
            values: Table::default(),
            slots: Table::default(),
            constants: FxHashMap::default(),
        };
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self[Block::ENTRY].params
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// Adds an empty, open block.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a parameter to a block. The edges into it are the caller's to extend.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.add_value(Op::Param, ty, &[], Loc::default());
        self[block].params.push(param);
        param
    }

    /// Adds an instruction that is in no block yet.
    pub fn add_value(&mut self, op: Op, ty: Type, args: &[Value], loc: Loc) -> Value {
        self.values.push(Inst { op, ty, args: Args::from_slice(args), loc, no_wrap: false })
    }

    /// The constant with the low bits of `bits` in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Op::Const(bits & ty.scalar.ones()), ty)
    }

    /// The undefined value of a type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Op::Undef, ty)
    }

    /// The one value for an [`Op::Const`] or [`Op::Undef`].
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        let values = &mut self.values;
        *self.constants.entry((op, ty)).or_insert_with(|| {
            values.push(Inst { op, ty, args: Args::new(), loc: Loc::default(), no_wrap: false })
        })
    }

    /// The bits in every lane, if the value is a constant.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The signed number in every lane, if the value is a constant.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_const(value).map(|bits| self.ty(value).scalar.signed(bits))
    }

    /// Whether the value is a constant or undefined, and so belongs to no block.
    #[inline]
    pub fn is_floating(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(_) | Op::Undef)
    }

    /// The bits of each lane, if all are constants. Undefined ones count as zero.
    pub fn constant_lanes(&self, value: Value) -> Option<impl Iterator<Item = u64>> {
        let inst = &self[value];
        let is_listed =
            inst.op == Op::Build && inst.args.iter().all(|&lane| self.is_floating(lane));
        let lane = move |lane| self.as_const(*inst.args.get(lane).unwrap_or(&value)).unwrap_or(0);
        (is_listed || self.is_floating(value)).then(|| (0..usize::from(inst.ty.lanes)).map(lane))
    }

    /// Whether it has [`Function::constant_lanes`].
    pub fn is_constant(&self, value: Value) -> bool {
        self.constant_lanes(value).is_some()
    }

    /// The instructions of all blocks.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// The number of instructions and blocks, as a measure of code size.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|b| b.insts.len() + usize::from(b.term != Terminator::Open)).sum()
    }

    /// Replaces every use of a value, in all blocks.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            for &inst in &block.insts {
                for arg in &mut self.values[inst].args {
                    *arg = map(*arg);
                }
            }
            block.term.map_uses(&mut map);
        }
    }

    /// The block that defines each value; none for constants and for values in no block.
    pub fn homes(&self) -> Table<Value, Option<Block>> {
        let mut homes = self.values.side(None);
        for (block, data) in self.blocks.iter() {
            for &value in data.params.iter().chain(&data.insts) {
                homes[value] = Some(block);
            }
        }
        homes
    }

    /// How often each value is used.
    pub fn use_counts(&self) -> Table<Value, u32> {
        let mut counts = self.values.side(0);
        for block in self.blocks.values() {
            let operands = block.insts.iter().flat_map(|&inst| self[inst].args.iter().copied());
            for used in operands.chain(block.term.uses()) {
                counts[used] += 1;
            }
        }
        counts
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
