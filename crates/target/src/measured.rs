//! What a device was seen to do, beyond what it declares.

use serde::{Deserialize, Serialize};

use crate::Set;
use crate::set::named;

/// What a device does with denormals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DenormalHandling {
    /// It was not measured, or it differs between operations or between modules.
    #[default]
    Unknown,
    /// It keeps them.
    Kept,
    /// It flushes operands, and a result that is too small once rounded with an unbounded exponent.
    Flushed,
}

named! {
    /// Operations that do not treat denormals as arithmetic and comparisons do. With `tinyProducts`, products differ
    /// only for results next to the least normal number, as when smallness is judged before rounding.
    Exception "denormal exception" {
        TinyProducts "tinyProducts",

        MinMax "minMax",

        IntegerRounding "integerRounding",
        Conversions "conversions",
    }
}

/// The worst error seen in each approximate operation, rounded up to whole ULP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Errors {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reciprocal: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sqrt: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inverse_sqrt: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exp2: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log2: Option<u32>,
}

/// How a device treats floats of one width. The default knows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct FloatBehavior {
    /// It rounds to nearest even without being asked.
    pub rounds_to_nearest: bool,
    /// `Fma` of `GLSL.std.450` rounds once.
    pub fuses_fma: bool,
    /// `NMin` and `NMax` put −0 below +0.
    pub orders_zeros: bool,
    /// Rounding to an integer gives wrong results.
    pub faulty_integer_rounding: bool,
    /// What becomes of denormals when a module asks for nothing.
    pub denormals: DenormalHandling,
    /// Where it does something else with them, whether asked for a mode or not.
    pub denormal_exceptions: Set<Exception>,
    /// How far off its approximate operations are.
    pub errors: Errors,
}

/// How a device treats floats of each width, and the faults that lowering steers round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Measured {
    pub float16: FloatBehavior,
    pub float32: FloatBehavior,
    pub float64: FloatBehavior,
    /// A subgroup's control barrier counts as one for the whole group, and a memory barrier does its work.
    pub faulty_subgroup_barriers: bool,
    /// Where three vertices have the same value, interpolation gives exactly that value.
    pub exact_constant_varyings: bool,
}

impl Measured {
    /// The behaviour of floats of 16, 32 or 64 bits.
    #[inline]
    pub fn of(&self, bits: u32) -> &FloatBehavior {
        match bits {
            16 => &self.float16,
            32 => &self.float32,
            _ => &self.float64,
        }
    }

    /// As [`of`](Self::of), to change it.
    pub fn of_mut(&mut self, bits: u32) -> &mut FloatBehavior {
        match bits {
            16 => &mut self.float16,
            32 => &mut self.float32,
            _ => &mut self.float64,
        }
    }
}
