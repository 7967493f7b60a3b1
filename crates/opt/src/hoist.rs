//! Moves what does not change in a loop to before it.

use std::mem;

use ferrocl_ir::{Binary, Block, Function, Op, Value};

use crate::alias::{Effect, Place, effect};
use crate::{Facts, add_preheaders};

/// Past this many stores in a loop, its loads stay.
const MAX_STORES: usize = 32;

/// What moves out is live in all of the loop's blocks, and register allocation takes time for each
/// such pair. So many values would only be spilled anyway.
const MAX_VOLUME: usize = 100_000;

/// Pure instructions move from any block that is not cold. Loads move only if every pass through
/// the loop reaches them and no store in it may overlap them.
pub(crate) fn hoist(func: &mut Function, facts: &Facts<'_>) {
    let (cfg, loops) = add_preheaders(func);
    let mut homes = func.homes();
    // Further loads of registers would only be loaded again, from where they were spilled.
    let max_vector_loads = usize::from(facts.target.registers() / 2);
    for (index, found) in loops.list.iter().enumerate() {
        let preheader = loops.preheader(&cfg, index);
        let stores = stores_in(func, facts, &found.blocks);
        let always = loops.in_every_pass(func, &cfg, index);
        let mut vector_loads = 0;
        let mut room = (MAX_VOLUME / found.blocks.len()).max(64);

        for &block in found.blocks.iter().filter(|&&block| loops.of(block) == Some(index)) {
            if func[block].cold {
                continue;
            }
            let certain = cfg.dominates(block, always);
            for inst in mem::take(&mut func[block].insts) {
                let outside =
                    |&arg: &Value| homes[arg].is_none_or(|home| !loops.contains(index, home));
                let moves = room > 0
                    && func[inst].args.iter().all(outside)
                    && match effect(func, facts, inst) {
                        Effect::None => certain || !is_slow(func[inst].op),
                        Effect::Reads(place) => {
                            let untouched = |stores: &Vec<Place>| {
                                !stores.iter().any(|store| store.may_overlap(place, func, facts))
                            };
                            let moves = certain
                                && (place.is_constant(func)
                                    || stores.as_ref().is_some_and(untouched));
                            let takes_register =
                                moves && facts.is_legal() && func.ty(inst).is_vector();
                            vector_loads += usize::from(takes_register);
                            moves && !(takes_register && vector_loads > max_vector_loads)
                        }
                        Effect::Isolated | Effect::Writes(_) | Effect::Unknown => false,
                    };
                room -= usize::from(moves);
                let home = if moves { preheader } else { block };
                homes[inst] = Some(home);
                func[home].insts.push(inst);
            }
        }
    }
}

/// The places that the blocks write, if they are all known and few.
fn stores_in(func: &Function, facts: &Facts<'_>, blocks: &[Block]) -> Option<Vec<Place>> {
    let mut stores = Vec::new();
    for &inst in blocks.iter().flat_map(|&block| &func[block].insts) {
        match effect(func, facts, inst) {
            Effect::Writes(place) if stores.len() < MAX_STORES => stores.push(place),
            Effect::Writes(_) | Effect::Unknown if func[inst].op.has_effect() => return None,
            _ => {}
        }
    }
    Some(stores)
}

fn is_slow(op: Op) -> bool {
    matches!(op, Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU))
}
