//! What the operand fields of an instruction name.

use crate::table::Kind;

/// A register or constant, numbered as in a 9-bit source field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operand(pub u16);

/// The floats that have codes of their own, as `f16`, `f32` and `f64`, with their text.
pub const INLINE_FLOATS: [(u16, u32, u64, &str); 9] = [
    (0x3800, 0x3f00_0000, 0x3fe0 << 48, "0.5"),
    (0xb800, 0xbf00_0000, 0xbfe0 << 48, "-0.5"),
    (0x3c00, 0x3f80_0000, 0x3ff0 << 48, "1.0"),
    (0xbc00, 0xbf80_0000, 0xbff0 << 48, "-1.0"),
    (0x4000, 0x4000_0000, 0x4000 << 48, "2.0"),
    (0xc000, 0xc000_0000, 0xc000 << 48, "-2.0"),
    (0x4400, 0x4080_0000, 0x4010 << 48, "4.0"),
    (0xc400, 0xc080_0000, 0xc010 << 48, "-4.0"),
    (0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882, "0.15915494"),
];

impl Operand {
    pub const VCC: Self = Self(106);
    pub const FIRST_TRAP_REGISTER: Self = Self(108);
    pub const M0: Self = Self(124);
    /// Reads as zero and ignores writes. It also stands for an operand that is absent.
    pub const NULL: Self = Self(125);
    pub const EXEC: Self = Self(126);
    pub const EXEC_HIGH: Self = Self(127);
    pub const SHARED_BASE: Self = Self(235);
    pub const SHARED_LIMIT: Self = Self(236);
    pub const PRIVATE_BASE: Self = Self(237);
    pub const PRIVATE_LIMIT: Self = Self(238);
    pub const EXITING_WAVE: Self = Self(239);
    pub const VCC_IS_ZERO: Self = Self(251);
    pub const EXEC_IS_ZERO: Self = Self(252);
    pub const SCC: Self = Self(253);
    pub const LDS_DIRECT: Self = Self(254);
    /// The word that follows the instruction.
    pub const LITERAL: Self = Self(255);
    pub const V0: Self = Self(256);

    /// The number of scalar register codes.
    pub const SCALARS: u16 = 128;

    /// The vector register that the low 8 bits of `field` name.
    pub const fn vector(field: u32) -> Self {
        Self(Self::V0.0 + (field & 0xff) as u16)
    }

    pub const fn is_vector(self) -> bool {
        self.0 >= Self::V0.0
    }

    pub const fn is_scalar(self) -> bool {
        self.0 < Self::SCALARS && self.0 != Self::NULL.0
    }

    /// The number of a vector register.
    pub const fn number(self) -> usize {
        self.0 as u8 as usize
    }

    /// The register `count` further on. Other operands stay as they are.
    pub const fn plus(self, count: u32) -> Self {
        if self.is_vector() || self.is_scalar() { Self(self.0 + count as u16) } else { self }
    }

    /// Whether an operand of this many words can start here.
    #[inline]
    pub fn holds(self, words: u32) -> bool {
        static MOST_WORDS: [u8; 1024] = {
            let (mut table, mut code) = ([0; 1024], 0);
            while code < 512 {
                table[code] = Operand(code as u16).most_words();
                code += 1;
            }
            table
        };
        words <= MOST_WORDS[usize::from(self.0) % MOST_WORDS.len()].into()
    }

    const fn most_words(self) -> u8 {
        let room = match self.0 {
            // VCC follows the last register, and ACO lets a run reach into it.
            code @ 0..106 => 108 - code,
            code @ 108..124 => 124 - code,
            106 | 126 => 2,
            107 | 124 | 127 | 254 => 1,
            code @ 497.. => return (512 - code) as u8,
            209..=234 | 249 | 250 => return 0,
            _ => return 16,
        };
        // Pairs of scalar registers are aligned to two, and longer runs to four.
        let aligned = [16, 1, 2, 1][self.0 as usize % 4];
        (if room < aligned { room } else { aligned }) as u8
    }

    /// The bits of an inline constant or of the `literal`, read as an operand of this kind.
    #[inline]
    pub fn constant(self, kind: Kind, literal: u32) -> Option<u64> {
        Some(match self.0 {
            code @ 128..=192 => u64::from(code - 128),
            code @ 193..=208 => (192 - i64::from(code)) as u64,
            code @ 240..=248 => {
                let (half, single, double, _) = INLINE_FLOATS[usize::from(code - 240)];
                match kind {
                    Kind::F16 => half.into(),
                    Kind::B64 | Kind::I64 | Kind::F64 => double,
                    _ => single.into(),
                }
            }
            255 => match kind {
                Kind::F64 => u64::from(literal) << 32,
                Kind::I64 => literal as i32 as u64,
                _ => literal.into(),
            },
            _ => return None,
        })
    }
}
