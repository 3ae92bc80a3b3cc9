//! How a host must launch a shader, as plain data that follows from its registers.

use serde::Serialize;
use shaderlift_ir::{Domain, FixedFunctions, Primitive, Spacing};

use super::{Register, Registers, Shader, ShaderStage, Topology};
use crate::ShaderError;
use crate::instruction::{bit, field};

/// The most lanes in a group of a merged stage.
const MAX_LANES: u32 = 256;

/// What a shader becomes on the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Drawing {
    /// The same kind of shader: compute, pixel or vertex. The guest's own dispatch or draw runs it.
    Direct,
    /// A compute shader, which runs before the draw and fills the guest's tessellation rings.
    Hull(Patches),
    /// A tessellation evaluation shader, behind two [`Companion`](crate::Companion)s.
    Evaluation(Patches),
    /// A mesh shader, which assembles its own input.
    Mesh(Mesh),
}

/// How patches are grouped and divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Patches {
    /// The number that one group of the hull shader takes.
    pub per_group: u32,
    /// The number of vertices that each takes from the draw.
    pub input_points: u32,
    /// The number of control points that the hull shader makes for each.
    pub output_points: u32,
    /// `VGT_TF_PARAM`.
    #[serde(skip)]
    tessellator: u32,
}

/// How a mesh shader's groups share a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mesh {
    /// The patches whose pieces it takes, after a pass that records them. Without them it takes the draw's primitives.
    pub patches: Option<Patches>,
    /// The number of primitives that one group takes.
    pub per_group: u32,
    /// The number of groups that take the same primitive, each for another invocation of the geometry shader.
    pub groups_per_primitive: u32,
    /// How vertices make the primitives that it takes.
    #[serde(skip)]
    pub topology: Topology,
    /// The geometry shader's invocations for each primitive of a group, and the most vertices that each makes.
    #[serde(skip)]
    pub(crate) geometry: Option<[u32; 2]>,
    #[serde(skip)]
    pub(crate) output: Primitive,
    /// A part of the local data share that only larger groups than these would use.
    #[serde(skip)]
    pub(crate) spare_shared: [u32; 2],
}

/// The part of a draw that one launch of groups covers. The host puts it in the buffer at `BATCH_BINDING`.
///
/// Primitives or patches are numbered on through all instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// The number of primitives in one instance.
    pub per_instance: u32,
    /// The first primitive.
    pub first: u32,
    /// One more than the last primitive.
    pub end: u32,
    /// The size of an index in the buffer at `VERTICES_BINDING`: 1, 2 or 4, or zero for a draw without indices.
    pub index_bytes: u32,
}

impl Batch {
    /// The size of its buffer.
    pub const BYTES: usize = 32;
    /// Where in that buffer transform feedback must leave its count of bytes, for a mesh shader that takes patches.
    pub const COUNTER_OFFSET: usize = 16;
    /// Where such a mesh shader then gets its three numbers of groups, for an indirect draw.
    pub const GROUPS_OFFSET: usize = 20;

    /// The contents of its buffer.
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        for (slot, word) in
            bytes.as_chunks_mut().0.iter_mut().zip([self.per_instance, self.first, self.end, self.index_bytes])
        {
            *slot = word.to_le_bytes();
        }
        bytes
    }
}

impl Patches {
    /// The room that each group of a batch takes in the off-chip ring, from its start.
    pub const GROUP_OUTPUT_BYTES: u32 = 32 << 10;
    /// The size of what transform feedback records for one vertex: u, v, and the patch's number in its batch.
    pub const RECORD_BYTES: u32 = 16;

    /// The most lanes in a group of the hull shader. They are one wave of either size, because a guest's wave that
    /// has no patch ends without reaching the barriers, which a host does not allow.
    pub const GROUP_LANES: u32 = 32;

