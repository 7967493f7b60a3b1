//! OpenCL C to FerroCL's IR.
//!
//! | Stage | Makes |
//! |---|---|
//! | `source`, `token` | preprocessing tokens, from bytes in any common encoding |
//! | `preprocess` | the tokens of the whole program |
//! | `syntax` | a syntax tree |
//! | `sema` | a typed tree with explicit conversions, and all the diagnostics that need types |
//! | `lower`, `builtins` | the module |
//!
//! - `policy` has the verdict of each compiler on what they disagree on, and `warning` the warnings.
//! - Any input gives a module or a log, within the budgets in `limits`.
//! - This crate alone decides which multiplications and additions are fused. It evaluates constant
//!   expressions, and leaves all other optimisation to later stages.
//! - It does no I/O and reads no environment. It knows nothing of targets or of the OpenCL API.

mod builtins;
mod diagnostic;
mod limits;
mod literal;
mod lower;
mod options;
mod policy;
mod preprocess;
mod sema;
mod source;
mod symbol;
mod syntax;
mod token;
mod warning;

use bumpalo::Bump;
use ferrocl_ir::Module;

use diagnostic::Diagnostics;
use preprocess::Preprocessor;
use source::Sources;
use symbol::Symbols;
use syntax::Pragmas;
use syntax::ast::At;

pub use builtins::direct as builtin;
use options::Standard;
pub use options::{Define, OptionError, Options};

/// Where `#include` finds its files.
pub trait Includes {
    /// The contents of the file at `path`, which may be relative to the working directory.
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// The header that was given to `clCompileProgram` under this name.
    fn embedded(&self, _name: &str) -> Option<Vec<u8>> {
        None
    }
}

/// Finds no file.
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&self, _path: &str) -> Option<Vec<u8>> {
        None
    }
}

/// The result of [`compile`].
pub struct Output {
    /// The compiled unit, unless there were errors.
    pub module: Option<Module>,
    /// Errors and warnings, as the build log shows them.
    pub log: String,
    /// Source that needs no includes and compiles to the same module under the same options.
    /// It is empty if there were errors.
    pub preprocessed: Vec<u8>,
}

/// Compiles one unit of source, which diagnostics call `name`.
///
/// The calling thread needs a stack of 256 MiB for the most deeply nested programs.
pub fn compile(source: &[u8], name: &str, options: &Options, includes: &dyn Includes) -> Output {
    let mut sources = Sources::default();
    let mut diagnostics = Diagnostics::new(options);
    let compiled = translate(source, name, options, includes, &mut sources, &mut diagnostics);
    let (module, preprocessed) = compiled.unzip();
    let log = diagnostics.render(&sources);
    Output { module, log, preprocessed: preprocessed.unwrap_or_default() }
}

fn translate(
    source: &[u8],
    name: &str,
    options: &Options,
    includes: &dyn Includes,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<(Module, Vec<u8>)> {
    let arena = &Bump::new();
    let mut symbols = Symbols::new(arena);
    let preprocessor =
        Preprocessor::new(arena, options, includes, sources, &mut symbols, diagnostics);
    let mut tokens = preprocessor.run(source, name).ok()?;
    if let Err(shortage) = ferrocl_abi::memory::ensure(tokens.len() * limits::MEMORY_PER_TOKEN[1]) {
        diagnostics.error(tokens.last()?.pos, shortage.to_string());
        return None;
    }
    let preprocessed = preprocess::print(&tokens, sources, &symbols).map_err(|pos| {
        let limit = limits::SOURCE_BYTES >> 20;
        diagnostics.error(pos, format!("the expanded source is over the limit of {limit} MiB"));
    });
    let preprocessed = preprocessed.ok()?;
    let pragmas = Pragmas::extract(&mut tokens, &symbols, options.switches);
    let options = &*options.with_pragmas(&pragmas);
    let make = |options: &Options, diagnostics: &mut Diagnostics| {
        let (arena, tokens, symbols) = (&Bump::new(), &tokens[..], &symbols);
        let unit = syntax::parse(arena, tokens, symbols, &pragmas, options, diagnostics)?;
        let input = sema::Input { arena, options, tokens, symbols, pragmas: &pragmas };
        let program = sema::check(input, unit, diagnostics);
        let places = (!options.library).then_some((tokens, &*sources));
        (!diagnostics.has_errors()).then(|| lower::lower(&program, places))
    };
    let second = options.second_try().filter(|_| !diagnostics.has_errors());
    let second = second.map(|second| (second, diagnostics.clone()));
    let module = make(options, diagnostics).or_else(|| {
        let ((options, rule, reason), mut log) =
            second.filter(|_| diagnostics.has_true_errors())?;
        let module = make(&options, &mut log);
        if log.has_true_errors() {
            return None;
        }
        log.switches = pragmas.switches(tokens.len() as At);
        log.broken_for(rule, diagnostics, reason);
        *diagnostics = log;
        module.filter(|_| !diagnostics.has_errors())
    })?;
    Some((module, preprocessed))
}
