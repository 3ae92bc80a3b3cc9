//! Runs a capture.

use anyhow::{Context, Result};
use shaderlift::target::Faults;
use shaderlift::{Capture, Entry, Options, Work};
use shaderlift_vulkan::{Device, Form};

use crate::{files, picture};

/// Gives the picture that a draw makes, or for a dispatch the capture with its final memory.
pub fn on_device(device: &Device, mut capture: Capture, form: Form) -> Result<(Vec<u8>, Faults)> {
    files::tell(format_args!("running the capture on Vulkan ({})", device.name()));
    let replay = device.replay(&capture, &Options { profile: device.measure()?, ..Options::default() }, form)?;
    replay.misses.iter().for_each(|miss| files::tell(format_args!("warning: {miss}")));
    let output = if matches!(capture.work, Some(Work::Draw(_))) {
        picture::png(replay.colours.first().or(replay.depth.as_ref()).context("the draw has no target")?)?
    } else {
        capture.memory = replay.memory;
        capture.to_json().into_bytes()
    };
    Ok((output, replay.faults))
}

/// As [`on_device`], for a dispatch.
pub fn on_interpreter(mut capture: Capture, reason: &str) -> Result<(Vec<u8>, Faults)> {
    let refusal = || format!("the interpreter runs only a capture with one shader and a dispatch{reason}");
    let mut dispatch = capture.dispatch().with_context(refusal)?;
    let faults = super::interpret(Entry::Shader(&capture.shaders[0].shader), &mut dispatch, reason)?;
    capture.memory.update(dispatch.buffers.iter().map(|buffer| (buffer.address, &buffer.bytes[..])));
    Ok((capture.to_json().into_bytes(), faults))
}
