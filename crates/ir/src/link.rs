//! Merges modules into one that has no imports.
//!
//! The kernels and exported symbols are copied first, in order, and then whatever a copied symbol
//! refers to. So what nothing reaches is dropped, and may name symbols that do not exist.
//!
//! Code names a hidden kernel by a string, which is the contents of an internal variable with the
//! kernel's own name. Units may use the same names, so both get their unit's number.
//!
//! A plain pointer is private before OpenCL C 2.0 and generic since, and units of both kinds link:
//! calls between them convert their pointers.

use std::collections::hash_map::Entry;
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::Cfg;
use crate::{
    Args, Cast, FuncId, Function, Global, GlobalId, Id, Linkage, Loc, Module, Op, Space, Table,
    Type,
};

/// Why modules do not make a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkError {
    /// What is wrong.
    pub problem: Problem,
    /// The name of the symbol.
    pub symbol: String,
    /// Where it is used or, for a duplicate, defined.
    pub place: Option<Place>,
}

/// What is wrong with a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Nothing defines it.
    Undefined,
    /// Two modules define it.
    Duplicate,
    /// Its definition has another type than its declaration.
    Mismatch,
    /// Each of these functions calls the next, and the last is the first again.
    Recursion(Vec<String>),
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u16,
}

impl std::error::Error for LinkError {}

impl std::fmt::Display for LinkError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let symbol = &self.symbol;
        match &self.problem {
            Problem::Undefined => write!(f, "`{symbol}` is used but undefined"),
            Problem::Duplicate => write!(f, "`{symbol}` is defined more than once"),
            Problem::Mismatch => write!(f, "`{symbol}` is declared and defined with unlike types"),
            Problem::Recursion(cycle) => {
                write!(f, "recursion is not allowed in OpenCL C: {}", cycle.join(" -> "))
            }
        }
    }
}

/// Links well-formed modules. For a symbol that none defines, `library` is asked for a module that
/// exports it. Kernels keep their order.
pub fn link(
    modules: &[&Module],
    library: &dyn Fn(&str) -> Option<Module>,
) -> Result<Module, Vec<LinkError>> {
    let mut linker = Linker::new(modules, library);
    for (unit, module) in modules.iter().enumerate() {
        for (item, name, linkage) in items(module) {
            let kernel =
                matches!(item, Item::Function(id) if module.functions[id].kernel.is_some());
            let symbol = Symbol { unit, item };
            let prevails = match linkage {
                Linkage::Internal => true,
                _ => linker.public.get(name) == Some(&symbol),
            };
            if prevails && (kernel || linkage == Linkage::Export) {
                linker.reserve(symbol);
            }
        }
    }
    linker.copy_reserved();
    if linker.errors.is_empty() {
        if modules.len() > 1 {
            convert_pointers(&mut linker.out);
        }
        linker.errors.extend(find_recursion(&linker.out));
    }
    if linker.errors.is_empty() { Ok(linker.out) } else { Err(linker.errors) }
}

/// Checks that the modules can be part of one program: no two of them export the same name.
pub fn check_exports(modules: &[&Module]) -> Result<(), Vec<LinkError>> {
    let errors = Linker::new(modules, &|_| None).errors;
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Function(FuncId),
    Global(GlobalId),
}

/// A function or variable of one of the inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Symbol {
    unit: usize,
    item: Item,
}

#[derive(Clone)]
enum Unit<'a> {
    Given(&'a Module),
    Loaded(Rc<Module>),
}

impl Deref for Unit<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        match self {
            Unit::Given(module) => module,
            Unit::Loaded(module) => module,
        }
    }
}

fn describe(module: &Module, item: Item) -> (&str, Linkage) {
    match item {
        Item::Function(id) => (&module.functions[id].name, module.functions[id].linkage),
        Item::Global(id) => (&module.globals[id].name, module.globals[id].linkage),
    }
}

fn items(module: &Module) -> impl Iterator<Item = (Item, &str, Linkage)> {
    let functions = module.functions.ids().map(Item::Function);
    functions.chain(module.globals.ids().map(Item::Global)).map(|item| {
        let (name, linkage) = describe(module, item);
        (item, name, linkage)
    })
}

pub(crate) fn place(module: &Module, loc: Loc) -> Option<Place> {
    let file = module.files.get(usize::from(loc.file)).filter(|_| loc.line != 0)?.clone();
    Some(Place { file, line: loc.line, column: loc.column })
}

struct Linker<'a> {
    units: Vec<Unit<'a>>,
    library: &'a dyn Fn(&str) -> Option<Module>,
    /// The prevailing definition of each name that is seen across modules.
    public: FxHashMap<String, Symbol>,
    /// For each unit, where each of its files is in the output.
    files: Vec<Vec<u16>>,
    /// For each unit, the names of its hidden kernels.
    hidden: Vec<FxHashSet<String>>,
    /// The definitions that the output has room for, in the order of their ids there.
    functions: Vec<(usize, FuncId)>,
    globals: Vec<(usize, GlobalId)>,
    /// The index in the output of each symbol met so far; an import has that of its definition.
    indices: FxHashMap<Symbol, usize>,
    out: Module,
    errors: Vec<LinkError>,
}

