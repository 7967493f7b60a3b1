//! Choices of how code is made. None of them changes a kernel's results.

/// How an [`crate::Executable`] makes machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Work-items that run in step: 1, 4, 8, 16 or 32. Without it, each kernel gets what suits it.
    pub width: Option<u16>,
    /// Whether to verify the IR after every pass.
    pub verify: bool,
}
