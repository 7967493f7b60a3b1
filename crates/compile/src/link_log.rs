//! Link errors as the build log shows them.

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term::{self, Chars, Config};
use ferrocl_ir::link::{LinkError, Place};

const MAX_ERRORS: usize = 20;

/// A longer line is not quoted.
const MAX_LINE_LENGTH: usize = 400;

/// The text of a file, for quoting the lines of errors.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

pub(crate) fn render(errors: &[LinkError], source: Option<Source>) -> String {
    let file =
        source.map(|source| SimpleFile::new(source.name, String::from_utf8_lossy(source.text)));
    let config = Config { chars: Chars::ascii(), ..Config::default() };
    let quoted = |error: &LinkError| {
        let file = file.as_ref()?;
        let label = Label::primary((), span(file, error.place.as_ref()?, &error.symbol)?);
        let diagnostic = Diagnostic::error().with_message(error).with_label(label);
        term::emit_into_string(&config, file, &diagnostic).ok()
    };
    let plain = |error: &LinkError| match &error.place {
        Some(at) => format!("error: {error}\n  --> {}:{}:{}\n\n", at.file, at.line, at.column),
        None => format!("error: {error}\n\n"),
    };
    errors
        .iter()
        .take(MAX_ERRORS)
        .map(|error| quoted(error).unwrap_or_else(|| plain(error)))
        .collect()
}

/// Where the symbol stands on the line. It is not there if a macro or `#line` is in the way.
fn span(
    file: &SimpleFile<&str, impl AsRef<str>>,
    place: &Place,
    symbol: &str,
) -> Option<Range<usize>> {
    let line = file.line_range((), (place.line as usize).checked_sub(1)?).ok()?;
    let shown = place.file == *file.name() && line.len() <= MAX_LINE_LENGTH;
    let starts = file.source().as_ref()[line.clone()].match_indices(symbol).map(|(at, _)| at);
    let start = starts.min_by_key(|at| (at + 1).abs_diff(place.column.into())).filter(|_| shown)?;
    Some(line.start + start..line.start + start + symbol.len())
}
