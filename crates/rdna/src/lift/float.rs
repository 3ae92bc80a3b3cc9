//! Float arithmetic that is more than one operation.

use shaderlift_ir::{Builder, FloatMode, ModeKind, Op, Relation, Rounding, Type, Value};

use super::Wave;
use super::format::{Format, first_of, in_range, to_bits};
use crate::hardware::IEEE;

/// Whether a float might be a signalling NaN. What arithmetic gives never is.
fn may_signal(b: &Builder, value: Value, depth: u32) -> bool {
    let inst = b.inst(value);
    match inst.op {
        Op::Constant => {
            let format = Format::of(inst.ty);
            let magnitude = b.bits(value).unwrap_or(0) & (format.sign() - 1);
            magnitude > format.infinity() && magnitude & format.quiet() == 0
        }
        Op::FNeg | Op::FAbs if depth > 0 => may_signal(b, inst.arg(0), depth - 1),
        Op::Select if depth > 0 => inst.values().skip(1).any(|arm| may_signal(b, arm, depth - 1)),
        op => op.info().mode != ModeKind::Float,
    }
}

impl Wave<'_> {
    /// A minimum or maximum. In IEEE mode a signalling NaN wins, and comes out quiet.
    pub(super) fn extreme(&mut self, op: Op, a: Value, b: Value) -> Value {
        const DEPTH: u32 = 3;
        let (mode, ieee) = (self.choosing_mode(), self.mode_flag(IEEE));
        let mut result = self.float(op, mode, [a, b]);
        if a == b || ieee == Value::FALSE {
            return result;
        }
        for operand in [b, a] {
            if may_signal(self, operand, DEPTH) {
                let format = Format::of(self.ty(operand));
                let magnitude = format.magnitude(self, operand);
                let signals = in_range(self, magnitude, format.infinity() + 1, format.infinity() + format.quiet());
                let (wins, quiet) = (self.and(signals, ieee), self.float(Op::FAdd, mode, [operand, operand]));
                result = self.select(wins, quiet, result);
            }
        }
        result
    }

    pub(super) fn compare(&mut self, relation: Relation, a: Value, b: Value) -> Value {
        self.b.float_test(relation, self.choosing_mode(), a, b)
    }

    pub(super) fn compare_with_zero(&mut self, relation: Relation, a: Value) -> Value {
        let zero = self.b.zero(self.b.ty(a));
        self.compare(relation, a, zero)
    }
}

/// The median, or the minimum if there is a NaN.
pub fn float_median(w: &mut Wave, [a, b, c]: [Value; 3]) -> Value {
    let high = w.extreme(Op::FMax, a, b);
    if b.is_constant() && c.is_constant() && w.compare(Relation::LESS, b, c) == Value::TRUE {
        return w.extreme(Op::FMin, high, c);
    }
    let low = w.extreme(Op::FMin, a, b);
    let (least, mode) = (w.extreme(Op::FMin, low, c), w.choosing_mode());
    let middle = w.float(Op::FMax, mode, [low, c]);
    let median = w.float(Op::FMin, mode, [high, middle]);
    let (first, last) = (w.compare(Relation::UNORDERED, a, b), w.compare(Relation::UNORDERED, c, c));
    let has_nan = w.or(first, last);
    w.select(has_nan, least, median)
}

/// Rounds twice, and knows no denormals.
pub fn unfused_multiply_add(w: &mut Wave, [a, b, c]: [Value; 3]) -> Value {
    w.float_mode = w.float_mode | FloatMode::FLUSH;
    let product = w.apply(Op::FMul, a, b);
    w.apply(Op::FAdd, product, c)
}

fn has_zero_factor(w: &mut Wave, a: Value, b: Value) -> Value {
    let [first, second] = [a, b].map(|factor| w.compare_with_zero(Relation::EQUAL, factor));
    w.or(first, second)
}

/// Zero times anything is +0.
pub fn legacy_multiply(w: &mut Wave, [a, b, _]: [Value; 3]) -> Value {
    let (is_zero, zero, product) = (has_zero_factor(w, a, b), w.zero(Type::F32), w.apply(Op::FMul, a, b));
    w.select(is_zero, zero, product)
}

pub fn legacy_multiply_add(w: &mut Wave, sources: [Value; 3]) -> Value {
    w.float_mode = w.float_mode | FloatMode::FLUSH;
    let product = legacy_multiply(w, sources);
    w.apply(Op::FAdd, product, sources[2])
}

pub fn legacy_fma(w: &mut Wave, [a, b, c]: [Value; 3]) -> Value {
    let (is_zero, zero) = (has_zero_factor(w, a, b), w.zero(Type::F32));
    let [a, b] = [a, b].map(|factor| w.select(is_zero, zero, factor));
    w.b.float(Op::Fma, w.float_mode, [a, b, c])
}

/// The product for the specular term of Direct3D's `lit`, which is the lowest float where there is no light.
pub fn lighting_multiply(w: &mut Wave, sources @ [_, b, c]: [Value; 3]) -> Value {
    let not_above = Relation::LESS | Relation::EQUAL | Relation::UNORDERED;
    let lowest = w.single(f32::MIN);
    let (is_lowest, is_unlit) = (w.compare(not_above, b, lowest), w.compare_with_zero(not_above, c));
    let (is_dark, product) = (w.or(is_lowest, is_unlit), legacy_multiply(w, sources));
    w.select(is_dark, lowest, product)
}

