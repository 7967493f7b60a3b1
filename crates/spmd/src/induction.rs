//! Splits pointers and 64-bit indices that step through a loop into their start and their progress.
//!
//! The start often differs between lanes while the progress does not. Kept apart, they still show
//! that the lanes are consecutive, or at least give a gather a common base.

use ferrocl_ir::{Binary, Builder, Function, Op, Terminator, Type, Value};
use ferrocl_opt::add_preheaders;

pub(crate) fn split_inductions(func: &mut Function) {
    let (cfg, loops) = add_preheaders(func);
    // Outer loops first, so that an inner loop's start is already split.
    for (index, found) in loops.list.iter().enumerate().rev() {
        let preheader = loops.preheader(&cfg, index);
        let Some(latch) = loops.latches(&cfg, index).next() else { continue };
        let Some(back) = func[latch].term.edges().iter().position(|e| e.to == found.header) else {
            continue;
        };
        for position in 0..func[found.header].params.len() {
            let param = func[found.header].params[position];
            let start = func[preheader].term.edges()[0].args[position];
            let next = func[latch].term.edges()[back].args[position];
            let Some((step, scale)) = step_of(func, param, next) else { continue };
            if func.is_floating(start) {
                continue;
            }

            let progress = func.add_value(Op::Param, Type::I64, &[], func[next].loc);
            func[found.header].params[position] = progress;
            func[found.header].insts.insert(0, param);
            let whole =
                if func.ty(param) == Type::I64 { Op::Binary(Binary::Add) } else { Op::Index(1) };
            (func[param].op, func[param].args) = (whole, [start, progress].into_iter().collect());

            let mut b = Builder::new(func, latch);
            b.loc = b.func[next].loc;
            let bytes = if scale == 1 { step } else { b.binary_imm(Binary::Mul, step, scale) };
            let (further, zero) = (b.binary(Binary::Add, progress, bytes), b.int(Type::I64, 0));
            func[latch].term.edges_mut()[back].args[position] = further;
            if let Terminator::Jump(edge) = &mut func[preheader].term {
                edge.args[position] = zero;
            }
        }
    }
}

/// The `i64` and the factor by which `next` is past `param`.
fn step_of(func: &Function, param: Value, next: Value) -> Option<(Value, i64)> {
    match (func[next].op, &func[next].args[..]) {
        (Op::Index(scale), &[base, step]) if base == param => Some((step, scale)),
        (Op::Binary(Binary::Add), &[a, b])
            if func.ty(param) == Type::I64 && (a == param) != (b == param) =>
        {
            Some((if a == param { b } else { a }, 1))
        }
        _ => None,
    }
}
