//! Devices and sub-devices.

use std::sync::Arc;

use ferrocl_abi::target::Target;

use crate::{Error, Identity, Processor, Profile, Result, Runtime, ensure, refusal};

/// The CPU as a profile presents it, or a share of that. All devices use the same threads: a
/// sub-device limits how many of them work on one of its commands.
pub struct Device {
    /// Its handle.
    pub identity: Identity,
    runtime: Arc<Runtime>,
    place: [usize; 2],
    profile: Profile,
    share: Option<Share>,
}

struct Share {
    parent: Arc<Device>,
    partition: Partition,
    compute_units: usize,
}

/// A way to divide a device.
#[derive(Clone, Debug)]
pub enum Partition {
    /// As many sub-devices as fit, each with this many compute units.
    Equally(usize),
    /// A sub-device for each of these numbers of compute units.
    ByCounts(Vec<usize>),
}

impl Device {
    pub(crate) fn new(runtime: Arc<Runtime>, place: [usize; 2], profile: Profile) -> Device {
        Device { identity: Identity::default(), runtime, place, profile, share: None }
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// What the system says about the CPU.
    pub fn processor(&self) -> &Processor {
        self.runtime.processor()
    }

    /// The instructions that its code is made for.
    pub fn target(&self) -> Target {
        self.runtime.settings().compiler.cpu()
    }

    /// Its type, features and limits.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Whether it has the extension or language feature of this name. This is a search.
    pub fn has(&self, feature: &str) -> bool {
        self.profile.features.has(feature)
    }

    /// The index of its platform, and that of its root device there.
    pub fn place(&self) -> [usize; 2] {
        self.place
    }

    /// How many threads may work on one command.
    pub fn compute_units(&self) -> usize {
        let of_share = self.share.as_ref().map(|share| share.compute_units);
        of_share.or(self.profile.compute_units).unwrap_or_else(|| self.runtime.cores())
    }

    /// The device that a sub-device was made from.
    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.share.as_ref().map(|share| &share.parent)
    }

    /// How a sub-device was made.
    pub fn partition(&self) -> Option<&Partition> {
        self.share.as_ref().map(|share| &share.partition)
    }

    /// Bytes of global memory that the machine offers. A quarter of what the process may use is left to the host.
    fn memory_size(&self) -> u64 {
        (self.runtime.memory_size() >> 22 << 20) * 3
    }

    /// Bytes in the largest buffer or image: between a quarter and half of global memory. It is a
    /// power of two, so that machines of about the same size agree on it.
    fn allocation_limit(&self) -> u64 {
        1 << (self.memory_size() / 2).max(Device::LEAST_ALLOCATION_LIMIT).ilog2()
    }

    /// Bytes of global memory that it reports.
    pub fn global_memory(&self) -> u64 {
        self.memory_size().min(self.profile.global_memory.unwrap_or(u64::MAX))
    }

    /// Bytes in its largest memory object.
    pub fn allocation_size(&self) -> u64 {
        self.allocation_limit().min(self.profile.allocation_size.unwrap_or(u64::MAX))
    }

    /// The specification's floor for [`Device::allocation_limit`].
    const LEAST_ALLOCATION_LIMIT: u64 = 32 << 20;

    /// Whether a memory object may be this large. Small ones need no look at the system's files.
    pub(crate) fn can_allocate(&self, size: u64) -> bool {
        self.profile.allocation_size.is_none_or(|limit| size <= limit)
            && (size <= Device::LEAST_ALLOCATION_LIMIT || size <= self.allocation_limit())
    }

    /// Makes sub-devices.
    pub fn divide(self: &Arc<Self>, partition: &Partition) -> Result<Vec<Arc<Device>>> {
        let units = self.compute_units();
        let counts = match *partition {
            Partition::Equally(each) => {
                ensure!(each > 0, Error::InvalidValue, "`properties` asks for empty sub-devices");
                ensure!(
                    each != units,
                    Error::PartitionFailed,
                    "`properties` gives one sub-device all {units} compute units"
                );
                vec![each; units / each]
            }
            Partition::ByCounts(ref counts) => counts.clone(),
        };
        let total = counts.iter().fold(0, |total: usize, &count| total.saturating_add(count));
        ensure!(
            total > 0 && total <= units && !counts.contains(&0),
            Error::InvalidPartitionCount,
            "`properties` asks for {partition:?}, and the device has {units} compute units"
        );
        let sub_device = |compute_units| {
            let share = Share { parent: self.clone(), partition: partition.clone(), compute_units };
            let whole = Device::new(self.runtime.clone(), self.place, self.profile.clone());
            Arc::new(Device { share: Some(share), ..whole })
        };
        Ok(counts.into_iter().map(sub_device).collect())
    }

    /// Where `devices` has this device, or else the nearest one that it is a part of.
    pub(crate) fn position_in(&self, devices: &[Arc<Device>]) -> Result<usize> {
        std::iter::successors(Some(self), |device| device.parent().map(Arc::as_ref))
            .find_map(|device| devices.iter().position(|other| std::ptr::eq(&**other, device)))
            .ok_or_else(|| {
                refusal!(
                    Error::InvalidDevice,
                    "the device is not one of the context's or program's"
                )
            })
    }
}
