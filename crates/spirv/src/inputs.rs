//! What the pipeline gives a stage: built-ins and varyings.

use shaderlift_ir::{
    Input, Inst, Interpolation, Interpolations, LOCATIONS, Liveness, Module, Op, Scalar, Stage, Type, Value,
};
use shaderlift_target::Capability;

use crate::control::Computed;
use crate::grammar::{BuiltIn, Decoration, Glsl, Opcode, StorageClass};
use crate::{Emitter, Id};

/// The weights with perspective and those without are read like two more locations.
const WEIGHTS: usize = LOCATIONS as usize;

/// A variable, and the last value that was read from it.
#[derive(Clone, Copy, Default)]
struct Source {
    variable: Id,
    loaded: Computed,
}

pub struct Inputs {
    built_ins: Vec<(BuiltIn, Source)>,
    /// How each location is read.
    pub interpolations: [Interpolations; WEIGHTS + 2],
    /// Each location, with a value for each member of its family of interpolations.
    locations: [(Id, [Computed; 3]); WEIGHTS + 2],
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            built_ins: Vec::new(),
            interpolations: [Default::default(); WEIGHTS + 2],
            locations: [Default::default(); WEIGHTS + 2],
        }
    }
}

impl Inputs {
    pub fn start(&mut self, module: &Module, live: &Liveness) {
        self.built_ins.clear();
        self.interpolations.fill(Default::default());
        if !module.uses_any(&[Op::Varying, Op::Weight]) {
            return;
        }
        self.locations.fill(Default::default());
        for (position, inst) in module.insts().iter().enumerate() {
            if matches!(inst.op, Op::Varying | Op::Weight) && live.is_live(Value::at(position)) {
                self.interpolations[place_of(inst).0].insert(inst.interpolation());
            }
        }
    }
}

/// The location and component of a `varying` or `weight`.
fn place_of(inst: &Inst) -> (usize, u32) {
    match inst.op {
        Op::Varying => ((inst.immediate() / 4 % LOCATIONS) as usize, inst.immediate() % 4),
        _ => (WEIGHTS + usize::from(inst.interpolation().family() == Interpolation::LinearCenter), inst.immediate()),
    }
}

/// The built-in that holds an input, its number of components, and the input that is its first.
fn built_in_of(input: Input) -> (BuiltIn, u32, Input) {
    use Input::*;
    let scalar = |built_in| (built_in, 1, input);
    match input {
        LocalX | LocalY | LocalZ => (BuiltIn::LocalInvocationId, 3, LocalX),
        GroupX | GroupY | GroupZ => (BuiltIn::WorkgroupId, 3, GroupX),
        GroupsX | GroupsY | GroupsZ => (BuiltIn::NumWorkgroups, 3, GroupsX),
        PixelX | PixelY | PixelDepth | PixelInverseW => (BuiltIn::FragCoord, 4, PixelX),
        PointX | PointY => (BuiltIn::PointCoord, 2, PointX),
        DomainU | DomainV => (BuiltIn::TessCoord, 3, DomainU),
        LocalIndex => scalar(BuiltIn::LocalInvocationIndex),
        Wave => scalar(BuiltIn::SubgroupId),
        Lane => scalar(BuiltIn::SubgroupLocalInvocationId),
        Vertex => scalar(BuiltIn::VertexIndex),
        Instance => scalar(BuiltIn::InstanceIndex),
        Primitive => scalar(BuiltIn::PrimitiveId),
        FrontFacing => scalar(BuiltIn::FrontFacing),
        Helper => scalar(BuiltIn::HelperInvocation),
        Sample => scalar(BuiltIn::SampleId),
        Coverage => scalar(BuiltIn::SampleMask),
        Layer => scalar(BuiltIn::Layer),
    }
}

