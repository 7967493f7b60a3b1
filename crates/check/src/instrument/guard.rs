//! Keeps each access inside its object, and aligned.
//!
//! An access that fails its test is left out, and a read then gives zeros. Branching on that test
//! would put a mask on every access. So the lanes first vote on a cheaper test that may be too
//! strict, and if all pass it, as they nearly always do, the access runs just as it would unchecked.

use ferrocl_ir::{Binary, Builder, Cast, Cond, Op, Scalar, Space, Type, Value};
use ferrocl_opt::if_else;

use super::access::{Access, Linear};
use super::body::{Body, Origin};
use super::objects::Identity;
use super::when;
use crate::Kind;
use crate::layout::{Field, TRUSTED};
use crate::plan::Site;

/// An index that is below this, and moved by less than this, does not wrap in 32 bits.
const SMALL_INDEX: i64 = 1 << 30;

/// An access, with all that its checks need.
pub(super) struct Checked {
    pub(super) access: Access,
    pub(super) site: u32,
    pub(super) origin: Origin,
    pub(super) linear: Linear,
    /// The origin of the linear form's root.
    pub(super) root: Origin,
    /// The space of its shadow, if it has one.
    pub(super) shadowed: Option<Space>,
    /// Whether a read may race with it.
    pub(super) has_readers: bool,
    pub(super) is_of_copy: bool,
    /// The bytes of its object that allow such an access.
    room: Value,
    /// Its object's [`Field::Skew`].
    skew: Value,
    /// The library keeps inside an image, so only whether there is any room is in doubt.
    is_pixel: bool,
}

impl Body<'_> {
    /// Emits any instruction so that its accesses are safe, and gives its result.
    pub(super) fn guard(&mut self, b: &mut Builder<'_>, value: Value) -> Value {
        let accesses = self.accesses.of(b.func, value);
        let all: Vec<Checked> =
            accesses.into_iter().filter_map(|access| self.describe(b, value, access)).collect();
        if all.is_empty() {
            b.func[b.block].insts.push(value);
            return value;
        }
        let inst = b.func[value].clone();
        let perform = |b: &mut Builder<'_>| b.emit(inst.op, inst.ty, &inst.args);
        let (support, needs_shadow) = (self.support, all.iter().any(|own| own.shadowed.is_some()));
        let mut exactly = |b: &mut Builder<'_>| {
            let tests: Vec<Value> = all.iter().map(|checked| checked.is_allowed(b)).collect();
            let allowed = tests.iter().copied().reduce(|x, y| b.binary(Binary::And, x, y));
            let refuse = |b: &mut Builder<'_>| {
                for (checked, &test) in all.iter().zip(&tests) {
                    let site = b.int(Type::I32, checked.site.into());
                    let fails = b.cmp_imm(Cond::Eq, test, 0);
                    when(b, fails, true, |b| {
                        let offset = checked.offset(b);
                        support.refuse.call(b, &[site, checked.origin.object, offset]);
                    });
                }
                if inst.ty == Type::VOID { value } else { b.int(inst.ty, 0) }
            };
            let follow = |b: &mut Builder<'_>| self.follow(b, value, &all);
            if_else(b, allowed.expect("there is an access"), true, follow, refuse)
        };
        match (&all[..], inst.op) {
            ([only], Op::Load(_) | Op::Store(_)) if !needs_shadow => {
                let quick = only.is_plainly_allowed(b);
                let unanimous = b.emit(Op::All, Type::BOOL, &[quick]);
                if_else(b, unanimous, true, perform, exactly)
            }
            _ => exactly(b),
        }
    }

    /// Gives nothing for an access that needs no check.
    fn describe(
        &mut self,
        b: &mut Builder<'_>,
        inst: Value,
        mut access: Access,
    ) -> Option<Checked> {
        let origin = self.origin(b, access.pointer);
        if origin.identity == Identity::Fixed(TRUSTED) {
            return None;
        }
        if !self.plan.kinds.has(Kind::Alignment) {
            access.align = 1;
        }
        let Access { pointer, action, size, align, .. } = access;
        let space = b.ty(pointer).scalar.space().unwrap_or(Space::Generic);
        let meets =
            |writes| self.survey.may_meet(self.plan, (self.id, inst), origin.identity, writes);
        let shadowed = self.survey.shadowed(self.plan, origin.identity, space);
        let (shadowed, has_readers) =
            (shadowed.filter(|_| meets(true) && !access.is_covered()), meets(false));
        let is_of_copy = self.plan.is_of_copy(b.loc);
        let mut room =
            self.field(b, origin, if action.writes() { Field::Writable } else { Field::Readable });
        if action.writes() && access.consumes {
            let readable = self.field(b, origin, Field::Readable);
            room = b.binary(Binary::MinS, room, readable);
        }
        let room = self.room_if_alive(b, pointer, origin, room);
        let linear = Linear::of(b.func, pointer);
        let root = self.origin(b, linear.root);

        let is_fixed = linear.terms.is_empty() && b.func.as_const(root.offset) == Some(0);
        let end = u64::try_from(linear.constant).ok().map(|start| start + size);
        let fits = end.zip(b.func.as_const(room)).is_some_and(|(end, room)| end <= room);
        if is_fixed && fits && linear.step() >= align && shadowed.is_none() {
            return None;
        }
        let site = self.plan.site(Site { loc: b.loc, action, size, align });
        let skew = self.field(b, origin, Field::Skew);
        let is_image = |id| self.plan.object(id).space == Space::Image;
        let is_pixel = matches!(origin.identity, Identity::Fixed(id) if is_image(id));
        if is_pixel {
            access.used = (0, size);
        }
        Some(Checked {
            access,
            site,
            origin,
            linear,
            root,
            shadowed,
            has_readers,
            is_of_copy,
            room,
            skew,
            is_pixel,
        })
    }
}

