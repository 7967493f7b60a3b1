//! Platforms.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use crate::{Device, Identity, Profile, settings};

/// A set of devices that can share a context.
pub struct Platform {
    /// Its handle.
    pub identity: Identity,
    index: usize,
    devices: Vec<Arc<Device>>,
}

/// Every OpenCL program lists these, so making them reads no file but the profiles that are named.
static PLATFORMS: LazyLock<Vec<Arc<Platform>>> = LazyLock::new(|| {
    // With the CPU in a profile's place, tests would pass that were meant to fail.
    let platforms = Profile::read_list(&settings::profiles()).unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "ferrocl: FERROCL_PROFILE: {error}");
        Vec::new()
    });
    let platform = |(index, profiles)| Arc::new(Platform::new(index, profiles));
    platforms.into_iter().enumerate().map(platform).collect()
});

impl Default for Platform {
    fn default() -> Platform {
        Platform::new(0, vec![Profile::CPU])
    }
}

impl Platform {
    fn new(index: usize, profiles: Vec<Profile>) -> Platform {
        let device = |(place, profile)| Arc::new(Device::new([index, place], profile));
        let devices = profiles.into_iter().enumerate().map(device).collect();
        Platform { identity: Identity::default(), index, devices }
    }

    /// The driver's platforms. There are none if the profiles that the user named cannot be read.
    pub fn all() -> &'static [Arc<Platform>] {
        &PLATFORMS
    }

    /// The first platform.
    ///
    /// # Panics
    /// If there is none.
    pub fn get() -> &'static Arc<Platform> {
        &PLATFORMS[0]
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
