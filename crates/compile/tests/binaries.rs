//! Separate compilation, and program binaries.

use ferrocl_abi::features::{Compiler, Features};
use ferrocl_compile::{
    Binary, BinaryError, BinaryKind, BuildError, Header, Input, build, build_binary,
    build_binary_for, compile, link,
};
use ferrocl_ir::interpret::{Argument, Grid, Interpreter};

const MAIN: &[u8] = b"#include \"scale.h\"
#pragma pack(push, 1)
struct pair { char tag; int value; };
#pragma pack(pop)
constant struct pair base = { 'a', BASE };
kernel void answer(global int *out) { *out = scale(base.value) + (int)sqrt(4.0f) + sizeof base; }";
const HEADER: Header = Header { name: "scale.h", source: b"int scale(int);" };
const HELPER: &[u8] = b"int scale(int x) { return x * sizeof(0.0) + __OPENCL_C_VERSION__; }";
const ANSWER: i32 = 10 * 4 + 300 + 2 + 5;

const CHECKSUM: usize = 12;
const FINGERPRINT: usize = 16;

fn main_object() -> Binary {
    compile(MAIN, "-DBASE=10", &[HEADER]).unwrap().binary
}

fn helper_library() -> Binary {
    let object = compile(HELPER, "-cl-std=CL3.0 -cl-single-precision-constant", &[]).unwrap();
    link(&[object.binary], "-create-library -enable-link-options").unwrap().binary
}

fn program() -> Binary {
    link(&[main_object(), helper_library()], "").unwrap().binary
}

fn answer(binary: &Binary) -> i32 {
    let module = binary.module().unwrap();
    let (kernel, _) = module.functions.iter().find(|(_, func)| func.kernel.is_some()).unwrap();
    let mut interpreter = Interpreter::new(module).unwrap();
    let out = interpreter.allocate(&[0; 4]).unwrap();
    let grid = Grid { dims: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
    interpreter.run(kernel, &grid, &[Argument::Address(out)]).unwrap();
    i32::from_le_bytes(interpreter.read(out, 4).unwrap().try_into().unwrap())
}

/// The bytes with one changed, and a checksum to match.
fn altered(bytes: &[u8], at: usize, flip: u8) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= flip;
    let checksum = crc32fast::hash(&bytes[FINGERPRINT..]);
    bytes[CHECKSUM..FINGERPRINT].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// Made by FerroCL 0.1, of a program that breaks many rules which that did not enforce.
#[test]
fn a_binary_of_what_is_now_refused_keeps_its_meaning() {
    let binary = Binary::from_bytes(include_bytes!("stored/version-2-lenient.bin")).unwrap();
    assert_eq!(answer(&binary), 1 + 1 + 1 + 8 + 1 + 2);
}

#[test]
fn a_binary_builds_only_where_its_source_would() {
    let [double, plain, lenient] =
        ["double x = *out", "float x = *out", "float x = ((float2)1 * 0.5).x"]
            .map(|start| format!("kernel void answer(global int *out) {{ {start}; *out = 3; }}"))
            .map(|source| build(source.as_bytes(), "").unwrap().binary);
    let single = Features::ALL.without("cl_khr_fp64");
    assert!(build_binary_for(&double, "", single).unwrap_err().log().contains("needs cl_khr_fp64"));
    assert_eq!(answer(&build_binary_for(&plain, "", single).unwrap().binary), 3);
    let nvidia = Features::ALL.with_compiler(Compiler::Nvidia);
    assert!(build_binary_for(&lenient, "", nvidia).unwrap_err().log().contains("outranks"));
}

#[test]
fn a_binary_remembers_its_compiler() {
    let text =
        b"kernel void answer(global int *out) { typeof(1) n = __OPENCL_C_VERSION__; *out = n; }";
    let input = Input::Source { path: None, text, headers: &[] };
    let built = input.build("-cl-nv-verbose", Features::ALL.with_compiler(Compiler::Nvidia));
    let foreign = altered(built.unwrap().binary.to_bytes(), FINGERPRINT, 1);
    assert_eq!(answer(&Binary::from_bytes(&foreign).unwrap()), 300);
}

#[test]
fn every_kind_round_trips() {
    let reopened = [main_object(), helper_library(), program()].map(|binary| {
        let copy = Binary::from_bytes(binary.to_bytes()).unwrap();
        assert_eq!(copy.to_bytes(), binary.to_bytes());
        copy
    });
    let kinds = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];
    assert_eq!(reopened.each_ref().map(Binary::kind), kinds);
    assert_eq!(answer(&link(&reopened[..2], "").unwrap().binary), ANSWER);
    assert_eq!(answer(&build_binary(&reopened[2], "-w").unwrap().binary), ANSWER);
}

#[test]
fn another_drivers_ir_is_rebuilt_from_source() {
    let bytes = altered(program().to_bytes(), FINGERPRINT, 1);
    let garbled_ir = altered(&bytes, bytes.len() - 1, 0xff);
    assert_eq!(answer(&Binary::from_bytes(&garbled_ir).unwrap()), ANSWER);
}

#[test]
fn stored_version_1_opens() {
    assert_eq!(
        answer(&Binary::from_bytes(include_bytes!("stored/version-1.bin")).unwrap()),
        ANSWER
    );
}

/// One unit is SPIR-V, with a specialisation constant that is set.
#[test]
fn stored_version_2_opens() {
    let binary = Binary::from_bytes(include_bytes!("stored/version-2.bin")).unwrap();
    assert_eq!(answer(&binary), ANSWER);
    assert_eq!(answer(&Binary::from_bytes(binary.to_bytes()).unwrap()), ANSWER);
}

