//! What the application said when it made an object.

use ferrocl_abi::kernel::Access;

/// What the API was told about a memory object, and must answer queries and check calls by.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The flags, with those that it inherits.
    pub flags: u64,
    /// The list of properties.
    pub properties: Vec<u64>,
}

impl Attributes {
    /// What the flags let kernels do.
    pub fn kernel_access(&self) -> Access {
        const WRITE_ONLY: u64 = 1 << 1;
        const READ_ONLY: u64 = 1 << 2;
        match self.flags & (WRITE_ONLY | READ_ONLY) {
            WRITE_ONLY => Access::Write,
            READ_ONLY => Access::Read,
            _ => Access::ReadWrite,
        }
    }
}
