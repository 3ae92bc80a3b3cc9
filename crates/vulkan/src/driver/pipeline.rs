//! Creates pipelines, and asks the driver what it made of them.

use std::ffi::{CStr, CString, FromBytesUntilNulError};

use ash::{khr, vk};
use shaderlift_target::Feature;

use super::objects::Objects;
use super::{Logical, failed};
use crate::format::aspect;
use crate::scene::{Draw, Geometry, Shader, Step, Vertices};
use crate::setup::{Setup, Subgroups};
use crate::{Compiled, Error, Executable, Scene};

pub struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSetLayout>,
}

/// What the description of a stage points to.
struct StageData {
    module: vk::ShaderModule,
    name: CString,
    values: Vec<u8>,
    entries: Vec<vk::SpecializationMapEntry>,
}

/// What compute and graphics pipelines are both created from.
struct Common<'a> {
    stages: Vec<vk::PipelineShaderStageCreateInfo<'a>>,
    layout: vk::PipelineLayout,
    flags: vk::PipelineCreateFlags,
    cache: vk::PipelineCache,
}

impl Objects<'_> {
    pub fn pipeline(
        &self,
        scene: &Scene,
        step: &Step,
        subgroups: &[Subgroups],
        cache: vk::PipelineCache,
    ) -> Result<Pipeline, Error> {
        let sets = self.set_layouts(step)?;
        let constants =
            [vk::PushConstantRange { stage_flags: step.stages(), offset: 0, size: step.push_constants.len() as u32 }];
        let mut info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        if !step.push_constants.is_empty() {
            info = info.push_constant_ranges(&constants);
        }
        let created = unsafe { self.device.create_pipeline_layout(&info, None) };
        let layout = self.own("vkCreatePipelineLayout", created, ash::Device::destroy_pipeline_layout)?;

        let data = step.shaders.iter().map(|shader| self.stage_data(shader)).collect::<Result<Vec<_>, _>>()?;
        let constants: Vec<_> = data
            .iter()
            .map(|data| vk::SpecializationInfo::default().map_entries(&data.entries).data(&data.values))
            .collect();
        let mut sizes = vec![vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default(); data.len()];
        let stages = sizes.iter_mut().enumerate().map(|(position, size)| {
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(step.shaders[position].stage)
                .module(data[position].module)
                .name(&data[position].name)
                .specialization_info(&constants[position]);
            if let Some(pinned) = subgroups[position].pinned_size {
                size.required_subgroup_size = pinned;
                stage = stage.push_next(size);
            }
            if subgroups[position].full {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
            stage
        });

        use vk::PipelineCreateFlags as Flags;
        let capture = Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let flags =
            if self.logical.enabled.inspects && cache == vk::PipelineCache::null() { capture } else { Flags::empty() };
        let common = Common { stages: stages.collect(), layout, flags, cache };
        let (call, created) = match step.draw() {
            Some(draw) => ("vkCreateGraphicsPipelines", self.graphics_pipeline(scene, draw, &common)),
            None => {
                let info = vk::ComputePipelineCreateInfo::default().flags(flags).stage(common.stages[0]).layout(layout);
                ("vkCreateComputePipelines", unsafe { self.device.create_compute_pipelines(cache, &[info], None) })
            }
        };
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
        Ok(Pipeline { raw: self.own(call, created, ash::Device::destroy_pipeline)?, layout, sets })
    }

    fn stage_data(&self, shader: &Shader) -> Result<StageData, Error> {
        let created = unsafe {
            self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&shader.spirv), None)
        };
        let entry =
            |(position, &(constant_id, _))| vk::SpecializationMapEntry { constant_id, offset: 4 * position, size: 4 };
        Ok(StageData {
            module: self.own("vkCreateShaderModule", created, ash::Device::destroy_shader_module)?,
            name: CString::new(shader.entry.as_str()).unwrap_or_default(),
            values: shader.specialization.iter().flat_map(|(_, value)| value.to_ne_bytes()).collect(),
            entries: (0_u32..).zip(&shader.specialization).map(entry).collect(),
        })
    }

    fn graphics_pipeline(
        &self,
        scene: &Scene,
        draw: &Draw,
        common: &Common,
    ) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
        // A mesh pipeline ignores the state that is about vertices.
        let vertices = match &draw.geometry {
            Geometry::Vertices(vertices) => vertices,
            Geometry::Mesh(_) | Geometry::MeshIndirect(_) => &Vertices::default(),
        };
        let (buffers, attributes): (Vec<_>, Vec<_>) = (0..)
            .zip(&vertices.attributes)
            .map(|(binding, attribute)| {
                let (location, format) = (attribute.location, attribute.format);
                let buffer = vk::VertexInputBindingDescription::default().binding(binding).stride(attribute.stride);
                (buffer, vk::VertexInputAttributeDescription { location, binding, format, offset: 0 })
            })
            .unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vertices.topology)
            .primitive_restart_enable(vertices.indices.as_ref().is_some_and(|indices| indices.restart));
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(vertices.patch_points);

        let [width, height] = draw.extent;
        let several = self.logical.enabled.features.has(Feature::MultiViewport);
        let count = if several { self.logical.limits.max_viewports as usize } else { 1 };
        let viewports = vec![vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0); count];
        let scissors = vec![vk::Extent2D { width, height }.into(); count];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(draw.feedback.is_some())
            .cull_mode(draw.cull)
            .front_face(draw.front_face)
            .line_width(1.0);
        let samples =
            draw.targets().find_map(|(view, _)| scene.images.get(view.image)).map_or(1, |image| image.samples);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(samples));

        let formats: Vec<_> =
            draw.colors.iter().map(|view| view.as_ref().map_or(vk::Format::UNDEFINED, |view| view.format)).collect();
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
        let mut tests = vk::PipelineDepthStencilStateCreateInfo::default();
        match &draw.depth {
            Some(depth) if aspect(depth.view.format) == vk::ImageAspectFlags::STENCIL => {
                let replace = vk::StencilOpState::default()
                    .compare_op(vk::CompareOp::ALWAYS)
                    .pass_op(vk::StencilOp::REPLACE)
                    .write_mask(0xff);
                rendering.stencil_attachment_format = depth.view.format;
                tests = tests.stencil_test_enable(true).front(replace).back(replace);
            }
            Some(depth) => {
                rendering.depth_attachment_format = depth.view.format;
                tests = tests.depth_test_enable(true).depth_write_enable(true).depth_compare_op(depth.compare);
            }
            None => {}
        }
        let writes = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            formats.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);

        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(common.flags)
            .stages(&common.stages)
            .layout(common.layout)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&tests)
            .color_blend_state(&blend)
            .push_next(&mut rendering);
        unsafe { self.device.create_graphics_pipelines(common.cache, &[info], None) }
    }
}

