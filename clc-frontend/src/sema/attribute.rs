//! `__attribute__((...))`. Those that change nothing here are ignored.

use ferrocl_abi::limits::{ALIGNMENT, SUB_GROUP_SIZES};
use ferrocl_ir::Inline;

use super::types::Ty;
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::policy::Rule;
use crate::syntax::ast::{Attribute, Expr, ExprKind, Specifier, SpecifierKind};
use crate::token::Kind;
use crate::warning::Warning;

const SUB_GROUP_SIZE: &str = "cl_intel_required_subgroup_size";

/// What the attributes of one declaration say.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub aligned: Option<u32>,
    pub packed: bool,
    pub overloadable: bool,
    pub weak: bool,
    pub unroll: bool,
    pub inline: Inline,
    pub vector: Option<VectorSize>,
    pub required_size: Option<[u64; 3]>,
    pub size_hint: Option<[u64; 3]>,
    pub sub_group_size: Option<u16>,
    /// The argument of `vec_type_hint`.
    pub type_hint: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Lanes(u64),
    Bytes(u64),
}

#[derive(Clone, Copy)]
enum Known {
    Aligned,
    Packed,
    Overloadable,
    Weak,
    Unroll,
    Inline(Inline),
    Vector(fn(u64) -> VectorSize),
    RequiredSize,
    SizeHint,
    SubGroupSize,
    TypeHint,
}

/// The attributes of Clang and of the specification that are only hints or promises.
const IGNORED: &str = "alias align_value alloc_align alloc_size amdgpu_flat_work_group_size \
    amdgpu_num_sgpr amdgpu_num_vgpr amdgpu_waves_per_eu annotate artificial assume assume_aligned \
    cold const convergent deprecated enable_if endian fallthrough flatten format gnu_inline hot \
    internal_linkage leaf malloc may_alias minsize no_builtin no_sanitize nodebug noduplicate \
    noescape nomerge nonnull noreturn nosvm nothrow optnone pure returns_nonnull section target \
    unavailable uninitialized unused used visibility warn_unused_result";

/// The answer of `__has_attribute`.
pub fn knows_attribute(name: &str) -> bool {
    known(name).is_some()
}

fn known(name: &str) -> Option<Known> {
    Some(match name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name) {
        "aligned" | "_Alignas" => Known::Aligned,
        "packed" => Known::Packed,
        "overloadable" => Known::Overloadable,
        "weak" => Known::Weak,
        "opencl_unroll_hint" => Known::Unroll,
        "always_inline" => Known::Inline(Inline::Always),
        "noinline" => Known::Inline(Inline::Never),
        "ext_vector_type" => Known::Vector(VectorSize::Lanes),
        "vector_size" => Known::Vector(VectorSize::Bytes),
        "reqd_work_group_size" => Known::RequiredSize,
        "work_group_size_hint" => Known::SizeHint,
        "intel_reqd_sub_group_size" => Known::SubGroupSize,
        "vec_type_hint" => Known::TypeHint,
        _ => return None,
    })
}

impl<'a> Sema<'a, '_> {
    /// Adds what the attributes among the specifiers say.
    pub(super) fn attributes(&mut self, specifiers: &[Specifier<'a>], all: &mut Attributes<'a>) {
        for specifier in specifiers {
            if let SpecifierKind::Attributes(attributes) = specifier.kind {
                for attribute in attributes {
                    let _ = self.attribute(attribute, all);
                }
            }
        }
    }

    fn attribute(&mut self, attribute: &Attribute<'a>, all: &mut Attributes<'a>) -> Checked<()> {
        let Attribute { at, args, .. } = *attribute;
        let name = self.spelling(at);
        if name.trim_matches('_') == "mode" {
            return self
                .error(at, "the attribute `mode` is not supported; name a type of that size");
        }
        let Some(known) = known(name) else {
            if !IGNORED.split(' ').any(|ignored| ignored == name.trim_matches('_')) {
                self.warn(
                    Warning::UnknownAttributes,
                    at,
                    format!("unknown attribute `{name}` is ignored"),
                );
            }
            return Ok(());
        };
        match (known, args) {
            (Known::Packed, []) => all.packed = true,
            (Known::Overloadable, []) => all.overloadable = true,
            (Known::Weak, []) => all.weak = true,
            (Known::Inline(inline), []) => all.inline = inline,
            (Known::Unroll, []) => all.unroll = true,
            (Known::Unroll, [count]) => all.unroll = self.positive(count)? > 1,
            (Known::Aligned, []) => all.aligned = all.aligned.max(Some(ALIGNMENT as u32)),
            (Known::Aligned, [like]) if matches!(like.kind, ExprKind::Type(_)) => {
                all.aligned = all.aligned.max(Some(self.type_of(like)?.alignment() as u32));
            }
            (Known::Aligned, [bytes]) => match self.positive(bytes)? {
                bytes if bytes.is_power_of_two() && bytes <= 1 << 16 => {
                    all.aligned = all.aligned.max(Some(bytes as u32));
                }
                _ => return self.error(at, "an alignment must be a power of two, up to 65536"),
            },
            (Known::Vector(unit), [size]) => all.vector = Some(unit(self.positive(size)?)),
            (Known::RequiredSize | Known::SizeHint, [x, y, z]) => {
                let size = Some([self.positive(x)?, self.positive(y)?, self.positive(z)?]);
                match known {
                    Known::RequiredSize => all.required_size = size,
                    _ => all.size_hint = size,
                }
            }
            // Other vendors' compilers take it, and ignore it.
            (Known::SubGroupSize, [_]) if !self.input.options.features.has(SUB_GROUP_SIZE) => {}
            (Known::SubGroupSize, [size]) => all.sub_group_size = Some(self.sub_group_size(size)?),
            (Known::TypeHint, [hint]) if matches!(hint.kind, ExprKind::Type(_)) => {
                let is_number =
                    |ty: Ty| ty.shape().is_some_and(|(number, _)| number != Number::Bool);
                if self.input.options.judge().is_some() && !is_number(self.type_of(hint)?) {
                    self.broken(
                        Rule::MisplacedQualifier,
                        hint.at,
                        "this must be a scalar or vector of numbers",
                    );
                }
                let tokens = &self.input.tokens[hint.at as usize..attribute.end as usize];
                let words = tokens.iter().filter(|token| token.kind == Kind::Name);
                let words: Vec<&str> = words.map(|token| self.text(token.symbol)).collect();
                all.type_hint = Some(self.input.arena.alloc_str(&words.join(" ")));
            }
            _ => return self.error(at, format!("wrong arguments for the attribute `{name}`")),
        }
        Ok(())
    }

    fn sub_group_size(&mut self, expr: &Expr<'a>) -> Checked<u16> {
        let size = self.positive(expr)?;
        match SUB_GROUP_SIZES.into_iter().find(|&own| size == own.into()) {
            Some(size) => Ok(size),
            None => self.error(expr.at, "`intel_reqd_sub_group_size` must be 4, 8, 16 or 32"),
        }
    }

    fn positive(&mut self, expr: &Expr<'a>) -> Checked<u64> {
        match self.integer_constant(expr)? {
            value @ 1.. => Ok(value as u64),
            _ => self.error(expr.at, "this must be greater than zero"),
        }
    }
}
