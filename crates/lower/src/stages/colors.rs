//! Guests hand colours over as `f16`s, cut towards zero. This makes the same floats with no `f16` at all.

use shaderlift_ir::{Builder, FloatMode, Inst, Op, OutputKind, Rounding, Type, Value};

use crate::Options;

/// The bits of an `f32` that a normal `f16` has too.
const KEPT_BITS: u32 = !0x1fff;
const LARGEST_HALF: f32 = 65504.0;
/// Every `f16` is a multiple of this.
const LEAST_HALF: f32 = 1.0 / (1 << 24) as f32;

/// What a store may write instead, if it writes a colour whose components have all been through an `f16`.
pub fn cheaper(b: &mut Builder, store: &Inst, options: Options) -> Option<Value> {
    let color = Some(b.inst(store.arg(1))).filter(|color| color.op == Op::Vector)?;
    let is_normalized = match b.output_at(store.arg(0))?.kind {
        OutputKind::NormalizedColor => true,
        OutputKind::Color | OutputKind::BlendColor => false,
        _ => return None,
    };
    let mut components: [Value; 4] = b.list(&color).try_into().ok()?;
    if components.iter().all(|component| component.is_constant()) || (options.nan_bits && !is_normalized) {
        return None;
    }
    for component in &mut components {
        *component = before_cutting(b, *component)?;
    }
    let whole = b.vector(&components);
    if options.fast_math {
        return Some(whole);
    }
    // A target of fixed point clamps what is too large for an `f16`, and cannot tell its denormals apart.
    let in_range = if is_normalized { whole } else { into_range(b, whole) };
    let (bits, mask) = (b.bitcast(Type::words(4), in_range), b.word(KEPT_BITS));
    let masks = b.vector(&[mask; 4]);
    let kept = b.and(bits, masks);
    Some(b.bitcast(color.ty, kept))
}

/// An `f32` that gives `value` when it is cut to an `f16` and widened again.
fn before_cutting(b: &Builder, value: Value) -> Option<Value> {
    if let Some(bits) = b.bits(value) {
        let size = f32::from_bits(bits as u32).abs();
        let is_half = bits as u32 & !KEPT_BITS == 0 && size <= LARGEST_HALF && size % LEAST_HALF == 0.0;
        return is_half.then_some(value);
    }
    let (widening, cut) = (b.inst(value), b.inst(b.operand_of(Op::FConvert, value)?));
    let keeps_denormals = !widening.float_mode().contains(FloatMode::FLUSH_INPUTS)
        && cut.float_mode().without(FloatMode::FLUSH_INPUTS) == FloatMode::IEEE.rounded(Rounding::Zero);
    (cut.op == Op::FConvert && cut.ty == Type::F16 && b.ty(cut.arg(0)) == Type::F32 && keeps_denormals)
        .then(|| cut.arg(0))
}

/// Brings finite numbers below 2¹⁶, and cuts them to multiples of the least `f16`. No step can round.
fn into_range(b: &mut Builder, x: Value) -> Value {
    let [least, largest, tiny, up, down] =
        [-LARGEST_HALF, LARGEST_HALF, f32::MIN_POSITIVE, LEAST_HALF.recip(), LEAST_HALF].map(|number| {
            let component = b.constant(Type::F32, number.to_bits().into());
            b.vector(&[component; 4])
        });
    let above = b.float(Op::FMax, FloatMode::NATIVE, [x, least]);
    let clamped = b.float(Op::FMin, FloatMode::NATIVE, [above, largest]);
    let units = b.float(Op::FMul, FloatMode::NATIVE, [clamped, up]);
    // This brings back infinities and NaNs, and is too small to change anything else.
    let units = b.float(Op::Fma, FloatMode::NATIVE, [x, tiny, units]);
    let whole = b.float(Op::FRound, FloatMode::NATIVE.rounded(Rounding::Zero), [units]);
    b.float(Op::FMul, FloatMode::NATIVE, [whole, down])
}
