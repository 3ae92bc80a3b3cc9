//! Checks the buffers, images and counts of a scene, so that no call reaches outside what it was given.

use ash::vk::{self, DescriptorType as Kind, FormatFeatureFlags as Can, ImageUsageFlags as Usage};
use shaderlift_target::Unmet;
use shaderlift_target::host::PAGE_BYTES;

use crate::layout::MOST_BYTES;
use crate::scene::{Binding, Descriptor, Draw, Geometry, Image, Span, Step, View, Work};
use crate::{Block, Device, Error, Scene};

pub fn refuse<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::Scene(why.into()))
}

fn within(limit: &'static str, needed: usize, available: u32) -> Result<(), Error> {
    let needed = needed as u64;
    if needed <= available.into() { Ok(()) } else { Err(Unmet::Limit { limit, needed, available }.into()) }
}

pub fn resources(scene: &Scene, device: &Device) -> Result<(), Error> {
    for address in scene.buffers.iter().filter_map(|buffer| buffer.address) {
        if !address.is_multiple_of(PAGE_BYTES) || (address as i64) << 16 >> 16 != address as i64 {
            return refuse(format!("{address:#x} is not the start of a page in 48 bits of address"));
        }
    }
    let checker = Checker { scene, device, limits: &device.physical.limits };
    scene.views().try_for_each(|(view, usage)| checker.view(view, usage))?;
    scene.descriptors().try_for_each(|(binding, descriptor)| checker.descriptor(binding, descriptor))?;
    scene.steps.iter().try_for_each(|step| checker.step(step))
}

pub fn image(image: &Image) -> Result<(), Error> {
    let Image { format, extent, layers, levels, samples, .. } = *image;
    if Block::of(format).is_none() {
        return refuse(format!("an image cannot have the format {format:?}"));
    }
    let most_levels = extent.into_iter().max().and_then(u32::checked_ilog2).map_or(0, |last| last + 1);
    if extent.contains(&0) || layers == 0 || !(1..=most_levels).contains(&levels) || !samples.is_power_of_two() {
        return refuse(format!("no image is {extent:?} with {layers} layers, {levels} levels and {samples} samples"));
    }
    let (given, needed) = (image.texels.len(), image.level_offset(levels));
    if needed > MOST_BYTES {
        return refuse(format!("an image of {needed} bytes is too large"));
    }
    if given != 0 && given != needed {
        return refuse(format!("an image of {needed} bytes was given {given}"));
    }
    Ok(())
}

struct Checker<'a> {
    scene: &'a Scene,
    device: &'a Device,
    limits: &'a vk::PhysicalDeviceLimits,
}