    fn of(registers: &Registers) -> Result<Self, ShaderError> {
        let config = registers.get(Register::VGT_LS_HS_CONFIG);
        let (per_group, input_points, output_points) = (field(config, 0, 8), field(config, 8, 6), field(config, 14, 6));
        let points = [input_points, output_points];
        if points.iter().any(|&count| count > 32 || !(1..=MAX_LANES).contains(&(per_group * count))) {
            return Err(ShaderError::Register(
                Register::VGT_LS_HS_CONFIG,
                "must give patches of 1 to 32 points, and groups of 1 to 256",
            ));
        }
        let tessellator = registers.get(Register::VGT_TF_PARAM);
        if field(tessellator, 0, 2) > 2 || field(tessellator, 2, 3) > 3 || field(tessellator, 5, 3) > 3 {
            return Err(ShaderError::Register(Register::VGT_TF_PARAM, "has a reserved type, partitioning or topology"));
        }
        let per_group = per_group.min(Self::GROUP_LANES / input_points.max(output_points));
        Ok(Self { per_group, input_points, output_points, tessellator })
    }

    /// The number of the hull shader's groups for so many patches.
    pub fn groups(self, patches: u32) -> u32 {
        patches.div_ceil(self.per_group)
    }

    /// The room that each group of a batch takes in the ring of factors, from its start.
    pub fn group_factor_bytes(self) -> u32 {
        const MOST_FACTORS: u32 = 6;
        self.per_group * MOST_FACTORS * 4
    }

    /// The most vertices that transform feedback records for one patch.
    pub fn most_records(self) -> u32 {
        const LEVEL: u32 = 64;
        let fixed = self.fixed_functions();
        match (fixed.primitive, fixed.domain) {
            (Primitive::Points, _) => (LEVEL + 1) * (LEVEL + 1),
            (_, Domain::Isolines) => LEVEL * LEVEL * 2,
            (_, Domain::Triangles) => LEVEL * LEVEL * 3 / 2 * 3,
            (_, Domain::Quads) => LEVEL * LEVEL * 2 * 3,
        }
    }

    /// Whether levels are rounded up to powers of two.
    pub(crate) fn rounds_to_powers(self) -> bool {
        field(self.tessellator, 2, 3) == 1
    }

    pub(crate) fn fixed_functions(self) -> FixedFunctions {
        let (domain, topology) = (Domain::ALL[field(self.tessellator, 0, 2) as usize], field(self.tessellator, 5, 3));
        FixedFunctions {
            domain,
            spacing: Spacing::ALL[field(self.tessellator, 2, 3).saturating_sub(1) as usize],
            primitive: match (topology, domain) {
                (0, _) => Primitive::Points,
                (_, Domain::Isolines) => Primitive::Lines,
                _ => Primitive::Triangles,
            },
            clockwise: topology == 2,
            ..FixedFunctions::default()
        }
    }
}

impl Mesh {
    /// With more shared memory than this, a group takes half of what it could, so that some goes unused.
    const USUAL_SHARED_BYTES: u32 = 27 << 10;
    /// The most groups along x. Further ones go in further rows.
    pub(crate) const ROW: u32 = 1 << 12;

