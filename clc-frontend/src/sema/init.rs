//! Initialisers (C99 6.7.8).
//!
//! A list is read with a stack of cursors: one for the object in braces, and one for each member
//! that a designator or left-out braces have led into.

use rustc_hash::FxHashSet;

use super::data::is_static;
use super::tree::{self, Content, Init, Node, Part};
use super::types::{Kind, Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::limits;
use crate::policy::Rule;
use crate::syntax::ast::{At, Designator, Element, Expr, ExprKind, Tag};
use crate::warning::Warning;

/// The parts of an aggregate found so far.
#[derive(Default)]
struct Parts<'a> {
    list: Vec<Part<'a>>,
    /// Where the furthest of them ends.
    end: u64,
}

/// An aggregate, and which of its members or elements comes next.
struct Cursor<'a> {
    ty: Ty<'a>,
    offset: u64,
    index: u64,
}

impl<'a> Parts<'a> {
    fn push(&mut self, offset: u64, content: Content<'a>) {
        let part = Part { offset, content };
        self.end = self.end.max(offset.saturating_add(part.size()));
        self.list.push(part);
    }

    /// Forgets what earlier designators put in an object that is initialised anew.
    fn clear(&mut self, ty: Ty<'a>, offset: u64) {
        if offset < self.end {
            self.push(offset, Content::Zeros(ty.size().unwrap_or(0)));
        }
    }
}

