//! Widens what the lanes must do one after another: atomics and calls to the driver.

use ferrocl_ir::{
    Args, AtomicOp, Binary, Builder, Cond, Op, Order, Scalar, Scope, Type, Unary, Value,
};
use ferrocl_opt::{LaneBuffer, for_each_set_bit};
use smallvec::smallvec;

use super::address::Address;
use super::update::{Update, read_unshared};
use super::{Widener, is_scratch};
use crate::shape::Shape;

impl Widener<'_> {
    pub(super) fn atomic(
        &mut self,
        value: Value,
        op: AtomicOp,
        order: Order,
        scope: Scope,
    ) -> Args {
        let inst = &self.source[value];
        let (pointer, operands) = (inst.args[0], &inst.args[1..]);
        let is_unshared = is_scratch(self.source.ty(pointer));
        let ty = operands.first().map_or(inst.ty, |&operand| self.source.ty(operand));
        let update = Update { op, order, scope, ty };
        let tally =
            self.deferred.filter(|(_, additions)| additions.contains(&value)).map(|it| it.0);
        let perform = |b: &mut Builder<'_>, args: &[Value]| match is_unshared {
            _ if let Some(tally) = tally => {
                let amount =
                    b.binary_imm(Binary::Mul, args[1], if op == AtomicOp::Sub { -1 } else { 1 });
                tally.add(b, args[0], amount)
            }
            _ if update.is_needed() => update.once(b, args[0], &args[1..]),
            true => plain_atomic(b, op, inst.ty, args),
            false => b.emit(inst.op, inst.ty, args),
        };
        let address = self.address(pointer, None);
        let same_operands = operands.iter().all(|&operand| self.shape(operand) == Shape::Uniform);
        let is_used = self.use_counts[value] > 0;
        if let (Address::Uniform(at), true) = (address, ty.scalar.is_float() && self.width > 1) {
            let operands = self.vector(operands[0]);
            return smallvec![update.for_all_lanes(&mut self.b, at, operands, self.mask)];
        }
        if let (Address::Uniform(at), true) = (address, same_operands) {
            let args: Args =
                [at].into_iter().chain(operands.iter().map(|&x| self.scalar(x))).collect();
            match op {
                _ if self.width == 1 => return smallvec![perform(&mut self.b, &args)],
                AtomicOp::Add | AtomicOp::Sub => {
                    let (count, before) = self.count_lanes(inst.ty.scalar);
                    let total = self.b.binary(Binary::Mul, args[1], count);
                    let old = perform(&mut self.b, &[at, total]);
                    let [old, step] = [old, args[1]].map(|x| self.b.splat(x, self.width));
                    let earlier = self.b.binary(Binary::Mul, step, before);
                    let toward = if op == AtomicOp::Add { Binary::Add } else { Binary::Sub };
                    return smallvec![self.b.binary(toward, old, earlier)];
                }
                // Doing any of the others twice is the same as doing it once.
                _ if op == AtomicOp::Load || (!is_used && op != AtomicOp::Xor) => {
                    let old = perform(&mut self.b, &args);
                    return is_used.then(|| self.b.splat(old, self.width)).into_iter().collect();
                }
                _ => {}
            }
        }

        if let (Address::Uniform(at), Some(arithmetic)) = (address, op.arithmetic())
            && self.width > 1
        {
            // The lanes' operands are combined, and applied in one operation.
            let combining = if op == AtomicOp::Sub { Binary::Add } else { arithmetic };
            let operands = self.vector(operands[0]);
            if !is_used {
                let total = self.reduce(combining, self.width, operands);
                perform(&mut self.b, &[at, total]);
                return Args::new();
            }
            let scanned = self.scan(combining, operands);
            let total = self.b.extract(scanned, self.width - 1);
            let old = perform(&mut self.b, &[at, total]);
            let (old, earlier) =
                (self.b.splat(old, self.width), self.exclusive(combining, scanned));
            return smallvec![self.b.binary(arithmetic, old, earlier)];
        }

        let (base, index, scale) = self.indexed(address, 0);
        let mut inputs: Args = smallvec![index];
        inputs.extend(operands.iter().map(|&operand| self.natural(operand)));
        let result = if is_used { inst.ty } else { Type::VOID };
        self.serialise(&inputs, result, |b, lane| {
            let index = b.resize(lane[0], Scalar::I64, true);
            let mut args = Args::from_slice(lane);
            args[0] = b.index(base, index, scale);
            perform(b, &args)
        })
    }

    pub(super) fn prefetch(&mut self, pointer: Value) -> Args {
        let hint = |b: &mut Builder<'_>, at: Value| b.emit(Op::Prefetch, Type::VOID, &[at]);
        match self.address(pointer, None) {
            Address::Uniform(at) | Address::Consecutive(at) => smallvec![hint(&mut self.b, at)],
            Address::Indexed { base, index, scale } => {
                self.serialise(&[index], Type::VOID, |b, lane| {
                    let index = b.resize(lane[0], Scalar::I64, true);
                    let at = b.index(base, index, scale);
                    hint(b, at)
                })
            }
        }
    }

    /// Emits an instruction once for each live lane.
    pub(super) fn for_each_lane(&mut self, op: Op, ty: Type, args: &[Value]) -> Args {
        let inputs: Args = args.iter().map(|&arg| self.natural(arg)).collect();
        if self.width == 1 {
            return smallvec![self.b.emit(op, ty, &inputs)];
        }
        self.serialise(&inputs, ty, |b, lane| b.emit(op, ty, lane))
    }

    /// A scalar for a uniform value, else a vector.
    pub(super) fn natural(&mut self, value: Value) -> Value {
        if self.shape(value) == Shape::Uniform { self.scalar(value) } else { self.vector(value) }
    }

    /// Runs `body` on each live lane of `inputs`, scalars being passed as they are.
    pub(super) fn serialise(
        &mut self,
        inputs: &[Value],
        result: Type,
        mut body: impl FnMut(&mut Builder<'_>, &[Value]) -> Value,
    ) -> Args {
        let b = &mut self.b;
        let buffers: Vec<Option<LaneBuffer>> = inputs
            .iter()
            .map(|&input| b.ty(input).is_vector().then(|| LaneBuffer::holding(b, input)))
            .collect();
        let results = (result != Type::VOID).then(|| LaneBuffer::new(b, result.times(self.width)));
        let bits = match self.mask {
            Some(mask) => b.emit(Op::MaskBits, Type::I32, &[mask]),
            None => b.int(Type::I32, (1 << self.width) - 1),
        };
        for_each_set_bit(b, bits, |b, lane| {
            let pick = |(&input, buffer): (&Value, &Option<LaneBuffer>)| {
                buffer.map_or(input, |buffer| buffer.get(b, lane))
            };
            let args: Args = inputs.iter().zip(&buffers).map(pick).collect();
            let value = body(b, &args);
            if let Some(results) = results {
                results.set(b, lane, value);
            }
        });
        results.map(|results| results.vector(b)).into_iter().collect()
    }

    /// The number of live lanes, and for each lane the number of live ones before it.
    fn count_lanes(&mut self, ty: Scalar) -> (Value, Value) {
        let Some(mask) = self.mask else {
            return (self.b.int(ty.into(), self.width.into()), self.steps(ty, 1));
        };
        let bits = self.b.emit(Op::MaskBits, Type::I32, &[mask]);
        let lower: Args =
            (0..self.width).map(|lane| self.b.int(Type::I32, (1 << lane) - 1)).collect();
        let (lower, everywhere) = (self.b.build(&lower), self.b.splat(bits, self.width));
        let before = self.b.binary(Binary::And, everywhere, lower);
        let [count, before] = [bits, before].map(|set| {
            let count = self.b.unary(Unary::Popcount, set);
            self.b.resize(count, ty, false)
        });
        (count, before)
    }
}

/// An atomic operation on memory that no other thread can see.
fn plain_atomic(b: &mut Builder<'_>, op: AtomicOp, ty: Type, args: &[Value]) -> Value {
    let old = if op == AtomicOp::Store { args[1] } else { read_unshared(b, ty, args[0]) };
    let new = match (op, op.arithmetic()) {
        (AtomicOp::Load, _) => return old,
        (AtomicOp::CompareExchange, _) => {
            let matches = b.cmp(Cond::Eq, old, args[1]);
            b.select(matches, args[2], old)
        }
        (_, Some(arithmetic)) => b.binary(arithmetic, old, args[1]),
        (_, None) => args[1],
    };
    b.store(args[0], new);
    old
}
