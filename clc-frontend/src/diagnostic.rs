//! Errors and warnings, and the build log that shows them.

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label, Severity};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::{self, Chars, Config};

use crate::source::{Pos, Sources};
use crate::{Options, limits, token};

/// The messages of one compilation.
#[derive(Clone)]
pub struct Diagnostics {
    messages: Vec<Message>,
    errors: usize,
    warnings: usize,
    /// What becomes of a warning.
    warning: Option<Severity>,
}

#[derive(Clone)]
struct Message {
    severity: Severity,
    pos: Pos,
    text: String,
    related: Option<(Pos, &'static str)>,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        let severity =
            if options.warnings_are_errors { Severity::Error } else { Severity::Warning };
        let warning = (!options.no_warnings).then_some(severity);
        Diagnostics { messages: Vec::new(), errors: 0, warnings: 0, warning }
    }

    pub fn error(&mut self, pos: Pos, text: impl Into<String>) {
        self.add(Message { severity: Severity::Error, pos, text: text.into(), related: None });
    }

    /// An error that also points at a second place.
    pub fn error_with(&mut self, pos: Pos, text: String, related: Pos, label: &'static str) {
        self.add(Message { severity: Severity::Error, pos, text, related: Some((related, label)) });
    }

    pub fn warning(&mut self, pos: Pos, text: impl Into<String>) {
        if let Some(severity) = self.warning {
            self.add(Message { severity, pos, text: text.into(), related: None });
        }
    }

    /// Adds the first error of another attempt as a note, after `reason`.
    pub fn note_of(&mut self, attempt: &Diagnostics, reason: &str) {
        let error = attempt.messages.iter().find(|message| message.severity == Severity::Error);
        if let Some(error) = error.filter(|_| self.warning.is_some()) {
            let text = format!("{reason}: {}", error.text);
            self.messages.push(Message { severity: Severity::Note, text, ..*error });
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would not be shown.
    pub fn is_full(&self) -> bool {
        self.errors > limits::MESSAGES
    }

    fn add(&mut self, mut message: Message) {
        message.text = shorten(&message.text);
        if self.messages.last().is_some_and(|m| m.pos == message.pos && m.text == message.text) {
            return;
        }
        let is_error = message.severity == Severity::Error;
        let count = if is_error { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= limits::MESSAGES {
            self.messages.push(message);
        }
    }

    /// The build log.
    pub fn render(&self, sources: &Sources) -> String {
        let mut log = String::new();
        for message in &self.messages {
            message.render(sources, &mut log);
        }
        if self.warnings > limits::MESSAGES {
            log += "note: further warnings are not shown\n";
        }
        if self.is_full() {
            log += "note: further errors are not shown\n";
        }
        log
    }
}

impl Message {
    fn render(&self, sources: &Sources, log: &mut String) {
        let mut excerpts = Excerpts(vec![Excerpt::new(sources, self.pos)]);
        let first = &excerpts.0[0];
        let mut primary = Label::primary(0, first.token.clone());
        if self.pos.is_expanded() {
            primary = primary.with_message("in the expansion of this macro");
        }

        let mut diagnostic =
            Diagnostic::new(self.severity).with_message(&self.text).with_label(primary);
        if let Some((pos, label)) = self.related {
            let excerpt = Excerpt::new(sources, pos);
            let secondary = Label::secondary(1, excerpt.token.clone()).with_message(label);
            diagnostic = diagnostic.with_label(secondary);
            excerpts.0.push(excerpt);
        }
        let config = Config { chars: Chars::ascii(), ..Config::default() };
        if term::emit_to_string(log, &config, &excerpts, &diagnostic).is_err() {
            *log += &self.text;
        }
    }
}

/// Messages quote names and types, which a generated program can make endless.
fn shorten(text: &str) -> String {
    match text.char_indices().nth(1000) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// One line of source, or of a very long line the part around a token, as a file of its own.
struct Excerpt<'a> {
    name: &'a str,
    number: usize,
    column: usize,
    text: String,
    token: Range<usize>,
}

impl<'a> Excerpt<'a> {
    const MARGIN: usize = 120;

    fn new(sources: &'a Sources, pos: Pos) -> Self {
        let line = sources.line(pos);
        let bytes = sources.text(&line);
        let (before, rest) = bytes.split_at((pos.offset() - line.range.start).min(bytes.len()));
        let (token, after) = rest.split_at(token::scan(rest).1.min(Self::MARGIN));
        let mut text = String::from(if before.len() > Self::MARGIN { "..." } else { "" });
        text += &String::from_utf8_lossy(&before[before.len().saturating_sub(Self::MARGIN)..]);
        let start = text.len();
        text += &String::from_utf8_lossy(token);
        let token = start..text.len();
        text += &String::from_utf8_lossy(&after[..after.len().min(Self::MARGIN)]);
        if after.len() > Self::MARGIN {
            text += "...";
        }
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        let name = &sources.names()[line.name];
        Excerpt { name, number: line.number as usize, column, text, token }
    }
}

struct Excerpts<'a>(Vec<Excerpt<'a>>);

impl<'a> Files<'a> for Excerpts<'a> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(self.0[id].name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].text)
    }

    fn line_index(&'a self, _: usize, _: usize) -> Result<usize, Error> {
        Ok(0)
    }

    fn line_number(&'a self, id: usize, _: usize) -> Result<usize, Error> {
        // `#line 0` is accepted, but the renderer counts from 1.
        Ok(self.0[id].number.max(1))
    }

    fn column_number(&'a self, id: usize, _: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].column)
    }

    fn line_range(&'a self, id: usize, line: usize) -> Result<Range<usize>, Error> {
        match line {
            0 => Ok(0..self.0[id].text.len()),
            given => Err(Error::LineTooLarge { given, max: 0 }),
        }
    }
}
