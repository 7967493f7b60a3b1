//! Sees through a flat id that is taken apart by `/` and `%`.
//!
//! While the lanes lie in one row they share the quotient, which is the first lane's, and their
//! remainders are consecutive. That is proved if the first lane's id and the divisor are both
//! multiples of the width. Otherwise it is tested, and the code that follows is copied for when it holds.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, Function, Op, Query, SubGroupOp, Type, Value,
};
use ferrocl_opt::{Copier, Loops, rewrite, seal};

use crate::shape::Shape;
use crate::survey::Survey;

/// No more is copied.
const MAX_SIZE: usize = 2000;

/// A quotient or remainder of an evenly rising value by a uniform one.
#[derive(Clone, Copy)]
pub(crate) struct Division {
    pub(crate) inst: Value,
    block: Block,
    dividend: Value,
    shape: Shape,
    /// The divisor, or for a shift or a mask its value.
    divisor: Result<Value, u64>,
    is_signed: bool,
    is_quotient: bool,
    /// The most lanes that are worth trying, or that the proof holds for.
    pub(crate) widest: u16,
    pub(crate) is_proved: bool,
}

/// The divisions whose quotient the lanes are likely to share, definitions before uses. The first
/// global id of a row of work-items is a multiple of `aligned`.
pub(crate) fn find_divisions(func: &Function, survey: &Survey, aligned: u16) -> Vec<Division> {
    let lanes = survey.lanes;
    let of = |block: Block, inst: Value| {
        let (Op::Binary(op), &[dividend, by]) = (func[inst].op, &func[inst].args[..]) else {
            return None;
        };
        let (shape, ty) = (survey.shape(dividend, block), func.ty(inst));
        let (Shape::Affine(stride @ 1..=16) | Shape::Extended(stride @ 1..=16, _)) = shape else {
            return None;
        };
        let divisor = match op {
            Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU => Ok(by),
            Binary::ShrU => Err(1 << (func.as_const(by)? % u64::from(ty.scalar.bits()))),
            Binary::And => {
                Err(func.as_const(by)?.checked_add(1).filter(|it| it.is_power_of_two())?)
            }
            _ => return None,
        };
        let is_signed = matches!(op, Binary::DivS | Binary::RemS);
        let size = divisor.map_or_else(Some, |by| func.as_const(by));
        let fits = size.is_none_or(|size| size < 1 << 30);
        let zeros =
            size.map_or(0, u64::trailing_zeros).min(zeros(func, dividend, lanes.dim, aligned));
        let proved = if stride == 1 && !is_signed { 1 << zeros.min(6) } else { 1 };
        let likely = size.map_or(64, |size| size / stride as u64 / 3).clamp(1, 64) as u16;
        let is_proved = proved >= lanes.width;
        let widest = if is_proved { proved } else { 1 << likely.ilog2() };
        let is_quotient = matches!(op, Binary::DivS | Binary::DivU | Binary::ShrU);
        let is_uniform = survey.shape(by, block) == Shape::Uniform;
        (is_uniform && fits && widest >= lanes.width && ty.scalar.bits() >= 32).then_some(
            Division {
                inst,
                block,
                dividend,
                shape,
                divisor,
                is_signed,
                is_quotient,
                widest,
                is_proved,
            },
        )
    };
    let warm = Cfg::new(func).dominator_order().into_iter().filter(|&block| !func[block].cold);
    warm.flat_map(|block| func[block].insts.iter().filter_map(move |&it| of(block, it))).collect()
}

/// How many low bits of a value are zero in the first lane, if there are at most 2^that many lanes.
fn zeros(func: &Function, value: Value, dim: u8, aligned: u16) -> u32 {
    fn within(func: &Function, value: Value, ids: (u8, u32), depth: u32) -> u32 {
        let inst = &func[value];
        let of =
            |at: usize| depth.checked_sub(1).map_or(0, |it| within(func, inst.args[at], ids, it));
        match inst.op {
            Op::Const(bits) => bits.trailing_zeros(),
            Op::WorkItem(Query::LocalId, dim) if dim == ids.0 => u64::BITS,
            Op::WorkItem(Query::GlobalId, dim) if dim == ids.0 => ids.1,
            Op::Binary(Binary::Add | Binary::Sub) => of(0).min(of(1)),
            Op::Binary(Binary::Mul) => of(0) + of(1),
            Op::Binary(Binary::Shl) => {
                of(0)
                    + func.as_const(inst.args[1]).map_or(0, |it| it as u32 % inst.ty.scalar.bits())
            }
            Op::Cast(Cast::Trunc | Cast::SExt | Cast::ZExt) => of(0),
            _ => 0,
        }
    }
    within(func, value, (dim, aligned.ilog2()), 6)
}

