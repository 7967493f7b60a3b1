//! Source as people save it, and where its headers are found.

use libtest_mimic::{Failed, Trial};

use crate::{compile, refused};

const CLEAN: &str =
    "#define VALUE (6 * \\\n 7)\n// comment\nkernel void k(global int *out) { out[0] = VALUE; }\n";

pub fn trials() -> impl Iterator<Item = Trial> {
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{}", CLEAN.replace("comment", "größe"));
    let readable: [(&str, Vec<u8>); 12] = [
        ("bom_and_crlf", marked.replace('\n', "\r\n").into()),
        ("bom_in_a_later_piece", CLEAN.replace("kernel", "\u{feff}kernel").into()),
        ("cr", CLEAN.replace('\n', "\r").into()),
        ("space_after_backslash", CLEAN.replace('\\', "\\ ").into()),
        ("latin1", latin1(CLEAN.replace("comment", "größe") + "/* © */ // voilà")),
        ("nul_after_each_piece", CLEAN.replace("VAL", "VAL\0").replace('\n', "\n\0").into()),
        ("no_break_space", CLEAN.replace(' ', "\u{a0}").into()),
        ("latin1_no_break_space", latin1(CLEAN.replace(' ', "\u{a0}"))),
        ("letters_beyond_ascii", CLEAN.replace("VALUE", "ÄGRÖßE").into()),
        ("utf16_le", utf16(&marked, u16::to_le_bytes)),
        ("utf16_be", utf16(&marked, u16::to_be_bytes)),
        ("utf16_unmarked", utf16(CLEAN, u16::to_le_bytes)),
    ];
    let unreadable: [(&str, &[u8], &str); 5] = [
        ("utf16_as_a_c_string", b"\xff\xfek", "UTF-16"),
        ("typographic_quotes", "constant char s[] = “a”;".as_bytes(), "typographic quotation"),
        ("typographic_include", "#include “a.h”".as_bytes(), "typographic quotation"),
        ("windows_1252_quotes", b"constant char c = \x91a\x92;", "typographic quotation"),
        ("typographic_dash", "constant int x = 2 – 1;".as_bytes(), "typographic dash"),
    ];
    let readable = readable.into_iter().map(|(name, source)| {
        Trial::test(format!("encodings/{name}"), move || is_clean(&source, "", &[]))
    });
    let unreadable = unreadable.into_iter().map(|(name, source, reason)| {
        Trial::test(format!("encodings/{name}"), move || {
            refused(&compile(source, "a.cl", "", &[]), reason)
        })
    });
    readable.chain(unreadable).chain([Trial::test("encodings/include_order", include_order)])
}

/// Passes if the source gives the same module as [`CLEAN`], and no warning.
fn is_clean(source: &[u8], options: &str, files: &[(&str, &str)]) -> Result<(), Failed> {
    let [output, clean] =
        [source, CLEAN.as_bytes()].map(|text| compile(text, "a.cl", options, files));
    let text = |module: Option<ferrocl_ir::Module>| module.map(|module| module.to_string());
    match output.log.is_empty() && text(output.module) == text(clean.module) {
        true => Ok(()),
        false => Err(format!("it differs from the clean source:\n{}", output.log).into()),
    }
}

fn include_order() -> Result<(), Failed> {
    const WRONG: &str = "#error the wrong file\n";
    let files = [
        ("embedded:lib/a.h", "#include \"../b.h\"\n"),
        ("my folder/lib/a.h", WRONG),
        ("embedded:b.h", "#define QUOTE(x) #x\n#include QUOTE(sub/c.h)\n#include <./sub/c.h>\n"),
        (
            "my folder/sub/c.h",
            "#pragma once\n#ifdef C\n#error twice\n#endif\n#define C\n#include \"d.h\"",
        ),
        ("later/sub/c.h", WRONG),
        (
            "my folder/sub/d.h",
            "#if __has_include(<e.h>) && !__has_include(\"f.h\")\n#include <e.h>\n#endif",
        ),
        ("my folder/d.h", WRONG),
        ("e.h", &format!("#line 1 \"a.cl\"\n{CLEAN}")),
    ];
    is_clean(b"#include \"lib/a.h\"", "-I\"my folder\" -I later/", &files)
}
