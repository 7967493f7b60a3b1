//! What passes may assume.

use ferrocl_abi::limits::WORK_GROUP_SIZE;
use ferrocl_ir::{FuncId, Global, GlobalId, Query, Space, Table};

/// The size in bytes up to which an object is small. Offsets within one fit an `i32`, with a margin
/// for the constants that passes move from one address computation to another.
pub const SMALL_OBJECT: u64 = (1 << 31) - (1 << 24);

/// The bound on small ids and sizes.
pub const SMALL_ID: u64 = 1 << 30;

/// What is known of the module, and of every launch that the code will serve.
#[derive(Clone, Copy, Default)]
pub struct Facts<'a> {
    /// The module's variables, so that loads of constant data fold.
    pub globals: Option<&'a Table<GlobalId, Global>>,
    /// What [`crate::find_isolated`] says of the module's functions.
    pub isolated: Option<&'a Table<FuncId, bool>>,
    /// No buffer or image is larger than [`SMALL_OBJECT`].
    pub small_objects: bool,
    /// No id or size of the launch is larger than [`SMALL_ID`].
    pub small_ids: bool,
    /// No pointer parameter of this function overlaps another that is written through.
    pub distinct_params: bool,
    /// The function has been legalised: rules must not bring in other operations or types.
    pub legal: bool,
    /// The local size, where it is known and divides the global size.
    pub local_size: [Option<u64>; 3],
}

impl Facts<'_> {
    /// Whether every object in this space is small.
    pub fn is_small(&self, space: Space) -> bool {
        self.small_objects || matches!(space, Space::Private | Space::Local)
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
