//! The numbers in test data: reading them, and judging a result against one.

use anyhow::{Context, Result};
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use serde::{Deserialize, Serialize};

/// A type of number, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Number {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

/// How far a result may be from the expected number. Any NaN matches any NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    /// The same bits.
    Exact,
    /// This many steps from one number of the type to the next. The two zeros are no step apart.
    Ulps(u64),
    /// This difference.
    Absolute(f64),
}

impl Number {
    /// The size.
    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }

    /// The bits of a number written as in C. Integers wrap, and floats are rounded by way of a `double`.
    pub fn parse(self, word: &str) -> Result<u64> {
        let word = word.to_ascii_lowercase();
        let bits = if let Self::Float(bytes) = self { float_bits(&word, bytes) } else { integer_bits(&word) };
        Ok(bits.with_context(|| format!("`{word}` is not a number of its type"))? & u64::MAX >> self.spare_bits())
    }

    /// The numbers as they lie in memory.
    pub fn encode(self, numbers: &[u64]) -> Vec<u8> {
        numbers.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(self.bytes())).collect()
    }

    /// The numbers that lie in memory.
    pub fn decode(self, memory: &[u8]) -> impl Iterator<Item = u64> {
        memory.chunks_exact(self.bytes()).map(|bytes| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low)))
    }

    /// The nearest `f64`.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float(2) => f64::from_bits(converted::<Half, Double>(Half::from_bits(bits.into()))),
            Self::Float(4) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
            _ => self.rank(bits) as f64,
        }
    }

    /// The bits of the nearest number. Integers are cut towards zero, and wrap.
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Self::Float(bytes) => rounded(Double::from_bits(value.to_bits().into()), bytes),
            _ => value as i64 as u64 & u64::MAX >> self.spare_bits(),
        }
    }

    /// A number as it reads best in a message.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Float(4) => format!("{:?} ({bits:#x})", self.value(bits) as f32),
            Self::Float(_) => format!("{:?} ({bits:#x})", self.value(bits)),
            _ => format!("{} ({bits:#x})", self.rank(bits)),
        }
    }

    /// Whether `found` is close enough to `expected`.
    pub fn matches(self, found: u64, expected: u64, tolerance: Tolerance) -> bool {
        let (a, b) = (self.value(found), self.value(expected));
        match tolerance {
            _ if a.is_nan() || b.is_nan() => a.is_nan() && b.is_nan(),
            _ if a.is_infinite() || b.is_infinite() => a == b,
            Tolerance::Exact => found == expected,
            Tolerance::Ulps(steps) => self.rank(found).abs_diff(self.rank(expected)) <= steps.into(),
            Tolerance::Absolute(difference) => (a - b).abs() <= difference,
        }
    }

    fn spare_bits(self) -> usize {
        64 - 8 * self.bytes()
    }

    /// The position among the type's numbers in rising order, with zero at zero.
    fn rank(self, bits: u64) -> i128 {
        let signed = (bits << self.spare_bits()) as i64 >> self.spare_bits();
        match self {
            Self::Float(_) if signed < 0 => -i128::from(signed & i64::MAX >> self.spare_bits()),
            Self::Signed(_) => signed.into(),
            _ => bits.into(),
        }
    }
}

fn integer_bits(word: &str) -> Option<u64> {
    let digits = word.trim_start_matches(['-', '+']);
    let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |digits| u64::from_str_radix(digits, 16));
    size.ok().map(|size| if word.starts_with('-') { size.wrapping_neg() } else { size })
}

fn float_bits(word: &str, bytes: usize) -> Option<u64> {
    let double = if word.contains("0x") {
        let exponent = if word.contains('p') { "" } else { "p0" };
        Double::from_str_r(&format!("{word}{exponent}"), Round::NearestTiesToEven).ok()?.value
    } else {
        Double::from_bits(word.parse::<f64>().ok()?.to_bits().into())
    };
    Some(rounded(double, bytes))
}

fn rounded(double: Double, bytes: usize) -> u64 {
    match bytes {
        2 => converted::<Double, Half>(double),
        4 => converted::<Double, Single>(double),
        _ => double.to_bits() as u64,
    }
}

fn converted<From: FloatConvert<To>, To: Float>(number: From) -> u64 {
    number.convert(&mut false).value.to_bits() as u64
}

#[cfg(test)]
mod tests {
    use super::Number::*;
    use super::Tolerance::*;

    #[test]
    fn numbers_are_read_as_in_c() {
        assert_eq!(Signed(1).parse("-128").unwrap(), 0x80);
        assert_eq!(Unsigned(4).parse("0XFFFFFFFF").unwrap(), 0xffff_ffff);
        assert_eq!(Float(4).parse("-0x1.8p1").unwrap(), 0xc040_0000);
        assert_eq!(Float(2).parse("-inf").unwrap(), 0xfc00);
        assert!(Signed(4).parse("1.5").is_err());
    }

    #[test]
    fn tolerances_have_edges() {
        assert!(Float(4).matches(0x8000_0001, 1, Ulps(2)) && !Float(4).matches(0x8000_0001, 1, Ulps(1)));
        assert!(Float(4).matches(0x8000_0000, 0, Ulps(0)) && !Float(4).matches(0x8000_0000, 0, Exact));
        assert!(!Float(4).matches(0x7f7f_ffff, 0x7f80_0000, Ulps(9)) && !Float(4).matches(0x7fc0_0000, 0, Ulps(!0)));
        assert!(Float(2).matches(0xfe01, 0x7e00, Exact) && !Signed(8).matches(1 << 62, (1 << 62) + 1, Ulps(0)));
    }
}
