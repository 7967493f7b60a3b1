//! Reports syntax errors, and repairs the tokens so that parsing can start again.
//!
//! A repair adds a missing semicolon, or replaces the broken statement by an empty one. lalrpop's
//! own recovery is not used: it takes time quadratic in the depth of an `else if` ladder.

use std::collections::BTreeMap;
use std::ops::Range;

use super::ast::At;
use super::feed::{Feed, Terminal};
use crate::diagnostic::Diagnostics;
use crate::token::{self, Kind};

/// Runs of tokens, perhaps empty, that each stand for one semicolon.
#[derive(Default)]
pub struct Repairs(BTreeMap<At, At>);

impl Repairs {
    /// The end of the run that starts here.
    pub fn at(&self, start: At) -> Option<At> {
        self.0.get(&start).copied()
    }

    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(&start, &end)| start as usize..end as usize)
    }
}

/// A token that the parser cannot take.
pub struct Unexpected {
    pub at: At,
    /// The terminal, unless the file ends here.
    pub found: Option<Terminal>,
    /// The terminals that it could take, as the grammar spells them.
    pub expected: Vec<String>,
}

impl Unexpected {
    fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == terminal)
    }
}

impl Feed<'_, '_> {
    /// Deals with an error in the file's declaration that starts at `start`.
    pub fn recover(&mut self, start: At, error: &Unexpected, diagnostics: &mut Diagnostics) {
        let token = self.tokens[error.at as usize];
        if self.repairs.at(error.at).is_some() {
            // The repair did not help. The error has been reported, so give up the declaration.
            let run = self.statement(start, error.at, true);
            self.repairs.0.insert(run.start, run.end);
        } else if error.expects(";")
            && !error.expects("BASIC")
            && !matches!(error.found, Some(Terminal::Invalid | Terminal::Instructions))
            && (token.first || token.kind == Kind::CloseBrace)
        {
            let before = self.tokens[error.at as usize - 1];
            diagnostics.error(before.pos, "expected `;` after this");
            self.repairs.0.insert(error.at, error.at);
        } else {
            let mut pos = token.pos;
            let text = match error.found {
                Some(Terminal::Invalid) => {
                    token::describe_invalid(self.symbols.bytes(token.symbol))
                }
                Some(Terminal::Instructions) if self.options.is_nvidia() => {
                    "inline PTX is not emulated; `#ifdef __FERROCL__` can choose plain code"
                        .to_owned()
                }
                Some(Terminal::Instructions) => "inline assembly is not supported".to_owned(),
                _ => match self.misused_word(error) {
                    Some((at, text)) => {
                        pos = self.tokens[at].pos;
                        format!("{text} `{}`", self.symbols.text(self.tokens[at].symbol))
                    }
                    None => self.describe(error),
                },
            };
            diagnostics.error(pos, text);
            let run = self.statement(start, error.at, error.found.is_none());
            self.repairs.0.insert(run.start, run.end);
        }
    }

    /// The word that is the true cause, if there is one, and what to say before it.
    fn misused_word(&mut self, error: &Unexpected) -> Option<(usize, &'static str)> {
        let before = (error.at as usize).saturating_sub(1);
        match (self.terminal(self.tokens[before]), error.found?) {
            (Terminal::Modifier(_), Terminal::Assign | Terminal::Comma) => {
                Some((before, "a name cannot be the keyword"))
            }
            _ => Some((self.undeclared_type(error)?, "unknown type")),
        }
    }

    /// Finds the name in `name *x` at the start of a declaration, or in `(name *)`.
    fn undeclared_type(&self, error: &Unexpected) -> Option<usize> {
        let at = error.at as usize;
        if error.found == Some(Terminal::IsVariable) {
            return Some(at);
        }
        let [open, name, star, close] = self.tokens.get(at.checked_sub(3)?..=at)? else {
            return None;
        };
        let is_cast = [open.kind, name.kind, close.kind]
            == [Kind::OpenParen, Kind::Name, Kind::CloseParen]
            && self.symbols.bytes(star.symbol) == b"*";
        (is_cast && self.actions.is_type(name.symbol).is_none()).then_some(at - 2)
    }

