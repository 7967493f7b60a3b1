//! Keeps in a value what a loop would read and write at one address in every pass, as when a kernel
//! adds straight into its result. If another load may read that address, the stores stay.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Builder, Cast, Function, Op, Table, Type, Value, Variables};

use crate::alias::{Effect, Place, effect};
use crate::pass::HOIST;
use crate::simplify::simplify;
use crate::unroll::rotate_where;
use crate::{Facts, Loops, add_preheaders, clean, split_edge};

/// A loop with more accesses than this is left as it is.
const MAX_ACCESSES: usize = 64;

/// The function has been through [`HOIST`], so addresses that do not change are outside their loops.
pub(crate) fn keep_in_registers(func: &mut Function, facts: &Facts<'_>) {
    // No access can move out of a loop unless the loop is sure to make a pass.
    let homes = func.homes();
    let has_fixed_access = |func: &Function, loops: &Loops, index: usize| {
        let accesses = Accesses::of(func, facts, &loops.list[index].blocks);
        accesses.is_some_and(|all| {
            all.0.iter().any(|own| {
                is_outside(&homes, loops, index, own.place.base)
                    && all.keeping(own, func, facts).is_some()
            })
        })
    };
    if rotate_where(func, has_fixed_access) {
        clean(func, facts);
        HOIST.run(func, facts);
    }
    if promote(func, facts) {
        // The copies that it leaves may be of vectors that are not kept.
        simplify(func, facts);
        clean(func, facts);
    }
}

fn is_outside(
    homes: &Table<Value, Option<Block>>,
    loops: &Loops,
    index: usize,
    value: Value,
) -> bool {
    homes.get(value).is_some_and(|home| home.is_none_or(|home| !loops.contains(index, home)))
}

struct Access {
    inst: Value,
    block: Block,
    place: Place,
    ty: Type,
    writes: bool,
}

impl Access {
    fn is_like(&self, other: &Access) -> bool {
        (self.place, self.ty) == (other.place, other.ty)
    }
}

/// All that a loop does to memory.
struct Accesses(Vec<Access>);

impl Accesses {
    fn of(func: &Function, facts: &Facts<'_>, blocks: &[Block]) -> Option<Accesses> {
        let mut all = Vec::new();
        for &block in blocks {
            for &inst in &func[block].insts {
                let (place, data) = match effect(func, facts, inst) {
                    Effect::None | Effect::Isolated => continue,
                    Effect::Reads(place) if all.len() < MAX_ACCESSES => (place, inst),
                    Effect::Writes(place) if all.len() < MAX_ACCESSES => {
                        (place, func[inst].args[1])
                    }
                    _ => return None,
                };
                all.push(Access { inst, block, place, ty: func.ty(data), writes: data != inst });
            }
        }
        Some(Accesses(all))
    }

    /// How its place can be kept in a value, given the accesses of other kinds that may touch it.
    fn keeping(&self, own: &Access, func: &Function, facts: &Facts<'_>) -> Option<Keeping> {
        let mut keeping = Keeping::Alone;
        for other in self.0.iter().filter(|it| !it.is_like(own) && (own.writes || it.writes)) {
            if other.place.may_overlap(own.place, func, facts) {
                if other.writes {
                    return None;
                }
                keeping = Keeping::WrittenThrough;
            }
        }
        let is_read = || self.0.iter().any(|it| it.is_like(own) && !it.writes);
        (keeping == Keeping::Alone || is_read()).then_some(keeping)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Keeping {
    /// Nothing else touches the place, so the loop need not.
    Alone,
    /// Other loads may read the place, so its stores stay. No pass waits to read one back.
    WrittenThrough,
}

fn promote(func: &mut Function, facts: &Facts<'_>) -> bool {
    let (cfg, loops) = add_preheaders(func);
    let homes = func.homes();
    let mut promoter = Promoter {
        cfg: &cfg,
        loops: &loops,
        variables: Variables::default(),
        replaced: Table::default(),
    };
    let mut changed = false;
    for index in (0..loops.list.len()).filter(|&index| loops.list[index].innermost) {
        let Some(all) = Accesses::of(func, facts, &loops.list[index].blocks) else { continue };
        let always = loops.in_every_pass(func, &cfg, index);
        let mut chosen: Vec<(&Access, Keeping)> = Vec::new();
        for own in all.0.iter().filter(|own| own.writes && cfg.dominates(own.block, always)) {
            let is_new = chosen.iter().all(|(earlier, _)| earlier.place != own.place);
            if is_new
                && is_outside(&homes, &loops, index, own.place.base)
                && let Some(keeping) = all.keeping(own, func, facts)
            {
                chosen.push((own, keeping));
            }
        }
        if !chosen.is_empty() {
            promoter.promote(func, index, &all, &chosen);
            changed = true;
        }
    }
    if changed {
        let Promoter { variables, replaced, .. } = promoter;
        func.map_uses(|mut value| {
            while let Some(&Some(other)) = replaced.get(value) {
                value = other;
            }
            value
        });
        variables.finish(func);
    }
    changed
}

struct Promoter<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    variables: Variables,
    replaced: Table<Value, Option<Value>>,
}

impl Promoter<'_> {
    /// Loads each of the chosen places before the loop, and stores it on each way out or as before.
    fn promote(
        &mut self,
        func: &mut Function,
        index: usize,
        all: &Accesses,
        chosen: &[(&Access, Keeping)],
    ) {
        let (preheader, blocks) =
            (self.loops.preheader(self.cfg, index), &self.loops.list[index].blocks);
        let mut exits = Vec::new();
        for &block in blocks {
            for edge in 0..func[block].term.edges().len() {
                if !self.loops.contains(index, func[block].term.edges()[edge].to) {
                    exits.push(split_edge(func, block, edge));
                }
            }
        }
        for &(store, keeping) in chosen {
            let (var, op) = (self.variables.declare(store.ty), func[store.inst].op);
            let Op::Store(mem) = op else { continue };
            let mut b = Builder::new(func, preheader);
            b.loc = b.func[store.inst].loc;
            let at = b.offset(store.place.base, store.place.offset);
            let first = b.emit(Op::Load(mem), store.ty, &[at]);
            self.variables.write(var, preheader, first);
            for access in all.0.iter().filter(|access| access.is_like(store)) {
                if access.writes {
                    if keeping == Keeping::WrittenThrough {
                        repeat(b.func, access);
                    }
                    let stored = b.func[access.inst].args[1];
                    // The value may itself be a load that is replaced, so it goes through a copy.
                    (b.func[access.inst].op, b.func[access.inst].ty) =
                        (Op::Cast(Cast::Bits), access.ty);
                    b.func[access.inst].args = [stored].into_iter().collect();
                    self.variables.write(var, access.block, access.inst);
                } else {
                    *self.replaced.entry(access.inst) =
                        Some(self.variables.read(b.func, var, access.block));
                }
            }
            for &exit in exits.iter().filter(|_| keeping == Keeping::Alone) {
                b.block = exit;
                let last = self.variables.read(b.func, var, exit);
                b.emit(op, Type::VOID, &[at, last]);
            }
        }
    }
}

/// Puts a second store like this one after it.
fn repeat(func: &mut Function, store: &Access) {
    let own = func[store.inst].clone();
    let second = func.add_value(own.op, own.ty, &own.args, own.loc);
    let insts = &mut func[store.block].insts;
    let before = insts.iter().take_while(|&&inst| inst != store.inst).count();
    insts.insert(before + 1, second);
}
