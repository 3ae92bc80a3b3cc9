//! Cube maps: the instructions that find a direction's face, and the way back from their results to the direction.
//!
//! A host samples a cube by direction. Any place on a face can be turned into one, but that repeats the guest's work
//! twice over, so the usual sequence is recognised and its operands are passed on.

use shaderlift_ir::{Builder, Op, Relation, Type, Value};

use super::Wave;
use super::format::{Format, first_of, to_bits};
use crate::images::Direction;

/// How many results of cube instructions back a sample's address is looked for.
const WINDOW: usize = 64;
/// How many merges with the lanes that were off may lie between a result and its use.
const MAX_MERGES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Face,
    S,
    T,
    Major,
}

/// Picks the face that a direction points at. `faces` goes +x, −x, +y, −y, +z, −z.
fn by_cube_face(w: &mut Wave, direction: [Value; 3], faces: [Value; 6]) -> Value {
    let [x, y, z] = direction.map(|axis| w.unary(Op::FAbs, axis));
    let [beats_x, beats_y, is_y] =
        [(z, x), (z, y), (y, x)].map(|(a, b)| w.compare(Relation::GREATER | Relation::EQUAL, a, b));
    let is_z = w.and(beats_x, beats_y);
    let [on_x, on_y, on_z] = [0, 1, 2].map(|axis| {
        let backwards = w.compare_with_zero(Relation::LESS, direction[axis]);
        w.select(backwards, faces[2 * axis + 1], faces[2 * axis])
    });
    first_of(w, &[(is_z, on_z), (is_y, on_y)], on_x)
}

fn negated(b: &mut Builder, direction: [Value; 3]) -> [Value; 3] {
    direction.map(|axis| {
        let bits = to_bits(b, axis);
        let flipped = b.xor_with(bits, Format::F32.sign());
        b.bitcast(Type::F32, flipped)
    })
}

pub fn cube_face(w: &mut Wave, direction: [Value; 3]) -> Value {
    let faces = std::array::from_fn(|face| w.single(face as f32));
    let face = by_cube_face(w, direction, faces);
    w.note_cube(Part::Face, direction, face)
}

pub fn cube_s(w: &mut Wave, direction @ [x, _, z]: [Value; 3]) -> Value {
    let [minus_x, _, minus_z] = negated(w, direction);
    let s = by_cube_face(w, direction, [minus_z, z, x, x, x, minus_x]);
    w.note_cube(Part::S, direction, s)
}

pub fn cube_t(w: &mut Wave, direction @ [_, _, z]: [Value; 3]) -> Value {
    let [_, minus_y, minus_z] = negated(w, direction);
    let t = by_cube_face(w, direction, [minus_y, minus_y, z, minus_z, minus_y, minus_y]);
    w.note_cube(Part::T, direction, t)
}

pub fn cube_major_axis(w: &mut Wave, direction @ [x, y, z]: [Value; 3]) -> Value {
    let major = by_cube_face(w, direction, [x, x, y, y, z, z]);
    let twice = w.apply(Op::FAdd, major, major);
    w.note_cube(Part::Major, direction, twice)
}

/// The float that was written to a register, looking past the lanes that kept what they had.
fn written(b: &Builder, mut value: Value) -> Value {
    for _ in 0..2 * MAX_MERGES {
        let inst = b.inst(value);
        value = match inst.op {
            Op::Bitcast => inst.arg(0),
            Op::Select if inst.ty == Type::I32 => inst.arg(1),
            _ => break,
        };
    }
    value
}

/// The factors of `value` in both orders, each with the addend, if it is a multiply-add.
fn multiply_add(b: &Builder, value: Value) -> Option<[[Value; 3]; 2]> {
    let sum = b.inst(value);
    let [x, y, addend] = match sum.op {
        Op::Fma => sum.operands(),
        Op::FAdd => [[0, 1], [1, 0]].into_iter().find_map(|[product, addend]| {
            let product = b.inst(sum.arg(product));
            (product.op == Op::FMul).then(|| [product.arg(0), product.arg(1), sum.arg(addend)])
        })?,
        _ => return None,
    };
    Some([[x, y, addend], [y, x, addend]])
}

impl Wave<'_> {
    fn note_cube(&mut self, part: Part, direction: [Value; 3], result: Value) -> Value {
        self.images.cube_results.push((result, part, direction));
        result
    }

    fn cube_results(&self) -> impl Iterator<Item = &(Value, Part, [Value; 3])> {
        self.images.cube_results.iter().rev().take(WINDOW)
    }

    /// The direction that a place and a face seem to have been computed from, in the lanes that are on.
    pub(super) fn guess_direction(&mut self, position: [Value; 3]) -> Option<Direction> {
        let guesses @ [s, t, id] = position.map(|word| written(self, word));
        let is = |value: Value, number: f32| self.bits(value) == Some(number.to_bits().into());
        // Each is `part / |major| + 1.5`.
        let quotient = |place| {
            multiply_add(self, place)?.into_iter().find_map(|[part, inverse, middle]| {
                let major = self.operand_of(Op::FAbs, self.operand_of(Op::FReciprocal, inverse)?)?;
                is(middle, 1.5).then_some((part, major))
            })
        };
        let ((s, major), (t, same_major)) = (quotient(s)?, quotient(t)?);
        // The face may have eight times a whole number added.
        let is_whole = |layer| matches!(self.inst(layer).op, Op::FRound | Op::SToF | Op::UToF);
        let layered =
            multiply_add(self, id).into_iter().flatten().find(|&[layer, step, _]| is(step, 8.0) && is_whole(layer));
        let (layer, face) = layered.map_or((Value::ZERO, id), |[layer, _, face]| (layer, face));

        let &(.., axes) = self.cube_results().find(|result| (result.0, result.1) == (s, Part::S))?;
        let others = [(t, Part::T), (face, Part::Face), (major, Part::Major), (same_major, Part::Major)];
        if !others.into_iter().all(|(value, part)| self.cube_results().any(|result| *result == (value, part, axes))) {
            return None;
        }
        let is_right = position.into_iter().zip(guesses).fold(Value::TRUE, |all, (word, guess)| {
            let guess = self.bitcast(Type::I32, guess);
            let is_same = self.ieq(word, guess);
            self.and(all, is_same)
        });
        Some(Direction { axes, layer, is_right: self.one_if(is_right) })
    }
}