impl<'a> Sema<'a, '_> {
    /// Checks an initialiser, and gives an array of unknown size its size.
    pub(super) fn initialiser(
        &mut self,
        ty: Ty<'a>,
        expr: &Expr<'a>,
    ) -> Checked<(Ty<'a>, Init<'a>)> {
        if !matches!(ty.kind, Kind::Array(_, None)) {
            self.size_of(ty, expr.at)?;
        }
        let mut parts = Parts::default();
        let count = match (self.aggregate(ty, 0, expr, &mut parts)?, ty.kind) {
            (Some(count), _) => count,
            (None, Kind::Array(..)) => {
                return self.error(expr.at, "an array needs a list in braces");
            }
            (None, _) => return Ok((ty, Init::Value(self.single(ty, expr)?))),
        };
        let ty = match ty.kind {
            Kind::Array(element, None) => {
                let sized =
                    self.alloc(Type { kind: Kind::Array(element, Some(count)), name: None, ..*ty });
                self.bounded(sized, expr.at)?
            }
            _ => ty,
        };
        Ok((ty, Init::Parts(self.slice(&parts.list))))
    }

    /// Initialises an aggregate if `expr` is a list, or a string that suits it. Returns how many
    /// elements that has.
    fn aggregate(
        &mut self,
        ty: Ty<'a>,
        offset: u64,
        expr: &Expr<'a>,
        parts: &mut Parts<'a>,
    ) -> Checked<Option<u64>> {
        let inner = match expr.kind {
            ExprKind::List([Element { designators: [], value }]) => value,
            _ => expr,
        };
        if let (Kind::Array(element, room), &Expr { kind: ExprKind::Strings(end), at }) =
            (ty.kind, inner.without_parens())
            && matches!(element.shape(), Some((Number::Char | Number::UChar, 1)))
        {
            let bytes = self.string_bytes(at, end)?;
            let count = bytes.len() as u64;
            if room.is_some_and(|room| room + 1 < count) {
                self.warn(Warning::ExcessInitialisers, at, "this string is too long for its array");
            }
            parts.clear(ty, offset);
            let content =
                self.text_content(&bytes[..room.unwrap_or(count).min(count) as usize], at);
            parts.push(offset, content);
            return Ok(Some(count));
        }
        match expr.kind {
            ExprKind::List(elements) if ty.is_aggregate() => {
                parts.clear(ty, offset);
                self.nested(expr.at, |sema| sema.list(ty, offset, elements, parts)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// A long string is copied from constant memory, and not stored byte by byte.
    fn text_content(&mut self, bytes: &'a [u8], at: At) -> Content<'a> {
        const LONG: usize = 64;
        if bytes.len() < LONG || !self.frame.is_in_function() {
            return Content::Bytes(bytes);
        }
        let string = self.string(bytes, at);
        Content::Value(self.node(at, self.unqualified(string.ty), tree::Kind::Load(string)))
    }

    /// The value for an object that is initialised as a whole.
    fn single(&mut self, ty: Ty<'a>, expr: &Expr<'a>) -> Checked<Node<'a>> {
        let ExprKind::List(elements) = expr.kind else {
            let value = self.value(expr)?;
            return self.assignable(value, ty);
        };
        if elements.iter().any(|element| !element.designators.is_empty()) {
            return self.error(expr.at, format!("`{ty}` cannot be initialised with designators"));
        }
        match (elements, ty.shape()) {
            ([], _) => {
                if ty.lanes() == 1 {
                    self.broken(
                        Rule::LaterC,
                        expr.at,
                        "a scalar's braces cannot be empty; write `0`",
                    );
                }
                Ok(self.constant(expr.at, self.unqualified(ty), 0))
            }
            (_, Some((number, 2..))) => {
                let values = elements.iter().map(|element| match element.value.kind {
                    ExprKind::List(_) => self.single(Type::number(number, 1), element.value),
                    _ => self.value(element.value),
                });
                match values.collect::<Checked<Vec<_>>>()?[..] {
                    [zero] if zero.ty.lanes() == 1 && zero.lane(0) == Some(0) => {
                        let text =
                            format!("`{ty}` needs all its components in braces; write `0` alone");
                        self.broken(Rule::ShortVector, expr.at, text);
                        self.coerce(zero, ty, expr.at)
                    }
                    ref values => self.build_vector(ty, values, expr.at),
                }
            }
            ([first, rest @ ..], _) => {
                if let Some(extra) = rest.first() {
                    self.too_many(ty, extra.value.at);
                }
                self.nested(expr.at, |sema| sema.single(ty, first.value))
            }
        }
    }

    fn too_many(&mut self, ty: Ty<'a>, at: At) {
        self.warn(Warning::ExcessInitialisers, at, format!("too many initialisers for `{ty}`"));
    }

    fn list(
        &mut self,
        ty: Ty<'a>,
        offset: u64,
        elements: &[Element<'a>],
        parts: &mut Parts<'a>,
    ) -> Checked<u64> {
        let mut stack = vec![Cursor { ty, offset, index: 0 }];
        let (mut count, mut warned) = (0, false);
        let has_designators = elements.iter().any(|element| !element.designators.is_empty());
        let mut given = FxHashSet::default();
        for element in elements {
            let ranges = self.designate(element.designators, &mut stack)?;
            let start = parts.list.len();
            if !self.element(element.value, &mut stack, parts)? {
                if !std::mem::replace(&mut warned, true) {
                    self.too_many(ty, element.value.at);
                }
                continue;
            }
            if let [part] = parts.list[start..]
                && ranges.is_empty()
                && !self.is_from_macro(element.value.at)
                && has_designators
                && !matches!(ty.kind, Kind::Record(record) if record.tag == Tag::Union)
                && !given.insert(part.offset)
            {
                let text = "this overrides an earlier initialiser";
                self.warn(Warning::InitialiserOverrides, element.value.at, text);
            }
            for &(level, extra) in ranges.iter().rev() {
                self.repeat_parts(&stack[level], extra, start, parts, element.value.at)?;
            }
            for (level, extra) in ranges {
                stack[level].index += extra;
                let moved = extra * stride(stack[level].ty);
                stack[level + 1..].iter_mut().for_each(|inner| inner.offset += moved);
            }
            count = count.max(stack[0].index + 1);
            self.advance(&mut stack);
        }
        Ok(count)
    }

    /// Initialises the next object that suits `expr`. Returns false if there is none.
    fn element(
        &mut self,
        expr: &Expr<'a>,
        stack: &mut Vec<Cursor<'a>>,
        parts: &mut Parts<'a>,
    ) -> Checked<bool> {
        let mut checked = None;
        loop {
            let Some((ty, offset)) = stack.last().and_then(|cursor| self.object_at(cursor)) else {
                let is_empty = stack.last().is_some_and(|cursor| cursor.index == 0);
                if stack.len() == 1 {
                    return Ok(false);
                } else if is_empty {
                    return self.error(expr.at, "a member of no size needs its own braces");
                }
                stack.pop();
                self.advance(stack);
                continue;
            };
            if matches!(ty.kind, Kind::Array(_, None)) {
                return self.error(expr.at, "an array member of no size cannot be initialised");
            }
            if self.aggregate(ty, offset, expr, parts)?.is_some() {
                return Ok(true);
            }
            let value = match (expr.kind, checked) {
                (ExprKind::List(_), _) => self.single(ty, expr)?,
                (_, Some(value)) => value,
                _ => *checked.insert(self.value(expr)?),
            };
            if !ty.is_aggregate() || value.ty.matches(ty) {
                parts.push(offset, Content::Value(self.assignable(value, ty)?));
                return Ok(true);
            }
            stack.push(Cursor { ty, offset, index: 0 });
        }
    }

    /// The type and offset of the object that a cursor is at, unless it is past the end.
    fn object_at(&self, cursor: &Cursor<'a>) -> Option<(Ty<'a>, u64)> {
        match cursor.ty.kind {
            Kind::Array(element, count) if count.is_none_or(|count| cursor.index < count) => {
                Some((
                    element,
                    cursor.offset.saturating_add(cursor.index.saturating_mul(stride(cursor.ty))),
                ))
            }
            Kind::Record(record) => {
                let field = self.members[record.index].fields.get(cursor.index as usize)?;
                Some((field.ty, cursor.offset.saturating_add(field.offset)))
            }
            _ => None,
        }
    }

    fn advance(&self, stack: &mut [Cursor<'a>]) {
        if let Some(cursor) = stack.last_mut() {
            cursor.index = match cursor.ty.kind {
                Kind::Record(record) if record.tag == Tag::Union => u64::MAX,
                _ => cursor.index + 1,
            };
        }
    }

    /// Moves the cursors to the first object that the designators name. For each range, returns
    /// its cursor's place in the stack and how many more elements it has.
    fn designate(
        &mut self,
        designators: &[Designator<'a>],
        stack: &mut Vec<Cursor<'a>>,
    ) -> Checked<Vec<(usize, u64)>> {
        let mut ranges = Vec::new();
        let mut rest = designators;
        if !rest.is_empty() {
            stack.truncate(1);
        }
        while let [designator, after @ ..] = rest {
            let level = stack.len() - 1;
            let ty = stack[level].ty;
            stack[level].index = match (*designator, ty.kind) {
                (Designator::Field(name), Kind::Record(record)) => {
                    let members = &self.members[record.index];
                    let Some(&index) = members.by_name.get(&name.symbol) else {
                        return self.unknown(name, &format!("`{}` has no member", ty.bare_name()));
                    };
                    // The same designator goes on into an anonymous member.
                    if members.fields[index].name.is_some() {
                        rest = after;
                    }
                    index as u64
                }
                (Designator::Index(span), Kind::Array(_, count)) => {
                    let (first, last) = self.span(span)?;
                    let room = count.unwrap_or(limits::TYPE_BYTES / stride(ty).max(1));
                    if first < 0 || last < first || last >= room.into() {
                        return self.error(span.first.at, "this index is outside the array");
                    }
                    ranges.extend((last > first).then_some((level, (last - first) as u64)));
                    rest = after;
                    first as u64
                }
                (Designator::Field(name), _) => {
                    return self.error(name.at, format!("`{ty}` has no members"));
                }
                (Designator::Index(span), _) => {
                    return self.error(span.first.at, format!("`{ty}` is not an array"));
                }
            };
            if let Some((ty, offset)) = self.object_at(&stack[level]).filter(|_| !rest.is_empty()) {
                stack.push(Cursor { ty, offset, index: 0 });
            }
        }
        Ok(ranges)
    }

    /// Copies the parts from `start` on to the `extra` elements after the cursor's.
    fn repeat_parts(
        &mut self,
        cursor: &Cursor<'a>,
        extra: u64,
        start: usize,
        parts: &mut Parts<'a>,
        at: At,
    ) -> Checked<()> {
        let originals = start..parts.list.len();
        let copies = (extra as usize).saturating_mul(originals.len().max(1));
        self.repeated_parts = self.repeated_parts.saturating_add(copies);
        if self.repeated_parts > limits::REPEATED_INITIALISERS {
            let limit = limits::REPEATED_INITIALISERS;
            return self.error(at, format!("ranges initialise over {limit} elements"));
        }
        let mut later = Vec::new();
        for part in &mut parts.list[originals] {
            let mut content = part.content;
            // The value is evaluated only once.
            if let Content::Value(value) = content
                && self.frame.is_in_function()
                && !is_static(value)
            {
                [part.content, content] = self.saved(value).map(Content::Value);
            }
            later.push(Part { content, ..*part });
        }
        for step in 1..=extra {
            for &Part { offset, content } in &later {
                parts.push(offset + step * stride(cursor.ty), content);
            }
        }
        Ok(())
    }
}

/// The size of an array's elements.
fn stride(array: Ty<'_>) -> u64 {
    match array.kind {
        Kind::Array(element, _) => element.size().unwrap_or(0),
        _ => 0,
    }
}
