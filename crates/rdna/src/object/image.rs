//! The bytes of a code object as they lie in guest memory.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, ProgramHeader64, Rela64};
use object::read::elf::{ProgramHeader, Sym};

use super::{Symbols, check_length, check_size};
use crate::layout::{IMAGE_ADDRESS, MAX_IMAGE_BYTES};
use crate::{ObjectError, Shader};

const R_AMDGPU_NONE: u32 = 0;
const R_AMDGPU_ABS32_LO: u32 = 1;
const R_AMDGPU_ABS32_HI: u32 = 2;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;
const R_AMDGPU_RELATIVE64: u32 = 13;

/// A code object's segments, loaded at [`IMAGE_ADDRESS`], or a shader's pieces of code one after the other.
#[derive(Clone, Debug, Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// The guest address of the first byte.
    pub address: u64,
    /// The offset and guest address of a shader's second piece.
    pub next: Option<(u32, u64)>,
    /// The offsets of its instructions.
    pub code: Range<u32>,
    /// The offsets of the data that kernels may write.
    pub writable: Range<u32>,
}

fn include(range: &mut Range<u32>, more: Range<u32>) {
    *range = if range.start == range.end { more } else { range.start.min(more.start)..range.end.max(more.end) };
}

impl Image {
    pub(super) fn load(file: &[u8], segments: &[ProgramHeader64<LE>]) -> Result<Self, ObjectError> {
        let of_type = |kind| segments.iter().filter(move |segment| segment.p_type(LE) == kind);
        // Only the loader writes the segment that holds the table of addresses.
        let relocated = of_type(elf::PT_GNU_RELRO).next().map(|segment| (segment.p_vaddr(LE), segment.p_memsz(LE)));
        let mut image = Self { address: IMAGE_ADDRESS, ..Self::default() };
        for segment in of_type(elf::PT_LOAD) {
            let (offset, stored) = segment.file_range(LE);
            check_length(file, "segment", offset, stored)?;
            let (start, size) = (segment.p_vaddr(LE), segment.p_memsz(LE).max(stored));
            let end = check_size("loaded code object", start.saturating_add(size), MAX_IMAGE_BYTES)?;
            if start < image.bytes.len() as u64 {
                return Err(ObjectError::Malformed(format!("the segment at {start:#x} overlaps an earlier one")));
            }
            image.bytes.resize(end as usize, 0);
            image.bytes[start as usize..][..stored as usize]
                .copy_from_slice(&file[offset as usize..][..stored as usize]);

            if segment.p_flags(LE) & elf::PF_X != 0 {
                include(&mut image.code, (start as u32).next_multiple_of(4).min(end & !3)..end & !3);
            }
            if segment.p_flags(LE) & elf::PF_W != 0 && relocated.is_none_or(|(at, bytes)| at != start || bytes < size) {
                include(&mut image.writable, start as u32..end);
            }
        }
        Ok(image)
    }

    /// Takes the code of a shader, reusing the buffer.
    pub fn load_shader(&mut self, shader: &Shader) {
        let whole_words = |bytes: &'_ [u8]| bytes.len() & !3;
        self.bytes.clear();
        self.bytes.extend_from_slice(&shader.code.bytes[..whole_words(&shader.code.bytes)]);
        self.next = shader.next.as_ref().map(|next| (self.bytes.len() as u32, next.address));
        self.bytes.extend_from_slice(shader.next.as_ref().map_or(&[], |next| &next.bytes[..whole_words(&next.bytes)]));
        (self.address, self.code) = (shader.code.address, 0..self.bytes.len() as u32);
    }

    /// The guest address of an offset.
    pub fn address_of(&self, offset: u32) -> u64 {
        let (start, address) = self.next.filter(|next| offset >= next.0).unwrap_or((0, self.address));
        address.wrapping_add((offset - start).into())
    }

    /// The offset of a guest address, which may lie outside the image.
    pub fn offset_of(&self, address: u64) -> u64 {
        let in_first = address.wrapping_sub(self.address);
        match self.next {
            Some((start, next)) if in_first >= start.into() => {
                address.checked_sub(next).map_or(u64::MAX, |offset| offset.saturating_add(start.into()))
            }
            _ => in_first,
        }
    }

    pub(super) fn relocate(&mut self, relocations: &[Rela64<LE>], symbols: &Symbols) -> Result<(), ObjectError> {
        for relocation in relocations {
            let mut value = IMAGE_ADDRESS.wrapping_add_signed(relocation.r_addend.get(LE));
            if let index @ 1.. = relocation.r_sym(LE, false) {
                let symbol = symbols.symbol(object::SymbolIndex(index as usize))?;
                if symbol.is_undefined(LE) {
                    let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?);
                    return Err(ObjectError::Undefined(name.into_owned()));
                }
                value = value.wrapping_add(symbol.st_value(LE));
            }
            let (offset, value) = (relocation.r_offset.get(LE), value.to_le_bytes());
            let malformed = |what| ObjectError::Malformed(format!("the relocation at {offset:#x} {what}"));
            let value = match relocation.r_type(LE, false) {
                R_AMDGPU_NONE => continue,
                R_AMDGPU_ABS64 | R_AMDGPU_RELATIVE64 => &value[..],
                R_AMDGPU_ABS32 | R_AMDGPU_ABS32_LO => &value[..4],
                R_AMDGPU_ABS32_HI => &value[4..],
                _ => return Err(malformed("has an unknown type")),
            };
            let place = usize::try_from(offset).ok().and_then(|at| self.bytes.get_mut(at..)?.get_mut(..value.len()));
            place.ok_or_else(|| malformed("is outside the segments"))?.copy_from_slice(value);
        }
        Ok(())
    }

    /// The `N` bytes at an offset.
    pub fn read<const N: usize>(&self, offset: u64) -> Option<&[u8; N]> {
        self.bytes.get(usize::try_from(offset).ok()?..)?.first_chunk()
    }

    /// The word at a guest address, if it is in the image and no kernel can change it.
    pub fn constant_word(&self, address: u64) -> Option<u32> {
        let offset = self.offset_of(address);
        let word = u32::from_le_bytes(*self.read(offset)?);
        (offset + 4 <= self.writable.start.into() || offset >= self.writable.end.into()).then_some(word)
    }

    /// The instruction words from an offset to the end of the code.
    pub fn code_from(&self, offset: u32) -> &[[u8; 4]] {
        self.bytes.get(offset as usize..self.code.end as usize).unwrap_or_default().as_chunks().0
    }
}
