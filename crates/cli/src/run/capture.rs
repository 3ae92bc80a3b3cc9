//! Runs a capture.

use anyhow::{Context, Result, bail};
use shaderlift::target::host::{CONSTANTS_BINDING, PAGE_BYTES};
use shaderlift::target::{Dispatch, Faults, GuestBuffer};
use shaderlift::{Capture, Entry, Options, Work, rdna};
use shaderlift_vulkan::{Device, Form};

use crate::{files, picture};

/// The last pages below 2⁴⁸, which are no guest's.
const SPARE_ADDRESS: u64 = (1 << 48) - 16 * PAGE_BYTES;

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
    let (Some(Work::Dispatch { groups }), [captured]) = (&capture.work, &capture.shaders[..]) else {
        bail!("the interpreter runs only a capture with one shader and a dispatch{reason}");
    };
    let pages = capture.memory.pages();
    let count = pages.len();
    let mut buffers: Vec<_> =
        pages.into_iter().map(|run| GuestBuffer { binding: None, address: run.address, bytes: run.bytes }).collect();
    let constants = captured.user_data.iter().take(64).flat_map(|word| word.to_le_bytes()).collect();
    buffers.push(GuestBuffer { binding: Some(CONSTANTS_BINDING), address: SPARE_ADDRESS, bytes: constants });
    let share = vec![0; rdna::GDS_BUFFER_BYTES as usize];
    buffers.push(GuestBuffer { binding: Some(rdna::GDS_BINDING), address: SPARE_ADDRESS + PAGE_BYTES, bytes: share });

    let mut dispatch = Dispatch { groups: *groups, specialization: Vec::new(), buffers };
    let faults = super::interpret(Entry::Shader(&captured.shader), &mut dispatch, reason)?;
    capture.memory.update(dispatch.buffers[..count].iter().map(|buffer| (buffer.address, &buffer.bytes[..])));
    Ok((capture.to_json().into_bytes(), faults))
}
