//! Arguments and results: of the kernel, and of calls between widened functions.
//!
//! A function is widened once for each combination of its arguments' shapes. Each such instance has
//! a mailbox in the scratch memory, where callers leave its arguments and find its result.

use std::mem::offset_of;

use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::launch::{Context, arg_offsets};
use ferrocl_ir::{Args, Builder, FuncId, Mem, Op, Space, Table, Type, Value};
use smallvec::smallvec;

use super::{Widener, load_pieces};
use crate::scratch::{get, put};
use crate::shape::Shape;

/// A function, and how it is called.
#[derive(Clone)]
pub(super) struct Instance {
    pub(super) source: FuncId,
    pub(super) width: u16,
    pub(super) params: Vec<Shape>,
    /// The offset and type of each part of each argument.
    inputs: Vec<(u64, Type)>,
    /// Where the caller's mask goes, if it has one.
    mask: Option<u64>,
    outputs: Vec<(u64, Type)>,
}

/// The instances that have been asked for, by the ids that they will have.
pub(super) struct Instances {
    list: Table<FuncId, Instance>,
    of_source: Table<FuncId, Vec<FuncId>>,
}

impl Instances {
    /// Past this many instances of a function, further calls share the most general one.
    const MAX_SPECIAL: usize = 2;

    pub(super) fn new(kernel: FuncId, params: usize, width: u16) -> Instances {
        let params = vec![Shape::Uniform; params];
        let kernel =
            Instance { source: kernel, width, params, inputs: vec![], mask: None, outputs: vec![] };
        Instances { list: [kernel].into_iter().collect(), of_source: Table::default() }
    }

    pub(super) fn get(&self, id: FuncId) -> Option<Instance> {
        self.list.get(id).cloned()
    }

    fn find(
        &mut self,
        source: FuncId,
        width: u16,
        params: &[Shape],
        masked: bool,
    ) -> Option<FuncId> {
        self.of_source.entry(source).iter().copied().find(|&id| {
            let known = &self.list[id];
            known.width == width && known.params == params && known.mask.is_some() == masked
        })
    }
}

impl Instance {
    /// Emits a call, given the parts of its arguments, and gives those of its result.
    fn call(&self, b: &mut Builder<'_>, id: FuncId, parts: &[Value], mask: Option<Value>) -> Args {
        let environment = [b.func.params()[0], b.func.params()[1]];
        for (&(offset, _), &part) in self.inputs.iter().zip(parts) {
            put(b, environment[1], offset, part);
        }
        if let Some(offset) = self.mask {
            let mask = mask.unwrap_or_else(|| b.int(Type::BOOL.times(self.width), 1));
            put(b, environment[1], offset, mask);
        }
        b.emit(Op::Call(id), Type::VOID, &environment);
        self.outputs.iter().map(|&(offset, ty)| get(b, environment[1], offset, ty)).collect()
    }
}

