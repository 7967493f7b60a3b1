//! Macro definitions.

use rustc_hash::FxHashMap;

use super::predefined::{self, Predefined};
use super::{Meaning, Preprocessor};
use crate::Standard;
use crate::policy::Rule;
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::token::{self, Kind, Token};
use crate::warning::Warning;

#[derive(Default)]
pub struct Macro<'a> {
    /// How many parameters it has, if it is function-like.
    pub params: Option<usize>,
    /// Whether the last parameter takes all remaining arguments.
    pub variadic: bool,
    pub body: &'a [Piece],
    /// Present if the expansion is computed, and there is no body.
    pub computed: Option<Computed>,
    /// Whether a program may define it anew with no warning.
    gives_way: bool,
}

/// A token of a macro's body, with the `#` and `##` around it.
#[derive(Clone, Copy)]
pub struct Piece {
    pub token: Token,
    /// The parameter that it names.
    pub param: Option<usize>,
    pub stringify: bool,
    /// Whether `##` follows.
    pub paste: bool,
    /// Whether it is in `__VA_OPT__(...)`.
    pub optional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Computed {
    File,
    Line,
    Counter,
    Pragma,
    HasInclude,
    HasAttribute,
    HasBuiltin,
    HasFeature,
}

/// What is wrong with a definition, and where.
type Flaw = (Pos, &'static str);

impl<'a> Preprocessor<'a, '_> {
    /// The macro of this name. Predefined ones are made when first asked for.
    #[inline]
    pub(super) fn definition(&mut self, name: Symbol) -> Option<&'a Macro<'a>> {
        let meaning = self.macros.get(name);
        if meaning.known { meaning.definition } else { self.predefine(name) }
    }

    pub(super) fn set_definition(&mut self, name: Symbol, definition: Option<&'a Macro<'a>>) {
        let meaning = self.macros.slot(name);
        *meaning = Meaning { known: true, definition, ..*meaning };
    }

    fn predefine(&mut self, name: Symbol) -> Option<&'a Macro<'a>> {
        let spelling = self.symbols.text(name);
        let optional = predefined::find_optional(spelling, self.options);
        let gives_way = optional.is_some();
        let found = optional.or_else(|| predefined::find(spelling, self.options));
        let definition = found.and_then(|found| {
            let text = match found {
                Predefined::Computed(computed) => {
                    return Some(Macro { computed: Some(computed), ..Macro::default() });
                }
                Predefined::Function(text) => text.to_owned(),
                Predefined::Text(text) => format!(" {text}"),
                Predefined::Number(number) => format!(" {number}"),
                Predefined::Negative(number) => format!(" ({number})"),
                Predefined::Itself => format!(" {spelling}"),
            };
            let tokens: Vec<_> =
                token::lex(text.as_bytes(), Pos::default(), self.symbols).collect();
            Some(Macro { gives_way, ..self.parse_definition(&tokens).ok()? })
        });
        let definition = definition.map(|definition| &*self.arena.alloc(definition));
        self.set_definition(name, definition);
        definition
    }

    /// Obeys `#define name rest`.
    pub(super) fn define(&mut self, name: Token, rest: &[Token]) {
        let text = self.symbols.text(name.symbol);
        if text == "defined" {
            return self.diagnostics.error(name.pos, "`defined` cannot be the name of a macro");
        }
        match self.parse_definition(rest) {
            Ok(new) => {
                let old = self.definition(name.symbol).filter(|old| !old.gives_way);
                if old.is_some_and(|old| !old.is_same(&new)) {
                    let text = format!("macro `{text}` is redefined");
                    self.diagnostics.warning(Warning::MacroRedefined, name.pos, text);
                }
                if new.variadic {
                    self.check_variadic(&new, rest, name.pos);
                }
                self.set_definition(name.symbol, Some(self.arena.alloc(new)));
            }
            Err((pos, text)) => self.diagnostics.error(pos, text),
        }
    }

    fn check_variadic(&mut self, definition: &Macro<'a>, tokens: &[Token], pos: Pos) {
        if definition.body.iter().any(|piece| piece.optional) {
            self.diagnostics.broken(Rule::LaterC, pos, "`__VA_OPT__` is not part of OpenCL C");
        }
        // Compilers let GNU C's `rest...` pass.
        let is_unnamed =
            |pair: &[Token]| pair[0].kind != Kind::Name && pair[1].kind == Kind::Ellipsis;
        if self.options.names_standard
            && self.options.standard < Standard::Cl30
            && tokens.windows(2).any(is_unnamed)
        {
            self.diagnostics.broken(Rule::VariadicMacro, pos, "variadic macros need OpenCL C 3.0");
        }
    }

    fn parse_definition(&mut self, tokens: &[Token]) -> Result<Macro<'a>, Flaw> {
        let mut definition = Macro::default();
        let mut names = FxHashMap::default();
        let mut body = tokens;
        if tokens.first().is_some_and(|open| open.kind == Kind::OpenParen && !open.spaced) {
            let close = tokens.iter().position(|token| token.kind == Kind::CloseParen);
            let close = close.ok_or((tokens[0].pos, "this parameter list has no `)`"))?;
            definition.variadic =
                self.parse_params(&tokens[1..close], tokens[0].pos, &mut names)?;
            definition.params = Some(names.len());
            body = &tokens[close + 1..];
        }
        let mut pieces: Vec<Piece> = Vec::with_capacity(body.len());
        let mut body = body.iter().copied().peekable();
        // The open parentheses from that of `__VA_OPT__` on.
        let mut open = 0;
        while let Some(token) = body.next() {
            let param = |token: Token| names.get(&token.symbol).copied();
            let piece = Piece {
                token,
                param: param(token),
                stringify: false,
                paste: false,
                optional: open > 0,
            };
            match token.kind {
                Kind::Paste => match pieces.last_mut() {
                    Some(last) if body.peek().is_some() => last.paste = true,
                    _ => return Err((token.pos, "`##` cannot be at either end of a macro")),
                },
                Kind::Hash if definition.params.is_some() => match body.next().and_then(param) {
                    None => return Err((token.pos, "`#` must be followed by a parameter")),
                    param => pieces.push(Piece { param, stringify: true, ..piece }),
                },
                Kind::Name
                    if definition.variadic && self.symbols.bytes(token.symbol) == b"__VA_OPT__" =>
                {
                    if open > 0 || body.next_if(|next| next.kind == Kind::OpenParen).is_none() {
                        return Err((token.pos, "`__VA_OPT__` needs a `(`, and cannot be nested"));
                    }
                    open = 1;
                }
                Kind::CloseParen if open == 1 => open = 0,
                kind => {
                    if open > 0 {
                        open += i32::from(kind == Kind::OpenParen)
                            - i32::from(kind == Kind::CloseParen);
                    }
                    pieces.push(piece);
                }
            }
        }
        if let Some(first) = pieces.first_mut() {
            first.token.spaced = false;
        }
        definition.body = self.arena.alloc_slice_copy(&pieces);
        Ok(definition)
    }

