//! Atomic operations: the host's own where it has them, and otherwise a compare-and-swap loop.

use shaderlift_ir::{AtomicKind, AtomicMode, Builder, FloatMode, Inst, Memory, Op, Type, Value};
use shaderlift_target::{Feature, FloatFeatures, Profile};

use super::shape::{Spot, from_words, to_words};

/// The mode with which to [`perform`] an atomic operation, or a feature without which it cannot be atomic.
///
/// Hosts' float atomics leave denormals and NaNs open, so they serve only where the program does too.
pub fn choose_mode(inst: &Inst, memory: Memory, profile: &Profile, fast_math: bool) -> Result<AtomicMode, Feature> {
    let (kind, float, bits) = (inst.atomic().kind(), inst.atomic().float_mode(), inst.ty.scalar().bits());
    let (is_private, is_shared) = (matches!(memory, Memory::Private { .. }), matches!(memory, Memory::Shared { .. }));
    let is_arithmetic = matches!(kind, AtomicKind::FAdd | AtomicKind::FMin | AtomicKind::FMax);

    if is_arithmetic && !is_private && (fast_math || float.contains(FloatMode::RELAXED)) {
        let features = FloatFeatures::of(bits);
        let operation = match (is_shared, kind == AtomicKind::FAdd) {
            (true, true) => features.shared_add,
            (true, false) => features.shared_min_max,
            (false, true) => features.buffer_add,
            (false, false) => features.buffer_min_max,
        };
        let narrow_view = if is_shared { Feature::SharedExplicitLayout16 } else { Feature::Storage16 };
        let view = [is_shared.then_some(Feature::SharedExplicitLayout), (bits == 16).then_some(narrow_view)];
        if view.into_iter().chain([features.arithmetic, Some(operation)]).flatten().all(|feature| profile.has(feature))
        {
            return Ok(AtomicMode::new(kind, float | FloatMode::RELAXED));
        }
    }

    let needs: &[Feature] = match (bits == 64 && !is_private, is_shared) {
        (false, _) => &[],
        (true, true) => &[Feature::SharedInt64Atomics, Feature::SharedExplicitLayout, Feature::Int64],
        (true, false) => &[Feature::BufferInt64Atomics, Feature::Int64],
    };
    let missing = needs.iter().copied().find(|&feature| !profile.has(feature));
    missing.map_or(Ok(AtomicMode::new(kind, float.without(FloatMode::RELAXED))), Err)
}

/// Whether [`choose_mode`] chose the host's own float operation.
pub fn is_native_float(mode: AtomicMode) -> bool {
    mode.float_mode().contains(FloatMode::RELAXED)
}

pub fn perform(b: &mut Builder, spot: Spot, mode: AtomicMode, value: Value, comparand: Value) -> Value {
    let ty = b.ty(value);
    let integer = if ty.bytes() == 8 { Type::I64 } else { Type::I32 };
    let is_private = matches!(b.header.memory(spot.memory), Memory::Private { .. });
    let kind = mode.kind();
    let is_plain = !matches!(
        kind,
        AtomicKind::Increment | AtomicKind::Decrement | AtomicKind::FAdd | AtomicKind::FMin | AtomicKind::FMax
    );

    if is_native_float(mode) {
        let pointer = spot.element(b, 0);
        b.atomic(mode, pointer, value, comparand)
    } else if ty.bytes() < 4 {
        let narrow = |b: &mut Builder, word| {
            let bits = spot.field(b, word, ty.bytes());
            from_words(b, ty, bits)
        };
        let word = spot.update(b, Type::I32, |b, word| {
            let old = narrow(b, word);
            let new = combine(b, mode, old, value, comparand);
            let bits = to_words(b, new);
            spot.with_field(b, word, ty.bytes(), bits)
        });
        narrow(b, word)
    } else if is_plain && !is_private {
        let [value, comparand] = [value, comparand].map(|x| if x == Value::NONE { x } else { b.bitcast(integer, x) });
        let pointer = spot.element(b, 0);
        let old = b.atomic(mode, pointer, value, comparand);
        b.bitcast(ty, old)
    } else {
        let old = spot.update(b, integer, |b, old| {
            let old = b.bitcast(ty, old);
            let new = combine(b, mode, old, value, comparand);
            b.bitcast(integer, new)
        });
        b.bitcast(ty, old)
    }
}

/// What an atomic operation stores.
pub fn combine(b: &mut Builder, mode: AtomicMode, old: Value, value: Value, comparand: Value) -> Value {
    let (ty, kind) = (b.ty(old), mode.kind());
    match (kind, kind.operation()) {
        (_, Some(op)) if ty.scalar().is_float() => b.float(op, mode.float_mode(), [old, value]),
        (_, Some(op)) => b.binary(op, old, value),
        (AtomicKind::CompareSwap, _) => {
            let bits = |x| if ty.bytes() == 8 { b.bitcast(Type::I64, x) } else { to_words(b, x) };
            let [found, expected] = [old, comparand].map(bits);
            let matches = b.test(Op::IEq, found, expected);
            b.select(matches, value, old)
        }
        (AtomicKind::Increment, _) => {
            let (is_below, next, zero) = (b.ult(old, value), b.iadd_with(old, 1), b.zero(ty));
            b.select(is_below, next, zero)
        }
        (AtomicKind::Decrement, _) => {
            // Zero wraps to the largest number, which loses to any limit.
            let previous = b.iadd_with(old, u64::MAX);
            b.umin(previous, value)
        }
        _ => value,
    }
}
