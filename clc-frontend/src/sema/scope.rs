//! Names in nested scopes.

use crate::symbol::{BySymbol, Symbol};
use crate::syntax::ast::{At, Name};

#[derive(Clone, Copy)]
pub struct Binding<T> {
    pub meaning: T,
    /// Where it was declared.
    pub at: At,
    depth: usize,
}

/// One of C's name spaces.
pub struct Scopes<T> {
    visible: BySymbol<Option<Binding<T>>>,
    /// What the names declared in open blocks meant before.
    hidden: Vec<(Symbol, Option<Binding<T>>)>,
    /// For each open block, where its part of `hidden` starts.
    starts: Vec<usize>,
}

impl<T: Copy> Scopes<T> {
    pub fn new() -> Self {
        Scopes { visible: BySymbol::default(), hidden: Vec::new(), starts: Vec::new() }
    }

    /// The number of open blocks.
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for (name, before) in self.hidden.drain(start..).rev() {
            *self.visible.slot(name) = before;
        }
    }

    pub fn find(&self, name: Symbol) -> Option<T> {
        self.visible.get(name).map(|binding| binding.meaning)
    }

    /// The number of blocks around the name's declaration.
    pub fn depth_of(&self, name: Symbol) -> usize {
        self.visible.get(name).map_or(0, |binding| binding.depth)
    }

    /// What the innermost scope says of the name.
    pub fn find_here(&self, name: Symbol) -> Option<Binding<T>> {
        self.visible.get(name).filter(|binding| binding.depth == self.depth())
    }

    pub fn declare(&mut self, name: Name, meaning: T) {
        let binding = Binding { meaning, at: name.at, depth: self.depth() };
        let before = self.visible.slot(name.symbol).replace(binding);
        if self.depth() > 0 {
            self.hidden.push((name.symbol, before));
        }
    }
}
