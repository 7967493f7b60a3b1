//! Expands the masked and indexed accesses that the target has no instruction for.

use ferrocl_abi::target::{Masks, Target};
use ferrocl_ir::{
    Args, Binary, Builder, Cast, Cond, Function, Mem, Op, Scalar, Type, Unary, Value,
};
use ferrocl_opt::{Facts, LaneBuffer, Ranges, for_each_set_bit, if_else, rewrite};

use super::arrange::{regroup_records, transpose};
use super::sizes::held_bits;
use super::strided::{find_records, store_records};

/// The least size of a page of memory.
const PAGE: i64 = 4096;

/// A gather or scatter.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) base: Value,
    pub(super) index: Value,
    pub(super) scale: i64,
    pub(super) mem: Mem,
    /// The type of all the data.
    pub(super) ty: Type,
}

pub(super) fn expand_accesses(func: &mut Function, target: Target) {
    let has_gathers = func.insts().any(|inst| matches!(func[inst].op, Op::Gather(..)));
    let ranges = if has_gathers { Ranges::new(func, &Facts::default()) } else { Ranges::default() };
    let (records, records_of) = find_records(func, target);
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let is_native = |ty: Type| target.has_masked_moves(ty.scalar.bits());
        let consecutive = |b: &mut Builder<'_>, base, mem, ty: Type| {
            let steps: Args = (0..ty.lanes).map(|lane| b.int(Type::I32, lane.into())).collect();
            Access { base, index: b.build(&steps), scale: ty.scalar.bytes() as i64, mem, ty }
        };
        Some(match (inst.op, &inst.args[..]) {
            (Op::Load(mem), &[at, mask]) if !is_native(inst.ty) => {
                let mut is_safe = b.emit(Op::All, Type::BOOL, &[mask]);
                if target.reads_whole_pages() && !mem.volatile {
                    let is_in_page = lies_in_one_page(b, at, inst.ty.bytes() as i64);
                    is_safe = b.binary(Binary::Or, is_safe, is_in_page);
                }
                if_else(
                    b,
                    is_safe,
                    true,
                    |b| b.emit(inst.op, inst.ty, &[at]),
                    |b| consecutive(b, at, mem, inst.ty).gather_some(b, Some(mask)),
                )
            }
            (Op::Store(_), [_, _, _]) if target.masks() == Masks::Bits => return None,
            // Other masked stores are slow even where they exist.
            (Op::Store(mem), &[at, data, mask]) => if_all(
                b,
                mask,
                |b| b.emit(inst.op, Type::VOID, &[at, data]),
                |b| match is_native(b.ty(data)) {
                    true => store_by_register(b, mem, [at, data, mask], target),
                    false => consecutive(b, at, mem, b.ty(data)).scatter_some(b, data, mask),
                },
            ),
            (Op::Gather(scale, mem), &[base, index, ref mask @ ..]) => {
                let access = Access { base, index, scale, mem, ty: inst.ty };
                let is_indexed = access.rows(b) == 1 && !b.func.is_constant(index);
                if let Some(size) = access.table_size(ranges.of(b.func, index), target)
                    && is_indexed
                    && target.reads_whole_pages()
                {
                    let is_safe = lies_in_one_page(b, base, size);
                    let slow = |b: &mut Builder<'_>| access.gather_some(b, mask.first().copied());
                    return Some(if_else(
                        b,
                        is_safe,
                        true,
                        |b| access.look_up(b, size, target),
                        slow,
                    ));
                }
                if mask.is_empty() && access.is_likely_near(b.func, target) {
                    return Some(access.gather_if_near(b, target));
                }
                let by_hardware = target.gathers && access.suits_hardware(b);
                match (mask.first(), b.func.is_constant(index)) {
                    (None, true) => access.gather(b, target),
                    _ if by_hardware => return None,
                    (None, false) => access.gather(b, target),
                    (Some(&mask), false) => access.avoiding(b, mask).gather(b, target),
                    (Some(&mask), true) if access.rows(b) == 1 && inst.ty.scalar.bits() < 32 => {
                        if_all(
                            b,
                            mask,
                            |b| access.gather(b, target),
                            |b| access.gather_some(b, Some(mask)),
                        )
                    }
                    (Some(&mask), true) => if_all(
                        b,
                        mask,
                        |b| access.gather(b, target),
                        |b| access.avoiding(b, mask).gather(b, target),
                    ),
                }
            }
            (Op::Scatter(..), &[_, _, _, ref mask @ ..])
                if let Some(&Some(number)) = records_of.get(value) =>
            {
                if value == records[number].last {
                    scatter_records(b, &records[number].fields, mask.first(), target);
                }
                b.func.undef(Type::VOID)
            }
            (Op::Scatter(scale, mem), &[base, index, data, ref mask @ ..]) => {
                let access = Access { base, index, scale, mem, ty: b.ty(data) };
                let by_hardware = target.scatters && access.suits_hardware(b);
                match mask.first() {
                    Some(&mask) if access.is_likely_list(b.func, target) => {
                        access.append(b, data, mask, target, |b| match by_hardware {
                            true => b.emit(inst.op, Type::VOID, &inst.args),
                            false => access.scatter_some(b, data, mask),
                        })
                    }
                    _ if by_hardware => return None,
                    None => access.scatter(b, data, target),
                    Some(&mask) if access.rows(b) == 1 => access.scatter_some(b, data, mask),
                    Some(&mask) => if_all(
                        b,
                        mask,
                        |b| access.scatter(b, data, target),
                        |b| access.scatter_some(b, data, mask),
                    ),
                }
            }
            _ => return None,
        })
    });
}

