//! Finds the loops that add to a float by compare-and-exchange, as OpenCL C 1.2 has no other way.
//!
//! Such a loop is one atomic addition. Lanes that add to one place can then do so in one exchange,
//! where they would otherwise all but one fail in each pass.

use ferrocl_ir::{AtomicOp, Binary, Block, Builder, Cast, Cond, Function, Op, Terminator, Value};
use ferrocl_opt::add_preheaders;

/// The parts of such a loop.
struct Retry {
    exchange: Value,
    /// What it expects to find: a read in the loop, or a parameter of the header.
    seen: Value,
    place: Value,
    amount: Value,
}

/// Does the addition before the loop, whose one pass then finds what it expects. Folding removes it.
pub(crate) fn replace_retries(func: &mut Function) -> bool {
    let (cfg, loops) = add_preheaders(func);
    let mut has_changed = false;
    for (index, found) in loops.list.iter().enumerate() {
        let Some(Retry { exchange, seen, place, amount }) = Retry::of(func, &found.blocks) else {
            continue;
        };
        let Op::Atomic(_, order, scope) = func[exchange].op else { continue };
        let mut b = Builder::new(func, loops.preheader(&cfg, index));
        b.loc = b.func[exchange].loc;
        let old = b.emit(Op::Atomic(AtomicOp::FAdd, order, scope), b.ty(amount), &[place, amount]);
        let olds = [exchange, seen].map(|value| (value, b.bits(old, b.ty(value))));
        func.map_uses(|value| olds.iter().find(|it| it.0 == value).map_or(value, |it| it.1));
        for &block in &found.blocks {
            func[block].insts.retain(|&inst| inst != exchange && inst != seen);
        }
        has_changed = true;
    }
    has_changed
}

impl Retry {
    fn of(func: &Function, blocks: &[Block]) -> Option<Retry> {
        const MAX_SIZE: usize = 16;
        let insts = || blocks.iter().flat_map(|&block| func[block].insts.iter().copied());
        let header = &func[*blocks.first().filter(|_| insts().nth(MAX_SIZE).is_none())?];
        let mut branches = blocks.iter().filter(|&&block| func[block].term.edges().len() > 1);
        let (&last, None) = (branches.next()?, branches.next()) else { return None };
        let Terminator::Branch(test, edges) = &func[last].term else { return None };
        let (on_success, again) = match func[*test].op {
            Op::Cmp(Cond::Eq) => (&edges[0], &edges[1]),
            Op::Cmp(Cond::Ne) => (&edges[1], &edges[0]),
            _ => return None,
        };
        let is_exchange =
            |it: &Value| matches!(func[*it].op, Op::Atomic(AtomicOp::CompareExchange, ..));
        let exchange = insts().find(is_exchange)?;
        let [place, seen, sum] = [0, 1, 2].map(|at| func[exchange].args[at]);
        let (seen, sum) = (bare(func, seen), bare(func, sum));
        let compared = [0, 1].map(|at| bare(func, func[*test].args[at]));
        let amount = match (func[sum].op, &func[sum].args[..]) {
            (Op::Binary(Binary::FAdd), &[a, b]) if bare(func, a) == seen => b,
            (Op::Binary(Binary::FAdd), &[a, b]) if bare(func, b) == seen => a,
            _ => return None,
        };

        let is_read = matches!(func[seen].op, Op::Load(_) | Op::Atomic(AtomicOp::Load, ..))
            && bare(func, func[seen].args[0]) == bare(func, place)
            && insts().any(|inst| inst == seen);
        // Any other parameter would count the passes, and nothing may happen in one that fails.
        let carried = blocks.iter().flat_map(|&block| &func[block].params);
        let is_inside =
            |value: Value| insts().any(|it| it == value) || header.params.contains(&value);
        let is_plain = carried.eq((!is_read).then_some(&seen))
            && insts().all(|inst| func[inst].op.is_pure() || inst == exchange || inst == seen)
            && (is_read || !header.params.is_empty())
            && !is_inside(place)
            && !is_inside(amount);
        let ends = !blocks.contains(&on_success.to)
            && blocks.contains(&again.to)
            && (compared == [exchange, seen] || compared == [seen, exchange]);
        let is_one =
            !func.ty(amount).is_vector() && func.ty(amount).bytes() == func.ty(exchange).bytes();
        (is_plain && ends && is_one).then_some(Retry { exchange, seen, place, amount })
    }
}

/// The value that has the same bits, before any casts.
pub(crate) fn bare(func: &Function, mut value: Value) -> Value {
    while func[value].op == Op::Cast(Cast::Bits) {
        value = func[value].args[0];
    }
    value
}
