//! `v_interp_*`. The hardware holds P0, P10 and P20: a vertex's value, and the steps from it to the other two.

use shaderlift_ir::{FloatMode, Input, Interpolation, LOCATIONS, Op, Stage, Type, Value};

use super::Wave;
use crate::instruction::{bit, field};
use crate::table::{Kind, Space};
use crate::{Cause, Register};

/// Where one component of an attribute comes from, as its `SPI_PS_INPUT_CNTL` says.
#[derive(Clone, Copy)]
enum Source {
    /// It is the same all over the pixel.
    Uniform(Value),
    /// The steps are differences between the vertices' values in this slot.
    Blended(u32),
    /// The "steps" are the other vertices' values themselves.
    Passed(u32),
}

impl Wave<'_> {
    /// The source of the instruction's attribute. With `half`, a uniform value is that `f16` of it, widened.
    fn attribute(&mut self, half: Option<bool>) -> Source {
        const NO_PARAMETER: u32 = 0x20;
        let [first, second] = self.inst.words;
        let (number, channel) = match self.inst.space {
            Space::Interpolation => (field(first, 10, 6), field(first, 8, 2)),
            _ => (field(second, 0, 6), field(second, 6, 2)),
        };
        if self.header.stage != Stage::Pixel || number >= LOCATIONS {
            self.refuse(if number >= LOCATIONS { Cause::BadOperand } else { Cause::WrongStage });
            return Source::Uniform(self.zero(Type::F32));
        }
        let control = self.state(Register::spi_ps_input_cntl(number));
        let (slot, is_flat) = (4 * field(control, 0, 5) + channel, bit(control, 10));
        let (is_sprite, is_default, default) = match half {
            Some(true) => (bit(control, 23), bit(control, 20), field(control, 21, 2)),
            _ => (bit(control, 17), control & NO_PARAMETER != 0 && !is_flat, field(control, 8, 2)),
        };
        Source::Uniform(match (is_flat, control & NO_PARAMETER != 0) {
            _ if is_sprite => self.sprite_coordinate(channel),
            _ if is_default => self.one_or_zero(bit(default, u32::from(channel < 3))),
            (true, true) => return Source::Passed(slot),
            (true, false) => self.vertex_value(slot, Interpolation::Flat, half),
            (false, _) => return Source::Blended(slot),
        })
    }

    fn one_or_zero(&mut self, is_one: bool) -> Value {
        self.constant(Type::F32, f32::from(u8::from(is_one)).to_bits().into())
    }

    /// `SPI_INTERP_CONTROL_0` picks each component. Without it they are s, t, 0 and 1.
    fn sprite_coordinate(&mut self, channel: u32) -> Value {
        const USUAL: [u32; 4] = [2, 3, 0, 1];
        let control = self.state(Register::SPI_INTERP_CONTROL_0);
        match if bit(control, 1) { field(control, 2 + 3 * channel, 3) } else { USUAL[channel as usize] } {
            2 => self.input(Input::PointX),
            3 if bit(control, 14) => {
                let operands = [self.one_or_zero(true), self.input(Input::PointY)];
                self.float(Op::FSub, FloatMode::NATIVE, operands)
            }
            3 => self.input(Input::PointY),
            choice => self.one_or_zero(choice == 1),
        }
    }

    fn vertex_value(&mut self, slot: u32, vertex: Interpolation, half: Option<bool>) -> Value {
        let value = self.varying(slot, vertex);
        let Some(is_high) = half else { return value };
        let word = self.bitcast(Type::I32, value);
        self.widened_half(word, is_high)
    }

    /// P0, P10 or P20, by the number of its vertex.
    fn parameter(&mut self, source: Source, vertex: usize, half: Option<bool>) -> Value {
        match source {
            Source::Uniform(value) if vertex == 0 => value,
            Source::Uniform(_) => self.zero(Type::F32),
            Source::Blended(slot) if vertex == 0 => self.vertex_value(slot, Interpolation::Flat, half),
            Source::Blended(slot) => {
                let ends = [vertex, 0].map(|vertex| self.vertex_value(slot, Interpolation::VERTICES[vertex], half));
                self.float(Op::FSub, FloatMode::NATIVE, ends)
            }
            Source::Passed(slot) => self.vertex_value(slot, Interpolation::VERTICES[vertex], half),
        }
    }

    /// `base`, and the instruction's weight of the step to a vertex.
    fn step(&mut self, source: Source, vertex: usize, half: Option<bool>, base: Value) -> Value {
        if let Source::Uniform(_) = source {
            return base;
        }
        let (weight, step) = (self.source(1, false), self.parameter(source, vertex, half));
        self.float(Op::Fma, FloatMode::NATIVE, [weight, step, base])
    }

    fn write_interpolated(&mut self, value: Value) {
        let kind = self.inst.row.result();
        let result = self.in_float_mode(&|w| {
            let value = match kind {
                Kind::F16 => w.b.float_convert(Op::FConvert, w.float_mode, Type::F16, value),
                _ => value,
            };
            w.modify_output(value)
        });
        self.write_result(kind, result);
    }

    fn chosen_half(&self) -> Option<bool> {
        Some(bit(self.inst.words[1], 8))
    }
}

pub fn first_step(w: &mut Wave) {
    let value = match w.attribute(None) {
        Source::Blended(slot) => {
            let weights = [w.source(1, false), w.zero(Type::F32)];
            w.interpolate(weights, slot)
        }
        source => {
            let base = w.parameter(source, 0, None);
            w.step(source, 1, None, base)
        }
    };
    w.write_interpolated(value);
}

/// Completes the `interpolate` that the first step began, so that hosts see the whole.
pub fn second_step(w: &mut Wave) {
    let (source, base) = (w.attribute(None), w.read(w.inst.destination, Kind::F32));
    let begun = w.b.inst(base);
    let value = match source {
        Source::Blended(slot)
            if begun.op == Op::Interpolate && begun.immediate() == slot && w.bits(begun.arg(1)) == Some(0) =>
        {
            let weights = [begun.arg(0), w.source(1, false)];
            w.interpolate(weights, slot)
        }
        _ => w.step(source, 2, None, base),
    };
    w.write_interpolated(value);
}

pub fn move_parameter(w: &mut Wave) {
    let [first, second] = w.inst.words;
    let chosen = if w.inst.space == Space::Interpolation { field(first, 0, 8) } else { field(second, 9, 9) };
    if chosen > 2 {
        w.refuse(Cause::BadOperand);
    }
    let source = w.attribute(None);
    let value = w.parameter(source, (chosen as usize + 1) % 3, None);
    w.write_interpolated(value);
}

/// `v_interp_p1ll_f16`, and `v_interp_p1lv_f16`, whose P0 comes from a register.
pub fn first_half_step(w: &mut Wave) {
    let half = w.chosen_half();
    let source = w.attribute(half);
    let base = if w.inst.row.source(2) == Kind::Nil {
        w.parameter(source, 0, half)
    } else {
        let word = w.read_word(w.inst.sources[2]);
        w.widened_half(word, half == Some(true))
    };
    let value = w.step(source, 1, half, base);
    w.write_interpolated(value);
}

pub fn second_half_step(w: &mut Wave) {
    let half = w.chosen_half();
    let (source, base) = (w.attribute(half), w.source(2, false));
    let value = w.step(source, 2, half, base);
    w.write_interpolated(value);
}