impl<'a> Linker<'a> {
    fn new(modules: &[&'a Module], library: &'a dyn Fn(&str) -> Option<Module>) -> Linker<'a> {
        let mut linker = Linker {
            units: Vec::new(),
            library,
            public: FxHashMap::default(),
            files: Vec::new(),
            hidden: Vec::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            indices: FxHashMap::default(),
            out: Module::default(),
            errors: Vec::new(),
        };
        modules.iter().for_each(|&module| linker.add(Unit::Given(module)));
        linker
    }

    fn add(&mut self, module: Unit<'a>) {
        let unit = self.units.len();
        self.units.push(module.clone());
        let known = &mut self.out.files;
        let files = module.files.iter().map(|file| {
            let index = known.iter().position(|other| other == file).unwrap_or_else(|| {
                known.push(file.clone());
                known.len() - 1
            });
            u16::try_from(index).unwrap_or(0)
        });
        self.files.push(files.collect());
        let is_hidden = |func: &&Function| func.kernel.as_ref().is_some_and(|kernel| kernel.hidden);
        let hidden = module.functions.values().filter(is_hidden);
        self.hidden.push(hidden.map(|func| func.name.clone()).collect());

        for (item, name, linkage) in items(&module) {
            if !matches!(linkage, Linkage::Export | Linkage::Weak) {
                continue;
            }
            match self.public.entry(name.to_owned()) {
                Entry::Vacant(entry) => drop(entry.insert(Symbol { unit, item })),
                Entry::Occupied(_) if linkage == Linkage::Weak => {}
                Entry::Occupied(mut entry) => {
                    let earlier = entry.insert(Symbol { unit, item });
                    if describe(&self.units[earlier.unit], earlier.item).1 == Linkage::Export {
                        let place = place(&module, first_loc(&module, item));
                        self.report(Problem::Duplicate, name, place);
                    }
                }
            }
        }
    }

    fn report(&mut self, problem: Problem, name: &str, place: Option<Place>) {
        self.errors.push(LinkError { problem, symbol: name.to_owned(), place });
    }

    /// The index in the output of a definition.
    fn reserve(&mut self, symbol: Symbol) -> usize {
        *self.indices.entry(symbol).or_insert_with(|| match symbol.item {
            Item::Function(id) => {
                self.functions.push((symbol.unit, id));
                self.functions.len() - 1
            }
            Item::Global(id) => {
                self.globals.push((symbol.unit, id));
                self.globals.len() - 1
            }
        })
    }

    /// The index in the output of what a symbol stands for, which is used at `loc`.
    fn resolve(&mut self, unit: usize, item: Item, loc: Loc) -> usize {
        let symbol = Symbol { unit, item };
        if let Some(&index) = self.indices.get(&symbol) {
            return index;
        }
        let index = match self.definition(symbol) {
            Ok(definition) => self.reserve(definition),
            Err(problem) => {
                let module = self.units[unit].clone();
                self.report(problem, describe(&module, item).0, place(&module, loc));
                0
            }
        };
        self.indices.insert(symbol, index);
        index
    }

    fn definition(&mut self, symbol: Symbol) -> Result<Symbol, Problem> {
        let module = self.units[symbol.unit].clone();
        let (name, linkage) = describe(&module, symbol.item);
        if matches!(linkage, Linkage::Internal | Linkage::Export) {
            return Ok(symbol);
        }
        if !self.public.contains_key(name) {
            let loaded = (self.library)(name).ok_or(Problem::Undefined)?;
            self.add(Unit::Loaded(Rc::new(loaded)));
        }
        let found = *self.public.get(name).ok_or(Problem::Undefined)?;
        let home = &self.units[found.unit];
        let is_function = matches!(symbol.item, Item::Function(_));
        if is_function && linkage == Linkage::Weak && describe(home, found.item).1 == Linkage::Weak
        {
            // C lets each unit have an inline definition of its own.
            return Ok(symbol);
        }
        let is_alike = |found: &Symbol| match (symbol.item, found.item, &self.units[found.unit]) {
            (Item::Function(a), Item::Function(b), home) => {
                let (a, b) = (&module.functions[a], &home.functions[b]);
                let plain = |ty| {
                    if ty == Type::ptr(Space::Generic) { Type::ptr(Space::Private) } else { ty }
                };
                prototype(a).map(plain).eq(prototype(b).map(plain))
            }
            (Item::Global(a), Item::Global(b), home) => {
                module.globals[a].space == home.globals[b].space
            }
            _ => false,
        };
        // A kernel that takes a struct has a version for callers, who may not know it for a kernel.
        let for_callers = || self.public.get(&format!("{name}.called")).copied().filter(is_alike);
        Some(found).filter(is_alike).or_else(for_callers).ok_or(Problem::Mismatch)
    }

