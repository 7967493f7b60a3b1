//! Reports that a program accepts.

use std::fmt;

use ferrocl_abi::name::readable;

use crate::{Kind, Report, Site};

/// The reports of one kind that have all that is given here.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    /// Their kind.
    pub kind: Kind,
    /// Their kernel, as reports spell it or by its symbol.
    pub kernel: Option<String>,
    /// Their API function.
    pub function: Option<String>,
    /// A part of their message.
    pub message: Option<String>,
    /// The file of either of their places, without any of its folders or with the last ones.
    pub file: Option<String>,
    /// The line there.
    pub line: Option<u32>,
}

impl Suppression {
    /// It accepts a report and its repeats.
    pub fn of(report: &Report) -> Suppression {
        let site = report.site.as_ref();
        Suppression {
            kind: report.kind,
            kernel: report.kernel.clone(),
            function: report.function.clone(),
            message: site.is_none().then(|| report.message.clone()),
            file: site.and_then(|site| site.file.rsplit(['/', '\\']).next()).map(str::to_owned),
            line: site.map(|site| site.line),
        }
    }

    /// Whether a report is one of them.
    pub fn accepts(&self, report: &Report) -> bool {
        let is_kernel = |name: &String| {
            report.kernel.as_ref().is_some_and(|own| own == name || readable(own) == *name)
        };
        let is_place = |site: &Site| {
            let is_file = |file: &String| std::path::Path::new(&site.file).ends_with(file);
            self.file.as_ref().is_none_or(is_file) && self.line.is_none_or(|line| line == site.line)
        };
        let has_place = self.file.is_some() || self.line.is_some();
        self.kind == report.kind
            && self.kernel.as_ref().is_none_or(is_kernel)
            && (self.function.is_none() || self.function == report.function)
            && self.message.as_ref().is_none_or(|part| report.message.contains(part))
            && (!has_place || report.site.iter().chain(&report.other).any(is_place))
    }
}

/// Its table in a file of suppressions.
impl fmt::Display for Suppression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "[[accept]]\nkind = \"{}\"", self.kind.name())?;
        let Suppression { kernel, function, message, file, .. } = self;
        for (key, text) in
            [("kernel", kernel), ("function", function), ("message", message), ("file", file)]
        {
            if let Some(text) = text {
                // A string of JSON is one of TOML, which must escape one more character.
                let quoted = serde_json::Value::from(text.as_str()).to_string();
                writeln!(f, "{key} = {}", quoted.replace('\x7f', "\\u007f"))?;
            }
        }
        self.line.map_or(Ok(()), |line| writeln!(f, "line = {line}"))
    }
}
