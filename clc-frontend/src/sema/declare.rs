//! Declarations of variables and typedefs.

use ferrocl_ir::{Linkage, Space};

use super::specifier::Specified;
use super::tree::{Data, Global, Local, Named};
use super::types::{Kind, Ty, Type};
use super::{Checked, Entity, Sema};
use crate::syntax::ast::{Declaration, InitDeclarator, Modifier, Name, Specifier, SpecifierKind};
use crate::warning::Warning;

impl<'a> Sema<'a, '_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration<'a>) {
        let specified = self.specifiers(declaration.specifiers, declaration.declarators.is_empty());
        let is_tag = |it: &Specifier| matches!(it.kind, SpecifierKind::Tagged(_));
        if declaration.declarators.is_empty() && !declaration.specifiers.iter().any(is_tag) {
            let at = declaration.specifiers[0].at;
            self.warn(Warning::MissingDeclarations, at, "this declares nothing");
        }
        for item in declaration.declarators {
            let Some(name) = item.declarator.name else { continue };
            if specified.and_then(|specified| self.declare_item(specified, item, name)).is_err() {
                self.declare_broken(name);
            }
        }
    }

    /// Keeps the uses of a name from repeating the error in its declaration.
    pub(super) fn declare_broken(&mut self, name: Name) {
        self.names.declare(name, Entity::Broken);
    }

    pub(super) fn declare(&mut self, name: Name, entity: Entity<'a>) -> Checked<()> {
        if let Entity::Global(index) = entity {
            self.program.globals[index].is_named = true;
        }
        if let Some(before) = self.names.find_here(name.symbol) {
            match (before.meaning, entity) {
                (Entity::Broken, _) | (Entity::Function, Entity::Function) => {}
                (Entity::Type(a), Entity::Type(b)) if a.matches(b) => {}
                (Entity::Global(a), Entity::Global(b)) if a == b => {}
                _ => return self.clash(name, "is declared twice", before.at),
            }
        }
        self.check_name(name, entity);
        self.names.declare(name, entity);
        Ok(())
    }

    pub(super) fn declare_local(&mut self, name: Name, ty: Ty<'a>) -> Checked<usize> {
        let local = self.add_local(ty);
        self.name_local(name, local);
        self.declare(name, Entity::Local(local)).map(|()| local)
    }

    /// Notes a local that has a name, and keeps that if a debugger is to see it.
    pub(super) fn name_local(&mut self, name: Name, local: usize) {
        self.frame.alive.push((local, name.at));
        if self.program.shows_variables {
            self.frame.locals[local].is_named = true;
            self.frame.in_scope.push(Named { name: self.text(name.symbol), at: name.at, local });
        }
    }

    pub(super) fn add_local(&mut self, ty: Ty<'a>) -> usize {
        let in_memory = ty.is_aggregate() || ty.qualifiers.is_volatile;
        self.frame.locals.push(Local { ty, in_memory, constant: None, is_named: false });
        self.frame.locals.len() - 1
    }

    /// Adds a variable that only this unit can see.
    pub(super) fn add_global(&mut self, name: &str, ty: Ty<'a>, data: Data) -> usize {
        let index = self.program.globals.len();
        let name = format!("{name}.{index}");
        let is_fixed = ty.space() != Space::Local;
        let linkage = Linkage::Internal;
        let (is_named, kernel) = (false, None);
        self.program.globals.push(Global { name, ty, linkage, data, is_fixed, is_named, kernel });
        index
    }

    fn declare_item(
        &mut self,
        specified: Specified<'a>,
        item: &InitDeclarator<'a>,
        name: Name,
    ) -> Checked<()> {
        let mut specified = self.declarator(specified, item.declarator, item.attributes)?;
        if specified.is_auto {
            return self.auto_variable(name, specified, item);
        }
        let Specified { ty, storage, attributes, .. } = specified;
        let is_typedef = storage == Some(Modifier::Typedef);
        if let Some(value) = item.value
            && (is_typedef || matches!(ty.kind, Kind::Function(_)))
        {
            return self.error(value.at, "only a variable can have an initialiser");
        }
        if is_typedef {
            let (text, align) = (Some(self.text(name.symbol)), attributes.aligned.or(ty.align));
            return self.declare(name, Entity::Type(self.alloc(Type { name: text, align, ..*ty })));
        }
        if let Kind::Function(prototype) = ty.kind {
            return self.declare_function(name, specified, prototype).map(drop);
        }
        if specified.kernel || specified.inline {
            return self.error(name.at, "only a function can be `kernel` or `inline`");
        }
        self.refuse_half(ty, name.at)?;
        if let Some(align) = attributes.aligned.filter(|&align| u64::from(align) > ty.alignment()) {
            specified.ty = self.alloc(Type { align: Some(align), ..*ty });
        }
        self.check_variable(name, specified);
        self.full_expression(item.value, |sema| sema.variable(name, specified, item.value))
    }
}
