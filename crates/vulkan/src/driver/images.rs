//! Images, views and samplers. An image is always in the general layout.

use ash::vk::{self, ImageCreateFlags as Create, ImageUsageFlags as Usage};

use super::failed;
use super::objects::Objects;
use crate::check::refuse;
use crate::format::aspect;
use crate::scene::{Image, Sampler, View};
use crate::{Error, Scene};

pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub fn subresources(view: &View) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange {
        aspect_mask: aspect(view.format),
        base_mip_level: view.levels.start,
        level_count: view.levels.len() as u32,
        base_array_layer: view.layers.start,
        layer_count: view.layers.len() as u32,
    }
}

/// The copies between all of an image and its texels, which lie at `offset` in a buffer.
pub fn copies(image: &Image, offset: usize) -> Vec<vk::BufferImageCopy> {
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect(image.format)).layer_count(image.layers);
    let copy = |level| {
        vk::BufferImageCopy::default()
            .buffer_offset((offset + image.level_offset(level)) as u64)
            .image_subresource(layers.mip_level(level))
            .image_extent(extent(image.level_extent(level)))
    };
    (0..image.levels).map(copy).collect()
}

impl Objects<'_> {
    /// Creates the image at `position`, fit for every view of it in the scene.
    pub fn image(&self, scene: &Scene, position: usize) -> Result<vk::Image, Error> {
        let image = &scene.images[position];
        let (mut usage, mut flags) = (Usage::TRANSFER_SRC | Usage::TRANSFER_DST, Create::empty());
        for (view, used_as) in scene.views().filter(|(view, _)| view.image == position) {
            usage |= used_as;
            if view.format != image.format {
                flags |= Create::MUTABLE_FORMAT | Create::EXTENDED_USAGE;
            }
            if matches!(view.kind, vk::ImageViewType::CUBE | vk::ImageViewType::CUBE_ARRAY) {
                flags |= Create::CUBE_COMPATIBLE;
            }
        }

        let (logical, tiling) = (self.logical, vk::ImageTiling::OPTIMAL);
        let &Image { kind, format, layers, levels, .. } = image;
        let samples = vk::SampleCountFlags::from_raw(image.samples);
        let most = unsafe {
            logical.instance.get_physical_device_image_format_properties(
                logical.physical,
                format,
                kind,
                tiling,
                usage,
                flags,
            )
        };
        let fits = |most: vk::ImageFormatProperties| {
            let vk::Extent3D { width, height, depth } = most.max_extent;
            image.extent.iter().zip([width, height, depth]).all(|(&size, most)| size <= most)
                && layers <= most.max_array_layers
                && levels <= most.max_mip_levels
                && most.sample_counts.contains(samples)
        };
        if !most.is_ok_and(fits) {
            let size = image.extent;
            return refuse(format!(
                "the device has no {kind:?} image of {format:?}, {size:?}, {layers} layers and {samples:?} samples for {usage:?}"
            ));
        }

        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(kind)
            .format(format)
            .extent(extent(image.extent))
            .mip_levels(levels)
            .array_layers(layers)
            .samples(samples)
            .tiling(tiling)
            .usage(usage);
        let raw =
            self.own("vkCreateImage", unsafe { self.device.create_image(&info, None) }, ash::Device::destroy_image)?;
        let needs = unsafe { self.device.get_image_memory_requirements(raw) };
        let properties = [vk::MemoryPropertyFlags::empty(), vk::MemoryPropertyFlags::DEVICE_LOCAL];
        let memory = self.allocate(needs, properties, vk::MemoryAllocateFlags::empty())?;
        unsafe { self.device.bind_image_memory(raw, memory, 0) }.map_err(failed("vkBindImageMemory"))?;
        Ok(raw)
    }

    pub fn view(&self, images: &[vk::Image], view: &View, usage: Usage) -> Result<vk::ImageView, Error> {
        let [r, g, b, a] = view.swizzle;
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(images[view.image])
            .view_type(view.kind)
            .format(view.format)
            .components(vk::ComponentMapping { r, g, b, a })
            .subresource_range(subresources(view))
            .push_next(&mut usage);
        self.own(
            "vkCreateImageView",
            unsafe { self.device.create_image_view(&info, None) },
            ash::Device::destroy_image_view,
        )
    }

    pub fn sampler(&self, sampler: &Sampler) -> Result<vk::Sampler, Error> {
        let limits = &self.logical.limits;
        let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(sampler.reduction);
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(sampler.mag_filter)
            .min_filter(sampler.min_filter)
            .mipmap_mode(sampler.mipmap_mode)
            .address_mode_u(sampler.address_modes[0])
            .address_mode_v(sampler.address_modes[1])
            .address_mode_w(sampler.address_modes[2])
            .mip_lod_bias(sampler.lod_bias.clamp(-limits.max_sampler_lod_bias, limits.max_sampler_lod_bias))
            .min_lod(sampler.min_lod)
            .max_lod(sampler.max_lod)
            .anisotropy_enable(sampler.max_anisotropy.is_some())
            .max_anisotropy(sampler.max_anisotropy.unwrap_or(1.0).min(limits.max_sampler_anisotropy))
            .compare_enable(sampler.compare.is_some())
            .compare_op(sampler.compare.unwrap_or_default())
            .border_color(sampler.border)
            .unnormalized_coordinates(sampler.unnormalized);
        if sampler.reduction != vk::SamplerReductionMode::WEIGHTED_AVERAGE {
            info = info.push_next(&mut reduction);
        }
        self.own("vkCreateSampler", unsafe { self.device.create_sampler(&info, None) }, ash::Device::destroy_sampler)
    }
}
