//! Finds accesses to a variable whose block has ended, or whose function has returned.
//!
//! A variable is alive from wherever the source names it, until its end. [`announce`] puts a call of an
//! empty function at each such place, which also keeps the variable in memory. [`settle`] drops the calls
//! for each variable that plainly has no access after its end, which inlining shows of nearly all. The
//! others are *mortal*: the byte after one says whether it is alive, and a dead one has no room.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Binary, Block, Builder, Cast, Cond, FuncId, Function, Op, Promise, Slot, Space, Terminator,
    Type, Value,
};
use ferrocl_opt::{if_else, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::Linear;
use super::body::{Body, Origin};
use super::is_pointer;
use super::objects::Identity;
use super::support::Support;
use crate::layout::Field;
use crate::plan::End;

/// What a call says of its variable.
const ALIVE: u64 = 0;
const OUT_OF_BLOCK: u64 = 1;
const RETURNED: u64 = 2;

pub(super) fn announce(func: &mut Function, is_kernel: bool, support: &Support) {
    let retired = |func: &Function, inst: Value| match (func[inst].op, &func[inst].args[..]) {
        (Op::Promise(Promise::Unreturned), &[place, _]) => slot_of(func, place),
        _ => None,
    };
    let ending: FxHashSet<Slot> = func.insts().filter_map(|inst| retired(func, inst)).collect();
    let tell = |b: &mut Builder<'_>, slot: Slot, news: u64| {
        let start = b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
        let news = b.int(Type::I32, news as i64);
        support.herald_life.call(b, &[start, news]);
    };
    if func.slots.is_empty() || is_kernel && ending.is_empty() {
        return;
    }
    rewrite(func, |b, value| {
        match (b.func[value].op, retired(b.func, value)) {
            (Op::Slot(slot), _) if !is_kernel || ending.contains(&slot) => tell(b, slot, ALIVE),
            (_, Some(slot)) => tell(b, slot, OUT_OF_BLOCK),
            _ => {}
        }
        None
    });
    for block in func.blocks.ids().filter(|_| !is_kernel) {
        if let Terminator::Return(_) = func[block].term {
            let b = &mut Builder::new(func, block);
            b.func.slots.ids().for_each(|slot| tell(b, slot, RETURNED));
        }
    }
}

/// Whether a function may keep a pointer to a private variable where nothing can follow it.
pub(super) fn hides_pointers(func: &Function) -> bool {
    func.insts().filter_map(|inst| hidden_by(func, inst)).any(|it| may_be_private(func.ty(it)))
}

/// Says whether it has dropped any calls. Other functions may be ones that [`hides_pointers`].
pub(super) fn settle(func: &mut Function, herald: FuncId, callees_hide: bool) -> bool {
    if !func.insts().any(|inst| func[inst].op == Op::Call(herald)) {
        return false;
    }
    let (mortal, size) = (mortals(func, herald, callees_hide), func.size());
    for block in func.blocks.ids() {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| news(func, inst, herald).is_none_or(|it| mortal.contains(&it.0)));
        func[block].insts = insts;
    }
    func.size() < size
}

/// The variable whose life an instruction ends, and how.
pub(super) fn ended_by(func: &Function, inst: Value, herald: FuncId) -> Option<(Slot, End)> {
    match news(func, inst, herald)? {
        (slot, OUT_OF_BLOCK) => Some((slot, End::Block(func[inst].loc))),
        (slot, RETURNED) => Some((slot, End::Function)),
        _ => None,
    }
}

fn mortals(func: &Function, herald: FuncId, callees_hide: bool) -> FxHashSet<Slot> {
    let (cfg, mut mortal) = (Cfg::new(func), FxHashSet::default());
    let owners = owners(func, &cfg, &mut mortal);
    let owner = |value: &Value| owners.get(value).copied();
    // The last that each block says of a variable, and the blocks that need one alive as they start.
    let (mut last, mut needs) = (FxHashMap::default(), Vec::<(Block, Slot)>::new());
    for &block in &cfg.order {
        for &inst in &func[block].insts {
            if let Some((slot, news)) = news(func, inst, herald) {
                last.insert((block, slot), news);
                continue;
            }
            let (op, args) = (func[inst].op, &func[inst].args);
            mortal.extend(hidden_by(func, inst).as_ref().and_then(owner));
            if op.callee().is_some() && (callees_hide || is_pointer(func.ty(inst))) {
                mortal.extend(args.iter().filter_map(owner));
            }
            let is_access = op.has_effect() || matches!(op, Op::Load(_));
            for slot in args.iter().filter(|_| is_access).filter_map(owner) {
                match last.get(&(block, slot)) {
                    Some(&ALIVE) => {}
                    Some(_) => _ = mortal.insert(slot),
                    None => needs.push((block, slot)),
                }
            }
        }
        if let Terminator::Return(result) = &func[block].term {
            mortal.extend(result.as_ref().and_then(owner));
        }
    }
    let told: FxHashSet<Slot> = last.keys().map(|&(_, slot)| slot).collect();
    let mut seen = FxHashSet::default();
    while let Some((block, slot)) = needs.pop() {
        if told.contains(&slot) && seen.insert((block, slot)) {
            for &source in cfg.preds(block) {
                match last.get(&(source, slot)) {
                    Some(&ALIVE) => {}
                    Some(_) => _ = mortal.insert(slot),
                    None => needs.push((source, slot)),
                }
            }
        }
    }
    mortal
}

