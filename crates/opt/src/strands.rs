//! Orders a block's instructions so that fewer registers spill.
//!
//! The legaliser does each operation on all the registers of a vector before it goes on to the next.
//! That hides latency, but needs as many times the registers. A *strand* is the work on one of those
//! registers: a web of vectors that meet lane by lane. Where the registers do not last, a block runs
//! its strands two at a time or one after the other, if a model of the register file then spills less.
//!
//! Every instruction stays after its operands, and no access to memory passes one that has an effect,
//! so the results are the same.

use ferrocl_ir::cfg::reverse_postorder;
use ferrocl_ir::{Args, Block, Function, Op, Scalar, Table, Value};
use rustc_hash::FxHashMap;

use crate::{Facts, Webs};

/// Shorter strands are not run by themselves, but when a long one needs them.
const LONG: usize = 8;

pub(crate) fn order_strands(func: &mut Function, facts: &Facts<'_>) {
    let registers = usize::from(facts.target.registers());
    let order = reverse_postorder(func);
    let mut known = None;
    for &block in &order {
        if func[block].cold || func[block].insts.len() < 2 * registers {
            continue;
        }
        let (webs, escapes) = known.get_or_insert_with(|| (strands(func, &order), escapes(func)));
        let spills = |insts: &[Value]| spills(func, insts, escapes, registers);
        let insts = &func[block].insts;
        let mut best = (spills(insts), None);
        for together in [2, 1] {
            // A few spills cost less than the latency that strands hide for each other.
            if best.0 * 16 < insts.len() {
                break;
            }
            let tried = by_strands(func, insts, webs, together);
            let cost = spills(&tried);
            if 3 * cost < 2 * best.0 {
                best = (cost, Some(tried));
            }
        }
        if let Some(insts) = best.1 {
            func[block].insts = insts;
        }
    }
}

fn is_register(func: &Function, value: Value) -> bool {
    func.ty(value).is_vector() && !func.is_constant(value)
}

/// What is the same in all lanes serves every strand, and belongs to none.
fn strands(func: &Function, order: &[Block]) -> Webs {
    let (mut webs, mut is_shared) = (Webs::new(func), func.values.side(false));
    let homes = func.homes();
    for &inst in order.iter().flat_map(|&block| &func[block].insts) {
        let (op, args) = (func[inst].op, &func[inst].args);
        let own: Args =
            args.iter().copied().filter(|&it| is_register(func, it) && !is_shared[it]).collect();
        is_shared[inst] = op == Op::Splat || (op.is_lanewise() && own.is_empty());
        // The masks of all strands meet, to be tested.
        let is_logic = matches!(op, Op::Binary(_)) && func.ty(inst).scalar == Scalar::Bool;
        if !is_logic && !matches!(op, Op::Widen(..) | Op::Narrow(_)) {
            let is_near = |&arg: &Value| homes[arg] == homes[inst];
            own.into_iter().filter(is_near).for_each(|arg| webs.join(inst, arg));
        }
    }
    webs
}

/// The values that are needed after the last instruction of their block.
fn escapes(func: &Function) -> Table<Value, bool> {
    let (homes, mut escapes) = (func.homes(), func.values.side(false));
    for (block, data) in func.blocks.iter() {
        let operands = data.insts.iter().flat_map(|&inst| func[inst].args.iter().copied());
        let far = operands.filter(|&used| homes[used] != Some(block));
        far.chain(data.term.uses()).for_each(|used| escapes[used] = true);
    }
    escapes
}

/// Runs each group of so many long strands as far as it can go. When it needs an instruction of
/// another, that one catches up to there.
fn by_strands(func: &Function, insts: &[Value], webs: &mut Webs, together: usize) -> Vec<Value> {
    let mut members: FxHashMap<Value, usize> = FxHashMap::default();
    insts.iter().for_each(|&inst| *members.entry(webs.root(inst)).or_default() += 1);
    let (mut numbers, mut long) = (FxHashMap::default(), 0);
    let (mut needs, mut latest) = (Vec::<Vec<usize>>::new(), Vec::new());
    let (mut positions, mut effect, mut loads) = (FxHashMap::default(), None, Vec::new());
    for (at, &inst) in insts.iter().enumerate() {
        let mut own: Vec<usize> =
            func[inst].args.iter().filter_map(|arg| positions.get(arg).copied()).collect();
        if func[inst].op.has_effect() {
            own.extend(loads.drain(..).chain(effect.replace(at)));
        } else if !func[inst].op.is_pure() {
            own.extend(effect);
            loads.push(at);
        }
        let root = webs.root(inst);
        if members[&root] >= LONG {
            let group = *numbers.entry(root).or_insert_with(|| {
                long += 1;
                (long - 1) / together
            });
            latest.resize(latest.len().max(group + 1), None);
            own.extend(latest[group].replace(at));
        }
        // The last is taken first.
        own.sort_unstable_by(|a, b| b.cmp(a));
        positions.insert(inst, at);
        needs.push(own);
    }

    let (mut ordered, mut is_placed) = (Vec::new(), vec![false; insts.len()]);
    for end in latest.into_iter().flatten().chain(0..insts.len()) {
        let mut path = vec![end];
        while let Some(&at) = path.last() {
            match needs[at].pop() {
                Some(needed) => path.extend((!is_placed[needed]).then_some(needed)),
                None => {
                    path.pop();
                    if !std::mem::replace(&mut is_placed[at], true) {
                        ordered.push(insts[at]);
                    }
                }
            }
        }
    }
    ordered
}

/// The stores and reloads of a register file that always gives up what it needs last (Belady's rule).
fn spills(func: &Function, insts: &[Value], escapes: &Table<Value, bool>, size: usize) -> usize {
    const NEVER: usize = usize::MAX;
    // For each instruction: its operands and its result, each with the place of its next use.
    let mut next: FxHashMap<Value, usize> = FxHashMap::default();
    let mut steps = Vec::new();
    for (at, &inst) in insts.iter().enumerate().rev() {
        let mut touched = Vec::new();
        for &value in func[inst].args.iter().chain([&inst]).filter(|&&it| is_register(func, it)) {
            let end = if escapes[value] { insts.len() } else { NEVER };
            let later = next.insert(value, at).unwrap_or(end);
            touched.extend((later != at).then_some((value, later)));
        }
        steps.push((inst, touched));
    }
    let (mut held, mut was_held) = (Vec::<(usize, Value, bool)>::new(), FxHashMap::default());
    let mut cost = 0;
    for (inst, touched) in steps.into_iter().rev() {
        for (value, later) in touched {
            let found = held.iter().position(|it| it.1 == value).map(|at| held.swap_remove(at));
            cost += usize::from(was_held.insert(value, ()).is_some() && found.is_none());
            if later != NEVER {
                held.push((later, value, found.map_or(value == inst, |it| it.2)));
            }
        }
        // Two registers are left for constants and copies.
        while held.len() + 2 > size {
            let farthest = (0..held.len()).max_by_key(|&at| held[at].0).unwrap_or(0);
            cost += 2 * usize::from(held.swap_remove(farthest).2);
        }
    }
    cost
}
