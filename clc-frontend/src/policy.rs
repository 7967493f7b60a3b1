//! The one table of what compilers disagree on, or the specification forbids and C allows.
//!
//! Breaking one of these rules never stops the checking: the program has a meaning all the same,
//! which is the one that it had before the rule was enforced. Stored binaries rely on that.
//!
//! - What no real driver builds, every [`Compiler`] refuses.
//! - What some build, our own builds. It warns if the specification forbids the thing.

use ferrocl_abi::features::Compiler;

use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Builds,
    Warns,
    Refuses,
}

struct Row {
    /// Of our own compiler, Clang and NVIDIA's.
    verdicts: [Verdict; 3],
    /// What it is about, a program that breaks it, and that program's options. The manual has them.
    #[cfg(test)]
    example: [&'static str; 3],
}

macro_rules! rules {
    ($($rule:ident: $own:ident $clang:ident $nvidia:ident, $what:literal, $example:literal
        $(, $options:literal)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $($rule,)*
        }

        const TABLE: &[Row] = &[$(Row {
            verdicts: [Verdict::$own, Verdict::$clang, Verdict::$nvidia],
            #[cfg(test)]
            example: [$what, $example, concat!("" $(, $options)?)],
        },)*];
    };
}

rules! {
    AmbiguousCall: Refuses Refuses Refuses, "A call of a built-in that no overload fits best",
        "int f(int n) { return min(n, get_global_id(0)); }";
    MissingOverload: Refuses Refuses Refuses, "An overload that the specification lacks",
        "int f(uint4 v) { return any(v); }";
    ArgumentLayout: Refuses Refuses Refuses, "`size_t`, `bool` and their kin in a kernel's argument",
        "struct S { size_t n; }; kernel void k(struct S s) {}";
    StorageClass: Refuses Refuses Refuses, "`register` and `auto`",
        "void f(void) { register int n; }";
    FloatVectorStep: Refuses Refuses Refuses, "`++` and `--` on vectors of floats",
        "void f(float4 v) { v++; }";
    ShortVector: Refuses Refuses Refuses, "One zero in braces for a whole vector",
        "constant float4 v = {0};";
    ComponentAddress: Refuses Refuses Refuses, "The address of a vector's component",
        "void f(float4 v, int n) { float *p = &v[n]; }";
    FloatCondition: Refuses Refuses Refuses, "A floating-point condition of `?:`",
        "int f(float x) { return x ? 1 : 2; }";
    Main: Refuses Refuses Refuses, "A function called `main`", "void main(void) {}";
    OpaqueObject: Refuses Refuses Refuses, "Assigning, choosing or returning a sampler or an image",
        "void f(sampler_t a, sampler_t b) { a = b; }";
    MisplacedQualifier: Refuses Refuses Refuses, "A qualifier or attribute where it cannot be",
        "kernel void k(global image2d_t image) {}";
    ConstMember: Refuses Refuses Refuses, "Assigning a struct that has a `const` member",
        "struct S { const int n; }; void f(struct S a, struct S b) { a = b; }";
    VoidSize: Refuses Refuses Refuses, "The size of `void`", "constant int n = sizeof(void);";
    Unroll: Refuses Refuses Refuses, "Unrolling what is no loop, or by what is no constant",
        "void f(int n) { _Pragma(\"unroll n\") while (n--) {} }";

    LaterLanguage: Warns Refuses Builds, "OpenCL C 3.0 without `-cl-std`",
        "const int table[2] = {1, 2};";
    NoGenericSpace: Warns Refuses Refuses, "`int *` for `private int *`, with generic pointers",
        "void f(int *p) { private int *q = p; }", "-cl-std=CL3.0";
    OutrankedVector: Warns Refuses Refuses, "A constant of higher rank than a vector's components",
        "float4 f(float4 v) { return v * 0.5; }";
    AmbiguousPointer: Warns Refuses Refuses, "A pointer that fits no overload of a built-in",
        "float4 f(global float4 *p) { return vload4(0, p); }";
    GenericAtomic: Warns Refuses Refuses, "A private or generic pointer for `atomic_inc` and its kin",
        "void f(int *p) { atomic_inc(p); }", "-cl-std=CL2.0";
    InnerConstant: Warns Refuses Refuses, "A `constant` variable in an inner block or a plain function",
        "int f(int n) { constant int t[2] = {1, 2}; return t[n]; }";
    Early: Warns Refuses Refuses, "`static`, `printf` or `popcount` in 1.1; `static` in a function in 1.2",
        "kernel void k(void) { static constant int n = 1; }", "-cl-std=CL1.2";
    HalfPragma: Warns Refuses Refuses, "`half` values without the pragma of `cl_khr_fp16`",
        "void f(void) { half h; }";
    ReservedName: Warns Refuses Refuses, "`half`, `true`, `generic` and the like as names",
        "constant int half = 1;";
    RedefinedType: Warns Refuses Refuses, "Another type under a built-in type's name",
        "typedef int uint;";
    BuiltinName: Warns Refuses Refuses, "A built-in's name for something else at program scope",
        "constant int step = 1;";
    RedefinedBuiltin: Warns Refuses Refuses, "A function with a built-in's name and parameters",
        "int max(int a, int b) { return a; }";
    LateContract: Warns Refuses Refuses, "`FP_CONTRACT` after the start of a block",
        "void f(int n) { n++; _Pragma(\"OPENCL FP_CONTRACT OFF\") }";
    BitsInInitialiser: Warns Refuses Refuses, "`as_float` and its kin in a constant's initialiser",
        "constant float infinity = as_float(0x7f800000);";
    LateStatic: Warns Refuses Refuses, "`static` on a function that was declared without it",
        "void f(void); static void f(void) {}";
    IntConversion: Warns Refuses Warns, "A pointer for an integer or the reverse, with no cast",
        "global int *f(long n) { return n; }";
    ImplicitInt: Warns Refuses Warns, "A declaration with no type", "constant n = 1;";

    NvidiaKeyword: Builds Builds Refuses, "`asm`, `typeof` and `pipe` as names",
        "constant int asm = 1;";
    LaterC: Warns Builds Refuses,
        "C23: a label with no statement, `{}` for a scalar, an unnamed parameter, `[[...]]`, `#elifdef`, `__VA_OPT__`",
        "void f(void) { end: }";
    VariadicMacro: Warns Builds Refuses, "`...` in a macro, where `-cl-std` is before 3.0",
        "#define ALL(...) __VA_ARGS__", "-cl-std=CL1.2";
    UnrollZero: Warns Builds Refuses, "Unrolling by 0",
        "void f(int n) { _Pragma(\"unroll 0\") while (n--) {} }";
    FoldedInitialiser: Warns Builds Refuses, "In a constant's initialiser: vector arithmetic, an element, or a float that is not `const`",
        "constant int t[2] = {1, 2}, last = t[1];";
    PointerInArgument: Builds Builds Refuses, "A pointer within a kernel's argument, from 2.0 on",
        "struct S { global int *p; }; kernel void k(struct S s) {}", "-cl-std=CL2.0";
    ComputedFormat: Warns Builds Refuses, "A format for `printf` that is no literal",
        "void f(int n) { printf(n ? \"a\" : \"b\"); }";
    AmbiguousNative: Builds Builds Refuses, "`native_` and `half_` functions, taken to have `double` overloads",
        "float f(void) { return native_sqrt(2); }";
    LaterExtension: Builds Builds Refuses, "`__builtin_rotateleft32`, `__builtin_sinf` and their kin",
        "float f(float x) { return __builtin_sinf(x); }";
    NvidiaLimit: Builds Builds Refuses,
        "64 KiB of constants, over 227 KiB of local variables, or over 32,764 bytes of arguments",
        "constant int table[16384] = {1};";

    LongDouble: Warns Builds Builds, "`long double`, which is `double` here",
        "constant long double x = 1;";
    EmptyAssembly: Warns Builds Builds, "`asm` with no instructions",
        "void f(void) { __asm__ volatile(\"\" ::: \"memory\"); }";
    LastSemicolon: Warns Warns Warns, "No `;` after a struct's last member", "struct S { int n };";
}

impl Rule {
    pub fn verdict(self, compiler: Compiler) -> Verdict {
        TABLE[self as usize].verdicts[compiler as usize]
    }

