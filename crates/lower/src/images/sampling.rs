//! Sampling with operands that a host cannot take as they are.
//!
//! Filtering is the host's anyway, so positions and levels are computed with its own arithmetic.

use std::ops::RangeInclusive;

use shaderlift_ir::ImageOperand::*;
use shaderlift_ir::{Builder, FloatMode, ImagePointer, ImageRead, Module, Op, Relation, Rounding, Type, Value};
use shaderlift_target::{Feature, Profile};

/// The offsets that every device takes.
const OFFSETS: RangeInclusive<i32> = -8..=7;

pub fn is_native(module: &Module, profile: &Profile, read: ImageRead, pointer: &ImagePointer) -> bool {
    let has = |operand| pointer.has(operand);
    let level_is_native = match read {
        ImageRead::Sample => !(has(Bias) && has(Dx)) && has_native_least_level(profile, pointer),
        ImageRead::Gather => is_first_level(module, pointer),
        _ => !has(Dx),
    };
    level_is_native && has_native_offset(module, pointer)
}

fn is_first_level(module: &Module, pointer: &ImagePointer) -> bool {
    pointer.has(Level) && module.bits(pointer[Level]) == Some(0) && !pointer.has(MinLevel)
}

fn has_native_least_level(profile: &Profile, pointer: &ImagePointer) -> bool {
    !pointer.has(MinLevel) || (!pointer.has(Level) && profile.has(Feature::ResourceMinLod))
}

fn has_native_offset(module: &Module, pointer: &ImagePointer) -> bool {
    let is_small = |&part: &Value| module.bits(part).is_some_and(|bits| OFFSETS.contains(&(bits as i32)));
    let offset = module.inst(pointer[Offset]);
    !pointer.has(Offset) || (offset.op == Op::Vector && module.list(&offset).iter().all(is_small))
}

pub fn build(b: &mut Builder, profile: &Profile, read: ImageRead, mut pointer: ImagePointer) -> Value {
    if read == ImageRead::Detail {
        let detail = detail_of_derivatives(b, &pointer);
        let level = clamp_to_levels(b, &pointer, detail);
        return b.vector(&[level, detail]);
    }
    if pointer.has(Dx)
        && let Some(bias) = pointer.take(Bias)
    {
        raise_derivatives(b, &mut pointer, bias);
    }
    if !has_native_offset(b, &pointer) {
        apply_offset(b, &mut pointer);
    }
    if read == ImageRead::Gather && !is_first_level(b, &pointer) {
        return gather_by_sampling(b, pointer);
    }
    if !has_native_least_level(profile, &pointer) {
        return sample_above_least_level(b, pointer);
    }
    b.read_image(read, &pointer)
}

/// The components of a vector, then zeros.
fn parts(b: &mut Builder, vector: Value) -> [Value; 4] {
    let ty = b.ty(vector);
    let zero = b.zero(Type::of(ty.scalar()));
    [0, 1, 2, 3].map(|position| if position < ty.components() { b.component(vector, position) } else { zero })
}

/// A vector of the same type, with `change` applied to the first `count` components.
fn changed(
    b: &mut Builder,
    vector: Value,
    count: u32,
    mut change: impl FnMut(&mut Builder, usize, Value) -> Value,
) -> Value {
    let mut parts = parts(b, vector);
    for (axis, part) in parts.iter_mut().enumerate().take(count as usize) {
        *part = change(b, axis, *part);
    }
    b.vector(&parts[..b.ty(vector).components() as usize])
}

fn dot(b: &mut Builder, left: &[Value], right: &[Value]) -> Value {
    let first = b.native(Op::FMul, [left[0], right[0]]);
    left.iter().zip(right).skip(1).fold(first, |sum, (&left, &right)| b.native(Op::Fma, [left, right, sum]))
}

/// The size of a level, as floats. The level is a whole `f32`.
fn size(b: &mut Builder, pointer: &ImagePointer, level: Value) -> [Value; 4] {
    let level = b.float_convert(Op::FToU, FloatMode::NATIVE, Type::I32, level);
    let size = b.read_image(ImageRead::Size, &pointer.bare().with(Level, level));
    parts(b, size).map(|part| b.float_convert(Op::UToF, FloatMode::NATIVE, Type::F32, part))
}

