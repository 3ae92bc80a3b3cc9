//! Puts the buffers and images of a scene in guest memory, with the tables of descriptors that RADV's code reads.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use shaderlift::Regions;
use shaderlift::rdna::descriptor::{
    Bounds, BufferDescriptor, Channel, Filter, ImageDescriptor, ImageType, MipFilter, SamplerDescriptor, Wrap,
};
use shaderlift_vulkan::Scene;
use shaderlift_vulkan::scene::{Attribute, Binding, Descriptor, Sampler, Span, View};
use shaderlift_vulkan::vk::{self, DescriptorType as Type, Format, ImageViewType as Shape};

use crate::round_trip::resources::guest_format;

/// RADV's code joins this to a table's 32 bits of address. Everything else lies in the same 4 GiB.
pub const TABLES_HIGH: u32 = 0xffff_8000;
const TABLES: u64 = (TABLES_HIGH as u64) << 32 | 0x10_0000;
pub const CODE: u64 = TABLES + SPACING;
pub const FACTOR_RING: u64 = TABLES + 8 * SPACING;
const BUFFERS: u64 = TABLES + 16 * SPACING;
const IMAGES: u64 = TABLES + 256 * SPACING;
const PATCH_RING: u64 = FACTOR_RING + SPACING;
/// The distance between two buffers, images or shaders.
pub const SPACING: u64 = 1 << 22;
/// What one group of patches takes of the ring of their data, and at most of the ring of their factors.
const GROUP_BYTES: [u64; 2] = [32 << 10, 256 * 6 * 4];

pub fn buffer_address(buffer: usize) -> u64 {
    BUFFERS + buffer as u64 * SPACING
}

pub fn span_address(span: &Span) -> u64 {
    buffer_address(span.buffer) + span.bytes.start as u64
}

/// A V# of elements.
fn elements(span: &Span, stride: u32, format: Format, bounds: Bounds) -> Result<BufferDescriptor> {
    let (records, format) = (span.bytes.len() as u32 / stride, guest_format(format)?.number);
    Ok(BufferDescriptor { stride, format, bounds, ..BufferDescriptor::raw(span_address(span), records) })
}

/// Components that a format lacks are 0, or 1 for alpha.
fn swizzle(format: Format) -> Result<[Channel; 4]> {
    let (count, missing) =
        (guest_format(format)?.components(), [Channel::Zero, Channel::Zero, Channel::Zero, Channel::One]);
    Ok(std::array::from_fn(
        |component| if component < count { Channel::IDENTITY[component] } else { missing[component] },
    ))
}

/// The T# of all of an image, in the shape of a view.
fn image_descriptor(scene: &Scene, position: usize, shape: Shape) -> Result<ImageDescriptor> {
    let image = &scene.images[position];
    let ty = match (shape, image.samples > 1) {
        (Shape::TYPE_1D, _) => ImageType::D1,
        (Shape::TYPE_1D_ARRAY, _) => ImageType::D1Array,
        (Shape::TYPE_2D, false) => ImageType::D2,
        (Shape::TYPE_2D, true) => ImageType::D2Multisampled,
        (Shape::TYPE_2D_ARRAY, false) => ImageType::D2Array,
        (Shape::TYPE_2D_ARRAY, true) => ImageType::D2MultisampledArray,
        (Shape::TYPE_3D, _) => ImageType::D3,
        _ => ImageType::Cube,
    };
    let [width, height, depth] = image.extent;
    Ok(ImageDescriptor {
        depth: depth * image.layers,
        levels: image.levels,
        last_level: image.levels - 1,
        samples: image.samples,
        swizzle: swizzle(image.format)?,
        ..ImageDescriptor::new(IMAGES + position as u64 * SPACING, guest_format(image.format)?, ty, width, height)
    })
}

/// The guest addresses of an image's rows, in the order of its texels in the scene.
pub fn image_rows(scene: &Scene, position: usize) -> Result<Vec<Range<u64>>> {
    let shape =
        if scene.images[position].kind == vk::ImageType::TYPE_3D { Shape::TYPE_3D } else { Shape::TYPE_2D_ARRAY };
    let image = image_descriptor(scene, position, shape)?;
    let layout = image.linear_layout().context("the image is tiled")?;
    let rows = (0..image.levels).flat_map(|level| layout.level(level).row_ranges());
    Ok(rows.map(|row| image.address + row.start..image.address + row.end).collect())
}

fn sampler_descriptor(sampler: &Sampler) -> [u32; 4] {
    let filter = |filter| if filter == vk::Filter::LINEAR { Filter::Linear } else { Filter::Nearest };
    let descriptor = SamplerDescriptor {
        wrap: sampler
            .address_modes
            .map(|mode| if mode == vk::SamplerAddressMode::REPEAT { Wrap::Repeat } else { Wrap::Mirror }),
        magnify: filter(sampler.mag_filter),
        minify: filter(sampler.min_filter),
        mip: if sampler.mipmap_mode == vk::SamplerMipmapMode::LINEAR { MipFilter::Linear } else { MipFilter::Nearest },
        compare: sampler.compare.unwrap_or_default().as_raw() as u32,
        max_lod: (sampler.max_lod * 256.0) as u32,
        ..SamplerDescriptor::default()
    };
    descriptor.to_words()
}

