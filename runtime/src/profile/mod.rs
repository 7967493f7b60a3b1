//! What a device claims to be. Every limit and feature of a device is read through its profile.

mod file;
mod list;
mod value;

use ferrocl_abi::features::Features;
use ferrocl_abi::kernel::ImageKind;
use ferrocl_abi::limits::{LOCAL_MEMORY, WORK_GROUP_SIZE};

pub use list::ProfileError;

use crate::Image;

/// A device's type, features and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// What it stands in for, unless it is the CPU as it is.
    pub emulates: Option<String>,
    /// The type that it reports.
    pub kind: DeviceKind,
    /// Its version, extensions and language features.
    pub features: Features,
    /// Work-items in a sub-group, unless the compiler is to choose.
    pub sub_group_size: Option<u16>,
    /// How many compute units it reports, if not one for each thread.
    pub compute_units: Option<usize>,
    /// Work-items in a work-group.
    pub work_group_size: u64,
    /// Work-items in each dimension of a work-group.
    pub work_item_sizes: [u64; 3],
    /// Bytes of local memory for a work-group.
    pub local_memory: u64,
    /// Bytes in a constant buffer. Only an emulated device enforces it and the next two.
    pub constant_memory: u64,
    /// How many arguments of a kernel may point to constant memory.
    pub constant_args: u32,
    /// Bytes in all of a kernel's arguments.
    pub parameter_size: u64,
    /// Bytes of global memory, if there are to be fewer than the machine has.
    pub global_memory: Option<u64>,
    /// Bytes in a memory object, if there are to be fewer than the global memory allows.
    pub allocation_size: Option<u64>,
    /// Pixels on a side of a 1D or 2D image.
    pub image_2d_size: usize,
    /// Pixels on a side of a 3D image.
    pub image_3d_size: usize,
    /// Whether the host sees the device's memory only through reads, writes and maps.
    pub separate_memory: bool,
    /// The byte that fills new memory.
    pub fresh_byte: u8,
    /// How it shares virtual memory with the host.
    pub svm: Sharing,
}

/// The types of device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    /// `CL_DEVICE_TYPE_CPU`
    Cpu,
    /// `CL_DEVICE_TYPE_GPU`
    Gpu,
    /// `CL_DEVICE_TYPE_ACCELERATOR`
    Accelerator,
}

/// The levels of shared virtual memory. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// There is none.
    None,
    /// The host must map an allocation to use it.
    Coarse,
    /// Both sides may use an allocation at once, with atomics.
    Fine,
    /// Kernels may use any of the host's memory.
    System,
}

impl Profile {
    /// The CPU as it is.
    pub const CPU: Profile = Profile {
        emulates: None,
        kind: DeviceKind::Cpu,
        features: Features::ALL,
        sub_group_size: None,
        compute_units: None,
        work_group_size: WORK_GROUP_SIZE,
        work_item_sizes: [WORK_GROUP_SIZE; 3],
        local_memory: LOCAL_MEMORY,
        constant_memory: 16 << 20,
        constant_args: 128,
        parameter_size: 4096,
        global_memory: None,
        allocation_size: None,
        image_2d_size: Image::limits(ImageKind::D2)[0],
        image_3d_size: Image::limits(ImageKind::D3)[0],
        separate_memory: false,
        fresh_byte: 0,
        svm: Sharing::System,
    };

    /// The largest extent of a kind of image.
    pub fn image_limits(&self, kind: ImageKind) -> [usize; 3] {
        let [width, height, depth] = Image::limits(kind);
        match kind {
            ImageKind::D1Buffer => [width, height, depth],
            ImageKind::D3 => [self.image_3d_size; 3],
            _ => [width.min(self.image_2d_size), height.min(self.image_2d_size), depth],
        }
    }
}
