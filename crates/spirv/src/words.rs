//! A module as words and instructions.
//!
//! Instructions are cut by rspirv's grammar, but not by its parser. That panics on some malformed
//! modules, and refuses valid ones: those with a list of indices in an `OpSpecConstantOp`.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

use crate::error::{Error, Problem, Result};
use crate::limits;

/// The number of a result. None is 0.
pub(crate) type Id = u32;

const HEADER_WORDS: usize = 5;

/// A module in this machine's byte order.
pub(crate) struct Words {
    words: Vec<u32>,
    /// The length of each instruction that has been joined with those that continue it, by its start.
    joined: FxHashMap<usize, usize>,
}

/// One instruction.
#[derive(Clone, Copy)]
pub(crate) struct Inst<'a> {
    pub op: Op,
    /// The opcode, if it is not in the grammar. `op` is then `Nop`, and all the words are operands.
    pub unknown: Option<u16>,
    /// The type of its result, or 0.
    pub ty: Id,
    /// Its result, or 0.
    pub id: Id,
    /// The words after those two.
    pub operands: &'a [u32],
    /// Bytes from the start of the module.
    pub offset: usize,
}

/// The rest of a module's instructions. It ends after an error.
#[derive(Clone)]
pub(crate) struct Instructions<'a> {
    words: &'a [u32],
    joined: &'a FxHashMap<usize, usize>,
    position: usize,
}

/// How to read the words of a module that starts so.
pub(crate) fn decoder(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let first = *bytes.first_chunk()?;
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(first) == MAGIC_NUMBER)
}

impl Words {
    pub fn new(bytes: &[u8]) -> Result<Words> {
        let read = decoder(bytes).ok_or(Problem::Malformed("the magic number is wrong"))?;
        if bytes.len() as u64 > limits::MODULE_BYTES {
            return Err(Problem::Limit(limits::MODULE_BYTES, "bytes"));
        }
        let (words, []) = bytes.as_chunks() else {
            return Err(Problem::Malformed("the length is no multiple of 4"));
        };
        let mut words: Vec<u32> = words.iter().copied().map(read).collect();
        let &[_, version, _, bound, _] =
            words.first_chunk().ok_or(Problem::Malformed("the header is cut short"))?;
        let [_, major, minor, _] = version.to_be_bytes();
        if major != 1 || !ferrocl_abi::spirv::MINOR_VERSIONS.contains(&minor.into()) {
            return Err(Problem::unsupported(format_args!("SPIR-V {major}.{minor}")));
        }
        if u64::from(bound) > limits::IDS {
            return Err(Problem::Limit(limits::IDS, "ids"));
        }
        let joined = join_continued(&mut words);
        Ok(Words { words, joined })
    }

    pub fn instructions(&self) -> Instructions<'_> {
        Instructions { words: &self.words, joined: &self.joined, position: HEADER_WORDS }
    }
}

/// An instruction has at most 65,535 words, so a long composite goes on in further ones. This moves
/// their operands up to the first, and fills the room that is left with `OpNop`.
fn join_continued(words: &mut [u32]) -> FxHashMap<usize, usize> {
    const CONTINUED: [Op; 4] = [
        Op::TypeStructContinuedINTEL,
        Op::ConstantCompositeContinuedINTEL,
        Op::SpecConstantCompositeContinuedINTEL,
        Op::CompositeConstructContinuedINTEL,
    ];
    let mut joined = FxHashMap::default();
    let (mut whole, mut start) = (0..0, HEADER_WORDS);
    while let Some(&first) = words.get(start) {
        let end = start + (first >> 16) as usize;
        if end == start || end > words.len() {
            break;
        }
        if !whole.is_empty() && CONTINUED.iter().any(|&op| op as u32 == first & 0xffff) {
            // The last kind repeats the type and the result.
            let skipped = if first & 0xffff == CONTINUED[3] as u32 { 3 } else { 1 };
            let operands = (start + skipped).min(end)..end;
            words.copy_within(operands.clone(), whole.end);
            whole.end += operands.len();
            words[whole.end.max(start)..end].fill(1 << 16 | Op::Nop as u32);
            joined.insert(whole.start, whole.len());
        } else {
            whole = start..end;
        }
        start = end;
    }
    joined
}

impl<'a> Iterator for Instructions<'a> {
    type Item = std::result::Result<Inst<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (first, start) = (*self.words.get(self.position)?, self.position);
        let length = self.joined.get(&start).copied().unwrap_or((first >> 16) as usize);
        let inst = self.cut(first & 0xffff, start, length);
        self.position = if inst.is_ok() { start + length } else { self.words.len() };
        Some(inst.map_err(|reason| Problem::Framing(reason, 4 * start).into()))
    }
}

impl<'a> Instructions<'a> {
    fn cut(
        &self,
        opcode: u32,
        start: usize,
        length: usize,
    ) -> std::result::Result<Inst<'a>, &'static str> {
        /// For each opcode, whether it has a result type and whether it has a result.
        static GRAMMAR: LazyLock<FxHashMap<u32, (Op, [bool; 2])>> = LazyLock::new(|| {
            let entries = INSTRUCTION_TABLE.iter().map(|entry| {
                let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
                let results = [OperandKind::IdResultType, OperandKind::IdResult].map(has);
                (entry.opcode as u32, (entry.opcode, results))
            });
            entries.collect()
        });

        let mut operands =
            self.words.get(start + 1..start + length).ok_or("an instruction's length is wrong")?;
        let known = GRAMMAR.get(&opcode);
        let &(op, [has_type, has_id]) = known.unwrap_or(&(Op::Nop, [false; 2]));
        let bound = self.words[3];
        let mut next_id = |is_present: bool| match is_present {
            false => Ok(0),
            true => (operands.split_off_first().copied())
                .filter(|id| (1..bound).contains(id))
                .ok_or("an id is missing or out of bounds"),
        };
        let (ty, id) = (next_id(has_type)?, next_id(has_id)?);
        let unknown = known.is_none().then_some(opcode as u16);
        Ok(Inst { op, unknown, ty, id, operands, offset: 4 * start })
    }
}

impl<'a> Inst<'a> {
    /// The first `N` operands.
    pub fn take<const N: usize>(&self) -> Result<[u32; N]> {
        Ok(self.split()?.0)
    }

    /// The first `N` operands, and the others.
    pub fn split<const N: usize>(&self) -> Result<([u32; N], &'a [u32])> {
        let parts = self.operands.split_first_chunk();
        parts.map(|(first, rest)| (*first, rest)).ok_or(Problem::Malformed("operands are missing"))
    }
}

/// The literal string that the words start with, and the words after it.
pub(crate) fn string(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let text: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    let rest = words.get(text.len() / 4 + 1..).ok_or(Problem::Malformed("a string has no end"))?;
    Ok((String::from_utf8_lossy(&text).into_owned(), rest))
}

/// The literal number of one or two words.
pub(crate) fn number(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &low| high << 32 | u64::from(low))
}