/// The largest magnitude among the components of a direction.
fn major_axis(b: &mut Builder, [x, y, z, _]: [Value; 4]) -> Value {
    let [x, y, z] = [x, y, z].map(|axis| b.unary(Op::FAbs, axis));
    let larger = b.native(Op::FMax, [x, y]);
    b.native(Op::FMax, [larger, z])
}

fn detail_of_derivatives(b: &mut Builder, pointer: &ImagePointer) -> Value {
    let (shape, zero, half) = (pointer.image.shape, b.single(0.0), b.single(0.5));
    let mut scale = size(b, pointer, zero);
    if shape.is_cube() {
        let direction = parts(b, pointer[Coordinates]);
        let (major, half_side) = (major_axis(b, direction), b.native(Op::FMul, [scale[0], half]));
        scale = [b.native_quotient(half_side, major); 4];
    }
    let squares = [Dx, Dy].map(|derivative| {
        let texels =
            changed(b, pointer[derivative], shape.axes(), |b, axis, part| b.native(Op::FMul, [part, scale[axis]]));
        let texels = &parts(b, texels)[..shape.axes() as usize];
        dot(b, texels, texels)
    });
    let longer = b.native(Op::FMax, squares);
    let twice = b.native(Op::FLog2, [longer]);
    b.native(Op::FMul, [twice, half])
}

/// The level that derivatives and a bias give. Of the host's answers, 0 heeds the sampler's limits and 1 does not.
fn detail(b: &mut Builder, pointer: &ImagePointer, answer: u32) -> Value {
    let detail = if pointer.has(Dx) {
        detail_of_derivatives(b, pointer)
    } else {
        let asked = pointer.bare().with(Sampler, pointer[Sampler]).with(Coordinates, pointer[Coordinates]);
        let answers = b.read_image(ImageRead::Detail, &asked);
        b.component(answers, answer)
    };
    if pointer.has(Bias) { b.native(Op::FAdd, [detail, pointer[Bias]]) } else { detail }
}

fn clamp_to_levels(b: &mut Builder, pointer: &ImagePointer, level: Value) -> Value {
    let levels = b.read_image(ImageRead::Levels, &pointer.bare());
    let last = b.iadd_with(levels, u64::MAX);
    let (first, last) = (b.single(0.0), b.float_convert(Op::UToF, FloatMode::NATIVE, Type::F32, last));
    let raised = b.native(Op::FMax, [level, first]);
    b.native(Op::FMin, [raised, last])
}

/// The level that counts most in what is sampled, as a whole `f32`.
fn nearest_level(b: &mut Builder, pointer: &ImagePointer) -> Value {
    if is_first_level(b, pointer) {
        return pointer[Level];
    }
    let mut level = if pointer.has(Level) { pointer[Level] } else { detail(b, pointer, pointer.has(Bias).into()) };
    if pointer.has(MinLevel) {
        level = b.native(Op::FMax, [level, pointer[MinLevel]]);
    }
    let level = clamp_to_levels(b, pointer, level);
    b.native(Op::FRound, [level])
}

fn raise_derivatives(b: &mut Builder, pointer: &mut ImagePointer, levels: Value) {
    let (factor, axes) = (b.native(Op::FExp2, [levels]), pointer.image.shape.axes());
    for derivative in [Dx, Dy] {
        pointer[derivative] = changed(b, pointer[derivative], axes, |b, _, part| b.native(Op::FMul, [part, factor]));
    }
}

/// Where the least level decides, the filter is not anisotropic.
fn sample_above_least_level(b: &mut Builder, mut pointer: ImagePointer) -> Value {
    let least = std::mem::replace(&mut pointer[MinLevel], Value::NONE);
    if pointer.has(Level) {
        let level = b.native(Op::FMax, [pointer[Level], least]);
        return b.read_image(ImageRead::Sample, &pointer.with(Level, level));
    }
    let detail = detail(b, &pointer, 1);
    let is_free = b.float_test(Relation::GREATER, FloatMode::NATIVE, detail, least);
    let [free, held] = [pointer, at_level(pointer, least)].map(|pointer| b.read_image(ImageRead::Sample, &pointer));
    b.select(is_free, free, held)
}

