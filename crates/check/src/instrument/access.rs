//! The accesses that an instruction makes, and the form of their addresses.

use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{AtomicOp, Block, Cast, Function, Op, Scope, Table, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_pointer;
use crate::plan::Action;

/// A range of bytes that an instruction reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) pointer: Value,
    pub(super) action: Action,
    pub(super) size: u64,
    pub(super) align: u64,
    /// The part of it that matters to other work-items: its start, and its size.
    pub(super) used: (u64, u64),
    /// Whether it makes use of what was there.
    pub(super) consumes: bool,
    /// Whether it is atomic only within the work-group.
    pub(super) is_narrow: bool,
    /// Whether it is one of a read and a write of the same bytes that always come together.
    pub(super) is_of_update: bool,
}

impl Access {
    /// Whether all that races with it also races with a write that follows.
    pub(super) fn is_covered(&self) -> bool {
        self.is_of_update && !self.action.writes()
    }
}

/// What it takes to tell the accesses of a function's instructions.
pub(super) struct Accesses {
    /// For each vector, a bit for each lane that anything uses.
    lanes: Table<Value, u32>,
    /// The loads and the stores of updates.
    updates: FxHashSet<Value>,
}

impl Accesses {
    pub(super) fn new(func: &Function) -> Accesses {
        let mut lanes = func.values.side(0);
        for inst in func.insts().map(|inst| &func[inst]) {
            for &arg in &inst.args {
                lanes[arg] |= if let Op::Extract(lane) = inst.op { 1 << lane } else { u32::MAX };
            }
        }
        let passed = func.blocks.values().flat_map(|block| block.term.uses());
        passed.for_each(|value| lanes[value] = u32::MAX);
        let is_whole = |load: Value| !func.ty(load).is_vector() || lanes[load] == u32::MAX;
        let updates = updates(func).into_iter().filter(|&[load, _]| is_whole(load));
        let updates = updates.flatten().collect();
        Accesses { lanes, updates }
    }

    /// What an instruction accesses, a copy's source first. Reading `v.xz` loads all of `v`,
    /// and makes an access for each run of lanes that is used.
    pub(super) fn of(&self, func: &Function, value: Value) -> Vec<Access> {
        let inst = &func[value];
        let access = |operand: usize, action: Action, size: u64, align: u64| Access {
            pointer: inst.args[operand],
            action,
            size,
            // A variable that asks for more is placed inside a larger object, at any such offset.
            align: align.min(ALIGNMENT),
            used: (0, size),
            consumes: !action.writes(),
            is_narrow: false,
            is_of_update: self.updates.contains(&value),
        };
        match inst.op {
            Op::Load(mem) => {
                let whole = access(0, Action::Read, inst.ty.bytes(), mem.align.into());
                let is_used =
                    |lane: &u64| self.lanes[value] == 0 || self.lanes[value] >> lane & 1 != 0;
                let lanes: Vec<u64> = (0..inst.ty.lanes.into()).filter(is_used).collect();
                let size = inst.ty.scalar.bytes();
                let runs = lanes.chunk_by(|lane, next| lane + 1 == *next);
                runs.map(|run| Access { used: (run[0] * size, run.len() as u64 * size), ..whole })
                    .collect()
            }
            Op::Store(mem) => {
                vec![access(0, Action::Write, func.ty(inst.args[1]).bytes(), mem.align.into())]
            }
            Op::Zero(size @ 1.., mem) => vec![access(0, Action::Write, size, mem.align.into())],
            Op::Copy(size @ 1.., mem) => vec![
                access(1, Action::Read, size, mem.align.into()),
                access(0, Action::Write, size, mem.align.into()),
            ],
            Op::Atomic(op, _, scope) => {
                let size = func.ty(*inst.args.get(1).unwrap_or(&value)).bytes();
                let action =
                    if op == AtomicOp::Load { Action::AtomicRead } else { Action::AtomicWrite };
                let consumes = !matches!(op, AtomicOp::Store | AtomicOp::Exchange);
                let is_narrow = !matches!(scope, Scope::Device | Scope::System);
                vec![Access { consumes, is_narrow, ..access(0, action, size, size) }]
            }
            _ => Vec::new(),
        }
    }
}

/// The loads that are sure to be followed by a store to the same bytes, with nothing between that
/// could order work-items; each with that store.
fn updates(func: &Function) -> Vec<[Value; 2]> {
    let cfg = Cfg::new(func);
    let is_plain = |&inst: &Value| !func[inst].op.has_effect();
    // Where an edge leads, past a block that only computes a value for it.
    let beyond = |block: Block| match &func[block].term {
        Terminator::Jump(edge)
            if cfg.preds(block).len() == 1 && func[block].insts.iter().all(is_plain) =>
        {
            edge.to
        }
        _ => block,
    };
    let (mut pairs, mut carried) = (Vec::new(), FxHashMap::default());
    for &block in &cfg.order {
        let mut loads: FxHashMap<_, Value> = carried.remove(&block).unwrap_or_default();
        for &value in &func[block].insts {
            match (func[value].op, &func[value].args[..]) {
                (Op::Load(_), &[pointer]) => _ = loads.insert((pointer, func.ty(value)), value),
                (Op::Store(_), &[pointer, stored]) => {
                    let load = loads.remove(&(pointer, func.ty(stored)));
                    pairs.extend(load.map(|load| [load, value]));
                }
                _ if is_plain(&value) => {}
                _ => loads.clear(),
            }
        }
        if let Terminator::Branch(_, [one, other]) = &func[block].term
            && let join = beyond(one.to)
            && join == beyond(other.to)
            && cfg.preds(join).len() == 2
        {
            carried.insert(join, loads);
        }
    }
    pairs
}

/// A pointer as another one, plus some indices times their scales, plus a constant.
pub(super) struct Linear {
    pub(super) root: Value,
    pub(super) terms: Vec<(Value, i64)>,
    pub(super) constant: i64,
}

impl Linear {
    pub(super) fn of(func: &Function, pointer: Value) -> Linear {
        /// It keeps the pass linear.
        const MAX_STEPS: usize = 12;
        let mut linear = Linear { root: pointer, terms: Vec::new(), constant: 0 };
        for _ in 0..MAX_STEPS {
            let inst = &func[linear.root];
            match inst.op {
                Op::Index(scale) => match func.as_signed(inst.args[1]) {
                    Some(count) => {
                        linear.constant = linear.constant.wrapping_add(count.wrapping_mul(scale));
                    }
                    None => linear.terms.push((inst.args[1], scale)),
                },
                Op::Cast(Cast::Bits) if is_pointer(func.ty(inst.args[0])) => {}
                _ => break,
            }
            linear.root = inst.args[0];
        }
        linear
    }

    /// The greatest power of two that the distance from the root is sure to be a multiple of.
    pub(super) fn step(&self) -> u64 {
        let all = self.terms.iter().fold(self.constant | i64::MIN, |all, &(_, scale)| all | scale);
        1 << all.trailing_zeros()
    }
}
