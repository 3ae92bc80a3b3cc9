//! The start and the end of a pixel shader.

use shaderlift_ir::{DepthChange, FloatMode, Input, Inst, Interpolation, Op, Rounding, Stage, Tests, Type, Value};

use super::{STAGE, Wave, packed};
use crate::instruction::{bit, field};
use crate::lift::bits::ones;
use crate::{Cause, Register};

/// The bits of `SPI_PS_INPUT_ENA` and `SPI_PS_INPUT_ADDR`, which are in the order of the registers.
#[derive(Clone, Copy)]
enum SystemInput {
    Weights(Interpolation),
    /// The weights over w, and 1 / w.
    PullModel,
    LineStipple,
    Position(Input),
    FrontFace,
    Ancillary,
    Coverage,
    FixedPosition,
}

const SYSTEM_INPUTS: [SystemInput; 16] = {
    use {Interpolation::*, SystemInput::*};
    [
        Weights(Sample),
        Weights(Center),
        Weights(Centroid),
        PullModel,
        Weights(LinearSample),
        Weights(LinearCenter),
        Weights(LinearCentroid),
        LineStipple,
        Position(Input::PixelX),
        Position(Input::PixelY),
        Position(Input::PixelDepth),
        Position(Input::PixelInverseW),
        FrontFace,
        Ancillary,
        Coverage,
        FixedPosition,
    ]
};

/// The inputs that can make the host run the shader for each sample: weights at the sample, and its number.
const PER_SAMPLE: u32 = 1 | 1 << 4 | 1 << 13;

impl SystemInput {
    fn registers(self) -> u32 {
        match self {
            Self::Weights(_) => 2,
            Self::PullModel => 3,
            _ => 1,
        }
    }
}

impl Wave<'_> {
    /// The scalar after the user data stays zero: a wave holds one primitive, and has weights at the centroid.
    pub fn start_pixels(&mut self) {
        let control = self.state(Register::DB_SHADER_CONTROL);
        let header = self.b.header_mut();
        header.stage = Stage::Pixel;
        header.fixed.tests = match [12, 23].map(|position| bit(control, position)) {
            [false, _] => Tests::Late,
            [true, false] => Tests::Early,
            [true, true] => Tests::EarlyWithCoverage,
        };
        header.fixed.depth_change = *DepthChange::ALL.get(field(control, 13, 2) as usize).unwrap_or(&DepthChange::Any);
        self.registers.variables.set(STAGE, Value::TRUE);

        let enabled = self.state(Register::SPI_PS_INPUT_ENA);
        let mut first = 0;
        for position in ones(u64::from((self.state(Register::SPI_PS_INPUT_ADDR) | enabled) & 0xffff)) {
            let input = SYSTEM_INPUTS[position as usize];
            if bit(enabled, position) {
                self.set_system_input(first, input, enabled);
            }
            first += input.registers();
        }
    }

    fn set_system_input(&mut self, first: u32, input: SystemInput, enabled: u32) {
        const AT_SAMPLE: u32 = 2;
        let value = match input {
            SystemInput::Weights(interpolation) => {
                let weights = self.weights(interpolation);
                return self.set_vectors(first, weights);
            }
            SystemInput::PullModel => {
                let (weights, inverse_w) = (self.weights(Interpolation::Center), self.input(Input::PixelInverseW));
                let [i, j] = weights.map(|weight| self.float(Op::FMul, FloatMode::NATIVE, [weight, inverse_w]));
                return self.set_vectors(first, [i, j, inverse_w]);
            }
            SystemInput::LineStipple if bit(self.state(Register::PA_SC_MODE_CNTL_0), 2) => {
                self.refuse(Cause::State("hosts have no coordinate for line stipple"))
            }
            // Compilers ask for it because the hardware needs one of the inputs up to here.
            SystemInput::LineStipple => Value::ZERO,
            SystemInput::Position(Input::PixelInverseW) => {
                let inverse = self.input(Input::PixelInverseW);
                self.float(Op::FReciprocal, FloatMode::NATIVE, [inverse])
            }
            // A host that runs for each sample gives the sample's position, wanted or not.
            SystemInput::Position(axis @ (Input::PixelX | Input::PixelY))
                if enabled & PER_SAMPLE != 0 && field(self.state(Register::SPI_BARYC_CNTL), 16, 2) != AT_SAMPLE =>
            {
                let (position, half) = (self.input(axis), self.constant(Type::F32, 0.5_f32.to_bits().into()));
                let corner = self.float(Op::FRound, FloatMode::NATIVE.rounded(Rounding::Down), [position]);
                self.float(Op::FAdd, FloatMode::NATIVE, [corner, half])
            }
            SystemInput::Position(axis) => self.input(axis),
            SystemInput::FrontFace => {
                let is_integer = bit(self.state(Register::SPI_BARYC_CNTL), 24);
                let words = if is_integer { [1, 0] } else { [1.0, -1.0].map(f32::to_bits) };
                let ([front, back], faces_front) = (words.map(|bits| self.word(bits)), self.input(Input::FrontFacing));
                self.select(faces_front, front, back)
            }
            SystemInput::Ancillary => {
                let [sample, layer] = [(Input::Sample, 0xf), (Input::Layer, 0x7ff)].map(|(input, mask)| {
                    let value = self.input(input);
                    self.and_with(value, mask)
                });
                packed(self, [(sample, 8), (layer, 16)])
            }
            SystemInput::Coverage => self.input(Input::Coverage),
            SystemInput::FixedPosition => {
                let [x, y] = [Input::PixelX, Input::PixelY].map(|axis| {
                    let position = self.input(axis);
                    let whole = self.float_convert(Op::FToU, FloatMode::NATIVE, Type::I32, position);
                    self.and_with(whole, 0xffff)
                });
                packed(self, [(x, 0), (y, 16)])
            }
        };
        self.set_vectors(first, [value]);
    }

    /// The last export with the valid-mask bit has said which pixels stay.
    pub(super) fn discard_invalid_pixels(&mut self) {
        let launched = self.emit(Inst::new(Op::Launched, Type::BOOL, [0; 3]));
        let is_dropped = self.b.and_not(launched, self.registers.variables.get(STAGE));
        self.emit(Inst::of(Op::Discard, Type::VOID, [is_dropped]));
    }
}