    /// The warning that it gets from a compiler that warns.
    pub fn warning(self) -> Warning {
        match self {
            Rule::IntConversion => Warning::IntConversion,
            Rule::ImplicitInt => Warning::ImplicitInt,
            _ => Warning::Portability,
        }
    }

    /// Who refuses it, if not all do.
    pub fn refusal(self) -> Option<&'static str> {
        match TABLE[self as usize].verdicts {
            [Verdict::Refuses, ..] => None,
            [_, Verdict::Refuses, Verdict::Refuses] => Some("most drivers refuse this"),
            [_, Verdict::Refuses, _] => Some("some drivers refuse this"),
            [_, _, Verdict::Refuses] => Some("NVIDIA's driver refuses this"),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use ferrocl_abi::features::{Compiler, Features};

    use super::{Row, TABLE, Verdict};
    use crate::{NoIncludes, Options, compile};

    #[test]
    fn each_example_gets_its_verdicts() {
        for Row { verdicts, example: [_, source, options] } in TABLE {
            let got = Compiler::ALL.map(|(_, compiler)| {
                let features = Features::ALL.with_compiler(compiler);
                let options = Options::parse_for(options, features).unwrap();
                let output = compile(source.as_bytes(), "a.cl", &options, &NoIncludes);
                match (output.module, output.log.is_empty()) {
                    (None, _) => Verdict::Refuses,
                    (_, true) => Verdict::Builds,
                    (_, false) => Verdict::Warns,
                }
            });
            assert_eq!(got, *verdicts, "{source}");
            let stored = Options::parse(options).unwrap().for_stored_source();
            let output = compile(source.as_bytes(), "a.cl", &stored, &NoIncludes);
            assert!(output.module.is_some(), "{}", output.log);
        }
    }

    #[test]
    fn the_manual_has_the_table() {
        let mut table = "| What | Example | `ferrocl` | `clang` | `nvidia` |\n".to_owned();
        table += "|---|---|---|---|---|\n";
        for Row { verdicts, example: [what, source, options] } in TABLE {
            let with =
                if options.is_empty() { String::new() } else { format!(" with `{options}`") };
            let words = verdicts.map(|verdict| format!("{verdict:?}")).join(" | ");
            table += &format!("| {what} | `{source}`{with} | {words} |\n");
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/diagnostics.md");
        let manual = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let start = manual.find("| What | Example |").unwrap();
        let end = start + manual[start..].find("\n\n").unwrap() + 1;
        if env::var_os("FERROCL_BLESS").is_some() {
            return fs::write(path, [&manual[..start], &table, &manual[end..]].concat()).unwrap();
        }
        assert_eq!(manual[start..end], table, "FERROCL_BLESS=1 rewrites the manual");
    }
}
