//! The functions, source lines and frames of loaded code, as DWARF.

use std::collections::BTreeMap;

use ferrocl_abi::variables::Description;
use ferrocl_ir::Loc;
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction as Rule, CommonInformationEntry, DwarfUnit,
    EndianVec, Expression, FrameDescriptionEntry, FrameTable, LineProgram, LineString, Result,
    Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, X86_64};

use super::{Sources, variables};
use crate::{Frame, Object, Record, Routine};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// The names and the contents of the sections for an object at `address`.
pub(super) fn sections(
    object: &Object,
    address: u64,
    sources: Sources<'_>,
) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut dwarf = DwarfUnit::new(ENCODING);
    // A name that is empty or has a NUL cannot be written.
    let text = |text: &str| {
        Some(text.replace('\0', "?")).filter(|it| !it.is_empty()).unwrap_or(".".into())
    };
    let (folder, unit) = (text(sources.folder), text(sources.files.first().map_or("", |it| it)));
    let string = |text: &str| LineString::String(text.into());
    let mut lines = LineProgram::new(
        ENCODING,
        LineEncoding::default(),
        string(&folder),
        None,
        string(&unit),
        None,
    );
    let here = lines.default_directory();
    let files: Vec<_> =
        sources.files.iter().map(|name| lines.add_file(string(&text(name)), here, None)).collect();

    let root = dwarf.unit.root();
    let describe = |id, name: &str, start: u32, size: usize, unit: &mut gimli::write::Unit| {
        let (entry, start) = (unit.get_mut(id), Address::Constant(address + u64::from(start)));
        entry.set(gimli::DW_AT_name, AttributeValue::String(text(name).into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size as u64));
    };
    describe(root, &unit, 0, object.bytes.len(), &mut dwarf.unit);
    let entry = dwarf.unit.get_mut(root);
    entry.set(gimli::DW_AT_comp_dir, AttributeValue::String(folder.into()));
    // In its mode for OpenCL, gdb 13 gets `&&` and `||` wrong.
    entry.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));

    let mut frames = FrameTable::default();
    let mut common = CommonInformationEntry::new(ENCODING, 1, -8, X86_64::RA);
    common.add_instruction(Rule::Cfa(X86_64::RSP, 8));
    common.add_instruction(Rule::Offset(X86_64::RA, -8));
    let common = frames.add_cie(common);

    for (index, routine) in object.routines.iter().enumerate() {
        let (start, size) = (routine.bytes.start, routine.bytes.len());
        let id = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
        describe(id, &routine.readable_name(), start, size, &mut dwarf.unit);
        dwarf.unit.get_mut(id).set(gimli::DW_AT_external, AttributeValue::Flag(true));
        let records = object.records.iter().filter(|record| record.routine == index);
        let records = records.filter_map(|record| {
            Some((record, Description::from_bytes(&sources.globals.get(record.description)?.init)?))
        });
        let records: Vec<_> = records.collect();
        variables::add(&mut dwarf.unit, (routine, id), &records, &files);

        let first = Address::Constant(address + u64::from(start));
        lines.begin_sequence(Some(first));
        let (rows, ready) = rows(routine, &records);
        for (offset, (loc, is_statement)) in rows {
            let Some(&file) = files.get(usize::from(loc.file)) else { continue };
            let row = lines.row();
            (row.address_offset, row.file) = ((offset - start).into(), file);
            (row.line, row.column) = (loc.line.into(), loc.column.into());
            (row.is_statement, row.prologue_end) = (is_statement, ready == Some(offset));
            lines.generate_row();
        }
        lines.end_sequence(size as u64);

        if cfg!(target_arch = "x86_64") {
            let mut entry = FrameDescriptionEntry::new(first, size as u32);
            rules(&routine.frame)
                .into_iter()
                .for_each(|(at, rule)| entry.add_instruction(at, rule));
            frames.add_fde(common, entry);
        }
    }
    dwarf.unit.line_program = lines;

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections)?;
    frames.write_debug_frame(&mut sections.debug_frame)?;
    let mut all = Vec::new();
    sections.for_each_mut(|id, bytes| {
        all.extend(Some((id.name(), bytes.take())).filter(|(_, bytes)| !bytes.is_empty()));
        Result::Ok(())
    })?;
    Ok(all)
}

