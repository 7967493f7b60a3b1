//! Runs a test in checked mode, where it must give the same results and no report.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use ferrocl_check::{Kinds, Report, Witness};
use ferrocl_compile::{Arg, Watch};

/// The names of the configurations that have checks. Accesses take another path without shadows.
pub(super) const ALL_KINDS: &str = "checked";
pub(super) const BOUNDS: &str = "checked bounds";

/// Opens a line that names a kind of fault that the test commits on purpose.
const EXEMPTION: &str = "// unchecked: ";

/// What a configuration checks in a test.
pub(super) fn kinds(configuration: &str, source: &[u8]) -> Result<Kinds, String> {
    let list = match configuration {
        ALL_KINDS => "1",
        BOUNDS => "-race,-unwritten",
        _ => return Ok(Kinds::NONE),
    };
    let source = String::from_utf8_lossy(source);
    let exempt = source.lines().filter_map(|line| line.strip_prefix(EXEMPTION));
    let list = exempt.fold(list.to_owned(), |list, kind| format!("{list},-{kind}"));
    list.parse().map_err(|error| format!("{error}"))
}

/// What a launch has reported.
pub(super) struct Reports(Receiver<String>);

pub(super) fn watch(kinds: Kinds, args: &[Arg]) -> (Watch, Reports) {
    let (sender, receiver) = mpsc::channel();
    (Watch::of(kinds, args, Arc::new(Collector(sender))), Reports(receiver))
}

impl Reports {
    pub(super) fn expect_none(self) -> Result<(), String> {
        let all: Vec<String> = self.0.try_iter().collect();
        if all.is_empty() { Ok(()) } else { Err(all.join("\n")) }
    }
}

struct Collector(Sender<String>);

impl Witness for Collector {
    fn source_line(&self, _file: u16, _line: u32) -> Option<String> {
        None
    }

    fn report(&self, report: &Report) {
        self.0.send(report.to_string()).expect("the launch ends before its reports are read");
    }

    fn finish(&self) {}
}
