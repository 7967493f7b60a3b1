//! Errors and warnings, and the build log that shows them.

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label, Severity};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::{self, Chars, Config};
use ferrocl_abi::features::Compiler;

use crate::policy::{Rule, Verdict};
use crate::source::{Pos, Sources};
use crate::warning::{Level, Switches, Warning};
use crate::{Options, limits, token};

/// The messages of one compilation.
#[derive(Clone)]
pub struct Diagnostics {
    messages: Vec<Message>,
    errors: usize,
    warnings: usize,
    /// Whose verdicts hold. There is none for source that has been accepted before.
    judge: Option<Compiler>,
    /// Those in force at the place that is being reported on.
    pub switches: Switches,
}

#[derive(Clone)]
struct Message {
    severity: Severity,
    pos: Pos,
    text: String,
    /// The warning that it is, or has been made an error from.
    warning: Option<Warning>,
    related: Option<(Pos, &'static str)>,
    notes: Vec<String>,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        let (judge, switches) = (options.judge(), options.switches);
        Diagnostics { messages: Vec::new(), errors: 0, warnings: 0, judge, switches }
    }

    pub fn error(&mut self, pos: Pos, text: impl Into<String>) {
        self.add(Message::error(pos, text.into()));
    }

    /// An error that also points at a second place.
    pub fn error_with(&mut self, pos: Pos, text: String, related: Pos, label: &'static str) {
        self.add(Message { related: Some((related, label)), ..Message::error(pos, text) });
    }

    pub fn warning(&mut self, warning: Warning, pos: Pos, text: impl Into<String>) {
        self.add_warning(warning, Message::error(pos, text.into()));
    }

    /// Gives the verdict on a program that breaks a rule.
    pub fn broken(&mut self, rule: Rule, pos: Pos, text: impl Into<String>) {
        self.broken_with(rule, pos, text.into(), Vec::new());
    }

    pub fn broken_with(&mut self, rule: Rule, pos: Pos, text: String, mut notes: Vec<String>) {
        notes.extend(rule.refusal().map(str::to_owned));
        let message = Message { notes, ..Message::error(pos, text) };
        match self.judge.map(|compiler| rule.verdict(compiler)) {
            None | Some(Verdict::Builds) => {}
            Some(Verdict::Warns) => self.add_warning(rule.warning(), message),
            Some(Verdict::Refuses) => self.add(message),
        }
    }

    /// Says that the program was built by breaking a rule, since it got the errors of `attempt`.
    pub fn broken_for(&mut self, rule: Rule, attempt: &Diagnostics, reason: &str) {
        if let Some(error) = attempt.messages.iter().find(|message| message.is_true_error()) {
            self.broken(rule, error.pos, format!("{reason}: {}", error.text));
        }
    }

    /// Whether there is an error that is not just a warning under `-Werror`.
    pub fn has_true_errors(&self) -> bool {
        self.is_full() || self.messages.iter().any(Message::is_true_error)
    }

    fn add_warning(&mut self, warning: Warning, message: Message) {
        let severity = match self.judge.map(|compiler| self.switches.level(warning, compiler)) {
            None | Some(Level::Ignored) => return,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
        };
        self.add(Message { severity, warning: Some(warning), ..message });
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
        if self.messages.iter().any(|m| m.pos == message.pos && m.text == message.text) {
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
    fn error(pos: Pos, text: String) -> Message {
        let (warning, related, notes) = Default::default();
        Message { severity: Severity::Error, pos, text, warning, related, notes }
    }

    fn is_true_error(&self) -> bool {
        self.severity == Severity::Error && self.warning.is_none()
    }

    fn render(&self, sources: &Sources, log: &mut String) {
        let mut excerpts = Excerpts(vec![Excerpt::new(sources, self.pos)]);
        let first = &excerpts.0[0];
        let mut primary = Label::primary(0, first.token.clone());
        if self.pos.is_expanded() {
            primary = primary.with_message("in the expansion of this macro");
        }

        let promoted = if self.severity == Severity::Error { "-Werror," } else { "" };
        let switch = self.warning.map(|warning| format!(" [{promoted}-W{}]", warning.name()));
        let mut diagnostic = Diagnostic::new(self.severity)
            .with_message(format!("{}{}", self.text, switch.unwrap_or_default()))
            .with_label(primary)
            .with_notes(self.notes.clone());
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
