//! One compiled input of a program.

use std::sync::Arc;

use clc_frontend::{Includes, NoIncludes, Options};
use ferrocl_abi::features::Features;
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
#[derive(Debug)]
pub(crate) enum Origin {
    C {
        /// It needs no other file.
        preprocessed: Vec<u8>,
        /// For reports. A binary does not store it.
        written: Option<Written>,
    },
}

/// The main file of a unit, as the application gave it.
#[derive(Debug)]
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

    /// Compiles what a stored binary holds.
    pub fn rebuild(
        features: Features,
        options: &str,
        origin: Origin,
    ) -> Result<Arc<Unit>, BuildError> {
        // A warning that is new since the binary was made must not stop it from opening.
        let parsed = parse_options(&format!("{options} -w"), features)?;
        let module = match &origin {
            Origin::C { preprocessed, .. } => {
                let output = clc_frontend::compile(preprocessed, UNNAMED, &parsed, &NoIncludes);
                output.module.ok_or(BuildError::Failed(output.log))?
            }
        };
        Ok(Arc::new(Unit { features, options: options.to_owned(), origin, module }))
    }

    /// Its preprocessed and its written source, if it is OpenCL C.
    pub fn texts(&self) -> Option<(&[u8], Option<&Written>)> {
        match &self.origin {
            Origin::C { preprocessed, written } => Some((preprocessed, written.as_ref())),
        }
    }
}

pub(crate) fn parse_options(options: &str, _: Features) -> Result<Options, BuildError> {
    Options::parse(options).map_err(|error| BuildError::InvalidOptions(format!("error: {error}\n")))
}
