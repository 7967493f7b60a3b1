//! Damages the language tests at random. Each result must give an error or valid IR.

use std::path::Path;
use std::{env, fs};

use libtest_mimic::Trial;

use crate::{compile, sources};

pub fn trials() -> impl Iterator<Item = Trial> {
    let rounds = env::var("FERROCL_MUTATIONS").map_or(Ok(200), |n| n.parse()).expect("a number");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/kernels/language");
    sources(&folder).into_iter().map(move |(name, path)| {
        Trial::test(format!("mutations/{name}"), move || {
            let source = fs::read_to_string(path)?;
            let options = "-DCHECK(...)=(void)(__VA_ARGS__) -DFROM_OPTIONS(x)=x -cl-std=CL3.0 \
                -cl-fast-relaxed-math";
            assert!(compile(source.as_bytes(), &name, options, &[]).module.is_some());
            for seed in 0..rounds {
                compile(mutate(&source, seed).as_bytes(), &name, options, &[]);
            }
            Ok(())
        })
    })
}

/// Replaces a word or a sign by a nearby one of its kind, or deletes it; perhaps twice.
fn mutate(source: &str, seed: u64) -> String {
    let mut state = seed;
    let mut random = |bound: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let mut pieces: Vec<&[u8]> =
        source.as_bytes().chunk_by(|&a, &b| is_word(a) && is_word(b)).collect();
    let visible: Vec<usize> = (0..pieces.len()).filter(|&n| pieces[n] != b" ").collect();
    for _ in 0..=random(2) {
        let place = random(visible.len());
        let target = visible[place];
        let mut nearby =
            || pieces[visible[(place + visible.len() - 20 + random(40)) % visible.len()]];
        let candidates = [nearby(), nearby(), nearby()];
        let alike = candidates.iter().find(|other| {
            other.first().copied().map(is_word) == pieces[target].first().copied().map(is_word)
        });
        pieces[target] = alike.copied().unwrap_or_default();
    }
    String::from_utf8_lossy(&pieces.concat()).into_owned()
}
