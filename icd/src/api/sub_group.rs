//! The queries about a kernel's sub-groups.

use ferrocl_runtime::{Device, Kernel};

use crate::args::{Out, bytes, present};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, answer, info, unknown_query};
use crate::status::{About, Result, ensure, refusal};

const WORD: usize = size_of::<usize>();

pub unsafe extern "system" fn get_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    input_size: usize,
    input: *const u8,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    let query = || {
        let sub_groups = SubGroups::of(&*kernel.get().about("kernel")?, device)?;
        let sizes = |most: usize| {
            ensure!(
                input_size.is_multiple_of(WORD) && (1..=most).contains(&(input_size / WORD)),
                cl::INVALID_VALUE,
                "`input_value_size` is {input_size}, which does not suit the query"
            );
            // SAFETY: the input has this size, as specified.
            let input = present(unsafe { bytes(input, input_size) }, "input_value")?;
            Ok(input.as_chunks().0.iter().copied().map(usize::from_ne_bytes))
        };
        match name {
            cl::KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
                sizes(3).and(info::<usize>(sub_groups.width))
            }
            cl::KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
                info::<usize>(sizes(3)?.fold(1, usize::saturating_mul).div_ceil(sub_groups.width))
            }
            cl::KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let dimensions = if value.is_null() && capacity == 0 { 3 } else { capacity / WORD };
                sub_groups.local_size(sizes(1)?.sum(), dimensions.clamp(1, 3))
            }
            cl::KERNEL_MAX_NUM_SUB_GROUPS => {
                info::<usize>(sub_groups.most_items.div_ceil(sub_groups.width))
            }
            cl::KERNEL_COMPILE_NUM_SUB_GROUPS => {
                info::<usize>(sub_groups.required_count.unwrap_or(0))
            }
            cl::KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => match sub_groups.required_width {
                Some(width) => info::<usize>(width),
                None => unknown_query(name),
            },
            _ => unknown_query(name),
        }
    };
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &query) }
}

/// What decides the sub-groups of a kernel on one device.
struct SubGroups {
    /// The work-items in a full one.
    width: usize,
    /// The most work-items in a work-group, and in its first dimension.
    most_items: usize,
    longest_row: usize,
    required_size: Option<[u64; 3]>,
    required_count: Option<usize>,
    /// What the kernel requires, or 0; nothing on a device where it cannot.
    required_width: Option<usize>,
}

impl SubGroups {
    fn of(kernel: &Kernel, device: Handle<Device>) -> Result<SubGroups> {
        let device = match kernel.program().devices() {
            [only] if device.is_null() => only.clone(),
            _ => device.get().about("device")?,
        };
        let code = kernel
            .code(&device)
            .map_err(|_| refusal!(cl::INVALID_DEVICE, "the kernel is not built for `device`"))?;
        ensure!(
            device.has("__opencl_c_subgroups"),
            cl::INVALID_OPERATION,
            "the device has no sub-groups"
        );
        Ok(SubGroups {
            width: code.sub_group_size().into(),
            most_items: device.profile().group_limit(code) as usize,
            longest_row: device.profile().work_item_sizes[0] as usize,
            required_size: code.signature().required_size,
            required_count: code.signature().sub_group_count.map(|count| count as usize),
            required_width: (device.has("cl_intel_required_subgroup_size"))
                .then(|| code.signature().sub_group_size.map_or(0, usize::from)),
        })
    }

    /// One row of `count` full sub-groups, or zeros if the kernel cannot be launched so.
    fn local_size(&self, count: usize, dimensions: usize) -> Result<Info> {
        let items = count.saturating_mul(self.width);
        let fits = (1..=self.most_items.min(self.longest_row)).contains(&items)
            && self.required_count.is_none_or(|required| required == count)
            && self.required_size.is_none_or(|sides| sides == [items as u64, 1, 1]);
        let sides = if fits { [items, 1, 1] } else { [0; 3] };
        info::<[usize]>(&sides[..dimensions])
    }
}
