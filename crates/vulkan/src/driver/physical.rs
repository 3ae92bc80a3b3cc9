//! Picks a device, and asks its driver what it can do.

use ash::vk;
use shaderlift_target::{Feature, Features, Independence, Limits, Measured, Profile, Version, VulkanExtension};

use super::features::{Switches, has_property};
use super::{Instance, failed};
use crate::Error;

pub struct Physical {
    pub name: String,
    pub profile: Profile,
    pub limits: vk::PhysicalDeviceLimits,
    /// The most subgroups in a group, when their size is pinned.
    pub most_subgroups: u32,
    /// The stages whose subgroup size can be pinned.
    pub pinned_stages: vk::ShaderStageFlags,
    /// The features of Vulkan 1.0.
    pub(super) core: vk::PhysicalDeviceFeatures,
    pub(super) extensions: Vec<vk::ExtensionProperties>,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) queue_family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    /// It has memory of its own, which is faster than the host's.
    pub(super) discrete: bool,
}

impl Physical {
    pub fn best(instance: &Instance) -> Result<Self, Error> {
        use vk::PhysicalDeviceType as Kind;
        const PREFERENCE: [Kind; 3] = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU];
        let instance = &instance.raw;
        let devices = match unsafe { instance.enumerate_physical_devices() } {
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            listed => listed.map_err(failed("vkEnumeratePhysicalDevices"))?,
        };
        let usable = devices.into_iter().filter_map(|device| {
            let properties = unsafe { instance.get_physical_device_properties(device) };
            let families = unsafe { instance.get_physical_device_queue_family_properties(device) };
            let with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
            let family = with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS).or(with(vk::QueueFlags::COMPUTE))?;
            (properties.api_version >= vk::API_VERSION_1_1).then_some((device, properties, family as u32))
        });
        let rank = |kind| PREFERENCE.iter().position(|&other| other == kind).unwrap_or(PREFERENCE.len());
        let (device, properties, family) =
            usable.min_by_key(|found| rank(found.1.device_type)).ok_or(Error::NoDevice)?;
        Self::query(instance, device, &properties, family)
    }

    /// What images of `format` can be used for, and then what buffers of it can.
    pub fn format_features(&self, instance: &Instance, format: vk::Format) -> [vk::FormatFeatureFlags; 2] {
        let properties = unsafe { instance.raw.get_physical_device_format_properties(self.raw, format) };
        [properties.optimal_tiling_features, properties.buffer_features]
    }

    pub(super) fn offers(&self, extension: &std::ffi::CStr) -> bool {
        self.extensions.iter().any(|item| item.extension_name_as_c_str() == Ok(extension))
    }

    fn query(
        instance: &ash::Instance,
        raw: vk::PhysicalDevice,
        properties: &vk::PhysicalDeviceProperties,
        queue_family: u32,
    ) -> Result<Self, Error> {
        // The instance is created for Vulkan 1.3, which hides anything newer.
        let vulkan = Version(1, vk::api_version_minor(properties.api_version.min(vk::API_VERSION_1_3)) as u8);
        let listed = unsafe { instance.enumerate_device_extension_properties(raw) }
            .map_err(failed("vkEnumerateDeviceExtensionProperties"))?;
        let names: Vec<_> =
            listed.iter().filter_map(|item| item.extension_name_as_c_str().ok()?.to_str().ok()).collect();
        let offers = |extension: VulkanExtension| extension.is_core_in(vulkan) || names.contains(&extension.name());
        let candidates: Features = Feature::ALL.iter().copied().filter(|f| f.extension().is_none_or(offers)).collect();

        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default()
            .denorm_behavior_independence(vk::ShaderFloatControlsIndependence::NONE);
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let least = Limits::default();
        let mut mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT::default()
            .max_mesh_work_group_invocations(least.mesh_invocations)
            .max_mesh_shared_memory_size(least.mesh_shared_bytes);
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        if vulkan >= Version(1, 2) {
            chain = chain.push_next(&mut driver);
        }
        if offers(VulkanExtension::SubgroupSizeControl) {
            chain = chain.push_next(&mut sizes);
        }
        if offers(VulkanExtension::FloatControls) {
            chain = chain.push_next(&mut floats);
        }
        if offers(VulkanExtension::MeshShader) {
            chain = chain.push_next(&mut mesh);
        }
        unsafe { instance.get_physical_device_properties2(raw, &mut chain) };

        let mut switches = Switches::default();
        let mut chain = switches.chain(candidates);
        unsafe { instance.get_physical_device_features2(raw, &mut chain) };
        switches.core = chain.features;
        let is_on = |&feature: &Feature| match switches.bit(feature) {
            Some(bit) => *bit == vk::TRUE,
            None => has_property(feature, &subgroups, &floats),
        };
        let mut features: Features = candidates.iter().filter(is_on).collect();
        if !sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE) {
            features.set(Feature::SubgroupSizeControl, false);
        }

        // With more than 8 lanes, lavapipe ends the process when it compiles 64-bit values, so no probe can find that.
        if driver.driver_id == vk::DriverId::MESA_LLVMPIPE && subgroups.subgroup_size > 8 {
            use Feature::{BufferInt64Atomics, DeviceAddress, Float64, Int64, SharedInt64Atomics};
            features = features
                .without([Int64, Float64, DeviceAddress, BufferInt64Atomics, SharedInt64Atomics].into_iter().collect());
        }

        let (limits, can_pin) = (properties.limits, features.has(Feature::SubgroupSizeControl));
        let mut profile = Profile {
            vulkan,
            subgroup_size: subgroups.subgroup_size,
            features,
            denormal_independence: match floats.denorm_behavior_independence {
                vk::ShaderFloatControlsIndependence::ALL => Independence::All,
                vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => Independence::Only32Bit,
                _ => Independence::None,
            },
            limits: Limits {
                shared_bytes: limits.max_compute_shared_memory_size,
                group_invocations: limits.max_compute_work_group_invocations,
                group_size: limits.max_compute_work_group_size,
                least_subgroup_size: can_pin.then_some(sizes.min_subgroup_size),
                most_subgroup_size: can_pin.then_some(sizes.max_subgroup_size),
                storage_buffer_alignment: limits.min_storage_buffer_offset_alignment as u32,
                mesh_invocations: mesh.max_mesh_work_group_invocations,
                mesh_shared_bytes: mesh.max_mesh_shared_memory_size,
            },
            measured: Measured::default(),
        };
        if profile.subgroup_size > 64 && profile.can_pin_subgroup_size(64) {
            profile.subgroup_size = 64;
        }
        Ok(Self {
            name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
            profile,
            limits,
            most_subgroups: sizes.max_compute_workgroup_subgroups,
            pinned_stages: sizes.required_subgroup_size_stages,
            core: switches.core,
            extensions: listed,
            raw,
            queue_family,
            memory: unsafe { instance.get_physical_device_memory_properties(raw) },
            discrete: properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU,
        })
    }
}
