//! Vector loads and stores, and copies between global and local memory.

use ferrocl_ir::{Mem, Op, Promise, Scalar, Space, Type, Unary, Value};

use super::call::Call;
use super::overload::Slot::{self, Each, Element, Fixed, Gen, To};
use super::overload::{Builtin, Form, INT, READABLE, SIZE, VOID, WRITABLE};
use super::types::{padded, strip_lanes};
use super::{Number, Ty, convert};

const EVENT: Slot = Fixed(Ty::Event);
const HALF: Slot = Fixed(Ty::Number(Number::Half, 1));
const GLOBAL: Slot = To(&Gen, &[Space::Global]);
const LOCAL: Slot = To(&Gen, &[Space::Local]);

pub(super) fn find(name: &str) -> Option<Builtin> {
    const COPY: &[Form] =
        &[&[EVENT, LOCAL, GLOBAL, SIZE, EVENT], &[EVENT, GLOBAL, LOCAL, SIZE, EVENT]];
    const STRIDED: &[Form] =
        &[&[EVENT, LOCAL, GLOBAL, SIZE, SIZE, EVENT], &[EVENT, GLOBAL, LOCAL, SIZE, SIZE, EVENT]];
    let any = &Number::ELEMENTS;
    Some(match name {
        "async_work_group_copy" => Builtin::generic(any, COPY, copy),
        "async_work_group_strided_copy" => Builtin::generic(any, STRIDED, copy),
        "wait_group_events" => {
            const FORMS: &[Form] = &[&[VOID, INT, To(&EVENT, WRITABLE)]];
            Builtin::fixed(FORMS, |c| {
                c.promise(Promise::Events, c.args);
                c.emit(Op::Barrier, Type::VOID, &[])
            })
        }
        "prefetch" => Builtin::generic(any, &[&[VOID, GLOBAL, SIZE]], |c| c.nothing()),
        _ => {
            let access = Access::parse(name)?;
            let (elements, forms): (&[Number], &[Form]) = match (access.stores, access.half) {
                (false, false) => (any, &[&[Gen, SIZE, To(&Element, READABLE)]]),
                (true, false) => (any, &[&[VOID, Gen, SIZE, To(&Element, WRITABLE)]]),
                (false, true) => {
                    (&[Number::Float], &[&[Each(Number::Float), SIZE, To(&HALF, READABLE)]])
                }
                (true, true) => {
                    (&[Number::Double, Number::Float], &[&[VOID, Gen, SIZE, To(&HALF, WRITABLE)]])
                }
            };
            Builtin::generic(elements, forms, load_or_store).widths(&[access.lanes])
        }
    })
}

/// What the name of a `vload` or `vstore` function says.
struct Access {
    stores: bool,
    /// Whether memory holds `half`s.
    half: bool,
    lanes: u16,
    /// The elements from one offset to the next.
    stride: u16,
    /// How values are rounded to `half`.
    rounding: Unary,
}

impl Access {
    fn parse(name: &str) -> Option<Access> {
        let stores = name.starts_with("vstore");
        let rest = name.strip_prefix(if stores { "vstore" } else { "vload" })?;
        let aligned = rest.strip_prefix("a_half");
        let half = aligned.or_else(|| rest.strip_prefix("_half"));
        let (lanes, suffix) = strip_lanes(half.unwrap_or(rest));
        let half = half.is_some();
        let rounding = match suffix {
            "" => Unary::Nearest,
            _ => convert::rounding(suffix).filter(|_| stores && half)?,
        };
        let stride = if aligned.is_some() { padded(lanes) } else { lanes };
        (half || lanes > 1).then_some(Access { stores, half, lanes, stride, rounding })
    }
}

fn load_or_store(c: &mut Call) -> Value {
    let access = Access::parse(c.name).expect("the name was parsed when the call was resolved");
    let at = usize::from(access.stores);
    let (offset, pointer) = (c.args[at], c.args[at + 1]);
    let in_registers = if access.stores { c.params[0].ir() } else { c.result.ir() };
    let in_memory = if access.half { in_registers.of(Scalar::F16) } else { in_registers };
    let address = c.index(pointer, offset, in_memory.times(access.stride).bytes() as i64);
    let mem = Mem::aligned(in_memory.scalar.bytes() as u16);
    if access.stores {
        let [mut data] = c.take();
        if access.half {
            data = convert::to_half(c, data, access.rounding);
        }
        c.emit(Op::Store(mem), Type::VOID, &[address, data])
    } else {
        let data = c.emit(Op::Load(mem), in_memory, &[address]);
        if access.half { c.unless_half(data) } else { data }
    }
}

/// The group copies at once and together, so only checks look at the event.
fn copy(c: &mut Call) -> Value {
    let [to, from, count] = c.take();
    let stride = if c.args.len() == 5 { c.args[3] } else { c.int(Type::I64, 1) };
    let (element, lanes) = c.params[0].shape().expect("the forms take pointers to numbers");
    let size = Type::new(element.scalar(), padded(lanes)).bytes();
    let space = if c.ty(to) == Type::ptr(Space::Local) { "local" } else { "global" };
    let event = c.promise(Promise::Awaited, &c.args[c.args.len() - 1..]);
    c.library(&format!("__copy_to_{space}_{size}"), Type::VOID, &[to, from, count, stride]);
    event
}
