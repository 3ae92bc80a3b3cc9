//! The steps of a draw, as its shaders' [`Drawing`]s ask for them.

use ash::vk;
use shaderlift::rdna::{Batch, Companion, Drawing, Mesh, Patches, Register, Registers};
use shaderlift::{CapturedShader, Draw};
use shaderlift_target::host::{BATCH_BINDING, FACTORS_BINDING, VERTICES_BINDING};

use super::{ReplayError, Source, Staged, Tools, memory, refusal};
use crate::scene::{self, Feedback, Geometry, Image, Span, Vertices, Work};

/// The most memory that is set aside for what the tessellator makes.
const MAX_RECORD_BYTES: u64 = 1 << 27;

fn drawing(captured: &CapturedShader) -> Result<Drawing, ReplayError> {
    Ok(captured.shader.drawing().map_err(|error| shaderlift::Error::Rdna(error.into()))?)
}

impl Staged<'_> {
    pub(super) fn add_draw(
        &mut self,
        draw: &Draw,
        shaders: &[CapturedShader],
        tools: &mut Tools,
    ) -> Result<(), ReplayError> {
        let Some((first, rest)) = shaders.split_first() else { return Err(refusal("a draw needs a shader")) };
        let indices = draw.indices.map(|indices| self.index_buffer(indices, draw.vertices)).transpose()?;
        let mut sources: Vec<_> = shaders.iter().map(Source::Guest).collect();
        let geometry = match drawing(first)? {
            Drawing::Direct => Geometry::Vertices(Vertices {
                topology: topology(first.shader.registers.get(Register::VGT_PRIMITIVE_TYPE))?,
                range: 0..draw.vertices,
                instances: 0..draw.instances,
                indices,
                ..Default::default()
            }),
            Drawing::Mesh(mesh @ Mesh { patches: None, .. }) => {
                let (batch, _) = self.add_batch(draw, mesh.topology.primitives(draw.vertices), indices)?;
                Geometry::Mesh(mesh.groups(batch.end))
            }
            Drawing::Hull(patches) => {
                let (batch, table) = self.add_batch(draw, draw.vertices / patches.input_points, indices)?;
                self.add_step(&[sources.remove(0)], Work::Dispatch([patches.groups(batch.end), 1, 1]), tools)?;
                let factors = self.factor_ring(&first.shader.registers, patches, batch.end)?;
                self.tables.push((FACTORS_BINDING, factors));
                let one_vertex_each = Geometry::Vertices(Vertices {
                    topology: vk::PrimitiveTopology::PATCH_LIST,
                    patch_points: 1,
                    range: 0..batch.end,
                    ..Default::default()
                });
                match rest.first().map(drawing).transpose()? {
                    Some(Drawing::Evaluation(patches)) => {
                        sources.splice(..0, [Companion::Vertex, Companion::Control(patches)].map(Source::Companion));
                        one_vertex_each
                    }
                    Some(Drawing::Mesh(mesh @ Mesh { patches: Some(patches), .. })) => {
                        let feedback = self.add_records(patches, batch, &table)?;
                        let recording =
                            scene::Draw { geometry: one_vertex_each, extent: [1, 1], feedback, ..Default::default() };
                        let recorder = [Companion::Vertex, Companion::Control(patches), Companion::Recorder(patches)];
                        self.add_step(&recorder.map(Source::Companion), Work::Draw(Box::new(recording)), tools)?;
                        self.add_step(&[Source::Companion(Companion::Counter(mesh))], Work::Dispatch([1; 3]), tools)?;
                        Geometry::MeshIndirect(Span { bytes: Batch::GROUPS_OFFSET..Batch::BYTES, ..table })
                    }
                    _ => return Err(refusal("a hull shader needs a tessellation evaluation shader after it")),
                }
            }
            _ => return Err(refusal("a tessellation evaluation shader needs a hull shader before it")),
        };
        let work = Work::Draw(Box::new(self.add_targets(draw, geometry)));
        self.add_step(&sources, work, tools)
    }

    fn index_buffer(&self, indices: shaderlift::Indices, count: u32) -> Result<scene::Indices, ReplayError> {
        let kind = match indices.bytes {
            2 => vk::IndexType::UINT16,
            4 => vk::IndexType::UINT32,
            other => return Err(refusal(format!("an index has 2 or 4 bytes, not {other}"))),
        };
        let span = memory::span(&self.scene, indices.address, u64::from(indices.bytes) * u64::from(count))?;
        Ok(scene::Indices { span, kind, base_vertex: 0, restart: false })
    }

    /// Makes one batch of the whole draw, and gives it with its buffer.
    fn add_batch(
        &mut self,
        draw: &Draw,
        per_instance: u32,
        indices: Option<scene::Indices>,
    ) -> Result<(Batch, Span), ReplayError> {
        let end =
            per_instance.checked_mul(draw.instances).ok_or_else(|| refusal("the draw has 2^32 or more primitives"))?;
        let batch = Batch { per_instance, first: 0, end, index_bytes: draw.indices.map_or(0, |indices| indices.bytes) };
        let table = self.scene.add_buffer(batch.to_bytes().to_vec());
        // A copy starts where a binding may, and ends with a whole word.
        let mut copy = indices.map_or(Vec::new(), |scene::Indices { span, .. }| {
            self.scene.buffers[span.buffer].bytes.iter().copied().take(span.bytes.end).skip(span.bytes.start).collect()
        });
        copy.resize(copy.len().next_multiple_of(4).max(4), 0);
        self.tables = vec![(BATCH_BINDING, table.clone()), (VERTICES_BINDING, self.scene.add_buffer(copy))];
        Ok((batch, table))
    }

    fn factor_ring(&self, registers: &Registers, patches: Patches, count: u32) -> Result<Span, ReplayError> {
        let [low, high] = [Register::VGT_TF_MEMORY_BASE, Register::VGT_TF_MEMORY_BASE_HI]
            .map(|register| u64::from(registers.get(register)));
        let address = ((high << 40 | low << 8) << 16) as i64 >> 16;
        memory::span(
            &self.scene,
            address as u64,
            u64::from(patches.groups(count).max(1)) * u64::from(patches.group_factor_bytes()),
        )
    }

    /// Sets aside room for all that the tessellator can make of a batch, as the input of the steps that follow.
    fn add_records(&mut self, patches: Patches, batch: Batch, table: &Span) -> Result<Option<Feedback>, ReplayError> {
        let bytes = u64::from(batch.end.max(1)) * u64::from(patches.most_records() * Patches::RECORD_BYTES);
        if bytes > MAX_RECORD_BYTES {
            return Err(refusal(format!(
                "the patches could make {bytes} bytes of vertices, and the limit is {MAX_RECORD_BYTES}"
            )));
        }
        let records = self.scene.add_buffer(vec![0; bytes as usize]);
        self.tables.retain(|&(binding, _)| binding != VERTICES_BINDING);
        self.tables.push((VERTICES_BINDING, records.clone()));
        Ok(Some(Feedback { records, counter: Span { bytes: Batch::COUNTER_OFFSET..Batch::GROUPS_OFFSET, ..*table } }))
    }

    fn add_targets(&mut self, draw: &Draw, geometry: Geometry) -> scene::Draw {
        let mut target = |image| self.scene.add_image(image, vk::ImageViewType::TYPE_2D);
        let colour = |&format: &u32| Image::flat(vk::Format::from_raw(format as i32), draw.size);
        let colors = draw.colour_formats.iter().map(|format| Some(target(colour(format)))).collect();
        let depth = draw.depth.then(|| {
            let mut image = Image::flat(vk::Format::D32_SFLOAT, draw.size);
            image.texels = 1f32.to_le_bytes().repeat(image.level_offset(1) / 4);
            scene::Depth { view: target(image), compare: vk::CompareOp::LESS_OR_EQUAL }
        });
        scene::Draw { geometry, colors, depth, extent: draw.size, ..Default::default() }
    }
}

fn topology(primitive_type: u32) -> Result<vk::PrimitiveTopology, ReplayError> {
    use vk::PrimitiveTopology as Topology;
    Ok(match primitive_type & 0x3f {
        1 => Topology::POINT_LIST,
        2 => Topology::LINE_LIST,
        3 => Topology::LINE_STRIP,
        0 | 4 => Topology::TRIANGLE_LIST,
        5 => Topology::TRIANGLE_FAN,
        6 => Topology::TRIANGLE_STRIP,
        10 => Topology::LINE_LIST_WITH_ADJACENCY,
        11 => Topology::LINE_STRIP_WITH_ADJACENCY,
        12 => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
        13 => Topology::TRIANGLE_STRIP_WITH_ADJACENCY,
        other => return Err(refusal(format!("Vulkan has no topology for VGT_PRIMITIVE_TYPE {other}"))),
    })
}