impl Checked {
    /// Computes the origin's offset again, so that only the path that needs it pays for it.
    fn offset(&self, b: &mut Builder<'_>) -> Value {
        let sum = self.linear.terms.iter().rev().fold(self.root.offset, |sum, &(index, scale)| {
            let term = b.binary_imm(Binary::Mul, index, scale);
            b.binary(Binary::Add, sum, term)
        });
        b.binary_imm(Binary::Add, sum, self.linear.constant)
    }

    fn is_allowed(&self, b: &mut Builder<'_>) -> Value {
        if self.is_pixel {
            return b.cmp_imm(Cond::Ne, self.room, 0);
        }
        let starts = b.binary_imm(Binary::Add, self.room, 1 - self.access.size as i64);
        let starts = b.binary_imm(Binary::MaxS, starts, 0);
        let offset = self.offset(b);
        let is_inside = b.cmp(Cond::LtU, offset, starts);
        let is_aligned = self.is_aligned(b);
        b.binary(Binary::And, is_inside, is_aligned)
    }

    fn is_aligned(&self, b: &mut Builder<'_>) -> Value {
        let align = self.access.align;
        let decisive = if self.linear.step() >= align { self.root.offset } else { self.offset(b) };
        let decisive = b.binary(Binary::Add, decisive, self.skew);
        let excess = b.binary_imm(Binary::And, decisive, align as i64 - 1);
        b.cmp_imm(Cond::Eq, excess, 0)
    }

    /// A test that implies [`Checked::is_allowed`].
    fn is_plainly_allowed(&self, b: &mut Builder<'_>) -> Value {
        self.has_small_index(b).unwrap_or_else(|| self.is_allowed(b))
    }

    /// For `a[i]`, compares `i` with a count of elements that no loop changes, in 32 bits if it can.
    fn has_small_index(&self, b: &mut Builder<'_>) -> Option<Value> {
        let [(index, scale @ 1..SMALL_INDEX)] = self.linear.terms[..] else { return None };
        let constant = self.linear.constant;
        let (shift, within) = (constant.div_euclid(scale), constant.rem_euclid(scale));
        let is_simple =
            self.root.is_anchor && !self.is_pixel && self.linear.step() >= self.access.align;
        if !is_simple || shift.unsigned_abs() >= SMALL_INDEX as u64 {
            return None;
        }
        let ahead = b.binary(Binary::Sub, self.room, self.root.offset);
        let ahead = b.binary_imm(Binary::Add, ahead, scale - within - self.access.size as i64);
        let ahead = b.binary_imm(Binary::MaxS, ahead, 0);
        let count = b.binary_imm(Binary::DivU, ahead, scale);
        let count = b.binary_imm(Binary::MinU, count, SMALL_INDEX);
        let (is_aligned, none) = (self.is_aligned(b), b.int(Type::I64, 0));
        let count = b.select(is_aligned, count, none);

        let narrow = match (b.func[index].op, &b.func[index].args[..]) {
            (Op::Cast(Cast::SExt), &[narrow]) => Some(narrow),
            (Op::Cast(Cast::ZExt), &[narrow]) if shift <= 0 => Some(narrow),
            _ => None,
        };
        let index = narrow.filter(|&narrow| b.ty(narrow) == Type::I32).unwrap_or(index);
        let count =
            if b.ty(index) == Type::I32 { b.cast(Cast::Trunc, count, Scalar::I32) } else { count };
        let index = b.binary_imm(Binary::Add, index, shift);
        Some(b.cmp(Cond::LtU, index, count))
    }
}
