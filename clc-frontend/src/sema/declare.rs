//! Declarations of variables and typedefs.

use ferrocl_ir::{Linkage, Space};

use super::specifier::Specified;
use super::tree::{Data, Global, Init, Local, Stmt};
use super::types::{Kind, Ty, Type};
use super::{Checked, Entity, Sema};
use crate::syntax::ast::{self, Declaration, InitDeclarator, Modifier, Name};

impl<'a> Sema<'a, '_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration<'a>) {
        let specified = self.specifiers(declaration.specifiers, declaration.declarators.is_empty());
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
        if let Some(before) = self.names.find_here(name.symbol) {
            match (before.meaning, entity) {
                (Entity::Broken, _) | (Entity::Function, Entity::Function) => {}
                (Entity::Type(a), Entity::Type(b)) if a.matches(b) => {}
                (Entity::Global(a), Entity::Global(b)) if a == b => {}
                _ => return self.clash(name, "is declared twice", before.at),
            }
        }
        self.names.declare(name, entity);
        Ok(())
    }

    pub(super) fn declare_local(&mut self, name: Name, ty: Ty<'a>) -> Checked<usize> {
        let local = self.add_local(ty);
        self.declare(name, Entity::Local(local)).map(|()| local)
    }

    pub(super) fn add_local(&mut self, ty: Ty<'a>) -> usize {
        let in_memory = ty.is_aggregate() || ty.qualifiers.is_volatile;
        self.frame.locals.push(Local { ty, in_memory, constant: None });
        self.frame.locals.len() - 1
    }

    /// Adds a variable that only this unit can see.
    pub(super) fn add_global(&mut self, name: &str, ty: Ty<'a>, data: Data) -> usize {
        let index = self.program.globals.len();
        let name = format!("{name}.{index}");
        self.program.globals.push(Global { name, ty, linkage: Linkage::Internal, data });
        index
    }

    fn declare_item(
        &mut self,
        specified: Specified<'a>,
        item: &InitDeclarator<'a>,
        name: Name,
    ) -> Checked<()> {
        let mut specified = self.declarator(specified, item.declarator, item.attributes)?;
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
        self.variable(name, specified, item.value)
    }

    fn variable(
        &mut self,
        name: Name,
        specified: Specified<'a>,
        value: Option<&ast::Expr<'a>>,
    ) -> Checked<()> {
        let Specified { ty, storage, .. } = specified;
        let lasts =
            self.names.depth() == 0 || matches!(storage, Some(Modifier::Static | Modifier::Extern));
        match (ty.space(), ty.innermost().kind) {
            (_, Kind::Image(..)) => self.error(name.at, "an image can only be a parameter"),
            (space, Kind::Sampler) if lasts || space == Space::Constant => {
                let Some(value) = value else {
                    return self.error(name.at, "this sampler needs an initialiser");
                };
                match self.initialiser(ty, value)?.1 {
                    Init::Value(value) if value.is_constant() => {
                        self.declare(name, Entity::Constant(value))
                    }
                    _ => self.error(value.at, "this is not a constant"),
                }
            }
            (Space::Constant, _) => self.constant_variable(name, specified, value),
            _ if lasts => self.error(
                name.at,
                "a program-scope or static variable must be in the `constant` address space",
            ),
            (Space::Local, _) => {
                if !self.frame.is_kernel || self.names.depth() > 1 {
                    let text = "a `local` variable must be in the outermost block of a kernel";
                    return self.error(name.at, text);
                }
                if let Some(value) = value {
                    return self.error(value.at, "a `local` variable cannot have an initialiser");
                }
                self.size_of(ty, name.at)?;
                let global = self.add_global(self.text(name.symbol), ty, Data::default());
                self.declare(name, Entity::Global(global))
            }
            (Space::Private, _) => self.private_variable(name, ty, value),
            _ => self.error(name.at, "a variable cannot be `global`; only what it points to can"),
        }
    }

    fn private_variable(
        &mut self,
        name: Name,
        ty: Ty<'a>,
        value: Option<&ast::Expr<'a>>,
    ) -> Checked<()> {
        if value.is_none() || !matches!(ty.kind, Kind::Array(..)) {
            self.size_of(ty, name.at)?;
        }
        let local = self.declare_local(name, ty)?;
        let mut init = None;
        if let Some(value) = value {
            let (ty, checked) = match self.initialiser(ty, value) {
                Ok(checked) => checked,
                // Its uses can still be checked.
                Err(_) if ty.size().is_some() && !ty.qualifiers.is_const => return Ok(()),
                Err(error) => return Err(error),
            };
            self.frame.locals[local].ty = ty;
            if let Init::Value(value) = checked
                && value.is_constant()
                && ty.qualifiers.is_const
                && !ty.qualifiers.is_volatile
            {
                self.frame.locals[local].constant = Some(value);
            }
            init = Some(self.as_table(ty, checked, name.at));
        }
        self.frame.statements.push(Stmt::Declare(local, init));
        Ok(())
    }

    fn constant_variable(
        &mut self,
        name: Name,
        specified: Specified<'a>,
        value: Option<&ast::Expr<'a>>,
    ) -> Checked<()> {
        let Specified { mut ty, storage, attributes, .. } = specified;
        let text = self.text(name.symbol);
        let is_extern = storage == Some(Modifier::Extern);
        if value.is_none() && !is_extern {
            return self.error(name.at, "a `constant` variable needs an initialiser");
        }
        let is_linked = is_extern || self.names.depth() == 0;
        let index = match self.linked.get(&name.symbol).filter(|_| is_linked) {
            Some(&index) => index,
            None => {
                let index = self.add_global(text, ty, Data::default());
                self.program.globals[index].linkage = Linkage::Import;
                index
            }
        };
        let before = self.names.find_here(name.symbol).map_or(name.at, |before| before.at);
        let global = &mut self.program.globals[index];
        if !global.ty.matches(ty) {
            return self.clash(name, "was declared with another type", before);
        }
        if value.is_some() && global.linkage != Linkage::Import {
            return self.clash(name, "is defined twice", before);
        }
        if ty.size().is_none() {
            ty = global.ty;
        }
        global.ty = ty;
        if is_linked {
            global.name = text.to_owned();
            self.linked.insert(name.symbol, index);
        }
        self.declare(name, Entity::Global(index))?;
        let Some(value) = value else { return Ok(()) };
        let (ty, init) = self.initialiser(ty, value)?;
        let data = self.data(ty, init, name.at)?;
        let global = &mut self.program.globals[index];
        (global.ty, global.data) = (ty, data);
        global.linkage = match storage {
            _ if !is_linked => Linkage::Internal,
            Some(Modifier::Static) => Linkage::Internal,
            _ if attributes.weak => Linkage::Weak,
            _ => Linkage::Export,
        };
        Ok(())
    }
}
