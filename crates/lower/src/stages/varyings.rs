//! Decides how the host gives each location: by its own interpolation, or as the values of the three vertices.

use shaderlift_ir::{Builder, FloatMode, Inst, Interpolation, Interpolations, LOCATIONS, Liveness, Module, Op, Value};
use shaderlift_target::{Feature, Profile};

use super::roles::{Roles, Weights};
use super::{Constants, plane, twins};
use crate::Error;

/// The interpolation of an `interpolate` whose weights are the pipeline's own, in every lane that is a pixel.
fn own_interpolation(module: &Module, interpolate: &Inst) -> Option<Interpolation> {
    let uncast =
        |value| Some(module.inst(value)).filter(|cast| cast.op == Op::Bitcast).map_or(value, |cast| cast.arg(0));
    let in_pixels = |weight: Value| {
        let choice = module.inst(uncast(weight));
        let is_copy = choice.op == Op::Select && module.inst(choice.arg(0)).op == Op::Launched;
        if is_copy { uncast(choice.arg(1)) } else { weight }
    };
    module.interpolation_of([0, 1].map(|slot| in_pixels(interpolate.arg(slot))))
}

/// The masks have one bit for each location.
#[derive(Default)]
pub struct Varyings {
    uses: [Interpolations; LOCATIONS as usize],
    by_vertex: u32,
    /// Those whose value is drawn to their flat twin's.
    twinned: u32,
    /// The value of each of those.
    snapped: [Option<Value>; LOCATIONS as usize],
    has_interpolate: bool,
    /// The host has no weights, and `roles` says what the module does with them.
    lacks_weights: bool,
    roles: Roles,
    /// On a host without weights, the slots that are interpolated at other points, and their slopes.
    planes: Vec<(u32, Interpolation, [Value; 2])>,
    /// The stand-ins for the weights of those.
    coordinates: Vec<(Interpolation, [Value; 2])>,
}

fn location_of(inst: &Inst) -> u32 {
    inst.immediate() / 4 % LOCATIONS
}

impl Varyings {
    pub fn plan(
        &mut self,
        module: &Module,
        live: &Liveness,
        profile: &Profile,
        constants: Constants,
    ) -> Result<(), Error> {
        let has_weights = profile.has(Feature::Barycentric);
        let lacking = |at, operation| Error::MissingFeature {
            offset: module.origin(at),
            operation,
            feature: Feature::Barycentric,
        };
        self.uses.fill(Interpolations::default());
        self.planes.clear();
        (self.by_vertex, self.twinned, self.has_interpolate, self.lacks_weights) = (0, 0, false, false);
        for (position, inst) in module.insts().iter().enumerate() {
            let value = Value::at(position);
            if !matches!(inst.op, Op::Varying | Op::Weight | Op::Interpolate) || !live.is_live(value) {
                continue;
            }
            let misuse = |at| lacking(at, "this use of a pixel's weights");
            if inst.op != Op::Varying && !has_weights && !std::mem::replace(&mut self.lacks_weights, true) {
                self.roles.find(module, live).map_err(misuse)?;
            }
            self.has_interpolate |= inst.op == Op::Interpolate;
            let interpolation = match inst.op {
                Op::Weight => continue,
                Op::Varying => inst.interpolation(),
                _ => match self.weights(module, inst) {
                    Some(Weights::Own(own)) => own,
                    Some(Weights::Moved(interpolation)) => {
                        if !self.planes.iter().any(|plane| plane.0 == inst.immediate()) {
                            self.planes.push((inst.immediate(), interpolation, [Value::NONE; 2]));
                        }
                        interpolation
                    }
                    None if has_weights => Interpolation::Vertex0,
                    None => return Err(misuse(value)),
                },
            };
            let used = &mut self.uses[location_of(inst) as usize];
            used.insert(interpolation);
            let is_inexact = interpolation.blends() && constants == Constants::Vertices;
            if is_inexact || used.declaration().is_none_or(|declared| declared == Interpolation::Vertex0) {
                if !has_weights {
                    return Err(lacking(value, "reading a varying vertex by vertex"));
                }
                self.by_vertex |= 1 << location_of(inst);
            }
        }
        if constants == Constants::Twin {
            let has_twin = |&location: &u32| {
                let only = self.uses[location as usize].only();
                only.is_some_and(Interpolation::blends)
                    && twins::of(location).is_some_and(|twin| self.uses[twin as usize].is_empty())
            };
            self.twinned = (0..LOCATIONS).filter(has_twin).map(|location| 1 << location).sum();
        }
        Ok(())
    }