/// Rewrites the proved divisions, and those of the others that one test can settle. Gives them all.
pub(crate) fn split_ids(func: &mut Function, divisions: Vec<Division>) -> Vec<Division> {
    let (mut done, guessed): (Vec<_>, Vec<_>) = divisions.into_iter().partition(|it| it.is_proved);
    let (tested, copier) = add_quick_path(func, guessed).unwrap_or_default();
    let originals = done.iter().map(|it| (it.inst, it));
    let copies = done.iter().filter_map(|it| Some((*copier.values.get(&it.inst)?, it)));
    let proved: Vec<_> = originals.chain(copies).collect();
    rewrite(func, |b, value| {
        let (_, division) = proved.iter().find(|it| it.0 == value)?;
        let division = Division { dividend: b.func[value].args[0], ..**division };
        let row = division.row(b);
        Some(division.result(b, row))
    });
    done.extend(tested);
    done
}

fn add_quick_path(func: &mut Function, all: Vec<Division>) -> Option<(Vec<Division>, Copier)> {
    let first = *all.first()?;
    let (cfg, homes) = (Cfg::new(func), func.homes());
    let loops = Loops::new(func, &cfg);
    let at = func[first.block].insts.iter().position(|&inst| inst == first.inst)?;
    let in_same_loop = |block| loops.of(first.block).is_none_or(|it| loops.contains(it, block));
    let mut region: Vec<Block> = (cfg.order.iter().copied())
        .filter(|&it| it != first.block && cfg.dominates(first.block, it) && in_same_loop(it))
        .collect();
    let later = &func[first.block].insts[at..];
    let insts = || later.iter().chain(region.iter().flat_map(|&block| &func[block].insts));
    // Vectors that took different copies would not meet.
    let meets = |&inst: &Value| matches!(func[inst].op, Op::Barrier | Op::Yield);
    if insts().count() > MAX_SIZE || insts().any(meets) {
        return None;
    }
    let is_ready = |value: Value| {
        homes[value].is_none_or(|home| cfg.dominates(home, first.block) && !later.contains(&value))
    };
    let is_settled = |it: &Division| {
        (it.block == first.block || region.contains(&it.block))
            && func[it.inst].args.iter().all(|&arg| is_ready(arg))
    };
    let tested: Vec<Division> = all.into_iter().filter(is_settled).collect();

    let rest = func.add_block();
    func[rest].insts = func[first.block].insts.split_off(at);
    func[rest].term = mem::take(&mut func[first.block].term);
    region.push(rest);
    let mut b = Builder::new(func, first.block);
    b.loc = b.func[first.inst].loc;
    let (mut holds, mut results) = (b.int(Type::BOOL, 1), Args::new());
    for division in &tested {
        let row = division.row(&mut b);
        let is_in_row = division.is_in(&mut b, row);
        holds = b.binary(Binary::And, holds, is_in_row);
        results.push(division.result(&mut b, row));
    }
    b.jump(rest, &[]);
    seal(func, &Cfg::new(func), &[&region]);
    let mut copier = Copier::default();
    copier.copy(func, None, &region);
    for (division, result) in tested.iter().zip(results) {
        let (copy, zero) = (copier.values[&division.inst], func.constant(func.ty(result), 0));
        (func[copy].op, func[copy].args) = (Op::Binary(Binary::Add), [result, zero][..].into());
    }
    region.iter().for_each(|&block| func[block].cold = true);
    Builder::new(func, first.block).branch(holds, copier.blocks[&rest], rest);
    Some((tested, copier))
}

/// The row of the first lane.
#[derive(Clone, Copy)]
struct Row {
    first: Value,
    length: Value,
    number: Value,
    start: Value,
}

impl Division {
    fn row(&self, b: &mut Builder<'_>) -> Row {
        let ty = b.ty(self.dividend);
        let first = match self.shape {
            Shape::Affine(stride) => {
                let lane = b.emit(Op::WorkItem(Query::SubGroupLocalId, 0), Type::I64, &[]);
                let lane = b.resize(lane, ty.scalar, false);
                let ahead = b.binary_imm(Binary::Mul, lane, stride);
                b.binary(Binary::Sub, self.dividend, ahead)
            }
            _ => {
                let lane = b.int(Type::I32, 0);
                b.emit(Op::SubGroup(SubGroupOp::Shuffle), ty, &[self.dividend, lane])
            }
        };
        let length = self.divisor.unwrap_or_else(|size| b.func.constant(ty, size));
        let number = b.binary(Binary::DivU, first, length);
        Row { first, length, number, start: b.binary(Binary::Mul, number, length) }
    }

    /// Emits whether all lanes are in the row. That holds whatever `first` is taken to be.
    fn is_in(&self, b: &mut Builder<'_>, Row { first, length, start, .. }: Row) -> Value {
        let ty = b.ty(first);
        let greatest = b.func.constant(ty, ty.scalar.ones() >> u32::from(self.is_signed));
        let room = b.binary(Binary::Sub, greatest, start);
        let bounds = [(first, greatest), (length, room)].map(|(x, y)| b.cmp(Cond::LeU, x, y));
        let place = b.binary(Binary::Sub, self.dividend, start);
        let is_inside = b.cmp(Cond::LtU, place, length);
        let all = b.emit(Op::All, Type::BOOL, &[is_inside]);
        bounds.into_iter().fold(all, |all, bound| b.binary(Binary::And, all, bound))
    }

    fn result(&self, b: &mut Builder<'_>, row: Row) -> Value {
        if self.is_quotient { row.number } else { b.binary(Binary::Sub, self.dividend, row.start) }
    }
}
