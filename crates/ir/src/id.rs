//! Typed indices, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// A typed index into a [`Table`].
pub trait Id: Copy {
    /// The id at this position.
    fn new(index: usize) -> Self;
    /// The position.
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32);

        impl Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )*};
}

ids! {
    /// An instruction and its result, a block parameter or a constant.
    Value "v",
    /// A basic block.
    Block "b",
    /// A piece of a function's private memory.
    Slot "s",
    /// A function of a module.
    FuncId "f",
    /// A variable of a module.
    GlobalId "g",
    /// An assignable variable, which [`crate::Variables`] turns into SSA values.
    Var "x",
}

impl Block {
    /// Where every function starts. Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);
}

/// A vector indexed by `K`: an arena, or a side table of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> Table<K, V> {
    /// Adds an entry.
    pub fn push(&mut self, value: V) -> K {
        self.0.push(value);
        K::new(self.0.len() - 1)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entry for `id`, if the table reaches that far.
    pub fn get(&self, id: K) -> Option<&V> {
        self.0.get(id.index())
    }

    /// The ids of the present entries.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.0.len()).map(K::new)
    }

    /// The entries with their ids.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.0.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }

    /// The entries.
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.0.iter()
    }

    /// The entries, to change.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.0.iter_mut()
    }

    /// A side table with `value` for each entry of this one.
    pub fn side<T: Clone>(&self, value: T) -> Table<K, T> {
        Table(vec![value; self.0.len()], PhantomData)
    }

    /// The entry for `id`, after growing the table with defaults to reach it.
    pub fn entry(&mut self, id: K) -> &mut V
    where
        V: Default,
    {
        if id.index() >= self.0.len() {
            self.0.resize_with(id.index() + 1, V::default);
        }
        &mut self.0[id.index()]
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.0[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.0[id.index()]
    }
}
