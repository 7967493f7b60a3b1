//! The bytes of a program binary, as `docs/binary-format.md` describes them.
//!
//! Every later release must read what any release wrote, so the layout is spelled out here and
//! owes nothing to a serialisation library. A change needs a new version, beside the old reader.

use crate::{BinaryError, BinaryKind};

const MAGIC: &[u8; 8] = b"FerroCL\0";
const VERSION: u32 = 1;
const KINDS: [BinaryKind; 3] = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];

/// The language of a unit's source.
const OPENCL_C: u32 = 0;

/// The parts of a program binary.
pub(crate) struct Container<'a> {
    /// Tells which driver's IR the units hold.
    pub fingerprint: [u8; 8],
    pub kind: BinaryKind,
    pub units: Vec<StoredUnit<'a>>,
}

pub(crate) struct StoredUnit<'a> {
    pub options: &'a str,
    pub source: &'a [u8],
    pub ir: &'a [u8],
}

impl<'a> Container<'a> {
    pub fn write(&self) -> Vec<u8> {
        let mut body = self.fingerprint.to_vec();
        let kind = KINDS.iter().take_while(|&&kind| kind != self.kind).count();
        body.extend((kind as u32).to_le_bytes());
        body.extend((self.units.len() as u32).to_le_bytes());
        for unit in &self.units {
            body.extend(OPENCL_C.to_le_bytes());
            for field in [unit.options.as_bytes(), unit.source, unit.ir] {
                body.extend((field.len() as u64).to_le_bytes());
                body.extend_from_slice(field);
            }
        }
        [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    pub fn read(bytes: &'a [u8]) -> Result<Container<'a>, BinaryError> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?);
        match reader.word().ok_or(BinaryError::Damaged)? {
            VERSION => reader.version_1().ok_or(BinaryError::Damaged),
            version => Err(BinaryError::Version(version)),
        }
    }
}

/// The bytes that are not yet read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn version_1(&mut self) -> Option<Container<'a>> {
        self.word().filter(|&checksum| checksum == crc32fast::hash(self.0))?;
        let fingerprint = self.array()?;
        let kind = *KINDS.get(self.word()? as usize)?;
        let units = (0..self.word()?).map(|_| self.unit()).collect::<Option<_>>()?;
        self.0.is_empty().then_some(Container { fingerprint, kind, units })
    }

    fn unit(&mut self) -> Option<StoredUnit<'a>> {
        self.word().filter(|&language| language == OPENCL_C)?;
        let options = str::from_utf8(self.field()?).ok()?;
        Some(StoredUnit { options, source: self.field()?, ir: self.field()? })
    }

    fn field(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(u64::from_le_bytes(self.array()?)).ok()?;
        self.0.split_off(..length)
    }

    fn word(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }
}
