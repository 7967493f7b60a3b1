//! Puts machine code into executable memory.

#![expect(unsafe_code)]

use std::mem::{self, ManuallyDrop};

use cranelift_codegen::binemit::Reloc;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, ModuleReloc, ModuleRelocTarget, default_libcall_names};
use ferrocl_abi::launch::Entry;

use crate::{Error, Object, Symbol, cranelift};

/// Loaded code. Its pages are never writable and executable at once, and are freed with it.
pub struct Code {
    module: ManuallyDrop<JITModule>,
    entry: Option<Entry>,
}

// SAFETY: the module is only touched again when the code is dropped.
unsafe impl Sync for Code {}

impl Code {
    /// Loads an object that a back end made for this CPU. Profilers see it as `name`.
    pub fn load(object: &Object, name: &str) -> Result<Code, Error> {
        let builder = JITBuilder::with_isa(cranelift::isa()?.clone(), default_libcall_names());
        let mut code = Code { module: ManuallyDrop::new(JITModule::new(builder)), entry: None };
        let module = &mut *code.module;
        let failed = |error: cranelift_module::ModuleError| Error::Load(error.to_string());
        let signature = module.make_signature();
        let id = module.declare_function(name, Linkage::Local, &signature).map_err(failed)?;

        let call =
            if cfg!(target_arch = "aarch64") { Reloc::Arm64Call } else { Reloc::X86CallPCRel4 };
        let relocs = object.fixups.iter().map(|fixup| {
            if !fixup.lies_within(object) {
                return Err(Error::Load("a reference lies outside the code".to_owned()));
            }
            let (kind, name) = match &fixup.symbol {
                Symbol::Own(offset) => (call, ModuleRelocTarget::FunctionOffset(id, *offset)),
                Symbol::Library(name) => {
                    let unknown = |()| Error::Load(format!("`{name}` is not known"));
                    (Reloc::Abs8, ModuleRelocTarget::LibCall(name.parse().map_err(unknown)?))
                }
            };
            Ok(ModuleReloc { offset: fixup.at, kind, name, addend: fixup.addend })
        });
        let relocs = relocs.collect::<Result<Vec<_>, Error>>()?;
        module
            .define_function_bytes(id, Object::ALIGNMENT as u64, &object.bytes, &relocs)
            .map_err(failed)?;
        module.finalize_definitions().map_err(failed)?;
        // SAFETY: back ends start an object with a function of this type.
        code.entry =
            Some(unsafe { mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) });
        Ok(code)
    }

    /// The function that runs the kernel. It is valid as long as `self` lives.
    pub fn entry(&self) -> Entry {
        self.entry.expect("only loaded code is handed out")
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the module is not used again, and whoever runs the code keeps `self` alive.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}
