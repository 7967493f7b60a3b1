//! Reading, writing and initialising places.

use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_ir::{
    Binary, Builder, Cast, Cond, Mem, Op, Promise, Scalar, Slot, SlotData, Space, Type, Value, Var,
};
use smallvec::SmallVec;

use super::body::{Body, Home};
use crate::sema::tree::{Content, Init, Kind, Node, Part};
use crate::sema::types::Ty;
use crate::syntax::ast::At;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    storage: Storage,
    /// The type of the whole object.
    ty: Ty<'a>,
    /// Present if only these lanes of a vector are meant.
    lanes: Option<&'a [u8]>,
}

#[derive(Clone, Copy)]
enum Storage {
    /// With the index of its local.
    Variable(Var, usize),
    Memory(Value, Mem),
}

impl<'a> Place<'a> {
    pub fn memory(address: Value, ty: Ty<'a>) -> Self {
        let mem =
            Mem { volatile: ty.qualifiers.is_volatile, ..Mem::aligned(align(ty.alignment())) };
        Place { storage: Storage::Memory(address, mem), ty, lanes: None }
    }

    /// One in memory that has no alignment.
    pub fn packed(address: Value, ty: Ty<'a>) -> Self {
        Place { storage: Storage::Memory(address, Mem::aligned(1)), ty, lanes: None }
    }

    /// Sema has put every local whose address is needed in memory.
    pub fn address(&self) -> Value {
        match self.storage {
            Storage::Memory(address, _) => address,
            Storage::Variable(..) => unreachable!("a variable with an address is in memory"),
        }
    }
}

fn align(bytes: u64) -> u16 {
    bytes.min(1 << 15) as u16
}

/// The access to something `offset` bytes into an object.
fn within(mem: Mem, offset: u64) -> Mem {
    Mem { align: align(1 << (u64::from(mem.align) | offset).trailing_zeros()), ..mem }
}

