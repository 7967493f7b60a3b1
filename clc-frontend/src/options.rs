//! The options of `clBuildProgram` and `clCompileProgram`.

use std::borrow::Cow;

use ferrocl_abi::features::{Compiler, Features};
use thiserror::Error;

use crate::policy::{Rule, Verdict};
use crate::syntax::Pragmas;
use crate::warning::Switches;

// The features that change the language itself.
pub const GENERIC_SPACE: &str = "__opencl_c_generic_address_space";
pub const GLOBAL_VARIABLES: &str = "__opencl_c_program_scope_global_variables";
pub const PIPES: &str = "__opencl_c_pipes";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
pub const IMAGES: &str = "__opencl_c_images";
pub const FP16: &str = "cl_khr_fp16";
pub const FP64: &str = "cl_khr_fp64";
pub const STORAGE_CLASSES: &str = "cl_clang_storage_class_specifiers";

/// What NVIDIA's compiler builds although its devices do not advertise it.
const NVIDIA_UNADVERTISED: &[&str] = &[
    DEVICE_ENQUEUE,
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
    "cl_khr_depth_images",
];

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    /// `-cl-std=CL1.0`
    Cl10,
    /// `-cl-std=CL1.1`
    Cl11,
    /// `-cl-std=CL1.2`, which is what a program gets unless it asks.
    #[default]
    Cl12,
    /// `-cl-std=CL2.0`
    Cl20,
    /// `-cl-std=CL3.0`
    Cl30,
    /// `-cl-std=CL3.1`
    Cl31,
}

impl Standard {
    /// The value of `__OPENCL_C_VERSION__`.
    pub fn number(self) -> u32 {
        match self {
            Standard::Cl10 => 100,
            Standard::Cl11 => 110,
            Standard::Cl12 => 120,
            Standard::Cl20 => 200,
            Standard::Cl30 => 300,
            Standard::Cl31 => 310,
        }
    }
}

/// A macro option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Define {
    /// `-D name=body`; the name may have a parameter list.
    Set(String, String),
    /// `-U name`
    Unset(String),
}

/// How to compile. Options that change nothing are accepted, and not kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `-D` and `-U`, in order.
    pub defines: Vec<Define>,
    /// `-I`, in order.
    pub(crate) include_folders: Vec<String>,
    pub(crate) standard: Standard,
    /// Whether `-cl-std` has chosen it.
    pub(crate) names_standard: bool,
    /// What programs can use.
    pub(crate) features: Features,
    /// What the device says that it has, and so what has a macro.
    pub(crate) advertised: Features,
    pub(crate) switches: Switches,
    /// See [`Options::for_stored_source`].
    pub(crate) is_stored: bool,
    pub(crate) single_precision_constant: bool,
    pub(crate) unsafe_math: bool,
    pub(crate) finite_math: bool,
    /// Implies the two before it.
    pub(crate) fast_relaxed_math: bool,
    pub(crate) uniform_work_group_size: bool,
    /// `-g` and `-cl-opt-disable`.
    pub(crate) debug: bool,
    pub(crate) opt_disable: bool,
    /// See [`Options::library`].
    pub(crate) library: bool,
}

/// Why a string of options was refused.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum OptionError {
    /// No such option.
    #[error("unknown build option `{0}`")]
    Unknown(String),
    /// `-D`, `-U` or `-I` has nothing after it.
    #[error("build option `{0}` needs a value")]
    MissingValue(String),
    /// `-cl-std` names a version that the device does not have.
    #[error("OpenCL C version `{0}` is not supported by this device")]
    Standard(String),
    /// A quotation mark has no partner.
    #[error("a quotation mark in the build options is not closed")]
    OpenQuote,
}

impl Options {
    /// Reads options that are separated by white space. Double quotes group words, and `\"` is a
    /// quotation mark.
    pub fn parse(text: &str) -> Result<Options, OptionError> {
        Options::parse_for(text, Features::ALL)
    }

