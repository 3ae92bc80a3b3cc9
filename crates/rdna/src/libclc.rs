//! Recognises kernels that were linked with LLVM's OpenCL library, libclc.
//!
//! libclc expects the first hidden words to be the number of dimensions and three global offsets, as Mesa lays them
//! out, while clang's metadata declares them as group counts and sizes. Nothing in the file names the library. But
//! only its `get_global_id` adds the group count of one axis to a position along the axis before. A kernel that
//! only calls `get_work_dim` has the very code of one that calls ROCm's `get_num_groups`, so its caller has to say.

use shaderlift_ir::{Access, Builder, Input, Inst, Liveness, Memory, Op, Type, Value};

use crate::layout::{ARGUMENTS_ADDRESS, ARGUMENTS_BINDING};
use crate::object::Hidden;
use crate::{CodeObject, HiddenLayout, Kernel, LaunchError, Lifter};

/// The number of bytes that the two layouts disagree on.
const DISPUTED_BYTES: u64 = 16;

/// Where the hidden words start in the arguments buffer, if the kernel reads them as libclc does.
pub fn hidden_words(
    object: &CodeObject,
    kernel: &Kernel,
    stated: Option<HiddenLayout>,
) -> Result<Option<usize>, LaunchError> {
    let Some((_, place)) = kernel.hidden.iter().find(|(hidden, _)| *hidden == Hidden::Groups(0)) else {
        return Ok(None);
    };
    let layout = stated.or_else(|| detect(object, kernel, place.start as u64)).ok_or(LaunchError::HiddenLayout)?;
    Ok((layout == HiddenLayout::Libclc).then_some(place.start))
}

fn detect(object: &CodeObject, kernel: &Kernel, start: u64) -> Option<HiddenLayout> {
    // Without optimisation the built-in functions keep their names, and ROCm's call others that have its prefix.
    let has_function = |prefix| object.functions.iter().any(|function| function.name.starts_with(prefix));
    if has_function("__ockl_") {
        return Some(HiddenLayout::Declared);
    } else if ["_Z13get_global_id", "_Z17get_global_offset", "_Z12get_work_dim"].into_iter().any(has_function) {
        return Some(HiddenLayout::Libclc);
    }
    let mut module = Builder::default();
    // A kernel that cannot be lifted will not run, and translating it says why.
    if Lifter::default().lift(object, kernel, &mut module).is_err() {
        return Some(HiddenLayout::Declared);
    }
    if adds_offset_to_position(&module, start) {
        Some(HiddenLayout::Libclc)
    } else {
        follows_metadata(&module, start).then_some(HiddenLayout::Declared)
    }
}

/// The offset in the arguments buffer that a load reads, or that a variable is added to.
fn argument_offset(module: &Builder, load: &Inst) -> Option<u64> {
    let place = module.inst(load.arg(0));
    match module.memory_of(load) {
        _ if place.op != Op::Place => None,
        Memory::Buffer(buffer) if buffer.binding == ARGUMENTS_BINDING => module.bits(place.arg(0)),
        Memory::Guest => {
            let (mut sum, mut constant) = (place.arg(0), 0u64);
            while let Some((rest, term)) = module.with_constant(Op::IAdd, sum) {
                (sum, constant) = (rest, constant.wrapping_add(term));
            }
            constant.wrapping_add(module.bits(sum).unwrap_or(0)).checked_sub(ARGUMENTS_ADDRESS)
        }
        _ => None,
    }
}

/// Whether a kernel reads none of the disputed words, or reads something that libclc never does: a later hidden
/// argument, or the fourth word as two group sizes.
fn follows_metadata(module: &Builder, start: u64) -> bool {
    let mut live = Liveness::default();
    live.compute(module);
    let hidden = |value| {
        let load = Some(module.inst(value)).filter(|inst| inst.op == Op::Load)?;
        argument_offset(module, &load)?.checked_sub(start).filter(|&offset| offset < 256)
    };
    let mut reads_disputed = false;
    for value in (0..module.insts().len()).map(Value::at).filter(|&value| live.is_live(value)) {
        let inst = module.inst(value);
        let splits = matches!(inst.op, Op::And | Op::LShr | Op::UField) && inst.arg(1).is_constant();
        let is_short = inst.op == Op::Load && inst.access().contains(Access::SHORT);
        match hidden(value) {
            Some(offset) if offset >= DISPUTED_BYTES || is_short => return true,
            Some(_) => reads_disputed = true,
            None if splits && hidden(inst.arg(0)) == Some(12) => return true,
            None => {}
        }
    }
    !reads_disputed
}

fn adds_offset_to_position(module: &Builder, start: u64) -> bool {
    // For each value and axis: whether a group's position is a factor of it, and whether the offset is a term.
    let mut sources: Vec<(u8, u8)> = Vec::with_capacity(module.insts().len());
    for inst in module.insts() {
        let join = |sum: (u8, u8), value: Value| {
            let (groups, offsets) = sources.get(value.raw() as usize).copied().unwrap_or_default();
            (sum.0 | groups, sum.1 | offsets)
        };
        let (groups, offsets) = match inst.op {
            Op::Input => {
                let axis = [Input::GroupX, Input::GroupY, Input::GroupZ]
                    .iter()
                    .position(|&group| group as u32 == inst.immediate());
                (axis.map_or(0, |axis| 1 << axis), 0)
            }
            Op::Load => {
                let axis = (0..3).find(|axis| argument_offset(module, inst) == Some(start + 4 + 4 * axis));
                (0, axis.map_or(0, |axis| 1 << axis))
            }
            // In an address, each term may be scaled by the size of an element.
            Op::Shl if inst.ty == Type::I64 => join((0, 0), inst.arg(0)),
            Op::IMul | Op::Shl => (inst.values().fold((0, 0), join).0, 0),
            Op::Select => inst.values().skip(1).fold((0, 0), join),
            Op::Param | Op::Result => module.incoming(inst).fold((0, 0), join),
            Op::IAdd | Op::ISub | Op::Or | Op::IEq | Op::INe => inst.values().fold((0, 0), join),
            Op::ZExt | Op::SExt | Op::Pack | Op::Trunc => join((0, 0), inst.arg(0)),
            _ => (0, 0),
        };
        if groups & offsets != 0 && !matches!(inst.op, Op::Select | Op::Param | Op::Result) {
            return true;
        }
        sources.push((groups, offsets));
    }
    false
}
