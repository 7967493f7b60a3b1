//! One walk down the dominator tree that folds, numbers values and follows only feasible edges.
//!
//! The rules themselves are in [`crate::fold`].

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Block, Edge, Function, Inst, Loc, Op, Space, Table, Terminator, Type, Unary, Value,
};
use rustc_hash::FxHashMap;

use crate::Facts;
use crate::range::{Range, Ranges};

/// Leaves dead instructions and unused parameters behind.
pub(crate) fn simplify(func: &mut Function, facts: &Facts<'_>) {
    let cfg = Cfg::new(func);
    let mut arrivals = func.blocks.side(Arrivals::None);
    let mut simplifier = Simplifier {
        replaced: func.values.side(None),
        numbered: FxHashMap::with_capacity_and_hasher(func.size(), Default::default()),
        func,
        facts,
        cfg: &cfg,
        ranges: Ranges::default(),
        conditions: FxHashMap::default(),
        block: Block::ENTRY,
        loc: Loc::default(),
        depth: 0,
    };
    let mut visited = arrivals.side(false);
    for block in cfg.dominator_order() {
        let mut later = cfg.preds(block).iter().filter(|&&pred| !visited[pred]).peekable();
        let complete = later.peek().is_none();
        let entered_later = later.any(|&pred| !cfg.dominates(block, pred));
        visited[block] = true;
        let arrived = mem::replace(&mut arrivals[block], Arrivals::None);
        if matches!(arrived, Arrivals::None) && !entered_later && block != Block::ENTRY {
            continue;
        }
        simplifier.block = block;
        if complete {
            simplifier.learn(arrived);
        }
        simplifier.simplify_block();
        let term = &simplifier.func[block].term;
        for (index, edge) in term.edges().iter().enumerate() {
            let condition = match *term {
                Terminator::Branch(condition, _) => Some((condition, index == 0)),
                _ => None,
            };
            arrivals[edge.to].add(edge, condition);
        }
    }
    Cfg::new(func).clear_unreachable(func);
}

/// What the feasible edges into a block have in common.
#[derive(Clone)]
enum Arrivals {
    None,
    Some { args: Vec<Option<Value>>, condition: Option<(Value, bool)> },
}

impl Arrivals {
    fn add(&mut self, edge: &Edge, condition: Option<(Value, bool)>) {
        match self {
            Arrivals::None => {
                *self = Arrivals::Some {
                    args: edge.args.iter().map(|&a| Some(a)).collect(),
                    condition,
                };
            }
            Arrivals::Some { args, condition: shared } => {
                for (known, &arg) in args.iter_mut().zip(&edge.args) {
                    *known = known.filter(|&known| known == arg);
                }
                *shared = shared.filter(|_| *shared == condition);
            }
        }
    }
}

pub(crate) struct Simplifier<'a> {
    pub(crate) func: &'a mut Function,
    pub(crate) facts: &'a Facts<'a>,
    cfg: &'a Cfg,
    ranges: Ranges,
    replaced: Table<Value, Option<Value>>,
    numbered: FxHashMap<(Op, Type, Args), (Value, Block)>,
    /// Truth values that hold in all that a block dominates.
    conditions: FxHashMap<Value, (Block, bool)>,
    block: Block,
    loc: Loc,
    depth: u32,
}

impl Simplifier<'_> {
    /// Rules may emit what other rules fold. This bounds that, and so the time for one instruction.
    const MAX_DEPTH: u32 = 8;

    /// The simplest value for an operation, appended to the block if it is new.
    pub(crate) fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = Inst { op, ty, args: Args::from_slice(args), loc: self.loc, no_wrap: false };
        self.place(inst, None)
    }

    pub(crate) fn range(&self, value: Value) -> Range {
        self.ranges.of(self.func, value)
    }

    fn place(&mut self, mut inst: Inst, id: Option<Value>) -> Value {
        if self.depth < Self::MAX_DEPTH {
            self.depth += 1;
            let folded = self.fold(&mut inst);
            self.depth -= 1;
            if let Some(value) = folded {
                return value;
            }
        }

        let key =
            self.is_repeatable(&inst).then(|| (inst.op, inst.ty, Args::from_slice(&inst.args)));
        if let Some(&(earlier, home)) = key.as_ref().and_then(|key| self.numbered.get(key))
            && self.cfg.dominates(home, self.block)
        {
            self.func[earlier].no_wrap &= inst.no_wrap;
            return earlier;
        }
        let value = match id {
            Some(id) => {
                self.func[id] = inst;
                id
            }
            None => self.func.values.push(inst),
        };
        self.ranges.record(self.func, self.facts, value);
        let (ty, range) = (self.func.ty(value), self.range(value));
        if ty.scalar.is_int() && range.min == range.max {
            return self.func.constant(ty, range.min as u64);
        }
        self.func[self.block].insts.push(value);
        if let Some(key) = key {
            self.numbered.insert(key, (value, self.block));
        }
        value
    }

    fn is_repeatable(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Load(mem) | Op::Gather(_, mem) => {
                !mem.volatile && self.func.ty(inst.args[0]) == Type::ptr(Space::Constant)
            }
            op => op.is_pure(),
        }
    }

    fn learn(&mut self, arrivals: Arrivals) {
        let Arrivals::Some { args, condition } = arrivals else { return };
        for (&param, arg) in self.func[self.block].params.iter().zip(args) {
            self.replaced[param] = arg;
        }
        if let Some((condition, truth)) = condition {
            self.conditions.insert(condition, (self.block, truth));
        }
    }

    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replaced[value].unwrap_or(value);
        if self.func.ty(value) == Type::BOOL
            && let Some(&(home, truth)) = self.conditions.get(&value)
            && self.cfg.dominates(home, self.block)
        {
            return self.func.constant(Type::BOOL, truth.into());
        }
        value
    }

    fn simplify_block(&mut self) {
        for value in mem::take(&mut self.func[self.block].insts) {
            let mut inst = self.func[value].clone();
            for arg in &mut inst.args {
                *arg = self.resolve(*arg);
            }
            self.loc = inst.loc;
            let new = self.place(inst, Some(value));
            self.replaced[value] = (new != value).then_some(new);
        }
        let mut term = mem::take(&mut self.func[self.block].term);
        term.map_uses(|value| self.resolve(value));
        self.func[self.block].term = self.fold_terminator(term);
    }

    fn fold_terminator(&self, term: Terminator) -> Terminator {
        let Some(operand) = term.operand() else { return term };
        match (term, self.func[operand].op) {
            (Terminator::Branch(_, [taken, _]), Op::Const(1))
            | (Terminator::Branch(_, [_, taken]), Op::Const(0) | Op::Undef) => {
                Terminator::Jump(taken)
            }
            (Terminator::Branch(_, [first, second]), Op::Unary(Unary::Not)) => {
                Terminator::Branch(self.func[operand].args[0], [second, first])
            }
            (Terminator::Switch(_, cases, mut edges), Op::Const(bits)) => {
                let taken = cases.iter().position(|&case| case == bits).unwrap_or(cases.len());
                Terminator::Jump(edges.swap_remove(taken))
            }
            (term, _) => term,
        }
    }
}
