//! Converts one component between its bits in memory and the word that a shader sees.

use shaderlift_ir::{Builder, FloatMode, Inst, Op, Relation, Rounding, Type, Value};

use crate::descriptor::Numeric;

/// No product or sum here comes near the denormals, and hosts flush more cheaply than they keep.
const MODE: FloatMode = FloatMode::FLUSH;
/// The number of bits below the sign in every normalised component that a buffer can have.
const FRACTION_WIDTHS: [u32; 9] = [1, 2, 7, 8, 9, 10, 11, 15, 16];

#[derive(Clone, Copy)]
pub struct Component {
    /// The number of bits, from 1 to 32.
    pub width: Value,
    /// A [`Numeric`].
    pub numeric: Value,
    /// Whether the shader's value has 16 bits.
    pub narrow: Value,
}

/// Two floats whose sum is close to 1 / (2^`width` − 1). The first is so short that its products are exact, and that
/// makes the sum of the two products the correctly rounded quotient.
fn reciprocal(width: u32) -> [f32; 2] {
    let whole = 1.0 / f64::from((1 << width) - 1);
    let head = f32::from_bits((whole as f32).to_bits() & u32::MAX << width);
    [head, (whole - f64::from(head)) as f32]
}

fn float(b: &mut Builder, word: Value) -> Value {
    b.bitcast(Type::F32, word)
}

fn half_to_word(b: &mut Builder, bits: Value) -> Value {
    let half = b.convert(Op::HalfFromBits, Type::F16, bits);
    let single = b.float_convert(Op::FConvert, FloatMode::IEEE, Type::F32, half);
    b.bitcast(Type::I32, single)
}

fn word_to_half(b: &mut Builder, word: Value, rounding: Rounding) -> Value {
    let single = float(b, word);
    let half = b.float_convert(Op::FConvert, FloatMode::IEEE.rounded(rounding), Type::F16, single);
    b.convert(Op::HalfToBits, Type::I32, half)
}

fn choose(
    b: &mut Builder,
    condition: Value,
    yes: impl FnOnce(&mut Builder) -> Value,
    no: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    b.if_else(condition, |b| [yes(b)], |b| [no(b)])[0]
}

impl Component {
    fn is(self, b: &mut Builder, kinds: &[Numeric]) -> Value {
        let set = b.word(kinds.iter().map(|&kind| 1 << kind as u32).sum());
        let shifted = b.lshr(set, self.numeric);
        let bit = b.and_with(shifted, 1);
        b.ine(bit, Value::ZERO)
    }

    fn is_integer(self, b: &mut Builder) -> Value {
        self.is(b, &[Numeric::Uint, Numeric::Sint])
    }

    fn is_normalised(self, b: &mut Builder) -> Value {
        self.is(b, &[Numeric::Unorm, Numeric::Snorm])
    }

    /// Whether it has a sign, the number of its other bits, and the largest integer that it holds.
    fn range(self, b: &mut Builder) -> (Value, Value, Value) {
        let is_signed = self.is(b, &[Numeric::Snorm, Numeric::Sscaled, Numeric::Sint]);
        let (sign_bits, all, ones) = (b.one_if(is_signed), b.word(32), b.word(u32::MAX));
        let digits = b.isub(self.width, sign_bits);
        let unused = b.isub(all, digits);
        (is_signed, digits, b.lshr(ones, unused))
    }

    /// How far an unsigned float of fewer than 16 bits is moved up to become an `f16`.
    fn half_shift(self, b: &mut Builder) -> Value {
        let top = b.word(15);
        let width = b.umin(self.width, top);
        b.isub(top, width)
    }

    /// The word that stands for one.
    pub fn one(self, b: &mut Builder) -> Value {
        let [integer, half, single] = [1, 0x3c00, 1f32.to_bits()].map(|bits| b.word(bits));
        let (is_integer, float) = (self.is_integer(b), b.select(self.narrow, half, single));
        b.select(is_integer, integer, float)
    }

