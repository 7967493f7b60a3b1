//! Finds four products of bytes among the terms of a sum, which one [`Binary::DotQuads`] adds up.
//!
//! That takes unsigned bytes on one side and signed ones on the other. Where both are of one kind, the
//! top bits of one side are flipped. Read as the other kind, each byte has then gained what 0x80 is in
//! that kind: 128 or -128. So the same dot product with 0x80 in each byte is the excess.

use std::array;

use ferrocl_ir::{Binary, Builder, Function, Op, Scalar, Value};

use super::sums::{Factor, as_field};
use crate::{Range, Ranges};

const TOP_BITS: i64 = 0x8080_8080;

/// Four factors, in the order of a word's bytes.
#[derive(Clone, Copy)]
enum Bytes {
    Of(Value),
    Uniform([Value; 4]),
}

/// The sum of four products, with whether each side is signed.
pub(super) struct Quad([(Bytes, bool); 2]);

/// Takes four terms out of a list of terms and their factors, if there are such.
pub(super) fn take_quad(
    func: &Function,
    ranges: &Ranges,
    terms: &mut Vec<(Value, Option<[Factor; 2]>)>,
) -> Option<Quad> {
    let products = || {
        let both = |(at, term): (usize, &(_, Option<[Factor; 2]>))| {
            term.1.map(|[x, y]| [(at, x, y), (at, y, x)])
        };
        terms.iter().enumerate().filter_map(both).flatten()
    };
    let starting = |(start, own, other): (usize, Factor, Factor)| {
        let Factor::Field { word, first: 0, bits: 8, signed } = own else { return None };
        let (mut places, mut others) = ([start; 4], [other; 4]);
        for byte in 1..4 {
            let first = 8 * byte as u32;
            let goes_on = |next: Factor| match other {
                Factor::Field { word, bits, signed, .. } => {
                    next == Factor::Field { word, first, bits, signed }
                }
                Factor::Uniform(_) => matches!(next, Factor::Uniform(_)),
            };
            let wanted = Factor::Field { word, first, bits: 8, signed };
            (places[byte], _, others[byte]) =
                products().find(|&(_, x, y)| x == wanted && goes_on(y))?;
        }
        let other = match others {
            [Factor::Field { word, first: 0, bits: 8, signed }, ..] => (Bytes::Of(word), signed),
            [Factor::Uniform(a), Factor::Uniform(b), Factor::Uniform(c), Factor::Uniform(d)] => {
                let fit = |range| [a, b, c, d].iter().all(|&it| ranges.of(func, it).within(range));
                let limits = [Range::unsigned(Scalar::I8), Range::signed(Scalar::I8)];
                let kind =
                    [!signed, signed].into_iter().find(|&it| fit(limits[usize::from(it)]))?;
                (Bytes::Uniform([a, b, c, d]), kind)
            }
            _ => return None,
        };
        Some((places, Quad([(Bytes::Of(word), signed), other])))
    };
    let (mut places, quad) = products().find_map(starting)?;
    places.sort_unstable();
    places.into_iter().rev().for_each(|at| _ = terms.remove(at));
    Some(quad)
}

impl Quad {
    /// Emits the sum of all, if there are any. The first side is the one that is flipped, since the other
    /// may be uniform, and its excess then serves all registers.
    pub(super) fn sum(b: &mut Builder<'_>, quads: &[Quad]) -> Option<Value> {
        let (mut total, mut excess) = (None, None);
        for &Quad([(own, is_signed), (other, other_is_signed)]) in quads {
            let (mut own, other) = (own.word(b), other.word(b));
            let add = |b: &mut Builder<'_>, sum: &mut Option<Value>, own: Value| {
                let (unsigned, signed) = if other_is_signed { (own, other) } else { (other, own) };
                let dot = b.binary(Binary::DotQuads, unsigned, signed);
                *sum = Some(sum.map_or(dot, |sum| b.binary(Binary::Add, sum, dot)));
            };
            if is_signed == other_is_signed {
                let top_bits = b.int(b.ty(own), TOP_BITS);
                own = b.binary(Binary::Xor, own, top_bits);
                add(b, &mut excess, top_bits);
            }
            add(b, &mut total, own);
        }
        total.map(|total| excess.map_or(total, |excess| b.binary(Binary::Sub, total, excess)))
    }
}

impl Bytes {
    fn word(self, b: &mut Builder<'_>) -> Value {
        let bytes = match self {
            Bytes::Of(word) => return word,
            Bytes::Uniform(bytes) => bytes,
        };
        let origins = bytes.map(|byte| match b.func[byte].op {
            Op::Splat => match as_field(b.func, b.func[byte].args[0]) {
                Some(Factor::Field { word, first, bits: 8, .. }) => Some((word, first)),
                _ => None,
            },
            _ => None,
        });
        if let Some((word, _)) = origins[0]
            && origins == array::from_fn(|byte| Some((word, 8 * byte as u32)))
        {
            return b.splat(word, b.ty(bytes[0]).lanes);
        }
        let zero = b.int(b.ty(bytes[0]), 0);
        (0..).zip(bytes).fold(zero, |word, (at, byte)| {
            let low = b.binary_imm(Binary::And, byte, 0xff);
            let placed = b.binary_imm(Binary::Shl, low, 8 * at);
            b.binary(Binary::Or, word, placed)
        })
    }
}
