//! Profiles a Vulkan device and runs modules on it. The loader is found at run time, so a machine may have none.

mod check;
#[allow(unsafe_code)]
mod driver;
mod format;
mod layout;
mod measure;
mod multisample;
mod player;
pub mod scene;
mod setup;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub use ash::vk;
use shaderlift_target::{Dispatch, Faults, Feature, Profile, Requirements, Unmet};

use crate::driver::{Enabled, Instance, Logical, Physical};
pub use crate::format::Block;
use crate::layout::Layout;
use crate::multisample::Extended;
pub use crate::player::{Form, Replay, ReplayError, Staged};
pub use crate::scene::Scene;
use crate::setup::{Purpose, Setup};

/// Why a device cannot be opened, or a module cannot run on it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The machine has no Vulkan loader.
    #[error("cannot load Vulkan: {0}")]
    NoLoader(String),
    /// No driver offers a device that will do.
    #[error("there is no Vulkan 1.1 device that runs compute shaders")]
    NoDevice,
    /// Validation was asked for, and its layer is missing.
    #[error("the Vulkan validation layer is not installed")]
    NoValidationLayer,
    /// The device lacks something that the module needs.
    #[error(transparent)]
    Unmet(#[from] Unmet),
    /// The parts of a scene or dispatch do not fit together, or do not fit the device.
    #[error("{0}")]
    Scene(String),
    /// The driver refused a call.
    #[error("{call} failed: {result:?}")]
    Call {
        /// The name of the Vulkan function.
        call: &'static str,
        /// What it returned.
        result: vk::Result,
    },
    /// The validation layer found fault.
    #[error("the Vulkan validation layer says: {0}")]
    Validation(String),
    /// A module of the runner's own could not be written.
    #[error(transparent)]
    Probe(#[from] shaderlift_spirv::Error),
}

/// How to open a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Turns the validation layer on, and makes each of its warnings and errors an [`Error`].
    pub validate: bool,
}

/// How long the parts of a run took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// Creating the pipelines, which is when the driver compiles.
    pub compile: Duration,
    /// From submitting the work until it was done, copies included.
    pub execute: Duration,
}

/// What a driver made of one pipeline.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// Its programs. One may serve several stages.
    pub executables: Vec<Executable>,
    /// The data of a pipeline cache that holds it alone.
    pub cache: Vec<u8>,
}

/// A program in a pipeline, in the driver's own terms.
#[derive(Clone, Debug, Default)]
pub struct Executable {
    /// Its name.
    pub name: String,
    /// The stages that it runs.
    pub stages: vk::ShaderStageFlags,
    /// Each statistic that is a whole number, with its name.
    pub statistics: Vec<(String, u64)>,
    /// Each listing, such as the disassembly, with its name.
    pub listings: Vec<(String, String)>,
}

/// A Vulkan device. Several threads may run modules on it at once.
pub struct Device {
    // Logical devices must be dropped before their instance.
    logical: Mutex<Vec<(Enabled, Arc<Logical>)>>,
    instance: Instance,
    physical: Physical,
    with_real_subgroups: OnceLock<Result<Profile, Error>>,
    measured: OnceLock<Result<Profile, Error>>,
}

impl Device {
    /// Opens the best device: a discrete GPU if there is one.
    pub fn open() -> Result<Self, Error> {
        Self::open_with(Options::default())
    }

    /// As [`open`](Self::open), with options.
    pub fn open_with(options: Options) -> Result<Self, Error> {
        let instance = Instance::new(options.validate)?;
        let physical = Physical::best(&instance)?;
        instance.take_complaints()?;
        let (with_real_subgroups, measured) = Default::default();
        Ok(Self { logical: Mutex::default(), instance, physical, with_real_subgroups, measured })
    }

    /// The driver's name for it.
    pub fn name(&self) -> &str {
        &self.physical.name
    }

    /// What the driver declares.
    pub fn profile(&self) -> &Profile {
        &self.physical.profile
    }

    /// What the device really does, found by running probes on it the first time.
    pub fn measure(&self) -> Result<Profile, Error> {
        self.measured.get_or_init(|| measure::everything(self, self.measure_subgroups()?)).clone()
    }

