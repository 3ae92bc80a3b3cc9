//! A decoded instruction.

use crate::operand::Operand;
use crate::table::{Flags, Kind, Row, Space};

/// The `width` bits of `word` that start at bit `low`.
#[inline]
pub const fn field(word: u32, low: u32, width: u32) -> u32 {
    word >> low & (u32::MAX >> (32 - width))
}

/// Whether a bit of `word` is set.
#[inline]
pub const fn bit(word: u32, position: u32) -> bool {
    word >> position & 1 != 0
}

/// How a vector instruction is encoded. Everything else is `Plain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Plain,
    /// VOP3, with modifiers.
    Long,
    /// It picks bytes or halves of its operands.
    Sdwa,
    /// Its first source comes from another lane in the same row of 16.
    Dpp16,
    /// Its first source comes from another lane in the same group of 8.
    Dpp8,
}

/// The modifiers of a vector instruction. The masks have one bit for each source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub negate: u8,
    /// For packed operands, this negates the high half.
    pub absolute: u8,
    /// Which 16-bit sources are high halves. Bit 3 is for the result.
    pub select: u8,
    /// As `select`, for the high half of a packed result.
    pub select_high: u8,
    pub clamp: bool,
    /// Multiplies the result by 1, 2, 4 or 0.5.
    pub scale: u8,
}

/// An instruction whose operands are known to be in range.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub row: &'static Row,
    pub offset: u32,
    /// The first two words. The second is zero if there is only one.
    pub words: [u32; 2],
    /// The literal, or the immediate offset of a memory instruction.
    pub literal: u32,
    pub destination: Operand,
    /// Where a vector instruction writes its carries.
    pub carry: Operand,
    pub sources: [Operand; 3],
    /// The scalar base address or descriptor of a vector memory instruction.
    pub base: Operand,
    /// The scalar that a memory instruction adds to its address.
    pub scalar_offset: Operand,
    pub modifiers: Modifiers,
    pub space: Space,
    pub form: Form,
    /// The number of words.
    pub length: u8,
}

impl Instruction {
    /// The offset of the instruction that follows.
    #[inline]
    pub fn end(&self) -> u32 {
        self.offset + 4 * u32::from(self.length)
    }

    /// The 16-bit immediate of a scalar or data-share instruction.
    #[inline]
    pub fn immediate(&self) -> u32 {
        self.words[0] & 0xffff
    }

    /// The offset that a branch goes to, if it has a label.
    #[inline]
    pub fn label(&self) -> Option<i64> {
        (self.row.source(0) == Kind::Label).then(|| i64::from(self.end()) + 4 * i64::from(self.words[0] as i16))
    }

    /// The bits of a source that is a constant.
    pub fn constant(&self, slot: usize) -> Option<u64> {
        self.sources[slot].constant(self.row.source(slot), self.literal)
    }

    /// Whether this is the `s_trap` that calls a debugger, or the `s_sethalt` that resumes. Both let the wave go on.
    pub fn is_harmless_trap(&self) -> bool {
        matches!((self.row.name, self.immediate()), ("s_trap", 3) | ("s_sethalt", 0))
    }

    /// The cache bits of a memory instruction: `glc`, `slc` and `dlc`. With `glc`, an atomic gives the old contents.
    pub fn cache_bits(&self) -> [bool; 3] {
        let [first, second] = self.words;
        match self.space {
            Space::Smem => [bit(first, 16), false, bit(first, 14)],
            Space::Flat | Space::Scratch | Space::Global => [bit(first, 16), bit(first, 17), bit(first, 12)],
            Space::Buffer | Space::TypedBuffer => [bit(first, 14), bit(second, 22), bit(first, 15)],
            Space::Image => [bit(first, 13), bit(first, 25), bit(first, 7)],
            _ => [false; 3],
        }
    }

    /// Whether a load puts its result in the local data share, and not in a register.
    pub fn loads_to_share(&self) -> bool {
        match self.space {
            Space::Flat | Space::Scratch | Space::Global => bit(self.words[0], 13),
            Space::Buffer => bit(self.words[0], 16),
            _ => false,
        }
    }

    /// Whether a data-share instruction is for the global one.
    pub fn is_global_share(&self) -> bool {
        bit(self.words[0], 17)
    }

    /// Whether a buffer instruction's address registers hold an index, and whether they hold an offset.
    pub fn buffer_addressing(&self) -> (bool, bool) {
        (bit(self.words[0], 13), bit(self.words[0], 12))
    }

    /// Whether a buffer load also gives a status word.
    pub fn reports_status(&self) -> bool {
        bit(self.words[1], 23)
    }

    /// The number of registers that the address of a memory instruction takes.
    pub fn address_words(&self) -> u32 {
        match self.space {
            _ if self.sources[0] == Operand::NULL => 0,
            Space::Flat | Space::Global if self.base == Operand::NULL => 2,
            Space::Buffer | Space::TypedBuffer if self.buffer_addressing() == (true, true) => 2,
            _ => 1,
        }
    }

    /// The runs of registers that it may write, as first register and count. SCC and the mode are not among them.
    #[inline]
    pub fn written(&self, wave_size: u32) -> [(Operand, u32); 3] {
        let row = self.row;
        if let Some(image) = self.image_fields() {
            let count = image.written_words(self.cache_bits()[0]).min(256 - image.data.number() as u32);
            return [(image.data, count), (Operand::NULL, 0), (Operand::NULL, 0)];
        }
        let run = |first: Operand| match first {
            _ if !row.has(Flags::RELATIVE) => (first, row.result().words(wave_size)),
            _ if first.is_vector() => (first, 256 - first.number() as u32),
            _ => (first, Operand::VCC.0.saturating_sub(first.0).into()),
        };
        let exec =
            if row.has(Flags::EXEC | Flags::SAVE_EXEC | Flags::COPY_EXEC) { Operand::EXEC } else { Operand::NULL };
        let second = if row.has(Flags::SWAP) { run(self.sources[0]) } else { (self.carry, wave_size / 32) };
        [run(self.destination), second, (exec, 2)].map(|run| if run.0 == Operand::NULL { (run.0, 0) } else { run })
    }
}
