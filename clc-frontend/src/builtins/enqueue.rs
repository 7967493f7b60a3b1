//! The functions of device-side enqueue that take no block. All but `ndrange_ND` are calls to the
//! driver, as [`ferrocl_abi::enqueue`] says.

use ferrocl_abi::enqueue::Call as Request;
use ferrocl_ir::{Cond, Host, Op, Scalar, SlotData, Space, Type, Value};
use smallvec::SmallVec;

use super::Ty;
use super::call::Call;
use super::overload::{BOOL, Builtin, Form, INT, SIZE, Slot, UINT, VOID};

const QUEUE: Slot = Slot::Fixed(Ty::Queue);
const EVENT: Slot = Slot::Fixed(Ty::ClkEvent);
const RANGE: Slot = Slot::Fixed(Ty::NdRange);
const EVENTS: Slot = Slot::To(&EVENT, &[Space::Generic]);
const SIZES: Slot = Slot::To(&SIZE, &[Space::Generic, Space::Constant]);

const OF_SIZES: &[Form] = &[&[RANGE, SIZE], &[RANGE, SIZE, SIZE], &[RANGE, SIZE, SIZE, SIZE]];
const OF_ARRAYS: &[Form] =
    &[&[RANGE, SIZES], &[RANGE, SIZES, SIZES], &[RANGE, SIZES, SIZES, SIZES]];

// The lanes of an `ndrange_t` at which its parts start.
const OFFSET: usize = 1;
const GLOBAL: usize = 4;
const LOCAL: usize = 7;

pub(super) fn find(name: &str) -> Option<Builtin> {
    let builtin = match name {
        "ndrange_1D" => Builtin::fixed(OF_SIZES, |c| range(c, 1)),
        "ndrange_2D" => Builtin::fixed(OF_ARRAYS, |c| range(c, 2)),
        "ndrange_3D" => Builtin::fixed(OF_ARRAYS, |c| range(c, 3)),
        "get_default_queue" => Builtin::fixed(&[&[QUEUE]], |c| ask(c, Request::DefaultQueue)),
        "enqueue_marker" => {
            Builtin::fixed(&[&[INT, QUEUE, UINT, EVENTS, EVENTS]], |c| ask(c, Request::Marker))
        }
        "create_user_event" => Builtin::fixed(&[&[EVENT]], |c| ask(c, Request::CreateUserEvent)),
        "set_user_event_status" => {
            Builtin::fixed(&[&[VOID, EVENT, INT]], |c| ask(c, Request::SetUserEventStatus))
        }
        "retain_event" => Builtin::fixed(&[&[VOID, EVENT]], |c| ask(c, Request::RetainEvent)),
        "release_event" => Builtin::fixed(&[&[VOID, EVENT]], |c| ask(c, Request::ReleaseEvent)),
        "is_valid_event" => Builtin::fixed(&[&[BOOL, EVENT]], |c| ask(c, Request::IsValidEvent)),
        "capture_event_profiling_info" => {
            Builtin::fixed(&[&[VOID, EVENT, INT, Slot::To(&VOID, &[Space::Global])]], |c| {
                ask(c, Request::CaptureProfiling)
            })
        }
        _ => return None,
    };
    Some(builtin.since(200).needs("__opencl_c_device_enqueue"))
}

/// Passes the arguments to the driver, one word each, and gives its answer as the call's result.
fn ask(c: &mut Call, request: Request) -> Value {
    let size = 8 * c.args.len() as u64;
    let slot = c.func.slots.push(SlotData { size: size.max(8), align: 8 });
    let record = c.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
    for (index, (&arg, &param)) in c.args.iter().zip(c.params).enumerate() {
        let word = match param {
            Ty::Number(number, _) => c.resize(arg, Scalar::I64, number.is_signed()),
            _ => arg,
        };
        let place = c.offset(record, 8 * index as i64);
        c.store(place, word);
    }
    let [number, size] = [request.number(), size].map(|value| c.int(Type::I64, value as i64));
    let answer = c.emit(Op::Host(Host::Service), Type::I32, &[number, record, size]);
    match c.result {
        Ty::BOOL => c.cmp_imm(Cond::Eq, answer, 1),
        Ty::Queue | Ty::ClkEvent => c.resize(answer, Scalar::I64, true),
        _ => answer,
    }
}

fn range(c: &mut Call, dims: usize) -> Value {
    let mut lanes: SmallVec<[Value; 16]> =
        SmallVec::from_elem(c.int(Type::I64, 0), c.result.ir().lanes.into());
    lanes[0] = c.int(Type::I64, dims as i64);
    let parts: &[usize] =
        if c.args.len() == 3 { &[OFFSET, GLOBAL, LOCAL] } else { &[GLOBAL, LOCAL] };
    for (&arg, &first) in c.args.iter().zip(parts) {
        for dim in 0..dims {
            lanes[first + dim] = if dims == 1 {
                arg
            } else {
                let place = c.offset(arg, 8 * dim as i64);
                c.load(Type::I64, place)
            };
        }
    }
    c.build(&lanes)
}