    /// Runs a module, and updates the buffers of `dispatch`.
    pub fn run(
        &self,
        spirv: &[u32],
        entry: &str,
        requirements: &Requirements,
        dispatch: &mut Dispatch,
    ) -> Result<Faults, Error> {
        self.run_timed(spirv, entry, requirements, dispatch).map(|(faults, _)| faults)
    }

    /// As [`run`](Self::run), and says how long it took.
    pub fn run_timed(
        &self,
        spirv: &[u32],
        entry: &str,
        requirements: &Requirements,
        dispatch: &mut Dispatch,
    ) -> Result<(Faults, Timing), Error> {
        let profile = self.profile_for([requirements])?;
        self.run_as(&profile, spirv, entry, requirements, dispatch)
    }

    /// Runs the steps of a scene in order, and updates its buffers and images.
    pub fn play(&self, scene: &mut Scene) -> Result<(Faults, Timing), Error> {
        let profile = self.profile_for(scene.shaders().filter_map(|shader| shader.requirements.as_ref()))?;
        scene.images.iter().try_for_each(check::image)?;
        let Some(mut extended) = Extended::new(scene, &profile)? else { return self.play_as(&profile, scene) };
        self.play_as(&profile, &mut extended.scene).inspect(|_| extended.finish(scene))
    }

    /// Creates the pipeline of each step, and runs nothing. The driver must have `VK_KHR_pipeline_executable_properties`.
    pub fn compile(&self, scene: &Scene) -> Result<Vec<Compiled>, Error> {
        let setup = Setup::new(scene, self.profile(), &self.physical, Purpose::Inspect)?;
        let outcome = self.logical(setup.enabled).and_then(|logical| logical.inspect(scene, &setup));
        self.instance.take_complaints()?;
        outcome
    }

    /// What images of `format` can be used for.
    pub fn image_features(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        self.physical.format_features(&self.instance, format)[0]
    }

    /// What texel buffers and vertex attributes of `format` can be used for.
    pub fn buffer_features(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        self.physical.format_features(&self.instance, format)[1]
    }

    /// The quick part of [`measure`](Self::measure): what the driver declares, with what its subgroups really do.
    pub fn measure_subgroups(&self) -> Result<Profile, Error> {
        self.with_real_subgroups.get_or_init(|| measure::subgroups(self)).clone()
    }

    /// Runs a module, taking the device to be as `profile` says.
    fn run_as(
        &self,
        profile: &Profile,
        spirv: &[u32],
        entry: &str,
        requirements: &Requirements,
        dispatch: &mut Dispatch,
    ) -> Result<(Faults, Timing), Error> {
        let mut scene = Scene::of_dispatch(spirv, entry, requirements, dispatch);
        let outcome = self.play_as(profile, &mut scene)?;
        dispatch.buffers.iter_mut().zip(scene.buffers).for_each(|(buffer, played)| buffer.bytes = played.bytes);
        Ok(outcome)
    }

    fn play_as(&self, profile: &Profile, scene: &mut Scene) -> Result<(Faults, Timing), Error> {
        let setup = Setup::new(scene, profile, &self.physical, Purpose::Run)?;
        check::resources(scene, self)?;
        let layout = Layout::new(scene, setup.enabled.features.has(Feature::DeviceAddress))?;
        let outcome = self.logical(setup.enabled).and_then(|logical| logical.play(scene, &setup, &layout));
        self.instance.take_complaints()?;
        outcome
    }

    /// The declared profile, with real subgroups if a module depends on them.
    fn profile_for<'a>(&self, modules: impl IntoIterator<Item = &'a Requirements>) -> Result<Profile, Error> {
        match modules.into_iter().any(|module| module.subgroup_size.is_some()) {
            true => self.measure_subgroups(),
            false => Ok(self.profile().clone()),
        }
    }

    fn logical(&self, enabled: Enabled) -> Result<Arc<Logical>, Error> {
        // Drivers limit how many logical devices there may be.
        const MOST_KEPT: usize = 16;
        let mut kept = self.logical.lock().unwrap_or_else(PoisonError::into_inner);
        let logical = match kept.iter().position(|(other, _)| *other == enabled) {
            Some(position) => kept.remove(position).1,
            None => Arc::new(Logical::new(&self.instance, &self.physical, enabled)?),
        };
        kept.truncate(MOST_KEPT - 1);
        kept.insert(0, (enabled, logical.clone()));
        Ok(logical)
    }
}
