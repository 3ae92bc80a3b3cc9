//! Optional device features, under Vulkan's own names.

use crate::set::named;
use crate::{Set, Version};

named! {
    /// Something that a device may lack: a feature bit, a property, or a class of subgroup operation.
    Feature "feature" {
        Int8 "shaderInt8",
        Int16 "shaderInt16",
        Int64 "shaderInt64",
        Float16 "shaderFloat16",
        Float64 "shaderFloat64",
        Storage8 "storageBuffer8BitAccess",
        Storage16 "storageBuffer16BitAccess",
        DeviceAddress "bufferDeviceAddress",
        BufferInt64Atomics "shaderBufferInt64Atomics",
        SharedInt64Atomics "shaderSharedInt64Atomics",
        SharedExplicitLayout "workgroupMemoryExplicitLayout",
        SharedExplicitLayout16 "workgroupMemoryExplicitLayout16BitAccess",
        SubgroupVote "subgroupVote",
        SubgroupBallot "subgroupBallot",
        SubgroupShuffle "subgroupShuffle",
        SubgroupSizeControl "subgroupSizeControl",
        FullSubgroups "computeFullSubgroups",
        MaximalReconvergence "shaderMaximalReconvergence",
        FloatControls2 "shaderFloatControls2",
        Fma16 "shaderFmaFloat16",
        Fma32 "shaderFmaFloat32",
        Fma64 "shaderFmaFloat64",
        DenormPreserve16 "shaderDenormPreserveFloat16",
        DenormPreserve32 "shaderDenormPreserveFloat32",
        DenormPreserve64 "shaderDenormPreserveFloat64",
        DenormFlush16 "shaderDenormFlushToZeroFloat16",
        DenormFlush32 "shaderDenormFlushToZeroFloat32",
        DenormFlush64 "shaderDenormFlushToZeroFloat64",
        RoundToNearest16 "shaderRoundingModeRTEFloat16",
        RoundToNearest32 "shaderRoundingModeRTEFloat32",
        RoundToNearest64 "shaderRoundingModeRTEFloat64",
        SpecialValues16 "shaderSignedZeroInfNanPreserveFloat16",
        SpecialValues32 "shaderSignedZeroInfNanPreserveFloat32",
        SpecialValues64 "shaderSignedZeroInfNanPreserveFloat64",
        BufferFloat16AtomicAdd "shaderBufferFloat16AtomicAdd",
        BufferFloat32AtomicAdd "shaderBufferFloat32AtomicAdd",
        BufferFloat64AtomicAdd "shaderBufferFloat64AtomicAdd",
        BufferFloat16AtomicMinMax "shaderBufferFloat16AtomicMinMax",
        BufferFloat32AtomicMinMax "shaderBufferFloat32AtomicMinMax",
        BufferFloat64AtomicMinMax "shaderBufferFloat64AtomicMinMax",
        SharedFloat16AtomicAdd "shaderSharedFloat16AtomicAdd",
        SharedFloat32AtomicAdd "shaderSharedFloat32AtomicAdd",
        SharedFloat64AtomicAdd "shaderSharedFloat64AtomicAdd",
        SharedFloat16AtomicMinMax "shaderSharedFloat16AtomicMinMax",
        SharedFloat32AtomicMinMax "shaderSharedFloat32AtomicMinMax",
        SharedFloat64AtomicMinMax "shaderSharedFloat64AtomicMinMax",
        SubgroupQuad "subgroupQuad",
        MeshSubgroups "subgroupsInMeshShaders",
        QuadControl "shaderQuadControl",
        RobustBufferAccess "robustBufferAccess",
        RobustBufferAccess2 "robustBufferAccess2",
        RobustImageAccess2 "robustImageAccess2",
        NullDescriptor "nullDescriptor",
        ScalarBlockLayout "scalarBlockLayout",
        GeometryShader "geometryShader",
        TessellationShader "tessellationShader",
        MeshShader "meshShader",
        VertexStores "vertexPipelineStoresAndAtomics",
        FragmentStores "fragmentStoresAndAtomics",
        DrawParameters "shaderDrawParameters",
        Multiview "multiview",
        MultiViewport "multiViewport",
        ViewportIndexLayer "shaderOutputViewportIndexLayer",
        ClipDistance "shaderClipDistance",
        CullDistance "shaderCullDistance",
        LatePointSize "shaderTessellationAndGeometryPointSize",
        InputOutput16 "storageInputOutput16",
        SampleRateShading "sampleRateShading",
        DualSourceBlend "dualSrcBlend",
        PostDepthCoverage "postDepthCoverage",
        TransformFeedback "transformFeedback",
        Barycentric "fragmentShaderBarycentric",
        Demote "shaderDemoteToHelperInvocation",
        StencilExport "shaderStencilExport",
        ImageCubeArray "imageCubeArray",
        ImageGatherExtended "shaderImageGatherExtended",
        ResourceMinLod "shaderResourceMinLod",
        ResourceResidency "shaderResourceResidency",
        StorageImageExtendedFormats "shaderStorageImageExtendedFormats",
        StorageImageMultisample "shaderStorageImageMultisample",
        StorageImageReadWithoutFormat "shaderStorageImageReadWithoutFormat",
        StorageImageWriteWithoutFormat "shaderStorageImageWriteWithoutFormat",
        ImageInt64Atomics "shaderImageInt64Atomics",
        SampledImageDynamicIndexing "shaderSampledImageArrayDynamicIndexing",
        StorageImageDynamicIndexing "shaderStorageImageArrayDynamicIndexing",
        StorageBufferDynamicIndexing "shaderStorageBufferArrayDynamicIndexing",
        SampledImageNonUniformIndexing "shaderSampledImageArrayNonUniformIndexing",
        StorageImageNonUniformIndexing "shaderStorageImageArrayNonUniformIndexing",
        StorageBufferNonUniformIndexing "shaderStorageBufferArrayNonUniformIndexing",
        RuntimeDescriptorArray "runtimeDescriptorArray",
        PartiallyBound "descriptorBindingPartiallyBound",
    }
}

