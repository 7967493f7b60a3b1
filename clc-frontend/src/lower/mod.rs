//! A checked program to IR. Only what other units can see, and what that uses, is lowered.

mod body;
mod expr;
mod place;
mod record;

use ferrocl_ir::{
    self as ir, FuncId, Function, GlobalId, Linkage, Loc, Module, Relocation, SlotData, Space, Type,
};
use rustc_hash::FxHashMap;

use crate::sema::tree::Program;
use crate::source::{Line, Sources};
use crate::syntax::ast::At;
use crate::token::Token;

/// The module under construction.
struct Unit<'a> {
    program: &'a Program<'a>,
    module: Module,
    functions: FxHashMap<(usize, Role), FuncId>,
    /// The functions that have been referred to and still lack their bodies.
    unfinished: Vec<(usize, Role, FuncId)>,
    globals: Vec<Option<GlobalId>>,
    /// The functions of the built-in library.
    imports: FxHashMap<String, FuncId>,

    /// Absent if the code is to have no locations.
    source: Option<(&'a [Token], &'a Sources)>,
    files: FxHashMap<usize, u16>,
    /// The line that was last asked for, and its file's index in the module.
    line: (Line, u16),
}

/// A kernel that takes a struct gets it in constant memory, so calls need a version of their own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Declared,
    CalledKernel,
}

pub fn lower<'a>(program: &'a Program<'a>, source: Option<(&'a [Token], &'a Sources)>) -> Module {
    let mut unit = Unit {
        program,
        module: Module::default(),
        functions: FxHashMap::default(),
        unfinished: Vec::new(),
        globals: vec![None; program.globals.len()],
        imports: FxHashMap::default(),
        source,
        files: FxHashMap::default(),
        line: Default::default(),
    };
    // Kernels are listed in the order of their definitions.
    let mut roots: Vec<(At, usize)> = (program.functions.iter().enumerate())
        .filter(|(_, function)| function.is_public && function.linkage != Linkage::Internal)
        .filter_map(|(index, function)| Some((function.body.as_ref()?.at, index)))
        .collect();
    roots.sort_unstable();
    for (_, index) in roots {
        unit.function(index, Role::Declared);
    }
    for (index, global) in program.globals.iter().enumerate() {
        if matches!(global.linkage, Linkage::Export | Linkage::Weak) {
            unit.global(index);
        }
    }
    while let Some((index, role, id)) = unit.unfinished.pop() {
        let mut function = unit.declaration(index, role);
        body::lower(&mut unit, &program.functions[index], &mut function);
        unit.module.functions[id] = function;
    }
    unit.module
}

impl Unit<'_> {
    /// The function to call for the program's function at `index`.
    fn callee(&mut self, index: usize) -> FuncId {
        let function = &self.program.functions[index];
        let takes_struct = function.prototype.params.iter().any(|param| param.is_aggregate());
        let is_special = function.is_kernel && takes_struct;
        self.function(index, if is_special { Role::CalledKernel } else { Role::Declared })
    }

    fn function(&mut self, index: usize, role: Role) -> FuncId {
        if let Some(&id) = self.functions.get(&(index, role)) {
            return id;
        }
        let declaration = self.declaration(index, role);
        let id = self.module.functions.push(declaration);
        self.functions.insert((index, role), id);
        let function = &self.program.functions[index];
        if function.body.is_some() {
            self.unfinished.push((index, role, id));
            // Another unit may call it.
            if function.is_kernel && role == Role::Declared {
                self.callee(index);
            }
        }
        id
    }

    /// A function with no body yet. A struct result goes through a first, hidden pointer.
    fn declaration(&self, index: usize, role: Role) -> Function {
        let source = &self.program.functions[index];
        let signature = source.body.as_ref().and_then(|body| body.signature.as_ref());
        let signature = signature.filter(|_| role == Role::Declared);
        let result = source.prototype.result;
        let params =
            result.is_aggregate().then_some(&result).into_iter().chain(source.prototype.params);
        let params: Vec<Type> = params
            .map(|ty| match signature.is_some() && ty.is_aggregate() {
                true => Type::ptr(Space::Constant),
                false => ty.ir(),
            })
            .collect();
        let name = match role {
            Role::Declared => source.name.clone(),
            Role::CalledKernel => format!("{}.called", source.name),
        };
        let result = if result.is_aggregate() { Type::VOID } else { result.ir() };
        let mut function = Function::new(name, &params, result);
        function.linkage = if source.body.is_some() { source.linkage } else { Linkage::Import };
        function.kernel = signature.cloned();
        function.inline = source.inline;
        function
    }

    fn import(&mut self, name: &str, params: &[Type], result: Type) -> FuncId {
        if let Some(&id) = self.imports.get(name) {
            return id;
        }
        let mut function = Function::new(name, params, result);
        function.linkage = Linkage::Import;
        let id = self.module.functions.push(function);
        self.imports.insert(name.to_owned(), id);
        id
    }

    /// Adds a global to the module, with all that it points to.
    fn global(&mut self, index: usize) -> GlobalId {
        let mut unfinished = Vec::new();
        let id = self.add_global(index, &mut unfinished);
        while let Some((index, id)) = unfinished.pop() {
            if let Some(kernel) = self.program.globals[index].kernel {
                self.function(kernel, Role::Declared);
            }
            for (&offset, &(target, addend)) in &self.program.globals[index].data.addresses {
                let target = self.add_global(target, &mut unfinished);
                self.module.globals[id].relocations.push(Relocation { offset, target, addend });
            }
        }
        id
    }

    fn add_global(&mut self, index: usize, unfinished: &mut Vec<(usize, GlobalId)>) -> GlobalId {
        *self.globals[index].get_or_insert_with(|| {
            let source = &self.program.globals[index];
            let SlotData { size, align } = match source.ty.space() {
                Space::Local => place::slot_for(source.ty),
                _ => SlotData { size: source.ty.size().unwrap_or(0), align: source.ty.alignment() },
            };
            let id = self.module.globals.push(ir::Global {
                name: source.name.clone(),
                linkage: source.linkage,
                space: source.ty.space(),
                size,
                align,
                init: source.data.bytes.clone(),
                relocations: Vec::new(),
            });
            unfinished.push((index, id));
            id
        })
    }

    fn loc(&mut self, at: At) -> Loc {
        let Some((tokens, sources)) = self.source else { return Loc::default() };
        let pos = tokens[at as usize].pos;
        if !self.line.0.range.contains(&pos.offset()) {
            let line = sources.line(pos);
            let files = &mut self.module.files;
            let file = *self.files.entry(line.name).or_insert_with(|| {
                files.push(sources.names()[line.name].clone());
                u16::try_from(files.len() - 1).unwrap_or(u16::MAX)
            });
            self.line = (line, file);
        }
        let (line, file) = &self.line;
        let column = u16::try_from(pos.offset() - line.range.start + 1).unwrap_or(u16::MAX);
        Loc { file: *file, line: line.number, column }
    }
}
