//! What a module needs and the device lacks.
//!
//! Producers put many kernels in one module, and declare the needs of all. So a gap takes with it
//! just what uses it: the declarations that name it, the functions that name those, and their
//! callers. The kernels among them are left out of the program, each with a warning.

use ferrocl_abi::name::readable;
use ferrocl_ir::{FuncId, Function, Linkage, Module, Table};
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::annotations::INTEL_VARIABLE_DECORATIONS;
use crate::error::{Error, Problem};
use crate::words::{Id, Inst};

/// More would only bury the first.
const MAX_WARNINGS: usize = 20;

#[derive(Default)]
pub(crate) struct Gaps {
    /// The first capability or extension that the module declares and the driver does not know.
    foreign: Option<String>,
    capabilities: Vec<Capability>,
    /// Why each of these ids has no meaning here.
    ids: FxHashMap<Id, Error>,
    functions: FxHashMap<FuncId, Error>,
    /// The kernels that are lost so far, by name.
    kernels: Vec<(String, Error)>,
}

impl Gaps {
    /// Notes a capability or an extension that the driver does not know.
    pub fn declare(&mut self, what: String, capability: Option<Capability>) {
        self.foreign.get_or_insert(what);
        self.capabilities.extend(capability.filter(|new| !self.capabilities.contains(new)));
    }

    /// A decoration is safe to ignore unless it comes with something that the driver does not know.
    pub fn note_decoration(&mut self, inst: &Inst<'_>) {
        let (Some(foreign), &[target, kind, ..]) = (&self.foreign, inst.operands) else { return };
        let problem = match Decoration::from_u32(kind) {
            Some(kind) => {
                let needs = Operand::Decoration(kind).required_capabilities();
                if needs.is_empty() || !needs.iter().all(|need| self.capabilities.contains(need)) {
                    return;
                }
                Problem::unsupported(format_args!("the decoration {kind:?}"))
            }
            None if INTEL_VARIABLE_DECORATIONS.contains(&kind) => return,
            None => Problem::unsupported(format_args!("decoration {kind}, nor {foreign}")),
        };
        self.ids.entry(target).or_insert_with(|| problem.at(inst));
    }

    /// What is wrong with an instruction that the grammar does not have.
    pub fn of_opcode(&self, opcode: u16) -> Problem {
        match &self.foreign {
            Some(foreign) => Problem::unsupported(format_args!("opcode {opcode}, nor {foreign}")),
            None => Problem::Malformed("an opcode is unknown"),
        }
    }

    /// Fails if the id has no meaning here.
    pub fn check(&self, id: Id) -> Result<(), Problem> {
        match self.ids.contains_key(&id) {
            true => Err(Problem::Expected(id, "supported")),
            false => Ok(()),
        }
    }

    /// The gap behind an error, or the error itself if the module is at fault.
    fn cause(&self, error: Error) -> Result<Error, Error> {
        match error.problem() {
            Problem::Expected(id, _) if self.ids.contains_key(id) => {
                Ok(self.ids[id].clone().on_line_of(error))
            }
            Problem::Unsupported(_) | Problem::Builtin(_) => Ok(error),
            _ => Err(error),
        }
    }

    /// Gives up a declaration, if the error is a gap.
    pub fn lose_id(&mut self, id: Id, error: Error) -> Result<(), Error> {
        let cause = self.cause(error)?;
        if id == 0 {
            return Err(cause);
        }
        self.ids.insert(id, cause);
        Ok(())
    }

    /// Gives up a function's body, if the error is a gap.
    pub fn lose_function(&mut self, func: FuncId, error: Error) -> Result<(), Error> {
        self.cause(error).map(|cause| drop(self.functions.insert(func, cause)))
    }

    /// Gives up an entry point, if the error is a gap.
    pub fn lose_kernel(&mut self, name: String, error: Error) -> Result<(), Error> {
        self.cause(error).map(|cause| self.kernels.push((name, cause)))
    }

    /// Takes out of the module all that reaches a gap, and gives the warnings about that. It fails
    /// if that leaves none of the kernels.
    pub fn close(mut self, module: &mut Module) -> Result<String, Error> {
        let obstacles = self.obstacles(module);
        let mut exports = Vec::new();
        for id in module.functions.ids().filter(|&id| obstacles[id].is_some()) {
            let cause = self.trace(id, &obstacles, module);
            let func = &mut module.functions[id];
            match &func.kernel {
                Some(signature) if signature.hidden => return Err(cause),
                Some(_) => self.kernels.push((func.name.clone(), cause)),
                None if func.linkage == Linkage::Export => exports.push((func.name.clone(), cause)),
                None => {}
            }
            let params: Vec<_> = func.params().iter().map(|&param| func.ty(param)).collect();
            *func = Function::new(&func.name, &params, func.result);
            func.linkage = Linkage::Import;
        }
        let has_kernels = module.functions.values().any(|func| func.kernel.is_some());
        if let Some((name, cause)) = self.kernels.first().filter(|_| !has_kernels) {
            return Err(cause.clone().in_kernel(&readable(name)));
        }
        let kernels = self.kernels.iter().map(|lost| ("kernel", lost));
        let lost = kernels.chain(exports.iter().map(|lost| ("function", lost)));
        let warnings = lost.take(MAX_WARNINGS).map(|(what, (name, cause))| {
            format!("warning: the {what} `{}` is left out: {cause}\n\n", readable(name))
        });
        let more = (self.kernels.len() + exports.len()).saturating_sub(MAX_WARNINGS);
        let rest = (more > 0).then(|| format!("warning: {more} more are left out\n"));
        Ok(warnings.chain(rest).collect())
    }

    /// For each function that reaches a gap or a recursion, the next function on a way there. One
    /// that has a gap names itself.
    fn obstacles(&self, module: &Module) -> Table<FuncId, Option<FuncId>> {
        let callees = |id: FuncId| {
            let func = &module.functions[id];
            func.insts().filter_map(|inst| func[inst].op.callee())
        };
        // A function is sound once all its callees are.
        let mut doubts: Table<FuncId, usize> = module.functions.side(0);
        let mut callers: Table<FuncId, Vec<FuncId>> = module.functions.side(Vec::new());
        for id in module.functions.ids() {
            doubts[id] = callees(id).count() + usize::from(self.functions.contains_key(&id));
            callees(id).for_each(|callee| callers[callee].push(id));
        }
        let mut sound: Vec<_> = module.functions.ids().filter(|&id| doubts[id] == 0).collect();
        while let Some(id) = sound.pop() {
            for &caller in &callers[id] {
                doubts[caller] -= 1;
                sound.extend((doubts[caller] == 0).then_some(caller));
            }
        }
        let next = |id| callees(id).find(|&callee| doubts[callee] > 0).unwrap_or(id);
        module.functions.ids().map(|id| (doubts[id] > 0).then(|| next(id))).collect()
    }

    /// Follows the obstacles to their cause, and notes it for all on the way.
    fn trace(
        &mut self,
        start: FuncId,
        obstacles: &Table<FuncId, Option<FuncId>>,
        module: &Module,
    ) -> Error {
        let (mut way, mut at) = (FxHashSet::default(), start);
        while !self.functions.contains_key(&at) && way.insert(at) {
            at = obstacles[at].unwrap_or(at);
        }
        let cause = self.functions.get(&at).cloned().unwrap_or_else(|| {
            let name = readable(&module.functions[at].name);
            Problem::unsupported(format_args!("recursion, as in `{name}`")).into()
        });
        self.functions.extend(way.into_iter().map(|id| (id, cause.clone())));
        cause
    }
}
