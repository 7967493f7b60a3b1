//! Interned spellings of tokens.

use bumpalo::Bump;
use rustc_hash::FxHashMap;

/// A spelling. Equal spellings have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// A small number, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Most tokens are one ASCII character. Those are their own symbols, and need no hashing.
static ASCII: [u8; 128] = {
    let mut bytes = [0; 128];
    let mut byte = 0;
    while byte < 128 {
        bytes[byte] = byte as u8;
        byte += 1;
    }
    bytes
};

/// The spellings of one compilation.
pub struct Symbols<'a> {
    arena: &'a Bump,
    known: FxHashMap<&'a [u8], Symbol>,
    spellings: Vec<&'a [u8]>,
}

impl<'a> Symbols<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Symbols { arena, known: FxHashMap::default(), spellings: ASCII.chunks(1).collect() }
    }

    pub fn intern(&mut self, spelling: &[u8]) -> Symbol {
        if let Some(symbol) = self.find(spelling) {
            return symbol;
        }
        let symbol = Symbol(self.spellings.len() as u32);
        let spelling = self.arena.alloc_slice_copy(spelling);
        self.spellings.push(spelling);
        self.known.insert(spelling, symbol);
        symbol
    }

    /// The symbol of a spelling that the compilation has met.
    pub fn find(&self, spelling: &[u8]) -> Option<Symbol> {
        match *spelling {
            [byte @ 0..128] => Some(Symbol(byte.into())),
            _ => self.known.get(spelling).copied(),
        }
    }

    /// Whether the compilation has met this word of several letters.
    pub fn contains(&self, word: &str) -> bool {
        self.known.contains_key(word.as_bytes())
    }

    pub fn bytes(&self, symbol: Symbol) -> &'a [u8] {
        self.spellings[symbol.index()]
    }

    /// The spelling as text. Only literals and stray bytes can fail to be UTF-8.
    pub fn text(&self, symbol: Symbol) -> &'a str {
        std::str::from_utf8(self.bytes(symbol)).unwrap_or("\u{fffd}")
    }
}

/// A side table that has a default for every symbol.
pub struct BySymbol<T>(Vec<T>);

impl<T> Default for BySymbol<T> {
    fn default() -> Self {
        BySymbol(Vec::new())
    }
}

impl<T: Copy + Default> BySymbol<T> {
    pub fn get(&self, symbol: Symbol) -> T {
        self.0.get(symbol.index()).copied().unwrap_or_default()
    }

    pub fn slot(&mut self, symbol: Symbol) -> &mut T {
        if symbol.index() >= self.0.len() {
            self.0.resize(symbol.index() + 64, T::default());
        }
        &mut self.0[symbol.index()]
    }
}
