//! Loops whose passes can be counted before they start, and the front loops that are put before them.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, Edge, Function, Loc, Op, Scalar, Table, Terminator,
    Type, Value,
};
use ferrocl_opt::{Copier, Facts, Loops, may_share_object, root};

use super::linear::Linear;

/// No loop is copied that has more instructions, or more parameters in its header.
const MAX_SIZE: usize = 1000;
const MAX_PARAMS: usize = 24;

/// A selection takes one more than this to mean "never".
const MAX_ROUNDS: i64 = i32::MAX as i64 - 1;

/// How far the operands of a test may be from the header's parameters.
const MAX_DEPTH: u32 = 4;

/// A loop that ends where an induction passes a bound, or at one of its breaks.
#[derive(Clone)]
pub(crate) struct Counted {
    pub(crate) header: Block,
    pub(super) preheader: Block,
    pub(super) latch: Block,
    pub(super) blocks: Vec<Block>,
    /// Those that run once in each pass.
    pub(super) certain: Vec<Block>,
    /// Those that lie in inner loops.
    pub(super) nested: Vec<Block>,
    /// The header's parameters.
    pub(super) params: Vec<Carried>,
    is_inside: Table<Value, bool>,
    exits: Vec<Exit>,
    /// The other blocks that may leave, in order, each with the edge that stays. All are certain.
    pub(super) breaks: Vec<(Block, usize)>,
}

/// A parameter of the header.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub(super) param: Value,
    pub(super) start: Value,
    pub(super) next: Value,
    /// If it is an *induction*: each pass adds this value from outside the loop, times this factor.
    pub(super) step: Option<(Value, i64)>,
}

/// A branch that stays in the loop while `moving` has not passed `bound`.
#[derive(Clone)]
struct Exit {
    block: Block,
    /// The edge that stays.
    stays: usize,
    moving: Value,
    bound: Value,
    /// What each pass adds to `moving`, or to the narrower value that it is the extension of.
    step: i64,
    /// One of the five comparisons, with the value that is to stay the lesser first.
    cond: Cond,
}

/// A loop that has been put before a counted one.
pub(crate) struct Front {
    /// The block before it, which heads a further loop if it can be started again.
    pub(crate) preheader: Block,
    /// Its header, which has the original's parameters and then the rounds that are left.
    pub(crate) header: Block,
    /// Where a round starts, and where it ends with the parameters for the next. Both are open.
    pub(super) round: Block,
    pub(super) end: Block,
    /// The open block that is to go on to the original loop.
    pub(super) after: Block,
    pub(super) params: Args,
    pub(super) left: Value,
}

impl Counted {
    /// Looks at a loop that has a preheader and one latch, and must have no breaks.
    pub(crate) fn of(func: &Function, cfg: &Cfg, loops: &Loops, index: usize) -> Option<Counted> {
        Counted::with_breaks(func, cfg, loops, index).filter(|it| !it.has_breaks())
    }

    pub(crate) fn has_breaks(&self) -> bool {
        !self.breaks.is_empty()
    }

    pub(crate) fn with_breaks(
        func: &Function,
        cfg: &Cfg,
        loops: &Loops,
        index: usize,
    ) -> Option<Counted> {
        let (header, blocks) = (loops.list[index].header, &loops.list[index].blocks);
        let size: usize = blocks.iter().map(|&block| func[block].insts.len() + 1).sum();
        let is_small = size <= MAX_SIZE && func[header].params.len() <= MAX_PARAMS;
        is_small.then(|| Counted::of_any_size(func, cfg, loops, index))?
    }