#[test]
fn a_unit_is_rebuilt_with_the_features_that_it_had() {
    let text = b"kernel void answer(global int *out) { *out = sizeof(0.0); }";
    let single = Features::ALL.without("cl_khr_fp64");
    let built = Input::Source { path: None, text, headers: &[] }.build("", single).unwrap();
    let bytes = altered(built.binary.to_bytes(), FINGERPRINT, 1);
    assert_eq!(answer(&Binary::from_bytes(&bytes).unwrap()), 4);
}

#[test]
fn units_of_different_versions_share_pointers_and_variables() {
    let old = b"int *after(int *p) { return p + 1; }";
    let new = b"int *after(int *); extern global int step;
        kernel void answer(global int *out) { int a[2] = { 1, 2 }; *out = *after(a) + step++ + step; }";
    let units =
        [(&old[..], ""), (new, "-cl-std=CL3.0"), (b"global int step = 20;", "-cl-std=CL2.0")];
    let objects = units.map(|(source, options)| compile(source, options, &[]).unwrap().binary);
    let program = link(&objects, "").unwrap().binary;
    let settings = ferrocl_compile::Settings { verify_ir: true, ..Default::default() };
    assert_eq!(program.executable(settings).unwrap().variables_size(), 4);
    assert_eq!(answer(&program), 43);
}

#[test]
fn each_unit_keeps_its_own_blocks() {
    let source =
        b"static void start(void) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }
        kernel void NAME(void) { start(); }";
    let object =
        |name| compile(source, &format!("-cl-std=CL2.0 -DNAME={name}"), &[]).unwrap().binary;
    let program = link(&["a", "b"].map(object), "").unwrap().binary;
    let module = program.module().unwrap();
    let hidden = module.functions.values().filter(|f| f.kernel.as_ref().is_some_and(|k| k.hidden));
    let names: Vec<&str> = hidden.map(|block| block.name.as_str()).collect();
    assert!(names.len() == 2 && names[0] != names[1], "{names:?}");
    for name in names {
        let spells = |text: &[u8]| text.split(|&byte| byte == 0).next() == Some(name.as_bytes());
        assert!(module.globals.values().any(|global| spells(&global.init)), "{name}");
    }
}

#[test]
fn lines_of_source_are_found_in_each_unit() {
    let lines = |binary: &Binary| {
        let files = &binary.module().unwrap().files;
        let file = |name| files.iter().position(|file| file == name).unwrap() as u16;
        [("program.cl", 5), ("program-2.cl", 1)]
            .map(|(name, line)| binary.source_line(file(name), line).unwrap())
    };
    let [main, helper] = lines(&program());
    assert!(main.ends_with("BASE };") && helper.as_bytes() == HELPER, "{main}\n{helper}");
    let [main, helper] = lines(&Binary::from_bytes(program().to_bytes()).unwrap());
    assert!(main.contains("10") && helper.starts_with("int scale(int x)"), "{main}\n{helper}");
}

#[test]
fn accidents_are_refused() {
    let bytes = program().to_bytes().to_vec();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 4;
        let error = Binary::from_bytes(&damaged).unwrap_err();
        match at {
            0..8 => assert_eq!(error, BinaryError::Foreign),
            8..CHECKSUM => assert!(matches!(error, BinaryError::Version(_))),
            _ => assert_eq!(error, BinaryError::Damaged),
        }
        assert!(Binary::from_bytes(&bytes[..at]).is_err());
    }
}

#[test]
fn damage_behind_a_valid_checksum_meets_no_compiler_bug() {
    let bytes = program().to_bytes().to_vec();
    for at in FINGERPRINT..bytes.len() {
        for flip in [1, 0x80] {
            match Binary::from_bytes(&altered(&bytes, at, flip)) {
                Ok(binary) => binary.module().into_iter().try_for_each(ferrocl_ir::verify).unwrap(),
                Err(error) => assert!(!error.to_string().contains("internal"), "{error}"),
            }
        }
    }
}

#[test]
fn wrong_options_are_told_from_wrong_programs() {
    let refused = |result| matches!(result, Err(BuildError::InvalidOptions(_)));
    assert!(refused(build(b"", "-nonsense")));
    assert!(refused(build(b"", "-create-library")));
    assert!(refused(link(&[helper_library()], "-nonsense")));
    assert!(refused(link(&[helper_library()], "-enable-link-options")));
    assert!(refused(build_binary(&program(), "-nonsense")));
    assert!(matches!(build(b"nonsense", ""), Err(BuildError::Failed(_))));
}

#[test]
fn link_errors_show_their_place() {
    let log = link(&[main_object()], "").unwrap_err().to_string();
    assert!(
        log.contains("`scale` is used but undefined") && log.contains("program.cl:6:"),
        "{log}"
    );
    let log = link(&[helper_library(), helper_library()], "-create-library").unwrap_err();
    assert!(log.log().contains("more than once"), "{log}");

    let source = b"int odd(int);\nint even(int n) { return !n || odd(n - 1); }\n\
                   int odd(int n) { return n && even(n - 1); }";
    let log = build(source, "").unwrap_err().to_string();
    let named = log.contains("even -> odd -> even") || log.contains("odd -> even -> odd");
    assert!(named && log.contains("(n - 1); }") && log.contains("^^^"), "{log}");
}