    fn describe(&self, error: &Unexpected) -> String {
        let closers = [";", ")", "]", "}", ":"].into_iter().filter(|closer| error.expects(closer));
        let closers: Vec<String> = closers.map(|closer| format!("`{closer}`")).collect();
        let expected = if error.expects("BASIC")
            && error.expects(";")
            && !error.expects("if")
            && !error.expects("(")
        {
            "a declaration".to_owned()
        } else if error.found.is_none() && error.expects("}") {
            "`}`".to_owned()
        } else if error.expects("if") {
            "a statement".to_owned()
        } else if error.expects("NUMBER") || error.found == Some(Terminal::IsType) {
            "an expression".to_owned()
        } else if error.expects("NAME") && !error.expects("BASIC") {
            "a name".to_owned()
        } else if !closers.is_empty() {
            closers.join(" or ")
        } else if error.expects("BASIC") {
            "a declaration".to_owned()
        } else {
            error.expected.join(" or ").replace('"', "`")
        };
        let spelling = self.symbols.text(self.tokens[error.at as usize].symbol);
        match error.found {
            None => format!("expected {expected}, found the end of the file"),
            Some(Terminal::IsType) => format!("expected {expected}, found the type `{spelling}`"),
            Some(Terminal::Modifier(_) | Terminal::Basic(_)) => {
                format!("expected {expected}, found the keyword `{spelling}`")
            }
            Some(_) => format!("expected {expected}, found `{spelling}`"),
        }
    }

    /// The innermost statement around the token `error`, or if `whole` the outermost.
    fn statement(&mut self, from: At, error: At, whole: bool) -> Range<At> {
        /// A pair of braces, and the statement in them that is being read.
        #[derive(Clone, Copy)]
        struct Level {
            start: At,
            parens: usize,
            in_for: bool,
            is_initialiser: bool,
        }
        let fresh = |start| Level { start, parens: 0, in_for: false, is_initialiser: false };
        let (mut level, mut outer) = (fresh(from), Vec::<Level>::new());
        // Once the error is passed: how many braces are around its statement.
        let mut depth = None;
        let mut previous = Terminal::Semicolon;
        for at in from..self.tokens.len() as At - 1 {
            if at == error {
                let levels = outer.iter().chain([&level]).take_while(|level| !level.is_initialiser);
                depth = Some(if whole { 0 } else { levels.count() - 1 });
            }
            let terminal = self.terminal(self.tokens[at as usize]);
            let mut ends = false;
            match terminal {
                Terminal::For => level.in_for = true,
                Terminal::OpenParen => level.parens += 1,
                Terminal::CloseParen => level.parens = level.parens.saturating_sub(1),
                Terminal::Semicolon => {
                    ends = !(level.is_initialiser || (level.in_for && level.parens > 0));
                }
                Terminal::OpenBrace => {
                    let is_initialiser = level.is_initialiser || previous == Terminal::Assign;
                    outer.push(level);
                    level = Level { is_initialiser, ..fresh(at + 1) };
                }
                Terminal::CloseBrace if depth == Some(outer.len()) => {
                    return level.start..if outer.is_empty() { at + 1 } else { at };
                }
                Terminal::CloseBrace => {
                    ends = !level.is_initialiser;
                    level = outer.pop().unwrap_or(level);
                    let next = self.tokens[at as usize + 1];
                    ends &= next.first || next.kind == Kind::CloseBrace;
                }
                _ => {}
            }
            if ends && depth == Some(outer.len()) {
                if self.terminal(self.tokens[at as usize + 1]) != Terminal::Else {
                    return level.start..at + 1;
                }
            } else if ends && !(whole && outer.is_empty()) {
                level = fresh(at + 1);
            }
            previous = terminal;
        }
        from..self.tokens.len() as At - 1
    }
}
