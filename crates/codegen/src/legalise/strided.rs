//! Moves lanes that lie close together, as in an array of small structs or in a small table, by whole
//! blocks and shuffles.

use ferrocl_abi::target::Target;
use ferrocl_ir::{
    Args, Binary, Builder, Cast, Cond, Function, Mem, Op, Scalar, Shuffle, Table, Type, Value,
};
use ferrocl_opt::{Range, constant_offset, regroup};

use super::arrange::{BLOCK, Byte, arrange, join, slice, transpose};
use super::memory::Access;
use super::sizes::held_bits;

/// The most values that are stored in turn.
const MAX_FIELDS: usize = 8;

/// The integer that holds each lane of a type.
fn held(ty: Type, target: Target) -> Scalar {
    Scalar::int(held_bits(ty.as_int(), target).into())
}

impl Access {
    /// The offset of each lane in bytes, if they are constants.
    pub(super) fn offsets(self, func: &Function) -> Option<Vec<i64>> {
        let ty = func.ty(self.index).scalar;
        let offset = |bits| ty.signed(bits).checked_mul(self.scale).filter(|at| at.abs() < 1 << 32);
        func.constant_lanes(self.index)?.map(offset).collect()
    }

    /// A gather of one row whose lanes are close. No load reaches before the first lane or past the
    /// last.
    pub(super) fn gather_close(self, b: &mut Builder<'_>, target: Target) -> Option<Value> {
        let offsets =
            self.offsets(b.func).filter(|_| target.picks_bytes() && !self.mem.volatile)?;
        let aligned = offsets.iter().fold(0, |all, at| all | at | self.ty.scalar.bytes() as i64);
        let whole = target.looks_up(8 << aligned.trailing_zeros().min(2));
        let in_registers =
            whole.then(|| self.gather_in(b, &offsets, target.register_bytes, target));
        in_registers.flatten().or_else(|| self.gather_in(b, &offsets, 16, target))
    }

    /// Loads `unit` bytes at a time, and fills as many of the result from the same few loads.
    fn gather_in(
        self,
        b: &mut Builder<'_>,
        offsets: &[i64],
        unit: u16,
        target: Target,
    ) -> Option<Value> {
        let (size, lane) = (self.ty.scalar.bytes() as i64, held(self.ty, target));
        let (loaded, each) = (Type::I32.times(unit / 4), usize::from(unit) / lane.bytes() as usize);
        let unit = i64::from(unit);
        let last = offsets.iter().max()? + size - unit;
        let starts_of = |lanes: &[i64]| {
            let (mut lanes, mut starts) = (lanes.to_vec(), Vec::<i64>::new());
            lanes.sort_unstable();
            for at in lanes {
                if starts.last().is_none_or(|start| at + size > start + unit) {
                    starts.push(at.min(last));
                }
            }
            (2 * starts.len() <= each).then_some(starts)
        };
        let starts: Vec<_> = offsets.chunks(each).map(starts_of).collect::<Option<_>>()?;
        if last < *offsets.iter().min()? {
            return None;
        }

        let mut bytes: Vec<Option<Byte>> = Vec::new();
        for (lanes, starts) in offsets.chunks(each).zip(starts) {
            let load = |&start: &i64| {
                let at = b.offset(self.base, start);
                (start, b.emit(Op::Load(Mem::aligned(1)), loaded, &[at]))
            };
            let blocks: Vec<_> = starts.iter().map(load).collect();
            for &at in lanes {
                let &(start, block) = blocks.iter().find(|(start, _)| at + size <= start + unit)?;
                let byte = |byte| (byte < size).then_some((block, (at + byte - start) as u16));
                bytes.extend((0..lane.bytes() as i64).map(byte));
            }
        }
        let register = Type::new(lane, target.register_bytes / lane.bytes() as u16);
        let registers = bytes.chunks(target.register_bytes.into()).map(|bytes| {
            let arranged = arrange(b, target, bytes);
            b.bits(arranged, register)
        });
        let registers: Args = registers.collect();
        let all = b.emit(Op::Concat, self.ty.of(lane), &registers);
        let all = b.cast(Cast::Trunc, all, self.ty.as_int().scalar);
        Some(b.bits(all, self.ty))
    }

