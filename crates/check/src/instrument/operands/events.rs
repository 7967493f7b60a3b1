//! Checks asynchronous copies, and the lists of events that a kernel waits for or enqueues with.

use std::mem::offset_of;

use ferrocl_abi::enqueue::{Call, Enqueue, Events};
use ferrocl_ir::{Binary, Builder, Cast, Cond, Mem, Op, Scalar, Space, Type, Value};

use super::Checker;
use crate::instrument::{hash, when};
use crate::layout::Alarm;
use crate::plan::Action;

impl Checker<'_> {
    pub(super) fn copy(&mut self, b: &mut Builder<'_>, args: &[Value]) {
        let none = b.int(Type::I64, 0);
        let event = self.event.take().unwrap_or(none);
        self.announce(b, args, [event, none]);
    }

    pub(super) fn wait(&mut self, b: &mut Builder<'_>, count: Value, list: Value) {
        let (count, none) = (b.cast(Cast::SExt, count, Scalar::I64), b.int(Type::I64, 0));
        let [index, events] = read_events(b, count, list, false);
        let (has_any, are_zeros) = (b.cmp_imm(Cond::Ne, index, 0), b.cmp_imm(Cond::Eq, events, 0));
        let is_idle = b.binary(Binary::And, has_any, are_zeros);
        self.raise_if(b, is_idle, Alarm::Wait, Action::Call);
        self.announce(b, &[events], [none, events]);
    }

    /// Announces a copy or a wait, with a hash of its arguments, and the events that begin and end.
    fn announce(&mut self, b: &mut Builder<'_>, args: &[Value], [begun, ended]: [Value; 2]) {
        let (hash, site) = (hash(b, args), self.site(b, Action::Call));
        self.support.herald_copy.call(b, &[hash, site, begun, ended]);
    }
}

/// Before a service that enqueues, reads the events that the driver will use, so that those accesses
/// are checked. A wait list that cannot be read is taken away, and the driver refuses the command.
pub(super) fn touch_events(b: &mut Builder<'_>, number: Value, record: Value) {
    let start = match b.func.as_const(number).and_then(Call::from_number) {
        Some(Call::Enqueue) => offset_of!(Enqueue, events),
        Some(Call::Marker) => size_of::<u64>(),
        _ => return,
    };
    let words =
        [offset_of!(Events, wait_count), offset_of!(Events, waits), offset_of!(Events, result)];
    let [count, waits, result] = words.map(|word| b.offset(record, (start + word) as i64));
    let unless_null = |b: &mut Builder<'_>, word: Value, body: &dyn Fn(&mut Builder<'_>, Value)| {
        let address = b.load(Type::I64, word);
        let is_given = b.cmp_imm(Cond::Ne, address, 0);
        when(b, is_given, false, |b| {
            let pointer = b.bits(address, Type::ptr(Space::Generic));
            body(b, pointer);
        });
    };
    unless_null(b, waits, &|b, list| {
        let (count, none) = (b.load(Type::I64, count), b.int(Type::I64, 0));
        let [read, _] = read_events(b, count, list, true);
        let is_short = b.cmp(Cond::LtS, read, count);
        when(b, is_short, true, |b| b.store(waits, none));
    });
    unless_null(b, result, &|b, place| {
        b.emit(Op::Load(Mem { volatile: true, ..Mem::aligned(8) }), Type::I64, &[place]);
    });
}

/// Gives how many events of a list it has read, and all their bits. A read that is refused gives 0.
fn read_events(b: &mut Builder<'_>, count: Value, list: Value, stops_at_zero: bool) -> [Value; 2] {
    let [head, body, latch, end] = [(); 4].map(|()| b.func.add_block());
    let [index, events] = [(); 2].map(|()| b.func.add_param(head, Type::I64));
    let none = b.int(Type::I64, 0);
    b.jump(head, &[none, none]);
    b.block = head;
    let has_more = b.cmp(Cond::LtS, index, count);
    b.branch(has_more, body, end);
    b.block = body;
    let place = b.index(list, index, 8);
    let event = b.load(Type::I64, place);
    let stops = if stops_at_zero { b.cmp_imm(Cond::Eq, event, 0) } else { b.int(Type::BOOL, 0) };
    b.branch(stops, end, latch);
    b.block = latch;
    let (next, more) = (b.binary_imm(Binary::Add, index, 1), b.binary(Binary::Or, events, event));
    b.jump(head, &[next, more]);
    b.block = end;
    [index, events]
}
