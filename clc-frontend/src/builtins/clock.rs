//! The functions of `cl_khr_kernel_clock`. All scopes read the one clock of the driver.

use ferrocl_abi::service;
use ferrocl_ir::{Host, Op, SlotData, Space, Type, Value};

use super::call::Call;
use super::overload::{Builtin, SIZE};
use super::{Number, Ty};

pub(super) fn find(name: &str) -> Option<Builtin> {
    let rest = name.strip_prefix("clock_read_")?;
    let (scope, result) = match rest.strip_prefix("hilo_") {
        Some(scope) => (scope, Ty::Number(Number::UInt, 2)),
        None => (rest, Ty::Number(Number::ULong, 1)),
    };
    let feature = match scope {
        "device" => "__opencl_c_kernel_clock_scope_device",
        "work_group" => "__opencl_c_kernel_clock_scope_work_group",
        "sub_group" => "__opencl_c_kernel_clock_scope_sub_group",
        _ => return None,
    };
    Some(Builtin::fixed(&[&[SIZE]], read).returning(result).needs(feature))
}

fn read(c: &mut Call) -> Value {
    let slot = c.func.slots.push(SlotData { size: 8, align: 8 });
    let record = c.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
    let [number, size] = [service::CLOCK as i64, 8].map(|word| c.int(Type::I64, word));
    c.emit(Op::Host(Host::Service), Type::I32, &[number, record, size]);
    let (ticks, ty) = (c.load(Type::I64, record), c.result.ir());
    c.bits(ticks, ty)
}