    /// The size in bytes of the table that a gather of one row reads, if its indices have this range
    /// and shuffles are quicker than a load for each lane.
    pub(super) fn table_size(self, indices: Range, target: Target) -> Option<i64> {
        let is_dense = self.scale == self.ty.scalar.bytes() as i64 && indices.is_natural();
        let count = indices.max.checked_add(1).filter(|_| is_dense && !self.mem.volatile)? as u64;
        let lanes = u64::from(target.register_bytes) / held(self.ty, target).bytes();
        let register = u64::from(target.register_bytes) / self.ty.scalar.bytes();
        let (unit, most) = match self.scale {
            1 if count <= 16 && target.picks_bytes() => (16, 16),
            // Eight registers take four look-ups and three blends, where each lane would take a load.
            _ if target.looks_up(self.ty.scalar.bits()) => {
                (register, (register * (lanes / 2).min(8)).min(256))
            }
            1 if target.picks_bytes() => (16, (8 * lanes).min(256)),
            4 if target.has_permutes() => (lanes, 2 * lanes),
            _ => return None,
        };
        (count <= most).then(|| count.next_multiple_of(unit) as i64 * self.scale)
    }

    /// Whether a gather of bytes looks as if neighbours shared them, like pixels do their chroma.
    pub(super) fn is_likely_near(self, func: &Function, target: Target) -> bool {
        let is_plain = self.scale == 1 && !self.mem.volatile && self.ty.scalar == Scalar::I8;
        (is_plain && self.ty.lanes >= 16 && func.ty(self.index) == self.ty.of(Scalar::I32))
            && (target.picks_bytes() && target.reads_whole_pages())
            && !func.is_constant(self.index)
            && likely_rise(func, self.index, 6).is_some_and(|rise| rise > 0.0 && rise <= 1.0)
    }

    /// Reads all of a table of that size, and picks each lane from it.
    pub(super) fn look_up(self, b: &mut Builder<'_>, size: i64, target: Target) -> Value {
        let is_whole = size % i64::from(target.register_bytes) == 0;
        let found = match self.scale {
            _ if is_whole && target.looks_up(self.ty.scalar.bits()) => {
                self.look_up_in_registers(b, size, target)
            }
            1 => self.look_up_bytes(b, size, target),
            _ => self.look_up_words(b, size, target),
        };
        b.bits(found, self.ty)
    }

    /// Each two registers of the table answer for the indices from their first on. If the lanes are wider
    /// than the entries, only their lowest part counts.
    fn look_up_in_registers(self, b: &mut Builder<'_>, size: i64, target: Target) -> Value {
        let (entry, lane) = (self.ty.as_int().scalar, held(self.ty, target));
        let ty = Type::new(entry, (self.ty.of(lane).bytes() / entry.bytes()) as u16);
        let register = ty.times(target.register_bytes / entry.bytes() as u16);
        let indices = b.resize(self.index, lane, false);
        let indices = b.bits(indices, ty);
        let (step, mut found) = (i64::from(target.register_bytes), None);
        for first in (0..size).step_by(2 * step as usize) {
            let mut args = Args::from_slice(&[indices]);
            for offset in [first, first + step].into_iter().filter(|&offset| offset < size) {
                let at = b.offset(self.base, offset);
                let table = b.emit(Op::Load(self.mem), register, &[at]);
                args.push(b.emit(Op::Concat, ty, &vec![table; (ty.lanes / register.lanes).into()]));
            }
            let own = b.emit(Op::LookUp, ty, &args);
            found = Some(found.map_or(own, |earlier| {
                let is_earlier = b.cmp_imm(Cond::LtU, indices, first / self.scale);
                b.select(is_earlier, earlier, own)
            }));
        }
        let found = b.bits(found.expect("a table has an entry"), self.ty.of(lane));
        b.cast(Cast::Trunc, found, entry)
    }

    /// Each block of the table answers for its own 16 indices, and with zero for the rest: adding 0x70
    /// with saturation sets the sign of all others, and keeps the low four bits of those.
    fn look_up_bytes(self, b: &mut Builder<'_>, size: i64, target: Target) -> Value {
        let (lane, count) = (held(self.ty, target), usize::from(target.register_bytes / 16));
        let ty = Type::I8.times(self.ty.of(lane).bytes() as u16);
        let indices = b.cast(Cast::Trunc, self.index, lane);
        let indices = b.bits(indices, ty);
        let mut found = b.int(ty, 0);
        for first in (0..size).step_by(16) {
            let at = b.offset(self.base, first);
            let block = b.emit(Op::Load(self.mem), BLOCK, &[at]);
            let register = join(b, target, &vec![Some((block, 0)); count]);
            let registers = vec![register; (ty.lanes / target.register_bytes).into()];
            let table = b.emit(Op::Concat, ty, &registers);
            let mut own = b.binary_imm(Binary::Sub, indices, first);
            if size > 16 {
                own = b.binary_imm(Binary::AddSatU, own, 0x70);
            }
            let picked = b.emit(Op::Shuffle(Shuffle::Bytes), ty, &[table, own]);
            found = b.binary(Binary::Or, found, picked);
        }
        let found = b.bits(found, self.ty.of(lane));
        b.cast(Cast::Trunc, found, Scalar::I8)
    }

