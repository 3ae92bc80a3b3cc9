//! The one place where capabilities, extensions and features follow from what was written.

use shaderlift_ir::{AtomicKind, Scalar, Stage};
use shaderlift_target::{Capability, Extension, Feature, Features, FloatFeatures, Requirements, Set, Size, Version};

use crate::grammar::{ExecutionMode, Opcode, StorageClass};

/// A named number of the grammar.
pub trait Enumerant: Copy {
    fn number(self) -> u32;

    fn needs(self) -> Option<&'static Needs> {
        None
    }
}

/// What a module must declare to use an [`Enumerant`].
pub struct Needs {
    capability: Option<Capability>,
    extension: Option<Extension>,
    /// The version of SPIR-V that took the extension in.
    core: Option<Version>,
}

impl Needs {
    pub const NOTHING: Self = Self { capability: None, extension: None, core: None };

    pub const fn capability(self, capability: Capability) -> Self {
        Self { capability: Some(capability), ..self }
    }

    pub const fn extension(self, extension: Extension) -> Self {
        Self { extension: Some(extension), ..self }
    }

    pub const fn until(self, core: Version) -> Self {
        Self { core: Some(core), ..self }
    }
}

/// What the words so far have used.
#[derive(Default)]
pub struct Usage {
    capabilities: Set<Capability>,
    /// Each extension, with the version of SPIR-V from which it need not be declared.
    extensions: Vec<(Extension, Option<Version>)>,
    features: Features,
    /// The results depend on the size of a subgroup.
    pub subgroups: bool,
    /// A buffer or image is writable, or device memory is written.
    pub writes: bool,
}

impl Usage {
    pub fn clear(&mut self) {
        let mut extensions = std::mem::take(&mut self.extensions);
        extensions.clear();
        *self = Self { extensions, ..Self::default() };
    }

    /// Notes a use of `enumerant`, and gives its number.
    #[inline]
    pub fn of(&mut self, enumerant: impl Enumerant) -> u32 {
        if let Some(needs) = enumerant.needs() {
            self.meet(needs);
        }
        enumerant.number()
    }

    fn meet(&mut self, needs: &Needs) {
        if let Some(capability) = needs.capability {
            self.capability(capability);
        }
        if let Some(extension) = needs.extension
            && !self.extensions.contains(&(extension, needs.core))
        {
            self.extensions.push((extension, needs.core));
        }
    }

    pub fn capability(&mut self, capability: Capability) {
        if !self.capabilities.has(capability) {
            self.capabilities.insert(capability);
            self.features.extend(feature_of(capability));
            self.of(capability);
        }
    }

    /// Notes a feature that no capability stands for.
    pub fn feature(&mut self, feature: Feature) {
        self.features.insert(feature);
    }

    /// Notes what the rest needs because it is in this stage.
    pub fn stage(&mut self, stage: Stage) {
        self.features.extend(match stage {
            Stage::Compute => None,
            Stage::Mesh => self.subgroups.then_some(Feature::MeshSubgroups),
            Stage::Pixel => self.writes.then_some(Feature::FragmentStores),
            _ => self.writes.then_some(Feature::VertexStores),
        });
    }

