//! Work for a device as plain data: memory, images, and the dispatches and draws that use them.
//!
//! Buffers and images are named by their positions in the [`Scene`].

use std::ops::Range;

use ash::vk;
use shaderlift_spirv::Interface;
use shaderlift_target::host::{FAULTS_BINDING, PAGE_BYTES, PAGE_TABLE_BINDING};
use shaderlift_target::{Dispatch, Requirements};

use crate::Block;

/// Everything that one submission needs. The device adds the page table and the fault buffer.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Its memory, which a run updates.
    pub buffers: Vec<Buffer>,
    /// Its images, which a run updates.
    pub images: Vec<Image>,
    /// Each step sees all that the earlier ones wrote.
    pub steps: Vec<Step>,
}

/// A piece of memory. It is filled up to whole pages with zeros, and a [`Span`] may reach into those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    /// Where the page table maps it, a multiple of the page size. No two buffers share a page.
    pub address: Option<u64>,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl Buffer {
    /// Its size on the device.
    pub fn mapped_bytes(&self) -> usize {
        self.bytes.len().max(1).next_multiple_of(PAGE_BYTES as usize)
    }
}

/// Part of a buffer. Spans may overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The buffer.
    pub buffer: usize,
    /// The part, which is not empty.
    pub bytes: Range<usize>,
}

/// An image of any shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Its number of dimensions. A cube is six layers of two.
    pub kind: vk::ImageType,
    /// A colour, depth or stencil format, but not depth and stencil together.
    pub format: vk::Format,
    /// The size of level 0.
    pub extent: [u32; 3],
    /// The number of layers.
    pub layers: u32,
    /// The number of mip levels.
    pub levels: u32,
    /// The number of samples in a texel.
    pub samples: u32,
    /// Its levels in order with no padding; in each, layers, then slices, rows, texels and samples. Empty stands
    /// for zeros. A multisampled depth or stencil image starts as zeros, and is not read back.
    pub texels: Vec<u8>,
}

impl Image {
    /// A 2D image of zeros, with one layer, level and sample.
    pub fn flat(format: vk::Format, [width, height]: [u32; 2]) -> Self {
        let (kind, extent) = (vk::ImageType::TYPE_2D, [width, height, 1]);
        Self { kind, format, extent, layers: 1, levels: 1, samples: 1, texels: Vec::new() }
    }

    /// The size of a mip level.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| size.unbounded_shr(level).max(1))
    }

    /// Where a level starts in [`texels`](Self::texels). One past the last gives their length.
    pub fn level_offset(&self, level: u32) -> usize {
        let Some(block) = Block::of(self.format) else { return 0 };
        let level_bytes = |level| {
            let [width, height, depth] = self.level_extent(level);
            let factors = [width.div_ceil(block.side), height.div_ceil(block.side), depth, self.layers, self.samples];
            factors.into_iter().fold(block.bytes as usize, |bytes, factor| bytes.saturating_mul(factor as usize))
        };
        (0..level).map(level_bytes).fold(0, usize::saturating_add)
    }

    /// A view of all of it, when it is at `position` in the scene.
    pub fn view(&self, position: usize, kind: vk::ImageViewType) -> View {
        let swizzle = [vk::ComponentSwizzle::IDENTITY; 4];
        View { image: position, kind, format: self.format, swizzle, levels: 0..self.levels, layers: 0..self.layers }
    }
}

/// An image as a shader or a draw sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// The image.
    pub image: usize,
    /// Its shape.
    pub kind: vk::ImageViewType,
    /// The image's format, or another of the same size.
    pub format: vk::Format,
    /// Where red, green, blue and alpha come from.
    pub swizzle: [vk::ComponentSwizzle; 4],
    /// The mip levels.
    pub levels: Range<u32>,
    /// The layers.
    pub layers: Range<u32>,
}

/// The fields of `VkSamplerCreateInfo`. The default takes the nearest texel of level 0, and repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Sampler {
    pub mag_filter: vk::Filter,
    pub min_filter: vk::Filter,
    pub mipmap_mode: vk::SamplerMipmapMode,
    pub address_modes: [vk::SamplerAddressMode; 3],
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub max_anisotropy: Option<f32>,
    pub compare: Option<vk::CompareOp>,
    pub border: vk::BorderColor,
    pub unnormalized: bool,
    pub reduction: vk::SamplerReductionMode,
}