    fn of(shader: &Shader, patches: Option<Patches>, has_geometry: bool) -> Result<Self, ShaderError> {
        let (registers, shared_bytes) = (&shader.registers, shader.shared_bytes());
        let mut topology = match patches {
            Some(patches) => Topology::list(patches.fixed_functions().primitive.vertices()),
            None => Topology::of(registers)?,
        };
        let (mut geometry, mut groups_per_primitive) = (None, 1);
        let output = if has_geometry {
            let instancing = registers.get(Register::VGT_GS_INSTANCE_CNT);
            let mut invocations = if bit(instancing, 0) { field(instancing, 2, 7).max(1) } else { 1 };
            if bit(instancing, 31) {
                groups_per_primitive = std::mem::replace(&mut invocations, 1);
            }
            geometry = Some([invocations, field(registers.get(Register::VGT_GS_MAX_VERT_OUT), 0, 11).max(1)]);
            let kind = field(registers.get(Register::VGT_GS_OUT_PRIM_TYPE), 0, 6);
            let unknown = ShaderError::Register(Register::VGT_GS_OUT_PRIM_TYPE, "must be points, lines or triangles");
            *Primitive::ALL.get(kind as usize).ok_or(unknown)?
        } else {
            topology = topology.without_adjacency();
            Primitive::ALL[topology.corners as usize - 1]
        };

        let one =
            Self { patches, per_group: 1, groups_per_primitive, topology, geometry, output, spare_shared: [0; 2] };
        if one.lanes() > MAX_LANES {
            return Err(ShaderError::Register(Register::VGT_GS_MAX_VERT_OUT, "gives a group more than 256 vertices"));
        }
        // The shader has laid out its local data share for groups no larger than these. One wave is enough for a host.
        let limits = registers.get(Register::VGT_GS_ONCHIP_CNTL);
        let (most_vertices, most_primitives) = (field(limits, 0, 11), field(limits, 11, 11).max(1));
        let fitting = (most_vertices / topology.corners).min(most_primitives);
        let fitting = if shared_bytes > Self::USUAL_SHARED_BYTES { fitting / 2 } else { fitting };
        let per_group = if groups_per_primitive > 1 { 1 } else { fitting.min(shader.wave_size / one.lanes()).max(1) };

        // The hardware puts the input vertices first. Compilers follow them by the output vertices and a few counts.
        const COUNTS_BYTES: u32 = 1024;
        let vertex_bytes =
            if has_geometry { 4 * field(registers.get(Register::VGT_ESGS_RING_ITEMSIZE), 0, 15) } else { 0 };
        let input_bytes = (most_vertices.min(most_primitives * topology.corners) * vertex_bytes).min(shared_bytes);
        let outputs_used = (shared_bytes - input_bytes) * per_group / most_primitives;
        let spare = [
            [per_group * topology.corners * vertex_bytes, input_bytes],
            [input_bytes + topology.corners * vertex_bytes + outputs_used, shared_bytes.saturating_sub(COUNTS_BYTES)],
        ];
        let spare_shared = spare.into_iter().max_by_key(|&[start, end]| end.saturating_sub(start)).unwrap_or_default();
        Ok(Self { per_group, spare_shared, ..one })
    }

    /// The number of groups along each axis for so many primitives.
    pub fn groups(self, primitives: u32) -> [u32; 3] {
        let groups = primitives.div_ceil(self.per_group).saturating_mul(self.groups_per_primitive);
        [groups.min(Self::ROW), groups.div_ceil(Self::ROW), 1]
    }

    /// The most vertices and primitives that a group makes of each primitive that it takes.
    pub(crate) fn amplification(self) -> [u32; 2] {
        self.geometry.map_or([self.topology.corners, 1], |[invocations, vertices]| [invocations * vertices; 2])
    }

    pub(crate) fn lanes(self) -> u32 {
        self.per_group * self.amplification()[0].max(self.topology.corners)
    }
}

impl Shader {
    /// What it becomes on the host.
    pub fn drawing(&self) -> Result<Drawing, ShaderError> {
        const EVALUATION: u32 = 1;
        const COPY: u32 = 2;
        let registers = &self.registers;
        let stages = || registers.get(Register::VGT_SHADER_STAGES_EN);
        Ok(match self.stage {
            ShaderStage::Compute | ShaderStage::Pixel => Drawing::Direct,
            ShaderStage::Hull => Drawing::Hull(Patches::of(registers)?),
            ShaderStage::Vertex => match field(stages(), 6, 2) {
                EVALUATION => Drawing::Evaluation(Patches::of(registers)?),
                COPY => {
                    return Err(ShaderError::Register(
                        Register::VGT_SHADER_STAGES_EN,
                        "asks for a geometry shader without NGG, which is not supported",
                    ));
                }
                _ => Drawing::Direct,
            },
            ShaderStage::Geometry => {
                let patches = (field(stages(), 3, 2) == EVALUATION).then(|| Patches::of(registers)).transpose()?;
                // Without a local data share, no vertex can learn of another.
                let (has_geometry, passes_through) = (bit(stages(), 5), bit(stages(), 25));
                if has_geometry || (self.shared_bytes() > 0 && !passes_through) {
                    Drawing::Mesh(Mesh::of(self, patches, has_geometry)?)
                } else {
                    patches.map_or(Drawing::Direct, Drawing::Evaluation)
                }
            }
        })
    }
}
