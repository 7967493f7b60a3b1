//! Bodies for the functions that a module imports and expects the driver to have.
//!
//! LLVM's own SPIR-V back end leaves some built-ins as calls by their mangled names, and Khronos'
//! translator leaves some of LLVM's intrinsics. Each gets a weak definition, so one in another unit
//! prevails.

use clc_frontend::builtin::{self, Number, Pointee, Pointer, Ty};
use ferrocl_ir::{self as ir, Cond, Inline, Linkage, Op as IrOp, Scalar, Space, Terminator, Value};

use super::builtin::Sign::{Signed, Unsigned};
use super::{Body, Operand, intrinsic};
use crate::error::{Problem, Result};
use crate::mangling::{self, Mangled};
use crate::types::Type;
use crate::unit::Prototype;

impl Body<'_, '_> {
    /// Defines an imported function, and says whether it is one of those.
    pub fn provide(mut self, prototype: &Prototype) -> Result<bool> {
        let (name, result) = (self.func.name.clone(), prototype.result);
        let mut params = self.func.params().to_vec();
        let result_place = result.is_aggregate().then(|| params.remove(0));
        let operands = prototype.params.iter().zip(params);
        let operands: Vec<_> =
            operands.map(|(param, value)| Operand { ty: param.ty, value }).collect();
        let value = match (name.as_str(), &operands[..]) {
            ("__to_global" | "__to_local" | "__to_private", &[pointer]) => {
                Some(self.checked_cast(pointer.value, result)?)
            }
            _ if name.starts_with("llvm.") => {
                Some(intrinsic::emit(&mut self, &name, &operands, result)?)
            }
            _ => self.by_mangled_name(&name, &operands, result)?,
        };
        let Some(value) = value else { return Ok(false) };
        let returned = match result_place {
            Some(place) => {
                self.copy(place, value, result);
                None
            }
            None => (result.ir() != ir::Type::VOID).then_some(value),
        };
        self.terminate(Terminator::Return(returned));
        (self.func.linkage, self.func.inline) = (Linkage::Weak, Inline::Always);
        self.unit.code.spend(self.builder.func.values.len() as u64).map(|()| true)
    }

    /// A generic pointer in the space of this type, or null if it points elsewhere.
    pub(super) fn checked_cast(&mut self, pointer: Value, ty: Type) -> Result<Value> {
        let space = ty.ir().scalar.space().ok_or(Problem::Expected(ty.id, "a pointer type"))?;
        let generic = self.bits(pointer, ir::Type::ptr(Space::Generic));
        let is_there = self.emit(IrOp::InSpace(space), ir::Type::BOOL, &[generic]);
        let (cast, null) = (self.bits(generic, ty.ir()), self.int(ty.ir(), 0));
        Ok(self.select(is_there, cast, null))
    }

    /// A program may have overloads of its own, so what fits no built-in is left to the linker.
    fn by_mangled_name(
        &mut self,
        symbol: &str,
        operands: &[Operand],
        result: Type,
    ) -> Result<Option<Value>> {
        let Some((name, params)) = mangling::parse(symbol) else { return Ok(None) };
        if name.starts_with("__spirv_") {
            return Err(Problem::unsupported(format_args!("the function `{name}`")));
        }
        if !builtin::exists(name, self.unit.settings.options) || params.len() != operands.len() {
            return Ok(None);
        }
        let args = operands.iter().zip(params).map(|(&operand, param)| {
            let is_unsigned = matches!(
                param,
                Mangled::Value(Pointee::Number(
                    Number::UChar | Number::UShort | Number::UInt | Number::ULong,
                    _
                ))
            );
            Some(
                match (
                    self.typed(operand, if is_unsigned { Unsigned } else { Signed }).ok()?,
                    param,
                ) {
                    ((Ty::Pointer(pointer), value), Mangled::Pointer(pointee)) => {
                        (Ty::Pointer(Pointer { pointee, ..pointer }), value)
                    }
                    (arg, _) => arg,
                },
            )
        });
        let Some(args) = args.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let Ok(value) = self.call_builtin(name, &args) else { return Ok(None) };
        let Some(value) = value else {
            return if result.ir() == ir::Type::VOID { self.nothing().map(Some) } else { Ok(None) };
        };
        let value = match (self.ty(value).scalar, result.ir().scalar) {
            (from, Scalar::Bool) if from.is_int() => self.cmp_imm(Cond::Ne, value, 0),
            (Scalar::Bool, to) if to.is_int() => self.resize(value, to, false),
            _ => value,
        };
        Ok((!result.is_aggregate() && self.ty(value) == result.ir()).then_some(value))
    }
}
