//! What a graphics stage takes from the pipeline, what it gives back, and what it asks of the fixed functions.

use crate::mode::named;
use crate::{Access, Builder, Inst, Memory, MemoryId, Module, Op, Scalar, Stage, Type, Value};

/// The number of locations through which stages pass four floats each.
pub const LOCATIONS: u32 = 32;

named! {
    /// Which value of a varying a pixel gets.
    Interpolation {
        /// That of the provoking vertex.
        Flat "flat",
        /// That at the pixel's centre, with perspective.
        Center "center",
        /// That at a covered point, with perspective.
        Centroid "centroid",
        /// That at the sample, with perspective. The shader then runs for each sample.
        Sample "sample",
        /// As `center`, linear on the screen.
        LinearCenter "linear_center",
        /// As `centroid`, linear on the screen.
        LinearCentroid "linear_centroid",
        /// As `sample`, linear on the screen.
        LinearSample "linear_sample",
        /// That of the primitive's first vertex.
        Vertex0 "vertex0",
        /// That of its second vertex.
        Vertex1 "vertex1",
        /// That of its third vertex.
        Vertex2 "vertex2",
    }
}

impl Interpolation {
    /// The values of the three vertices.
    pub const VERTICES: [Self; 3] = [Self::Vertex0, Self::Vertex1, Self::Vertex2];

    /// The first of those that one input of the host can give together: `flat`, `center`, `linear_center` or `vertex0`.
    pub const fn family(self) -> Self {
        match self {
            Self::Flat => Self::Flat,
            Self::Center | Self::Centroid | Self::Sample => Self::Center,
            Self::LinearCenter | Self::LinearCentroid | Self::LinearSample => Self::LinearCenter,
            Self::Vertex0 | Self::Vertex1 | Self::Vertex2 => Self::Vertex0,
        }
    }

    /// Whether it blends the vertices' values.
    pub const fn blends(self) -> bool {
        matches!(self.family(), Self::Center | Self::LinearCenter)
    }
}

/// The ways in which a module reads one location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolations(u16);

impl Interpolations {
    /// Adds one.
    pub fn insert(&mut self, interpolation: Interpolation) {
        self.0 |= 1 << interpolation as u8;
    }

    /// Each of them, in order.
    pub fn iter(self) -> impl Iterator<Item = Interpolation> {
        Interpolation::ALL.iter().copied().filter(move |&interpolation| self.0 >> interpolation as u8 & 1 != 0)
    }

    /// Whether the location is not read.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The way in which it is read, if there is just one.
    pub fn only(self) -> Option<Interpolation> {
        self.0.is_power_of_two().then(|| Interpolation::ALL[self.0.trailing_zeros() as usize])
    }

    /// How the host's input must be declared to give them all, if any one input can.
    pub fn declaration(self) -> Option<Interpolation> {
        let first = *Interpolation::ALL.get(self.0.trailing_zeros() as usize)?;
        if self.0.is_power_of_two() && first.blends() {
            return Some(first);
        }
        self.iter().all(|other| other.family() == first.family()).then_some(first.family())
    }
}

named! {
    /// What an output means.
    OutputKind {
        /// The vertex's place in clip space.
        Position "position",
        /// The width of a point in pixels.
        PointSize "point_size",
        /// The distance from a plane that clips.
        ClipDistance "clip_distance",
        /// The distance from a plane that culls.
        CullDistance "cull_distance",
        /// Four floats for the next stage, at a location.
        Varying "varying",
        /// The layer to draw in. In a mesh shader it belongs to a primitive.
        Layer "layer",
        /// The viewport to draw in. In a mesh shader it belongs to a primitive.
        Viewport "viewport",
        /// The vertices of a mesh shader's primitive.
        Indices "indices",
        /// Whether a mesh shader's primitive is dropped.
        Culled "culled",
        /// How finely an edge of the patch is divided.
        OuterLevel "outer_level",
        /// How finely its inside is divided.
        InnerLevel "inner_level",
        /// Four floats for a colour target.
        Color "color",
        /// Four floats for a colour target that clamps them and rounds them to fixed point.
        NormalizedColor "normalized_color",
        /// Four words for a colour target of unsigned integers.
        UnsignedColor "unsigned_color",
        /// Four words for a colour target of signed integers.
        SignedColor "signed_color",
        /// The second colour that blending takes.
        BlendColor "blend_color",
        /// The pixel's depth.
        Depth "depth",
        /// The value that the stencil test compares with.
        Stencil "stencil",
        /// The samples that may be written.
        SampleMask "sample_mask",
    }
}

