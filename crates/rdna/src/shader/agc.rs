//! Shader files of the PS5's graphics library, AGC.
//!
//! An ELF file holds the header and the code in a section each, and its pointers count from their own fields. A bare
//! file, as OpenAGC writes them, starts with the header, and its pointers count from there.

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

use super::{Code, Register, Registers, Shader, ShaderStage};
use crate::instruction::{bit, field};
use crate::layout::IMAGE_ADDRESS;
use crate::{AgcError, Chip, Error};

const MAGIC: &[u8] = b"1234";
const VERSION: u32 = 0x18;

/// The offsets of the header's fields.
mod at {
    pub const VERSION: usize = 0x04;
    pub const USER_DATA: usize = 0x08;
    pub const CODE: usize = 0x10;
    pub const CONTEXT_REGISTERS: usize = 0x18;
    pub const SHADER_REGISTERS: usize = 0x20;
    pub const SPECIALS: usize = 0x28;
    pub const INPUTS: usize = 0x30;
    pub const OUTPUTS: usize = 0x38;
    pub const CODE_BYTES: usize = 0x44;
    pub const INPUT_COUNT: usize = 0x50;
    pub const SCRATCH_WORDS: usize = 0x54;
    pub const KIND: usize = 0x5a;
    pub const CONTEXT_COUNT: usize = 0x5b;
    pub const SHADER_COUNT: usize = 0x5c;
    pub const END: usize = 0x60;
}

/// How much of a shader a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// All of it, perhaps but for a fetch shader.
    Whole,
    /// The half of a merged stage at which waves start.
    Front,
    /// The half that they jump to.
    Back,
    /// Code that a vertex shader calls for its inputs.
    Fetch,
}

/// An AGC shader file, or two that have been joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgcFile {
    /// How much of its shader it holds.
    pub part: Part,
    /// The shader, with the registers that the file sets. A host adds those of the draw, and the code's addresses.
    ///
    /// A part alone is good only for looking at: a front half traps where it would jump, and a back half starts
    /// as if its front had done nothing.
    pub shader: Shader,
}

/// A header, and the rule for its pointers.
#[derive(Clone, Copy)]
struct Header<'a> {
    bytes: &'a [u8],
    is_bare: bool,
}

