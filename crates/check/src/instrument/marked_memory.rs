//! Follows the values that nothing wrote through memory, where each byte has a mark.
//!
//! Private and local memory keep any mark. Global memory is where results go, so a marked value that
//! is stored there is reported, and its bytes count as written. The copy of a struct is never
//! reported, as its padding may be what is marked; such bytes stay as they were, written or not.

use ferrocl_ir::{Binary, Builder, Cast, Cond, Inst, Mem, Op, Scalar, Space, Type, Value};
use ferrocl_opt::{for_each_index, if_else};

use super::access::Linear;
use super::body::{Body, Origin};
use super::marks::mark_type;
use super::objects::Identity;
use super::{is_pointer, when};
use crate::layout::{Field, Use};
use crate::plan::{Action, Birth};

/// The marks of an access.
#[derive(Clone, Copy)]
struct Cells {
    at: Value,
    /// Whether the object has marks, and the access is inside it.
    exist: Value,
    /// See [`Field::MarkKey`].
    key: Value,
    mask: Value,
    is_global: Value,
    /// Whether a struct is copied to them, and they may be global.
    is_of_struct: bool,
}

impl Cells {
    fn load(self, b: &mut Builder<'_>, ty: Type, align: u16) -> Value {
        let stored = b.emit(Op::Load(Mem::aligned(align)), ty, &[self.at]);
        let [key, mask] = [self.key, self.mask].map(|word| repeat(b, word, ty));
        let marks = b.binary(Binary::Xor, stored, key);
        b.binary(Binary::And, marks, mask)
    }

    fn store(self, b: &mut Builder<'_>, marks: Value, align: u16) {
        let (none, key) = (b.int(b.ty(marks), 0), repeat(b, self.key, b.ty(marks)));
        let global = if self.is_of_struct { self.left_unwritten(b, marks, align) } else { none };
        let kept = b.select(self.is_global, global, marks);
        let stored = b.binary(Binary::Xor, kept, key);
        b.emit(Op::Store(Mem::aligned(align)), Type::VOID, &[self.at, stored]);
    }

    /// All bits of each byte that is marked here, and unwritten in global memory.
    fn left_unwritten(self, b: &mut Builder<'_>, marks: Value, align: u16) -> Value {
        const LOW_BITS: i64 = i64::from_le_bytes([0x7f; 8]);
        let low = b.binary_imm(Binary::And, marks, LOW_BITS);
        let carried = b.binary_imm(Binary::Add, low, LOW_BITS);
        let tops = b.binary(Binary::Or, carried, marks);
        let tops = b.binary_imm(Binary::And, tops, !LOW_BITS);
        let [above, lowest] =
            [(Binary::Shl, 1), (Binary::ShrU, 7)].map(|(op, by)| b.binary_imm(op, tops, by));
        let bytes = b.binary(Binary::Sub, above, lowest);
        let written = b.emit(Op::Load(Mem::aligned(align)), b.ty(marks), &[self.at]);
        let unwritten = b.binary_imm(Binary::Xor, written, -1);
        b.binary(Binary::And, bytes, unwritten)
    }

    fn load_if_any(self, b: &mut Builder<'_>, ty: Type, align: u16) -> Value {
        let (load, unanimous) = (
            |b: &mut Builder<'_>| self.load(b, ty, align),
            b.emit(Op::All, Type::BOOL, &[self.exist]),
        );
        if_else(b, unanimous, true, load, |b| if_else(b, self.exist, false, load, |b| b.int(ty, 0)))
    }

    /// Those of one of the units of this type.
    fn unit(self, b: &mut Builder<'_>, ty: Type, index: Value) -> Cells {
        Cells { at: b.index(self.at, index, ty.bytes() as i64), ..self }
    }

