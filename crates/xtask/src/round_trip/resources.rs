//! Seeded buffers, images and samplers for what a pipeline declares.

use anyhow::{Context, Result};
use fastrand::Rng;
use shaderlift::rdna::descriptor::DataFormat;
use shaderlift_vulkan::scene::{Binding, Descriptor, Image, Sampler, Span, View};
use shaderlift_vulkan::vk::{self, DescriptorType as Type, Format, ImageViewType as Shape};
use spirv::{Dim, ImageFormat};

use super::compare::{Cell, Output, Place};
use super::numbers::{Kind, fill_leaf};
use super::reflect::{Class, Contents, ImageType, Leaf, Resource};
use super::trial::{SIDE, Trial, Uniforms};

/// The length of an array of descriptors that the host may choose.
const OPEN_COUNT: u32 = 4;
const TEXEL_BUFFER_LENGTH: usize = 256;
const LAYERS: u32 = 3;
const SAMPLES: u32 = 4;

/// In the order of SPIR-V's image formats, from 1.
const STORAGE_FORMATS: [Format; 39] = {
    use Format as F;
    [
        F::R32G32B32A32_SFLOAT,
        F::R16G16B16A16_SFLOAT,
        F::R32_SFLOAT,
        F::R8G8B8A8_UNORM,
        F::R8G8B8A8_SNORM,
        F::R32G32_SFLOAT,
        F::R16G16_SFLOAT,
        F::B10G11R11_UFLOAT_PACK32,
        F::R16_SFLOAT,
        F::R16G16B16A16_UNORM,
        F::A2B10G10R10_UNORM_PACK32,
        F::R16G16_UNORM,
        F::R8G8_UNORM,
        F::R16_UNORM,
        F::R8_UNORM,
        F::R16G16B16A16_SNORM,
        F::R16G16_SNORM,
        F::R8G8_SNORM,
        F::R16_SNORM,
        F::R8_SNORM,
        F::R32G32B32A32_SINT,
        F::R16G16B16A16_SINT,
        F::R8G8B8A8_SINT,
        F::R32_SINT,
        F::R32G32_SINT,
        F::R16G16_SINT,
        F::R8G8_SINT,
        F::R16_SINT,
        F::R8_SINT,
        F::R32G32B32A32_UINT,
        F::R16G16B16A16_UINT,
        F::R8G8B8A8_UINT,
        F::R32_UINT,
        F::A2B10G10R10_UINT_PACK32,
        F::R32G32_UINT,
        F::R16G16_UINT,
        F::R8G8_UINT,
        F::R16_UINT,
        F::R8_UINT,
    ]
};

/// Four components of 32 bits.
pub fn wide_format(class: Class) -> Format {
    match class {
        Class::Float => Format::R32G32B32A32_SFLOAT,
        Class::Signed => Format::R32G32B32A32_SINT,
        Class::Unsigned | Class::Pointer => Format::R32G32B32A32_UINT,
    }
}

/// The guest's format that lies in memory as `format` does.
pub fn guest_format(format: Format) -> Result<&'static DataFormat> {
    let colour = if format == Format::D32_SFLOAT { Format::R32_SFLOAT } else { format };
    DataFormat::from_vulkan(colour.as_raw() as u32).with_context(|| format!("the guest has no {format:?}"))
}

/// The contents of a block.
pub fn block(leaves: &[Leaf], uniforms: &Uniforms, rng: &mut Rng) -> Vec<u8> {
    let end = leaves.iter().map(|leaf| leaf.offset + leaf.scalar.bytes).max().unwrap_or(0);
    let mut bytes = vec![0; end.next_multiple_of(16)];
    for leaf in leaves {
        let given =
            uniforms.get(&leaf.path).and_then(|values| values.get(leaf.column.unwrap_or(0) * leaf.rows + leaf.row));
        fill_leaf(leaf, given.map(String::as_str), &mut bytes, rng);
    }
    bytes
}

fn texels(format: Format, length: usize, rng: &mut Rng) -> Result<Vec<u8>> {
    let (kind, mut bytes) = (Kind::of_texel(guest_format(format)?).0, vec![0; length]);
    bytes.chunks_mut(kind.bytes()).for_each(|part| kind.fill_texel(part, rng));
    Ok(bytes)
}

/// The binding's number decides among formats and samplers, so that every seed has the same pipeline.
fn format_of(image: &ImageType, binding: u32) -> Format {
    match image.class {
        _ if image.format != ImageFormat::Unknown => {
            STORAGE_FORMATS.get(image.format as usize - 1).copied().unwrap_or(Format::UNDEFINED)
        }
        Class::Float if image.depth => Format::D32_SFLOAT,
        Class::Float if !image.storage => {
            [Format::R32G32B32A32_SFLOAT, Format::R8G8B8A8_UNORM, Format::R16G16B16A16_SFLOAT][binding as usize % 3]
        }
        class => wide_format(class),
    }
}