    /// Such a loop is only to be looked at, and not copied.
    pub(crate) fn of_any_size(
        func: &Function,
        cfg: &Cfg,
        loops: &Loops,
        index: usize,
    ) -> Option<Counted> {
        let (header, blocks) = (loops.list[index].header, &loops.list[index].blocks);
        let (preheader, latch) = (loops.preheader(cfg, index), loops.latches(cfg, index).next()?);
        let mut is_inside = func.values.side(false);
        for &block in blocks {
            func[block]
                .params
                .iter()
                .chain(&func[block].insts)
                .for_each(|&it| is_inside[it] = true);
        }
        let mut back = func[latch].term.edges().iter().filter(|edge| edge.to == header);
        let (nexts, None) = (&back.next()?.args, back.next()) else { return None };
        let starts = &func[preheader].term.edges()[0].args;
        let params = (func[header].params.iter().zip(starts).zip(nexts))
            .map(|((&param, &start), &next)| {
                let step = step_of(func, param, next).filter(|&(by, _)| !is_inside[by]);
                Carried { param, start, next, step }
            })
            .collect();
        let (own, nested): (Vec<Block>, _) =
            blocks.iter().partition(|&&block| loops.of(block) == Some(index));
        let certain = own.into_iter().filter(|&block| cfg.dominates(block, latch)).collect();
        let (blocks, (exits, breaks)) = (blocks.clone(), Default::default());
        let mut this = Counted {
            header,
            preheader,
            latch,
            blocks,
            certain,
            nested,
            params,
            is_inside,
            exits,
            breaks,
        };

        let stays = |edge: &Edge| loops.contains(index, edge.to);
        for &block in this.blocks.iter().filter(|&&it| !func[it].term.edges().iter().all(stays)) {
            let Terminator::Branch(test, edges) = &func[block].term else { return None };
            let stays = edges.iter().position(stays)?;
            match this.exit(func, block, *test, stays) {
                Some(exit) => this.exits.push(exit),
                None if loops.list[index].innermost && this.certain.contains(&block) => {
                    this.breaks.push((block, stays))
                }
                None => return None,
            }
        }
        (!this.exits.is_empty() || this.has_breaks()).then_some(this)
    }

    fn exit(&self, func: &Function, block: Block, test: Value, stays: usize) -> Option<Exit> {
        let (Op::Cmp(cond), &[a, b]) = (func[test].op, &func[test].args[..]) else { return None };
        let (cond, lesser, greater) = match (cond, stays) {
            (Cond::LtS | Cond::LeS | Cond::LtU | Cond::LeU | Cond::Ne, 0) => (cond, a, b),
            (Cond::LtS, _) => (Cond::LeS, b, a),
            (Cond::LeS, _) => (Cond::LtS, b, a),
            (Cond::LtU, _) => (Cond::LeU, b, a),
            (Cond::LeU, _) => (Cond::LtU, b, a),
            (Cond::Eq, 1) => (Cond::Ne, a, b),
            _ => return None,
        };
        let (moving, bound) = if self.has(lesser) { (lesser, greater) } else { (greater, lesser) };
        let step = self.exact_step(func, narrow(func, moving), MAX_DEPTH)?;
        let nears = cond == Cond::Ne || (step > 0) == (moving == lesser);
        let is_modest = (1..1 << 20).contains(&step.unsigned_abs());
        (nears
            && is_modest
            && !self.has(bound)
            && func.ty(narrow(func, moving)).scalar.bits() >= 32)
            .then_some(Exit { block, stays, moving, bound, step, cond })
    }

    /// What each pass adds to a value, wrapping as its type does.
    fn exact_step(&self, func: &Function, value: Value, depth: u32) -> Option<i64> {
        match (func[value].op, &func[value].args[..]) {
            _ if !self.has(value) => Some(0),
            (Op::Param, _) => self.constant_step(func, value),
            (Op::Binary(Binary::Add), &[a, b]) if !self.has(a) || !self.has(b) => {
                self.exact_step(func, if self.has(a) { a } else { b }, depth.checked_sub(1)?)
            }
            (Op::Index(scale), &[a, b]) if !self.has(a) => {
                Some(self.exact_step(func, b, depth.checked_sub(1)?)?.wrapping_mul(scale))
            }
            (Op::Binary(Binary::Sub) | Op::Index(_), &[a, b]) if !self.has(b) => {
                self.exact_step(func, a, depth.checked_sub(1)?)
            }
            _ => None,
        }
    }

