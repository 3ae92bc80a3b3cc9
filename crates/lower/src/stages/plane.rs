//! Interpolation at any point, on a host that has neither the weights nor the vertices' values.
//!
//! A shader that only moves its weights about the primitive's plane and interpolates there cannot tell which two
//! coordinates of that plane it was given. So it gets a pair that the pixel's position yields, and each varying's
//! slopes along them come from the quad.

use shaderlift_ir::{Builder, Class, FloatMode, Input, Inst, Interpolation, Liveness, Module, Op, Type, Value};

use super::varyings::own_interpolation;

/// What a value has to do with the weights. Each that comes from one has its `weight`'s operands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Unrelated,
    /// A coordinate of a point.
    Point([u32; 2]),
    /// A multiple of the distance between two points.
    Step([u32; 2]),
}

impl Role {
    fn join(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Unrelated, role) | (role, Self::Unrelated) => Some(role),
            _ => (self == other).then_some(self),
        }
    }

    fn times(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Unrelated, role) | (role, Self::Unrelated) if !matches!(role, Self::Point(_)) => Some(role),
            _ => None,
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Point(a), Self::Step(b)) | (Self::Step(a), Self::Point(b)) if a == b => Some(Self::Point(a)),
            (Self::Point(_), _) => None,
            _ => (self == other).then_some(self),
        }
    }

    fn minus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Point(a), Self::Point(b)) if a == b => Some(Self::Step(a)),
            (_, Self::Point(_)) => None,
            _ => self.plus(other),
        }
    }
}

#[derive(Default)]
pub struct Roles(Vec<Role>);

impl Roles {
    /// Follows the weights, and gives the first instruction that could tell them from other coordinates.
    pub fn find(&mut self, module: &Module, live: &Liveness) -> Result<(), Value> {
        self.0.clear();
        self.0.resize(module.insts().len(), Role::Unrelated);
        for (position, inst) in module.insts().iter().enumerate() {
            let value = Value::at(position);
            if live.is_live(value) || inst.op == Op::Continue {
                self.0[position] = self.role(module, live, inst).ok_or(value)?;
            }
        }
        Ok(())
    }

    fn of(&self, value: Value) -> Role {
        self.0.get(value.raw() as usize).copied().unwrap_or_default()
    }

    /// The interpolation whose weights an `interpolate` has moved.
    pub fn interpolation(&self, interpolate: &Inst) -> Option<Interpolation> {
        let [Role::Point([1, i]), Role::Point([2, j])] = [0, 1].map(|slot| self.of(interpolate.arg(slot))) else {
            return None;
        };
        Some(Interpolation::ALL[i as usize]).filter(|&interpolation| i == j && interpolation == interpolation.family())
    }

    fn role(&self, module: &Module, live: &Liveness, inst: &Inst) -> Option<Role> {
        let [a, b, c] = inst.operands().map(|operand| self.of(operand));
        let unrelated = |holds: bool| holds.then_some(Role::Unrelated);
        match inst.op {
            Op::Weight => Some(Role::Point([inst.args[0], inst.args[1]])),
            Op::Interpolate => unrelated(own_interpolation(module, inst).or(self.interpolation(inst)).is_some()),
            Op::Bitcast | Op::Opaque => Some(a),
            op if op.class() == Class::Wave && b == Role::Unrelated => Some(a),
            Op::Select if a == Role::Unrelated => b.join(c),
            Op::FNeg => a.times(Role::Unrelated),
            Op::FAdd => a.plus(b),
            Op::FSub => a.minus(b),
            Op::FMul => a.times(b),
            Op::Fma => a.times(b)?.plus(c),
            Op::Param | Op::Result => {
                module.incoming(inst).try_fold(Role::Unrelated, |role, other| role.join(self.of(other)))
            }
            Op::Continue => {
                let keeps_role =
                    |(param, next)| !live.is_live(param) || self.of(param).join(self.of(next)) == Some(self.of(param));
                unrelated(module.transfers(inst).all(keeps_role))
            }
            Op::Vector | Op::Call => unrelated(module.list(inst).iter().all(|&part| self.of(part) == Role::Unrelated)),
            _ => unrelated([a, b, c] == [Role::Unrelated; 3]),
        }
    }
}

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

/// A varying's value where both coordinates are zero, and its slope along each.
pub fn slopes(b: &mut Builder, value: Value, interpolation: Interpolation) -> [Value; 3] {
    let origin = in_pixel(b, value, 0);
    let [along_x, along_y] = [1, 2].map(|pixel| {
        let neighbour = in_pixel(b, value, pixel);
        let step = b.float(Op::FSub, FloatMode::NATIVE, [neighbour, origin]);
        if interpolation == Interpolation::LinearCenter {
            return step;
        }
        let inverse_w = b.input(Input::PixelInverseW);
        let inverse_w = in_pixel(b, inverse_w, pixel);
        b.float(Op::FMul, FloatMode::NATIVE, [step, inverse_w])
    });
    [origin, along_x, along_y]
}