    /// Like [`Options::parse`], for a device that has only these features.
    pub fn parse_for(text: &str, features: Features) -> Result<Options, OptionError> {
        let mut options = Options { features, advertised: features, ..Options::default() };
        if options.is_nvidia() {
            options.features =
                NVIDIA_UNADVERTISED.iter().fold(features, |all, name| all.with(name));
            options.standard = Standard::Cl30;
        }
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) else {
                if options.is_nvidia() && word == "-cl-nv-arch" {
                    words.next().ok_or(OptionError::MissingValue(word))?;
                } else {
                    options.set_flag(&word)?;
                }
                continue;
            };
            let value = match &word[2..] {
                "" => words.next().ok_or_else(|| OptionError::MissingValue(flag.to_owned()))?,
                joined => joined.to_owned(),
            };
            match flag {
                "-I" if value.is_empty() && options.is_nvidia() => {
                    return Err(OptionError::MissingValue(flag.to_owned()));
                }
                "-I" => options.include_folders.push(value),
                "-U" => options.defines.push(Define::Unset(value)),
                _ => {
                    let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                    options.defines.push(Define::Set(name.to_owned(), body.to_owned()));
                }
            }
        }
        options.uniform_work_group_size |= options.is_nvidia();
        options.unsafe_math |= options.fast_relaxed_math;
        options.finite_math |= options.fast_relaxed_math;
        Ok(options)
    }

    /// The options for the built-in library: OpenCL C 3.1 with the `__ir_*` intrinsics, no
    /// locations, and no contraction unless the source asks for it. A pointer that names no address
    /// space is private, and a program-scope variable may be `local`.
    pub fn library() -> Options {
        Options { standard: Standard::Cl31, library: true, ..Options::default() }
    }

    /// The options for source that has been built before, and is kept in a binary. No warning, and
    /// no rule that has been added since, stops it from building again.
    pub fn for_stored_source(self) -> Options {
        Options { is_stored: true, ..self }
    }

    /// The options for a program with these pragmas. NVIDIA's 1.1 has `double` only on request.
    pub(crate) fn with_pragmas(&self, pragmas: &Pragmas) -> Cow<'_, Options> {
        match self.is_nvidia() && self.standard < Standard::Cl12 && !pragmas.enable_double {
            true => Cow::Owned(Options { features: self.features.without(FP64), ..self.clone() }),
            false => Cow::Borrowed(self),
        }
    }

    /// Whether the local size must divide the global size.
    pub fn has_uniform_groups(&self) -> bool {
        self.standard < Standard::Cl20 || self.uniform_work_group_size
    }

    /// Whether a debugger is to see the variables.
    pub(crate) fn shows_variables(&self) -> bool {
        self.debug && self.opt_disable
    }

    /// The compiler whose verdicts and warnings the program gets, if any.
    pub(crate) fn judge(&self) -> Option<Compiler> {
        (!self.is_stored && !self.library).then_some(self.features.compiler())
    }

    pub(crate) fn is_nvidia(&self) -> bool {
        self.features.compiler() == Compiler::Nvidia
    }

    /// Whether values can have the type `half`. NVIDIA's compiler allows them, with no built-ins.
    pub(crate) fn has_half_values(&self) -> bool {
        self.features.has(FP16) || self.is_nvidia()
    }

    /// Whether programs have this feature, which came with OpenCL C 2.0.
    pub(crate) fn has_since_2(&self, feature: &str) -> bool {
        self.standard >= Standard::Cl20 && self.features.has(feature)
    }

    /// Another language that a program may be written in if it has errors in this one, with the
    /// rule that it then breaks and words for that.
    pub(crate) fn second_try(&self) -> Option<(Options, Rule, &'static str)> {
        let second = if !self.names_standard && self.standard < Standard::Cl30 {
            // Several drivers take 3.0 by default, and extensions' names need it.
            let later =
                Options { standard: Standard::Cl30, uniform_work_group_size: true, ..self.clone() };
            let reason = "built as if with -cl-std=CL3.0, since OpenCL C 1.2 would cause";
            self.has_standard(Standard::Cl30).then_some((later, Rule::LaterLanguage, reason))
        } else {
            // Most devices of OpenCL 3.0 lack the generic address space, and a program written for
            // them may take `int *` for `private int *`, or `pipe` for a name.
            let features = self.features.without(GENERIC_SPACE).without(GLOBAL_VARIABLES);
            let reason = "built without the generic address space, which would cause";
            (self.standard == Standard::Cl30 && self.features.has(GENERIC_SPACE))
                .then(|| (Options { features, ..self.clone() }, Rule::NoGenericSpace, reason))
        };
        let is_refused =
            |rule: Rule| self.judge().map(|it| rule.verdict(it)) == Some(Verdict::Refuses);
        second.filter(|&(_, rule, _)| !is_refused(rule))
    }

    fn has_standard(&self, standard: Standard) -> bool {
        match self.is_nvidia() {
            true => (Standard::Cl11..=Standard::Cl30).contains(&standard),
            false => self.features.has_language(standard.number()),
        }
    }

    fn set_flag(&mut self, word: &str) -> Result<(), OptionError> {
        match word {
            "-cl-uniform-work-group-size" | "-cl-no-subgroup-ifp" if self.is_nvidia() => {
                return Err(OptionError::Unknown(word.to_owned()));
            }
            _ if self.is_nvidia() && is_nvidia_option(word) => {}
            "-w" => self.switches.silent = true,
            _ if word == "-Werror" || (word.starts_with("-W") && !self.is_nvidia()) => {
                self.switches.obey_option(&word[2..]);
            }
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-finite-math-only" => self.finite_math = true,
            "-cl-fast-relaxed-math" => self.fast_relaxed_math = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-g" => self.debug = true,
            "-cl-opt-disable" => self.opt_disable = true,
            // These ask for what is always so, or for what a compiler is free to ignore.
            "-cl-fp32-correctly-rounded-divide-sqrt"
            | "-cl-kernel-arg-info"
            | "-cl-denorms-are-zero"
            | "-cl-mad-enable"
            | "-cl-no-signed-zeros"
            | "-cl-strict-aliasing"
            | "-cl-no-subgroup-ifp" => {}
            _ => match word.strip_prefix("-cl-std=") {
                Some(version) => {
                    self.names_standard = true;
                    self.standard = standard(version)
                        .filter(|&standard| self.has_standard(standard))
                        .ok_or_else(|| OptionError::Standard(version.to_owned()))?;
                }
                None => return Err(OptionError::Unknown(word.to_owned())),
            },
        }
        Ok(())
    }
}

