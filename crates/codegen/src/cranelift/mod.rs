//! The Cranelift back end, on 128-bit vectors.
//!
//! Cranelift's own optimiser stays off: ours has run, and theirs reorders large blocks for the worse.

mod isa;
mod lower;
mod vector;

use std::array;
use std::collections::BTreeMap;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_frontend::FunctionBuilderContext;
use ferrocl_abi::target::Target;
use ferrocl_ir::{FuncId, Function, Id, Table, Value};

pub use self::isa::cpu_features;
use crate::{Error, Fixup, Frame, Listing, Object, Record, Routine, Symbol, disassemble};

/// Compiles legal functions, of which the first is the kernel. If it `describes` them, the object has
/// its routines.
pub fn compile(
    functions: &Table<FuncId, Function>,
    target: Target,
    describes: bool,
    mut listing: Option<&mut Listing>,
) -> Result<Object, Error> {
    /// Room for the return address and the registers that a function saves.
    const FRAME_OVERHEAD: usize = 1024;
    /// A frame of less than this is not probed.
    const PAGE: u32 = 4096;

    // Cranelift's own assembly has no source lines, but is all that there is for other CPUs.
    let disassembles = cfg!(target_arch = "x86_64") && listing.is_some();
    let describes = describes || disassembles;
    let isa = isa::isa(target)?;
    let mut object = Object::default();
    let mut starts = Vec::new();
    let (mut context, mut builder) = (Context::new(), FunctionBuilderContext::new());
    for func in functions.values() {
        context.clear();
        let records = lower::lower(
            func,
            starts.is_empty(),
            describes,
            isa.as_ref(),
            &mut context.func,
            &mut builder,
        );
        if let Some(listing) = &mut listing {
            // Its places are numbers of our values, which tell a reader nothing.
            let mut shown = context.func.clone();
            shown.srclocs.clear();
            listing.clif += &format!("; {}\n{shown}\n", func.name);
            context.set_disasm(!disassembles);
        }
        let failed = |error: cranelift_codegen::CompileError<'_>| {
            Error::Backend(format!("{:?}", error.inner))
        };
        context.compile(isa.as_ref(), &mut ControlPlane::default()).map_err(failed)?;
        let code = context.compiled_code().expect("compiling succeeded");
        if let (Some(listing), Some(assembly)) = (&mut listing, &code.vcode) {
            listing.assembly += &format!("{}:\n{assembly}\n", func.name);
        }

        let frame = code.buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset);
        let entry = object.bytes.len().next_multiple_of(Object::ALIGNMENT);
        object.bytes.resize(entry, 0);
        if cfg!(target_arch = "x86_64") && !starts.is_empty() && frame >= PAGE {
            object.bytes.extend(keep_probe_register());
        }
        starts.push(entry as u32);
        let start = object.bytes.len();
        object.bytes.extend(code.code_buffer());
        if describes {
            let is_linked = code.code_buffer().starts_with(&Frame::LINK);
            let mut routine = Routine {
                name: func.name.clone(),
                bytes: start as u32..object.bytes.len() as u32,
                frame: if is_linked { Frame::Linked } else { Frame::None },
                lines: Vec::new(),
            };
            let (mut statements, mut end) = (BTreeMap::<_, Vec<_>>::new(), start as u32);
            for range in code.buffer.get_srclocs_sorted().iter().filter(|it| !it.loc.is_default()) {
                let inst = Value::new(range.loc.bits() as usize);
                routine.locate(start as u32 + range.start, func[inst].loc);
                end = start as u32 + range.end;
                if let Some(key) = lower::record_of(func, inst).filter(|_| func[inst].loc.line != 0)
                {
                    statements.entry(key).or_default().push((end, func[inst].loc));
                }
            }
            for (key @ (description, file), slot) in records {
                let layout = code.buffer.frame_layout().expect("a function with slots has a frame");
                object.records.push(Record {
                    routine: object.routines.len(),
                    description: Id::new(description as usize),
                    file,
                    place: layout.stackslots[slot].offset as i32 - frame as i32,
                    statements: statements.remove(&key).unwrap_or_default(),
                });
            }
            if let Some(listing) = listing.as_mut().filter(|_| disassembles) {
                // Constants follow the last instruction.
                let instructions = Routine { bytes: start as u32..end, ..routine.clone() };
                disassemble(&object, &instructions, &mut listing.assembly);
            }
            object.routines.push(routine);
        }
        object.stack_size += frame as usize + FRAME_OVERHEAD;
        for reloc in code.buffer.relocs() {
            let symbol = match &reloc.target {
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                    Symbol::Own(context.func.params.user_named_funcs()[*name].index)
                }
                FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => {
                    Symbol::Library(call.to_string())
                }
                other => return Err(Error::Backend(format!("unexpected reference to {other:?}"))),
            };
            object.fixups.push(Fixup {
                at: start as u32 + reloc.offset,
                symbol,
                addend: reloc.addend,
            });
        }
    }
    for fixup in &mut object.fixups {
        if let Symbol::Own(function) = &mut fixup.symbol {
            *function = starts[*function as usize];
        }
    }
    Ok(object)
}

/// x86-64 code that calls the function right after it, and keeps `r11`. Cranelift probes a large frame
/// with that register before it saves any, even in a function that must keep them all.
fn keep_probe_register() -> [u8; Object::ALIGNMENT] {
    const PUSH_R11: [u8; 2] = [0x41, 0x53];
    const CALL: [u8; 5] = [0xe8, Object::ALIGNMENT as u8 - 7, 0, 0, 0];
    const POP_R11_AND_RETURN: [u8; 3] = [0x41, 0x5b, 0xc3];
    let code = [&PUSH_R11[..], &CALL, &POP_R11_AND_RETURN].concat();
    array::from_fn(|at| code.get(at).copied().unwrap_or(0))
}
