//! The pragmas that affect code or diagnostics. They can stand between any two tokens, so they stay
//! out of the grammar, and are looked up by place.

use super::ast::At;
use crate::options::{FP16, FP64, STORAGE_CLASSES};
use crate::source::Pos;
use crate::symbol::{Symbol, Symbols};
use crate::token::{Kind, Token};
use crate::warning::Switches;

#[derive(Default)]
pub struct Pragmas {
    contract: Setting<Option<bool>>,
    pack: Setting<Option<u64>>,
    switches: Setting<Switches>,
    half: Setting<bool>,
    storage_classes: Setting<bool>,
    /// Whether any enables `cl_khr_fp64`.
    pub enable_double: bool,
    /// The tokens that follow a request to unroll.
    unroll: Vec<At>,
    /// Each `unroll` and `nounroll`.
    pub hints: Vec<Placed>,
    /// Each `FP_CONTRACT` that is in a block, and not at its start.
    pub late_contracts: Vec<Placed>,
}

/// A pragma's text and position, and the token after it.
#[derive(Clone, Copy)]
pub struct Placed {
    pub text: Symbol,
    pub pos: Pos,
    pub next: At,
}

/// What `push` has kept.
#[derive(Default)]
struct Pushed {
    packs: Vec<Option<u64>>,
    switches: Vec<Switches>,
}

/// A value, with the places where it changes.
#[derive(Default)]
struct Setting<T>(Vec<(At, T)>);

impl<T: Copy + Default + PartialEq> Setting<T> {
    fn get(&self, at: At) -> T {
        let changes = &self.0[..self.0.partition_point(|change| change.0 <= at)];
        changes.last().map(|change| change.1).unwrap_or_default()
    }

    fn set(&mut self, at: At, value: T) {
        if self.get(at) != value {
            self.0.push((at, value));
        }
    }
}

impl Pragmas {
    /// Takes the pragmas out of the tokens. `switches` are those of the options.
    pub fn extract(tokens: &mut Vec<Token>, symbols: &Symbols<'_>, switches: Switches) -> Pragmas {
        let mut pragmas = Pragmas::default();
        pragmas.switches.set(0, switches);
        // For each open brace, the contraction to go back to.
        let mut outer = Vec::new();
        let mut pushed = Pushed::default();
        let (mut at, mut previous) = (0, Kind::End);
        tokens.retain(|token| {
            match token.kind {
                Kind::Pragma => {
                    let text = symbols.text(token.symbol);
                    let placed = Placed { text: token.symbol, pos: token.pos, next: at };
                    if text.starts_with("unroll") || text == "nounroll" {
                        pragmas.hints.push(placed);
                    } else if text.contains("FP_CONTRACT")
                        && !outer.is_empty()
                        && previous != Kind::OpenBrace
                    {
                        pragmas.late_contracts.push(placed);
                    }
                    pragmas.obey(text, at, &mut pushed);
                    return false;
                }
                Kind::OpenBrace => outer.push(pragmas.contract.get(at)),
                Kind::CloseBrace => pragmas.contract.set(at, outer.pop().flatten()),
                _ => {}
            }
            (at, previous) = (at + 1, token.kind);
            true
        });
        pragmas
    }

    pub fn switches(&self, at: At) -> Switches {
        self.switches.get(at)
    }

    /// Whether `cl_khr_fp16` is enabled here.
    pub fn enables_half(&self, at: At) -> bool {
        self.half.get(at)
    }

    /// Whether Clang's extension that allows `register` and `auto` is enabled here.
    pub fn enables_storage_classes(&self, at: At) -> bool {
        self.storage_classes.get(at)
    }

    /// Whether contraction is on here, if the source has said.
    pub fn contract(&self, at: At) -> Option<bool> {
        self.contract.get(at)
    }

    /// The most that members are aligned to.
    pub fn pack(&self, at: At) -> Option<u64> {
        self.pack.get(at)
    }

    /// Whether the loop that starts here is to be unrolled.
    pub fn unroll(&self, at: At) -> bool {
        self.unroll.binary_search(&at).is_ok()
    }

    fn obey(&mut self, text: &str, at: At, pushed: &mut Pushed) {
        let words: Vec<&str> = text.split(' ').filter(|w| !matches!(*w, "(" | ")" | ",")).collect();
        match words[..] {
            [_, "FP_CONTRACT", state] | ["clang", "fp", "contract", state, ..] => {
                let contract = match state {
                    "ON" | "on" | "fast" => Some(true),
                    "OFF" | "off" => Some(false),
                    _ => None,
                };
                self.contract.set(at, contract);
            }
            ["clang" | "GCC", "diagnostic", ref rest @ ..] => {
                let mut switches = self.switches.get(at);
                switches.obey_pragma(rest, &mut pushed.switches);
                self.switches.set(at, switches);
            }
            ["OPENCL", "EXTENSION", name, ":", state] => {
                let is_on = state == "enable";
                self.enable_double |= name == FP64 && is_on;
                if name == FP16 || (name == "all" && !is_on) {
                    self.half.set(at, is_on);
                }
                if name == STORAGE_CLASSES || (name == "all" && !is_on) {
                    self.storage_classes.set(at, is_on);
                }
            }
            ["unroll", "0" | "1"] => {}
            ["unroll", ..] | ["clang", "loop", "unroll", "enable" | "full", ..] => {
                self.unroll.push(at);
            }
            ["pack", ref rest @ ..] => {
                let size = rest.last().and_then(|size| size.parse::<u64>().ok());
                let size = size.filter(|size| size.is_power_of_two());
                let present = self.pack.get(at);
                let pack = match rest.first() {
                    Some(&"push") => {
                        pushed.packs.push(present);
                        size.or(present)
                    }
                    Some(&"pop") => size.or(pushed.packs.pop().flatten()),
                    _ => size,
                };
                self.pack.set(at, pack);
            }
            _ => {}
        }
    }
}
