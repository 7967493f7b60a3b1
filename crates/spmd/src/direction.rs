//! Finds the dimension in which neighbouring work-items use neighbouring memory.
//!
//! It is needed before a launch is cut into groups, so it is a guess from a kernel's own code as the
//! front end wrote it. Nothing but speed depends on it.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Binary, Cast, Function, Op, Query, Space, Table, Value};
use ferrocl_opt::Loops;

/// How much more an access counts for each loop around it.
const PASSES: f32 = 8.0;

/// The dimension to put lanes along: 0, unless another makes far fewer accesses scattered.
pub fn best_dimension(func: &Function, cfg: &Cfg, loops: &Loops) -> u8 {
    let is_id = |inst: Value, dim: u8| matches!(func[inst].op, Op::WorkItem(Query::GlobalId | Query::LocalId, own) if own == dim);
    let is_used = |dim: &u8| func.insts().any(|inst| is_id(inst, *dim));
    let scattered = |dim: u8| {
        let mut steps: Table<Value, Option<i64>> = func.values.side(Some(0));
        let mut total = 0.0;
        for &block in &cfg.order {
            for &inst in &func[block].insts {
                steps[inst] = if is_id(inst, dim) { Some(1) } else { step(func, &steps, inst) };
                if is_scattered(func, &steps, inst) {
                    total += PASSES.powi(loops.around(block).take(4).count() as i32);
                }
            }
            let goes_on = |to| cfg.position(to) > cfg.position(block);
            for edge in func[block].term.edges().iter().filter(|edge| goes_on(edge.to)) {
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    steps[param] = if steps[param] == Some(0) { steps[arg] } else { steps[param] };
                }
            }
        }
        total
    };
    let others = (1..3).filter(is_used).map(|dim| (dim, scattered(dim)));
    let best = others.min_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|&(_, least)| 2.0 * least < scattered(0)).map_or(0, |(dim, _)| dim)
}

/// What a value is likely to grow by from one work-item to the next.
fn step(func: &Function, steps: &Table<Value, Option<i64>>, value: Value) -> Option<i64> {
    let inst = &func[value];
    let of = |at: usize| steps[inst.args[at]];
    let constant = |at: usize| {
        let arg = inst.args[at];
        func.as_signed(if let Op::Cast(_) = func[arg].op { func[arg].args[0] } else { arg })
    };
    match inst.op {
        _ if inst.args.iter().all(|&arg| steps[arg] == Some(0)) => Some(0),
        Op::Binary(Binary::Add) => of(0)?.checked_add(of(1)?),
        Op::Binary(Binary::Sub) => of(0)?.checked_sub(of(1)?),
        Op::Index(scale) => of(0)?.checked_add(of(1)?.checked_mul(scale)?),
        Op::Binary(Binary::Mul) if of(0) == Some(0) => of(1)?.checked_mul(constant(0)?),
        Op::Binary(Binary::Mul) => of(0)?.checked_mul(constant(1)?),
        Op::Cast(Cast::Trunc | Cast::SExt | Cast::ZExt | Cast::Bits) => of(0),
        // Clamping and wrapping leave most as they were.
        Op::Binary(Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU) => {
            Some(of(0)?.max(of(1)?))
        }
        Op::Binary(Binary::RemS | Binary::RemU) if of(1) == Some(0) => of(0),
        Op::Select => Some(of(1)?.max(of(2)?)),
        _ => None,
    }
}

fn is_scattered(func: &Function, steps: &Table<Value, Option<i64>>, value: Value) -> bool {
    /// Records of this size are still read from the same few cache lines.
    const NEAR: u64 = 32;
    let inst = &func[value];
    matches!(inst.op, Op::Load(_) | Op::Store(_))
        && func.ty(inst.args[0]).scalar.space() != Some(Space::Private)
        && steps[inst.args[0]].is_none_or(|step| step.unsigned_abs() > NEAR)
}
