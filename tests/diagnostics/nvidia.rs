//! Small programs, with what NVIDIA's driver has made of each. `nvidia.txt` describes its own form.

use clc_frontend::{NoIncludes, Options};
use ferrocl_abi::features::{Compiler, Features};
use libtest_mimic::{Failed, Trial};

pub fn trials() -> impl Iterator<Item = Trial> {
    [Trial::test("nvidia", agree)].into_iter()
}

fn agree() -> Result<(), Failed> {
    let had = [
        "cl_khr_3d_image_writes",
        "cl_khr_fp64",
        "cl_khr_int64_base_atomics",
        "cl_khr_int64_extended_atomics",
    ];
    let nvidia =
        had.into_iter().fold(Features::least(300), Features::with).with_compiler(Compiler::Nvidia);
    let mut wrong = Vec::new();
    for line in include_str!("nvidia.txt").lines().filter(|line| !line.starts_with("//")) {
        let (verdict, rest) = line.split_once(' ').ok_or(line)?;
        let (options, text) =
            rest.strip_prefix('[').and_then(|it| it.split_once("] ")).unwrap_or(("", rest));
        let source = match text.split_once('@') {
            Some((before, body)) => {
                format!("{before}\nkernel void k(global int *o, global float *f) {{{body} }}")
            }
            None => text.to_owned(),
        };
        let builds = Options::parse_for(options, nvidia).is_ok_and(|options| {
            let source = source.replace('¶', "\n");
            clc_frontend::compile(source.as_bytes(), "a.cl", &options, &NoIncludes).module.is_some()
        });
        if builds != (verdict == "+") {
            wrong.push(line);
        }
    }
    if wrong.is_empty() { Ok(()) } else { Err(wrong.join("\n").into()) }
}
