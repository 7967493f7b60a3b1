//! Follows accesses in shadow memory, to find races.
//!
//! Each access leaves a stamp that says who made it, and how many barriers that one had passed.
//! Two accesses are ordered if they are of one work-item, or of one group with a barrier between.
//! `support.cl` compares the stamps; this module finds the cells, and compares the stored values.

use ferrocl_ir::{
    AtomicOp, Binary, Builder, Cast, Cond, Function, Mem, Op, Order, Scalar, Space, Type, Value,
};
use ferrocl_opt::if_else;

use super::body::Body;
use super::clock::Stamps;
use super::guard::Checked;
use super::objects::Identity;
use super::support::Support;
use super::{checks_races, when};
use crate::Kind;
use crate::layout::{ATOMIC, Alarm, CELL_BYTES, Field, ITEM_MASK, SHARED, State};
use crate::plan::Action;

/// The arguments that `support.cl` takes for an access, and when it has a shadow.
struct Trace<'a> {
    support: &'a Support,
    /// Whether it is a write that stands for a read too, so that no value excuses a rival.
    is_update: bool,
    args: [Value; 10],
    has_shadow: Value,
}

impl Trace<'_> {
    /// The last arguments are the site, the object and the offset.
    const SITE: usize = 7;
}

impl<'a> Body<'a> {
    /// Emits an instruction whose accesses are allowed, notes them, and gives its result.
    pub(super) fn follow(&mut self, b: &mut Builder<'_>, value: Value, all: &[Checked]) -> Value {
        let inst = b.func[value].clone();
        let mut last = None;
        for checked in all {
            let Some(trace) = self.trace(b, checked) else { continue };
            let (support, may_be_alias) = (trace.support, self.watch_aliases(checked));
            when(b, trace.has_shadow, false, |b| match checked.access.action {
                Action::AtomicWrite => {
                    let is_narrow = b.int(Type::BOOL, checked.access.is_narrow.into());
                    support.note_atomic.call(b, &[&trace.args[..], &[is_narrow]].concat());
                }
                Action::Write => {
                    let before = match checked.has_readers {
                        true => support.before_write,
                        false => support.before_unread_write,
                    };
                    let earlier = before.call(b, &trace.args);
                    self.compare_values(b, value, &trace, earlier);
                }
                _ => {
                    if may_be_alias {
                        support.note_alias.call(b, &trace.args);
                    }
                    support.note_read.call(b, &trace.args);
                }
            });
            last = Some((trace, checked.access.action));
        }
        let result = b.emit(inst.op, inst.ty, &inst.args);
        if let Some((trace, Action::Write)) = &last {
            when(b, trace.has_shadow, false, |b| {
                let rival = trace.support.after_write.call(b, &trace.args);
                self.compare_values(b, value, trace, rival);
            });
        }
        if checks_races(self.plan.kinds) && self.acquires(b.func, value) {
            let always = b.int(Type::BOOL, 1);
            let is_shared = last.map_or(always, |(trace, _)| {
                let look = |b: &mut Builder<'_>| trace.support.is_shared.call(b, &trace.args);
                if_else(b, trace.has_shadow, true, look, |_| always)
            });
            when(b, is_shared, false, |b| {
                let flag = b.offset(self.state, 8 * State::Acquired as i64);
                let raised = b.int(Type::I64, 1);
                b.store(flag, raised);
            });
        }
        result
    }

    /// Notes that the copies so far may be over: the group starts, or has just waited.
    pub(super) fn note_wait(&mut self, b: &mut Builder<'_>) {
        for (word, is_local) in [(0, 1), (1, 0)].into_iter().filter(|_| self.plan.has_long_copies) {
            let is_local = b.int(Type::BOOL, is_local);
            let Stamps { own, .. } = self.clock.stamps(b, 0, is_local, !self.plan.follows_pixels);
            let at = b.offset(self.state, 8 * (State::Waited as i64 + word));
            b.store(at, own);
        }
    }