/// The variable that each pointer may be of. Those that share a pointer are `mortal`.
fn owners(func: &Function, cfg: &Cfg, mortal: &mut FxHashSet<Slot>) -> FxHashMap<Value, Slot> {
    let (mut owners, mut count) = (FxHashMap::default(), None);
    let mut pass = |owners: &mut FxHashMap<Value, Slot>, from: Value, to: Value| {
        if let Some(&slot) = owners.get(&from) {
            let known = *owners.entry(to).or_insert(slot);
            mortal.extend([known, slot].into_iter().filter(|_| known != slot));
        }
    };
    while count.replace(owners.len()) != Some(owners.len()) {
        for &block in &cfg.order {
            for &value in func[block].insts.iter().filter(|&&it| is_pointer(func.ty(it))) {
                match func[value].op {
                    Op::Slot(slot) => _ = owners.insert(value, slot),
                    Op::Load(_) | Op::Atomic(..) => {}
                    _ => func[value].args.iter().for_each(|&arg| pass(&mut owners, arg, value)),
                }
            }
            for edge in func[block].term.edges() {
                let passed = edge.args.iter().zip(&func[edge.to].params);
                passed.for_each(|(&arg, &param)| pass(&mut owners, arg, param));
            }
        }
    }
    owners
}

/// What an instruction stores, or turns into numbers.
fn hidden_by(func: &Function, inst: Value) -> Option<Value> {
    match (func[inst].op, &func[inst].args[..]) {
        (Op::Store(_) | Op::Atomic(..), &[_, .., stored]) => Some(stored),
        (Op::Cast(Cast::Bits), &[source]) if !is_pointer(func.ty(inst)) => Some(source),
        _ => None,
    }
}

fn news(func: &Function, inst: Value, herald: FuncId) -> Option<(Slot, u64)> {
    match func[inst].args[..] {
        [start, news] if func[inst].op == Op::Call(herald) => {
            slot_of(func, start).zip(func.as_const(news))
        }
        _ => None,
    }
}

fn slot_of(func: &Function, pointer: Value) -> Option<Slot> {
    if let Op::Slot(slot) = func[Linear::of(func, pointer).root].op { Some(slot) } else { None }
}

fn may_be_private(ty: Type) -> bool {
    matches!(ty.scalar.space(), Some(Space::Private | Space::Generic))
}

impl Body<'_> {
    /// Emits what a call that is left stands for.
    pub(super) fn note_life(&mut self, b: &mut Builder<'_>, call: Value) {
        let [start, news] = [0, 1].map(|operand| b.func[call].args[operand]);
        let origin = self.origin(b, start);
        let size = self.field(b, origin, Field::Readable);
        let (at, news) = (b.index(start, size, 1), b.resize(news, Type::I8.scalar, false));
        b.store(at, news);
    }

    /// The room in a pointer's object, or none if that is dead.
    pub(super) fn room_if_alive(
        &mut self,
        b: &mut Builder<'_>,
        pointer: Value,
        origin: Origin,
        room: Value,
    ) -> Value {
        let may_be_mortal = match origin.identity {
            Identity::Fixed(id) => self.plan.object(id).end.is_some(),
            Identity::Changing => {
                self.survey.life_herald.is_some() && may_be_private(b.ty(pointer))
            }
        };
        if !may_be_mortal {
            return room;
        }
        let is_mortal = self.field(b, origin, Field::IsMortal);
        let is_mortal = b.cmp_imm(Cond::Ne, is_mortal, 0);
        let is_inside = b.cmp(Cond::LtU, origin.offset, room);
        let ask = |b: &mut Builder<'_>| {
            let rest = b.binary(Binary::Sub, room, origin.offset);
            let at = b.index(pointer, rest, 1);
            let (news, none) = (b.load(Type::I8, at), b.int(Type::I64, 0));
            let is_alive = b.cmp_imm(Cond::Eq, news, ALIVE as i64);
            b.select(is_alive, room, none)
        };
        let is_asked = b.binary(Binary::And, is_mortal, is_inside);
        if_else(b, is_asked, false, ask, |_| room)
    }
}