/// An `f32` fused multiply-add whose result is then rounded to `f16`.
pub fn fma_to_half(w: &mut Wave, sources: [Value; 3]) -> Value {
    let sum = w.b.float(Op::Fma, w.inner_mode(w.float_mode.rounding()), sources);
    w.apply(Op::FConvert, sum, sum)
}

/// The products are exact. The sums know no `f32` denormals.
pub fn float_dot(w: &mut Wave, low: [Value; 3], high: [Value; 3]) -> Value {
    let mode = w.float_mode | FloatMode::FLUSH;
    [low, high].into_iter().fold(low[2], |sum, [a, b, _]| {
        let [a, b] = [a, b].map(|half| w.float_convert(Op::FConvert, FloatMode::IEEE, Type::F32, half));
        let product = w.float(Op::FMul, FloatMode::FLUSH, [a, b]);
        w.float(Op::FAdd, mode, [sum, product])
    })
}

/// The operand, flushed if the mode flushes.
pub fn flush_if_asked(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    if w.float_mode.without(FloatMode::FLUSH) == w.float_mode { a } else { w.float(Op::FMax, FloatMode::FLUSH, [a, a]) }
}

pub fn round(w: &mut Wave, rounding: Rounding, a: Value) -> Value {
    w.b.float(Op::FRound, w.inner_mode(rounding), [a])
}

/// What is left above the floor, kept below one.
pub fn fraction(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let format = Format::of(w.ty(a));
    let floor = round(w, Rounding::Down, a);
    let (rest, one) = (w.apply(Op::FSub, a, floor), format.power_of_two(w, 0));
    let (is_one, below_one) =
        (w.compare(Relation::EQUAL, rest, one), w.constant(format.ty, format.exponent_step(format.bias()) - 1));
    w.select(is_one, below_one, rest)
}

/// A float's normalised magnitude, and whether it has one: it is finite, and neither zero nor flushed.
fn split(w: &mut Wave, format: Format, a: Value) -> (Value, Value) {
    let magnitude = format.magnitude(w, a);
    if w.float_mode.contains(FloatMode::FLUSH_INPUTS) {
        (magnitude, in_range(w, magnitude, format.smallest_normal(), format.infinity()))
    } else {
        (format.normalize(w, magnitude), in_range(w, magnitude, 1, format.infinity()))
    }
}

/// The part of C's `frexp` that lies between a half and one.
pub fn mantissa(w: &mut Wave, sources @ [a, ..]: [Value; 3]) -> Value {
    let format = Format::of(w.ty(a));
    let ((magnitude, is_ordinary), bits) = (split(w, format, a), to_bits(w, a));
    let (sign, fraction) = (w.and_with(bits, format.sign()), w.and_with(magnitude, format.smallest_normal() - 1));
    let signed = w.or(sign, fraction);
    let bits = w.or_with(signed, format.exponent_step(format.bias() - 1));
    let (ordinary, special) = (format.with_bits(w, bits), flush_if_asked(w, sources));
    w.select(is_ordinary, ordinary, special)
}

/// The exponent of C's `frexp`, which is zero for an infinity or NaN.
pub fn exponent(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let format = Format::of(w.ty(a));
    let (magnitude, is_ordinary) = split(w, format, a);
    let biased = format.exponent(w, magnitude);
    let exponent = w.iadd_with(biased, (1 - format.bias()) as u64);
    w.select(is_ordinary, exponent, Value::ZERO)
}

/// Whether a float is of one of the classes in a mask.
pub fn is_in_class(w: &mut Wave, [a, mask, _]: [Value; 3]) -> Value {
    /// The mask's bit for each class in order of encoding: zero, denormal, normal, infinite, signalling, quiet.
    const POSITIVE: [u32; 6] = [6, 7, 8, 9, 0, 1];
    const NEGATIVE: [u32; 6] = [5, 4, 3, 2, 0, 1];
    let format = Format::of(w.ty(a));
    let (infinity, sign) = (format.infinity(), format.sign());
    let bounds = [0, 1, format.smallest_normal(), infinity, infinity + 1, infinity + format.quiet(), sign];
    let bits = to_bits(w, a);
    let b = &mut *w.b;

    let Some(mask) = b.bits(mask) else {
        let (magnitude, is_positive) = (b.and_with(bits, sign - 1), b.ult_with(bits, sign));
        let cases: [_; 6] = std::array::from_fn(|class| {
            let [positive, negative] = [POSITIVE, NEGATIVE].map(|positions| b.word(1 << positions[class]));
            (b.ult_with(magnitude, bounds[class + 1]), b.select(is_positive, positive, negative))
        });
        let class = first_of(b, &cases[..5], cases[5].1);
        let chosen = b.and(mask, class);
        return b.ine(chosen, Value::ZERO);
    };

    // Classes that follow each other make one range.
    let [positive, negative] =
        [POSITIVE, NEGATIVE].map(|positions| positions.map(|position| mask >> position & 1 != 0));
    let (number, halves) = match positive == negative {
        true => (b.and_with(bits, sign - 1), &[(0, positive)][..]),
        false => (bits, &[(0, positive), (sign, negative)][..]),
    };
    let mut result = Value::FALSE;
    for &(base, wanted) in halves {
        let mut class = 0;
        for run in wanted.chunk_by(|a, b| a == b) {
            if run[0] {
                let inside = in_range(b, number, base + bounds[class], base.wrapping_add(bounds[class + run.len()]));
                result = b.or(result, inside);
            }
            class += run.len();
        }
    }
    result
}
