//! The control-flow graph of a function: order, predecessors and dominators.

mod tree;

use std::cell::OnceCell;

use smallvec::SmallVec;

use self::tree::Tree;
use crate::{Block, BlockData, Function, Table};

const UNREACHABLE: u32 = u32::MAX;

/// A snapshot of the reachable part of a function's graph.
pub struct Cfg {
    /// The reachable blocks in reverse postorder, a branch's first target before its second.
    pub order: Vec<Block>,
    position: Table<Block, u32>,
    preds: Table<Block, SmallVec<[Block; 2]>>,
    /// Found when it is first asked for, as most passes need none.
    tree: OnceCell<Tree>,
}

impl Cfg {
    /// Analyses a function.
    pub fn new(func: &Function) -> Cfg {
        let order = reverse_postorder(func);
        let mut position = func.blocks.side(UNREACHABLE);
        let mut preds = func.blocks.side(SmallVec::new());
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            for edge in func[block].term.edges() {
                preds[edge.to].push(block);
            }
        }
        Cfg { order, position, preds, tree: OnceCell::new() }
    }

    /// Whether a path leads from the entry to the block.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != UNREACHABLE
    }

    /// The block's place in [`Cfg::order`].
    pub fn position(&self, block: Block) -> usize {
        self.position[block] as usize
    }

    /// The source of each edge into the block, in the order of [`Cfg::order`].
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.preds[block]
    }

    /// The nearest other block that every path to this one passes; none for the entry.
    pub fn idom(&self, block: Block) -> Option<Block> {
        (block != Block::ENTRY).then(|| self.tree().idom[block])
    }

    /// Whether every path to `b` passes `a`, or `a` is `b`. Both must be reachable.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.tree().dominates(a, b)
    }

    /// Whether an edge leads back to the block from one that it does not dominate, so that the block
    /// is on a cycle with several entries.
    pub fn is_entered_sideways(&self, block: Block) -> bool {
        self.tree().is_entered_sideways(self, block)
    }

    /// The nearest block that dominates both. Both must be reachable.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        // Only the earlier one climbs: the later one may be at the far end of an `else if` ladder.
        let (mut top, later) = if self.position[a] < self.position[b] { (a, b) } else { (b, a) };
        while !self.dominates(top, later) {
            top = self.tree().idom[top];
        }
        top
    }

    /// The reachable blocks in an order in which each is directly followed by all that it
    /// dominates. Like [`Cfg::order`], it has every block before the targets of its forward edges.
    pub fn dominator_order(&self) -> Vec<Block> {
        let mut order = self.order.clone();
        for &block in &self.order {
            order[self.tree().subtree[block].0 as usize] = block;
        }
        order
    }

    /// For each block, the blocks where its dominance ends.
    pub fn frontiers(&self) -> Table<Block, Vec<Block>> {
        let mut frontiers = self.position.side(Vec::new());
        for &merge in self.order.iter().filter(|&&block| self.preds[block].len() > 1) {
            for &pred in &self.preds[merge] {
                let mut block = pred;
                while block != self.tree().idom[merge] && frontiers[block].last() != Some(&merge) {
                    frontiers[block].push(merge);
                    block = self.tree().idom[block];
                }
            }
        }
        frontiers
    }

    /// Empties the blocks that cannot be reached.
    pub fn clear_unreachable(&self, func: &mut Function) {
        for block in self.position.ids().filter(|&block| !self.is_reachable(block)) {
            func[block] = BlockData::default();
        }
    }

    fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| Tree::new(self))
    }
}

/// What [`Cfg::order`] holds, for those who need no more.
pub fn reverse_postorder(func: &Function) -> Vec<Block> {
    let mut seen = func.blocks.side(false);
    let mut order = Vec::with_capacity(func.blocks.len());
    let mut stack = Vec::with_capacity(func.blocks.len());
    stack.push((Block::ENTRY, func[Block::ENTRY].term.edges().iter()));
    seen[Block::ENTRY] = true;
    while let Some((block, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(edge) if seen[edge.to] => {}
            Some(edge) => {
                seen[edge.to] = true;
                stack.push((edge.to, func[edge.to].term.edges().iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