impl Logical {
    pub fn inspect(&self, scene: &Scene, setup: &Setup) -> Result<Vec<Compiled>, Error> {
        let objects = Objects::new(self);
        let compile = |(step, subgroups): (&Step, &Vec<Subgroups>)| {
            // Drivers keep a pipeline whose listings are wanted out of the cache, so it takes two.
            let created = unsafe { self.raw.create_pipeline_cache(&Default::default(), None) };
            let cache = objects.own("vkCreatePipelineCache", created, ash::Device::destroy_pipeline_cache)?;
            objects.pipeline(scene, step, subgroups, cache)?;
            let listed = objects.pipeline(scene, step, subgroups, vk::PipelineCache::null())?;
            Ok(Compiled {
                executables: self.executables(listed.raw).map_err(failed("vkGetPipelineExecutablePropertiesKHR"))?,
                cache: unsafe { self.raw.get_pipeline_cache_data(cache) }.map_err(failed("vkGetPipelineCacheData"))?,
            })
        };
        scene.steps.iter().zip(&setup.subgroups).map(compile).collect()
    }

    fn executables(&self, pipeline: vk::Pipeline) -> Result<Vec<Executable>, vk::Result> {
        let text =
            |text: Result<&CStr, FromBytesUntilNulError>| text.unwrap_or_default().to_string_lossy().into_owned();
        let extension = khr::pipeline_executable_properties::Device::new(&self.instance, &self.raw);
        let listed = unsafe {
            extension.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline))
        }?;
        let describe = |(index, properties): (u32, &vk::PipelineExecutablePropertiesKHR)| {
            let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
            let statistics = unsafe { extension.get_pipeline_executable_statistics(&info) }?;
            let whole =
                statistics.iter().filter(|item| item.format == vk::PipelineExecutableStatisticFormatKHR::UINT64);

            // The first call gives the sizes, and the second fills buffers of those sizes.
            let mut listings = unsafe { extension.get_pipeline_executable_internal_representations(&info) }?;
            let mut buffers: Vec<_> = listings.iter().map(|listing| vec![0_u8; listing.data_size]).collect();
            listings
                .iter_mut()
                .zip(&mut buffers)
                .for_each(|(listing, buffer)| listing.p_data = buffer.as_mut_ptr().cast());
            let fill = extension.fp().get_pipeline_executable_internal_representations_khr;
            unsafe { fill(self.raw.handle(), &info, &mut (listings.len() as u32), listings.as_mut_ptr()) }.result()?;
            let names = listings.iter().map(|listing| text(listing.name_as_c_str()));
            Ok(Executable {
                name: text(properties.name_as_c_str()),
                stages: properties.stages,
                statistics: whole.map(|item| (text(item.name_as_c_str()), unsafe { item.value.u64 })).collect(),
                listings: names.zip(buffers.iter().map(|bytes| text(CStr::from_bytes_until_nul(bytes)))).collect(),
            })
        };
        (0..).zip(&listed).map(describe).collect()
    }
}
