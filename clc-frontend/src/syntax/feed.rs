//! Turns preprocessing tokens into the grammar's terminals.

use ferrocl_abi::kernel::Access;
use ferrocl_ir::Space;

use super::actions::Actions;
use super::ast::{At, Basic, Measure, Modifier, Tag, Unary};
use super::recover::Repairs;
use crate::options::{GENERIC_SPACE, PIPES};
use crate::policy::Rule;
use crate::symbol::{BySymbol, Symbol, Symbols};
use crate::token::{Kind, Operator, Token};
use crate::{Options, literal, sema};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terminal {
    Name(Symbol),
    IsType,
    IsVariable,
    Number(Symbol),
    Char(Symbol),
    Strings,
    Basic(Basic),
    Modifier(Modifier),
    Record(Tag),
    Measure(Measure),
    Star,
    Ampersand,
    Caret,
    Plus,
    Minus,
    Unary(Unary),
    Binary(Operator),
    Update(Operator),
    Step(Operator),
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Colon,
    Question,
    Dot,
    Arrow,
    Ellipsis,
    Assign,
    Alignas,
    /// `asm`, before a template that has no instructions.
    Assembly,
    /// `asm` before any other template, which no rule accepts.
    Instructions,
    Attribute,
    Break,
    Case,
    Continue,
    Default,
    Do,
    Else,
    Enum,
    For,
    Generic,
    Goto,
    If,
    Return,
    StaticAssert,
    Switch,
    Typeof,
    While,
    /// A keyword that changes nothing, which the parser never sees.
    Ignored,
    /// What no rule accepts.
    Invalid,
}

pub struct Feed<'f, 'a> {
    pub tokens: &'f [Token],
    pub symbols: &'f Symbols<'a>,
    pub actions: &'f Actions<'a>,
    pub options: &'f Options,
    pub repairs: Repairs,
    words: BySymbol<Option<Word>>,
    next: usize,
    /// The name whose second token is due.
    unclassified: Option<Symbol>,
    /// Whether the semicolon that a repair puts before the next token has been given.
    repaired: bool,
}

/// What a word is before the program declares anything.
#[derive(Clone, Copy, PartialEq)]
enum Word {
    Keyword(Terminal),
    Type,
    Other,
}

impl<'f, 'a> Feed<'f, 'a> {
    pub fn new(
        tokens: &'f [Token],
        symbols: &'f Symbols<'a>,
        actions: &'f Actions<'a>,
        options: &'f Options,
    ) -> Self {
        let (repairs, words, next, unclassified, repaired) = Default::default();
        Feed { tokens, symbols, actions, options, repairs, words, next, unclassified, repaired }
    }

    pub fn restart(&mut self, at: At) {
        (self.next, self.unclassified, self.repaired) = (at as usize, None, false);
    }

    fn word(&mut self, symbol: Symbol) -> Word {
        *self.words.slot(symbol).get_or_insert_with(|| {
            let text = self.symbols.text(symbol);
            match keyword(text).or_else(|| optional_keyword(text, self.options)) {
                Some(keyword) => Word::Keyword(keyword),
                None if sema::is_predefined_type(text, self.options) => Word::Type,
                None => Word::Other,
            }
        })
    }

    fn classify(&mut self, name: Symbol) -> Terminal {
        let is_type = (self.actions.is_type(name))
            .unwrap_or_else(|| self.word(name) == Word::Type || self.starts_declaration());
        if is_type { Terminal::IsType } else { Terminal::IsVariable }
    }

    /// Whether the undeclared name just given is `a` in `a b`, `; a *b`, `const a *` or
    /// `const a const`. Taking it for a type gives the best message.
    fn starts_declaration(&mut self) -> bool {
        let before = self.next.checked_sub(2).map(|at| self.terminal(self.tokens[at]));
        if matches!(before, Some(Terminal::Modifier(_)))
            && matches!(
                self.terminal(self.tokens[self.next]),
                Terminal::Star | Terminal::Modifier(_)
            )
        {
            return true;
        }
        let is_first = matches!(
            before,
            None | Some(Terminal::Semicolon | Terminal::OpenBrace | Terminal::CloseBrace)
        );
        match self.tokens[self.next..] {
            [star, after, end, ..] if is_first && star.kind == Kind::Operator(Operator::Mul) => {
                after.kind == Kind::Name && matches!(end.kind, Kind::Assign | Kind::Semicolon)
            }
            [after, ..] => after.kind == Kind::Name && self.word(after.symbol) == Word::Other,
            [] => false,
        }
    }

