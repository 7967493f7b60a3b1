//! Dominators against their definition, on every graph of five blocks with two edges each.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::text::parse;
use ferrocl_ir::{Block, Function};

const BLOCKS: usize = 5;

/// The digits of `number` give the edges' targets. No edge may lead to the entry.
fn graph(mut number: usize) -> String {
    let mut target = || {
        let digit = number % (BLOCKS - 1);
        number /= BLOCKS - 1;
        digit + 1
    };
    let mut text = "function export @f -> void {\nb0(c: bool):\n branch c, b1, b2\n".to_owned();
    for block in 1..BLOCKS {
        text += &format!("b{block}:\n branch c, b{}, b{}\n", target(), target());
    }
    text + "}"
}

/// Whether no path from the entry to `b` avoids `a`.
fn dominates(func: &Function, a: Block, b: Block) -> bool {
    let (mut seen, mut work) = (Vec::new(), vec![Block::ENTRY]);
    while let Some(block) = work.pop() {
        if block != a && !seen.contains(&block) {
            seen.push(block);
            work.extend(func[block].term.edges().iter().map(|edge| edge.to));
        }
    }
    !seen.contains(&b)
}

#[test]
fn dominators_meet_their_definition() {
    for number in 0..(BLOCKS - 1).pow(2 * (BLOCKS as u32 - 1)) {
        let text = graph(number);
        let module = parse(&text).unwrap();
        let func = &module.functions[module.functions.ids().next().unwrap()];
        let cfg = Cfg::new(func);
        for (&a, &b) in cfg.order.iter().flat_map(|a| cfg.order.iter().map(move |b| (a, b))) {
            assert_eq!(cfg.dominates(a, b), dominates(func, a, b), "{text}");
            let common = |&&top: &&Block| dominates(func, top, a) && dominates(func, top, b);
            assert_eq!(Some(&cfg.common_dominator(a, b)), cfg.order.iter().rfind(common), "{text}");
        }
    }
}
