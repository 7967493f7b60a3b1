//! Compiling and linking programs.

use std::fs;
use std::sync::Arc;

use clc_frontend::{Includes, Options};
use ferrocl_ir::Module;
use ferrocl_ir::link::{self, LinkError};

use crate::binary::Unit;
use crate::link_log::{self, Source};
use crate::thread::on_compile_thread;
use crate::{Binary, BinaryKind};

/// What diagnostics call source that came with no name.
const UNNAMED: &str = "program.cl";

/// `#include` passes over a file of more bytes than this.
const MAX_INCLUDED_SIZE: u64 = 256 << 20;

/// A header that `#include` finds by its name, before it looks for a file.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    /// The name in the directive.
    pub name: &'a str,
    /// The contents.
    pub source: &'a [u8],
}

/// A successful build.
#[derive(Clone, Debug)]
pub struct Built {
    /// What it made.
    pub binary: Binary,
    /// Its warnings.
    pub log: String,
}

/// Why a build made nothing. Each variant holds the build log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The option string is wrong.
    #[error("{0}")]
    InvalidOptions(String),
    /// The program is wrong or exceeds a limit, or the compiler has a bug.
    #[error("{0}")]
    Failed(String),
}

impl BuildError {
    /// The build log.
    pub fn log(&self) -> &str {
        let (BuildError::InvalidOptions(log) | BuildError::Failed(log)) = self;
        log
    }
}

/// Compiles source to an object.
pub fn compile(source: &[u8], options: &str, headers: &[Header]) -> Result<Built, BuildError> {
    guarded(|| {
        let (unit, log) = compile_unit(UNNAMED, source, options, &Search { headers })?;
        Ok(Built { binary: Binary::new(BinaryKind::Object, vec![unit], None), log })
    })
}

/// Links objects and libraries to an executable, or with `-create-library` to a library.
pub fn link(inputs: &[Binary], options: &str) -> Result<Built, BuildError> {
    let kind = parse_link_options(options)?;
    let units = inputs.iter().flat_map(Binary::units).cloned().collect();
    let binary = guarded(|| link_units(kind, units).map_err(|errors| failure(&errors, None, "")))?;
    Ok(Built { binary, log: String::new() })
}

/// Compiles and links source to an executable.
pub fn build(source: &[u8], options: &str) -> Result<Built, BuildError> {
    build_named(UNNAMED, source, options)
}

/// Like [`build`], for the source of the file at `path`.
pub fn build_named(path: &str, source: &[u8], options: &str) -> Result<Built, BuildError> {
    guarded(|| {
        let (unit, log) = compile_unit(path, source, options, &Search { headers: &[] })?;
        match link_units(BinaryKind::Executable, vec![unit]) {
            Ok(binary) => Ok(Built { binary, log }),
            Err(errors) => Err(failure(&errors, Some(Source { name: path, text: source }), &log)),
        }
    })
}

/// Makes an executable of a binary of any kind. The options are those of [`build`]: they are
/// checked, but the code is compiled already.
pub fn build_binary(binary: &Binary, options: &str) -> Result<Built, BuildError> {
    parse_options(options)?;
    match binary.kind() {
        BinaryKind::Executable => Ok(Built { binary: binary.clone(), log: String::new() }),
        BinaryKind::Object | BinaryKind::Library => link(std::slice::from_ref(binary), ""),
    }
}

/// Runs part of a build on the compile thread, where a bug fails just that build.
pub(crate) fn guarded<T: Send>(
    job: impl FnOnce() -> Result<T, BuildError> + Send,
) -> Result<T, BuildError> {
    on_compile_thread(job).unwrap_or_else(|reason| Err(compiler_bug(reason)))
}

pub(crate) fn compiler_bug(reason: impl std::fmt::Display) -> BuildError {
    BuildError::Failed(format!("error: internal compiler error: {reason}\n"))
}

/// Compiles a unit again from what a stored binary holds.
pub(crate) fn recompile_unit(source: &[u8], options: &str) -> Result<Arc<Unit>, BuildError> {
    // A warning that is new since the binary was made must not stop it from opening.
    let parsed = parse_options(&format!("{options} -w"))?;
    let output = clc_frontend::compile(source, UNNAMED, &parsed, &clc_frontend::NoIncludes);
    let module = output.module.ok_or(BuildError::Failed(output.log))?;
    Ok(Arc::new(Unit { options: options.to_owned(), source: source.to_vec(), module }))
}

fn compile_unit(
    name: &str,
    source: &[u8],
    options: &str,
    includes: &dyn Includes,
) -> Result<(Arc<Unit>, String), BuildError> {
    let output = clc_frontend::compile(source, name, &parse_options(options)?, includes);
    let Some(module) = output.module else { return Err(BuildError::Failed(output.log)) };
    let unit = Unit { options: options.to_owned(), source: output.preprocessed, module };
    Ok((Arc::new(unit), output.log))
}

pub(crate) fn link_units(
    kind: BinaryKind,
    units: Vec<Arc<Unit>>,
) -> Result<Binary, Vec<LinkError>> {
    let modules: Vec<&Module> = units.iter().map(|unit| &unit.module).collect();
    let linked = match kind {
        BinaryKind::Executable => Some(Arc::new(link::link(&modules, &ferrocl_builtins::load)?)),
        BinaryKind::Object | BinaryKind::Library => link::check_exports(&modules).map(|()| None)?,
    };
    Ok(Binary::new(kind, units, linked))
}

pub(crate) fn failure(errors: &[LinkError], source: Option<Source>, log: &str) -> BuildError {
    BuildError::Failed(log.to_owned() + &link_log::render(errors, source))
}

fn parse_options(options: &str) -> Result<Options, BuildError> {
    Options::parse(options).map_err(|error| BuildError::InvalidOptions(format!("error: {error}\n")))
}

/// Gives the kind of binary that is asked for. The maths options only permit, so they change
/// nothing here; other compiler options are let through because programs pass one string to both.
fn parse_link_options(options: &str) -> Result<BinaryKind, BuildError> {
    const CREATE_LIBRARY: &str = "-create-library";
    const ENABLE_OPTIONS: &str = "-enable-link-options";
    // Older versions of the specification spell it so.
    const NO_SIGNED_ZEROS: &str = "-cl-no-signed-zeroes";

    let (own, others): (Vec<&str>, Vec<&str>) = options
        .split_whitespace()
        .partition(|word| [CREATE_LIBRARY, ENABLE_OPTIONS, NO_SIGNED_ZEROS].contains(word));
    parse_options(&others.join(" "))?;
    if own.contains(&CREATE_LIBRARY) {
        Ok(BinaryKind::Library)
    } else if own.contains(&ENABLE_OPTIONS) {
        let log = format!("error: `{ENABLE_OPTIONS}` needs `{CREATE_LIBRARY}`\n");
        Err(BuildError::InvalidOptions(log))
    } else {
        Ok(BinaryKind::Executable)
    }
}

/// The embedded headers and the file system.
struct Search<'a> {
    headers: &'a [Header<'a>],
}

impl Includes for Search<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        // Reading a device or a pipe might never end.
        fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MAX_INCLUDED_SIZE)?;
        fs::read(path).ok()
    }

    fn embedded(&self, name: &str) -> Option<Vec<u8>> {
        self.headers.iter().find(|header| header.name == name).map(|header| header.source.to_vec())
    }
}
