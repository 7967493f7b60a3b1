//! Preprocessing tokens, and the lexer that makes them from bytes.

use logos::Logos;

use crate::source::Pos;
use crate::symbol::{Symbol, Symbols};

/// A preprocessing token. Keywords are still names.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Whether white space comes before it.
    pub spaced: bool,
    /// Whether it is the first on its line.
    pub first: bool,
    /// Whether it is the name of a macro, met while that macro was being expanded (C99 6.10.3.4).
    pub frozen: bool,
    pub symbol: Symbol,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(utf8 = false)]
pub enum Kind {
    #[regex("[A-Za-z_$][A-Za-z0-9_$]*")]
    Name,
    #[regex(r"\.?[0-9]([0-9A-Za-z_.]|[eEpP][+-])*")]
    Number,
    #[regex(br#"L?'([^'\\\n]|\\[^\n])*'"#)]
    Char,
    #[regex(br#""([^"\\\n]|\\[^\n])*""#)]
    String,

    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    #[token("<:")]
    OpenBracket,
    #[token("]")]
    #[token(":>")]
    CloseBracket,
    #[token("{")]
    #[token("<%")]
    OpenBrace,
    #[token("}")]
    #[token("%>")]
    CloseBrace,
    #[token("#")]
    #[token("%:")]
    Hash,
    #[token("##")]
    #[token("%:%:")]
    Paste,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token(".")]
    Dot,
    #[token("->")]
    Arrow,
    #[token("...")]
    Ellipsis,
    #[token("++")]
    Increment,
    #[token("--")]
    Decrement,
    #[token("!")]
    Not,
    #[token("~")]
    Tilde,
    #[token("=")]
    Assign,
    #[token("*", |_| Operator::Mul)]
    #[token("/", |_| Operator::Div)]
    #[token("%", |_| Operator::Rem)]
    #[token("+", |_| Operator::Add)]
    #[token("-", |_| Operator::Sub)]
    #[token("<<", |_| Operator::Shl)]
    #[token(">>", |_| Operator::Shr)]
    #[token("<", |_| Operator::Lt)]
    #[token(">", |_| Operator::Gt)]
    #[token("<=", |_| Operator::Le)]
    #[token(">=", |_| Operator::Ge)]
    #[token("==", |_| Operator::Eq)]
    #[token("!=", |_| Operator::Ne)]
    #[token("&", |_| Operator::BitAnd)]
    #[token("^", |_| Operator::BitXor)]
    #[token("|", |_| Operator::BitOr)]
    #[token("&&", |_| Operator::And)]
    #[token("||", |_| Operator::Or)]
    Operator(Operator),
    #[token("*=", |_| Operator::Mul)]
    #[token("/=", |_| Operator::Div)]
    #[token("%=", |_| Operator::Rem)]
    #[token("+=", |_| Operator::Add)]
    #[token("-=", |_| Operator::Sub)]
    #[token("<<=", |_| Operator::Shl)]
    #[token(">>=", |_| Operator::Shr)]
    #[token("&=", |_| Operator::BitAnd)]
    #[token("^=", |_| Operator::BitXor)]
    #[token("|=", |_| Operator::BitOr)]
    Update(Operator),

    #[regex(r"[ \t\x0b\x0c\x1a]+")]
    Space,
    #[token("\n")]
    Newline,
    #[token("//")]
    LineComment,
    /// Comments are skipped, so a token of this kind is one that never ends.
    #[token("/*")]
    BlockComment,
    /// A character that starts no token.
    Stray,

    /// A whole pragma; the symbol is its text.
    Pragma,
    /// The end of a file, a directive or a macro's argument.
    End,
    /// The end of the expansion of the macro that the symbol names.
    EndOfMacro,
}

/// A binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
    Comma,
}

