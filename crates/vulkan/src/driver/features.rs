//! Where each feature lives in Vulkan's structures, for querying and for enabling alike.

use std::ffi::c_void;

use ash::vk;
use shaderlift_target::{Feature, Features, VulkanExtension};

/// `VkPhysicalDeviceShaderFmaFeaturesKHR`, which is newer than `ash`.
#[repr(C)]
struct FmaFeatures {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    float16: vk::Bool32,
    float32: vk::Bool32,
    float64: vk::Bool32,
}

// It begins as every structure in a chain does.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for FmaFeatures {}

impl Default for FmaFeatures {
    fn default() -> Self {
        let s_type = vk::StructureType::from_raw(1_000_579_000);
        Self { s_type, p_next: std::ptr::null_mut(), float16: 0, float32: 0, float64: 0 }
    }
}

/// Every structure that holds a feature bit. Each value can be chained once.
#[derive(Default)]
pub struct Switches {
    pub core: vk::PhysicalDeviceFeatures,
    storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
    storage8: vk::PhysicalDevice8BitStorageFeatures<'static>,
    narrow: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    address: vk::PhysicalDeviceBufferDeviceAddressFeatures<'static>,
    atomic64: vk::PhysicalDeviceShaderAtomicInt64Features<'static>,
    size_control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    controls2: vk::PhysicalDeviceShaderFloatControls2FeaturesKHR<'static>,
    fma: FmaFeatures,
    atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    atomic_float2: vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT<'static>,
    quad_control: vk::PhysicalDeviceShaderQuadControlFeaturesKHR<'static>,
    robustness: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    scalar_layout: vk::PhysicalDeviceScalarBlockLayoutFeatures<'static>,
    mesh: vk::PhysicalDeviceMeshShaderFeaturesEXT<'static>,
    feedback: vk::PhysicalDeviceTransformFeedbackFeaturesEXT<'static>,
    barycentric: vk::PhysicalDeviceFragmentShaderBarycentricFeaturesKHR<'static>,
    demote: vk::PhysicalDeviceShaderDemoteToHelperInvocationFeatures<'static>,
    image_atomic64: vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT<'static>,
    indexing: vk::PhysicalDeviceDescriptorIndexingFeatures<'static>,
    draw_parameters: vk::PhysicalDeviceShaderDrawParametersFeatures<'static>,
    multiview: vk::PhysicalDeviceMultiviewFeatures<'static>,
}

