//! Writes preprocessed tokens as source again.
//!
//! Program binaries store this text, so every later release must still read it. Tokens keep their
//! file and line, and their column unless a macro's expansion is in the way.

use crate::source::{Line, Pos, Sources};
use crate::symbol::Symbols;
use crate::token::{Kind, Token};
use crate::{limits, literal};

/// The words of the pragma that turns macro expansion off.
pub const VERBATIM: [&str; 2] = ["ferrocl", "preprocessed"];

/// Fails at the token where the text has become too long to be compiled again.
pub fn print(tokens: &[Token], sources: &Sources, symbols: &Symbols<'_>) -> Result<Vec<u8>, Pos> {
    let mut text = format!("#pragma {}", VERBATIM.join(" ")).into_bytes();
    text.reserve(tokens.len() * 4);
    // The line being written, and where it starts in the text; none after a directive.
    let mut current: Option<Line> = None;
    let mut line_start = 0;
    let mut previous_end = None;
    for token in tokens.iter().filter(|token| token.kind != Kind::End) {
        let (spelling, offset) = (symbols.bytes(token.symbol), token.pos.offset());
        if text.len() + spelling.len() > limits::SOURCE_BYTES {
            return Err(token.pos);
        }
        if token.kind == Kind::Pragma {
            text.extend_from_slice(b"\n#pragma ");
            text.extend_from_slice(spelling);
            current = None;
            continue;
        }
        if !current.as_ref().is_some_and(|line| line.range.contains(&offset)) {
            let line = sources.line(token.pos);
            let same_file = current.filter(|current| current.name == line.name);
            match same_file.map(|current| line.number.checked_sub(current.number)) {
                Some(Some(gap @ 1..=8)) => text.extend((0..gap).map(|_| b'\n')),
                step => {
                    text.extend(format!("\n#line {} ", line.number).bytes());
                    if step.is_none() {
                        text.extend(literal::quote(sources.names()[line.name].as_bytes()));
                    }
                    text.push(b'\n');
                }
            }
            line_start = text.len();
            current = Some(line);
        }
        let column = current.as_ref().map_or(0, |line| offset - line.range.start);
        let written = text.len() - line_start;
        if (written + 1..written + 200).contains(&column) {
            text.resize(line_start + column, b' ');
        } else if written > 0 && (token.pos.is_expanded() || previous_end != Some(offset)) {
            text.push(b' ');
        }
        text.extend_from_slice(spelling);
        previous_end = (!token.pos.is_expanded()).then_some(offset + spelling.len());
    }
    text.push(b'\n');
    Ok(text)
}
