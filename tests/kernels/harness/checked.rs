//! Runs a test in checked mode, where it must give the same results and no report.

use std::sync::mpsc::{self, Receiver, Sender};

use ferrocl_check::{Argument, Kinds, Permit, Region, Report, Witness};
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
    let permit = Permit::ReadWrite;
    let arguments = args.iter().map(|arg| match *arg {
        Arg::Memory { address, size } => {
            Argument::Memory(address, Some(Region { start: address, size, permit }))
        }
        Arg::Image(image) => Argument::Image(image, permit),
        Arg::Local(size) => Argument::Local(size),
        Arg::Bytes(_) | Arg::Sampler(_) => Argument::Other,
    });
    let (sender, receiver) = mpsc::channel();
    let (arguments, witness) = (arguments.collect(), Box::new(Collector(sender)));
    (
        Watch { kinds, arguments, allocations: Vec::new(), is_open: false, witness },
        Reports(receiver),
    )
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
