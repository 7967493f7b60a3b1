//! Puts the driver library inside the `ferrocl` command, since `cargo install` installs only programs.
//!
//! The command depends on the driver's package, so Cargo has built the library, once and with the
//! same profile, before it compiles the command. But stable Cargo has no way to name that file, and a
//! build script would run before it exists. A macro runs inside the compiler, whose arguments list
//! the folders of the dependencies. This crate knows nothing of what the library holds.

use std::path::Path;
use std::{env, fs};

use proc_macro::TokenStream;

/// The driver library, as a `&[u8]`. It is empty where no program is made, as in `cargo check`.
#[proc_macro]
pub fn driver_library(_: TokenStream) -> TokenStream {
    let arguments = compiler_arguments();
    let links = arguments.iter().any(|word| word.starts_with("--emit=") && word.contains("link"));
    let folders = arguments.iter().filter_map(|word| word.strip_prefix("dependency="));
    // The target's folders come before the host's, and only the target's name can be in them.
    let names = ["libferrocl_icd.so", "ferrocl_icd.dll"];
    let mut paths = folders.flat_map(|folder| names.map(|name| Path::new(folder).join(name)));
    let code = match paths.find(|path| path.is_file()) {
        _ if !links => "&[]".to_owned(),
        Some(path) => format!("include_bytes!({:?})", path.to_string_lossy()),
        None => r#"compile_error!("the driver library is not among the dependencies")"#.to_owned(),
    };
    code.parse().expect("the code is an expression")
}

/// Cargo puts a long list of arguments in a file, one a line.
fn compiler_arguments() -> Vec<String> {
    let expand = |word: String| match word.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(lines)) => lines.lines().map(str::to_owned).collect(),
        _ => vec![word],
    };
    env::args_os().map(|word| word.to_string_lossy().into_owned()).flat_map(expand).collect()
}
