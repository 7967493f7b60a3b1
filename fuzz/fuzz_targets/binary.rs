//! Program binaries, with a checksum that matches.

#![no_main]

use ferrocl_compile::Binary;

/// Where the checksum is. It covers all that follows.
const CHECKSUM: std::ops::Range<usize> = 12..16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    if let Some(body) = bytes.get(CHECKSUM.end..) {
        let checksum = crc32fast::hash(body);
        bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    }
    match Binary::from_bytes(&bytes) {
        Ok(binary) => {
            binary.module().into_iter().try_for_each(ferrocl_ir::verify).unwrap();
            assert_eq!(Binary::from_bytes(binary.to_bytes()).unwrap().kind(), binary.kind());
        }
        // The compiler turns its own panics into this message.
        Err(error) => assert!(!error.to_string().contains("error: internal compiler"), "{error}"),
    }
});
