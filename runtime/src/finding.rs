//! Reports, with the host's calls that have led to them.

use std::sync::Arc;

use ferrocl_check::{Report, Stack};

use crate::system;

/// The calls that a thread was in. They get their names only if they are reported.
#[derive(Clone)]
pub struct Trace(Arc<[usize]>);

impl Trace {
    /// Those of this thread.
    #[cold]
    pub fn here() -> Trace {
        Trace(system::return_addresses().into())
    }

    /// Whether the two were taken at once, and so stand for one object.
    pub(crate) fn is(&self, other: &Trace) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A report that is yet to be made.
pub struct Finding {
    pub(crate) report: Report,
    traces: Vec<(&'static str, Trace)>,
}

impl Finding {
    /// A report about the call that this thread is in.
    pub fn of_call(report: Report) -> Finding {
        Finding::from(report).with("called", Some(&Trace::here()))
    }

    /// Adds where something was done, if that is known. `action` is a word such as "made".
    #[must_use]
    pub fn with(mut self, action: &'static str, trace: Option<&Trace>) -> Finding {
        self.traces.extend(trace.map(|trace| (action, trace.clone())));
        self
    }

    /// It may have to read much of the program's debug information.
    pub(crate) fn stacks(&self) -> Vec<Stack> {
        let stacks = self.traces.iter().map(|(action, Trace(addresses))| Stack {
            action: (*action).to_owned(),
            calls: system::calls_of_host(addresses),
        });
        stacks.filter(|stack| !stack.calls.is_empty()).collect()
    }
}

impl From<Report> for Finding {
    fn from(report: Report) -> Finding {
        Finding { report, traces: Vec::new() }
    }
}