impl<'a> Body<'_, 'a> {
    pub fn place(&mut self, expr: Node<'a>) -> Place<'a> {
        match expr.kind {
            Kind::Local(index) => {
                self.locate(expr.at);
                self.local(index)
            }
            Kind::Temporary(index, init) => {
                self.declare(index, init);
                self.local(index)
            }
            Kind::Global(index) => {
                self.locate(expr.at);
                self.record.iter_mut().for_each(|record| record.globals.push(index));
                Place::memory(self.address_of_global(index, expr.ty.space()), expr.ty)
            }
            Kind::Deref(pointer) => Place::memory(self.value(pointer), expr.ty),
            Kind::Swizzle(vector, lanes) => Place { lanes: Some(lanes), ..self.place(vector) },
            _ => unreachable!("sema has checked that this is a place"),
        }
    }

    pub fn address_of_global(&mut self, index: usize, space: Space) -> Value {
        let global = Op::Global(self.unit.global(index));
        let start = self.builder.emit(global, Type::ptr(space), &[]);
        let ty = self.unit.program.globals[index].ty;
        if space == Space::Local { self.realigned(start, ty) } else { start }
    }

    pub fn local(&mut self, index: usize) -> Place<'a> {
        let local = &self.locals[index];
        let home = *self.homes[index].get_or_insert_with(|| match local.in_memory {
            true => Home::Slot(self.builder.func.slots.push(slot_for(local.ty))),
            false => Home::Variable(self.variables.declare(local.ty.ir())),
        });
        match home {
            Home::Variable(var) => {
                Place { storage: Storage::Variable(var, index), ty: local.ty, lanes: None }
            }
            Home::Slot(slot) => self.slot(slot, local.ty),
            Home::Argument(address) => Place::memory(address, local.ty),
        }
    }

    /// Fresh private memory for a value of this type.
    pub fn scratch(&mut self, ty: Ty<'a>) -> Place<'a> {
        let slot = self.builder.func.slots.push(slot_for(ty));
        self.slot(slot, ty)
    }

    fn slot(&mut self, slot: Slot, ty: Ty<'a>) -> Place<'a> {
        let start = self.builder.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
        Place::memory(self.realigned(start, ty), ty)
    }

    /// Where an object lies in the memory that [`slot_for`] has asked for.
    fn realigned(&mut self, start: Value, ty: Ty<'a>) -> Value {
        if ty.alignment() <= ALIGNMENT {
            return start;
        }
        let address = self.builder.emit(Op::Cast(Cast::Bits), Type::I64, &[start]);
        let negated = self.builder.binary_imm(Binary::Mul, address, -1);
        let gap = self.builder.binary_imm(Binary::And, negated, ty.alignment() as i64 - 1);
        self.builder.emit(Op::Index(1), self.builder.ty(start), &[start, gap])
    }

    /// The value in a place. That of an aggregate is its address.
    pub fn load(&mut self, place: &Place<'a>) -> Value {
        let ty = place.ty.ir();
        let whole = match (place.storage, place.lanes) {
            (Storage::Variable(var, _), _) => {
                self.variables.read(self.builder.func, var, self.builder.block)
            }
            (Storage::Memory(address, _), _) if place.ty.is_aggregate() => address,
            (Storage::Memory(address, mem), Some(&[lane])) if u16::from(lane) < ty.lanes => {
                let (address, mem) = self.lane_address(address, mem, ty, lane);
                return self.builder.emit(Op::Load(mem), ty.lane(), &[address]);
            }
            (Storage::Memory(address, mem), _) if ty == Type::BOOL => {
                let byte = self.builder.emit(Op::Load(mem), Type::I8, &[address]);
                self.builder.cmp_imm(Cond::Ne, byte, 0)
            }
            (Storage::Memory(address, mem), _) => self.builder.emit(Op::Load(mem), ty, &[address]),
        };
        place.lanes.map_or(whole, |lanes| self.swizzle(whole, lanes))
    }

    pub fn swizzle(&mut self, vector: Value, lanes: &[u8]) -> Value {
        let ty = self.builder.ty(vector);
        let lanes: SmallVec<[Value; 16]> = (lanes.iter().map(|&lane| u16::from(lane)))
            .map(|lane| match lane < ty.lanes {
                true => self.builder.extract(vector, lane),
                false => self.builder.int(ty.lane(), 0),
            })
            .collect();
        self.builder.build(&lanes)
    }

    fn lane_address(&mut self, vector: Value, mem: Mem, ty: Type, lane: u8) -> (Value, Mem) {
        let offset = u64::from(lane) * ty.scalar.bytes();
        (self.builder.offset(vector, offset as i64), within(mem, offset))
    }

    pub fn store(&mut self, place: &Place<'a>, value: Value) {
        let ty = place.ty.ir();
        // Each lane of the value, with the lane that it goes to.
        let moves =
            (0..).zip(place.lanes.unwrap_or_default()).filter(|(_, to)| u16::from(**to) < ty.lanes);
        match place.storage {
            Storage::Variable(var, local) => {
                let mut whole = value;
                if place.lanes.is_some() {
                    whole = self.load(&Place { lanes: None, ..*place });
                }
                for (from, &to) in moves {
                    let lane = self.builder.extract(value, from);
                    whole = self.builder.insert(whole, to.into(), lane);
                }
                self.variables.write(var, self.builder.block, whole);
                if !matches!(self.builder.func[whole].op, Op::Unset(_)) {
                    self.show(local, whole);
                }
            }
            Storage::Memory(address, mem) if place.lanes.is_some() => {
                for (from, &to) in moves {
                    let lane = self.builder.extract(value, from);
                    let (address, mem) = self.lane_address(address, mem, ty, to);
                    self.builder.emit(Op::Store(mem), Type::VOID, &[address, lane]);
                }
            }
            Storage::Memory(address, mem) if place.ty.is_aggregate() => {
                if let Some(size @ 1..) = place.ty.size() {
                    // The source may be a member of a packed struct.
                    let copy = Op::Copy(size, Mem { align: 1, ..mem });
                    self.builder.emit(copy, Type::VOID, &[address, value]);
                }
            }
            Storage::Memory(address, mem) => {
                let value = match ty == Type::BOOL {
                    true => self.builder.cast(Cast::ZExt, value, Scalar::I8),
                    false => value,
                };
                self.builder.emit(Op::Store(mem), Type::VOID, &[address, value]);
            }
        }
    }

    /// Starts the life of a local.
    pub fn declare(&mut self, index: usize, init: Init<'a>) {
        let value = match init {
            Init::Value(value) => self.value(value),
            Init::Parts(parts) => return self.fill(index, parts),
        };
        let place = self.local(index);
        self.store(&place, value);
    }

    /// Starts the life of a local with no value. Otherwise a loop would carry that of its last turn.
    pub fn leave_unset(&mut self, index: usize) {
        let place = self.local(index);
        if let Storage::Memory(address, _) = place.storage {
            self.builder.emit(Op::Unset(place.ty.size().unwrap_or(0)), Type::VOID, &[address]);
        } else {
            let value = self.builder.emit(Op::Unset(0), place.ty.ir(), &[]);
            self.store(&place, value);
        }
    }

    /// Tells the checks that the life of a local has ended.
    pub fn retire(&mut self, index: usize, at: At) {
        let (place, loc) = (self.local(index), self.unit.loc(at));
        if let (Storage::Memory(address, _), Some(size @ 1..)) = (place.storage, place.ty.size()) {
            let b = &mut Builder { func: self.builder.func, block: self.builder.block, loc };
            let size = b.int(Type::I64, size as i64);
            b.emit(Op::Promise(Promise::Unreturned), b.ty(address), &[address, size]);
        }
    }

    fn fill(&mut self, index: usize, parts: &[Part<'a>]) {
        let Place { storage: Storage::Memory(start, mem), ty, .. } = self.local(index) else {
            return;
        };
        let size = ty.size().unwrap_or(0);
        let follows = |end, part: &Part| (part.offset == end).then(|| end + part.size());
        if size > 0 && parts.iter().try_fold(0, follows) != Some(size) {
            self.builder.emit(Op::Zero(size, mem), Type::VOID, &[start]);
        }
        for &Part { offset, content } in parts {
            match content {
                Content::Value(expr) => {
                    let value = self.value(expr);
                    let address = self.builder.offset(start, offset as i64);
                    let storage = Storage::Memory(address, within(mem, offset));
                    self.store(&Place { storage, ty: expr.ty, lanes: None }, value);
                }
                Content::Bytes(bytes) => {
                    for (offset, &byte) in (offset..).zip(bytes) {
                        let address = self.builder.offset(start, offset as i64);
                        let byte = self.builder.int(Type::I8, byte.into());
                        self.builder.emit(
                            Op::Store(within(mem, offset)),
                            Type::VOID,
                            &[address, byte],
                        );
                    }
                }
                Content::Zeros(0) => {}
                Content::Zeros(size) => {
                    let address = self.builder.offset(start, offset as i64);
                    self.builder.emit(Op::Zero(size, within(mem, offset)), Type::VOID, &[address]);
                }
            }
        }
    }
}

/// The private or local memory for an object. That is aligned to at most [`ALIGNMENT`], so an
/// object that asks for more gets room to move up in.
pub(super) fn slot_for(ty: Ty<'_>) -> SlotData {
    let align = ty.alignment().min(ALIGNMENT);
    SlotData { size: ty.size().unwrap_or(0).max(1) + ty.alignment() - align, align }
}
