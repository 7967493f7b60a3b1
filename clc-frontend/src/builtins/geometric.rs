//! Geometric functions.

use ferrocl_ir::{Binary, Unary, Value};

use super::Number;
use super::call::{Call, Emit};
use super::integer::dot_product::{self, CHAR4, UCHAR4};
use super::overload::Slot::{Element, Gen};
use super::overload::{BINARY, Builtin, FLOATS, Form, INT, UINT, UNARY};

const OF_ONE: &[Form] = &[&[Element, Gen]];
const OF_TWO: &[Form] = &[&[Element, Gen, Gen]];
const DOT: &[Form] = &[
    OF_TWO[0],
    &[UINT, UCHAR4, UCHAR4],
    &[INT, CHAR4, CHAR4],
    &[INT, UCHAR4, CHAR4],
    &[INT, CHAR4, UCHAR4],
];

pub(super) fn find(name: &str) -> Option<Builtin> {
    let short = |forms, emit: Emit| Builtin::generic(FLOATS, forms, emit).widths(&[1, 2, 3, 4]);
    Some(match name {
        "dot" => short(DOT, |c| match c.element().is_float() {
            true => c.in_float(|c| dot(c, c.args[0], c.args[1])),
            false => dot_product::of_vectors(c),
        })
        .admitting(|_, params, features| {
            params[0].ir().scalar.is_float() || features.has(dot_product::OF_VECTORS)
        }),
        "cross" => short(BINARY, |c| c.in_float(cross)).widths(&[3, 4]),
        "length" | "fast_length" => short(OF_ONE, |c| match is_fast(c) {
            true => c.in_float(|c| fast_length(c, c.args[0])),
            false => library(c, "length", c.args[0]),
        }),
        "distance" | "fast_distance" => short(OF_TWO, |c| match is_fast(c) {
            true => c.in_float(|c| {
                let difference = difference(c);
                fast_length(c, difference)
            }),
            false => {
                let difference = difference(c);
                library(c, "length", difference)
            }
        }),
        "normalize" | "fast_normalize" => {
            short(UNARY, |c| c.in_float(|c| library(c, c.name, c.args[0])))
        }
        _ => return None,
    })
}

/// Whether a length needs no scaling. The square of a `half` is always a normal `float`.
fn is_fast(c: &Call) -> bool {
    c.name.starts_with("fast_") || c.element() == Number::Half
}

fn library(c: &mut Call, function: &str, vector: Value) -> Value {
    c.library(&format!("__{function}_{}", c.params[0]), c.result.ir(), &[vector])
}

fn difference(c: &mut Call) -> Value {
    let [a, b] = c.take();
    c.binary(Binary::FSub, a, b)
}

fn dot(c: &mut Call, a: Value, b: Value) -> Value {
    let (a, b) = (c.lanes_of(a), c.lanes_of(b));
    let first = c.binary(Binary::FMul, a[0], b[0]);
    a.iter().zip(&b).skip(1).fold(first, |sum, (&a, &b)| c.mul_add(a, b, sum))
}

fn fast_length(c: &mut Call, vector: Value) -> Value {
    let square = dot(c, vector, vector);
    c.unary(Unary::Sqrt, square)
}

/// Not fused, so that parallel vectors give zero and exchanging them changes only the sign.
fn cross(c: &mut Call) -> Value {
    let [a, b] = c.take().map(|arg| c.lanes_of(arg));
    let lanes = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
        let forward = c.binary(Binary::FMul, a[i], b[j]);
        let backward = c.binary(Binary::FMul, a[j], b[i]);
        c.binary(Binary::FSub, forward, backward)
    });
    let product = c.build(&lanes);
    c.with_lanes(product, a.len() as u16)
}
