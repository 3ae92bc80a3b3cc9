//! What a stage hands on, and the execution modes that tell the pipeline about it.

use shaderlift_ir::{
    DepthChange, Domain, FixedFunctions, Inst, Memory, Output, OutputKind, Primitive, Spacing, Stage, Tests, Value,
};
use shaderlift_target::{Capability, Feature};

use crate::globals::Key;
use crate::grammar::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Opcode, StorageClass};
use crate::{Emitter, Id};

/// The built-in that an output is, or is an element of. The others have a location.
fn built_in_of(kind: OutputKind, primitive: Primitive) -> Option<BuiltIn> {
    use OutputKind::*;
    Some(match kind {
        Position => BuiltIn::Position,
        PointSize => BuiltIn::PointSize,
        ClipDistance => BuiltIn::ClipDistance,
        CullDistance => BuiltIn::CullDistance,
        Layer => BuiltIn::Layer,
        Viewport => BuiltIn::ViewportIndex,
        Indices => match primitive {
            Primitive::Points => BuiltIn::PrimitivePointIndicesEXT,
            Primitive::Lines => BuiltIn::PrimitiveLineIndicesEXT,
            Primitive::Triangles => BuiltIn::PrimitiveTriangleIndicesEXT,
        },
        Culled => BuiltIn::CullPrimitiveEXT,
        OuterLevel => BuiltIn::TessLevelOuter,
        InnerLevel => BuiltIn::TessLevelInner,
        Depth => BuiltIn::FragDepth,
        Stencil => BuiltIn::FragStencilRefEXT,
        SampleMask => BuiltIn::SampleMask,
        Varying | Color | NormalizedColor | UnsignedColor | SignedColor | BlendColor => return None,
    })
}

