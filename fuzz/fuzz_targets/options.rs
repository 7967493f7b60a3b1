//! Build options, and what their macros and folders do to a small program.

#![no_main]

use clc_frontend::Options;

const SOURCE: &[u8] = b"
#if defined A && __has_include(<self.h>)
kernel void k(global float *x) { *x = A + F(1.0, *x); }
#endif
";

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    match Options::parse(&String::from_utf8_lossy(text)) {
        Ok(options) => ferrocl_fuzz::check_source(SOURCE, &options),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
