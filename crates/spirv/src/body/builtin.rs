//! Calls of the front end's built-in functions, by their names in OpenCL C.

use clc_frontend::builtin::{self, Number, Pointee, Pointer, Ty};
use ferrocl_ir::{self as ir, Cond, Function, Linkage, Scalar, Value};

use super::{Body, Operand};
use crate::error::{Problem, Result};
use crate::types::{Kind, Type};
use crate::words::{Id, Inst};

/// An argument of a built-in.
pub(super) type Arg = (Ty, Value);

/// What integers are taken for. SPIR-V's have no sign, and OpenCL C overloads on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

/// OpenCL C's name for a type of numbers.
pub(crate) fn scalar_name(ty: ir::Type, is_signed: bool) -> String {
    let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
    Ty::Number(number(ty.scalar, sign), ty.lanes).to_string()
}

pub(super) fn number(scalar: Scalar, sign: Sign) -> Number {
    let [signed, unsigned] = match scalar {
        Scalar::Bool => [Number::Bool; 2],
        Scalar::I8 => [Number::Char, Number::UChar],
        Scalar::I16 => [Number::Short, Number::UShort],
        Scalar::I32 => [Number::Int, Number::UInt],
        Scalar::F16 => [Number::Half; 2],
        Scalar::F32 => [Number::Float; 2],
        Scalar::F64 => [Number::Double; 2],
        Scalar::I64 | Scalar::Ptr(_) | Scalar::Void => [Number::Long, Number::ULong],
    };
    if sign == Sign::Signed { signed } else { unsigned }
}

impl Body<'_, '_> {
    /// Calls a built-in, and gives its result as the instruction's.
    pub(super) fn builtin(&mut self, inst: &Inst<'_>, name: &str, args: &[Arg]) -> Result<Value> {
        let Some(value) = self.call_builtin(name, args)? else { return self.nothing() };
        // Where SPIR-V has a `bool`, OpenCL C mostly has an integer.
        match self.result(inst).map_or(Scalar::Void, |ty| ty.ir().scalar) {
            Scalar::Bool if self.ty(value).scalar.is_int() => Ok(self.cmp_imm(Cond::Ne, value, 0)),
            _ => Ok(value),
        }
    }

    /// Calls a built-in with all the operands of an instruction.
    pub(super) fn forward(&mut self, inst: &Inst<'_>, name: &str, sign: Sign) -> Result<Value> {
        let args = self.args(inst.operands, sign)?;
        self.builtin(inst, name, &args)
    }

    pub(super) fn call_builtin(&mut self, name: &str, args: &[Arg]) -> Result<Option<Value>> {
        let unit = &mut *self.unit;
        let mut import = |name: &str, params: &[ir::Type], result| {
            *unit.helpers.entry(name.to_owned()).or_insert_with(|| {
                let mut function = Function::new(name, params, result);
                function.linkage = Linkage::Import;
                unit.module.functions.push(function)
            })
        };
        match builtin::emit(name, args, unit.settings.options, &mut self.builder, &mut import) {
            Ok(result) => Ok(result.map(|(_, value)| value)),
            Err(mismatch) => Err(Problem::Builtin(mismatch.to_string())),
        }
    }

    pub(super) fn args(&mut self, ids: &[Id], sign: Sign) -> Result<Vec<Arg>> {
        ids.iter().map(|&id| self.arg(id, sign)).collect()
    }

    pub(super) fn arg(&mut self, id: Id, sign: Sign) -> Result<Arg> {
        let operand = self.operand(id)?;
        self.typed(operand, sign)
    }

    /// An `int` argument.
    pub(super) fn literal(&mut self, value: i64) -> Arg {
        (Ty::Number(Number::Int, 1), self.int(ir::Type::I32, value))
    }

    /// A number that is not an operand.
    pub(super) fn numeric(&self, value: Value, sign: Sign) -> Arg {
        let ty = self.ty(value);
        (Ty::Number(number(ty.scalar, sign), ty.lanes), value)
    }

    pub(super) fn typed(&self, Operand { ty, value }: Operand, sign: Sign) -> Result<Arg> {
        let ty = match ty.kind {
            Kind::Number(..) => return Ok(self.numeric(value, sign)),
            Kind::Pointer(space, pointee) => {
                // LLVM's back end passes an array where its first element is meant.
                let mut pointee = self.unit.types.get(pointee);
                while let Ok(Type { kind: Kind::Array(element, _), .. }) = pointee {
                    pointee = self.unit.types.get(element);
                }
                let pointee = pointee.map_or(Pointee::Other, |ty| pointee_of(ty, sign));
                Ty::Pointer(Pointer::new(space, pointee))
            }
            Kind::Image(image) | Kind::SampledImage(image) => match image.is_depth {
                true => Ty::DepthImage(image.kind, image.access),
                false => Ty::Image(image.kind, image.access),
            },
            Kind::Sampler => Ty::Sampler,
            Kind::Event => Ty::Event,
            Kind::DeviceEvent => Ty::ClkEvent,
            Kind::ReserveId => Ty::ReserveId,
            Kind::Queue => Ty::Queue,
            _ => return Err(Problem::Expected(ty.id, "a type that this instruction takes")),
        };
        Ok((ty, value))
    }
}

fn pointee_of(ty: Type, sign: Sign) -> Pointee {
    match ty.kind {
        Kind::Void => Pointee::Void,
        Kind::Number(ty, _) => Pointee::Number(number(ty.scalar, sign), ty.lanes),
        Kind::Event => Pointee::Event,
        Kind::DeviceEvent => Pointee::ClkEvent,
        _ => Pointee::Other,
    }
}
