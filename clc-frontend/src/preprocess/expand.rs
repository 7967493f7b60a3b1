//! Macro expansion (C99 6.10.3).

use std::ops::Range;

use smallvec::SmallVec;

use super::define::{Computed, Macro};
use super::{Outcome, Preprocessor};
use crate::source::Pos;
use crate::token::{self, Kind, Token};
use crate::{limits, literal, sema};

/// The arguments of one macro call.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    ranges: SmallVec<[Range<usize>; 8]>,
}

impl<'a> Preprocessor<'a, '_> {
    /// Expands tokens up to the next [`Kind::End`].
    pub(super) fn expand_into(&mut self, output: &mut Vec<Token>) -> Outcome {
        let mut spaced = false;
        loop {
            let mut token = self.next()?;
            token.spaced |= std::mem::take(&mut spaced);
            match token.kind {
                Kind::End => return Ok(()),
                Kind::Name if !token.frozen && !self.verbatim => {
                    if self.in_condition && self.symbols.bytes(token.symbol) == b"defined" {
                        token = self.defined(token)?;
                    } else if let Some(definition) = self.definition(token.symbol)
                        && self.expand(token, definition)?
                    {
                        spaced = token.spaced;
                        continue;
                    }
                }
                _ => {}
            }
            // A very long token costs every later stage more.
            self.spend(self.symbols.bytes(token.symbol).len() / 8, token.pos)?;
            output.push(token);
            self.check_length(output)?;
        }
    }

    /// Expands some tokens with no regard for what follows them.
    pub(super) fn expand_alone(&mut self, tokens: &[Token], output: &mut Vec<Token>) -> Outcome {
        let Some(&first) = tokens.first() else { return Ok(()) };
        if self.argument_depth >= limits::MACRO_DEPTH {
            let limit = limits::MACRO_DEPTH;
            return self.stop(first.pos, format!("macro calls are nested over {limit} deep"));
        }
        self.spend(tokens.len(), first.pos)?;
        self.pending.push(Token { kind: Kind::End, ..first });
        self.pending.extend(tokens.iter().rev());
        self.argument_depth += 1;
        self.expand_into(output)?;
        self.argument_depth -= 1;
        self.pending.pop();
        Ok(())
    }

    /// Replaces a use of a macro. Returns false if it needs arguments and has none.
    fn expand(&mut self, name: Token, definition: &'a Macro<'a>) -> Outcome<bool> {
        if let Some(computed) = definition.computed {
            return self.compute(name, computed);
        }
        let mut arguments = Arguments::default();
        if let Some(count) = definition.params {
            if self.peek() != Kind::OpenParen {
                return Ok(false);
            }
            arguments =
                self.arguments(name, if definition.variadic { count } else { usize::MAX })?;
            if count == 0 && arguments.tokens.is_empty() {
                arguments.ranges.pop();
            } else if definition.variadic && arguments.ranges.len() + 1 == count {
                arguments.ranges.push(0..0);
            }
            if arguments.ranges.len() != count {
                let (text, given) = (self.symbols.text(name.symbol), arguments.ranges.len());
                let text =
                    format!("macro `{text}` takes {count} argument(s), but is given {given}");
                self.diagnostics.error(name.pos, text);
                return Ok(true);
            }
        }
        // The body is built on top of the pending stack, where expanding an argument leaves it be.
        self.pending.push(Token { kind: Kind::EndOfMacro, ..name });
        let start = self.pending.len();
        self.substitute(definition, &arguments, name.pos.expanded())?;
        self.pending[start..].reverse();
        self.macros.slot(name.symbol).disabled = true;
        self.spend(4 + definition.body.len(), name.pos)?;
        Ok(true)
    }

    /// Reads `(...)`, split at its commas into at most `most` arguments.
    fn arguments(&mut self, name: Token, most: usize) -> Outcome<Arguments> {
        let mut arguments = Arguments::default();
        let (mut depth, mut start) = (0, 0);
        self.next()?;
        loop {
            let token = self.next()?;
            let end = arguments.tokens.len();
            match token.kind {
                Kind::End => return self.stop(name.pos, "the arguments of this macro have no `)`"),
                Kind::CloseParen if depth == 0 => {
                    arguments.ranges.push(start..end);
                    self.spend(end + arguments.ranges.len(), name.pos)?;
                    return Ok(arguments);
                }
                Kind::Comma if depth == 0 && arguments.ranges.len() + 1 < most => {
                    arguments.ranges.push(start..end);
                    start = end;
                    continue;
                }
                Kind::OpenParen => depth += 1,
                Kind::CloseParen => depth -= 1,
                _ => {}
            }
            arguments.tokens.push(token);
        }
    }

    /// Appends the body, with its parameters replaced, to the pending stack in reading order.
    fn substitute(&mut self, definition: &Macro<'a>, arguments: &Arguments, pos: Pos) -> Outcome {
        let mut expanded = Vec::new();
        let mut expansions: SmallVec<[Option<Range<usize>>; 8]> =
            SmallVec::from_elem(None, arguments.ranges.len());
        let mut has_rest = false;
        if definition.variadic && definition.body.iter().any(|piece| piece.optional) {
            let rest = arguments.ranges.len() - 1;
            self.expand_alone(&arguments.tokens[arguments.ranges[rest].clone()], &mut expanded)?;
            expansions[rest] = Some(0..expanded.len());
            has_rest = !expanded.is_empty();
        }
        // Whether `##` came before this piece, and whether its left side has any token.
        let (mut pasting, mut has_left) = (false, false);
        for piece in definition.body {
            let mut single = [Token { pos, ..piece.token }];
            let mut tokens = &single[..];
            if piece.optional && !has_rest {
                tokens = &[];
            } else if let Some(param) = piece.param {
                let written = &arguments.tokens[arguments.ranges[param].clone()];
                if piece.stringify {
                    single = [self.stringify(written, pos)?];
                    tokens = &single;
                } else if pasting || piece.paste || !self.may_expand(written) {
                    tokens = written;
                } else {
                    if expansions[param].is_none() {
                        let start = expanded.len();
                        self.expand_alone(written, &mut expanded)?;
                        expansions[param] = Some(start..expanded.len());
                    }
                    tokens = &expanded[expansions[param].clone().unwrap_or_default()];
                }
                self.spend(written.len() + tokens.len(), pos)?;
            }
            let is_empty = tokens.is_empty();
            let mut spaced = Some(piece.token.spaced);
            if let Some(left) = self.pending.pop_if(|_| pasting && has_left) {
                let is_rest =
                    definition.variadic && piece.param == Some(arguments.ranges.len() - 1);
                match tokens {
                    // GNU C: `, ## __VA_ARGS__` drops the comma if there are no arguments.
                    [] if is_rest && left.kind == Kind::Comma => has_left = false,
                    [right, rest @ ..] if !(is_rest && left.kind == Kind::Comma) => {
                        let pasted = self.paste(left, *right, pos)?;
                        self.pending.push(pasted);
                        tokens = rest;
                    }
                    _ => self.pending.push(left),
                }
                spaced = None;
            }
            if let [first, rest @ ..] = tokens {
                self.pending.push(Token { spaced: spaced.unwrap_or(first.spaced), ..*first });
                self.pending.extend_from_slice(rest);
            }
            has_left = !is_empty || (pasting && has_left);
            pasting = piece.paste;
        }
        Ok(())
    }

    fn may_expand(&mut self, tokens: &[Token]) -> bool {
        tokens.iter().any(|t| t.kind == Kind::Name && self.definition(t.symbol).is_some())
    }

    fn paste(&mut self, left: Token, right: Token, pos: Pos) -> Outcome<Token> {
        let text = [self.symbols.bytes(left.symbol), self.symbols.bytes(right.symbol)].concat();
        self.spend(text.len(), pos)?;
        match token::scan(&text) {
            (kind, length)
                if length == text.len() && !matches!(kind, Kind::Space | Kind::BlockComment) =>
            {
                Ok(Token { spaced: left.spaced, ..self.make(kind, &text, pos) })
            }
            _ => {
                let text = String::from_utf8_lossy(&text);
                self.diagnostics.error(pos, format!("pasting makes `{text}`, which is no token"));
                Ok(left)
            }
        }
    }

    fn stringify(&mut self, tokens: &[Token], pos: Pos) -> Outcome<Token> {
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            if token.spaced && index > 0 {
                text.push(b' ');
            }
            let spelling = self.symbols.bytes(token.symbol);
            self.spend(spelling.len(), pos)?;
            for &byte in spelling {
                let is_literal = matches!(token.kind, Kind::String | Kind::Char);
                if byte == b'"' || (byte == b'\\' && is_literal) {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        text.push(b'"');
        if token::scan(&text) != (Kind::String, text.len()) {
            self.diagnostics.error(pos, "`#` makes an invalid string here");
            text = b"\"\"".to_vec();
        }
        Ok(self.make(Kind::String, &text, pos))
    }

    /// `defined X` or `defined(X)`, as 0 or 1.
    fn defined(&mut self, operator: Token) -> Outcome<Token> {
        let parenthesised = self.peek() == Kind::OpenParen;
        if parenthesised {
            self.next()?;
        }
        let name = self.next()?;
        if name.kind != Kind::Name || (parenthesised && self.next()?.kind != Kind::CloseParen) {
            self.diagnostics.error(operator.pos, "`defined` needs the name of one macro");
        }
        let value = u8::from(self.definition(name.symbol).is_some());
        Ok(self.make(Kind::Number, &[b'0' + value], operator.pos))
    }

    fn compute(&mut self, name: Token, computed: Computed) -> Outcome<bool> {
        let pos = name.pos.expanded();
        let number = match computed {
            Computed::File => {
                let file = &self.sources.names()[self.sources.line(pos).name];
                let token = self.make(Kind::String, &literal::quote(file.as_bytes()), pos);
                self.pending.push(token);
                return Ok(true);
            }
            Computed::Line => self.sources.line(pos).number,
            Computed::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            _ if self.peek() != Kind::OpenParen => return Ok(false),
            _ => {
                let operand = self.arguments(name, 1)?.tokens;
                let word = operand.first().map_or("", |word| self.symbols.text(word.symbol));
                u32::from(match computed {
                    Computed::Pragma => return self.pragma_operator(&operand, pos).map(|()| true),
                    Computed::HasInclude => self.has_include(&operand, pos)?,
                    Computed::HasAttribute => sema::knows_attribute(word),
                    Computed::HasBuiltin => sema::knows_extension(word, self.options),
                    _ => false,
                })
            }
        };
        let token = self.make(Kind::Number, number.to_string().as_bytes(), pos);
        self.pending.push(token);
        Ok(true)
    }

    fn pragma_operator(&mut self, operand: &[Token], pos: Pos) -> Outcome {
        let mut expanded = Vec::new();
        self.expand_alone(operand, &mut expanded)?;
        let text = match expanded[..] {
            [only] if only.kind == Kind::String => literal::string(self.symbols.bytes(only.symbol)),
            _ => Err(literal::LiteralError::Escape),
        };
        let Ok(text) = text else { return self.stop(pos, "`_Pragma` needs one string") };
        let tokens = token::lex(&text, Pos::default(), self.symbols);
        let tokens: Vec<_> = tokens.map(|token| Token { pos, ..token }).collect();
        self.spend(text.len(), pos)?;
        self.argument_depth += 1;
        let pragma = self.pragma(&tokens)?;
        self.argument_depth -= 1;
        self.pending.extend(pragma);
        Ok(())
    }
}
