//! The C99 preprocessor.
//!
//! Tokens are read from a stack of pending ones and, when that is empty, from the innermost file,
//! whose directives are obeyed on the way. Expanding a macro pushes its substituted body on the
//! stack, above a mark. The macro is disabled until that mark is popped, and its name, if met
//! meanwhile, is frozen for good.

mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod predefined;
mod print;

use std::rc::Rc;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostics;
use crate::source::{self, Pos, Sources};
use crate::symbol::{BySymbol, Symbol, Symbols};
use crate::token::{self, Kind, Token};
use crate::warning::Switches;
use crate::{Define, Includes, Options, limits};
use define::Macro;
pub use print::print;

/// An error after which preprocessing cannot go on. It has been reported.
pub struct Stopped;

type Outcome<T = ()> = Result<T, Stopped>;

pub struct Preprocessor<'a, 'p> {
    arena: &'a Bump,
    options: &'p Options,
    includes: &'p dyn Includes,
    sources: &'p mut Sources,
    symbols: &'p mut Symbols<'a>,
    diagnostics: &'p mut Diagnostics,

    files: Vec<OpenFile>,
    /// Tokens to read before those of the file, the next one last.
    pending: Vec<Token>,
    macros: BySymbol<Meaning<'a>>,
    /// Definitions saved by `#pragma push_macro`.
    saved: FxHashMap<Symbol, Vec<Option<&'a Macro<'a>>>>,
    /// The files that have said `#pragma once`.
    once: FxHashSet<String>,
    /// Whether the source is our own output, in which nothing is to be expanded again.
    verbatim: bool,
    /// Whether `defined` is an operator.
    in_condition: bool,
    counter: u32,
    /// What `#pragma clang diagnostic push` has kept.
    pushed_switches: Vec<Switches>,

    steps: usize,
    included: usize,
    argument_depth: usize,
}

struct OpenFile {
    origin: include::Origin,
    /// The last is a [`Kind::End`].
    tokens: Rc<Vec<Token>>,
    next: usize,
    conditionals: Vec<directive::Conditional>,
}

/// What a name means to the preprocessor.
#[derive(Clone, Copy, Default)]
struct Meaning<'a> {
    /// Whether the name has been looked for among the predefined macros.
    known: bool,
    disabled: bool,
    definition: Option<&'a Macro<'a>>,
}

impl<'a, 'p> Preprocessor<'a, 'p> {
    pub fn new(
        arena: &'a Bump,
        options: &'p Options,
        includes: &'p dyn Includes,
        sources: &'p mut Sources,
        symbols: &'p mut Symbols<'a>,
        diagnostics: &'p mut Diagnostics,
    ) -> Self {
        Preprocessor {
            arena,
            options,
            includes,
            sources,
            symbols,
            diagnostics,
            files: Vec::new(),
            pending: Vec::new(),
            macros: BySymbol::default(),
            saved: FxHashMap::default(),
            once: FxHashSet::default(),
            verbatim: false,
            in_condition: false,
            counter: 0,
            pushed_switches: Vec::new(),
            steps: 0,
            included: 0,
            argument_depth: 0,
        }
    }

    /// The tokens of the whole program, with its pragmas, and a [`Kind::End`] after them.
    pub fn run(mut self, source: &[u8], name: &str) -> Outcome<Vec<Token>> {
        let nowhere = self.sources.add(name, b"");
        self.open(include::Origin::Main(name.to_owned()), source, nowhere)?;
        let mut output = Vec::with_capacity(self.files[0].tokens.len());
        if !self.options.defines.is_empty() {
            let origin = include::Origin::Main("<build options>".to_owned());
            self.open(origin, &option_directives(self.options), nowhere)?;
        }
        self.expand_into(&mut output)?;
        output.extend(self.files[0].tokens.last());
        Ok(output)
    }

    /// Starts to read a file, which was asked for at `from`.
    fn open(&mut self, origin: include::Origin, bytes: &[u8], from: Pos) -> Outcome {
        if self.sources.size() + bytes.len() > limits::SOURCE_BYTES {
            let limit = limits::SOURCE_BYTES >> 20;
            return self.stop(from, format!("the source is over the limit of {limit} MiB"));
        }
        self.ensure_memory(bytes.len(), 3 * bytes.len(), from)?;
        let start = self.sources.add(origin.name(), bytes);
        if source::is_cut_utf16(bytes) {
            let text = "the source is UTF-16, cut short at its first NUL byte; save it as UTF-8";
            return self.stop(start, text);
        }
        let text = self.sources.rest(start);
        let mut tokens = Vec::with_capacity((text.len() / 4).min(limits::TOKENS));
        tokens.extend(token::lex(text, start, self.symbols).take(limits::TOKENS + 1));
        let end = start.plus(text.trim_ascii_end().len());
        self.check_length(&tokens)?;
        self.spend(tokens.len(), from)?;
        if let Some(last) = tokens.last().filter(|last| last.kind == Kind::BlockComment) {
            return self.stop(last.pos, "this comment is never closed");
        }
        tokens.push(Token { first: true, ..self.make(Kind::End, b"", end) });
        let tokens = Rc::new(tokens);
        self.files.push(OpenFile { origin, tokens, next: 0, conditionals: Vec::new() });
        Ok(())
    }

    fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("the main file is never closed")
    }

    /// The next token, not expanded. A [`Kind::End`] stays where it is.
    fn next(&mut self) -> Outcome<Token> {
        let mut token = match self.peek_pending() {
            Some(end) if end.kind == Kind::End => return Ok(end),
            Some(token) => {
                self.pending.pop();
                token
            }
            None => self.next_in_file()?,
        };
        token.frozen |= token.kind == Kind::Name && self.macros.get(token.symbol).disabled;
        Ok(token)
    }

    /// The kind of the next token. It looks past no directive, and not past the end of a file.
    fn peek(&mut self) -> Kind {
        match self.peek_pending() {
            Some(token) => token.kind,
            None => {
                let file = self.file();
                file.tokens[file.next].kind
            }
        }
    }

    fn peek_pending(&mut self) -> Option<Token> {
        while let Some(mark) = self.pending.pop_if(|token| token.kind == Kind::EndOfMacro) {
            self.macros.slot(mark.symbol).disabled = false;
        }
        self.pending.last().copied()
    }

    fn next_in_file(&mut self) -> Outcome<Token> {
        loop {
            let file = self.file();
            let token = file.tokens[file.next];
            match token.kind {
                Kind::Hash if token.first => {
                    if let Some(pragma) = self.directive()? {
                        return Ok(pragma);
                    }
                }
                Kind::End => {
                    if let Some(open) = file.conditionals.pop() {
                        return self.stop(open.pos, "this conditional has no `#endif`");
                    }
                    if self.files.len() == 1 {
                        return Ok(token);
                    }
                    self.files.pop();
                }
                _ => {
                    file.next += 1;
                    return Ok(token);
                }
            }
        }
    }

    fn make(&mut self, kind: Kind, spelling: &[u8], pos: Pos) -> Token {
        let symbol = self.symbols.intern(spelling);
        Token { kind, spaced: false, first: false, frozen: false, symbol, pos }
    }

    /// The tokens as text, with one space wherever they had any.
    fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.spaced && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(self.symbols.bytes(token.symbol));
        }
        text
    }

    fn spend(&mut self, steps: usize, pos: Pos) -> Outcome {
        /// So many steps pass between two looks at the memory.
        const STRIDE: usize = 1 << 16;
        if self.steps % STRIDE + steps >= STRIDE {
            self.ensure_memory(self.steps + steps, 0, pos)?;
        }
        self.steps += steps;
        if self.steps > limits::PREPROCESSOR_STEPS {
            let limit = limits::PREPROCESSOR_STEPS;
            return self.stop(pos, format!("macro expansion is over the limit of {limit} steps"));
        }
        Ok(())
    }

    /// Stops unless there is memory for so many tokens, and for some more bytes.
    fn ensure_memory(&mut self, tokens: usize, bytes: usize, pos: Pos) -> Outcome {
        let needed = tokens.min(limits::TOKENS) * limits::MEMORY_PER_TOKEN[0] + bytes;
        ferrocl_abi::memory::ensure(needed).or_else(|shortage| self.stop(pos, shortage.to_string()))
    }

    fn check_length(&mut self, tokens: &[Token]) -> Outcome {
        match tokens.get(limits::TOKENS) {
            Some(over) => {
                let limit = limits::TOKENS;
                self.stop(over.pos, format!("the program is over the limit of {limit} tokens"))
            }
            None => Ok(()),
        }
    }

    #[cold]
    fn stop<T>(&mut self, pos: Pos, text: impl Into<String>) -> Outcome<T> {
        self.diagnostics.error(pos, text);
        Err(Stopped)
    }
}

/// `-D` and `-U` as source. Each ends at its first line break, as the specification says. The empty
/// lines keep a final backslash from joining two of them.
fn option_directives(options: &Options) -> Vec<u8> {
    let line = |define: &Define| {
        let directive = match define {
            Define::Set(name, body) => format!("#define {name} {body}"),
            Define::Unset(name) => format!("#undef {name}"),
        };
        let first_line = directive.split(['\n', '\r']).next().unwrap_or_default();
        ferrocl_abi::bytes_as_text::to_bytes(&format!("{first_line}\n\n"))
    };
    options.defines.iter().flat_map(line).collect()
}
