//! Expands the operations that back ends lack into those that they have. Vectors are still logical.

use ferrocl_abi::target::Target;
use ferrocl_ir::{
    Args, Binary, Builder, Cast, Cond, Function, Op, Scalar, Shuffle, Type, Unary, Value,
};
use ferrocl_opt::{Facts, Range, Ranges, regroup, rewrite};

use super::sizes::held_bits;

pub(super) fn expand_operations(func: &mut Function, target: Target) {
    let heeds_ranges = |inst: Value| match (func[inst].op, func.ty(inst)) {
        (Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU), _) => true,
        (_, ty) => ty.is_vector() && ty.scalar.is_int() && ty.scalar != Scalar::I32,
    };
    let mut ranges = match func.insts().any(heeds_ranges) {
        true => Ranges::through_params(func, &Facts::default()),
        false => Ranges::default(),
    };
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let new =
            Expander { b, target, ranges: &mut ranges }.expand(inst.op, inst.ty, &inst.args)?;
        ranges.equate(b.func, new, value);
        Some(new)
    });
}

/// Emits instructions, expanding them in turn.
pub(super) struct Expander<'a, 'f> {
    pub(super) b: &'a mut Builder<'f>,
    pub(super) target: Target,
    ranges: &'a mut Ranges,
}

pub(super) fn is_narrow(ty: Type) -> bool {
    matches!(ty.scalar, Scalar::I8 | Scalar::I16)
}

impl Expander<'_, '_> {
    fn expand(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let from = self.b.ty(*args.first()?);
        match (op, args) {
            (op, _)
                if op != Op::Select
                    && op.is_lanewise()
                    && [from.scalar, ty.scalar].contains(&Scalar::F16) =>
            {
                self.expand_half(op, ty, args)
            }
            (Op::Permute, &[a, indices]) if ty.scalar.bits() == 64 => {
                let halves = regroup(self.b, &[a], Scalar::I32);
                let permute = |&half: &Value| self.b.emit(op, ty.of(Scalar::I32), &[half, indices]);
                let halves: Args = halves.iter().map(permute).collect();
                Some(regroup(self.b, &halves, ty.scalar)[0])
            }
            (Op::Permute, &[a, indices]) if is_narrow(ty) => {
                let words = self.extend(a, Scalar::I32, false);
                let moved = self.b.emit(op, ty.of(Scalar::I32), &[words, indices]);
                Some(self.cast(Cast::Trunc, moved, ty.scalar))
            }
            (Op::Unary(op), &[a]) => self.expand_unary(op, a),
            (Op::Binary(op), &[a, b]) if is_narrow(ty) => self.expand_narrow_binary(op, a, b),
            (Op::Binary(op), &[a, b]) => self.expand_binary(op, a, b),
            (Op::Cmp(cond), &[a, b]) => self.expand_cmp(cond, a, b),
            (Op::Cast(cast), &[a]) => self.expand_cast(cast, a, ty.scalar),
            (Op::Select, &[condition, a, b]) if from.lanes != ty.lanes => {
                let mask = self.emit(Op::Splat, ty.of(Scalar::Bool), &[condition]);
                Some(self.select(mask, a, b))
            }
            (Op::Select, &[condition, a, b]) if ty.scalar == Scalar::Bool => {
                let otherwise = self.b.unary(Unary::Not, condition);
                let (a, b) = (
                    self.b.binary(Binary::And, condition, a),
                    self.b.binary(Binary::And, otherwise, b),
                );
                Some(self.b.binary(Binary::Or, a, b))
            }
            (Op::Index(scale), &[base, index]) if ty.is_vector() => {
                let (base, bytes) =
                    (self.b.bits(base, ty.as_int()), self.imm(Binary::Mul, index, scale));
                let sum = self.b.binary(Binary::Add, base, bytes);
                Some(self.b.bits(sum, ty))
            }
            (Op::Build | Op::Extract(_) | Op::Insert(_), _) if ty.scalar == Scalar::Bool => {
                let args: Args =
                    args.iter().map(|&arg| self.b.cast(Cast::SExt, arg, Scalar::I32)).collect();
                let numbers = self.b.emit(op, ty.of(Scalar::I32), &args);
                Some(self.b.cmp_imm(Cond::LtS, numbers, 0))
            }
            // Addresses with one index then share the product.
            (Op::Index(scale), &[base, index])
                if !matches!(scale, 1 | 2 | 4 | 8) && !self.b.func.is_floating(index) =>
            {
                let bytes = self.imm(Binary::Mul, index, scale);
                Some(self.b.index(base, bytes, 1))
            }
            (Op::Build, lanes) if is_narrow(ty) => self.swizzle(ty, lanes),
            (Op::Any | Op::All, &[a]) if !from.is_vector() => Some(a),
            _ => None,
        }
    }

