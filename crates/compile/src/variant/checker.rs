//! Holds the pipeline to its forms, and decides which of its parts run.
//!
//! Every compilation checks the form at the border of each stage. With [`crate::Settings::verify_ir`], the
//! whole verifier runs there and after every pass.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;

use ferrocl_abi::target::Target;
use ferrocl_codegen::verify_legal;
use ferrocl_ir::{
    Form, FuncId, Function, Id, Kept, Module, VerifyError, verify_form, verify_function,
};
use ferrocl_opt::pass::{Pass, Supervisor};

use super::pipeline::Functions;
use crate::executable::Program;
use crate::failure::Failure;
use crate::switches::Freedom;

/// Is shown the program after each pass that leaves it the code of one work-item, with the name of
/// that pass. The kernel is the last function.
pub type Tracer<'a> = &'a mut (dyn FnMut(&str, &Module) + Send);

pub(super) struct Checker<'a> {
    program: &'a Program,
    is_plain: bool,
    /// What the scalarised and the legal form depend on, once that is chosen.
    pub(super) kept: Cell<Kept>,
    pub(super) target: Cell<Option<Target>>,
    /// The functions as they are now, if they are verified or traced.
    module: Option<RefCell<Module>>,
    /// The one that passes are working on.
    current: Cell<FuncId>,
    tracer: RefCell<Option<Tracer<'a>>>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(program: &'a Program, is_plain: bool, tracer: Option<Tracer<'a>>) -> Self {
        let Module { globals, files, .. } = &*program.module;
        let module = (program.settings.verify_ir || tracer.is_some()).then(|| {
            Module { globals: globals.clone(), files: files.clone(), ..Module::default() }.into()
        });
        let (kept, target) = Default::default();
        let (current, tracer) = (FuncId::new(0).into(), tracer.into());
        Checker { program, is_plain, kept, target, module, current, tracer }
    }

    pub(super) fn allows(&self, freedom: Freedom) -> bool {
        !self.is_plain && !self.program.settings.disabled.forbids(freedom)
    }

    /// Says which function the next passes work on.
    pub(super) fn turn_to(&self, id: FuncId) {
        self.current.set(id);
    }

    /// Says that the kernel no longer stands for one work-item with the launch's arguments.
    pub(super) fn end_trace(&self) {
        self.tracer.take();
    }

    /// Checks what a stage has made.
    pub(super) fn border(
        &self,
        stage: impl Debug,
        functions: &Functions,
        form: Form,
    ) -> Result<(), Failure> {
        if let Some(module) = &self.module {
            module.borrow_mut().functions = functions.clone();
        }
        let checked = functions.values().try_for_each(|func| self.check(func, form));
        checked.map_err(|error| Failure::Bug(complaint(&stage, form, &error)))?;
        self.trace(&stage);
        Ok(())
    }

    fn check(&self, func: &Function, form: Form) -> Result<(), VerifyError> {
        if let Some(module) = &self.module {
            verify_function(&module.borrow(), func)?;
        }
        verify_form(func, form, self.kept.get())?;
        let target = self.target.get().filter(|_| form == Form::Legal);
        target.map_or(Ok(()), |target| verify_legal(func, target))
    }

    fn trace(&self, step: &dyn Debug) {
        if let (Some(tracer), Some(module)) = (&mut *self.tracer.borrow_mut(), &self.module) {
            tracer(&format!("{step:?}"), &module.borrow());
        }
    }
}

impl Supervisor for Checker<'_> {
    fn skips(&self, pass: &Pass) -> bool {
        match self.is_plain {
            true => pass.gives.is_none(),
            false => self.program.settings.disabled.has(pass.name),
        }
    }

    fn passed(&self, pass: &Pass, func: &Function, form: Form) {
        let Some(module) = &self.module else { return };
        if let Err(error) = self.check(func, form) {
            panic!("{}", complaint(&pass.name, form, &error));
        }
        if self.tracer.borrow().is_some() {
            module.borrow_mut().functions[self.current.get()] = func.clone();
            self.trace(&pass.name);
        }
    }
}

fn complaint(step: &dyn Debug, form: Form, error: &VerifyError) -> String {
    format!("{step:?} must give {} IR, and gave {error}", form.name())
}
