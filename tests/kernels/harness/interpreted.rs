//! A test on the IR interpreter.

use ferrocl_abi::image::Image;
use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::target::Target;
use ferrocl_ir::Module;
use ferrocl_ir::interpret::{self, Grid, Interpreter};

use super::Test;
use super::backends::Backend;
use super::script::{Argument, Buffer, Run, struct_bytes};

const STEP_BUDGET: u64 = 500_000_000;

pub(super) struct Interpreted<'a> {
    module: &'a Module,
    buffers: &'a [Buffer],
    addresses: Vec<u64>,
    interpreter: Interpreter<'a>,
}

impl<'a> Interpreted<'a> {
    pub fn new(test: &'a Test, module: &'a Module) -> Result<Interpreted<'a>, String> {
        let mut interpreter = Interpreter::new(module).map_err(|trap| trap.to_string())?;
        interpreter.steps = STEP_BUDGET;
        if let Some(size) = test.script.sub_group_size {
            interpreter.sub_group_size = size;
        }
        interpreter.fuses = super::backends::target().unwrap_or_else(Target::host).fma;
        let buffers = &test.script.buffers[..];
        let addresses = buffers.iter().map(|buffer| interpreter.allocate(&buffer.contents));
        let addresses = addresses.collect::<Result<_, _>>().map_err(|trap| trap.to_string())?;
        Ok(Interpreted { module, buffers, addresses, interpreter })
    }

    /// Puts other contents into the buffers.
    pub fn holding(mut self, contents: &[Vec<u8>]) -> Result<Interpreted<'a>, String> {
        let addresses = contents.iter().map(|contents| self.interpreter.allocate(contents));
        self.addresses = addresses.collect::<Result<_, _>>().map_err(|trap| trap.to_string())?;
        Ok(self)
    }

    /// The other back ends trust the arguments that pass here.
    fn argument(&self, arg: &Argument, kind: ArgKind) -> Option<interpret::Argument> {
        Some(match (arg, kind) {
            (&Argument::Buffer(index, 0), ArgKind::Image(..)) => {
                interpret::Argument::Image(Image {
                    data: self.addresses[index],
                    ..self.buffers[index].image?
                })
            }
            (
                &Argument::Buffer(index, offset),
                ArgKind::Global | ArgKind::Constant | ArgKind::Pipe(_),
            ) => interpret::Argument::Address(self.addresses[index] + offset),
            (Argument::Null, ArgKind::Global | ArgKind::Constant) => {
                interpret::Argument::Address(0)
            }
            (&Argument::Local(size), ArgKind::Local) => interpret::Argument::Local(size),
            (Argument::Sampler(bits), ArgKind::Sampler) => {
                interpret::Argument::Bytes(bits.to_le_bytes().to_vec())
            }
            (Argument::Bytes(bytes), ArgKind::Value(size) | ArgKind::Aggregate(size))
                if bytes.len() as u64 == size =>
            {
                interpret::Argument::Bytes(bytes.clone())
            }
            (Argument::Struct(bytes, pointers), ArgKind::Aggregate(size))
                if bytes.len() as u64 == size =>
            {
                interpret::Argument::Bytes(struct_bytes(bytes, pointers, |it| self.addresses[it]))
            }
            _ => return None,
        })
    }
}

impl Backend for Interpreted<'_> {
    fn run(&mut self, run: &Run) -> Result<Option<Vec<u8>>, String> {
        let mut named = self.module.functions.iter().filter(|(_, func)| func.name == run.kernel);
        let found = named.find_map(|(id, func)| Some((id, func.kernel.as_ref()?)));
        let (kernel, signature) = found.ok_or("there is no such kernel")?;
        if run.args.len() != signature.args.len() {
            return Err(format!("it takes {} arguments", signature.args.len()));
        }
        let args = run.args.iter().zip(&signature.args).map(|(arg, info)| {
            self.argument(arg, info.kind)
                .ok_or_else(|| format!("`{}` takes {:?}", info.name, info.kind))
        });
        let args = args.collect::<Result<Vec<_>, _>>()?;

        let (range, global) = (run.range, run.range.global);
        let divisor = (1..=64).rfind(|size| global[0] % size == 0).unwrap_or(1);
        let local = range.local.or(signature.required_size).unwrap_or([divisor, 1, 1]);
        if signature.uniform_groups && (0..3).any(|dim| global[dim] % local[dim] != 0) {
            return Err("non-uniform work-groups need `-cl-std=CL3.0`".to_owned());
        }
        let grid = Grid { dims: range.dims, offset: range.offset, global, local };
        self.interpreter.run(kernel, &grid, &args).map(Some).map_err(|fault| fault.to_string())
    }

    fn read(&self, buffer: usize) -> Result<Vec<u8>, String> {
        let size = self.buffers[buffer].contents.len() as u64;
        let contents = self.interpreter.read(self.addresses[buffer], size);
        contents.map(<[u8]>::to_vec).map_err(|trap| trap.to_string())
    }
}