/// What one element of a binding refers to.
#[derive(Clone, Debug, PartialEq)]
pub enum Descriptor {
    /// Nothing: the binding is partially bound, and no shader may use this element.
    Unbound,
    /// Nothing, but it reads as zeros. The device must have `nullDescriptor`.
    Null,
    /// The page table of the buffers that have an address, as a storage buffer.
    PageTable,
    /// The fault buffer, as a storage buffer.
    Faults,
    /// A storage or uniform buffer.
    Buffer(Span),
    /// A storage or uniform texel buffer.
    Texels(Span, vk::Format),
    /// A sampled or storage image.
    Image(View),
    /// A sampler.
    Sampler(Sampler),
    /// An image with its sampler.
    Combined(View, Sampler),
}

/// One binding of a descriptor set, which every stage of its step can see.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// The set.
    pub set: u32,
    /// The number within the set.
    pub binding: u32,
    /// The type of its descriptors.
    pub kind: vk::DescriptorType,
    /// Its elements: one, unless it is an array.
    pub descriptors: Vec<Descriptor>,
}

impl Binding {
    /// One storage buffer.
    pub fn storage(set: u32, binding: u32, descriptor: Descriptor) -> Self {
        Self { set, binding, kind: vk::DescriptorType::STORAGE_BUFFER, descriptors: vec![descriptor] }
    }
}

/// One stage of a pipeline.
#[derive(Clone, Debug, Default)]
pub struct Shader {
    /// The stage.
    pub stage: vk::ShaderStageFlags,
    /// The module.
    pub spirv: Vec<u32>,
    /// The name of its entry point.
    pub entry: String,
    /// What it needs, and all that is enabled for it. Without them, the scene runs with every feature.
    pub requirements: Option<Requirements>,
    /// The id and value of each specialisation constant.
    pub specialization: Vec<(u32, u32)>,
}

/// A pipeline, and one use of it.
#[derive(Clone, Debug)]
pub struct Step {
    /// A compute shader, or the stages of a draw.
    pub shaders: Vec<Shader>,
    /// What they can reach.
    pub bindings: Vec<Binding>,
    /// The push constants, a whole number of words.
    pub push_constants: Vec<u8>,
    /// What to do with them.
    pub work: Work,
}

/// A command that runs shaders.
#[derive(Clone, Debug)]
pub enum Work {
    /// So many groups along each axis.
    Dispatch([u32; 3]),
    /// A draw.
    Draw(Box<Draw>),
}

/// A draw, with no blending. Its targets keep what it does not cover.
#[derive(Clone, Debug, Default)]
pub struct Draw {
    /// What it draws.
    pub geometry: Geometry,
    /// The colour target of each location. All targets have one number of samples.
    pub colors: Vec<Option<View>>,
    /// The depth or stencil target.
    pub depth: Option<Depth>,
    /// The size of the area that is drawn to. Every viewport covers it, with depths from 0 to 1.
    pub extent: [u32; 2],
    /// The faces to drop.
    pub cull: vk::CullModeFlags,
    /// The winding of a front face.
    pub front_face: vk::FrontFace,
    /// Where transform feedback records the primitives, which are then not rasterised.
    pub feedback: Option<Feedback>,
}

/// The first buffer of transform feedback.
#[derive(Clone, Debug)]
pub struct Feedback {
    /// Where the vertices go, from its start.
    pub records: Span,
    /// The word that gets the number of bytes that they take.
    pub counter: Span,
}

/// A depth target and its test. One with a stencil format is not tested, and takes each fragment's reference.
#[derive(Clone, Debug)]
pub struct Depth {
    /// The target.
    pub view: View,
    /// The test. Fragments that pass write their depth.
    pub compare: vk::CompareOp,
}

/// Where a draw's primitives come from.
#[derive(Clone, Debug)]
pub enum Geometry {
    /// A vertex shader.
    Vertices(Vertices),
    /// So many groups of a mesh shader along each axis.
    Mesh([u32; 3]),
    /// As `Mesh`, with the three numbers in memory.
    MeshIndirect(Span),
}

impl Default for Geometry {
    fn default() -> Self {
        Self::Vertices(Vertices::default())
    }
}

/// The input of a vertex shader.
#[derive(Clone, Debug)]
pub struct Vertices {
    /// How vertices make primitives.
    pub topology: vk::PrimitiveTopology,
    /// The number of vertices in a patch, if that is the topology.
    pub patch_points: u32,
    /// The vertices; or with `indices`, the positions of the indices.
    pub range: Range<u32>,
    /// The instances.
    pub instances: Range<u32>,
    /// The index buffer.
    pub indices: Option<Indices>,
    /// The vertex inputs. Each has a vertex binding of its own, numbered by its position here.
    pub attributes: Vec<Attribute>,
}

impl Default for Vertices {
    /// One triangle.
    fn default() -> Self {
        let topology = vk::PrimitiveTopology::TRIANGLE_LIST;
        Self { topology, patch_points: 0, range: 0..3, instances: 0..1, indices: None, attributes: Vec::new() }
    }
}

