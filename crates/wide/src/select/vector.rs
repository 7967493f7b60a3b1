//! Arithmetic that works lane by lane, and that on single floats.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Op, Scalar, Unary, Value};
use smallvec::{SmallVec, smallvec};

use super::{Operation, Selector};
use crate::machine::Arg::{self, Immediate, Update, Use};
use crate::machine::Size::Xmm;
use crate::table;

pub(super) const NOT: Op = Op::Unary(Unary::Not);

fn is_logic(op: Op) -> bool {
    matches!(op, NOT | Op::Binary(Binary::And | Binary::Or | Binary::Xor))
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value) {
        if let Some(leaves) = self.logic_tree(value) {
            return self.ternary_logic(value, leaves);
        }
        if let Some((product, addend)) = self.as_accumulation(value) {
            return self.accumulate(value, product, addend);
        }
        let ((family, args), result) = (self.operation(value), self.def(value));
        self.define(family, result, &args);
    }

    /// The product and the addend, if the value is best made by an instruction that adds a product to a
    /// register. Some products have no other.
    ///
    /// That takes four cycles, and an addition one. So a sum that comes round a loop stays apart, unless
    /// there are enough of them to fill that time.
    fn as_accumulation(&self, value: Value) -> Option<(Value, Option<Value>)> {
        const ENOUGH_SUMS: usize = 8;
        let inst = &self.func[value];
        let is_product = |value: Value| match self.func[value].op {
            Op::Binary(Binary::DotPairs) => self.target.has_dot_products(),
            Op::Binary(op) => table::accumulating(op).is_some(),
            _ => false,
        };
        let would_wait = |addend: Value| {
            let params = self.homes[addend].map_or(&[][..], |home| &self.func[home].params);
            let sums = params.iter().filter(|&&param| self.func.ty(param) == inst.ty);
            self.func[addend].op == Op::Param && sums.count() < ENOUGH_SUMS
        };
        match (inst.op, &inst.args[..]) {
            (Op::Binary(Binary::Add), &[a, b]) => [(b, a), (a, b)]
                .into_iter()
                .find(|&(it, addend)| is_product(it) && self.is_foldable(it) && !would_wait(addend))
                .map(|(product, addend)| (product, Some(addend))),
            (Op::Binary(Binary::DotPairs), _) => None,
            _ => is_product(value).then_some((value, None)),
        }
    }

    fn accumulate(&mut self, value: Value, product: Value, addend: Option<Value>) {
        let (Op::Binary(op), &[a, b]) = (self.func[product].op, &self.func[product].args[..])
        else {
            illegal(self.func[product].op)
        };
        let family = table::accumulating(op).unwrap_or_else(|| illegal(op));
        let args = self.in_own_lanes(a, b, op.commutes());
        let addend = match addend {
            Some(addend) => self.register(addend),
            None => self.zero(),
        };
        let result = Update(self.result(value), addend, self.whole());
        self.define(family, result, &args);
    }

    /// The instruction that gives the value of a `Unary`, `Binary`, `Shuffle` or `Permute`.
    pub(super) fn operation(&mut self, value: Value) -> Operation {
        let inst = &self.func[value];
        let (ty, element) = (inst.ty, self.element(inst.ty));
        let family = |op| {
            let table = if ty.is_vector() { table::vector } else { table::scalar };
            table(op, element).unwrap_or_else(|| illegal((op, ty)))
        };
        let with_bits = |this: &mut Self, a, bits| smallvec![this.used(a), this.splat(ty, bits)];
        let sign = 1 << (element.bits() - 1);
        match (inst.op, &inst.args[..]) {
            (NOT, &[a]) => (family(Op::Binary(Binary::Xor)), with_bits(self, a, u64::MAX)),
            (Op::Unary(Unary::FNeg), &[a]) => (family(inst.op), with_bits(self, a, sign)),
            (Op::Unary(Unary::FAbs), &[a]) => (family(inst.op), with_bits(self, a, sign - 1)),
            (Op::Unary(op), &[a]) => {
                const QUIETLY: i64 = 8;
                let modes = [Unary::Nearest, Unary::Floor, Unary::Ceil, Unary::Trunc];
                let mode = modes.iter().position(|&mode| mode == op);
                let mut args = if ty.is_vector() {
                    smallvec![self.any(a)]
                } else {
                    smallvec![self.used(a); 2]
                };
                args.extend(mode.map(|mode| Immediate(QUIETLY + mode as i64)));
                (family(inst.op), args)
            }
            (Op::Binary(op), &[a, count])
                if let Some(count) = self.func.as_const(count)
                    && let Some(family) = table::by_constant(op, element) =>
            {
                let count = count % u64::from(element.bits());
                (family, smallvec![self.used(a), Immediate(count as i64)])
            }
            (Op::Binary(op), &[a, count])
                if element == Scalar::I16
                    && !self.target.has_lane_shifts(16)
                    && let Some(family) = table::words_by_one_count(op) =>
            {
                let (all, down) = (Use(self.register(count), Xmm), Binary::ShrU);
                let shift = table::by_constant(down, Scalar::I64).unwrap_or_else(|| illegal(down));
                let one = self.temporary(shift, Xmm, &[all, Immediate(48)]);
                (family, smallvec![self.used(a), one])
            }
            (Op::Binary(Binary::And), &[a, b])
                if let Some((cleared, kept)) = self.and_not(a, b) =>
            {
                (self.by_lane(table::AND_NOT, ty), self.two_operands(cleared, kept, false))
            }
            (Op::Binary(Binary::DotPairs), &[a, b]) => {
                (family(inst.op), self.two_operands(a, b, true))
            }
            (Op::Binary(op), &[a, b]) => (family(inst.op), self.in_own_lanes(a, b, op.commutes())),
            (Op::Shuffle(_), &[a, b]) => (family(inst.op), self.two_operands(a, b, false)),
            (Op::LookUp, &[indices, a]) => {
                (self.by_lane(table::PERMUTE_ONE, ty), self.two_operands(indices, a, false))
            }
            (Op::Permute, &[a, indices]) => (family(inst.op), self.two_operands(indices, a, false)),
            (op, _) => illegal((op, ty)),
        }
    }

    /// Whether [`Selector::operation`] suits the value, and a write mask would count its lanes.
    pub(super) fn is_maskable(&self, value: Value) -> bool {
        let inst = &self.func[value];
        match inst.op {
            op if is_logic(op) => inst.ty.scalar.bits() >= 32 && self.logic_tree(value).is_none(),
            _ if self.as_accumulation(value).is_some() => false,
            Op::LookUp => inst.args.len() == 2,
            op => matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Shuffle(_) | Op::Permute),
        }
    }

    /// For `a & b`: the operand of the one that is negated, and the other.
    pub(super) fn and_not(&self, a: Value, b: Value) -> Option<(Value, Value)> {
        let negated = |x, y| Some((self.operand_of(NOT, x)?, y));
        negated(a, b).or_else(|| negated(b, a))
    }

    /// The sources of `a op b`, with the one in memory second if they commute.
    pub(super) fn two_operands(&mut self, a: Value, b: Value, commute: bool) -> SmallVec<[Arg; 4]> {
        let (a, b) = self.ordered_for_memory(a, b, commute);
        smallvec![self.used(a), self.any(b)]
    }

    /// The same for an instruction that has the operands' own lanes, and can take one for all.
    pub(super) fn in_own_lanes(&mut self, a: Value, b: Value, commute: bool) -> SmallVec<[Arg; 4]> {
        let (a, b) = self.ordered_for_memory(a, b, commute);
        smallvec![self.used(a), self.any_or_broadcast(b)]
    }

    fn ordered_for_memory(&self, a: Value, b: Value, commute: bool) -> (Value, Value) {
        if commute && self.prefers_memory(a) > self.prefers_memory(b) { (b, a) } else { (a, b) }
    }

    /// How much is gained if the value can be a memory operand. One from outside the loop is the
    /// likeliest to be spilled.
    pub(super) fn prefers_memory(&self, value: Value) -> u8 {
        if self.is_in_memory(value) || self.spread_load(value).is_some() {
            2
        } else {
            u8::from(!self.is_local(value))
        }
    }

    /// The two or three values that the value follows from by several bitwise operations, if one
    /// instruction can do them all.
    fn logic_tree(&self, root: Value) -> Option<SmallVec<[Value; 4]>> {
        if !self.target.has_ternary_logic() || !is_logic(self.func[root].op) {
            return None;
        }
        let (operations, leaves) = self.open(&[], root, 1)?;
        // This one needs no copy of an operand.
        let is_and_not = operations == 2
            && matches!((self.func[root].op, &self.func[root].args[..]),
                (Op::Binary(Binary::And), &[a, b]) if leaves.len() == 2 && self.and_not(a, b).is_some());
        (operations > 1 && !is_and_not).then_some(leaves)
    }

    /// The largest tree with three leaves or fewer that comes of putting the operands of `inner` in its
    /// place, and its count of operations. On the way there may be four, as two may share an operand.
    fn open(
        &self,
        leaves: &[Value],
        inner: Value,
        count: u8,
    ) -> Option<(u8, SmallVec<[Value; 4]>)> {
        const MOST_OPERATIONS: u8 = 5;
        let mut all = SmallVec::<[Value; 4]>::new();
        for &leaf in leaves.iter().filter(|&&leaf| leaf != inner).chain(&self.func[inner].args) {
            all.extend((!all.contains(&leaf)).then_some(leaf));
        }
        let goes_on = all.len() <= 4 && count < MOST_OPERATIONS;
        let inners = (all.iter())
            .filter(|&&leaf| goes_on && is_logic(self.func[leaf].op) && self.is_foldable(leaf));
        let larger = inners.filter_map(|&inner| self.open(&all, inner, count + 1));
        larger.max_by_key(|tree| tree.0).or_else(|| (all.len() <= 3).then_some((count, all)))
    }

    /// The result overwrites the first operand, and the last may be in memory.
    fn ternary_logic(&mut self, value: Value, mut leaves: SmallVec<[Value; 4]>) {
        leaves.sort_by_key(|&leaf| (self.prefers_memory(leaf), !self.dies_here(leaf)));
        while leaves.len() < 3 {
            leaves.insert(0, leaves[0]);
        }
        let truth = Immediate(self.truth_table(value, &leaves).into());
        let size = self.size(self.func.ty(value));
        let result = Update(self.result(value), self.register(leaves[0]), size);
        let args = [result, self.used(leaves[1]), self.any(leaves[2]), truth];
        self.emit(table::TERNARY, &args);
    }

    fn truth_table(&self, value: Value, leaves: &[Value]) -> u8 {
        if let Some(position) = leaves.iter().position(|&leaf| leaf == value) {
            return [0xf0, 0xcc, 0xaa][position];
        }
        let inst = &self.func[value];
        let of = |index: usize| self.truth_table(inst.args[index], leaves);
        match inst.op {
            NOT => !of(0),
            Op::Binary(Binary::And) => of(0) & of(1),
            Op::Binary(Binary::Or) => of(0) | of(1),
            Op::Binary(Binary::Xor) => of(0) ^ of(1),
            op => illegal(op),
        }
    }

    /// The result overwrites an operand, best one that is not needed again. Under a mask, it is the
    /// one that the other lanes keep.
    pub(super) fn fma(&mut self, value: Value, result: Value, masked: Option<(Value, Value)>) {
        let inst = &self.func[value];
        let kept_lanes = masked.map(|(_, old)| old);
        let [(a, first), (b, second), (c, subtracts)] = [0, 1, 2].map(|index| {
            let operand = inst.args[index];
            let negated = self.operand_of(Op::Unary(Unary::FNeg), operand).filter(|&inner| {
                (self.use_counts[operand] == 1 || !self.is_in_memory(inner))
                    && kept_lanes != Some(operand)
            });
            (negated.unwrap_or(operand), negated.is_some())
        });
        let is_spent = |value| match kept_lanes {
            Some(old) => value == old,
            None => self.dies_here(value) && self.prefers_memory(value) < 2,
        };
        let into_addend = is_spent(c) || !(is_spent(a) || is_spent(b));
        let (overwritten, kept, last) = match into_addend {
            true if self.prefers_memory(a) > self.prefers_memory(b) => (c, b, a),
            true => (c, a, b),
            false if is_spent(a) => (a, b, c),
            false => (b, a, c),
        };
        let forms = table::FMA[usize::from(first != second)][usize::from(subtracts)]
            [usize::from(into_addend)];
        let result = Update(self.result(result), self.register(overwritten), self.size(inst.ty));
        let mut args: SmallVec<[Arg; 4]> =
            smallvec![result, self.used(kept), self.any_or_broadcast(last)];
        args.extend(masked.map(|(mask, _)| Arg::Merging(self.register(mask))));
        self.emit(super::operands::by_float(forms, inst.ty), &args);
    }
}