    /// What is known of the weights of an `interpolate`.
    pub fn weights(&self, module: &Module, interpolate: &Inst) -> Option<Weights> {
        if self.lacks_weights {
            self.roles.weights(interpolate)
        } else {
            own_interpolation(module, interpolate).map(Weights::Own)
        }
    }

    pub fn are_all_native(&self) -> bool {
        (self.by_vertex | self.twinned) == 0 && !self.has_interpolate && !self.lacks_weights
    }

    /// Builds what is computed once, or while all of the quad is there.
    pub fn enter(&mut self, b: &mut Builder) {
        let rounding = if self.twinned == 0 { Value::NONE } else { twins::rounding(b) };
        for (location, (used, snapped)) in (0..).zip(self.uses.iter().zip(&mut self.snapped)) {
            *snapped = used
                .only()
                .filter(|_| self.twinned >> location & 1 != 0)
                .and_then(|only| twins::snapped(b, location, only, rounding));
        }
        self.coordinates.clear();
        for position in 0..self.planes.len() {
            let (slot, interpolation, _) = self.planes[position];
            let value = self.varying(b, slot, interpolation);
            self.planes[position].2 = plane::slopes(b, value, interpolation);
            if self.stand_ins(interpolation).is_none() {
                self.coordinates
                    .push((interpolation, [1, 2].map(|vertex| plane::coordinate(b, vertex, interpolation))));
            }
        }
    }

    pub fn weight(&self, b: &mut Builder, weight: Inst) -> Value {
        match self.stand_ins(weight.interpolation()) {
            Some(stand_ins) => stand_ins[usize::from(weight.immediate() == 2)],
            None if self.lacks_weights => b.constant(weight.ty, f32::NAN.to_bits().into()),
            None => b.emit(weight),
        }
    }

    pub fn varying(&self, b: &mut Builder, slot: u32, interpolation: Interpolation) -> Value {
        let location = slot / 4 % LOCATIONS;
        match (interpolation, self.snapped[location as usize]) {
            (_, Some(vector)) => b.component(vector, slot % 4),
            _ if self.by_vertex >> location & 1 == 0 => b.varying(slot, interpolation),
            (Interpolation::Flat, _) => b.varying(slot, Interpolation::Vertex0),
            _ if interpolation.blends() => {
                let weights = b.weights(interpolation);
                self.interpolate(b, weights, slot)
            }
            _ => b.varying(slot, interpolation),
        }
    }

    /// Adds steps to one value, so that three equal values give exactly that value.
    pub fn interpolate(&self, b: &mut Builder, mut weights: [Value; 2], slot: u32) -> Value {
        let plane = self.planes.iter().find(|plane| plane.0 == slot);
        let (first, steps) = match plane.and_then(|plane| Some((plane, self.stand_ins(plane.1)?))) {
            // Steps from the pixel's own value give exactly that where the weights have not moved.
            Some((&(_, interpolation, slopes), own)) => {
                weights = [0, 1].map(|axis| b.float(Op::FSub, FloatMode::NATIVE, [weights[axis], own[axis]]));
                (self.varying(b, slot, interpolation), slopes)
            }
            None => {
                let [first, others @ ..] = Interpolation::VERTICES.map(|vertex| b.varying(slot, vertex));
                (first, others.map(|other| b.float(Op::FSub, FloatMode::NATIVE, [other, first])))
            }
        };
        steps
            .into_iter()
            .zip(weights)
            .fold(first, |sum, (step, weight)| b.float(Op::Fma, FloatMode::NATIVE, [weight, step, sum]))
    }

    fn stand_ins(&self, interpolation: Interpolation) -> Option<[Value; 2]> {
        self.coordinates.iter().find(|pair| pair.0 == interpolation).map(|pair| pair.1)
    }
}
