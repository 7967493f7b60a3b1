//! The tokens of one line of text.

use std::fmt::{self, Display, Write};

/// Whether the character can be part of a name, a keyword or a number.
pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-+>$".contains(c)
}

/// A string in quotes. Quotes, backslashes and control characters become `\` and two hex digits.
pub(super) fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for c in text.chars() {
            if c == '"' || c == '\\' || c.is_ascii_control() {
                write!(f, "\\{:02x}", c as u8)?;
            } else {
                f.write_char(c)?;
            }
        }
        f.write_char('"')
    })
}

/// What was expected in place of the next token.
pub(super) type Expected<T> = Result<T, &'static str>;

/// The unread part of a line.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    rest: &'a str,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Line<'a> {
        Line { rest: text.trim_start() }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        token
    }

    /// The next word or punctuation mark.
    pub fn peek(&self) -> &'a str {
        let word = self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len());
        let mark = self.rest.chars().next().map_or(0, char::len_utf8);
        &self.rest[..word.max(mark)]
    }

    /// Takes the token if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.take(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &'static str) -> Expected<()> {
        if self.eat(token) { Ok(()) } else { Err(token) }
    }

    /// Takes the next word if `read` makes sense of it.
    pub fn read<T>(
        &mut self,
        what: &'static str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Expected<T> {
        let word = Some(self.peek()).filter(|word| word.starts_with(is_word_char)).ok_or(what)?;
        let item = read(word).ok_or(what)?;
        self.take(word.len());
        Ok(item)
    }

    pub fn word(&mut self) -> Expected<&'a str> {
        self.read("a name", Some)
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Expected<T> {
        self.read("a number", |word| word.parse().ok())
    }

    /// A keyword and the number after it.
    pub fn field(&mut self, keyword: &'static str) -> Expected<u64> {
        self.expect(keyword)?;
        self.number()
    }

    pub fn string(&mut self) -> Expected<String> {
        let inside = self.rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (inside, _) = inside.ok_or("a string")?;
        let mut pieces = inside.split('\\');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (code, rest) = piece.split_at_checked(2).ok_or("an escape")?;
            text.push(u8::from_str_radix(code, 16).map_err(|_| "an escape")?.into());
            text.push_str(rest);
        }
        self.take(inside.len() + 2);
        Ok(text)
    }

    /// `@name` or `@"name"`, with the index that tells it from others of that name.
    pub fn symbol(&mut self) -> Expected<Symbol> {
        self.expect("@")?;
        let name = if self.peek() == "\"" { self.string()? } else { self.word()?.to_owned() };
        Ok((name, if self.eat("#") { Some(self.number()?) } else { None }))
    }
}

/// A name, and an index if the name is not unique.
pub(super) type Symbol = (String, Option<usize>);
