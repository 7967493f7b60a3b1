//! Whether a kernel may reach memory that none of its arguments names.

use ferrocl_ir::{Cast, FuncId, Function, Op, Space, Table, Type, Value};

/// Whether the functions may follow an address that came as data, as they can with shared virtual
/// memory. Nothing is known of the size of what it points into.
pub fn follows_foreign_pointers(functions: &Table<FuncId, Function>) -> bool {
    let (mut loads_own, mut copies_in) = (false, false);
    for func in functions.values() {
        for inst in func.insts().map(|inst| &func[inst]) {
            let is_private =
                |operand: usize| func.ty(inst.args[operand]) == Type::ptr(Space::Private);
            let is_far = matches!(inst.ty.scalar.space(), Some(Space::Global | Space::Generic));
            match inst.op {
                Op::Load(_) if is_far && is_private(0) => loads_own = true,
                Op::Load(_) if is_far => return true,
                Op::Cast(Cast::Bits) if is_far && !is_from_pointer(func, inst.args[0], 6) => {
                    return true;
                }
                Op::Copy(..) => copies_in |= !is_private(1),
                _ => {}
            }
        }
    }
    loads_own && copies_in
}

fn is_from_pointer(func: &Function, value: Value, depth: u32) -> bool {
    let inst = &func[value];
    let passes_on = depth > 0 && inst.op.is_lanewise();
    inst.ty.scalar.space().is_some()
        || (passes_on && inst.args.iter().any(|&arg| is_from_pointer(func, arg, depth - 1)))
}
