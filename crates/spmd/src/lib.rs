//! Turns the code of one work-item into code that runs work-groups, several work-items at a time.
//!
//! First [`choose`] decides what the lanes of a vector are: work-items, or passes of a work-item's
//! [`loops`]. It prepares the kernel for that, and then:
//!
//! 1. [`shape`] finds which values are the same in all lanes or step evenly across them, and
//!    [`flow`] which branches may therefore split the lanes.
//! 2. [`widen`] rewrites each function for a vector of work-items, running both sides of such
//!    branches under masks.
//! 3. [`cut`] splits the kernel at its barriers and wraps each piece in loops over the work-group.
//! 4. [`bind`] replaces what is left of OpenCL's vocabulary with loads from the launch's records.
//!
//! [`wait`] and [`turns`] see to it that work-items that wait for each other all get to run.
//!
//! Width 1 takes the same path. Widths are logical: this crate knows nothing of registers.

mod bind;
mod choose;
mod cut;
mod direction;
mod flow;
mod fold;
mod induction;
mod interleave;
mod join;
mod loops;
mod pairs;
mod peek;
mod prefetch;
mod pressure;
mod private;
mod reason;
mod retry;
mod rows;
mod scratch;
mod shape;
mod small;
mod solo;
mod speculate;
mod sub_group;
mod survey;
mod tally;
mod turns;
mod vote;
mod wait;
mod widen;

pub use choose::{
    Choice, Keeping, Leeway, OCTETS, QUADS, choose, count_halves, other_ways, prefers_own_vectors,
};
pub use direction::best_dimension;
pub use fold::{RowLength, fold_launch};
pub use interleave::Copies;
pub use reason::{Obstacle, Reason, Why};
pub use solo::dissolve_groups;
pub use sub_group::resolve_sub_groups;
pub use wait::Polling;

use ferrocl_ir::{
    Block, Builder, Cond, Form, FuncId, Function, Global, GlobalId, Id, Kept, Op, Query, Table,
    Terminator, Type, Value,
};
use ferrocl_opt::pass::{Pass, done};
use ferrocl_opt::{Facts, Member};

use crate::scratch::Scratch;
use crate::tally::Tally;

/// Copies masked code for when all lanes are there.
pub const MASKS: Pass = Pass::optional("masks", Form::Bound..=Form::Bound, |func, _| {
    done(|| speculate::speculate_on_masks(func))
});
/// Settles votes by the first and the last lane.
pub const VOTES: Pass = Pass::optional("votes", Form::Bound..=Form::Bound, |func, _| {
    done(|| vote::speculate_on_votes(func))
});
/// Tests whether the lanes of gathers and scatters are neighbours.
pub const ADDRESSES: Pass = Pass::optional("addresses", Form::Bound..=Form::Bound, |func, _| {
    done(|| speculate::speculate_on_addresses(func))
});

/// Turns loops of compare-and-exchange into atomic additions of floats.
pub const RETRIES: Pass =
    Pass::optional("retries", Form::Scalarised..=Form::Scalarised, |func, _| {
        retry::replace_retries(func)
    });
/// Reads before an atomic operation that may change nothing.
pub const PEEK: Pass = Pass::optional("peek", Form::Scalarised..=Form::Scalarised, |func, _| {
    done(|| peek::peek_before_atomics(func))
});

/// Every pass of this crate that works on one function.
pub const PASSES: &[Pass] = &[RETRIES, PEEK, MASKS, VOTES, ADDRESSES];

/// How work-items are put into lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// How many run in step.
    pub width: u16,
    /// How many passes of a loop run in step; 1 unless the width is.
    pub passes: u16,
    /// The dimension along which work-items are neighbours.
    pub dim: u8,
    /// Whether the local size may not be a multiple of the width.
    pub ragged: bool,
    /// Whether the whole work-group is run as one row; see [`resolve_sub_groups`].
    pub as_one_row: bool,
    /// The short vectors that stay whole; none unless the width is 1.
    pub kept: Kept,
    /// The neighbours that the function already stands for, if their own vectors share registers.
    pub neighbours: u16,
    /// The vectors that it stands for, if they have been interleaved.
    pub copies: Copies,
}

impl Lanes {
    /// One work-item at a time.
    pub const SCALAR: Lanes = Lanes {
        width: 1,
        passes: 1,
        dim: 0,
        ragged: false,
        as_one_row: false,
        kept: Kept(None),
        neighbours: 1,
        copies: Copies::ONE,
    };

    /// How many lanes a vector has.
    pub(crate) fn count(self) -> u16 {
        self.width * self.passes
    }

    /// Whether one run of the widened function is that of one work-item.
    pub fn is_single(self) -> bool {
        (0..3).all(|dim| self.step(dim) == 1)
    }

    /// How many ids in a dimension it covers.
    pub(crate) fn step(self, dim: u8) -> u16 {
        let width = if dim == self.dim { self.width * self.neighbours } else { 1 };
        if dim == self.copies.dim { width * self.copies.count } else { width }
    }
}

