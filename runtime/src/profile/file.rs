//! Profile files, as `docs/profiles.md` describes them. Users keep these, so a key that has been
//! released keeps its meaning for ever.

use ferrocl_abi::features::{self, Compiler, Features};
use toml::de::DeTable;

use super::value::Value;
use super::{DeviceKind, Profile, Sharing, formats};

/// The names of the built-in profiles.
pub(super) const BUILT_IN: [&str; 4] = ["cpu", "gpu", "minimal", "nvidia"];

/// The latest version of the format.
const FORMAT: u64 = 2;

/// A mistake, and the offset of the byte where it is.
#[derive(Debug)]
pub(super) struct Fault {
    pub at: usize,
    pub message: String,
}

type Setter = fn(&mut Profile, Value<'_>) -> Result<(), Fault>;

/// The keys, in the order in which they take effect. A key may change the defaults of later ones.
const KEYS: &[(&str, Setter)] = &[
    ("format", |_, value| check_format(value)),
    ("base", set_base),
    ("name", set_name),
    ("type", |it, value| value.choice(KINDS).map(|kind| it.kind = kind)),
    ("opencl", set_version),
    ("disable", disable),
    ("enable", enable),
    ("compiler", set_compiler),
    ("non_uniform_groups", set_non_uniform),
    ("native_kernels", |it, value| value.flag().map(|flag| it.native_kernels = flag)),
    ("compute_units", |it, value| count(value).map(|n| it.compute_units = Some(n as _))),
    ("work_group_size", set_group_size),
    ("work_item_sizes", set_item_sizes),
    ("sub_group_size", |it, value| value.choice(WIDTHS).map(|n| it.sub_group_size = Some(n))),
    ("local_memory", |it, value| bytes(value).map(|n| it.local_memory = n)),
    ("constant_memory", |it, value| bytes(value).map(|n| it.constant_memory = n)),
    ("constant_args", |it, value| count(value).map(|n| it.constant_args = n as _)),
    ("parameter_size", |it, value| bytes(value).map(|n| it.parameter_size = n)),
    ("global_memory", set_global_memory),
    ("allocation_size", set_allocation_size),
    ("alignment", set_alignment),
    ("image_2d_size", |it, value| count(value).map(|n| it.image_2d_size = n as _)),
    ("image_3d_size", |it, value| count(value).map(|n| it.image_3d_size = n as _)),
    ("image_buffer_size", |it, value| count(value).map(|n| it.image_buffer_size = n as _)),
    ("image_array_size", |it, value| count(value).map(|n| it.image_array_size = n as _)),
    ("read_image_args", |it, value| count(value).map(|n| it.read_image_args = n as _)),
    ("write_image_args", |it, value| count(value).map(|n| it.write_image_args = n as _)),
    ("samplers", |it, value| count(value).map(|n| it.samplers = n as _)),
    ("image_formats", set_formats),
    ("read_only_image_formats", set_read_only_formats),
    ("separate_memory", set_separate_memory),
    ("fresh_byte", |it, value| value.count(0..=255).map(|n| it.fresh_byte = n as u8)),
    ("svm", set_sharing),
    ("answers", |it, value| it.answers.read(value)),
];

impl Profile {
    /// Reads the text of a profile file, or says what is wrong with it.
    pub fn read(text: &str) -> Result<Profile, String> {
        read(text.as_bytes(), "").map_err(|fault| fault.message)
    }

    /// The most that a key which gives a size or a count may have.
    pub fn largest(key: &str) -> u64 {
        match key {
            "compute_units" | "read_image_args" | "write_image_args" | "samplers" => 1024,
            "work_group_size" => CPU.work_group_size,
            "local_memory" => CPU.local_memory,
            "constant_args" => 128,
            "parameter_size" | "alignment" => 1 << 20,
            "image_2d_size" => 1 << 16,
            "image_3d_size" | "image_array_size" => 1 << 14,
            "image_buffer_size" => 1 << 28,
            _ => 1 << 40,
        }
    }
}

static CPU: Profile = Profile::CPU;

const KINDS: &[(&str, DeviceKind)] =
    &[("cpu", DeviceKind::Cpu), ("gpu", DeviceKind::Gpu), ("accelerator", DeviceKind::Accelerator)];

const WIDTHS: &[(&str, u16)] = &[("4", 4), ("8", 8), ("16", 16), ("32", 32)];

pub(super) fn built_in(name: &str) -> Option<Profile> {
    let text = match name.to_ascii_lowercase().as_str() {
        "cpu" => return Some(Profile::CPU),
        "gpu" => include_str!("gpu.toml"),
        "minimal" => include_str!("minimal.toml"),
        "nvidia" => include_str!("nvidia.toml"),
        _ => return None,
    };
    Some(read(text.as_bytes(), name).expect("the built-in profiles are valid"))
}

/// Reads a profile, which is called `name` unless it says otherwise.
pub(super) fn read(bytes: &[u8], name: &str) -> Result<Profile, Fault> {
    let source = as_text(bytes)?;
    let table = DeTable::parse(source).map_err(|error| syntax_fault(&error, source))?.into_inner();
    let value_of = |key| table.get(key).map(|value| Value { key, value, source });
    // An empty file is more likely lost than meant.
    if table.is_empty() {
        return Err(Fault { at: 0, message: "the file sets no key".to_owned() });
    }
    // A later format's keys must not hide the real cause.
    value_of("format").map_or(Ok(()), check_format)?;
    let unknown = table.keys().filter(|key| KEYS.iter().all(|known| known.0 != key.get_ref()));
    if let Some(key) = unknown.min_by_key(|key| key.span().start) {
        let names: Vec<_> = KEYS.iter().map(|(name, _)| *name).collect();
        let message =
            format!("`{}` is not a key; the keys are {}", key.get_ref(), names.join(", "));
        return Err(Fault { at: key.span().start, message });
    }
    let mut profile = Profile { emulates: Some(name.to_owned()), ..Profile::CPU };
    for (key, set) in KEYS {
        value_of(key).map_or(Ok(()), |value| set(&mut profile, value))?;
    }
    Ok(profile)
}

/// UTF-16 without its mark can be valid UTF-8, but has zeros.
fn as_text(bytes: &[u8]) -> Result<&str, Fault> {
    let at = match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => return Ok(text),
        Ok(text) => text.find('\0').unwrap_or_default(),
        Err(error) => error.valid_up_to(),
    };
    Err(Fault { at, message: "this is not UTF-8 text; save the file as UTF-8".to_owned() })
}

