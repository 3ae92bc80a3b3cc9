//! The rewrites that fit a module to one device, so that back ends have nothing left to decide.
//!
//! Each pass reads one module and builds the next, and is skipped when the module has nothing for it.

mod exits;
mod floats;
mod images;
mod lockstep;
mod memory;
mod narrow;
mod recover;
mod route;
mod stages;
mod uniformity;
mod waves;
mod wide;
mod workspace;

use shaderlift_ir::{Builder, Module};
use shaderlift_target::{Feature, Profile};

pub use waves::WaveLayout;
use workspace::Workspace;

/// Choices that trade speed against exactness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// NaNs keep the sign and payload that the guest gives them.
    pub nan_bits: bool,
    /// Floats behave as the host likes.
    pub fast_math: bool,
}

/// Why a module cannot run on a device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An operation cannot be built from what the device has.
    #[error("at offset {offset:#x}: {operation} needs {}, which the target lacks", feature.name())]
    MissingFeature {
        /// The offset of the guest instruction.
        offset: u32,
        /// What the guest does there.
        operation: &'static str,
        /// What the device would need.
        feature: Feature,
    },
    /// The module does something that lowering has no rewrite for.
    #[error("at offset {offset:#x}: {what} is not supported")]
    Unsupported {
        /// The offset of the guest instruction.
        offset: u32,
        /// What the module does there.
        what: &'static str,
    },
}

/// Runs the passes on one module at a time, reusing its buffers.
#[derive(Default)]
pub struct Lowerer {
    workspace: Workspace,
    recovery: recover::Recovery,
    stages: stages::Stages,
    waves: waves::Waves,
    memory: memory::MemoryPass,
    floats: floats::Floats,
    exits: exits::Exits,
}

impl Lowerer {
    /// Lets a front end build the module to work on.
    pub fn build<T>(&mut self, front_end: impl FnOnce(&mut Builder) -> T) -> T {
        let result = front_end(&mut self.workspace.builder);
        self.workspace.advance();
        result
    }

    /// Lets a pass of the caller's build the next module from the current one.
    pub fn rewrite(&mut self, pass: impl FnOnce(&Module, &mut Builder)) {
        pass(&self.workspace.module, &mut self.workspace.builder);
        self.workspace.advance();
    }

    /// Whether a lane depends on the others in its wave, or on its own number.
    pub fn depends_on_wave(&mut self) -> bool {
        self.workspace.analyse();
        let needs = waves::Needs::of(&self.workspace.module, &self.workspace.live);
        needs.wave || needs.lane
    }

    /// Takes a copy of `module` to work on.
    pub fn load(&mut self, module: &Module) {
        self.workspace.module.clone_from(module);
        self.workspace.live_is_current = false;
    }

    /// The module as it now stands.
    pub fn module(&self) -> &Module {
        &self.workspace.module
    }

    /// Turns execution masks into per-lane control flow wherever no lane could tell the difference.
    ///
    /// What remains of the guest's waves will run on subgroups of `subgroup_size`.
    pub fn recover(&mut self, subgroup_size: u32) {
        let subgroup_size = self.workspace.module.header.stage.real_lanes().unwrap_or(subgroup_size);
        self.recovery.run(&mut self.workspace, subgroup_size);
    }

    /// Rewrites what the device lacks in terms of what it has. Says how waves are laid out, if the module needs them.
    pub fn lower(&mut self, profile: &Profile, options: Options) -> Result<Option<WaveLayout>, Error> {
        let workspace = &mut self.workspace;
        images::run(workspace, profile);
        self.stages.run(workspace, profile, options)?;
        let layout = self.waves.run(workspace, profile)?;
        self.memory.run(workspace, profile, options)?;
        self.floats.run(workspace, profile, options)?;
        narrow::run(workspace, profile);
        wide::run(workspace, profile)?;
        self.exits.run(workspace);
        if layout.is_some() {
            // NVIDIA's compiler can crash on a call that stays a call, in a module with subgroup operations.
            workspace.module.allow_inlining();
        }
        Ok(layout)
    }
}
