//! Splits instruction words into their fields.

use crate::instruction::{Form, Instruction, Modifiers, bit, field};
use crate::operand::Operand;
use crate::table::{Flags, Kind, Meaning, Space};
use crate::{Cause, Chip};

/// The VOP3 numbers of the first VOP2 opcode, the first VOP1 opcode, and the first of neither kind after them.
pub const FIRST_VOP2: u32 = 0x100;
pub const FIRST_VOP1: u32 = 0x180;
pub const AFTER_VOP1: u32 = 0x200;

/// Codes of the first source that stand for a second word.
const DPP8: u32 = 233;
pub const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP16: u32 = 250;

/// What decoding depends on.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    pub chip: Chip,
    pub wave_size: u32,
}

fn operand(word: u32, low: u32, width: u32) -> Operand {
    Operand(field(word, low, width) as u16)
}

/// The space, opcode and length in words, not counting what the operands add.
#[inline]
fn classify([first, second]: [u32; 2]) -> Option<(Space, u32, u8)> {
    let at = |low, width| field(first, low, width);
    Some(match first >> 23 {
        0x000..0x0f8 => (Space::Vector, FIRST_VOP2 + at(25, 6), 1),
        0x0f8..0x0fc => (Space::Vector, at(17, 8), 1),
        0x0fc..0x100 if !bit(first, 16) => (Space::Vector, FIRST_VOP1 + at(9, 7), 1),
        0x100..0x160 => (Space::Sop2, at(23, 7), 1),
        0x160..0x17d => (Space::Sopk, at(23, 5), 1),
        0x17d => (Space::Sop1, at(8, 8), 1),
        0x17e => (Space::Sopc, at(16, 7), 1),
        0x17f => (Space::Sopp, at(16, 7), 1),
        0x190..0x198 => (Space::Interpolation, at(16, 2), 1),
        0x198 => (Space::Packed, at(16, 7), 2),
        0x1a8..0x1b0 => (Space::Vector, at(16, 10), 2),
        0x1b0..0x1b8 => (Space::Share, at(18, 8), 2),
        0x1b8..0x1c0 => (*[Space::Flat, Space::Scratch, Space::Global].get(at(14, 2) as usize)?, at(18, 7), 2),
        0x1c0..0x1c8 => (Space::Buffer, at(18, 8), 2),
        0x1d0..0x1d8 => (Space::TypedBuffer, at(16, 3) | field(second, 21, 1) << 3, 2),
        0x1e0..0x1e8 => (Space::Image, at(18, 7) | at(0, 1) << 7, 2 + at(1, 2) as u8),
        0x1e8..0x1f0 => (Space::Smem, at(18, 8), 2),
        0x1f0..0x1f8 => (Space::Export, 0, 2),
        _ => return None,
    })
}

/// The number of words that the encoding at the start of `code` has at least, whether or not its opcode is known.
pub fn least_length(code: &[[u8; 4]]) -> usize {
    let first = code.first().map_or(0, |word| u32::from_le_bytes(*word));
    classify([first, 0]).map_or(1, |(_, _, length)| length.into())
}