    /// What a shader sees of the component at a bit position in a word.
    pub fn decode(self, b: &mut Builder, word: Value, position: Value) -> Value {
        let (is_signed, digits, largest) = self.range(b);
        let [signed, unsigned] =
            [Op::SField, Op::UField].map(|op| b.emit(Inst::of(op, Type::I32, [word, position, self.width])));
        let integer = b.select(is_signed, signed, unsigned);
        let from_float = |b: &mut Builder| {
            let (is_single, shift) = (b.ieq_with(self.width, 32), self.half_shift(b));
            let half = b.shl(integer, shift);
            choose(b, is_single, |_| integer, |b| half_to_word(b, half))
        };
        let from_fraction = |b: &mut Builder| {
            // The most negative integer and the next both stand for −1.
            let least = b.isub(Value::ZERO, largest);
            let raised = b.smax(integer, least);
            let integer = b.select(is_signed, raised, integer);
            let number = b.float_convert(Op::SToF, MODE, Type::F32, integer);
            let [head, tail] = [0, 1].map(|part| {
                let factor = FRACTION_WIDTHS.into_iter().fold(Value::ZERO, |rest, width| {
                    let (applies, bits) = (b.ieq_with(digits, width.into()), b.word(reciprocal(width)[part].to_bits()));
                    b.select(applies, bits, rest)
                });
                let factor = float(b, factor);
                b.float(Op::FMul, MODE, [number, factor])
            });
            b.float(Op::FAdd, MODE, [head, tail])
        };
        let from_fixed = |b: &mut Builder| {
            let is_normalised = self.is_normalised(b);
            let number =
                choose(b, is_normalised, from_fraction, |b| b.float_convert(Op::SToF, MODE, Type::F32, integer));
            b.bitcast(Type::I32, number)
        };
        let to_float = |b: &mut Builder| {
            let is_float = self.is(b, &[Numeric::Float]);
            let single = choose(b, is_float, from_float, from_fixed);
            choose(b, self.narrow, |b| word_to_half(b, single, Rounding::Nearest), |_| single)
        };
        let is_integer = self.is_integer(b);
        choose(b, is_integer, |_| integer, to_float)
    }

    /// The bits that stand for a shader's word, or for the nearest that the component can hold.
    pub fn encode(self, b: &mut Builder, word: Value) -> Value {
        let (is_signed, _, largest) = self.range(b);
        let is_integer = self.is_integer(b);
        let widen = |b: &mut Builder| {
            let [signed, unsigned] = [Op::SField, Op::UField].map(|op| b.field(op, word, 0, 16));
            choose(b, is_integer, |b| b.select(is_signed, signed, unsigned), |b| half_to_word(b, word))
        };
        let word = choose(b, self.narrow, widen, |_| word);
        let to_small_float = |b: &mut Builder| {
            let (number, zero) = (float(b, word), b.zero(Type::F32));
            let (is_negative, shift) = (b.float_test(Relation::LESS, MODE, number, zero), self.half_shift(b));
            let magnitude = b.and_with(word, u64::from(u32::MAX >> 1));
            let magnitude = b.select(is_negative, Value::ZERO, magnitude);
            let half = word_to_half(b, magnitude, Rounding::Zero);
            b.lshr(half, shift)
        };
        let to_float = |b: &mut Builder| {
            let [is_single, is_half] = [32, 16].map(|width| b.ieq_with(self.width, width));
            let to_short =
                |b: &mut Builder| choose(b, is_half, |b| word_to_half(b, word, Rounding::Nearest), to_small_float);
            choose(b, is_single, |_| word, to_short)
        };
        let to_fixed = |b: &mut Builder| {
            let is_normalised = self.is_normalised(b);
            let round = |b: &mut Builder| {
                let one = b.word(1);
                let scale = b.select(is_normalised, largest, one);
                let (number, scale) = (float(b, word), b.float_convert(Op::SToF, MODE, Type::F32, scale));
                let scaled = b.float(Op::FMul, MODE, [number, scale]);
                let rounded = b.float(Op::FRound, MODE, [scaled]);
                let integer = b.float_convert(Op::FToS, MODE, Type::I32, rounded);
                let positive = b.smax(integer, Value::ZERO);
                b.select(is_signed, integer, positive)
            };
            let integer = choose(b, is_integer, |_| word, round);
            let (negated, complement) = (b.isub(Value::ZERO, largest), b.not(largest));
            let least = b.select(is_normalised, negated, complement);
            let raised = b.smax(integer, least);
            let (signed, unsigned) = (b.smin(raised, largest), b.umin(integer, largest));
            let signed = b.emit(Inst::of(Op::UField, Type::I32, [signed, Value::ZERO, self.width]));
            b.select(is_signed, signed, unsigned)
        };
        let is_float = self.is(b, &[Numeric::Float]);
        choose(b, is_float, to_float, to_fixed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_products_give_every_quotient_correctly_rounded() {
        for width in FRACTION_WIDTHS {
            let ([head, tail], largest) = (reciprocal(width), (1 << width) - 1);
            for number in (0..=largest).map(|integer: u32| integer as f32) {
                assert_eq!(number * head + number * tail, number / largest as f32, "{number} of {width} bits");
            }
        }
    }
}
