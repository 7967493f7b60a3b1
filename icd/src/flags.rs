//! The sets of flags that entry points take. Any bits may arrive in one.

use bitflags::bitflags;
use ferrocl_abi::kernel::Access;
use ferrocl_runtime::{Attributes, MapAccess, Memory, Mode};

use crate::cl;
use crate::status::{Result, ensure, refusal};

bitflags! {
    /// `cl_mem_flags` and `cl_svm_mem_flags`
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct MemFlags: u64 {
        const READ_WRITE = 1 << 0;
        const WRITE_ONLY = 1 << 1;
        const READ_ONLY = 1 << 2;
        const USE_HOST_PTR = 1 << 3;
        const ALLOC_HOST_PTR = 1 << 4;
        const COPY_HOST_PTR = 1 << 5;
        const HOST_WRITE_ONLY = 1 << 7;
        const HOST_READ_ONLY = 1 << 8;
        const HOST_NO_ACCESS = 1 << 9;
        const SVM_FINE_GRAIN_BUFFER = 1 << 10;
        const SVM_ATOMICS = 1 << 11;
        const KERNEL_READ_AND_WRITE = 1 << 12;
    }

    /// `cl_map_flags`
    #[derive(Clone, Copy, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct MapFlags: u64 {
        const READ = 1 << 0;
        const WRITE = 1 << 1;
        const WRITE_INVALIDATE_REGION = 1 << 2;
    }

    /// `cl_mem_migration_flags`
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct MigrationFlags: u64 {
        const HOST = 1 << 0;
        const CONTENT_UNDEFINED = 1 << 1;
    }

    /// `cl_command_queue_properties`
    #[derive(Clone, Copy, Default)]
    #[repr(transparent)]
    pub struct QueueFlags: u64 {
        const OUT_OF_ORDER = 1 << 0;
        const PROFILING = 1 << 1;
        const ON_DEVICE = 1 << 2;
        const ON_DEVICE_DEFAULT = 1 << 3;
    }

    /// `cl_device_type`
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct DeviceTypes: u64 {
        const DEFAULT = 1 << 0;
        const CPU = 1 << 1;
        const GPU = 1 << 2;
        const ACCELERATOR = 1 << 3;
        const CUSTOM = 1 << 4;
    }
}

impl MemFlags {
    pub const KERNEL_ACCESS: Self = Self::READ_WRITE.union(Self::WRITE_ONLY).union(Self::READ_ONLY);
    const HOST_ACCESS: Self =
        Self::HOST_WRITE_ONLY.union(Self::HOST_READ_ONLY).union(Self::HOST_NO_ACCESS);
    const HOST_POINTER: Self =
        Self::USE_HOST_PTR.union(Self::ALLOC_HOST_PTR).union(Self::COPY_HOST_PTR);

    /// Those of an object, with what it has inherited.
    pub fn of(memory: &Memory) -> MemFlags {
        MemFlags::from_bits_retain(memory.attributes().flags)
    }

    pub fn into_attributes(self, properties: Vec<u64>) -> Attributes {
        let only = [(Self::READ_ONLY, Access::Read), (Self::WRITE_ONLY, Access::Write)];
        let only = only.into_iter().find(|&(flag, _)| self.contains(flag)).map(|it| it.1);
        Attributes { flags: self.bits(), properties, only }
    }

    /// Refuses flags that no buffer or image takes, and flags that contradict each other.
    pub fn check(self) -> Result {
        let at_most_one = |group: Self| (self & group).bits().count_ones() <= 1;
        ensure!(
            (Self::KERNEL_ACCESS | Self::HOST_ACCESS | Self::HOST_POINTER).contains(self),
            cl::INVALID_VALUE,
            "`flags` is {self:#x}, which has unknown bits"
        );
        ensure!(
            at_most_one(Self::KERNEL_ACCESS) && at_most_one(Self::HOST_ACCESS),
            cl::INVALID_VALUE,
            "`flags` is {self:#x}, which names two kinds of access"
        );
        ensure!(
            !self.contains(Self::USE_HOST_PTR) || at_most_one(Self::HOST_POINTER),
            cl::INVALID_VALUE,
            "`flags` has CL_MEM_USE_HOST_PTR with CL_MEM_ALLOC_HOST_PTR or CL_MEM_COPY_HOST_PTR"
        );
        Ok(())
    }

