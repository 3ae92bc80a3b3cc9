//! One run of a scene: compile, upload, execute, read back.

use std::sync::PoisonError;
use std::time::Instant;

use ash::ext;
use ash::vk::{self, AccessFlags, MemoryPropertyFlags, PipelineStageFlags};
use shaderlift_target::{Faults, Feature};

use super::bindings::Resources;
use super::images::{self, LAYOUT};
use super::objects::Objects;
use super::pipeline::Pipeline;
use super::{Logical, failed};
use crate::format::aspect;
use crate::layout::Layout;
use crate::scene::{Draw, Feedback, Geometry, Step, Vertices, View, Work};
use crate::setup::Setup;
use crate::{Error, Scene, Timing};

impl Logical {
    pub fn play(&self, scene: &mut Scene, setup: &Setup, layout: &Layout) -> Result<(Faults, Timing), Error> {
        let objects = Objects::new(self);
        let started = Instant::now();
        let pipelines = (scene.steps.iter().zip(&setup.subgroups))
            .map(|(step, subgroups)| objects.pipeline(scene, step, subgroups, vk::PipelineCache::null()))
            .collect::<Result<Vec<_>, _>>()?;
        let compile = started.elapsed();

        let visible = MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT;
        let (staging, memory) = objects.buffer(layout, [visible, MemoryPropertyFlags::HOST_CACHED])?;
        let buffer =
            if self.discrete { objects.buffer(layout, [MemoryPropertyFlags::DEVICE_LOCAL; 2])?.0 } else { staging };
        let base = if layout.uses_addresses { self.address_of(buffer) } else { 0 };
        let mapped = unsafe { self.raw.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) }
            .map_err(failed("vkMapMemory"))?;
        // The mapping lasts until `objects` is dropped, and the device uses it only between the two uses of this.
        let contents = || unsafe { std::slice::from_raw_parts_mut(mapped.cast::<u8>(), layout.page_table.end) };
        layout.upload(scene, base, contents());

        let images =
            (0..scene.images.len()).map(|position| objects.image(scene, position)).collect::<Result<_, _>>()?;
        let recorder = Recorder::begin(&objects, Resources { layout, buffer, images })?;
        recorder.copy(staging, buffer, layout.page_table.end);
        recorder.fill_images(scene);
        scene.steps.iter().zip(&pipelines).try_for_each(|(step, pipeline)| recorder.step(step, pipeline))?;
        recorder.read_images(scene);
        recorder.copy(buffer, staging, layout.page_table.start);
        let started = Instant::now();
        recorder.submit()?;
        let execute = started.elapsed();
        Ok((layout.download(contents(), scene), Timing { compile, execute }))
    }
}

impl Objects<'_> {
    /// A buffer as large as the layout, in memory with the first properties and if possible the second.
    fn buffer(
        &self,
        layout: &Layout,
        properties: [MemoryPropertyFlags; 2],
    ) -> Result<(vk::Buffer, vk::DeviceMemory), Error> {
        use vk::BufferUsageFlags as Usage;
        let mut usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER;
        usage |= Usage::INDIRECT_BUFFER;
        usage |= Usage::STORAGE_TEXEL_BUFFER | Usage::UNIFORM_TEXEL_BUFFER | Usage::INDEX_BUFFER | Usage::VERTEX_BUFFER;
        let mut flags = vk::MemoryAllocateFlags::empty();
        if layout.uses_addresses {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
            flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        if self.logical.enabled.features.has(Feature::TransformFeedback) {
            usage |= Usage::TRANSFORM_FEEDBACK_BUFFER_EXT | Usage::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT;
        }
        let info = vk::BufferCreateInfo::default().size(layout.page_table.end as u64).usage(usage);
        let buffer =
            self.own("vkCreateBuffer", unsafe { self.device.create_buffer(&info, None) }, ash::Device::destroy_buffer)?;
        let memory = self.allocate(unsafe { self.device.get_buffer_memory_requirements(buffer) }, properties, flags)?;
        unsafe { self.device.bind_buffer_memory(buffer, memory, 0) }.map_err(failed("vkBindBufferMemory"))?;
        Ok((buffer, memory))
    }
}

/// Records a command buffer in which each part waits for all before it.
struct Recorder<'a> {
    objects: &'a Objects<'a>,
    device: &'a ash::Device,
    commands: vk::CommandBuffer,
    resources: Resources<'a>,
}

