//! Builds the image operations that a host lacks from those that it has.

mod sampling;

use shaderlift_ir::{
    AtomicKind, AtomicMode, Builder, ImageOperand, ImagePointer, ImageRead, ImageUsage, Inst, Lowering, Module, Op,
    Type, Value,
};
use shaderlift_target::{Feature, Profile};

use crate::memory::combine;
use crate::workspace::Workspace;

pub fn run(workspace: &mut Workspace, profile: &Profile) {
    let (module, images) = (&workspace.module, Images { profile });
    // Most modules need nothing, which is quicker to find out than to copy them.
    if module.uses_any(&[Op::ImageRead, Op::ImageWrite, Op::ImageAtomic])
        && module.insts().iter().any(|inst| images.changes(module, inst))
    {
        workspace.rewrite(|_, _, _| images, |images, b| b.header_mut().images_in_range = images.checks_bounds());
        workspace.advance();
    }
}

struct Images<'a> {
    profile: &'a Profile,
}

impl Lowering for Images<'_> {
    const KEEPS_UNIFORMITY: bool = true;

    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        inst.op.uses_image()
    }

    fn lower(&mut self, b: &mut Builder, _: Value, inst: Inst) -> Value {
        let Some(pointer) = self.changes(b, &inst).then(|| b.image_pointer(inst.arg(0))).flatten() else {
            return b.emit(inst);
        };
        if inst.op == Op::ImageRead && inst.image_read() != ImageRead::Fetch {
            return sampling::build(b, self.profile, inst.image_read(), pointer);
        }
        let is_inside = if self.checks_bounds() { is_inside(b, &pointer) } else { Value::TRUE };
        b.guarded(is_inside, inst.ty, |b| match inst.op {
            Op::ImageAtomic => update(b, &pointer, &inst),
            _ => b.emit(inst),
        })
    }
}

impl Images<'_> {
    fn checks_bounds(&self) -> bool {
        !self.profile.has(Feature::RobustImageAccess2)
    }

    #[inline]
    fn changes(&self, module: &Module, inst: &Inst) -> bool {
        match inst.op {
            Op::ImageRead if inst.image_read() != ImageRead::Fetch => module
                .image_pointer(inst.arg(0))
                .is_some_and(|pointer| !sampling::is_native(module, self.profile, inst.image_read(), &pointer)),
            Op::ImageRead | Op::ImageWrite => self.checks_bounds(),
            Op::ImageAtomic => self.checks_bounds() || !is_native_atomic(inst),
            _ => false,
        }
    }
}

fn is_native_atomic(inst: &Inst) -> bool {
    inst.ty.scalar().is_int() && !matches!(inst.atomic().kind(), AtomicKind::Increment | AtomicKind::Decrement)
}

fn update(b: &mut Builder, pointer: &ImagePointer, inst: &Inst) -> Value {
    if is_native_atomic(inst) {
        return b.emit(*inst);
    }
    // The first round finds out what the texel holds, unless that is zero.
    let bits = Type::of(pointer.image.texel.scalar());
    let guess = b.zero(bits);
    let old = b.update_by_loop(guess, |b, expected| {
        let old = b.bitcast(inst.ty, expected);
        let wanted = combine(b, inst.atomic(), old, inst.arg(1), inst.arg(2));
        let wanted = b.bitcast(bits, wanted);
        b.update_image(AtomicMode::from(AtomicKind::CompareSwap), pointer, wanted, expected)
    });
    b.bitcast(inst.ty, old)
}

/// Whether a pointer without a sampler names a texel that exists.
fn is_inside(b: &mut Builder, pointer: &ImagePointer) -> Value {
    use ImageOperand::{Coordinates, Level, Sample};
    let (shape, mut measured, mut is_inside) = (pointer.image.shape, pointer.bare(), Value::TRUE);
    if shape.is_multisampled() {
        let samples = b.read_image(ImageRead::Samples, &measured);
        is_inside = b.ult(pointer[Sample], samples);
    } else if pointer.image.usage == ImageUsage::Sampled {
        if pointer[Level] != Value::ZERO {
            let levels = b.read_image(ImageRead::Levels, &measured);
            is_inside = b.ult(pointer[Level], levels);
        }
        measured[Level] = b.select(is_inside, pointer[Level], Value::ZERO);
    }
    let size = b.read_image(ImageRead::Size, &measured);
    (0..shape.coordinates()).fold(is_inside, |is_inside, axis| {
        let (coordinate, limit) = (b.component(pointer[Coordinates], axis), b.component(size, axis));
        let is_below = b.ult(coordinate, limit);
        b.and(is_inside, is_below)
    })
}
