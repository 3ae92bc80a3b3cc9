//! Lists runs of code.

use std::fmt;

use crate::{File, FileError, Instruction, is_scheduling_word};

/// One word of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its byte address in the code.
    pub offset: u32,
    /// Its encoding.
    pub word: u64,
    /// The instruction as `nvdisasm` writes it, `.schedule` for a scheduling word, or `.illegal`.
    pub text: String,
    /// The program that starts here.
    pub label: Option<String>,
}

/// Disassembled code. It displays as one word to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The words in order.
    pub lines: Vec<Line>,
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            if let Some(label) = &line.label {
                writeln!(f, "{}:", label.escape_debug())?;
            }
            writeln!(f, "  {:6x}  {:016x}  {}", line.offset, line.word, line.text)?;
        }
        Ok(())
    }
}

impl Listing {
    /// Lists bare machine code, which starts with a scheduling word. Bytes after the last whole word are left out.
    pub fn of_code(code: &[u8]) -> Self {
        Self { lines: describe(code.as_chunks().0, 0).collect() }
    }
}

fn describe(code: &[[u8; 8]], address: u32) -> impl Iterator<Item = Line> {
    (address..=u32::MAX).step_by(8).zip(code).map(|(offset, bytes)| {
        let word = u64::from_le_bytes(*bytes);
        let text = match Instruction::decode(word) {
            _ if is_scheduling_word(offset) => ".schedule".into(),
            Some(instruction) => instruction.display(offset).to_string(),
            None => ".illegal".into(),
        };
        Line { offset, word, text, label: None }
    })
}

impl File<'_> {
    /// Lists the programs called `entry`, or else all of them, without the zeros that pad their ends.
    pub fn disassemble(&self, entry: Option<&str>) -> Result<Listing, FileError> {
        if let Some(name) = entry.filter(|&name| self.programs.iter().all(|program| program.name != name)) {
            let known = self.programs.iter().map(|program| program.name.to_string()).collect();
            return Err(FileError::NoSuchEntry { name: name.into(), known });
        }
        let mut lines = Vec::new();
        for program in self.programs.iter().filter(|program| entry.is_none_or(|name| name == program.name)) {
            let (first, words) = (lines.len(), program.code.as_chunks().0);
            let length = words.iter().rposition(|word| *word != [0; 8]).map_or(0, |last| last + 1);
            lines.extend(describe(&words[..length], program.address));
            lines[first..].iter_mut().take(1).for_each(|line| line.label = Some(program.name.to_string()));
        }
        Ok(Listing { lines })
    }
}
