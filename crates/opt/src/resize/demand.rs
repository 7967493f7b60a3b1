//! How many of each vector's low bits can make a difference.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Binary, Cast, Function, Inst, Op, Table, Unary, Value};

/// Starts from none, and grows until each use has what it needs.
pub(super) fn demanded_bits(func: &Function, cfg: &Cfg) -> Table<Value, u32> {
    let mut demanded = func.values.side(0);
    let mut sources: Table<Value, Vec<Value>> = func.values.side(Vec::new());
    let mut work = Vec::new();
    for data in cfg.order.iter().map(|&block| &func[block]) {
        for edge in data.term.edges() {
            let passed = func[edge.to].params.iter().zip(&edge.args);
            passed.for_each(|(&param, &arg)| sources[param].push(arg));
        }
        work.extend(&data.insts);
    }
    while let Some(user) = work.pop() {
        let (inst, own) = (&func[user], demanded[user]);
        let operands = inst.args.iter().enumerate();
        let operands = operands.map(|(at, &arg)| (arg, of_operand(func, inst, at, own)));
        for (used, bits) in operands.chain(sources[user].iter().map(|&arg| (arg, own))) {
            let (ty, before) = (func.ty(used), demanded[used]);
            if ty.is_vector() && bits.min(ty.scalar.bits()) > before {
                demanded[used] = bits.min(ty.scalar.bits());
                work.push(used);
            }
        }
    }
    demanded
}

/// The low bits of an operand that so many low bits of the result follow from.
fn of_operand(func: &Function, inst: &Inst, index: usize, own: u32) -> u32 {
    const ALL: u32 = u32::MAX;
    let constant = inst.args.get(1).and_then(|&second| func.as_const(second));
    let count = constant.map(|count| (count % u64::from(inst.ty.scalar.bits().max(1))) as u32);
    match (inst.op, count) {
        _ if !inst.ty.is_vector() || !inst.ty.scalar.is_int() => ALL,
        (Op::Binary(Binary::And), _) => {
            own.min(constant.map_or(ALL, |kept| u64::BITS - kept.leading_zeros()))
        }
        (Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Or | Binary::Xor), _) => own,
        (Op::Unary(Unary::Not) | Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt), _) => own,
        (Op::Select, _) if index > 0 => own,
        (Op::Binary(Binary::Shl), Some(count)) => own.saturating_sub(count),
        (Op::Binary(Binary::ShrS | Binary::ShrU), Some(count)) => own + count,
        _ => ALL,
    }
}
