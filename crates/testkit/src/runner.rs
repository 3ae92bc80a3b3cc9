//! Runs an entry point on the interpreter or on the Vulkan device.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use shaderlift::target::{Dispatch, Faults, Profile};
use shaderlift::{Entry, Options, Phase, Translator};
use shaderlift_vulkan::Device;

/// Far more than any test takes, so that an endless loop is a failure of its own.
fn step_limit(dispatch: &Dispatch) -> u64 {
    200_000_000 + 10_000 * dispatch.groups.iter().map(|&count| u64::from(count)).product::<u64>()
}

/// Interprets an entry point at a stage of its translation.
pub fn interpret(
    translator: &mut Translator,
    entry: Entry,
    options: &Options,
    stage: Phase,
    dispatch: &mut Dispatch,
) -> Result<Faults> {
    let ir = translator.ir(entry, options, stage)?;
    ir.waves.inspect(|waves| waves.specialize(&mut dispatch.specialization));
    Ok(shaderlift_interp::run_limited(ir.module, dispatch, step_limit(dispatch))?)
}

/// Interprets an entry point as it is lifted, and also gives the guest offsets of the operations that ran.
pub fn trace(translator: &mut Translator, entry: Entry, dispatch: &mut Dispatch) -> Result<(Faults, BTreeSet<u32>)> {
    let (module, mut offsets) = (translator.ir(entry, &Options::default(), Phase::Lifted)?.module, BTreeSet::new());
    let faults = shaderlift_interp::run_traced(module, dispatch, step_limit(dispatch), &mut |offset| {
        _ = offsets.insert(offset)
    })?;
    Ok((faults, offsets))
}

/// The machine's Vulkan device.
pub struct Gpu {
    device: Device,
}

impl Gpu {
    /// Opens the device. With `validated`, any message of the validation layer fails a run.
    pub fn open(validated: bool) -> Result<Self> {
        Ok(Self { device: Device::open_with(shaderlift_vulkan::Options { validate: validated })? })
    }

    /// The device itself.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What the driver calls it.
    pub fn name(&self) -> &str {
        self.device.name()
    }

    /// The measured profile for `host`, or a built-in one with the device's subgroups.
    pub fn profile(&self, target: &str) -> Result<Profile> {
        if target == "host" {
            return Ok(self.device.measure()?);
        }
        let Profile { subgroup_size, measured, .. } = self.device.measure_subgroups()?;
        Ok(Profile { subgroup_size, measured, ..Profile::named(target)? })
    }

    /// Translates and runs an entry point, with only the features that it asks for. Also gives the time that the
    /// driver took to compile it.
    pub fn run(
        &self,
        translator: &mut Translator,
        entry: Entry,
        options: &Options,
        dispatch: &mut Dispatch,
    ) -> Result<(Faults, Duration)> {
        let translation = translator.translate(entry, options)?;
        translation.ir.waves.inspect(|waves| waves.specialize(&mut dispatch.specialization));
        let (faults, timing) =
            self.device.run_timed(translation.spirv, entry.name(), &translation.requirements, dispatch)?;
        Ok((faults, timing.compile))
    }
}
