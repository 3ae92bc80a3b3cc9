//! The graphics stages: how their waves start, what their exports mean, and what they do when they end.

mod assembly;
mod colors;
mod companion;
mod hull;
pub mod interpolate;
mod mesh;
mod pixel;
mod vertex;

use shaderlift_ir::{Builder, Op, Stage, Type, Value};

pub use companion::Companion;

use super::registers::STAGE;
use super::{Fill, Source, Wave};
use crate::instruction::{Instruction, bit, field};
use crate::operand::Operand;
use crate::{Cause, Drawing, Register, Shader};

/// The numbers of an export's targets.
mod target {
    pub const DEPTH: u32 = 8;
    pub const NULL: u32 = 9;
    pub const FIRST_POSITION: u32 = 12;
    pub const LAST_POSITION: u32 = 15;
    pub const PRIMITIVE: u32 = 20;
    pub const FIRST_PARAMETER: u32 = 32;
}

/// The words of an export. Those that it leaves out are none.
type Channels = [Value; 4];

fn target_of(export: &Instruction) -> u32 {
    field(export.words[0], 4, 6)
}

/// Words as a vector with four components of a type. Those that are none come from (0, 0, 0, `one`).
fn vector_of(b: &mut Builder, channels: Channels, ty: Type, one: u32) -> Value {
    let mut defaults = [0, 0, 0, one].into_iter();
    let components = channels.map(|word| match (word, defaults.next().unwrap_or(0)) {
        (Value::NONE, bits) => b.constant(ty, bits.into()),
        _ => b.bitcast(ty, word),
    });
    b.vector(&components)
}

/// Fields that are known to fit, each at its first bit in one word.
fn packed<const N: usize>(b: &mut Builder, fields: [(Value, u32); N]) -> Value {
    fields.into_iter().fold(Value::ZERO, |word, (value, low)| {
        let shifted = b.shl_by(value, low);
        b.or(word, shifted)
    })
}

impl<'a> Wave<'a> {
    fn shader(&self) -> &'a Shader {
        let Source::Shader(shader, ..) = self.setup.source else { unreachable!("a kernel is in no graphics stage") };
        shader
    }

    fn state(&self, register: Register) -> u32 {
        self.shader().registers.get(register)
    }

    fn set_vectors<const N: usize>(&mut self, first: u32, values: [Value; N]) {
        for (number, value) in (first..).zip(values) {
            let word = self.bitcast(Type::I32, value);
            self.set_all_lanes(Operand::vector(number), word);
        }
    }

    /// Does what waits for the exit that all paths share.
    pub(super) fn finish_stage(&mut self) {
        match self.setup.source {
            Source::Shader(_, _, Drawing::Mesh(mesh)) => self.finish_mesh(mesh),
            _ if self.header.stage == Stage::Pixel => self.discard_invalid_pixels(),
            _ => {}
        }
    }

    /// Gives the counts of a mesh shader's vertices and primitives. A vertex shader's follow from its draw.
    pub(super) fn allocate_outputs(&mut self) {
        if self.header.stage == Stage::Mesh {
            self.registers.variables.set(STAGE, self.register(Operand::M0));
        }
    }
}

pub fn export(w: &mut Wave) {
    let ([first, second], target) = (w.inst.words, target_of(w.inst));
    let is_compressed = bit(first, 10);
    let channels = std::array::from_fn(|channel| {
        let (source, enables) = if is_compressed { (channel, 3 << (2 * channel)) } else { (channel, 1 << channel) };
        if first & 15 & enables != 0 { w.register(Operand::vector(second >> (8 * source))) } else { Value::NONE }
    });
    let is_for_vertices = matches!(
        target,
        target::FIRST_POSITION..=target::LAST_POSITION | target::PRIMITIVE | target::FIRST_PARAMETER..
    );
    let active = w.exec_bit();
    match w.header.stage {
        Stage::Pixel if target <= target::NULL => {
            if bit(first, 12) {
                w.registers.variables.set(STAGE, active);
            }
            w.export_pixel(target, channels, is_compressed);
        }
        Stage::Vertex | Stage::TessellationEvaluation | Stage::Mesh if target == target::NULL => {}
        Stage::Vertex | Stage::TessellationEvaluation if is_for_vertices && !is_compressed => {
            w.export_vertex(target, channels, Value::ZERO, active);
        }
        Stage::Mesh if is_for_vertices && !is_compressed => w.defer_export(target, channels),
        _ => _ = w.refuse(Cause::WrongStage),
    }
}

/// A stage without groups has one wave in each, which has nothing to wait for.
pub fn barrier(w: &mut Wave) {
    if matches!(w.header.stage, Stage::Compute | Stage::Mesh) {
        w.effect(Op::Barrier);
    }
}
