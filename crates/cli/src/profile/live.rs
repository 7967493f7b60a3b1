//! The devices of this machine.

use ferrocl_runtime::{AnswerType, QUESTIONS};

use super::describe::LIMITS;
use super::{Fact, Facts};
use crate::driver::{Library, Unit};
use crate::{Error, system};

#[derive(Clone, Copy)]
enum Shape {
    Text,
    /// Of any width.
    Number,
    Sizes,
    /// `cl_name_version[]`
    Names,
}

/// What `describe` reads, apart from its limits and the answers that it passes on.
const QUERIES: &[(&str, u32, Shape)] = &[
    ("CL_PLATFORM_NAME", 0x0902, Shape::Text),
    ("CL_DEVICE_NAME", 0x102b, Shape::Text),
    ("CL_DEVICE_TYPE", 0x1000, Shape::Number),
    ("CL_DEVICE_EXTENSIONS", 0x1030, Shape::Text),
    ("CL_DEVICE_OPENCL_C_FEATURES", 0x106f, Shape::Names),
    ("CL_DEVICE_MAX_WORK_ITEM_SIZES", 0x1005, Shape::Sizes),
    ("CL_DEVICE_SUB_GROUP_SIZES_INTEL", 0x4108, Shape::Sizes),
    ("CL_DEVICE_IMAGE_SUPPORT", 0x1016, Shape::Number),
    ("CL_DEVICE_MEM_BASE_ADDR_ALIGN", 0x1019, Shape::Number),
    ("CL_DEVICE_EXECUTION_CAPABILITIES", 0x1029, Shape::Number),
    ("CL_DEVICE_HOST_UNIFIED_MEMORY", 0x1035, Shape::Number),
    ("CL_DEVICE_SVM_CAPABILITIES", 0x1053, Shape::Number),
    ("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", 0x1065, Shape::Number),
];

/// `CL_MEM_READ_WRITE` and `CL_MEM_READ_ONLY`
const ACCESSES: [u64; 2] = [1, 4];

pub fn devices() -> Result<Vec<Facts>, Error> {
    let mut found = Vec::new();
    for platform in Library::open(system::LOADER.as_ref())?.loader_platforms()? {
        found.extend(platform.units()?.iter().map(ask));
    }
    Ok(found)
}

fn ask(unit: &Unit) -> Facts {
    let shape = |ty| if ty == AnswerType::Text { Shape::Text } else { Shape::Number };
    let queries = (QUERIES.iter().copied())
        .chain(QUESTIONS.iter().map(|&(name, code, ty)| (name, code, shape(ty))))
        .chain(LIMITS.iter().map(|limit| (limit.query, limit.code, Shape::Number)));
    let answers = queries.filter_map(|(name, code, shape)| {
        let bytes = unit.answer(code, name.starts_with("CL_PLATFORM")).ok()?;
        Some((name.to_owned(), fact(&bytes, shape)?))
    });
    let [both, read] = ACCESSES.map(|flags| unit.image_formats(flags).ok());
    Facts { answers: answers.collect(), formats: both.zip(read).map(Into::into) }
}

fn fact(bytes: &[u8], shape: Shape) -> Option<Fact> {
    let text = |bytes: &[u8]| {
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned()
    };
    Some(match shape {
        Shape::Text => Fact::Text(text(bytes)),
        Shape::Number => Fact::Number(match bytes.try_into() {
            Ok(word) => u32::from_ne_bytes(word).into(),
            Err(_) => u64::from_ne_bytes(bytes.try_into().ok()?),
        }),
        Shape::Sizes => Fact::Numbers(
            bytes.as_chunks().0.iter().map(|&it| usize::from_ne_bytes(it) as u64).collect(),
        ),
        Shape::Names => {
            let names = bytes.as_chunks::<68>().0.iter().map(|entry| text(&entry[4..]));
            Fact::Text(names.collect::<Vec<_>>().join(" "))
        }
    })
}
