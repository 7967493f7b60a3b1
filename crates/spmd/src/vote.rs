//! Votes: branches on whether all lanes may skip a cold path. Checked mode has one at each access.

use ferrocl_ir::{Binary, Block, Builder, Edge, Function, Op, Terminator, Value};

use crate::speculate::compare_ends;

/// The lanes' votes, if the block ends in a branch on them.
pub(crate) fn votes(func: &Function, block: Block) -> Option<Value> {
    let Terminator::Branch(test, [_, otherwise]) = &func[block].term else { return None };
    (func[*test].op == Op::All && func[otherwise.to].cold).then(|| func[*test].args[0])
}

/// Settles a vote on a comparison of evenly rising lanes by the first and the last of them, in scalar
/// code. Only if that fails do the lanes vote. The function has been vectorised.
pub(crate) fn speculate_on_votes(func: &mut Function) {
    for block in func.blocks.ids() {
        let Some(votes) = votes(func, block).filter(|_| !func[block].cold) else { continue };
        // Under a mask, the absent lanes vote in favour.
        let is_masked = func[votes].op == Op::Binary(Binary::Or);
        let sufficient = if is_masked { func[votes].args.to_vec() } else { vec![votes] };
        let mut b = Builder::new(func, block);
        b.loc = b.func[votes].loc;
        let ends = sufficient.into_iter().find_map(|mask| compare_ends(&mut b, mask, true));
        let Some(&[holds]) = ends.as_deref() else { continue };

        let (ballot, term) = (b.func.add_block(), b.func[block].term.clone());
        let edges = [term.edges()[0].clone(), Edge::from(ballot)];
        (b.func[ballot].term, b.func[ballot].cold) = (term, true);
        b.terminate(Terminator::Branch(holds, edges));
    }
}
