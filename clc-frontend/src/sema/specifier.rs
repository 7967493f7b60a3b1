//! The types that specifiers and declarators describe.

use ferrocl_abi::kernel::Access;
use ferrocl_ir::Space;
use smallvec::SmallVec;

use super::attribute::{Attributes, VectorSize};
use super::types::{Kind, Prototype, Qualifiers, Ty, Type};
use super::{Checked, Entity, Reported, Sema};
use crate::builtins::Number;
use crate::limits;
use crate::options::{DEVICE_ENQUEUE, FP64, GENERIC_SPACE, IMAGES};
use crate::policy::Rule;
use crate::syntax::ast::{
    self, At, Basic, Declarator, ExprKind, LayerKind, Modifier, Name, Specifier, SpecifierKind,
    TypeName,
};

/// What the specifiers, and then a declarator, say of a name.
#[derive(Clone, Copy)]
pub struct Specified<'a> {
    pub ty: Ty<'a>,
    /// `typedef`, `extern`, `static` or an automatic class.
    pub storage: Option<Modifier>,
    pub inline: bool,
    pub kernel: bool,
    /// Whether the type is to be that of the initialiser, and `ty` has only the qualifiers.
    pub is_auto: bool,
    pub attributes: Attributes<'a>,
}

impl<'a> Specified<'a> {
    pub fn plain(ty: Ty<'a>) -> Self {
        let (storage, inline, kernel, is_auto, attributes) = Default::default();
        Specified { ty, storage, inline, kernel, is_auto, attributes }
    }
}

