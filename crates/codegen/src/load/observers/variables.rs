//! The variables of a routine, and of the functions that are inlined in it, as DWARF.
//!
//! Code has source lines and no scopes, so a scope is taken to be all code of its lines.

use std::ops::{Range, RangeInclusive};

use ferrocl_abi::name::readable;
use ferrocl_abi::variables::{Description, Form, Type, Variable};
use gimli::write::{self, AttributeValue as Value, Expression, RangeList, Unit, UnitEntryId};
use gimli::{AArch64, DwAt, DwTag, Register, X86_64};

use crate::{Record, Routine};

const FRAME_POINTER: Register =
    if cfg!(target_arch = "aarch64") { AArch64::X29 } else { X86_64::RBP };

/// A debugger reads scopes by recursion.
const DEEPEST: usize = 64;

/// Adds to a routine's entry what its records hold.
pub(super) fn add(
    unit: &mut Unit,
    (routine, entry): (&Routine, UnitEntryId),
    records: &[(&Record, Description)],
    files: &[write::FileId],
) {
    let own = records.iter().find(|(_, description)| description.name == routine.name);
    let own_lines = own.and_then(|(record, it)| Some((record.file, &it.scopes.first()?.lines)));
    for (record, description) in records {
        let Some((outermost, inner)) = description.scopes.split_first() else { continue };
        let is_inlined = description.name != routine.name;
        let code_of = |lines: &RangeInclusive<u32>| {
            routine.code_where(|loc| {
                let is_in = |(file, lines): (u16, &RangeInclusive<u32>)| {
                    loc.file == file && lines.contains(&loc.line)
                };
                is_in((record.file, lines)) && !(is_inlined && own_lines.is_some_and(is_in))
            })
        };
        let mut writer = Writer::new(unit, record, &description.types);
        let mut function = entry;
        if is_inlined {
            let code = code_of(&outermost.lines);
            function = writer.block(entry, gimli::DW_TAG_inlined_subroutine, code);
            writer.name(function, &readable(&description.name));
            let head = (record.file, *outermost.lines.start());
            if let Some((file, line)) = only_line_before(routine, head)
                && own_lines.is_some_and(|(own, lines)| own == file && lines.contains(&line))
            {
                let file = files.get(usize::from(file)).copied();
                writer.set(function, gimli::DW_AT_call_file, Value::FileIndex(file));
                writer.set(function, gimli::DW_AT_call_line, Value::Udata(line.into()));
            }
        }
        outermost.variables.iter().for_each(|variable| writer.variable(function, variable));

        let mut open: Vec<(UnitEntryId, u32)> = Vec::new();
        for scope in inner {
            while open.pop_if(|(_, end)| *end < *scope.lines.start()).is_some() {}
            let (parent, end) = open.last().copied().unwrap_or((function, *outermost.lines.end()));
            let end = end.min(*scope.lines.end());
            let code = code_of(&(*scope.lines.start()..=end));
            if !code.is_empty() && open.len() < DEEPEST {
                let block = writer.block(parent, gimli::DW_TAG_lexical_block, code);
                scope.variables.iter().for_each(|variable| writer.variable(block, variable));
                open.push((block, end));
            }
        }
    }
}

/// The file and line whose code always comes just before that of a function's `head`, and so calls it.
fn only_line_before(routine: &Routine, head: (u16, u32)) -> Option<(u16, u32)> {
    let lines = || routine.lines.iter().map(|(_, loc)| (loc.file, loc.line));
    let mut before = lines().zip(lines().skip(1)).filter(|&(_, next)| next == head);
    let first = before.next()?;
    before.all(|other| other == first).then_some(first.0)
}

struct Writer<'a> {
    unit: &'a mut Unit,
    record: &'a Record,
    types: Vec<UnitEntryId>,
}

