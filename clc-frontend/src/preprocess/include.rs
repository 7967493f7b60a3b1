//! Finding included files.

use super::{Outcome, Preprocessor};
use crate::limits;
use crate::source::Pos;
use crate::token::{self, Kind, Operator, Token};

/// Where a file comes from, and its name there.
pub enum Origin {
    Main(String),
    Embedded(String),
    File(String),
}

impl Origin {
    pub fn name(&self) -> &str {
        let (Origin::Main(name) | Origin::Embedded(name) | Origin::File(name)) = self;
        name
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn include(&mut self, tokens: &[Token], directive: Pos) -> Outcome {
        let pos = tokens.first().map_or(directive, |token| token.pos);
        let name = self.header_name(tokens, pos)?;
        if self.files.len() > limits::INCLUDE_DEPTH {
            let limit = limits::INCLUDE_DEPTH;
            let text =
                format!("`#include` is nested over {limit} deep; does `{name}` lack a guard?");
            return self.stop(pos, text);
        }
        match self.find(&name, pos)? {
            Some((origin, _)) if self.once.contains(&without_parents(origin.name())) => Ok(()),
            Some((origin, bytes)) => self.open(origin, &bytes, pos),
            None => self.stop(pos, format!("cannot find the file `{name}`")),
        }
    }

    /// Obeys `#pragma once`.
    pub(super) fn include_once(&mut self) {
        let path = without_parents(self.file().origin.name());
        self.once.insert(path);
    }

    pub(super) fn has_include(&mut self, tokens: &[Token], pos: Pos) -> Outcome<bool> {
        let name = self.header_name(tokens, pos)?;
        Ok(self.find(&name, pos)?.is_some())
    }

    fn header_name(&mut self, tokens: &[Token], pos: Pos) -> Outcome<String> {
        let mut expanded = Vec::new();
        match tokens.first() {
            Some(first) if first.kind == Kind::Name => self.expand_alone(tokens, &mut expanded)?,
            _ => expanded.extend(tokens),
        }
        let close = expanded.iter().position(|token| token.kind == Kind::Operator(Operator::Gt));
        let name = match (expanded.first().map(|first| first.kind), close) {
            (Some(Kind::String), _) => self.spell(&expanded[..1]),
            (Some(Kind::Operator(Operator::Lt)), Some(close)) => self.spell(&expanded[..=close]),
            (Some(Kind::Stray), _) => {
                return self
                    .stop(pos, token::describe_invalid(self.symbols.bytes(expanded[0].symbol)));
            }
            _ => return self.stop(pos, "expected \"file\" or <file>"),
        };
        Ok(ferrocl_abi::bytes_as_text::to_text(&name[1..name.len() - 1]))
    }

    /// Looks beside the including file, among the embedded headers, in the `-I` folders and in the
    /// working directory.
    fn find(&mut self, name: &str, pos: Pos) -> Outcome<Option<(Origin, Vec<u8>)>> {
        let includer = &self.files[self.files.len() - 1].origin;
        let folder = includer.name().rsplit_once(['/', '\\']).map(|(folder, _)| folder);
        let beside = folder.map(|folder| match includer {
            Origin::Embedded(_) => Origin::Embedded(without_parents(&join(folder, name))),
            _ => Origin::File(join(folder, name)),
        });
        let folders = self.options.include_folders.iter().map(String::as_str).chain([""]);
        let mut candidates = beside
            .into_iter()
            .chain([Origin::Embedded(name.to_owned()), Origin::Embedded(join("", name))])
            .chain(folders.map(|folder| Origin::File(join(folder, name))));
        let found = candidates.find_map(|origin| {
            let bytes = match &origin {
                Origin::Embedded(name) => self.includes.embedded(name),
                _ => self.includes.read(origin.name()),
            }?;
            Some((origin, bytes))
        });
        self.included += 1;
        if self.included > limits::INCLUDES {
            let limit = limits::INCLUDES;
            return self.stop(pos, format!("the program includes files over {limit} times"));
        }
        self.spend(found.as_ref().map_or(0, |(_, bytes)| bytes.len() / 64), pos)?;
        Ok(found)
    }
}

fn join(folder: &str, name: &str) -> String {
    let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
    let name = name.trim_start_matches("./");
    if is_absolute || folder.is_empty() {
        name.to_owned()
    } else {
        format!("{}/{name}", folder.strip_suffix('/').unwrap_or(folder))
    }
}

/// The path with each `folder/..` taken out.
fn without_parents(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        if part != ".." || parts.pop_if(|last| !matches!(*last, ".." | "." | "")).is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}
