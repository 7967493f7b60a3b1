//! Source that is indented by its braces.

#[derive(Default)]
pub(super) struct Text {
    written: String,
    /// The braces that are open.
    pub depth: usize,
}

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.written += &format!("{}{line}\n", "    ".repeat(self.depth));
        self.depth += usize::from(line.ends_with('{'));
    }

    /// Names a kind of fault that the kernel commits on purpose.
    pub fn exempt(&mut self, kind: &str) {
        self.written += &format!("// unchecked: {kind}\n");
    }
}

impl From<Text> for String {
    fn from(text: Text) -> String {
        text.written
    }
}
