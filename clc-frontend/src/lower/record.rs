//! Shows a function's variables to a debugger, as [`ferrocl_abi::variables`] describes.

use std::ptr;

use ferrocl_abi::variables::{self, Description, Form, Variable};
use ferrocl_ir::{
    Block, Global, GlobalId, Host, Linkage, Loc, Op, Query, Slot, SlotData, Space, Type, Value,
};
use rustc_hash::FxHashMap;

use super::body::{Body, Home};
use super::place::Place;
use crate::builtins::Number;
use crate::sema::tree::{self, Content, Init, Member, Named, Part, Stmt};
use crate::sema::types::{self, Kind, Ty};
use crate::syntax::ast::Tag;

/// A debugger shows these as arrays. No variable can have their names.
const IDS: [(&str, Query); 3] = [
    ("get_global_id", Query::GlobalId),
    ("get_local_id", Query::LocalId),
    ("get_group_id", Query::GroupId),
];
const ID: Ty<'static> = &types::Type::new(Kind::Array(types::Type::SIZE, Some(3)));

/// The record of the function that is being lowered.
pub(super) struct Record {
    slot: Slot,
    description: GlobalId,
    /// By local: where its copy is.
    copies: FxHashMap<usize, u64>,
    /// The program's variables that the function names, with repeats.
    pub globals: Vec<usize>,
    /// Where the function starts, and the last line of that file that it has code on so far.
    start: Loc,
    last_line: u32,
    /// The block that fills it in, and the one that follows.
    blocks: Option<[Block; 2]>,
}

impl Record {
    /// Notes that the function has code at a place.
    pub fn reach(&mut self, loc: Loc) {
        if loc.file == self.start.file {
            self.last_line = self.last_line.max(loc.line);
        }
    }
}

impl<'a> Body<'_, 'a> {
    pub(super) fn open_record(&mut self) {
        let slot = self.builder.func.slots.push(SlotData { size: 0, align: 8 });
        let description = self.unit.module.globals.push(Global {
            name: format!("{}.variables", self.builder.func.name),
            linkage: Linkage::Internal,
            space: Space::Constant,
            size: 0,
            align: 1,
            init: Vec::new(),
            relocations: Vec::new(),
        });
        let (start, (copies, globals, blocks)) = (self.builder.loc, Default::default());
        let last_line = start.line;
        self.record = Some(Record { slot, description, copies, globals, start, last_line, blocks });
    }

    /// Leaves room for [`Body::close_record`], after the parameters have been stored.
    pub(super) fn end_prologue(&mut self) {
        let Some(record) = &mut self.record else { return };
        let blocks = [(); 2].map(|()| self.builder.func.add_block());
        record.blocks = Some(blocks);
        self.builder.jump(blocks[0], &[]);
        self.builder.block = blocks[1];
    }

    /// Copies the new value of a local that has no address.
    pub(super) fn show(&mut self, local: usize, value: Value) {
        let tree::Local { ty, is_named, .. } = self.locals[local];
        let Some(record) = &mut self.record else { return };
        if is_named && !ty.is_never_in_memory() {
            let layout = &mut self.builder.func.slots[record.slot];
            let size = ty.size().unwrap_or(0);
            let offset = *record.copies.entry(local).or_insert_with(|| take(layout, size));
            let slot = record.slot;
            let address = self.address_in(slot, offset);
            self.store(&Place::packed(address, ty), value);
        }
    }

    /// Names the record where a statement starts, which is where a debugger stops.
    pub(super) fn begin_statement(&mut self, statement: &Stmt<'a>) {
        let Some(Record { slot, description, start, .. }) = self.record else { return };
        let first_of = |part: &Part<'a>| match part.content {
            Content::Value(value) => Some(value),
            _ => None,
        };
        let expr = match *statement {
            Stmt::Expr(expr) | Stmt::Declare(_, Init::Value(expr)) => Some(expr),
            Stmt::Branch(expr, ..) | Stmt::Switch(expr, ..) => Some(expr),
            Stmt::Declare(_, Init::Parts(parts)) => parts.iter().find_map(first_of),
            Stmt::Return(result) => result,
            Stmt::Unset(..) | Stmt::Retire(..) | Stmt::Label(_) | Stmt::Unroll | Stmt::Goto(_) => {
                None
            }
        };
        let Some(expr) = expr else { return };
        self.locate(expr.at);
        if self.builder.loc.file == start.file {
            let args = [
                self.builder.emit(Op::Global(description), Type::ptr(Space::Constant), &[]),
                self.address_in(slot, 0),
                self.builder.int(Type::I64, 0),
            ];
            self.builder.emit(Op::Host(Host::Describe), Type::I32, &args);
        }
    }

    /// Fills in the addresses and the ids, and describes it all.
    pub(super) fn close_record(&mut self, code: &tree::Body<'a>) {
        let Some(mut record) = self.record.take() else { return };
        let [block, next] = record.blocks.expect("the prologue has ended");
        self.builder.block = block;
        let (start, last) = (record.start, record.last_line);
        self.builder.loc = start;

        let mut types = Types { members: &self.unit.program.members, ..Types::default() };
        let mut variables = self.variables_of(&record, code, &code.outermost, &mut types);
        record.globals.sort_unstable();
        record.globals.dedup();
        for &index in &record.globals {
            let global = &self.unit.program.globals[index];
            let name = global.name.split('.').next().unwrap_or_default();
            if global.is_named && variables.iter().all(|known| known.name != name) {
                let address = self.address_of_global(index, global.ty.space());
                variables.push(self.indirect(&record, name, types.add(global.ty), address));
            }
        }
        for (name, query) in IDS {
            let offset = take(&mut self.builder.func.slots[record.slot], 3 * 8);
            for dim in 0..3 {
                let at = self.address_in(record.slot, offset + 8 * u64::from(dim));
                let id = self.builder.emit(Op::WorkItem(query, dim), Type::I64, &[]);
                self.builder.store(at, id);
            }
            let (name, ty) = (name.to_owned(), types.add(ID));
            variables.push(Variable { name, ty, offset, is_indirect: false, is_parameter: false });
        }

        let mut scopes = vec![variables::Scope { lines: start.line..=last, variables }];
        let mut inner: Vec<_> = code.scopes.iter().collect();
        inner.sort_by_key(|scope| scope.variables[0].at);
        for scope in inner {
            let first = self.unit.loc(scope.variables[0].at).line;
            let end = scope.next.map_or(last, |next| self.unit.loc(next).line.saturating_sub(1));
            let variables = self.variables_of(&record, code, &scope.variables, &mut types);
            scopes.push(variables::Scope { lines: first..=end.max(first), variables });
        }
        let name = self.builder.func.name.clone();
        let description = &mut self.unit.module.globals[record.description];
        description.init = Description { name, types: types.finish(), scopes }.to_bytes();
        description.size = description.init.len() as u64;
        self.builder.jump(next, &[]);
    }

    /// Leaves out those that never get a value.
    fn variables_of(
        &mut self,
        record: &Record,
        code: &tree::Body<'a>,
        named: &[Named<'a>],
        types: &mut Types<'a>,
    ) -> Vec<Variable> {
        let describe = |&Named { name, local, .. }: &Named<'a>| {
            let (ty, is_parameter) = (self.locals[local].ty, code.params.contains(&local));
            if let Home::Variable(_) = self.homes[local]? {
                let (name, offset) = (name.to_owned(), *record.copies.get(&local)?);
                let ty = types.add(ty);
                return Some(Variable { name, ty, offset, is_indirect: false, is_parameter });
            }
            let address = self.local(local).address();
            Some(Variable { is_parameter, ..self.indirect(record, name, types.add(ty), address) })
        };
        named.iter().filter_map(describe).collect()
    }

    fn indirect(&mut self, record: &Record, name: &str, ty: usize, address: Value) -> Variable {
        let offset = take(&mut self.builder.func.slots[record.slot], 8);
        let at = self.address_in(record.slot, offset);
        self.builder.store(at, address);
        Variable { name: name.to_owned(), ty, offset, is_indirect: true, is_parameter: false }
    }

    fn address_in(&mut self, record: Slot, offset: u64) -> Value {
        let start = self.builder.emit(Op::Slot(record), Type::ptr(Space::Private), &[]);
        self.builder.offset(start, offset as i64)
    }
}

