//! The bytes of a program binary, as `docs/binary-format.md` describes them.
//!
//! Every later release must read what any release wrote, so the layout is spelled out here and
//! owes nothing to a serialisation library. A change needs a new version, beside the old reader.

use ferrocl_abi::features::{Compiler, Features};

use crate::{BinaryError, BinaryKind};

const MAGIC: &[u8; 8] = b"FerroCL\0";
const VERSION: u32 = 2;
/// Among the features, the start of the word that names a compiler other than our own.
const COMPILER: &str = "compiler=";
const KINDS: [BinaryKind; 3] = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];
const LANGUAGES: [Language; 2] = [Language::C, Language::SpirV];

/// The parts of a program binary.
pub(crate) struct Container<'a> {
    /// Tells which driver's IR the units hold.
    pub fingerprint: [u8; 8],
    pub kind: BinaryKind,
    pub units: Vec<StoredUnit<'a>>,
}

pub(crate) struct StoredUnit<'a> {
    pub language: Language,
    pub features: Features,
    pub options: &'a str,
    pub source: &'a [u8],
    /// The ids and bits of the specialisation constants that were set.
    pub constants: Vec<(u32, u64)>,
    pub ir: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    SpirV,
}

impl<'a> Container<'a> {
    pub fn write(&self) -> Vec<u8> {
        let mut body = self.fingerprint.to_vec();
        body.extend(number_of(self.kind, &KINDS).to_le_bytes());
        body.extend((self.units.len() as u32).to_le_bytes());
        for unit in &self.units {
            let features = unit.features;
            body.extend(number_of(unit.language, &LANGUAGES).to_le_bytes());
            body.extend(features.version().to_le_bytes());
            let mut names = names_of(features).collect::<Vec<_>>().join(" ");
            if features.compiler() != Compiler::Ferrocl {
                names += &format!(" {COMPILER}{}", Compiler::ALL[features.compiler() as usize].0);
            }
            let mut constants = Vec::new();
            for (id, bits) in &unit.constants {
                constants.extend(id.to_le_bytes().into_iter().chain(bits.to_le_bytes()));
            }
            for field in
                [names.as_bytes(), unit.options.as_bytes(), unit.source, &constants, unit.ir]
            {
                body.extend((field.len() as u64).to_le_bytes());
                body.extend_from_slice(field);
            }
        }
        [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    pub fn read(bytes: &'a [u8]) -> Result<Container<'a>, BinaryError> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?);
        let unit = match reader.word().ok_or(BinaryError::Damaged)? {
            1 => Reader::unit_of_version_1,
            2 => Reader::unit_of_version_2,
            version => return Err(BinaryError::Version(version)),
        };
        reader.container(unit).ok_or(BinaryError::Damaged)
    }
}

/// The features that the device had when version 1 was written.
fn features_of_version_1() -> Features {
    const NAMES: &str = "cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_fp64 \
        cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_icd \
        cl_khr_image2d_from_buffer cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
        cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
        cl_khr_suggested_local_work_size __opencl_c_3d_image_writes \
        __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
        __opencl_c_atomic_scope_all_devices __opencl_c_atomic_scope_device __opencl_c_fp64 \
        __opencl_c_images __opencl_c_int64 __opencl_c_read_write_images";
    features_named(300, NAMES)
}

fn names_of(features: Features) -> impl Iterator<Item = &'static str> {
    features.extensions().chain(features.language_features()).map(|feature| feature.name)
}

fn features_named(version: u32, names: &str) -> Features {
    let lacking = names_of(Features::ALL).filter(|&name| !names.split(' ').any(|had| had == name));
    let features = lacking.fold(Features::ALL.up_to(version), Features::without);
    let named = names.split(' ').find_map(|word| word.strip_prefix(COMPILER));
    let compiler = Compiler::ALL.into_iter().find(|&(name, _)| Some(name) == named);
    features.with_compiler(compiler.map_or(Compiler::Ferrocl, |(_, compiler)| compiler))
}

fn number_of<T: PartialEq>(item: T, list: &[T]) -> u32 {
    list.iter().take_while(|&other| *other != item).count() as u32
}

/// The bytes that are not yet read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn container(
        &mut self,
        unit: fn(&mut Self) -> Option<StoredUnit<'a>>,
    ) -> Option<Container<'a>> {
        self.word().filter(|&checksum| checksum == crc32fast::hash(self.0))?;
        let fingerprint = self.array()?;
        let kind = *KINDS.get(self.word()? as usize)?;
        let units = (0..self.word()?).map(|_| unit(self)).collect::<Option<_>>()?;
        self.0.is_empty().then_some(Container { fingerprint, kind, units })
    }

    fn unit_of_version_1(&mut self) -> Option<StoredUnit<'a>> {
        Some(StoredUnit {
            language: self.word().filter(|&language| language == 0).map(|_| Language::C)?,
            features: features_of_version_1(),
            options: self.text()?,
            source: self.field()?,
            constants: Vec::new(),
            ir: self.field()?,
        })
    }

    fn unit_of_version_2(&mut self) -> Option<StoredUnit<'a>> {
        Some(StoredUnit {
            language: *LANGUAGES.get(self.word()? as usize)?,
            features: features_named(self.word()?, self.text()?),
            options: self.text()?,
            source: self.field()?,
            constants: Reader(self.field()?).constants()?,
            ir: self.field()?,
        })
    }

    fn constants(mut self) -> Option<Vec<(u32, u64)>> {
        let mut constants = Vec::new();
        while !self.0.is_empty() {
            constants.push((self.word()?, u64::from_le_bytes(self.array()?)));
        }
        Some(constants)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.field()?).ok()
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
