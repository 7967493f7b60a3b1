//! The frame of passes that replace instructions one at a time.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Builder, Function, Table, Value};

/// Offers each instruction, definitions before uses and with its operands already replaced, to
/// `rule`. The rule gives `None` to keep it, or emits other code and gives the value that stands
/// for it (any value, if it has no result). It may add blocks, and leaves the builder in the last.
pub fn rewrite(
    func: &mut Function,
    mut rule: impl FnMut(&mut Builder<'_>, Value) -> Option<Value>,
) {
    let cfg = Cfg::new(func);
    cfg.clear_unreachable(func);
    let mut replaced: Table<Value, Option<Value>> = func.values.side(None);
    let resolve = |replaced: &Table<Value, Option<Value>>, value| {
        replaced.get(value).copied().flatten().unwrap_or(value)
    };
    for &block in &cfg.order {
        let insts = mem::take(&mut func[block].insts);
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        for value in insts {
            for arg in &mut b.func[value].args {
                *arg = resolve(&replaced, *arg);
            }
            b.loc = b.func[value].loc;
            match rule(&mut b, value) {
                Some(new) => replaced[value] = Some(new),
                None => b.func[b.block].insts.push(value),
            }
        }
        term.map_uses(|value| resolve(&replaced, value));
        b.terminate(term);
    }
}
