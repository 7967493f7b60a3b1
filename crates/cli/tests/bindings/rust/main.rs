//! Rust's `opencl3`.

use std::error::Error;
use std::ptr::null_mut;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

const SOURCE: &str = "kernel void scale(global float *p, float by) { p[get_global_id(0)] *= by; }";

fn main() -> Result<(), Box<dyn Error>> {
    let platform = get_platforms()?[0];
    assert_eq!(platform.name()?, "FerroCL");
    let device = Device::new(platform.get_devices(CL_DEVICE_TYPE_CPU)?[0]);
    assert_eq!(device.platform()?, platform.id());
    assert!(device.extensions_with_version()?.len() > 1);

    let context = Context::from_device(&device)?;
    let queue =
        CommandQueue::create_default_with_properties(&context, CL_QUEUE_PROFILING_ENABLE, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "-cl-kernel-arg-info")?;
    let kernel = Kernel::create(&program, "scale")?;
    assert_eq!(kernel.get_arg_name(1)?, "by");

    let given: Vec<f32> = (0..1000_i16).map(f32::from).collect();
    let mut got = vec![0.0; given.len()];
    // SAFETY: the buffer, both vectors and the range have one length, the arguments have the
    // kernel's types, and the blocking read waits for all before it.
    let launch = unsafe {
        let mut buffer = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, got.len(), null_mut())?;
        let written = queue.enqueue_write_buffer(&mut buffer, CL_NON_BLOCKING, 0, &given, &[])?;
        let launch = ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_arg(&1.5_f32)
            .set_global_work_size(got.len())
            .set_wait_event(&written)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut got, &[launch.get()])?;
        launch
    };
    println!("{}", got.iter().sum::<f32>());
    assert!(launch.profiling_command_start()? < launch.profiling_command_end()?);
    Ok(())
}