impl Decoder {
    /// Decodes the instruction at the start of `code`, which lies at `offset`.
    ///
    /// It is built in `list`, because copying it just after its fields are written would stall the processor.
    #[inline]
    pub fn decode_onto(self, list: &mut Vec<Instruction>, code: &[[u8; 4]], offset: u32) -> Result<(), Cause> {
        let word = |index: usize| code.get(index).map_or(0, |word| u32::from_le_bytes(*word));
        let words = [word(0), word(1)];
        let (space, opcode, length) = classify(words).ok_or(Cause::UnknownOpcode)?;
        let (row, position) = (space.row(self.chip, opcode).ok_or(Cause::UnknownOpcode)?, list.len());
        list.push(Instruction {
            row,
            offset,
            words,
            literal: 0,
            destination: Operand::NULL,
            carry: Operand::NULL,
            sources: [Operand::NULL; 3],
            base: Operand::NULL,
            scalar_offset: Operand::NULL,
            modifiers: Modifiers::default(),
            space,
            form: Form::Plain,
            length,
        });
        let inst = &mut list[position];
        let valid = match space {
            Space::Sopp => true,
            Space::Sop2 | Space::Sop1 | Space::Sopc => self.scalar(inst),
            Space::Sopk => self.scalar_with_immediate(inst),
            Space::Vector if inst.length == 1 => self.short_vector(inst)?,
            Space::Vector | Space::Packed => self.long_vector(inst)?,
            Space::Smem => self.scalar_memory(inst),
            Space::Share => self.share(inst),
            Space::Flat | Space::Scratch | Space::Global => self.flat(inst),
            Space::Buffer | Space::TypedBuffer => self.buffer(inst),
            Space::Interpolation => {
                let [destination, weight] = [18, 0].map(|low| Operand::vector(words[0] >> low));
                self.assign(inst, destination, [Operand::NULL, weight, Operand::NULL])
            }
            Space::Image | Space::Export => true,
        };
        let has_literal = (0..3).any(|slot| inst.sources[slot] == Operand::LITERAL);
        if has_literal && (space != Space::Sopk || inst.row.has(Flags::LITERAL_SECOND)) {
            inst.literal = word(inst.length.into());
            inst.length += 1;
        }
        if inst.length == 1 {
            inst.words[1] = 0;
        }
        match valid {
            _ if usize::from(inst.length) > code.len() => Err(Cause::EndOfCode),
            true => Ok(()),
            false => Err(Cause::BadOperand),
        }
    }

    /// Keeps those of the operands that the row has, and says whether they are in range.
    #[inline(always)]
    fn assign(self, inst: &mut Instruction, destination: Operand, [first, second, third]: [Operand; 3]) -> bool {
        let row = inst.row;
        let mut valid = true;
        let mut keep = |operand: Operand, kind: Kind| {
            valid &= operand.holds(kind.words(self.wave_size));
            if kind == Kind::Nil { Operand::NULL } else { operand }
        };
        let third = if row.has(Flags::ACCUMULATE) { destination } else { third };
        inst.destination = keep(destination, row.result());
        inst.sources = [keep(first, row.source(0)), keep(second, row.source(1)), keep(third, row.source(2))];
        valid & !(Operand::SCALARS..Operand::V0.0).contains(&inst.destination.0)
    }

    #[inline]
    fn scalar(self, inst: &mut Instruction) -> bool {
        let word = inst.words[0];
        let destination = if inst.space == Space::Sopc { Operand::NULL } else { operand(word, 16, 7) };
        let second = if inst.space == Space::Sop1 { Operand::EXEC } else { operand(word, 8, 8) };
        self.assign(inst, destination, [operand(word, 0, 8), second, Operand::SCC])
    }

    fn scalar_with_immediate(self, inst: &mut Instruction) -> bool {
        let (row, register) = (inst.row, operand(inst.words[0], 16, 7));
        inst.literal = inst.immediate();
        let source = |slot| match row.source(slot) {
            Kind::B32 if !row.has(Flags::LITERAL_SECOND) => register,
            _ => Operand::LITERAL,
        };
        let destination = if row.result() == Kind::Scc { Operand::NULL } else { register };
        self.assign(inst, destination, [source(0), source(1), register])
    }

