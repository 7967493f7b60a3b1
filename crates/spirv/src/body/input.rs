//! Built-in variables.

use ferrocl_ir::Value;
use rspirv::spirv::BuiltIn;

use super::{Body, Operand};
use crate::error::{Problem, Result, require};
use crate::types::Type;
use crate::words::Id;

impl Body<'_, '_> {
    /// The value of a built-in variable, as this type.
    pub(super) fn input(&mut self, builtin: BuiltIn, ty: Type) -> Result<Value> {
        let (function, has_dimensions) = function_of(builtin)?;
        let mut lanes = Vec::new();
        for dimension in 0..if has_dimensions { 3 } else { 1 } {
            let args = Vec::from_iter(has_dimensions.then(|| self.literal(dimension)));
            let answer = self.call_builtin(function, &args)?;
            lanes.extend(answer.map(|answer| self.resize(answer, ty.ir().scalar, false)));
        }
        let value = self.build(&lanes);
        let fits = !ty.is_aggregate() && self.ty(value) == ty.ir();
        require(fits, "a built-in variable has the wrong type").map(|()| value)
    }

    /// A pointer to a built-in variable that is not simply loaded.
    pub(super) fn copy_of_input(&mut self, pointer: Id, builtin: BuiltIn) -> Result<Operand> {
        let pointer = self.unit.types.get(pointer)?;
        let ty = self.unit.types.pointee(pointer)?;
        let (value, slot) = (self.input(builtin, ty)?, self.slot(ty));
        self.put(slot, Operand { ty, value });
        Ok(Operand { ty: pointer, value: slot })
    }
}

/// OpenCL C's function for a variable, and whether that takes a dimension.
fn function_of(builtin: BuiltIn) -> Result<(&'static str, bool)> {
    Ok(match builtin {
        BuiltIn::GlobalInvocationId => ("get_global_id", true),
        BuiltIn::LocalInvocationId => ("get_local_id", true),
        BuiltIn::WorkgroupId => ("get_group_id", true),
        BuiltIn::GlobalSize => ("get_global_size", true),
        BuiltIn::WorkgroupSize => ("get_local_size", true),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
        BuiltIn::NumWorkgroups => ("get_num_groups", true),
        BuiltIn::GlobalOffset => ("get_global_offset", true),
        BuiltIn::WorkDim => ("get_work_dim", false),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", false),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", false),
        BuiltIn::SubgroupSize => ("get_sub_group_size", false),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", false),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", false),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
        BuiltIn::SubgroupId => ("get_sub_group_id", false),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", false),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", false),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", false),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", false),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", false),
        other => return Err(Problem::unsupported(format_args!("the built-in variable {other:?}"))),
    })
}
