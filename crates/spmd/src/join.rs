//! Joins a work-item's accesses to neighbouring places, where the lanes are far apart.
//!
//! A gather costs the same for sixteen bytes as for one, so four members of a struct, or four elements
//! of a row, are best moved at once and transposed. Loads move up to the first of them and stores down
//! to the last, within a block and past nothing that may touch their object. A joined load reads only
//! from the first byte that was read to the last, and a joined store writes just the bytes that were.

use std::mem;

use ferrocl_ir::{Args, Binary, Builder, Function, Mem, Op, Scalar, Type, Value};
use ferrocl_opt::{Facts, constant_offset, may_share_object, rewrite};
use rustc_hash::FxHashMap;

/// The bytes of the longest access that is made.
pub(crate) const LONGEST: u64 = 16;

/// How many groups of accesses are open at once. It keeps the pass linear.
const WINDOW: usize = 16;

/// One of the original accesses, so many bytes from the base that it shares with its neighbours.
#[derive(Clone, Copy)]
struct Piece {
    inst: Value,
    /// Its place in its group, in the order of the code.
    turn: usize,
    offset: i64,
    ty: Type,
}

/// Loads or stores that can all be done at one point.
struct Group {
    base: Value,
    is_store: bool,
    pieces: Vec<Piece>,
    /// For loads: the stores at the same base that a further one would move above.
    passed: Vec<Piece>,
}

/// What becomes one access.
struct Run {
    offset: i64,
    ty: Type,
    pieces: Vec<Piece>,
}

/// `longest` gives the most bytes that are worth joining at a pointer. Says whether any were.
pub(crate) fn join_accesses(
    func: &mut Function,
    facts: &Facts<'_>,
    longest: impl Fn(Value) -> u64,
) -> bool {
    let mut runs: Vec<Run> = Vec::new();
    for block in func.blocks.values() {
        for group in find_groups(func, facts, &block.insts, &longest) {
            let most = longest(func[group.pieces[0].inst].args[0]);
            group.cut_into(&mut runs, most);
        }
    }
    // A vector that stays whole cannot be put in lanes.
    runs.retain(|run| !facts.kept.has(run.ty));
    let members = runs
        .iter()
        .enumerate()
        .flat_map(|(at, run)| run.pieces.iter().map(move |&piece| (piece.inst, (at, piece))));
    let members: FxHashMap<Value, (usize, Piece)> = members.collect();
    if members.is_empty() {
        return false;
    }
    let mut loaded: Vec<Option<Value>> = vec![None; runs.len()];
    rewrite(func, |b, value| {
        let &(at, piece) = members.get(&value)?;
        let run = &runs[at];
        // The base may be a load that has been replaced, so it is taken from this access.
        let place =
            |b: &mut Builder<'_>| b.offset(b.func[value].args[0], run.offset - piece.offset);
        let mem = Mem::aligned(1);
        if b.func[value].ty != Type::VOID {
            let whole = *loaded[at].get_or_insert_with(|| {
                let place = place(b);
                b.emit(Op::Load(mem), run.ty, &[place])
            });
            return Some(run.take(b, whole, piece));
        }
        if run.pieces.iter().all(|other| other.turn <= piece.turn) {
            let (place, whole) = (place(b), run.put_together(b));
            b.emit(Op::Store(mem), Type::VOID, &[place, whole]);
        }
        Some(value)
    });
    true
}

fn find_groups(
    func: &Function,
    facts: &Facts<'_>,
    insts: &[Value],
    longest: &impl Fn(Value) -> u64,
) -> Vec<Group> {
    let (mut open, mut closed): (Vec<Group>, _) = Default::default();
    let close = |open: &mut Vec<Group>, closed: &mut Vec<Group>, ends: &dyn Fn(&Group) -> bool| {
        closed.extend(open.extract_if(.., |group| ends(group)));
    };
    for &inst in insts {
        let (is_store, ty) = match func[inst].op {
            Op::Load(mem) if !mem.volatile => (false, func.ty(inst)),
            Op::Store(mem) if !mem.volatile => (true, func.ty(func[inst].args[1])),
            op if op.is_pure() => continue,
            _ => {
                close(&mut open, &mut closed, &|_| true);
                continue;
            }
        };
        let pointer = func[inst].args[0];
        let (base, offset) = constant_offset(func, pointer);
        let is_number = ty.scalar.is_int() || ty.scalar.is_float();
        let joins = is_number && ty.bytes() < longest(pointer) && offset.unsigned_abs() < 1 << 20;
        let piece = Piece { inst, turn: 0, offset, ty };
        let meets = |others: &[Piece]| others.iter().any(|other| other.overlaps(piece));
        close(&mut open, &mut closed, &|group| match (group.is_store, is_store) {
            (false, false) => group.base == base && meets(&group.passed),
            _ if group.base != base || !joins => may_share_object(func, facts, group.base, base),
            (false, true) => false,
            (true, _) => meets(&group.pieces),
        });
        if !joins {
            continue;
        }
        let find = |open: &[Group], kind| {
            open.iter().position(|it| it.base == base && it.is_store == kind)
        };
        if let (true, Some(loads)) = (is_store, find(&open, false)) {
            open[loads].passed.push(piece);
        }
        match find(&open, is_store).map(|at| &mut open[at]) {
            Some(group) => group.pieces.push(Piece { turn: group.pieces.len(), ..piece }),
            None => {
                // Earlier stores may yet move below this load.
                let passed = find(&open, true).map_or(Vec::new(), |at| open[at].pieces.clone());
                open.push(Group { base, is_store, pieces: vec![piece], passed });
            }
        }
        if open.len() > WINDOW {
            closed.push(open.remove(0));
        }
    }
    closed.append(&mut open);
    closed
}

