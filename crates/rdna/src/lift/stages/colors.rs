//! What a pixel shader's exports write.

use shaderlift_ir::{FloatMode, Op, OutputKind, Type, Value};

use super::{Channels, Wave, target, vector_of};
use crate::instruction::{bit, field};
use crate::lift::operands::extract;
use crate::{Cause, Register};

/// The values of `SPI_SHADER_COL_FORMAT` and `SPI_SHADER_Z_FORMAT`.
mod format {
    pub const ZERO: u32 = 0;
    pub const R: u32 = 1;
    pub const GR: u32 = 2;
    pub const AR: u32 = 3;
    pub const FP16: u32 = 4;
    pub const UNORM16: u32 = 5;
    pub const SNORM16: u32 = 6;
    pub const UINT16: u32 = 7;
    pub const SINT16: u32 = 8;
    pub const ABGR: u32 = 9;
}

impl Wave<'_> {
    pub(super) fn export_pixel(&mut self, target: u32, words: Channels, is_compressed: bool) {
        let format = match target {
            target::NULL => format::ZERO,
            target::DEPTH => field(self.state(Register::SPI_SHADER_Z_FORMAT), 0, 4),
            _ => field(self.state(Register::SPI_SHADER_COL_FORMAT), 4 * target, 4),
        };
        if format == format::ZERO || words == [Value::NONE; 4] {
            return;
        }
        let [first, second, ..] = words;
        let channels = match (format, is_compressed) {
            (format::R, false) => [first, Value::NONE, Value::NONE, Value::NONE],
            (format::GR, false) => [first, second, Value::NONE, Value::NONE],
            (format::AR, false) => [first, Value::NONE, Value::NONE, second],
            (format::ABGR, false) => words,
            (format::FP16..=format::SINT16, true) => {
                std::array::from_fn(|channel| self.unpacked(format, words[channel / 2], channel % 2 == 1))
            }
            _ => [self.refuse(Cause::State("the export's format does not agree with its `compr` bit")); 4],
        };
        if target == target::DEPTH { self.export_depth(channels) } else { self.export_color(target, format, channels) }
    }

    /// Half of a word as an `f32`, which holds every `f16` as a normal number.
    pub(super) fn widened_half(&mut self, word: Value, is_high: bool) -> Value {
        let bits = self.lshr_by(word, 16 * u32::from(is_high));
        let half = self.convert(Op::HalfFromBits, Type::F16, bits);
        self.float_convert(Op::FConvert, FloatMode::IEEE, Type::F32, half)
    }

    fn unpacked(&mut self, format: u32, word: Value, is_high: bool) -> Value {
        if word == Value::NONE {
            return word;
        }
        let word = self.bitcast(Type::I32, word);
        if format == format::FP16 {
            return self.widened_half(word, is_high);
        }
        let is_signed = matches!(format, format::SNORM16 | format::SINT16);
        let integer = extract(self, word, (16 * u32::from(is_high), 16), is_signed);
        let (integer, largest) = match format {
            format::UNORM16 => (integer, 65535_f32),
            format::SNORM16 => (self.binary_with(Op::SMax, integer, -32767_i64 as u64), 32767.0),
            _ => return integer,
        };
        let count = self.float_convert(Op::SToF, FloatMode::NATIVE, Type::F32, integer);
        let unit = self.constant(Type::F32, largest.recip().to_bits().into());
        self.float(Op::FMul, FloatMode::NATIVE, [count, unit])
    }

    fn export_depth(&mut self, [depth, stencil, samples, _]: Channels) {
        let (control, active) = (self.state(Register::DB_SHADER_CONTROL), self.exec_bit());
        let outputs =
            [(OutputKind::Depth, 0, depth), (OutputKind::Stencil, 1, stencil), (OutputKind::SampleMask, 8, samples)];
        for (kind, enable, word) in outputs {
            if bit(control, enable) && word != Value::NONE {
                let value = self.bitcast(if kind == OutputKind::Depth { Type::F32 } else { Type::I32 }, word);
                self.b.export(kind.at(0), Value::ZERO, active, value);
            }
        }
    }

    fn export_color(&mut self, export: u32, format: u32, channels: Channels) {
        let is_second_source = export == 1 && self.blends_two_sources();
        let Some((target, mask)) = self.color_target(if is_second_source { 0 } else { export }) else { return };
        let info = self.state(Register::cb_color_info(target));
        let kind = match (format, (field(info, 2, 5) != 0).then_some(field(info, 8, 3))) {
            _ if is_second_source => OutputKind::BlendColor,
            (format::UINT16, _) => OutputKind::UnsignedColor,
            (format::SINT16, _) => OutputKind::SignedColor,
            (_, Some(0 | 1 | 6)) => OutputKind::NormalizedColor,
            (format::FP16..=format::SNORM16, _) => OutputKind::Color,
            (_, Some(4)) => OutputKind::UnsignedColor,
            (_, Some(5)) => OutputKind::SignedColor,
            _ => OutputKind::Color,
        };
        let channels =
            std::array::from_fn(|channel| if bit(mask, channel as u32) { channels[channel] } else { Value::NONE });
        let color = match kind {
            OutputKind::UnsignedColor | OutputKind::SignedColor => vector_of(self, channels, Type::I32, 1),
            _ => vector_of(self, channels, Type::F32, 1_f32.to_bits()),
        };
        let active = self.exec_bit();
        self.b.export(kind.at(target), Value::ZERO, active, color);
    }

    /// The target of an export, and the channels that it takes. Exports skip the targets that take none.
    fn color_target(&self, export: u32) -> Option<(u32, u32)> {
        let registers = &self.shader().registers;
        let masks =
            if registers.has(Register::CB_SHADER_MASK) { registers.get(Register::CB_SHADER_MASK) } else { u32::MAX };
        (0..8).map(|target| (target, field(masks, 4 * target, 4))).filter(|&(_, mask)| mask != 0).nth(export as usize)
    }

    fn blends_two_sources(&self) -> bool {
        const SECOND_SOURCE_FACTORS: std::ops::RangeInclusive<u32> = 15..=18;
        let control = self.state(Register::CB_BLEND0_CONTROL);
        let factors = if bit(control, 29) { &[0, 8, 16, 24][..] } else { &[0, 8] };
        bit(control, 30) && factors.iter().any(|&low| SECOND_SOURCE_FACTORS.contains(&field(control, low, 5)))
    }
}
