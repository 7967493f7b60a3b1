//! OpenCL C's built-in functions, for the front ends of other languages.
//!
//! Their code calls the library (`ferrocl-builtins`) through imports, which the linker resolves.

use ferrocl_ir::{Builder, Cast, Cond, Value};
use smallvec::SmallVec;

use super::Dialect;
pub use super::types::{Number, Packet, Pointee, Pointer, Ty};
pub use super::{ENUMERATORS, Imports, Mismatch};
use crate::Options;

/// Whether [`emit`] knows this name on the device.
pub fn exists(name: &str, options: &Options) -> bool {
    super::is_builtin(name, Dialect { version: Dialect::FOREIGN, ..Dialect::of(options) })
}

/// Emits a call of the built-in that OpenCL C's latest version calls `name`, and returns the
/// result with its type unless that is `void`. It adds no blocks.
///
/// Each operand must have the IR type that [`Ty::ir`] gives. It is converted as an argument is in
/// OpenCL C. Of the options, only the device's features and the maths flags matter.
pub fn emit(
    name: &str,
    operands: &[(Ty, Value)],
    options: &Options,
    builder: &mut Builder<'_>,
    imports: &mut Imports<'_>,
) -> Result<Option<(Ty, Value)>, Mismatch> {
    let dialect = Dialect { version: Dialect::FOREIGN, ..Dialect::of(options) };
    let types: SmallVec<[Ty; 4]> = operands.iter().map(|&(ty, _)| ty).collect();
    let overload = super::resolve(name, &types, dialect)?;
    let args: SmallVec<[Value; 4]> = (operands.iter().zip(&overload.params))
        .map(|(&(from, value), &to)| convert(builder, value, from, to))
        .collect();
    Ok(super::lower(&overload, builder, imports, &args).map(|value| (overload.result, value)))
}

/// The implicit conversions that overload resolution allows.
fn convert(builder: &mut Builder<'_>, value: Value, from: Ty, to: Ty) -> Value {
    match (from, to) {
        _ if from == to => value,
        (Ty::Number(from, _), Ty::Number(Number::Bool, _)) => {
            let cond = if from.is_float() { Cond::FNe } else { Cond::Ne };
            builder.cmp_imm(cond, value, 0)
        }
        (Ty::Number(from, _), Ty::Number(to, lanes)) => {
            let scalar = match from.cast_with_floats(to) {
                Some(cast) => builder.cast(cast, value, to.scalar()),
                None => builder.resize(value, to.scalar(), from.is_signed()),
            };
            builder.splat(scalar, lanes)
        }
        (Ty::Number(from, _), _) => {
            let bits = builder.resize(value, to.ir().as_int().scalar, from.is_signed());
            builder.bits(bits, to.ir())
        }
        _ => builder.cast(Cast::Bits, value, to.ir().scalar),
    }
}
