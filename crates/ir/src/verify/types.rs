//! Checks one operation against its signature in the table.

use super::{Check, ensure};
use crate::{AtomicKind, Input, Inst, Interpolation, LOCATIONS, Memory, Module, Op, Scalar, Signature, Stage, Type};

pub(super) fn expect(what: &str, found: Type, wanted: Type) -> Check {
    ensure!(found == wanted, "{what} is {found}, not {wanted}");
    Ok(())
}

fn is_number(ty: Type) -> bool {
    ty.scalar().is_int() || ty.scalar().is_float()
}

fn is_data(ty: Type) -> bool {
    is_number(ty) || ty.scalar() == Scalar::Bool
}

/// Checks an instruction that is neither control flow nor a call.
pub(super) fn check(module: &Module, inst: &Inst) -> Check {
    let operands: Vec<_> = inst.values().map(|value| module.ty(value)).collect();
    let (from, to) = (operands.first().copied().unwrap_or(Type::VOID), inst.ty);
    let (source, result) = (from.scalar(), to.scalar());
    let like = |scalar| Type::vector(scalar, from.components());
    let all = |ty| operands.iter().all(|&operand| operand == ty);
    let converts = to == like(result);
    let is_mask =
        |ty: Type| [Type::I32, Type::I64, Type::words(2)].contains(&ty) && ty.bytes() * 8 >= module.header.wave_size;

    let fits = match inst.op.info().signature {
        Signature::Int => result.is_int() && all(to),
        Signature::Word => result == Scalar::I32 && all(to),
        Signature::Bits => (result.is_int() || result == Scalar::Bool) && all(to),
        Signature::Shift => result.is_int() && operands == [to, like(Scalar::I32)],
        Signature::IntTest => source.is_int() && all(from) && to == like(Scalar::Bool),
        Signature::Float => result.is_float() && all(to),
        Signature::FloatTest => source.is_float() && all(from) && to == like(Scalar::Bool),
        Signature::Widen => converts && source.is_int() && result.is_int() && source < result,
        Signature::Narrow => converts && source.is_int() && result.is_int() && source > result,
        Signature::FloatToFloat => converts && source.is_float() && result.is_float() && source != result,
        Signature::FloatToInt => converts && source.is_float() && result.is_int(),
        Signature::IntToFloat => converts && source.is_int() && result.is_float(),
        Signature::Fixed(wanted, result) => operands == wanted && to == result,
        Signature::Special => match (inst.op, &operands[..]) {
            (Op::Input, _) => to == Input::ALL[inst.immediate() as usize].ty(),
            (Op::Varying, _) => {
                let may_be_whole =
                    inst.immediate().is_multiple_of(4) && inst.interpolation().family() != Interpolation::Vertex0;
                to == Type::F32 || (to == Type::vector(Scalar::F32, 4) && may_be_whole)
            }
            (Op::Opaque, _) => is_data(to) && from == to,
            (Op::Select, _) => {
                is_data(to)
                    && [Type::BOOL, Type::vector(Scalar::Bool, to.components())]
                        .iter()
                        .any(|&ty| operands == [ty, to, to])
            }
            (Op::Bitcast, _) => is_number(from) && is_number(to) && from.bytes() == to.bytes(),
            (Op::Vector, _) => {
                let list = module.list(inst);
                let same = list.iter().all(|&component| module.ty(component) == Type::of(result));
                is_data(to) && same && list.len() > 1 && list.len() == to.components() as usize
            }
            (Op::Extract, &[_, Type::I32]) => from.components() > 1 && to == Type::of(source),
            (Op::Insert, &[_, Type::I32, new]) => from.components() > 1 && to == from && new == Type::of(source),
            (Op::FScale, _) => result.is_float() && operands == [to, like(Scalar::I32)],
            (Op::Place | Op::Element, _) => {
                let address = match (inst.op, memory(module, inst)?) {
                    (Op::Element, Memory::Device) if from == Type::words(2) => from,
                    (Op::Place, Memory::Guest) | (Op::Element, Memory::Device) => Type::I64,
                    (Op::Place, Memory::Image(_) | Memory::Sampler { .. }) | (_, Memory::Guest | Memory::Device) => {
                        return Err("it cannot point into this memory".into());
                    }
                    _ => Type::I32,
                };
                to == Type::POINTER && [address, Type::BOOL].starts_with(&operands)
            }
            (Op::Through, &[descriptors, Type::BOOL, arguments]) => {
                to == Type::POINTER && [descriptors, arguments].iter().all(|ty| ty.scalar() == Scalar::I32)
            }
            (Op::With, &[Type::POINTER, operand]) => to == Type::POINTER && operand != Type::VOID,
            (Op::ImageRead | Op::ImageWrite | Op::ImageAtomic, _) => return super::images::check(module, inst),
            (Op::Load, &[Type::POINTER]) => return access(module, inst, to),
            (Op::Store, &[Type::POINTER, stored]) if to == Type::VOID => return access(module, inst, stored),
            (Op::Atomic, &[Type::POINTER, value, comparand]) if value == to => return atomic(module, inst, comparand),
            (Op::Ballot, &[Type::BOOL]) => is_mask(to),
            (Op::LaneBit, _) => is_mask(from) && to == Type::BOOL,
            (Op::FirstLane, &[_, mask]) => is_data(to) && from == to && is_mask(mask),
            _ => false,
        },
    };
    ensure!(fits, "{} does not take {operands:?} to {to}", inst.op.info().name);

    let stage = module.header.stage;
    match inst.op {
        Op::Base => ensure!(
            matches!(memory(module, inst)?, Memory::Buffer(buffer) if buffer.base != crate::Base::None),
            "the memory has no guest address"
        ),
        Op::Length => ensure!(
            matches!(memory(module, inst)?, Memory::Buffer(_)) && inst.args[1] != 0,
            "only a buffer has a length, in elements of at least one byte"
        ),
        Op::Input => ensure!(Input::ALL[inst.immediate() as usize].is_in(stage), "the stage has no such input"),
        Op::Varying | Op::Weight | Op::Interpolate | Op::Spread | Op::Discard if stage != Stage::Pixel => {
            return Err("only a pixel shader has this operation".into());
        }
        Op::Varying | Op::Interpolate => ensure!(inst.immediate() < 4 * LOCATIONS, "there is no such slot"),
        Op::Weight => {
            ensure!(matches!(inst.immediate(), 1 | 2) && inst.interpolation().blends(), "there is no such weight")
        }
        Op::MeshSize => ensure!(stage == Stage::Mesh, "only a mesh shader has this operation"),
        Op::Extract | Op::Insert => ensure!(
            module.bits(inst.arg(1)).is_none_or(|position| position < from.components().into()),
            "the position is out of range"
        ),
        _ => {}
    }
    Ok(())
}

