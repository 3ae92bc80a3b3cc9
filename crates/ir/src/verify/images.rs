//! Checks that an image operation has the operands that its image and its kind call for.

use super::types::{atomic_operands, expect};
use super::{Check, ensure};
use crate::{ImageOperand, ImagePointer, ImageRead, ImageShape, ImageUsage, Inst, Memory, Module, Op};
use crate::{Scalar, Texel, Type};

pub(super) fn check(module: &Module, inst: &Inst) -> Check {
    use ImageOperand::*;
    let pointer = module.image_pointer(inst.arg(0)).ok_or("it does not point at an image, with each operand once")?;
    let (image, read) = (pointer.image, (inst.op == Op::ImageRead).then(|| inst.image_read()));
    let (shape, is_sampled) = (image.shape, image.usage == ImageUsage::Sampled);
    let has_levels = is_sampled && !shape.is_multisampled();
    let only_if = |condition: bool, operands: &'static [ImageOperand]| if condition { operands } else { &[] };

    let (is_possible, required, optional): (_, [&[ImageOperand]; 3], &[ImageOperand]) = match read {
        Some(ImageRead::Fetch) | None => (
            !shape.is_cube() && (read.is_some() || !is_sampled),
            [&[Coordinates], only_if(has_levels, &[Level]), only_if(shape.is_multisampled(), &[Sample])],
            &[],
        ),
        Some(ImageRead::Sample) => {
            (has_levels, [&[Sampler, Coordinates], &[], &[]], &[Level, Dx, Dy, Bias, MinLevel, Offset, Reference])
        }
        Some(ImageRead::Gather) => (
            has_levels && shape != ImageShape::D3,
            [&[Sampler, Coordinates], only_if(!pointer.has(Reference), &[Component]), &[]],
            &[Level, Dx, Dy, Bias, MinLevel, Offset, Reference],
        ),
        Some(ImageRead::Detail) => (has_levels, [&[Sampler, Coordinates], &[], &[]], &[Dx, Dy]),
        Some(ImageRead::Size) => (true, [only_if(has_levels, &[Level]), &[], &[]], &[]),
        Some(ImageRead::Levels) => (has_levels, [&[]; 3], &[]),
        Some(ImageRead::Samples) => (shape.is_multisampled(), [&[]; 3], &[]),
    };
    ensure!(is_possible, "a {} {} image cannot be used so", image.usage.name(), shape.name());
    for &operand in ImageOperand::ALL {
        let is_required = required.iter().any(|list| list.contains(&operand));
        if !pointer.has(operand) {
            ensure!(!is_required, "the operand {} is missing", operand.name());
            continue;
        }
        ensure!(is_required || optional.contains(&operand), "it takes no operand {}", operand.name());
        expect(operand.name(), module.ty(pointer[operand]), operand_type(&pointer, operand))?;
    }
    combination(module, &pointer)?;

    let moves_texel = matches!(read, Some(ImageRead::Fetch | ImageRead::Sample | ImageRead::Gather));
    ensure!(image.texel != Texel::Wide || !(moves_texel || inst.op == Op::ImageWrite), "wide texels are for atomics");
    match read {
        Some(read) => expect("the result", inst.ty, pointer.result(read)),
        None if inst.op == Op::ImageWrite => {
            expect("the texel", module.ty(inst.arg(1)), image.texel.ty())?;
            expect("the result", inst.ty, Type::VOID)
        }
        None => {
            let is_raw = matches!((image.texel, inst.ty.bytes()), (Texel::Unsigned, 4) | (Texel::Wide, 8));
            ensure!(is_raw && image.format != 0, "an atomic needs unsigned texels of its size, in a known format");
            expect("the value", module.ty(inst.arg(1)), inst.ty)?;
            atomic_operands(inst, module.ty(inst.arg(2)))
        }
    }
}

fn operand_type(pointer: &ImagePointer, operand: ImageOperand) -> Type {
    use ImageOperand::*;
    let (shape, place) = (pointer.image.shape, if pointer.has(Sampler) { Scalar::F32 } else { Scalar::I32 });
    match operand {
        Sampler => Type::POINTER,
        Coordinates => Type::vector(place, shape.coordinates()),
        Level => Type::of(place),
        Dx | Dy => Type::vector(Scalar::F32, shape.axes()),
        Bias | MinLevel | Reference => Type::F32,
        Offset => Type::words(shape.axes()),
        Sample | Component => Type::I32,
    }
}

fn combination(module: &Module, pointer: &ImagePointer) -> Check {
    use ImageOperand::*;
    let (image, has) = (pointer.image, |operand| pointer.has(operand));
    let sampler = module.inst(pointer[Sampler]);
    let is_sampler =
        sampler.op == Op::Element && matches!(module.header.memory(sampler.memory()), Memory::Sampler { .. });
    ensure!(!has(Sampler) || is_sampler, "the sampler is not an element of one");
    ensure!(has(Dx) == has(Dy), "dx and dy go together");
    ensure!(!has(Level) || !(has(Dx) || has(Bias)), "a level leaves no room for derivatives or a bias");
    ensure!(!has(Offset) || !image.shape.is_cube(), "a cube takes no offset");
    let compares = image.texel == Texel::Float && image.shape != ImageShape::D3;
    ensure!(!has(Reference) || compares, "only flat images of floats can be compared");
    ensure!(!has(Component) || module.bits(pointer[Component]).is_some_and(|bits| bits < 4), "no such component");
    Ok(())
}
