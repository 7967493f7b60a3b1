//! What kernels may take, and how the API describes that.

use ferrocl_abi::kernel::{ArgInfo, ArgKind, Signature};
use ferrocl_ir::Space;

use super::Sema;
use super::attribute::Attributes;
use super::types::{Kind, Opaque, Prototype, Qualifiers, Ty};
use crate::Standard;
use crate::builtins::Number;
use crate::syntax::ast::{Name, TypeName};

impl<'a> Sema<'a, '_> {
    pub(super) fn signature(
        &mut self,
        name: Name,
        prototype: &Prototype<'a>,
        params: &[&TypeName<'a>],
        attributes: Attributes<'a>,
    ) -> Signature {
        if !prototype.result.is_void() {
            self.report(name.at, "a kernel must return `void`");
        }
        if self.text(name.symbol) == "main" {
            self.report(name.at, "a kernel cannot be called `main`");
        }
        let mut args = Vec::new();
        for (&ty, param) in prototype.params.iter().zip(params) {
            let name = param.declarator.name;
            let at = name.map_or(param.specifiers[0].at, |name| name.at);
            match self.arg_kind(ty) {
                Ok(kind) => {
                    self.check_argument(ty, at);
                    args.push(arg_info(name.map_or("", |n| self.text(n.symbol)), ty, kind));
                }
                Err(text) => self.report(at, text),
            }
        }
        let sized =
            |name, size: Option<[u64; 3]>| size.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
        let spelled = [
            attributes.type_hint.map(|hint| format!("vec_type_hint({hint})")),
            sized("work_group_size_hint", attributes.size_hint),
            sized("reqd_work_group_size", attributes.required_size),
            attributes.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
        ];
        Signature {
            args,
            required_size: attributes.required_size,
            attributes: spelled.into_iter().flatten().collect::<Vec<_>>().join(" "),
            uniform_groups: self.input.options.has_uniform_groups(),
            sub_group_size: attributes.sub_group_size.or_else(|| self.row_as_sub_group(attributes)),
            ..Signature::default()
        }
    }

    /// Kernels that were written for Intel's GPUs, such as OpenCV's matrix products, fix their rows
    /// at 8 work-items and take each row for a sub-group, without asking for that.
    fn row_as_sub_group(&self, attributes: Attributes<'a>) -> Option<u16> {
        const SIGNS: [&str; 2] = ["intel_sub_group_shuffle", "intel_sub_group_block_read"];
        let is_for_intel = self.input.options.features.has("cl_intel_subgroups")
            && SIGNS.iter().any(|name| self.input.symbols.contains(name));
        (is_for_intel && attributes.required_size?[0] == 8).then_some(8)
    }

    /// The signature of a kernel that runs a block.
    pub(super) fn hidden_signature(&self, params: &[Ty<'a>]) -> Signature {
        let args = params.iter().filter_map(|ty| Some(arg_info("", ty, self.arg_kind(ty).ok()?)));
        Signature {
            args: args.collect(),
            uniform_groups: self.input.options.has_uniform_groups(),
            hidden: true,
            ..Signature::default()
        }
    }

    fn arg_kind(&self, ty: Ty<'a>) -> Result<ArgKind, String> {
        let refused = || Err(format!("a kernel's parameter cannot have the type `{ty}`"));
        let size = ty.size().unwrap_or(0);
        Ok(match ty.kind {
            Kind::Pointer(pointee)
                if pointee.pointee().is_some() && self.input.options.standard < Standard::Cl20 =>
            {
                return refused();
            }
            Kind::Pointer(pointee) => match pointee.space() {
                Space::Global => ArgKind::Global,
                Space::Constant => ArgKind::Constant,
                Space::Local => ArgKind::Local,
                _ => {
                    let text =
                        "a kernel's pointer must be to `global`, `constant` or `local` memory";
                    return Err(text.to_owned());
                }
            },
            Kind::Number(Number::Bool, _) => return refused(),
            _ if matches!(ty.name, Some("size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t")) => {
                return refused();
            }
            Kind::Number(..) => ArgKind::Value(size),
            Kind::Record(_) => ArgKind::Aggregate(size),
            Kind::Image(kind, access, _) => ArgKind::Image(kind, access),
            Kind::Pipe(_, access) => ArgKind::Pipe(access),
            Kind::Opaque(Opaque::Queue) => ArgKind::Queue,
            Kind::Sampler => ArgKind::Sampler,
            _ => return refused(),
        })
    }
}

fn arg_info(name: &str, ty: Ty<'_>, kind: ArgKind) -> ArgInfo {
    let target = ty.pointee().map_or(Qualifiers::default(), |pointee| pointee.qualifiers);
    ArgInfo {
        name: name.to_owned(),
        type_name: ty.bare_name(),
        kind,
        is_const: target.is_const || kind == ArgKind::Constant,
        is_volatile: target.is_volatile,
        is_restrict: ty.qualifiers.is_restrict,
        is_depth: matches!(ty.kind, Kind::Image(_, _, true)),
    }
}
