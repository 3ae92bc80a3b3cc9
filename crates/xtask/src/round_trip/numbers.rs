//! The numbers that shaders are given, and when two of their results are the same.

use fastrand::Rng;
use shaderlift::rdna::descriptor::{DataFormat, Numeric};
use shaderlift_testkit::Number;

use super::reflect::{Class, Leaf, Scalar};

/// Floats may differ by this share of the larger one, or of 1 if that is more.
pub const TOLERANCE: f64 = 1.0 / 1024.0;

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Float(usize),
    /// A normalised integer, which may be one step off.
    Fraction(usize),
    Integer(usize),
}

impl Kind {
    pub fn of(scalar: Scalar) -> Self {
        if scalar.class == Class::Float { Self::Float(scalar.bytes) } else { Self::Integer(scalar.bytes) }
    }

    /// The kind and number of the parts of a texel. One whose components differ in width is a single integer.
    pub fn of_texel(format: &DataFormat) -> (Self, usize) {
        let (count, bytes) = (format.components(), usize::from(format.widths[0] / 8));
        match format.numeric {
            _ if count * bytes != format.bytes as usize || !format.widths[0].is_multiple_of(8) => {
                (Self::Integer(format.bytes as usize), 1)
            }
            Numeric::Float => (Self::Float(bytes), count),
            Numeric::Uint | Numeric::Sint => (Self::Integer(bytes), count),
            _ => (Self::Fraction(bytes), count),
        }
    }

    pub fn bytes(self) -> usize {
        let (Self::Float(bytes) | Self::Fraction(bytes) | Self::Integer(bytes)) = self;
        bytes
    }

    fn number(self) -> Number {
        if let Self::Float(bytes) = self { Number::Float(bytes) } else { Number::Unsigned(self.bytes()) }
    }

    /// The number at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> f64 {
        self.number().decode(bytes).next().map_or(f64::NAN, |bits| self.number().value(bits))
    }

    /// Puts a number at the start of `bytes`.
    pub fn write(self, bytes: &mut [u8], value: f64) {
        self.write_bits(bytes, self.number().nearest(value));
    }

    fn write_bits(self, bytes: &mut [u8], bits: u64) {
        bytes[..self.bytes()].copy_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }

    pub fn matches(self, expected: &[u8], found: &[u8]) -> bool {
        let (a, b) = (self.read(expected), self.read(found));
        expected == found
            || match self {
                Self::Float(_) => b.is_finite() && (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()).max(1.0),
                Self::Fraction(_) => (a - b).abs() <= 1.0,
                Self::Integer(_) => false,
            }
    }

    /// Fills a part of a texel. Integers are small, since they may be indices.
    pub fn fill_texel(self, bytes: &mut [u8], rng: &mut Rng) {
        match self {
            Self::Float(_) => self.write(bytes, between(rng, 0.05, 0.95)),
            Self::Fraction(_) => self.write_bits(bytes, rng.u64(..)),
            Self::Integer(_) => self.write_bits(bytes, rng.u64(..100)),
        }
    }
}

pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// Fills a number in a block: with what the source says, or else so that geometry stays on the screen.
pub fn fill_leaf(leaf: &Leaf, given: Option<&str>, bytes: &mut [u8], rng: &mut Rng) {
    let (kind, bytes) = (Kind::of(leaf.scalar), &mut bytes[leaf.offset..]);
    let seeded = match (leaf.scalar.class, leaf.column) {
        (Class::Float, Some(column)) => matrix_element(leaf.row, column, leaf.rows, rng),
        // A third component may be added to a depth.
        (Class::Float, None) if leaf.row == 2 => between(rng, 0.05, 0.4),
        (Class::Float, None) => between(rng, 0.1, 0.9),
        (Class::Pointer, _) => 0.0,
        // Integers are counts, indices or switches.
        _ => rng.u8(1..=2).into(),
    };
    // piglit spells the bits of any type in hexadecimal.
    let number = |text: &str| if text.starts_with("0x") { Number::Unsigned(kind.bytes()) } else { kind.number() };
    match given.and_then(|text| number(text).parse(text).ok()) {
        Some(bits) => kind.write_bits(bytes, bits),
        None => kind.write(bytes, seeded),
    }
}

/// Nearly the identity, but it draws depths towards the middle of their range.
fn matrix_element(row: usize, column: usize, rows: usize, rng: &mut Rng) -> f64 {
    let centre = match (row, column) {
        (2, 2) if rows == 4 => 0.4,
        (2, 3) if rows == 4 => 0.25,
        (3, 3) => 1.0,
        _ if row == column => 0.9,
        _ => 0.0,
    };
    centre + between(rng, -0.06, 0.06)
}
