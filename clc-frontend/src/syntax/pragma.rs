//! The pragmas that affect code. They can stand between any two tokens, so they stay out of the
//! grammar, and are looked up by place.

use super::ast::At;
use crate::symbol::Symbols;
use crate::token::{Kind, Token};

#[derive(Default)]
pub struct Pragmas {
    contract: Setting<Option<bool>>,
    pack: Setting<Option<u64>>,
    /// The tokens that follow a request to unroll.
    unroll: Vec<At>,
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
    /// Takes the pragmas out of the tokens.
    pub fn extract(tokens: &mut Vec<Token>, symbols: &Symbols<'_>) -> Pragmas {
        let mut pragmas = Pragmas::default();
        // For each open brace, the contraction to go back to.
        let mut outer = Vec::new();
        let mut pushed_packs = Vec::new();
        let mut at = 0;
        tokens.retain(|token| {
            match token.kind {
                Kind::Pragma => {
                    pragmas.obey(symbols.text(token.symbol), at, &mut pushed_packs);
                    return false;
                }
                Kind::OpenBrace => outer.push(pragmas.contract.get(at)),
                Kind::CloseBrace => pragmas.contract.set(at, outer.pop().flatten()),
                _ => {}
            }
            at += 1;
            true
        });
        pragmas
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

    fn obey(&mut self, text: &str, at: At, pushed_packs: &mut Vec<Option<u64>>) {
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
                        pushed_packs.push(present);
                        size.or(present)
                    }
                    Some(&"pop") => size.or(pushed_packs.pop().flatten()),
                    _ => size,
                };
                self.pack.set(at, pack);
            }
            _ => {}
        }
    }
}
