use super::{Class, Header, format};

fn pack(class: Class, size: u8, components: &[u64]) -> Vec<u8> {
    let header = Header { class, size, lanes: components.len() as u8 };
    let mut bytes = header.to_word().to_le_bytes().to_vec();
    for component in components {
        bytes.extend(&component.to_le_bytes()[..size.into()]);
    }
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn int(value: i32) -> Vec<u8> {
    pack(Class::Integer, 4, &[value as u64])
}

fn print(text: &str, args: &[Vec<u8>]) -> Option<String> {
    let mut out = Vec::new();
    format(text.as_bytes(), &args.concat(), &|_| b"string".to_vec(), &mut out)
        .then(|| String::from_utf8(out).unwrap())
}

#[test]
fn integers() {
    for (text, value, expected) in [
        ("%d%%", -5, "-5%"),
        ("%+05d", 42, "+0042"),
        ("%-5d|", 42, "42   |"),
        ("%08.3d", -7, "    -007"),
        ("% i", 1, " 1"),
        ("%.0d", 0, ""),
        ("%#.0o", 0, "0"),
        ("%#o", 8, "010"),
        ("%#06X", 255, "0X00FF"),
        ("%#x", 0, "0"),
        ("%u", -1, "4294967295"),
        ("%hhd", 200, "-56"),
        ("%hx", -1, "ffff"),
        ("%3c", 65, "  A"),
    ] {
        assert_eq!(print(text, &[int(value)]).unwrap(), expected, "{text}");
    }
    let min = pack(Class::Integer, 8, &[1 << 63]);
    assert_eq!(print("%ld", &[min]).unwrap(), "-9223372036854775808");
    assert_eq!(print("%*.*d|", &[int(-4), int(2), int(1)]).unwrap(), "01  |");
}

#[test]
fn floats() {
    for (text, value, expected) in [
        ("%f", 1.5, "1.500000"),
        ("%.0f", 2.5, "2"),
        ("%#.0f", 3.5, "4."),
        ("%08.2f", -0.0, "-0000.00"),
        ("%E", 12345.678, "1.234568E+04"),
        ("%.1e", 1e-300, "1.0e-300"),
        ("%g", 100000.0, "100000"),
        ("%g", 999999.5, "1e+06"),
        ("%g", 0.0001, "0.0001"),
        ("%G", 0.000015, "1.5E-05"),
        ("%#.3g", 1.0, "1.00"),
        ("%g", 0.0, "0"),
        ("%a", 0.1, "0x1.999999999999ap-4"),
        ("%a", 0.0, "0x0p+0"),
        ("%.1a", 1.97, "0x2.0p+0"),
        ("%.14A", 2.0, "0X1.00000000000000P+1"),
        ("%010a", 3.0, "0x001.8p+1"),
        ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ("%06F", f64::NEG_INFINITY, "  -INF"),
        ("%e", f64::NAN, "nan"),
    ] {
        let packed = pack(Class::Float, 8, &[f64::to_bits(value)]);
        assert_eq!(print(text, &[packed]).unwrap(), expected, "{text}");
    }
}

#[test]
fn vectors_and_pointers() {
    let floats = pack(Class::Float, 4, &[1f32, 2.5, -3.0].map(|x| x.to_bits().into()));
    let bytes = pack(Class::Integer, 1, &[0xfa, 1]);
    assert_eq!(print("%4.1v3hlf %#v2hhx", &[floats, bytes]).unwrap(), " 1.0, 2.5,-3.0 0xfa,0x1");
    let pointer = pack(Class::Pointer, 8, &[0x1000]);
    assert_eq!(print("%p %-5.3s|", &[pointer.clone(), pointer]).unwrap(), "0x1000 str  |");
}

#[test]
fn faults_are_reported() {
    for text in ["%", "%d %d", "%f", "%s", "%n", "%v2hld", "%v5hld", "%99999999999999999999d"] {
        assert_eq!(print(text, &[int(1)]), None, "{text}");
    }
}
