//! A capture's guest memory as the buffers of a scene.

use shaderlift::Regions;
use shaderlift_target::host::PAGE_BYTES;

use super::{ReplayError, refusal};
use crate::scene::{Buffer, Scene, Span};

/// One buffer for each run of pages that holds any of the memory.
pub fn buffers(memory: &Regions) -> Result<Vec<Buffer>, ReplayError> {
    let mut runs: Vec<(u64, Vec<u8>)> = Vec::new();
    for region in memory.as_slice() {
        let is_canonical = |address: u64| (address as i64) << 16 >> 16 == address as i64;
        if !is_canonical(region.address)
            || !region.address.checked_add(region.bytes.len() as u64).is_some_and(is_canonical)
        {
            return Err(refusal(format!("the memory at {:#x} is outside the 48-bit address space", region.address)));
        }
        let page = region.address & !(PAGE_BYTES - 1);
        let joined = runs.pop_if(|(start, bytes)| page <= *start + bytes.len() as u64);
        let (start, mut bytes) = joined.unwrap_or((page, Vec::new()));
        bytes.resize((region.address - start) as usize, 0);
        bytes.extend_from_slice(&region.bytes);
        runs.push((start, bytes));
    }
    Ok(runs.into_iter().map(|(address, bytes)| Buffer { address: Some(address), bytes }).collect())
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
    let mut memory = Regions::default();
    for region in before.as_slice() {
        if let Ok(Span { buffer, bytes }) = span(scene, region.address, region.bytes.len() as u64) {
            memory.write(region.address, &scene.buffers[buffer].bytes[bytes]);
        }
    }
    memory
}