fn memory(module: &Module, inst: &Inst) -> Check<Memory> {
    module.header.memories.get(inst.memory().0 as usize).copied().ok_or_else(|| "the memory is not declared".into())
}

/// Checks that `user` may go through its pointer, and gives the pointer's operation.
fn pointer(module: &Module, user: &Inst) -> Check<Op> {
    let pointer = module.inst(user.arg(0));
    if pointer.op == Op::Through {
        return Ok(pointer.op);
    }
    ensure!(matches!(pointer.op, Op::Place | Op::Element), "the pointer is not a place or an element");
    let is_opaque = matches!(memory(module, &pointer)?, Memory::Image(_) | Memory::Sampler { .. });
    ensure!(!is_opaque, "only image operations reach images and samplers");
    let read_only = matches!(memory(module, &pointer)?, Memory::Buffer(buffer) if buffer.read_only);
    ensure!(user.op == Op::Load || !read_only, "the buffer is read-only");
    ensure!(user.op == Op::Store || module.output_at(user.arg(0)).is_none(), "an output is only stored to");
    Ok(pointer.op)
}

fn access(module: &Module, inst: &Inst, ty: Type) -> Check {
    if let Some(output) = module.output_at(inst.arg(0)) {
        pointer(module, inst)?;
        return expect("the output", ty, output.kind.ty(module.header.fixed.primitive));
    }
    let bytes = inst.access().bytes(ty);
    ensure!(is_number(ty), "memory cannot hold a {ty}");
    ensure!(bytes == ty.bytes() || (ty == Type::I32 && bytes < 3), "only an i32 has a narrow form");
    ensure!(pointer(module, inst)? != Op::Place || bytes <= 16, "a place moves at most four words");
    Ok(())
}

fn atomic(module: &Module, inst: &Inst, comparand: Type) -> Check {
    pointer(module, inst)?;
    atomic_operands(inst, comparand)
}

pub(super) fn atomic_operands(inst: &Inst, comparand: Type) -> Check {
    let (kind, ty) = (inst.atomic().kind(), inst.ty);
    let fits = match kind {
        AtomicKind::FAdd | AtomicKind::FMin | AtomicKind::FMax => ty.scalar().is_float(),
        AtomicKind::Swap | AtomicKind::CompareSwap => is_number(ty),
        _ => ty.scalar().is_int(),
    };
    ensure!(fits && ty.components() == 1, "there is no atomic {} of {ty}", kind.name());
    expect("the comparand", comparand, if kind == AtomicKind::CompareSwap { ty } else { Type::VOID })
}
