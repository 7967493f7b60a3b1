//! What the fuzzers of the front end demand of every input.

use clc_frontend::{Includes, NoIncludes, Options};

/// Finds the source itself under the name `self.h`, and no other file.
struct Itself<'a>(&'a [u8]);

impl Includes for Itself<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        (path == "self.h").then(|| self.0.to_vec())
    }
}

/// Panics unless the source gives an error or valid IR, and the form that a program binary stores
/// gives the same IR again.
pub fn check_source(source: &[u8], options: &Options) {
    let output = clc_frontend::compile(source, "a.cl", options, &Itself(source));
    let Some(module) = output.module else {
        return assert!(output.log.contains("error"), "a failure with no error in its log");
    };
    if let Err(error) = ferrocl_ir::verify(&module) {
        panic!("{error}\n{module}");
    }
    let again = clc_frontend::compile(&output.preprocessed, "a.cl", options, &NoIncludes);
    let Some(stored) = again.module else { panic!("the stored source fails:\n{}", again.log) };
    assert_eq!(stored.to_string(), module.to_string());
}
