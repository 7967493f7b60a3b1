//! The optimiser: passes from IR to IR, and the analyses that they share.
//!
//! Every pass keeps a function valid and keeps its results to the bit; none changes which
//! work-items reach a barrier together. Passes work both before and after vectorising, unless they
//! say otherwise. They know nothing of the target, and are told of the launch only through
//! [`Facts`]. The order in which they run is not decided here, apart from the two
//! sequences below.

mod alias;
mod copy;
mod dead;
mod facts;
mod flatten;
mod fold;
mod forward;
mod hoist;
mod inline;
mod isolated;
mod lanes;
mod loops;
mod lower;
mod range;
mod reach;
mod reducible;
mod registers;
mod rewrite;
mod scalarise;
mod simplify;
mod sink;
mod slots;
mod spaces;
mod sroa;
mod tidy;
mod unroll;

pub use alias::root;
pub use copy::{Copier, map_block_uses, seal};
pub use dead::remove_dead_code;
pub use facts::{Facts, SMALL_ID, SMALL_OBJECT};
pub use flatten::flatten;
pub use forward::forward_memory;
pub use hoist::hoist;
pub use inline::{TooLarge, callees_first, inline};
pub use isolated::find_isolated;
pub use lanes::{LaneBuffer, for_each_set_bit, if_else};
pub use loops::{Loop, Loops, add_preheaders, split_edge};
pub use lower::{expand_copies, expand_switches};
pub use reach::follows_foreign_pointers;
pub use reducible::make_reducible;
pub use registers::keep_in_registers;
pub use rewrite::rewrite;
pub use scalarise::{regroup, scalarise};
pub use simplify::simplify;
pub use sink::sink;
pub use slots::{SlotAccess, SlotUses};
pub use spaces::infer_spaces;
pub use sroa::promote_slots;
pub use tidy::tidy;
pub use unroll::{rotate, unroll};

use ferrocl_ir::Function;

/// Folds and removes what other passes leave behind.
pub fn clean(func: &mut Function, facts: &Facts<'_>) {
    const ROUNDS: usize = 4;
    for _ in 0..ROUNDS {
        simplify(func, facts);
        remove_dead_code(func);
        if !tidy(func) {
            break;
        }
    }
}

/// Folds, unrolls and takes private memory apart, each of which may make way for the others. The
/// budget is that of [`unroll`].
pub fn simplify_structure(func: &mut Function, facts: &Facts<'_>, unroll_budget: usize) {
    const ROUNDS: usize = 8;
    clean(func, facts);
    for _ in 0..ROUNDS {
        if infer_spaces(func) {
            clean(func, facts);
        }
        if !(promote_slots(func) | unroll(func, unroll_budget)) {
            break;
        }
        clean(func, facts);
    }
}
