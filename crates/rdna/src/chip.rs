//! The chips whose code can be read.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Chip {
    /// RDNA 1 with ray intersection, as in the PS5.
    Gfx1013,
    /// RDNA 2.
    Gfx1030,
}

impl Chip {
    /// Every chip.
    pub const ALL: [Self; 2] = [Self::Gfx1013, Self::Gfx1030];

    /// LLVM's name for it.
    pub const fn name(self) -> &'static str {
        ["gfx1013", "gfx1030"][self as usize]
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