/// A set of features.
pub type Features = Set<Feature>;

named! {
    /// An extension of Vulkan devices.
    VulkanExtension "Vulkan extension" {
        Float16Int8 "VK_KHR_shader_float16_int8",
        Storage8 "VK_KHR_8bit_storage",
        DeviceAddress "VK_KHR_buffer_device_address",
        AtomicInt64 "VK_KHR_shader_atomic_int64",
        FloatControls "VK_KHR_shader_float_controls",
        Spirv14 "VK_KHR_spirv_1_4",
        SubgroupSizeControl "VK_EXT_subgroup_size_control",
        ExplicitLayout "VK_KHR_workgroup_memory_explicit_layout",
        MaximalReconvergence "VK_KHR_shader_maximal_reconvergence",
        FloatControls2 "VK_KHR_shader_float_controls2",
        Fma "VK_KHR_shader_fma",
        AtomicFloat "VK_EXT_shader_atomic_float",
        AtomicFloat2 "VK_EXT_shader_atomic_float2",
        QuadControl "VK_KHR_shader_quad_control",
        Robustness2 "VK_EXT_robustness2",
        ScalarBlockLayout "VK_EXT_scalar_block_layout",
        MeshShader "VK_EXT_mesh_shader",
        ViewportIndexLayer "VK_EXT_shader_viewport_index_layer",
        PostDepthCoverage "VK_EXT_post_depth_coverage",
        TransformFeedback "VK_EXT_transform_feedback",
        Barycentric "VK_KHR_fragment_shader_barycentric",
        Demote "VK_EXT_shader_demote_to_helper_invocation",
        StencilExport "VK_EXT_shader_stencil_export",
        ImageAtomicInt64 "VK_EXT_shader_image_atomic_int64",
        DescriptorIndexing "VK_EXT_descriptor_indexing",
    }
}