impl Emitter<'_> {
    /// Stores to an output. `index` is a mesh shader's vertex or primitive.
    pub(crate) fn output(&mut self, output: Output, index: Value, value: Value) -> Id {
        let header = &self.module.header;
        let (mut ty, mut value) = (self.globals.ty(output.kind.ty(header.fixed.primitive)), self.id(value));
        if output.kind == OutputKind::SignedColor {
            ty = self.signed_type(4);
            value = self.typed_result(Opcode::Bitcast, ty, [value]);
        }
        let length = self.array_length(output.kind);
        let key = Key::Output(if length.is_some() { output.kind.at(0) } else { output });
        let mut pointer = self.globals.find(key).unwrap_or_else(|| {
            let variable = self.output_variable(output, ty, length);
            self.globals.once(key, |_| variable)
        });

        let indices =
            [(header.stage == Stage::Mesh).then(|| self.id(index)), length.map(|_| self.globals.word(output.number))];
        if indices != [None; 2] {
            let (pointer_type, id) = (self.globals.pointer_type(StorageClass::Output, ty), self.globals.new_id());
            let start = self.code.begin(Opcode::AccessChain, [pointer_type, id, pointer]);
            self.code.extend(indices.into_iter().flatten());
            self.code.end(start);
            pointer = id;
        }
        self.code.write(Opcode::Store, [pointer, value]);
        0
    }

    /// The length of the built-in array that holds all outputs of a kind, if there is one.
    fn array_length(&self, kind: OutputKind) -> Option<u32> {
        use OutputKind::*;
        match kind {
            ClipDistance | CullDistance => {
                let ends = self.module.header.memories.iter().filter_map(|memory| match memory {
                    Memory::Output(output) if output.kind == kind => Some(output.number + 1),
                    _ => None,
                });
                ends.max()
            }
            OuterLevel | InnerLevel | SampleMask => Some(kind.count_in(self.module.header.stage)),
            _ => None,
        }
    }

    fn output_variable(&mut self, Output { kind, number }: Output, element: Id, length: Option<u32>) -> Id {
        use OutputKind::*;
        let (stage, fixed, globals) = (self.module.header.stage, self.module.header.fixed, &mut *self.globals);
        let copies = (stage == Stage::Mesh).then(|| fixed.mesh_limits[usize::from(kind.is_per_primitive())]);
        let ty = length.into_iter().chain(copies).fold(element, |element, length| globals.array_type(element, length));
        let variable = globals.variable(StorageClass::Output, ty);
        match built_in_of(kind, fixed.primitive) {
            Some(built_in) => globals.mark_built_in(variable, built_in),
            None => globals.decorate(variable, Decoration::Location, [number]),
        }
        match (kind, stage) {
            (Layer | Viewport | Culled, Stage::Mesh) => globals.decorate(variable, Decoration::PerPrimitiveEXT, []),
            (Layer | Viewport, _) => globals.usage.capability(Capability::ShaderViewportIndexLayerEXT),
            (PointSize, Stage::TessellationEvaluation) => globals.usage.capability(Capability::TessellationPointSize),
            (OuterLevel | InnerLevel, _) => globals.decorate(variable, Decoration::Patch, []),
            (BlendColor, _) => {
                globals.decorate(variable, Decoration::Index, [1]);
                globals.usage.feature(Feature::DualSourceBlend);
            }
            (Varying, _) if fixed.feedback && number == 0 => {
                globals.decorate(variable, Decoration::XfbBuffer, [0]);
                globals.decorate(variable, Decoration::XfbStride, [16]);
                globals.decorate(variable, Decoration::Offset, [0]);
            }
            _ => {}
        }
        if kind == Viewport {
            globals.usage.capability(Capability::MultiViewport);
        }
        variable
    }

    pub(crate) fn mesh_size(&mut self, inst: &Inst) -> Id {
        let counts = [0, 1].map(|slot| self.id(inst.arg(slot)));
        self.code.write(Opcode::SetMeshOutputsEXT, counts);
        0
    }

    /// Writes the stage's execution modes behind the code, and gives its execution model.
    pub(crate) fn stage_modes(&mut self, entry: Id) -> u32 {
        use ExecutionMode::*;
        let FixedFunctions { tests, depth_change, primitive, mesh_limits, domain, spacing, clockwise, feedback } =
            self.module.header.fixed;
        let writes = |kind: OutputKind| self.globals.find(Key::Output(kind.at(0))).is_some();
        let (writes_depth, writes_stencil) = (writes(OutputKind::Depth), writes(OutputKind::Stencil));
        let (code, usage) = (&mut *self.code, &mut self.globals.usage);
        let mut set = |mode: ExecutionMode, is_wanted: bool, operand: Option<u32>| {
            if is_wanted {
                let start = code.begin(Opcode::ExecutionMode, [entry, usage.of(mode)]);
                code.extend(operand);
                code.end(start);
            }
        };
        set(Xfb, feedback, None);
        let model = match self.module.header.stage {
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Pixel => {
                set(OriginUpperLeft, true, None);
                set(EarlyFragmentTests, tests != Tests::Late, None);
                set(PostDepthCoverage, tests == Tests::EarlyWithCoverage, None);
                set(DepthReplacing, writes_depth, None);
                set(DepthLess, writes_depth && depth_change == DepthChange::Less, None);
                set(DepthGreater, writes_depth && depth_change == DepthChange::Greater, None);
                set(StencilRefReplacingEXT, writes_stencil, None);
                ExecutionModel::Fragment
            }
            Stage::Mesh => {
                set([OutputPoints, OutputLinesEXT, OutputTrianglesEXT][primitive as usize], true, None);
                set(OutputVertices, true, Some(mesh_limits[0]));
                set(OutputPrimitivesEXT, true, Some(mesh_limits[1]));
                ExecutionModel::MeshEXT
            }
            Stage::TessellationControl => {
                set(OutputVertices, true, Some(1));
                ExecutionModel::TessellationControl
            }
            Stage::TessellationEvaluation => {
                let shape = match domain {
                    Domain::Isolines => Isolines,
                    Domain::Triangles => Triangles,
                    Domain::Quads => Quads,
                };
                let segments = match spacing {
                    Spacing::Equal => SpacingEqual,
                    Spacing::FractionalOdd => SpacingFractionalOdd,
                    Spacing::FractionalEven => SpacingFractionalEven,
                };
                for mode in [shape, segments, if clockwise { VertexOrderCw } else { VertexOrderCcw }] {
                    set(mode, true, None);
                }
                set(PointMode, primitive == Primitive::Points, None);
                ExecutionModel::TessellationEvaluation
            }
        };
        usage.of(model)
    }
}
