//! Builds SSA form from assignable variables.
//!
//! While code is emitted, a read that finds no earlier write in its own block yields a placeholder.
//! [`Variables::finish`] runs once the graph is complete. It puts block parameters on the iterated
//! dominance frontier of each variable's writes (Cytron et al.), only where a read needs them, and
//! replaces the placeholders. Blocks can therefore be filled and connected in any order.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::Cfg;
use crate::{Block, Function, Id, Loc, Op, Table, Type, Value, Var};

/// The variables of a function under construction.
#[derive(Default)]
pub struct Variables {
    vars: Table<Var, Variable>,
    /// What each variable holds at the end of the code emitted into a block so far.
    current: FxHashMap<(Var, Block), Value>,
}

struct Variable {
    ty: Type,
    written: Vec<Block>,
    /// Placeholders for the value on entry to a block.
    reads: Vec<(Block, Value)>,
}

impl Variables {
    /// Adds a variable, undefined until it is written.
    pub fn declare(&mut self, ty: Type) -> Var {
        self.vars.push(Variable { ty, written: Vec::new(), reads: Vec::new() })
    }

    /// The type that the variable was declared with.
    pub fn ty(&self, var: Var) -> Type {
        self.vars[var].ty
    }

    /// Assigns to the variable after the code that is in `block` so far.
    pub fn write(&mut self, var: Var, block: Block, value: Value) {
        self.current.insert((var, block), value);
        let written = &mut self.vars[var].written;
        if written.last() != Some(&block) {
            written.push(block);
        }
    }

    /// The variable's value after the code that is in `block` so far.
    pub fn read(&mut self, func: &mut Function, var: Var, block: Block) -> Value {
        *self.current.entry((var, block)).or_insert_with(|| {
            let placeholder = func.add_value(Op::Param, self.vars[var].ty, &[], Loc::default());
            self.vars[var].reads.push((block, placeholder));
            placeholder
        })
    }

    /// Connects every read to the writes that reach it, and empties unreachable blocks.
    pub fn finish(self, func: &mut Function) {
        let cfg = Cfg::new(func);
        cfg.clear_unreachable(func);
        let mut resolver = Resolver {
            frontiers: cfg.frontiers(),
            cfg: &cfg,
            current: &self.current,
            merges: func.blocks.side(None),
            writes: func.blocks.side(None),
            on_entry: func.blocks.side(None),
            unfilled: Vec::new(),
        };
        let mut replaced: Table<Value, Option<Value>> = Table::default();
        for (var, variable) in self.vars.iter().filter(|(_, variable)| !variable.reads.is_empty()) {
            resolver.mark(var, variable);
            for &(block, placeholder) in &variable.reads {
                if cfg.is_reachable(block) {
                    let value = resolver.value_on_entry(func, var, variable.ty, block);
                    *replaced.entry(placeholder) = Some(value);
                }
            }
            resolver.fill_edges(func, var, variable.ty);
        }
        // One variable may have been assigned another's placeholder. Those chains follow the
        // dominator tree upward, so they end.
        func.map_uses(|used| {
            let mut value = used;
            while let Some(&Some(next)) = replaced.get(value) {
                value = next;
            }
            if value != used {
                replaced[used] = Some(value);
            }
            value
        });
    }
}

/// Side tables for one variable at a time. Entries name their variable, so none needs clearing.
struct Resolver<'a> {
    cfg: &'a Cfg,
    frontiers: Table<Block, Vec<Block>>,
    current: &'a FxHashMap<(Var, Block), Value>,
    merges: Table<Block, Option<Var>>,
    writes: Table<Block, Option<Var>>,
    on_entry: Table<Block, Option<(Var, Value)>>,
    /// Blocks with a new parameter that their predecessors do not supply yet.
    unfilled: Vec<Block>,
}

impl Resolver<'_> {
    fn mark(&mut self, var: Var, Variable { written, reads, .. }: &Variable) {
        for &block in written {
            self.writes[block] = Some(var);
        }
        // A variable that only crosses edges needs no frontiers, which may be as long as the function.
        let (cfg, writes) = (self.cfg, &self.writes);
        let is_supplied = |block| cfg.preds(block).iter().all(|&from| writes[from] == Some(var));
        if reads.iter().all(|&(block, _)| is_supplied(block)) {
            for &(block, _) in reads.iter().filter(|(block, _)| cfg.preds(*block).len() > 1) {
                self.merges[block] = Some(var);
            }
            return;
        }
        let mut work = written.to_vec();
        while let Some(block) = work.pop() {
            for &merge in &self.frontiers[block] {
                if self.merges[merge].replace(var) != Some(var) {
                    work.push(merge);
                }
            }
        }
    }

    fn value_on_entry(&mut self, func: &mut Function, var: Var, ty: Type, start: Block) -> Value {
        let mut block = start;
        let value = loop {
            if let Some((_, value)) = self.on_entry[block].filter(|&(owner, _)| owner == var) {
                break value;
            }
            if self.merges[block] == Some(var) {
                self.unfilled.push(block);
                break func.add_param(block, ty);
            }
            match self.cfg.idom(block) {
                None => break func.undef(ty),
                Some(above) if self.writes[above] == Some(var) => {
                    break self.current[&(var, above)];
                }
                Some(above) => block = above,
            }
        };
        let mut passed = start;
        loop {
            self.on_entry[passed] = Some((var, value));
            match self.cfg.idom(passed) {
                Some(above) if passed != block => passed = above,
                _ => return value,
            }
        }
    }

    fn fill_edges(&mut self, func: &mut Function, var: Var, ty: Type) {
        let mut seen = FxHashSet::default();
        while let Some(block) = self.unfilled.pop() {
            seen.clear();
            for &from in self.cfg.preds(block).iter().filter(|from| seen.insert(from.index())) {
                let value = if self.writes[from] == Some(var) {
                    self.current[&(var, from)]
                } else {
                    self.value_on_entry(func, var, ty, from)
                };
                for edge in func[from].term.edges_mut().iter_mut().filter(|edge| edge.to == block) {
                    edge.args.push(value);
                }
            }
        }
    }
}
