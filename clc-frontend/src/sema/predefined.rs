//! The types and constants that every program starts with. A program may declare the names anew.

use std::f64::consts;

use ferrocl_abi::enqueue;
use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{Scalar, eval};

use super::tree::Node;
use super::types::{Kind, Opaque, Ty, Type};
use super::{Entity, Sema};
use crate::builtins::{self, Number};
use crate::options::{DEVICE_ENQUEUE, FP16, PIPES};
use crate::syntax::ast::Name;
use crate::{Options, Standard};

pub fn is_predefined_type(name: &str, options: &Options) -> bool {
    predefined_type(name, options).is_some()
}

/// Whether this is one of the specification's macros whose value only sema knows.
pub fn is_macro_constant(name: &str, options: &Options) -> bool {
    macro_constant(name, options).is_some()
}

impl<'a> Sema<'a, '_> {
    /// What an identifier means here, unless it is a built-in function or undeclared.
    pub(super) fn find(&self, name: Name) -> Option<Entity<'a>> {
        self.names.find(name.symbol).or_else(|| {
            (self.predefined_type(name).map(Entity::Type))
                .or_else(|| self.predefined_constant(name).map(Entity::Constant))
        })
    }

    pub(super) fn predefined_type(&self, name: Name) -> Option<Ty<'a>> {
        let text = self.text(name.symbol);
        let kind = predefined_type(text, self.input.options)?;
        let is_address_sized = matches!(text, "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t");
        Some(self.alloc(Type { name: Some(text), is_address_sized, ..Type::new(kind) }))
    }

    fn predefined_constant(&self, name: Name) -> Option<Node<'a>> {
        let text = self.text(name.symbol);
        if let Some((kind, bits)) = macro_constant(text, self.input.options) {
            return Some(self.constant(name.at, self.alloc(Type::new(kind)), bits));
        }
        let (ty, value) = match text {
            "true" => (Type::BOOL, 1),
            "false" => (Type::BOOL, 0),
            "memory_scope_all_devices" | "memory_scope_sub_group"
                if self.input.options.is_nvidia() =>
            {
                return None;
            }
            _ if self.input.options.standard < Standard::Cl20 => return None,
            _ => (Type::INT, builtins::ENUMERATORS.iter().find(|(name, _)| *name == text)?.1),
        };
        Some(self.constant(name.at, ty, value as u64))
    }
}

fn macro_constant(name: &str, options: &Options) -> Option<(Kind<'static>, u64)> {
    let (opaque, bits, feature) = match name {
        "CLK_NULL_RESERVE_ID" => (Opaque::ReserveId, 0, PIPES),
        "CLK_NULL_QUEUE" => (Opaque::Queue, enqueue::NULL_QUEUE, DEVICE_ENQUEUE),
        "CLK_NULL_EVENT" => (Opaque::ClkEvent, enqueue::NULL_EVENT, DEVICE_ENQUEUE),
        _ => {
            let value = half_constant(name).filter(|_| options.features.has(FP16))?;
            return Some((Kind::Number(Number::Half, 1), eval::round(Scalar::F16, value)));
        }
    };
    options.has_since_2(feature).then_some((Kind::Opaque(opaque), bits))
}

fn half_constant(name: &str) -> Option<f64> {
    Some(match name {
        "HALF_MAX" => 65504.0,
        "HALF_MIN" => 1.0 / 16384.0,
        "HALF_EPSILON" => 1.0 / 1024.0,
        "M_E_H" => consts::E,
        "M_LOG2E_H" => consts::LOG2_E,
        "M_LOG10E_H" => consts::LOG10_E,
        "M_LN2_H" => consts::LN_2,
        "M_LN10_H" => consts::LN_10,
        "M_PI_H" => consts::PI,
        "M_PI_2_H" => consts::FRAC_PI_2,
        "M_PI_4_H" => consts::FRAC_PI_4,
        "M_1_PI_H" => consts::FRAC_1_PI,
        "M_2_PI_H" => consts::FRAC_2_PI,
        "M_2_SQRTPI_H" => consts::FRAC_2_SQRT_PI,
        "M_SQRT2_H" => consts::SQRT_2,
        "M_SQRT1_2_H" => consts::FRAC_1_SQRT_2,
        _ => return None,
    })
}

fn predefined_type(name: &str, options: &Options) -> Option<Kind<'static>> {
    if let Some((number, rest)) = Number::strip(name)
        && let (lanes, "") = builtins::strip_lanes(rest)
    {
        return Some(Kind::Number(number, lanes));
    }
    let image = |kind| Kind::Image(kind, Access::Read, false);
    let depth = |kind| {
        options.features.has("cl_khr_depth_images").then_some(Kind::Image(kind, Access::Read, true))
    };
    let with = |feature, kind| options.has_since_2(feature).then_some(kind);
    Some(match name {
        "size_t" | "uintptr_t" => Kind::Number(Number::ULong, 1),
        "ptrdiff_t" | "intptr_t" => Kind::Number(Number::Long, 1),
        "_Float16" | "__fp16" => Kind::Number(Number::Half, 1),
        "cl_mem_fence_flags" => Kind::Number(Number::UInt, 1),
        "sampler_t" => Kind::Sampler,
        "event_t" => Kind::Event,
        "image1d_t" => image(ImageKind::D1),
        "image1d_buffer_t" => image(ImageKind::D1Buffer),
        "image1d_array_t" => image(ImageKind::D1Array),
        "image2d_t" => image(ImageKind::D2),
        "image2d_array_t" => image(ImageKind::D2Array),
        "image3d_t" => image(ImageKind::D3),
        "image2d_depth_t" => depth(ImageKind::D2)?,
        "image2d_array_depth_t" => depth(ImageKind::D2Array)?,
        _ if options.standard < Standard::Cl20 => return None,
        "reserve_id_t" => with(PIPES, Kind::Opaque(Opaque::ReserveId))?,
        "queue_t" => with(DEVICE_ENQUEUE, Kind::Opaque(Opaque::Queue))?,
        "clk_event_t" => with(DEVICE_ENQUEUE, Kind::Opaque(Opaque::ClkEvent))?,
        "ndrange_t" => with(DEVICE_ENQUEUE, Kind::Opaque(Opaque::NdRange))?,
        "kernel_enqueue_flags_t" | "clk_profiling_info" => {
            with(DEVICE_ENQUEUE, Kind::Number(Number::Int, 1))?
        }
        "memory_order" | "memory_scope" => Kind::Number(Number::Int, 1),
        _ => Kind::Atomic(match name.strip_prefix("atomic_")? {
            "int" | "flag" => Number::Int,
            "uint" => Number::UInt,
            "long" | "intptr_t" | "ptrdiff_t" => Number::Long,
            "ulong" | "uintptr_t" | "size_t" => Number::ULong,
            "half" if options.features.has("__opencl_c_ext_fp16_global_atomic_load_store") => {
                Number::Half
            }
            "float" => Number::Float,
            "double" => Number::Double,
            _ => return None,
        }),
    })
}