fn syntax_fault(error: &toml::de::Error, source: &str) -> Fault {
    let at = error.span().map_or(0, |span| span.start);
    let start = source.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    let line = source[start..].lines().next().unwrap_or_default().trim_start_matches('\u{feff}');
    let mut message = format!(
        "{}, in `{}`",
        error.message(),
        line.escape_debug().take(120).collect::<String>().replace("\\\"", "\"")
    );
    // Quotes and spaces that were pasted from a document look just like the right ones.
    if let Some(odd) = line.split('#').next().and_then(|code| code.chars().find(|c| !c.is_ascii()))
    {
        message += &format!(
            ", which has the character U+{:04X}; TOML needs plain quotes, spaces and dashes",
            u32::from(odd)
        );
    }
    Fault { at, message }
}

fn check_format(value: Value<'_>) -> Result<(), Fault> {
    match value.count(1..=u32::MAX.into())? {
        ..=FORMAT => Ok(()),
        later => Err(value.fault(format!("format {later} needs a later version of FerroCL"))),
    }
}

fn set_base(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    let base = built_in(value.choice(&BUILT_IN.map(|name| (name, name)))?);
    *profile = Profile { emulates: profile.emulates.take(), ..base.unwrap_or(Profile::CPU) };
    Ok(())
}

fn set_name(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    let name = value.text()?.trim();
    if !(1..=100).contains(&name.len()) || name.contains(char::is_control) {
        return Err(value.must_be("one line of 1 to 100 bytes"));
    }
    profile.emulates = Some(name.to_owned());
    Ok(())
}

fn set_version(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    let version = value.choice(&[("1.2", 120), ("3.0", 300), ("3.1", 310)])?;
    let was_early = profile.features.version() < 200;
    profile.features = profile.features.at_version(version);
    if version < 200 {
        profile.svm = Sharing::None;
    }
    // A base that lacks them for its version gets them with a later one.
    profile.non_uniform_groups = version >= 200 && (profile.non_uniform_groups || was_early);
    Ok(())
}

