//! Directives.

use std::rc::Rc;

use super::{Outcome, Preprocessor, print};
use crate::literal;
use crate::options::{FP16, FP64, STORAGE_CLASSES};
use crate::policy::Rule;
use crate::source::Pos;
use crate::token::{Kind, Token};
use crate::warning::Warning;

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub pos: Pos,
    /// Whether one of its groups has been chosen.
    taken: bool,
    had_else: bool,
}

impl Preprocessor<'_, '_> {
    /// Obeys the directive that comes next in the file. Returns a pragma that the parser needs.
    pub(super) fn directive(&mut self) -> Outcome<Option<Token>> {
        let file = self.file();
        let tokens = Rc::clone(&file.tokens);
        let line = &tokens[file.next + 1..];
        let line = &line[..line.iter().position(|token| token.first).unwrap_or(0)];
        file.next += 1 + line.len();
        let [name, rest @ ..] = line else { return Ok(None) };
        let pos = name.pos;
        self.check_directive(*name, rest);
        match self.symbols.text(name.symbol) {
            "define" => {
                if let Some(name) = self.macro_name(rest, pos) {
                    self.define(name, &rest[1..]);
                }
            }
            "undef" => {
                if let Some(name) = self.macro_name(rest, pos) {
                    self.set_definition(name.symbol, None);
                }
            }
            "include" => self.include(rest, pos)?,
            word @ ("if" | "ifdef" | "ifndef") => {
                self.file().conditionals.push(Conditional { pos, taken: false, had_else: false });
                self.group(&word[2..], rest, pos)?;
            }
            word @ ("elif" | "elifdef" | "elifndef") => self.group(&word[4..], rest, pos)?,
            "else" => self.group("else", rest, pos)?,
            "endif" => {
                if self.file().conditionals.pop().is_none() {
                    self.diagnostics.error(pos, "`#endif` has no `#if`");
                }
            }
            "line" => self.line(rest, line[line.len() - 1].pos)?,
            _ if name.kind == Kind::Number => self.line(line, line[line.len() - 1].pos)?,
            word @ ("error" | "warning") => {
                let text = format!("#{word} {}", String::from_utf8_lossy(&self.spell(rest)));
                match word {
                    "error" => self.diagnostics.error(pos, text),
                    _ => self.diagnostics.warning(Warning::Directive, pos, text),
                }
            }
            "pragma" => return self.pragma(rest),
            "ident" => {}
            word => self.diagnostics.error(pos, format!("unknown directive `#{word}`")),
        }
        Ok(None)
    }

    fn check_directive(&mut self, name: Token, rest: &[Token]) {
        let word = self.symbols.text(name.symbol);
        let operands = match word {
            "else" | "endif" => 0,
            "ifdef" | "ifndef" | "undef" => 1,
            "elifdef" | "elifndef" => {
                let text = format!("`#{word}` is not part of OpenCL C; use `#elif` and `defined`");
                return self.diagnostics.broken(Rule::LaterC, name.pos, text);
            }
            _ => return,
        };
        if let Some(extra) = rest.get(operands) {
            let text = format!("`#{word}` ignores the rest of its line");
            self.diagnostics.warning(Warning::ExtraTokens, extra.pos, text);
        }
    }

    fn check_extension(&mut self, name: &str, state: &str, pos: Pos) {
        let is_known = match name {
            "all" | STORAGE_CLASSES => true,
            FP16 => self.options.has_half_values(),
            _ => self.options.advertised.has(name),
        };
        let text = match state {
            "enable" if !is_known => format!("this device does not have the extension `{name}`"),
            "enable" | "disable" | "begin" | "end" => return,
            _ => format!("expected `enable` or `disable`, found `{state}`"),
        };
        self.diagnostics.warning(Warning::IgnoredPragmas, pos, text);
    }

    fn macro_name(&mut self, tokens: &[Token], directive: Pos) -> Option<Token> {
        let name = tokens.first().copied().filter(|name| name.kind == Kind::Name);
        if name.is_none() {
            let pos = tokens.first().map_or(directive, |token| token.pos);
            self.diagnostics.error(pos, "expected the name of a macro");
        }
        name
    }

