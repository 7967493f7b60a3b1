//! The platform, its one device, and sub-devices.

use std::sync::{Arc, LazyLock};

use crate::{Error, Identity, Result, os, threads};

/// The platform. Making it asks nothing of the system, since every OpenCL program does so.
#[derive(Default)]
pub struct Platform {
    /// Its handle.
    pub identity: Identity,
    device: Arc<Device>,
}

impl Platform {
    /// The only platform.
    pub fn get() -> &'static Arc<Platform> {
        static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(Arc::default);
        &PLATFORM
    }

    /// The device that stands for the whole CPU.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }
}

/// The CPU, or a share of it. All devices use the same threads: a sub-device limits how many of
/// them work on one of its commands.
#[derive(Default)]
pub struct Device {
    /// Its handle.
    pub identity: Identity,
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
    /// How many threads may work on one command.
    pub fn compute_units(&self) -> usize {
        self.share.as_ref().map_or_else(threads::cores, |share| share.compute_units)
    }

    /// The device that a sub-device was made from.
    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.share.as_ref().map(|share| &share.parent)
    }

    /// How a sub-device was made.
    pub fn partition(&self) -> Option<&Partition> {
        self.share.as_ref().map(|share| &share.partition)
    }

    /// Bytes of global memory. A quarter of what the process may use is left to the host.
    pub fn memory_size() -> u64 {
        static SIZE: LazyLock<u64> = LazyLock::new(|| os::memory_size() >> 22 << 20);
        *SIZE * 3
    }

    /// Bytes in the largest buffer or image: between a quarter and half of global memory. It is a
    /// power of two, so that machines of about the same size agree on it.
    pub fn allocation_limit() -> u64 {
        1 << (Device::memory_size() / 2).max(Device::LEAST_ALLOCATION_LIMIT).ilog2()
    }

    /// The specification's floor for [`Device::allocation_limit`].
    const LEAST_ALLOCATION_LIMIT: u64 = 32 << 20;

    /// Whether a memory object may be this large. Small ones need no look at the system's files.
    pub(crate) fn can_allocate(size: usize) -> bool {
        size as u64 <= Device::LEAST_ALLOCATION_LIMIT || size as u64 <= Device::allocation_limit()
    }

    /// Makes sub-devices.
    pub fn divide(self: &Arc<Self>, partition: &Partition) -> Result<Vec<Arc<Device>>> {
        let units = self.compute_units();
        let counts = match *partition {
            Partition::Equally(0) => return Err(Error::InvalidValue),
            Partition::Equally(each) if each == units => return Err(Error::PartitionFailed),
            Partition::Equally(each) => vec![each; units / each],
            Partition::ByCounts(ref counts) => counts.clone(),
        };
        let total = counts.iter().fold(0, |total: usize, &count| total.saturating_add(count));
        if total == 0 || total > units || counts.contains(&0) {
            return Err(Error::InvalidPartitionCount);
        }
        let sub_device = |compute_units| {
            let share = Share { parent: self.clone(), partition: partition.clone(), compute_units };
            Arc::new(Device { identity: Identity::default(), share: Some(share) })
        };
        Ok(counts.into_iter().map(sub_device).collect())
    }

    /// Where `devices` has this device, or else the nearest one that it is a part of.
    pub(crate) fn position_in(&self, devices: &[Arc<Device>]) -> Result<usize> {
        std::iter::successors(Some(self), |device| device.parent().map(Arc::as_ref))
            .find_map(|device| devices.iter().position(|other| std::ptr::eq(&**other, device)))
            .ok_or(Error::InvalidDevice)
    }
}
