//! A logical device, with no more enabled than one scene asks for.

use std::ffi::CString;
use std::sync::Mutex;

use ash::{ext, khr, vk};
use shaderlift_target::{Features, Set, VulkanExtension};

use super::features::Switches;
use super::{Instance, Physical, failed};
use crate::Error;

/// What a logical device is created with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Enabled {
    pub features: Features,
    pub extensions: Set<VulkanExtension>,
    /// Some module's needs are unknown, so all that the device has of Vulkan 1.0 is on too.
    pub unrestricted: bool,
    pub draws: bool,
    /// The options of images and samplers are on. None of them changes what a module may hold.
    pub images: bool,
    pub inspects: bool,
}

pub struct Logical {
    pub(super) raw: ash::Device,
    pub(super) enabled: Enabled,
    pub(super) instance: ash::Instance,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) queue: Mutex<vk::Queue>,
    pub(super) queue_family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) discrete: bool,
}

impl Logical {
    pub fn new(instance: &Instance, physical: &Physical, enabled: Enabled) -> Result<Self, Error> {
        let mut switches = Switches::default();
        if enabled.unrestricted {
            switches.core = physical.core.robust_buffer_access(false);
        }
        for feature in enabled.features.iter() {
            if let Some(bit) = switches.bit(feature) {
                *bit = vk::TRUE;
            }
        }
        let mut names: Vec<_> =
            enabled.extensions.iter().filter_map(|extension| CString::new(extension.name()).ok()).collect();
        if enabled.images {
            switches.core.sampler_anisotropy = physical.core.sampler_anisotropy;
            switches.core.texture_compression_bc = physical.core.texture_compression_bc;
            let optional = [khr::sampler_mirror_clamp_to_edge::NAME, ext::sampler_filter_minmax::NAME];
            names.extend(optional.into_iter().filter(|name| physical.offers(name)).map(CString::from));
        }

        let mut chain = switches.chain(enabled.features);
        let mut rendering = vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
        // It lets a stage write more components than the next one reads.
        let mut maintenance = vk::PhysicalDeviceMaintenance4Features::default().maintenance4(true);
        let mut executables =
            vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
        if enabled.draws {
            chain = chain.push_next(&mut rendering).push_next(&mut maintenance);
        }
        if enabled.inspects {
            names.push(khr::pipeline_executable_properties::NAME.into());
            chain = chain.push_next(&mut executables);
        }

        let pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let &Physical { queue_family, memory, limits, discrete, .. } = physical;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&pointers)
            .push_next(&mut chain);

        let (instance, physical) = (instance.raw.clone(), physical.raw);
        let raw = unsafe { instance.create_device(physical, &info, None) }.map_err(failed("vkCreateDevice"))?;
        let queue = Mutex::new(unsafe { raw.get_device_queue(queue_family, 0) });
        Ok(Self { raw, enabled, instance, physical, queue, queue_family, memory, limits, discrete })
    }

    pub(super) fn address_of(&self, buffer: vk::Buffer) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        // Before Vulkan 1.2, the function belongs to an extension.
        if self.enabled.extensions.has(VulkanExtension::DeviceAddress) {
            unsafe {
                khr::buffer_device_address::Device::new(&self.instance, &self.raw).get_buffer_device_address(&info)
            }
        } else {
            unsafe { self.raw.get_buffer_device_address(&info) }
        }
    }
}

impl Drop for Logical {
    fn drop(&mut self) {
        unsafe { self.raw.destroy_device(None) };
    }
}
