//! Decides how the host gives each location: by its own interpolation, or as the values of the three vertices.

use shaderlift_ir::{Builder, FloatMode, Inst, Interpolation, Interpolations, LOCATIONS, Liveness, Module, Op, Value};
use shaderlift_target::{Feature, Profile};

use crate::{Error, Options};

pub struct Varyings {
    /// One bit for each location that is read vertex by vertex.
    by_vertex: u32,
    has_interpolate: bool,
}

/// The interpolation of an `interpolate` whose weights are the pipeline's own, in every lane that is a pixel.
pub fn own_interpolation(module: &Module, interpolate: &Inst) -> Option<Interpolation> {
    let uncast =
        |value| Some(module.inst(value)).filter(|cast| cast.op == Op::Bitcast).map_or(value, |cast| cast.arg(0));
    let in_pixels = |weight: Value| {
        let choice = module.inst(uncast(weight));
        let is_copy = choice.op == Op::Select && module.inst(choice.arg(0)).op == Op::Launched;
        if is_copy { uncast(choice.arg(1)) } else { weight }
    };
    module.interpolation_of([0, 1].map(|slot| in_pixels(interpolate.arg(slot))))
}

impl Varyings {
    pub fn plan(module: &Module, live: &Liveness, profile: &Profile, _: Options) -> Result<Self, Error> {
        let mut uses = [Interpolations::default(); LOCATIONS as usize];
        let mut plan = Self { by_vertex: 0, has_interpolate: false };
        for (position, inst) in module.insts().iter().enumerate() {
            let value = Value::at(position);
            if !matches!(inst.op, Op::Varying | Op::Interpolate) || !live.is_live(value) {
                continue;
            }
            plan.has_interpolate |= inst.op == Op::Interpolate;
            let location = inst.immediate() / 4 % LOCATIONS;
            let interpolation =
                if inst.op == Op::Varying { Some(inst.interpolation()) } else { own_interpolation(module, inst) };
            let used = &mut uses[location as usize];
            used.insert(interpolation.unwrap_or(Interpolation::Vertex0));
            if used.declaration().is_none_or(|declared| declared == Interpolation::Vertex0) {
                if !profile.has(Feature::Barycentric) {
                    let operation = "reading a varying vertex by vertex";
                    return Err(Error::MissingFeature {
                        offset: module.origin(value),
                        operation,
                        feature: Feature::Barycentric,
                    });
                }
                plan.by_vertex |= 1 << location;
            }
        }
        Ok(plan)
    }

    pub fn are_all_native(&self) -> bool {
        self.by_vertex == 0 && !self.has_interpolate
    }

    pub fn varying(&self, b: &mut Builder, slot: u32, interpolation: Interpolation) -> Value {
        match interpolation {
            _ if self.by_vertex >> (slot / 4 % LOCATIONS) & 1 == 0 => b.varying(slot, interpolation),
            Interpolation::Flat => b.varying(slot, Interpolation::Vertex0),
            _ if interpolation.blends() => {
                let weights = b.weights(interpolation);
                self.interpolate(b, weights, slot)
            }
            _ => b.varying(slot, interpolation),
        }
    }

    /// Adds steps from the first vertex, so that three equal values give exactly that value.
    pub fn interpolate(&self, b: &mut Builder, weights: [Value; 2], slot: u32) -> Value {
        let [first, others @ ..] = Interpolation::VERTICES.map(|vertex| b.varying(slot, vertex));
        others.into_iter().zip(weights).fold(first, |sum, (other, weight)| {
            let step = b.float(Op::FSub, FloatMode::NATIVE, [other, first]);
            b.float(Op::Fma, FloatMode::NATIVE, [weight, step, sum])
        })
    }
}
