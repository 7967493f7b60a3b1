//! One fault, as text for people and as JSON for programs. `docs/testing.md` gives both forms.

use std::fmt;

use ferrocl_abi::name::readable;
use serde::{Deserialize, Serialize};

use crate::Kind;

/// A fault of a kernel or of the host program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// What it is about.
    pub kind: Kind,
    /// What went wrong, in one line that starts in lower case and has no full stop.
    pub message: String,
    /// The API function that was called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The kernel that ran, or was to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The memory concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Object>,
    /// Where in the kernel it happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Site>,
    /// The earlier access of a race, or the declaration of a variable that nothing wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Site>,
    /// The host's calls that have to do with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<Stack>,
}

/// Where the host did something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// Such as `called` or `made`.
    pub action: String,
    /// The innermost first.
    pub calls: Vec<Call>,
}

/// A place at which one function calls another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The function that calls, if its name is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The source file; or else the program or library, with an offset.
    pub file: String,
    /// The line, from 1; or 0 if it is not known.
    pub line: u32,
    /// The column, likewise.
    pub column: u32,
}

/// A kernel's argument or variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// Its name in the source. Private variables and SVM allocations have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// `global`, `constant`, `local`, `private` or `image`.
    pub space: String,
    /// Its length in bytes.
    pub size: u64,
    /// Bytes from its start to the access.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<i64>,
}

/// What one work-item did at one place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// Such as `write` or `barrier`.
    pub action: String,
    /// The file's name.
    pub file: String,
    /// The line, from 1; or 0 if the program has no locations.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The text of that line, if the program has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Who did it, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<WorkItem>,
    /// The calls that lead from the kernel to here, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

/// The ids of a work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkItem {
    /// `get_global_id`
    pub global: [u64; 3],
    /// `get_local_id`
    pub local: [u64; 3],
    /// `get_group_id`
    pub group: [u64; 3],
}

impl Report {
    /// A report with nothing but its message. Other fields can be added with `..Report::new(…)`.
    pub fn new(kind: Kind, message: impl Into<String>) -> Report {
        let message = message.into();
        Report {
            kind,
            message,
            function: None,
            kernel: None,
            object: None,
            site: None,
            other: None,
            stacks: Vec::new(),
        }
    }

    /// One line of JSON, without its line feed.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has only strings and integers")
    }
}

/// Several lines, without the last line feed.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ferrocl: {}: ", self.kind.name())?;
        if let Some(function) = &self.function {
            write!(f, "{function}: ")?;
        }
        if let Some(kernel) = &self.kernel {
            write!(f, "kernel `{}`: ", readable(kernel))?;
        }
        f.write_str(&self.message)?;
        self.site.iter().chain(&self.other).try_for_each(|site| write!(f, "\n{site}"))?;
        for Stack { action, calls } in &self.stacks {
            let Some((first, rest)) = calls.split_first() else { continue };
            write!(f, "\n  {action} at {first}")?;
            write_callers(f, rest)?;
        }
        Ok(())
    }
}

fn write_callers(f: &mut fmt::Formatter<'_>, calls: &[Call]) -> fmt::Result {
    calls.iter().try_for_each(|call| write!(f, "\n    from {call}"))
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        let mut numbers = [self.line, self.column].into_iter().take_while(|&number| number != 0);
        numbers.try_for_each(|number| write!(f, ":{number}"))?;
        self.function.iter().try_for_each(|name| write!(f, " in `{name}`"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Site { action, file, line, column, source, work_item, calls } = self;
        write!(f, "  {file}:{line}:{column}: {action}")?;
        work_item.iter().try_for_each(|ids| write!(f, " by work-item {ids}"))?;
        if let Some(source) = source {
            // Tabs are kept, so that the mark lines up however wide they are shown.
            let before = source.chars().take((*column as usize).saturating_sub(1));
            let indent: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
            write!(f, "\n  {line:>5} | {source}\n        | {indent}^")?;
        }
        write_callers(f, calls)
    }
}

impl fmt::Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids = |[x, y, z]: [u64; 3]| format!("({x},{y},{z})");
        write!(f, "{}, local {} of group {}", ids(self.global), ids(self.local), ids(self.group))
    }
}
