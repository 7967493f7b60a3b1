//! Preprocessed tokens to a syntax tree.

mod actions;
pub mod ast;
mod feed;
mod pragma;
mod recover;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused, reason = "generated")]
    grammar,
    "/syntax/grammar.rs"
);

use bumpalo::Bump;
use lalrpop_util::ParseError;
use rustc_hash::FxHashSet;

use crate::diagnostic::Diagnostics;
use crate::symbol::{Symbol, Symbols};
use crate::token::Token;
use crate::{Options, limits};
use actions::Actions;
use ast::{At, Stmt};
use feed::Feed;
pub use pragma::{Placed, Pragmas};
use recover::Unexpected;

/// A parsed file.
pub struct Unit<'a> {
    pub declarations: Vec<&'a Stmt<'a>>,
    /// The names in statements that were dropped for a syntax error. They may have been declared
    /// there, so finding them undeclared is no news.
    pub lost: FxHashSet<Symbol>,
}

/// Parses tokens that have no pragmas among them. Gives up if there are too many errors.
pub fn parse<'a>(
    arena: &'a Bump,
    tokens: &[Token],
    symbols: &Symbols<'a>,
    pragmas: &Pragmas,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Unit<'a>> {
    let actions = Actions::new(arena);
    let mut feed = Feed::new(tokens, symbols, &actions, options);
    let end = tokens.len() as At - 1;
    let mut reread = 0;
    while let Err(error) = grammar::UnitParser::new().parse(&actions, &mut feed) {
        let (at, found, expected) = match error {
            ParseError::UnrecognizedToken { token, expected } => (token.0, Some(token.1), expected),
            ParseError::UnrecognizedEof { expected, .. } => (end, None, expected),
            ParseError::ExtraToken { token } => (token.0, Some(token.1), Vec::new()),
            ParseError::InvalidToken { location } => (location, None, Vec::new()),
        };
        let start = actions.resume.get();
        feed.recover(start, &Unexpected { at, found, expected }, diagnostics);
        reread += 100 + (at - start) as usize;
        if diagnostics.is_full() || reread > limits::REPARSED_TOKENS {
            return None;
        }
        actions.leave_scope(start);
        feed.restart(start);
    }
    for (rule, at, text) in actions.broken.take() {
        diagnostics.switches = pragmas.switches(at);
        diagnostics.broken(rule, tokens[at as usize].pos, text);
    }
    let lost = feed.repairs.runs().flat_map(|run| &tokens[run]).map(|token| token.symbol).collect();
    Some(Unit { declarations: actions.unit.take(), lost })
}
