//! Platforms.

use std::sync::{Arc, LazyLock};

use crate::{Device, Identity, Profile};

/// A set of devices that can share a context.
pub struct Platform {
    /// Its handle.
    pub identity: Identity,
    devices: Vec<Arc<Device>>,
}

/// Every OpenCL program lists these, so making them asks nothing of the system.
static PLATFORMS: LazyLock<Vec<Arc<Platform>>> = LazyLock::new(|| vec![Arc::default()]);

impl Default for Platform {
    fn default() -> Platform {
        Platform::new(0, vec![Profile::CPU])
    }
}

impl Platform {
    fn new(index: usize, profiles: Vec<Profile>) -> Platform {
        let device = |(place, profile)| Arc::new(Device::new([index, place], profile));
        let devices = profiles.into_iter().enumerate().map(device).collect();
        Platform { identity: Identity::default(), devices }
    }

    /// The driver's platforms. There is at least one.
    pub fn all() -> &'static [Arc<Platform>] {
        &PLATFORMS
    }

    /// The first platform.
    pub fn get() -> &'static Arc<Platform> {
        &PLATFORMS[0]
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