    /// Enters or skips a group of the innermost conditional. `test` is how its directive ends.
    fn group(&mut self, test: &str, tokens: &[Token], pos: Pos) -> Outcome {
        let Some(mut conditional) = self.file().conditionals.pop() else {
            self.diagnostics.error(pos, "this directive has no `#if`");
            return Ok(());
        };
        if conditional.had_else {
            self.diagnostics.error(pos, "this directive comes after `#else`");
        }
        conditional.had_else = test == "else";
        let enter = !conditional.taken
            && match test {
                "else" => true,
                "" => self.condition(tokens, pos)?,
                _ => self
                    .macro_name(tokens, pos)
                    .is_some_and(|name| self.definition(name.symbol).is_some() == (test == "def")),
            };
        conditional.taken |= enter;
        self.file().conditionals.push(conditional);
        if !enter {
            self.skip_group();
        }
        Ok(())
    }

    /// Moves to the directive that ends the present group.
    fn skip_group(&mut self) {
        let tokens = Rc::clone(&self.file().tokens);
        let mut next = self.file().next;
        let mut depth = 0;
        while let [hash, name, ..] = &tokens[next..] {
            if hash.kind == Kind::Hash && hash.first && !name.first {
                match self.symbols.bytes(name.symbol) {
                    b"if" | b"ifdef" | b"ifndef" => depth += 1,
                    b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" if depth == 0 => break,
                    b"endif" => depth -= 1,
                    _ => {}
                }
            }
            next += 1;
        }
        self.file().next = next;
    }

    /// `#line`, or a line marker of another preprocessor, whose last token is at `end`.
    fn line(&mut self, tokens: &[Token], end: Pos) -> Outcome {
        let mut expanded = Vec::new();
        self.expand_alone(tokens, &mut expanded)?;
        let number = expanded.first().and_then(|n| self.symbols.text(n.symbol).parse().ok());
        let name = expanded.get(1).map(|name| match name.kind {
            Kind::String => literal::string(self.symbols.bytes(name.symbol)).ok(),
            _ => None,
        });
        match (number, name) {
            (None, _) | (_, Some(None)) => {
                self.diagnostics.error(end, "`#line` needs a number, and perhaps a file name");
            }
            (Some(number), name) => {
                let name = name.flatten();
                let name = name.as_deref().map(String::from_utf8_lossy);
                self.sources.renumber(end, number, name.as_deref());
            }
        }
        Ok(())
    }

    /// Obeys a pragma, or returns it as one token if it concerns the parser.
    pub(super) fn pragma(&mut self, tokens: &[Token]) -> Outcome<Option<Token>> {
        let words: Vec<&str> = tokens.iter().map(|token| self.symbols.text(token.symbol)).collect();
        let mut kept = Vec::new();
        match words[..] {
            ["once"] => self.include_once(),
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let name = self.symbols.intern(name.trim_matches('"').as_bytes());
                let present = self.definition(name);
                let saved = self.saved.entry(name).or_default();
                if action == "push_macro" {
                    saved.push(present);
                } else if let Some(definition) = saved.pop() {
                    self.set_definition(name, definition);
                }
            }
            ["OPENCL", "EXTENSION", name, ":", state] => {
                self.check_extension(name, state, tokens[2].pos);
                if [FP16, FP64, STORAGE_CLASSES, "all"].contains(&name) {
                    kept.extend(tokens);
                }
            }
            ["clang" | "GCC", "diagnostic", ref rest @ ..] => {
                self.diagnostics.switches.obey_pragma(rest, &mut self.pushed_switches);
                kept.extend(tokens);
            }
            ["GCC", "error", ref text @ ..] => return self.stop(tokens[0].pos, text.join(" ")),
            ["message", ..] | ["GCC", "warning", ..] => {
                let mut expanded = Vec::new();
                self.expand_alone(&tokens[1..], &mut expanded)?;
                let strings = expanded.iter().filter(|token| token.kind == Kind::String);
                let parts =
                    strings.flat_map(|token| literal::string(self.symbols.bytes(token.symbol)));
                let text =
                    String::from_utf8_lossy(&parts.collect::<Vec<_>>().concat()).into_owned();
                self.diagnostics.warning(Warning::Message, tokens[0].pos, text);
            }
            ["unroll" | "pack", ..] => {
                kept.push(tokens[0]);
                self.expand_alone(&tokens[1..], &mut kept)?;
            }
            ["nounroll"] | ["OPENCL" | "STDC", "FP_CONTRACT", _] | ["clang", "fp" | "loop", ..] => {
                kept.extend(tokens);
            }
            _ => self.verbatim |= words == print::VERBATIM,
        }
        let words: Vec<&str> = kept.iter().map(|token| self.symbols.text(token.symbol)).collect();
        Ok(kept.first().map(|first| self.make(Kind::Pragma, words.join(" ").as_bytes(), first.pos)))
    }
}
