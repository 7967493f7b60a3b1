//! Contexts.

use std::sync::Arc;

use ferrocl_abi::features::Features;

use crate::callbacks::Destructors;
use crate::memory::{Budget, SharedMemory};
use crate::{Device, Error, Identity, Profile, Result, Sharing, ensure, report};

/// Tells the application why something failed.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

/// The devices that a set of objects belongs to.
pub struct Context {
    destructors: Destructors,
    /// Its handle.
    pub identity: Identity,
    devices: Vec<Arc<Device>>,
    properties: Vec<isize>,
    notify: Option<Notify>,
    pub(crate) budget: Budget,
    pub(crate) shared_memory: SharedMemory,
}

impl Context {
    /// Makes a context. Repeated devices count once, and `properties` are only kept for queries.
    pub fn new(given: &[Arc<Device>], properties: Vec<isize>, notify: Option<Notify>) -> Arc<Self> {
        let mut devices: Vec<Arc<Device>> = Vec::new();
        for device in given {
            if !devices.iter().any(|earlier| Arc::ptr_eq(earlier, device)) {
                devices.push(device.clone());
            }
        }
        let (destructors, identity, shared_memory) = Default::default();
        let budget = Budget::of(&devices);
        Arc::new(Context {
            destructors,
            identity,
            devices,
            properties,
            notify,
            budget,
            shared_memory,
        })
    }

    /// Its devices.
    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    /// Whether any of its devices has the extension or language feature of this name.
    pub fn any_has(&self, feature: &str) -> bool {
        self.devices.iter().any(|device| device.has(feature))
    }

    /// The features that all its devices have.
    pub fn shared_features(&self) -> Features {
        self.profiles().map(|profile| profile.features).fold(Features::ALL, Features::shared_with)
    }

    /// The finest sharing of virtual memory that any of its devices has.
    pub fn sharing(&self) -> Sharing {
        self.profiles().map(|profile| profile.svm).max().unwrap_or(Sharing::None)
    }

    /// Whether its memory objects lie apart from the host's memory.
    pub(crate) fn has_separate_memory(&self) -> bool {
        self.profiles().any(|profile| profile.separate_memory)
    }

    /// What its new memory is filled with.
    pub(crate) fn fresh_byte(&self) -> u8 {
        self.profiles().map(|profile| profile.fresh_byte).find(|&byte| byte != 0).unwrap_or(0)
    }

    pub(crate) fn profiles(&self) -> impl Iterator<Item = &Profile> {
        self.devices.iter().map(|device| device.profile())
    }

    /// The properties that it was made with.
    pub fn properties(&self) -> &[isize] {
        &self.properties
    }

    /// Has `callback` called when the context is gone, before those that were added earlier.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.destructors.push(Box::new(callback));
    }

    /// Refuses an object of another context.
    pub fn check_same(&self, other: &Context) -> Result<()> {
        let is_same = std::ptr::eq(self, other);
        ensure!(is_same, Error::InvalidContext, "the objects belong to different contexts");
        Ok(())
    }

    /// Refuses devices that are not its own, nor parts of those.
    pub fn check_devices(&self, devices: &[Arc<Device>]) -> Result<()> {
        devices.iter().try_for_each(|device| device.position_in(&self.devices).map(drop))
    }

    /// Tells the application what an error code cannot. The caller must hold no lock.
    pub(crate) fn report(&self, message: &str) {
        if let Some(notify) = &self.notify {
            notify(message);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(leak) = self.svm_leak() {
            report(Some(self), &leak);
        }
    }
}