fn at_level(pointer: ImagePointer, level: Value) -> ImagePointer {
    [Dx, Dy, Bias, MinLevel].iter().fold(pointer, |rest, &gone| rest.with(gone, Value::NONE)).with(Level, level)
}

fn apply_offset(b: &mut Builder, pointer: &mut ImagePointer) {
    let level = nearest_level(b, pointer);
    let Some(offset) = pointer.take(Offset) else { return };
    let (size, offset) = (size(b, pointer, level), parts(b, offset));
    pointer[Coordinates] = changed(b, pointer[Coordinates], pointer.image.shape.axes(), |b, axis, coordinate| {
        let texels = b.float_convert(Op::SToF, FloatMode::NATIVE, Type::F32, offset[axis]);
        let step = b.native_quotient(texels, size[axis]);
        b.native(Op::FAdd, [coordinate, step])
    });
}

/// The directions in which a face's columns and rows run, for a direction that points at it.
fn face_axes(b: &mut Builder, direction: [Value; 4], major: Value) -> [[Value; 3]; 2] {
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| b.single(number));
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let is_negative = b.float_test(Relation::LESS, FloatMode::NATIVE, direction[axis], zero);
        b.select(is_negative, minus_one, one)
    });
    let [is_y, is_z] = [1, 2].map(|axis| {
        let magnitude = b.unary(Op::FAbs, direction[axis]);
        b.float_test(Relation::EQUAL, FloatMode::NATIVE, magnitude, major)
    });
    let (minus_x, down) = (b.unary(Op::FNeg, x), [zero, minus_one, zero]);
    let by_face = [[[zero, zero, minus_x], [one, zero, zero], [z, zero, zero]], [down, [zero, zero, y], down]];
    by_face.map(|[on_x, on_y, on_z]| {
        [0, 1, 2].map(|axis| {
            let other = b.select(is_y, on_y[axis], on_x[axis]);
            b.select(is_z, on_z[axis], other)
        })
    })
}

/// Hosts gather from the first level alone. At the centre of a texel, any filter gives that texel.
fn gather_by_sampling(b: &mut Builder, mut pointer: ImagePointer) -> Value {
    let (shape, level) = (pointer.image.shape, nearest_level(b, &pointer));
    let component = pointer.take(Component).and_then(|component| b.bits(component)).unwrap_or(0) as u32;
    let (size, [zero, half, one]) = (size(b, &pointer, level), [0.0, 0.5, 1.0].map(|number| b.single(number)));
    let position = parts(b, pointer[Coordinates]);

    // Along each of two axes: the position from 0 to 1, and how the coordinates change with it.
    let (mut flat, mut axes) = ([position[0], position[1]], [[one, zero, zero], [zero, one, zero]]);
    if shape.is_cube() {
        let major = major_axis(b, position);
        let (side, units) = (b.native(Op::FAdd, [major, major]), face_axes(b, position, major));
        flat = units.map(|unit| {
            let along = dot(b, &position, &unit);
            let centred = b.native_quotient(along, side);
            b.native(Op::FAdd, [centred, half])
        });
        axes = units.map(|unit| unit.map(|part| b.native(Op::FMul, [part, side])));
    }
    let steps = [0, 1].map(|axis| {
        let texels = b.native(Op::FMul, [flat[axis], size[axis]]);
        let raised = b.native(Op::FAdd, [texels, half]);
        let corner = b.float(Op::FRound, FloatMode::NATIVE.rounded(Rounding::Down), [raised]);
        let to_corner = b.native(Op::FSub, [corner, texels]);
        [Op::FSub, Op::FAdd].map(|op| {
            let to_centre = b.native(op, [to_corner, half]);
            b.native_quotient(to_centre, size[axis])
        })
    });

    let texels = [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(column, row)| {
        let centre = changed(b, pointer[Coordinates], shape.axes(), |b, axis, coordinate| {
            let moved = b.native(Op::Fma, [steps[0][column], axes[0][axis], coordinate]);
            b.native(Op::Fma, [steps[1][row], axes[1][axis], moved])
        });
        let texel = b.read_image(ImageRead::Sample, &at_level(pointer, level).with(Coordinates, centre));
        b.component(texel, component)
    });
    b.vector(&texels)
}