impl Operator {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Operator::Mul | Operator::Div | Operator::Rem => 10,
            Operator::Add | Operator::Sub => 9,
            Operator::Shl | Operator::Shr => 8,
            Operator::Lt | Operator::Gt | Operator::Le | Operator::Ge => 7,
            Operator::Eq | Operator::Ne => 6,
            Operator::BitAnd => 5,
            Operator::BitXor => 4,
            Operator::BitOr => 3,
            Operator::And => 2,
            Operator::Or => 1,
            Operator::Comma => 0,
        }
    }
}

/// The tokens of `text`, which starts at `start`.
pub fn lex<'s>(
    text: &'s [u8],
    start: Pos,
    symbols: &'s mut Symbols<'_>,
) -> impl Iterator<Item = Token> {
    let (mut offset, mut first) = (0, true);
    std::iter::from_fn(move || {
        let mut spaced = false;
        while offset < text.len() {
            let (kind, length) = scan(&text[offset..]);
            let from = offset;
            offset += length;
            match kind {
                Kind::Space => spaced = true,
                Kind::Newline => (spaced, first) = (true, true),
                _ => {
                    let symbol = symbols.intern(&text[from..offset]);
                    let first = std::mem::take(&mut first);
                    let pos = start.plus(from);
                    return Some(Token { kind, spaced, first, frozen: false, symbol, pos });
                }
            }
        }
        None
    })
}

/// The kind and length of the token that `text` starts with. Comments are [`Kind::Space`].
pub fn scan(text: &[u8]) -> (Kind, usize) {
    let mut lexer = Kind::lexer(text);
    match lexer.next() {
        None => (Kind::End, 0),
        Some(Ok(Kind::LineComment)) => {
            (Kind::Space, text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len()))
        }
        Some(Ok(Kind::BlockComment)) => match text[2..].windows(2).position(|end| end == b"*/") {
            Some(inside) => (Kind::Space, inside + 4),
            None => (Kind::BlockComment, text.len()),
        },
        Some(Ok(Kind::Name)) => (Kind::Name, name_length(text, lexer.span().end)),
        Some(Ok(kind)) => (kind, lexer.span().end),
        Some(Err(())) => match first_char(text) {
            Some(c) if c.is_alphabetic() => (Kind::Name, name_length(text, 0)),
            Some(c) if c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}') => {
                (Kind::Space, c.len_utf8())
            }
            Some(c) => (Kind::Stray, c.len_utf8()),
            // The no-break space of Latin-1.
            None if text[0] == 0xa0 => (Kind::Space, 1),
            None => (Kind::Stray, 1),
        },
    }
}

/// Names may go on with letters beyond ASCII, which would swell the lexer's tables.
fn name_length(text: &[u8], mut length: usize) -> usize {
    if text.get(length).is_some_and(|byte| !byte.is_ascii()) {
        while let Some(c) = first_char(&text[length..]).filter(|&c| c.is_alphanumeric() || c == '_')
        {
            length += c.len_utf8();
        }
    }
    length
}

fn first_char(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// The message for a token that is no part of the language.
pub fn describe_invalid(spelling: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(spelling) else {
        return match spelling {
            [0x91..=0x94] => "typographic quotation mark (Windows-1252); use \" or '".to_owned(),
            _ => format!("stray byte {:#04x}; outside comments, source must be UTF-8", spelling[0]),
        };
    };
    let code = text.chars().next().map_or(0, u32::from);
    match text {
        "\"" | "'" => format!("this {text} is not closed on its line"),
        "“" | "”" | "„" | "«" | "»" => {
            format!("typographic quotation mark `{text}`; use \"")
        }
        "‘" | "’" | "‚" | "´" => format!("typographic quotation mark `{text}`; use '"),
        "‐" | "‑" | "–" | "—" | "−" => {
            format!("typographic dash `{text}` (U+{code:04X}); use `-`")
        }
        _ if text.bytes().all(|byte| byte.is_ascii_graphic()) => format!("stray `{text}`"),
        _ => format!("stray character U+{code:04X}"),
    }
}
