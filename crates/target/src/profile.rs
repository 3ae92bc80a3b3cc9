//! The description of a device that lowering reads.

use serde::{Deserialize, Serialize};

use crate::{Feature, Features, JsonError, Measured, UnknownName, Version, read_json};

/// Sizes that a device cannot go beyond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// `maxComputeSharedMemorySize`, in bytes.
    #[serde(rename = "maxComputeSharedMemorySize")]
    pub shared_bytes: u32,
    /// `maxComputeWorkGroupInvocations`.
    #[serde(rename = "maxComputeWorkGroupInvocations")]
    pub group_invocations: u32,
    /// `maxComputeWorkGroupSize`.
    #[serde(rename = "maxComputeWorkGroupSize")]
    pub group_size: [u32; 3],
    /// `minSubgroupSize`, if a pipeline can choose its subgroup size.
    #[serde(rename = "minSubgroupSize", skip_serializing_if = "Option::is_none")]
    pub least_subgroup_size: Option<u32>,
    /// `maxSubgroupSize`, likewise.
    #[serde(rename = "maxSubgroupSize", skip_serializing_if = "Option::is_none")]
    pub most_subgroup_size: Option<u32>,
    /// `minStorageBufferOffsetAlignment`: a binding must start at a multiple of it.
    #[serde(rename = "minStorageBufferOffsetAlignment")]
    pub storage_buffer_alignment: u32,
    /// `maxMeshWorkGroupInvocations`.
    #[serde(rename = "maxMeshWorkGroupInvocations")]
    pub mesh_invocations: u32,
    /// `maxMeshSharedMemorySize`, in bytes.
    #[serde(rename = "maxMeshSharedMemorySize")]
    pub mesh_shared_bytes: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            shared_bytes: 32768,
            group_invocations: 1024,
            group_size: [1024, 1024, 64],
            least_subgroup_size: None,
            most_subgroup_size: None,
            storage_buffer_alignment: 256,
            mesh_invocations: 128,
            mesh_shared_bytes: 28672,
        }
    }
}

/// Which float widths may have a denormal mode of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Independence {
    /// All widths share one mode.
    #[default]
    None,
    /// `f16` and `f64` share one.
    #[serde(rename = "32_BIT_ONLY")]
    Only32Bit,
    /// Each width has its own.
    All,
}

/// What a device can do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Profile {
    /// The version of Vulkan, at least 1.1.
    #[serde(rename = "apiVersion")]
    pub vulkan: Version,
    /// The number of invocations in a subgroup: 4, 8, 16, 32 or 64.
    pub subgroup_size: u32,
    /// The optional features that work.
    #[serde(default, with = "switches")]
    pub features: Features,
    /// `denormBehaviorIndependence`.
    #[serde(default, rename = "denormBehaviorIndependence")]
    pub denormal_independence: Independence,
    /// Its limits.
    #[serde(default)]
    pub limits: Limits,
    /// What it was seen to do.
    #[serde(default)]
    pub measured: Measured,
}

/// Why a profile cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    /// The file is not JSON of the right shape.
    #[error("not a target profile: {0}")]
    Json(JsonError),
    /// The version of Vulkan is too old.
    #[error("Vulkan {0} is too old: shaderlift needs 1.1")]
    Version(Version),
    /// The subgroup size is not one that lowering handles.
    #[error("the subgroup size is {0}, but must be 4, 8, 16, 32 or 64")]
    SubgroupSize(u32),
    /// No device has such an alignment.
    #[error("minStorageBufferOffsetAlignment is {0}, but must be a power of two")]
    Alignment(u32),
}

impl Profile {
    /// The names of the built-in profiles.
    pub const NAMES: [&str; 3] = ["desktop", "minimal", "full"];

    /// Vulkan 1.1 with subgroup vote, ballot and shuffle, and nothing else optional.
    pub fn minimal() -> Self {
        Self {
            vulkan: Version(1, 1),
            subgroup_size: 32,
            features: [Feature::SubgroupVote, Feature::SubgroupBallot, Feature::SubgroupShuffle].into_iter().collect(),
            denormal_independence: Independence::None,
            limits: Limits::default(),
            measured: Measured::default(),
        }
    }

