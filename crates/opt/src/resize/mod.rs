//! Gives vectors of integers the lanes that suit them.
//!
//! C computes in `int` what would fit a byte, and a register holds four times as many bytes. But moving
//! numbers between lanes of two sizes takes shuffles, so it can also pay to leave a `uint` in the 64-bit
//! lanes that it came from and will return to.
//!
//! Each [`Step`] moves work from one size to another. [`plan`] finds the values that can move, and takes
//! those webs of them that save more than the conversions at their borders cost. Each gets a *twin* of
//! the new size, and itself becomes a cast of the twin, which is dead unless something outside needs it.
//!
//! A twin has the low bits of its value, as far as any use [`demand`]s them. An operation whose low bits
//! follow from its operands' low bits keeps that true by itself. Any other demands all of its operands,
//! and moves down only if their ranges fit the twins, and up only after extending the twins in place.

mod demand;
mod idioms;
mod plan;
mod quads;
mod sums;
mod totals;

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Args, Binary, Builder, Cast, Function, Op, Scalar, Table, Type, Value};

use self::plan::{Move, Plan};
use crate::dead::remove_dead_code;
use crate::simplify::simplify;
use crate::{Facts, Ranges, unpack};

/// From which size of lane to which.
#[derive(Clone, Copy)]
struct Step {
    from: Scalar,
    to: Scalar,
}

pub(crate) fn resize(func: &mut Function, facts: &Facts<'_>) {
    use Scalar::{I8, I16, I32, I64};
    let clean = |func: &mut Function| {
        simplify(func, facts);
        remove_dead_code(func);
    };
    if unpack(func, facts.target.register_lanes()) | totals::pool_products(func, facts) {
        clean(func);
    }
    let mut casts = Casts::of(func);
    if sums::regroup_sums(func, facts, casts.may_gain(Step { from: I32, to: I16 }, facts)) {
        clean(func);
    }
    for (from, to) in [(I8, I32), (I16, I32), (I64, I32), (I32, I16), (I16, I8), (I32, I64)] {
        let step = Step { from, to };
        if !casts.may_gain(step, facts) {
            continue;
        }
        let mut ranges = Ranges::through_params(func, facts);
        if step.is_down() && idioms::replace_idioms(func, facts, &ranges, step) {
            clean(func);
            ranges = Ranges::through_params(func, facts);
        }
        let cfg = Cfg::new(func);
        if let Some(plan) = Plan::new(func, &cfg, facts, &ranges, step) {
            apply(func, &cfg, &plan, step);
            clean(func);
            casts = Casts::of(func);
        }
    }
}

impl Step {
    fn is_down(self) -> bool {
        self.to.bits() < self.from.bits()
    }

    /// Whether vectors of this type can move: they fill a register in both sizes.
    fn takes(self, ty: Type, facts: &Facts<'_>) -> bool {
        ty.scalar == self.from && fills_register(ty, facts) && fills_register(ty.of(self.to), facts)
    }
}

fn fills_register(ty: Type, facts: &Facts<'_>) -> bool {
    ty.bytes() >= facts.target.register_bytes.into()
}

/// The kinds of cast between vectors of integers that a function has, from which type to which.
struct Casts(Vec<(Type, Type)>);

impl Casts {
    fn of(func: &Function) -> Casts {
        let mut casts = Vec::new();
        for inst in func.insts().map(|inst| &func[inst]).filter(|inst| inst.ty.is_vector()) {
            if let Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc) = inst.op
                && let kind = (func.ty(inst.args[0]), inst.ty)
                && kind.0.scalar.is_int()
                && !casts.contains(&kind)
            {
                casts.push(kind);
            }
        }
        Casts(casts)
    }

    /// A step pays only where it saves a cast across it. Most functions have none.
    fn may_gain(&self, step: Step, facts: &Facts<'_>) -> bool {
        let crosses = |narrow: Type, wide: Type| match step.is_down() {
            true => step.takes(wide, facts) && narrow.scalar.bits() <= step.to.bits(),
            false => step.takes(narrow, facts) && wide.scalar.bits() >= step.to.bits(),
        };
        let extends = self.0.iter().any(|&(from, to)| crosses(from, to));
        let truncates = self.0.iter().any(|&(from, to)| crosses(to, from));
        extends || truncates
    }
}

