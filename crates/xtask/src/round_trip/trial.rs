//! The scene in which a case's own SPIR-V runs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use shaderlift_vulkan::scene::{Attribute, Depth, Draw, Geometry, Image, Indices, Scene, Shader, Step, Vertices, Work};
use shaderlift_vulkan::vk::{self, Format, PrimitiveTopology as Topology};
use spirv::{BuiltIn, ExecutionMode, StorageClass};

use super::case::{Case, Stage};
use super::compare::{Output, Place};
use super::numbers::{Kind, between};
use super::reflect::{Class, Contents, Reflection, Resource, Slot};
use super::resources::{block, wide_format};

/// The width and height of the frame.
pub const SIDE: u32 = 48;
/// More than a wave has lanes, and a multiple of the size of most primitives.
const VERTICES: u32 = 72;
/// The length of an array that ends a block.
const OPEN_LENGTH: u32 = 512;

pub type Uniforms = BTreeMap<String, Vec<String>>;

/// A scene of one step, and where its results are.
#[derive(Default)]
pub struct Trial {
    pub scene: Scene,
    pub outputs: Vec<Output>,
    /// Why it can be compiled but not run.
    pub obstacle: Option<&'static str>,
}

impl Trial {
    /// The seed changes only the contents of memory. Seed 0 takes what values the source gives.
    pub fn new(case: &Case, seed: u64) -> Result<Self> {
        let (mut trial, rng) = (Self::default(), &mut Rng::with_seed(seed));
        let uniforms = if seed == 0 { &case.uniforms } else { &Uniforms::new() };
        let (mut shaders, mut resources, mut pushed) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (stage, words) in &case.modules {
            let module = Reflection::new(words)?;
            module.resources(OPEN_LENGTH)?.into_iter().for_each(|resource| merge(&mut resources, resource));
            pushed.extend(module.push_constants()?);
            shaders.push(Shader {
                stage: stage.flags(),
                spirv: words.clone(),
                entry: module.entry,
                ..Shader::default()
            });
        }
        let bindings = resources.values().map(|resource| trial.bind(resource, uniforms, rng)).collect::<Result<_>>()?;
        trial.note_pointers(&pushed);
        let work = match case.reflect(Stage::Compute) {
            // Groups in one row of a kernel that ignores y would race.
            Some(kernel) => Work::Dispatch([2, if kernel.group_height()? > 1 { 2 } else { 1 }, 1]),
            None => Work::Draw(trial.draw(case, rng)?.into()),
        };
        trial.scene.steps.push(Step { shaders, bindings, push_constants: block(&pushed, uniforms, rng), work });
        Ok(trial)
    }

    fn draw(&mut self, case: &Case, rng: &mut Rng) -> Result<Draw> {
        let pixel = case.reflect(Stage::Pixel).context("there is no pixel shader")?;
        let mut draw =
            Draw { extent: [SIDE; 2], geometry: Geometry::Vertices(self.vertices(case, rng)?), ..Draw::default() };
        let mut target = |place, format, components| {
            let image = Image::flat(format, [SIDE; 2]);
            self.outputs.push(Output::of_texels(place, format, image.level_offset(1), components)?);
            anyhow::Ok(self.scene.add_image(image, vk::ImageViewType::TYPE_2D))
        };
        for slot in pixel.slots(StorageClass::Output)? {
            let location = slot.location as usize;
            ensure!(location >= draw.colors.len(), "two outputs share a location");
            // A location that is passed over has a target too, but Vulkan leaves its contents open.
            for unused in draw.colors.len()..location {
                draw.colors.push(Some(target(Place::Color(unused), wide_format(Class::Float), 0)?));
            }
            let is_narrow = case.narrow_targets && slot.scalar.class == Class::Float;
            let format = if is_narrow { Format::R8G8B8A8_UNORM } else { wide_format(slot.scalar.class) };
            draw.colors.push(Some(target(Place::Color(location), format, slot.count)?));
        }
        if pixel.has_builtin(BuiltIn::FragDepth) {
            let view = target(Place::Depth, Format::D32_SFLOAT, 1)?;
            self.scene.images[view.image].texels = 1_f32.to_le_bytes().repeat((SIDE * SIDE) as usize);
            draw.depth = Some(Depth { view, compare: vk::CompareOp::LESS_OR_EQUAL });
        }
        Ok(draw)
    }

