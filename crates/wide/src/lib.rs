//! The back end for hot kernels: x86-64 with AVX2 or AVX-512, on registers of 256 or 512 bits.
//!
//! It takes the same legal IR as the Cranelift back end and must give the same bits. [`select`] turns
//! it into [`machine`] instructions on virtual registers, mostly by looking them up in the [`table`].
//! regalloc2 assigns real registers, and [`emit`] lays the result out and has it encoded. It does not
//! optimise, beyond choosing instructions well.

mod convention;
mod emit;
mod encode;
mod family;
mod fence;
mod layout;
mod machine;
mod select;
#[rustfmt::skip]
mod table;
mod unpack;

use ferrocl_abi::target::Target;
use ferrocl_codegen::{Error, Listing, Object, disassemble};
use ferrocl_ir::{FuncId, Function, Table};
use regalloc2::{Edit, RegallocOptions};

use crate::emit::Assembler;
use crate::machine::Pool;

/// Builds the encoder's tables, which the first [`compile`] would otherwise spend half a millisecond on.
pub fn prepare() {
    _ = iced_x86::Encoder::new(64);
}

/// Compiles legal functions, of which the first is the kernel. If it `describes` or lists them, the
/// object has its routines.
pub fn compile(
    functions: &Table<FuncId, Function>,
    target: Target,
    describes: bool,
    mut listing: Option<&mut Listing>,
) -> Result<Object, Error> {
    let mut pool = Pool::new(target);
    let selected: Vec<_> = functions
        .values()
        .cloned()
        .map(|mut func| {
            unpack::unpack_through_memory(&mut func);
            fence::fence_loops(&mut func, target);
            select::select(&func, target, &mut pool)
        })
        .collect();
    let mut assembler = Assembler::new(&pool, target);
    let registers = machine::registers(target);
    let describes = describes || listing.is_some();
    for (code, func) in selected.iter().zip(functions.values()) {
        let allocation = regalloc2::run(code, &registers, &RegallocOptions::default());
        let allocation = allocation.map_err(|error| Error::Backend(error.to_string()))?;
        assembler.function(code, &allocation, describes.then_some(&func.name))?;
        if let Some(listing) = &mut listing {
            let spills = allocation.edits.iter().filter(|(_, Edit::Move { to, .. })| to.is_stack());
            listing.spills.extend(spills.map(|(point, _)| code.groups[point.inst().index()].loc));
        }
    }
    let object = assembler.finish();
    if let Some(Listing { assembly: text, .. }) = listing {
        object.routines.iter().for_each(|routine| disassemble(&object, routine, text));
    }
    Ok(object)
}
