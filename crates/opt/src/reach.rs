//! Whether a kernel may reach memory that none of its arguments names.

use ferrocl_ir::{Cast, FuncId, Function, Op, Space, Table, Value};

/// Whether the functions may follow an address that came as data or as a number, as they can with
/// shared virtual memory. Nothing is known of the size of what it points into.
pub fn follows_foreign_pointers(functions: &Table<FuncId, Function>) -> bool {
    functions.values().any(|func| {
        let is_far = |value: Value| {
            let space = func.ty(value).scalar.space();
            matches!(space, Some(Space::Global | Space::Constant | Space::Generic))
        };
        let is_number = |value: Value| is_far(value) && func.as_const(value).is_some_and(|n| n > 0);
        let makes_one = |value: Value| {
            let inst = &func[value];
            let is_unknown = match inst.op {
                Op::Load(_) => true,
                Op::Cast(Cast::Bits) => func.ty(inst.args[0]).scalar.space().is_none(),
                Op::Index(_) => func.is_floating(inst.args[0]),
                _ => false,
            };
            (is_unknown && is_far(value)) || inst.args.iter().copied().any(is_number)
        };
        func.insts().any(makes_one)
            || func.blocks.values().flat_map(|block| block.term.uses()).any(is_number)
    })
}
