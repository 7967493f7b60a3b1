//! Writes the profile file for a device. Comments in it say where FerroCL falls short of that.

use std::collections::BTreeMap;

use ferrocl_abi::features::{self, Features};
use ferrocl_abi::limits::SUB_GROUP_SIZES;
use ferrocl_runtime::{AnswerType, FormatCodes, Profile, QUESTIONS, format_names};

use super::{Facts, Refusal};

/// A key whose value is a query's answer.
pub struct Limit {
    key: &'static str,
    pub query: &'static str,
    pub code: u32,
}

const fn limit(key: &'static str, query: &'static str, code: u32) -> Limit {
    Limit { key, query, code }
}

pub const LIMITS: &[Limit] = &[
    limit("compute_units", "CL_DEVICE_MAX_COMPUTE_UNITS", 0x1002),
    limit("work_group_size", "CL_DEVICE_MAX_WORK_GROUP_SIZE", 0x1004),
    limit("local_memory", "CL_DEVICE_LOCAL_MEM_SIZE", 0x1023),
    limit("constant_memory", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 0x1020),
    limit("constant_args", "CL_DEVICE_MAX_CONSTANT_ARGS", 0x1021),
    limit("parameter_size", "CL_DEVICE_MAX_PARAMETER_SIZE", 0x1017),
    limit("global_memory", "CL_DEVICE_GLOBAL_MEM_SIZE", 0x101f),
    limit("allocation_size", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", 0x1010),
    limit("image_2d_size", "CL_DEVICE_IMAGE2D_MAX_WIDTH", 0x1011),
    limit("image_3d_size", "CL_DEVICE_IMAGE3D_MAX_DEPTH", 0x1015),
    limit("image_buffer_size", "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", 0x1040),
    limit("image_array_size", "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE", 0x1041),
    limit("read_image_args", "CL_DEVICE_MAX_READ_IMAGE_ARGS", 0x100e),
    limit("write_image_args", "CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 0x100f),
    limit("samplers", "CL_DEVICE_MAX_SAMPLERS", 0x1018),
];

pub fn profile(facts: &Facts) -> Result<String, Refusal> {
    let mut lines = identity(facts)?;
    lines.extend(limits(facts));
    lines.extend(memory(facts));
    lines.push("\n[answers]".to_owned());
    lines.extend(QUESTIONS.iter().filter_map(|&(query, _, ty)| {
        let value = match ty {
            AnswerType::Text => quoted(Some(facts.text(query)).filter(|text| !text.is_empty())?),
            AnswerType::Flag => (facts.number(query)? != 0).to_string(),
            // clinfo leaves these out if another extension has them, but programs still ask.
            _ if query.starts_with("CL_DEVICE_PCI_") => {
                facts.number("CL_DEVICE_WARP_SIZE_NV")?;
                facts.number(query).unwrap_or(0).to_string()
            }
            AnswerType::Word | AnswerType::Long => facts.number(query)?.to_string(),
        };
        Some(format!("{query} = {value}"))
    }));
    if let Some([both, read]) = facts.formats.as_ref().filter(|[_, read]| !read.is_empty()) {
        let only_read: Vec<_> = read.iter().copied().filter(|it| !both.contains(it)).collect();
        lines.extend(formats("image_formats", both));
        lines.extend(formats("read_only_image_formats", &only_read));
    }
    let text = lines.join("\n") + "\n";
    let profile = Profile::read(&text).map_err(Refusal::Unfit)?;
    Ok(lacking(facts, &profile) + &text)
}

fn identity(facts: &Facts) -> Result<Vec<String>, Refusal> {
    const VERSION: &str = "CL_DEVICE_VERSION";
    let spelled = facts.text(VERSION).split(' ').nth(1).ok_or(Refusal::Unanswered(VERSION))?;
    let (opencl, version) = match spelled {
        "1.0" | "1.1" | "1.2" => ("1.2", 120),
        // 3.0 is 2.x with its features made optional.
        "2.0" | "2.1" | "2.2" | "3.0" => ("3.0", 300),
        _ => ("3.1", 310),
    };
    let kind = match facts.number("CL_DEVICE_TYPE").ok_or(Refusal::Unanswered("CL_DEVICE_TYPE"))? {
        bits if bits & 4 != 0 => "gpu",
        bits if bits & 2 != 0 => "cpu",
        _ => "accelerator",
    };
    // Other drivers for NVIDIA's GPUs have its vendor, but not its compiler.
    let compiler = match extensions(facts).any(|name| name == "cl_nv_compiler_options") {
        true => "nvidia",
        false if facts.text("CL_PLATFORM_NAME").starts_with("FerroCL") => "ferrocl",
        false => "clang",
    };
    let name: String = facts.name().chars().filter(|c| !c.is_control()).collect();
    let name = if name.is_empty() { "unnamed" } else { &name[..name.floor_char_boundary(100)] };
    let non_uniform = facts.number("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT");
    let has_native = facts.number("CL_DEVICE_EXECUTION_CAPABILITIES").is_some_and(|it| it & 2 != 0);
    let mut lines = vec![
        "format = 2".to_owned(),
        format!("name = {}", quoted(name)),
        format!("type = \"{kind}\""),
        format!("opencl = \"{opencl}\""),
        format!("compiler = \"{compiler}\""),
        "disable = [\"all\"]".to_owned(),
        "enable = [".to_owned(),
    ];
    let names = optional_features(facts, version, spelled.starts_with("2."));
    lines.extend(names.map(|name| format!("    \"{name}\",")));
    lines.push("]".to_owned());
    let is_on = non_uniform.map_or(spelled.starts_with("2."), |flag| flag != 0 && version >= 200);
    lines.extend([
        format!("non_uniform_groups = {is_on}"),
        format!("native_kernels = {has_native}"),
    ]);
    Ok(lines)
}

fn extensions(facts: &Facts) -> impl Iterator<Item = &str> {
    facts.text("CL_DEVICE_EXTENSIONS").split_whitespace()
}

/// What FerroCL has of the device's features, beyond those that its version demands.
fn optional_features(
    facts: &Facts,
    version: u32,
    is_2: bool,
) -> impl Iterator<Item = &'static str> {
    let has_images = facts.number("CL_DEVICE_IMAGE_SUPPORT").is_some_and(|flag| flag != 0);
    let mut names: Vec<&str> = extensions(facts).collect();
    names.extend(facts.text("CL_DEVICE_OPENCL_C_FEATURES").split_whitespace());
    names.extend(has_images.then_some("__opencl_c_images"));
    if names.contains(&"cl_khr_subgroups") {
        names.push("__opencl_c_subgroups");
    }
    if is_2 {
        features::opencl_c_2(has_images).for_each(|name| names.push(name));
    }
    let least = Features::least(version);
    let had = names.into_iter().fold(least, Features::with).at_version(version);
    let all = had.extensions().chain(had.language_features()).map(|feature| feature.name);
    all.filter(move |name| !least.has(name))
}

fn limits(facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    let mut group = u64::MAX;
    for Limit { key, query, .. } in LIMITS {
        let Some(real) = facts.number(query).filter(|&value| value > 0) else { continue };
        let mut value = real.min(Profile::largest(key));
        match *key {
            "work_group_size" => group = value,
            "allocation_size" => {
                value = value.min(facts.number("CL_DEVICE_GLOBAL_MEM_SIZE").unwrap_or(value));
            }
            _ => {}
        }
        let note = if value < real { format!(" # the device has {real}") } else { String::new() };
        lines.push(format!("{key} = {value}{note}"));
    }
    if let [x, y, z, ..] = *facts.numbers("CL_DEVICE_MAX_WORK_ITEM_SIZES") {
        lines.push(format!("work_item_sizes = {:?}", [x, y, z].map(|side| side.min(group))));
    }
    let widths =
        ["CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_WAVEFRONT_WIDTH_AMD"].map(|it| facts.number(it));
    let intel = facts.numbers("CL_DEVICE_SUB_GROUP_SIZES_INTEL").contains(&16).then_some(16);
    let multiple = facts.number("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE");
    if let Some(real) = widths.into_iter().chain([intel, multiple]).flatten().next()
        && let Some(width) = SUB_GROUP_SIZES.into_iter().rfind(|&width| u64::from(width) <= real)
    {
        let note =
            if real > width.into() { format!(" # the device has {real}") } else { String::new() };
        lines.push(format!("sub_group_size = {width}{note}"));
    }
    lines
}

fn memory(facts: &Facts) -> Vec<String> {
    let is_separate = facts.number("CL_DEVICE_HOST_UNIFIED_MEMORY") == Some(0);
    let is_1 = facts.text("CL_DEVICE_VERSION").starts_with("OpenCL 1.");
    let svm = match facts.number("CL_DEVICE_SVM_CAPABILITIES").filter(|_| !is_1).unwrap_or(0) {
        bits if bits & 4 != 0 => "system",
        bits if bits & 2 != 0 => "fine",
        bits if bits & 1 != 0 => "coarse",
        _ => "none",
    };
    let mut lines = vec![format!("separate_memory = {is_separate}"), format!("svm = \"{svm}\"")];
    let bits = facts.number("CL_DEVICE_MEM_BASE_ADDR_ALIGN").filter(|bits| bits.is_power_of_two());
    lines.extend(bits.map(|bits| format!("alignment = {}", (bits / 8).max(128))));
    // No driver promises zeros.
    lines.push("fresh_byte = 0xCD".to_owned());
    lines
}

fn formats(key: &str, list: &[FormatCodes]) -> Vec<String> {
    let mut orders = BTreeMap::<_, Vec<_>>::new();
    for [order, channel] in list.iter().copied().filter_map(format_names) {
        orders.entry(order).or_default().push(channel);
    }
    let rows = orders.into_iter().map(|(order, channels)| format!("{order} = {channels:?}"));
    [format!("\n[{key}]")].into_iter().chain(rows).collect()
}

/// The comment that opens the file.
fn lacking(facts: &Facts, profile: &Profile) -> String {
    let is_lacking = |name: &&str| profile.extensions().all(|own| own.name != *name);
    let lines =
        extensions(facts).filter(is_lacking).map(|name| format!("#   {}\n", name.escape_debug()));
    match lines.collect::<String>() {
        list if list.is_empty() => list,
        list => format!("# These extensions of the device are not emulated:\n{list}"),
    }
}

/// A string of TOML. Those of JSON are such, but for DEL.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text.replace(['\0', '\x7f'], "")).to_string()
}