impl<'a> Sema<'a, '_> {
    pub(super) fn type_name(&mut self, name: &TypeName<'a>) -> Checked<Ty<'a>> {
        let specified = self.specifiers(name.specifiers, false)?;
        if specified.is_auto {
            return self.error(name.specifiers[0].at, "only a variable can be `__auto_type`");
        }
        if specified.storage.is_some_and(|storage| storage != Modifier::Automatic) {
            self.report(name.specifiers[0].at, "a storage class is not allowed here");
        }
        Ok(self.declarator(specified, name.declarator, name.attributes)?.ty)
    }

    /// `alone` says that no declarator follows.
    pub(super) fn specifiers(
        &mut self,
        all: &[Specifier<'a>],
        alone: bool,
    ) -> Checked<Specified<'a>> {
        self.nested(all[0].at, |sema| sema.read_specifiers(all, alone))
    }

    fn read_specifiers(&mut self, all: &[Specifier<'a>], alone: bool) -> Checked<Specified<'a>> {
        let mut result = Specified::plain(Type::INT);
        let mut basics = SmallVec::<[Basic; 4]>::new();
        let (mut access, mut pipe) = (None, None);
        let mut rest = all;
        while let [specifier, after @ ..] = rest {
            let at = specifier.at;
            rest = after;
            match specifier.kind {
                SpecifierKind::Basic(basic) => basics.push(basic),
                SpecifierKind::Typedef(symbol) => match self.find(Name { symbol, at }) {
                    Some(Entity::Type(ty)) => result.ty = ty,
                    Some(Entity::Broken) => return Err(Reported),
                    _ => return self.unknown(Name { symbol, at }, "unknown type"),
                },
                SpecifierKind::Typeof(operand) => {
                    let ty = self.type_of(operand)?;
                    // No object can be made in the generic space, and pointers go there unasked.
                    let space = ty.qualifiers.space.filter(|&space| space != Space::Generic);
                    let qualifiers = Qualifiers { space, ..ty.qualifiers };
                    result.ty = self.alloc(Type { qualifiers, ..*ty });
                }
                SpecifierKind::Tagged(tagged) => {
                    // Attributes right after the closing brace are the type's.
                    let is_own = |s: &&Specifier| {
                        tagged.body.is_some() && matches!(s.kind, SpecifierKind::Attributes(_))
                    };
                    let trailing;
                    (trailing, rest) = rest.split_at(rest.iter().take_while(is_own).count());
                    result.ty = self.tagged(tagged, trailing, alone, at)?;
                }
                SpecifierKind::Attributes(_) => {
                    self.attributes(&[*specifier], &mut result.attributes);
                }
                SpecifierKind::Modifier(Modifier::Pipe) => pipe = Some(at),
                SpecifierKind::Modifier(Modifier::Inline) => result.inline = true,
                SpecifierKind::Modifier(Modifier::Kernel) => result.kernel = true,
                SpecifierKind::Modifier(Modifier::Access(given)) => access = Some((given, at)),
                SpecifierKind::Modifier(
                    class @ (Modifier::Typedef
                    | Modifier::Extern
                    | Modifier::Static
                    | Modifier::Automatic),
                ) => {
                    if result.storage.replace(class).is_some_and(|before| before != class) {
                        self.report(at, "a declaration can have only one storage class");
                    }
                }
                SpecifierKind::Modifier(_) => {}
            }
        }
        let has_no_type = |s: &Specifier| {
            matches!(s.kind, SpecifierKind::Modifier(_) | SpecifierKind::Attributes(_))
        };
        if all.iter().all(has_no_type) {
            self.broken(
                Rule::ImplicitInt,
                all[0].at,
                "this declaration names no type, so that is `int`",
            );
        } else if basics[..] == [Basic::Auto] {
            (result.ty, result.is_auto) = (Type::VOID, true);
        } else if !basics.is_empty() {
            let Some(ty) = basic_type(&mut basics) else {
                return self.error(all[0].at, "these keywords do not make a type");
            };
            if basics[..] == [Basic::Long, Basic::Double] {
                self.broken(
                    Rule::LongDouble,
                    all[0].at,
                    "`long double` is reserved; it is `double` here",
                );
            }
            result.ty = ty;
        }
        self.check_modifiers(all);
        self.require_support(result.ty, all[0].at)?;
        if let Some(at) = pipe {
            result.ty = self.pipe_of(result.ty, at)?;
        }
        if let Some((access, at)) = access {
            result.ty = self.with_access(result.ty, access, at)?;
        }
        result.ty = self.with_qualifiers(result.ty, all);
        Ok(result)
    }

    /// The type of the operand of `sizeof` or `__typeof__`, which is not evaluated.
    pub(super) fn type_of(&mut self, operand: &ast::Expr<'a>) -> Checked<Ty<'a>> {
        match operand.kind {
            ExprKind::Type(name) => self.type_name(name),
            _ => Ok(self.dead_if(true, |sema| sema.expr(operand))?.ty),
        }
    }

    fn with_access(&mut self, ty: Ty<'a>, access: Access, at: At) -> Checked<Ty<'a>> {
        let kind = match (ty.kind, access) {
            (Kind::Pipe(..), Access::ReadWrite) => {
                return self.error(at, "a pipe cannot be `read_write`");
            }
            (Kind::Pipe(packet, _), _) => Kind::Pipe(packet, access),
            (Kind::Image(kind, _, is_depth), _) => {
                if access == Access::ReadWrite {
                    let _ = self.require("__opencl_c_read_write_images", "`read_write` images", at);
                }
                Kind::Image(kind, access, is_depth)
            }
            _ => return self.error(at, "only an image or a pipe can have an access qualifier"),
        };
        Ok(self.alloc(Type { kind, ..*ty }))
    }

    fn pipe_of(&mut self, packet: Ty<'a>, at: At) -> Checked<Ty<'a>> {
        if packet.is_never_in_memory()
            || !(1..=u32::MAX.into()).contains(&self.size_of(packet, at)?)
        {
            return self.error(at, format!("a pipe cannot carry `{packet}`"));
        }
        Ok(self.alloc(Type::new(Kind::Pipe(packet, Access::Read))))
    }

    /// Fails unless the program has a feature of OpenCL C 2.0, which `things` need.
    pub(super) fn require(&mut self, feature: &str, things: &str, at: At) -> Checked<()> {
        let options = self.input.options;
        match (options.has_since_2(feature), options.features.has(feature)) {
            (true, _) => Ok(()),
            (_, true) => self.error(at, format!("{things} need the build option -cl-std=CL3.0")),
            _ => {
                self.error(at, format!("{things} need {feature}, which this device does not have"))
            }
        }
    }

    fn require_support(&mut self, ty: Ty<'a>, at: At) -> Checked<()> {
        let feature = match ty.kind {
            Kind::Number(Number::Double, _) | Kind::Atomic(Number::Double) => FP64,
            Kind::Image(..) | Kind::Sampler => IMAGES,
            _ => return Ok(()),
        };
        if self.input.options.features.has(feature) {
            return Ok(());
        }
        let name = ty.bare_name();
        self.error(at, format!("`{name}` needs {feature}, which this device does not have"))
    }

    fn with_qualifiers(&mut self, ty: Ty<'a>, specifiers: &[Specifier<'a>]) -> Ty<'a> {
        let mut qualifiers = ty.qualifiers;
        for specifier in specifiers {
            match specifier.kind {
                SpecifierKind::Modifier(Modifier::Const) => qualifiers.is_const = true,
                SpecifierKind::Modifier(Modifier::Volatile) => qualifiers.is_volatile = true,
                SpecifierKind::Modifier(Modifier::Restrict) => qualifiers.is_restrict = true,
                SpecifierKind::Modifier(Modifier::Space(space)) => {
                    if space == Space::Generic {
                        let _ = self.require(GENERIC_SPACE, "generic pointers", specifier.at);
                    }
                    let before = qualifiers.space.replace(space);
                    if before.is_some_and(|before| before != space) {
                        self.report(specifier.at, "a type can have only one address space");
                    }
                }
                _ => {}
            }
        }
        self.qualified(ty, qualifiers)
    }

    pub(super) fn declarator(
        &mut self,
        mut result: Specified<'a>,
        declarator: Declarator<'a>,
        attributes: &[Specifier<'a>],
    ) -> Checked<Specified<'a>> {
        self.attributes(attributes, &mut result.attributes);
        if let (Some(size), Some(name)) = (result.attributes.vector, declarator.name) {
            result.ty = self.vector_type(result.ty, size, name.at)?;
        }
        for layer in declarator.layers() {
            let (inner, at) = (result.ty, layer.at);
            result.ty = match layer.kind {
                LayerKind::Pointer(_) if matches!(inner.kind, Kind::Function(_)) => {
                    return self.error(at, "OpenCL C has no pointers to functions");
                }
                LayerKind::Pointer(_) | LayerKind::Array(..) if inner.is_never_in_memory() => {
                    return self.error(at, format!("`{inner}` cannot be in arrays or pointed to"));
                }
                LayerKind::Pointer(qualifiers) => {
                    self.attributes(qualifiers, &mut result.attributes);
                    self.with_qualifiers(self.declared_pointer_to(inner), qualifiers)
                }
                LayerKind::Block(qualifiers) => {
                    self.require(DEVICE_ENQUEUE, "blocks", at)?;
                    let Kind::Function(prototype @ Prototype { variadic: false, .. }) = inner.kind
                    else {
                        return self.error(at, "a block needs a list of parameters, without `...`");
                    };
                    self.with_qualifiers(self.alloc(Type::new(Kind::Block(prototype))), qualifiers)
                }
                LayerKind::Array(_, count) => self.array_type(inner, count, at)?,
                LayerKind::Function(params, variadic) => {
                    self.nested(at, |sema| sema.function_type(inner, params, variadic, at))?
                }
            };
            if result.ty.depth() > limits::TYPE_DEPTH {
                return self.error(at, format!("this type is over {} deep", limits::TYPE_DEPTH));
            }
        }
        Ok(result)
    }

    fn vector_type(&mut self, element: Ty<'a>, size: VectorSize, at: At) -> Checked<Ty<'a>> {
        let lanes = match size {
            VectorSize::Lanes(lanes) => lanes,
            VectorSize::Bytes(bytes) => bytes / self.size_of(element, at)?.max(1),
        };
        match (element.shape(), lanes) {
            (Some((number, 1)), 1..=4 | 8 | 16) if number != Number::Bool => {
                Ok(self.qualified(Type::number(number, lanes as u16), element.qualifiers))
            }
            _ => self.error(at, format!("no vector has {lanes} components of `{element}`")),
        }
    }

    fn array_type(
        &mut self,
        element: Ty<'a>,
        count: Option<&ast::Expr<'a>>,
        at: At,
    ) -> Checked<Ty<'a>> {
        self.size_of(element, at)?;
        let Some(count) = count else { return Ok(self.array_of(element, None)) };
        let value = self.value(count)?;
        match value.integer() {
            Some(count @ 0..) => self.bounded(self.array_of(element, Some(count as u64)), at),
            Some(_) => self.error(count.at, "the size of an array cannot be negative"),
            None if value.ty.is_integer() => {
                self.error(count.at, "OpenCL C has no variable-length arrays")
            }
            None => self.error(count.at, "the size of an array must be an integer"),
        }
    }

    pub(super) fn bounded(&mut self, ty: Ty<'a>, at: At) -> Checked<Ty<'a>> {
        match ty.size() {
            Some(size) if size > limits::TYPE_BYTES => self.error(at, "this type is too large"),
            _ => Ok(ty),
        }
    }

    fn function_type(
        &mut self,
        result: Ty<'a>,
        params: &[&TypeName<'a>],
        variadic: bool,
        at: At,
    ) -> Checked<Ty<'a>> {
        self.check_result(result, at)?;
        self.check_half(result, at);
        if result.qualifiers.space.is_some() {
            self.broken(
                Rule::MisplacedQualifier,
                at,
                "a function's result cannot have an address space",
            );
        }
        // Later parameters may name earlier ones in `sizeof`. Tags stay visible, for the body.
        self.names.enter();

        let types: Vec<_> =
            params.iter().map(|param| self.parameter(param, params.len())).collect();

        self.names.leave();
        let types: Vec<_> =
            types.into_iter().filter_map(Result::transpose).collect::<Checked<_>>()?;
        let result = self.unqualified(result);
        let prototype = self.alloc(Prototype { result, params: self.slice(&types), variadic });
        Ok(self.alloc(Type::new(Kind::Function(prototype))))
    }

    pub(super) fn check_result(&mut self, result: Ty<'a>, at: At) -> Checked<()> {
        match result.kind {
            Kind::Array(..)
            | Kind::Function(_)
            | Kind::Image(..)
            | Kind::Pipe(..)
            | Kind::Block(_) => self.error(at, format!("a function cannot return `{result}`")),
            _ => self.refuse_half(result, at),
        }
    }

    /// The adjusted type of one of `count` parameters; none for `(void)`.
    fn parameter(&mut self, param: &TypeName<'a>, count: usize) -> Checked<Option<Ty<'a>>> {
        let name = param.declarator.name;
        let at = name.map_or(param.specifiers[0].at, |name| name.at);
        let mut ty = self.type_name(param)?;
        match ty.kind {
            Kind::Void if count == 1 && name.is_none() => return Ok(None),
            Kind::Void | Kind::Function(_) | Kind::Block(_) => {
                return self.error(at, format!("a parameter cannot have the type `{ty}`"));
            }
            Kind::Array(element, _) => {
                let element = self.qualified(element, ty.qualifiers);
                // NVIDIA's compiler never makes such a pointer generic.
                ty = match self.input.options.is_nvidia() {
                    true => self.pointer_to(element),
                    false => self.declared_pointer_to(element),
                };
                if let Some(LayerKind::Array(inside, _)) =
                    param.declarator.layers().last().map(|l| l.kind)
                {
                    ty = self.with_qualifiers(ty, inside);
                }
            }
            Kind::Image(..) | Kind::Pipe(..) => {
                if ty.space() != Space::Private {
                    let text =
                        format!("`{}` cannot have an address space; remove it", ty.bare_name());
                    self.broken(Rule::MisplacedQualifier, at, text);
                }
                ty = self.alloc(Type { qualifiers: Qualifiers::default(), ..*ty })
            }
            _ => self.refuse_half(ty, at)?,
        }
        self.check_half(ty, at);
        self.check_restrict(ty, at);
        if ty.space() != Space::Private {
            return self
                .error(at, "a parameter is private; only what it points to can be elsewhere");
        }
        if let Some(name) = name {
            self.declare_local(name, ty)?;
        }
        Ok(Some(ty))
    }

    /// Only pointers to `half` exist without cl_khr_fp16.
    pub(super) fn refuse_half(&mut self, ty: Ty<'a>, at: At) -> Checked<()> {
        match ty.innermost().kind {
            Kind::Number(Number::Half, _) if !self.input.options.has_half_values() => self.error(
                at,
                "`half` can only be pointed to on this device; use `vload_half` and `vstore_half`",
            ),
            _ => Ok(()),
        }
    }
}

fn basic_type(words: &mut [Basic]) -> Option<Ty<'static>> {
    use Basic::{Bool, Char, Double, Float, Int, Long, Short, Signed, Unsigned, Void};
    words.sort_unstable();
    let (size, sign) = match &*words {
        [size @ .., sign @ (Signed | Unsigned)] => (size, Some(*sign)),
        size => (size, None),
    };
    let integer = |bits| Number::integer(bits, sign != Some(Unsigned));
    let number = match (size, sign) {
        ([Void], None) => return Some(Type::VOID),
        ([Bool], None) => Number::Bool,
        ([Float], None) => Number::Float,
        ([Double] | [Long, Double], None) => Number::Double,
        ([Char], _) => integer(8),
        ([Short] | [Short, Int], _) => integer(16),
        ([] | [Int], _) => integer(32),
        ([Long] | [Long, Int] | [Long, Long] | [Long, Long, Int], _) => integer(64),
        _ => return None,
    };
    Some(Type::number(number, 1))
}
