//! Runs a test's program on the interpreter, in whichever form it is.

use std::mem::offset_of;

use ferrocl_abi::launch::{Context, Cursor, SCRATCH_MARGIN};
use ferrocl_ir::interpret::{Argument, Grid, Interpreter};
use ferrocl_ir::{Form, FuncId, Id, Module};
use ferrocl_spmd::Vectorised;
use libtest_mimic::Failed;

use crate::steps::{GROUP_SIZE, Program};

const SINGLE: Grid = Grid { dims: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };

/// What the program leaves in its buffer, for each of a few values of its `i32`.
pub fn of(program: &Program) -> Result<Vec<u8>, Failed> {
    let module = match &program.cut {
        Some(cut) if program.form() == Form::Widened => {
            &Module { functions: cut.functions.clone(), ..program.module.clone() }
        }
        _ => &program.module,
    };
    let contents: Vec<u8> = (0..=u8::MAX).collect();
    let mut interpreter = Interpreter::new(module)?;
    (interpreter.steps, interpreter.sub_group_size) = (10_000_000, 4);
    let mut results = Vec::new();
    for number in [0, 1, 2, 5, 9, -1, -7, i32::MIN] {
        let buffer = interpreter.allocate(&contents)?;
        if let Some(cut) = &program.cut {
            let args = records(&mut interpreter, cut, [buffer, u64::from(number as u32)])?;
            interpreter.run(FuncId::new(0), &SINGLE, &args.map(Argument::Address))?;
        } else {
            let last = FuncId::new(module.functions.len() - 1);
            let size = [if module.functions[last].kernel.is_some() { GROUP_SIZE } else { 1 }, 1, 1];
            let args = [Argument::Address(buffer), Argument::Bytes(number.to_le_bytes().to_vec())];
            interpreter.run(last, &Grid { global: size, local: size, ..SINGLE }, &args)?;
        }
        results.extend_from_slice(interpreter.read(buffer, contents.len() as u64)?);
    }
    Ok(results)
}

/// The context and the scratch memory of a launch of one work-group.
fn records(
    interpreter: &mut Interpreter,
    cut: &Vectorised,
    args: [u64; 2],
) -> Result<[u64; 2], Failed> {
    let mut make = |size: usize, fields: &[(usize, &[u64])]| {
        let mut bytes = vec![0; size];
        for &(offset, words) in fields {
            let field = words.iter().flat_map(|word| word.to_le_bytes());
            bytes.splice(offset..offset + 8 * words.len(), field);
        }
        interpreter.allocate(&bytes)
    };
    let (size, end) = ([GROUP_SIZE, 1, 1], cut.fixed_scratch + GROUP_SIZE * cut.frame_size);
    let args = make(16, &[(0, &args)])?;
    let context = make(
        size_of::<Context>(),
        &[
            (offset_of!(Context, global_size), &size),
            (offset_of!(Context, local_size), &size),
            (offset_of!(Context, enqueued_local_size), &size),
            (offset_of!(Context, num_groups), &[1; 3]),
            (offset_of!(Context, args), &[args]),
            (offset_of!(Context, frames), &[cut.fixed_scratch]),
        ],
    )?;
    Ok([context, make((end + SCRATCH_MARGIN) as usize, &[(offset_of!(Cursor, end), &[1])])?])
}