/// Whether so many bytes from an address on share a page. If a live lane is among them, all can be read.
fn lies_in_one_page(b: &mut Builder<'_>, at: Value, bytes: i64) -> Value {
    let address = b.bits(at, Type::I64);
    let offset = b.binary_imm(Binary::And, address, PAGE - 1);
    b.cmp_imm(Cond::LeS, offset, PAGE - bytes)
}

/// Does at once the scatters that make up consecutive records.
fn scatter_records(
    b: &mut Builder<'_>,
    scatters: &[Value],
    mask: Option<&Value>,
    target: Target,
) -> Value {
    let whole = |b: &mut Builder<'_>| {
        let fields: Args = scatters.iter().map(|&scatter| b.func[scatter].args[2]).collect();
        store_records(b, b.func[scatters[0]].args[0], &fields, target);
        b.func.undef(Type::VOID)
    };
    let Some(&mask) = mask else { return whole(b) };
    if_all(b, mask, whole, |b| {
        for &scatter in scatters {
            let inst = b.func[scatter].clone();
            if let (Op::Scatter(scale, mem), &[base, index, data, _]) = (inst.op, &inst.args[..]) {
                Access { base, index, scale, mem, ty: b.ty(data) }.scatter_some(b, data, mask);
            }
        }
        b.func.undef(Type::VOID)
    })
}

/// A masked store in which only the registers that are neither full nor empty pay for a mask.
fn store_by_register(
    b: &mut Builder<'_>,
    mem: Mem,
    [at, data, mask]: [Value; 3],
    target: Target,
) -> Value {
    let (ty, each) = (b.ty(data), target.register_bytes / 4);
    let store = |b: &mut Builder<'_>, args: &[Value]| b.emit(Op::Store(mem), Type::VOID, args);
    if ty.lanes == each {
        return store(b, &[at, data, mask]);
    }
    for first in (0..ty.lanes).step_by(each.into()) {
        let [data, mask] =
            [data, mask].map(|all| b.emit(Op::Slice(first), b.ty(all).times(each), &[all]));
        let at = b.offset(at, i64::from(first) * ty.scalar.bytes() as i64);
        let partly = |b: &mut Builder<'_>| {
            let is_needed = b.emit(Op::Any, Type::BOOL, &[mask]);
            if_else(
                b,
                is_needed,
                false,
                |b| store(b, &[at, data, mask]),
                |b| b.func.undef(Type::VOID),
            )
        };
        if_all(b, mask, |b| store(b, &[at, data]), partly);
    }
    b.func.undef(Type::VOID)
}