/// The offset of so many more bytes of a record.
fn take(record: &mut SlotData, size: u64) -> u64 {
    let offset = record.size;
    record.size += size.next_multiple_of(record.align);
    offset
}

/// Numbers types, and then what they are made of. Structs can point to each other without end.
#[derive(Default)]
struct Types<'a> {
    members: &'a [Vec<Member<'a>>],
    list: Vec<Ty<'a>>,
    numbers: FxHashMap<*const (), usize>,
}

impl<'a> Types<'a> {
    fn add(&mut self, ty: Ty<'a>) -> usize {
        let key = match ty.kind {
            Kind::Record(record) => ptr::from_ref(record).cast(),
            Kind::Number(number, lanes) => ptr::from_ref(types::Type::number(number, lanes)).cast(),
            _ => ptr::from_ref(ty).cast(),
        };
        *self.numbers.entry(key).or_insert_with(|| {
            self.list.push(ty);
            self.list.len() - 1
        })
    }

    fn finish(mut self) -> Vec<variables::Type> {
        let mut described = Vec::new();
        while let Some(&ty) = self.list.get(described.len()) {
            let (name, form) = self.describe(ty);
            described.push(variables::Type { name, size: ty.size().unwrap_or(0), form });
        }
        described
    }

    fn describe(&mut self, ty: Ty<'a>) -> (String, Form) {
        match ty.kind {
            Kind::Number(number, 1) | Kind::Atomic(number) => {
                let form = match number {
                    Number::Bool => Form::Truth,
                    _ if number.is_float() => Form::Float,
                    _ if number.is_signed() => Form::Signed,
                    _ => Form::Unsigned,
                };
                (number.name().to_owned(), form)
            }
            Kind::Number(number, lanes) => {
                let lane = self.add(types::Type::number(number, 1));
                (format!("{}{lanes}", number.name()), Form::Vector(lane, lanes.into()))
            }
            Kind::Pointer(pointee) => (String::new(), Form::Pointer(self.add(pointee))),
            Kind::Array(element, count) => {
                (String::new(), Form::Array(self.add(element), count.unwrap_or(0)))
            }
            Kind::Record(record) => {
                let members = self.members[record.index].iter();
                let members = members.map(|it| (it.name.to_owned(), self.add(it.ty), it.offset));
                let form = if record.tag == Tag::Union { Form::Union } else { Form::Struct };
                (record.name.or(ty.name).unwrap_or_default().to_owned(), form(members.collect()))
            }
            _ => (ty.bare_name(), Form::Opaque),
        }
    }
}
