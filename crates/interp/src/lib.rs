//! Runs a module on the CPU, a wave at a time, at any stage between lifting and writing it out.
//!
//! Guest memory behaves as the guest's does. Lowered memory behaves as a device's does, but where a device would do
//! something undefined the run stops with an [`Error`], since that is a fault in the translation.

mod lanes;
mod memory;
mod operation;
mod program;
mod wave;

use std::collections::VecDeque;

use shaderlift_ir::{Module, Stage, Value, VerifyError};
use shaderlift_target::{Dispatch, Faults};

use crate::memory::Storage;
use crate::program::Program;
use crate::wave::{Pause, Wave};

/// Why a run could not start or finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The module breaks a rule of the IR.
    #[error("invalid module: {0}")]
    Invalid(VerifyError),
    /// The module needs a rasteriser.
    #[error("the interpreter runs only compute shaders, and this is a {} shader", .0.name().replace('_', " "))]
    Stage(Stage),
    /// The dispatch does not give what the module needs.
    #[error("{0}")]
    Dispatch(String),
    /// The module uses an image, at this guest offset.
    #[error("the instruction at offset {0:#x} uses an image, and only a Vulkan device has images")]
    Image(u32),
    /// An instruction did something that has no defined result.
    #[error("{cause} (instruction %{}, from guest offset {origin:#x})", at.index())]
    Undefined {
        /// The instruction.
        at: Value,
        /// The guest offset that it came from.
        origin: u32,
        /// What it did.
        cause: String,
    },
    /// The run took more steps than [`run_limited`] allowed.
    #[error("the run did not end within its limit of steps")]
    StepLimit,
}

/// Runs every group of a dispatch, and updates its buffers. After an error they are as they were.
pub fn run(module: &Module, dispatch: &mut Dispatch) -> Result<Faults, Error> {
    run_limited(module, dispatch, u64::MAX)
}

/// As [`run`], but gives up after `steps` instructions, counted once for each wave.
pub fn run_limited(module: &Module, dispatch: &mut Dispatch, steps: u64) -> Result<Faults, Error> {
    run_traced(module, dispatch, steps, &mut |_| ())
}

/// As [`run_limited`], and gives `trace` the guest offset of each operation that a wave runs in the entry function.
pub fn run_traced(
    module: &Module,
    dispatch: &mut Dispatch,
    steps: u64,
    trace: &mut dyn FnMut(u32),
) -> Result<Faults, Error> {
    shaderlift_ir::verify(module).map_err(Error::Invalid)?;
    if module.header.stage != Stage::Compute {
        return Err(Error::Stage(module.header.stage));
    }
    let program = Program::new(module, dispatch)?;
    let mut machine =
        Machine { storage: Storage::new(&program, dispatch)?, program: &program, steps_left: steps, trace };
    let mut idle = Vec::new();
    let [width, height, depth] = dispatch.groups;
    for z in 0..depth {
        for y in 0..height {
            for x in 0..width {
                machine.run_group([x, y, z], &mut idle)?;
            }
        }
    }
    Ok(machine.storage.finish(dispatch))
}

/// What the waves of a dispatch share.
struct Machine<'a> {
    program: &'a Program<'a>,
    storage: Storage,
    steps_left: u64,
    trace: &'a mut dyn FnMut(u32),
}

impl Machine<'_> {
    /// Runs the waves of a group in turn. Those that have ended go to `idle`, where their storage is used again.
    fn run_group(&mut self, group: [u32; 3], idle: &mut Vec<Wave>) -> Result<(), Error> {
        self.storage.begin_group();
        let mut unstarted = 0..self.program.group_lanes.div_ceil(self.program.wave_size as u32);
        let (mut ready, mut at_barrier) = (VecDeque::new(), VecDeque::new());
        loop {
            let started = unstarted.next().map(|number| {
                let mut wave = idle.pop().unwrap_or_else(|| Wave::new(self.program));
                wave.start(self.program, group, number);
                wave
            });
            if started.is_none() && ready.is_empty() {
                std::mem::swap(&mut ready, &mut at_barrier);
            }
            let Some(mut wave) = started.or_else(|| ready.pop_front()) else { return Ok(()) };
            match wave.resume(self)? {
                Pause::Ended => idle.push(wave),
                Pause::Barrier => at_barrier.push_back(wave),
                Pause::TurnOver => ready.push_back(wave),
            }
        }
    }
}