fn apply(func: &mut Function, cfg: &Cfg, plan: &Plan, step: Step) {
    let mut twins = Twins { of: func.values.side(None), step };
    let mut moved_params = func.blocks.side(Vec::new());
    for &block in &cfg.order {
        for param in mem::take(&mut func[block].params) {
            let Some(how) = plan.moves[param] else {
                moved_params[block].push(None);
                func[block].params.push(param);
                continue;
            };
            let twin = func.add_param(block, func.ty(param).of(step.to));
            twins.replace(func, param, twin, how);
            moved_params[block].push(Some(param));
        }
    }
    for &block in &cfg.order {
        let insts = mem::replace(
            &mut func[block].insts,
            moved_params[block].iter().flatten().copied().collect(),
        );
        let mut b = Builder::new(func, block);
        for inst in insts {
            if let Some(how) = plan.moves[inst] {
                b.loc = b.func[inst].loc;
                twins.make(&mut b, inst, how);
            }
            b.func[block].insts.push(inst);
        }
        let mut term = mem::take(&mut b.func[block].term);
        for edge in term.edges_mut() {
            for (arg, _) in
                edge.args.iter_mut().zip(&moved_params[edge.to]).filter(|it| it.1.is_some())
            {
                *arg = twins.get(&mut b, *arg);
            }
        }
        b.terminate(term);
    }
}

struct Twins {
    of: Table<Value, Option<Value>>,
    step: Step,
}

impl Twins {
    /// A value's twin, or else a cast of it.
    fn get(&self, b: &mut Builder<'_>, value: Value) -> Value {
        self.of.get(value).copied().flatten().unwrap_or_else(|| match b.func[value].op {
            op @ Op::Undef => b.func.intern(op, b.ty(value).of(self.step.to)),
            _ => b.resize(value, self.step.to, false),
        })
    }

    /// The same, with the upper bits that the value's own extension has.
    fn exact(&self, b: &mut Builder<'_>, value: Value, signed: bool) -> Value {
        let (twin, Step { from, to }) = (self.get(b, value), self.step);
        if self.step.is_down() {
            return twin;
        }
        if !signed {
            return b.binary_imm(Binary::And, twin, from.ones() as i64);
        }
        let spare = i64::from(to.bits() - from.bits());
        let raised = b.binary_imm(Binary::Shl, twin, spare);
        b.binary_imm(Binary::ShrS, raised, spare)
    }

    /// Turns a value into a cast of its twin.
    fn replace(&mut self, func: &mut Function, value: Value, twin: Value, how: Move) {
        let (from, to) = (func.ty(twin).scalar.bits(), func.ty(value).scalar.bits());
        let extension = if how.comes_back_signed { Cast::SExt } else { Cast::ZExt };
        let cast = match from.cmp(&to) {
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Equal => Cast::Bits,
            std::cmp::Ordering::Greater => Cast::Trunc,
        };
        (func[value].op, func[value].args) = (Op::Cast(cast), Args::from_slice(&[twin]));
        if func.ty(value).scalar == self.step.from {
            self.of[value] = Some(twin);
        }
    }

    fn make(&mut self, b: &mut Builder<'_>, value: Value, how: Move) {
        let inst = b.func[value].clone();
        let is_own = |b: &Builder<'_>, arg: Value| b.ty(arg).scalar == self.step.from;
        let operand = |&arg: &Value| match how.reads_signed {
            _ if !is_own(b, arg) => arg,
            Some(signed) => self.exact(b, arg, signed),
            None => self.get(b, arg),
        };
        let args: Args = inst.args.iter().map(operand).collect();
        let twin = match how.op {
            Op::Cmp(_) => return (b.func[value].op, b.func[value].args) = (how.op, args),
            Op::Cast(_) if inst.ty.scalar != self.step.from => args[0],
            Op::Cast(cast) => b.resize(args[0], self.step.to, cast == Cast::SExt),
            op => b.emit(op, inst.ty.of(self.step.to), &args),
        };
        self.replace(b.func, value, twin, how);
    }
}