impl<'a> Header<'a> {
    fn slice(self, part: &'static str, start: u64, length: u64) -> Result<&'a [u8], AgcError> {
        let range =
            usize::try_from(start).ok().zip(start.checked_add(length).and_then(|end| usize::try_from(end).ok()));
        range.and_then(|(start, end)| self.bytes.get(start..end)).ok_or(AgcError::Outside { part, start, length })
    }

    fn number(self, offset: usize, bytes: usize) -> u64 {
        self.bytes[offset..][..bytes].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn pointer(self, offset: usize) -> Option<u64> {
        let stored = Some(self.number(offset, 8)).filter(|&stored| stored != 0)?;
        Some(stored.wrapping_add(if self.is_bare { 0 } else { offset as u64 }))
    }

    /// The words that the pointer at an offset leads to; none for a null pointer.
    fn words(self, part: &'static str, offset: usize, count: u64) -> Result<Vec<u32>, AgcError> {
        let bytes = self.pointer(offset).map_or(Ok(&[][..]), |start| self.slice(part, start, 4 * count))?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// Older bare files do not count their context registers, which then reach to whatever comes next.
    fn context_count(self) -> u64 {
        let (stated, start) = (self.number(at::CONTEXT_COUNT, 1), self.pointer(at::CONTEXT_REGISTERS).unwrap_or(0));
        let others = [at::USER_DATA, at::CODE, at::SHADER_REGISTERS, at::SPECIALS, at::INPUTS, at::OUTPUTS];
        let room = others.into_iter().filter_map(|offset| self.pointer(offset)?.checked_sub(start)).min();
        if stated == 0 && self.is_bare { room.unwrap_or(0).min(8 * u64::from(u8::MAX)) / 8 } else { stated }
    }

    fn registers(self) -> Result<Vec<(Register, u32)>, AgcError> {
        let lists = [
            (0xb000, self.words("shader registers", at::SHADER_REGISTERS, 2 * self.number(at::SHADER_COUNT, 1))?),
            (0x28000, self.words("context registers", at::CONTEXT_REGISTERS, 2 * self.context_count())?),
        ];
        let pairs = lists.iter().flat_map(|(base, words)| words.as_chunks().0.iter().map(move |&pair| (base, pair)));
        Ok(pairs
            .map(|(base, [offset, value])| (Register(offset.saturating_mul(4).saturating_add(*base)), value))
            .collect())
    }
}

/// The contents of the header's section and the code's, if an ELF file has a header.
fn sections(bytes: &[u8]) -> Option<[&[u8]; 2]> {
    let table = FileHeader64::<LE>::parse(bytes).ok()?.sections(LE, bytes).ok()?;
    let contents = |name: &str| {
        table.section_by_name(LE, name.as_bytes()).map(|(_, found)| found.data(LE, bytes).unwrap_or_default())
    };
    Some([contents(".shader_header")?, contents(".shader_text").unwrap_or_default()])
}

/// Attribute n comes from parameter n until the host links the stages, and is shaded as its semantic asks.
fn set_attributes(registers: &mut Registers, semantics: &[u32]) {
    for attribute in 0..shaderlift_ir::LOCATIONS {
        let semantic = semantics.get(attribute as usize).copied().unwrap_or(0);
        let (is_flat, is_custom) = (u32::from(bit(semantic, 22)), u32::from(bit(semantic, 24)));
        let register = Register::spi_ps_input_cntl(attribute);
        if !registers.has(register) {
            registers.set(register, attribute | is_custom << 5 | (is_flat | is_custom) << 10);
        }
    }
}

impl AgcFile {
    /// Whether `bytes` is meant to be such a file.
    pub fn is_agc_file(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC) && bytes.get(5..8) == Some(&[0; 3]) || sections(bytes).is_some()
    }

    /// Reads a file of either form.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::read(bytes)?)
    }

    fn read(file: &[u8]) -> Result<Self, AgcError> {
        let elf = sections(file);
        let header = Header { bytes: elf.map_or(file, |[header, _]| header), is_bare: elf.is_none() };
        if !header.slice("header", 0, at::END as u64)?.starts_with(MAGIC) {
            return Err(AgcError::Magic);
        }
        match header.number(at::VERSION, 4) as u32 {
            VERSION => {}
            other => return Err(AgcError::Version(other)),
        }
        let stated_bytes = header.number(at::CODE_BYTES, 4);
        let (text, start) = match elf {
            Some([_, text]) => (Header { bytes: text, ..header }, 0),
            None => (header, header.pointer(at::CODE).unwrap_or(file.len() as u64)),
        };
        let rest = (text.bytes.len() as u64).saturating_sub(start);
        let code = text.slice("code", start, if stated_bytes == 0 { rest } else { stated_bytes })?;

        let mut listed = header.registers()?;
        let (stage, part) = Self::kind(header.number(at::KIND, 1) as u8, &mut listed)?;
        let mut registers: Registers = listed.into_iter().collect();
        let specials = header.words("special registers", at::SPECIALS, 10)?;
        let (stages, dispatch) = (specials.get(3).copied(), specials.get(4).copied());
        if let (ShaderStage::Geometry | ShaderStage::Hull, &[_, _, _, stages, .., primitive]) = (stage, &specials[..]) {
            registers.set(Register::VGT_SHADER_STAGES_EN, stages);
            registers.set(Register::VGT_GS_OUT_PRIM_TYPE, primitive);
        }
        let is_narrow = match stage {
            ShaderStage::Compute => dispatch.is_none_or(|dispatch| bit(dispatch, 15)),
            ShaderStage::Pixel => bit(registers.get(Register::SPI_PS_IN_CONTROL), 15),
            ShaderStage::Hull => bit(stages.unwrap_or(0), 21),
            ShaderStage::Geometry => bit(stages.unwrap_or(0), 22),
            ShaderStage::Vertex => bit(stages.unwrap_or(0), 23),
        };
        if stage == ShaderStage::Pixel {
            set_attributes(&mut registers, &header.words("inputs", at::INPUTS, header.number(at::INPUT_COUNT, 4))?);
        }
        let mut shader = Shader {
            chip: Chip::Gfx1013,
            stage,
            wave_size: if is_narrow { 32 } else { 64 },
            code: Code { address: IMAGE_ADDRESS, bytes: code.to_vec() },
            next: None,
            scratch_bytes: 4 * header.number(at::SCRATCH_WORDS, 2) as u32,
            registers,
        };
        if part == Part::Front {
            Self::stand_in_for_the_back(&mut shader);
        }
        Ok(Self { part, shader })
    }

    /// OpenAGC's first files give a legacy vertex shader the kind of a hull shader, and the registers of the ES stage.
    fn kind(number: u8, registers: &mut [(Register, u32)]) -> Result<(ShaderStage, Part), AgcError> {
        const ES_RESOURCES: [u32; 2] = [0xb328, 0xb32c];
        let is_legacy = |(register, _): &(Register, u32)| ES_RESOURCES.contains(&register.0);
        Ok(match number {
            0 => (ShaderStage::Compute, Part::Whole),
            1 => (ShaderStage::Pixel, Part::Whole),
            2 => (ShaderStage::Geometry, Part::Whole),
            3 if registers.iter().any(is_legacy) => {
                for (register, _) in registers.iter_mut().filter(|entry| is_legacy(entry)) {
                    register.0 = register.0 - ES_RESOURCES[0] + Register::SPI_SHADER_PGM_RSRC1_VS.0;
                }
                (ShaderStage::Vertex, Part::Whole)
            }
            3 => (ShaderStage::Hull, Part::Whole),
            4 => (ShaderStage::Geometry, Part::Front),
            5 => (ShaderStage::Hull, Part::Front),
            6 => (ShaderStage::Geometry, Part::Back),
            7 => (ShaderStage::Hull, Part::Back),
            8 => (ShaderStage::Geometry, Part::Fetch),
            other => return Err(AgcError::Kind(other)),
        })
    }

    fn stand_in_for_the_back(front: &mut Shader) {
        const TRAP: u32 = 0xbf92_0002;
        const ONE_TRIANGLE: u32 = 1 | 3 << 8 | 3 << 14;
        front.next = Some(Code { address: after(&front.code), bytes: TRAP.to_le_bytes().to_vec() });
        if !front.registers.has(Register::VGT_LS_HS_CONFIG) {
            front.registers.set(Register::VGT_LS_HS_CONFIG, ONE_TRIANGLE);
        }
    }

    /// Whether `next` could be the back half of this front half, or the fetch shader of this shader.
    pub fn can_join(&self, next: &Self) -> bool {
        let (first, second) = (&self.shader, &next.shader);
        match (self.part, next.part) {
            (Part::Front, Part::Back) => (first.stage, first.wave_size) == (second.stage, second.wave_size),
            (Part::Whole, Part::Fetch) => {
                first.next.is_none() && !matches!(first.stage, ShaderStage::Compute | ShaderStage::Pixel)
            }
            _ => false,
        }
    }

    /// Makes one shader of a front half and its back half, or of a shader and its fetch shader.
    pub fn join(&self, next: &Self) -> Result<Self, Error> {
        if !self.can_join(next) {
            return Err(AgcError::Unrelated.into());
        }
        let (first, second) = (&self.shader, &next.shader);
        let mut shader =
            if next.part == Part::Back { Shader { code: first.code.clone(), ..second.clone() } } else { first.clone() };
        shader.next = Some(Code { address: after(&first.code), bytes: second.code.bytes.clone() });
        shader.scratch_bytes = first.scratch_bytes.max(second.scratch_bytes);
        if next.part == Part::Back {
            // Waves start in the front's modes and with its user data, and need room for what either half uses.
            let shared = if first.stage == ShaderStage::Hull { (18, 9) } else { (19, 8) };
            let (wanted, others) = (first.resources(), second.resources());
            for (position, (low, width)) in [(0, 6), shared].into_iter().enumerate() {
                let more = field(others[position], low, width).saturating_sub(field(wanted[position], low, width));
                shader.registers.set(first.resource_registers()[position], wanted[position] + (more << low));
            }
        }
        Ok(Self { part: Part::Whole, shader })
    }
}

/// Where the next piece of code may start.
fn after(code: &Code) -> u64 {
    code.address.wrapping_add((code.bytes.len() as u64).next_multiple_of(256))
}
