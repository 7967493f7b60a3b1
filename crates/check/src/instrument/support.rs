//! Adds the functions of `support.cl` to a kernel's.

use clc_frontend::{Define, NoIncludes, Options};
use ferrocl_abi::service::FIRST_OF_CHECKS;
use ferrocl_ir::{
    Block, Builder, FuncId, Function, Host, Id, Linkage, Loc, Op, Space, Terminator, Type, Value,
};

use super::Functions;
use crate::layout::{self, Alarm, Field, Header, State};

/// A function of `support.cl`, as it is called.
#[derive(Clone, Copy)]
pub(super) struct Helper(FuncId, Type);

pub(super) struct Support {
    pub(super) alarm: Helper,
    pub(super) refuse: Helper,
    pub(super) find: Helper,
    pub(super) find_near: Helper,
    pub(super) conflict: Helper,
    pub(super) start_group: Helper,
    pub(super) check_image: Helper,
    pub(super) herald_copy: Helper,
    pub(super) herald_passes: Helper,
    pub(super) herald_life: Helper,
    pub(super) marked_like: Helper,
    pub(super) herald_packets: Helper,
    pub(super) note_packets: Helper,
    pub(super) check_packet: Helper,
    pub(super) check_index: Helper,
    pub(super) note_copy: Helper,
    pub(super) end_copies: Helper,
    pub(super) is_shared: Helper,
    pub(super) note_atomic: Helper,
    pub(super) note_read: Helper,
    pub(super) note_alias: Helper,
    pub(super) before_write: Helper,
    pub(super) before_unread_write: Helper,
    pub(super) after_write: Helper,
}

/// What else than a group's barriers the order of accesses depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Ordering {
    /// The size of a sub-group, if stamps count its barriers.
    pub(super) stepping: Option<u16>,
    /// As in the [`crate::Plan`].
    pub(super) has_long_copies: bool,
}

impl Support {
    /// The functions that follow accesses take shadows in one space.
    pub(super) fn append_to(
        functions: &mut Functions,
        ordering: Ordering,
        shadows: Space,
    ) -> Support {
        let first = functions.len();
        for mut func in compile(ordering, shadows).values().cloned() {
            for inst in func.values.values_mut() {
                inst.loc = Loc::default();
                if let Op::Call(callee) = &mut inst.op {
                    *callee = FuncId::new(first + callee.index());
                }
            }
            if func.linkage == Linkage::Import {
                define_serve(&mut func);
            }
            ferrocl_opt::resolve_unset(&mut func);
            func.linkage = Linkage::Internal;
            functions.push(func);
        }
        let named = |name: &str| {
            let found = functions.iter().skip(first).find(|(_, func)| func.name == name);
            found.map(|(id, func)| Helper(id, func.result)).expect("support.cl defines it")
        };
        Support {
            alarm: named("__alarm"),
            refuse: named("__refuse"),
            find: named("__find"),
            find_near: named("__find_near"),
            conflict: named("__conflict"),
            start_group: named("__start_group"),
            check_image: named("__check_image"),
            herald_copy: named("__herald_copy"),
            herald_passes: named("__herald_passes"),
            herald_life: named("__herald_life"),
            marked_like: named("__marked_like"),
            herald_packets: named("__herald_packets"),
            note_packets: named("__note_packets"),
            check_packet: named("__check_packet"),
            check_index: named("__check_index"),
            note_copy: named("__note_copy"),
            end_copies: named("__end_copies"),
            is_shared: named("__is_shared"),
            note_atomic: named("__note_atomic"),
            note_alias: named("__note_alias"),
            note_read: named("__note_read"),
            before_write: named("__before_write"),
            before_unread_write: named("__before_unread_write"),
            after_write: named("__after_write"),
        }
    }

