//! Checked mode's switches, and the way of a report to the application.

use std::io::{self, Write};
use std::sync::LazyLock;

use ferrocl_check::{Kinds, Report, Reporter};

use crate::Context;

static REPORTER: LazyLock<Reporter> = LazyLock::new(|| {
    let list = std::env::var_os("FERROCL_CHECK").unwrap_or_default();
    // A misspelt word must not let a faulty program pass unchecked.
    let kinds = list.to_string_lossy().parse().unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "ferrocl: FERROCL_CHECK is taken to be 1: {error}");
        Kinds::USUAL
    });
    // The host may change its directory later.
    let file = std::env::var_os("FERROCL_REPORT").and_then(|path| std::path::absolute(path).ok());
    Reporter::new(kinds, file)
});

/// The kinds of fault that are checked. Ask before doing any work for a report.
pub fn checks() -> Kinds {
    REPORTER.kinds()
}

/// Sends a report to standard error, the report file and the context's callback, unless it is a
/// repeat or its kind is off. The caller must hold no lock.
pub fn report(context: Option<&Context>, report: &Report) {
    if let (Some(text), Some(context)) = (write(report), context) {
        context.report(&text);
    }
}

/// Does the same but for the callback, and gives the text that is owed to that.
pub(crate) fn write(report: &Report) -> Option<String> {
    REPORTER.deliver(report)
}