impl<'a> Writer<'a> {
    fn new(unit: &'a mut Unit, record: &'a Record, types: &[Type]) -> Writer<'a> {
        let tag = |ty: &Type| match ty.form {
            Form::Opaque => gimli::DW_TAG_unspecified_type,
            Form::Truth | Form::Signed | Form::Unsigned | Form::Float => gimli::DW_TAG_base_type,
            Form::Vector(..) => gimli::DW_TAG_typedef,
            Form::Array(..) => gimli::DW_TAG_array_type,
            Form::Pointer(_) => gimli::DW_TAG_pointer_type,
            Form::Struct(_) => gimli::DW_TAG_structure_type,
            Form::Union(_) => gimli::DW_TAG_union_type,
        };
        let entries = types.iter().map(|ty| unit.add(unit.root(), tag(ty))).collect();
        let mut writer = Writer { unit, record, types: entries };
        (0..).zip(types).for_each(|(index, ty)| writer.define(writer.types[index], ty));
        writer
    }

    fn define(&mut self, entry: UnitEntryId, ty: &Type) {
        let size = Value::Udata(ty.size);
        self.name(entry, &ty.name);
        let encoding = match &ty.form {
            Form::Opaque => return,
            Form::Truth => gimli::DW_ATE_boolean,
            Form::Signed => gimli::DW_ATE_signed,
            Form::Unsigned => gimli::DW_ATE_unsigned,
            Form::Float => gimli::DW_ATE_float,
            &Form::Vector(lane, lanes) => {
                let vector = self.unit.add(self.unit.root(), gimli::DW_TAG_array_type);
                self.set(vector, gimli::DW_AT_GNU_vector, Value::Flag(true));
                self.set(vector, gimli::DW_AT_byte_size, size);
                self.set(entry, gimli::DW_AT_type, Value::UnitRef(vector));
                return self.elements(vector, lane, lanes);
            }
            &Form::Array(element, count) => return self.elements(entry, element, count),
            &Form::Pointer(pointee) => {
                self.set(entry, gimli::DW_AT_byte_size, size);
                return self.typed(entry, pointee);
            }
            Form::Struct(members) | Form::Union(members) => {
                for (name, ty, offset) in members {
                    let member = self.unit.add(entry, gimli::DW_TAG_member);
                    self.name(member, name);
                    self.typed(member, *ty);
                    self.set(member, gimli::DW_AT_data_member_location, Value::Udata(*offset));
                }
                return self.set(entry, gimli::DW_AT_byte_size, size);
            }
        };
        self.set(entry, gimli::DW_AT_encoding, Value::Encoding(encoding));
        self.set(entry, gimli::DW_AT_byte_size, size);
    }

    fn elements(&mut self, array: UnitEntryId, element: usize, count: u64) {
        self.typed(array, element);
        let range = self.unit.add(array, gimli::DW_TAG_subrange_type);
        self.set(range, gimli::DW_AT_count, Value::Udata(count));
    }

    fn variable(&mut self, scope: UnitEntryId, variable: &Variable) {
        let tag = match variable.is_parameter {
            true => gimli::DW_TAG_formal_parameter,
            false => gimli::DW_TAG_variable,
        };
        let (entry, mut place) = (self.unit.add(scope, tag), Expression::new());
        place.op_breg(FRAME_POINTER, self.record.place.into());
        place.op_deref();
        place.op_plus_uconst(variable.offset);
        if variable.is_indirect {
            place.op_deref();
        }
        self.name(entry, &variable.name);
        self.typed(entry, variable.ty);
        self.set(entry, gimli::DW_AT_location, Value::Exprloc(place));
    }

    /// An entry for some ranges of the object, which is where the unit starts.
    fn block(&mut self, parent: UnitEntryId, tag: DwTag, code: Vec<Range<u32>>) -> UnitEntryId {
        let pair = |it: Range<u32>| write::Range::OffsetPair {
            begin: it.start.into(),
            end: it.end.into(),
        };
        let ranges = self.unit.ranges.add(RangeList(code.into_iter().map(pair).collect()));
        let entry = self.unit.add(parent, tag);
        self.set(entry, gimli::DW_AT_ranges, Value::RangeListRef(ranges));
        entry
    }

    fn name(&mut self, entry: UnitEntryId, name: &str) {
        if !name.is_empty() {
            self.set(entry, gimli::DW_AT_name, Value::String(name.replace('\0', "?").into()));
        }
    }

    fn typed(&mut self, entry: UnitEntryId, ty: usize) {
        if let Some(&ty) = self.types.get(ty) {
            self.set(entry, gimli::DW_AT_type, Value::UnitRef(ty));
        }
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: Value) {
        self.unit.get_mut(entry).set(attribute, value);
    }
}
