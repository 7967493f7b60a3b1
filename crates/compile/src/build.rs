//! Compiling and linking programs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use clc_frontend::Includes;
use ferrocl_abi::features::Features;
use ferrocl_ir::Module;
use ferrocl_ir::link::{self, LinkError};

use crate::binary::unit::{Origin, Unit, Written, is_uniform_without_source, parse_options};
use crate::link_log::{self, Source};
use crate::thread::on_compile_thread;
use crate::{Binary, BinaryKind};

/// What diagnostics call source that came with no name.
pub(crate) const UNNAMED: &str = "program.cl";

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

/// What a unit is compiled from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// OpenCL C.
    Source {
        /// What diagnostics call it, if it comes from a file.
        path: Option<&'a str>,
        /// Its text.
        text: &'a [u8],
        /// What it can include apart from files.
        headers: &'a [Header<'a>],
    },
    /// A SPIR-V module.
    SpirV {
        /// Its words, in either byte order.
        bytes: &'a [u8],
        /// The bits of specialisation constants, by their ids. The others keep their defaults.
        constants: &'a BTreeMap<u32, u64>,
    },
}

impl<'a> Input<'a> {
    /// The contents of a file, which is SPIR-V if it starts or is named as that.
    pub fn of_file(path: &'a str, bytes: &'a [u8]) -> Input<'a> {
        static DEFAULTS: BTreeMap<u32, u64> = BTreeMap::new();
        match ferrocl_spirv::is_spirv(bytes) || path.ends_with(".spv") {
            true => Input::SpirV { bytes, constants: &DEFAULTS },
            false => Input::Source { path: Some(path), text: bytes, headers: &[] },
        }
    }

    /// The size of each of its specialisation constants, by their ids. It fails for SPIR-V that
    /// cannot be cut into instructions; other faults are found when it is compiled.
    pub fn constant_sizes(self) -> Result<BTreeMap<u32, usize>, BuildError> {
        match self {
            Input::Source { .. } => Ok(BTreeMap::new()),
            Input::SpirV { bytes, .. } => Ok(ferrocl_spirv::specialisation_constants(bytes)?),
        }
    }

    /// Compiles it to an object, for a device with these features.
    pub fn compile(self, options: &str, features: Features) -> Result<Built, BuildError> {
        self.make(BinaryKind::Object, options, features)
    }

    /// Compiles and links it to an executable, for a device with these features.
    pub fn build(self, options: &str, features: Features) -> Result<Built, BuildError> {
        self.make(BinaryKind::Executable, options, features)
    }

    fn make(
        self,
        kind: BinaryKind,
        options: &str,
        features: Features,
    ) -> Result<Built, BuildError> {
        guarded(|| {
            let ((unit, log), source) = match self {
                Input::Source { path, text, headers } => {
                    let name = path.unwrap_or(UNNAMED);
                    let written = Written { name: name.to_owned(), text: text.to_vec() };
                    let compiled = Unit::from_c(features, options, written, &Search { headers })?;
                    (compiled, Some(Source { name, text }))
                }
                Input::SpirV { bytes, constants } => {
                    let origin =
                        Origin::SpirV { bytes: bytes.to_vec(), constants: constants.clone() };
                    (Unit::new(features, options, origin)?, None)
                }
            };
            match link_units(kind, vec![unit]) {
                Ok(binary) => Ok(Built { binary, log }),
                Err(errors) => Err(failure(&errors, source, &log)),
            }
        })
    }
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
    Input::Source { path: None, text: source, headers }.compile(options, Features::ALL)
}

/// Links objects and libraries to an executable, or with `-create-library` to a library.
pub fn link(inputs: &[Binary], options: &str) -> Result<Built, BuildError> {
    link_for(inputs, options, Features::ALL)
}

/// Like [`link`], for a device with these features. It fails if an input needs others.
pub fn link_for(inputs: &[Binary], options: &str, features: Features) -> Result<Built, BuildError> {
    let kind = parse_link_options(options, features)?;
    let units = inputs.iter().flat_map(Binary::units);
    let binary = guarded(|| {
        let units = units.map(|unit| unit.fitted(features)).collect::<Result<_, _>>()?;
        link_units(kind, units).map_err(|errors| failure(&errors, None, ""))
    })?;
    Ok(Built { binary, log: String::new() })
}

/// Compiles and links source to an executable.
pub fn build(source: &[u8], options: &str) -> Result<Built, BuildError> {
    build_named(UNNAMED, source, options)
}

