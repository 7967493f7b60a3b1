//! Programs that are very long, very deep, or endless.

use libtest_mimic::{Failed, Trial};

use crate::{compile, refused};

/// Within the limit on nesting even where each step counts twice.
const DEEP: usize = 9_900;

/// Bodies of a kernel: the start, what opens, what is innermost, what closes, and the end.
const NESTS: &[(&str, [&str; 5])] = &[
    ("parentheses", ["*x = ", "(", "*x", ")", ";"]),
    ("negations", ["*x = ", "- ", "*x", "", ";"]),
    ("casts", ["*x = ", "(int)", "*x", "", ";"]),
    ("calls", ["*x = ", "abs(", "*x", ")", ";"]),
    ("subscripts", ["*x = ", "x[", "0", "]", ";"]),
    ("conditionals", ["*x = ", "*x ? ", "2", " : 1", ";"]),
    ("assignments", ["", "*x += ", "1", "", ";"]),
    ("vector_literals", ["*x = ", "(int2)(", "*x", ", 1).x", ";"]),
    ("compound_literals", ["*x = ", "(int){", "*x", "}", ";"]),
    ("statement_expressions", ["*x = ", "({", "*x", ";})", ";"]),
    ("blocks", ["", "{", "", "}", ""]),
    ("ifs", ["", "if (*x) ", "*x = 1;", "", ""]),
    ("switches", ["", "switch (*x) ", ";", "", ""]),
    ("initialisers", ["int y = ", "{", "1", "}", ";"]),
    ("typeofs", ["", "__typeof__(", "int", ")", " y;"]),
    ("array_sizes", ["*x = ", "sizeof(char[", "1", "])", ";"]),
    ("enumerations", ["*x = ", "sizeof(enum { e = ", "1", "})", ";"]),
    ("parameters", ["", "int f(", "int", ")", ";"]),
    ("structs", ["", "struct {", "int a;", "} a;", ""]),
    ("conditions_of_if", ["\n#if ", "(", "1", ")", "\n#endif\n"]),
];

/// The nests that are wrong in another way at any depth, and only need an answer.
const NEVER_VALID: &[&str] = &["enumerations", "parameters", "structs"];

/// Writes the item of a long list that has this number.
type Item = fn(usize) -> String;

pub fn trials() -> impl Iterator<Item = Trial> {
    let nests = NESTS.iter().map(|&(name, parts)| {
        Trial::test(format!("limits/{name}"), move || {
            let [start, open, inside, close, end] = parts;
            let nest =
                |n| kernel(&format!("{start}{}{inside}{}{end}", open.repeat(n), close.repeat(n)));
            refused(&compile(nest(3 * DEEP).as_bytes(), "a.cl", "", &[]), "nested over")?;
            if NEVER_VALID.contains(&name) { Ok(()) } else { builds(&nest(DEEP)) }
        })
    });
    let flat: [(&str, Item, &str, &str); _] = [
        ("choices", |n| format!("*x == {n} ? x[{n}] :"), "*x = ", "0;"),
        ("sum", |n| format!("+ x[{n}]"), "*x = 0", ";"),
        ("products", |n| format!("+ x[{n}] * 0.5f"), "*x = 0", ";"),
        ("comparisons", |n| format!("|| *x == {n}"), "*x = 0", ";"),
        ("commas", |n| format!(", x[{n}]++"), "*x = 0", ";"),
        ("ladder", |n| format!("else if (*x == {n}) y = {n};"), "int y = 0; if (x[1]);", "*x = y;"),
        ("labels", |n| format!("case {n}: "), "switch (*x)", "*x = 1;"),
        ("variables", |n| format!("int v{n} = *x; if (v{n}) x[1] = v{n};"), "", ""),
    ];
    let flat = flat.into_iter().map(|(name, item, start, end)| {
        Trial::test(format!("limits/long_{name}"), move || {
            builds(&kernel(&format!("{start}{}{end}", (0..30_000).map(item).collect::<String>())))
        })
    });
    let endless = endless().into_iter().map(|(name, source, reason)| {
        Trial::test(format!("limits/{name}"), move || {
            let twice =
                "#if __COUNTER__ % 150 < 149\n#include \"twice.h\"\n#include \"twice.h\"\n#endif";
            let files = [("again.h", "#include \"again.h\""), ("twice.h", twice)];
            refused(&compile(source.as_bytes(), "a.cl", "", &files), reason)
        })
    });
    let block_literals = Trial::test("limits/block_literals", || {
        let nest = |depth, step: &str| {
            let source = kernel(&format!("*x = {}1{};", step.repeat(depth), ";}()".repeat(depth)));
            compile(source.as_bytes(), "a.cl", "-cl-std=CL2.0", &[])
        };
        refused(&nest(DEEP, "^{return "), "nested over")?;
        refused(&nest(2000, "^{return *x + "), "over the limit")
    });
    nests.chain(flat).chain(endless).chain([block_literals])
}

fn endless() -> Vec<(&'static str, String, &'static str)> {
    let doubling = |first: &str| {
        let macros: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
        format!("#define M0 {first}\n{macros}M40")
    };
    let calls = |body: &str, depth| {
        format!(
            "#define G(x) {body}\n#define F(x) G(x)\n{}a{}",
            "F(".repeat(depth),
            ")".repeat(depth)
        )
    };
    let members: String = (0..6000).map(|n| format!("int a{n};")).collect();
    vec![
        ("doubling_macro", doubling("+ x[1]"), "over the limit"),
        ("doubling_nothing", doubling(""), "over the limit"),
        ("doubling_long_token", doubling(&"a".repeat(100_000)), "over the limit"),
        ("doubling_argument", calls("x x", 40), "over the limit"),
        ("doubling_paste", calls("x##x", 40), "over the limit"),
        ("doubling_string", calls("#x", 40), "over the limit"),
        ("nested_macro_calls", calls("x", 2000), "nested over"),
        ("header_in_itself", "#include \"again.h\"".to_owned(), "lack a guard"),
        ("header_twice_in_itself", "#include \"twice.h\"".to_owned(), "over"),
        ("pointers", format!("void f(int {}p);", "*".repeat(100_000)), "over 256 deep"),
        ("huge_type", "typedef int t[1L << 40][1L << 40];".to_owned(), "too large"),
        ("huge_constant", "constant int c[] = {[1L << 32] = 1};".to_owned(), "over the limit"),
        ("huge_range", kernel("int a[] = {[0 ... 1 << 30] = 1};"), "ranges initialise over"),
        (
            "overwritten_constant",
            format!("constant char c[1][1 << 20] = {{[0][1] = 1, {}}};", "[0] = {},".repeat(100)),
            "over the limit",
        ),
        (
            "anonymous_members",
            format!("struct s {{ {}{members}{} }};", "struct {".repeat(200), "};".repeat(200)),
            "over the limit",
        ),
        ("many_errors", kernel(&"a b c;".repeat(100_000)), "expected"),
    ]
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *x) {{ {body} }}")
}

fn builds(source: &str) -> Result<(), Failed> {
    let output = compile(source.as_bytes(), "a.cl", "", &[]);
    output.module.map(drop).ok_or_else(|| output.log.into())
}
