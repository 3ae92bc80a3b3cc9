//! Keeps a varying exact where all three vertices agree, on a host that has only its own interpolation to offer.
//!
//! Vertices write a location a second time, to its twin, which pixels read flat. An interpolated value that is within
//! rounding of the twin's becomes the twin's.

use shaderlift_ir::{Builder, FloatMode, Input, Inst, Interpolation, Memory, Op, OutputKind, Scalar, Type, Value};

/// The number of locations that have a twin. The rest of the 32 leave a host room for its built-in outputs.
const TWINNED: u32 = 12;
const DISTANCE: u32 = 16;

pub fn of(location: u32) -> Option<u32> {
    (location < TWINNED).then_some(location + DISTANCE)
}

/// Repeats a store to a varying for its twin, unless the module has its own use for that location.
pub fn store(b: &mut Builder, store: &Inst, own_memories: usize) {
    let place = b.inst(store.arg(0));
    if place.op == Op::Place
        && let Some(output) = b.output_at(store.arg(0))
        && let Some(twin) = of(output.number).map(|twin| OutputKind::Varying.at(twin))
        && output.kind == OutputKind::Varying
        && !b.header.memories[..own_memories].contains(&Memory::Output(twin))
    {
        b.export(twin, place.arg(0), place.arg(1), store.arg(1));
    }
}

/// How far the host's interpolation may have moved a constant at this pixel, in units in the last place.
///
/// A host divides two planes over the whole target, so it loses what 1 / w changes by on the way from the origin.
pub fn rounding(b: &mut Builder) -> Value {
    const LEAST: f32 = 16.0;
    const MOST: f32 = 16384.0;
    const MARGIN: f32 = 4.0;
    let [least, most, margin] = [LEAST, MOST, MARGIN].map(|number| b.constant(Type::F32, number.to_bits().into()));
    let [x, y, inverse_w] = [Input::PixelX, Input::PixelY, Input::PixelInverseW].map(|input| b.input(input));
    let (step, w) = (b.unary(Op::Spread, inverse_w), b.float(Op::FReciprocal, FloatMode::NATIVE, [inverse_w]));
    let (pixels, slope) =
        (b.float(Op::FAdd, FloatMode::NATIVE, [x, y]), b.float(Op::FMul, FloatMode::NATIVE, [step, w]));
    let change = b.float(Op::FMul, FloatMode::NATIVE, [pixels, slope]);
    let change = b.unary(Op::FAbs, change);
    let units = b.float(Op::Fma, FloatMode::NATIVE, [change, margin, least]);
    let units = b.float(Op::FMin, FloatMode::NATIVE, [units, most]);
    let units = b.float_convert(Op::FToU, FloatMode::NATIVE, Type::I32, units);
    b.vector(&[units; 4])
}

/// All four components of a location, if it has a twin.
pub fn snapped(b: &mut Builder, location: u32, interpolation: Interpolation, rounding: Value) -> Option<Value> {
    let (blended, flat) =
        (b.whole_varying(location, interpolation), b.whole_varying(of(location)?, Interpolation::Flat));
    let [blended_bits, flat_bits] = [blended, flat].map(|vector| b.bitcast(Type::words(4), vector));
    let (distance, range) = (b.isub(blended_bits, flat_bits), b.iadd(rounding, rounding));
    let from_least = b.iadd(distance, rounding);
    let is_near = b.emit(Inst::of(Op::ULe, Type::vector(Scalar::Bool, 4), [from_least, range]));
    Some(b.select(is_near, flat, blended))
}
