//! Which values move to lanes of another size. Costs are in simple instructions, for each lane that a
//! register has of bytes.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Binary, Cast, Cond, Function, Op, Scalar, Table, Unary, Value};

use super::Step;
use super::demand::demanded_bits;
use crate::{Facts, Loops, Range, Ranges, Webs};

/// How a value's twin is made.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) op: Op,
    /// If the operation looks at all of its operands' bits: whether as signed numbers.
    pub(super) reads_signed: Option<bool>,
    /// How a narrower twin is extended to give the value.
    pub(super) comes_back_signed: bool,
}

pub(super) struct Plan {
    pub(super) moves: Table<Value, Option<Move>>,
}

struct Planner<'a> {
    func: &'a Function,
    facts: &'a Facts<'a>,
    ranges: &'a Ranges,
    demanded: Table<Value, u32>,
    selected: Table<Value, u32>,
    step: Step,
}

impl Plan {
    /// The plan, unless nothing gains.
    pub(super) fn new(
        func: &Function,
        cfg: &Cfg,
        facts: &Facts<'_>,
        ranges: &Ranges,
        step: Step,
    ) -> Option<Plan> {
        let (demanded, selected) = (demanded_bits(func, cfg), selected_bits(func, cfg));
        let planner = Planner { func, facts, ranges, demanded, selected, step };
        let loops = Loops::new(func, cfg);
        let (mut moves, mut weights) = (func.values.side(None), func.values.side(0.0));
        let mut uses = Vec::new();
        for &block in &cfg.order {
            let (data, weight) = (&func[block], loops.weight(func, block));
            for &value in data.params.iter().chain(&data.insts) {
                (moves[value], weights[value]) = (planner.how(value), weight);
                uses.extend(func[value].args.iter().map(|&arg| (value, arg, weight)));
            }
            for edge in data.term.edges() {
                let passed = func[edge.to].params.iter().zip(&edge.args);
                uses.extend(passed.map(|(&param, &arg)| (param, arg, weight)));
            }
        }

        // A value is converted once, where it is made or where it is most often needed.
        let (mut webs, mut crossings) = (Webs::new(func), func.values.side(None));
        for (user, used, weight) in uses.into_iter().filter(|it| planner.is_affected(it.0, it.1)) {
            match (moves[user].is_some(), moves[used].is_some()) {
                (true, true) => webs.join(user, used),
                (false, false) => {}
                (is_entry, _) => {
                    let cost = weight.min(weights[used]) * planner.crossing(user, used, is_entry);
                    let (payer, most) = crossings[used].get_or_insert((user, 0.0f32));
                    if is_entry {
                        webs.join(*payer, user);
                    } else {
                        *payer = used;
                    }
                    *most = most.max(cost);
                }
            }
        }
        let mut gains = func.values.side(0.0);
        for value in func.values.ids() {
            if let Some(how) = moves[value] {
                gains[webs.root(value)] += weights[value] * planner.saving(value, how);
            }
            if let Some((payer, cost)) = crossings[value] {
                gains[webs.root(payer)] -= cost;
            }
        }
        for value in func.values.ids() {
            moves[value] = moves[value].filter(|_| gains[webs.root(value)] > 0.0);
        }
        moves.values().any(Option::is_some).then_some(Plan { moves })
    }
}

/// For each mask: the size of some lanes that it selects, perhaps by way of logic.
fn selected_bits(func: &Function, cfg: &Cfg) -> Table<Value, u32> {
    let mut bits = func.values.side(0);
    for &user in cfg.order.iter().flat_map(|&block| &func[block].insts).rev() {
        let inst = &func[user];
        let own = if inst.ty.scalar == Scalar::Bool { bits[user] } else { inst.ty.scalar.bits() };
        for &mask in inst.args.iter().filter(|&&arg| func.ty(arg).scalar == Scalar::Bool) {
            if inst.ty.is_vector() && own > 0 {
                bits[mask] = own;
            }
        }
    }
    bits
}

