//! Compiled programs.

mod sources;
pub(crate) mod unit;

use std::sync::{Arc, OnceLock};

use ferrocl_ir::Module;
use unit::{Origin, Unit};

use crate::build::{compiler_bug, failure, guarded, link_units};
use crate::container::{Container, Language, StoredUnit};
use crate::thread::on_compile_thread;
use crate::{BuildError, Executable, Settings};

/// Stands for this driver's IR, front end and built-in library; see the build script.
const FINGERPRINT: [u8; 8] = *include_bytes!(concat!(env!("OUT_DIR"), "/fingerprint"));

/// A compiled program, as target-neutral IR. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Binary(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    kind: BinaryKind,
    units: Vec<Arc<Unit>>,
    /// Of an executable: the units and what they need of the built-in library, linked.
    linked: Option<Arc<Module>>,
    bytes: OnceLock<Vec<u8>>,
}

/// How far a [`Binary`] is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    /// One compiled unit of source.
    Object,
    /// Several objects, which may still use undefined symbols.
    Library,
    /// A whole program.
    Executable,
}

/// Why bytes are no program binary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    /// They were not written by FerroCL.
    #[error("not a FerroCL program binary")]
    Foreign,
    /// They have this version of the format, which is unknown here.
    #[error("the program binary has format version {0}, which needs a later FerroCL")]
    Version(u32),
    /// They are not as they were written.
    #[error("the program binary is damaged")]
    Damaged,
    /// The program in them does not compile or link.
    #[error("the program binary cannot be rebuilt:\n{0}")]
    Rebuild(#[from] BuildError),
}

impl Binary {
    pub(crate) fn new(
        kind: BinaryKind,
        units: Vec<Arc<Unit>>,
        linked: Option<Arc<Module>>,
    ) -> Self {
        Binary(Arc::new(Contents { kind, units, linked, bytes: OnceLock::new() }))
    }

    pub(crate) fn units(&self) -> &[Arc<Unit>] {
        &self.0.units
    }

    /// How far it is linked.
    pub fn kind(&self) -> BinaryKind {
        self.0.kind
    }

    /// Of an executable, the whole program before any optimisation.
    pub fn module(&self) -> Option<&Module> {
        self.0.linked.as_deref()
    }

    /// The line of source that a location in [`Binary::module`] names, if its text is known.
    pub fn source_line(&self, file: u16, line: u32) -> Option<String> {
        sources::line(self.units(), self.module()?.files.get(usize::from(file))?, line)
    }

    /// The stored form, which is made on first use.
    pub fn to_bytes(&self) -> &[u8] {
        self.0.bytes.get_or_init(|| {
            let encode = |unit: &Arc<Unit>| {
                postcard::to_allocvec(&unit.module).expect("every module has an encoding")
            };
            let encoded: Vec<Vec<u8>> = self.units().iter().map(encode).collect();
            let units = self.units().iter().zip(&encoded).map(|(unit, ir)| store(unit, ir));
            Container { fingerprint: FINGERPRINT, kind: self.kind(), units: units.collect() }
                .write()
        })
    }

    /// Reads the stored form, of this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Binary, BinaryError> {
        let container = Container::read(bytes)?;
        let open = || {
            let units = container.units.iter().map(|unit| {
                let (features, origin) = (unit.features, origin(unit));
                if container.fingerprint != FINGERPRINT {
                    return Ok(Unit::new(features, unit.options, origin)?.0);
                }
                let module = decode(unit.ir).ok_or(BinaryError::Damaged)?;
                Ok(Arc::new(Unit { features, options: unit.options.to_owned(), origin, module }))
            });
            let linked = link_units(container.kind, units.collect::<Result<_, BinaryError>>()?);
            Ok(linked.map_err(|errors| failure(&errors, None, ""))?)
        };
        on_compile_thread(open).map_err(compiler_bug)?
    }

    /// The kernels of a binary of the kind [`BinaryKind::Executable`]. It fails if the program
    /// exceeds a limit of the device, and the error's log then belongs after that of the build.
    pub fn executable(&self, settings: Settings) -> Result<Executable, BuildError> {
        let failed =
            |reason: &dyn std::fmt::Display| BuildError::Failed(format!("error: {reason}\n"));
        let module = self.0.linked.clone().ok_or_else(|| failed(&"the program is not linked"))?;
        guarded(|| {
            if settings.verify_ir {
                ferrocl_ir::verify(&module).map_err(compiler_bug)?;
            }
            Executable::new(self, module, settings).map_err(|error| failed(&error))
        })
    }
}

fn store<'a>(unit: &'a Unit, ir: &'a [u8]) -> StoredUnit<'a> {
    let (language, source, constants) = match &unit.origin {
        Origin::C { preprocessed, .. } => (Language::C, &preprocessed[..], Vec::new()),
        Origin::SpirV { bytes, constants } => {
            (Language::SpirV, &bytes[..], constants.clone().into_iter().collect())
        }
    };
    let (features, options) = (unit.features, &unit.options);
    StoredUnit { language, features, options, source, constants, ir }
}

fn origin(unit: &StoredUnit) -> Origin {
    let bytes = unit.source.to_vec();
    match unit.language {
        Language::C => Origin::C { preprocessed: bytes, written: None },
        Language::SpirV => {
            Origin::SpirV { bytes, constants: unit.constants.iter().copied().collect() }
        }
    }
}

fn decode(ir: &[u8]) -> Option<Module> {
    postcard::from_bytes(ir).ok().filter(|module| ferrocl_ir::verify(module).is_ok())
}
