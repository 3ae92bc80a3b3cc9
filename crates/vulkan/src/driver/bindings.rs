//! Descriptor sets and their layouts.

use std::ops::Range;

use ash::vk;

use super::failed;
use super::images::LAYOUT;
use super::objects::Objects;
use crate::Error;
use crate::layout::Layout;
use crate::scene::{Binding, Descriptor, Step};

/// The memory and images of a scene on the device.
pub struct Resources<'a> {
    pub layout: &'a Layout,
    pub buffer: vk::Buffer,
    pub images: Vec<vk::Image>,
}

impl Objects<'_> {
    /// The layout of each set of a step, up to the last that it uses.
    pub fn set_layouts(&self, step: &Step) -> Result<Vec<vk::DescriptorSetLayout>, Error> {
        let describe = |binding: &Binding| {
            let description = vk::DescriptorSetLayoutBinding::default()
                .binding(binding.binding)
                .descriptor_type(binding.kind)
                .descriptor_count(binding.descriptors.len() as u32)
                .stage_flags(step.stages());
            match binding.descriptors.contains(&Descriptor::Unbound) {
                true => (description, vk::DescriptorBindingFlags::PARTIALLY_BOUND),
                false => (description, vk::DescriptorBindingFlags::empty()),
            }
        };
        let create = |set| {
            let (bindings, flags): (Vec<_>, Vec<_>) =
                step.bindings.iter().filter(|binding| binding.set == set).map(describe).unzip();
            let mut with_flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
            let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            if flags.iter().any(|flags| !flags.is_empty()) {
                info = info.push_next(&mut with_flags);
            }
            let created = unsafe { self.device.create_descriptor_set_layout(&info, None) };
            self.own("vkCreateDescriptorSetLayout", created, ash::Device::destroy_descriptor_set_layout)
        };
        (0..step.bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(0)).map(create).collect()
    }

    pub fn descriptor_sets(
        &self,
        step: &Step,
        layouts: &[vk::DescriptorSetLayout],
        resources: &Resources,
    ) -> Result<Vec<vk::DescriptorSet>, Error> {
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let size = |binding: &Binding| vk::DescriptorPoolSize {
            ty: binding.kind,
            descriptor_count: binding.descriptors.len().max(1) as u32,
        };
        let sizes: Vec<_> = step.bindings.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        let created = unsafe { self.device.create_descriptor_pool(&info, None) };
        let pool = self.own("vkCreateDescriptorPool", created, ash::Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
        let sets =
            unsafe { self.device.allocate_descriptor_sets(&info) }.map_err(failed("vkAllocateDescriptorSets"))?;
        for binding in &step.bindings {
            for element in 0..binding.descriptors.len() {
                self.write(sets[binding.set as usize], binding, element, resources)?;
            }
        }
        Ok(sets)
    }

    fn write(
        &self,
        set: vk::DescriptorSet,
        binding: &Binding,
        element: usize,
        resources: &Resources,
    ) -> Result<(), Error> {
        let &Resources { layout, buffer, ref images } = resources;
        let part = |bytes: Range<usize>| vk::DescriptorBufferInfo {
            buffer,
            offset: bytes.start as u64,
            range: bytes.len() as u64,
        };
        let mut range = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let mut image = vk::DescriptorImageInfo::default().image_layout(LAYOUT);
        let mut texels = vk::BufferView::null();
        match &binding.descriptors[element] {
            Descriptor::Unbound => return Ok(()),
            Descriptor::Null => {}
            Descriptor::PageTable => range = part(layout.page_table.clone()),
            Descriptor::Faults => range = part(layout.faults.clone()),
            Descriptor::Buffer(span) => range = part(layout.of(span)),
            Descriptor::Texels(span, format) => {
                let vk::DescriptorBufferInfo { offset, range, .. } = part(layout.of(span));
                let info =
                    vk::BufferViewCreateInfo::default().buffer(buffer).format(*format).offset(offset).range(range);
                let created = unsafe { self.device.create_buffer_view(&info, None) };
                texels = self.own("vkCreateBufferView", created, ash::Device::destroy_buffer_view)?;
            }
            Descriptor::Image(view) => image.image_view = self.view(images, view, binding.image_usage())?,
            Descriptor::Sampler(sampler) => image.sampler = self.sampler(sampler)?,
            Descriptor::Combined(view, sampler) => {
                image.image_view = self.view(images, view, binding.image_usage())?;
                image.sampler = self.sampler(sampler)?;
            }
        }
        // Vulkan reads only the one of these that goes with the type.
        let (range, image, texels) = ([range], [image], [texels]);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding.binding)
            .dst_array_element(element as u32)
            .descriptor_type(binding.kind)
            .buffer_info(&range)
            .image_info(&image)
            .texel_buffer_view(&texels);
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }
}