/// What the code is made for.
pub struct Plan<'a> {
    /// How work-items are put into lanes.
    pub lanes: Lanes,
    /// What is known of the launches.
    pub facts: Facts<'a>,
    /// Whether the vectors of a group are to share nothing, and each keep its own place in the kernel.
    pub apart: bool,
    /// Whether atomic additions may be gathered by each thread, where nothing can see that.
    pub tallies: bool,
    /// Whether the cache lines of other atomic operations may be fetched early.
    pub prefetches: bool,
    /// Where the kernel's last parameters lie, if [`ferrocl_opt::unpack_members`] has added any.
    pub members: &'a [Member],
    /// What [`ferrocl_opt::find_isolated`] says of the functions.
    pub isolated: &'a Table<FuncId, bool>,
    /// The module's variables.
    pub globals: &'a Table<GlobalId, Global>,
    /// Where each constant variable lies in the program's constant data.
    pub constant_offsets: &'a Table<GlobalId, u64>,
}

/// Functions that follow [`ferrocl_abi::launch`]. Their only slots are small temporaries.
pub struct Vectorised {
    /// The kernel, then what it calls.
    pub functions: Table<FuncId, Function>,
    /// Bytes of scratch memory used from its start.
    pub fixed_scratch: u64,
    /// Bytes of each frame.
    pub frame_size: u64,
    /// Whether each vector of a work-group needs a frame of its own.
    pub frame_per_vector: bool,
}

/// Functions of a vector of work-items.
pub struct Widened {
    /// The kernel, then what it calls.
    pub functions: Table<FuncId, Function>,
    scratch: Scratch,
    frame: Scratch,
    tally: Option<Tally>,
}

/// Takes scalarised functions to the widened form. The last is a kernel that may call the others, and
/// only it has barriers and yields.
pub fn widen(mut functions: Table<FuncId, Function>, plan: &Plan<'_>) -> Widened {
    let kernel = FuncId::new(functions.len() - 1);
    if plan.lanes.ragged {
        guard_tail(&mut functions[kernel], plan.lanes);
    }
    if plan.lanes.width > 1 && has_yield(&functions[kernel]) {
        turns::take_turns(&mut functions);
    }
    let mut scratch = Scratch::default();
    let facts = Facts { isolated: Some(plan.isolated), ..plan.facts };
    let additions = plan.tallies.then(|| tally::find_deferrable(&functions[kernel], &facts));
    if plan.prefetches {
        let tallied = additions.as_deref().unwrap_or_default();
        prefetch::prefetch_for_atomics(&mut functions[kernel], &facts, plan.lanes, tallied);
    }
    let deferred = additions.filter(|it| !it.is_empty());
    let deferred = deferred.map(|it| (Tally::new(&mut scratch, facts.target), it));
    let (functions, frame) =
        widen::widen(&functions, kernel, plan, &mut scratch, deferred.as_ref());
    Widened { functions, scratch, frame, tally: deferred.map(|(tally, _)| tally) }
}

impl Widened {
    /// Takes the functions to the bound form.
    pub fn cut(self, plan: &Plan<'_>) -> Vectorised {
        let Widened { mut functions, mut scratch, mut frame, tally } = self;
        let frame_per_vector = cut::cut(&mut functions, plan, &mut frame);
        if let Some(tally) = tally {
            tally.surround(&mut functions[FuncId::new(0)], plan.facts.target.register_lanes());
        }
        bind::bind(&mut functions, plan, &mut scratch);
        let (fixed_scratch, frame_size) = (scratch.size(), frame.size());
        Vectorised { functions, fixed_scratch, frame_size, frame_per_vector }
    }
}

fn has_yield(func: &Function) -> bool {
    func.insts().any(|inst| func[inst].op == Op::Yield)
}

/// Makes lanes past the end of the work-group return at once.
fn guard_tail(func: &mut Function, lanes: Lanes) {
    guard(func, |b| {
        let place_and_size = match lanes.as_one_row {
            true => [sub_group::place_in_row(b, lanes.width), sub_group::row_length(b)],
            false => [Query::LocalId, Query::LocalSize].map(|it| sub_group::ask(b, it, lanes.dim)),
        };
        let [id, size] = place_and_size.map(|wide| b.resize(wide, Type::I32.scalar, false));
        b.cmp(Cond::LtS, id, size)
    });
}

/// Makes a kernel return at once unless a condition holds.
fn guard(func: &mut Function, condition: impl FnOnce(&mut Builder<'_>) -> Value) {
    let (body, past) = (func.add_block(), func.add_block());
    func[body].insts = std::mem::take(&mut func[Block::ENTRY].insts);
    func[body].term = std::mem::take(&mut func[Block::ENTRY].term);
    func[past].term = Terminator::Return(None);
    let mut b = Builder::new(func, Block::ENTRY);
    let holds = condition(&mut b);
    b.branch(holds, body, past);
}
