//! Splits logical vectors into registers, and holds narrow integers in 32 bits.
//!
//! The upper bits of a narrow integer are arbitrary until it is extended. A mask has lanes as wide
//! as the values that were compared, and is converted where it meets others.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, Function, Half, Inst, Mem, Op, Scalar, Table, Type,
    Value, eval,
};
use smallvec::smallvec;

use super::Target;

pub(super) fn split_into_registers(source: &Function, target: Target) -> Function {
    let mut func = Function::new(&source.name, &[], source.result);
    func.slots = source.slots.clone();
    let order = Cfg::new(source).order;
    let mut splitter = Splitter {
        source,
        register_bits: target.register_bytes * 8,
        b: Builder::new(&mut func, Block::ENTRY),
        pieces: source.values.side(Args::new()),
    };
    let mut blocks = source.blocks.side(Block::ENTRY);
    for &block in &order {
        if block != Block::ENTRY {
            blocks[block] = splitter.b.func.add_block();
        }
        splitter.b.func[blocks[block]].cold = source[block].cold;
        for &param in &source[block].params {
            let (piece, count) = splitter.layout(source.ty(param), 32);
            splitter.pieces[param] =
                (0..count).map(|_| splitter.b.func.add_param(blocks[block], piece)).collect();
        }
    }
    for &block in &order {
        splitter.b.block = blocks[block];
        for &inst in &source[block].insts {
            splitter.b.loc = source[inst].loc;
            splitter.pieces[inst] = splitter.split(&source[inst]);
        }
        let mut term = source[block].term.clone();
        let mut edges = Vec::new();
        for edge in term.edges_mut() {
            edge.to = blocks[edge.to];
            edges.push(edge.args.drain(..).flat_map(|arg| splitter.get(arg, 32)).collect());
        }
        term.map_uses(|operand| splitter.get(operand, 32)[0]);
        for (edge, args) in term.edges_mut().iter_mut().zip(edges) {
            edge.args = args;
        }
        splitter.b.terminate(term);
    }
    func
}

struct Splitter<'a> {
    source: &'a Function,
    register_bits: u16,
    b: Builder<'a>,
    pieces: Table<Value, Args>,
}

/// Whether all of an operation's values fit a register as they are.
fn works_on_registers(op: Op) -> bool {
    matches!(op, Op::Slot(_) | Op::Index(_) | Op::Shuffle(_))
        || matches!(op, Op::Atomic(..) | Op::Fence(..) | Op::Call(_) | Op::Host(_))
}

/// The width of the lanes that hold a number.
fn held_bits(ty: Type) -> u16 {
    ty.scalar.bits().max(32) as u16
}

