//! OpenCL C, through the preprocessor, the parser, sema, lowering and the IR's verifier.

#![no_main]

use clc_frontend::Options;
use ferrocl_abi::features::Features;

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    // The length chooses the language, so that any `.cl` file is a seed as it is.
    let (standard, features) = match source.len() % 8 {
        0 => ("CL1.2", Features::ALL.up_to(120).without("cl_khr_fp64").without("cl_khr_fp16")),
        1 => ("CL1.2", Features::ALL),
        2 => ("CL2.0", Features::ALL),
        3 => ("CL3.0", Features::ALL),
        _ => ("CL3.1", Features::ALL),
    };
    let text = format!("-cl-std={standard} -DCHECK(...)=(void)(__VA_ARGS__)");
    ferrocl_fuzz::check_source(source, &Options::parse_for(&text, features).unwrap());
});
