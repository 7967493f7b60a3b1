//! Removes loads of what is already in a value, and stores that are overwritten at once.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Table, Value};

use crate::Facts;
use crate::alias::{Effect, Place, effect};

/// How many places are remembered. It keeps the pass linear.
const WINDOW: usize = 64;

#[derive(Clone, Copy)]
struct Known {
    place: Place,
    value: Value,
    /// The store in this block that put it there, if nothing may have read it since.
    unread_store: Option<Value>,
}

/// Follows memory through each block, and on into successors that have no other predecessor.
pub(crate) fn forward_memory(func: &mut Function, facts: &Facts<'_>) {
    let cfg = Cfg::new(func);
    let mut at_end: Table<Block, Vec<Known>> = func.blocks.side(Vec::new());
    let mut replaced: Table<Value, Option<Value>> = func.values.side(None);
    let mut overwritten = func.values.side(false);
    for &block in &cfg.order {
        let mut known = match *cfg.preds(block) {
            [only] => at_end[only].clone(),
            _ => Vec::new(),
        };
        for &inst in &func[block].insts {
            match effect(func, facts, inst) {
                Effect::None | Effect::Isolated => continue,
                Effect::Unknown => known.clear(),
                Effect::Reads(place) => {
                    let same = |k: &&Known| k.place == place && func.ty(k.value) == func.ty(inst);
                    if let Some(earlier) = known.iter().find(same) {
                        replaced[inst] = Some(earlier.value);
                        continue;
                    }
                    for entry in
                        known.iter_mut().filter(|k| k.place.may_overlap(place, func, facts))
                    {
                        entry.unread_store = None;
                    }
                    known.push(Known { place, value: inst, unread_store: None });
                }
                Effect::Writes(place) => {
                    for store in
                        known.iter().filter(|k| k.place == place).filter_map(|k| k.unread_store)
                    {
                        overwritten[store] = true;
                    }
                    known.retain(|k| !k.place.may_overlap(place, func, facts));
                    let stored = func[inst].args[1];
                    let value = replaced[stored].unwrap_or(stored);
                    known.push(Known { place, value, unread_store: Some(inst) });
                }
            }
            if known.len() > WINDOW {
                known.remove(0);
            }
        }
        for entry in &mut known {
            entry.unread_store = None;
        }
        at_end[block] = known;
    }
    for &block in &cfg.order {
        func[block].insts.retain(|&inst| !overwritten[inst]);
    }
    func.map_uses(|value| replaced[value].unwrap_or(value));
}
