//! Runs a kernel on its own vectors where they fill half a register: those of four, or those of eight
//! if they are shorts or the registers have 512 bits.
//!
//! Two neighbouring work-items are interleaved, and such *halves* of theirs share a vector: the first
//! one's is the lower, the second one's the upper. So a `float4` is used as it lies in memory, with no
//! transposing. A half that has no partner, since both work-items share it or they run apart there,
//! stands in both places. Afterwards halves are left only between memory and such vectors.

mod assemble;
mod memory;

use std::mem;

use ferrocl_abi::target::Target;
use ferrocl_ir::{Args, Block, Builder, Cast, Function, Op, Table, Type, Value};
use ferrocl_opt::rewrite;
use rustc_hash::{FxHashMap, FxHashSet};

use self::assemble::{Known, assemble};
use crate::widen::load_pieces;

/// The values of two work-items that stand for one of the source's.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    /// Parameters of one block, or instructions that follow each other.
    pub(crate) values: [Value; 2],
    /// Whether they access memory, and the second does so just after the first.
    pub(crate) is_consecutive: bool,
}

struct Pairing {
    /// The lanes of a half.
    half: u16,
    /// Whether a half fills registers by itself, if its numbers are widened to 32 bits.
    is_whole: bool,
    /// The pairs with halves, by their first values.
    pairs: FxHashMap<Value, Pair>,
    seconds: FxHashSet<Value>,
    /// The vector that holds each half, and its first lane there.
    places: Table<Value, Option<(Value, u16)>>,
    /// The components of loaded halves, which are cheaper to load again than to take out.
    components: FxHashMap<Value, Args>,
    known: Known,
}

/// Puts all vectors of `half` lanes into ones of twice as many, in a function that calls nothing.
pub(crate) fn pair_halves(func: &mut Function, pairs: &[Pair], half: u16, target: Target) {
    let is_half = |ty: Type| ty.lanes == half;
    let has_half = |pair: &&Pair| {
        let inst = &func[pair.values[0]];
        is_half(inst.ty) || (matches!(inst.op, Op::Store(_)) && is_half(func.ty(inst.args[1])))
    };
    let pairs = || pairs.iter().filter(has_half);
    let mut pairing = Pairing {
        half,
        is_whole: half >= target.register_lanes(),
        pairs: pairs().map(|&pair| (pair.values[0], pair)).collect(),
        seconds: pairs().map(|pair| pair.values[1]).collect(),
        places: func.values.side(None),
        components: FxHashMap::default(),
        known: Known::default(),
    };
    let blocks: Vec<Block> = func.blocks.ids().collect();
    let sources: Table<Block, _> = blocks.iter().map(|&it| pairing.join_params(func, it)).collect();
    rewrite(func, |b, value| pairing.join_inst(b, value));
    for block in blocks {
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        for edge in term.edges_mut() {
            let passed = sources[edge.to].iter().map(|places| places.map(|at| edge.args[at]));
            edge.args = passed.map(|args| pairing.both(&mut b, args)).collect();
        }
        b.terminate(term);
    }
}

impl Pairing {
    fn is_half(&self, ty: Type) -> bool {
        ty.lanes == self.half
    }

    fn pair_of(&self, value: Value) -> Pair {
        let alone = Pair { values: [value; 2], is_consecutive: false };
        self.pairs.get(&value).copied().unwrap_or(alone)
    }

    fn place(&mut self, [first, second]: [Value; 2], vector: Value) {
        self.places[second] = Some((vector, self.half));
        self.places[first] = Some((vector, 0));
        self.known.doubled.extend((first == second).then_some(vector));
    }

    /// Gives, for each of the block's new parameters, the positions of the old ones that it holds.
    fn join_params(&mut self, func: &mut Function, block: Block) -> Vec<[usize; 2]> {
        let (old, mut sources) = (mem::take(&mut func[block].params), Vec::new());
        let positions: FxHashMap<Value, usize> = old.iter().copied().zip(0..).collect();
        for &param in &old {
            let (values, ty) = (self.pair_of(param).values, func.ty(param));
            if self.seconds.contains(&param) {
                continue;
            } else if self.is_half(ty) && block != Block::ENTRY {
                self.place(values, func.add_param(block, ty.times(2 * self.half)));
            } else {
                func[block].params.push(param);
            }
            sources.push(values.map(|value| positions[&value]));
        }
        sources
    }