    /// Says whether an access is plainly through an argument that may break a `restrict`, and if it
    /// writes, notes which.
    fn watch_aliases(&mut self, checked: &Checked) -> bool {
        let argument = match checked.origin.identity {
            _ if !self.survey.may_break_restrict => return false,
            Identity::Fixed(id) if self.plan.object(id).is_buffer_argument() => Some(id),
            _ => None,
        };
        if checked.access.action.writes() {
            let known = self.plan.writers.entry(checked.site).or_insert(argument);
            *known = argument.filter(|_| *known == argument);
        }
        argument.is_some()
    }

    /// Whether an instruction may order this work-item after others. One that exchanges the bits of
    /// a float is taken for arithmetic.
    fn acquires(&self, func: &Function, value: Value) -> bool {
        let Op::Atomic(op, order, _) = func[value].op else { return false };
        let is_acquire = !matches!(order, Order::Relaxed | Order::Release);
        let is_of_float = |&arg: &Value| {
            func[arg].op == Op::Cast(Cast::Bits) && func.ty(func[arg].args[0]).scalar.is_float()
        };
        let is_synchronised = self.survey.releases && (is_acquire || self.survey.has_fences);
        let is_heeded = op != AtomicOp::Store && self.use_counts[value] > 0;
        is_synchronised && is_heeded && !func[value].args.last().is_some_and(is_of_float)
    }

