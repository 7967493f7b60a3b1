//! The rules of [`crate::policy`] that concern declarations, and the program as a whole.

use ferrocl_abi::features::Features;
use ferrocl_ir::{Linkage, Space};

use super::specifier::Specified;
use super::types::{Kind, Opaque, Prototype, Ty, Type};
use super::{Entity, Sema};
use crate::Standard;
use crate::builtins::{self, Dialect, Number};
use crate::options::{FP64, IMAGES};
use crate::policy::Rule;
use crate::syntax::Placed;
use crate::syntax::ast::{At, Modifier, Name, Specifier, SpecifierKind};
use crate::warning::Warning;

/// Bytes that NVIDIA's back end takes: of all constants, and of one kernel's local variables and
/// arguments. It needs a word of the first two for itself.
const NVIDIA_CONSTANTS: u64 = (64 << 10) - 4;
const NVIDIA_LOCALS: u64 = (227 << 10) - 4;
const NVIDIA_ARGUMENTS: u64 = 32_764;

impl<'a> Sema<'a, '_> {
    pub(super) fn check_modifiers(&mut self, all: &[Specifier<'a>]) {
        for (index, specifier) in all.iter().enumerate() {
            let (SpecifierKind::Modifier(modifier), at) = (specifier.kind, specifier.at) else {
                continue;
            };
            let word = self.spelling(at);
            // A generated list may be endless.
            let mut earlier = all[..index].iter().rev().take(8).filter_map(|it| match it.kind {
                SpecifierKind::Modifier(earlier) => Some(earlier),
                _ => None,
            });
            match modifier {
                Modifier::Automatic if !self.input.pragmas.enables_storage_classes(at) => {
                    self.broken(
                        Rule::StorageClass,
                        at,
                        format!("OpenCL C has no `{word}`; remove it"),
                    );
                }
                Modifier::Static | Modifier::Extern
                    if self.input.options.standard < Standard::Cl12
                        && !self.input.pragmas.enables_storage_classes(at) =>
                {
                    self.broken(Rule::Early, at, format!("`{word}` needs OpenCL C 1.2"));
                }
                Modifier::Access(_)
                    if earlier
                        .clone()
                        .any(|it| matches!(it, Modifier::Access(_)) && it != modifier) =>
                {
                    self.broken(Rule::MisplacedQualifier, at, "this is a second access qualifier");
                }
                _ if earlier.any(|it| it == modifier) && !self.is_from_macro(at) => {
                    self.warn(Warning::DuplicateSpecifier, at, format!("`{word}` is given twice"));
                }
                _ => {}
            }
        }
    }

    /// Checks the name that a declaration brings in, against those that compilers keep.
    pub(super) fn check_name(&mut self, name: Name, entity: Entity<'a>) {
        let (text, at) = (self.text(name.symbol), name.at);
        let is_image =
            text.starts_with("image") && super::is_predefined_type(text, self.input.options);
        if is_image || matches!(text, "half" | "true" | "false" | "generic") {
            return self.broken(
                Rule::ReservedName,
                at,
                format!("`{text}` is a keyword; rename this"),
            );
        }
        if let "asm" | "typeof" | "pipe" = text {
            return self.broken(
                Rule::NvidiaKeyword,
                at,
                format!("`{text}` is a keyword; rename this"),
            );
        }
        if self.names.depth() > 0 || self.input.options.judge().is_none() {
            return;
        }
        match (entity, self.predefined_type(name)) {
            (Entity::Type(new), Some(old)) if new.matches(old) => {
                self.warn(Warning::TypedefRedefinition, at, format!("`{text}` is built in"));
            }
            // Only the types of OpenCL C 1.2 are there on every device.
            (_, Some(old)) if old.shape().is_some() && !text.starts_with("memory_") => {
                self.broken(
                    Rule::RedefinedType,
                    at,
                    format!("`{text}` is a built-in type; rename this"),
                );
            }
            (Entity::Function | Entity::Broken | Entity::Constant(_), _) => {}
            _ if builtins::is_builtin(text, self.core_dialect()) => {
                let text = format!("`{text}` is a built-in function; rename this");
                self.broken(Rule::BuiltinName, at, text);
            }
            _ => {}
        }
    }

    /// The built-ins that every driver's header declares.
    fn core_dialect(&self) -> Dialect {
        let features = Features::least(120).with(FP64).with(IMAGES);
        Dialect { features: features.shared_with(self.input.options.features), ..self.dialect() }
    }

    pub(super) fn check_function(
        &mut self,
        name: Name,
        specified: Specified<'a>,
        prototype: &Prototype<'a>,
    ) {
        let (text, at, attributes) = (self.text(name.symbol), name.at, specified.attributes);
        if text == "main" && !specified.kernel {
            self.broken(Rule::Main, at, "a function cannot be called `main`");
        }
        if matches!(prototype.result.kind, Kind::Sampler) {
            self.broken(Rule::OpaqueObject, at, "a function cannot return a sampler");
        }
        let is_kernel = specified.kernel
            || (self.functions.get(&name.symbol).into_iter().flatten())
                .any(|known| self.program.functions[known.index].is_kernel);
        let sizes = attributes.required_size.or(attributes.size_hint);
        if !is_kernel && (sizes.is_some() || attributes.type_hint.is_some()) {
            self.broken(Rule::MisplacedQualifier, at, "only a kernel can have this attribute");
        }
        if attributes.overloadable || self.input.options.judge().is_none() {
            return;
        }
        let params: Vec<_> = prototype.params.iter().map(|ty| ty.for_builtin()).collect();
        let is_same = builtins::resolve(text, &params, self.core_dialect())
            .is_ok_and(|builtin| builtin.params[..] == params[..] && text != "printf")
            // NVIDIA's header has one declaration of each of these, which allows no other.
            || (self.input.options.is_nvidia()
                && (matches!(text, "printf" | "barrier") || text.starts_with("get_"))
                && !text.starts_with("get_image")
                && builtins::is_builtin(text, self.core_dialect()));
        // Clang lets a prototype stand for the built-in.
        if is_same && (self.defined.contains(&name.symbol) || self.input.options.is_nvidia()) {
            let text = format!("`{text}` is built in; rename or remove this");
            self.broken(Rule::RedefinedBuiltin, at, text);
        }
    }

    pub(super) fn check_variable(&mut self, name: Name, specified: Specified<'a>) {
        let (Specified { ty, storage, .. }, at) = (specified, name.at);
        self.check_half(ty, at);
        self.check_restrict(ty, at);
        let is_inner = self.names.depth() > 0;
        match (ty.space(), ty.innermost().kind, storage) {
            (Space::Local, Kind::Sampler | Kind::Event, _) | (Space::Global, Kind::Sampler, _) => {
                let text = format!("`{}` cannot be `{}`", ty.bare_name(), ty.space().name());
                self.broken(Rule::MisplacedQualifier, at, text);
            }
            (.., Some(Modifier::Static))
                if is_inner
                    && self.input.options.standard == Standard::Cl12
                    && ty.space() == Space::Constant =>
            {
                self.broken(Rule::Early, at, "a function's variable cannot be `static` before 2.0");
            }
            (Space::Constant, _, None)
                if is_inner && !(self.frame.is_kernel && self.names.depth() == 1) =>
            {
                let text = "a `constant` variable must be at program scope, or in a kernel's outermost block";
                self.broken(Rule::InnerConstant, at, text);
            }
            _ => {}
        }
    }

    pub(super) fn check_restrict(&mut self, ty: Ty<'a>, at: At) {
        if ty.qualifiers.is_restrict && ty.shape().is_some() {
            self.broken(Rule::MisplacedQualifier, at, "only a pointer can be `restrict`");
        }
    }

    /// Checks a variable, a parameter, a constant or an access of this type. Once is enough.
    pub(super) fn check_half(&mut self, ty: Ty<'a>, at: At) {
        let ty = ty.innermost();
        if matches!(ty.kind, Kind::Number(Number::Half, 1))
            && ty.name != Some("_Float16")
            && self.input.options.has_half_values()
            && !self.input.pragmas.enables_half(at)
            && !std::mem::replace(&mut self.lacks_half_pragma, true)
        {
            let text = "`half` values need `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`";
            self.broken(Rule::HalfPragma, at, text);
        }
    }

    /// Checks that the host can lay out what a kernel's parameter holds.
    pub(super) fn check_argument(&mut self, ty: Ty<'a>, at: At) {
        let holds = self.holdings(ty);
        if let Some(unfit) =
            holds.unfit.filter(|_| !matches!(ty.kind, Kind::Number(Number::Bool, _)))
        {
            let text = format!(
                "a kernel's argument cannot hold `{}`, whose size differs between devices; use a type such as `uint` or `ulong`",
                unfit.bare_name()
            );
            self.broken(Rule::ArgumentLayout, at, text);
        } else if holds.has_half && ty.is_aggregate() {
            self.check_half(Type::number(Number::Half, 1), at);
        }
        if holds.has_pointer && ty.pointee().is_none() {
            let is_early = self.input.options.standard < Standard::Cl20;
            let rule = if is_early { Rule::ArgumentLayout } else { Rule::PointerInArgument };
            self.broken(rule, at, "a struct that a kernel takes by value cannot hold a pointer");
        } else if ty.pointee().is_some_and(|to| to.pointee().is_some()) {
            self.broken(Rule::PointerInArgument, at, "a kernel cannot take a pointer to a pointer");
        }
    }

    /// What the rules ask about a type and all its members.
    pub(super) fn holdings(&self, ty: Ty<'a>) -> Holdings<'a> {
        let inner = ty.innermost();
        let own = match inner.kind {
            Kind::Record(record) => self.members[record.index].holdings,
            Kind::Pointer(_) => Holdings { has_pointer: true, ..Holdings::default() },
            Kind::Number(Number::Bool, _) | Kind::Opaque(Opaque::ClkEvent | Opaque::ReserveId) => {
                Holdings { unfit: Some(inner), ..Holdings::default() }
            }
            Kind::Number(Number::Half, 1) => Holdings { has_half: true, ..Holdings::default() },
            _ => Holdings { unfit: inner.is_address_sized.then_some(inner), ..Holdings::default() },
        };
        Holdings { has_const: own.has_const || ty.qualifiers.is_const, ..own }
    }

    /// Checks the pragmas before the loop whose keyword is at `at`.
    pub(super) fn check_hints(&mut self, at: At) {
        let hints = &self.input.pragmas.hints;
        let own = &hints[hints.partition_point(|hint| hint.next < at)..];
        for (index, hint) in own.iter().take_while(|hint| hint.next == at).enumerate() {
            let words = self.text(hint.text).split(' ').skip(1).filter(|word| !"()".contains(word));
            let words: Vec<&str> = words.collect();
            let is_unknown = |word: &&str| {
                word.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && !self.is_constant_word(word)
            };
            let (rule, text) = match words[..] {
                _ if index > 0 => (Rule::Unroll, "this loop has such a pragma already"),
                ["0"] => (Rule::UnrollZero, "a loop cannot be unrolled 0 times; write 1"),
                ["-", _] => (Rule::Unroll, "the count for unrolling must be positive"),
                _ if words.iter().any(is_unknown) && !words.contains(&"sizeof") => {
                    (Rule::Unroll, "the count for unrolling must be a constant; or give none")
                }
                _ => continue,
            };
            self.pragma_breaks(rule, *hint, text);
        }
    }

    fn is_constant_word(&self, word: &str) -> bool {
        let entity = self
            .input
            .symbols
            .find(word.as_bytes())
            .and_then(|symbol| self.find(Name { symbol, at: 0 }));
        match entity {
            Some(Entity::Local(index)) => {
                !self.outer_frames.is_empty() || self.frame.locals[index].constant.is_some()
            }
            Some(Entity::Global(index)) => self.program.globals[index].is_fixed,
            Some(_) => true,
            None => matches!(word, "int" | "unsigned" | "long" | "vec_step"),
        }
    }

    fn pragma_breaks(&mut self, rule: Rule, pragma: Placed, text: &str) {
        self.diagnostics.switches = self.input.pragmas.switches(pragma.next);
        self.diagnostics.broken(rule, pragma.pos, text);
    }

    /// Checks what is known only at the end.
    pub(super) fn check_program(&mut self) {
        let pragmas = self.input.pragmas;
        for &hint in &pragmas.hints {
            if !matches!(self.spelling(hint.next), "for" | "while" | "do" | "__attribute__") {
                self.pragma_breaks(Rule::Unroll, hint, "a loop must follow this pragma");
            }
        }
        for &pragma in &pragmas.late_contracts {
            let text = "this pragma must be at program scope, or at the start of a block";
            self.pragma_breaks(Rule::LateContract, pragma, text);
        }
        if !self.input.options.is_nvidia() {
            return;
        }
        let mut total = 0u64;
        for (index, at) in std::mem::take(&mut self.constants) {
            let global = &self.program.globals[index];
            if global.linkage != Linkage::Internal || self.used_globals.contains(&index) {
                total = total.saturating_add(global.ty.size().unwrap_or(0));
            }
            if total > NVIDIA_CONSTANTS {
                let text =
                    format!("the constants up to here take {total} bytes, of {NVIDIA_CONSTANTS}");
                return self.broken(Rule::NvidiaLimit, at, text);
            }
        }
    }

    /// Checks a kernel, whose body has declared the globals from `first_global` on.
    pub(super) fn check_kernel_limits(&mut self, params: &[Ty<'a>], first_global: usize, at: At) {
        let globals = self.program.globals.iter().enumerate().skip(first_global);
        let used = globals.filter(|(index, it)| {
            it.ty.space() == Space::Local && self.used_globals.contains(index)
        });
        let totals = [
            ("local variables", packed_size(used.map(|(_, global)| global.ty)), NVIDIA_LOCALS),
            ("arguments", packed_size(params.iter().copied()), NVIDIA_ARGUMENTS),
        ];
        for (what, total, limit) in totals.into_iter().filter(|(_, total, limit)| total > limit) {
            self.broken(
                Rule::NvidiaLimit,
                at,
                format!("this kernel's {what} take {total} bytes, of {limit}"),
            );
        }
    }
}

fn packed_size<'a>(types: impl Iterator<Item = Ty<'a>>) -> u64 {
    let add = |end: u64, ty: &Type| end.next_multiple_of(ty.alignment()) + ty.size().unwrap_or(0);
    types.fold(0, |end, ty| add(end, ty).min(1 << 60))
}

/// What a type is, or has among its members at any depth.
#[derive(Clone, Copy, Default)]
pub struct Holdings<'a> {
    /// A type that the host cannot lay out.
    unfit: Option<Ty<'a>>,
    has_half: bool,
    has_pointer: bool,
    pub has_const: bool,
}

impl Holdings<'_> {
    pub fn and(self, more: Self) -> Self {
        Holdings {
            unfit: self.unfit.or(more.unfit),
            has_half: self.has_half || more.has_half,
            has_pointer: self.has_pointer || more.has_pointer,
            has_const: self.has_const || more.has_const,
        }
    }
}
