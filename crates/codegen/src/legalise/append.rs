//! Stores the lanes that append to a list, as in `if (wanted) out[atomic_inc(&count)] = x`, by moving
//! them to the front of their registers.
//!
//! That a scatter is of this kind is only guessed from the way in which its indices are made. The code
//! tests it, and scatters if the guess was wrong.

use ferrocl_abi::target::Target;
use ferrocl_ir::{Args, Binary, Builder, Cast, Cond, Function, Op, Scalar, Type, Unary, Value};
use ferrocl_opt::{Range, if_else, regroup};

use super::memory::Access;

impl Access {
    /// Whether the live lanes of a masked scatter look as if they went to consecutive places.
    pub(super) fn is_likely_list(self, func: &Function, target: Target) -> bool {
        let size = self.ty.scalar.bytes() as i64;
        let is_plain = self.ty.lanes == func.ty(self.index).lanes && !self.mem.volatile;
        (target.compresses() && is_plain && self.scale > 0)
            && likely_step(func, self.index, 8).and_then(|it| it.checked_mul(self.scale))
                == Some(size)
    }

    /// Does such a scatter, or has it done `otherwise`.
    ///
    /// In each register, the `k`th live index must be the first plus `k` steps, and the first must leave
    /// room for all steps, so that no sum wraps. The `k`th live lane then goes `k` places on.
    pub(super) fn append(
        self,
        b: &mut Builder<'_>,
        data: Value,
        mask: Value,
        target: Target,
        otherwise: impl FnOnce(&mut Builder<'_>) -> Value,
    ) -> Value {
        let (each, step) = (target.register_lanes(), self.ty.scalar.bytes() as i64 / self.scale);
        let ranks: Args = (0..each).map(|lane| b.int(Type::I32, lane.into())).collect();
        let ranks = b.build(&ranks);
        let part = |b: &mut Builder<'_>, all: Value, first: u16| {
            b.emit(Op::Slice(first), b.ty(all).times(each), &[all])
        };
        let (mut is_list, mut runs) = (b.int(Type::BOOL, 1), Vec::new());
        for first in (0..self.ty.lanes).step_by(each.into()) {
            let [mask, indices] = [mask, self.index].map(|all| part(b, all, first));
            let bits = b.emit(Op::MaskBits, Type::I32, &[mask]);
            let count = b.unary(Unary::Popcount, bits);
            let count = b.splat(count, each);
            let is_filled = b.cmp(Cond::LtU, ranks, count);

            let (indices, ty) = (compress(b, indices, mask), b.ty(indices));
            let (start, steps) = (b.extract(indices, 0), b.resize(ranks, ty.scalar, false));
            let (starts, steps) = (b.splat(start, each), b.binary_imm(Binary::Mul, steps, step));
            let expected = b.binary(Binary::Add, starts, steps);
            let differs = b.cmp(Cond::Ne, indices, expected);
            let strays = b.binary(Binary::And, is_filled, differs);
            let any_strays = b.emit(Op::Any, Type::BOOL, &[strays]);
            let is_even = b.unary(Unary::Not, any_strays);
            let room =
                b.cmp_imm(Cond::LtS, start, Range::signed(ty.scalar).max - step * i64::from(each));
            is_list =
                [is_even, room].into_iter().fold(is_list, |all, it| b.binary(Binary::And, all, it));
            runs.push((first, mask, start, is_filled));
        }
        let in_runs = |b: &mut Builder<'_>| {
            for (first, mask, start, is_filled) in runs {
                let (data, at) = (part(b, data, first), self.address(b, start));
                let data = compress(b, data, mask);
                b.emit(Op::Store(self.mem), Type::VOID, &[at, data, is_filled]);
            }
            b.func.undef(Type::VOID)
        };
        if_else(b, is_list, true, in_runs, otherwise)
    }
}

/// Compresses a vector of any numbers, as one or two of 32-bit words.
fn compress(b: &mut Builder<'_>, vector: Value, mask: Value) -> Value {
    let (ty, numbers) = (b.ty(vector), b.bits(vector, b.ty(vector).as_int()));
    let words = |b: &mut Builder<'_>, it: Value| b.emit(Op::Compress, b.ty(it), &[it, mask]);
    let packed = if ty.scalar.bits() == 64 {
        let halves = regroup(b, &[numbers], Scalar::I32);
        let halves: Args = halves.iter().map(|&half| words(b, half)).collect();
        regroup(b, &halves, Scalar::I64)[0]
    } else {
        let extended = b.cast(Cast::ZExt, numbers, Scalar::I32);
        let packed = words(b, extended);
        b.cast(Cast::Trunc, packed, ty.as_int().scalar)
    };
    b.bits(packed, ty)
}

/// By how much a vector is likely to rise from one live lane to the next, if it follows from a count of
/// the lanes before: the set bits of a part of a ballot, or an exclusive scan.
fn likely_step(func: &Function, value: Value, depth: u32) -> Option<i64> {
    let inst = &func[value];
    let of = |at: usize| likely_step(func, inst.args[at], depth.checked_sub(1)?);
    let is_spread = |&arg: &Value| func[arg].op == Op::Splat;
    match (inst.op, inst.args.get(1).and_then(|&it| func.as_signed(it))) {
        (Op::Splat | Op::Const(_), _) => Some(0),
        (Op::Unary(Unary::Popcount), _) => {
            let set = &func[inst.args[0]];
            (set.op == Op::Binary(Binary::And) && set.args.iter().any(is_spread)).then_some(1)
        }
        (Op::Select, _) if func[inst.args[1]].op == Op::Permute => Some(1),
        (Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc), _) => of(0),
        (Op::Binary(Binary::Add), _) => of(0)?.checked_add(of(1)?),
        (Op::Binary(Binary::Shl), Some(count @ 0..4)) => of(0)?.checked_mul(1 << count),
        _ => None,
    }
}