impl Piece {
    fn end(self) -> i64 {
        self.offset + self.ty.bytes() as i64
    }

    fn overlaps(self, other: Piece) -> bool {
        self.offset < other.end() && other.offset < self.end()
    }
}

impl Group {
    /// Takes the longest runs that there are, from the lowest address up.
    fn cut_into(mut self, runs: &mut Vec<Run>, longest: u64) {
        let mut pieces = mem::take(&mut self.pieces);
        pieces.sort_by_key(|piece| piece.offset);
        let start = pieces.first().map_or(0, |piece| piece.offset);
        let end = pieces.iter().map(|piece| piece.end()).max().unwrap_or(0);
        // Three fields that fill a record are stored side by side, and the legaliser weaves them.
        if let [first, second, third] = pieces[..]
            && self.is_store
            && pieces.iter().all(|piece| piece.ty == first.ty.lane())
            && (second.offset, third.offset, end - start)
                == (first.end(), second.end(), longest as i64)
        {
            return runs.push(Run { offset: start, ty: first.ty.as_int().times(3), pieces });
        }
        let mut rest = &pieces[..];
        while let [first, ..] = rest {
            let mut lengths = (1..=longest.ilog2()).rev().map(|log| 1 << log);
            // The last load may start early, to end where the pieces do.
            let from = |length: i64| Some(first.offset.min(end - length)).filter(|&it| it >= start);
            let found = lengths.find_map(|length| self.run(rest, from(length)?, length));
            rest = &rest[found.as_ref().map_or(1, |run| run.pieces.len())..];
            runs.extend(found);
        }
    }

    /// The run of so many bytes from `offset` on, if it is worth making. It has the first piece.
    fn run(&self, pieces: &[Piece], offset: i64, length: i64) -> Option<Run> {
        let bits = if pieces[0].ty.scalar.bits() == 64 { 64 } else { 32.min(8 * length as u32) };
        let unit = i64::from(bits / 8);
        let fits = |piece: &&Piece| {
            let size = piece.ty.scalar.bytes() as i64;
            piece.end() <= offset + length && size <= unit && (piece.offset - offset) % size == 0
        };
        let pieces: Vec<Piece> = pieces.iter().take_while(fits).copied().collect();
        let covered: u64 = pieces.iter().map(|piece| piece.ty.bytes()).sum();
        let is_worth = match self.is_store {
            true => covered == length as u64,
            false => pieces.iter().any(|piece| piece.end() > pieces[0].offset + length / 2),
        };
        let ty = Type::new(Scalar::int(bits), (length / unit) as u16);
        // A 3-vector by itself is moved in three parts.
        let has_parts = pieces.len() > 1 || pieces.iter().any(|piece| piece.ty.lanes == 3);
        (is_worth && has_parts).then_some(Run { offset, ty, pieces })
    }
}

impl Run {
    /// The unit that holds a lane of a piece, and the bits below it there.
    fn locate(&self, piece: Piece, lane: u16) -> (u16, i64) {
        let at = piece.offset - self.offset + i64::from(lane) * piece.ty.scalar.bytes() as i64;
        let unit = self.ty.scalar.bytes() as i64;
        ((at / unit) as u16, 8 * (at % unit))
    }

    fn take(&self, b: &mut Builder<'_>, whole: Value, piece: Piece) -> Value {
        let lanes: Args = (0..piece.ty.lanes)
            .map(|lane| {
                let (unit, shift) = self.locate(piece, lane);
                let unit = b.extract(whole, unit);
                let lowered = b.binary_imm(Binary::ShrU, unit, shift);
                let bits = b.resize(lowered, piece.ty.as_int().scalar, false);
                b.bits(bits, piece.ty.lane())
            })
            .collect();
        b.build(&lanes)
    }

    fn put_together(&self, b: &mut Builder<'_>) -> Value {
        let mut units = vec![b.int(self.ty.lane(), 0); self.ty.lanes.into()];
        for &piece in &self.pieces {
            for lane in 0..piece.ty.lanes {
                let (unit, shift) = self.locate(piece, lane);
                let part = b.extract(b.func[piece.inst].args[1], lane);
                let bits = b.bits(part, piece.ty.lane().as_int());
                let bits = b.resize(bits, self.ty.scalar, false);
                let placed = b.binary_imm(Binary::Shl, bits, shift);
                units[usize::from(unit)] = b.binary(Binary::Or, units[usize::from(unit)], placed);
            }
        }
        b.build(&units)
    }
}