impl Switches {
    /// The bit of a feature. A property has none.
    pub fn bit(&mut self, feature: Feature) -> Option<&mut vk::Bool32> {
        use Feature::*;
        Some(match feature {
            Int8 => &mut self.narrow.shader_int8,
            Int16 => &mut self.core.shader_int16,
            Int64 => &mut self.core.shader_int64,
            Float16 => &mut self.narrow.shader_float16,
            Float64 => &mut self.core.shader_float64,
            Storage8 => &mut self.storage8.storage_buffer8_bit_access,
            Storage16 => &mut self.storage16.storage_buffer16_bit_access,
            DeviceAddress => &mut self.address.buffer_device_address,
            BufferInt64Atomics => &mut self.atomic64.shader_buffer_int64_atomics,
            SharedInt64Atomics => &mut self.atomic64.shader_shared_int64_atomics,
            SharedExplicitLayout => &mut self.layout.workgroup_memory_explicit_layout,
            SharedExplicitLayout16 => &mut self.layout.workgroup_memory_explicit_layout16_bit_access,
            SubgroupSizeControl => &mut self.size_control.subgroup_size_control,
            FullSubgroups => &mut self.size_control.compute_full_subgroups,
            MaximalReconvergence => &mut self.reconvergence.shader_maximal_reconvergence,
            FloatControls2 => &mut self.controls2.shader_float_controls2,
            Fma16 => &mut self.fma.float16,
            Fma32 => &mut self.fma.float32,
            Fma64 => &mut self.fma.float64,
            BufferFloat16AtomicAdd => &mut self.atomic_float2.shader_buffer_float16_atomic_add,
            BufferFloat32AtomicAdd => &mut self.atomic_float.shader_buffer_float32_atomic_add,
            BufferFloat64AtomicAdd => &mut self.atomic_float.shader_buffer_float64_atomic_add,
            BufferFloat16AtomicMinMax => &mut self.atomic_float2.shader_buffer_float16_atomic_min_max,
            BufferFloat32AtomicMinMax => &mut self.atomic_float2.shader_buffer_float32_atomic_min_max,
            BufferFloat64AtomicMinMax => &mut self.atomic_float2.shader_buffer_float64_atomic_min_max,
            SharedFloat16AtomicAdd => &mut self.atomic_float2.shader_shared_float16_atomic_add,
            SharedFloat32AtomicAdd => &mut self.atomic_float.shader_shared_float32_atomic_add,
            SharedFloat64AtomicAdd => &mut self.atomic_float.shader_shared_float64_atomic_add,
            SharedFloat16AtomicMinMax => &mut self.atomic_float2.shader_shared_float16_atomic_min_max,
            SharedFloat32AtomicMinMax => &mut self.atomic_float2.shader_shared_float32_atomic_min_max,
            SharedFloat64AtomicMinMax => &mut self.atomic_float2.shader_shared_float64_atomic_min_max,
            QuadControl => &mut self.quad_control.shader_quad_control,
            RobustBufferAccess => &mut self.core.robust_buffer_access,
            RobustBufferAccess2 => &mut self.robustness.robust_buffer_access2,
            RobustImageAccess2 => &mut self.robustness.robust_image_access2,
            NullDescriptor => &mut self.robustness.null_descriptor,
            ScalarBlockLayout => &mut self.scalar_layout.scalar_block_layout,
            GeometryShader => &mut self.core.geometry_shader,
            TessellationShader => &mut self.core.tessellation_shader,
            MeshShader => &mut self.mesh.mesh_shader,
            VertexStores => &mut self.core.vertex_pipeline_stores_and_atomics,
            FragmentStores => &mut self.core.fragment_stores_and_atomics,
            DrawParameters => &mut self.draw_parameters.shader_draw_parameters,
            Multiview => &mut self.multiview.multiview,
            MultiViewport => &mut self.core.multi_viewport,
            ClipDistance => &mut self.core.shader_clip_distance,
            CullDistance => &mut self.core.shader_cull_distance,
            LatePointSize => &mut self.core.shader_tessellation_and_geometry_point_size,
            InputOutput16 => &mut self.storage16.storage_input_output16,
            SampleRateShading => &mut self.core.sample_rate_shading,
            DualSourceBlend => &mut self.core.dual_src_blend,
            TransformFeedback => &mut self.feedback.transform_feedback,
            Barycentric => &mut self.barycentric.fragment_shader_barycentric,
            Demote => &mut self.demote.shader_demote_to_helper_invocation,
            ImageCubeArray => &mut self.core.image_cube_array,
            ImageGatherExtended => &mut self.core.shader_image_gather_extended,
            ResourceMinLod => &mut self.core.shader_resource_min_lod,
            ResourceResidency => &mut self.core.shader_resource_residency,
            StorageImageExtendedFormats => &mut self.core.shader_storage_image_extended_formats,
            StorageImageMultisample => &mut self.core.shader_storage_image_multisample,
            StorageImageReadWithoutFormat => &mut self.core.shader_storage_image_read_without_format,
            StorageImageWriteWithoutFormat => &mut self.core.shader_storage_image_write_without_format,
            ImageInt64Atomics => &mut self.image_atomic64.shader_image_int64_atomics,
            SampledImageDynamicIndexing => &mut self.core.shader_sampled_image_array_dynamic_indexing,
            StorageImageDynamicIndexing => &mut self.core.shader_storage_image_array_dynamic_indexing,
            StorageBufferDynamicIndexing => &mut self.core.shader_storage_buffer_array_dynamic_indexing,
            SampledImageNonUniformIndexing => &mut self.indexing.shader_sampled_image_array_non_uniform_indexing,
            StorageImageNonUniformIndexing => &mut self.indexing.shader_storage_image_array_non_uniform_indexing,
            StorageBufferNonUniformIndexing => &mut self.indexing.shader_storage_buffer_array_non_uniform_indexing,
            RuntimeDescriptorArray => &mut self.indexing.runtime_descriptor_array,
            PartiallyBound => &mut self.indexing.descriptor_binding_partially_bound,
            SubgroupQuad | MeshSubgroups | ViewportIndexLayer | StencilExport | PostDepthCoverage => return None,
            SubgroupVote | SubgroupBallot | SubgroupShuffle | DenormPreserve16 | DenormPreserve32
            | DenormPreserve64 | DenormFlush16 | DenormFlush32 | DenormFlush64 | RoundToNearest16
            | RoundToNearest32 | RoundToNearest64 | SpecialValues16 | SpecialValues32 | SpecialValues64 => return None,
        })
    }

