//! What an application says that a kernel reaches through pointers in memory.
//!
//! A kernel can reach all shared memory here. But a free that waits must know of such a kernel, and a GPU
//! has only the declared memory at hand, so checked mode holds the kernel to it there.

use std::ops::Range;

use crate::Home;

/// One call of `clSetKernelExecInfo`. It replaces the last of its kind.
pub enum Declared {
    /// Pointers into shared virtual memory.
    Virtual(Vec<usize>),
    /// Pointers into unified shared memory.
    Unified(Vec<usize>),
    /// Pointers into buffers with public addresses.
    Buffers(Vec<usize>),
    /// Whether it may use any unified allocation with this home.
    All(Home, bool),
}

#[derive(Clone, Default)]
pub(crate) struct Indirect {
    virtual_memory: Vec<usize>,
    unified: Vec<usize>,
    buffers: Vec<usize>,
    homes: [bool; 3],
}

impl Indirect {
    pub fn declare(&mut self, declared: Declared) {
        match declared {
            Declared::Virtual(pointers) => self.virtual_memory = pointers,
            Declared::Unified(pointers) => self.unified = pointers,
            Declared::Buffers(pointers) => self.buffers = pointers,
            Declared::All(home, uses) => self.homes[home as usize] = uses,
        }
    }

    pub fn has_unified(&self) -> bool {
        !self.unified.is_empty() || self.homes.contains(&true)
    }

    /// Tells of an allocation whether it is declared, or one of the `arguments` points into it.
    pub fn test(
        &self,
        arguments: impl Iterator<Item = usize>,
    ) -> impl Fn(&Range<usize>, Option<Home>) -> bool {
        let listed = [&self.virtual_memory, &self.unified, &self.buffers].into_iter().flatten();
        let mut pointers: Vec<usize> = listed.copied().chain(arguments).collect();
        pointers.sort_unstable();
        move |bytes, home| {
            let first = pointers.get(pointers.partition_point(|&it| it < bytes.start));
            // A pointer may be just past the end.
            first.is_some_and(|&it| it <= bytes.end)
                || home.is_some_and(|home| self.homes[home as usize])
        }
    }
}