    fn look_up_words(self, b: &mut Builder<'_>, size: i64, target: Target) -> Value {
        let register = self.ty.times(target.register_lanes());
        let indices = b.cast(Cast::Trunc, self.index, Scalar::I32);
        let mut found = None;
        for first in (0..size / 4).step_by(register.lanes.into()) {
            let at = b.offset(self.base, 4 * first);
            let table = b.emit(Op::Load(self.mem), register, &[at]);
            let pick = |lane| {
                let own = b.emit(Op::Slice(lane), register.as_int(), &[indices]);
                b.emit(Op::Permute, register, &[table, own])
            };
            let picked: Args =
                (0..self.ty.lanes).step_by(register.lanes.into()).map(pick).collect();
            let picked = b.emit(Op::Concat, self.ty, &picked);
            found = Some(found.map_or(picked, |earlier| {
                let is_earlier = b.cmp_imm(Cond::LtS, indices, first);
                b.select(is_earlier, earlier, picked)
            }));
        }
        found.expect("a table has an entry")
    }
}

/// By how much a vector that follows from ids is likely to rise from lane to lane, on average.
fn likely_rise(func: &Function, value: Value, depth: u32) -> Option<f32> {
    let inst = &func[value];
    let of = |at: usize| likely_rise(func, inst.args[at], depth.checked_sub(1)?);
    let constant = |at: usize| func.as_signed(*inst.args.get(at)?);
    match (inst.op, constant(1)) {
        (Op::Splat | Op::Const(_), _) => Some(0.0),
        (Op::Build, Some(second)) => Some(second.checked_sub(constant(0)?)? as f32),
        (Op::Binary(Binary::Add), _) => Some(of(0)? + of(1)?),
        (Op::Binary(Binary::Mul), Some(factor)) => Some(of(0)? * factor as f32),
        (Op::Binary(Binary::Shl), Some(count @ 0..8)) => Some(of(0)? * (1 << count) as f32),
        (Op::Binary(Binary::ShrS | Binary::ShrU), Some(count @ 0..8)) => {
            Some(of(0)? / (1 << count) as f32)
        }
        (Op::Binary(Binary::DivS | Binary::DivU), Some(divisor @ 1..)) => {
            Some(of(0)? / divisor as f32)
        }
        (Op::Binary(Binary::And), Some(-4..0)) | (Op::Binary(Binary::Or), Some(0..4)) => of(0),
        (Op::Binary(Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU), _) => {
            Some(of(0)?.max(of(1)?))
        }
        _ => None,
    }
}

/// Scatters that together fill consecutive records, one for each lane. The last of them stands for all.
pub(super) struct Records {
    /// The scatters, in the order of their fields.
    pub(super) fields: Args,
    pub(super) last: Value,
}

/// The records of a function, and for each scatter the one that it is part of. Nothing that touches
/// memory stands between the scatters of one.
pub(super) fn find_records(
    func: &Function,
    target: Target,
) -> (Vec<Records>, Table<Value, Option<usize>>) {
    let (mut found, mut of_scatter) = (Vec::new(), Table::default());
    for block in func.blocks.values().filter(|_| target.picks_bytes()) {
        let accesses = block.insts.iter().copied().filter(|&inst| !func[inst].op.is_pure());
        let accesses: Vec<Value> = accesses.collect();
        let mut rest = &accesses[..];
        while !rest.is_empty() {
            let records = as_records(func, rest);
            rest = &rest[records.as_ref().map_or(1, |it| it.fields.len())..];
            if let Some(records) = records {
                records.fields.iter().for_each(|&it| *of_scatter.entry(it) = Some(found.len()));
                found.push(records);
            }
        }
    }
    (found, of_scatter)
}

