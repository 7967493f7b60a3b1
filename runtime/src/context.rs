//! Contexts.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use ferrocl_abi::features::Features;
use ferrocl_check::{Kind, Kinds, Report};

use crate::graph::Users;
use crate::history::History;
use crate::storage::{Budget, Epochs, Marks, SharedMemory, Vault, Visit};
use crate::system::sync::Lock;
use crate::system::{Destructors, Signals};
use crate::{
    Attributes, Device, Error, Finding, Identity, Profile, Result, Runtime, Sharing, Trace, ensure,
};

/// Tells the application why something failed.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

/// The devices that a set of objects belongs to.
pub struct Context {
    destructors: Destructors,
    /// Its handle.
    pub identity: Identity,
    devices: Vec<Arc<Device>>,
    properties: Vec<isize>,
    notify: Option<(Notify, Signals)>,
    pub(crate) budget: Budget,
    pub(crate) shared_memory: SharedMemory,
    /// Where device allocations lie, if its devices' memory is apart from the host's.
    pub(crate) vault: Option<Arc<Vault>>,
    /// What its devices know of each other's writes, if each has its own copy of an object.
    pub(crate) epochs: Option<Arc<Epochs>>,
    /// Its commands, if races are checked.
    pub(crate) history: Option<Box<History>>,
    /// The commands that may use its unified shared memory.
    pub(crate) users: Users,
    /// The buffers that kernels can be given pointers into, in the order of their addresses.
    pub(crate) addressed: Lock<BTreeMap<[usize; 2], Addressed>>,
    pub(crate) device_queues: Lock<Vec<DeviceQueue>>,
}

/// A buffer that kernels can be given pointers into.
pub(crate) struct Addressed {
    pub bytes: Range<usize>,
    pub attributes: Attributes,
    pub marks: Option<Arc<Marks>>,
    /// The buffer, unless it is made of other memory, which goes on beyond it.
    pub whole: Option<Weak<dyn Any + Send + Sync>>,
}

/// A queue on one of its devices, which kernels can name.
pub(crate) struct DeviceQueue {
    pub queue: Weak<dyn Any + Send + Sync>,
    pub device: Arc<Device>,
    pub is_default: bool,
}

impl Context {
    /// Makes a context of at least one device. Repeated devices count once, and `properties` are
    /// only kept for queries.
    pub fn new(given: &[Arc<Device>], properties: Vec<isize>, notify: Option<Notify>) -> Arc<Self> {
        let mut devices: Vec<Arc<Device>> = Vec::new();
        for device in given {
            if !devices.iter().any(|earlier| Arc::ptr_eq(earlier, device)) {
                devices.push(device.clone());
            }
        }
        let (destructors, identity, shared_memory, users, addressed, device_queues) =
            Default::default();
        let vault = devices.iter().any(|it| it.profile().separate_memory).then(Arc::default);
        // Checked mode knows each object by one address.
        let has_copies = vault.is_some()
            && (2..=Epochs::MAX_DEVICES).contains(&devices.len())
            && !devices[0].runtime().checks().any();
        let epochs = has_copies.then(|| Arc::new(Epochs::new(devices.len())));
        let history = devices[0].runtime().checks().has(Kind::Race).then(Box::default);
        let budget = Budget::of(devices.iter().map(|device| device.profile().global_memory));
        let notify = notify.map(|notify| (notify, Signals::of_caller()));
        Arc::new(Context {
            destructors,
            identity,
            devices,
            properties,
            notify,
            budget,
            shared_memory,
            vault,
            epochs,
            history,
            users,
            addressed,
            device_queues,
        })
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        self.devices[0].runtime()
    }

    /// The kinds of fault that are checked. Ask before doing any work for a report.
    pub fn checks(&self) -> Kinds {
        self.runtime().checks()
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
        self.destructors.push(callback);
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
    pub(crate) fn notify(&self, message: &str) {
        if let Some((notify, signals)) = &self.notify {
            signals.call(|| notify(message));
        }
    }

    /// Does what [`Runtime::report`] does, and tells the callback too. The caller must hold no lock.
    pub fn report(&self, finding: &Finding) {
        self.runtime().report(finding).inspect(|text| self.notify(text));
    }

    /// Where this thread is, if a report may want to say where some memory was made.
    #[inline]
    pub(crate) fn trace(&self) -> Option<Trace> {
        self.checks().any().then(Trace::here)
    }

    /// Hears that the host gives the driver these bytes to read at once. The caller must hold no lock.
    #[inline]
    pub(crate) fn take_from_host(&self, start: usize, size: usize) {
        self.review(|history| history.take_from_host(start as u64..start as u64 + size as u64));
    }

    /// Reports what its history finds, if it has one. The caller must hold no lock.
    #[inline]
    pub(crate) fn review(&self, find: impl FnOnce(&History) -> Vec<Finding>) {
        if let Some(history) = &self.history {
            find(history).iter().for_each(|report| self.report(report));
        }
    }

    /// What is wrong if it goes now.
    pub fn last_findings(&self) -> impl Iterator<Item = Finding> {
        let unread = self.history.as_ref().and_then(|history| history.last_finding());
        unread.into_iter().chain(self.shared_memory_leaks())
    }

    fn shared_memory_leaks(&self) -> impl Iterator<Item = Finding> + use<> {
        let blocks = self.shared_memory.blocks();
        let kinds = [(false, "clSVMAlloc"), (true, "unified shared memory")];
        kinds.into_iter().filter_map(move |(is_unified, of)| {
            let own = blocks.iter().filter(|block| block.is_unified() == is_unified);
            let size: usize = own.clone().map(|block| block.bytes().len()).sum();
            let made = own.clone().find_map(|block| block.made.as_ref());
            let message = match own.count() {
                0 => return None,
                1 => format!("1 allocation of {of} ({size} bytes) was never freed"),
                count => format!("{count} allocations of {of} ({size} bytes) were never freed"),
            };
            Some(Finding::from(Report::new(Kind::Leak, message)).with("made", made))
        })
    }

    /// Lets commands use the devices' own memory while the result lives.
    #[inline]
    pub(crate) fn visit(&self) -> Option<Visit> {
        self.vault.as_ref().map(Vault::visit)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.last_findings().for_each(|finding| self.report(&finding));
    }
}
