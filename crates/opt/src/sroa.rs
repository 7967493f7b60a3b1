//! Scalar replacement of aggregates: turns private memory into SSA values.
//!
//! A slot that is accessed only at constant offsets is cut into pieces wherever an access begins or
//! ends, and each piece becomes a variable. An access that spans several pieces, as in a union, is
//! put together with shifts. Copies between slots carry the cuts across.

use std::collections::BTreeMap;

use ferrocl_ir::{
    Args, Binary, Builder, Function, Mem, Op, Scalar, Slot, Space, Table, Type, Value, Var,
    Variables,
};

use crate::{SlotAccess, SlotUses, rewrite};

/// Larger slots stay in memory.
const MAX_SIZE: u64 = 4096;

/// Where each piece of a slot starts, and the type that the first access to just that piece has.
type Cuts = BTreeMap<u64, Option<Type>>;

#[derive(Clone, Copy)]
struct Piece {
    offset: u64,
    ty: Type,
    var: Var,
}

/// Promotes the slots that it can, and says whether there were any. A slot that only ever holds a
/// copy of constant memory is replaced by that memory.
pub(crate) fn promote_slots(func: &mut Function) -> bool {
    if !func.insts().any(|inst| matches!(func[inst].op, Op::Slot(_))) {
        return false;
    }
    let mut uses = SlotUses::new(func);
    if read_constants_in_place(func, &uses) {
        uses = SlotUses::new(func);
    }
    let mut cuts: Table<Slot, Option<Cuts>> = func
        .slots
        .ids()
        .map(|slot| own_cuts(func, slot, uses.accesses[slot].as_deref()?))
        .collect();
    if cuts.values().all(Option::is_none) {
        return false;
    }
    while share_cuts(func, &uses, &mut cuts) {}

    let mut variables = Variables::default();
    let pieces = cuts.values().map(|cuts| Some(declare(cuts.as_ref()?, &mut variables))).collect();
    let mut promoter = Promoter { uses: &uses, pieces, variables };
    // The rewrite replaces loaded pointers, which `uses` does not know; they are no slot's here.
    let accessed = uses.accesses.values().flatten().flatten();
    let mut operands = func.values.side([None; 2]);
    for access in accessed {
        operands[access.inst][access.operand] = Some(func[access.inst].args[access.operand]);
    }
    rewrite(func, |b, value| promoter.promote(b, value, operands[value]));
    promoter.variables.finish(func);
    true
}

fn read_constants_in_place(func: &mut Function, uses: &SlotUses) -> bool {
    let mut sources: Table<Slot, Option<(Value, Value)>> = func.slots.side(None);
    for (slot, accesses) in uses.accesses.iter() {
        let mut writes = accesses.iter().flatten().filter(|access| access.writes(func));
        if let (Some(only), None) = (writes.next(), writes.next())
            && matches!(func[only.inst].op, Op::Copy(size, _) if size == func.slots[slot].size)
            && let source = func[only.inst].args[1]
            && func.ty(source) == Type::ptr(Space::Constant)
            && (matches!(func[source].op, Op::Global(_)) || func.params().contains(&source))
        {
            sources[slot] = Some((only.inst, source));
        }
    }
    if sources.values().all(Option::is_none) {
        return false;
    }
    let mut copies = func.values.side(false);
    for &(copy, _) in sources.values().flatten() {
        copies[copy] = true;
    }
    rewrite(func, |b, value| {
        if copies[value] {
            return Some(value);
        }
        let (_, source) = sources[uses.pointers[value]?.0]?;
        b.func[value].ty = Type::ptr(Space::Constant);
        match (b.func[value].op, b.func[source].op) {
            (Op::Slot(_), global @ Op::Global(_)) => Some(b.emit(global, b.ty(source), &[])),
            (Op::Slot(_), _) => Some(source),
            _ => None,
        }
    });
    true
}

/// The cuts that a slot's own accesses need, if it can be promoted.
fn own_cuts(func: &Function, slot: Slot, accesses: &[SlotAccess]) -> Option<Cuts> {
    let size = func.slots[slot].size;
    if size > MAX_SIZE || accesses.is_empty() {
        return None;
    }
    // An array of one vector type keeps its vectors whole.
    let vector = accesses.iter().find_map(|access| access.ty(func)).filter(|&ty| {
        let fits = |at: u64| at.is_multiple_of(ty.bytes());
        accesses.iter().all(|access| {
            access.offset.is_some_and(|at| fits(at as u64))
                && match func[access.inst].op {
                    Op::Zero(size, _) => fits(size),
                    _ => access.ty(func) == Some(ty),
                }
        })
    });

    let mut cuts = Cuts::from([(0, None), (size, None)]);
    for access in accesses {
        let start = u64::try_from(access.offset?).ok()?;
        let end = start.checked_add(access.size(func)).filter(|&end| end <= size)?;
        cuts.entry(start).or_default();
        cuts.entry(end).or_default();
        if let Some(ty) = access.ty(func) {
            let piece = vector.unwrap_or(ty.lane());
            for at in (start..end).step_by(piece.bytes() as usize) {
                cuts.entry(at).or_default().get_or_insert(piece);
            }
        }
    }
    Some(cuts)
}

