//! The names of kernels, functions and variables, for people to read.

use std::borrow::Cow;

use cpp_demangle::Symbol;

/// A name as its source spells it, if it is a mangled name of C++, and otherwise as it is.
pub fn readable(name: &str) -> Cow<'_, str> {
    /// A few letters can refer back so often that they spell out without end.
    struct Bounded(String);

    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            (self.0.len() < 4096).then(|| self.0.push_str(text)).ok_or(std::fmt::Error)
        }
    }

    let demangled = || {
        let (symbol, mut text) = (Symbol::new(name).ok()?, Bounded(String::new()));
        symbol.structured_demangle(&mut text, &Default::default()).ok()?;
        // SYCL names a kernel after a type, and its headers have a namespace for their version.
        Some(text.0.trim_start_matches("typeinfo name for ").replace("sycl::_V1::", "sycl::"))
    };
    name.starts_with("_Z").then(demangled).flatten().map_or(Cow::Borrowed(name), Cow::Owned)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_mangled_names_change() {
        for (name, readable) in [
            ("_ZTS5ScaleIN4sycl3_V14halfEE", "Scale<sycl::half>"),
            ("_Z3addPfi", "add(float*, int)"),
            ("_Zebra", "_Zebra"),
            ("i", "i"),
        ] {
            assert_eq!(super::readable(name), readable);
        }
    }
}
