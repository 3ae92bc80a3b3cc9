//! Interpolation at any point, on a host that has neither the weights nor the vertices' values.
//!
//! A shader that only moves its weights about the primitive's plane and interpolates there cannot tell which two
//! coordinates of that plane it was given. So it gets a pair that the pixel's position yields, and each varying's
//! slopes along them come from the quad.

use shaderlift_ir::{Builder, FloatMode, Input, Interpolation, Op, Type, Value};

/// A float as the pixel with a number in the quad has it.
fn in_pixel(b: &mut Builder, value: Value, pixel: u8) -> Value {
    let word = b.bitcast(Type::I32, value);
    let word = b.quad_shuffle(word, pixel * 0b0101_0101);
    b.bitcast(Type::F32, word)
}

/// The pixel's offset in its quad; with perspective, times w. Both are affine on the plane.
pub fn coordinate(b: &mut Builder, vertex: u32, interpolation: Interpolation) -> Value {
    let position = b.input(if vertex == 1 { Input::PixelX } else { Input::PixelY });
    let origin = in_pixel(b, position, 0);
    let offset = b.float(Op::FSub, FloatMode::NATIVE, [position, origin]);
    if interpolation == Interpolation::LinearCenter {
        return offset;
    }
    let inverse_w = b.input(Input::PixelInverseW);
    let w = b.float(Op::FReciprocal, FloatMode::NATIVE, [inverse_w]);
    b.float(Op::FMul, FloatMode::NATIVE, [offset, w])
}

/// A varying's slope along each of those coordinates.
pub fn slopes(b: &mut Builder, value: Value, interpolation: Interpolation) -> [Value; 2] {
    let origin = in_pixel(b, value, 0);
    [1, 2].map(|pixel| {
        let neighbour = in_pixel(b, value, pixel);
        let step = b.float(Op::FSub, FloatMode::NATIVE, [neighbour, origin]);
        if interpolation == Interpolation::LinearCenter {
            return step;
        }
        let inverse_w = b.input(Input::PixelInverseW);
        let inverse_w = in_pixel(b, inverse_w, pixel);
        b.float(Op::FMul, FloatMode::NATIVE, [step, inverse_w])
    })
}
