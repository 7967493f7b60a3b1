//! `printf`, whose arguments are packed as [`ferrocl_abi::printf`] says.

use ferrocl_abi::printf::{Class, Header};
use ferrocl_ir::{Host, Op, SlotData, Space, Type, Value};

use super::call::Call;
use super::overload::{Builtin, Signature};
use super::{Number, Pointee, Pointer, Ty};

pub(super) fn find(name: &str) -> Option<Builtin> {
    (name == "printf").then(|| Builtin::computed(signature, printf))
}

fn signature(_: &str, args: &[Ty]) -> Option<Signature> {
    let format = Ty::Pointer(Pointer {
        space: Space::Constant,
        pointee: Pointee::Number(Number::Char, 1),
        is_const: true,
        is_volatile: false,
    });
    let promoted = args.iter().skip(1).map(|&arg| match arg {
        Ty::Number(number, 1) if number.is_float() => Some(Ty::Number(Number::Double, 1)),
        Ty::Number(number, 1) if number.bits() < 32 => Some(Ty::INT),
        Ty::Number(..) | Ty::Pointer(_) => Some(arg),
        _ => None,
    });
    Some((Ty::INT, std::iter::once(Some(format)).chain(promoted).collect::<Option<_>>()?))
}

fn printf(c: &mut Call) -> Value {
    let format = c.args[0];
    let values: Vec<Value> = c.args[1..].iter().map(|&arg| c.unless_half(arg)).collect();
    let packed_size = |ty: Type| 8 + ty.bytes().next_multiple_of(8);
    let size: u64 = values.iter().map(|&value| packed_size(c.ty(value))).sum();
    let slot = c.func.slots.push(SlotData { size: size.max(8), align: 8 });
    let start = c.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
    let mut offset = 0;
    for value in values {
        let ty = c.ty(value);
        let class = match ty.scalar {
            scalar if scalar.is_float() => Class::Float,
            scalar if scalar.is_int() => Class::Integer,
            _ => Class::Pointer,
        };
        let header = Header { class, size: ty.scalar.bytes() as u8, lanes: ty.lanes as u8 };
        let header = c.int(Type::I64, header.to_word() as i64);
        for (at, part) in [(offset, header), (offset + 8, value)] {
            let place = c.offset(start, at);
            c.store(place, part);
        }
        offset += packed_size(ty) as i64;
    }
    let size = c.int(Type::I64, offset);
    c.emit(Op::Host(Host::Printf), Type::I32, &[format, start, size])
}