    /// Stores in each unit of `size` bytes what `marks` gives for its type and index.
    fn fill(
        self,
        b: &mut Builder<'_>,
        size: u64,
        marks: impl Fn(&mut Builder<'_>, Type, Value) -> Value,
    ) {
        when(b, self.exist, false, |b| {
            for_each_unit(b, size, |b, ty, index| {
                let marks = marks(b, ty, index);
                self.unit(b, ty, index).store(b, marks, 1);
            });
        });
    }
}

fn for_each_unit(
    b: &mut Builder<'_>,
    size: u64,
    mut body: impl FnMut(&mut Builder<'_>, Type, Value),
) {
    const STRAIGHT: u64 = 4;
    let ty = Type::from(Scalar::int(8 << size.trailing_zeros().min(2)));
    for_each_index(b, size / ty.bytes(), STRAIGHT, |b, index| body(b, ty, index));
}

/// A word whose bytes are all the same, as another type.
fn repeat(b: &mut Builder<'_>, word: Value, ty: Type) -> Value {
    let lane = b.resize(word, ty.scalar, false);
    b.splat(lane, ty.lanes)
}

impl Body<'_> {
    /// Emits an instruction that reads an unset variable, and gives its result.
    pub(super) fn give_birth(
        &mut self,
        b: &mut Builder<'_>,
        value: Value,
        candidate: usize,
    ) -> Value {
        let inst = b.func[value].clone();
        // A program may have made up such an address itself.
        let birth = self.plan.candidates.get(candidate).copied();
        let word = self.plan.mark(birth.unwrap_or(Birth::Declaration(inst.loc))) as i64;
        if let Op::Copy(size, _) = inst.op {
            let cells = self.cells_of_struct(b, inst.args[0], size);
            cells.inspect(|cells| cells.fill(b, size, |b, ty, _| b.int(ty, word)));
            return value;
        }
        // It must be a value of its own, to have marks of its own.
        let zero = b.int(inst.ty, 0);
        let result = b.emit(Op::Cast(Cast::Bits), inst.ty, &[zero]);
        self.marks.of.insert(result, b.int(mark_type(inst.ty), word));
        result
    }

    /// Emits what an access does with marks, and gives those of its result.
    pub(super) fn follow_access(
        &mut self,
        b: &mut Builder<'_>,
        value: Value,
        inst: &Inst,
    ) -> Option<Value> {
        let accesses = self.accesses.of(b.func, value);
        for access in accesses.iter().take(inst.args.len()) {
            if let Some(&marks) = self.marks.of.get(&access.pointer) {
                self.forbid(b, marks, access.action, Use::Address);
            }
        }
        let access = *accesses.last()?;
        let is_copied = matches!(inst.op, Op::Store(_)) && self.survey.copies.contains(&inst.loc);
        let cells = match is_copied || matches!(inst.op, Op::Copy(..)) {
            true => self.cells_of_struct(b, access.pointer, access.size),
            false => self.cells(b, access.pointer, access.size),
        };
        let clear = |b: &mut Builder<'_>, ty, _| b.int(ty, 0);
        match inst.op {
            Op::Load(mem) => return Some(cells?.load_if_any(b, mark_type(inst.ty), mem.align)),
            Op::Store(mem) => {
                self.lend_to_driver(b, inst);
                if !is_copied {
                    self.forbid_in_results(b, access.pointer, inst.args[1]);
                }
                let (cells, marks) = (cells?, self.marks.or_none(b, inst.args[1]));
                when(b, cells.exist, false, |b| cells.store(b, marks, mem.align));
            }
            Op::Copy(size, _) => match (cells?, self.cells(b, inst.args[1], size)) {
                (to, Some(from)) => {
                    to.fill(b, size, |b, ty, index| from.unit(b, ty, index).load_if_any(b, ty, 1))
                }
                (to, None) => to.fill(b, size, clear),
            },
            Op::Atomic(..) => {
                let ty = Scalar::int(8 * access.size as u32).into();
                let old = cells.filter(|_| access.consumes).map(|it| it.load_if_any(b, ty, 1));
                let given = inst.args[1..].iter().filter_map(|arg| self.marks.of.get(arg).copied());
                for marks in given.chain(old).collect::<Vec<_>>() {
                    self.forbid(b, marks, access.action, Use::Atomic);
                }
                cells.filter(|_| access.action.writes())?.fill(b, access.size, clear);
            }
            _ => cells?.fill(b, access.size, clear),
        }
        None
    }

    pub(super) fn follow_print(&mut self, b: &mut Builder<'_>, print: &Inst) {
        let size = b.func.as_const(print.args[2]).unwrap_or(0);
        if let Some(cells) = self.cells(b, print.args[1], size) {
            for_each_unit(b, size, |b, ty, index| {
                let marks = cells.unit(b, ty, index).load_if_any(b, ty, 1);
                self.forbid(b, marks, Action::Call, Use::Print);
            });
        }
    }

    /// The driver may write an event through a pointer that is stored in a service's record.
    fn lend_to_driver(&mut self, b: &mut Builder<'_>, store: &Inst) {
        const EVENT_BYTES: u64 = 8;
        let [target, mut stored] = [store.args[0], store.args[1]];
        if b.func[stored].op == Op::Cast(Cast::Bits) && !is_pointer(b.ty(stored)) {
            stored = b.func[stored].args[0];
        }
        if is_pointer(b.ty(stored))
            && self.marks.records.contains(&b.func[Linear::of(b.func, target).root].op)
            && let Some(cells) = self.cells(b, stored, EVENT_BYTES)
        {
            cells.fill(b, EVENT_BYTES, |b, ty, _| b.int(ty, 0));
        }
    }

    fn forbid_in_results(&mut self, b: &mut Builder<'_>, pointer: Value, stored: Value) {
        let Some(&marks) = self.marks.of.get(&stored) else { return };
        if !matches!(b.ty(pointer).scalar.space(), Some(Space::Private | Space::Local)) {
            let origin = self.origin(b, pointer);
            let (is_global, none) = (self.is_global(b, origin), b.int(b.ty(marks), 0));
            let marks = b.select(is_global, marks, none);
            self.forbid(b, marks, Action::Write, Use::Result);
        }
    }

    fn is_global(&mut self, b: &mut Builder<'_>, origin: Origin) -> Value {
        let [key, local] = [Field::MarkKey, Field::IsLocal].map(|own| self.field(b, origin, own));
        let (has_key, is_not_local) = (b.cmp_imm(Cond::Ne, key, 0), b.cmp_imm(Cond::Eq, local, 0));
        b.binary(Binary::And, has_key, is_not_local)
    }

    fn cells_of_struct(&mut self, b: &mut Builder<'_>, pointer: Value, size: u64) -> Option<Cells> {
        let is_of_struct =
            !matches!(b.ty(pointer).scalar.space(), Some(Space::Private | Space::Local));
        Some(Cells { is_of_struct, ..self.cells(b, pointer, size)? })
    }

    /// The marks of so many bytes, unless it is plain that they have none.
    fn cells(&mut self, b: &mut Builder<'_>, pointer: Value, size: u64) -> Option<Cells> {
        let origin = self.origin(b, pointer);
        let space = match origin.identity {
            Identity::Fixed(id) => self.plan.object(id).space,
            Identity::Changing => b.ty(pointer).scalar.space()?,
        };
        if !self.survey.has_marks(self.plan, origin.identity, space) {
            return None;
        }
        let fields =
            [Field::Marks, Field::MarkKey, Field::MarkMask, Field::Readable, Field::Writable];
        let [distance, key, mask, readable, writable] =
            fields.map(|own| self.field(b, origin, own));
        let (is_global, zero) = (self.is_global(b, origin), b.int(Type::I64, 0));
        let room = b.binary(Binary::MaxU, readable, writable);
        let starts = b.binary_imm(Binary::Add, room, 1 - size as i64);
        let starts = b.binary_imm(Binary::MaxS, starts, 0);
        let has_none = b.cmp_imm(Cond::Eq, distance, 0);
        let starts = b.select(has_none, zero, starts);
        let exist = b.cmp(Cond::LtU, origin.offset, starts);

        // The marks are indexed as the object is, so that neighbouring lanes find neighbouring ones.
        let linear = Linear::of(b.func, pointer);
        let root = self.origin(b, linear.root).offset;
        let follow = |b: &mut Builder<'_>, start: Value| {
            let terms = linear.terms.iter().rev();
            let at = terms
                .fold(b.index(start, root, 1), |at, &(index, scale)| b.index(at, index, scale));
            b.offset(at, linear.constant)
        };
        let from_table = |b: &mut Builder<'_>| {
            let table = b.bits(self.table, Type::I64);
            b.binary(Binary::Add, table, distance)
        };
        let at = match space {
            Space::Private => b.index(pointer, distance, 1),
            Space::Local => {
                let start = b.index(self.state, distance, 1);
                follow(b, start)
            }
            Space::Generic => {
                let [own, state] = [pointer, self.state].map(|it| b.bits(it, Type::I64));
                let own = b.binary(Binary::Sub, own, origin.offset);
                let is_private = b.cmp_imm(Cond::Eq, key, 0);
                let near = b.select(is_private, own, state);
                let (near, far) = (b.binary(Binary::Add, near, distance), from_table(b));
                let start = b.select(is_global, far, near);
                let start = b.bits(start, Type::ptr(Space::Generic));
                b.index(start, origin.offset, 1)
            }
            Space::Global | Space::Constant | Space::Image => {
                let start = from_table(b);
                let start = b.bits(start, Type::ptr(Space::Global));
                follow(b, start)
            }
        };
        Some(Cells { at, exist, key, mask, is_global, is_of_struct: false })
    }
}
