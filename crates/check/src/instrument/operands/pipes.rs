//! Checks the calls of the library's pipe functions.

use ferrocl_ir::{Builder, Type, Value};

use super::Checker;
use crate::plan::Action;

impl Checker<'_> {
    /// Follows any call of the library, which has just been emitted.
    pub(super) fn pipe(&mut self, b: &mut Builder<'_>, name: &str, call: Value) {
        let moves = name.starts_with("__read_pipe_") || name.starts_with("__write_pipe_");
        match b.func[call].args[..] {
            [pipe, id, index, _, size] if moves => {
                let site = self.site(b, Action::Call);
                self.support.check_packet.call(b, &[pipe, id, index, size, site]);
            }
            [..] if name == "__pipe_reserve" => self.count_packets(b, call, 1),
            [_, _, id, acts] if name == "__pipe_commit" => {
                let none = b.int(Type::I64, 0);
                let id = b.select(acts, id, none);
                self.count_packets(b, id, -1);
            }
            _ => {}
        }
    }

    fn count_packets(&self, b: &mut Builder<'_>, id: Value, sign: i64) {
        let sign = b.int(Type::I64, sign);
        self.support.herald_packets.call(b, &[id, sign]);
    }
}
