//! Folds repeated reports, and writes the rest to standard error and to the report file.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use crate::{Kind, Kinds, Report, Site, Stack, Suppression};

/// What is reported, and where.
#[derive(Clone, Debug, Default)]
pub struct Reporting {
    /// The kinds that are checked.
    pub kinds: Kinds,
    /// The reports that are dropped all the same.
    pub accepted: Vec<Suppression>,
    /// The file that reports are appended to.
    pub file: Option<PathBuf>,
    /// The file that gets the kernel's name for each checked launch.
    pub launch_log: Option<PathBuf>,
}

/// Where the reports of a process go.
pub struct Reporter {
    settings: Reporting,
    seen: Mutex<FxHashSet<Fold>>,
}

/// What a report shares with its repeats. A kernel's fault repeats if it is at the same places,
/// whatever the work-item and the offset; the host's, if it has the same words.
#[derive(PartialEq, Eq, Hash)]
struct Fold {
    kind: Kind,
    names: [Option<String>; 3],
    places: Vec<Place>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    file: String,
    line: u32,
    column: u32,
    /// Tells apart programs that were all built from strings.
    source: Option<String>,
}

impl Reporter {
    /// One that has seen no report.
    pub fn new(settings: Reporting) -> Reporter {
        Reporter { settings, seen: Mutex::default() }
    }

    /// Notes a launch. One that is missing from the log does not count as checked.
    pub fn count_launch(&self, kernel: &str) {
        if let Some(path) = &self.settings.launch_log {
            _ = append(path, &kernel.escape_debug().to_string());
        }
    }

    /// Writes a report out, unless it is a repeat, is accepted, or its kind is off. If it did, it gives the text,
    /// which the caller owes to the context's callback. Only then does it ask for the host's `stacks`.
    pub fn deliver(&self, report: &Report, stacks: impl FnOnce() -> Vec<Stack>) -> Option<String> {
        let seen = || self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let Reporting { kinds, accepted, file, .. } = &self.settings;
        let is_wanted = kinds.has(report.kind) && !accepted.iter().any(|it| it.accepts(report));
        if !is_wanted || !seen().insert(Fold::of(report)) {
            return None;
        }
        let report = Report { stacks: stacks(), ..report.clone() };
        let text = report.to_string();
        let mut lines = format!("{text}\n");
        if let Some(path) = file
            && let Err(error) = append(path, &report.to_json())
        {
            lines += &format!("ferrocl: cannot append to {}: {error}\n", path.display());
        }
        // If standard error is closed there is nowhere left to complain.
        _ = io::stderr().write_all(lines.as_bytes());
        Some(text)
    }
}

/// One write to a file that is open for appending is not mixed with those of other processes. The
/// file is not kept open, as the host may close descriptors that it does not know.
fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}

impl Fold {
    fn of(report: &Report) -> Fold {
        let place = |Site { file, line, column, source, .. }: &Site| Place {
            file: file.clone(),
            line: *line,
            column: *column,
            source: source.clone(),
        };
        // Either access of a race may be the one that comes first.
        let mut places: Vec<Place> = report.site.iter().chain(&report.other).map(place).collect();
        places.sort();
        let subject = match places.len() {
            0 => Some(report.message.clone()),
            1 => report.object.as_ref().and_then(|object| object.name.clone()),
            _ => None,
        };
        let names = [report.function.clone(), report.kernel.clone(), subject];
        Fold { kind: report.kind, names, places }
    }
}
