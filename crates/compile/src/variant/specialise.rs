//! Fits a kernel to its CPU and its launches, and replaces what may be assumed of them with constants.

use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::target::Target;
use ferrocl_ir::{
    Binary, Function, Global, GlobalId, ImageField, Op, Promise, Space, Table, Type, Unary, Value,
};
use ferrocl_opt::pass::TIDY;
use ferrocl_opt::{Facts, fill_undefined, merge_space, resolve_unset, rewrite};
use ferrocl_spmd::{RowLength, dissolve_groups, fold_launch, resolve_sub_groups};

use super::key::{Key, Tier};

/// Makes the changes that all code for a class of launches needs, in the kernel or what it calls.
pub(super) fn adapt(
    func: &mut Function,
    is_kernel: bool,
    Key { class, tier, .. }: &Key,
    target: Target,
    globals: &Table<GlobalId, Global>,
) {
    choose_direct_ways(func, target.has_exponent_operations());
    resolve_unset(func);
    resolve_mul_add(func, target.fma);
    if class.is_folded {
        fold_launch(func, is_kernel.then(|| RowLength::of(func)).flatten());
    }
    if class.is_solo {
        dissolve_groups(func, globals);
    }
    if let Some(width) = class.sub_group {
        resolve_sub_groups(func, width, class.as_one_row);
    }
    if class.constants_change {
        merge_space(func, is_kernel, Space::Constant, Space::Global);
    }
    if let Tier::Filled(byte) = *tier {
        fill_undefined(func, byte);
    }
}

/// Specialises a kernel into which all that takes an image has been inlined.
pub(super) fn specialise_arguments(kernel: &mut Function, key: &Key, facts: &Facts<'_>) {
    let (params, signature) = (kernel.params().to_vec(), kernel.kernel.clone().unwrap_or_default());
    let mut constants: Table<Value, Option<Value>> = kernel.values.side(None);
    let mut images = Vec::new();
    let mut formats = key.class.formats.iter().map(|&bits| u64::from(bits));
    for (&param, arg) in params.iter().zip(&signature.args) {
        match arg.kind {
            ArgKind::Sampler => {
                constants[param] = formats.next().map(|bits| kernel.constant(Type::I32, bits))
            }
            ArgKind::Image(..) => images.push((param, [formats.next(), formats.next()])),
            _ => {}
        }
    }
    for &(position, bits) in &key.assumed.integers {
        let param = params[position as usize];
        constants[param] = Some(kernel.constant(kernel.ty(param), bits));
    }
    kernel.map_uses(|value| constants[value].unwrap_or(value));

    if !images.is_empty() {
        // Inlined code sees the images through block parameters until now.
        TIDY.run(kernel, facts);
        rewrite(kernel, |b, value| {
            let which = match b.func[value].op {
                Op::ImageField(ImageField::ChannelOrder) => 0,
                Op::ImageField(ImageField::ChannelType) => 1,
                _ => return None,
            };
            let (_, format) = images.iter().find(|(image, _)| *image == b.func[value].args[0])?;
            Some(b.func.constant(Type::I32, format[which]?))
        });
    }
}

/// Leaves the way of each [`Promise::Direct`] that suits this CPU as its first operand. If that is not
/// the direct one, the operations that it lacks become promises too, and so go with them.
fn choose_direct_ways(func: &mut Function, has_operations: bool) {
    for inst in func.values.values_mut() {
        match inst.op {
            Op::Promise(Promise::Direct) if has_operations => inst.args.swap(0, 1),
            Op::Binary(Binary::Scale) | Op::Unary(Unary::Exponent) if !has_operations => {
                inst.op = Op::Promise(Promise::Direct)
            }
            _ => {}
        }
    }
}

/// Decides what `MulAdd` means on this CPU.
fn resolve_mul_add(func: &mut Function, has_fma: bool) {
    if has_fma {
        for inst in func.values.values_mut().filter(|inst| inst.op == Op::MulAdd) {
            inst.op = Op::Fma;
        }
        return;
    }
    rewrite(func, |b, value| {
        let (Op::MulAdd, &[x, y, z]) = (b.func[value].op, &b.func[value].args[..]) else {
            return None;
        };
        let product = b.binary(Binary::FMul, x, y);
        Some(b.binary(Binary::FAdd, product, z))
    });
}
