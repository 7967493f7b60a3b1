//! The functions on ballots. No sub-group is wider than 32, so only a ballot's first word counts.

use ferrocl_ir::{Binary, Cond, Type, Unary, Value};

use super::call::{Call, Emit};
use super::overload::{Builtin, INT, Slot, UINT};
use super::sub_group::{self, BALLOT, own_id};
use super::{Number, Ty};

const BITS: Slot = Slot::Fixed(Ty::Number(Number::UInt, 4));

pub(super) fn find(name: &str) -> Option<Builtin> {
    let mask = |emit: Emit| Builtin::fixed(&[&[BITS]], emit);
    let measure = |emit: Emit| Builtin::fixed(&[&[UINT, BITS]], emit);
    let builtin = match name {
        "sub_group_ballot" => Builtin::fixed(&[&[BITS, INT]], |c| {
            let [predicate] = c.take();
            let holds = c.cmp_imm(Cond::Ne, predicate, 0);
            let word = sub_group::ballot(c, holds);
            c.with_lanes(word, 4)
        }),
        "sub_group_inverse_ballot" => Builtin::fixed(&[&[INT, BITS]], |c| {
            let own = own_id(c);
            bit(c, own)
        }),
        "sub_group_ballot_bit_extract" => {
            Builtin::fixed(&[&[INT, BITS, UINT]], |c| bit(c, c.args[1]))
        }
        "sub_group_ballot_bit_count" => measure(|c| of_bits(c, Unary::Popcount, everyone)),
        "sub_group_ballot_inclusive_scan" => measure(|c| of_bits(c, Unary::Popcount, up_to_own)),
        "sub_group_ballot_exclusive_scan" => measure(|c| of_bits(c, Unary::Popcount, before_own)),
        "sub_group_ballot_find_lsb" => measure(|c| of_bits(c, Unary::Ctz, everyone)),
        "sub_group_ballot_find_msb" => measure(|c| {
            let (zeros, top) = (of_bits(c, Unary::Clz, everyone), c.int(Type::I32, 31));
            c.binary(Binary::Sub, top, zeros)
        }),
        "get_sub_group_eq_mask" => mask(|c| between(c, before_own, up_to_own)),
        "get_sub_group_ge_mask" => mask(|c| between(c, before_own, everyone)),
        "get_sub_group_gt_mask" => mask(|c| between(c, up_to_own, everyone)),
        "get_sub_group_le_mask" => mask(|c| between(c, no_one, up_to_own)),
        "get_sub_group_lt_mask" => mask(|c| between(c, no_one, before_own)),
        _ => return None,
    };
    Some(builtin.needs(BALLOT))
}

fn first_word(c: &mut Call) -> Value {
    let [ballot] = c.take();
    c.extract(ballot, 0)
}

fn bit(c: &mut Call, index: Value) -> Value {
    let word = first_word(c);
    let shifted = c.binary(Binary::ShrU, word, index);
    c.binary_imm(Binary::And, shifted, 1)
}

/// An operation on those bits of the argument that stand for some work-items.
fn of_bits(c: &mut Call, op: Unary, among: Emit) -> Value {
    let (word, among) = (first_word(c), among(c));
    let bits = c.binary(Binary::And, word, among);
    c.unary(op, bits)
}

/// The ballot of the work-items that `more` has and `fewer` lacks.
fn between(c: &mut Call, fewer: Emit, more: Emit) -> Value {
    let (fewer, more) = (fewer(c), more(c));
    let word = c.binary(Binary::Xor, more, fewer);
    c.with_lanes(word, 4)
}

fn no_one(c: &mut Call) -> Value {
    c.int(Type::I32, 0)
}

fn before_own(c: &mut Call) -> Value {
    let own = own_id(c);
    ones_below(c, 1, own)
}

fn up_to_own(c: &mut Call) -> Value {
    let own = own_id(c);
    ones_below(c, 2, own)
}

fn everyone(c: &mut Call) -> Value {
    let width = sub_group::width(c);
    let last = c.binary_imm(Binary::Sub, width, 1);
    ones_below(c, 2, last)
}

/// `(bit << shift) - 1`
fn ones_below(c: &mut Call, bit: i64, shift: Value) -> Value {
    let bit = c.int(Type::I32, bit);
    let limit = c.binary(Binary::Shl, bit, shift);
    c.binary_imm(Binary::Sub, limit, 1)
}