/// The records that the first few of these accesses make.
fn as_records(func: &Function, accesses: &[Value]) -> Option<Records> {
    let first = &func[accesses[0]];
    let (Op::Scatter(scale, mem), &[base, index, data, ref mask @ ..]) =
        (first.op, &first.args[..])
    else {
        return None;
    };
    let ty = func.ty(data);
    let offsets = Access { base, index, scale, mem, ty }.offsets(func)?;
    let (size, stride) = (ty.scalar.bytes() as i64, *offsets.get(1)?);
    let count = usize::try_from(stride / size).ok().filter(|it| (2..=MAX_FIELDS).contains(it))?;
    let is_even = (0..).zip(&offsets).all(|(lane, &at)| at == lane * count as i64 * size);
    let fills_blocks = stride * i64::from(ty.lanes) >= 16 && ty.lanes == func.ty(index).lanes;

    let root = constant_offset(func, base).0;
    let field = |&scatter: &Value| {
        let own = &func[scatter];
        let is_alike = matches!(own.op, Op::Scatter(by, mem) if by == scale && !mem.volatile)
            && (own.args[1], func.ty(own.args[2]), &own.args[3..]) == (index, ty, mask);
        let (base, offset) = constant_offset(func, *own.args.first()?);
        (is_alike && base == root).then_some((offset, scatter))
    };
    let mut fields: Vec<_> = accesses.get(..count)?.iter().map(field).collect::<Option<_>>()?;
    fields.sort_unstable();
    let is_whole = fields.windows(2).all(|pair| pair[1].0.wrapping_sub(pair[0].0) == size);
    (is_even && fills_blocks && is_whole).then(|| Records {
        fields: fields.into_iter().map(|(_, scatter)| scatter).collect(),
        last: accesses[count - 1],
    })
}

/// Stores the first lanes of all fields, then the second ones, and so on.
pub(super) fn store_records(b: &mut Builder<'_>, at: Value, fields: &[Value], target: Target) {
    let (ty, count) = (b.ty(fields[0]), fields.len() as u16);
    let (size, lane) = (ty.scalar.bytes() as u16, held(ty, target));
    let store = |b: &mut Builder<'_>, offset: u16, data: Value| {
        let at = b.offset(at, offset.into());
        b.emit(Op::Store(Mem::aligned(1)), Type::VOID, &[at, data]);
    };
    if count.is_power_of_two() && count * size <= 4 && lane.bytes() >= u64::from(count * size) {
        let words = regroup(b, fields, Scalar::int((8 * count * size).into()));
        return store(b, 0, words[0]);
    }

    // The upper bytes of wider lanes are never picked, so any extension will do.
    let in_lanes = |&field: &Value| {
        let numbers = b.bits(field, ty.as_int());
        match (b.func[numbers].op, &b.func[numbers].args[..]) {
            (Op::Cast(Cast::Trunc), &[whole]) if b.ty(whole).scalar == lane => whole,
            _ => b.cast(Cast::ZExt, numbers, lane),
        }
    };
    let fields: Args = fields.iter().map(in_lanes).collect();
    let (blocks, spacing) = (target.register_bytes / 16, lane.bytes() as u16);
    let (stride, total) = (count * size, count * size * ty.lanes);
    let byte = |at: u16| {
        Some((fields[usize::from(at % stride / size)], at / stride * spacing + at % size))
    };
    // Four fields and more are transposed in fewer steps than they are looked up.
    let is_transposed = count.is_power_of_two() && spacing == size;
    let whole = target.register_bytes;
    if target.looks_up(8 * u32::from(size.min(4)))
        && total >= whole
        && !(is_transposed && count > 2)
    {
        // The last two registers may overlap, and then agree.
        for start in (0..total).step_by(whole.into()).map(|start| start.min(total - whole)) {
            let register =
                arrange(b, target, &(start..start + whole).map(byte).collect::<Vec<_>>());
            store(b, start, register);
        }
        return;
    }
    if is_transposed {
        // Block `k` of the `j`th result is the `j`th part of the records of block `k`.
        let turned = transpose(b, &fields);
        for block in 0..ty.bytes() as u16 / 16 {
            for (part, &vector) in (0..).zip(&turned) {
                let data = slice(b, vector, block, BLOCK);
                store(b, 16 * (block * count + part), data);
            }
        }
        return;
    }

    // Each block of a result draws on the same block of the fields where it can. The last blocks may
    // overlap, and then agree.
    let each = stride * target.register_bytes / spacing;
    let parts = each.div_ceil(target.register_bytes);
    for (first, part) in
        (0..total).step_by(each.into()).flat_map(|it| (0..parts).map(move |part| (it, part)))
    {
        let starts = (0..blocks).map(|block| (first + 16 * (block * parts + part)).min(total - 16));
        let bytes: Vec<_> = starts.clone().flat_map(|start| start..start + 16).map(byte).collect();
        let register = arrange(b, target, &bytes);
        for (block, start) in (0..).zip(starts) {
            let data = slice(b, register, block, BLOCK);
            store(b, start, data);
        }
    }
}