    /// The terminal for the token just read, if it starts inline assembly. `asm` is a name elsewhere.
    fn assembly(&mut self, token: Token) -> Option<Terminal> {
        let is_keyword = token.kind == Kind::Name
            && matches!(self.symbols.bytes(token.symbol), b"asm" | b"__asm" | b"__asm__")
            && self.actions.is_type(token.symbol).is_none();
        let mut rest = self.tokens[self.next..].iter().take_while(|_| is_keyword);
        let open = rest.by_ref().take(3).find(|token| token.kind != Kind::Name)?;
        let mut template = rest.take_while(|token| token.kind == Kind::String).peekable();
        template.peek().filter(|_| open.kind == Kind::OpenParen)?;
        let is_blank = |token: &Token| {
            literal::string(self.symbols.bytes(token.symbol))
                .is_ok_and(|text| text.trim_ascii().is_empty())
        };
        Some(if template.all(is_blank) { Terminal::Assembly } else { Terminal::Instructions })
    }

    /// Passes over C23's `[[...]]`, if the bracket just read starts that. None changes a meaning.
    fn skip_attribute(&mut self) -> bool {
        const LONGEST: usize = 64;
        let rest = &self.tokens[self.next..];
        if rest[0].kind != Kind::OpenBracket {
            return false;
        }
        let closes = |pair: &[Token]| pair.iter().all(|token| token.kind == Kind::CloseBracket);
        let Some(length) = rest.windows(2).take(LONGEST).position(closes) else { return false };
        let text = "`[[...]]` is not part of OpenCL C, and is ignored; use `__attribute__`";
        self.actions.note(Rule::LaterC, self.next as At - 1, text);
        self.next += length + 2;
        true
    }

    pub fn terminal(&mut self, token: Token) -> Terminal {
        match token.kind {
            Kind::Name => match self.word(token.symbol) {
                Word::Keyword(keyword) => keyword,
                _ => Terminal::Name(token.symbol),
            },
            Kind::Number => Terminal::Number(token.symbol),
            Kind::Char => Terminal::Char(token.symbol),
            Kind::String => Terminal::Strings,
            Kind::OpenParen => Terminal::OpenParen,
            Kind::CloseParen => Terminal::CloseParen,
            Kind::OpenBracket => Terminal::OpenBracket,
            Kind::CloseBracket => Terminal::CloseBracket,
            Kind::OpenBrace => Terminal::OpenBrace,
            Kind::CloseBrace => Terminal::CloseBrace,
            Kind::Comma => Terminal::Comma,
            Kind::Semicolon => Terminal::Semicolon,
            Kind::Colon => Terminal::Colon,
            Kind::Question => Terminal::Question,
            Kind::Dot => Terminal::Dot,
            Kind::Arrow => Terminal::Arrow,
            Kind::Ellipsis => Terminal::Ellipsis,
            Kind::Increment => Terminal::Step(Operator::Add),
            Kind::Decrement => Terminal::Step(Operator::Sub),
            Kind::Not => Terminal::Unary(Unary::Not),
            Kind::Tilde => Terminal::Unary(Unary::Complement),
            Kind::Assign => Terminal::Assign,
            Kind::Operator(Operator::Mul) => Terminal::Star,
            Kind::Operator(Operator::BitAnd) => Terminal::Ampersand,
            Kind::Operator(Operator::BitXor) => Terminal::Caret,
            Kind::Operator(Operator::Add) => Terminal::Plus,
            Kind::Operator(Operator::Sub) => Terminal::Minus,
            Kind::Operator(op) => Terminal::Binary(op),
            Kind::Update(op) => Terminal::Update(op),
            _ => Terminal::Invalid,
        }
    }
}

