//! The text form and the verifier.

use ferrocl_ir::text::parse;
use ferrocl_ir::{Module, verify};

const SAMPLE: &str = include_str!("sample.ir");

#[test]
fn text_round_trips() {
    let module = parse(SAMPLE).unwrap();
    assert_eq!(verify(&module), Ok(()));
    assert_eq!(format!("{module:#}"), SAMPLE);
}

#[test]
fn names_are_renumbered() {
    let text = "function weak @f -> i8 {\nstart:\n jump first\nlast:\n return sum ; early use\n\
                first:\n sum: i8 = add 255:i8, 0x1:i8\n jump last\n}";
    let expected = "function weak @f -> i8 {\nb0:\n    jump b1\nb1:\n    v0: i8 = add -1:i8, 1:i8\n    \
                    jump b2\nb2:\n    return v0\n}\n";
    assert_eq!(parse(text).unwrap().to_string(), expected);
}

#[test]
fn parse_errors_name_their_line() {
    let error = parse(&SAMPLE.replace("extract[2]", "extract[x]")).unwrap_err();
    assert_eq!(error.to_string(), "line 18: expected a number before `x] v1`");
}

#[test]
fn each_broken_rule_is_found() {
    for (right, wrong, problem) in [
        ("relocate 8", "relocate 9", "relocation lies outside"),
        ("size 64 align 16", "size 64 align 12", "power of two"),
        ("value 16", "value 12", "signature"),
        ("extract[2]", "extract[3]", "do not suit"),
        ("v5, -1:i32", "v5, -1:i64", "do not suit"),
        ("v5, -1:i32", "v5, v9", "dominate"),
        ("v4, v15", "v4, v12", "dominate"),
        ("address[s0]", "address[s1]", "slot does not exist"),
        ("at 0 4 1", "at 1 4 1", "file does not exist"),
        ("4294967295 b2", "1 b2", "repeated"),
        ("b1(v12)", "b1(v13)", "edge's arguments"),
        ("v13, b1(v12), b2", "v13, b0(v0, v1, v2), b2", "leads to the entry"),
        ("branch v13", "branch v10", "`bool`"),
        ("true:boolx4", "true:boolx8", "do not suit"),
        ("call[@half] v11", "call[@half] v10", "do not suit"),
        ("    return\n", "", "open"),
        ("    return\n", "return v5\n", "return differs"),
    ] {
        let error = verify(&parse(&SAMPLE.replace(right, wrong)).unwrap()).unwrap_err();
        assert!(error.problem.contains(problem), "{wrong}: {error}");
    }
}

#[test]
fn what_verifies_after_damage_still_round_trips() {
    let bytes = postcard::to_allocvec(&parse(SAMPLE).unwrap()).unwrap();
    for at in 0..bytes.len() {
        for byte in (0..40).chain([0x7f, 0x80, 0xff]) {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            if let Ok(module) = postcard::from_bytes::<Module>(&damaged)
                && verify(&module).is_ok()
            {
                let text = module.to_string();
                assert_eq!(parse(&text).map(|module| module.to_string()), Ok(text));
            }
        }
    }
}