/// By offset: each line of a routine, and whether a debugger may stop there. If it has variables, it
/// also has the offset at which those can first be seen.
fn rows(
    routine: &Routine,
    records: &[(&Record, Description)],
) -> (BTreeMap<u32, (Loc, bool)>, Option<u32>) {
    // Without records, nothing tells the start of a statement from code that was moved or copied.
    let lines = routine.lines.iter().map(|&(offset, loc)| (offset, (loc, records.is_empty())));
    let mut rows: BTreeMap<_, _> = lines.collect();
    let own = records.iter().find(|(_, description)| description.name == routine.name);
    let head = own.and_then(|(record, description)| {
        Some(Loc { file: record.file, line: *description.scopes.first()?.lines.start(), column: 0 })
    });
    let first = own.and_then(|(record, _)| record.statements.iter().min_by_key(|(_, loc)| loc));
    let ready = first.map(|&(offset, _)| offset);
    // The prologue counts as the first line, which a debugger passes over up to the second row.
    rows.retain(|&offset, (loc, _)| {
        Some(offset) > ready || head.is_none_or(|it| it.line != loc.line)
    });
    let head = head.or(routine.lines.first().map(|&(_, loc)| loc));
    rows.extend(head.map(|loc| (routine.bytes.start, (loc, true))));
    let statements = records.iter().flat_map(|(record, _)| &record.statements);
    for &(offset, loc) in statements {
        // What names the record must have run before a step ends.
        let before = rows.range(..offset).next_back().map(|(&start, &row)| (start, row));
        if let Some((start, _)) = before.filter(|&(_, (own, stops))| !stops && own.line == loc.line)
        {
            rows.remove(&start);
        }
        rows.insert(offset, (loc, true));
    }
    (rows, ready)
}

/// How to find the caller's registers, each from an offset on.
fn rules(frame: &Frame) -> Vec<(u32, Rule)> {
    use X86_64 as R;
    /// By the numbers that instructions use.
    const REGISTERS: [gimli::Register; 16] = [
        R::RAX,
        R::RCX,
        R::RDX,
        R::RBX,
        R::RSP,
        R::RBP,
        R::RSI,
        R::RDI,
        R::R8,
        R::R9,
        R::R10,
        R::R11,
        R::R12,
        R::R13,
        R::R14,
        R::R15,
    ];
    match *frame {
        Frame::None => Vec::new(),
        Frame::Linked => {
            let pushed = [Rule::CfaOffset(16), Rule::Offset(R::RBP, -16)].map(|rule| (1, rule));
            let lost = [R::RBX, R::R12, R::R13, R::R14, R::R15].map(Rule::Undefined);
            let linked = [Rule::CfaRegister(R::RBP)].into_iter().chain(lost);
            pushed.into_iter().chain(linked.map(|rule| (Frame::LINK.len() as u32, rule))).collect()
        }
        Frame::Realigned { ready, old_stack_pointer, ref pushed } => {
            let mut start = Expression::new();
            start.op_breg(R::RSP, old_stack_pointer.into());
            start.op_deref();
            start.op_plus_uconst(8 * (pushed.len() as u64 + 1));
            let saved = (2..).zip(pushed).filter_map(|(place, &number)| {
                Some(Rule::Offset(*REGISTERS.get(usize::from(number))?, -8 * place))
            });
            [Rule::CfaExpression(start)]
                .into_iter()
                .chain(saved)
                .map(|rule| (ready, rule))
                .collect()
        }
    }
}
