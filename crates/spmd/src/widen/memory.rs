//! Widens loads and stores.

use ferrocl_ir::{Args, Builder, Mem, Op, Scalar, Type, Value};
use ferrocl_opt::regroup;
use smallvec::smallvec;

use super::Widener;
use super::address::Address;
use crate::shape::Shape;

/// How one work-item's short vector is moved: as `count` runs of `run` numbers of type `unit`.
struct Runs {
    unit: Scalar,
    run: u16,
    count: u16,
}

impl Runs {
    /// Up to 8 bytes move as one number. More move 16 bytes at a time, which back ends transpose.
    fn of(ty: Type) -> Runs {
        let bytes = ty.bytes() as u16;
        match bytes {
            _ if ty.lanes == 1 || ty.lanes == 3 => {
                Runs { unit: ty.scalar, run: 1, count: ty.lanes }
            }
            ..=8 => Runs { unit: Scalar::int(u32::from(bytes) * 8), run: 1, count: 1 },
            _ => {
                let unit = if ty.scalar.bits() < 32 { Scalar::I32 } else { ty.scalar };
                Runs { unit, run: 16 / unit.bytes() as u16, count: bytes / 16 }
            }
        }
    }

    /// The size of the type, if it moves as one number.
    fn fills(&self, ty: Type) -> Option<i64> {
        (self.run * self.count == 1).then_some(ty.bytes() as i64)
    }

    fn offset(&self, index: u16) -> i64 {
        i64::from(index * self.run) * self.unit.bytes() as i64
    }
}

impl Widener<'_> {
    pub(super) fn load(&mut self, ty: Type, pointer: Value, mem: Mem) -> Args {
        let runs = Runs::of(ty);
        let wide = Type::new(runs.unit, self.width);
        let parts = match self.address(pointer, runs.fills(ty)) {
            Address::Uniform(at) => return self.load_uniform(ty, at, mem),
            Address::Consecutive(at) => {
                let mask = self.mask.filter(|_| !self.is_scratch(at));
                let args: Args = [at].into_iter().chain(mask).collect();
                smallvec![self.b.emit(Op::Load(mem), wide, &args)]
            }
            Address::Indexed { base, index, scale } => {
                let mut parts = Args::new();
                for number in 0..runs.count {
                    let base = self.b.offset(base, runs.offset(number));
                    let args: Args = [base, index].into_iter().chain(self.mask).collect();
                    let op = Op::Gather(scale, piece_of(mem, runs.offset(number)));
                    let all = self.b.emit(op, wide.times(self.width * runs.run), &args);
                    parts.extend((0..runs.run).map(|row| match runs.run {
                        1 => all,
                        _ => self.b.emit(Op::Slice(row * self.width), wide, &[all]),
                    }));
                }
                parts
            }
        };
        if runs.unit == ty.scalar { parts } else { regroup(&mut self.b, &parts, ty.scalar) }
    }

    pub(super) fn load_uniform(&mut self, ty: Type, at: Value, mem: Mem) -> Args {
        let (part, count) = (self.part_type(ty, Shape::Uniform), self.part_count(ty));
        load_pieces(&mut self.b, mem, at, part, count)
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value, mem: Mem) {
        let ty = self.source.ty(value);
        let runs = Runs::of(ty);
        let address = self.address(pointer, runs.fills(ty));
        if let (Address::Uniform(at), Shape::Uniform) = (address, self.shape(value)) {
            for (index, part) in self.parts_as(value, Shape::Uniform).into_iter().enumerate() {
                let offset = index as i64 * self.b.ty(part).bytes() as i64;
                let at = self.b.offset(at, offset);
                self.b.emit(Op::Store(piece_of(mem, offset)), Type::VOID, &[at, part]);
            }
            return;
        }

        let mut parts = self.parts_as(value, Shape::Varying);
        if runs.unit != ty.scalar {
            parts = regroup(&mut self.b, &parts, runs.unit);
        }
        if let Address::Consecutive(at) = address {
            let args: Args = match self.mask {
                Some(mask) if self.is_scratch(at) => {
                    let old = self.b.emit(Op::Load(mem), self.b.ty(parts[0]), &[at]);
                    smallvec![at, self.b.select(mask, parts[0], old)]
                }
                mask => [at, parts[0]].into_iter().chain(mask).collect(),
            };
            self.b.emit(Op::Store(mem), Type::VOID, &args);
            return;
        }
        let (base, index, scale) = self.indexed(address, 0);
        for (number, rows) in parts.chunks(runs.run.into()).enumerate() {
            let offset = runs.offset(number as u16);
            let base = self.b.offset(base, offset);
            let all = match *rows {
                [only] => only,
                _ => self.b.emit(Op::Concat, Type::new(runs.unit, self.width * runs.run), rows),
            };
            let args: Args = [base, index, all].into_iter().chain(self.mask).collect();
            self.b.emit(Op::Scatter(scale, piece_of(mem, offset)), Type::VOID, &args);
        }
    }

    /// Private and local memory belong to this thread and have a margin, so a vector that has one
    /// valid lane in them can be read and written back whole.
    fn is_scratch(&self, pointer: Value) -> bool {
        super::is_scratch(self.b.ty(pointer))
    }
}

/// Loads so many pieces of one type, which lie side by side.
pub(crate) fn load_pieces(
    b: &mut Builder<'_>,
    mem: Mem,
    at: Value,
    ty: Type,
    count: usize,
) -> Args {
    let piece = |index: usize| {
        let offset = index as i64 * ty.bytes() as i64;
        let at = b.offset(at, offset);
        b.emit(Op::Load(piece_of(mem, offset)), ty, &[at])
    };
    (0..count).map(piece).collect()
}

/// The access to a piece of something, `offset` bytes into it.
pub(crate) fn piece_of(mem: Mem, offset: i64) -> Mem {
    Mem { align: 1 << mem.align.trailing_zeros().min(offset.trailing_zeros()), ..mem }
}
