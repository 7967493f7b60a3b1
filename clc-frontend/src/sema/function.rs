//! Declarations and definitions of functions.

use ferrocl_abi::kernel::Signature;
use ferrocl_ir::{Inline, Linkage};

use super::attribute::Attributes;
use super::specifier::Specified;
use super::stmt::Frame;
use super::tree::{Body, Function, Stmt};
use super::types::{Kind, Prototype, Ty};
use super::{Checked, Entity, Sema};
use crate::limits;
use crate::policy::Rule;
use crate::syntax::ast::{self, At, Declaration, LayerKind, Modifier, Name, TypeName};
use crate::warning::Warning;

/// What the declarations of one function have said so far.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// Its index in the program.
    pub index: usize,
    pub attributes: Attributes<'a>,
    at: At,
}

impl<'a> Sema<'a, '_> {
    pub(super) fn declare_function(
        &mut self,
        name: Name,
        specified: Specified<'a>,
        prototype: &'a Prototype<'a>,
    ) -> Checked<Declared<'a>> {
        let Specified { storage, attributes, inline, kernel, .. } = specified;
        let text = self.text(name.symbol);
        if prototype.variadic && (text != "printf" || self.defined.contains(&name.symbol)) {
            return self.error(name.at, "OpenCL C has no variadic functions");
        }
        if specified.is_auto {
            return self.error(name.at, "only a variable can be `__auto_type`");
        }
        if kernel && storage == Some(Modifier::Static) {
            return self.error(name.at, "a kernel cannot be `static`");
        }
        if self.functions.get(&name.symbol).is_some_and(|known| known.len() > limits::OVERLOADS) {
            return self
                .error(name.at, format!("`{text}` has over {} overloads", limits::OVERLOADS));
        }
        self.check_function(name, specified, prototype);
        self.declare(name, Entity::Function)?;
        let functions = &mut self.program.functions;
        let overloads = self.functions.entry(name.symbol).or_default();
        let position = overloads.iter().position(|known| {
            functions[known.index].prototype.takes_as(prototype)
                || !(attributes.overloadable || known.attributes.overloadable)
        });
        let is_known = position.is_some();
        let position = position.unwrap_or_else(|| {
            overloads.push(Declared { index: functions.len(), attributes, at: name.at });
            let is_mangled = attributes.overloadable && !kernel;
            functions.push(Function {
                name: if is_mangled { mangle(text, prototype.params) } else { text.to_owned() },
                prototype,
                linkage: Linkage::Export,
                is_public: false,
                is_kernel: false,
                inline: Inline::Auto,
                body: None,
            });
            overloads.len() - 1
        });
        let declared = &mut overloads[position];
        let function = &mut functions[declared.index];
        let before = function.prototype;
        if !before.takes_as(prototype) || !before.result.matches(prototype.result) {
            let at = declared.at;
            return self.clash(name, "was declared with another type", at);
        }
        let is_late =
            is_known && storage == Some(Modifier::Static) && function.linkage != Linkage::Internal;
        function.is_kernel |= kernel;
        function.is_public |= kernel || !inline || storage == Some(Modifier::Extern);
        if storage == Some(Modifier::Static) {
            function.linkage = Linkage::Internal;
        } else if (inline || attributes.weak) && function.linkage == Linkage::Export {
            function.linkage = Linkage::Weak;
        }
        if attributes.inline != Inline::Auto {
            function.inline = attributes.inline;
        }
        let known = &mut declared.attributes;
        known.required_size = attributes.required_size.or(known.required_size);
        known.size_hint = attributes.size_hint.or(known.size_hint);
        known.sub_group_size = attributes.sub_group_size.or(known.sub_group_size);
        known.type_hint = attributes.type_hint.or(known.type_hint);
        let declared = *declared;
        if is_late {
            self.broken(
                Rule::LateStatic,
                name.at,
                format!("`{text}` was declared without `static`"),
            );
        }
        Ok(declared)
    }

    pub(super) fn define_function(&mut self, head: &Declaration<'a>, body: &[&ast::Stmt<'a>]) {
        let Some(name) = head.declarators[0].declarator.name else { return };
        if self.function_definition(name, head, body).is_err() {
            self.declare_broken(name);
        }
    }

    fn function_definition(
        &mut self,
        name: Name,
        head: &Declaration<'a>,
        body: &[&ast::Stmt<'a>],
    ) -> Checked<()> {
        let item = &head.declarators[0];
        let specified = self.specifiers(head.specifiers, false)?;
        let specified = self.declarator(specified, item.declarator, item.attributes)?;
        let (Kind::Function(prototype), Some(params), false) = (
            specified.ty.kind,
            item.declarator.params(),
            specified.storage == Some(Modifier::Typedef),
        ) else {
            return self.error(name.at, "only a function can have a body");
        };
        let declared = self.declare_function(name, specified, prototype)?;
        let function = &self.program.functions[declared.index];
        let is_kernel = function.is_kernel;
        if let Some(before) = &function.body {
            return self.clash(name, "is defined twice", before.at);
        }
        if !prototype.result.is_void() {
            self.size_of(prototype.result, name.at)?;
        }
        let signature =
            is_kernel.then(|| self.signature(name, prototype, params, declared.attributes));
        self.frame = Frame::new(self.text(name.symbol), Some(prototype.result), is_kernel);
        let first_global = self.program.globals.len();
        self.check_body(prototype.params, params, body, name.at);
        if is_kernel {
            self.check_kernel_limits(prototype.params, first_global, name.at);
        }
        let frame = std::mem::take(&mut self.frame);
        self.program.functions[declared.index].body = Some(self.close(frame, signature, name.at));
        Ok(())
    }

    /// Fills a fresh frame with a function's parameters and statements.
    pub(super) fn check_body(
        &mut self,
        types: &[Ty<'a>],
        params: &[&TypeName<'a>],
        body: &[&ast::Stmt<'a>],
        at: At,
    ) {
        self.scoped(|sema| {
            sema.parameters(types, params);
            body.iter().for_each(|statement| sema.statement(statement));
            sema.frame.outermost = std::mem::take(&mut sema.frame.in_scope);
        });
        self.check_gotos();
        self.check_unset();
        let frame = &self.frame;
        let is_doubtful = frame.hides_flow || self.diagnostics.has_errors();
        if frame.result.is_some_and(|result| !result.is_void())
            && !is_doubtful
            && reaches_end(&frame.statements, frame.labels)
        {
            self.warn(Warning::ReturnType, at, "this function can end without returning a value");
        }
    }

    pub(super) fn close(&self, frame: Frame<'a>, signature: Option<Signature>, at: At) -> Body<'a> {
        let Frame { locals, params, labels, statements, outermost, scopes, .. } = frame;
        let statements = self.slice(&statements);
        Body { locals, params, labels, statements, signature, at, outermost, scopes }
    }

    fn parameters(&mut self, types: &[Ty<'a>], params: &[&TypeName<'a>]) {
        for (&ty, param) in types.iter().zip(params) {
            let _ = self.size_of(ty, param.specifiers[0].at);
            let local = self.add_local(ty);
            self.frame.params.push(local);
            if param
                .declarator
                .layers()
                .last()
                .is_some_and(|it| matches!(it.kind, LayerKind::Array(..)))
            {
                self.frame.array_params.insert(local);
            }
            match param.declarator.name {
                Some(name) => {
                    self.name_local(name, local);
                    self.names.declare(name, Entity::Local(local));
                }
                None => {
                    self.broken(Rule::LaterC, param.specifiers[0].at, "this parameter needs a name")
                }
            }
        }
    }
}

/// The name of an overload, which is the same in every unit that declares it.
fn mangle(name: &str, params: &[Ty<'_>]) -> String {
    let mut mangled = format!("{name}.");
    for &param in params {
        let mut ty = param;
        while let Kind::Pointer(inner) | Kind::Array(inner, _) = ty.kind {
            mangled += &match ty.kind {
                Kind::Array(_, count) => format!("A{}", count.unwrap_or(0)),
                _ => format!("P{}", inner.space().name()),
            };
            mangled += if inner.qualifiers.is_const { "C" } else { "" };
            mangled += if inner.qualifiers.is_volatile { "V" } else { "" };
            ty = inner;
        }
        let spelled = match ty.kind {
            Kind::Record(record) => record.name.or(ty.name).unwrap_or("record").to_owned(),
            Kind::Atomic(number) => format!("atomic_{}", number.name()),
            _ => ty.for_builtin().to_string(),
        };
        mangled += &spelled.replace(' ', "_");
        mangled.push('.');
    }
    mangled
}

/// Whether control can run off the end of the statements.
fn reaches_end(statements: &[Stmt<'_>], labels: usize) -> bool {
    let mut unvisited = vec![None; labels];
    for (index, statement) in statements.iter().enumerate() {
        if let Stmt::Label(label) = statement {
            unvisited[*label] = Some(index + 1);
        }
    }
    let mut work = vec![0];
    while let Some(index) = work.pop() {
        let mut go = |label: usize| work.extend(unvisited[label].take());
        match statements.get(index) {
            None => return true,
            Some(Stmt::Label(label) | Stmt::Goto(label)) => go(*label),
            Some(Stmt::Branch(test, yes, no)) => match test.lane(0) {
                Some(truth) => go(if truth != 0 { *yes } else { *no }),
                None => [*yes, *no].into_iter().for_each(go),
            },
            Some(Stmt::Switch(_, cases, default)) => {
                cases.iter().map(|case| case.label).chain([*default]).for_each(go);
            }
            Some(Stmt::Return(_)) => {}
            Some(_) => work.push(index + 1),
        }
    }
    false
}