    fn trace(&mut self, b: &mut Builder<'_>, checked: &Checked) -> Option<Trace<'a>> {
        let (space, origin) = (checked.shadowed?, checked.origin);
        let granule = match space {
            Space::Local => self.plan.local_granule,
            Space::Image => checked.access.size,
            _ => self.plan.global_granule,
        };
        let [shadow, plane] = [Field::Shadow, Field::Plane].map(|own| self.field(b, origin, own));
        let is_fixed = matches!(origin.identity, Identity::Fixed(_));
        let local = self.local_support.filter(|_| space == Space::Local && is_fixed);
        let (zero, always) = (b.int(Type::I64, 0), b.int(Type::BOOL, 1));
        let (shadow, has_shadow, is_local) = match local {
            Some(_) => (b.index(self.state, shadow, 1), always, always),
            None => self.any_shadow(b, checked, space, shadow),
        };
        let cells = first_cell(b, shadow, checked, granule);
        let atomic = if checked.access.action.is_atomic() { ATOMIC } else { 0 };
        let low_bits = (u64::from(checked.site) + 1).min(self.plan.site_mask()) | atomic;
        let may_be_pixel = space == Space::Image || !self.plan.follows_pixels;
        let Stamps { own, late, groups } = self.clock.stamps(b, low_bits, is_local, may_be_pixel);
        let [own, late] = [own, late].map(|stamp| match checked.is_of_copy {
            true => b.binary_imm(Binary::Xor, stamp, (ITEM_MASK | SHARED) as i64),
            false => stamp,
        });
        let strangers = b.select(is_local, zero, groups);
        let count = b.int(Type::I32, (checked.access.used.1 / granule) as i64);
        let site = b.int(Type::I32, checked.site.into());
        let args = [
            self.state,
            cells,
            plane,
            count,
            own,
            late,
            strangers,
            site,
            origin.object,
            origin.offset,
        ];
        let (support, is_update) = (local.unwrap_or(self.support), checked.access.is_of_update);
        Some(Trace { support, is_update, args, has_shadow })
    }

    /// A shadow at a distance from the table or the state; whether there is one; and if it is local.
    fn any_shadow(
        &mut self,
        b: &mut Builder<'_>,
        checked: &Checked,
        space: Space,
        distance: Value,
    ) -> (Value, Value, Value) {
        let is_local = match space {
            Space::Generic => self.field(b, checked.origin, Field::IsLocal),
            _ => b.int(Type::I64, (space == Space::Local).into()),
        };
        let [has_shadow, is_local] = [distance, is_local].map(|word| b.cmp_imm(Cond::Ne, word, 0));
        let is_local = b.binary(Binary::And, is_local, has_shadow);
        let [state, table] = [self.state, self.table].map(|base| b.bits(base, Type::I64));
        let base = b.select(is_local, state, table);
        let shadow = b.binary(Binary::Add, base, distance);
        (b.bits(shadow, Type::ptr(Space::Global)), has_shadow, is_local)
    }

    /// If `other` is the stamp of a write, reports it: as a race unless memory holds what `store`
    /// stores.
    fn compare_values(&self, b: &mut Builder<'_>, store: Value, trace: &Trace<'_>, other: Value) {
        let collides = b.cmp_imm(Cond::Ne, other, 0);
        when(b, collides, true, |b| {
            let differs =
                if trace.is_update { b.int(Type::BOOL, 1) } else { differs_from_memory(b, store) };
            let always = b.int(Type::BOOL, self.plan.kinds.has(Kind::SameValue).into());
            let is_reported = b.binary(Binary::Or, differs, always);
            when(b, is_reported, true, |b| {
                let [race, same] =
                    [Alarm::Race, Alarm::SameValue].map(|a| b.int(Type::I32, a as i64));
                let alarm = b.select(differs, race, same);
                let args = [&[self.state, alarm], &trace.args[Trace::SITE..], &[other]].concat();
                self.support.conflict.call(b, &args);
            });
        });
    }
}

/// Indexes the shadow as the access indexes its object if it can, so that neighbouring lanes are
/// known to find neighbouring cells.
fn first_cell(b: &mut Builder<'_>, shadow: Value, checked: &Checked, granule: u64) -> Value {
    let cells = |bytes: i64| (bytes >> granule.ilog2()).wrapping_mul(CELL_BYTES as i64);
    let (offset, terms, constant) = match checked.linear.step() >= granule {
        true => (checked.root.offset, &checked.linear.terms[..], checked.linear.constant),
        false => (checked.origin.offset, &[][..], 0),
    };
    let start = b.binary_imm(Binary::ShrS, offset, granule.ilog2().into());
    let start = b.index(shadow, start, CELL_BYTES as i64);
    let at = terms.iter().rev().fold(start, |at, &(index, scale)| b.index(at, index, cells(scale)));
    b.offset(at, cells(constant.wrapping_add(checked.access.used.0 as i64)))
}

/// Whether a store, copy or clearing would change memory. Only the first bytes of a struct count.
fn differs_from_memory(b: &mut Builder<'_>, store: Value) -> Value {
    const MAX_WORDS: u64 = 16;
    let inst = b.func[store].clone();
    let load = |b: &mut Builder<'_>, ty: Type, base: Value, index: u64| {
        let at = b.offset(base, (index * ty.bytes()) as i64);
        b.emit(Op::Load(Mem { volatile: true, ..Mem::aligned(1) }), ty, &[at])
    };
    let (ty, count) = match inst.op {
        Op::Copy(size, _) | Op::Zero(size, _) => {
            let unit = 1 << size.trailing_zeros().min(3);
            (Type::from(Scalar::int(8 * unit)), (size / u64::from(unit)).min(MAX_WORDS))
        }
        _ => (b.ty(inst.args[1]).lane().as_int(), b.ty(inst.args[1]).lanes.into()),
    };
    let mut difference = b.int(ty, 0);
    for index in 0..count {
        let new = match inst.op {
            Op::Copy(..) => load(b, ty, inst.args[1], index),
            Op::Zero(..) => b.int(ty, 0),
            _ => b.extract(inst.args[1], index as u16),
        };
        let (new, old) = (b.bits(new, ty), load(b, ty, inst.args[0], index));
        let changed = b.binary(Binary::Xor, old, new);
        difference = b.binary(Binary::Or, difference, changed);
    }
    b.cmp_imm(Cond::Ne, difference, 0)
}