    /// Numbers the parameters, and returns whether the last is variadic.
    fn parse_params(
        &mut self,
        tokens: &[Token],
        open: Pos,
        names: &mut FxHashMap<Symbol, usize>,
    ) -> Result<bool, Flaw> {
        let mut variadic = false;
        for param in tokens.split(|token| token.kind == Kind::Comma).filter(|_| !tokens.is_empty())
        {
            let pos = param.first().map_or(open, |token| token.pos);
            let name = match param {
                _ if variadic => return Err((pos, "no parameter can follow `...`")),
                [name] if name.kind == Kind::Name => name.symbol,
                [dots] if dots.kind == Kind::Ellipsis => self.symbols.intern(b"__VA_ARGS__"),
                [name, dots] if (name.kind, dots.kind) == (Kind::Name, Kind::Ellipsis) => {
                    name.symbol
                }
                _ => return Err((pos, "expected the name of a parameter")),
            };
            variadic = param[param.len() - 1].kind == Kind::Ellipsis;
            if names.insert(name, names.len()).is_some() {
                return Err((pos, "two parameters have this name"));
            }
        }
        Ok(variadic)
    }
}

impl Macro<'_> {
    fn is_same(&self, other: &Macro<'_>) -> bool {
        let key =
            |p: &Piece| (p.token.symbol, p.token.spaced, p.param, p.stringify, p.paste, p.optional);
        (self.params, self.variadic, self.computed)
            == (other.params, other.variadic, other.computed)
            && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}