    #[inline]
    fn short_vector(self, inst: &mut Instruction) -> Result<bool, Cause> {
        let (row, [word, extra]) = (inst.row, inst.words);
        let mut destination = match row.result() {
            Kind::Mask if row.has(Flags::EXEC) => Operand::EXEC,
            Kind::Mask => Operand::VCC,
            _ if row.has(Flags::TO_SCALAR) => operand(word, 17, 8),
            _ => Operand::vector(word >> 17),
        };
        let mut sources = [operand(word, 0, 9), Operand::vector(word >> 9), Operand::VCC];
        if row.has(Flags::CARRY) {
            inst.carry = Operand::VCC;
        }
        if row.has(Flags::PACKED) {
            inst.modifiers.select_high = 7;
        }
        if row.has(Flags::LITERAL_SECOND) {
            sources = [sources[0], Operand::LITERAL, sources[1]];
        } else if row.has(Flags::LITERAL_THIRD) {
            sources[2] = Operand::LITERAL;
        }

        let mut valid = true;
        match field(word, 0, 9) {
            _ if row.result() == Kind::Nil => {
                return if u32::from(row.opcode) == FIRST_VOP2 && word != 0 {
                    Err(Cause::UnknownOpcode)
                } else {
                    Ok(true)
                };
            }
            SDWA => valid = sdwa(inst, &mut destination, &mut sources),
            DPP16 => {
                (inst.form, sources[0]) = (Form::Dpp16, Operand::vector(extra));
                inst.modifiers.negate = (field(extra, 20, 1) | field(extra, 22, 1) << 1) as u8;
                inst.modifiers.absolute = (field(extra, 21, 1) | field(extra, 23, 1) << 1) as u8;
                valid = is_dpp_control(field(extra, 8, 9));
            }
            DPP8 | DPP8_FETCH_INACTIVE => (inst.form, sources[0]) = (Form::Dpp8, Operand::vector(extra)),
            _ => {}
        }
        if inst.form != Form::Plain {
            inst.length = 2;
            valid &= row.kinds.iter().all(|kind| kind.bits() <= 32) && !sources.contains(&Operand::LITERAL);
            valid &= !row.has(Flags::TO_SCALAR | Flags::SWAP);
        }
        valid &= sources[0].is_vector() || !row.has(Flags::SWAP);
        Ok(self.assign(inst, destination, sources) && valid)
    }

    #[inline]
    fn long_vector(self, inst: &mut Instruction) -> Result<bool, Cause> {
        let (row, [first, second]) = (inst.row, inst.words);
        if row.has(Flags::SHORT) {
            return Err(Cause::UnknownOpcode);
        }
        inst.form = Form::Long;
        let modifiers = &mut inst.modifiers;
        (modifiers.negate, modifiers.clamp) = (field(second, 29, 3) as u8, bit(first, 15));
        if row.has(Flags::CARRY) {
            inst.carry = operand(first, 8, 7);
        } else {
            (modifiers.absolute, modifiers.select) = (field(first, 8, 3) as u8, field(first, 11, 4) as u8);
        }
        if inst.space == Space::Packed {
            modifiers.select_high = field(second, 27, 2) as u8 | modifiers.select >> 3 << 2;
            modifiers.select &= 7;
        } else {
            modifiers.scale = field(second, 27, 2) as u8;
        }
        let destination = match row.result() {
            Kind::Mask if row.has(Flags::EXEC) => Operand::EXEC,
            kind if kind == Kind::Mask || row.has(Flags::TO_SCALAR) => operand(first, 0, 8),
            _ => Operand::vector(first),
        };
        let sources = [0, 9, 18].map(|low| operand(second, low, 9));
        let mask_is_scalar = row.source(2) != Kind::Mask || !sources[2].is_vector();
        Ok(self.assign(inst, destination, sources) && mask_is_scalar && inst.carry.holds(self.wave_size / 32))
    }

    /// Assigns the operands of an instruction whose two data operands follow each other.
    fn assign_memory(self, inst: &mut Instruction, destination: Operand, address: Operand, data: Operand) -> bool {
        let row = inst.row;
        let is_atomic = row.source(1) != Kind::Nil;
        let returns = if is_atomic { inst.cache_bits()[0] } else { !inst.loads_to_share() };
        let destination = if returns { destination } else { Operand::NULL };
        let words = [1, 2].map(|slot| row.source(slot).words(self.wave_size));
        let valid = self.assign(inst, destination, [address, data, data.plus(words[0])]);
        inst.sources[0] = address;
        valid && data.holds(words[0] + words[1]) && address.holds(inst.address_words())
    }

    fn scalar_memory(self, inst: &mut Instruction) -> bool {
        let [first, second] = inst.words;
        inst.literal = ((second << 11) as i32 >> 11) as u32;
        inst.scalar_offset = operand(second, 25, 7);
        let (data, base) = (operand(first, 6, 7), Operand(2 * field(first, 0, 6) as u16));
        self.assign_memory(inst, data, base, data)
    }

