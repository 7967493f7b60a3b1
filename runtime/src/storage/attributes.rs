//! What the application said when it made an object.

use ferrocl_abi::kernel::Access;

/// What the API was told about a memory object, and must answer queries and check calls by.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The flags, with those that it inherits. They mean nothing here.
    pub flags: u64,
    /// The list of properties.
    pub properties: Vec<u64>,
    /// The one kind of access that kernels have, if they have not both.
    pub only: Option<Access>,
}

impl Attributes {
    /// What kernels may do.
    pub fn kernel_access(&self) -> Access {
        self.only.unwrap_or(Access::ReadWrite)
    }
}