/// These steer NVIDIA's back end, and change no result.
fn is_nvidia_option(word: &str) -> bool {
    matches!(
        word.split_inclusive('=').next(),
        Some(
            "-cl-nv-verbose"
                | "-cl-nv-maxrregcount="
                | "-cl-nv-opt-level="
                | "-cl-nv-cstd="
                | "-nv-line-info"
                | "-nv-debug-info"
                | "-nv-m64"
        )
    )
}

fn standard(version: &str) -> Option<Standard> {
    Some(match version.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => Standard::Cl10,
        "CL1.1" => Standard::Cl11,
        "CL1.2" => Standard::Cl12,
        "CL2.0" => Standard::Cl20,
        "CL3.0" => Standard::Cl30,
        "CL3.1" => Standard::Cl31,
        _ => return None,
    })
}

/// Other backslashes stay as they are, for the sake of Windows paths. Single quotes group only a
/// folder, as in a macro they make a character.
fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words: Vec<String> = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            '\'' if !quoted && word.as_ref().or(words.last()).is_some_and(|w| w == "-I") => {
                let folder = std::iter::from_fn(|| chars.next_if(|&c| c != '\''));
                word.get_or_insert_default().extend(folder);
                chars.next().ok_or(OptionError::OpenQuote)?;
            }
            '\\' if chars.next_if_eq(&'"').is_some() => word.get_or_insert_default().push('"'),
            _ if !quoted && (c.is_whitespace() || c == '\0') => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    if quoted { Err(OptionError::OpenQuote) } else { Ok(words) }
}

#[cfg(test)]
mod tests {
    use super::{Define, Features, OptionError, Options};

    #[test]
    fn define_forms() {
        let options = Options::parse(r#"-DA -D B= -D S(x)=#x -DC=(1,2)==3 -D "D=a b" -DE=\"e\""#);
        let expected = [
            ("A", "1"),
            ("B", ""),
            ("S(x)", "#x"),
            ("C", "(1,2)==3"),
            ("D", "a b"),
            ("E", "\"e\""),
        ];
        let expected = expected.map(|(name, body)| Define::Set(name.into(), body.into()));
        assert_eq!(options.unwrap().defines, expected);
    }

    #[test]
    fn quoted_folders() {
        let options = Options::parse(r#"-I"a b" -I "C:\Program Files\k" -Ic"#).unwrap();
        assert_eq!(options.include_folders, ["a b", r"C:\Program Files\k", "c"]);
        let options = Options::parse("-I'a b' -I 'c d'/e -I it's -DQ='q'").unwrap();
        assert_eq!(options.include_folders, ["a b", "c d/e", "it's"]);
        assert_eq!(options.defines, [Define::Set("Q".into(), "'q'".into())]);
        assert_eq!(Options::parse("-I 'a"), Err(OptionError::OpenQuote));
    }

    #[test]
    fn refusals() {
        assert_eq!(Options::parse("-é"), Err(OptionError::Unknown("-é".into())));
        assert_eq!(Options::parse("-w -D"), Err(OptionError::MissingValue("-D".into())));
        assert_eq!(Options::parse("-I \"a"), Err(OptionError::OpenQuote));
        assert_eq!(Options::parse("-cl-std=CL9"), Err(OptionError::Standard("CL9".into())));
        for version in ["CL2.0", "CL3.0", "CL3.1"] {
            let text = format!("-cl-std={version}");
            assert!(Options::parse(&text).is_ok());
            let old = Options::parse_for(&text, Features::ALL.up_to(120));
            assert_eq!(old, Err(OptionError::Standard(version.into())));
        }
    }
}
