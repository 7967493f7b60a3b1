//! Rules for addresses and memory accesses.

use ferrocl_ir::{Binary, Cast, Inst, Op, Scalar, Space, Type, Value};

use super::arithmetic::is_small;
use crate::alias::constant_offset;
use crate::simplify::Simplifier;

impl Simplifier<'_> {
    pub(super) fn fold_index(&mut self, base: Value, index: Value, scale: i64) -> Option<Value> {
        let ty = self.func.ty(base);
        if ty.is_vector() {
            return None;
        }
        let displaced = match self.func[base].op {
            Op::Index(1) => self.func.as_signed(self.func[base].args[1]),
            _ => None,
        };
        let displaced = displaced.map(|bytes| (self.func[base].args[0], bytes));
        if let Some(count) = self.func.as_signed(index) {
            let bytes = count.wrapping_mul(scale);
            return match displaced {
                _ if bytes == 0 => Some(base),
                Some((inner, earlier)) => Some(self.displace(inner, earlier.wrapping_add(bytes))),
                None => (scale != 1).then(|| self.displace(base, bytes)),
            };
        }
        if self.facts.is_legal() {
            return None;
        }
        if let Some((inner, bytes)) = displaced.filter(|&(_, bytes)| is_small(bytes)) {
            let moved = self.emit(Op::Index(scale), ty, &[inner, index]);
            return Some(self.displace(moved, bytes));
        }
        if let Some((x, factor)) = self.as_product(index) {
            return Some(self.emit(Op::Index(scale.wrapping_mul(factor)), ty, &[base, x]));
        }

        if let Some((x, 0xffff_ffff)) = self.with_constant(Binary::And, index) {
            let narrow = self.cast(Cast::Trunc, Type::I32, x);
            let index = self.cast(Cast::ZExt, Type::I64, narrow);
            return Some(self.emit(Op::Index(scale), ty, &[base, index]));
        }

        // Within a small object a 32-bit index is far from wrapping, whatever its sign.
        let narrow = match self.func[index].op {
            Op::Cast(Cast::SExt) => Some(self.func[index].args[0]),
            Op::Cast(Cast::ZExt) if !self.may_lie_far_before(base) => {
                Some(self.func[index].args[0])
            }
            _ => None,
        };
        let narrow = narrow.filter(|&narrow| {
            self.func.ty(narrow) == Type::I32 && self.facts.is_small(self.func, base)
        });
        // The first field of a record then has the base that the others get below.
        if let Some(product) = narrow.filter(|&narrow| self.as_product(narrow).is_some())
            && self.func[index].op == Op::Cast(Cast::ZExt)
        {
            let index = self.cast(Cast::SExt, Type::I64, product);
            return Some(self.emit(Op::Index(scale), ty, &[base, index]));
        }
        let (x, term) = self.with_constant(Binary::Add, narrow.unwrap_or(index))?;
        let bytes = term.checked_mul(scale).filter(|&bytes| is_small(bytes))?;
        let x = self.cast(Cast::SExt, Type::I64, x);
        let moved = self.emit(Op::Index(scale), ty, &[base, x]);
        Some(self.displace(moved, bytes))
    }

    /// Whether a pointer may have been moved back out of its object, as programs do to index a slice
    /// of a huge array by the numbers of the whole. An unsigned index can then have its top bit set.
    fn may_lie_far_before(&self, mut pointer: Value) -> bool {
        const NEAR: i128 = 1 << 20;
        while let Op::Index(scale) = self.func[pointer].op {
            let (index, scale) = (self.func[pointer].args[1], i128::from(scale));
            let range = self.range(index);
            let least = (i128::from(range.min) * scale).min(i128::from(range.max) * scale);
            // C's `int` is how programs move within an object.
            let is_int = self.func[index].op == Op::Cast(Cast::SExt) && scale > 0;
            if least < -NEAR && !is_int {
                return true;
            }
            pointer = self.func[pointer].args[0];
        }
        false
    }

    fn displace(&mut self, base: Value, bytes: i64) -> Value {
        let bytes = self.int(Type::I64, bytes);
        self.emit(Op::Index(1), self.func.ty(base), &[base, bytes])
    }

    /// Drops a mask that has every lane set, and reads constant data.
    pub(super) fn fold_access(&mut self, inst: &mut Inst) -> Option<Value> {
        if let Some(&last) = inst.args.last()
            && self.func.ty(last).scalar == Scalar::Bool
            && self.func.as_const(last) == Some(1)
        {
            inst.args.pop();
        }
        if !matches!(inst.op, Op::Load(mem) if !mem.volatile) || self.facts.is_legal() {
            return None;
        }
        let (base, offset) = constant_offset(self.func, inst.args[0]);
        let Op::Global(id) = self.func[base].op else { return None };
        let global = &self.facts.globals?[id];
        let start = u64::try_from(offset).ok()?;
        let inside = start + inst.ty.bytes() <= global.size;
        if global.space != Space::Constant || !global.relocations.is_empty() || !inside {
            return None;
        }
        let size = inst.ty.scalar.bytes();
        let byte = |at: u64| u64::from(global.init.get(at as usize).copied().unwrap_or(0));
        let lanes: Vec<Value> = (0..u64::from(inst.ty.lanes))
            .map(|lane| (0..size).map(|at| byte(start + lane * size + at) << (8 * at)).sum())
            .map(|bits| self.func.constant(inst.ty.lane(), bits))
            .collect();
        Some(if let [only] = lanes[..] { only } else { self.emit(Op::Build, inst.ty, &lanes) })
    }
}
