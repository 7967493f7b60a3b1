//! Platforms.

use std::sync::Arc;

use crate::{Device, Identity, Profile, Runtime};

/// A set of devices that can share a context.
pub struct Platform {
    /// Its handle.
    pub identity: Identity,
    index: usize,
    devices: Vec<Arc<Device>>,
}

impl Platform {
    /// The platform at `index` among the driver's, with a device for each profile.
    pub fn new(runtime: &Arc<Runtime>, index: usize, profiles: Vec<Profile>) -> Arc<Platform> {
        let device =
            |(place, profile)| Arc::new(Device::new(runtime.clone(), [index, place], profile));
        let devices = profiles.into_iter().enumerate().map(device).collect();
        Arc::new(Platform { identity: Identity::default(), index, devices })
    }

    /// Its place among the driver's platforms.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its devices. There is at least one.
    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    /// Its default device.
    pub fn device(&self) -> &Arc<Device> {
        &self.devices[0]
    }
}
