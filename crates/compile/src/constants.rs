//! A program's constant and global variables, in memory.

use ferrocl_abi::limits::table_alignment;
use ferrocl_ir::{GlobalId, Module, Space, Table};

/// All such variables of a module, with the addresses among them filled in.
pub(crate) struct Constants {
    /// Kernels write to them, and only their address is used here.
    bytes: Vec<u8>,
    /// Where in `bytes` the aligned data starts.
    start: usize,
    pub(crate) offsets: Table<GlobalId, u64>,
}

impl Constants {
    /// Fails with the size if there is not that much memory.
    pub(crate) fn new(module: &Module) -> Result<Constants, u64> {
        let (mut size, mut align) = (0u64, 1);
        let mut offsets = module.globals.side(0);
        let constants = || module.globals.iter().filter(|(_, global)| global.space != Space::Local);
        for (id, global) in constants() {
            let own = global.align.max(table_alignment(global.size));
            offsets[id] = size.checked_next_multiple_of(own).ok_or(u64::MAX)?;
            // A byte after each lets checked mode tell its end from the start of the next.
            size = offsets[id].saturating_add(global.size).saturating_add(1);
            align = align.max(own);
        }
        let mut bytes = Vec::new();
        if size > ferrocl_opt::SMALL_OBJECT
            || bytes.try_reserve_exact((size + align) as usize).is_err()
        {
            return Err(size);
        }
        bytes.resize((size + align) as usize, 0);
        let start = bytes.as_ptr().align_offset(align as usize);
        let address = bytes.as_ptr() as u64 + start as u64;
        for (id, global) in constants() {
            let own = &mut bytes[start + offsets[id] as usize..];
            own[..global.init.len()].copy_from_slice(&global.init);
            for relocation in &global.relocations {
                let target =
                    (address + offsets[relocation.target]).wrapping_add_signed(relocation.addend);
                own[relocation.offset as usize..][..8].copy_from_slice(&target.to_le_bytes());
            }
        }
        Ok(Constants { bytes, start, offsets })
    }

    pub(crate) fn address(&self) -> u64 {
        self.bytes[self.start..].as_ptr() as u64
    }
}
