//! Finds the encoding of a word, and reads its fields.

use crate::field::Pattern;
use crate::operand::{Slot, Source};
use crate::table::{Encoding, OPCODE_BITS, ROWS};
use crate::{Choice, Operand, Predicate, Value};

/// Whether the word at a byte address schedules the three instructions after it, and is not one itself.
pub const fn is_scheduling_word(address: u32) -> bool {
    address.is_multiple_of(32)
}

const OPCODE_SHIFT: u32 = u64::BITS - OPCODE_BITS;

/// For each value of a word's leading bits, the start and end of the rows that it can belong to.
static CANDIDATES: [[u16; 2]; 1 << OPCODE_BITS] = {
    let mut candidates = [[0; 2]; 1 << OPCODE_BITS];
    let mut row = 0;
    while row < ROWS.len() {
        let Pattern { mask, bits } = ROWS[row].pattern;
        let (opcode, free) = ((bits >> OPCODE_SHIFT) as usize, (!mask >> OPCODE_SHIFT) as usize);
        // Counts down through every subset of the free bits.
        let mut subset = free;
        loop {
            let [start, end] = candidates[opcode | subset];
            candidates[opcode | subset] = [if end == 0 { row as u16 } else { start }, row as u16 + 1];
            if subset == 0 {
                break;
            }
            subset = (subset - 1) & free;
        }
        row += 1;
    }
    candidates
};

const GUARD: Slot = Slot::new(Source::Predicate(16)).not(19);

/// A legal instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub(crate) word: u64,
    pub(crate) encoding: &'static Encoding,
}

impl Instruction {
    /// Decodes a word, unless it has no encoding or one of its fields holds a reserved value.
    #[inline]
    pub fn decode(word: u64) -> Option<Self> {
        let [start, end] = CANDIDATES[(word >> OPCODE_SHIFT) as usize];
        let encoding = ROWS[start.into()..end.into()].iter().find(|row| row.matches(word))?;
        encoding.allows(word).then_some(Self { word, encoding })
    }

    /// Its row of the table.
    pub fn encoding(self) -> &'static Encoding {
        self.encoding
    }

    /// The predicate that says in which lanes it runs, unless it always does.
    #[inline]
    pub fn guard(self) -> Option<Operand> {
        let guard = GUARD.read(self.word);
        let always = guard.value == Value::Predicate(Predicate::TRUE) && !guard.inverted;
        (self.encoding.is_guarded && !always).then_some(guard)
    }

    /// The value of one of its modifiers, if its encoding has that one.
    #[inline]
    pub fn modifier(self, choice: Choice) -> Option<u8> {
        let modifier = self.encoding.modifiers.iter().find(|modifier| modifier.choice == choice)?;
        Some(modifier.read(self.word).1)
    }

    /// Its operands in the order of the text, including those that the text leaves out.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Operand> {
        self.encoding.operands.iter().map(move |slot| slot.read(self.word))
    }
}
