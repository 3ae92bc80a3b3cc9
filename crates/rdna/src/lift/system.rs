//! Branches, jumps, hardware registers and messages.

use shaderlift_ir::{Op, Type, Value};

use super::registers::CLOCK;
use super::{Source, Wave};
use crate::hardware::{self, Field};
use crate::instruction::Instruction;
use crate::layout::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::operand::Operand;
use crate::table::{Condition, Kind, Meaning, Space};
use crate::{Cause, ShaderStage};

/// Whether the rest of a block, or what follows it, may write something for others to see before it waits again.
pub fn may_publish(code: &[Instruction]) -> bool {
    let decides = |inst: &Instruction| match inst.row.meaning {
        Meaning::Store(_) | Meaning::Atomic(_) | Meaning::Update(_) => (inst.space != Space::Scratch).then_some(true),
        Meaning::WaitForStores | Meaning::End => Some(false),
        _ => (inst.row.name == "s_barrier").then_some(false),
    };
    code.iter().find_map(decides).unwrap_or(true)
}

impl Wave<'_> {
    /// The guest address of the next instruction.
    pub fn next_address(&mut self) -> Value {
        self.b.constant(Type::I64, self.image.address_of(self.inst.end()))
    }

    /// The graph has made the jump already. This checks its guess, and leaves the return address.
    pub(super) fn jump(&mut self, assumed_target: u32) {
        let inst = self.inst;
        // The host vouches for the second piece, so that the module does not depend on where that is.
        if inst.label().is_none() && self.image.next.is_none_or(|(start, _)| start != assumed_target) {
            let target = self.read(inst.sources[0], Kind::B64);
            let is_elsewhere = self.b.ine_with(target, self.image.address_of(assumed_target));
            self.trap(is_elsewhere, inst.offset);
        }
        if inst.destination != Operand::NULL {
            let address = self.next_address();
            self.write(inst.destination, address);
        }
    }

    /// Whether a condition has this truth.
    pub(super) fn condition(&mut self, condition: Condition, truth: bool) -> Value {
        let holds = match condition {
            Condition::Vcc | Condition::Exec => {
                let mask = self.mask(if condition == Condition::Vcc { Operand::VCC } else { Operand::EXEC });
                return self.test_with(if truth { Op::INe } else { Op::IEq }, mask, 0);
            }
            Condition::Scc => self.scc(),
            Condition::FirstHalf => self.begin_halves(),
            Condition::SecondHalf => self.end_half(),
        };
        if truth { holds } else { self.not(holds) }
    }

    /// EXEC's low and high words, and the register in which a loop over halves keeps the one that is not running.
    fn halves_state(&self) -> [Value; 3] {
        [Operand::EXEC, Operand::EXEC_HIGH, self.inst.destination].map(|register| self.register(register))
    }

    fn set_halves_state(&mut self, condition: Value, yes: [Value; 3], no: [Value; 3]) {
        for (slot, register) in [Operand::EXEC, Operand::EXEC_HIGH, self.inst.destination].into_iter().enumerate() {
            let value = self.select(condition, yes[slot], no[slot]);
            self.set_register(register, value);
        }
    }

    fn begin_halves(&mut self) -> Value {
        let [low, high, saved] = self.halves_state();
        let either = self.or(low, high);
        let [has_low, has_any] = [low, either].map(|mask| self.ine(mask, Value::ZERO));
        let saved = self.select(has_any, Value::ZERO, saved);
        self.set_halves_state(has_low, [low, Value::ZERO, high], [low, high, saved]);
        has_any
    }

    fn end_half(&mut self) -> Value {
        let [low, high, saved] = self.halves_state();
        let [ran_high, has_saved] = [high, saved].map(|mask| self.ine(mask, Value::ZERO));
        let (again, restored) = (self.and_not(has_saved, ran_high), self.select(ran_high, saved, low));
        self.set_halves_state(again, [Value::ZERO, saved, low], [restored, high, saved]);
        again
    }
}

/// A clock that moves on each time the wave reads it. Programs can count on nothing more, and runs stay repeatable.
pub fn read_clock(w: &mut Wave) -> Value {
    const TICKS_PER_READ: u32 = 64;
    let reads = w.b.iadd_with(w.registers.variables.get(CLOCK), 1);
    w.registers.variables.set(CLOCK, reads);
    let reads = w.pack(reads, Value::ZERO);
    w.imul_with(reads, TICKS_PER_READ.into())
}

pub fn get_hardware_register(w: &mut Wave, _: [Value; 3]) -> Value {
    let field = Field::from_immediate(w.inst.immediate());
    let whole = match field.register {
        hardware::MODE => w.mode_register(),
        hardware::MEMORY_BASES => w.word(SHARED_APERTURE | PRIVATE_APERTURE >> 16),
        hardware::SHADER_CYCLES => {
            let time = read_clock(w);
            let time = w.low(time);
            w.and_with(time, 0xf_ffff)
        }
        _ => w.refuse(Cause::Privileged),
    };
    let chosen = w.and_with(whole, field.mask().into());
    w.lshr_by(chosen, field.offset)
}

pub fn set_hardware_register(w: &mut Wave) {
    let Some((field, fixed)) = Field::written_by(w.inst) else { return };
    let value = match fixed {
        Some(bits) => w.word(bits),
        None => w.read_word(w.inst.sources[1]),
    };
    match field.register {
        hardware::MODE => w.set_mode(field, value),
        // Each lane has its own scratch memory, wherever the wave's is said to be.
        hardware::FLAT_SCRATCH_LOW | hardware::FLAT_SCRATCH_HIGH => {}
        _ => _ = w.refuse(Cause::Privileged),
    }
}

/// An interrupt only wakes the host. The messages that are left are for legacy geometry shaders and trap handlers.
pub fn send_message(w: &mut Wave) {
    const INTERRUPT: u32 = 1;
    const GEOMETRY_DONE: u32 = 3;
    const ALLOCATE: u32 = 9;
    match w.inst.immediate() {
        INTERRUPT => {}
        GEOMETRY_DONE | ALLOCATE if matches!(w.setup.source, Source::Shader(shader, ..) if shader.stage == ShaderStage::Geometry) => {
            if w.inst.immediate() == ALLOCATE {
                w.allocate_outputs();
            }
        }
        _ => _ = w.refuse(Cause::WrongStage),
    }
}