    /// Vulkan 1.3 with 32 lanes, and what current NVIDIA, AMD and Intel drivers all declare.
    pub fn desktop() -> Self {
        use Feature::*;
        let mut profile = Self { vulkan: Version(1, 3), ..Self::minimal() };
        profile.features.extend([Int8, Int16, Int64, Float16, Float64, Storage8, Storage16, DeviceAddress]);
        profile.features.extend([BufferInt64Atomics, SharedExplicitLayout, SharedExplicitLayout16]);
        profile.features.extend([SubgroupSizeControl, FullSubgroups, MaximalReconvergence]);
        profile.features.extend([FloatControls2, DenormPreserve16]);
        profile.features.extend([RoundToNearest16, RoundToNearest32, RoundToNearest64]);
        profile.features.extend([SpecialValues16, SpecialValues32, SpecialValues64]);
        profile.features.extend([SubgroupQuad, MeshSubgroups, ScalarBlockLayout]);
        profile.features.extend([RobustBufferAccess, RobustBufferAccess2, RobustImageAccess2, NullDescriptor]);
        profile.features.extend([GeometryShader, TessellationShader, MeshShader, VertexStores, FragmentStores]);
        profile.features.extend([DrawParameters, Multiview, MultiViewport, ViewportIndexLayer]);
        profile.features.extend([ClipDistance, CullDistance, LatePointSize, SampleRateShading, Demote]);
        profile.features.extend([DualSourceBlend, PostDepthCoverage, TransformFeedback]);
        profile.features.extend([ImageCubeArray, ImageGatherExtended, ResourceMinLod, StorageImageExtendedFormats]);
        profile.features.extend([StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat]);
        profile.features.extend([SampledImageDynamicIndexing, SampledImageNonUniformIndexing]);
        profile.features.extend([StorageImageDynamicIndexing, StorageImageNonUniformIndexing]);
        profile.features.extend([StorageBufferDynamicIndexing, StorageBufferNonUniformIndexing]);
        profile.features.extend([RuntimeDescriptorArray, PartiallyBound]);
        profile.limits.storage_buffer_alignment = 16;
        profile
    }

    /// Vulkan 1.3 with 32 lanes and every feature that shaderlift can use.
    pub fn full() -> Self {
        Self {
            vulkan: Version(1, 3),
            features: Feature::ALL.iter().copied().collect(),
            denormal_independence: Independence::All,
            limits: Limits { shared_bytes: 65536, group_size: [1024; 3], ..Self::desktop().limits },
            ..Self::minimal()
        }
    }

    /// The built-in profile with one of the [`NAMES`](Self::NAMES).
    pub fn named(name: &str) -> Result<Self, UnknownName> {
        match name {
            "desktop" => Ok(Self::desktop()),
            "minimal" => Ok(Self::minimal()),
            "full" => Ok(Self::full()),
            _ => Err(UnknownName { kind: "target", name: name.to_owned(), known: Self::NAMES.join(", ") }),
        }
    }

    /// Reads the contents of a profile file.
    pub fn from_json(contents: impl AsRef<[u8]>) -> Result<Self, ProfileError> {
        let profile: Self = read_json(contents.as_ref()).map_err(ProfileError::Json)?;
        profile.validate().map(|()| profile)
    }

    /// The contents of a profile file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// Checks that shaderlift can translate for such a device.
    pub fn validate(&self) -> Result<(), ProfileError> {
        if self.vulkan < Version(1, 1) {
            return Err(ProfileError::Version(self.vulkan));
        }
        if !self.limits.storage_buffer_alignment.is_power_of_two() {
            return Err(ProfileError::Alignment(self.limits.storage_buffer_alignment));
        }
        match self.subgroup_size {
            4 | 8 | 16 | 32 | 64 => Ok(()),
            size => Err(ProfileError::SubgroupSize(size)),
        }
    }

    /// Whether the device has `feature`.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    /// The newest version of SPIR-V that the device takes with no extension.
    pub fn spirv_version(&self) -> Version {
        match self.vulkan {
            Version(1, 2) => Version(1, 5),
            older if older < Version(1, 2) => Version(1, 3),
            _ => Version(1, 6),
        }
    }

    /// Whether a pipeline can ask for subgroups of `size`.
    pub fn can_pin_subgroup_size(&self, size: u32) -> bool {
        let range = self.limits.least_subgroup_size.zip(self.limits.most_subgroup_size);
        self.has(Feature::SubgroupSizeControl) && range.is_some_and(|(least, most)| (least..=most).contains(&size))
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::desktop()
    }
}

/// Features as Vulkan's structures hold them: each name with true or false.
mod switches {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serializer, de};

    use crate::{Feature, Features};

    pub fn serialize<S: Serializer>(features: &Features, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Feature::ALL.iter().map(|&feature| (feature.name(), features.has(feature))))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Features, D::Error> {
        let mut features = Features::default();
        for (name, present) in BTreeMap::<String, bool>::deserialize(deserializer)? {
            features.set(name.parse().map_err(de::Error::custom)?, present);
        }
        Ok(features)
    }
}
