//! The control-flow graph of a function: order, predecessors and dominators.

use smallvec::SmallVec;

use crate::{Block, BlockData, Function, Table};

const UNREACHABLE: u32 = u32::MAX;

/// A snapshot of the reachable part of a function's graph.
pub struct Cfg {
    /// The reachable blocks in reverse postorder, a branch's first target before its second.
    pub order: Vec<Block>,
    position: Table<Block, u32>,
    preds: Table<Block, SmallVec<[Block; 2]>>,
    idom: Table<Block, Block>,
    /// The range of the block's subtree in a preorder numbering of the dominator tree.
    subtree: Table<Block, (u32, u32)>,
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
        let (idom, subtree) = (func.blocks.side(Block::ENTRY), func.blocks.side((0, 1)));
        let mut cfg = Cfg { order, position, preds, idom, subtree };
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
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
        (block != Block::ENTRY).then(|| self.idom[block])
    }

    /// Whether every path to `b` passes `a`, or `a` is `b`. Both must be reachable.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (start, size) = self.subtree[a];
        self.subtree[b].0.wrapping_sub(start) < size
    }

    /// Whether an edge leads back to the block from one that it does not dominate, so that the block
    /// is on a cycle with several entries.
    pub fn is_entered_sideways(&self, block: Block) -> bool {
        let is_backward = |pred: &&Block| self.position[**pred] >= self.position[block];
        self.preds[block].iter().filter(is_backward).any(|&pred| !self.dominates(block, pred))
    }

    /// The nearest block that dominates both. Both must be reachable.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        // Only the earlier one climbs: the later one may be at the far end of an `else if` ladder.
        let (mut top, later) = if self.position[a] < self.position[b] { (a, b) } else { (b, a) };
        while !self.dominates(top, later) {
            top = self.idom[top];
        }
        top
    }

    /// The reachable blocks in an order in which each is directly followed by all that it
    /// dominates. Like [`Cfg::order`], it has every block before the targets of its forward edges.
    pub fn dominator_order(&self) -> Vec<Block> {
        let mut order = self.order.clone();
        for &block in &self.order {
            order[self.subtree[block].0 as usize] = block;
        }
        order
    }

    /// For each block, the blocks where its dominance ends.
    pub fn frontiers(&self) -> Table<Block, Vec<Block>> {
        let mut frontiers = self.idom.side(Vec::new());
        for &merge in self.order.iter().filter(|&&block| self.preds[block].len() > 1) {
            for &pred in &self.preds[merge] {
                let mut block = pred;
                while block != self.idom[merge] && frontiers[block].last() != Some(&merge) {
                    frontiers[block].push(merge);
                    block = self.idom[block];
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

    /// Cooper, Harvey and Kennedy's iteration. Taking the latest predecessors first keeps it linear
    /// on the join of a long `else if` ladder.
    fn find_dominators(&mut self) {
        let mut first_round = true;
        loop {
            let (mut changed, mut irreducible) = (false, false);
            // The last block for which each was passed. No way up the tree is then taken twice.
            let mut passed = self.idom.side(Block::ENTRY);
            for index in 1..self.order.len() {
                let block = self.order[index];
                let known = |pred: &Block| !first_round || self.position(*pred) < index;
                let preds = self.preds[block].iter().rev().copied().filter(known);
                let meet = |above: Block, mut pred: Block| {
                    while self.position[pred] > self.position[above] {
                        if std::mem::replace(&mut passed[pred], block) == block {
                            return above;
                        }
                        pred = self.idom[pred];
                    }
                    self.intersect(above, pred)
                };
                let idom = preds.reduce(meet).unwrap_or(Block::ENTRY);
                changed |= std::mem::replace(&mut self.idom[block], idom) != idom;
            }
            if first_round {
                // One round is exact if every backward edge leads to a dominator of its source.
                self.number_subtrees();
                irreducible = self.order.iter().any(|&block| self.is_entered_sideways(block));
            }
            if !(if first_round { irreducible } else { changed }) {
                return;
            }
            first_round = false;
        }
    }

    /// [`Cfg::common_dominator`] for a tree that is still growing, and so has no numbers.
    fn intersect(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.position[a] > self.position[b] {
                a = self.idom[a];
            } else {
                b = self.idom[b];
            }
        }
        a
    }

    fn number_subtrees(&mut self) {
        for &block in &self.order {
            self.subtree[block] = (0, 1);
        }
        for &block in self.order[1..].iter().rev() {
            self.subtree[self.idom[block]].1 += self.subtree[block].1;
        }
        let mut next = self.idom.side(1);
        for &block in &self.order[1..] {
            let parent = self.idom[block];
            self.subtree[block].0 = self.subtree[parent].0 + next[parent];
            next[parent] += self.subtree[block].1;
        }
    }
}

/// What [`Cfg::order`] holds, for those who need no more.
pub fn reverse_postorder(func: &Function) -> Vec<Block> {
    let mut seen = func.blocks.side(false);
    let mut order = Vec::with_capacity(func.blocks.len());
    let mut stack = vec![(Block::ENTRY, func[Block::ENTRY].term.edges().iter())];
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
