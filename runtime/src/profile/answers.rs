//! The queries whose answers a profile may dictate. They say who the device is, and bind nothing.

use super::file::Fault;
use super::value::Value;

/// The C type of a query's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnswerType {
    /// `char[]`
    Text,
    /// `cl_bool`
    Flag,
    /// `cl_uint`
    Word,
    /// `cl_ulong`, a bit field, or `size_t`
    Long,
}

/// A query of a device or of its platform: its name, its number, and the type of its answer.
pub type Question = (&'static str, u32, AnswerType);

use AnswerType::{Flag, Long, Text, Word};

/// What a profile file may have under `answers`.
pub const QUESTIONS: &[Question] = &[
    ("CL_PLATFORM_VERSION", 0x0901, Text),
    ("CL_PLATFORM_VENDOR", 0x0903, Text),
    ("CL_PLATFORM_HOST_TIMER_RESOLUTION", 0x0905, Long),
    ("CL_DEVICE_VENDOR", 0x102c, Text),
    ("CL_DEVICE_VENDOR_ID", 0x1001, Word),
    ("CL_DEVICE_VERSION", 0x102f, Text),
    ("CL_DRIVER_VERSION", 0x102d, Text),
    ("CL_DEVICE_OPENCL_C_VERSION", 0x103d, Text),
    ("CL_DEVICE_MAX_CLOCK_FREQUENCY", 0x100c, Word),
    ("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", 0x1067, Long),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR", 0x1006, Word),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT", 0x1007, Word),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT", 0x1008, Word),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG", 0x1009, Word),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT", 0x100a, Word),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE", 0x100b, Word),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF", 0x1034, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR", 0x1036, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT", 0x1037, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_INT", 0x1038, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG", 0x1039, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT", 0x103a, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE", 0x103b, Word),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF", 0x103c, Word),
    ("CL_DEVICE_SINGLE_FP_CONFIG", 0x101b, Long),
    ("CL_DEVICE_ATOMIC_FENCE_CAPABILITIES", 0x1064, Long),
    ("CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE", 0x101a, Word),
    ("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", 0x101d, Word),
    ("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", 0x101e, Long),
    ("CL_DEVICE_ERROR_CORRECTION_SUPPORT", 0x1024, Flag),
    ("CL_DEVICE_PROFILING_TIMER_RESOLUTION", 0x1025, Long),
    ("CL_DEVICE_PREFERRED_INTEROP_USER_SYNC", 0x1048, Flag),
    ("CL_DEVICE_PRINTF_BUFFER_SIZE", 0x1049, Long),
    ("CL_DEVICE_PARTITION_MAX_SUB_DEVICES", 0x1043, Word),
    ("CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", 0x4000, Word),
    ("CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", 0x4001, Word),
    ("CL_DEVICE_REGISTERS_PER_BLOCK_NV", 0x4002, Word),
    ("CL_DEVICE_WARP_SIZE_NV", 0x4003, Word),
    ("CL_DEVICE_GPU_OVERLAP_NV", 0x4004, Flag),
    ("CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV", 0x4005, Flag),
    ("CL_DEVICE_INTEGRATED_MEMORY_NV", 0x4006, Flag),
    ("CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", 0x4007, Word),
    ("CL_DEVICE_PCI_BUS_ID_NV", 0x4008, Word),
    ("CL_DEVICE_PCI_SLOT_ID_NV", 0x4009, Word),
    ("CL_DEVICE_PCI_DOMAIN_ID_NV", 0x400a, Word),
    ("CL_DEVICE_BOARD_NAME_AMD", 0x4038, Text),
    ("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD", 0x4040, Word),
    ("CL_DEVICE_SIMD_WIDTH_AMD", 0x4041, Word),
    ("CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD", 0x4042, Word),
    ("CL_DEVICE_WAVEFRONT_WIDTH_AMD", 0x4043, Word),
    ("CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD", 0x4044, Word),
    ("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD", 0x4045, Word),
    ("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD", 0x4046, Word),
    ("CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD", 0x4047, Word),
    ("CL_DEVICE_LOCAL_MEM_BANKS_AMD", 0x4048, Word),
    ("CL_DEVICE_GFXIP_MAJOR_AMD", 0x404a, Word),
    ("CL_DEVICE_GFXIP_MINOR_AMD", 0x404b, Word),
];

/// The answers that a profile dictates, as the bytes that the queries give.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers(Vec<(Question, Vec<u8>)>);

impl Answers {
    pub(super) const NONE: Answers = Answers(Vec::new());

    /// The answer to the query of this number.
    pub fn get(&self, query: u32) -> Option<&[u8]> {
        self.0.iter().rfind(|((_, code, _), _)| *code == query).map(|(_, bytes)| &bytes[..])
    }

    /// Whether a query whose name ends so has an answer.
    pub(super) fn has_any(&self, suffix: &str) -> bool {
        self.0.iter().any(|((name, ..), _)| name.ends_with(suffix))
    }

    /// Adds those of a table in a profile file.
    pub(super) fn read(&mut self, table: Value<'_>) -> Result<(), Fault> {
        for value in table.entries()? {
            let Some(&question) = QUESTIONS.iter().find(|(name, ..)| *name == value.key) else {
                let text = format!("`{}` is not a query that a profile can answer", value.key);
                return Err(value.fault(text));
            };
            let bytes = match question.2 {
                Text if value.text()?.contains('\0') => {
                    return Err(value.must_be("text without NUL"));
                }
                Text => [value.text()?.as_bytes(), b"\0"].concat(),
                Flag => u32::from(value.flag()?).to_ne_bytes().into(),
                Word => (value.count(0..=u32::MAX.into())? as u32).to_ne_bytes().into(),
                Long => value.count(0..=i64::MAX as u64)?.to_ne_bytes().into(),
            };
            self.0.push((question, bytes));
        }
        Ok(())
    }
}
