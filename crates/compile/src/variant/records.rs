//! Keeps a debugger's view of the variables on the work-item that is running.

use ferrocl_abi::service::FIRST_OF_RECORDS;
use ferrocl_ir::{Builder, Function, Host, Id, Loc, Op, Space, Type, Value};
use ferrocl_opt::rewrite;

/// Turns each `Describe` into the service that stands for it. Other work-items run at a barrier or
/// a yield, so all the function's records are named again after each.
pub(super) fn name_records(func: &mut Function) {
    let record_of = |func: &Function, inst: Value| {
        let is_describe = func[inst].op == Op::Host(Host::Describe);
        let args = is_describe.then(|| &func[inst].args)?;
        match (func[args[0]].op, func[args[1]].op) {
            (Op::Global(description), Op::Slot(slot)) => {
                Some((description, slot, func[inst].loc.file))
            }
            _ => None,
        }
    };
    let mut records: Vec<_> = func.insts().filter_map(|inst| record_of(func, inst)).collect();
    records.sort_unstable();
    records.dedup();
    let name = |b: &mut Builder<'_>, (description, slot, _)| {
        let number = b.int(Type::I64, FIRST_OF_RECORDS as i64 + Id::index(description) as i64);
        let (record, size) =
            (b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]), b.int(Type::I64, 0));
        b.emit(Op::Host(Host::Service), Type::I32, &[number, record, size])
    };
    rewrite(func, |b, value| {
        if !matches!(b.func[value].op, Op::Barrier | Op::Yield) {
            return record_of(b.func, value).map(|record| name(b, record));
        }
        b.func[b.block].insts.push(value);
        for &record in &records {
            // The file tells copies of a function apart, and with no line there is nothing to step to.
            b.loc = Loc { file: record.2, ..Loc::default() };
            name(b, record);
        }
        Some(value)
    });
}
