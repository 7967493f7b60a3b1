//! The dominator tree of a control-flow graph.

use super::Cfg;
use crate::{Block, Table};

pub(super) struct Tree {
    pub(super) idom: Table<Block, Block>,
    /// The range of the block's subtree in a preorder numbering.
    pub(super) subtree: Table<Block, (u32, u32)>,
}

impl Tree {
    pub(super) fn new(cfg: &Cfg) -> Tree {
        let mut tree =
            Tree { idom: cfg.position.side(Block::ENTRY), subtree: cfg.position.side((0, 1)) };
        tree.find_dominators(cfg);
        tree
    }

    pub(super) fn dominates(&self, a: Block, b: Block) -> bool {
        let (start, size) = self.subtree[a];
        self.subtree[b].0.wrapping_sub(start) < size
    }

    pub(super) fn is_entered_sideways(&self, cfg: &Cfg, block: Block) -> bool {
        let is_backward = |pred: &&Block| cfg.position[**pred] >= cfg.position[block];
        cfg.preds[block].iter().filter(is_backward).any(|&pred| !self.dominates(block, pred))
    }

    /// Cooper, Harvey and Kennedy's iteration. Taking the latest predecessors first keeps it linear
    /// on the join of a long `else if` ladder.
    fn find_dominators(&mut self, cfg: &Cfg) {
        let mut first_round = true;
        loop {
            let (mut changed, mut irreducible) = (false, false);
            // The last block for which each was passed. No way up the tree is then taken twice.
            let mut passed = self.idom.side(Block::ENTRY);
            for index in 1..cfg.order.len() {
                let block = cfg.order[index];
                let known = |pred: &Block| !first_round || cfg.position(*pred) < index;
                let preds = cfg.preds[block].iter().rev().copied().filter(known);
                let meet = |above: Block, mut pred: Block| {
                    while cfg.position[pred] > cfg.position[above] {
                        if std::mem::replace(&mut passed[pred], block) == block {
                            return above;
                        }
                        pred = self.idom[pred];
                    }
                    self.intersect(cfg, above, pred)
                };
                let idom = preds.reduce(meet).unwrap_or(Block::ENTRY);
                changed |= std::mem::replace(&mut self.idom[block], idom) != idom;
            }
            if first_round {
                // One round is exact if every backward edge leads to a dominator of its source.
                self.number_subtrees(cfg);
                irreducible = cfg.order.iter().any(|&block| self.is_entered_sideways(cfg, block));
            }
            match first_round {
                true if !irreducible => return,
                false if !changed => return self.number_subtrees(cfg),
                _ => {}
            }
            first_round = false;
        }
    }

    /// [`Cfg::common_dominator`] for a tree that is still growing, and so has no numbers.
    fn intersect(&self, cfg: &Cfg, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if cfg.position[a] > cfg.position[b] {
                a = self.idom[a];
            } else {
                b = self.idom[b];
            }
        }
        a
    }

    fn number_subtrees(&mut self, cfg: &Cfg) {
        for &block in &cfg.order {
            self.subtree[block] = (0, 1);
        }
        for &block in cfg.order[1..].iter().rev() {
            self.subtree[self.idom[block]].1 += self.subtree[block].1;
        }
        let mut next = self.idom.side(1);
        for &block in &cfg.order[1..] {
            let parent = self.idom[block];
            self.subtree[block].0 = self.subtree[parent].0 + next[parent];
            next[parent] += self.subtree[block].1;
        }
    }
}