    fn share(self, inst: &mut Instruction) -> bool {
        let [address, first, second, destination] =
            inst.words[1].to_le_bytes().map(|byte| Operand::vector(byte.into()));
        inst.literal = inst.immediate();
        self.assign(inst, destination, [address, first, second])
    }

    fn flat(self, inst: &mut Instruction) -> bool {
        let [first, second] = inst.words;
        let mut address = Operand::vector(second);
        inst.literal = ((first << 20) as i32 >> 20) as u32;
        match (inst.space, operand(second, 16, 7)) {
            (Space::Flat, _) => inst.literal = field(first, 0, 12),
            (_, Operand::NULL) => {}
            (Space::Scratch, Operand::EXEC_HIGH) => address = Operand::NULL,
            (Space::Scratch, base) => (inst.base, address) = (base, Operand::NULL),
            (_, base) => inst.base = base,
        }
        if inst.row.has(Flags::BY_LANE) {
            address = Operand::NULL;
        }
        let valid = self.assign_memory(inst, Operand::vector(second >> 24), address, Operand::vector(second >> 8));
        valid && inst.base.holds(if inst.space == Space::Global { 2 } else { 1 }) && may_load_to_share(inst)
    }

    fn buffer(self, inst: &mut Instruction) -> bool {
        let [first, second] = inst.words;
        if inst.row.kinds == [Kind::Nil; 4] {
            return true;
        }
        inst.literal = field(first, 0, 12);
        inst.base = Operand(4 * field(second, 16, 5) as u16);
        inst.scalar_offset = operand(second, 24, 8);
        let address = if inst.buffer_addressing() == (false, false) { Operand::NULL } else { Operand::vector(second) };
        let data = Operand::vector(second >> 8);
        let offset_is_valid = inst.scalar_offset.holds(1) && inst.scalar_offset != Operand::LITERAL;
        self.assign_memory(inst, data, address, data)
            && inst.base.holds(4)
            && offset_is_valid
            && may_load_to_share(inst)
    }
}

fn is_dpp_control(control: u32) -> bool {
    match control >> 4 {
        // Shifts and rotations go by at least one lane.
        0x10..=0x12 => control & 15 != 0,
        0x14 => control & 15 < 2,
        kind => matches!(kind, ..0x10 | 0x15 | 0x16),
    }
}

/// Only a load of one word can go to the local data share.
fn may_load_to_share(inst: &Instruction) -> bool {
    let is_load = matches!(inst.row.meaning, Meaning::Load(_) | Meaning::Custom(_));
    !inst.loads_to_share() || (is_load && inst.row.result() == Kind::B32)
}

fn sdwa(inst: &mut Instruction, destination: &mut Operand, sources: &mut [Operand; 3]) -> bool {
    /// The selectors are four bytes, two halves and the whole word.
    const SELECTORS: u32 = 7;
    let [word, extra] = inst.words;
    inst.form = Form::Sdwa;
    sources[0] = if bit(extra, 23) { operand(extra, 0, 8) } else { Operand::vector(extra) };
    if bit(extra, 31) {
        sources[1] = operand(word, 9, 8);
    }
    inst.modifiers.negate = (field(extra, 20, 1) | field(extra, 28, 1) << 1) as u8;
    inst.modifiers.absolute = (field(extra, 21, 1) | field(extra, 29, 1) << 1) as u8;
    let mut valid = field(extra, 16, 3) < SELECTORS && field(extra, 24, 3) < SELECTORS;
    if inst.row.result() != Kind::Mask {
        (inst.modifiers.clamp, inst.modifiers.scale) = (bit(extra, 13), field(extra, 14, 2) as u8);
        valid &= field(extra, 8, 3) < SELECTORS && field(extra, 11, 2) < 3;
    } else if bit(extra, 15) && !inst.row.has(Flags::EXEC) {
        *destination = operand(extra, 8, 7);
    }
    valid && !inst.row.has(Flags::SHORT)
}