impl<'a> Recorder<'a> {
    fn begin(objects: &'a Objects<'a>, resources: Resources<'a>) -> Result<Self, Error> {
        let device = objects.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(objects.logical.queue_family);
        let pool = objects.own(
            "vkCreateCommandPool",
            unsafe { device.create_command_pool(&info, None) },
            ash::Device::destroy_command_pool,
        )?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands =
            unsafe { device.allocate_command_buffers(&info) }.map_err(failed("vkAllocateCommandBuffers"))?[0];
        unsafe { device.begin_command_buffer(commands, &Default::default()) }
            .map_err(failed("vkBeginCommandBuffer"))?;
        Ok(Self { objects, device, commands, resources })
    }

    fn wait(&self, images: &[vk::ImageMemoryBarrier]) {
        let all = PipelineStageFlags::ALL_COMMANDS;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(AccessFlags::MEMORY_WRITE)
            .dst_access_mask(AccessFlags::MEMORY_READ | AccessFlags::MEMORY_WRITE | AccessFlags::HOST_READ);
        let (until, none) = (all | PipelineStageFlags::HOST, vk::DependencyFlags::empty());
        unsafe { self.device.cmd_pipeline_barrier(self.commands, all, until, none, &[barrier], &[], images) };
    }

    fn copy(&self, from: vk::Buffer, to: vk::Buffer, bytes: usize) {
        if from != to {
            self.wait(&[]);
            unsafe {
                self.device.cmd_copy_buffer(self.commands, from, to, &[vk::BufferCopy::default().size(bytes as u64)])
            };
        }
    }

    fn fill_images(&self, scene: &Scene) {
        let &Self { device, commands, resources: Resources { layout, buffer, ref images }, .. } = self;
        for ((image, &raw), place) in scene.images.iter().zip(images).zip(&layout.images) {
            let whole = images::subresources(&image.view(0, vk::ImageViewType::default()));
            let first_use = vk::ImageMemoryBarrier::default().image(raw).subresource_range(whole).new_layout(LAYOUT);
            self.wait(&[first_use.dst_access_mask(AccessFlags::MEMORY_WRITE)]);
            unsafe {
                if image.samples == 1 {
                    device.cmd_copy_buffer_to_image(commands, buffer, raw, LAYOUT, &images::copies(image, place.start));
                } else if whole.aspect_mask == vk::ImageAspectFlags::COLOR {
                    device.cmd_clear_color_image(commands, raw, LAYOUT, &Default::default(), &[whole]);
                } else {
                    device.cmd_clear_depth_stencil_image(commands, raw, LAYOUT, &Default::default(), &[whole]);
                }
            }
        }
    }

    fn read_images(&self, scene: &Scene) {
        let &Resources { layout, buffer, ref images } = &self.resources;
        self.wait(&[]);
        for ((image, &raw), place) in scene.images.iter().zip(images).zip(&layout.images) {
            if image.samples == 1 {
                let copies = images::copies(image, place.start);
                unsafe { self.device.cmd_copy_image_to_buffer(self.commands, raw, LAYOUT, buffer, &copies) };
            }
        }
    }

