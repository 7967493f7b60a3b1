//! Copies blocks, within a function or from another.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Table, Value, Var, Variables};
use rustc_hash::FxHashMap;

use crate::split_edge;

/// Maps originals to their copies.
#[derive(Default)]
pub struct Copier {
    /// The copy of each value. Entries made beforehand replace values from outside the blocks.
    pub values: FxHashMap<Value, Value>,
    /// The copy of each block.
    pub blocks: FxHashMap<Block, Block>,
}

impl Copier {
    /// Copies `blocks` of `source`, or of `func` itself, into `func`. Within one function, edges to
    /// other blocks and uses of other values stay as they are.
    pub fn copy(&mut self, func: &mut Function, source: Option<&Function>, blocks: &[Block]) {
        for &block in blocks {
            let mut data = source.unwrap_or(func)[block].clone();
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let copy = func.values.push(source.unwrap_or(func)[*value].clone());
                self.values.insert(*value, copy);
                *value = copy;
            }
            self.blocks.insert(block, func.blocks.push(data));
        }
        for block in blocks {
            let copy = self.blocks[block];
            let mut data = std::mem::take(&mut func[copy]);
            for &inst in &data.insts {
                for index in 0..func[inst].args.len() {
                    func[inst].args[index] = self.value(func, source, func[inst].args[index]);
                }
            }
            data.term.map_uses(|value| self.value(func, source, value));
            for edge in data.term.edges_mut() {
                edge.to = self.blocks.get(&edge.to).copied().unwrap_or(edge.to);
            }
            func[copy] = data;
        }
    }

    fn value(&self, func: &mut Function, source: Option<&Function>, value: Value) -> Value {
        match (self.values.get(&value), source) {
            (Some(&copy), _) => copy,
            (None, Some(source)) => func.intern(source[value].op, source.ty(value)),
            (None, None) => value,
        }
    }
}

/// Makes values leave each of these disjoint sets of blocks only as arguments of edges, so that a
/// copy of a set can share its exits.
pub fn seal(func: &mut Function, cfg: &Cfg, regions: &[&[Block]]) {
    let mut region_of: Table<Block, Option<usize>> = func.blocks.side(None);
    for (index, region) in regions.iter().enumerate() {
        for &block in *region {
            region_of[block] = Some(index);
        }
    }

    let homes = func.homes();
    let mut variables = Variables::default();
    let mut vars: FxHashMap<Value, Var> = FxHashMap::default();
    let mut escaping: Vec<Vec<(Value, Block)>> = vec![Vec::new(); regions.len()];
    for &block in &cfg.order {
        map_block_uses(func, block, |func, value| {
            let Some(home) = homes[value] else { return value };
            match region_of[home] {
                Some(region) if region_of[block] != Some(region) => {
                    let var = *vars.entry(value).or_insert_with(|| {
                        escaping[region].push((value, home));
                        variables.declare(func.ty(value))
                    });
                    variables.read(func, var, block)
                }
                _ => value,
            }
        });
    }
    if vars.is_empty() {
        return;
    }

    for (index, region) in regions.iter().enumerate().filter(|&(at, _)| !escaping[at].is_empty()) {
        for &block in *region {
            for edge in 0..func[block].term.edges().len() {
                if region_of[func[block].term.edges()[edge].to] == Some(index) {
                    continue;
                }
                let exit = split_edge(func, block, edge);
                // The edge's own arguments leave the region too.
                let mut own = std::mem::take(&mut func[exit].term);
                let pass = |func: &mut Function, value: Value| {
                    func[block].term.edges_mut()[edge].args.push(value);
                    func.add_param(exit, func.ty(value))
                };
                own.map_uses(|value| pass(func, value));
                func[exit].term = own;
                for &(value, _) in escaping[index].iter().filter(|e| cfg.dominates(e.1, block)) {
                    variables.write(vars[&value], exit, pass(func, value));
                }
            }
        }
    }
    variables.finish(func);
}

/// Replaces the uses in one block, with the function at hand.
pub fn map_block_uses(
    func: &mut Function,
    block: Block,
    mut map: impl FnMut(&mut Function, Value) -> Value,
) {
    for position in 0..func[block].insts.len() {
        let inst = func[block].insts[position];
        for index in 0..func[inst].args.len() {
            let arg = func[inst].args[index];
            func[inst].args[index] = map(func, arg);
        }
    }
    let mut term = std::mem::take(&mut func[block].term);
    term.map_uses(|value| map(func, value));
    func[block].term = term;
}
