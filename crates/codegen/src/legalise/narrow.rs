//! Expands operations on 8- and 16-bit integers, and the casts that make them.

use ferrocl_ir::{Args, Binary, Cast, Op, Scalar, Type, Unary, Value};
use ferrocl_opt::Range;

use super::arrange::arrange;
use super::operations::Expander;

impl Expander<'_, '_> {
    pub(super) fn expand_narrow_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let (held, bits, constant) = (self.held(ty), ty.scalar.bits(), self.b.func.as_const(b));
        let can_shift =
            !ty.is_vector() || self.is_uniform(b) || self.target.has_lane_shifts(held.bits());
        Some(match op {
            Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor => return None,
            Binary::Rotl => self.rotate(a, b),
            Binary::Mul if constant.is_some_and(u64::is_power_of_two) => {
                self.imm(Binary::Shl, a, constant?.trailing_zeros().into())
            }
            Binary::Mul if held == Scalar::I8 => self.multiply_bytes(a, b),
            Binary::Mul => return None,
            // The upper bits of a wider lane do not reach the lower ones.
            Binary::Shl if can_shift && held != Scalar::I8 => {
                let count = self.keeping_form(b, Binary::And, i64::from(bits) - 1);
                self.b.binary(op, a, count)
            }
            _ if held != ty.scalar => self.promote(op, a, b, held),
            Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU | Binary::AvgU => {
                return None;
            }
            Binary::AddSatS | Binary::AddSatU | Binary::SubSatS | Binary::SubSatU => return None,
            Binary::Shl | Binary::ShrS | Binary::ShrU if bits == 8 && constant.is_some() => {
                self.shift_bytes(op, a, constant? as i64 & 7)
            }
            Binary::ShrS | Binary::ShrU if bits == 16 && can_shift => {
                let count = self.keeping_form(b, Binary::And, 15);
                self.b.binary(op, a, count)
            }
            Binary::MulHiS | Binary::MulHiU if bits == 16 => return None,
            Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU
                if bits == 16 && constant.is_some() =>
            {
                self.divide(op, a, b)
            }
            _ => self.promote(op, a, b, Scalar::int(2 * bits)),
        })
    }

    /// Does an operation in lanes that are at least twice as wide.
    fn promote(&mut self, op: Binary, a: Value, b: Value, wider: Scalar) -> Value {
        use Binary::{AddSatS, AddSatU, DivS, MaxS, MinS, MulHiS, RemS, ShrS, SubSatS, SubSatU};
        let own = self.b.ty(a).scalar;
        let signed = matches!(op, MulHiS | DivS | RemS | ShrS | MinS | MaxS | AddSatS | SubSatS);
        let [a, b] = [a, b].map(|operand| self.extend(operand, wider, signed));
        let result = match op {
            MulHiS | Binary::MulHiU => {
                let product = self.binary(Binary::Mul, a, b);
                self.imm(Binary::ShrU, product, own.bits().into())
            }
            Binary::Shl | ShrS | Binary::ShrU => {
                let count = self.keeping_form(b, Binary::And, i64::from(own.bits()) - 1);
                self.binary(op, a, count)
            }
            AddSatS | AddSatU | SubSatS | SubSatU => {
                let exact = if matches!(op, AddSatS | AddSatU) { Binary::Add } else { Binary::Sub };
                let limits = if signed { Range::signed(own) } else { Range::unsigned(own) };
                let exact = self.binary(exact, a, b);
                let raised = self.imm(MaxS, exact, limits.min);
                self.imm(MinS, raised, limits.max)
            }
            Binary::AvgU => {
                let sum = self.binary(Binary::Add, a, b);
                let sum = self.imm(Binary::Add, sum, 1);
                self.imm(Binary::ShrU, sum, 1)
            }
            _ => self.binary(op, a, b),
        };
        self.cast(Cast::Trunc, result, own)
    }

    /// The low byte of a 16-bit product is that of the low bytes' product.
    fn multiply_bytes(&mut self, a: Value, b: Value) -> Value {
        let [x, y] = [a, b].map(|bytes| self.view(bytes, Scalar::I16));
        let even = self.binary(Binary::Mul, x, y);
        let even = self.imm(Binary::And, even, 0xff);
        let (x, y) = (self.imm(Binary::ShrU, x, 8), self.imm(Binary::And, y, 0xff00));
        let odd = self.binary(Binary::Mul, x, y);
        let both = self.binary(Binary::Or, even, odd);
        self.view(both, Scalar::I8)
    }

    /// Shifts pairs of bytes, and clears the bits that have crossed from one to the other.
    fn shift_bytes(&mut self, op: Binary, a: Value, count: i64) -> Value {
        match (op, count) {
            (Binary::Shl, 1) => self.binary(Binary::Add, a, a),
            (Binary::ShrS, _) => self.shift_signed(a, count),
            _ => {
                let pairs = self.view(a, Scalar::I16);
                let pairs = self.imm(op, pairs, count);
                let kept = if op == Binary::Shl { 0xff << count } else { 0xff >> count };
                let bytes = self.view(pairs, Scalar::I8);
                self.imm(Binary::And, bytes, kept)
            }
        }
    }

    /// Does `abs` or a count of bits in the wider lanes that hold its operand.
    pub(super) fn promote_unary(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.b.ty(a);
        let (held, bits) = (self.held(ty), i64::from(ty.scalar.bits()));
        let mut wide = self.extend(a, held, op == Unary::Abs);
        if op == Unary::Ctz {
            wide = self.imm(Binary::Or, wide, 1 << bits);
        }
        wide = self.emit(Op::Unary(op), ty.of(held), &[wide]);
        if op == Unary::Clz {
            wide = self.imm(Binary::Sub, wide, i64::from(held.bits()) - bits);
        }
        self.cast(Cast::Trunc, wide, ty.scalar)
    }

    /// Makes a vector by shuffles, if most of its lanes are those of other vectors.
    pub(super) fn swizzle(&mut self, ty: Type, lanes: &[Value]) -> Option<Value> {
        let origin = |&lane: &Value| match self.b.func[lane].op {
            Op::Extract(from) => Some((self.b.func[lane].args[0], from)),
            _ => None,
        };
        let origins: Vec<_> = lanes.iter().map(origin).collect();
        if 2 * origins.iter().flatten().count() < lanes.len() || !self.target.picks_bytes() {
            return None;
        }
        let (held, size) = (self.held(ty), ty.scalar.bytes() as u16);
        let (mut sources, mut bytes) = (Vec::<(Value, Value)>::new(), Vec::new());
        for origin in &origins {
            let first = origin.map(|(vector, lane)| {
                let own = self.held(self.b.ty(vector));
                let known = sources.iter().find(|it| it.0 == vector).map(|it| it.1);
                let source = known.unwrap_or_else(|| self.b.cast(Cast::ZExt, vector, own));
                sources.push((vector, source));
                (source, lane * own.bytes() as u16)
            });
            let byte = |at: u16| first.filter(|_| at < size).map(|(of, first)| (of, first + at));
            bytes.extend((0..held.bytes() as u16).map(byte));
        }
        let registers = bytes.chunks(self.target.register_bytes.into());
        let registers: Args = registers.map(|bytes| arrange(self.b, self.target, bytes)).collect();
        let all = self.b.emit(Op::Concat, Type::I8.times(bytes.len() as u16), &registers);
        let all = self.view(all, held);
        let all = self.b.cast(Cast::Trunc, all, ty.scalar);
        let others = (0..).zip(lanes).filter(|&(at, _)| origins[usize::from(at)].is_none());
        Some(others.fold(all, |all, (at, &lane)| self.b.insert(all, at, lane)))
    }

    /// Truncates a vector whose numbers are known to fit smaller lanes. The instructions that pack
    /// lanes saturate, so these need no masking, and perhaps no clamping.
    ///
    /// Saturating keeps the order of numbers. So it may come before a clamp, whose limits it then
    /// saturates too.
    pub(super) fn pack(&mut self, a: Value, ty: Type) -> Option<Value> {
        let (range, held) = (self.range(a), self.held(ty));
        let (mut x, clamp) = self.unclamped(a);
        let mut limits = None;
        while let bits @ (16 | 32) = self.b.ty(x).scalar.bits()
            && bits > held.bits()
        {
            let half = Scalar::int(bits / 2);
            let is_last = half == held;
            let (cast, own) = match [Range::signed(half), Range::unsigned(half)] {
                [_, own] if is_last && range.within(own) => (Cast::SaturateU, own),
                [own, _] if range.within(own) => (Cast::SaturateS, own),
                _ => break,
            };
            (x, limits) = (self.b.cast(cast, x, half), Some(own));
        }
        let limits = limits?;
        let [max, min] = match limits.is_natural() {
            true => [Binary::MaxU, Binary::MinU],
            false => [Binary::MaxS, Binary::MinS],
        };
        if clamp.min > limits.min {
            x = self.imm(max, x, clamp.min);
        }
        if clamp.max < limits.max {
            x = self.imm(min, x, clamp.max);
        }
        Some(self.b.cast(Cast::Trunc, x, ty.scalar))
    }

    /// The signed number that a value is clamped from, and the limits.
    fn unclamped(&self, mut value: Value) -> (Value, Range) {
        let mut limits = Range::signed(self.b.ty(value).scalar);
        while let (Op::Binary(op), &[x, limit]) =
            (self.b.func[value].op, &self.b.func[value].args[..])
            && let Some(limit) = self.b.func.as_signed(limit)
            && (limits.min..=limits.max).contains(&limit)
        {
            match op {
                Binary::MaxS => limits.min = limit,
                Binary::MinS => limits.max = limit,
                Binary::MinU if limit >= 0 && self.range(x).is_natural() => limits.max = limit,
                _ => break,
            }
            value = x;
        }
        (value, limits)
    }
}