    fn step(&self, step: &Step, pipeline: &Pipeline) -> Result<(), Error> {
        let &Self { device, commands, .. } = self;
        let point = step.draw().map_or(vk::PipelineBindPoint::COMPUTE, |_| vk::PipelineBindPoint::GRAPHICS);
        let sets = self.objects.descriptor_sets(step, &pipeline.sets, &self.resources)?;
        self.wait(&[]);
        unsafe { device.cmd_bind_pipeline(commands, point, pipeline.raw) };
        if !sets.is_empty() {
            unsafe { device.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, &sets, &[]) };
        }
        if !step.push_constants.is_empty() {
            unsafe { device.cmd_push_constants(commands, pipeline.layout, step.stages(), 0, &step.push_constants) };
        }
        match step.work {
            Work::Dispatch([x, y, z]) => unsafe { device.cmd_dispatch(commands, x, y, z) },
            Work::Draw(ref draw) => self.draw(draw)?,
        }
        Ok(())
    }

    fn draw(&self, draw: &Draw) -> Result<(), Error> {
        use vk::ImageUsageFlags as Usage;
        let attach = |view: Option<&View>, usage| {
            let raw = view.map(|view| self.objects.view(&self.resources.images, view, usage)).transpose()?;
            Ok(vk::RenderingAttachmentInfo::default().image_view(raw.unwrap_or_default()).image_layout(LAYOUT))
        };
        let colors = draw
            .colors
            .iter()
            .map(|view| attach(view.as_ref(), Usage::COLOR_ATTACHMENT))
            .collect::<Result<Vec<_>, Error>>()?;
        let with_aspect =
            |wanted| draw.depth.as_ref().map(|depth| &depth.view).filter(|view| aspect(view.format) == wanted);
        let depth = attach(with_aspect(vk::ImageAspectFlags::DEPTH), Usage::DEPTH_STENCIL_ATTACHMENT)?;
        let stencil = attach(with_aspect(vk::ImageAspectFlags::STENCIL), Usage::DEPTH_STENCIL_ATTACHMENT)?;
        let info = vk::RenderingInfo::default()
            .render_area(vk::Extent2D { width: draw.extent[0], height: draw.extent[1] }.into())
            .layer_count(draw.targets().map(|(view, _)| view.layers.len() as u32).min().unwrap_or(1))
            .color_attachments(&colors)
            .depth_attachment(&depth)
            .stencil_attachment(&stencil);
        unsafe { self.device.cmd_begin_rendering(self.commands, &info) };
        let meshes = || ext::mesh_shader::Device::new(&self.objects.logical.instance, self.device);
        match draw.geometry {
            Geometry::Vertices(ref vertices) => match &draw.feedback {
                Some(feedback) => self.record_vertices(vertices, feedback),
                None => self.draw_vertices(vertices),
            },
            Geometry::Mesh([x, y, z]) => unsafe { meshes().cmd_draw_mesh_tasks(self.commands, x, y, z) },
            Geometry::MeshIndirect(ref groups) => unsafe {
                let offset = self.resources.layout.of(groups).start as u64;
                meshes().cmd_draw_mesh_tasks_indirect(self.commands, self.resources.buffer, offset, 1, 0);
            },
        }
        unsafe { self.device.cmd_end_rendering(self.commands) };
        Ok(())
    }

    fn record_vertices(&self, vertices: &Vertices, feedback: &Feedback) {
        let &Self { commands, resources: Resources { layout, buffer, .. }, .. } = self;
        let extension = ext::transform_feedback::Device::new(&self.objects.logical.instance, self.device);
        let (calls, records) = (extension.fp(), layout.of(&feedback.records));
        let [start, size, counter] =
            [records.start, records.len(), layout.of(&feedback.counter).start].map(|bytes| bytes as u64);
        unsafe {
            (calls.cmd_bind_transform_feedback_buffers_ext)(commands, 0, 1, &buffer, &start, &size);
            (calls.cmd_begin_transform_feedback_ext)(commands, 0, 0, std::ptr::null(), std::ptr::null());
        }
        self.draw_vertices(vertices);
        unsafe { (calls.cmd_end_transform_feedback_ext)(commands, 0, 1, &buffer, &counter) };
    }

    fn draw_vertices(&self, vertices: &Vertices) {
        let &Self { device, commands, resources: Resources { layout, buffer, .. }, .. } = self;
        for (binding, attribute) in (0..).zip(&vertices.attributes) {
            unsafe {
                device.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[layout.of(&attribute.span).start as u64])
            };
        }
        let (count, first) = (vertices.range.len() as u32, vertices.range.start);
        let (instances, first_instance) = (vertices.instances.len() as u32, vertices.instances.start);
        match &vertices.indices {
            Some(indices) => unsafe {
                device.cmd_bind_index_buffer(commands, buffer, layout.of(&indices.span).start as u64, indices.kind);
                device.cmd_draw_indexed(commands, count, instances, first, indices.base_vertex, first_instance);
            },
            None => unsafe { device.cmd_draw(commands, count, instances, first, first_instance) },
        }
    }

    fn submit(&self) -> Result<(), Error> {
        let &Self { objects, device, commands, .. } = self;
        self.wait(&[]);
        unsafe { device.end_command_buffer(commands) }.map_err(failed("vkEndCommandBuffer"))?;
        let fence = objects.own(
            "vkCreateFence",
            unsafe { device.create_fence(&Default::default(), None) },
            ash::Device::destroy_fence,
        )?;
        let submission = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&commands));
        let queue = objects.logical.queue.lock().unwrap_or_else(PoisonError::into_inner);
        unsafe { device.queue_submit(*queue, &[submission], fence) }.map_err(failed("vkQueueSubmit"))?;
        drop(queue);
        unsafe { device.wait_for_fences(&[fence], true, u64::MAX) }.map_err(failed("vkWaitForFences"))
    }
}
