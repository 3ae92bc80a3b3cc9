//! Keeps a varying exact where all three vertices agree, on a host that has only its own interpolation to offer.
//!
//! Vertices write a location a second time, to its twin, which pixels read flat. An interpolated value that is within
//! rounding of the twin's becomes the twin's.

use shaderlift_ir::{Builder, Inst, Interpolation, Memory, Op, OutputKind, Scalar, Type, Value};

/// The number of locations that have a twin. The rest of the 32 leave a host room for its built-in outputs.
const TWINNED: u32 = 12;
const DISTANCE: u32 = 16;
/// How far a host's interpolation may move a constant, in units in the last place.
const ROUNDING: u32 = 16;

pub fn of(location: u32) -> Option<u32> {
    (location < TWINNED).then_some(location + DISTANCE)
}

/// Repeats a store to a varying for its twin, unless the module has its own use for that location.
pub fn store(b: &mut Builder, store: &Inst, own_memories: usize) {
    let place = b.inst(store.arg(0));
    if place.op == Op::Place
        && let Memory::Output(output) = b.header.memory(place.memory())
        && let Some(twin) = of(output.number).map(|twin| OutputKind::Varying.at(twin))
        && output.kind == OutputKind::Varying
        && !b.header.memories[..own_memories].contains(&Memory::Output(twin))
    {
        b.export(twin, place.arg(0), place.arg(1), store.arg(1));
    }
}

/// All four components of a location, if it has a twin.
pub fn snapped(b: &mut Builder, location: u32, interpolation: Interpolation) -> Option<Value> {
    let (blended, flat) =
        (b.whole_varying(location, interpolation), b.whole_varying(of(location)?, Interpolation::Flat));
    let [blended_bits, flat_bits] = [blended, flat].map(|vector| b.bitcast(Type::words(4), vector));
    let [half, whole] = [ROUNDING, 2 * ROUNDING].map(|units| {
        let component = b.word(units);
        b.vector(&[component; 4])
    });
    let distance = b.isub(blended_bits, flat_bits);
    let from_least = b.iadd(distance, half);
    let is_near = b.emit(Inst::of(Op::ULe, Type::vector(Scalar::Bool, 4), [from_least, whole]));
    Some(b.select(is_near, flat, blended))
}
