//! Checks the shaders of a scene against a profile, and works out what the device must have enabled for them.

use ash::vk::{self, ShaderStageFlags as Stage};
use shaderlift_spirv::Interface;
use shaderlift_target::{Feature, Features, Profile, Set, Unmet, Version};

use crate::check::refuse;
use crate::driver::{Enabled, Physical};
use crate::scene::{Descriptor, Geometry, Shader, Step};
use crate::{Error, Scene};

/// Why pipelines are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// To see what the driver makes of them.
    Inspect,
}

/// What a pipeline asks of one stage's subgroups.
#[derive(Clone, Copy, Default)]
pub struct Subgroups {
    pub pinned_size: Option<u32>,
    pub full: bool,
}

pub struct Setup {
    pub enabled: Enabled,
    /// For each shader of each step.
    pub subgroups: Vec<Vec<Subgroups>>,
}

impl Setup {
    pub fn new(scene: &Scene, profile: &Profile, physical: &Physical, purpose: Purpose) -> Result<Self, Error> {
        scene.steps.iter().try_for_each(|step| check_step(step, profile))?;
        let of_step = |step: &Step| step.shaders.iter().map(|shader| subgroups(shader, profile, physical)).collect();
        let subgroups: Vec<Vec<_>> = scene.steps.iter().map(of_step).collect();

        let mut features = for_the_host(scene);
        for asked in subgroups.iter().flatten() {
            features.extend(asked.pinned_size.map(|_| Feature::SubgroupSizeControl));
            features.extend(asked.full.then_some(Feature::FullSubgroups));
        }
        let missing = features.without(profile.features);
        if !missing.is_empty() {
            return Err(Unmet::Features(missing).into());
        }

        let unrestricted = scene.shaders().any(|shader| shader.requirements.is_none());
        if unrestricted {
            use Feature::{RobustBufferAccess, RobustBufferAccess2, RobustImageAccess2};
            // Bounds checks make a run safe, but would be counted as part of the shader.
            let checks = [RobustBufferAccess, RobustBufferAccess2, RobustImageAccess2];
            let wanted = |feature: &Feature| purpose == Purpose::Run || !checks.contains(feature);
            features.extend(profile.features.iter().filter(wanted));
        }
        let required = || scene.shaders().filter_map(|shader| shader.requirements);
        features.extend(required().flat_map(|module| module.features.iter()));
        features.extend(features.has(Feature::RobustBufferAccess2).then_some(Feature::RobustBufferAccess));

        let providing = |spirv| Set::providing(features, spirv, profile.vulkan).iter();
        let versions = required().map(|module| module.spirv_version).chain([Version(1, 3)]);
        let enabled = Enabled {
            features,
            extensions: versions.flat_map(providing).collect(),
            unrestricted,
            draws: scene.steps.iter().any(|step| step.draw().is_some()),
            images: scene.descriptors().any(|(binding, _)| binding.kind != vk::DescriptorType::STORAGE_BUFFER),
            inspects: purpose == Purpose::Inspect,
        };
        Ok(Self { enabled, subgroups })
    }
}

fn check_step(step: &Step, profile: &Profile) -> Result<(), Error> {
    let (first, allowed) = match step.draw().map(|draw| &draw.geometry) {
        None => (Stage::COMPUTE, Stage::COMPUTE),
        Some(Geometry::Vertices(_)) => (Stage::VERTEX, Stage::ALL_GRAPHICS),
        Some(Geometry::Mesh(_) | Geometry::MeshIndirect(_)) => (Stage::MESH_EXT, Stage::MESH_EXT | Stage::FRAGMENT),
    };
    let stages = step.stages();
    if !stages.contains(first) || !allowed.contains(stages) || stages.as_raw().count_ones() != step.shaders.len() as u32
    {
        return refuse(format!("the stages {stages:?} do not make a pipeline for this work"));
    }
    if step.draw().is_some() && profile.vulkan < Version(1, 3) {
        return refuse(format!("a draw needs Vulkan 1.3, but the device has {}", profile.vulkan));
    }
    for shader in &step.shaders {
        if let Some(requirements) = &shader.requirements {
            requirements.check_specialized(profile, &shader.specialization)?;
        }
        let Some(interface) = Interface::of(&shader.spirv) else { return refuse("the module is not SPIR-V") };
        if !interface.entries.contains(&shader.entry) {
            return refuse(format!("the module has no entry point `{}`", shader.entry));
        }
        if group_size(shader).is_some_and(|size| size.contains(&0)) {
            return refuse("a group has no lanes");
        }
        let is_bound = |&number: &u32| step.bindings.iter().any(|binding| binding.binding == number);
        if let Some(number) = interface.bindings.iter().find(|number| !is_bound(number)) {
            return refuse(format!("the module uses binding {number}, but nothing is bound there"));
        }
    }
    Ok(())
}

fn group_size(shader: &Shader) -> Option<[u32; 3]> {
    let requirements = shader.requirements.filter(|_| shader.stage.intersects(Stage::COMPUTE | Stage::MESH_EXT))?;
    Some(requirements.group_size.map(|axis| axis.resolve(&shader.specialization)))
}

fn subgroups(shader: &Shader, profile: &Profile, physical: &Physical) -> Subgroups {
    let Some(group) = group_size(shader) else { return Subgroups::default() };
    let pinned_size = shader.requirements.and_then(|module| module.subgroup_size).filter(|&size| {
        profile.can_pin_subgroup_size(size)
            && physical.pinned_stages.contains(shader.stage)
            && group.iter().product::<u32>().div_ceil(size) <= physical.most_subgroups
    });
    let full = pinned_size.is_some_and(|size| group[0].is_multiple_of(size)) && profile.has(Feature::FullSubgroups);
    Subgroups { pinned_size, full }
}

/// The features that the scene's own calls need, whatever is in its modules.
fn for_the_host(scene: &Scene) -> Features {
    let of_stage = |shader: &Shader| match shader.stage {
        Stage::GEOMETRY => Some(Feature::GeometryShader),
        Stage::TESSELLATION_CONTROL => Some(Feature::TessellationShader),
        Stage::MESH_EXT => Some(Feature::MeshShader),
        _ => None,
    };
    let mut features: Features = scene.shaders().filter_map(of_stage).collect();
    features.extend(scene.descriptors().filter_map(|(_, descriptor)| match descriptor {
        Descriptor::Unbound => Some(Feature::PartiallyBound),
        Descriptor::Null => Some(Feature::NullDescriptor),
        _ => None,
    }));
    features.extend(
        scene.steps.iter().filter_map(|step| step.draw()?.feedback.as_ref()).map(|_| Feature::TransformFeedback),
    );
    for (view, usage) in scene.views() {
        let multisampled = scene.images.get(view.image).is_some_and(|image| image.samples > 1);
        features.extend((view.kind == vk::ImageViewType::CUBE_ARRAY).then_some(Feature::ImageCubeArray));
        features.extend(
            (multisampled && usage == vk::ImageUsageFlags::STORAGE).then_some(Feature::StorageImageMultisample),
        );
    }
    features
}