/// An index buffer.
#[derive(Clone, Debug)]
pub struct Indices {
    /// The indices.
    pub span: Span,
    /// Their width.
    pub kind: vk::IndexType,
    /// What is added to each.
    pub base_vertex: i32,
    /// Whether an index of all ones starts a new strip or fan.
    pub restart: bool,
}

/// An input of a vertex shader, with a value for each vertex.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its location.
    pub location: u32,
    /// The format of a value.
    pub format: vk::Format,
    /// The values.
    pub span: Span,
    /// The distance from one to the next.
    pub stride: u32,
}

impl Draw {
    /// Its targets, each with the use that it is put to.
    pub(crate) fn targets(&self) -> impl Iterator<Item = (&View, vk::ImageUsageFlags)> {
        let colors = self.colors.iter().flatten().map(|view| (view, vk::ImageUsageFlags::COLOR_ATTACHMENT));
        colors.chain(self.depth.iter().map(|depth| (&depth.view, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)))
    }
}

impl Binding {
    /// The use that its images are put to.
    pub(crate) fn image_usage(&self) -> vk::ImageUsageFlags {
        match self.kind {
            vk::DescriptorType::STORAGE_IMAGE => vk::ImageUsageFlags::STORAGE,
            _ => vk::ImageUsageFlags::SAMPLED,
        }
    }
}

impl Step {
    /// Its work, if that is a draw.
    pub fn draw(&self) -> Option<&Draw> {
        match &self.work {
            Work::Draw(draw) => Some(draw),
            Work::Dispatch(_) => None,
        }
    }

    pub(crate) fn stages(&self) -> vk::ShaderStageFlags {
        self.shaders.iter().fold(vk::ShaderStageFlags::empty(), |stages, shader| stages | shader.stage)
    }
}

impl Scene {
    /// Adds a buffer that the page table does not map, and gives all of it. It must not be empty.
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> Span {
        let span = Span { buffer: self.buffers.len(), bytes: 0..bytes.len() };
        self.buffers.push(Buffer { address: None, bytes });
        span
    }

    /// Adds an image, and gives a view of all of it.
    pub fn add_image(&mut self, image: Image, kind: vk::ImageViewType) -> View {
        let view = image.view(self.images.len(), kind);
        self.images.push(image);
        view
    }

    pub(crate) fn shaders(&self) -> impl Iterator<Item = &Shader> {
        self.steps.iter().flat_map(|step| &step.shaders)
    }

    /// Every descriptor, with its binding.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = (&Binding, &Descriptor)> {
        let bindings = self.steps.iter().flat_map(|step| &step.bindings);
        bindings.flat_map(|binding| binding.descriptors.iter().map(move |descriptor| (binding, descriptor)))
    }

    /// Every view, with the use that it is put to.
    pub(crate) fn views(&self) -> impl Iterator<Item = (&View, vk::ImageUsageFlags)> {
        let bound = self.descriptors().filter_map(|(binding, descriptor)| match descriptor {
            Descriptor::Image(view) | Descriptor::Combined(view, _) => Some((view, binding.image_usage())),
            _ => None,
        });
        bound.chain(self.steps.iter().filter_map(Step::draw).flat_map(Draw::targets))
    }

    /// One dispatch of a kernel, with those of its bindings that the module uses.
    pub(crate) fn of_dispatch(spirv: &[u32], entry: &str, requirements: &Requirements, dispatch: &Dispatch) -> Self {
        let bind = |number| {
            let guest = dispatch.buffers.iter().position(|buffer| buffer.binding == Some(number));
            let descriptor = match (guest, number) {
                (Some(buffer), _) => {
                    Descriptor::Buffer(Span { buffer, bytes: 0..dispatch.buffers[buffer].mapped_bytes() })
                }
                (None, PAGE_TABLE_BINDING) => Descriptor::PageTable,
                (None, FAULTS_BINDING) => Descriptor::Faults,
                (None, _) => return None,
            };
            Some(Binding::storage(0, number, descriptor))
        };
        let shader = Shader {
            stage: vk::ShaderStageFlags::COMPUTE,
            spirv: spirv.to_vec(),
            entry: entry.into(),
            requirements: Some(*requirements),
            specialization: dispatch.specialization.clone(),
        };
        let step = Step {
            shaders: vec![shader],
            bindings: Interface::of(spirv).unwrap_or_default().bindings.into_iter().filter_map(bind).collect(),
            push_constants: Vec::new(),
            work: Work::Dispatch(dispatch.groups),
        };
        let buffers =
            dispatch.buffers.iter().map(|buffer| Buffer { address: Some(buffer.address), bytes: buffer.bytes.clone() });
        Self { buffers: buffers.collect(), images: Vec::new(), steps: vec![step] }
    }
}
