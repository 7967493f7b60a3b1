//! Devices and sub-devices.

mod optional;
mod query;

use std::sync::Arc;

use ferrocl_runtime::{Device, DeviceKind, Partition, Platform, now};

pub use self::optional::MUTABLE_FIELDS;
use super::platform;
use crate::args::{Out, put_list};
use crate::cl;
use crate::flags::DeviceTypes;
use crate::handle::Handle;
use crate::status::{Result, ensure, refusal, status};

pub unsafe extern "system" fn get_ids(
    platform: Handle<Platform>,
    types: DeviceTypes,
    capacity: u32,
    devices: *mut Handle<Device>,
    count: Out<u32>,
) -> i32 {
    status(|| {
        let found = of_types(&*platform::or_first(platform)?, types)?;
        platform::check_listing(capacity, devices.is_null(), &count)?;
        count.put(found.len() as u32);
        if found.is_empty() {
            return Err(cl::DEVICE_NOT_FOUND);
        }
        // SAFETY: the list's room is as specified.
        unsafe { put_list(devices, capacity, found.iter().map(Handle::lend)) };
        Ok(())
    })
}

/// The devices of a platform that are of one of these types.
pub fn of_types(platform: &Platform, types: DeviceTypes) -> Result<Vec<Arc<Device>>> {
    types.check()?;
    let is_wanted = |device: &&Arc<Device>| {
        let is_default = Arc::ptr_eq(device, platform.device());
        types.contains(type_code(device)) || is_default && types.contains(DeviceTypes::DEFAULT)
    };
    Ok(platform.devices().iter().filter(is_wanted).cloned().collect())
}

fn type_code(device: &Device) -> DeviceTypes {
    match device.profile().kind {
        DeviceKind::Cpu => DeviceTypes::CPU,
        DeviceKind::Gpu => DeviceTypes::GPU,
        DeviceKind::Accelerator => DeviceTypes::ACCELERATOR,
    }
}

/// GPUs and accelerators seldom have sub-devices, so ours have none.
fn is_divisible(device: &Device) -> bool {
    device.profile().kind == DeviceKind::Cpu && device.compute_units() > 1
}

pub unsafe extern "system" fn create_sub_devices(
    device: Handle<Device>,
    properties: *const isize,
    capacity: u32,
    devices: *mut Handle<Device>,
    count: Out<u32>,
) -> i32 {
    status(|| {
        let device = device.get()?;
        ensure!(!properties.is_null(), cl::INVALID_VALUE, "`properties` is NULL");
        ensure!(is_divisible(&device), cl::INVALID_VALUE, "`in_device` cannot be divided");
        // SAFETY: the list ends with a zero, as specified, and reading stops there.
        let words = (0..).map(|index| unsafe { properties.add(index).read_unaligned() });
        let words: Vec<isize> = words.take_while(|&word| word != 0).collect();
        let partition = match words[..] {
            [cl::DEVICE_PARTITION_EQUALLY, each] if each > 0 => Partition::Equally(each as usize),
            [cl::DEVICE_PARTITION_BY_COUNTS, ref counts @ ..] => {
                Partition::ByCounts(counts.iter().map(|&count| count as usize).collect())
            }
            _ => return Err(refusal!(cl::INVALID_VALUE, "`properties` is no supported partition")),
        };
        let parts = device.divide(&partition)?;
        ensure!(
            devices.is_null() || parts.len() <= capacity as usize,
            cl::INVALID_VALUE,
            "`num_devices` is {capacity}, and the partition has {}",
            parts.len()
        );
        count.put(parts.len() as u32);
        // SAFETY: the list's room is as specified.
        unsafe { put_list(devices, capacity, parts.into_iter().map(Handle::new)) };
        Ok(())
    })
}

fn spell_partition(partition: &Partition) -> Vec<isize> {
    match partition {
        Partition::Equally(each) => vec![cl::DEVICE_PARTITION_EQUALLY, *each as isize, 0],
        Partition::ByCounts(counts) => {
            let counts = counts.iter().map(|&count| count as isize);
            [cl::DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).chain([0, 0]).collect()
        }
    }
}

pub extern "system" fn get_device_and_host_timer(
    device: Handle<Device>,
    device_time: Out<u64>,
    host_time: Out<u64>,
) -> i32 {
    status(|| read_clock(device, &[device_time, host_time]))
}

pub extern "system" fn get_host_timer(device: Handle<Device>, host_time: Out<u64>) -> i32 {
    status(|| read_clock(device, &[host_time]))
}

fn read_clock(device: Handle<Device>, times: &[Out<u64>]) -> Result {
    device.get()?;
    ensure!(times.iter().all(Out::is_wanted), cl::INVALID_VALUE, "a timestamp's pointer is NULL");
    let now = now();
    times.iter().for_each(|time| time.put(now));
    Ok(())
}