fn set_compiler(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    profile.features = profile.features.with_compiler(value.choice(&Compiler::ALL)?);
    Ok(())
}

fn set_non_uniform(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    profile.non_uniform_groups = value.flag()?;
    if profile.non_uniform_groups && profile.features.version() < 200 {
        return Err(value.fault("non-uniform groups need opencl = \"3.0\" or later".to_owned()));
    }
    Ok(())
}

fn disable(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    for item in value.items()? {
        let before = profile.features;
        if item.text()? == "all" {
            profile.features = Features::least(before.version()).with_compiler(before.compiler());
            continue;
        }
        profile.features = before.without(feature(item)?);
        let least = Features::least(before.version());
        if profile.features.shared_with(least) != least {
            let advice = match Features::least(300).has(item.text()?) {
                true => "every device has it",
                false => "OpenCL 3.1 needs it; add opencl = \"3.0\"",
            };
            return Err(item.fault(format!("`{}` cannot be disabled: {advice}", item.text()?)));
        }
    }
    Ok(())
}

fn enable(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    for item in value.items()? {
        let name = feature(item)?;
        profile.features = profile.features.with(name).at_version(profile.features.version());
        if !profile.features.has(name) {
            return Err(item.fault(format!("`{name}` needs opencl = \"3.0\" or later")));
        }
    }
    Ok(())
}

fn feature(item: Value<'_>) -> Result<&str, Fault> {
    let name = item.text()?;
    features::has(name).then_some(name).ok_or_else(|| {
        item.must_be(
            "a list of the driver's features, such as \"cl_khr_fp64\" or \"__opencl_c_images\"",
        )
    })
}

/// A dimension that could hold a whole work-group still can.
fn set_group_size(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    let (old, new) = (profile.work_group_size, count(value)?);
    let follow = |side: u64| if side == old { new } else { side.min(new) };
    (profile.work_group_size, profile.work_item_sizes) = (new, profile.work_item_sizes.map(follow));
    Ok(())
}

fn set_item_sizes(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    let sides = value.items()?.map(|side| side.count(1..=profile.work_group_size));
    let sides = sides.collect::<Result<Vec<_>, _>>()?;
    profile.work_item_sizes = sides.try_into().map_err(|_| value.must_be("three numbers"))?;
    Ok(())
}

/// One object can have a quarter, as on most GPUs.
fn set_global_memory(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    let size = bytes(value)?;
    (profile.global_memory, profile.allocation_size) = (Some(size), Some(size.div_ceil(4)));
    Ok(())
}

fn set_allocation_size(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    profile.allocation_size =
        Some(value.bytes(profile.global_memory.unwrap_or(Profile::largest(value.key)))?);
    Ok(())
}

fn set_alignment(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    profile.alignment = bytes(value)?;
    match profile.alignment.is_power_of_two() && profile.alignment >= CPU.alignment {
        true => Ok(()),
        false => Err(value.must_be(&format!("a power of two, from {} bytes on", CPU.alignment))),
    }
}

fn set_formats(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    (profile.image_formats, profile.read_only_image_formats) =
        (Some(formats::read(value)?), Vec::new());
    Ok(())
}

fn set_read_only_formats(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    if profile.image_formats.is_none() {
        return Err(value.fault("`read_only_image_formats` needs `image_formats`".to_owned()));
    }
    formats::read(value).map(|formats| profile.read_only_image_formats = formats)
}

fn count(value: Value<'_>) -> Result<u64, Fault> {
    value.count(1..=Profile::largest(value.key))
}

fn bytes(value: Value<'_>) -> Result<u64, Fault> {
    value.bytes(Profile::largest(value.key))
}

fn set_separate_memory(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    profile.separate_memory = value.flag()?;
    if profile.separate_memory {
        profile.svm = profile.svm.min(Sharing::Coarse);
    }
    Ok(())
}