    /// Links the structures that hold any of `features`.
    pub fn chain(&mut self, features: Features) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.storage16)
            .push_next(&mut self.draw_parameters)
            .push_next(&mut self.multiview);
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 20] = [
            (VulkanExtension::Storage8, &mut self.storage8),
            (VulkanExtension::Float16Int8, &mut self.narrow),
            (VulkanExtension::DeviceAddress, &mut self.address),
            (VulkanExtension::AtomicInt64, &mut self.atomic64),
            (VulkanExtension::SubgroupSizeControl, &mut self.size_control),
            (VulkanExtension::ExplicitLayout, &mut self.layout),
            (VulkanExtension::MaximalReconvergence, &mut self.reconvergence),
            (VulkanExtension::FloatControls2, &mut self.controls2),
            (VulkanExtension::Fma, &mut self.fma),
            (VulkanExtension::AtomicFloat, &mut self.atomic_float),
            (VulkanExtension::AtomicFloat2, &mut self.atomic_float2),
            (VulkanExtension::QuadControl, &mut self.quad_control),
            (VulkanExtension::Robustness2, &mut self.robustness),
            (VulkanExtension::ScalarBlockLayout, &mut self.scalar_layout),
            (VulkanExtension::MeshShader, &mut self.mesh),
            (VulkanExtension::TransformFeedback, &mut self.feedback),
            (VulkanExtension::Barycentric, &mut self.barycentric),
            (VulkanExtension::Demote, &mut self.demote),
            (VulkanExtension::ImageAtomicInt64, &mut self.image_atomic64),
            (VulkanExtension::DescriptorIndexing, &mut self.indexing),
        ];
        for (extension, structure) in optional {
            if features.iter().any(|feature| feature.extension() == Some(extension)) {
                chain = chain.push_next(structure);
            }
        }
        chain
    }
}

/// Whether the properties show a feature that has no bit, given that the device has its extension.
pub fn has_property(
    feature: Feature,
    subgroups: &vk::PhysicalDeviceSubgroupProperties,
    floats: &vk::PhysicalDeviceFloatControlsProperties,
) -> bool {
    use vk::ShaderStageFlags as Stage;
    let in_stage = |stage, class| {
        (subgroups.supported_stages.contains(stage) && subgroups.supported_operations.contains(class)).into()
    };
    let operations = |class| in_stage(Stage::COMPUTE, class);
    vk::TRUE
        == match feature {
            Feature::SubgroupVote => operations(vk::SubgroupFeatureFlags::VOTE),
            Feature::SubgroupBallot => operations(vk::SubgroupFeatureFlags::BALLOT),
            Feature::SubgroupShuffle => operations(vk::SubgroupFeatureFlags::SHUFFLE),
            Feature::SubgroupQuad => in_stage(Stage::FRAGMENT, vk::SubgroupFeatureFlags::QUAD),
            Feature::MeshSubgroups => in_stage(Stage::MESH_EXT, vk::SubgroupFeatureFlags::BASIC),
            Feature::ViewportIndexLayer | Feature::StencilExport | Feature::PostDepthCoverage => vk::TRUE,
            Feature::DenormPreserve16 => floats.shader_denorm_preserve_float16,
            Feature::DenormPreserve32 => floats.shader_denorm_preserve_float32,
            Feature::DenormPreserve64 => floats.shader_denorm_preserve_float64,
            Feature::DenormFlush16 => floats.shader_denorm_flush_to_zero_float16,
            Feature::DenormFlush32 => floats.shader_denorm_flush_to_zero_float32,
            Feature::DenormFlush64 => floats.shader_denorm_flush_to_zero_float64,
            Feature::RoundToNearest16 => floats.shader_rounding_mode_rte_float16,
            Feature::RoundToNearest32 => floats.shader_rounding_mode_rte_float32,
            Feature::RoundToNearest64 => floats.shader_rounding_mode_rte_float64,
            Feature::SpecialValues16 => floats.shader_signed_zero_inf_nan_preserve_float16,
            Feature::SpecialValues32 => floats.shader_signed_zero_inf_nan_preserve_float32,
            Feature::SpecialValues64 => floats.shader_signed_zero_inf_nan_preserve_float64,
            _ => vk::FALSE,
        }
}