/// Something that a stage hands on. It is a [`Memory`] that is only stored to, whole.
///
/// Its address is the number of a vertex or primitive in a mesh shader, and zero in the other stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// What it means.
    pub kind: OutputKind,
    /// Which of its kind it is: the location, colour target, plane or level.
    pub number: u32,
}

impl OutputKind {
    /// The output of this kind with a number.
    pub const fn at(self, number: u32) -> Output {
        Output { kind: self, number }
    }

    /// How many outputs of this kind a stage can have.
    pub const fn count_in(self, stage: Stage) -> u32 {
        use OutputKind::*;
        let makes_vertices = matches!(stage, Stage::Vertex | Stage::TessellationEvaluation | Stage::Mesh);
        match (self, stage) {
            (Position | PointSize | Layer | Viewport, _) if makes_vertices => 1,
            (ClipDistance | CullDistance, _) if makes_vertices => 8,
            (Varying, _) if makes_vertices => LOCATIONS,
            (Indices | Culled, Stage::Mesh) | (BlendColor | Depth | Stencil | SampleMask, Stage::Pixel) => 1,
            (OuterLevel, Stage::TessellationControl) => 4,
            (InnerLevel, Stage::TessellationControl) => 2,
            (Color | NormalizedColor | UnsignedColor | SignedColor, Stage::Pixel) => 8,
            _ => 0,
        }
    }

    /// The type of what is stored, in a stage that makes this kind of primitive.
    pub const fn ty(self, primitive: Primitive) -> Type {
        use OutputKind::*;
        match self {
            Position | Varying | Color | NormalizedColor | BlendColor => Type::vector(Scalar::F32, 4),
            PointSize | ClipDistance | CullDistance | OuterLevel | InnerLevel | Depth => Type::F32,
            Layer | Viewport | Stencil | SampleMask => Type::I32,
            UnsignedColor | SignedColor => Type::words(4),
            Indices => Type::words(primitive.vertices()),
            Culled => Type::BOOL,
        }
    }

    /// Whether a mesh shader has one for each primitive, and not for each vertex.
    pub const fn is_per_primitive(self) -> bool {
        matches!(self, Self::Layer | Self::Viewport | Self::Indices | Self::Culled)
    }
}

named! {
    /// What the rasteriser draws.
    Primitive {
        /// Points.
        Points "points",
        /// Lines.
        Lines "lines",
        /// Triangles.
        Triangles "triangles",
    }
}

impl Primitive {
    /// The number of vertices that one has.
    pub const fn vertices(self) -> u32 {
        self as u32 + 1
    }
}

named! {
    /// When the depth and stencil tests happen.
    Tests {
        /// After the pixel shader.
        Late "late",
        /// Before it.
        Early "early",
        /// Before it, and its coverage leaves out the samples that failed.
        EarlyWithCoverage "early_with_coverage",
    }
}

named! {
    /// What a pixel shader promises about the depth that it writes.
    DepthChange {
        /// Nothing.
        Any "any",
        /// It is at most the interpolated depth.
        Less "less",
        /// It is at least the interpolated depth.
        Greater "greater",
    }
}

named! {
    /// The shape that the tessellator divides.
    Domain {
        /// A square, into lines.
        Isolines "isolines",
        /// A triangle.
        Triangles "triangles",
        /// A square, into triangles.
        Quads "quads",
    }
}

named! {
    /// How a level of tessellation becomes segments.
    Spacing {
        /// It is rounded up, and they are equal.
        Equal "equal",
        /// There is an odd number, of which two may be shorter.
        FractionalOdd "fractional_odd",
        /// There is an even number, of which two may be shorter.
        FractionalEven "fractional_even",
    }
}