impl Iterator for Feed<'_, '_> {
    type Item = (At, Terminal, At);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let at = self.next as At;
            if let Some(name) = self.unclassified.take() {
                return Some((at - 1, self.classify(name), at));
            }
            if !self.repaired
                && let Some(end) = self.repairs.at(at)
            {
                (self.next, self.repaired) = (end as usize, end == at);
                return Some((at, Terminal::Semicolon, end));
            }
            self.repaired = false;
            let token = self.tokens[self.next];
            if token.kind == Kind::End {
                return None;
            }
            self.next += 1;
            let terminal = self.assembly(token).unwrap_or_else(|| self.terminal(token));
            match terminal {
                Terminal::Ignored => continue,
                Terminal::OpenBracket if self.skip_attribute() => continue,
                Terminal::Name(name) => self.unclassified = Some(name),
                Terminal::Strings => {
                    let rest = self.tokens[self.next..].iter();
                    self.next += rest.take_while(|token| token.kind == Kind::String).count();
                }
                _ => {}
            }
            return Some((at, terminal, self.next as At));
        }
    }
}

fn keyword(word: &str) -> Option<Terminal> {
    Some(match word {
        "void" => Terminal::Basic(Basic::Void),
        "bool" | "_Bool" => Terminal::Basic(Basic::Bool),
        "char" => Terminal::Basic(Basic::Char),
        "short" => Terminal::Basic(Basic::Short),
        "int" => Terminal::Basic(Basic::Int),
        "long" => Terminal::Basic(Basic::Long),
        "float" => Terminal::Basic(Basic::Float),
        "double" => Terminal::Basic(Basic::Double),
        "signed" | "__signed" | "__signed__" => Terminal::Basic(Basic::Signed),
        "unsigned" => Terminal::Basic(Basic::Unsigned),
        "__auto_type" => Terminal::Basic(Basic::Auto),
        "struct" => Terminal::Record(Tag::Struct),
        "union" => Terminal::Record(Tag::Union),
        "enum" => Terminal::Enum,
        "sizeof" => Terminal::Measure(Measure::Size),
        "_Alignof" | "__alignof" | "__alignof__" => Terminal::Measure(Measure::Alignment),
        "vec_step" => Terminal::Measure(Measure::VecStep),
        "__attribute" | "__attribute__" => Terminal::Attribute,
        "__typeof" | "__typeof__" => Terminal::Typeof,
        "_Static_assert" => Terminal::StaticAssert,
        "_Alignas" => Terminal::Alignas,
        "_Generic" => Terminal::Generic,
        "__extension__" | "_Noreturn" => Terminal::Ignored,
        "__asm" | "__asm__" => Terminal::Assembly,
        "break" => Terminal::Break,
        "case" => Terminal::Case,
        "continue" => Terminal::Continue,
        "default" => Terminal::Default,
        "do" => Terminal::Do,
        "else" => Terminal::Else,
        "for" => Terminal::For,
        "goto" => Terminal::Goto,
        "if" => Terminal::If,
        "return" => Terminal::Return,
        "switch" => Terminal::Switch,
        "while" => Terminal::While,
        _ => Terminal::Modifier(modifier(word)?),
    })
}

/// The words that are names in a language without their feature.
fn optional_keyword(word: &str, options: &Options) -> Option<Terminal> {
    let (modifier, feature) = match word {
        "typeof" if options.is_nvidia() => return Some(Terminal::Typeof),
        "generic" => (Modifier::Space(Space::Generic), GENERIC_SPACE),
        "pipe" => (Modifier::Pipe, PIPES),
        _ => return None,
    };
    options.has_since_2(feature).then_some(Terminal::Modifier(modifier))
}

fn modifier(word: &str) -> Option<Modifier> {
    Some(match word {
        "typedef" => Modifier::Typedef,
        "extern" => Modifier::Extern,
        "static" => Modifier::Static,
        "auto" | "register" => Modifier::Automatic,
        "inline" | "__inline" | "__inline__" => Modifier::Inline,
        "const" | "__const" | "__const__" => Modifier::Const,
        "volatile" | "__volatile" | "__volatile__" => Modifier::Volatile,
        "restrict" | "__restrict" | "__restrict__" => Modifier::Restrict,
        "__generic" => Modifier::Space(Space::Generic),
        _ => match word.strip_prefix("__").unwrap_or(word) {
            "kernel" => Modifier::Kernel,
            "global" => Modifier::Space(Space::Global),
            "local" => Modifier::Space(Space::Local),
            "constant" => Modifier::Space(Space::Constant),
            "private" => Modifier::Space(Space::Private),
            "read_only" => Modifier::Access(Access::Read),
            "write_only" => Modifier::Access(Access::Write),
            "read_write" => Modifier::Access(Access::ReadWrite),
            _ => return None,
        },
    })
}
