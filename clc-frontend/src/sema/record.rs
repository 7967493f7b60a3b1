//! Structs, unions and enumerations.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::attribute::Attributes;
use super::restriction::Holdings;
use super::specifier::Specified;
use super::types::{Kind, Layout, Record, Ty, Type};
use super::{Checked, Entity, Sema};
use crate::builtins::Number;
use crate::limits;
use crate::symbol::Symbol;
use crate::syntax::ast::{
    self, At, Body, Declaration, InitDeclarator, Name, Specifier, SpecifierKind, StmtKind, Tag,
    Tagged,
};

/// The members of a struct or union.
#[derive(Default)]
pub struct Members<'a> {
    pub fields: Vec<Field<'a>>,
    /// The field for each name. A member of an anonymous member has that one's index.
    pub by_name: FxHashMap<Symbol, usize>,
    pub holdings: Holdings<'a>,
    is_defined: bool,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: Option<Symbol>,
    pub ty: Ty<'a>,
    pub offset: u64,
    pub align: u64,
    at: At,
}

/// A struct or union whose members are being read.
struct Open<'a> {
    members: Members<'a>,
    layout: Layout,
    is_union: bool,
    packed: bool,
    /// What `#pragma pack` allows.
    most_aligned: u64,
}

impl<'a> Sema<'a, '_> {
    /// The type that a specifier names or defines. `alone` says that nothing else is declared.
    pub(super) fn tagged(
        &mut self,
        tagged: &Tagged<'a>,
        trailing: &[Specifier<'a>],
        alone: bool,
        at: At,
    ) -> Checked<Ty<'a>> {
        let mut known = None;
        if let Some(name) = tagged.name {
            let here = self.tags.find_here(name.symbol);
            let is_new = tagged.body.is_some() || alone;
            known =
                if is_new { here.map(|here| here.meaning) } else { self.tags.find(name.symbol) };
            match known {
                Some((tag, _)) if tag != tagged.tag => {
                    let (name, tag) = (self.text(name.symbol), tag.keyword());
                    return self.error(at, format!("`{name}` was declared with `{tag}`"));
                }
                Some((_, ty)) if tagged.body.is_none() => return Ok(ty),
                Some((_, ty)) if self.is_defined(ty) => {
                    return self.clash(name, "is defined twice", here.map_or(at, |here| here.at));
                }
                _ => {}
            }
        }
        let mut attributes = Attributes::default();
        self.attributes(tagged.attributes, &mut attributes);
        self.attributes(trailing, &mut attributes);
        let name = tagged.name.map(|name| self.text(name.symbol));
        let ty = match (tagged.body, known) {
            (Some(Body::Enumerators(list)), _) => self.enumeration(list, name, attributes.packed),
            // GNU C lets an enumeration be named before it is defined.
            _ if tagged.tag == Tag::Enum => Type::number(Number::UInt, 1),
            (_, Some((_, ty))) => ty,
            _ => {
                let (index, layout) = (self.members.len(), Cell::new(None));
                self.members.push(Members::default());
                let record = self.alloc(Record { index, tag: tagged.tag, name, layout });
                self.alloc(Type::new(Kind::Record(record)))
            }
        };
        if let Some(name) = tagged.name {
            self.tags.declare(name, (tagged.tag, ty));
        }
        if let (Some(Body::Members(members)), Kind::Record(record)) = (tagged.body, ty.kind) {
            self.define_record(record, members, attributes, at)?;
        }
        self.bounded(ty, at)
    }

    fn is_defined(&self, ty: Ty<'a>) -> bool {
        match ty.kind {
            Kind::Record(record) => self.members[record.index].is_defined,
            _ => ty.name.is_some(),
        }
    }

    fn define_record(
        &mut self,
        record: &Record<'a>,
        members: &[&ast::Stmt<'a>],
        attributes: Attributes<'a>,
        at: At,
    ) -> Checked<()> {
        self.members[record.index].is_defined = true;
        let mut open = Open {
            members: Members { is_defined: true, ..Members::default() },
            layout: Layout { size: 0, align: attributes.aligned.map_or(1, u64::from), depth: 1 },
            is_union: record.tag == Tag::Union,
            packed: attributes.packed,
            most_aligned: self.input.pragmas.pack(at).unwrap_or(u64::MAX),
        };
        for member in members {
            match member.kind {
                StmtKind::Declaration(declaration) => {
                    self.fields(declaration, &mut open, member.at)
                }
                _ => self.statement(member),
            }
        }
        let Open { members, mut layout, .. } = open;
        if layout.depth > limits::TYPE_DEPTH {
            return self.error(at, format!("this type is over {} deep", limits::TYPE_DEPTH));
        }
        layout.size = layout.size.next_multiple_of(layout.align);
        record.layout.set(Some(layout));
        self.members[record.index] = members;
        Ok(())
    }

    fn fields(&mut self, declaration: &Declaration<'a>, open: &mut Open<'a>, at: At) {
        let specified = self.specifiers(declaration.specifiers, false);
        let is_anonymous = |specifier: &Specifier| matches!(specifier.kind, SpecifierKind::Tagged(t) if t.name.is_none() && t.tag != Tag::Enum);
        if let (Ok(specified), []) = (specified, declaration.declarators)
            && declaration.specifiers.iter().any(is_anonymous)
        {
            let _ = self.add_field(specified, None, open, at);
        }
        for field in declaration.declarators {
            if specified.and_then(|specified| self.field(specified, field, open, at)).is_err() {
                self.lost.extend(field.declarator.name.map(|name| name.symbol));
            }
        }
    }

    fn field(
        &mut self,
        specified: Specified<'a>,
        field: &InitDeclarator<'a>,
        open: &mut Open<'a>,
        at: At,
    ) -> Checked<()> {
        let name = field.declarator.name;
        let at = name.map_or(at, |name| name.at);
        let specified = self.declarator(specified, field.declarator, field.attributes)?;
        let ty = specified.ty;
        if field.value.is_some() {
            return self.error(at, "OpenCL C has no bit-fields");
        }
        if ty.qualifiers.space.is_some() || specified.storage.is_some() {
            return self.error(at, "a member cannot have an address space or a storage class");
        }
        if ty.is_never_in_memory() || matches!(ty.innermost().kind, Kind::Event) {
            return self.error(at, format!("a member cannot have the type `{ty}`"));
        }
        self.add_field(specified, name.map(|name| name.symbol), open, at)
    }

    fn add_field(
        &mut self,
        specified: Specified<'a>,
        name: Option<Symbol>,
        open: &mut Open<'a>,
        at: At,
    ) -> Checked<()> {
        let Specified { ty, attributes, .. } = specified;
        let Open { members, layout, .. } = open;
        if let Some(flexible) = members.fields.last().filter(|last| last.ty.size().is_none()) {
            self.report(flexible.at, "an array of no size must be the last member");
        }
        let size = if matches!(ty.kind, Kind::Array(_, None)) { 0 } else { self.size_of(ty, at)? };
        let natural = if open.packed || attributes.packed { 1 } else { ty.alignment() };
        let align = natural.max(attributes.aligned.map_or(1, u64::from)).min(open.most_aligned);
        let offset = if open.is_union { 0 } else { layout.size.next_multiple_of(align) };
        layout.size = layout.size.max(offset + size).min(2 * limits::TYPE_BYTES);
        layout.align = layout.align.max(align);
        layout.depth = layout.depth.max(1 + ty.depth());
        let mut names: Vec<Symbol> = match (name, ty.kind) {
            (None, Kind::Record(inner)) => {
                let count = self.members[inner.index].by_name.len();
                self.spend_copies(count, "members of anonymous structs", at)?;
                self.members[inner.index].by_name.keys().copied().collect()
            }
            _ => name.into_iter().collect(),
        };
        names.sort_unstable_by_key(|name| name.index());
        members.holdings = members.holdings.and(self.holdings(ty));
        let index = members.fields.len();
        members.fields.push(Field { name, ty, offset, align, at });
        for symbol in names {
            if let Some(before) = members.by_name.insert(symbol, index) {
                let before = members.fields[before].at;
                return self.clash(Name { symbol, at }, "is a member twice", before);
            }
        }
        Ok(())
    }

    fn enumeration(
        &mut self,
        enumerators: &[(Name, Option<&ast::Expr<'a>>)],
        name: Option<&str>,
        packed: bool,
    ) -> Ty<'a> {
        let (mut least, mut most, mut next) = (0, 0, 0);
        let mut wide = Vec::new();
        for &(name, value) in enumerators {
            let given = value.and_then(|value| self.value(value).ok().zip(Some(value.at)));
            let value = given.and_then(|(value, at)| self.require_integer(value, at).ok());
            let value = value.unwrap_or(next);
            (least, most, next) = (value.min(least), value.max(most), value + 1);
            // Until the list ends, one that does not fit `int` has the type of its expression.
            let mut ty = Type::INT;
            if i32::try_from(value).is_err() {
                ty = given.map_or(holding(value, value, 64), |(given, _)| given.ty);
                wide.push((name, value));
            }
            let _ = self.declare(name, Entity::Constant(self.constant(name.at, ty, value as u64)));
        }
        let ty = holding(least, most, if packed { 8 } else { 32 });
        for (name, value) in wide {
            self.names.declare(name, Entity::Constant(self.constant(name.at, ty, value as u64)));
        }
        let name = format!("enum {}", name.unwrap_or("(unnamed)"));
        self.alloc(Type { name: Some(self.input.arena.alloc_str(&name)), ..*ty })
    }
}

/// The narrowest type of at least `bits` for a range of values; unsigned if none is negative.
fn holding(least: i128, most: i128, mut bits: u32) -> Ty<'static> {
    let signed = least < 0;
    while bits < 64 && (least < -(1 << (bits - 1)) || most >> (bits - u32::from(signed)) > 0) {
        bits *= 2;
    }
    Type::number(Number::integer(bits, signed), 1)
}
