//! The types and constants that every program starts with. A program may declare the names anew.

use ferrocl_abi::kernel::{Access, ImageKind};

use super::tree::Node;
use super::types::{Kind, Ty, Type};
use super::{Entity, Sema};
use crate::Standard;
use crate::builtins::{self, Number};
use crate::syntax::ast::Name;

pub fn is_predefined_type(name: &str, standard: Standard) -> bool {
    predefined_type(name, standard).is_some()
}

impl<'a> Sema<'a, '_> {
    /// What an identifier means here, unless it is a built-in function or undeclared.
    pub(super) fn find(&self, name: Name) -> Option<Entity<'a>> {
        self.names.find(name.symbol).or_else(|| {
            (self.predefined_type(name).map(Entity::Type))
                .or_else(|| self.predefined_constant(name).map(Entity::Constant))
        })
    }

    fn predefined_type(&self, name: Name) -> Option<Ty<'a>> {
        let text = self.text(name.symbol);
        let kind = predefined_type(text, self.input.options.standard)?;
        Some(self.alloc(Type { name: Some(text), ..Type::new(kind) }))
    }

    fn predefined_constant(&self, name: Name) -> Option<Node<'a>> {
        let (ty, value) = match self.text(name.symbol) {
            "true" => (Type::BOOL, 1),
            "false" => (Type::BOOL, 0),
            _ if self.input.options.standard < Standard::Cl30 => return None,
            text => (Type::INT, builtins::ENUMERATORS.iter().find(|(name, _)| *name == text)?.1),
        };
        Some(self.constant(name.at, ty, value as u64))
    }
}

fn predefined_type(name: &str, standard: Standard) -> Option<Kind<'static>> {
    if let Some((number, rest)) = Number::strip(name)
        && let (lanes, "") = builtins::strip_lanes(rest)
    {
        return Some(Kind::Number(number, lanes));
    }
    let image = |kind| Kind::Image(kind, Access::Read);
    Some(match name {
        "size_t" | "uintptr_t" => Kind::Number(Number::ULong, 1),
        "ptrdiff_t" | "intptr_t" => Kind::Number(Number::Long, 1),
        "cl_mem_fence_flags" => Kind::Number(Number::UInt, 1),
        "sampler_t" => Kind::Sampler,
        "event_t" => Kind::Event,
        "image1d_t" => image(ImageKind::D1),
        "image1d_buffer_t" => image(ImageKind::D1Buffer),
        "image1d_array_t" => image(ImageKind::D1Array),
        "image2d_t" => image(ImageKind::D2),
        "image2d_array_t" => image(ImageKind::D2Array),
        "image3d_t" => image(ImageKind::D3),
        _ if standard < Standard::Cl30 => return None,
        "memory_order" | "memory_scope" => Kind::Number(Number::Int, 1),
        _ => Kind::Atomic(match name.strip_prefix("atomic_")? {
            "int" | "flag" => Number::Int,
            "uint" => Number::UInt,
            "long" | "intptr_t" | "ptrdiff_t" => Number::Long,
            "ulong" | "uintptr_t" | "size_t" => Number::ULong,
            "float" => Number::Float,
            "double" => Number::Double,
            _ => return None,
        }),
    })
}