/// Emits `full` for when the mask has every lane, and `partial`, expected to be rare, for when not.
fn if_all(
    b: &mut Builder<'_>,
    mask: Value,
    full: impl FnOnce(&mut Builder<'_>) -> Value,
    partial: impl FnOnce(&mut Builder<'_>) -> Value,
) -> Value {
    let is_full = b.emit(Op::All, Type::BOOL, &[mask]);
    if_else(b, is_full, true, full, partial)
}

impl Access {
    fn width(self, b: &Builder<'_>) -> u16 {
        b.ty(self.index).lanes
    }

    /// How many consecutive elements each lane moves.
    fn rows(self, b: &Builder<'_>) -> u16 {
        self.ty.lanes / self.width(b)
    }

    /// Whether it has the shape of a gather or scatter instruction.
    fn suits_hardware(self, b: &Builder<'_>) -> bool {
        let bits = self.ty.scalar.bits();
        (bits >= 32 && self.rows(b) == 1)
            && (matches!(self.scale, 1 | 2 | 4 | 8) && b.ty(self.index).scalar.bits() <= bits)
    }

    /// Whether the lanes' blocks follow each other, and look-ups can take whole registers of them apart.
    fn is_dense(self, b: &Builder<'_>, target: Target) -> bool {
        let follow = |offsets: Vec<i64>| (0..).step_by(16).zip(offsets).all(|(at, own)| at == own);
        target.looks_up(32) && !self.mem.volatile && self.offsets(b.func).is_some_and(follow)
    }

    /// Makes the lanes that a mask leaves out repeat the first one that it has.
    fn avoiding(self, b: &mut Builder<'_>, mask: Value) -> Access {
        let bits = b.emit(Op::MaskBits, Type::I32, &[mask]);
        let first = b.unary(Unary::Ctz, bits);
        let first = b.resize(first, Scalar::I64, false);
        let safe = LaneBuffer::holding(b, self.index).get(b, first);
        let safe = b.splat(safe, self.width(b));
        Access { index: b.select(mask, self.index, safe), ..self }
    }

    pub(super) fn address(self, b: &mut Builder<'_>, index: Value) -> Value {
        let index = b.resize(index, Scalar::I64, true);
        b.index(self.base, index, self.scale)
    }

    /// A source of each lane's address. Going through memory is quicker than extracting lanes.
    fn addresses(
        self,
        b: &mut Builder<'_>,
        target: Target,
    ) -> impl Fn(&mut Builder<'_>, u16) -> Value + use<> {
        let (stored, signed) = match (b.func[self.index].op, &b.func[self.index].args[..]) {
            (Op::Cast(cast @ (Cast::ZExt | Cast::SExt)), &[narrow])
                if b.ty(narrow).scalar.is_int()
                    && u32::from(held_bits(b.ty(narrow), target)) == b.ty(narrow).scalar.bits() =>
            {
                (narrow, cast == Cast::SExt)
            }
            _ => (self.index, true),
        };
        let buffer = (!b.func.is_constant(self.index)).then(|| LaneBuffer::holding(b, stored));
        move |b, lane| {
            let number = b.int(Type::I64, lane.into());
            let index = match buffer {
                Some(buffer) => {
                    let index = buffer.get(b, number);
                    b.resize(index, Scalar::I64, signed)
                }
                None => b.extract(self.index, lane),
            };
            self.address(b, index)
        }
    }

    fn gather(self, b: &mut Builder<'_>, target: Target) -> Value {
        if self.rows(b) == 1
            && let Some(all) =
                self.gather_nearby(b, target).or_else(|| self.gather_close(b, target))
        {
            return all;
        }
        let (width, rows, address) = (self.width(b), self.rows(b), self.addresses(b, target));
        let load = |b: &mut Builder<'_>, lane| {
            let at = address(b, lane);
            b.emit(Op::Load(self.mem), self.ty.times(rows), &[at])
        };
        if rows == 1 {
            let lanes: Args = (0..width).map(|lane| load(b, lane)).collect();
            return b.build(&lanes);
        }
        let (blocks, is_dense) = (target.register_bytes / 16, self.is_dense(b, target));
        let register = self.ty.times(rows * blocks);
        let mut columns = vec![Args::new(); rows.into()];
        for first in (0..width).step_by(register.lanes.into()) {
            let loaded = (0..rows).map(|row| {
                if is_dense {
                    let at = b.offset(self.base, 16 * i64::from(first + row * blocks));
                    return b.emit(Op::Load(Mem::aligned(1)), register, &[at]);
                }
                let halves: Args =
                    (0..blocks).map(|block| load(b, first + block * rows + row)).collect();
                if blocks == 1 { halves[0] } else { b.emit(Op::Concat, register, &halves) }
            });
            let loaded: Args = loaded.collect();
            let turned =
                if is_dense { regroup_records(b, &loaded, true) } else { transpose(b, &loaded) };
            for (column, value) in columns.iter_mut().zip(turned) {
                column.push(value);
            }
        }
        b.emit(Op::Concat, self.ty, &columns.into_iter().flatten().collect::<Args>())
    }

    /// Picks bytes from as many as there are lanes, starting at the first lane's, if all lie there.
    fn gather_if_near(self, b: &mut Builder<'_>, target: Target) -> Value {
        let (count, first) = (i64::from(self.ty.lanes), b.extract(self.index, 0));
        let start = b.splat(first, self.ty.lanes);
        let (base, index) = (self.address(b, first), b.binary(Binary::Sub, self.index, start));
        let are_near = b.cmp_imm(Cond::LtU, index, count);
        let tests = [
            b.emit(Op::All, Type::BOOL, &[are_near]),
            b.cmp_imm(Cond::LeS, first, i64::from(i32::MAX) - count),
        ];
        let is_safe = lies_in_one_page(b, base, count);
        let is_safe = tests.into_iter().fold(is_safe, |all, it| b.binary(Binary::And, all, it));
        let quick = |b: &mut Builder<'_>| Access { base, index, ..self }.look_up(b, count, target);
        if_else(b, is_safe, true, quick, |b| self.gather_some(b, None))
    }

    /// Loads one row in a loop, which is short and slow.
    fn gather_some(self, b: &mut Builder<'_>, mask: Option<Value>) -> Value {
        let (indices, values) = (LaneBuffer::holding(b, self.index), LaneBuffer::new(b, self.ty));
        let bits = match mask {
            Some(mask) => b.emit(Op::MaskBits, Type::I32, &[mask]),
            None => b.int(Type::I32, (1 << self.ty.lanes) - 1),
        };
        for_each_set_bit(b, bits, |b, lane| {
            let index = indices.get(b, lane);
            let at = self.address(b, index);
            let value = b.emit(Op::Load(self.mem), self.ty.lane(), &[at]);
            values.set(b, lane, value);
        });
        values.vector(b)
    }

    /// Lanes that are known to lie close together, as in an array of small structs, are picked out of
    /// whole registers. Those reach neither before the first lane nor past the last.
    fn gather_nearby(self, b: &mut Builder<'_>, target: Target) -> Option<Value> {
        const MAX_LOADS: i64 = 4;
        let (register, each) =
            (self.ty.times(target.register_bytes / 4), i64::from(target.register_bytes / 4));
        let is_plain = self.ty.scalar.bits() == 32 && self.rows(b) == 1 && !self.mem.volatile;
        let index_type = b.ty(self.index).scalar;
        let element = |bits| {
            let offset = index_type.signed(bits).checked_mul(self.scale)?;
            (offset % 4 == 0).then_some(offset / 4)
        };
        let elements: Vec<i64> =
            b.func.constant_lanes(self.index)?.map(element).collect::<Option<_>>()?;
        let ends = |lanes: &[i64]| {
            lanes.iter().fold((i64::MAX, i64::MIN), |(low, high), &at| (low.min(at), high.max(at)))
        };
        let is_near =
            |(low, high): (i64, i64)| (each - 1..MAX_LOADS * each).contains(&(high - low));
        if !target.has_permutes()
            || target.looks_up(32)
            || !is_plain
            || !elements.chunks(each as usize).map(ends).all(is_near)
        {
            return None;
        }
        let pick = |lanes: &[i64]| {
            let (low, high) = ends(lanes);
            let starts =
                (low..=high).step_by(each as usize).map(|start| start.min(high + 1 - each));
            starts.fold(b.func.undef(register), |earlier, start| {
                let places: Args = lanes.iter().map(|at| b.int(Type::I32, at - start)).collect();
                let (places, at) = (b.build(&places), b.offset(self.base, 4 * start));
                let loaded = b.emit(Op::Load(self.mem), register, &[at]);
                let picked = b.emit(Op::Permute, register, &[loaded, places]);
                let is_earlier = b.cmp_imm(Cond::LtS, places, 0);
                if start == low { picked } else { b.select(is_earlier, earlier, picked) }
            })
        };
        let registers: Args = elements.chunks(each as usize).map(pick).collect();
        Some(b.emit(Op::Concat, self.ty, &registers))
    }

    fn scatter(self, b: &mut Builder<'_>, data: Value, target: Target) -> Value {
        let (width, rows, address) = (self.width(b), self.rows(b), self.addresses(b, target));
        if rows == 1 {
            let values = LaneBuffer::holding(b, data);
            for lane in 0..width {
                let number = b.int(Type::I64, lane.into());
                let (value, at) = (values.get(b, number), address(b, lane));
                b.emit(Op::Store(self.mem), Type::VOID, &[at, value]);
            }
            return b.func.undef(Type::VOID);
        }
        let register = self.ty.times(rows * target.register_bytes / 16);
        for first in (0..width).step_by(register.lanes.into()) {
            let column = |row| b.emit(Op::Slice(row * width + first), register, &[data]);
            let columns: Args = (0..rows).map(column).collect();
            if self.is_dense(b, target) {
                for (number, records) in (0..).zip(regroup_records(b, &columns, false)) {
                    let at = 16 * i64::from(first) + number * i64::from(target.register_bytes);
                    let at = b.offset(self.base, at);
                    b.emit(Op::Store(Mem::aligned(1)), Type::VOID, &[at, records]);
                }
                continue;
            }
            let turned = transpose(b, &columns);
            for lane in 0..register.lanes {
                let source = [turned[usize::from(lane % rows)]];
                let part = b.emit(Op::Slice(lane / rows * rows), self.ty.times(rows), &source);
                let at = address(b, first + lane);
                b.emit(Op::Store(self.mem), Type::VOID, &[at, part]);
            }
        }
        b.func.undef(Type::VOID)
    }

    fn scatter_some(self, b: &mut Builder<'_>, data: Value, mask: Value) -> Value {
        let (width, rows) = (self.width(b), self.rows(b));
        let (indices, values) = (LaneBuffer::holding(b, self.index), LaneBuffer::holding(b, data));
        let bits = b.emit(Op::MaskBits, Type::I32, &[mask]);
        for_each_set_bit(b, bits, |b, lane| {
            let index = indices.get(b, lane);
            let at = self.address(b, index);
            for row in 0..rows {
                let number = b.binary_imm(Binary::Add, lane, (row * width).into());
                let value = values.get(b, number);
                let at = b.offset(at, i64::from(row) * self.ty.scalar.bytes() as i64);
                b.emit(Op::Store(self.mem), Type::VOID, &[at, value]);
            }
        });
        b.func.undef(Type::VOID)
    }
}
