//! Values that a loop takes from one of its passes: the greatest float, the place of the least
//! element, the last match.
//!
//! Each lane selects among its own passes, and notes the round in which it last did. At the end the
//! lane wins whose pass the loop would have chosen, so ties and the sign of zero come out as written.
//! A NaN never replaces the best so far, and the rounds run only if that does not start as one.

use ferrocl_ir::{Binary, Builder, Cond, Function, Op, SubGroupOp, Type, Value};
use rustc_hash::FxHashSet;

use super::Counted;
use super::carried::{dependents, stays_within};

/// Parameters of the header that are replaced in the same passes.
#[derive(Clone)]
pub(super) struct Selection {
    members: Vec<usize>,
    /// Without one, the last pass wins in which `test` holds.
    contest: Option<Contest>,
    /// What is true in the passes that replace them, unless the contest alone says it.
    test: Option<Value>,
}

/// A comparison of the best so far with a rival.
#[derive(Clone, Copy, PartialEq)]
struct Contest {
    best: Value,
    rival: Value,
    /// The minimum or maximum that finds the best.
    op: Binary,
    /// Whether the first of equals wins, or the last.
    keeps_first: bool,
}

impl Contest {
    fn of(func: &Function, test: Value, best: Value) -> Option<Contest> {
        let (Op::Cmp(cond), &[a, b]) = (func[test].op, &func[test].args[..]) else { return None };
        let (min, max) = match cond {
            Cond::LtS | Cond::LeS => (Binary::MinS, Binary::MaxS),
            Cond::LtU | Cond::LeU => (Binary::MinU, Binary::MaxU),
            Cond::FLt | Cond::FLe => (Binary::FMin, Binary::FMax),
            Cond::Eq | Cond::Ne | Cond::FEq | Cond::FNe => return None,
        };
        let keeps_first = matches!(cond, Cond::LtS | Cond::LtU | Cond::FLt);
        let (rival, op) = if a == best { (b, max) } else { (a, min) };
        [a, b].contains(&best).then_some(Contest { best, rival, op, keeps_first })
    }

    /// The contest that a minimum or maximum of floats stands for, and its instructions.
    fn of_extreme(func: &Function, next: Value, best: Value) -> Option<(Contest, Vec<Value>)> {
        let (extreme, nan_test) = match (func[next].op, &func[next].args[..]) {
            // `fmin` and `fmax` give their first operand if the second is a NaN.
            (Op::Select, &[test, first, extreme]) if func[test].op == Op::Cmp(Cond::FNe) => {
                let &[a, b] = &func[extreme].args[..] else { return None };
                (a == first && func[test].args[..] == [b, b]).then_some((extreme, Some(test)))?
            }
            _ => (next, None),
        };
        let (Op::Binary(op @ (Binary::FMin | Binary::FMax)), &[a, b]) =
            (func[extreme].op, &func[extreme].args[..])
        else {
            return None;
        };
        let (rival, keeps_first) = if b == best { (a, true) } else { (b, false) };
        let ignores_nan = b == best || (a == best && nan_test.is_some());
        let insts = [next, extreme].into_iter().chain(nan_test).collect();
        ignores_nan.then_some((Contest { best, rival, op, keeps_first }, insts))
    }

    /// Whether `next` is the winner of just this contest.
    fn gives(self, func: &Function, next: Value) -> bool {
        let Contest { best, rival, op, keeps_first } = self;
        let is_int = func.ty(best).scalar.is_int();
        func[next].op == Op::Binary(op)
            && match func[next].args[..] {
                [a, b] if (a, b) == (rival, best) => is_int || keeps_first,
                [a, b] => (a, b) == (best, rival) && is_int,
                _ => false,
            }
    }
}

impl Selection {
    /// `tainted` has all that depends on earlier passes.
    pub(super) fn all(
        func: &Function,
        counted: &Counted,
        tainted: &FxHashSet<Value>,
    ) -> Vec<Selection> {
        let mut tests: Vec<Value> = Vec::new();
        for test in (0..counted.params.len()).filter_map(|at| Some(replaced(func, counted, at)?.0))
        {
            tests.extend((!tests.contains(&test)).then_some(test));
        }
        let by_test = tests.into_iter().filter_map(|it| Selection::by(func, counted, tainted, it));
        let extremes = counted.params.iter().enumerate().filter_map(|(at, carried)| {
            let (contest, insts) = Contest::of_extreme(func, carried.next, carried.param)?;
            let alone = Selection { members: vec![at], contest: Some(contest), test: None };
            (!tainted.contains(&contest.rival)).then_some((alone, insts))
        });
        let closed =
            by_test.chain(extremes).filter(|(it, insts)| it.is_closed(func, counted, insts));
        closed.map(|(selection, _)| selection).collect()
    }