/// Guest memory as it is filled.
pub struct Memory<'a> {
    pub regions: Regions,
    scene: &'a Scene,
    table_bytes: u64,
}

impl<'a> Memory<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let mut regions = Regions::default();
        for (position, buffer) in scene.buffers.iter().enumerate() {
            regions.write(buffer_address(position), &buffer.bytes);
        }
        Self { regions, scene, table_bytes: 0 }
    }

    /// Adds a table, and gives the low half of its address.
    pub fn table(&mut self, words: &[u32]) -> u32 {
        let address = TABLES + self.table_bytes;
        let mut bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        // A load may be wider than what it is for.
        bytes.resize((bytes.len() + 1).next_multiple_of(64), 0);
        self.regions.write(address, &bytes);
        self.table_bytes += bytes.len() as u64;
        address as u32
    }

    /// Adds a descriptor set, given its bindings in order.
    pub fn set<'b>(&mut self, bindings: impl Iterator<Item = &'b Binding>) -> Result<u32> {
        let mut words = Vec::new();
        for binding in bindings {
            let size = match binding.kind {
                Type::STORAGE_IMAGE => 8,
                Type::SAMPLED_IMAGE | Type::INPUT_ATTACHMENT => 16,
                Type::COMBINED_IMAGE_SAMPLER => 24,
                _ => 4,
            };
            words.resize(words.len().next_multiple_of(size.min(8)), 0);
            for descriptor in &binding.descriptors {
                let end = words.len() + size;
                words.extend(self.descriptor(descriptor)?);
                words.resize(end, 0);
            }
        }
        Ok(self.table(&words))
    }

    fn descriptor(&mut self, descriptor: &Descriptor) -> Result<Vec<u32>> {
        Ok(match descriptor {
            Descriptor::Null => Vec::new(),
            Descriptor::Buffer(span) => {
                BufferDescriptor::raw(span_address(span), span.bytes.len() as u32).to_words().into()
            }
            &Descriptor::Texels(ref span, format) => {
                let texels = elements(span, guest_format(format)?.bytes, format, Bounds::IndexAndOffset)?;
                BufferDescriptor { channels: swizzle(format)?, ..texels }.to_words().into()
            }
            Descriptor::Image(view) => self.image(view)?.into(),
            Descriptor::Sampler(sampler) => sampler_descriptor(sampler).into(),
            // Between them is room for the descriptor of a sample map, and padding.
            Descriptor::Combined(view, sampler) => {
                [&self.image(view)?[..], &[0; 12], &sampler_descriptor(sampler)].concat()
            }
            other => bail!("a guest has no {other:?}"),
        })
    }

    fn image(&mut self, view: &View) -> Result<[u32; 8]> {
        let image = image_descriptor(self.scene, view.image, view.kind)?;
        let mut bytes = vec![0; image.linear_layout().context("the image is tiled")?.bytes() as usize];
        let mut texels = &self.scene.images[view.image].texels[..];
        for row in image_rows(self.scene, view.image)? {
            let row = &mut bytes[(row.start - image.address) as usize..(row.end - image.address) as usize];
            row.copy_from_slice(texels.split_off(..row.len()).context("the image has too few texels")?);
        }
        self.regions.write(image.address, &bytes);
        Ok(image.to_words())
    }

    /// Adds the V# of each of some vertex inputs.
    pub fn vertex_buffers<'b>(&mut self, attributes: impl Iterator<Item = &'b Attribute>) -> Result<u32> {
        let descriptor =
            |input: &Attribute| Ok(elements(&input.span, input.stride, Format::R32_UINT, Bounds::Index)?.to_words());
        Ok(self.table(attributes.map(descriptor).collect::<Result<Vec<_>>>()?.as_flattened()))
    }

    /// Adds the table of rings, with tessellation's for so many groups. The position of the one sample is zero.
    pub fn rings(&mut self, groups: u64) -> u32 {
        const FIRST_RING: usize = 5;
        let mut table = [[0; 4]; 12];
        if groups > 0 {
            let rings = [(FACTOR_RING, GROUP_BYTES[1]), (PATCH_RING, GROUP_BYTES[0])];
            for (slot, (address, bytes)) in table[FIRST_RING..].iter_mut().zip(rings) {
                self.regions.write(address, &vec![0; (groups * bytes) as usize]);
                *slot = BufferDescriptor::raw(address, (groups * bytes) as u32).to_words();
            }
        }
        self.table(table.as_flattened())
    }
}
