//! Build options and the names of files are bytes in no known encoding, and the compiler handles
//! them as text. Each byte that is no part of a UTF-8 character travels as one of the last 128
//! characters, which are for private use.

/// The character of the byte `b`, which is at least 0x80, is `BASE + b`.
const BASE: u32 = 0x10_ff00;

/// Text from which [`to_bytes`] gives the very same bytes.
pub fn to_text(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| char::from_u32(BASE + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match byte_of(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

/// Undoes [`to_text`].
pub fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match byte_of(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn byte_of(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(BASE)?).ok().filter(|byte| !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::{to_bytes, to_text};

    #[test]
    fn all_bytes_come_back() {
        assert_eq!(to_text("-I café".as_bytes()), "-I café");
        for bytes in [&b"caf\xe9/\xff\xc3"[..], "\u{10ffe9}\u{10ff7f}".as_bytes(), b""] {
            assert_eq!(to_bytes(&to_text(bytes)), bytes);
        }
    }
}
