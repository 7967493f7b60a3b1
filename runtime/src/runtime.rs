//! What all devices and their objects share.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, OnceLock};

use ferrocl_check::{Kinds, Reporter};

use crate::graph::Graph;
use crate::{Error, Finding, Processor, Result, Settings, system};

/// The settings, the threads and the facts about the machine. Every device holds one, and its threads
/// end when the last does.
///
/// Every OpenCL program lists platforms, so making one reads no file and starts no thread.
pub struct Runtime {
    settings: Settings,
    reporter: Reporter,
    cores: OnceLock<usize>,
    memory_size: OnceLock<u64>,
    processor: OnceLock<Processor>,
    graph: OnceLock<Arc<Graph>>,
    device_queues: AtomicI32,
}

impl Runtime {
    /// Makes one that reads nothing more from the environment.
    pub fn new(settings: Settings) -> Arc<Runtime> {
        let reporter = Reporter::new(settings.reporting.clone());
        let (cores, memory_size, processor, graph, device_queues) = Default::default();
        Arc::new(Runtime {
            settings,
            reporter,
            cores,
            memory_size,
            processor,
            graph,
            device_queues,
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The kinds of fault that are checked. Ask before doing any work for a report.
    pub fn checks(&self) -> Kinds {
        self.settings.reporting.kinds
    }

    /// Sends a report to standard error and the report file, unless it is a repeat or its kind is
    /// off. Gives the text that is owed to the context's callback.
    pub fn report(&self, finding: &Finding) -> Option<String> {
        let text = self.reporter.deliver(&finding.report, || finding.stacks())?;
        if self.settings.stops {
            system::trap();
        }
        Some(text)
    }

    /// Notes that a launch of this kernel is checked.
    pub(crate) fn count_launch(&self, kernel: &str) {
        self.reporter.count_launch(kernel);
    }

    /// How many threads may run commands at once.
    pub(crate) fn cores(&self) -> usize {
        /// A thread's stack and its arena of `malloc` take a quarter of this.
        const ADDRESSES_PER_THREAD: u64 = 512 << 20;
        let usable = || {
            let affordable = (system::address_space() / ADDRESSES_PER_THREAD).max(1) as usize;
            system::usable_cores().min(affordable).min(Settings::THREAD_LIMIT)
        };
        *self.cores.get_or_init(|| self.settings.threads.unwrap_or_else(usable))
    }

    /// How many threads may compile at once. One more than the cores, so that a launch never waits
    /// for work in the background.
    pub(crate) fn compiler_threads(&self) -> usize {
        let affordable = system::address_space() / (4 * ferrocl_compile::STACK_SIZE as u64);
        (self.cores() + 1).min(affordable as usize).max(2)
    }

    /// Bytes of memory that the process may use.
    pub(crate) fn memory_size(&self) -> u64 {
        *self.memory_size.get_or_init(system::memory_size)
    }

    pub(crate) fn processor(&self) -> &Processor {
        self.processor.get_or_init(Processor::read)
    }

    pub(crate) fn graph(&self) -> &Arc<Graph> {
        self.graph.get_or_init(|| Arc::new(Graph::new(self.cores(), self.settings.seed)))
    }

    /// The graph, if anything has needed it yet.
    pub(crate) fn graph_so_far(&self) -> Option<&Graph> {
        self.graph.get().map(Arc::as_ref)
    }

    /// A new number for a queue on a device, so that no kernel takes another context's for its own.
    pub(crate) fn number_device_queue(&self) -> Result<i32> {
        let next = |last: i32| last.checked_add(1);
        let last = self.device_queues.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next);
        last.map(|last| last + 1).map_err(|_| Error::OutOfResources)
    }
}
