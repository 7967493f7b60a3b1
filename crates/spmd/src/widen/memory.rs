//! Widens loads and stores.

use ferrocl_ir::{Args, Binary, Cast, Mem, Op, Scalar, Space, Type, Value};
use ferrocl_opt::regroup;
use smallvec::smallvec;

use super::Widener;
use crate::shape::Shape;

/// Where the lanes of an access go.
#[derive(Clone, Copy)]
pub(super) enum Address {
    /// All to one place.
    Uniform(Value),
    /// To consecutive places from this one on.
    Consecutive(Value),
    /// To `base + index * scale`.
    Indexed { base: Value, index: Value, scale: i64 },
}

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
        let part = self.part_type(ty, Shape::Uniform);
        let offsets = (0..self.part_count(ty) as i64).map(|index| index * part.bytes() as i64);
        offsets
            .map(|offset| {
                let at = self.b.offset(at, offset);
                self.b.emit(Op::Load(piece_of(mem, offset)), part, &[at])
            })
            .collect()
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
        matches!(self.b.ty(pointer).scalar, Scalar::Ptr(Space::Private | Space::Local))
    }

    /// Any address as a base, indices and a scale; consecutive places are `size` bytes apart.
    pub(super) fn indexed(&mut self, address: Address, size: i64) -> (Value, Value, i64) {
        match address {
            Address::Uniform(base) => (base, self.b.int(Type::I32.times(self.width), 0), 1),
            Address::Consecutive(base) => (base, self.steps(Scalar::I32, 1), size),
            Address::Indexed { base, index, scale } => (base, index, scale),
        }
    }

    /// Classifies a pointer of the source. Lanes count as consecutive if they are `size` bytes apart.
    pub(super) fn address(&mut self, pointer: Value, size: Option<i64>) -> Address {
        let space = self.source.ty(pointer).scalar.space().unwrap_or(Space::Generic);
        let small = self.plan.facts.is_small(space);
        let stride = match self.shape(pointer) {
            Shape::Uniform => return Address::Uniform(self.scalar(pointer)),
            Shape::Affine(stride) => stride,
            Shape::Extended(stride, _) if small => stride,
            Shape::Extended(..) | Shape::Varying => return self.decompose(pointer, small),
        };
        let base = self.first_lane(pointer);
        if Some(stride) == size {
            return Address::Consecutive(base);
        }
        let fits = stride.unsigned_abs() < 1 << 25;
        let index = self.steps(if fits { Scalar::I32 } else { Scalar::I64 }, stride);
        Address::Indexed { base, index, scale: 1 }
    }

    /// Finds a common base for the lanes' pointers. Within a small object the distance from it fits
    /// 32 bits, so it can be computed in 32 bits however the source did.
    fn decompose(&mut self, pointer: Value, small: bool) -> Address {
        let source = self.source;
        let (mut trailing, mut terms) = (Vec::new(), Vec::new());
        let mut start = pointer;
        while let Op::Index(scale) = source[start].op
            && matches!(self.shape(start), Shape::Extended(..) | Shape::Varying)
            && !self.is_after_loop_of(start)
        {
            let index = source[start].args[1];
            let is_trailing = terms.is_empty() && self.shape(index) == Shape::Uniform;
            if is_trailing { &mut trailing } else { &mut terms }.push((index, scale));
            start = source[start].args[0];
        }

        let stride = match self.shape(start) {
            Shape::Uniform => 0,
            Shape::Affine(stride) if small || terms.is_empty() => stride,
            _ => return self.absolute(pointer),
        };
        let mut base = self.scalar(start);
        for (index, scale) in trailing.into_iter().rev() {
            let index = self.scalar(index);
            base = self.b.index(base, index, scale);
        }
        if !small {
            let [(index, scale)] = terms[..] else { return self.absolute(pointer) };
            let narrow =
                source[index].args.first().copied().filter(|&narrow| {
                    source.ty(narrow) == Type::I32 && !self.is_after_loop_of(index)
                });
            let index = match (source[index].op, narrow) {
                (Op::Cast(Cast::SExt), Some(narrow)) => self.vector(narrow),
                // An unsigned index is a signed one, counted from the middle of its range.
                (Op::Cast(Cast::ZExt), Some(narrow)) => {
                    base = self.b.offset(base, scale.wrapping_mul(1 << 31));
                    let unsigned = self.vector(narrow);
                    self.b.binary_imm(Binary::Add, unsigned, 1 << 31)
                }
                _ => self.vector(index),
            };
            return Address::Indexed { base, index, scale };
        }

        let alignment = terms.iter().fold(8 | stride, |all, &(_, scale)| all | scale);
        let scale = 1 << alignment.trailing_zeros();
        let mut sum = self.steps(Scalar::I32, stride / scale);
        for (index, factor) in terms {
            let index = self.vector(index);
            let index = self.b.cast(Cast::Trunc, index, Scalar::I32);
            let term = self.b.binary_imm(Binary::Mul, index, factor / scale);
            sum = self.b.binary(Binary::Add, sum, term);
        }
        Address::Indexed { base, index: sum, scale }
    }

    fn absolute(&mut self, pointer: Value) -> Address {
        let lanes = self.vector(pointer);
        let base = self.b.int(self.source.ty(pointer), 0);
        Address::Indexed { base, index: self.b.bits(lanes, Type::I64.times(self.width)), scale: 1 }
    }
}

/// The access to a piece of something, `offset` bytes into it.
fn piece_of(mem: Mem, offset: i64) -> Mem {
    Mem { align: 1 << mem.align.trailing_zeros().min(offset.trailing_zeros()), ..mem }
}
