//! Lists runs of code.

use std::fmt;
use std::ops::Range;

use super::Printer;
use crate::decode::{Decoder, least_length};
use crate::error::Words;
use crate::{Chip, CodeObject, Error, ObjectError, Shader};

/// One instruction of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its address in the code object.
    pub offset: u32,
    /// Its encoding.
    pub words: Vec<u32>,
    /// The instruction as LLVM writes it, or a `.long` directive if it is not valid.
    pub text: String,
    /// The kernel or function that starts here.
    pub label: Option<String>,
}

/// Disassembled code. It displays as one instruction to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The instructions in order.
    pub lines: Vec<Line>,
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            if let Some(label) = &line.label {
                writeln!(f, "{}:", label.escape_debug())?;
            }
            writeln!(f, "  {:6x}  {:26}  {}", line.offset, Words(&line.words).to_string(), line.text)?;
        }
        Ok(())
    }
}

impl Listing {
    /// Lists bare machine code for waves of 32 or 64 lanes. Bytes after the last whole word are left out.
    pub fn of_code(chip: Chip, wave_size: u32, code: &[u8]) -> Self {
        let mut listing = Self::default();
        listing.extend(Decoder { chip, wave_size: if wave_size == 64 { 64 } else { 32 } }, code.as_chunks().0, 0);
        listing
    }

    fn extend(&mut self, decoder: Decoder, mut code: &[[u8; 4]], mut offset: u32) {
        while !code.is_empty() {
            let line = describe(decoder, code, offset);
            (code, offset) = (&code[line.words.len()..], offset.wrapping_add(4 * line.words.len() as u32));
            self.lines.push(line);
        }
    }
}

/// The line for whatever is at the start of `code`.
pub fn describe(decoder: Decoder, code: &[[u8; 4]], offset: u32) -> Line {
    let mut list = Vec::new();
    let inst = decoder.decode_onto(&mut list, code, offset).map(|()| list[0]);
    let length = inst.map_or_else(|_| least_length(code), |inst| inst.length.into());
    let words: Vec<u32> = code.iter().take(length).map(|word| u32::from_le_bytes(*word)).collect();
    let text = match &inst {
        Ok(inst) => Printer { decoder, inst, words: &words, text: String::new(), separator: " " }.print(),
        Err(_) => format!(".long {}", words.iter().map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(", ")),
    };
    Line { offset, words, text, label: None }
}

impl Shader {
    /// Lists its code. Offsets in the second piece count on from the end of the first, as they do in messages.
    pub fn disassemble(&self) -> Listing {
        let (mut listing, mut offset) = (Listing::default(), 0);
        let decoder = Decoder { chip: self.chip, wave_size: if self.wave_size == 64 { 64 } else { 32 } };
        for (code, label) in [(Some(&self.code), self.stage.name()), (self.next.as_ref(), "next")] {
            let (first, words) = (listing.lines.len(), code.map_or(&[][..], |code| code.bytes.as_chunks().0));
            listing.extend(decoder, words, offset);
            listing.lines[first..].iter_mut().take(1).for_each(|line| line.label = Some(label.into()));
            offset += 4 * words.len() as u32;
        }
        listing
    }
}

impl CodeObject {
    /// Lists the kernel or function called `entry`, or else all of them.
    pub fn disassemble(&self, entry: Option<&str>) -> Result<Listing, Error> {
        let mut listing = Listing::default();
        let (code, mut listed) = (&self.image.code, 0);
        let wave_sizes: std::collections::BTreeMap<_, _> =
            self.kernels().iter().map(|kernel| (kernel.entry, kernel.wave_size())).collect();
        for function in self.functions.iter().filter(|function| entry.is_none_or(|name| name == function.name)) {
            // Only kernels state their wave size, and the functions that they call share it.
            let nearest = wave_sizes.range(..=function.offset).next_back().or(wave_sizes.first_key_value());
            let decoder = Decoder { chip: self.chip(), wave_size: nearest.map_or(32, |(_, &size)| size) };
            let Range { start, end } = self.extent(function.offset, function.bytes);
            if code.contains(&start) && start >= listed {
                let (first, words) = (listing.lines.len(), self.image.code_from(start));
                listing.extend(decoder, &words[..words.len().min((end - start) as usize / 4)], start);
                listing.lines[first..].iter_mut().take(1).for_each(|line| line.label = Some(function.name.clone()));
                listed = end;
            }
        }
        match entry {
            Some(name) if listing.lines.is_empty() => Err(ObjectError::NoSuchEntry(name.into()).into()),
            _ => Ok(listing),
        }
    }

    /// The offsets of a function. One with no stated size runs up to the next.
    fn extent(&self, start: u32, bytes: u32) -> Range<u32> {
        let next = self.functions.get(self.functions.partition_point(|function| function.offset <= start));
        start..if bytes > 0 { start.saturating_add(bytes) } else { next.map_or(u32::MAX, |next| next.offset) }
    }
}