impl Widener<'_> {
    pub(super) fn call(&mut self, callee: FuncId, args: &[Value]) -> Args {
        let result = self.functions[callee].result;
        let is_number = |ty: Type| ty.bytes() > 0 && !ty.is_vector() && ty.scalar.space().is_none();
        // A rare path is not worth the time that vectorising it takes.
        if self.width > 1
            && self.source[self.block].cold
            && self.plan.isolated[callee]
            && is_number(result)
            && args.iter().all(|&arg| is_number(self.source.ty(arg)))
        {
            let (id, instance) =
                self.instance_for(callee, 1, vec![Shape::Uniform; args.len()], false);
            let inputs: Args = args.iter().map(|&arg| self.natural(arg)).collect();
            return self.serialise(&inputs, result, |b, lane| instance.call(b, id, lane, None)[0]);
        }

        let mut params: Vec<Shape> = args.iter().map(|&arg| self.shape(arg).passed()).collect();
        let mut masked = self.mask.is_some();
        if self.instances.find(callee, self.width, &params, masked).is_none()
            && self.instances.of_source[callee].len() >= Instances::MAX_SPECIAL
            && self.width > 1
        {
            params.fill(Shape::Varying);
            masked = true;
        }
        let (id, instance) = self.instance_for(callee, self.width, params, masked);
        let shaped = args.iter().zip(&instance.params);
        let parts: Args = shaped.flat_map(|(&arg, &shape)| self.parts_as(arg, shape)).collect();
        instance.call(&mut self.b, id, &parts, self.mask)
    }

    fn instance_for(
        &mut self,
        source: FuncId,
        width: u16,
        params: Vec<Shape>,
        masked: bool,
    ) -> (FuncId, Instance) {
        let id = self.instances.find(source, width, &params, masked).unwrap_or_else(|| {
            let callee = &self.functions[source];
            let types = callee.params().iter().map(|&param| callee.ty(param));
            let inputs =
                types.zip(&params).flat_map(|(ty, &shape)| self.reserve(ty, shape)).collect();
            let mask = masked.then(|| self.reserve(Type::BOOL, Shape::Varying)[0].0);
            let outputs = self.reserve(callee.result, result_shape(width));
            let id =
                self.instances.list.push(Instance { source, width, params, inputs, mask, outputs });
            self.instances.of_source[source].push(id);
            id
        });
        (id, self.instances.list[id].clone())
    }

    fn reserve(&mut self, ty: Type, shape: Shape) -> Vec<(u64, Type)> {
        let part = self.part_type(ty, shape);
        let count = if ty == Type::VOID { 0 } else { self.part_count(ty) };
        (0..count).map(|_| (self.scratch.take_for(part), part)).collect()
    }

    /// Defines the function's parameters, and gives the lanes that it starts with.
    pub(super) fn receive(&mut self) -> Option<Value> {
        if self.frame.is_some() {
            self.receive_from_host();
            return None;
        }
        let mut inputs = self.instance.inputs.iter();
        for &param in self.source.params() {
            let own = inputs.by_ref().take(self.part_count(self.source.ty(param)));
            self.parts[param] = own.map(|&(offset, ty)| self.collect(offset, ty)).collect();
        }
        self.instance.mask.map(|offset| self.collect(offset, self.mask_type()))
    }

    fn receive_from_host(&mut self) {
        let signature = self.source.kernel.as_ref().expect("the first instance is a kernel");
        let (context, scratch) = (self.b.func.params()[0], self.b.func.params()[1]);
        let args = self.b.offset(context, offset_of!(Context, args) as i64);
        let args = self.b.load(Type::ptr(Space::Constant), args);
        let mut offsets = arg_offsets(signature).0;
        offsets.truncate(offsets.len() - self.plan.members.len());
        for &(position, offset) in self.plan.members {
            offsets.push(offsets[position as usize] + u64::from(offset));
        }
        let described = signature.args.iter().zip(offsets);
        for (&param, (arg, offset)) in self.source.params().iter().zip(described) {
            let (ty, at) = (self.source.ty(param), self.b.offset(args, offset as i64));
            self.parts[param] = match arg.kind {
                ArgKind::Aggregate(_) | ArgKind::Image(..) => smallvec![self.b.bits(at, ty)],
                ArgKind::Local => {
                    let (offset, start) = (self.b.load(Type::I64, at), self.b.bits(scratch, ty));
                    smallvec![self.b.index(start, offset, 1)]
                }
                // A kernel in pairs only takes it apart.
                _ if self.plan.lanes.kept.has(ty)
                    && ty.lanes < self.plan.facts.target.register_lanes() =>
                {
                    let mem = Mem::aligned(ty.scalar.bytes() as u16);
                    let components = load_pieces(&mut self.b, mem, at, ty.lane(), ty.lanes.into());
                    smallvec![self.b.build(&components)]
                }
                _ => self.load_uniform(ty, at, Mem::aligned(1)),
            };
        }
    }

    pub(super) fn send_result(&mut self, result: Option<Value>) {
        let Some(result) = result else { return };
        let (scratch, parts) =
            (self.b.func.params()[1], self.parts_as(result, result_shape(self.width)));
        for (&(offset, _), part) in self.instance.outputs.iter().zip(parts) {
            put(&mut self.b, scratch, offset, part);
        }
    }

    fn collect(&mut self, offset: u64, ty: Type) -> Value {
        let scratch = self.b.func.params()[1];
        get(&mut self.b, scratch, offset, ty)
    }
}

fn result_shape(width: u16) -> Shape {
    if width == 1 { Shape::Uniform } else { Shape::Varying }
}
