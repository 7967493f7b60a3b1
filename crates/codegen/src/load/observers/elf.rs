//! An ELF image that describes code which is elsewhere in memory.

use std::mem::size_of;

use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym};

use crate::Object;

pub(super) const MACHINE: u16 =
    if cfg!(target_arch = "aarch64") { libc::EM_AARCH64 } else { libc::EM_X86_64 };

/// The kinds of section.
const DATA: u32 = 1;
const SYMBOLS: u32 = 2;
const STRINGS: u32 = 3;
const ABSENT: u32 = 8;

/// The positions of the first sections.
const TEXT: u16 = 1;
const NAMES: u16 = 2;

/// Appends fields, each with its size in bytes.
pub(super) fn put(bytes: &mut Vec<u8>, fields: &[(u64, usize)]) {
    fields.iter().for_each(|&(value, size)| bytes.extend(&value.to_le_bytes()[..size]));
}

/// It has a symbol for each routine of an object at `address`, and these further sections.
pub(super) fn image(object: &Object, address: u64, more: Vec<(&str, Vec<u8>)>) -> Vec<u8> {
    const GLOBAL_FUNCTION: u64 = 0x12;
    const LOADED_CODE: u64 = 6;
    let mut names = vec![0];
    let mut name = |text: &str| {
        let at = names.len() as u64;
        names.extend(text.bytes().chain([0]));
        (at, 4)
    };
    let mut symbols = vec![0; size_of::<Elf64_Sym>()];
    for routine in &object.routines {
        let (start, size) = (address + u64::from(routine.bytes.start), routine.bytes.len() as u64);
        let name = name(&routine.readable_name());
        put(&mut symbols, &[name, (GLOBAL_FUNCTION, 2), (TEXT.into(), 2), (start, 8), (size, 8)]);
    }
    let first = [(".text", ABSENT), (".strtab", STRINGS), (".symtab", SYMBOLS)];
    let kinds = first.into_iter().chain(more.iter().map(|(name, _)| (*name, DATA)));
    let kinds: Vec<_> = kinds.map(|(text, kind)| (name(text), kind)).collect();
    let contents = [Vec::new(), names, symbols].into_iter().chain(more.into_iter().map(|it| it.1));

    let (header_size, entry_size) = (size_of::<Elf64_Ehdr>(), size_of::<Elf64_Shdr>());
    let (mut body, mut table) = (Vec::new(), vec![0; entry_size]);
    for (&(name, kind), bytes) in kinds.iter().zip(contents) {
        let (flags, start, size) = match kind {
            ABSENT => (LOADED_CODE, address, object.bytes.len()),
            _ => (0, 0, bytes.len()),
        };
        let [link, locals, unit] =
            if kind == SYMBOLS { [NAMES.into(), 1, size_of::<Elf64_Sym>() as u64] } else { [0; 3] };
        let offset = (header_size + body.len()) as u64;
        put(&mut table, &[name, (kind.into(), 4), (flags, 8), (start, 8), (offset, 8)]);
        put(&mut table, &[(size as u64, 8), (link, 4), (locals, 4), (1, 8), (unit, 8)]);
        body.extend(bytes);
        body.resize(body.len().next_multiple_of(8), 0);
    }

    let mut header = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    let [header_size, entry_size, count] =
        [header_size, entry_size, kinds.len() + 1].map(|it| it as u64);
    put(&mut header, &[(libc::ET_EXEC.into(), 2), (MACHINE.into(), 2), (1, 4), (0, 8), (0, 8)]);
    put(&mut header, &[(header_size + body.len() as u64, 8), (0, 4), (header_size, 2), (0, 4)]);
    put(&mut header, &[(entry_size, 2), (count, 2), (NAMES.into(), 2)]);
    [header, body, table].concat()
}
