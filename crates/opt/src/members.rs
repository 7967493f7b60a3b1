//! Turns pointers inside a kernel's struct arguments into parameters, so that all that is known of
//! parameters holds for them too.

use ferrocl_abi::kernel::{ArgInfo, ArgKind};
use ferrocl_ir::{Block, Function, Op, Scalar, Space, Type, Value};

use crate::{constant_offset, rewrite};

/// The position of a struct among the arguments, and the offset of a word in it.
pub type Member = (u32, u32);

/// Gives the kernel one more parameter for each of these members that it loads, and lists those in the
/// same order. Each must point into global memory.
pub fn unpack_members(kernel: &mut Function, members: &[Member]) -> Vec<Member> {
    let mut unpacked: Vec<(Member, Value)> = Vec::new();
    rewrite(kernel, |b, value| {
        let member = loaded(b.func, value).filter(|member| members.contains(member))?;
        let known = unpacked.iter().find(|(own, _)| *own == member).map(|&(_, param)| param);
        let param = known.unwrap_or_else(|| {
            let param = add_parameter(b.func, member);
            unpacked.push((member, param));
            param
        });
        let ty = b.ty(value);
        Some(b.bits(param, ty))
    });
    unpacked.into_iter().map(|(member, _)| member).collect()
}

/// The word of an argument that an instruction reads, if that can be a pointer to global memory.
fn loaded(kernel: &Function, value: Value) -> Option<Member> {
    let inst = &kernel[value];
    let (Op::Load(_), &[at]) = (inst.op, &inst.args[..]) else { return None };
    let (base, offset) = constant_offset(kernel, at);
    let position = kernel.params().iter().position(|&param| param == base)?;
    let is_word =
        matches!(inst.ty.scalar, Scalar::I64 | Scalar::Ptr(Space::Global | Space::Generic));
    (is_word && !inst.ty.is_vector()).then_some((position as u32, offset.try_into().ok()?))
}

fn add_parameter(kernel: &mut Function, (position, offset): Member) -> Value {
    if let Some(signature) = &mut kernel.kernel {
        let whole = signature.args[position as usize].clone();
        let name = format!("{}+{offset}", whole.name);
        signature.args.push(ArgInfo { name, kind: ArgKind::Global, ..whole });
    }
    kernel.add_param(Block::ENTRY, Type::ptr(Space::Global))
}

#[cfg(test)]
mod tests {
    use ferrocl_ir::{text, verify};

    #[test]
    fn only_the_named_words_become_parameters() {
        let source = r#"function export @k -> void {
            kernel
            arg "all" "operands" aggregate 24
        entry(all: ptr.constant):
            unknown: ptr.global = load[8] all
            second: ptr.constant = index[1] all, 8:i64
            known: ptr.generic = load[8] second
            again: i64 = load[8] second
            store[8] unknown, again
            store[8] known, again
            return
        }"#;
        let mut module = text::parse(source).expect("a module");
        let kernel = module.functions.values_mut().last().expect("a kernel");
        assert_eq!(super::unpack_members(kernel, &[(0, 8), (0, 16)]), [(0, 8)]);
        assert_eq!(module.to_string().matches("load").count(), 1);
        verify(&module).expect("valid IR");
    }
}