impl Splitter<'_> {
    /// The type and number of a value's pieces, a mask having lanes of `mask_bits`.
    fn layout(&self, ty: Type, mask_bits: u16) -> (Type, u16) {
        let (scalar, bits) = match ty.scalar {
            Scalar::Bool => (Scalar::Bool, mask_bits),
            Scalar::I8 | Scalar::I16 | Scalar::F16 => (Scalar::I32, 32),
            Scalar::Ptr(_) if ty.is_vector() => (Scalar::I64, 64),
            scalar => (scalar, held_bits(ty)),
        };
        let lanes = ty.lanes.min(self.register_bits / bits);
        (Type::new(scalar, lanes), ty.lanes / lanes)
    }

    /// The width of the lanes that a mask has now.
    fn mask_bits(&self, mask: Value) -> Option<u16> {
        self.pieces[mask].first().map(|&piece| self.register_bits / self.b.ty(piece).lanes)
    }

    /// The pieces of a value, with lanes of `mask_bits` if it is a mask.
    fn get(&mut self, value: Value, mask_bits: u16) -> Args {
        let inst = &self.source[value];
        let (piece, count) = self.layout(inst.ty, mask_bits);
        if self.source.is_floating(value) {
            return smallvec![self.b.func.intern(inst.op, piece); count.into()];
        }
        let pieces = self.pieces[value].clone();
        match pieces.len().cmp(&count.into()) {
            std::cmp::Ordering::Equal => pieces,
            std::cmp::Ordering::Less => self.widen(Cast::SExt, piece, &pieces),
            std::cmp::Ordering::Greater => self.narrow(Cast::Trunc, piece, &pieces),
        }
    }

    fn widen(&mut self, cast: Cast, to: Type, pieces: &[Value]) -> Args {
        let halves = pieces.iter().flat_map(|&piece| [(piece, Half::Low), (piece, Half::High)]);
        halves
            .map(|(piece, half)| {
                let op = Op::Widen(cast, half);
                self.fold(cast, to, piece).unwrap_or_else(|| self.b.emit(op, to, &[piece]))
            })
            .collect()
    }

    /// The cast of a constant.
    fn fold(&mut self, cast: Cast, to: Type, value: Value) -> Option<Value> {
        let bits = [self.b.func.as_const(value)?];
        let bits = eval::lane(Op::Cast(cast), self.b.ty(value).scalar, to.scalar, &bits)?;
        Some(self.b.func.constant(to, bits))
    }

    fn narrow(&mut self, cast: Cast, to: Type, pieces: &[Value]) -> Args {
        pieces.chunks(2).map(|pair| self.b.emit(Op::Narrow(cast), to, pair)).collect()
    }

    fn split(&mut self, inst: &Inst) -> Args {
        let ty = inst.ty;
        let piece = self.layout(ty, 32).0;
        match (inst.op, &inst.args[..]) {
            (Op::Cast(cast), &[a]) => self.cast(cast, a, ty),
            (Op::Load(mem), &[at, ref mask @ ..]) => self.load(mem, ty, at, mask.first()),
            (Op::Store(mem), &[at, data, ref mask @ ..]) => {
                self.store(mem, at, data, mask.first());
                Args::new()
            }
            (Op::Gather(..), &[base, index, ref mask @ ..]) => {
                self.gather(inst, base, index, mask.first())
            }
            (Op::Permute, &[a, indices]) => self.permute(a, indices),
            (Op::Splat, &[a]) => {
                let scalar = self.lane(a);
                smallvec![self.b.emit(Op::Splat, piece, &[scalar]); (ty.lanes / piece.lanes).into()]
            }
            (Op::Build, lanes) => {
                let lanes: Args = lanes.iter().map(|&lane| self.lane(lane)).collect();
                lanes.chunks(piece.lanes.into()).map(|chunk| self.b.build(chunk)).collect()
            }
            (Op::Extract(lane), &[a]) => {
                let (pieces, each) = (self.get(a, 32), self.layout(self.source.ty(a), 32).0.lanes);
                let scalar = self.b.extract(pieces[usize::from(lane / each)], lane % each);
                smallvec![self.b.bits(scalar, piece)]
            }
            (Op::Insert(lane), &[a, b]) => {
                let (mut pieces, scalar, at) =
                    (self.get(a, 32), self.lane(b), usize::from(lane / piece.lanes));
                pieces[at] = self.b.insert(pieces[at], lane % piece.lanes, scalar);
                pieces
            }
            (Op::Slice(first), &[a]) => {
                let (pieces, each) = (self.get(a, 32), self.layout(self.source.ty(a), 32).0.lanes);
                let rest = &pieces[usize::from(first / each)..];
                match ty.lanes < each {
                    true => smallvec![self.b.emit(Op::Slice(first % each), piece, &rest[..1])],
                    false => Args::from_slice(&rest[..usize::from(ty.lanes / each)]),
                }
            }
            (Op::Concat, parts) => {
                let pieces: Args = parts.iter().flat_map(|&part| self.get(part, 32)).collect();
                match self.b.ty(pieces[0]) == piece {
                    true => pieces,
                    false => smallvec![self.b.emit(Op::Concat, piece, &pieces)],
                }
            }
            (Op::Any | Op::All, &[mask]) => {
                let join = if inst.op == Op::Any { Binary::Or } else { Binary::And };
                let pieces = self.get(mask, self.mask_bits(mask).unwrap_or(32));
                let joined = pieces[1..].iter().fold(pieces[0], |a, &b| self.b.binary(join, a, b));
                smallvec![self.b.emit(inst.op, ty, &[joined])]
            }
            (Op::MaskBits, &[mask]) => {
                let mut all = self.b.int(ty, 0);
                for (index, piece) in self.get(mask, 32).into_iter().enumerate() {
                    let bits = self.b.emit(Op::MaskBits, ty, &[piece]);
                    let place = index as i64 * i64::from(self.b.ty(piece).lanes);
                    let bits = self.b.binary_imm(Binary::Shl, bits, place);
                    all = self.b.binary(Binary::Or, all, bits);
                }
                smallvec![all]
            }
            (op, args) if op.is_lanewise() || works_on_registers(op) => {
                let numbers = args
                    .iter()
                    .map(|&arg| self.source.ty(arg))
                    .find(|ty| ty.scalar != Scalar::Bool);
                let masks =
                    args.iter().filter(|_| ty.is_vector()).filter_map(|&arg| self.mask_bits(arg));
                let mask_bits = numbers.map(held_bits).or_else(|| masks.min()).unwrap_or(32);
                let (piece, count) = self.layout(ty, mask_bits);
                let args: Vec<Args> = args.iter().map(|&arg| self.get(arg, mask_bits)).collect();
                (0..usize::from(count))
                    .map(|at| {
                        self.b.emit(op, piece, &args.iter().map(|arg| arg[at]).collect::<Args>())
                    })
                    .collect()
            }
            (op, _) => unreachable!("{op:?} is not in bound IR, or should have been expanded"),
        }
    }

    /// A scalar as a vector's lane.
    fn lane(&mut self, value: Value) -> Value {
        let scalar = self.get(value, 32)[0];
        if self.b.ty(scalar).scalar.space().is_some() {
            self.b.bits(scalar, Type::I64)
        } else {
            scalar
        }
    }

    fn cast(&mut self, cast: Cast, a: Value, ty: Type) -> Args {
        let (from, to) = (self.source.ty(a), self.layout(ty, 32).0);
        let mut pieces = self.get(a, held_bits(ty));
        let cast = match (cast, from.scalar, ty.scalar) {
            (Cast::FloatResize, Scalar::F16, _) => Cast::FromHalf,
            (Cast::FloatResize, _, Scalar::F16) => Cast::ToHalf,
            _ => cast,
        };
        if matches!(cast, Cast::ZExt | Cast::SExt)
            && matches!(from.scalar, Scalar::I8 | Scalar::I16)
        {
            for piece in &mut pieces {
                *piece = self.extend_in_place(cast, from.scalar, *piece);
            }
        }
        match self.b.ty(pieces[0]).lanes.cmp(&to.lanes) {
            std::cmp::Ordering::Equal => {
                pieces.iter().map(|&piece| self.b.cast(cast, piece, to.scalar)).collect()
            }
            std::cmp::Ordering::Greater => self.widen(cast, to, &pieces),
            std::cmp::Ordering::Less => self.narrow(cast, to, &pieces),
        }
    }

    /// Each register of the result takes its lanes from those registers that its indices may name.
    fn permute(&mut self, a: Value, indices: Value) -> Args {
        let (sources, index_pieces) = (self.get(a, 32), self.get(indices, 32));
        let (piece, total) = (self.b.ty(sources[0]), i64::from(self.source.ty(a).lanes));
        let each = i64::from(piece.lanes);
        let permute_one = |indices: Value| {
            let lanes = self.b.func.constant_lanes(indices);
            let lanes: Option<Vec<i64>> =
                lanes.map(|all| all.map(|at| at as i64 & (total - 1)).collect());
            let mut result = None;
            for (first, &source) in (0..total).step_by(each as usize).zip(&sources) {
                let is_own = |at: &i64| (first..first + each).contains(at);
                let moved = match &lanes {
                    Some(lanes) if !lanes.iter().any(is_own) => continue,
                    Some(lanes) if lanes.iter().copied().eq(first..first + each) => source,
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

    /// Gives a narrow integer its proper upper bits.
    fn extend_in_place(&mut self, cast: Cast, from: Scalar, piece: Value) -> Value {
        if let Some(bits) = self.b.func.as_const(piece) {
            let value =
                if cast == Cast::SExt { from.signed(bits) as u64 } else { bits & from.ones() };
            return self.b.func.constant(self.b.ty(piece), value);
        }
        let inst = &self.b.func[piece];
        if inst.op == Op::Cast(Cast::ZExt) && self.b.ty(inst.args[0]).scalar == from {
            return self.b.cast(cast, inst.args[0], Scalar::I32);
        }
        if cast == Cast::ZExt {
            return self.b.binary_imm(Binary::And, piece, from.ones() as i64);
        }
        let spare = 32 - i64::from(from.bits());
        let raised = self.b.binary_imm(Binary::Shl, piece, spare);
        self.b.binary_imm(Binary::ShrS, raised, spare)
    }

    /// Each piece's address and mask, and the type that it has in memory.
    fn places(
        &mut self,
        ty: Type,
        at: Value,
        mask: Option<&Value>,
    ) -> (Type, Vec<(Value, Option<Value>)>) {
        let (piece, count) = self.layout(ty, 32);
        let stored = if ty.scalar.bits() < 32 { ty.as_int().times(piece.lanes) } else { piece };
        let (at, masks) = (self.get(at, 32)[0], mask.map(|&mask| self.get(mask, held_bits(ty))));
        let place = |index: usize| {
            (
                self.b.offset(at, index as i64 * stored.bytes() as i64),
                masks.as_ref().map(|masks| masks[index]),
            )
        };
        (stored, (0..count.into()).map(place).collect())
    }

    fn load(&mut self, mem: Mem, ty: Type, at: Value, mask: Option<&Value>) -> Args {
        let (held, (stored, places)) = (self.layout(ty, 32).0, self.places(ty, at, mask));
        (places.into_iter())
            .map(|(at, mask)| {
                let args: Args = [at].into_iter().chain(mask).collect();
                let loaded = self.b.emit(Op::Load(mem), stored, &args);
                self.b.cast(Cast::ZExt, loaded, held.scalar)
            })
            .collect()
    }

    fn store(&mut self, mem: Mem, at: Value, data: Value, mask: Option<&Value>) {
        let (stored, places) = self.places(self.source.ty(data), at, mask);
        for ((at, mask), piece) in places.into_iter().zip(self.get(data, 32)) {
            let piece = self.b.cast(Cast::Trunc, piece, stored.scalar);
            let args: Args = [at, piece].into_iter().chain(mask).collect();
            self.b.emit(Op::Store(mem), Type::VOID, &args);
        }
    }

    fn gather(&mut self, inst: &Inst, base: Value, index: Value, mask: Option<&Value>) -> Args {
        let (base, mut indices) = (self.get(base, 32)[0], self.get(index, 32));
        let (piece, index_bits) = (self.layout(inst.ty, 32).0, held_bits(self.source.ty(index)));
        if index_bits < held_bits(inst.ty) {
            indices = self.widen(Cast::SExt, piece.of(Scalar::I64), &indices);
        }
        let masks = mask.map(|&mask| self.get(mask, held_bits(inst.ty)));
        let gather = |(at, index): (usize, Value)| {
            let args: Args =
                [base, index].into_iter().chain(masks.as_ref().map(|masks| masks[at])).collect();
            self.b.emit(inst.op, piece, &args)
        };
        indices.into_iter().enumerate().map(gather).collect()
    }
}
