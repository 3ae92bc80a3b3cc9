//! Lists runs of code.

use std::fmt;

use crate::{Instruction, is_scheduling_word};

/// One word of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its byte address in the code.
    pub offset: u32,
    /// Its encoding.
    pub word: u64,
    /// The instruction as `nvdisasm` writes it, `.schedule` for a scheduling word, or `.illegal`.
    pub text: String,
}

/// Disassembled code. It displays as one word to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The words in order.
    pub lines: Vec<Line>,
}

impl Listing {
    /// Lists bare machine code, which starts with a scheduling word. Bytes after the last whole word are left out.
    pub fn of_code(code: &[u8]) -> Self {
        let line = |(offset, bytes): (u32, &[u8; 8])| {
            let word = u64::from_le_bytes(*bytes);
            let text = match Instruction::decode(word) {
                _ if is_scheduling_word(offset) => ".schedule".into(),
                Some(instruction) => instruction.display(offset).to_string(),
                None => ".illegal".into(),
            };
            Line { offset, word, text }
        };
        Self { lines: (0..=u32::MAX).step_by(8).zip(code.as_chunks().0).map(line).collect() }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "  {:6x}  {:016x}  {}", line.offset, line.word, line.text))
    }
}
