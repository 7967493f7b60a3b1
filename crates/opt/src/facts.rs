//! What passes may assume.

use ferrocl_abi::limits::WORK_GROUP_SIZE;
use ferrocl_abi::target::Target;
use ferrocl_ir::{Form, FuncId, Function, Global, GlobalId, Kept, Op, Query, Space, Table, Value};

use crate::pass::Supervisor;
use crate::root;

/// The size in bytes up to which an object is small. Offsets within one fit an `i32`, with a margin
/// for the constants that passes move from one address computation to another.
pub const SMALL_OBJECT: u64 = (1 << 31) - (1 << 24);

/// The bound on small ids and sizes.
pub const SMALL_ID: u64 = 1 << 30;

/// Which buffers and images are known to be no larger than [`SMALL_OBJECT`]. Private and local memory
/// and the module's variables always are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Small {
    /// None.
    #[default]
    Nothing,
    /// Those that the function's parameters point into.
    Parameters,
    /// All that any pointer can reach.
    Everything,
}

/// What is known of the function, of the module, and of every launch that the code will serve.
#[derive(Clone, Copy, Default)]
pub struct Facts<'a> {
    /// The form that the function is in. Rules must not bring in operations or types from outside it.
    pub form: Form,
    /// The short vectors that stay whole.
    pub kept: Kept,
    /// The machine that the code is for.
    pub target: Target,
    /// Who watches the passes.
    pub supervisor: Option<&'a dyn Supervisor>,
    /// The size that a loop may be unrolled to for no special reason.
    pub unroll_budget: usize,
    /// The module's variables, so that loads of constant data fold.
    pub globals: Option<&'a Table<GlobalId, Global>>,
    /// What [`crate::find_isolated`] says of the module's functions.
    pub isolated: Option<&'a Table<FuncId, bool>>,
    /// The objects that are small.
    pub small: Small,
    /// No id or size of the launch is larger than [`SMALL_ID`].
    pub small_ids: bool,
    /// No pointer parameter of this function overlaps another that is written through.
    pub distinct_params: bool,
    /// A bit for each parameter of this function whose buffer would not stay in the caches, if the
    /// launch has enough work-items to overwrite it.
    pub large_outputs: u64,
    /// The local size, where it is known and divides the global size.
    pub local_size: [Option<u64>; 3],
}

impl Facts<'_> {
    /// Whether a pointer addresses a small object, if it is ever used.
    pub fn is_small(&self, func: &Function, pointer: Value) -> bool {
        let root = root(func, pointer);
        matches!(func.ty(pointer).scalar.space(), Some(Space::Private | Space::Local))
            || self.small == Small::Everything
            || matches!(func[root].op, Op::Slot(_) | Op::Global(_))
            || (self.small == Small::Parameters
                && (matches!(func[root].op, Op::ImageField(_)) || func.params().contains(&root)))
    }

    /// These facts about a kernel, as far as they hold for a function that it calls.
    pub fn for_callee(self) -> Self {
        let small = if self.small == Small::Everything { self.small } else { Small::Nothing };
        Facts { small, distinct_params: false, large_outputs: 0, ..self }
    }

    pub(crate) fn is_legal(&self) -> bool {
        self.form == Form::Legal
    }

    /// The least and greatest answer to a work-item query.
    pub(crate) fn bounds(&self, query: Query, dim: u8) -> Option<(u64, u64)> {
        let local = self.local_size[usize::from(dim)];
        match query {
            Query::LocalId => Some((0, local.unwrap_or(WORK_GROUP_SIZE) - 1)),
            Query::LocalSize | Query::EnqueuedLocalSize => {
                Some(local.map_or((1, WORK_GROUP_SIZE), |size| (size, size)))
            }
            Query::WorkDim => Some((1, 3)),
            Query::SubGroupId => Some((0, WORK_GROUP_SIZE)),
            Query::SubGroupLocalId | Query::SubGroupWidth => Some((0, 32)),
            Query::GlobalSize | Query::NumGroups => self.small_ids.then_some((1, SMALL_ID)),
            Query::GlobalId | Query::GroupId | Query::GlobalOffset => {
                self.small_ids.then_some((0, SMALL_ID))
            }
        }
    }
}
