//! Compiled programs.

use std::sync::{Arc, OnceLock};

use ferrocl_ir::Module;

use crate::build::{compiler_bug, failure, guarded, link_units, recompile_unit};
use crate::container::{Container, StoredUnit};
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

/// One compiled source, with all that it takes to compile it again.
#[derive(Debug)]
pub(crate) struct Unit {
    pub options: String,
    /// Preprocessed, so that it needs no other file.
    pub source: Vec<u8>,
    pub module: Module,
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

    /// The stored form, which is made on first use.
    pub fn to_bytes(&self) -> &[u8] {
        self.0.bytes.get_or_init(|| {
            let encode = |unit: &Arc<Unit>| {
                postcard::to_allocvec(&unit.module).expect("every module has an encoding")
            };
            let encoded: Vec<Vec<u8>> = self.units().iter().map(encode).collect();
            let units = self.units().iter().zip(&encoded).map(|(unit, ir)| StoredUnit {
                options: &unit.options,
                source: &unit.source,
                ir,
            });
            Container { fingerprint: FINGERPRINT, kind: self.kind(), units: units.collect() }
                .write()
        })
    }

    /// Reads the stored form, of this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Binary, BinaryError> {
        let container = Container::read(bytes)?;
        let open = || {
            let units = container.units.iter().map(|unit| match container.fingerprint {
                FINGERPRINT => decode(unit).ok_or(BinaryError::Damaged),
                _ => Ok(recompile_unit(unit.source, unit.options)?),
            });
            let linked = link_units(container.kind, units.collect::<Result<_, _>>()?);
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
            if settings.verify {
                ferrocl_ir::verify(&module).map_err(compiler_bug)?;
            }
            Executable::new(module, settings).map_err(|error| failed(&error))
        })
    }
}

fn decode(unit: &StoredUnit) -> Option<Arc<Unit>> {
    let module: Module = postcard::from_bytes(unit.ir).ok()?;
    ferrocl_ir::verify(&module).ok()?;
    Some(Arc::new(Unit { options: unit.options.to_owned(), source: unit.source.to_vec(), module }))
}
