//! A capture's guest memory as the buffers of a scene.

use shaderlift::Regions;

use super::{ReplayError, refusal};
use crate::scene::{Buffer, Scene, Span};

/// One buffer for each run of pages that holds any of the memory.
pub fn buffers(memory: &Regions) -> Vec<Buffer> {
    memory.pages().into_iter().map(|run| Buffer { address: Some(run.address), bytes: run.bytes }).collect()
}

/// The part of a scene that holds a range of guest memory.
pub fn span(scene: &Scene, address: u64, bytes: u64) -> Result<Span, ReplayError> {
    let found = scene.buffers.iter().enumerate().find_map(|(buffer, contents)| {
        let start = address.checked_sub(contents.address?)?;
        let end = start.checked_add(bytes).filter(|&end| end <= contents.mapped_bytes() as u64)?;
        Some(Span { buffer, bytes: start as usize..end as usize })
    });
    found.ok_or_else(|| refusal(format!("the capture lacks the {bytes} bytes at {address:#x}")))
}

/// The same pieces as `before`, with what the scene now holds.
pub fn read_back(scene: &Scene, before: &Regions) -> Regions {
    let mut memory = before.clone();
    memory.update(scene.buffers.iter().filter_map(|buffer| Some((buffer.address?, &buffer.bytes[..]))));
    memory
}
