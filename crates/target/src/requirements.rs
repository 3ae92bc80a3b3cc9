//! What a module needs of a device.

use serde::{Deserialize, Serialize};

use crate::{Capability, Extension, Feature, Features, Profile, Set, Version, VulkanExtension};

/// A number to which the host may add a specialisation constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Size {
    /// The part that is known now.
    pub fixed: u32,
    /// The id of the constant to add. It is one unless the host sets it.
    pub plus_constant: Option<u32>,
}

impl Size {
    /// The number, given the id and value of each specialisation constant.
    pub fn resolve(self, specialization: &[(u32, u32)]) -> u32 {
        let value = |id| specialization.iter().find(|entry| entry.0 == id).map_or(1, |entry| entry.1);
        self.fixed.saturating_add(self.plus_constant.map_or(0, value))
    }
}

/// Everything that a device must have, and a host must enable, to run a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Requirements {
    /// The module's version of SPIR-V.
    pub spirv_version: Version,
    /// The oldest version of Vulkan that takes it.
    pub vulkan_version: Version,
    /// The capabilities that it declares.
    pub capabilities: Set<Capability>,
    /// The SPIR-V extensions that it declares.
    pub spirv_extensions: Set<Extension>,
    /// The device extensions to enable on that version of Vulkan.
    pub vulkan_extensions: Set<VulkanExtension>,
    /// The features to enable, and the properties that must hold.
    pub features: Features,
    /// The subgroup size, if the results depend on it.
    pub subgroup_size: Option<u32>,
    /// The number of invocations in a group along each axis.
    pub group_size: [Size; 3],
    /// The size of shared memory in 32-bit words.
    pub shared_words: Size,
}

/// What a device lacks to run a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Unmet {
    #[error("the module needs Vulkan {needed}, but the device has {available}")]
    Version { needed: Version, available: Version },
    #[error("the module needs {0}, which the device lacks")]
    Features(Features),
    #[error("the module needs subgroups of {needed}, but the device's subgroupSize is {available}")]
    SubgroupSize { needed: u32, available: u32 },
    #[error("the device's {limit} is {available}, but the module needs {needed}")]
    Limit { limit: &'static str, needed: u64, available: u32 },
}

impl Requirements {
    /// Checks that a device can run the module, with its specialisation constants at their least.
    pub fn check(&self, profile: &Profile) -> Result<(), Unmet> {
        self.check_specialized(profile, &[])
    }

    /// Checks that a device can run the module with these ids and values of specialisation constants.
    pub fn check_specialized(&self, profile: &Profile, specialization: &[(u32, u32)]) -> Result<(), Unmet> {
        let missing = self.features.without(profile.features);
        if !missing.is_empty() {
            return Err(Unmet::Features(missing));
        }
        if profile.vulkan < self.vulkan_version {
            return Err(Unmet::Version { needed: self.vulkan_version, available: profile.vulkan });
        }
        if let Some(needed) = self.subgroup_size
            && needed != profile.subgroup_size
            && !profile.can_pin_subgroup_size(needed)
        {
            return Err(Unmet::SubgroupSize { needed, available: profile.subgroup_size });
        }

        let limits = &profile.limits;
        let [x, y, z] = self.group_size.map(|size| u64::from(size.resolve(specialization)));
        let shared_bytes = 4 * u64::from(self.shared_words.resolve(specialization));
        let lanes = (x * y).saturating_mul(z);
        let of_mesh = [
            ("maxMeshWorkGroupInvocations", lanes, limits.mesh_invocations),
            ("maxMeshSharedMemorySize", shared_bytes, limits.mesh_shared_bytes),
        ];
        let of_compute = [
            ("maxComputeWorkGroupInvocations", lanes, limits.group_invocations),
            ("maxComputeWorkGroupSize[0]", x, limits.group_size[0]),
            ("maxComputeWorkGroupSize[1]", y, limits.group_size[1]),
            ("maxComputeWorkGroupSize[2]", z, limits.group_size[2]),
            ("maxComputeSharedMemorySize", shared_bytes, limits.shared_bytes),
        ];
        let demands = if self.features.has(Feature::MeshShader) { &of_mesh[..] } else { &of_compute };
        match demands.iter().copied().find(|&(_, needed, available)| needed > available.into()) {
            Some((limit, needed, available)) => Err(Unmet::Limit { limit, needed, available }),
            None => Ok(()),
        }
    }
}

impl Set<VulkanExtension> {
    /// The extensions that give `features` and a version of SPIR-V on a version of Vulkan.
    pub fn providing(features: Features, spirv: Version, vulkan: Version) -> Self {
        let for_version = (spirv == Version(1, 4)).then_some(VulkanExtension::Spirv14);
        let direct = features.iter().filter_map(|feature| feature.extension()).chain(for_version);
        let all = direct.flat_map(|extension| std::iter::successors(Some(extension), |last| last.prerequisite()));
        all.filter(|extension| !extension.is_core_in(vulkan)).collect()
    }
}