    /// No value is replaced, as the second of a pair is read ahead of its turn. A half's instruction is
    /// dropped, and its value stays behind as a key to `places`.
    fn join_inst(&mut self, b: &mut Builder<'_>, value: Value) -> Option<Value> {
        if self.seconds.contains(&value) {
            return Some(value);
        }
        let Pair { values, is_consecutive } = self.pair_of(value);
        let inst = b.func[value].clone();
        let both = 2 * self.half;
        let other = b.func[values[1]].args.clone();
        let operands = |at: usize| [inst.args[at], other[at]];
        let vector = match inst.op {
            Op::Store(mem) if self.is_half(b.ty(inst.args[1])) => {
                let data = self.both(b, operands(1));
                memory::store(b, mem, operands(0), is_consecutive, data, self.is_whole);
                return Some(value);
            }
            Op::Extract(lane) if let Some((vector, first)) = self.place_of(inst.args[0]) => {
                let loaded = self.components.get(&inst.args[0]).map(|all| all[usize::from(lane)]);
                (b.func[value].op, b.func[value].args[0]) = match loaded {
                    Some(loaded) => (Op::Cast(Cast::Bits), loaded),
                    None => (Op::Extract(first + lane), vector),
                };
                if !self.known.doubled.contains(&vector) {
                    self.known.lanes.insert(value, (vector, first + lane));
                }
                return None;
            }
            Op::Splat
                if inst.ty.lanes == both && matches!(b.func[inst.args[0]].op, Op::Extract(_)) =>
            {
                let spread = assemble(b, &vec![inst.args[0]; both.into()], &self.known);
                (b.func[value].op, b.func[value].args[0]) = (Op::Cast(Cast::Bits), spread);
                return None;
            }
            Op::Build if inst.ty.lanes.is_multiple_of(both) => {
                let chunks = inst.args.chunks(both.into());
                let parts: Args = chunks.map(|lanes| assemble(b, lanes, &self.known)).collect();
                let op = if parts.len() == 1 { Op::Cast(Cast::Bits) } else { Op::Concat };
                (b.func[value].op, b.func[value].args) = (op, parts);
                return None;
            }
            _ if !self.is_half(inst.ty) => return None,
            Op::Load(mem) => {
                for (half, place) in values.into_iter().zip(operands(0)).filter(|_| !mem.volatile) {
                    let load = || load_pieces(b, mem, place, inst.ty.lane(), self.half.into());
                    self.components.entry(half).or_insert_with(load);
                }
                memory::load(b, mem, operands(0), is_consecutive, inst.ty, self.is_whole)
            }
            Op::Build | Op::Splat | Op::Insert(_) => self.assembled(b, values),
            Op::Select if !b.ty(inst.args[0]).is_vector() => {
                let condition = match operands(0) {
                    [first, second] if first == second => first,
                    truths => {
                        let lanes = truths.map(|truth| vec![truth; self.half.into()]);
                        assemble(b, &lanes.concat(), &self.known)
                    }
                };
                let [yes, no] = [1, 2].map(|at| self.both(b, operands(at)));
                b.select(condition, yes, no)
            }
            op if op.is_lanewise() => {
                let args: Args = (0..other.len()).map(|at| self.both(b, operands(at))).collect();
                b.emit(op, inst.ty.times(both), &args)
            }
            op => unreachable!("{op:?} gives no half in a scalarised function without calls"),
        };
        self.place(values, vector);
        Some(value)
    }

    fn place_of(&self, value: Value) -> Option<(Value, u16)> {
        self.places.get(value).copied().flatten()
    }

    /// A vector of two halves. Any other value is its own pair.
    fn both(&self, b: &mut Builder<'_>, halves: [Value; 2]) -> Value {
        match halves.map(|half| self.place_of(half)) {
            _ if !self.is_half(b.ty(halves[0])) => halves[0],
            [Some((vector, 0)), Some((other, at))]
                if vector == other && (at == self.half || self.known.doubled.contains(&vector)) =>
            {
                vector
            }
            _ => self.assembled(b, halves),
        }
    }

    fn assembled(&self, b: &mut Builder<'_>, halves: [Value; 2]) -> Value {
        let lanes = (0..2 * self.half)
            .map(|at| self.component(b, halves[usize::from(at / self.half)], at % self.half));
        let lanes: Args = lanes.collect();
        assemble(b, &lanes, &self.known)
    }

    fn component(&self, b: &mut Builder<'_>, half: Value, lane: u16) -> Value {
        match (self.place_of(half), b.func[half].op) {
            (Some((vector, first)), _) => b.extract(vector, first + lane),
            (None, Op::Insert(at)) if at == lane => b.func[half].args[1],
            (None, Op::Insert(_)) => self.component(b, b.func[half].args[0], lane),
            (None, _) => b.extract(half, lane),
        }
    }
}