    /// The flags of an object that shares its parent's bytes. It may only narrow the access.
    pub fn inherit(self, parent: &Memory) -> Result<MemFlags> {
        self.check()?;
        let theirs = MemFlags::of(parent);
        let choose = |group, anything: Self, nothing| match (self & group, theirs & group) {
            (ours, inherited) if ours.is_empty() => Ok(inherited),
            (ours, theirs) if ours == theirs || ours == nothing || anything.contains(theirs) => {
                Ok(ours)
            }
            _ => Err(refusal!(cl::INVALID_VALUE, "`flags` allow access that the parent forbids")),
        };
        ensure!(
            !self.intersects(Self::HOST_POINTER),
            cl::INVALID_VALUE,
            "`flags` cannot choose the storage of a part of another object"
        );
        Ok(choose(Self::KERNEL_ACCESS, Self::READ_WRITE, Self::empty())?
            | choose(Self::HOST_ACCESS, Self::empty(), Self::HOST_NO_ACCESS)?
            | theirs & Self::HOST_POINTER)
    }

    /// Refuses to read or write for the host what they forbid.
    pub fn check_host_access(self, reads: bool, writes: bool) -> Result {
        let forbids = |only: Self| self.intersects(only | Self::HOST_NO_ACCESS);
        ensure!(
            !(reads && forbids(Self::HOST_WRITE_ONLY) || writes && forbids(Self::HOST_READ_ONLY)),
            cl::INVALID_OPERATION,
            "the object's CL_MEM_HOST flag forbids this access"
        );
        Ok(())
    }
}

impl MapFlags {
    /// No flags at all are taken to allow everything.
    pub fn access(self) -> Result<MapAccess> {
        match self {
            Self::READ => Ok(MapAccess::Read),
            Self::WRITE_INVALIDATE_REGION => Ok(MapAccess::Overwrite),
            _ if (Self::READ | Self::WRITE).contains(self) => Ok(MapAccess::Write),
            _ => {
                Err(refusal!(cl::INVALID_VALUE, "`map_flags` is {self:#x}, which is no valid set"))
            }
        }
    }
}

impl MigrationFlags {
    pub fn check(self) -> Result {
        let is_known = Self::all().contains(self);
        ensure!(is_known, cl::INVALID_VALUE, "`flags` is {self:#x}, which has unknown bits");
        Ok(())
    }
}

impl QueueFlags {
    /// Those that any queue can have.
    pub const MODES: Self = Self::OUT_OF_ORDER.union(Self::PROFILING);

    pub fn of_mode(mode: Mode) -> QueueFlags {
        let mut flags = QueueFlags::empty();
        flags.set(Self::OUT_OF_ORDER, mode.out_of_order);
        flags.set(Self::PROFILING, mode.profiling);
        flags
    }

    pub fn mode(self) -> Result<Mode> {
        let stray = self - Self::MODES;
        ensure!(
            stray.is_empty(),
            cl::INVALID_VALUE,
            "`properties` has the bits {stray:#x}, which do not suit it"
        );
        Ok(Mode {
            out_of_order: self.contains(Self::OUT_OF_ORDER),
            profiling: self.contains(Self::PROFILING),
        })
    }
}

impl DeviceTypes {
    pub fn check(self) -> Result {
        // Some bindings spell "all" as a 32-bit -1, which then gets its sign extended.
        let is_all = [u32::MAX.into(), u64::MAX].contains(&self.bits());
        ensure!(
            is_all || !self.is_empty() && Self::all().contains(self),
            cl::INVALID_DEVICE_TYPE,
            "`device_type` is {self:#x}, which is no set of device types"
        );
        Ok(())
    }
}
