//! Turns the code of one work-item into code that runs work-groups, several work-items at a time.
//!
//! 1. [`shape`] finds which values are the same in all lanes or step evenly across them, and
//!    [`flow`] which branches may therefore split the lanes.
//! 2. [`widen`] rewrites each function for a vector of work-items, running both sides of such
//!    branches under masks.
//! 3. [`cut`] splits the kernel at its barriers and wraps each piece in loops over the work-group.
//! 4. [`bind`] replaces what is left of OpenCL's vocabulary with loads from the launch's records.
//!
//! Width 1 takes the same path. Widths are logical: this crate knows nothing of registers.

mod bind;
mod cut;
mod flow;
mod induction;
mod interleave;
mod private;
mod scratch;
mod shape;
mod solo;
mod speculate;
mod spin;
mod sub_group;
mod survey;
mod vote;
mod widen;

pub use interleave::Copies;
pub use solo::dissolve_groups;
pub use speculate::{speculate_on_addresses, speculate_on_masks};
pub use spin::may_spin;
pub use sub_group::resolve_sub_groups;
pub use survey::{best_width, interleave_if_better, prefers_own_vectors};
pub use vote::speculate_on_votes;

use ferrocl_ir::{
    Block, Builder, Cond, FuncId, Function, Global, GlobalId, Id, Op, Query, Table, Terminator,
    Type,
};
use ferrocl_opt::{self as opt, Facts};

use crate::scratch::Scratch;

/// How work-items are put into lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// How many run in step.
    pub width: u16,
    /// The dimension along which they are neighbours.
    pub dim: u8,
    /// Whether the local size may not be a multiple of the width.
    pub ragged: bool,
    /// Whether the whole work-group is run as one row; see [`resolve_sub_groups`].
    pub as_one_row: bool,
    /// At width 1, short vectors of 32- and 64-bit numbers stay whole if their length is a multiple
    /// of this.
    pub native: Option<u16>,
    /// The vectors that the function already stands for; see [`interleave_if_better`].
    pub copies: Copies,
}

impl Lanes {
    /// One work-item at a time.
    pub const SCALAR: Lanes = Lanes {
        width: 1,
        dim: 0,
        ragged: false,
        as_one_row: false,
        native: None,
        copies: Copies::ONE,
    };

    /// How many ids in a dimension one run of the widened function covers.
    pub(crate) fn step(self, dim: u8) -> u16 {
        let width = if dim == self.dim { self.width } else { 1 };
        if dim == self.copies.dim { width * self.copies.count } else { width }
    }

    /// Whether a short vector of this type stays whole.
    pub fn keeps(self, ty: Type) -> bool {
        let fits = |lanes| ty.lanes.is_multiple_of(lanes) && !matches!(ty.scalar.bits(), 8 | 16);
        self.width == 1 && ty.is_vector() && self.native.is_some_and(fits)
    }
}

/// What the code is made for.
pub struct Plan<'a> {
    /// How work-items are put into lanes.
    pub lanes: Lanes,
    /// What is known of the launches.
    pub facts: Facts<'a>,
    /// What [`opt::find_isolated`] says of the functions.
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

/// Vectorises the last of `functions`, a kernel that may call the others. They have been through
/// [`opt::scalarise`], and only the kernel has barriers. `observe` sees them once widened.
pub fn vectorise(
    mut functions: Table<FuncId, Function>,
    plan: &Plan<'_>,
    observe: impl FnOnce(&Table<FuncId, Function>),
) -> Vectorised {
    let kernel = FuncId::new(functions.len() - 1);
    if plan.lanes.ragged {
        guard_tail(&mut functions[kernel], plan.lanes);
    }
    let mut scratch = Scratch::default();
    let (mut functions, mut frame) = widen::widen(&functions, kernel, plan, &mut scratch);

    for func in functions.values_mut() {
        opt::clean(func, &plan.facts);
    }
    observe(&functions);

    let kernel = FuncId::new(0);
    let frame_per_vector = cut::cut(&mut functions[kernel], plan, &mut frame);
    bind::bind(&mut functions, plan, &mut scratch);

    Vectorised {
        functions,
        fixed_scratch: scratch.size(),
        frame_size: frame.size(),
        frame_per_vector,
    }
}

/// Makes lanes past the end of the work-group return at once.
fn guard_tail(func: &mut Function, lanes: Lanes) {
    let (body, past) = (func.add_block(), func.add_block());
    func[body].insts = std::mem::take(&mut func[Block::ENTRY].insts);
    func[body].term = std::mem::take(&mut func[Block::ENTRY].term);
    func[past].term = Terminator::Return(None);
    let mut b = Builder::new(func, Block::ENTRY);
    let place_and_size = match lanes.as_one_row {
        true => [sub_group::place_in_row(&mut b, lanes.width), sub_group::row_length(&mut b)],
        false => [Query::LocalId, Query::LocalSize]
            .map(|query| b.emit(Op::WorkItem(query, lanes.dim), Type::I64, &[])),
    };
    let [id, size] = place_and_size.map(|wide| b.resize(wide, Type::I32.scalar, false));
    let inside = b.cmp(Cond::LtS, id, size);
    b.branch(inside, body, past);
}
