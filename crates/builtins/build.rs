//! Compiles `library/` with our own front end, and stores each symbol as a module of its own.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs, thread};

use clc_frontend::{Define, Includes, Options};
use ferrocl_ir::{Function, Global, Id, Linkage, Loc, Module, Op, Type};

/// The units: a name, the source under `library/`, and the value of `REAL_BITS` in it.
const UNITS: &[(&str, &str, Option<u32>)] = &[
    ("float", "math.cl", Some(32)),
    ("double", "math.cl", Some(64)),
    ("image", "image.cl", None),
    ("integer", "integer.cl", None),
    ("memory", "memory.cl", None),
    ("pipe", "pipe.cl", None),
    ("work_group", "work_group.cl", None),
];

fn main() {
    println!("cargo::rerun-if-changed=library");
    let builder = thread::Builder::new().stack_size(256 << 20);
    let symbols = builder.spawn(compile_library).unwrap().join().expect("the library is faulty");

    let (mut modules, mut index) = (Vec::new(), String::from("&[\n"));
    for (name, module) in &symbols {
        let start = modules.len();
        modules = postcard::to_extend(module, modules).unwrap();
        writeln!(index, "    ({name:?}, {start}..{}),", modules.len()).unwrap();
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    fs::write(out.join("modules.bin"), modules).unwrap();
    fs::write(out.join("index.rs"), index + "]\n").unwrap();
}

fn compile_library() -> BTreeMap<String, Module> {
    let mut symbols = BTreeMap::new();
    for &(unit, file, real_bits) in UNITS {
        let mut module = compile_unit(file, real_bits);
        export_statics(&mut module, unit);
        let functions = module.functions.values().filter(|f| f.linkage != Linkage::Import);
        let functions = functions.map(|f| (f.name.clone(), function_alone(f, &module)));
        let tables = module.globals.values().map(|table| (table.name.clone(), table_alone(table)));
        for (name, alone) in functions.chain(tables) {
            assert!(name.starts_with("__"), "`{name}` must be static, or start with `__`");
            assert!(symbols.insert(name.clone(), alone).is_none(), "`{name}` is defined twice");
        }
    }
    symbols
}

struct Files;

impl Includes for Files {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(path).ok()
    }
}

fn compile_unit(file: &str, real_bits: Option<u32>) -> Module {
    let mut options = Options::library();
    options.defines.extend(real_bits.map(|bits| Define::Set("REAL_BITS".into(), bits.to_string())));
    let path = format!("library/{file}");
    let output = clc_frontend::compile(&fs::read(&path).unwrap(), &path, &options, &Files);
    output.module.unwrap_or_else(|| panic!("{path} does not compile:\n{}", output.log))
}

/// A static symbol gets a module of its own too, and so needs a name that is unique in the library.
fn export_statics(module: &mut Module, unit: &str) {
    let functions = module.functions.values_mut().map(|f| (&mut f.name, &mut f.linkage));
    let tables = module.globals.values_mut().map(|table| (&mut table.name, &mut table.linkage));
    for (name, linkage) in functions.chain(tables) {
        if *linkage == Linkage::Internal {
            (*name, *linkage) = (format!("__{unit}_{name}"), Linkage::Export);
        }
    }
}

/// A module of `function`, and imports of all that it refers to in `unit`.
fn function_alone(function: &Function, unit: &Module) -> Module {
    let mut module = Module::default();
    let mut function = function.clone();
    let (mut callees, mut tables) = (Vec::new(), Vec::new());
    for inst in function.values.values_mut() {
        inst.loc = Loc::default();
        match &mut inst.op {
            Op::Call(callee) | Op::Map(callee) => *callee = renumber(&mut callees, *callee),
            Op::Global(table) => *table = renumber(&mut tables, *table),
            _ => {}
        }
    }
    for callee in callees.iter().map(|&callee| &unit.functions[callee]) {
        let params: Vec<Type> = callee.params().iter().map(|&param| callee.ty(param)).collect();
        let mut import = Function::new(&callee.name, &params, callee.result);
        import.linkage = Linkage::Import;
        module.functions.push(import);
    }
    for table in tables.iter().map(|&table| unit.globals[table].clone()) {
        module.globals.push(Global { linkage: Linkage::Import, init: Vec::new(), ..table });
    }
    module.functions.push(function);
    module
}

/// The position of `id` among those seen so far, which it joins if it is new.
fn renumber<K: Id + PartialEq>(seen: &mut Vec<K>, id: K) -> K {
    K::new(seen.iter().position(|&earlier| earlier == id).unwrap_or_else(|| {
        seen.push(id);
        seen.len() - 1
    }))
}

fn table_alone(table: &Global) -> Module {
    assert!(table.relocations.is_empty(), "`{}` must not hold addresses", table.name);
    Module { globals: [table.clone()].into_iter().collect(), ..Module::default() }
}