fn set_sharing(profile: &mut Profile, value: Value<'_>) -> Result<(), Fault> {
    use Sharing::{Coarse, Fine, System};
    let levels = [("none", Sharing::None), ("coarse", Coarse), ("fine", Fine), ("system", System)];
    profile.svm = value.choice(&levels)?;
    if profile.svm != Sharing::None && profile.features.version() < 200 {
        return Err(value.fault("shared virtual memory needs opencl = \"3.0\" or later".to_owned()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{DeviceKind, Profile, Sharing, read};

    /// A file as the first release took it. Never change it.
    const FORMAT_1: &str = include_str!("../../../tests/api/profiles/format-1.toml");

    fn profile(text: &str) -> Profile {
        read(text.as_bytes(), "test").unwrap()
    }

    #[test]
    fn the_first_format_keeps_its_meaning() {
        let read = profile(FORMAT_1);
        let expected = Profile {
            emulates: Some("Edge NPU".to_owned()),
            kind: DeviceKind::Accelerator,
            features: read.features,
            sub_group_size: Some(8),
            compute_units: Some(6),
            work_group_size: 96,
            work_item_sizes: [96, 48, 4],
            local_memory: 2048,
            constant_memory: 1024,
            constant_args: 2,
            parameter_size: 256,
            global_memory: Some(4 << 20),
            allocation_size: Some(3 << 20),
            image_2d_size: 100,
            image_3d_size: 10,
            separate_memory: true,
            fresh_byte: 0x7f,
            svm: Sharing::Fine,
            ..Profile::CPU
        };
        assert_eq!(read, expected);
        assert_eq!(read.features.version(), 300);
        let names = ["cl_khr_fp64", "cl_khr_fp16", "__opencl_c_images", "__opencl_c_subgroups"];
        assert_eq!(names.map(|name| read.features.has(name)), [false, false, true, true]);
        assert_eq!(profile(&format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"))), read);
    }

    #[test]
    fn defaults_follow_the_keys_that_are_given() {
        let wide = profile("base = 'gpu'\nwork_group_size = '2048'\nglobal_memory = '1gib'");
        assert_eq!((wide.work_item_sizes, wide.allocation_size), ([2048, 2048, 64], Some(1 << 28)));
        assert_eq!(wide.emulates.as_deref(), Some("test"));
        let newer = profile("base = 'minimal'\nopencl = 3.1\nenable = ['cl_khr_fp64']").features;
        assert!(newer.has("__opencl_c_subgroups") && newer.has("__opencl_c_fp64"));
        assert!(!newer.has("__opencl_c_images"));
        assert_eq!(profile("opencl = '1.2'").svm, Sharing::None);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("local_mem = 1", "`local_mem` is not a key; the keys are format, base,"),
            ("# nothing", "the file sets no key"),
            ("[device]\nname = 'x'", "`device` is not a key"),
            ("format = 3\nnew = 1", "format 3 needs a later version"),
            ("local_memory = '48 KB'", "such as \"48 KiB\", not '48 KB'"),
            ("local_memory = '1 MiB'", "must be from 1 byte to 256 KiB, not '1 MiB'"),
            ("work_group_size = -1", "a whole number from 1 to 4096, not -1"),
            ("work_item_sizes = [1, 2]", "must be three numbers"),
            ("sub_group_size = 64", "must be one of 4, 8, 16, 32, not 64"),
            ("separate_memory = 'yes'", "must be true or false"),
            ("disable = ['fp64']", "such as \"cl_khr_fp64\""),
            ("disable = ['cl_khr_icd']", "every device has it"),
            ("disable = ['cl_khr_il_program']", "OpenCL 3.1 needs it"),
            ("opencl = 1.2\nenable = ['__opencl_c_pipes']", "needs opencl = \"3.0\""),
            ("base = 'minimal'\nsvm = 'fine'", "needs opencl = \"3.0\""),
            ("base = 'minimal'\nallocation_size = '1 GiB'", "to 512 MiB"),
            ("compiler = 'gcc'", "must be one of ferrocl, clang, nvidia"),
            ("alignment = 384", "a power of two"),
            ("[answers]\nCL_DEVICE_NAME = 'x'", "not a query that a profile can answer"),
            (
                "[answers]\nCL_DEVICE_VENDOR_ID = 'x'",
                "`CL_DEVICE_VENDOR_ID` must be a whole number",
            ),
            ("[image_formats]\nRGBA = ['INT']", "types such as"),
            ("[read_only_image_formats]", "needs `image_formats`"),
            ("type = \u{201c}gpu\u{201d}", "U+201C"),
            ("t\0y\0p\0e\0", "save the file as UTF-8"),
        ] {
            let message = read(text.as_bytes(), "test").unwrap_err().message;
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
