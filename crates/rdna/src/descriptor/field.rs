//! Where a field lies in a descriptor.

use crate::instruction::field;

/// A run of bits in one word of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub word: usize,
    pub low: u32,
    pub width: u32,
}

impl Field {
    pub const fn new(word: usize, low: u32, width: u32) -> Self {
        Self { word, low, width }
    }

    /// The field of the same width that follows this one `count` places on.
    pub const fn nth(self, count: usize) -> Self {
        Self { low: self.low + self.width * count as u32, ..self }
    }

    /// Its bits, where they lie in their word.
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.low
    }

    #[inline]
    pub const fn get(self, words: &[u32]) -> u32 {
        field(words[self.word], self.low, self.width)
    }

    /// Replaces the field by as many low bits of `value` as it has.
    pub const fn set(self, words: &mut [u32], value: u32) {
        words[self.word] = words[self.word] & !self.mask() | value << self.low & self.mask();
    }
}