fn sampler(binding: u32, filters: bool, compares: bool) -> Sampler {
    use vk::SamplerAddressMode as Wrap;
    let filter = if filters { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    Sampler {
        mag_filter: filter,
        min_filter: filter,
        mipmap_mode: if filters { vk::SamplerMipmapMode::LINEAR } else { vk::SamplerMipmapMode::NEAREST },
        address_modes: [[Wrap::REPEAT, Wrap::MIRRORED_REPEAT][binding as usize % 2]; 3],
        max_lod: 15.0,
        compare: compares.then_some(vk::CompareOp::LESS_OR_EQUAL),
        ..Sampler::default()
    }
}

impl Trial {
    pub(super) fn bind(&mut self, resource: &Resource, uniforms: &Uniforms, rng: &mut Rng) -> Result<Binding> {
        let kind = match &resource.contents {
            Contents::Block { storage: true, .. } => Type::STORAGE_BUFFER,
            Contents::Block { .. } => Type::UNIFORM_BUFFER,
            Contents::Image(image) | Contents::Combined(image) if image.dim == Dim::DimBuffer => {
                if image.storage {
                    Type::STORAGE_TEXEL_BUFFER
                } else {
                    Type::UNIFORM_TEXEL_BUFFER
                }
            }
            Contents::Image(image) if image.dim == Dim::DimSubpassData => {
                self.obstacle = Some("it has an input attachment");
                Type::INPUT_ATTACHMENT
            }
            Contents::Image(image) if image.storage => Type::STORAGE_IMAGE,
            Contents::Image(_) => Type::SAMPLED_IMAGE,
            Contents::Combined(_) => Type::COMBINED_IMAGE_SAMPLER,
            Contents::Sampler => Type::SAMPLER,
            Contents::AccelerationStructure => {
                self.obstacle = Some("it has an acceleration structure");
                Type::ACCELERATION_STRUCTURE_KHR
            }
        };
        let &Resource { set, binding, count, .. } = resource;
        let descriptors = (0..count.unwrap_or(OPEN_COUNT)).map(|_| self.descriptor(resource, uniforms, rng));
        Ok(Binding { set, binding, kind, descriptors: descriptors.collect::<Result<_>>()? })
    }

    fn descriptor(&mut self, resource: &Resource, uniforms: &Uniforms, rng: &mut Rng) -> Result<Descriptor> {
        let binding = resource.binding;
        Ok(match &resource.contents {
            Contents::Block { storage, leaves } => {
                self.note_pointers(leaves);
                let span = self.scene.add_buffer(block(leaves, uniforms, rng));
                if *storage {
                    let cells =
                        leaves.iter().map(|leaf| Cell { offset: leaf.offset, kind: Kind::of(leaf.scalar), count: 1 });
                    self.outputs.push(Output { place: Place::Buffer(span.buffer), cells: cells.collect() });
                }
                Descriptor::Buffer(span)
            }
            Contents::Image(image) | Contents::Combined(image) if image.dim == Dim::DimBuffer => {
                let format = format_of(image, binding);
                Descriptor::Texels(self.texel_buffer(format, image.storage, rng)?, format)
            }
            Contents::Image(image) => Descriptor::Image(self.image(image, binding, rng)?),
            Contents::Combined(image) => Descriptor::Combined(
                self.image(image, binding, rng)?,
                sampler(binding, image.class == Class::Float, image.depth),
            ),
            Contents::Sampler => Descriptor::Sampler(sampler(binding, true, false)),
            Contents::AccelerationStructure => Descriptor::Null,
        })
    }

    pub(super) fn note_pointers(&mut self, leaves: &[Leaf]) {
        if leaves.iter().any(|leaf| leaf.scalar.class == Class::Pointer) {
            self.obstacle = Some("it is given device addresses");
        }
    }

    fn texel_buffer(&mut self, format: Format, storage: bool, rng: &mut Rng) -> Result<Span> {
        let length = TEXEL_BUFFER_LENGTH * guest_format(format)?.bytes as usize;
        let span = self.scene.add_buffer(texels(format, length, rng)?);
        if storage {
            self.outputs.push(Output::of_texels(Place::Buffer(span.buffer), format, length, 4)?);
        }
        Ok(span)
    }

    fn image(&mut self, ty: &ImageType, binding: u32, rng: &mut Rng) -> Result<View> {
        // One that is addressed in texels covers the frame.
        let whole = ty.storage || ty.multisampled;
        let [width, height] = if whole { [SIDE; 2] } else { [16, 8] };
        let (kind, extent, faces, shapes) = match ty.dim {
            Dim::Dim1D => (vk::ImageType::TYPE_1D, [width, 1, 1], 1, [Shape::TYPE_1D, Shape::TYPE_1D_ARRAY]),
            Dim::Dim3D => (vk::ImageType::TYPE_3D, [width, height, 4], 1, [Shape::TYPE_3D; 2]),
            Dim::DimCube => (vk::ImageType::TYPE_2D, [height, height, 1], 6, [Shape::CUBE, Shape::CUBE_ARRAY]),
            _ => (vk::ImageType::TYPE_2D, [width, height, 1], 1, [Shape::TYPE_2D, Shape::TYPE_2D_ARRAY]),
        };
        let mut image = Image {
            kind,
            format: format_of(ty, binding),
            extent,
            layers: faces * if ty.arrayed { LAYERS } else { 1 },
            levels: if whole { 1 } else { 3 },
            samples: if ty.multisampled { SAMPLES } else { 1 },
            texels: Vec::new(),
        };
        let length = image.level_offset(image.levels);
        image.texels = texels(image.format, length, rng)?;
        let view = self.scene.add_image(image, shapes[usize::from(ty.arrayed)]);
        if ty.storage {
            self.outputs.push(Output::of_texels(Place::Image(view.image), view.format, length, 4)?);
        }
        Ok(view)
    }
}
