//! Makes pipes. After that only kernels touch their bytes.

#![expect(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use ferrocl_abi::pipe::Header;

use super::{Memory, PipeShape};
use crate::{Attributes, Context, Result};

impl Memory {
    /// Makes an empty pipe.
    pub fn empty_pipe(
        context: Arc<Context>,
        attributes: Attributes,
        shape: PipeShape,
    ) -> Result<Arc<Memory>> {
        let header = Header::new(shape.packet_size, shape.max_packets);
        let size = usize::try_from(header.pipe_size()).unwrap_or(usize::MAX);
        let pipe = Memory::new_pipe(context, attributes, size, shape)?;
        let (bytes, start) = (header.to_bytes(), ptr::with_exposed_provenance_mut(pipe.address()));
        // SAFETY: the pipe's size includes its header, and no one else has the pipe yet.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), start, bytes.len()) };
        Ok(pipe)
    }
}
