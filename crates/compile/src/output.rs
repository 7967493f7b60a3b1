//! What a launch prints.

use ferrocl_abi::limits::PRINTF_BUFFER;

/// So many texts are passed on at once. Later ones wait until there are so many bytes of them.
const PROMPT: u64 = 20_000;
const BATCH: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Output {
    pub(crate) pending: Vec<u8>,
    texts: u64,
    bytes: u64,
}

impl Output {
    /// Takes the text of one call, unless there is no room for it.
    pub(crate) fn add(&mut self, text: &[u8], printer: Option<fn(&[u8])>) -> bool {
        let bytes = self.bytes + text.len() as u64;
        if bytes > PRINTF_BUFFER || self.pending.try_reserve(text.len()).is_err() {
            return false;
        }
        self.pending.extend(text);
        (self.texts, self.bytes) = (self.texts + 1, bytes);
        if let Some(print) = printer.filter(|_| self.texts <= PROMPT || self.pending.len() >= BATCH)
        {
            print(&self.pending);
            self.pending.clear();
        }
        true
    }
}