impl VulkanExtension {
    /// Whether this version of Vulkan has taken the extension in.
    pub fn is_core_in(self, vulkan: Version) -> bool {
        use VulkanExtension::*;
        match self {
            Float16Int8 | Storage8 | DeviceAddress | AtomicInt64 | FloatControls | Spirv14 | ScalarBlockLayout
            | DescriptorIndexing => vulkan >= Version(1, 2),
            SubgroupSizeControl | Demote => vulkan >= Version(1, 3),
            FloatControls2 => vulkan >= Version(1, 4),
            ExplicitLayout | MaximalReconvergence | Fma | AtomicFloat | AtomicFloat2 | QuadControl | Robustness2
            | MeshShader | PostDepthCoverage | TransformFeedback | Barycentric | StencilExport | ImageAtomicInt64 => {
                false
            }
            // Vulkan 1.2 has its effect under other capabilities.
            ViewportIndexLayer => false,
        }
    }

    /// The extension that must be enabled with it.
    pub fn prerequisite(self) -> Option<Self> {
        match self {
            Self::Spirv14 | Self::FloatControls2 => Some(Self::FloatControls),
            Self::AtomicFloat2 => Some(Self::AtomicFloat),
            Self::MeshShader => Some(Self::Spirv14),
            Self::QuadControl => Some(Self::MaximalReconvergence),
            _ => None,
        }
    }
}

impl Feature {
    /// The extension that brought the feature, unless Vulkan 1.1 has it.
    pub fn extension(self) -> Option<VulkanExtension> {
        use Feature::*;
        Some(match self {
            Int16
            | Int64
            | Float64
            | Storage16
            | SubgroupVote
            | SubgroupBallot
            | SubgroupShuffle
            | SubgroupQuad
            | RobustBufferAccess
            | GeometryShader
            | TessellationShader
            | VertexStores
            | FragmentStores
            | DrawParameters
            | Multiview
            | MultiViewport
            | ClipDistance
            | CullDistance
            | LatePointSize
            | InputOutput16
            | SampleRateShading
            | DualSourceBlend
            | ImageCubeArray
            | ImageGatherExtended
            | ResourceMinLod
            | ResourceResidency
            | StorageImageExtendedFormats
            | StorageImageMultisample
            | StorageImageReadWithoutFormat
            | StorageImageWriteWithoutFormat
            | SampledImageDynamicIndexing
            | StorageImageDynamicIndexing
            | StorageBufferDynamicIndexing => return None,
            QuadControl => VulkanExtension::QuadControl,
            RobustBufferAccess2 | RobustImageAccess2 | NullDescriptor => VulkanExtension::Robustness2,
            ScalarBlockLayout => VulkanExtension::ScalarBlockLayout,
            MeshSubgroups | MeshShader => VulkanExtension::MeshShader,
            ViewportIndexLayer => VulkanExtension::ViewportIndexLayer,
            PostDepthCoverage => VulkanExtension::PostDepthCoverage,
            TransformFeedback => VulkanExtension::TransformFeedback,
            Barycentric => VulkanExtension::Barycentric,
            Demote => VulkanExtension::Demote,
            StencilExport => VulkanExtension::StencilExport,
            ImageInt64Atomics => VulkanExtension::ImageAtomicInt64,
            SampledImageNonUniformIndexing
            | StorageImageNonUniformIndexing
            | StorageBufferNonUniformIndexing
            | RuntimeDescriptorArray
            | PartiallyBound => VulkanExtension::DescriptorIndexing,
            Int8 | Float16 => VulkanExtension::Float16Int8,
            Storage8 => VulkanExtension::Storage8,
            DeviceAddress => VulkanExtension::DeviceAddress,
            BufferInt64Atomics | SharedInt64Atomics => VulkanExtension::AtomicInt64,
            SharedExplicitLayout | SharedExplicitLayout16 => VulkanExtension::ExplicitLayout,
            SubgroupSizeControl | FullSubgroups => VulkanExtension::SubgroupSizeControl,
            MaximalReconvergence => VulkanExtension::MaximalReconvergence,
            FloatControls2 => VulkanExtension::FloatControls2,
            Fma16 | Fma32 | Fma64 => VulkanExtension::Fma,
            DenormPreserve16 | DenormPreserve32 | DenormPreserve64 | DenormFlush16 | DenormFlush32 | DenormFlush64
            | RoundToNearest16 | RoundToNearest32 | RoundToNearest64 | SpecialValues16 | SpecialValues32
            | SpecialValues64 => VulkanExtension::FloatControls,
            BufferFloat32AtomicAdd | BufferFloat64AtomicAdd | SharedFloat32AtomicAdd | SharedFloat64AtomicAdd => {
                VulkanExtension::AtomicFloat
            }
            BufferFloat16AtomicAdd
            | SharedFloat16AtomicAdd
            | BufferFloat16AtomicMinMax
            | BufferFloat32AtomicMinMax
            | BufferFloat64AtomicMinMax
            | SharedFloat16AtomicMinMax
            | SharedFloat32AtomicMinMax
            | SharedFloat64AtomicMinMax => VulkanExtension::AtomicFloat2,
        })
    }
}