    fn vertices(&mut self, case: &Case, rng: &mut Rng) -> Result<Vertices> {
        let shader = case.reflect(Stage::Vertex).context("there is no vertex shader")?;
        let (topology, corners) = topology(case)?;
        let slots = shader.slots(StorageClass::Input)?;
        // One with no input makes its own, most often a triangle that covers the frame.
        let count = if slots.is_empty() { corners } else { VERTICES / corners * corners };
        let centres: Vec<_> = (0..count / corners).map(|_| [(); 2].map(|()| between(rng, -0.6, 0.6))).collect();
        let attributes = slots.iter().map(|slot| self.attribute(slot, &centres, corners, rng)).collect();
        // Half of the cases are indexed.
        let indices = (case.name.len().is_multiple_of(2) && !slots.is_empty()).then(|| {
            let backwards = (0..count as u16).rev().flat_map(u16::to_le_bytes).collect();
            Indices {
                span: self.scene.add_buffer(backwards),
                kind: vk::IndexType::UINT16,
                base_vertex: 0,
                restart: false,
            }
        });
        let instances = 0..1 + u32::from(shader.has_builtin(BuiltIn::InstanceIndex));
        let patch_points = if topology == Topology::PATCH_LIST { corners } else { 0 };
        Ok(Vertices { topology, patch_points, range: 0..count, instances, indices, attributes })
    }

    /// Any attribute may be the position, so each is a point on the screen near the centre of its primitive.
    fn attribute(&mut self, slot: &Slot, centres: &[[f64; 2]], corners: u32, rng: &mut Rng) -> Attribute {
        let (kind, stride) = (Kind::of(slot.scalar), slot.scalar.bytes * slot.count);
        let mut bytes = vec![0; centres.len() * corners as usize * stride];
        for (position, part) in bytes.chunks_mut(kind.bytes()).enumerate() {
            let (vertex, axis) = (position / slot.count, position % slot.count);
            let value = match (slot.scalar.class, axis) {
                (Class::Float, 0 | 1) if slot.count > 1 => {
                    centres[vertex / corners as usize][axis] + between(rng, -0.4, 0.4)
                }
                (Class::Float, 3) => between(rng, 0.9, 1.1),
                (Class::Float, _) => between(rng, 0.1, 0.6),
                _ => rng.u8(..2).into(),
            };
            kind.write(part, value);
        }
        Attribute {
            location: slot.location,
            format: attribute_format(slot),
            span: self.scene.add_buffer(bytes),
            stride: stride as u32,
        }
    }
}

/// Stages may declare different parts of one block.
fn merge(resources: &mut BTreeMap<(u32, u32), Resource>, resource: Resource) {
    let kept = resources.entry((resource.set, resource.binding)).or_insert_with(|| resource.clone());
    if let (Contents::Block { leaves: kept, .. }, Contents::Block { leaves, .. }) =
        (&mut kept.contents, resource.contents)
    {
        kept.extend(leaves);
        kept.sort_by_key(|leaf| leaf.offset);
        kept.dedup_by_key(|leaf| leaf.offset);
    }
}

/// The topology that the stages take, and the number of vertices in a primitive.
fn topology(case: &Case) -> Result<(Topology, u32)> {
    const INPUTS: [(ExecutionMode, Topology, u32); 5] = [
        (ExecutionMode::InputPoints, Topology::POINT_LIST, 1),
        (ExecutionMode::InputLines, Topology::LINE_LIST, 2),
        (ExecutionMode::Triangles, Topology::TRIANGLE_LIST, 3),
        (ExecutionMode::InputLinesAdjacency, Topology::LINE_LIST_WITH_ADJACENCY, 4),
        (ExecutionMode::InputTrianglesAdjacency, Topology::TRIANGLE_LIST_WITH_ADJACENCY, 6),
    ];
    if let Some(control) = case.reflect(Stage::Control) {
        let points = case.patch_points.or(control.mode(ExecutionMode::OutputVertices).map(|count| count[0]));
        return Ok((
            Topology::PATCH_LIST,
            points.filter(|points| (1..=32).contains(points)).context("a patch has no size")?,
        ));
    }
    let points = case.reflect(Stage::Pixel).is_some_and(|pixel| pixel.has_builtin(BuiltIn::PointCoord));
    let input = match case.reflect(Stage::Geometry) {
        Some(shader) => {
            INPUTS.into_iter().find(|row| shader.mode(row.0).is_some()).context("a geometry shader has no input")?
        }
        None => INPUTS[if points { 0 } else { 2 }],
    };
    Ok((input.1, input.2))
}

/// Vulkan numbers the formats of one width by their components, and then as unsigned, signed and float.
fn attribute_format(slot: &Slot) -> Format {
    let (first, step) = match slot.scalar.bytes {
        2 => (Format::R16_UINT, 7),
        8 => (Format::R64_UINT, 3),
        _ => (Format::R32_UINT, 3),
    };
    let class = [Class::Unsigned, Class::Signed, Class::Float].iter().position(|&class| class == slot.scalar.class);
    Format::from_raw(first.as_raw() + (step * (slot.count - 1) + class.unwrap_or(0)) as i32)
}
