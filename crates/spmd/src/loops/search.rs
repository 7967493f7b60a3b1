//! Loops that may also end on what they read, as a search does.
//!
//! A round tries all its passes. If any would leave, the original loop does them again, so the loop
//! must store nothing. The loads of passes that never happen must not fault: a round runs only if each
//! stays in the page of the first pass's, which does happen. The original loop gets past the end of a
//! page, and then hands back.

use ferrocl_ir::{Binary, Block, Builder, Cond, Edge, Function, Op, Terminator, Type, Value};
use ferrocl_opt::{Facts, split_edge};

use super::Counted;
use super::linear::Linear;
use crate::prefetch::PAGE;

/// A load that runs ahead of the exits.
#[derive(Clone)]
pub(super) struct Stream {
    place: Linear,
    stride: i64,
    size: i64,
}

/// The loads that need a test, or the instruction that rules out running ahead.
pub(super) fn find_streams(
    func: &Function,
    facts: &Facts<'_>,
    counted: &Counted,
) -> Result<Vec<Stream>, Value> {
    const MAX_STRIDE: u32 = 16;
    let Some(&(last, _)) = counted.breaks.last() else { return Ok(Vec::new()) };
    let (mut streams, mut is_ahead) = (Vec::new(), true);
    for &block in &counted.blocks {
        for &inst in func[block].insts.iter().filter(|&&inst| !func[inst].op.is_pure()) {
            let stream = || {
                let pointer = func[inst].args[0];
                let place = Linear::of(func, counted, pointer)?;
                let stride =
                    place.stride(func, counted).filter(|it| it.unsigned_abs() <= MAX_STRIDE)?;
                let is_safe = counted.certain.contains(&block)
                    && facts.is_small(func, pointer)
                    && facts.target.reads_whole_pages();
                is_safe.then(|| Stream {
                    place,
                    stride: stride.into(),
                    size: func.ty(inst).bytes() as i64,
                })
            };
            match func[inst].op {
                Op::Load(_) if is_ahead => streams.push(stream().ok_or(inst)?),
                Op::Load(_) => {}
                _ => return Err(inst),
            }
        }
        is_ahead &= block != last;
    }
    Ok(streams)
}

impl Stream {
    /// Emits whether a round stays in one page, with `current` giving its first pass's inductions.
    pub(super) fn is_in_page(
        &self,
        b: &mut Builder<'_>,
        current: impl Fn(Value) -> Value,
        passes: u16,
    ) -> Value {
        let way = self.stride * i64::from(passes - 1);
        let first = self.place.emit(b, current);
        let lowest = b.binary_imm(Binary::Add, first, way.min(0));
        let offset = b.binary_imm(Binary::And, lowest, PAGE - 1);
        b.cmp_imm(Cond::LeS, offset, PAGE - way.abs() - self.size)
    }
}

/// Gives the loop a new preheader with parameters, which it can be started from again.
pub(super) fn make_restartable(func: &mut Function, counted: &Counted) -> Counted {
    let (mut restartable, entry) = (counted.clone(), func.add_block());
    for carried in &mut restartable.params {
        carried.start = func.add_param(entry, func.ty(carried.param));
    }
    func[counted.preheader].term.edges_mut()[0].to = entry;
    restartable.preheader = entry;
    restartable
}

/// Makes the original loop start again after so many passes. `entering` is its only way in.
pub(super) fn restart_after(func: &mut Function, counted: &Counted, entering: Block, passes: u16) {
    let (done, zero) = (func.add_param(counted.header, Type::I32), func.constant(Type::I32, 0));
    func[entering].term.edges_mut()[0].args.push(zero);
    let edges = func[counted.latch].term.edges();
    let back = edges.iter().position(|edge| edge.to == counted.header).expect("it is the latch");
    let block = split_edge(func, counted.latch, back);
    let mut again = func[block].term.edges()[0].clone();
    let restart = Edge { to: counted.preheader, args: again.args.clone() };
    let mut b = Builder::new(func, block);
    let next = b.binary_imm(Binary::Add, done, 1);
    again.args.push(next);
    let is_early = b.cmp_imm(Cond::Ne, next, passes.into());
    b.terminate(Terminator::Branch(is_early, [again, restart]));
}