    /// Emits a call of the driver with an `i32` object, an `i64` offset and an `i64` detail.
    pub(super) fn raise(&self, b: &mut Builder<'_>, alarm: Alarm, site: u32, facts: [Value; 3]) {
        let (alarm, site) = (b.int(Type::I32, alarm as i64), b.int(Type::I32, site.into()));
        self.alarm.call(b, &[alarm, site, facts[0], facts[1], facts[2]]);
    }
}

impl Helper {
    pub(super) fn call(self, b: &mut Builder<'_>, args: &[Value]) -> Value {
        b.emit(Op::Call(self.0), self.1, args)
    }
}

fn compile(Ordering { stepping, has_long_copies }: Ordering, shadows: Space) -> Functions {
    let (in_step, step_mask) = stepping.map_or((1, 0), |size| (size, layout::STEP_MASK));
    let constants = [
        ("ACQUIRED", State::Acquired as u64),
        ("ADDRESSES", Header::Addresses as u64),
        ("ADDRESS_BITS", layout::ADDRESS_BITS.into()),
        ("ADDRESS_COUNT", Header::AddressCount as u64),
        ("ALARM_ACCESS", Alarm::Access as u64),
        ("ALARM_ALIAS", Alarm::Alias as u64),
        ("ALARM_COPY", Alarm::Copy as u64),
        ("ALARM_IMAGE", Alarm::Image as u64),
        ("ALARM_INDEX", Alarm::Index as u64),
        ("ALARM_PACKET", Alarm::Packet as u64),
        ("ALARM_PACKET_SIZE", Alarm::PacketSize as u64),
        ("ALARM_RACE", Alarm::Race as u64),
        ("ALARM_UNAWAITED", Alarm::Unawaited as u64),
        ("ALIGNMENT", ferrocl_abi::limits::ALIGNMENT),
        ("ATOMIC", layout::ATOMIC),
        ("COPY_SITE", State::CopySite as u64),
        ("COPY_SUM", State::CopySum as u64),
        ("EPOCH_SHIFT", layout::EPOCH_SHIFT.into()),
        ("HEADER_WORDS", layout::HEADER_WORDS as u64),
        ("ITEM", 1 << layout::ITEM_SHIFT),
        ("LOCAL_MARKS", Header::LocalMarks as u64),
        ("LONG_COPIES", has_long_copies.into()),
        ("MIDDLE", layout::MIDDLE),
        ("NEAREST", u64::from(in_step) << layout::ITEM_SHIFT),
        ("OBJECT_WORDS", layout::OBJECT_WORDS as u64),
        ("OPEN_PACKETS", Header::OpenPackets as u64),
        ("PLANES", layout::PLANES),
        ("READABLE", Field::Readable as u64),
        ("RECORD_WORDS", layout::RECORD_WORDS as u64),
        ("SHARED", layout::SHARED),
        ("STATE_BYTES", layout::STATE_BYTES),
        ("STEP_MASK", step_mask),
        ("TRUSTED", layout::TRUSTED.into()),
        ("UNAWAITED", State::Unawaited as u64),
        ("WAITED", State::Waited as u64),
        ("WILD", layout::WILD.into()),
    ];
    let mut options = Options::library();
    let define = |(name, value): (&str, u64)| Define::Set(name.into(), format!("{value}ul"));
    options.defines.extend(constants.map(define));
    options.defines.push(Define::Set("CELL".into(), format!("{} ulong", shadows.name())));
    let source = include_bytes!("support.cl");
    let output = clc_frontend::compile(source, "support.cl", &options, &NoIncludes);
    output.module.unwrap_or_else(|| panic!("{}", output.log)).functions
}

/// OpenCL C has no word for a service.
fn define_serve(func: &mut Function) {
    let record = func.params()[0];
    let mut b = Builder::new(func, Block::ENTRY);
    let number = b.int(Type::I64, FIRST_OF_CHECKS as i64);
    let size = b.int(Type::I64, 8 * layout::RECORD_WORDS as i64);
    b.emit(Op::Host(Host::Service), Type::I32, &[number, record, size]);
    b.terminate(Terminator::Return(None));
}