    /// Notes that instructions compute with `scalar`.
    pub fn arithmetic(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::I8 => self.capability(Capability::Int8),
            Scalar::I16 => self.capability(Capability::Int16),
            Scalar::I64 => self.capability(Capability::Int64),
            Scalar::F16 => self.capability(Capability::Float16),
            Scalar::F64 => self.capability(Capability::Float64),
            _ => {}
        }
    }

    /// Notes that memory of a class holds `scalar`.
    pub fn storage(&mut self, scalar: Scalar, class: StorageClass) {
        match (scalar.bits(), class) {
            (16, StorageClass::Workgroup) => self.capability(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            (16, _) => self.capability(Capability::StorageBuffer16BitAccess),
            (8, _) => self.capability(Capability::StorageBuffer8BitAccess),
            _ => {}
        }
    }

    pub fn robust_buffers(&mut self) {
        self.features.extend([Feature::RobustBufferAccess, Feature::RobustBufferAccess2]);
    }

    pub fn fused_fma(&mut self, scalar: Scalar) {
        self.of(Opcode::FmaKHR);
        self.features.insert(FloatFeatures::of(scalar.bits()).fma);
    }

    pub fn atomic(&mut self, opcode: Opcode, kind: AtomicKind, scalar: Scalar, class: StorageClass) {
        self.of(opcode);
        let by_class = |shared, buffer| if class == StorageClass::Workgroup { shared } else { buffer };
        let float = FloatFeatures::of(scalar.bits());
        let (capability, feature) = match (kind, scalar) {
            (_, Scalar::I32) => return,
            (_, Scalar::I64) if class == StorageClass::Image => (Capability::Int64Atomics, Feature::ImageInt64Atomics),
            (_, Scalar::I64) => {
                (Capability::Int64Atomics, by_class(Feature::SharedInt64Atomics, Feature::BufferInt64Atomics))
            }
            (AtomicKind::FAdd, _) => {
                use Capability::{AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT};
                let capability = by_width(scalar, [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT]);
                (capability, by_class(float.shared_add, float.buffer_add))
            }
            (_, _) => {
                use Capability::{AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT};
                let capabilities = [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT];
                (by_width(scalar, capabilities), by_class(float.shared_min_max, float.buffer_min_max))
            }
        };
        self.capability(capability);
        self.features.insert(feature);
    }

    /// Notes an execution mode that holds for floats of `bits`, and gives its number.
    pub fn float_mode(&mut self, mode: ExecutionMode, bits: u32) -> u32 {
        let float = FloatFeatures::of(bits);
        self.features.insert(match mode {
            ExecutionMode::DenormPreserve => float.keep_denormals,
            ExecutionMode::DenormFlushToZero => float.flush_denormals,
            ExecutionMode::RoundingModeRTE => float.round_to_nearest,
            _ => float.special_values,
        });
        self.of(mode)
    }

    pub fn requirements(&self, spirv: Version, wave: u32, group_size: [Size; 3], shared_words: Size) -> Requirements {
        let declared = self.extensions.iter().filter(|(_, core)| core.is_none_or(|core| spirv < core));
        let spirv_extensions: Set<Extension> = declared.map(|&(extension, _)| extension).collect();
        let mut features = self.features;
        // The one extension that has a feature but no capability.
        features.set(Feature::MaximalReconvergence, spirv_extensions.has(Extension::KhrMaximalReconvergence));
        let vulkan_version = Version(1, spirv.1.saturating_sub(3).max(1));
        Requirements {
            spirv_version: spirv,
            vulkan_version,
            capabilities: self.capabilities,
            spirv_extensions,
            vulkan_extensions: Set::providing(features, spirv, vulkan_version),
            features,
            subgroup_size: self.subgroups.then_some(wave),
            group_size,
            shared_words,
        }
    }
}

fn by_width(float: Scalar, choices: [Capability; 3]) -> Capability {
    choices[float.bits() as usize / 32]
}

/// The feature that a capability needs wherever it is used. The others depend on a width or a storage class.
fn feature_of(capability: Capability) -> Option<Feature> {
    Some(match capability {
        Capability::Int8 => Feature::Int8,
        Capability::Int16 => Feature::Int16,
        Capability::Int64 => Feature::Int64,
        Capability::Float16 => Feature::Float16,
        Capability::Float64 => Feature::Float64,
        Capability::StorageBuffer8BitAccess => Feature::Storage8,
        Capability::StorageBuffer16BitAccess => Feature::Storage16,
        Capability::PhysicalStorageBufferAddresses => Feature::DeviceAddress,
        Capability::WorkgroupMemoryExplicitLayoutKHR => Feature::SharedExplicitLayout,
        Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR => Feature::SharedExplicitLayout16,
        Capability::GroupNonUniformVote => Feature::SubgroupVote,
        Capability::GroupNonUniformBallot => Feature::SubgroupBallot,
        Capability::GroupNonUniformShuffle => Feature::SubgroupShuffle,
        Capability::Geometry => Feature::GeometryShader,
        Capability::Tessellation => Feature::TessellationShader,
        Capability::TessellationPointSize => Feature::LatePointSize,
        Capability::MeshShadingEXT => Feature::MeshShader,
        Capability::ClipDistance => Feature::ClipDistance,
        Capability::CullDistance => Feature::CullDistance,
        Capability::MultiViewport => Feature::MultiViewport,
        Capability::ShaderViewportIndexLayerEXT => Feature::ViewportIndexLayer,
        Capability::SampleRateShading | Capability::InterpolationFunction => Feature::SampleRateShading,
        Capability::FragmentBarycentricKHR => Feature::Barycentric,
        Capability::StencilExportEXT => Feature::StencilExport,
        Capability::SampleMaskPostDepthCoverage => Feature::PostDepthCoverage,
        Capability::TransformFeedback => Feature::TransformFeedback,
        Capability::GroupNonUniformQuad => Feature::SubgroupQuad,
        Capability::FloatControls2 => Feature::FloatControls2,
        Capability::SampledCubeArray => Feature::ImageCubeArray,
        Capability::MinLod => Feature::ResourceMinLod,
        Capability::StorageImageMultisample | Capability::ImageMSArray => Feature::StorageImageMultisample,
        Capability::StorageImageReadWithoutFormat => Feature::StorageImageReadWithoutFormat,
        Capability::StorageImageWriteWithoutFormat => Feature::StorageImageWriteWithoutFormat,
        Capability::Int64ImageEXT => Feature::ImageInt64Atomics,
        Capability::RuntimeDescriptorArray => Feature::RuntimeDescriptorArray,
        Capability::SampledImageArrayNonUniformIndexing => Feature::SampledImageNonUniformIndexing,
        Capability::StorageImageArrayNonUniformIndexing => Feature::StorageImageNonUniformIndexing,
        _ => return None,
    })
}
