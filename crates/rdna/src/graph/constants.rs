//! Follows code addresses through scalar registers, to find where indirect jumps go.
//!
//! It looks at one path to each instruction, so its answers are guesses, which the lifted code checks.

use crate::instruction::Instruction;
use crate::object::Image;
use crate::operand::Operand;
use crate::table::{Flags, Kind, Meaning, Space};

/// The registers and SCC are numbered as operands, and the lanes of vector registers come after them.
const FIRST_LANE: usize = Operand::V0.0 as usize;
const PLACES: usize = FIRST_LANE + 256 * 64;

/// A state that the tracker can go back to.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize);

#[derive(Default)]
pub struct Tracker {
    known: Vec<Option<u32>>,
    journal: Vec<(usize, Option<u32>)>,
}

/// The register and lane that a `v_writelane` with a constant lane writes.
pub fn spill_slot(inst: &Instruction, wave_size: u32) -> Option<(Operand, u32)> {
    let lane = if inst.row.name == "v_writelane_b32" { inst.constant(1)? } else { return None };
    Some((inst.destination, lane as u32 % wave_size))
}

fn lane_place(register: Operand, lane: u32) -> usize {
    FIRST_LANE + 64 * register.number() + lane as usize
}

impl Tracker {
    pub fn mark(&self) -> Mark {
        Mark(self.journal.len())
    }

    pub fn rewind(&mut self, mark: Mark) {
        for (place, before) in self.journal.drain(mark.0..).rev() {
            self.known[place] = before;
        }
    }

    pub fn pair(&self, first: Operand) -> Option<u64> {
        Some(u64::from(self.get(first)?) | u64::from(self.get(first.plus(1))?) << 32)
    }

    fn get(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::NULL => Some(0),
            _ if operand.is_vector() => None,
            _ => *self.known.get(usize::from(operand.0))?,
        }
    }

    fn set(&mut self, place: usize, value: Option<u32>) {
        if self.known[place] != value {
            self.journal.push((place, std::mem::replace(&mut self.known[place], value)));
        }
    }

    fn source(&self, inst: &Instruction, slot: usize) -> Option<u64> {
        let operand = inst.sources[slot];
        match (inst.constant(slot), inst.row.source(slot)) {
            (Some(bits), Kind::B64) => Some(bits),
            (Some(bits), Kind::B32) => Some(bits & 0xffff_ffff),
            (None, Kind::B64) => self.pair(operand),
            (None, Kind::B32 | Kind::Scc | Kind::Nil) => self.get(operand).map(u64::from),
            _ => None,
        }
    }

    pub fn step(&mut self, inst: &Instruction, image: &Image, wave_size: u32) {
        self.known.resize(PLACES, None);
        if let Some((register, lane)) = spill_slot(inst, wave_size) {
            return self.set(lane_place(register, lane), self.source(inst, 0).map(|bits| bits as u32));
        }
        let result = if inst.destination.is_scalar() { self.result(inst, image, wave_size) } else { None };
        for (first, count) in inst.written(wave_size).into_iter().filter(|(first, _)| first.is_scalar()) {
            for word in 0..count {
                let known = result.filter(|_| first == inst.destination && word < 2);
                self.set(usize::from(first.plus(word).0), known.map(|bits| (bits >> (32 * word)) as u32));
            }
        }
        if inst.row.has(Flags::SCC | Flags::NONZERO) || inst.row.result() == Kind::Scc {
            self.set(usize::from(Operand::SCC.0), result.map(|bits| (bits >> 32) as u32 & 1));
        }
    }

    /// The result, with the carry above it, of the instructions that compilers make addresses with.
    fn result(&self, inst: &Instruction, image: &Image, wave_size: u32) -> Option<u64> {
        let source = |slot| self.source(inst, slot);
        match (inst.row.meaning, inst.row.name) {
            (Meaning::Move, _) => source(0),
            (Meaning::Jump, _) | (_, "s_getpc_b64") => Some(image.address_of(inst.end())),
            (_, "s_add_u32" | "s_addc_u32") => Some(source(0)? + source(1)? + source(2)?),
            (_, "s_sub_u32" | "s_subb_u32") => Some(source(0)?.wrapping_sub(source(1)? + source(2)?)),
            (_, "v_readlane_b32") => {
                self.known[lane_place(inst.sources[0], source(1)? as u32 % wave_size)].map(u64::from)
            }
            (Meaning::Load(Kind::B64), _) if inst.space == Space::Smem => {
                let offset = i64::from(self.get(inst.scalar_offset)?) + i64::from(inst.literal as i32);
                let address = source(0)?.checked_add_signed(offset)?;
                Some(u64::from(image.constant_word(address)?) | u64::from(image.constant_word(address + 4)?) << 32)
            }
            _ => None,
        }
    }
}