impl Checker<'_> {
    fn view(&self, view: &View, usage: Usage) -> Result<(), Error> {
        let fits = |image: &Image| {
            let inside = |range: &std::ops::Range<u32>, count| !range.is_empty() && range.end <= count;
            inside(&view.levels, image.levels)
                && inside(&view.layers, image.layers)
                && Block::of(view.format) == Block::of(image.format)
        };
        if !self.scene.images.get(view.image).is_some_and(fits) {
            return refuse(format!("{view:?} does not fit its image"));
        }
        let needed = match usage {
            Usage::STORAGE => Can::STORAGE_IMAGE,
            Usage::COLOR_ATTACHMENT => Can::COLOR_ATTACHMENT,
            Usage::DEPTH_STENCIL_ATTACHMENT => Can::DEPTH_STENCIL_ATTACHMENT,
            _ => Can::SAMPLED_IMAGE,
        };
        format(view.format, needed, self.device.image_features(view.format))
    }

    fn span(&self, span: &Span, alignment: u64) -> Result<(), Error> {
        let available = self.scene.buffers.get(span.buffer).map_or(0, |buffer| buffer.mapped_bytes());
        if span.bytes.is_empty() || span.bytes.end > available {
            return refuse(format!("{span:?} is empty, or does not fit its buffer"));
        }
        if !(span.bytes.start as u64).is_multiple_of(alignment) {
            return refuse(format!("{span:?} does not start at a multiple of {alignment}"));
        }
        Ok(())
    }

    fn descriptor(&self, binding: &Binding, descriptor: &Descriptor) -> Result<(), Error> {
        let limits = self.limits;
        let texels = |span, texel, needed| {
            format(texel, needed, self.device.buffer_features(texel))?;
            self.span(span, limits.min_texel_buffer_offset_alignment)
        };
        match (binding.kind, descriptor) {
            (Kind::STORAGE_BUFFER, Descriptor::Buffer(span)) => {
                within("maxStorageBufferRange", span.bytes.len(), limits.max_storage_buffer_range)?;
                self.span(span, limits.min_storage_buffer_offset_alignment)
            }
            (Kind::UNIFORM_BUFFER, Descriptor::Buffer(span)) => {
                within("maxUniformBufferRange", span.bytes.len(), limits.max_uniform_buffer_range)?;
                self.span(span, limits.min_uniform_buffer_offset_alignment)
            }
            (Kind::STORAGE_TEXEL_BUFFER, Descriptor::Texels(span, texel)) => {
                texels(span, *texel, Can::STORAGE_TEXEL_BUFFER)
            }
            (Kind::UNIFORM_TEXEL_BUFFER, Descriptor::Texels(span, texel)) => {
                texels(span, *texel, Can::UNIFORM_TEXEL_BUFFER)
            }
            (_, Descriptor::Unbound)
            | (Kind::STORAGE_BUFFER | Kind::SAMPLED_IMAGE | Kind::STORAGE_IMAGE, Descriptor::Null)
            | (Kind::STORAGE_BUFFER, Descriptor::PageTable | Descriptor::Faults)
            | (Kind::SAMPLED_IMAGE | Kind::STORAGE_IMAGE, Descriptor::Image(_))
            | (Kind::SAMPLER, Descriptor::Sampler(_))
            | (Kind::COMBINED_IMAGE_SAMPLER, Descriptor::Combined(..)) => Ok(()),
            (kind, _) => refuse(format!("binding {} is a {kind:?}, but holds {descriptor:?}", binding.binding)),
        }
    }

    fn step(&self, step: &Step) -> Result<(), Error> {
        let limits = self.limits;
        for (limit, kind, available) in [
            (
                "maxPerStageDescriptorStorageBuffers",
                Kind::STORAGE_BUFFER,
                limits.max_per_stage_descriptor_storage_buffers,
            ),
            ("maxPerStageDescriptorSampledImages", Kind::SAMPLED_IMAGE, limits.max_per_stage_descriptor_sampled_images),
            ("maxPerStageDescriptorStorageImages", Kind::STORAGE_IMAGE, limits.max_per_stage_descriptor_storage_images),
            ("maxPerStageDescriptorSamplers", Kind::SAMPLER, limits.max_per_stage_descriptor_samplers),
        ] {
            let bindings = step.bindings.iter().filter(|binding| binding.kind == kind);
            within(limit, bindings.map(|binding| binding.descriptors.len()).sum(), available)?;
        }
        for binding in &step.bindings {
            within("maxBoundDescriptorSets", binding.set as usize + 1, limits.max_bound_descriptor_sets)?;
        }
        within("maxPushConstantsSize", step.push_constants.len(), limits.max_push_constants_size)?;
        match &step.work {
            Work::Dispatch(groups) => (groups.iter().zip(limits.max_compute_work_group_count))
                .try_for_each(|(&groups, available)| within("maxComputeWorkGroupCount", groups as usize, available)),
            Work::Draw(draw) => self.draw(draw),
        }
    }

    fn draw(&self, draw: &Draw) -> Result<(), Error> {
        within("maxColorAttachments", draw.colors.len(), self.limits.max_color_attachments)?;
        within("maxFramebufferWidth", draw.extent[0] as usize, self.limits.max_framebuffer_width)?;
        within("maxFramebufferHeight", draw.extent[1] as usize, self.limits.max_framebuffer_height)?;
        let covers = |(view, _): (&View, _)| {
            let [width, height, _] = self.scene.images[view.image].level_extent(view.levels.start);
            draw.extent[0] <= width && draw.extent[1] <= height
        };
        if draw.extent.contains(&0) || !draw.targets().all(covers) {
            return refuse(format!("the area {:?} of a draw is empty, or larger than a target", draw.extent));
        }
        let vertices = match &draw.geometry {
            Geometry::Vertices(vertices) => vertices,
            Geometry::MeshIndirect(groups) => return self.span(groups, 4),
            &Geometry::Mesh(groups) => {
                // The least that any device takes.
                groups.iter().try_for_each(|&count| within("maxMeshWorkGroupCount", count as usize, 65535))?;
                return within(
                    "maxMeshWorkGroupTotalCount",
                    groups.map(|count| count as usize).iter().product(),
                    1 << 22,
                );
            }
        };
        draw.feedback
            .iter()
            .flat_map(|feedback| [&feedback.records, &feedback.counter])
            .try_for_each(|span| self.span(span, 4))?;
        if let Some(indices) = &vertices.indices {
            let width = if indices.kind == vk::IndexType::UINT16 { 2 } else { 4 };
            self.span(&indices.span, width)?;
            if u64::from(vertices.range.end) * width > indices.span.bytes.len() as u64 {
                return refuse("a draw has more indices than its index buffer");
            }
        }
        vertices.attributes.iter().try_for_each(|attribute| {
            format(attribute.format, Can::VERTEX_BUFFER, self.device.buffer_features(attribute.format))?;
            self.span(&attribute.span, 1)
        })
    }
}

fn format(format: vk::Format, needed: Can, available: Can) -> Result<(), Error> {
    if available.contains(needed) { Ok(()) } else { refuse(format!("the device lacks {needed:?} for {format:?}")) }
}
