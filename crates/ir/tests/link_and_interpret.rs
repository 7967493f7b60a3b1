//! The linker and the interpreter.

use ferrocl_ir::interpret::{Argument, Grid, Interpreter, Trap};
use ferrocl_ir::link::link;
use ferrocl_ir::text::parse;
use ferrocl_ir::{FuncId, Id, Module, verify};

/// A function of no arguments that returns the result of the last of its instructions, `r`.
fn function(linkage: &str, name: &str, body: &str) -> String {
    format!("function {linkage} @{name} -> i32 {{\nb0:\n{body}\nreturn r\n}}\n")
}

fn returning(linkage: &str, name: &str, number: i32) -> String {
    function(linkage, name, &format!("r: i32 = add {number}:i32, 0:i32"))
}

fn calling(name: &str, callee: &str) -> String {
    function("export", name, &format!("r: i32 = call[@{callee}] at 0 7 3"))
}

fn import(name: &str) -> String {
    format!("function import @{name} -> i32 {{\nb0:\n}}\n")
}

fn kernel(body: &str) -> String {
    format!(
        "function export @k -> void {{\nkernel\narg \"out\" \"int*\" global\n\
         b0(out: ptr.global):\n{body}\nreturn\n}}\n"
    )
}

fn linked(units: &[String]) -> Result<Module, String> {
    let unit = |(index, text)| parse(&format!("file \"{index}.cl\"\n{text}")).unwrap();
    let modules: Vec<Module> = units.iter().enumerate().map(unit).collect();
    let library = |name: &str| match name {
        "__outer" => {
            parse(&(calling(name, "__inner") + &import("__inner")).replace(" at 0 7 3", "")).ok()
        }
        "__inner" => parse(&returning("export", name, 42)).ok(),
        _ => None,
    };
    let module = link(&modules.iter().collect::<Vec<_>>(), &library).map_err(|errors| {
        let place = errors[0].place.as_ref().map(|at| format!("{}:{}", at.file, at.line));
        format!("{} {}", errors[0], place.unwrap_or_default())
    })?;
    verify(&module).unwrap();
    Ok(module)
}

/// Runs the first function over `items` work-items in groups of 4, with a word for each.
fn run(module: &Module, items: u64) -> Result<Vec<u8>, Trap> {
    let mut interpreter = Interpreter::new(module)?;
    interpreter.steps = 1_000_000;
    let out = interpreter.allocate(&vec![0; items as usize * 4])?;
    let grid = Grid { dims: 1, offset: [0; 3], global: [items, 1, 1], local: [4, 1, 1] };
    interpreter.run(FuncId::new(0), &grid, &[Argument::Address(out)]).map_err(|f| f.trap)?;
    Ok(interpreter.read(out, items * 4)?.iter().copied().step_by(4).collect())
}

fn result_of(callee: &str, own: String, other: String) -> u8 {
    let main = kernel(&format!("r: i32 = call[@{callee}]\nstore[4] out, r")) + &own;
    run(&linked(&[main, other]).unwrap(), 1).unwrap()[0]
}

#[test]
fn linkage_decides_the_definition() {
    assert_eq!(result_of("f", import("f"), returning("export", "f", 2)), 2);
    assert_eq!(result_of("f", import("f"), returning("weak", "f", 2)), 2);
    assert_eq!(result_of("f", returning("weak", "f", 1), returning("export", "f", 2)), 2);
    assert_eq!(result_of("f", returning("weak", "f", 1), returning("weak", "f", 2)), 1);
    assert_eq!(result_of("f", returning("internal", "f", 1), returning("export", "f", 2)), 1);
    assert_eq!(result_of("__outer", import("__outer"), import("never_used")), 42);
}

#[test]
fn link_errors_name_symbol_and_place() {
    let error = |units: &[String]| linked(units).unwrap_err();
    let user = calling("f", "g") + &import("g");
    let hidden = returning("internal", "g", 1);
    assert_eq!(error(&[hidden, user.clone()]), "`g` is used but undefined 1.cl:7");
    assert_eq!(error(&[user.clone(), user.clone()]), "`f` is defined more than once 1.cl:7");
    let variable = "global export @g constant size 4 align 4".to_owned();
    assert!(error(&[user.clone(), variable]).contains("unlike types"));
    let back = calling("g", "h") + &calling("h", "g");
    assert_eq!(error(&[user, back]), "recursion is not allowed in OpenCL C: g -> h -> g 1.cl:7");
}

#[test]
fn barriers_order_local_memory_in_uneven_groups() {
    let reverse = kernel(
        "tile: ptr.local = address[@tile]
         l: i64 = local_id[0]
         g: i64 = global_id[0]
         id: i32 = trunc g
         mine: ptr.local = index[4] tile, l
         store[4] mine, id
         barrier
         size: i64 = local_size[0]
         back: i64 = sub size, l
         past: ptr.local = index[4] tile, back
         other: ptr.local = index[4] past, -1:i64
         got: i32 = load[4] other
         to: ptr.global = index[4] out, g
         store[4] to, got",
    ) + "global internal @tile local size 16 align 4";
    assert_eq!(run(&linked(&[reverse]).unwrap(), 7), Ok(vec![3, 2, 1, 0, 6, 5, 4]));
}

#[test]
fn faults_are_caught() {
    let trap = |body: &str| {
        let data = "global internal @data constant size 4 align 4";
        run(&linked(&[kernel(body) + data]).unwrap(), 2).unwrap_err()
    };
    // It is the third lane that does not fit.
    assert!(matches!(trap("store[4] out, 0:i32x3"), Trap::OutOfBounds { size: 4, .. }));
    assert!(matches!(trap("store[4] 0:ptr.global, 0:i8"), Trap::OutOfBounds { address: 0, .. }));
    assert_eq!(trap("p: ptr.constant = address[@data]\nstore[4] p, 0:i32"), Trap::ReadOnly);
    assert_eq!(trap("jump again\nagain:\njump again\nnever:"), Trap::OutOfSteps);
    let split = "l: i64 = local_id[0]\nc: bool = eq l, 0:i64\nbranch c, a, b\n\
                 a:\nbarrier\nreturn\nb:\nbarrier";
    assert_eq!(trap(split), Trap::DivergentBarrier);
}
