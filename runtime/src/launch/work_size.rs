//! The sizes of a launch, checked against the kernel and the device.

use ferrocl_abi::kernel::Signature;
use ferrocl_compile::{Kernel as Code, NdRange};

use crate::{Device, Error, Profile, Result, ensure};

/// The work-items of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct WorkSize {
    /// 1, 2 or 3.
    pub dims: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items, which may be 0.
    pub global: [u64; 3],
    /// The size of a work-group, unless the driver is to choose.
    pub local: Option<[u64; 3]>,
}

impl WorkSize {
    /// Checks the sizes against the kernel's demands and limits. An empty range gives none.
    pub(crate) fn check(&self, code: &Code, device: &Device) -> Result<Option<NdRange>> {
        let (WorkSize { dims, offset, global, local }, profile) = (*self, device.profile());
        if global.contains(&0) {
            ensure!(
                profile.features.version() >= 210,
                Error::InvalidGlobalSize,
                "`global_work_size` is empty, which OpenCL 1.2 forbids"
            );
            return Ok(None);
        }
        ensure!(
            global.into_iter().try_fold(1, u64::checked_mul).is_some(),
            Error::InvalidGlobalSize,
            "`global_work_size` is {global:?}, whose product overflows"
        );
        ensure!(
            (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
            Error::InvalidGlobalOffset,
            "`global_work_offset` is {offset:?}, so that the last id overflows"
        );
        let Signature { required_size, sub_group_count, .. } = *code.signature();
        let row_of = |count| [u64::from(count) * u64::from(code.sub_group_size()), 1, 1];
        let mut local = local.or(required_size).or(sub_group_count.map(row_of));
        match local {
            Some(local) => self.check_local(local, code, profile)?,
            None if profile.emulates.is_some() => local = Some(suggest(global, code, device)),
            None => {}
        }
        Ok(Some(NdRange { dims, offset, global, local }))
    }

    fn check_local(&self, local: [u64; 3], code: &Code, profile: &Profile) -> Result<()> {
        let Signature { required_size, uniform_groups, sub_group_count, .. } = *code.signature();
        let dims = (self.dims as usize).min(3);
        let (shown, global) = (&local[..dims], &self.global[..dims]);
        let items = local.into_iter().fold(1, u64::saturating_mul);
        ensure!(
            items > 0,
            Error::InvalidGroupSize,
            "`local_work_size` is {shown:?}, which is empty"
        );
        ensure!(
            required_size.is_none_or(|required| required == local),
            Error::InvalidGroupSize,
            "`local_work_size` is {shown:?}, and the kernel's reqd_work_group_size {:?}",
            required_size.unwrap_or_default()
        );
        let sub_groups = items.div_ceil(code.sub_group_size().into());
        ensure!(
            sub_group_count.is_none_or(|required| u64::from(required) == sub_groups),
            Error::InvalidGroupSize,
            "`local_work_size` makes {sub_groups} sub-groups, and the kernel requires {}",
            sub_group_count.unwrap_or_default()
        );
        ensure!(
            (!uniform_groups && profile.non_uniform_groups)
                || (0..3).all(|axis| self.global[axis].is_multiple_of(local[axis])),
            Error::InvalidGroupSize,
            "`local_work_size` is {shown:?}, which does not divide `global_work_size`, {global:?}"
        );
        ensure!(
            (0..3).all(|axis| local[axis] <= profile.work_item_sizes[axis]),
            Error::InvalidItemSize,
            "`local_work_size` is {shown:?}, and CL_DEVICE_MAX_WORK_ITEM_SIZES is {:?}",
            profile.work_item_sizes
        );
        let limit = profile.group_limit(code);
        ensure!(
            items <= limit,
            Error::InvalidGroupSize,
            "`local_work_size` has {items} work-items, and CL_KERNEL_WORK_GROUP_SIZE is {limit}"
        );
        Ok(())
    }
}

impl Profile {
    /// The largest work-group in which the device runs a kernel.
    pub fn group_limit(&self, code: &Code) -> u64 {
        code.max_group_size().min(self.work_group_size)
    }

    /// What the size of a kernel's work-groups is best a multiple of.
    pub fn preferred_multiple(&self, code: &Code) -> u64 {
        self.sub_group_size.map_or(code.preferred_multiple(), u64::from).min(self.group_limit(code))
    }
}

/// The compiler's choice of a local size, cut down to divisors that the device allows.
pub(crate) fn suggest(global: [u64; 3], code: &Code, device: &Device) -> [u64; 3] {
    let mut local = code.suggested_local_size(global, device.compute_units());
    let mut room = device.profile().work_group_size;
    for (side, limit) in local.iter_mut().zip(device.profile().work_item_sizes) {
        let mut fitting = (1..=limit.min(room).min(*side)).rev();
        *side = fitting.find(|&divisor| side.is_multiple_of(divisor)).unwrap_or(1);
        room /= *side;
    }
    local
}
