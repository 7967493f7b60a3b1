//! Folds repeated reports, and writes the rest to standard error and to the report file.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use crate::{Kind, Kinds, Report, Site};

/// Where the reports of a process go.
pub struct Reporter {
    kinds: Kinds,
    file: Option<PathBuf>,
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
    /// Delivers reports of these kinds, and appends them to `file` too.
    pub fn new(kinds: Kinds, file: Option<PathBuf>) -> Reporter {
        Reporter { kinds, file, seen: Mutex::default() }
    }

    /// The kinds that it delivers.
    pub fn kinds(&self) -> Kinds {
        self.kinds
    }

    /// Writes a report out, unless it is a repeat or its kind is off. If it did, it gives the text,
    /// which the caller owes to the context's callback.
    pub fn deliver(&self, report: &Report) -> Option<String> {
        let seen = || self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.kinds.has(report.kind) || !seen().insert(Fold::of(report)) {
            return None;
        }
        let text = report.to_string();
        let mut lines = format!("{text}\n");
        if let Some(path) = &self.file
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
