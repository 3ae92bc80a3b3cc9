//! Writes immediates.

use std::fmt::{self, Display, Formatter};

/// An integer, as a sign and a hexadecimal magnitude.
pub struct Hex(pub i64);

impl Display for Hex {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:#x}", if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs())
    }
}

/// A float of any width. nvdisasm widens it to a double, which makes a narrower NaN quiet.
pub struct Float {
    magnitude: f64,
    is_negative: bool,
    is_quiet: bool,
}

impl Float {
    pub fn half(bits: u16) -> Self {
        let fraction = f64::from(bits & 0x3ff);
        let magnitude = match bits >> 10 & 31 {
            0 => fraction / f64::from(1 << 24),
            31 if fraction == 0.0 => f64::INFINITY,
            31 => f64::NAN,
            exponent => (1024.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 25),
        };
        Self { magnitude, is_negative: bits >> 15 != 0, is_quiet: true }
    }

    pub fn single(bits: u32) -> Self {
        Self { magnitude: f32::from_bits(bits).abs().into(), is_negative: bits >> 31 != 0, is_quiet: true }
    }

    pub fn double(bits: u64) -> Self {
        Self { magnitude: f64::from_bits(bits).abs(), is_negative: bits >> 63 != 0, is_quiet: bits >> 51 & 1 != 0 }
    }
}

impl Display for Float {
    /// Large numbers are written as by C's `%.20e`, and the others as by `%.20g`.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { magnitude, is_negative, is_quiet } = *self;
        if !magnitude.is_finite() {
            let name = if magnitude.is_infinite() {
                "INF"
            } else if is_quiet {
                "QNAN"
            } else {
                "SNAN"
            };
            return write!(f, "{}{name}", if is_negative { '-' } else { '+' });
        }
        f.write_str(if is_negative { "-" } else { "" })?;
        if magnitude == 0.0 {
            return f.write_str(if is_negative { "0.0" } else { "0" });
        }
        let is_large = magnitude >= 1e9;
        let scientific = format!("{magnitude:.*e}", 19 + usize::from(is_large));
        let (digits, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        match exponent {
            _ if is_large => write!(f, "{digits}e{exponent:+03}"),
            ..-4 => write!(f, "{}e{exponent:+03}", trim(digits)),
            _ => f.write_str(trim(&format!("{magnitude:.*}", (19 - exponent) as usize))),
        }
    }
}

/// Drops the zeros that end a fraction, and then a bare point.
fn trim(decimal: &str) -> &str {
    decimal.trim_end_matches('0').trim_end_matches('.')
}