impl Emitter<'_> {
    pub(crate) fn input(&mut self, input: Input) -> Id {
        let (built_in, components, first) = built_in_of(input);
        self.globals.usage.subgroups |= matches!(input, Input::Wave | Input::Lane);
        let scalar = if input == Input::Helper { Scalar::Bool } else { input.ty().scalar() };
        let mut ty = self.globals.ty(Type::vector(scalar, components));
        if input == Input::Coverage {
            ty = self.globals.array_type(ty, 1);
        }
        let found = self.inputs.built_ins.iter().position(|entry| entry.0 == built_in);
        let position = found.unwrap_or_else(|| {
            let variable = self.built_in_input(input, built_in, ty);
            self.inputs.built_ins.push((built_in, Source { variable, ..Source::default() }));
            self.inputs.built_ins.len() - 1
        });
        let Source { variable, mut loaded } = self.inputs.built_ins[position].1;
        if !self.flow.can_reuse(loaded) {
            let id = self.typed_result(Opcode::Load, ty, [variable]);
            loaded = self.flow.computed_here(id);
            self.inputs.built_ins[position].1.loaded = loaded;
        }
        if input == Input::Helper {
            let [one, zero] = [1, 0].map(|bits| self.globals.word(bits));
            self.result(Opcode::Select, Type::I32, [loaded.id, one, zero])
        } else if components > 1 || input == Input::Coverage {
            self.result(Opcode::CompositeExtract, input.ty(), [loaded.id, input as u32 - first as u32])
        } else {
            loaded.id
        }
    }

    fn built_in_input(&mut self, input: Input, built_in: BuiltIn, ty: Id) -> Id {
        let variable = self.globals.variable(StorageClass::Input, ty);
        self.globals.mark_built_in(variable, built_in);
        if self.module.header.stage == Stage::Pixel {
            if input.ty() == Type::I32 && input != Input::Helper {
                self.globals.decorate(variable, Decoration::Flat, []);
            }
            if matches!(input, Input::Primitive | Input::Layer) {
                self.globals.usage.capability(Capability::Geometry);
            }
        }
        variable
    }

    /// Reads a `varying` or a `weight`.
    pub(crate) fn varying(&mut self, inst: &Inst) -> Id {
        let ((location, component), wanted) = (place_of(inst), inst.interpolation());
        let Some(declared) = self.inputs.interpolations[location].declaration() else {
            return self.globals.refuse("one input cannot be read in all the ways that its location is");
        };
        let vector = self.globals.ty(Type::vector(Scalar::F32, if location < WEIGHTS { 4 } else { 3 }));
        let is_per_vertex = declared == Interpolation::Vertex0;
        let ty = if is_per_vertex { self.globals.array_type(vector, 3) } else { vector };
        if self.inputs.locations[location].0 == 0 {
            self.inputs.locations[location].0 = self.interpolant(location, declared, ty);
        }

        let member = wanted as usize - wanted.family() as usize;
        let (variable, cached) = (self.inputs.locations[location].0, if is_per_vertex { 0 } else { member });
        let mut loaded = self.inputs.locations[location].1[cached];
        if !self.flow.can_reuse(loaded) {
            let id = match wanted {
                _ if wanted == declared || is_per_vertex => self.typed_result(Opcode::Load, ty, [variable]),
                Interpolation::Centroid | Interpolation::LinearCentroid => {
                    let head = [self.glsl(), self.globals.usage.of(Glsl::InterpolateAtCentroid)];
                    self.typed_result(Opcode::ExtInst, ty, [head[0], head[1], variable])
                }
                _ => {
                    let (head, sample) =
                        ([self.glsl(), self.globals.usage.of(Glsl::InterpolateAtSample)], self.input(Input::Sample));
                    self.typed_result(Opcode::ExtInst, ty, [head[0], head[1], variable, sample])
                }
            };
            loaded = self.flow.computed_here(id);
            self.inputs.locations[location].1[cached] = loaded;
        }
        if is_per_vertex {
            self.result(Opcode::CompositeExtract, Type::F32, [loaded.id, member as u32, component])
        } else if inst.ty != Type::F32 {
            loaded.id
        } else {
            self.result(Opcode::CompositeExtract, Type::F32, [loaded.id, component])
        }
    }

    fn interpolant(&mut self, location: usize, declared: Interpolation, ty: Id) -> Id {
        use Interpolation::*;
        let variable = self.globals.variable(StorageClass::Input, ty);
        match location.checked_sub(WEIGHTS) {
            Some(0) => self.globals.mark_built_in(variable, BuiltIn::BaryCoordKHR),
            Some(_) => self.globals.mark_built_in(variable, BuiltIn::BaryCoordNoPerspKHR),
            None => self.globals.decorate(variable, Decoration::Location, [location as u32]),
        }
        let decorations = [
            (declared == Flat, Decoration::Flat),
            (declared == Vertex0, Decoration::PerVertexKHR),
            (declared.family() == LinearCenter && location < WEIGHTS, Decoration::NoPerspective),
            (matches!(declared, Centroid | LinearCentroid), Decoration::Centroid),
            (matches!(declared, Sample | LinearSample), Decoration::Sample),
        ];
        for (_, decoration) in decorations.into_iter().filter(|row| row.0) {
            self.globals.decorate(variable, decoration, []);
        }
        variable
    }
}