    /// The conditions of its exits.
    pub(crate) fn tests<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Value> + 'a {
        let blocks = self.exits.iter().map(|it| it.block).chain(self.breaks.iter().map(|it| it.0));
        blocks.filter_map(|block| func[block].term.operand())
    }

    /// The place of its first test.
    pub(crate) fn loc(&self, func: &Function) -> Loc {
        self.tests(func).next().map(|test| func[test].loc).unwrap_or_default()
    }

    /// Whether a value is defined in the loop.
    pub(super) fn has(&self, value: Value) -> bool {
        self.is_inside.get(value) == Some(&true)
    }

    pub(super) fn insts<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| func[block].insts.iter().copied())
    }

    pub(super) fn carried(&self, param: Value) -> Option<&Carried> {
        self.params.iter().find(|carried| carried.param == param)
    }

    /// Whether two pointers may address the same object, also if the loop moves them from pass to pass.
    pub(super) fn may_share(&self, func: &Function, facts: &Facts<'_>, a: Value, b: Value) -> bool {
        let [own, others] = [a, b].map(|pointer| self.origins(func, pointer));
        own.iter().any(|&a| others.iter().any(|&b| may_share_object(func, facts, a, b)))
    }

    /// The pointers that one is moved on from.
    fn origins(&self, func: &Function, pointer: Value) -> Args {
        let (mut seen, mut origins, mut work) = (Args::new(), Args::new(), vec![pointer]);
        while let Some(value) = work.pop().map(|it| root(func, it)) {
            if seen.contains(&value) {
                continue;
            }
            seen.push(value);
            match func[value].op {
                Op::Select => work.extend(&func[value].args[1..]),
                Op::Param if self.has(value) => {
                    let blocks = self.blocks.iter().chain([&self.preheader]);
                    let edges = blocks.flat_map(|&block| func[block].term.edges());
                    let passed = edges.flat_map(|edge| func[edge.to].params.iter().zip(&edge.args));
                    work.extend(passed.filter(|it| *it.0 == value).map(|it| it.1));
                }
                _ => origins.push(value),
            }
        }
        origins
    }

    /// What each pass adds to a parameter of the header, if that is a constant.
    pub(super) fn constant_step(&self, func: &Function, param: Value) -> Option<i64> {
        let (by, factor) = self.carried(param)?.step?;
        Some(func.as_signed(by)?.wrapping_mul(factor))
    }

    /// Emits what a parameter of the header is so many passes later, if it is an induction.
    pub(crate) fn ahead(&self, b: &mut Builder<'_>, param: Value, passes: i64) -> Option<Value> {
        let passes = b.int(Type::I64, passes);
        self.carried(param).filter(|it| it.step.is_some()).map(|it| it.ahead(b, param, passes))
    }

    /// About how many passes it makes in the first work-item, if that is the same each time.
    pub(crate) fn passes(&self, func: &Function) -> Option<f32> {
        let of = |exit: &Exit| {
            let [from, to] = [exit.moving, exit.bound].map(|it| Linear::at_start(func, self, it));
            let distance = to?.minus(&from?).for_first_item(func).as_constant()?;
            Some((distance as f32 / exit.step as f32).max(1.0))
        };
        self.exits.iter().filter_map(of).reduce(f32::min)
    }

    /// Adds a front loop with so many passes in each round. It has no round unless `allowed` holds.
    pub(super) fn add_front(
        &self,
        func: &mut Function,
        passes: u16,
        starts: &[Value],
        allowed: Option<Value>,
    ) -> Front {
        let [header, round, end, after] = [(); 4].map(|()| func.add_block());
        let params: Args =
            self.params.iter().map(|it| func.add_param(header, func.ty(it.param))).collect();
        let left = func.add_param(header, Type::I32);
        self.params.iter().for_each(|it| _ = func.add_param(end, func.ty(it.param)));

        let mut b = Builder::new(func, self.preheader);
        let each: Args = self.exits.iter().map(|it| self.rounds(&mut b, it, passes)).collect();
        let least = each.into_iter().reduce(|x, y| b.binary(Binary::MinU, x, y));
        let mut rounds = least.unwrap_or_else(|| b.int(Type::I32, MAX_ROUNDS));
        if let Some(allowed) = allowed {
            let none = b.int(Type::I32, 0);
            rounds = b.select(allowed, rounds, none);
        }
        b.jump(header, &[starts, &[rounds]].concat());
        b.block = header;
        let more = b.cmp_imm(Cond::Ne, left, 0);
        b.branch(more, round, after);
        Front { preheader: self.preheader, header, round, end, after, params, left }
    }

    /// Emits how many whole rounds are sure not to take an exit, or fewer, as an `i32`.
    fn rounds(&self, b: &mut Builder<'_>, exit: &Exit, passes: u16) -> Value {
        let Exit { moving, bound, step, cond, .. } = *exit;
        let ty = b.ty(moving).as_int();
        let [first, bound] = [self.at_start(b, moving), bound].map(|it| b.bits(it, ty));
        let (low, high) = if step > 0 { (first, bound) } else { (bound, first) };
        let (holds, mut slack) = (b.cmp(cond, low, high), b.binary(Binary::Sub, high, low));
        if !matches!(cond, Cond::LeS | Cond::LeU) {
            slack = b.binary_imm(Binary::Add, slack, -1);
        }
        // An extension steps evenly only until what it extends wraps.
        if narrow(b.func, moving) != moving {
            let is_signed = b.func[moving].op == Op::Cast(Cast::SExt);
            let (least, greatest): (i64, i64) =
                if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
            let [least, greatest] = [least, greatest].map(|it| b.int(ty, it));
            let (low, high) = if step > 0 { (first, greatest) } else { (least, first) };
            let room = b.binary(Binary::Sub, high, low);
            slack = b.binary(Binary::MinU, slack, room);
        }
        let further = b.binary_imm(Binary::DivU, slack, step.abs());
        let all = b.binary_imm(Binary::Add, further, 1);
        let rounds = b.binary_imm(Binary::DivU, all, passes.into());
        let rounds = b.binary_imm(Binary::MinU, rounds, MAX_ROUNDS);
        let (rounds, none) = (b.resize(rounds, Scalar::I32, false), b.int(Type::I32, 0));
        b.select(holds, rounds, none)
    }

    /// Emits what an operand of a test is in the first pass.
    fn at_start(&self, b: &mut Builder<'_>, value: Value) -> Value {
        if let Some(carried) = self.carried(value) {
            return carried.start;
        }
        if !self.has(value) {
            return value;
        }
        let inst = b.func[value].clone();
        let args: Args = inst.args.iter().map(|&arg| self.at_start(b, arg)).collect();
        b.emit(inst.op, inst.ty, &args)
    }

    /// Copies one pass without its exits, but with its breaks. It goes on to `next` in place of the header.
    pub(super) fn copy_pass(&self, func: &mut Function, next: Block) -> Copier {
        let mut copier = Copier::default();
        copier.copy(func, None, &self.blocks);
        for exit in &self.exits {
            let copy = &mut func[copier.blocks[&exit.block]];
            copy.term = Terminator::Jump(mem::take(&mut copy.term).edges()[exit.stays].clone());
        }
        let header = copier.blocks[&self.header];
        for block in &self.blocks {
            let edges = func[copier.blocks[block]].term.edges_mut().iter_mut();
            edges.filter(|edge| edge.to == header).for_each(|edge| edge.to = next);
        }
        copier
    }
}