    fn copy_reserved(&mut self) {
        loop {
            if let Some(&(unit, id)) = self.functions.get(self.out.functions.len()) {
                let copy = self.copy_function(unit, id);
                self.out.functions.push(copy);
            } else if let Some(&(unit, id)) = self.globals.get(self.out.globals.len()) {
                let copy = self.copy_global(unit, id);
                self.out.globals.push(copy);
            } else {
                return;
            }
        }
    }

    /// The new name of a hidden kernel, and of the variable that spells it, outside the first unit.
    fn hidden_name(&self, unit: usize, name: &str) -> Option<String> {
        (unit > 0 && self.hidden[unit].contains(name)).then(|| format!("{name}.unit{unit}"))
    }

    fn copy_function(&mut self, unit: usize, id: FuncId) -> Function {
        let mut func = self.units[unit].functions[id].clone();
        func.name = self.hidden_name(unit, &func.name).unwrap_or(func.name);
        Cfg::new(&func).clear_unreachable(&mut func);
        for &value in func.blocks.values().flat_map(|block| &block.insts) {
            let inst = &mut func.values[value];
            match &mut inst.op {
                Op::Call(id) | Op::Map(id) => {
                    *id = FuncId::new(self.resolve(unit, Item::Function(*id), inst.loc));
                }
                Op::Global(id) => {
                    *id = GlobalId::new(self.resolve(unit, Item::Global(*id), inst.loc))
                }
                _ => {}
            }
            inst.loc.file = self.files[unit].get(usize::from(inst.loc.file)).copied().unwrap_or(0);
        }
        func
    }

    fn copy_global(&mut self, unit: usize, id: GlobalId) -> Global {
        let mut global = self.units[unit].globals[id].clone();
        if let Some(name) = self.hidden_name(unit, &global.name) {
            (global.size, global.init) = (name.len() as u64 + 1, name.clone().into_bytes());
            (global.name, global.relocations) = (name, Vec::new());
        }
        for target in global.relocations.iter_mut().map(|relocation| &mut relocation.target) {
            *target = GlobalId::new(self.resolve(unit, Item::Global(*target), Loc::default()));
        }
        global
    }
}

/// The types of a function's result and of its parameters.
fn prototype(func: &Function) -> impl Iterator<Item = Type> {
    [func.result].into_iter().chain(func.params().iter().map(|&param| func.ty(param)))
}

/// Gives each call's operands and result the types that its callee has.
fn convert_pointers(module: &mut Module) {
    const CONVERT: Op = Op::Cast(Cast::Bits);
    let prototypes: Table<FuncId, Vec<Type>> =
        module.functions.values().map(|func| prototype(func).collect()).collect();
    for func in module.functions.values_mut() {
        for block in func.blocks.ids() {
            for value in std::mem::take(&mut func[block].insts) {
                if let Op::Call(callee) = func[value].op {
                    let (result, params) = (prototypes[callee][0], &prototypes[callee][1..]);
                    let loc = func[value].loc;
                    for (index, &ty) in params.iter().enumerate() {
                        let arg = func[value].args[index];
                        if func.ty(arg) != ty {
                            let converted = func.add_value(CONVERT, ty, &[arg], loc);
                            func[block].insts.push(converted);
                            func[value].args[index] = converted;
                        }
                    }
                    if func.ty(value) != result {
                        let args = func[value].args.clone();
                        let call = func.add_value(Op::Call(callee), result, &args, loc);
                        func[block].insts.push(call);
                        (func[value].op, func[value].args) = (CONVERT, Args::from_slice(&[call]));
                    }
                }
                func[block].insts.push(value);
            }
        }
    }
}

fn first_loc(module: &Module, item: Item) -> Loc {
    let Item::Function(id) = item else { return Loc::default() };
    let func = &module.functions[id];
    func.insts().map(|inst| func[inst].loc).find(|loc| loc.line != 0).unwrap_or_default()
}

/// The first cycle that a depth-first walk of the calls meets.
fn find_recursion(module: &Module) -> Option<LinkError> {
    let calls = |id: FuncId| {
        let func = &module.functions[id];
        (id, func.insts().filter_map(move |inst| Some((func[inst].op.callee()?, func[inst].loc))))
    };
    let mut visited: Table<FuncId, bool> = module.functions.side(false);
    let mut active = FxHashSet::default();
    for root in module.functions.ids() {
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(id) = next.take().filter(|&id| !std::mem::replace(&mut visited[id], true)) {
                active.insert(id);
                path.push(calls(id));
            }
            let Some((caller, rest)) = path.last_mut() else { break };
            match rest.next() {
                Some((callee, loc)) if active.contains(&callee) => {
                    let name = |id: FuncId| module.functions[id].name.clone();
                    let cycle = path.iter().map(|step| step.0).skip_while(|&id| id != callee);
                    let problem = Problem::Recursion(cycle.chain([callee]).map(name).collect());
                    return Some(LinkError {
                        problem,
                        symbol: name(callee),
                        place: place(module, loc),
                    });
                }
                Some((callee, _)) => next = Some(callee),
                None => {
                    active.remove(caller);
                    path.pop();
                }
            }
        }
    }
    None
}
