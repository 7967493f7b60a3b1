//! Splits logical vectors into registers, whose lanes have the [`sizes`] that suit them.
//!
//! Where an integer is held in wider lanes, their upper bits are arbitrary until it is extended. A
//! mask is converted where it meets lanes of another size.

mod convert;
mod memory;

use ferrocl_abi::target::{Masks, Target};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, Function, Inst, Op, Scalar, Table, Type, Value,
};
use smallvec::smallvec;

use super::arrange::arrange;
use super::sizes;

pub(super) fn split_into_registers(source: &Function, target: Target) -> Function {
    let mut func = Function::new(&source.name, &[], source.result);
    func.slots = source.slots.clone();
    let cfg = Cfg::new(source);
    let mut splitter = Splitter {
        source,
        target,
        b: Builder::new(&mut func, Block::ENTRY),
        pieces: source.values.side(Args::new()),
        mask_bits: sizes::mask_bits(source, &cfg, target),
        extensions: memory::extensions_of_loads(source),
    };
    let mut blocks = source.blocks.side(Block::ENTRY);
    for &block in &cfg.order {
        if block != Block::ENTRY {
            blocks[block] = splitter.b.func.add_block();
        }
        splitter.b.func[blocks[block]].cold = source[block].cold;
        for &param in &source[block].params {
            let (piece, count) = splitter.layout(source.ty(param), splitter.bits_of(param));
            splitter.pieces[param] =
                (0..count).map(|_| splitter.b.func.add_param(blocks[block], piece)).collect();
        }
    }
    for &block in &cfg.order {
        splitter.b.block = blocks[block];
        for &inst in &source[block].insts {
            if splitter.pieces[inst].is_empty() {
                splitter.b.loc = source[inst].loc;
                splitter.pieces[inst] = splitter.split(inst);
            }
        }
        let mut term = source[block].term.clone();
        let mut edges = Vec::new();
        for edge in term.edges_mut() {
            let passed = edge.args.drain(..).zip(&source[edge.to].params);
            let passed = passed.flat_map(|(arg, &to)| splitter.get_as(arg, splitter.bits_of(to)));
            edges.push(passed.collect());
            edge.to = blocks[edge.to];
        }
        term.map_uses(|operand| splitter.get(operand)[0]);
        for (edge, args) in term.edges_mut().iter_mut().zip(edges) {
            edge.args = args;
        }
        splitter.b.terminate(term);
    }
    func
}

struct Splitter<'a> {
    source: &'a Function,
    target: Target,
    b: Builder<'a>,
    pieces: Table<Value, Args>,
    mask_bits: Table<Value, u16>,
    /// For a load of narrow lanes: the cast that is its one use.
    extensions: Table<Value, Option<Value>>,
}

/// Whether all of an operation's values fit a register as they are.
fn works_on_registers(op: Op) -> bool {
    matches!(op, Op::Slot(_) | Op::Index(_) | Op::Shuffle(_) | Op::LookUp | Op::Compress)
        || matches!(op, Op::Atomic(..) | Op::Fence(..) | Op::Prefetch | Op::Call(_) | Op::Host(_))
}

