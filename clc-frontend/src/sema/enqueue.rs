//! `enqueue_kernel` and the `get_kernel_` functions, which take blocks.
//!
//! Each becomes a call of the driver, as [`ferrocl_abi::enqueue`] describes. The block gets a
//! hidden kernel, which unpacks the captured values and calls the block's function.

use ferrocl_abi::enqueue::Call;
use ferrocl_ir::{Host, Inline, Linkage, Op, Space};

use super::stmt::Frame;
use super::tree::{Content, Data, Function, Init, Kind, Node, Part, Stmt};
use super::types::{self, Opaque, Qualifiers, Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::limits;
use crate::options::DEVICE_ENQUEUE;
use crate::syntax::ast::At;

const UINT: Ty<'static> = Type::number(Number::UInt, 1);
const BYTE: Ty<'static> = Type::number(Number::UChar, 1);
const QUEUE: Ty<'static> = &Type::new(types::Kind::Opaque(Opaque::Queue));
const EVENT: Ty<'static> = &Type::new(types::Kind::Opaque(Opaque::ClkEvent));
const RANGE: Ty<'static> = &Type::new(types::Kind::Opaque(Opaque::NdRange));

/// The call of the driver that the built-in function of this name makes, if it takes a block.
pub fn find(name: &str) -> Option<Call> {
    Some(match name {
        "enqueue_kernel" => Call::Enqueue,
        "get_kernel_work_group_size" => Call::WorkGroupSize,
        "get_kernel_preferred_work_group_size_multiple" => Call::PreferredMultiple,
        "get_kernel_sub_group_count_for_ndrange" => Call::SubGroupCount,
        "get_kernel_max_sub_group_size_for_ndrange" => Call::MaxSubGroupSize,
        _ => return None,
    })
}

/// How the captured values reach the hidden kernel.
struct Packing {
    /// For each value, where it is in the packed data. An image or a sampler has no place there: it
    /// is an argument, as code is specialised on those.
    offsets: Vec<Option<u64>>,
    size: u64,
    align: u64,
}

impl Packing {
    fn of(captured: &[Node<'_>]) -> Packing {
        let mut packing = Packing { offsets: Vec::new(), size: 0, align: 1 };
        for value in captured {
            let is_packed = !matches!(value.ty.kind, types::Kind::Image(..) | types::Kind::Sampler);
            let offset = packing.size.next_multiple_of(value.ty.alignment());
            packing.offsets.push(is_packed.then_some(offset));
            if is_packed {
                packing.size = (offset + value.ty.size().unwrap_or(0)).min(2 * limits::TYPE_BYTES);
                packing.align = packing.align.max(value.ty.alignment());
            }
        }
        packing
    }
}

impl<'a> Sema<'a, '_> {
    #[inline(never)]
    pub(super) fn block_call(
        &mut self,
        call: Call,
        args: &[Node<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        self.require(DEVICE_ENQUEUE, "blocks", at)?;
        let words = match (call, args) {
            (Call::Enqueue, _) => return self.enqueue(args, at),
            (Call::WorkGroupSize | Call::PreferredMultiple, &[block]) => {
                vec![self.hidden_kernel(block)?]
            }
            (Call::SubGroupCount | Call::MaxSubGroupSize, &[range, block]) => {
                vec![self.hidden_kernel(block)?, self.range_address(range)?]
            }
            _ => return self.wrong_count(at),
        };
        let answer = self.service(call, &words, at)?;
        Ok(self.convert(answer, Number::UInt))
    }

    fn enqueue(&mut self, args: &[Node<'a>], at: At) -> Checked<Node<'a>> {
        let &[queue, flags, range, ref rest @ ..] = args else { return self.wrong_count(at) };
        let mut words = vec![
            self.assignable(queue, QUEUE)?,
            self.integer_argument(flags, Type::INT)?,
            self.range_address(range)?,
        ];
        let (block, sizes) = match *rest {
            [count, waits, result, block, ref sizes @ ..] if count.ty.is_integer() => {
                let event = self.in_space(EVENT, Space::Generic);
                let read = Qualifiers { is_const: true, ..Qualifiers::default() };
                words.extend([
                    self.integer_argument(count, UINT)?,
                    self.assignable(waits, self.pointer_to(self.qualified(event, read)))?,
                    self.assignable(result, self.pointer_to(event))?,
                ]);
                (block, sizes)
            }
            [block, ref sizes @ ..] => {
                words.extend([self.constant(at, Type::SIZE, 0); 3]);
                (block, sizes)
            }
            [] => return self.wrong_count(at),
        };
        let name = self.hidden_kernel(block)?;
        let (_, captured, prototype) = self.as_block(block)?;
        let (wanted, given) = (prototype.params.len(), sizes.len());
        if wanted != given {
            let text =
                format!("this block needs {wanted} size(s) of local memory, but is given {given}");
            return self.error(block.at, text);
        }
        let sizes = sizes.iter().map(|size| self.integer_argument(size, Type::SIZE));
        let mut extra = sizes.collect::<Checked<Vec<_>>>()?;
        let packing = Packing::of(captured);
        let mut parts = Vec::new();
        for (&value, offset) in captured.iter().zip(packing.offsets) {
            match offset {
                Some(offset) => parts.push(Part { offset, content: Content::Value(value) }),
                None => extra.push(value),
            }
        }
        let bytes = self.bounded(self.array_of(BYTE, Some(packing.size)), at)?;
        let bytes = self.alloc(Type { align: Some(packing.align as u32), ..*bytes });
        let data = self.temporary(bytes, Init::Parts(self.slice(&parts)), at);
        let size = self.constant(at, Type::SIZE, packing.size);
        words.extend([name, self.address(data)?, size, self.record(&extra, at)?]);
        self.service(Call::Enqueue, &words, at)
    }

    fn integer_argument(&mut self, value: Node<'a>, ty: Ty<'a>) -> Checked<Node<'a>> {
        match value.ty.is_integer() {
            true => self.assignable(value, ty),
            false => self.error(value.at, format!("expected an integer, found `{}`", value.ty)),
        }
    }

    fn range_address(&mut self, range: Node<'a>) -> Checked<Node<'a>> {
        let range = self.assignable(range, RANGE)?;
        self.address_of_any(range)
    }

    /// The address of private memory that holds each value in 64 bits.
    fn record(&mut self, values: &[Node<'a>], at: At) -> Checked<Node<'a>> {
        let word = |(&value, index): (&Node<'a>, u64)| {
            let word = match value.ty.kind {
                types::Kind::Number(..) => self.convert(value, Number::Long),
                types::Kind::Sampler => self.convert(self.retyped(value, UINT), Number::Long),
                _ => self.reinterpret(value, Type::LONG),
            };
            Part { offset: 8 * index, content: Content::Value(word) }
        };
        let parts: Vec<_> = values.iter().zip(0..).map(word).collect();
        let ty = self.array_of(Type::LONG, Some(parts.len() as u64));
        let record = self.temporary(ty, Init::Parts(self.slice(&parts)), at);
        self.address(record)
    }

    fn service(&mut self, call: Call, words: &[Node<'a>], at: At) -> Checked<Node<'a>> {
        let [number, size] =
            [call.number(), 8 * words.len() as u64].map(|bits| self.constant(at, Type::LONG, bits));
        let record = self.record(words, at)?;
        Ok(self.op(at, Type::INT, Op::Host(Host::Service), &[number, record, size]))
    }

    /// The address of the name of the kernel that runs a block.
    fn hidden_kernel(&mut self, block: Node<'a>) -> Checked<Node<'a>> {
        let (function, captured, prototype) = self.as_block(block)?;
        let is_local = |param: &Ty| param.pointee().is_some_and(|to| to.space() == Space::Local);
        if !prototype.params.iter().all(is_local) {
            let text = "a block that is enqueued can only take pointers to `local` memory";
            return self.error(block.at, text);
        }
        let name = match self.block_kernels.get(&function) {
            Some(&name) => name,
            None => {
                let name = format!("{}.kernel", self.program.functions[function].name);
                let outer =
                    std::mem::replace(&mut self.frame, Frame::new("", Some(Type::VOID), true));
                let call = self.unpack(function, prototype.params, captured, block.at);
                let mut frame = std::mem::replace(&mut self.frame, outer);
                frame.statements.push(Stmt::Expr(call?));
                let name = self.add_hidden_kernel(name, frame, block.at);
                *self.block_kernels.entry(function).or_insert(name)
            }
        };
        self.address(self.global(name, block.at))
    }

    /// Declares a hidden kernel's parameters, and makes its call of the block's function.
    fn unpack(
        &mut self,
        function: usize,
        params: &[Ty<'a>],
        captured: &[Node<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        let data = self.hidden_param(self.pointer_to(self.in_space(BYTE, Space::Global)), at)?;
        let mut args = Vec::new();
        for param in params {
            args.push(self.hidden_param(param, at)?);
        }
        for (value, offset) in captured.iter().zip(Packing::of(captured).offsets) {
            args.push(match offset {
                None => self.hidden_param(value.ty, at)?,
                Some(_) if value.is_constant() => value,
                Some(offset) => {
                    let ty = self.in_space(value.ty, Space::Global);
                    let offset = self.constant(at, Type::LONG, offset);
                    let address = self.op(at, self.pointer_to(ty), Op::Index(1), &[data, offset]);
                    self.load(self.node(at, ty, Kind::Deref(address)))?
                }
            });
        }
        let result = self.program.functions[function].prototype.result;
        Ok(self.node(at, result, Kind::Call(function, self.slice(&args))))
    }

    fn hidden_param(&mut self, ty: Ty<'a>, at: At) -> Checked<Node<'a>> {
        let local = self.add_local(ty);
        self.frame.params.push(local);
        self.load(self.local(local, at))
    }

    /// Returns the variable that holds the kernel's name. The two are linked by the same name,
    /// which has the linker rename them together.
    fn add_hidden_kernel(&mut self, name: String, frame: Frame<'a>, at: At) -> usize {
        let data = Data { bytes: format!("{name}\0").into_bytes(), ..Data::default() };
        let ty = self.array_of(BYTE, Some(data.bytes.len() as u64));
        let index = self.add_global("", self.in_space(ty, Space::Constant), data);
        let global = &mut self.program.globals[index];
        (global.name, global.kernel) = (name.clone(), Some(self.program.functions.len()));

        let params: Vec<_> = frame.params.iter().map(|&local| frame.locals[local].ty).collect();
        let signature = self.hidden_signature(&params);
        let kernel = Function {
            name,
            prototype: self.prototype(Type::VOID, &params),
            linkage: Linkage::Internal,
            is_public: false,
            is_kernel: true,
            inline: Inline::Auto,
            body: Some(self.close(frame, Some(signature), at)),
        };
        self.program.functions.push(kernel);
        index
    }
}
