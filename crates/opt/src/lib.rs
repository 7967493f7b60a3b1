//! The optimiser: passes from IR to IR, and the analyses that they share.
//!
//! Every pass keeps a function valid and keeps its results to the bit; none changes which
//! work-items reach a barrier together. Each says in [`pass`] which forms of the IR it takes. They
//! are told of the target and of the launch only through [`Facts`]. The order in which
//! they run is not decided here, apart from the two sequences below.

mod alias;
mod copy;
mod dead;
mod facts;
mod fill;
mod flatten;
mod fold;
mod forward;
mod hoist;
mod inline;
mod isolated;
mod lanes;
mod loops;
mod lower;
mod masks;
mod members;
mod packed;
pub mod pass;
mod range;
mod reach;
mod reducible;
mod registers;
mod repair;
mod resize;
mod rewrite;
mod scalarise;
mod simplify;
mod sink;
mod slots;
mod spaces;
mod spill;
mod sroa;
mod strands;
mod stream;
mod tidy;
mod unroll;
mod webs;

pub use alias::{constant_offset, may_share_object, root};
pub use copy::{Copier, map_block_uses, seal};
pub use facts::{Facts, SMALL_ID, SMALL_OBJECT, Small};
pub use fill::{fill_undefined, resolve_unset};
pub use inline::{Eagerness, TooLarge, callees_first, inline, reachable};
pub use isolated::find_isolated;
pub use lanes::{LaneBuffer, for_each_set_bit, if_else};
pub use loops::{Loop, Loops, add_preheaders, split_edge};
pub use lower::{expand_copies, expand_switches, for_each_index};
pub use masks::known_mask;
pub use members::{Member, unpack_members};
pub use packed::unpack;
pub use range::{Range, Ranges};
pub use reach::follows_foreign_pointers;
pub use reducible::make_reducible;
pub use repair::repair_uses;
pub use rewrite::rewrite;
pub use scalarise::regroup;
pub use slots::{SlotAccess, SlotUses};
pub use spaces::merge_space;
pub use spill::spill_if_crowded;
pub use webs::Webs;

use ferrocl_ir::Function;

use crate::pass::{DEAD, PROMOTE, SIMPLIFY, SPACES, TIDY, UNROLL};

/// Folds and removes what other passes leave behind.
pub fn clean(func: &mut Function, facts: &Facts<'_>) {
    const ROUNDS: usize = 4;
    for _ in 0..ROUNDS {
        SIMPLIFY.run(func, facts);
        DEAD.run(func, facts);
        if !TIDY.run(func, facts) {
            break;
        }
    }
}

/// Folds, unrolls and takes private memory apart, each of which may make way for the others.
pub fn simplify_structure(func: &mut Function, facts: &Facts<'_>) {
    const ROUNDS: usize = 8;
    clean(func, facts);
    for _ in 0..ROUNDS {
        if SPACES.run(func, facts) {
            clean(func, facts);
        }
        if !(PROMOTE.run(func, facts) | UNROLL.run(func, facts)) {
            break;
        }
        clean(func, facts);
    }
}
