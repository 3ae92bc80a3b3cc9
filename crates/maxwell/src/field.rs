//! Names parts of an instruction word.

/// Some bits of a word: one run, or a low run and a high run that lie apart.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    low: Run,
    high: Run,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    start: u8,
    width: u8,
}

impl Run {
    const fn ones(self) -> u64 {
        (1 << self.width) - 1
    }
}

/// `width` bits, from bit `start` upwards.
pub const fn bits(start: u8, width: u8) -> Field {
    Field { low: Run { start, width }, high: Run { start: 0, width: 0 } }
}

/// The words in which one bit is set.
pub const fn set(bit: u8) -> Pattern {
    bits(bit, 1).is(1)
}

/// The words in which one bit is clear.
pub const fn clear(bit: u8) -> Pattern {
    bits(bit, 1).is(0)
}

impl Field {
    /// Continues it with more significant bits from elsewhere.
    pub const fn then(self, start: u8, width: u8) -> Self {
        Self { high: Run { start, width }, ..self }
    }

    pub const fn width(self) -> u32 {
        (self.low.width + self.high.width) as u32
    }

    pub const fn mask(self) -> u64 {
        self.place(u64::MAX)
    }

    const fn place(self, value: u64) -> u64 {
        let Self { low, high } = self;
        (value & low.ones()) << low.start | (value >> low.width & high.ones()) << high.start
    }

    #[inline]
    pub const fn read(self, word: u64) -> u64 {
        let Self { low, high } = self;
        word >> low.start & low.ones() | (word >> high.start & high.ones()) << low.width
    }

    /// Reads it as a two's complement number. An empty field is zero.
    #[inline]
    pub const fn read_signed(self, word: u64) -> i64 {
        let sign = 1 << self.width() >> 1;
        (self.read(word) as i64 ^ sign) - sign
    }

    /// Reads it as the leading bits of a number of `width` bits.
    #[inline]
    pub const fn read_leading(self, word: u64, width: u32) -> u64 {
        self.read(word) << (width - self.width())
    }

    /// The words in which it holds `value`.
    pub const fn is(self, value: u64) -> Pattern {
        Pattern { mask: self.mask(), bits: self.place(value) }
    }
}

/// The words that have `bits` under `mask`.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub mask: u64,
    pub bits: u64,
}

impl Pattern {
    pub const NEVER: Self = Self { mask: 0, bits: 1 };

    pub const fn and(self, other: Self) -> Self {
        Self { mask: self.mask | other.mask, bits: self.bits | other.bits }
    }

    #[inline]
    pub const fn matches(self, word: u64) -> bool {
        word & self.mask == self.bits
    }
}
