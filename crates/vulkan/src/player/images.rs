//! The images and samplers that a capture's descriptors name.

use ash::vk;
use shaderlift::rdna::descriptor::{Border, ImageDescriptor, ImageType, LinearLayout, MipFilter, SamplerDescriptor};
use shaderlift::{Binding, Kind, Regions};

use super::{ReplayError, refusal};
use crate::scene::{Descriptor, Image, Sampler, Scene, View};

/// The images that have been copied out of guest memory.
#[derive(Default)]
pub struct Images(Vec<Loaded>);

struct Loaded {
    descriptor: ImageDescriptor,
    layout: LinearLayout,
    /// Its position in the scene.
    image: usize,
    is_written: bool,
}

impl Loaded {
    /// The guest address and length of each row, in the order of the image's texels.
    fn rows(&self) -> impl Iterator<Item = (u64, usize)> {
        let address = ((self.descriptor.address << 16) as i64 >> 16) as u64;
        let rows = (0..self.descriptor.levels).flat_map(|level| self.layout.level(level).row_ranges());
        rows.map(move |row| (address.wrapping_add(row.start), (row.end - row.start) as usize))
    }
}

impl Images {
    /// What to bind for an image or a sampler.
    pub fn bind(
        &mut self,
        scene: &mut Scene,
        memory: &Regions,
        binding: &Binding,
    ) -> Result<(vk::DescriptorType, Descriptor), ReplayError> {
        let [a, b, c, d, ..] = binding.descriptor;
        let kind = match binding.kind {
            Kind::Sampler => {
                return Ok((
                    vk::DescriptorType::SAMPLER,
                    Descriptor::Sampler(sampler(SamplerDescriptor::from_words(&[a, b, c, d]))),
                ));
            }
            Kind::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
            _ => vk::DescriptorType::SAMPLED_IMAGE,
        };
        let Some(descriptor) = ImageDescriptor::from_words(&binding.descriptor) else {
            return Ok((kind, Descriptor::Null));
        };
        let loaded = self.load(scene, memory, descriptor)?;
        loaded.is_written |= binding.writes;
        let swizzle =
            descriptor.vulkan_swizzle().map(|channel| vk::ComponentSwizzle::from_raw(channel.vulkan() as i32));
        let view = View {
            image: loaded.image,
            kind: match descriptor.ty {
                ImageType::D1 => vk::ImageViewType::TYPE_1D,
                ImageType::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
                ImageType::D2 | ImageType::D2Multisampled => vk::ImageViewType::TYPE_2D,
                ImageType::D3 => vk::ImageViewType::TYPE_3D,
                _ => vk::ImageViewType::TYPE_2D_ARRAY,
            },
            format: vk::Format::from_raw(descriptor.format.vulkan as i32),
            swizzle: if binding.kind == Kind::StorageImage { Default::default() } else { swizzle },
            levels: descriptor.first_level..descriptor.last_level + 1,
            layers: descriptor.first_layer..descriptor.first_layer + descriptor.layers(),
        };
        Ok((kind, Descriptor::Image(view)))
    }

    fn load(
        &mut self,
        scene: &mut Scene,
        memory: &Regions,
        descriptor: ImageDescriptor,
    ) -> Result<&mut Loaded, ReplayError> {
        let shape = |it: &ImageDescriptor| (it.address, it.format.bytes, it.extent(0), it.depth, it.levels, it.samples);
        let position = self.0.iter().position(|loaded| shape(&loaded.descriptor) == shape(&descriptor));
        if position.is_none() {
            let refused = |what| refusal(format!("the image at {:#x} {what}", descriptor.address));
            let layout = descriptor
                .linear_layout()
                .ok_or_else(|| refused("is tiled; a capture that runs must hold it row by row"))?;
            let loaded = Loaded { descriptor, layout, image: scene.images.len(), is_written: false };
            let mut texels = Vec::new();
            for (address, bytes) in loaded.rows() {
                texels.extend_from_slice(
                    memory.bytes_at(address).get(..bytes).ok_or_else(|| refused("is not in the capture"))?,
                );
            }
            scene.images.push(Image {
                kind: vk::ImageType::from_raw(descriptor.ty.axes() as i32 - 1),
                format: vk::Format::from_raw(descriptor.format.vulkan as i32),
                extent: descriptor.extent(0),
                layers: if descriptor.ty == ImageType::D3 { 1 } else { descriptor.depth },
                levels: descriptor.levels,
                samples: descriptor.samples,
                texels,
            });
            self.0.push(loaded);
        }
        let position = position.unwrap_or(self.0.len() - 1);
        Ok(&mut self.0[position])
    }

    /// Copies the images that shaders wrote back into guest memory.
    pub fn write_back(&self, scene: &Scene, memory: &mut Regions) {
        for loaded in self.0.iter().filter(|loaded| loaded.is_written) {
            let mut texels = &scene.images[loaded.image].texels[..];
            loaded
                .rows()
                .for_each(|(address, bytes)| memory.write(address, texels.split_off(..bytes).unwrap_or_default()));
        }
    }
}

fn sampler(sampler: SamplerDescriptor) -> Sampler {
    let level = |fixed: u32| if sampler.mip == MipFilter::None { 0.0 } else { fixed as f32 / 256.0 };
    Sampler {
        mag_filter: vk::Filter::from_raw(sampler.magnify as i32),
        min_filter: vk::Filter::from_raw(sampler.minify as i32),
        mipmap_mode: vk::SamplerMipmapMode::from_raw((sampler.mip == MipFilter::Linear).into()),
        address_modes: sampler.wrap.map(|wrap| vk::SamplerAddressMode::from_raw(wrap.vulkan() as i32)),
        lod_bias: sampler.lod_bias as f32 / 256.0,
        min_lod: level(sampler.min_lod),
        max_lod: level(sampler.max_lod),
        max_anisotropy: (sampler.anisotropy_log2 != 0).then(|| (1 << sampler.anisotropy_log2) as f32),
        compare: (sampler.compare != 0).then(|| vk::CompareOp::from_raw(sampler.compare as i32)),
        border: match sampler.border {
            Border::OpaqueBlack => vk::BorderColor::FLOAT_OPAQUE_BLACK,
            Border::OpaqueWhite => vk::BorderColor::FLOAT_OPAQUE_WHITE,
            _ => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        },
        unnormalized: sampler.unnormalized,
        reduction: vk::SamplerReductionMode::from_raw(sampler.reduction as i32),
    }
}
