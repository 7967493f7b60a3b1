//! Checked mode's report of what the application still holds, or has not waited for, when the process
//! ends.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::{panic, process};

use ferrocl_runtime::{Driver, Finding, Kernel, Kind, Memory, Report, Trace};

use crate::{handle, misuse};

/// Objects of one type are told apart in up to this many reports.
const REPORT_LIMIT: usize = 8;

/// The process whose objects are watched. A forked child is not to blame for those it inherits.
static WATCHED: OnceLock<u32> = OnceLock::new();

/// The library's own destructor. Unlike a handler given to `atexit`, it runs after the destructors
/// of the program's static objects, which often are what releases a context.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XPU"))]
static AT_EXIT: extern "C" fn() = at_exit;

/// Has the leaks reported when the process ends.
pub fn watch() {
    WATCHED.get_or_init(process::id);
}

#[inline]
pub fn are_watched() -> bool {
    WATCHED.get().is_some()
}

extern "C" fn at_exit() {
    if WATCHED.get().is_some_and(|&watched| watched == process::id()) {
        _ = panic::catch_unwind(report_leaks);
    }
}

/// No callback is told, as the application's data is gone by now.
fn report_leaks() {
    let (runtime, mut seen) = (Driver::get().runtime(), BTreeSet::new());
    let mut counts: BTreeMap<&str, BTreeMap<String, (usize, Option<Trace>)>> = BTreeMap::new();
    for live in handle::live_objects() {
        let context = misuse::context_of(&live.object);
        if let Some(context) = context.filter(|context| seen.insert(Arc::as_ptr(context))) {
            context.last_findings().for_each(|finding| _ = runtime.report(&finding));
        }
        if live.is_held {
            let details = counts.entry(live.c_name).or_default();
            details.entry(detail(&*live.object)).or_insert((0, live.made)).0 += 1;
        }
    }
    for (c_name, details) in counts {
        let mut details = details.into_iter();
        let mut lines: Vec<_> = details.by_ref().take(REPORT_LIMIT).collect();
        let others = details.map(|(_, (count, _))| count).sum();
        lines.push((" (of other kinds)".to_owned(), (others, None)));
        for (detail, (count, made)) in lines.into_iter().filter(|(_, (count, _))| *count > 0) {
            let verb = if count == 1 { "was" } else { "were" };
            let message = format!("{count} `{c_name}`{detail} {verb} never released");
            let finding = Finding::from(Report::new(Kind::Leak, message));
            runtime.report(&finding.with("made", made.as_ref()));
        }
    }
}

/// What helps to find where an object was made.
fn detail(object: &dyn Any) -> String {
    let of_memory = |memory: &Memory| match (memory.image(), memory.pipe()) {
        (Ok(image), _) => format!(" (image of {:?} pixels)", image.extent),
        (_, Ok(pipe)) => format!(" (pipe of {} packets)", pipe.max_packets),
        _ => format!(" (buffer of {} bytes)", memory.size()),
    };
    let of_kernel = |kernel: &Kernel| format!(" (`{}`)", kernel.name());
    (object.downcast_ref().map(of_memory))
        .or_else(|| object.downcast_ref().map(of_kernel))
        .unwrap_or_default()
}