impl Front {
    /// Ends a round. `nexts` has a value for each of the header's parameters but the count.
    pub(super) fn go_round(&self, b: &mut Builder<'_>, nexts: &[Value]) {
        let mut args = nexts.to_vec();
        args.insert(self.params.len(), b.binary_imm(Binary::Add, self.left, -1));
        b.jump(self.header, &args);
    }
}

impl Carried {
    /// Emits an induction's value `passes` after it was `from`. `passes` is an `i64`.
    pub(super) fn ahead(&self, b: &mut Builder<'_>, from: Value, passes: Value) -> Value {
        let (by, factor) = self.step.expect("only inductions step");
        let passes = b.resize(passes, b.ty(by).scalar, false);
        let distance = b.binary(Binary::Mul, passes, by);
        if b.ty(from).scalar.space().is_some() {
            return b.index(from, distance, factor);
        }
        let distance = b.binary_imm(Binary::Mul, distance, factor);
        b.binary(Binary::Add, from, distance)
    }
}

/// The value and the factor by which `next` is past `param`.
fn step_of(func: &Function, param: Value, next: Value) -> Option<(Value, i64)> {
    match (func[next].op, &func[next].args[..]) {
        _ if func.ty(param).is_vector() => None,
        (Op::Index(scale), &[base, by]) if base == param => Some((by, scale)),
        (Op::Binary(Binary::Add), &[a, b]) if a == param => Some((b, 1)),
        (Op::Binary(Binary::Add), &[a, b]) if b == param => Some((a, 1)),
        (Op::Binary(Binary::Sub), &[a, b]) if a == param => Some((b, -1)),
        _ => None,
    }
}

/// What a value is the extension of, or else the value itself.
fn narrow(func: &Function, value: Value) -> Value {
    let is_extension = matches!(func[value].op, Op::Cast(Cast::SExt | Cast::ZExt));
    if is_extension { func[value].args[0] } else { value }
}
