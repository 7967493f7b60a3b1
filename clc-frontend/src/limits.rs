//! Budgets that keep a runaway program from taking the host's time, memory or stack.

/// Bytes of source, counting a header each time that it is included.
pub const SOURCE_BYTES: usize = 64 << 20;

/// Tokens in one file, in one macro's expansion, and in the preprocessed program.
pub const TOKENS: usize = 4_000_000;

/// Tokens that the preprocessor may read, copy or make, in all.
pub const PREPROCESSOR_STEPS: usize = 24_000_000;

/// The most bytes that a token takes while it is preprocessed, and from then until it is linked.
pub const MEMORY_PER_TOKEN: [usize; 2] = [48, 250];

/// `#include` within `#include`.
pub const INCLUDE_DEPTH: usize = 200;

/// Files included, in all.
pub const INCLUDES: usize = 20_000;

/// Macro calls within the arguments of macro calls.
pub const MACRO_DEPTH: usize = 1024;

/// Expressions, statements, declarators and initialisers within one another. Chains of binary
/// operators, of `?:`, of `else if` and of labels are flat, and do not count.
pub const NESTING: usize = 20_000;

/// Pointers, arrays and structs within one type.
pub const TYPE_DEPTH: u32 = 256;

/// Bytes in one type.
pub const TYPE_BYTES: u64 = 1 << 47;

/// Bytes of all constant variables and strings.
pub const CONSTANT_BYTES: u64 = 64 << 20;

/// Errors in one log, and also warnings.
pub const MESSAGES: usize = 50;

/// Tokens that may be parsed again to find more syntax errors.
pub const REPARSED_TOKENS: usize = 1_000_000;

/// Values that designators such as `[0 ... 99]` repeat, in all.
pub const REPEATED_INITIALISERS: usize = 1 << 20;

/// Overloads of one name.
pub const OVERLOADS: usize = 1024;

/// Uses of captured variables and members of anonymous structs, each counted for every block or
/// struct that it passes through.
pub const COPIES: usize = 1 << 20;
