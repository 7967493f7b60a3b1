//! Variables: where each lives, and how it starts.

use ferrocl_abi::limits::GLOBAL_VARIABLE;
use ferrocl_ir::{Linkage, Space};

use super::specifier::Specified;
use super::tree::{Data, Init, Stmt};
use super::types::{Kind, Opaque, Ty};
use super::{Checked, Entity, Sema};
use crate::options::GLOBAL_VARIABLES;
use crate::syntax::ast::{self, InitDeclarator, Modifier, Name};

impl<'a> Sema<'a, '_> {
    pub(super) fn variable(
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
            (_, Kind::Pipe(..)) => self.error(name.at, "a pipe can only be a parameter"),
            (_, Kind::Block(_)) => match value.filter(|_| storage != Some(Modifier::Extern)) {
                Some(value) => {
                    let value = self.value(value)?;
                    self.block_variable(name, ty, value, lasts)
                }
                None => self.error(name.at, "a block needs an initialiser, and cannot be `extern`"),
            },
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
            (_, Kind::Event | Kind::Opaque(Opaque::ClkEvent | Opaque::ReserveId)) if lasts => {
                self.error(name.at, format!("a program-scope or static variable cannot be `{ty}`"))
            }
            (Space::Constant, _) => self.lasting_variable(name, specified, value),
            (Space::Generic, _) => self.error(name.at, "only a pointer's target can be `generic`"),
            _ if lasts && !(ty.space() == Space::Local && self.input.options.library) => {
                if !matches!(ty.qualifiers.space, None | Some(Space::Global)) {
                    let space = ty.space().name();
                    let text = format!("a program-scope or static variable cannot be `{space}`");
                    return self.error(name.at, text);
                }
                let things = "program-scope and static variables that are not `constant`";
                self.require(GLOBAL_VARIABLES, things, name.at)?;
                let ty = self.in_space(ty, Space::Global);
                self.lasting_variable(name, Specified { ty, ..specified }, value)
            }
            (Space::Local, _) => {
                if !lasts && (!self.frame.is_kernel || self.names.depth() > 1) {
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
            _ => self
                .error(name.at, "a function's variable cannot be `global` unless it is `static`"),
        }
    }

    /// A variable whose type is that of its initialiser.
    pub(super) fn auto_variable(
        &mut self,
        name: Name,
        specified: Specified<'a>,
        item: &InitDeclarator<'a>,
    ) -> Checked<()> {
        let (Some(value), None) = (item.value, item.declarator.layers) else {
            return self.error(name.at, "`__auto_type` needs a plain name and an initialiser");
        };
        let value = self.value(value)?;
        let ty = self.qualified(self.unqualified(value.ty), specified.ty.qualifiers);
        let is_automatic = matches!(specified.storage, None | Some(Modifier::Automatic));
        if !is_automatic || !self.frame.is_in_function() || ty.space() != Space::Private {
            return self.error(name.at, "only a private variable can be `__auto_type`");
        }
        if matches!(ty.kind, Kind::Block(_)) {
            return self.block_variable(name, ty, value, false);
        }
        if matches!(ty.kind, Kind::Image(..) | Kind::Pipe(..)) {
            return self.error(name.at, format!("`{ty}` can only be a parameter"));
        }
        self.size_of(ty, name.at)?;
        let local = self.declare_local(name, ty)?;
        self.start_local(local, Init::Value(value), name);
        Ok(())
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
        if (ty.shape().is_some() || ty.pointee().is_some()) && !ty.qualifiers.is_volatile {
            self.frame.unset.declare(local, name);
        }
        match value.map(|value| self.initialiser(ty, value)) {
            None => self.frame.statements.push(Stmt::Unset(local, name.at)),
            Some(Ok((ty, init))) => {
                self.frame.unset.set(self.local(local, name.at), true);
                self.frame.locals[local].ty = ty;
                self.start_local(local, init, name);
            }
            // Its uses can still be checked.
            Some(Err(_)) if ty.size().is_some() && !ty.qualifiers.is_const => {
                self.frame.unset.set(self.local(local, name.at), false);
            }
            Some(Err(error)) => return Err(error),
        }
        Ok(())
    }

    pub(super) fn start_local(&mut self, local: usize, init: Init<'a>, name: Name) {
        let ty = self.frame.locals[local].ty;
        if let Init::Value(value) = init
            && value.is_constant()
            && ty.qualifiers.is_const
            && !ty.qualifiers.is_volatile
        {
            self.frame.locals[local].constant = Some(value);
        }
        let init = self.as_table(self.text(name.symbol), ty, init, name.at);
        self.frame.statements.push(Stmt::Declare(local, init));
    }

    /// A constant or global variable. A global one with no initialiser is defined as zeros, until
    /// a later declaration gives it one (C99 6.9.2).
    fn lasting_variable(
        &mut self,
        name: Name,
        specified: Specified<'a>,
        value: Option<&ast::Expr<'a>>,
    ) -> Checked<()> {
        let Specified { mut ty, storage, attributes, .. } = specified;
        let text = self.text(name.symbol);
        let is_extern = storage == Some(Modifier::Extern);
        if value.is_none() && !is_extern && ty.space() == Space::Constant {
            return self.error(name.at, "a `constant` variable needs an initialiser");
        }
        let is_linked = is_extern || self.names.depth() == 0;
        let index = match self.linked.get(&name.symbol).filter(|_| is_linked) {
            Some(&index) => index,
            None => {
                let index = self.add_global(text, ty, Data::default());
                let global = &mut self.program.globals[index];
                (global.linkage, global.is_fixed) = (Linkage::Import, false);
                index
            }
        };
        let before = self.names.find_here(name.symbol).map_or(name.at, |before| before.at);
        let global = &mut self.program.globals[index];
        if !global.ty.matches(ty) || global.ty.space() != ty.space() {
            return self.clash(name, "was declared with another type", before);
        }
        if value.is_some() && !self.initialised.insert(index) {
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
        if let Some(value) = value {
            self.folded = None;
            let (sized, init) = self.initialiser(ty, value)?;
            ty = sized;
            self.program.globals[index].data = self.data(ty, init, name.at)?;
            if let Some((rule, at)) = self.folded {
                self.broken(rule, at, "this is no constant expression in C");
            }
            if ty.space() == Space::Constant {
                self.constants.push((index, name.at));
            }
        } else if is_extern || self.initialised.contains(&index) {
            return Ok(());
        }
        let size = self.size_of(ty, name.at)?;
        if ty.space() == Space::Global && size > GLOBAL_VARIABLE {
            let limit = GLOBAL_VARIABLE >> 20;
            return self.error(name.at, format!("this variable is over the limit of {limit} MiB"));
        }
        let global = &mut self.program.globals[index];
        global.ty = ty;
        global.linkage = match storage {
            _ if !is_linked || global.linkage == Linkage::Internal => Linkage::Internal,
            Some(Modifier::Static) => Linkage::Internal,
            _ if attributes.weak => Linkage::Weak,
            _ => Linkage::Export,
        };
        global.is_fixed = value.is_some()
            && global.linkage != Linkage::Weak
            && (ty.space() == Space::Constant
                || ty.qualifiers.is_const && !ty.qualifiers.is_volatile);
        Ok(())
    }
}
