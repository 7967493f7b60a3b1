//! Makes vectors from scalars and blocks of 16 bytes, and takes them apart.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Cast, Op, Scalar, Shuffle, Type, Value};
use regalloc2::{Operand, VReg};
use smallvec::{SmallVec, smallvec};

use super::operands::by_width;
use super::{Operation, Selector};
use crate::family::Family;
use crate::machine::Arg::{self, Any, Immediate, Memory, Merging, Update, Use};
use crate::machine::Size::{Dword, Xmm};
use crate::table;

/// What takes 16 or 32 bytes out of a register.
pub(super) fn extraction(part: Type) -> Family {
    if part.bytes() == 16 { table::EXTRACT_BLOCK } else { table::EXTRACT_TWO_BLOCKS }
}

impl Selector<'_> {
    pub(super) fn rearrange(&mut self, value: Value) {
        let (inst, mut result) = (&self.func[value], self.def(value));
        let (ty, from) = (inst.ty, self.func.ty(inst.args[0]));
        let (family, args): Operation = match (inst.op, &inst.args[..]) {
            (Op::Splat, &[a])
                if self.func[a].op == Op::Cast(Cast::FromHalf) && self.is_foldable(a) =>
            {
                self.spread_half(self.func[a].args[0])
            }
            (Op::Splat, &[a]) => self.broadcast(a),
            (Op::Build, lanes) => match self.as_permutation(ty, lanes) {
                Some((sources, order)) => {
                    let words = by_width(ty, 1, 2);
                    let order = self.words(|at| order[at / words] * words + at % words);
                    if let [a, b] = sources[..] {
                        result = Update(self.result(value), order, self.whole());
                        (table::PERMUTE_TWO[2], smallvec![self.used(a), self.used(b)])
                    } else {
                        let source = self.used(sources[0]);
                        self.permute_words(order, source)
                    }
                }
                None => {
                    let each = 16 / ty.scalar.bytes() as usize;
                    let last = lanes.iter().rposition(|&it| self.func[it].op != Op::Undef);
                    let blocks = lanes[..=last.unwrap_or(0)].chunks(each);
                    let blocks: Vec<_> = blocks.map(|it| self.build(ty, it)).collect();
                    if let [only] = blocks[..] {
                        let operands =
                            [Operand::reg_reuse_def(self.result(value), 1), Operand::reg_use(only)];
                        return self.group(&operands, []);
                    }
                    self.concat(blocks[0], blocks[1..].iter().map(|&it| Any(it, Xmm)).collect())
                }
            },
            (Op::LookUp, [_, _]) => self.operation(value),
            (Op::LookUp, &[indices, a, b]) => {
                let (families, lost, kept) = match self.dies_here(a) && !self.dies_here(indices) {
                    true => (table::PERMUTE_INTO, a, indices),
                    false => (table::PERMUTE_TWO, indices, a),
                };
                result = Update(self.result(value), self.register(lost), self.whole());
                (self.by_lane(families, ty), self.two_operands(kept, b, false))
            }
            (Op::Compress, &[a, mask]) => {
                (table::COMPRESS, smallvec![self.used(a), Arg::Zeroing(self.register(mask))])
            }
            (Op::Extract(lane), &[a]) => {
                let each = 16 / ty.scalar.bytes() as u16;
                let family = match ty.scalar.is_float() {
                    true => table::EXTRACT_FLOAT[by_width(ty, 0, 1)],
                    false => self.by_lane(table::EXTRACT, ty),
                };
                (family, smallvec![self.block(a, lane / each), Immediate((lane % each).into())])
            }
            (Op::Insert(lane), &[a, b]) if self.has_bit_masks() => {
                let (family, mut args) = self.broadcast(b);
                args.push(Merging(self.constant_bits(1 << lane)));
                result = Update(self.result(value), self.register(a), self.whole());
                (family, args)
            }
            (Op::Insert(lane), &[a, b]) => {
                let (family, args) = self.broadcast(b);
                let (a, all) = (self.used(a), self.temporary(family, self.whole(), &args));
                (self.by_lane(table::BLEND_FIXED, ty), smallvec![a, all, Immediate(1 << lane)])
            }
            (Op::Slice(first), &[a]) => {
                (extraction(ty), smallvec![self.used(a), Immediate((first / ty.lanes).into())])
            }
            (Op::Concat, &[first, ref rest @ ..])
                if rest.iter().all(|&it| it == first) && self.is_repeatable_load(first) =>
            {
                let family = if from.bytes() == 16 {
                    table::BROADCAST_BLOCK
                } else {
                    table::BROADCAST_TWO_BLOCKS
                };
                (family, smallvec![Memory(self.address(self.func[first].args[0]))])
            }
            (Op::Concat, &[low, high]) => {
                let (low, high) = (Use(self.register(low), self.whole()), self.any(high));
                self.join(low, high)
            }
            (Op::Concat, &[first, ref rest @ ..]) => {
                let first = self.register(first);
                let rest = rest.iter().map(|&block| self.any(block)).collect();
                self.concat(first, rest)
            }
            (Op::MaskBits, &[a]) if self.has_bit_masks() => self.read_bits(a),
            (Op::MaskBits, &[a]) => (self.by_lane(table::SIGNS, from), smallvec![self.used(a)]),
            (op, _) => illegal((op, ty)),
        };
        self.define(family, result, &args);
    }

    /// 16 bytes of a register.
    pub(super) fn block(&mut self, vector: Value, number: u16) -> Arg {
        if number == 0 {
            return Use(self.register(vector), Xmm);
        }
        let args = [self.used(vector), Immediate(number.into())];
        self.temporary(table::EXTRACT_BLOCK, Xmm, &args)
    }

    fn concat(&mut self, first: VReg, rest: SmallVec<[Arg; 4]>) -> Operation {
        let mut args = smallvec![Use(first, self.whole()), rest[0], Immediate(1)];
        for (number, &block) in (2..).zip(&rest[1..]) {
            let so_far = self.temporary(table::INSERT_BLOCK, self.whole(), &args);
            args = smallvec![so_far, block, Immediate(number)];
        }
        (table::INSERT_BLOCK, args)
    }

    /// A register whose 32-bit lanes are `lane(0)`, `lane(1)`, ...
    pub(super) fn words(&mut self, lane: impl Fn(usize) -> usize) -> VReg {
        let constant = Memory(self.pool.constant(4, |at| lane(at) as u64));
        self.compute(table::LOAD, self.whole(), &[constant])
    }

    pub(super) fn permute_words(&self, indices: VReg, source: Arg) -> Operation {
        (table::PERMUTE_ONE[2], smallvec![Use(indices, self.whole()), source])
    }

    /// A scalar in memory, or in the first lane of a vector register.
    pub(super) fn first_lane(&mut self, scalar: Value) -> Arg {
        let ty = self.func.ty(scalar);
        match self.any(scalar) {
            general @ Any(..) if !ty.scalar.is_float() => {
                self.temporary(table::FROM_GENERAL[by_width(ty, 0, 1)], Xmm, &[general])
            }
            operand => operand,
        }
    }

    fn broadcast(&mut self, scalar: Value) -> Operation {
        let ty = self.func.ty(scalar);
        match self.has_bit_masks() && !ty.scalar.is_float() && !self.is_in_memory(scalar) {
            true => (self.by_lane(table::BROADCAST_GENERAL, ty), smallvec![self.used(scalar)]),
            false => (self.by_lane(table::BROADCAST, ty), smallvec![self.first_lane(scalar)]),
        }
    }

    /// The vectors that all lanes are taken from, if one instruction can, and from where in them.
    fn as_permutation(&self, ty: Type, lanes: &[Value]) -> Option<(Vec<Value>, Vec<usize>)> {
        let most = if self.has_bit_masks() { 2 } else { 1 };
        let mut sources = Vec::new();
        let position = |&lane: &Value| {
            let (Op::Extract(from), &[source]) = (self.func[lane].op, &self.func[lane].args[..])
            else {
                return None;
            };
            sources.extend((!sources.contains(&source)).then_some(source));
            let which = sources.iter().position(|&it| it == source)?;
            (which < most && self.func.ty(source) == ty && ty.scalar.bits() >= 32)
                .then_some(which * lanes.len() + usize::from(from))
        };
        let order = lanes.iter().map(position).collect::<Option<_>>()?;
        Some((sources, order))
    }

    /// One block of a vector.
    fn build(&mut self, ty: Type, lanes: &[Value]) -> VReg {
        let (mut vector, done) = match ty.scalar.bits() < 32 {
            true => (self.zero(), 0),
            false => match self.first_lane(lanes[0]) {
                Use(register, _) | Any(register, _) => (register, 1),
                memory => {
                    (self.compute(table::FROM_GENERAL[by_width(ty, 0, 1)], Xmm, &[memory]), 1)
                }
            },
        };
        for (position, &lane) in (0..).zip(lanes).skip(done) {
            let so_far = Use(vector, Xmm);
            let size = if ty.scalar.bits() < 32 { Dword } else { self.size(ty.lane()) };
            let (family, args): Operation = match (ty.scalar, self.any_as(lane, size)) {
                (Scalar::F32, operand) => {
                    (table::INSERT_FLOAT, smallvec![so_far, operand, Immediate(position << 4)])
                }
                (Scalar::F64, operand @ Any(..)) => {
                    let zip = table::vector(Op::Shuffle(Shuffle::ZipLow), ty.scalar);
                    (zip.unwrap_or_else(|| illegal(ty)), smallvec![so_far, operand])
                }
                (_, operand) => (
                    self.by_lane(table::INSERT, ty),
                    smallvec![so_far, operand, Immediate(position)],
                ),
            };
            vector = self.compute(family, Xmm, &args);
        }
        vector
    }
}