/// Like [`build`], for the source of the file at `path`.
pub fn build_named(path: &str, source: &[u8], options: &str) -> Result<Built, BuildError> {
    Input::Source { path: Some(path), text: source, headers: &[] }.build(options, Features::ALL)
}

/// Makes an executable of a binary of any kind. The options are those of [`build`]: they are
/// checked, but the code is compiled already.
pub fn build_binary(binary: &Binary, options: &str) -> Result<Built, BuildError> {
    build_binary_for(binary, options, Features::ALL)
}

/// Like [`build_binary`], for a device with these features. It fails if the program needs others.
pub fn build_binary_for(
    binary: &Binary,
    options: &str,
    features: Features,
) -> Result<Built, BuildError> {
    parse_options(options, Features::ALL.with_compiler(features.compiler()))?;
    let suits = binary.units().iter().all(|it| it.suits(features));
    let mut built = match binary.kind() {
        BinaryKind::Executable if suits => Built { binary: binary.clone(), log: String::new() },
        _ => link_for(std::slice::from_ref(binary), "", features)?,
    };
    if is_uniform_without_source(options, features) {
        let linked = built.binary.module().cloned().map(made_uniform).map(Arc::new);
        built.binary = Binary::new(BinaryKind::Executable, built.binary.units().to_vec(), linked);
    }
    Ok(built)
}

fn made_uniform(mut module: Module) -> Module {
    let signatures = module.functions.values_mut().filter_map(|func| func.kernel.as_mut());
    signatures.for_each(|signature| signature.uniform_groups = true);
    module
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

/// What a linked program calls a file of its unit at `index`. Sources without names get numbers.
pub(crate) fn file_name_in(index: usize, file: &str) -> Cow<'_, str> {
    match file {
        UNNAMED if index > 0 => format!("program-{}.cl", index + 1).into(),
        _ => file.into(),
    }
}

pub(crate) fn link_units(
    kind: BinaryKind,
    units: Vec<Arc<Unit>>,
) -> Result<Binary, Vec<LinkError>> {
    let mut modules: Vec<_> = units.iter().map(|unit| Cow::Borrowed(&unit.module)).collect();
    for (index, module) in modules.iter_mut().enumerate().skip(1) {
        for file in &mut module.to_mut().files {
            *file = file_name_in(index, file).into_owned();
        }
    }
    let modules: Vec<&Module> = modules.iter().map(|module| &**module).collect();
    let linked = match kind {
        BinaryKind::Executable => {
            let module = link::link(&modules, &ferrocl_builtins::load)?;
            // Work-groups of several sizes need the support of every input.
            let is_uniform = units.len() > 1 && units.iter().any(|unit| unit.has_uniform_groups());
            Some(Arc::new(if is_uniform { made_uniform(module) } else { module }))
        }
        BinaryKind::Object | BinaryKind::Library => link::check_exports(&modules).map(|()| None)?,
    };
    Ok(Binary::new(kind, units, linked))
}

pub(crate) fn failure(errors: &[LinkError], source: Option<Source>, log: &str) -> BuildError {
    BuildError::Failed(log.to_owned() + &link_log::render(errors, source))
}

/// Gives the kind of binary that is asked for. The maths options only permit, so they change
/// nothing here; other compiler options are let through because programs pass one string to both.
fn parse_link_options(options: &str, features: Features) -> Result<BinaryKind, BuildError> {
    const CREATE_LIBRARY: &str = "-create-library";
    const ENABLE_OPTIONS: &str = "-enable-link-options";
    // Older versions of the specification spell it so.
    const NO_SIGNED_ZEROS: &str = "-cl-no-signed-zeroes";

    let (own, others): (Vec<&str>, Vec<&str>) = options
        .split_whitespace()
        .partition(|word| [CREATE_LIBRARY, ENABLE_OPTIONS, NO_SIGNED_ZEROS].contains(word));
    parse_options(&others.join(" "), Features::ALL.with_compiler(features.compiler()))?;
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
        #[cfg(unix)]
        let path: &std::ffi::OsString =
            &std::os::unix::ffi::OsStringExt::from_vec(ferrocl_abi::bytes_as_text::to_bytes(path));
        // Reading a device or a pipe might never end.
        fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MAX_INCLUDED_SIZE)?;
        fs::read(path).ok()
    }

    fn embedded(&self, name: &str) -> Option<Vec<u8>> {
        self.headers.iter().find(|header| header.name == name).map(|header| header.source.to_vec())
    }
}