impl Planner<'_> {
    fn takes(&self, value: Value) -> bool {
        self.step.takes(self.func.ty(value), self.facts)
    }

    /// Whether a twin has all of a value, read as a signed number or not.
    fn fits(&self, value: Value, signed: bool) -> bool {
        let to = self.step.to;
        let limits = if signed { Range::signed(to) } else { Range::unsigned(to) };
        self.ranges.of(self.func, value).within(limits)
    }

    fn how(&self, value: Value) -> Option<Move> {
        let (inst, Step { from, to }) = (&self.func[value], self.step);
        let is_down = self.step.is_down();
        let is_beyond = |scalar: Scalar| match is_down {
            true => scalar.bits() <= to.bits(),
            false => scalar.bits() >= to.bits(),
        };
        let plain = Move { op: inst.op, reads_signed: None, comes_back_signed: false };
        let how = match inst.op {
            Op::Cmp(_) if self.takes(inst.args[0]) => return self.reading(value),
            // A cast onward from the twin.
            Op::Cast(cast @ (Cast::Trunc | Cast::ZExt | Cast::SExt))
                if self.takes(inst.args[0]) && is_beyond(inst.ty.scalar) =>
            {
                let signed = cast == Cast::SExt;
                let how = Move { reads_signed: Some(signed), comes_back_signed: signed, ..plain };
                return (!signed || to != Scalar::I64).then_some(how);
            }
            _ if !self.takes(value) => return None,
            Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) => {
                let source = self.func.ty(inst.args[0]).scalar;
                (source == Scalar::Bool || is_beyond(source)).then_some(plain)?
            }
            Op::Param | Op::Select | Op::Unary(Unary::Not) => plain,
            // The product of the low halves is one instruction.
            Op::Binary(Binary::Mul) if to == Scalar::I64 => {
                Move { reads_signed: Some(false), ..plain }
            }
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) => plain,
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) => plain,
            Op::Binary(op @ (Binary::Shl | Binary::ShrS | Binary::ShrU)) => {
                let count = self.func.as_const(inst.args[1])?;
                let bits = u64::from(from.bits().min(to.bits()));
                match op {
                    _ if count >= bits => return None,
                    Binary::Shl => plain,
                    _ if count + u64::from(self.demanded[value]) <= bits => {
                        Move { op: Op::Binary(Binary::ShrU), ..plain }
                    }
                    _ => self.reading(value)?,
                }
            }
            _ => self.reading(value)?,
        };
        match () {
            () if !is_down || self.demanded[value] <= to.bits() || self.fits(value, false) => {
                Some(how)
            }
            () => self.fits(value, true).then_some(Move { comes_back_signed: true, ..how }),
        }
    }

    /// The move of an operation that looks at whole numbers. Operands that are natural, or all of one
    /// signed range, keep their order and their quotients in any type that has them.
    fn reading(&self, value: Value) -> Option<Move> {
        use Binary::{DivS, DivU, MaxS, MaxU, MinS, MinU, RemS, RemU, ShrS, ShrU};
        let (inst, to) = (&self.func[value], self.step.to);
        let is_divisor = |at: usize| self.func.as_signed(inst.args[at]).is_some_and(|it| it > 0);
        let [unsigned, signed] = match inst.op {
            Op::Cmp(Cond::Eq | Cond::Ne) => [inst.op; 2],
            Op::Cmp(Cond::LtS | Cond::LtU) => [Cond::LtU, Cond::LtS].map(Op::Cmp),
            Op::Cmp(Cond::LeS | Cond::LeU) => [Cond::LeU, Cond::LeS].map(Op::Cmp),
            Op::Binary(MinS | MinU) => [MinU, MinS].map(Op::Binary),
            Op::Binary(MaxS | MaxU) => [MaxU, MaxS].map(Op::Binary),
            Op::Binary(ShrS | ShrU) => [ShrU, ShrS].map(Op::Binary),
            Op::Binary(DivS | DivU) if is_divisor(1) => [DivU, DivS].map(Op::Binary),
            Op::Binary(RemS | RemU) if is_divisor(1) => [RemU, RemS].map(Op::Binary),
            // The magnitude of the least number comes out right, if it is read without a sign.
            Op::Unary(Unary::Abs) => [Op::Undef, inst.op],
            _ => return None,
        };
        let how = |op, signed| Move { op, reads_signed: Some(signed), comes_back_signed: false };
        if !self.step.is_down() {
            // Few targets can extend a sign in place, or do more than compare and shift, in 64 bits.
            let is_cheap = inst.op == unsigned && matches!(inst.op, Op::Cmp(_) | Op::Binary(ShrU));
            return (to != Scalar::I64 || is_cheap).then(|| how(inst.op, inst.op != unsigned));
        }
        let all_fit = |signed| inst.args.iter().all(|&arg| self.fits(arg, signed));
        let is_compared = matches!(inst.op, Op::Cmp(_));
        match (all_fit(false) && unsigned != Op::Undef, all_fit(true)) {
            (true, true) if is_compared => Some(how(signed, true)),
            (true, _) => Some(how(unsigned, false)),
            (false, true) if inst.op == signed => Some(how(signed, true)),
            _ => None,
        }
    }

    /// Whether a use would need a conversion, if only one of its two ends moved.
    fn is_affected(&self, user: Value, used: Value) -> bool {
        let is_compared =
            matches!(self.func[used].op, Op::Cmp(_)) && self.takes(self.func[used].args[0]);
        match self.func[used].op {
            Op::Const(_) | Op::Undef | Op::Splat => false,
            _ if is_compared => self.func.ty(user).scalar.bits() == self.step.from.bits(),
            _ => self.takes(used) && !self.func.is_constant(used),
        }
    }

    /// What it costs to bring a value into a web, or out of one.
    fn crossing(&self, user: Value, used: Value, is_entry: bool) -> f32 {
        let Step { from, to } = self.step;
        let (wide, is_packed) =
            (from.bytes().max(to.bytes()) as f32, is_entry == self.step.is_down());
        match self.func[user].op {
            // The lanes of such an index are taken one by one, or narrowed again.
            Op::Gather(..) if !is_packed && self.func.ty(user).scalar.bits() < 32 => 0.0,
            _ if !is_packed => EXTENDING * wide,
            _ if self.step.is_down() && (self.fits(used, false) || self.fits(used, true)) => wide,
            _ => PACKING * wide,
        }
    }

    fn saving(&self, value: Value, how: Move) -> f32 {
        let (inst, Step { from, to }) = (&self.func[value], self.step);
        let cast = |a: Scalar, b: Scalar| match a.bits().cmp(&b.bits()) {
            _ if a == Scalar::Bool => b.bytes() as f32,
            std::cmp::Ordering::Less => EXTENDING * b.bytes() as f32,
            std::cmp::Ordering::Equal => 0.0,
            std::cmp::Ordering::Greater => PACKING * a.bytes() as f32,
        };
        let cleaning = match how.reads_signed {
            Some(signed) if !self.step.is_down() => {
                to.bytes() as f32 * if signed { 2.0 } else { 0.5 }
            }
            _ => 0.0,
        };
        let saving = match inst.op {
            Op::Cast(_) if inst.ty.scalar == from => {
                let source = self.func.ty(inst.args[0]).scalar;
                let is_loaded = matches!(self.func[inst.args[0]].op, Op::Load(_));
                let share = if is_loaded && self.step.is_down() && source != to {
                    FROM_MEMORY
                } else {
                    1.0
                };
                share * (cast(source, from) - cast(source, to))
            }
            Op::Cast(_) => cast(from, inst.ty.scalar) - cast(to, inst.ty.scalar),
            Op::Binary(Binary::Mul) if to == Scalar::I64 => return -(from.bytes() as f32),
            Op::Cmp(_) if self.selected[value] == to.bits() => {
                let wide = from.bytes().max(to.bytes()) as f32;
                cost(inst.op, from) - cost(how.op, to) + EXTENDING * wide
            }
            op => cost(op, from) - cost(how.op, to),
        };
        saving - cleaning
    }
}

/// What each register of the wider lanes costs, when narrower ones are made from them or into them.
const EXTENDING: f32 = 1.25;
const PACKING: f32 = 1.5;
/// The share of that which is left if a load extends its own lanes.
const FROM_MEMORY: f32 = 0.6;

fn cost(op: Op, lane: Scalar) -> f32 {
    let instructions = match (op, lane.bits()) {
        (Op::Param, _) => 0.25,
        (Op::Binary(Binary::Mul), 8) => 5.0,
        (Op::Binary(Binary::Mul), 64) => 3.0,
        (Op::Binary(Binary::ShrS), 8 | 64) => 3.0,
        (Op::Binary(Binary::Shl | Binary::ShrU), 8) => 2.0,
        (Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU), bits) => match bits
        {
            16 => 3.0,
            32 => 6.0,
            _ => 20.0,
        },
        _ => 1.0,
    };
    instructions * lane.bytes() as f32
}