/// What a stage asks of the fixed functions next to it. Each stage ignores what is for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedFunctions {
    /// For a pixel shader.
    pub tests: Tests,
    /// For a pixel shader.
    pub depth_change: DepthChange,
    /// What a mesh shader makes. The tessellator makes points if this says so, and else what its domain gives.
    pub primitive: Primitive,
    /// The most vertices and primitives that a group of a mesh shader makes.
    pub mesh_limits: [u32; 2],
    /// For an evaluation shader.
    pub domain: Domain,
    /// For an evaluation shader.
    pub spacing: Spacing,
    /// The tessellator's triangles go clockwise, in a domain whose origin is at the upper left.
    pub clockwise: bool,
    /// Varying 0 of each vertex of each primitive is appended to the first transform feedback buffer.
    pub feedback: bool,
}

impl Default for FixedFunctions {
    fn default() -> Self {
        Self {
            tests: Tests::Late,
            depth_change: DepthChange::Any,
            primitive: Primitive::Triangles,
            mesh_limits: [0; 2],
            domain: Domain::Triangles,
            spacing: Spacing::Equal,
            clockwise: false,
            feedback: false,
        }
    }
}

impl Inst {
    /// The interpolation of a `varying` or `weight`.
    #[inline]
    pub fn interpolation(&self) -> Interpolation {
        Interpolation::ALL[self.args[1] as usize]
    }
}

impl Module {
    /// The output that a pointer points to, if any.
    pub fn output_at(&self, pointer: Value) -> Option<Output> {
        let pointer = Some(self.inst(pointer)).filter(|pointer| matches!(pointer.op, Op::Place | Op::Element))?;
        if let Memory::Output(output) = self.header.memories.get(pointer.memory().0 as usize)? {
            Some(*output)
        } else {
            None
        }
    }

    /// The interpolation whose weights these are, if they are the pipeline's own.
    pub fn interpolation_of(&self, weights: [Value; 2]) -> Option<Interpolation> {
        let [i, j] = weights.map(|weight| self.inst(weight));
        let are_a_pair =
            i.op == Op::Weight && j.op == Op::Weight && [j.args[0], j.args[1]] == [i.args[0] + 1, i.args[1]];
        are_a_pair.then(|| i.interpolation())
    }
}

impl Builder {
    /// A component of a varying; see [`Op::Varying`].
    pub fn varying(&mut self, slot: u32, interpolation: Interpolation) -> Value {
        self.emit(Inst::new(Op::Varying, Type::F32, [slot, interpolation as u32, 0]))
    }

    /// All four components of a location, by an interpolation that is not of one vertex.
    pub fn whole_varying(&mut self, location: u32, interpolation: Interpolation) -> Value {
        self.emit(Inst::new(Op::Varying, Type::vector(Scalar::F32, 4), [4 * location, interpolation as u32, 0]))
    }

    /// The weights of the second and third vertex; see [`Op::Weight`].
    pub fn weights(&mut self, interpolation: Interpolation) -> [Value; 2] {
        [1, 2].map(|vertex| self.emit(Inst::new(Op::Weight, Type::F32, [vertex, interpolation as u32, 0])))
    }

    /// A component of a varying at any point; see [`Op::Interpolate`].
    pub fn interpolate(&mut self, [i, j]: [Value; 2], slot: u32) -> Value {
        self.emit(Inst::new(Op::Interpolate, Type::F32, [i.raw(), j.raw(), slot]))
    }

    /// The memory of an output, which is declared if it is new.
    pub fn output(&mut self, output: Output) -> MemoryId {
        match self.header.memories.iter().position(|&memory| memory == Memory::Output(output)) {
            Some(position) => MemoryId(position as u32),
            None => self.header_mut().add_memory(Memory::Output(output)),
        }
    }

    /// Writes an output where `guard` holds. `index` is zero except in a mesh shader.
    pub fn export(&mut self, output: Output, index: Value, guard: Value, value: Value) {
        let memory = self.output(output);
        let place = self.place(memory, index, guard);
        self.store(Access::PLAIN, place, value);
    }
}
