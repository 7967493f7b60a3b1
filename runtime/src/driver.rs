//! The one runtime of a process that has loaded the driver, and how it gets through a fork.
//!
//! Only the forking thread lives on in the child. So before a fork the other threads are asked to
//! stop where they hold no lock and leave nothing half done: at the end of their current run of
//! units, of their call to the driver, or of their compilation.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::graph::Pause;
use crate::system::calls::{self, Call, Exemption};
use crate::system::compilers::{self, Compilers};
use crate::system::sync::Guard;
use crate::{Device, Kind, Platform, Profile, Runtime, Settings, reason, system};

/// How long a fork waits for threads that run the application's code, which may never end.
const PATIENCE: Duration = Duration::from_secs(1);

static DRIVER: OnceLock<Driver> = OnceLock::new();

/// The locks that all threads share.
struct Locks {
    graph: Option<Pause<'static>>,
    compilers: Guard<'static, compilers::State>,
}

thread_local! {
    /// What the forking thread holds from before the fork until after it.
    static HELD: Cell<Option<(Option<Locks>, Exemption)>> = const { Cell::new(None) };
}

/// The runtime and the platforms that the environment asks for.
pub struct Driver {
    runtime: Arc<Runtime>,
    platforms: Vec<Arc<Platform>>,
    compilers: Compilers,
}

impl Driver {
    /// Enters the driver, after waiting for any fork that is under way. Every entry point does that
    /// before it touches anything.
    #[inline]
    #[must_use]
    pub fn enter() -> Call {
        // With a `Once`, a fork by another thread at this very moment would leave the child stuck.
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        if !IS_WATCHING.load(Ordering::Relaxed) && !IS_WATCHING.swap(true, Ordering::Relaxed) {
            system::at_fork(before_fork, in_parent, in_child);
        }
        Call::enter()
    }

    /// The first call reads the settings, and says on standard error what is wrong with them.
    pub fn get() -> &'static Driver {
        DRIVER.get_or_init(|| {
            let complain = |words: &dyn std::fmt::Display| {
                _ = io::stderr().write_all(format!("ferrocl: {words}\n").as_bytes());
            };
            let (settings, mistakes) = Settings::read(env::vars_os());
            mistakes.iter().for_each(|mistake| complain(mistake));
            // With the CPU in a profile's place, tests would pass that were meant to fail.
            let profiles = Profile::read_list(&settings.profiles).unwrap_or_else(|error| {
                complain(&format_args!("FERROCL_PROFILE: {error}"));
                Vec::new()
            });
            if settings.reporting.kinds.has(Kind::Api) {
                reason::want_reasons();
            }
            let runtime = Runtime::new(settings);
            let platform = |(index, profiles)| Platform::new(&runtime, index, profiles);
            let platforms = profiles.into_iter().enumerate().map(platform).collect();
            let compilers = Compilers::new(|| Driver::get().runtime.compiler_threads());
            ferrocl_compile::use_threads(Box::new(compilers.clone()));
            Driver { runtime, platforms, compilers }
        })
    }

    /// What its platforms share.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Its platforms. There are none if the profiles that the user named cannot be read.
    pub fn platforms(&self) -> &[Arc<Platform>] {
        &self.platforms
    }

    /// The platform that a device belongs to.
    pub fn platform_of(&self, device: &Device) -> &Arc<Platform> {
        &self.platforms[device.place()[0]]
    }
}

extern "C" fn before_fork() {
    calls::begin_pause();
    let mut deadline = Instant::now() + PATIENCE;
    let locks = loop {
        // Calls start jobs, and both start compilations, so they are counted in this order.
        let has_callers = calls::by_others() > 0;
        let locks = DRIVER.get().map(|driver| Locks {
            graph: driver.runtime.graph_so_far().map(|graph| graph.pause()),
            compilers: driver.compilers.pause(),
        });
        let graph = locks.as_ref().and_then(|locks| locks.graph.as_ref());
        let is_quiet = !has_callers && graph.is_none_or(Pause::is_quiet);
        if locks.as_ref().is_some_and(|locks| locks.compilers.is_busy()) {
            deadline = Instant::now() + PATIENCE;
        } else if is_quiet || Instant::now() >= deadline {
            break locks;
        }
        drop(locks);
        thread::sleep(calls::POLL);
    };
    _ = HELD.try_with(|held| held.set(Some((locks, Exemption::new()))));
}

fn take_locks() -> Option<Locks> {
    HELD.try_with(Cell::take).ok()??.0
}

extern "C" fn in_parent() {
    let graph = take_locks().and_then(|locks| locks.graph);
    calls::end_pause_in_parent();
    graph.into_iter().for_each(Pause::end_in_parent);
}

extern "C" fn in_child() {
    if let Some(Locks { graph, mut compilers }) = take_locks() {
        compilers.forget_threads();
        graph.into_iter().for_each(Pause::end_in_child);
    }
    calls::end_pause_in_child();
}