impl Splitter<'_> {
    fn held_bits(&self, ty: Type) -> u16 {
        sizes::held_bits(ty, self.target)
    }

    /// The size of the lanes that a value is made in.
    fn bits_of(&self, value: Value) -> u16 {
        let inst = &self.source[value];
        match inst.op {
            _ if inst.ty.scalar != Scalar::Bool => self.held_bits(inst.ty),
            Op::Cmp(_) => self.held_bits(self.source.ty(inst.args[0])),
            _ => self.mask_bits[value],
        }
    }

    /// The type and number of the pieces that have a type in lanes of so many bits.
    fn layout(&self, ty: Type, bits: u16) -> (Type, u16) {
        let scalar = match ty.scalar {
            Scalar::I8 | Scalar::I16 | Scalar::F16 => Scalar::int(bits.into()),
            Scalar::Ptr(_) if ty.is_vector() => Scalar::I64,
            scalar => scalar,
        };
        let lanes = ty.lanes.min(8 * self.target.register_bytes / bits);
        (Type::new(scalar, lanes), ty.lanes / lanes)
    }

    /// The pieces of a value.
    fn get(&mut self, value: Value) -> Args {
        self.get_as(value, self.bits_of(value))
    }

    /// The pieces of a mask or a narrow integer, in lanes of so many bits.
    fn get_as(&mut self, value: Value, bits: u16) -> Args {
        let inst = &self.source[value];
        let (piece, count) = self.layout(inst.ty, bits);
        if self.source.is_floating(value) {
            return smallvec![self.b.func.intern(inst.op, piece); count.into()];
        }
        self.resize(self.pieces[value].clone(), piece)
    }

    fn split(&mut self, value: Value) -> Args {
        let (inst, bits) = (&self.source[value], self.bits_of(value));
        let (ty, (piece, count)) = (inst.ty, self.layout(inst.ty, bits));
        match (inst.op, &inst.args[..]) {
            (Op::Cast(cast), &[a]) => self.cast(cast, a, ty),
            (Op::Load(mem), &[at, ref mask @ ..]) => self.load(value, mem, at, mask.first()),
            (Op::Store(mem), &[at, data, ref mask @ ..]) => {
                self.store(mem, at, data, mask.first());
                Args::new()
            }
            (Op::Gather(..), _) => self.indexed(inst, ty),
            (Op::Scatter(..), &[_, _, data, ..]) => self.indexed(inst, self.source.ty(data)),
            (Op::Permute, &[a, indices]) => self.permute(a, indices),
            (Op::Splat, &[a]) => smallvec![self.splat(a, piece, bits); count.into()],
            (Op::Build, lanes) => {
                let lanes: Args = lanes.iter().map(|&lane| self.lane(lane, piece)).collect();
                lanes.chunks(piece.lanes.into()).map(|chunk| self.b.build(chunk)).collect()
            }
            (Op::Extract(lane), &[a]) => {
                let pieces = self.get(a);
                let each = self.b.ty(pieces[0]).lanes;
                let scalar = self.extract(pieces[usize::from(lane / each)], lane % each);
                smallvec![self.b.bits(scalar, piece)]
            }
            (Op::Insert(lane), &[a, b]) => {
                let (mut pieces, at) = (self.get(a), usize::from(lane / piece.lanes));
                pieces[at] = self.insert(pieces[at], lane % piece.lanes, b);
                pieces
            }
            (Op::Slice(first), &[a]) => {
                let pieces = self.get_as(a, bits);
                let each = self.b.ty(pieces[0]).lanes;
                let rest = &pieces[usize::from(first / each)..];
                match ty.lanes < each {
                    true => smallvec![self.b.emit(Op::Slice(first % each), piece, &rest[..1])],
                    false => Args::from_slice(&rest[..usize::from(count)]),
                }
            }
            (Op::Concat, parts) => {
                let own = bits.max(self.held_bits(self.source.ty(parts[0])));
                let pieces: Args = parts.iter().flat_map(|&part| self.get_as(part, own)).collect();
                match self.b.ty(pieces[0]).lanes < self.layout(ty, own).0.lanes {
                    true => smallvec![self.b.emit(Op::Concat, piece, &pieces)],
                    false => self.resize(pieces, piece),
                }
            }
            (Op::Any | Op::All, &[mask]) => {
                let join = if inst.op == Op::Any { Binary::Or } else { Binary::And };
                let pieces = self.get(mask);
                let joined = pieces[1..].iter().fold(pieces[0], |a, &b| self.b.binary(join, a, b));
                smallvec![self.b.emit(inst.op, ty, &[joined])]
            }
            (Op::MaskBits, &[mask]) => smallvec![self.mask_bits(mask)],
            (op, _) if op.is_lanewise() || works_on_registers(op) => self.each(inst, bits),
            (op, _) => unreachable!("{op:?} is not in bound IR, or should have been expanded"),
        }
    }

    /// Does an operation on each piece.
    fn each(&mut self, inst: &Inst, bits: u16) -> Args {
        let (piece, count) = self.layout(inst.ty, bits);
        let get = |&arg: &Value| match inst.ty.is_vector() {
            true => self.get_as(arg, bits),
            false => self.get(arg),
        };
        let args: Vec<Args> = inst.args.iter().map(get).collect();
        let operands = |at: usize| args.iter().map(|arg| arg[at]).collect::<Args>();
        (0..count.into()).map(|at| self.b.emit(inst.op, piece, &operands(at))).collect()
    }

    /// A scalar as a lane of a register.
    fn lane(&mut self, value: Value, register: Type) -> Value {
        if self.source.is_floating(value) {
            return self.b.func.intern(self.source[value].op, register.lane());
        }
        let scalar = self.get(value)[0];
        match register.scalar {
            Scalar::I8 | Scalar::I16 => self.unextended(scalar, register.scalar),
            _ => self.b.bits(scalar, register.lane()),
        }
    }

    fn splat(&mut self, a: Value, piece: Type, bits: u16) -> Value {
        if piece.scalar != Scalar::Bool {
            let scalar = self.lane(a, piece);
            return self.b.emit(Op::Splat, piece, &[scalar]);
        }
        let (truth, word) = (self.get(a)[0], bits.max(32));
        let ones = self.b.cast(Cast::SExt, truth, Scalar::int(word.into()));
        let all = self.b.splat(ones, 8 * self.target.register_bytes / word);
        let all = self.b.bits(all, piece.of(Scalar::int(bits.into())));
        self.b.cmp_imm(Cond::LtS, all, 0)
    }

    /// A narrow lane is taken from the word that it lies in.
    fn extract(&mut self, register: Value, lane: u16) -> Value {
        let bits = self.b.ty(register).scalar.bits() as u16;
        if bits >= 32 {
            return self.b.extract(register, lane);
        }
        let words = self.b.bits(register, Type::I32.times(self.target.register_lanes()));
        let word = self.b.extract(words, lane * bits / 32);
        self.b.binary_imm(Binary::ShrU, word, (lane * bits % 32).into())
    }

    fn insert(&mut self, register: Value, lane: u16, value: Value) -> Value {
        let ty = self.b.ty(register);
        let scalar = self.lane(value, ty);
        if ty.scalar.bits() >= 32 {
            return self.b.insert(register, lane, scalar);
        }
        let numbers: Args = (0..ty.lanes).map(|at| self.b.int(ty.lane(), at.into())).collect();
        let (numbers, all) = (self.b.build(&numbers), self.b.splat(scalar, ty.lanes));
        let is_there = self.b.cmp_imm(Cond::Eq, numbers, lane.into());
        self.b.select(is_there, all, register)
    }

    /// The signs of 16-bit lanes are read as those of bytes.
    fn mask_bits(&mut self, mask: Value) -> Value {
        let (mut pieces, lanes) = (self.get(mask), self.source.ty(mask).lanes);
        if self.bits_of(mask) == 16 && self.target.masks() == Masks::Vectors {
            let twice = self.b.ty(pieces[0]).times(self.target.register_bytes);
            pieces.resize(pieces.len().max(2), self.b.func.constant(self.b.ty(pieces[0]), 0));
            pieces = self.resize(pieces, twice);
        } else if self.bits_of(mask) == 64 && lanes >= self.target.register_lanes() {
            pieces = self.get_as(mask, 32);
        }
        let mut all = self.b.int(Type::I32, 0);
        for (index, piece) in pieces.into_iter().enumerate() {
            let bits = self.b.emit(Op::MaskBits, Type::I32, &[piece]);
            let place = index as i64 * i64::from(self.b.ty(piece).lanes);
            let bits = self.b.binary_imm(Binary::Shl, bits, place);
            all = self.b.binary(Binary::Or, all, bits);
        }
        all
    }

    /// Each register of the result takes its lanes from those registers that its indices may name.
    fn permute(&mut self, a: Value, indices: Value) -> Args {
        let (sources, index_pieces) = (self.get(a), self.get(indices));
        let (piece, total) = (self.b.ty(sources[0]), i64::from(self.source.ty(a).lanes));
        let each = i64::from(piece.lanes);
        let looks_up = sources.len() == 2 && self.target.looks_up(32);
        let permute_one = |indices: Value| {
            let lanes = self.b.func.constant_lanes(indices);
            let lanes: Option<Vec<i64>> =
                lanes.map(|all| all.map(|at| at as i64 & (total - 1)).collect());
            let has_both = |lanes: &Vec<i64>| lanes.iter().any(|at| at / each != lanes[0] / each);
            if looks_up && lanes.as_ref().is_none_or(has_both) {
                let [a, b] = [0, 1].map(|at| self.b.bits(sources[at], piece.as_int()));
                let found = self.b.emit(Op::LookUp, piece.as_int(), &[indices, a, b]);
                return self.b.bits(found, piece);
            }
            let mut result = None;
            for (first, &source) in (0..total).step_by(each as usize).zip(&sources) {
                let is_own = |at: &i64| (first..first + each).contains(at);
                let moved = match &lanes {
                    Some(lanes) if !lanes.iter().any(is_own) => continue,
                    Some(lanes) if lanes.iter().copied().eq(first..first + each) => source,
                    // A shuffle within blocks is several times as quick.
                    Some(lanes)
                        if self.target.is_wide()
                            && (0..).zip(lanes).all(|(to, at)| (at - first) >> 2 == to >> 2) =>
                    {
                        let places =
                            lanes.iter().flat_map(|at| 4 * (at - first)..4 * (at - first + 1));
                        let bytes: Vec<_> = places.map(|at| Some((source, at as u16))).collect();
                        let moved = arrange(&mut self.b, self.target, &bytes);
                        self.b.bits(moved, piece)
                    }
                    _ => self.b.emit(Op::Permute, piece, &[source, indices]),
                };
                result = Some(result.map_or(moved, |others| {
                    let wanted = self.b.binary_imm(Binary::And, indices, total - each);
                    let is_wanted = self.b.cmp_imm(Cond::Eq, wanted, first);
                    self.b.select(is_wanted, moved, others)
                }));
            }
            result.expect("each index names some register")
        };
        index_pieces.into_iter().map(permute_one).collect()
    }
}