    pub(super) fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.expand(op, ty, args).unwrap_or_else(|| {
            let value = self.b.emit(op, ty, args);
            self.ranges.record(self.b.func, &Facts::default(), value);
            value
        })
    }

    pub(super) fn range(&self, value: Value) -> Range {
        self.ranges.of(self.b.func, value)
    }

    /// The integer that holds each lane of a type.
    pub(super) fn held(&self, ty: Type) -> Scalar {
        Scalar::int(held_bits(ty, self.target).into())
    }

    /// Whether all lanes of a vector are plainly the same.
    pub(super) fn is_uniform(&self, vector: Value) -> bool {
        matches!(self.b.func[vector].op, Op::Const(_) | Op::Splat)
    }

    /// `(x, c)`, if the value is `x op c` for a constant `c`.
    pub(super) fn with_constant(&self, op: Binary, value: Value) -> Option<(Value, i64)> {
        let inst = Some(&self.b.func[value]).filter(|inst| inst.op == Op::Binary(op))?;
        Some((inst.args[0], self.b.func.as_signed(inst.args[1])?))
    }

    /// The bytes of a vector that fills registers, as lanes of another size.
    pub(super) fn view(&mut self, vector: Value, lane: Scalar) -> Value {
        let from = self.b.ty(vector);
        let ty = Type::new(lane, (from.bytes() / lane.bytes()) as u16);
        match self.b.func.as_const(vector) {
            Some(bits) if lane.bits() >= from.scalar.bits() => {
                self.b.func.constant(ty, bits * (u64::MAX / from.scalar.ones()))
            }
            _ => self.b.bits(vector, ty),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.b.ty(a), &[a, b])
    }

    pub(super) fn imm(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.b.int(self.b.ty(a), b);
        self.binary(op, a, b)
    }

    pub(super) fn cmp(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.emit(Op::Cmp(cond), self.b.ty(a).of(Scalar::Bool), &[a, b])
    }

    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.emit(Op::Select, self.b.ty(a), &[condition, a, b])
    }

    pub(super) fn cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Value {
        if self.b.ty(a).scalar == to {
            a
        } else {
            self.emit(Op::Cast(cast), self.b.ty(a).of(to), &[a])
        }
    }

    pub(super) fn extend(&mut self, a: Value, to: Scalar, signed: bool) -> Value {
        self.cast(if signed { Cast::SExt } else { Cast::ZExt }, a, to)
    }

    /// The last resort.
    pub(super) fn per_lane(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let lanes: Args = (0..ty.lanes)
            .map(|lane| {
                let args: Args = args.iter().map(|&arg| self.b.extract(arg, lane)).collect();
                self.emit(op, ty.lane(), &args)
            })
            .collect();
        self.b.build(&lanes)
    }

    fn expand_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let bits = i64::from(ty.scalar.bits());
        let count = |this: &mut Self, set| this.emit(Op::Unary(Unary::Popcount), ty, &[set]);
        Some(match op {
            Unary::Abs | Unary::Clz | Unary::Ctz | Unary::Popcount
                if self.held(ty) != ty.scalar =>
            {
                self.promote_unary(op, a)
            }
            Unary::Abs if ty.is_vector() && self.target.has_long_arithmetic() => return None,
            Unary::Clz if bits >= 32 && self.target.has_bit_operations() => return None,
            Unary::Popcount if self.target.counts_bits(ty.scalar.bits()) => return None,
            Unary::Abs if bits == 64 || !ty.is_vector() => {
                let sign = self.imm(Binary::ShrS, a, bits - 1);
                let flipped = self.binary(Binary::Xor, a, sign);
                self.binary(Binary::Sub, flipped, sign)
            }
            Unary::Ctz if ty.is_vector() => {
                let (below, others) = (self.imm(Binary::Add, a, -1), self.b.unary(Unary::Not, a));
                let trailing = self.binary(Binary::And, below, others);
                count(self, trailing)
            }
            Unary::Clz if ty.is_vector() => {
                let smeared = (0..bits.ilog2()).fold(a, |x, step| {
                    let lower = self.imm(Binary::ShrU, x, 1 << step);
                    self.binary(Binary::Or, x, lower)
                });
                let leading = self.b.unary(Unary::Not, smeared);
                count(self, leading)
            }
            Unary::Popcount if ty.is_vector() && self.target.picks_bytes() => {
                self.count_by_table(a)
            }
            // Adds neighbouring fields of 1, 2, 4, ... bits.
            Unary::Popcount if ty.is_vector() => (0..bits.ilog2()).fold(a, |x, step| {
                let fields = (u64::MAX / ((1 << (1 << step)) + 1)) as i64;
                let upper = self.imm(Binary::ShrU, x, 1 << step);
                let [lower, upper] = [x, upper].map(|half| self.imm(Binary::And, half, fields));
                self.binary(Binary::Add, lower, upper)
            }),
            _ => return None,
        })
    }

    /// Looks up the count of each half of a byte, and adds all into the lane's first byte.
    fn count_by_table(&mut self, a: Value) -> Value {
        let (lane, bytes) = (self.b.ty(a).scalar, self.view(a, Scalar::I8));
        let ty = self.b.ty(bytes);
        let entry = |at: u16| self.b.int(Type::I8, (at % 16).count_ones().into());
        let table: Args = (0..ty.lanes).map(entry).collect();
        let table = self.b.build(&table);
        let halves = [self.imm(Binary::And, bytes, 15), self.imm(Binary::ShrU, bytes, 4)];
        let [low, high] =
            halves.map(|it| self.b.emit(Op::Shuffle(Shuffle::Bytes), ty, &[table, it]));
        let counts = self.binary(Binary::Add, low, high);
        let counts = self.view(counts, lane);
        let total = (3..lane.bits().ilog2()).fold(counts, |sum, step| {
            let upper = self.imm(Binary::ShrU, sum, 1 << step);
            self.binary(Binary::Add, sum, upper)
        });
        self.imm(Binary::And, total, 0xff)
    }

    fn expand_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let (bits, constant) = (ty.scalar.bits(), self.b.func.as_const(b));
        let by_halves = self.target.multiplies_halves();
        let lacks_longs = bits == 64 && !self.target.has_long_arithmetic();
        Some(match op {
            Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU => self.divide(op, a, b),
            Binary::Mul if constant.is_some_and(u64::is_power_of_two) => {
                self.imm(Binary::Shl, a, constant?.trailing_zeros().into())
            }
            _ if !ty.is_vector() => return None,
            Binary::Mul if bits == 32 && self.is_product_of_shorts(a, b) => {
                self.b.binary(Binary::DotPairs, a, b)
            }
            Binary::Rotl if self.target.has_bit_operations() => return None,
            Binary::Rotl => self.rotate(a, b),
            Binary::Mul if bits == 64 && by_halves => return self.multiply_longs(a, b),
            Binary::MulHiS | Binary::MulHiU if by_halves => match bits {
                64 => self.high_product_of_longs(a, b, op == Binary::MulHiS),
                _ => self.high_product_of_words(a, b, op == Binary::MulHiS),
            },
            Binary::MulHiS | Binary::MulHiU if bits == 64 => {
                self.per_lane(Op::Binary(op), ty, &[a, b])
            }
            Binary::MulHiS | Binary::MulHiU => {
                let [a, b] = [a, b].map(|x| self.extend(x, Scalar::I64, op == Binary::MulHiS));
                let product = self.binary(Binary::Mul, a, b);
                let high = self.imm(Binary::ShrU, product, 32);
                self.cast(Cast::Trunc, high, Scalar::I32)
            }
            Binary::ShrS if lacks_longs && constant.is_some_and(|count| count % 64 != 63) => {
                self.shift_signed(a, constant? as i64 & 63)
            }
            Binary::ShrS if lacks_longs => {
                let negative = self.b.cmp_imm(Cond::LtS, a, 0);
                let sign = self.cast(Cast::SExt, negative, Scalar::I64);
                if constant.is_some() {
                    return Some(sign);
                }
                let positive = self.binary(Binary::Xor, a, sign);
                let shifted = self.binary(Binary::ShrU, positive, b);
                self.binary(Binary::Xor, shifted, sign)
            }
            Binary::Shl | Binary::ShrS | Binary::ShrU => {
                if !self.target.has_lane_shifts(bits) && !self.is_uniform(b) {
                    return Some(self.per_lane(Op::Binary(op), ty, &[a, b]));
                }
                let count = self.keeping_form(b, Binary::And, i64::from(bits) - 1);
                self.b.binary(op, a, count)
            }
            Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU if lacks_longs => {
                let signed = matches!(op, Binary::MinS | Binary::MaxS);
                let less = self.cmp(if signed { Cond::LtS } else { Cond::LtU }, a, b);
                let (first, second) =
                    if matches!(op, Binary::MinS | Binary::MinU) { (a, b) } else { (b, a) };
                self.select(less, first, second)
            }
            _ => return None,
        })
    }

    /// Whether both factors are their low halves, and one has no high half to add a second product.
    fn is_product_of_shorts(&self, a: Value, b: Value) -> bool {
        let ranges = [a, b].map(|factor| self.range(factor));
        self.target.multiplies_shorts()
            && ranges.iter().all(|range| range.within(Range::signed(Scalar::I16)))
            && ranges.iter().any(|range| range.is_natural())
    }

    /// Shifts without a sign, and extends the sign from where it has gone.
    pub(super) fn shift_signed(&mut self, a: Value, count: i64) -> Value {
        let sign = 1 << (i64::from(self.b.ty(a).scalar.bits()) - 1 - count);
        let shifted = self.imm(Binary::ShrU, a, count);
        let flipped = self.imm(Binary::Xor, shifted, sign);
        self.imm(Binary::Sub, flipped, sign)
    }

    pub(super) fn rotate(&mut self, a: Value, count: Value) -> Value {
        let (ty, size) = (self.b.ty(a), self.b.ty(a).scalar.bytes());
        if let Some(bits) = self.b.func.as_const(count).filter(|bits| bits % 8 == 0)
            && ty.is_vector()
            && self.held(ty) == ty.scalar
            && self.target.picks_bytes()
        {
            let bytes = self.view(a, Scalar::I8);
            let source = |at: u64| at % 16 / size * size + at.wrapping_sub(bits / 8) % size;
            let order: Args =
                (0..ty.bytes()).map(|at| self.b.func.constant(Type::I8, source(at))).collect();
            let order = self.b.build(&order);
            let turned =
                self.b.emit(Op::Shuffle(Shuffle::Bytes), self.b.ty(bytes), &[bytes, order]);
            return self.view(turned, ty.scalar);
        }
        let back = self.keeping_form(count, Binary::Mul, -1);
        let (up, down) = (self.binary(Binary::Shl, a, count), self.binary(Binary::ShrU, a, back));
        self.binary(Binary::Or, up, down)
    }

    /// An operation with a constant, whose result is a constant or a `Splat` if `count` is one.
    pub(super) fn keeping_form(&mut self, count: Value, op: Binary, operand: i64) -> Value {
        let (ty, inst) = (self.b.ty(count), &self.b.func[count]);
        match inst.op {
            Op::Const(bits) => {
                let args = [bits, operand as u64 & ty.scalar.ones()];
                let folded = ferrocl_ir::eval::lane(Op::Binary(op), ty.scalar, ty.scalar, &args);
                self.b.func.constant(ty, folded.unwrap_or(bits))
            }
            Op::Splat => {
                let scalar = self.imm(op, inst.args[0], operand);
                self.b.emit(Op::Splat, ty, &[scalar])
            }
            _ => self.imm(op, count, operand),
        }
    }

    fn expand_cmp(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let limits = Range::signed(ty.scalar);
        let (opposite, a, b) = match cond {
            _ if ty.scalar.is_float() => return None,
            _ if ty.scalar == Scalar::Bool => {
                let differ = self.binary(Binary::Xor, a, b);
                return Some(if cond == Cond::Ne {
                    differ
                } else {
                    self.b.unary(Unary::Not, differ)
                });
            }
            _ if is_narrow(ty) && self.held(ty) != ty.scalar => {
                let (held, signed) = (self.held(ty), matches!(cond, Cond::LtS | Cond::LeS));
                let [a, b] = [a, b].map(|x| self.extend(x, held, signed));
                return Some(self.cmp(cond, a, b));
            }
            _ if !ty.is_vector() || self.target.has_every_comparison() => return None,
            Cond::LtU if self.range(a).is_natural() && self.range(b).is_natural() => {
                return Some(self.cmp(Cond::LtS, a, b));
            }
            Cond::LeS if self.b.func.as_signed(b).is_some_and(|it| it < limits.max) => {
                let next = self.keeping_form(b, Binary::Add, 1);
                return Some(self.cmp(Cond::LtS, a, next));
            }
            Cond::LeS if self.b.func.as_signed(a).is_some_and(|it| it > limits.min) => {
                let before = self.keeping_form(a, Binary::Add, -1);
                return Some(self.cmp(Cond::LtS, before, b));
            }
            Cond::LeU if ty.scalar.bits() < 64 => {
                let least = self.binary(Binary::MinU, a, b);
                return Some(self.cmp(Cond::Eq, least, a));
            }
            Cond::LtU => {
                let [a, b] = [a, b].map(|x| {
                    let number = self.b.bits(x, ty.as_int());
                    self.keeping_form(number, Binary::Xor, 1 << (ty.scalar.bits() - 1))
                });
                return Some(self.cmp(Cond::LtS, a, b));
            }
            Cond::Ne => (Cond::Eq, a, b),
            Cond::LeS => (Cond::LtS, b, a),
            Cond::LeU => (Cond::LtU, b, a),
            _ => return None,
        };
        let fails = self.cmp(opposite, a, b);
        Some(self.b.unary(Unary::Not, fails))
    }
}
