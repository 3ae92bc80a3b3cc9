//! Makes a program and its dispatches from a script.

use std::fs;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail};
use shaderlift::rdna::{self, Launch};
use shaderlift::target::host::{FIRST_GUEST_BINDING, GROUP_SIZE_IDS};
use shaderlift::target::{Dispatch, GuestBuffer};
use shaderlift::{Entry, Program};
use shaderlift_testkit::{AssemblyKernel, Compiler, Guest, Refusal};

use crate::script::{Argument, Language, Run, Script};

static COMPILER: LazyLock<Result<Compiler>> = LazyLock::new(Compiler::new);

pub fn program(script: &Script, guest: &Guest) -> Result<Program> {
    let compiler = || COMPILER.as_ref().map_err(|error| anyhow!("{error:#}"));
    let flags: Vec<_> = script.flags.iter().map(String::as_str).collect();
    let object = match script.language {
        Language::Ir => return Ok(Program::Ir(script.source.parse()?)),
        Language::OpenCl => compiler()?.opencl(&script.source, guest, true, &flags)?,
        Language::Assembly => compiler()?.assemble(&kernel(script).file(guest), guest)?,
    };
    Ok(Program::parse(&fs::read(object.map_err(|Refusal(message)| anyhow!(message))?)?)?)
}

/// Puts the instructions of a test into a kernel whose arguments are those of its first run.
fn kernel(script: &Script) -> AssemblyKernel<'_> {
    let arguments = script.runs.iter().take(1).flat_map(|run| &run.arguments).map(|argument| match argument {
        Argument::Buffer { .. } => ("global_buffer", 8),
        Argument::Local(_) => ("dynamic_shared_pointer", 4),
        Argument::Value(bytes) => ("by_value", bytes.len()),
    });
    let &Script { ref source, lds_bytes, scratch_bytes, .. } = script;
    AssemblyKernel { source, arguments: arguments.collect(), lds_bytes, scratch_bytes }
}

pub fn dispatch(entry: Entry, run: &Run) -> Result<Dispatch> {
    let Entry::Rdna(object, kernel) = entry else { return ir_dispatch(run) };
    let arguments = run.arguments.iter().cloned().map(|argument| match argument {
        Argument::Buffer { first, .. } => rdna::Argument::Buffer(first),
        Argument::Value(bytes) => rdna::Argument::Value(bytes),
        Argument::Local(bytes) => rdna::Argument::Local(bytes),
    });
    let launch =
        Launch { groups: run.groups, group_size: run.lanes, global_offset: [0; 3], dimensions: 3, hidden_layout: None };
    Ok(object.dispatch(kernel, &launch, arguments.collect())?)
}

fn ir_dispatch(run: &Run) -> Result<Dispatch> {
    let buffers = run.arguments.iter().zip(0..).map(|(argument, number)| {
        let Argument::Buffer { first, .. } = argument else { bail!("IR takes only buffers") };
        let (binding, address) = (Some(FIRST_GUEST_BINDING + number), u64::from(number + 1) << 32);
        Ok(GuestBuffer { binding, address, bytes: first.clone() })
    });
    let specialization = GROUP_SIZE_IDS.into_iter().zip(run.lanes).collect();
    Ok(Dispatch { groups: run.groups, specialization, buffers: buffers.collect::<Result<_>>()? })
}
