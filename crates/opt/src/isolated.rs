//! Finds the functions that only compute.

use ferrocl_ir::{FuncId, Function, Op, Space, Table, Type, Value};

use crate::root;

/// For each function, whether its result depends on its arguments alone and it touches no memory but
/// its own and constants. Each function comes after those that it calls.
pub fn find_isolated(functions: &Table<FuncId, Function>) -> Table<FuncId, bool> {
    let mut isolated = functions.side(false);
    for (id, func) in functions.iter() {
        let is_own = |&pointer: &Value| {
            func.ty(pointer) == Type::ptr(Space::Constant)
                || matches!(func[root(func, pointer)].op, Op::Slot(_))
        };
        isolated[id] = func.insts().map(|inst| &func[inst]).all(|inst| match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Zero(..) => is_own(&inst.args[0]),
            Op::Copy(..) => inst.args.iter().all(is_own),
            Op::Call(callee) => isolated[callee],
            Op::WorkItem(..) => false,
            op => op.is_pure(),
        });
    }
    isolated
}
