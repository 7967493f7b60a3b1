//! Keeps the mark of streaming only on stores of whole registers, and only where they are aligned, as
//! the instructions demand.

use ferrocl_abi::target::Target;
use ferrocl_ir::{Binary, Builder, Cond, Function, Mem, Op, Type};
use ferrocl_opt::{if_else, rewrite};

pub(super) fn guard_streams(func: &mut Function, target: Target) {
    let is_marked = |op| matches!(op, Op::Store(mem) | Op::Scatter(_, mem) if mem.streaming);
    if !func.insts().any(|inst| is_marked(func[inst].op)) {
        return;
    }
    let size = target.register_bytes;
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        if let Op::Store(mem) | Op::Scatter(_, mem) = &mut b.func[value].op {
            mem.streaming = false;
        }
        let (Op::Store(mem), &[at, data]) = (inst.op, &inst.args[..]) else { return None };
        let (ty, usual) = (b.ty(data), b.func[value].op);
        let fills = ty.scalar.bits() >= 32 && ty.bytes().is_multiple_of(size.into());
        (mem.streaming && fills && target.streams()).then(|| {
            let address = b.bits(at, Type::I64);
            let offset = b.binary_imm(Binary::And, address, (size - 1).into());
            let is_aligned = b.cmp_imm(Cond::Eq, offset, 0);
            let store = |op| move |b: &mut Builder<'_>| b.emit(op, Type::VOID, &[at, data]);
            if_else(b, is_aligned, true, store(Op::Store(Mem { align: size, ..mem })), store(usual))
        })
    });
}
