//! What a device claims to be. Every limit and feature of a device is read through its profile.

mod answers;
mod file;
mod formats;
mod list;
mod value;

use ferrocl_abi::features::{Compiler, Feature, Features};
use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_abi::launch::SUB_GROUP_SIZE;
use ferrocl_abi::limits::{ALIGNMENT, LOCAL_MEMORY, WORK_GROUP_SIZE};

pub use answers::{AnswerType, Answers, QUESTIONS, Question};
pub use formats::{FormatCodes, format_names};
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
    /// Whether a launch's last work-groups may be smaller than the others.
    pub non_uniform_groups: bool,
    /// Whether it runs functions of the host as commands.
    pub native_kernels: bool,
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
    /// Bytes that the origin of a sub-buffer must be a multiple of.
    pub alignment: u64,
    /// Pixels on a side of a 1D or 2D image.
    pub image_2d_size: usize,
    /// Pixels on a side of a 3D image.
    pub image_3d_size: usize,
    /// Pixels in an image that is made of a buffer.
    pub image_buffer_size: usize,
    /// Layers in an array of images.
    pub image_array_size: usize,
    /// How many images a kernel may read. Only an emulated device enforces it and the next two.
    pub read_image_args: u32,
    /// How many images a kernel may write.
    pub write_image_args: u32,
    /// How many samplers a kernel may take.
    pub samplers: u32,
    /// The formats that kernels can read and write, if not all that the driver has.
    pub image_formats: Option<Vec<FormatCodes>>,
    /// Those that they can only read.
    pub read_only_image_formats: Vec<FormatCodes>,
    /// Whether the host sees the device's memory only through reads, writes and maps.
    pub separate_memory: bool,
    /// The byte that fills new memory.
    pub fresh_byte: u8,
    /// How it shares virtual memory with the host.
    pub svm: Sharing,
    /// What it says in place of the driver's own answers.
    pub answers: Answers,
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
        non_uniform_groups: true,
        native_kernels: true,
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
        alignment: ALIGNMENT,
        image_2d_size: Image::limits(ImageKind::D2)[0],
        image_3d_size: Image::limits(ImageKind::D3)[0],
        image_buffer_size: Image::limits(ImageKind::D1Buffer)[0],
        image_array_size: Image::limits(ImageKind::D2Array)[2],
        read_image_args: 128,
        write_image_args: 128,
        samplers: 32,
        image_formats: None,
        read_only_image_formats: Vec::new(),
        separate_memory: false,
        fresh_byte: 0,
        svm: Sharing::System,
        answers: Answers::NONE,
    };

    /// The largest extent of a kind of image.
    pub fn image_limits(&self, kind: ImageKind) -> [usize; 3] {
        let (side, layers) = (self.image_2d_size, self.image_array_size);
        match kind {
            ImageKind::D1 => [side, 1, 1],
            ImageKind::D1Buffer => [self.image_buffer_size, 1, 1],
            ImageKind::D1Array => [side, 1, layers],
            ImageKind::D2 => [side, side, 1],
            ImageKind::D2Array => [side, side, layers],
            ImageKind::D3 => [self.image_3d_size; 3],
        }
    }

    /// Whether it lists a format for this use, if it lists any.
    pub fn lists_format(&self, format: FormatCodes, access: Access) -> Option<bool> {
        let is_read = access == Access::Read && self.read_only_image_formats.contains(&format);
        Some(self.image_formats.as_ref()?.contains(&format) || is_read)
    }

    /// Its extensions: those of its features, and the vendors' that its compiler and answers make up.
    pub fn extensions(&self) -> impl Iterator<Item = Feature> {
        let is_nvidia = self.features.compiler() == Compiler::Nvidia;
        let vendors = [
            ("cl_amd_device_attribute_query", self.answers.has_any("_AMD")),
            ("cl_nv_compiler_options", is_nvidia),
            ("cl_nv_device_attribute_query", self.answers.has_any("_NV")),
            ("cl_nv_pragma_unroll", is_nvidia),
        ];
        let had = vendors.into_iter().filter(|&(_, is_had)| is_had);
        self.features.extensions().chain(had.map(|(name, _)| Feature { name, version: (1, 0, 0) }))
    }

    /// The work-items that run in step, if it is a GPU.
    pub fn warp_size(&self) -> Option<u16> {
        (self.kind == DeviceKind::Gpu).then(|| self.sub_group_size.unwrap_or(SUB_GROUP_SIZE))
    }

    /// The compiler's `settings`, with what this device decides of them.
    pub fn compiling(&self, settings: ferrocl_compile::Settings) -> ferrocl_compile::Settings {
        ferrocl_compile::Settings {
            sub_group_size: self.sub_group_size,
            warps: self.warp_size().is_some(),
            fresh_byte: Some(self.fresh_byte).filter(|&byte| byte != 0),
            ..settings
        }
    }
}
