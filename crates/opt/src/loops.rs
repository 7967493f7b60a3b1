//! Natural loops. Cycles with several entries are not among them.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Args, Block, Edge, Function, Table, Terminator, Value};

/// A header and the blocks that lead back to it.
pub struct Loop {
    /// The block that dominates the others.
    pub header: Block,
    /// The index of the next loop outward.
    pub parent: Option<usize>,
    /// All its blocks, those of inner loops too, in reverse postorder.
    pub blocks: Vec<Block>,
    /// Whether no other loop lies within it.
    pub innermost: bool,
}

/// The loops of a function.
pub struct Loops {
    /// Each loop comes before those around it.
    pub list: Vec<Loop>,
    innermost: Table<Block, Option<usize>>,
    /// The start and length of each loop's subtree, in a preorder numbering.
    subtree: Vec<(usize, usize)>,
}

impl Loops {
    /// Finds the loops.
    pub fn new(func: &Function, cfg: &Cfg) -> Loops {
        let mut loops =
            Loops { list: Vec::new(), innermost: func.blocks.side(None), subtree: Vec::new() };
        for &header in cfg.order.iter().rev() {
            let latches = cfg.preds(header).iter().filter(|&&pred| cfg.dominates(header, pred));
            let mut work: Vec<Block> = latches.copied().collect();
            if work.is_empty() {
                continue;
            }
            let this = loops.list.len();
            loops.list.push(Loop { header, parent: None, blocks: Vec::new(), innermost: true });
            loops.innermost[header] = Some(this);
            while let Some(block) = work.pop() {
                match loops.around(block).last() {
                    None => {
                        loops.innermost[block] = Some(this);
                        work.extend(cfg.preds(block));
                    }
                    Some(inner) if inner != this => {
                        loops.list[inner].parent = Some(this);
                        loops.list[this].innermost = false;
                        work.extend(cfg.preds(loops.list[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
        for &block in &cfg.order {
            let mut next = loops.innermost[block];
            while let Some(index) = next {
                loops.list[index].blocks.push(block);
                next = loops.list[index].parent;
            }
        }
        loops.number_subtrees();
        loops
    }

    fn number_subtrees(&mut self) {
        let count = self.list.len();
        // The last entry stands for the function.
        self.subtree = vec![(0, 1); count + 1];
        for (index, found) in self.list.iter().enumerate() {
            self.subtree[found.parent.unwrap_or(count)].1 += self.subtree[index].1;
        }
        let mut next = vec![1; count + 1];
        for (index, found) in self.list.iter().enumerate().rev() {
            let parent = found.parent.unwrap_or(count);
            self.subtree[index].0 = self.subtree[parent].0 + next[parent];
            next[parent] += self.subtree[index].1;
        }
    }

    /// The innermost loop that holds the block.
    pub fn of(&self, block: Block) -> Option<usize> {
        self.innermost.get(block).copied().flatten()
    }

    /// The loops that hold the block, from the innermost outward.
    pub fn around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.of(block), |&index| self.list[index].parent)
    }

    /// A guess at how often a block runs, for each run of the function.
    pub fn weight(&self, func: &Function, block: Block) -> f32 {
        let passes = 8f32.powi(self.around(block).take(8).count() as i32);
        if func[block].cold { passes / 64.0 } else { passes }
    }

    /// Whether the loop holds the block.
    pub fn contains(&self, index: usize, block: Block) -> bool {
        let (start, size) = self.subtree[index];
        self.of(block).is_some_and(|inner| self.subtree[inner].0.wrapping_sub(start) < size)
    }

    /// The loop that this block is the header of.
    pub fn headed_by(&self, block: Block) -> Option<usize> {
        self.of(block).filter(|&index| self.list[index].header == block)
    }

    /// The sources of the edges back to the loop's header.
    pub fn latches<'a>(&'a self, cfg: &'a Cfg, index: usize) -> impl Iterator<Item = Block> + 'a {
        let preds = cfg.preds(self.list[index].header).iter().copied();
        preds.filter(move |&pred| self.contains(index, pred))
    }

    /// The last block that every pass of the loop reaches before it ends.
    pub(crate) fn in_every_pass(&self, func: &Function, cfg: &Cfg, index: usize) -> Block {
        let Loop { header, ref blocks, .. } = self.list[index];
        let ends_a_pass = |&block: &Block| {
            func[block].term.edges().iter().any(|e| e.to == header || !self.contains(index, e.to))
        };
        let ends = blocks.iter().copied().filter(ends_a_pass);
        ends.reduce(|a, b| cfg.common_dominator(a, b)).unwrap_or(header)
    }

    /// The one block that leads into the loop, after [`add_preheaders`].
    pub fn preheader(&self, cfg: &Cfg, index: usize) -> Block {
        cfg.preds(self.list[index].header)[0]
    }
}

/// Gives every loop one block that does nothing but enter it and one that leads back to its header.
pub fn add_preheaders(func: &mut Function) -> (Cfg, Loops) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    let before = func.blocks.len();
    for (index, found) in loops.list.iter().enumerate() {
        let (inside, outside): (Vec<Block>, Vec<Block>) =
            cfg.preds(found.header).iter().partition(|&&pred| loops.contains(index, pred));
        if !matches!(outside[..], [only] if matches!(func[only].term, Terminator::Jump(_))) {
            funnel(func, &outside, found.header);
        }
        if inside.len() > 1 {
            funnel(func, &inside, found.header);
        }
    }
    if func.blocks.len() == before {
        return (cfg, loops);
    }
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    (cfg, loops)
}

/// Sends the edges from `sources` to `target` through one new block.
fn funnel(func: &mut Function, sources: &[Block], target: Block) {
    let block = func.add_block();
    let edges = sources.iter().flat_map(|&source| func[source].term.edges());
    let given: Vec<Args> =
        edges.filter(|edge| edge.to == target).map(|edge| edge.args.clone()).collect();
    // A parameter where all edges agree would look like a difference between the paths.
    let differs = |at: usize| given.iter().any(|args| args[at] != given[0][at]);
    let differing: Vec<bool> = (0..given[0].len()).map(differs).collect();
    let onward = |(&arg, &differs): (&Value, &bool)| {
        if differs { func.add_param(block, func.ty(arg)) } else { arg }
    };
    let args = given[0].iter().zip(&differing).map(onward).collect();
    func[block].term = Terminator::Jump(Edge { to: target, args });
    for &source in sources {
        for edge in func[source].term.edges_mut().iter_mut().filter(|edge| edge.to == target) {
            let mut differing = differing.iter();
            edge.args.retain(|_| differing.next() == Some(&true));
            edge.to = block;
        }
    }
}

/// Puts a new, empty block on an edge.
pub fn split_edge(func: &mut Function, from: Block, edge: usize) -> Block {
    let block = func.add_block();
    let edge = mem::replace(&mut func[from].term.edges_mut()[edge], block.into());
    func[block].term = Terminator::Jump(edge);
    block
}