/// Makes both ends of each copy between promoted slots agree on their cuts.
fn share_cuts(func: &Function, uses: &SlotUses, cuts: &mut Table<Slot, Option<Cuts>>) -> bool {
    let mut changed = false;
    for (slot, accesses) in uses.accesses.iter() {
        for access in accesses.iter().flatten() {
            let Op::Copy(size, _) = func[access.inst].op else { continue };
            let other = uses.pointers[func[access.inst].args[1 - access.operand]];
            let (Some((other, Some(there))), Some(here)) = (other, access.offset) else { continue };
            let (here, there) = (here as u64, there as u64);
            let Some(own) = &cuts[slot] else { continue };
            let own: Vec<_> = own.range(here..here + size).map(|(&at, &ty)| (at, ty)).collect();
            let Some(theirs) = &mut cuts[other] else { continue };
            for (at, ty) in own {
                let at = at - here + there;
                changed |= !theirs.contains_key(&at);
                let entry = theirs.entry(at).or_default();
                changed |= entry.is_none() && ty.is_some();
                *entry = entry.or(ty);
            }
        }
    }
    changed
}

/// One variable between each two cuts, or several small ones where no one type fits.
fn declare(cuts: &Cuts, variables: &mut Variables) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for ((&start, &ty), &end) in cuts.iter().zip(cuts.keys().skip(1)) {
        let mut offset = start;
        while offset < end {
            let filler = Scalar::int(8 << (end - offset).ilog2().min(2)).into();
            let ty = ty.filter(|ty| ty.bytes() == end - start).unwrap_or(filler);
            pieces.push(Piece { offset, ty, var: variables.declare(ty) });
            offset += ty.bytes();
        }
    }
    pieces
}

struct Promoter<'a> {
    uses: &'a SlotUses,
    pieces: Table<Slot, Option<Vec<Piece>>>,
    variables: Variables,
}

/// A place in a promoted slot.
type Spot = (Slot, u64);

impl Promoter<'_> {
    fn promote(
        &mut self,
        b: &mut Builder<'_>,
        value: Value,
        operands: [Option<Value>; 2],
    ) -> Option<Value> {
        let [first, second] = operands.map(|pointer| {
            let (slot, offset) = self.uses.pointers[pointer?]?;
            self.pieces[slot].as_ref().and(Some((slot, offset? as u64)))
        });
        first.or(second)?;
        let inst = b.func[value].clone();
        match inst.op {
            Op::Load(_) => return Some(self.read(b, first?, inst.ty)),
            Op::Store(_) => self.write(b, first?, inst.args[1]),
            Op::Zero(size, _) => {
                for piece in self.covering(first?, size) {
                    let zero = b.int(piece.ty, 0);
                    self.variables.write(piece.var, b.block, zero);
                }
            }
            Op::Copy(size, mem) => {
                let (_, start) = first.or(second)?;
                for piece in self.covering(first.or(second)?, size) {
                    let at = piece.offset - start;
                    let align = 1 << at.trailing_zeros().min(mem.align.trailing_zeros());
                    let mem = Mem { align, ..mem };
                    let data = match second {
                        Some((slot, from)) => self.read(b, (slot, from + at), piece.ty),
                        None => {
                            let from = b.offset(inst.args[1], at as i64);
                            b.emit(Op::Load(mem), piece.ty, &[from])
                        }
                    };
                    if first.is_some() {
                        self.variables.write(piece.var, b.block, data);
                    } else {
                        let to = b.offset(inst.args[0], at as i64);
                        b.emit(Op::Store(mem), Type::VOID, &[to, data]);
                    }
                }
            }
            _ => return None,
        }
        Some(value)
    }

    fn covering(&self, (slot, start): Spot, size: u64) -> Vec<Piece> {
        let pieces = self.pieces[slot].as_deref().unwrap_or_default();
        let first = pieces.partition_point(|piece| piece.offset < start);
        pieces[first..].iter().copied().take_while(|piece| piece.offset < start + size).collect()
    }

    fn read(&mut self, b: &mut Builder<'_>, (slot, start): Spot, ty: Type) -> Value {
        let pieces = self.covering((slot, start), ty.bytes());
        if let [only] = pieces[..] {
            let whole = self.variables.read(b.func, only.var, b.block);
            return b.bits(whole, ty);
        }
        if ty.is_vector() {
            let starts = (0..u64::from(ty.lanes)).map(|lane| start + lane * ty.scalar.bytes());
            let lanes: Args = starts.map(|at| self.read(b, (slot, at), ty.lane())).collect();
            return b.build(&lanes);
        }
        let mut whole = b.int(ty.as_int(), 0);
        for piece in pieces {
            let part = self.variables.read(b.func, piece.var, b.block);
            let part = b.bits(part, piece.ty.as_int());
            let part = b.resize(part, ty.as_int().scalar, false);
            let part = b.binary_imm(Binary::Shl, part, 8 * (piece.offset - start) as i64);
            whole = b.binary(Binary::Or, whole, part);
        }
        b.bits(whole, ty)
    }

    fn write(&mut self, b: &mut Builder<'_>, (slot, start): Spot, value: Value) {
        let ty = b.ty(value);
        let pieces = self.covering((slot, start), ty.bytes());
        if ty.is_vector() && pieces.len() > 1 {
            for lane in 0..ty.lanes {
                let part = b.extract(value, lane);
                self.write(b, (slot, start + u64::from(lane) * ty.scalar.bytes()), part);
            }
            return;
        }
        for &piece in &pieces {
            let mut part = value;
            if pieces.len() > 1 {
                part = b.bits(part, ty.as_int());
                part = b.binary_imm(Binary::ShrU, part, 8 * (piece.offset - start) as i64);
                part = b.resize(part, piece.ty.as_int().scalar, false);
            }
            let part = b.bits(part, piece.ty);
            self.variables.write(piece.var, b.block, part);
        }
    }
}