    /// The selection that a test makes, and its instructions.
    fn by(
        func: &Function,
        counted: &Counted,
        tainted: &FxHashSet<Value>,
        test: Value,
    ) -> Option<(Selection, Vec<Value>)> {
        let is_free = |value: Value| !tainted.contains(&value);
        let taken =
            |at: usize| replaced(func, counted, at).filter(|it| it.0 == test).map(|it| it.1);
        let places = || 0..counted.params.len();
        let mut members: Vec<usize> =
            places().filter(|&at| taken(at).is_some_and(is_free)).collect();
        let compared = match (func[test].op, &func[test].args[..]) {
            (Op::Binary(Binary::And), &[a, b]) if is_free(a) => b,
            (Op::Binary(Binary::And), &[a, b]) if is_free(b) => a,
            _ => test,
        };
        let mut contest = None;
        if !is_free(test) {
            let (leader, found) = places().find_map(|at| {
                let carried = counted.params[at];
                let found = Contest::of(func, compared, carried.param)?;
                let wins = taken(at) == Some(found.rival)
                    || (compared == test && found.gives(func, carried.next));
                (wins && is_free(found.rival)).then_some((at, found))
            })?;
            members.extend((!members.contains(&leader)).then_some(leader));
            contest = Some(found);
        }
        let insts = members.iter().map(|&at| counted.params[at].next).chain([test, compared]);
        let insts = insts.collect();
        (!members.is_empty()).then_some((Selection { members, contest, test: Some(test) }, insts))
    }

    /// Whether its members are numbers that nothing else in the loop uses.
    fn is_closed(&self, func: &Function, counted: &Counted, insts: &[Value]) -> bool {
        let params = || self.members.iter().map(|&at| counted.params[at].param);
        let is_number = |ty: Type| !ty.is_vector() && (ty.scalar.is_int() || ty.scalar.is_float());
        let all = dependents(func, counted, params());
        params().all(|param| is_number(func.ty(param)))
            && all.iter().all(|&it| insts.contains(&it) || params().any(|param| param == it))
            && stays_within(func, counted, &all, &self.members)
    }

    pub(super) fn has(&self, at: usize) -> bool {
        self.members.contains(&at)
    }

    /// The float that must not start as a NaN.
    pub(super) fn float_start(&self, func: &Function, counted: &Counted) -> Option<Value> {
        let best = self.contest?.best;
        counted.carried(best).filter(|_| func.ty(best).scalar.is_float()).map(|it| it.start)
    }

    /// Emits whether a pass has replaced the members, given the copies of its values.
    pub(super) fn has_replaced(&self, b: &mut Builder<'_>, copy: impl Fn(Value) -> Value) -> Value {
        let (None, Some(Contest { best, rival, op, keeps_first })) = (self.test, self.contest)
        else {
            return copy(self.test.expect("a selection has a test or a contest"));
        };
        let (lesser, greater) = if op == Binary::FMax { (best, rival) } else { (rival, best) };
        b.cmp(if keeps_first { Cond::FLt } else { Cond::FLe }, copy(lesser), copy(greater))
    }

    /// Replaces the members among the lanes' `values` with the winner's. `when` is how many rounds
    /// were left when each lane last replaced its own.
    pub(super) fn decide(
        &self,
        b: &mut Builder<'_>,
        counted: &Counted,
        values: &mut [Value],
        [lane, when]: [Value; 2],
    ) {
        let mut is_in = b.int(Type::BOOL, 1);
        let mut keep_best = |b: &mut Builder<'_>, op: Binary, value: Value| {
            let ty = b.ty(value);
            let worst = b.func.constant(ty, op.identity(ty.scalar).expect("it is an extreme"));
            let own = b.select(is_in, value, worst);
            let best = b.emit(Op::SubGroup(SubGroupOp::Reduce(op, 32)), ty, &[own]);
            let ties = b.cmp(if ty.scalar.is_float() { Cond::FEq } else { Cond::Eq }, value, best);
            is_in = b.binary(Binary::And, is_in, ties);
            best
        };
        if let Some(Contest { best, op, .. }) = self.contest {
            let leader = self.members.iter().find(|&&at| counted.params[at].param == best);
            keep_best(b, op, values[*leader.expect("the best is a member")]);
        }
        let keeps_first = self.contest.is_some_and(|contest| contest.keeps_first);
        keep_best(b, if keeps_first { Binary::MaxS } else { Binary::MinS }, when);
        let winner = keep_best(b, if keeps_first { Binary::MinS } else { Binary::MaxS }, lane);
        for &at in &self.members {
            let ty = b.ty(values[at]);
            values[at] = b.emit(Op::SubGroup(SubGroupOp::Shuffle), ty, &[values[at], winner]);
        }
    }
}

/// The test under which a pass replaces a parameter, and the value that it then gets.
fn replaced(func: &Function, counted: &Counted, at: usize) -> Option<(Value, Value)> {
    let carried = counted.params[at];
    match (func[carried.next].op, &func[carried.next].args[..]) {
        (Op::Select, &[test, new, old]) if old == carried.param => Some((test, new)),
        _ => None,
    }
}
