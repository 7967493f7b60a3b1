//! One compiled input of a program.

use std::collections::BTreeMap;
use std::sync::Arc;

use clc_frontend::{Includes, NoIncludes, Options};
use ferrocl_abi::features::{Compiler, Features};
use ferrocl_ir::Module;

use crate::BuildError;
use crate::build::UNNAMED;

/// A module, with all that it takes to compile it again.
#[derive(Debug)]
pub(crate) struct Unit {
    /// Those of the device that it was compiled for.
    pub features: Features,
    pub options: String,
    pub origin: Origin,
    pub module: Module,
}

/// What a unit is compiled from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    C {
        /// It needs no other file.
        preprocessed: Vec<u8>,
        /// For reports. A binary does not store it.
        written: Option<Written>,
    },
    SpirV {
        bytes: Vec<u8>,
        /// The bits of the specialisation constants that were set, by their ids.
        constants: BTreeMap<u32, u64>,
    },
}

/// The main file of a unit, as the application gave it.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub name: String,
    pub text: Vec<u8>,
}

impl Unit {
    /// Compiles OpenCL C, and also gives the warnings.
    pub fn from_c(
        features: Features,
        options: &str,
        written: Written,
        includes: &dyn Includes,
    ) -> Result<(Arc<Unit>, String), BuildError> {
        let parsed = parse_options(options, features)?;
        let output = clc_frontend::compile(&written.text, &written.name, &parsed, includes);
        let Some(module) = output.module else { return Err(BuildError::Failed(output.log)) };
        let origin = Origin::C { preprocessed: output.preprocessed, written: Some(written) };
        Ok((Arc::new(Unit { features, options: options.to_owned(), origin, module }), output.log))
    }

    /// Compiles what needs no other file, and also gives the warnings of SPIR-V.
    pub fn new(
        features: Features,
        options: &str,
        origin: Origin,
    ) -> Result<(Arc<Unit>, String), BuildError> {
        let (module, log) = match &origin {
            Origin::C { preprocessed, .. } => {
                let parsed = parse_options(options, features)?.for_stored_source();
                let output = clc_frontend::compile(preprocessed, UNNAMED, &parsed, &NoIncludes);
                (output.module.ok_or(BuildError::Failed(output.log))?, String::new())
            }
            Origin::SpirV { bytes, constants } => {
                // The specification has the version of the language ignored, whichever it is.
                let words =
                    || options.split_whitespace().filter(|word| !word.starts_with("-cl-std="));
                let settings = ferrocl_spirv::Settings {
                    features,
                    options: &parse_options(&words().collect::<Vec<_>>().join(" "), features)?,
                    uniform_groups: is_uniform_without_source(options, features),
                    constants,
                };
                ferrocl_spirv::translate(bytes, settings)?
            }
        };
        Ok((Arc::new(Unit { features, options: options.to_owned(), origin, module }), log))
    }

    /// Whether it supports only work-groups of one size.
    pub fn has_uniform_groups(&self) -> bool {
        match self.origin {
            Origin::C { .. } => {
                parse_options(&self.options, self.features).is_ok_and(|it| it.has_uniform_groups())
            }
            Origin::SpirV { .. } => is_uniform_without_source(&self.options, self.features),
        }
    }

    /// Whether a device with these features has all that the unit was compiled for.
    pub fn suits(&self, features: Features) -> bool {
        self.suits_compiler(features) && features.shared_with(self.features) == self.features
    }

    fn suits_compiler(&self, features: Features) -> bool {
        [Compiler::Ferrocl, self.features.compiler()].contains(&features.compiler())
    }

    /// The unit for a device with these features: itself if it suits that, or else compiled again.
    pub fn fitted(self: &Arc<Unit>, features: Features) -> Result<Arc<Unit>, BuildError> {
        if self.suits(features) {
            return Ok(Arc::clone(self));
        }
        let options = &self.options;
        let unit = match &self.origin {
            Origin::C { preprocessed, .. } if !self.suits_compiler(features) => {
                let written = Written { name: UNNAMED.to_owned(), text: preprocessed.clone() };
                Unit::from_c(features, options, written, &NoIncludes)
            }
            origin => Unit::new(features, options, origin.clone()),
        };
        let cause = "note: the binary was made for a device that has more than this one\n";
        unit.map(|(unit, _)| unit)
            .map_err(|error| BuildError::Failed(error.log().to_owned() + cause))
    }

    /// Its preprocessed and its written source, if it is OpenCL C.
    pub fn texts(&self) -> Option<(&[u8], Option<&Written>)> {
        match &self.origin {
            Origin::C { preprocessed, written } => Some((preprocessed, written.as_ref())),
            Origin::SpirV { .. } => None,
        }
    }
}

/// Whether SPIR-V or a binary that is built with these options gets only work-groups of one size.
pub(crate) fn is_uniform_without_source(options: &str, features: Features) -> bool {
    features.version() < 200
        || options.split_whitespace().any(|word| word == "-cl-uniform-work-group-size")
}

impl From<ferrocl_spirv::Error> for BuildError {
    fn from(error: ferrocl_spirv::Error) -> BuildError {
        BuildError::Failed(format!("error: {error}\n"))
    }
}

pub(crate) fn parse_options(options: &str, features: Features) -> Result<Options, BuildError> {
    let refusal = match features.compiler() {
        Compiler::Nvidia => BuildError::Failed,
        _ => BuildError::InvalidOptions,
    };
    Options::parse_for(options, features).map_err(|error| refusal(format!("error: {error}\n")))
}
