//! The functions of `cl_khr_integer_dot_product`.

use ferrocl_ir::{Binary, Scalar, Value};

use super::add_sat;
use crate::builtins::call::Call;
use crate::builtins::overload::Slot::{self, Fixed};
use crate::builtins::overload::{Builtin, Form, INT, UINT};
use crate::builtins::{Number, Ty};

pub const CHAR4: Slot = Fixed(Ty::Number(Number::Char, 4));
pub const UCHAR4: Slot = Fixed(Ty::Number(Number::UChar, 4));
/// The feature of the functions that take vectors.
pub const OF_VECTORS: &str = "__opencl_c_integer_dot_product_input_4x8bit";
const OF_WORDS: &str = "__opencl_c_integer_dot_product_input_4x8bit_packed";

/// All but `dot`, which shares its name with a geometric function.
pub(super) fn find(name: &str) -> Option<Builtin> {
    if name == "dot_acc_sat" {
        const FORMS: &[Form] = &[
            &[UINT, UCHAR4, UCHAR4, UINT],
            &[INT, CHAR4, CHAR4, INT],
            &[INT, UCHAR4, CHAR4, INT],
            &[INT, CHAR4, UCHAR4, INT],
        ];
        return Some(Builtin::fixed(FORMS, of_vectors).needs(OF_VECTORS));
    }
    let forms: &[Form] = match name.split_once("_4x8packed_")? {
        ("dot", "uu_uint") => &[&[UINT; 3]],
        ("dot", "ss_int" | "us_int" | "su_int") => &[&[INT, UINT, UINT]],
        ("dot_acc_sat", "uu_uint") => &[&[UINT; 4]],
        ("dot_acc_sat", "ss_int" | "us_int" | "su_int") => &[&[INT, UINT, UINT, INT]],
        _ => return None,
    };
    Some(Builtin::fixed(forms, of_words).needs(OF_WORDS))
}

pub fn of_vectors(c: &mut Call) -> Value {
    sum_of_products(c, |c, operand, lane| {
        let signed = c.params[operand].shape().is_some_and(|(number, _)| number.is_signed());
        let byte = c.builder.extract(c.args[operand], lane);
        c.resize(byte, Scalar::I32, signed)
    })
}

fn of_words(c: &mut Call) -> Value {
    sum_of_products(c, |c, operand, lane| {
        let (_, signs) = c.name.split_once("packed_").expect("the call was resolved by its name");
        let (word, below) = (c.args[operand], i64::from(8 * lane));
        if signs.as_bytes()[operand] == b's' {
            let raised = c.binary_imm(Binary::Shl, word, 24 - below);
            c.binary_imm(Binary::ShrS, raised, 24)
        } else {
            let lowered = c.binary_imm(Binary::ShrU, word, below);
            c.binary_imm(Binary::And, lowered, 0xff)
        }
    })
}

/// The dot product plus any third argument. `factor` gives a lane of an operand as an `i32`.
fn sum_of_products(c: &mut Call, factor: fn(&mut Call, usize, u16) -> Value) -> Value {
    let [first, others @ ..] = [0, 1, 2, 3].map(|lane| {
        let [a, b] = [0, 1].map(|operand| factor(c, operand, lane));
        c.binary(Binary::Mul, a, b)
    });
    let sum = others.into_iter().fold(first, |sum, product| c.binary(Binary::Add, sum, product));
    match c.args.get(2) {
        Some(&addend) => add_sat(c, addend, sum, c.result == Ty::INT),
        None => sum,
    }
}
