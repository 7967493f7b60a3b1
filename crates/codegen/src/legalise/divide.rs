//! Expands integer division.

use ferrocl_ir::{Binary, Cast, Cond, Op, Scalar, Value};

use super::operations::Expander;

impl Expander<'_, '_> {
    /// Any of the four divisions, of 32- or 64-bit integers.
    pub(super) fn divide(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = self.b.ty(a);
        let signed = matches!(op, Binary::DivS | Binary::RemS);
        let is_quotient = matches!(op, Binary::DivS | Binary::DivU);
        let quotient = match self.b.func.as_const(b) {
            Some(0) => self.b.int(ty, -1),
            Some(1) => a,
            Some(bits) if signed => self.divide_signed_by(a, ty.scalar.signed(bits)),
            Some(bits) => self.divide_unsigned_by(a, bits),
            None if ty.is_vector() && ty.scalar == Scalar::I64 => {
                return self.per_lane(Op::Binary(op), ty, &[a, b]);
            }
            None => {
                let (divisor, by_zero) =
                    (self.harmless_divisor(a, b, signed), self.b.cmp_imm(Cond::Eq, b, 0));
                let quotient = match (ty.is_vector(), is_quotient) {
                    (true, _) => self.divide_as_doubles(a, divisor, signed),
                    (false, true) => self.b.binary(op, a, divisor),
                    (false, false) => {
                        let remainder = self.b.binary(op, a, divisor);
                        return self.b.select(by_zero, a, remainder);
                    }
                };
                let ones = self.cast(Cast::SExt, by_zero, ty.scalar);
                if is_quotient { self.binary(Binary::Or, quotient, ones) } else { quotient }
            }
        };
        if is_quotient {
            return quotient;
        }
        let whole = self.binary(Binary::Mul, quotient, b);
        self.binary(Binary::Sub, a, whole)
    }

    /// A double has so many digits to spare that its rounding never reaches an integer.
    fn divide_as_doubles(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let (there, back) = match signed {
            true => (Cast::SignedToFloat, Cast::FloatToSigned),
            false => (Cast::UnsignedToFloat, Cast::FloatToUnsigned),
        };
        let [x, y] = [a, b].map(|operand| self.cast(there, operand, Scalar::F64));
        let ratio = self.binary(Binary::FDiv, x, y);
        self.cast(back, ratio, Scalar::I32)
    }

    /// 1 where the division would trap.
    fn harmless_divisor(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let ty = self.b.ty(a);
        if !signed {
            return self.imm(Binary::MaxU, b, 1);
        }
        let is_least = self.b.cmp_imm(Cond::Eq, a, 1 << (ty.scalar.bits() - 1));
        let (is_zero, negates) = (self.b.cmp_imm(Cond::Eq, b, 0), self.b.cmp_imm(Cond::Eq, b, -1));
        let overflows = self.binary(Binary::And, is_least, negates);
        let (traps, one) = (self.binary(Binary::Or, is_zero, overflows), self.b.int(ty, 1));
        self.b.select(traps, one, b)
    }

    /// Granlund and Montgomery, "Division by invariant integers using multiplication", figure 4.1.
    fn divide_unsigned_by(&mut self, a: Value, divisor: u64) -> Value {
        let (bits, divisor) = (self.b.ty(a).scalar.bits(), u128::from(divisor));
        let log = divisor.next_power_of_two().ilog2();
        let magic = (((1 << log) - divisor) << bits) / divisor + 1;
        let high = self.imm(Binary::MulHiU, a, magic as i64);
        let rest = self.binary(Binary::Sub, a, high);
        let rest = self.imm(Binary::ShrU, rest, 1);
        let sum = self.binary(Binary::Add, high, rest);
        self.imm(Binary::ShrU, sum, i64::from(log) - 1)
    }

    /// The same paper's figure 5.1.
    fn divide_signed_by(&mut self, a: Value, divisor: i64) -> Value {
        let (ty, size) = (self.b.ty(a), u128::from(divisor.unsigned_abs()));
        let (bits, log) = (ty.scalar.bits(), size.next_power_of_two().ilog2().max(1));
        let sign = self.imm(Binary::ShrS, a, i64::from(bits) - 1);
        let quotient = if size.is_power_of_two() {
            let bias = self.imm(Binary::And, sign, (size - 1) as i64);
            let biased = self.binary(Binary::Add, a, bias);
            self.imm(Binary::ShrS, biased, size.ilog2().into())
        } else {
            let magic = (1 << (bits + log - 1)) / size + 1;
            let high = self.imm(Binary::MulHiS, a, magic as i64);
            let sum = self.binary(Binary::Add, a, high);
            let floor = self.imm(Binary::ShrS, sum, i64::from(log) - 1);
            self.binary(Binary::Sub, floor, sign)
        };
        let zero = self.b.int(ty, 0);
        if divisor < 0 { self.binary(Binary::Sub, zero, quotient) } else { quotient }
    }
}
