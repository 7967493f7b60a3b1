//! Source files as people save them, and positions in them.
//!
//! Loading does C's first two translation phases, so the lexer sees only `\n` line ends and no
//! splices. A splice still starts a new line in the line table, which keeps positions true.

use std::borrow::Cow;
use std::ops::Range;

/// A byte of one inclusion of a file. A token from a macro's body has the position of the macro's
/// use, with a mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pos(u32);

impl Pos {
    const EXPANDED: u32 = 1 << 31;

    pub fn plus(self, bytes: usize) -> Pos {
        Pos(self.0 + bytes as u32)
    }

    pub fn expanded(self) -> Pos {
        Pos(self.0 | Pos::EXPANDED)
    }

    pub fn is_expanded(self) -> bool {
        self.0 & Pos::EXPANDED != 0
    }

    /// The distance from the start of the first file.
    pub fn offset(self) -> usize {
        (self.0 & !Pos::EXPANDED) as usize
    }
}

/// All the files that have been read.
#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    /// The names of files, and those that `#line` gave.
    names: Vec<String>,
    size: usize,
}

struct File {
    start: usize,
    text: Vec<u8>,
    line_starts: Vec<u32>,
    /// Ordered by `from`; the first is for line 0.
    numberings: Vec<Numbering>,
}

/// From the line at index `from` on, lines count from `number` in the file called `name`.
struct Numbering {
    from: usize,
    number: u32,
    name: usize,
}

/// A line of a file.
#[derive(Clone, Default)]
pub struct Line {
    /// An index into [`Sources::names`].
    pub name: usize,
    pub number: u32,
    /// The offsets of its bytes.
    pub range: Range<usize>,
    /// Which inclusion of which file it is in.
    pub file: usize,
}

impl Sources {
    /// Adds a file, and returns its first position.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Pos {
        let (text, line_starts) = normalise(&decode(bytes));
        let start = self.size;
        self.size += text.len() + 1;
        let numberings = vec![Numbering { from: 0, number: 1, name: self.name(name) }];
        self.files.push(File { start, text, line_starts, numberings });
        Pos(start as u32)
    }

    /// Bytes in all files.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The text from `pos` to the end of its file.
    pub fn rest(&self, pos: Pos) -> &[u8] {
        let file = &self.files[self.file_index(pos)];
        &file.text[pos.offset() - file.start..]
    }

    /// Gives a number, and perhaps a file name, to the line after the one that holds `pos`.
    pub fn renumber(&mut self, pos: Pos, number: u32, name: Option<&str>) {
        let line = self.line(pos);
        let name = name.map_or(line.name, |name| self.name(name));
        let file = &mut self.files[line.file];
        let from = file.line_index(pos) + 1;
        file.numberings.push(Numbering { from, number, name });
    }

    /// The line that holds `pos`.
    pub fn line(&self, pos: Pos) -> Line {
        let file_index = self.file_index(pos);
        let file = &self.files[file_index];
        let index = file.line_index(pos);
        let numbering = &file.numberings[file.numberings.partition_point(|n| n.from <= index) - 1];
        let end = file.line_starts.get(index + 1).map_or(file.text.len() + 1, |&end| end as usize);
        Line {
            name: numbering.name,
            number: numbering.number.saturating_add((index - numbering.from) as u32),
            range: file.start + file.line_starts[index] as usize..file.start + end,
            file: file_index,
        }
    }

    /// The bytes of a line, without its end.
    pub fn text(&self, line: &Line) -> &[u8] {
        let file = &self.files[line.file];
        let end = (line.range.end - file.start).min(file.text.len());
        let text = &file.text[line.range.start - file.start..end];
        text.strip_suffix(b"\n").unwrap_or(text)
    }

    fn file_index(&self, pos: Pos) -> usize {
        self.files.partition_point(|file| file.start <= pos.offset()) - 1
    }

    fn name(&mut self, name: &str) -> usize {
        // Only recent names are reused, so that a flood of `#line` takes linear time.
        let recent = self.names.iter().rev().take(256).position(|known| known == name);
        recent.map(|back| self.names.len() - 1 - back).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }
}

impl File {
    fn line_index(&self, pos: Pos) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= pos.offset() - self.start) - 1
    }
}

/// Whether this is UTF-16 that was passed as a C string, and so ends at its first character.
pub fn is_cut_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] if rest.len() < 4)
}

/// Removes a byte-order mark and all NULs. That also makes UTF-16 with no mark readable.
fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = rest.as_chunks().0.iter().map(|&pair| unit(pair));
        let units: Vec<u16> = units.filter(|&unit| unit != 0).collect();
        Cow::Owned(String::from_utf16_lossy(&units).into_bytes())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match rest.contains(&0) {
            true => rest.iter().copied().filter(|&byte| byte != 0).collect(),
            false => Cow::Borrowed(rest),
        },
    }
}

/// Replaces trigraphs, unifies line ends and splices lines. Also returns where lines start.
fn normalise(mut rest: &[u8]) -> (Vec<u8>, Vec<u32>) {
    let mut text = Vec::with_capacity(rest.len());
    let mut line_starts = vec![0];
    while let Some(plain) = rest.iter().position(|b| matches!(b, b'\n' | b'\r' | b'\\' | b'?')) {
        text.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        if let Some(after) = after_line_end(rest) {
            text.push(b'\n');
            line_starts.push(text.len() as u32);
            rest = after;
            continue;
        }
        let (byte, length) = trigraph(rest).map_or((rest[0], 1), |byte| (byte, 3));
        rest = &rest[length..];
        let blanks = rest.iter().take_while(|b| matches!(b, b' ' | b'\t')).count();
        match after_line_end(&rest[blanks..]) {
            Some(after) if byte == b'\\' => {
                line_starts.push(text.len() as u32);
                rest = after;
            }
            _ => text.push(byte),
        }
    }
    text.extend_from_slice(rest);
    (text, line_starts)
}

fn after_line_end(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\r', b'\n', rest @ ..] | [b'\r' | b'\n', rest @ ..] => Some(rest),
        _ => None,
    }
}

fn trigraph(text: &[u8]) -> Option<u8> {
    let [b'?', b'?', last, ..] = text else { return None };
    b"=/'()!<>-".iter().position(|known| known == last).map(|index| b"#\\^[]|{}~"[index])
}
