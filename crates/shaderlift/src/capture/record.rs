//! Makes a capture from a live draw.

use std::ops::Range;

use shaderlift_plan::{Binding, GuestMemory, Kind, Resolved};
use shaderlift_rdna::Shader;
use shaderlift_rdna::descriptor::ImageDescriptor;

use super::{Capture, CapturedShader, Regions};
use crate::Plan;

/// How much of a binding with no stated size is recorded. No translation depends on the rest.
const UNSIZED_BYTES: u64 = 1 << 20;
/// Bindings of at least this size are taken to have none.
const HUGE_BYTES: u64 = 1 << 28;

/// How much guest memory to record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What resolving reads. Buffers keep their sizes and become zeros, so the capture only reproduces translations.
    Descriptors,
    /// Also the contents of the buffers and untiled images that are bound.
    Contents,
}

impl Capture {
    /// Adds the next stage of a draw or dispatch. `plan` is the shader's, and the rest is what resolving would be given.
    pub fn record(
        &mut self,
        shader: &Shader,
        plan: &Plan,
        user_data: &[u32],
        memory: &mut impl GuestMemory,
        detail: Detail,
    ) {
        let mut resolved = Resolved::default();
        plan.resolve(user_data, memory, &mut resolved);
        for binding in &resolved.bindings {
            let Some(range) = extent(binding) else { continue };
            if detail == Detail::Contents {
                copy(&mut self.memory, memory, range.clone());
            }
            if binding.kind.is_memory() {
                self.memory.reserve(range);
            }
        }
        plan.reads(&resolved).for_each(|range| copy(&mut self.memory, memory, range));
        self.shaders.push(CapturedShader { shader: shader.clone(), user_data: user_data.to_vec() });
    }
}

fn extent(binding: &Binding) -> Option<Range<u64>> {
    let (address, bytes) = match binding.kind {
        Kind::Sampler => return None,
        Kind::Buffer if binding.bytes < HUGE_BYTES => (binding.address, binding.bytes),
        Kind::Buffer | Kind::Pointer => (binding.address, binding.bytes.min(UNSIZED_BYTES)),
        Kind::SampledImage | Kind::StorageImage => {
            let image = ImageDescriptor::from_words(&binding.descriptor)?;
            (((image.address << 16) as i64 >> 16) as u64, image.linear_layout()?.bytes().min(HUGE_BYTES))
        }
    };
    Some(address..address.checked_add(bytes)?)
}

fn copy(regions: &mut Regions, memory: &mut impl GuestMemory, range: Range<u64>) {
    let bytes = (range.end - range.start) as usize;
    let mut words = vec![0; bytes.div_ceil(4)];
    if memory.read(range.start, &mut words) {
        regions.write(range.start, &words.into_iter().flat_map(u32::to_le_bytes).take(bytes).collect::<Vec<_>>());
    }
}