/// The features that concern one float width.
#[derive(Clone, Copy, Debug)]
pub struct FloatFeatures {
    /// The type itself; every device has `f32`.
    pub arithmetic: Option<Feature>,
    /// A multiply-add that is certain to be fused.
    pub fma: Feature,
    /// Denormals can be kept.
    pub keep_denormals: Feature,
    /// Denormals can be flushed.
    pub flush_denormals: Feature,
    /// Rounding to nearest even can be asked for.
    pub round_to_nearest: Feature,
    /// Signed zeros, infinities and NaNs can be kept.
    pub special_values: Feature,
    /// Atomic addition in buffers and device memory.
    pub buffer_add: Feature,
    /// Atomic minimum and maximum in buffers and device memory.
    pub buffer_min_max: Feature,
    /// Atomic addition in shared memory.
    pub shared_add: Feature,
    /// Atomic minimum and maximum in shared memory.
    pub shared_min_max: Feature,
}

impl FloatFeatures {
    /// The features for floats of 16, 32 or 64 bits.
    #[inline]
    pub const fn of(bits: u32) -> &'static Self {
        use Feature::*;
        match bits {
            16 => &Self {
                arithmetic: Some(Float16),
                fma: Fma16,
                keep_denormals: DenormPreserve16,
                flush_denormals: DenormFlush16,
                round_to_nearest: RoundToNearest16,
                special_values: SpecialValues16,
                buffer_add: BufferFloat16AtomicAdd,
                buffer_min_max: BufferFloat16AtomicMinMax,
                shared_add: SharedFloat16AtomicAdd,
                shared_min_max: SharedFloat16AtomicMinMax,
            },
            32 => &Self {
                arithmetic: None,
                fma: Fma32,
                keep_denormals: DenormPreserve32,
                flush_denormals: DenormFlush32,
                round_to_nearest: RoundToNearest32,
                special_values: SpecialValues32,
                buffer_add: BufferFloat32AtomicAdd,
                buffer_min_max: BufferFloat32AtomicMinMax,
                shared_add: SharedFloat32AtomicAdd,
                shared_min_max: SharedFloat32AtomicMinMax,
            },
            _ => &Self {
                arithmetic: Some(Float64),
                fma: Fma64,
                keep_denormals: DenormPreserve64,
                flush_denormals: DenormFlush64,
                round_to_nearest: RoundToNearest64,
                special_values: SpecialValues64,
                buffer_add: BufferFloat64AtomicAdd,
                buffer_min_max: BufferFloat64AtomicMinMax,
                shared_add: SharedFloat64AtomicAdd,
                shared_min_max: SharedFloat64AtomicMinMax,
            },
        }
    }
}
