//! Lays the memory of a scene out in one device buffer.

use std::ops::Range;

use shaderlift_target::Faults;
use shaderlift_target::host::{self, FAULTS_BYTES, Mapping, PAGE_BYTES};

use crate::check::refuse;
use crate::scene::Span;
use crate::{Error, Scene};

/// More than this is a mistake in a scene, and no host should be asked for it.
pub const MOST_BYTES: usize = 1 << 34;

/// The buffers in order, the fault buffer, the texels of the images, then the page table. Each starts on a page.
pub struct Layout {
    pub images: Vec<Range<usize>>,
    pub faults: Range<usize>,
    /// It ends the layout, and a run can change all that comes before it.
    pub page_table: Range<usize>,
    pub uses_addresses: bool,
    buffers: Vec<usize>,
}

impl Layout {
    pub fn new(scene: &Scene, uses_addresses: bool) -> Result<Self, Error> {
        let mut end = 0;
        let mut place = |bytes: usize| {
            let start = end;
            end += bytes.next_multiple_of(PAGE_BYTES as usize);
            start..start + bytes
        };
        let mut layout = Self {
            buffers: scene.buffers.iter().map(|buffer| place(buffer.mapped_bytes()).start).collect(),
            faults: place(FAULTS_BYTES),
            images: scene.images.iter().map(|image| place(image.level_offset(image.levels))).collect(),
            page_table: 0..0,
            uses_addresses,
        };
        layout.page_table = place(size_of_val(layout.page_table(scene, 0).as_slice()));
        if layout.page_table.end > MOST_BYTES {
            return refuse(format!("the scene needs more than {} GiB", MOST_BYTES >> 30));
        }
        Ok(layout)
    }

    /// Where a span lies.
    pub fn of(&self, span: &Span) -> Range<usize> {
        let start = self.buffers[span.buffer];
        start + span.bytes.start..start + span.bytes.end
    }

    fn page_table(&self, scene: &Scene, base: u64) -> Vec<u64> {
        let mappings = scene.buffers.iter().zip(&self.buffers).filter_map(|(buffer, &start)| {
            Some(Mapping { guest: buffer.address?, device: base + start as u64, bytes: buffer.mapped_bytes() as u64 })
        });
        host::page_table(&mappings.filter(|_| self.uses_addresses).collect::<Vec<_>>(), base + self.faults.start as u64)
    }

    /// Writes what the scene starts with to `memory`, whose device address will be `base`.
    pub fn upload(&self, scene: &Scene, base: u64, memory: &mut [u8]) {
        memory[..self.page_table.start].fill(0);
        let buffers = scene.buffers.iter().map(|buffer| &buffer.bytes).zip(self.buffers.iter().copied());
        let images = scene.images.iter().zip(&self.images).map(|(image, place)| (&image.texels, place.start));
        for (bytes, start) in buffers.chain(images) {
            memory[start..][..bytes.len()].copy_from_slice(bytes);
        }
        let (slots, _) = memory[self.page_table.clone()].as_chunks_mut();
        for (slot, entry) in slots.iter_mut().zip(self.page_table(scene, base)) {
            *slot = entry.to_le_bytes();
        }
    }

    /// Reads what the scene left in `memory`.
    pub fn download(&self, memory: &[u8], scene: &mut Scene) -> Faults {
        for (buffer, &start) in scene.buffers.iter_mut().zip(&self.buffers) {
            let bytes = buffer.bytes.len();
            buffer.bytes.copy_from_slice(&memory[start..][..bytes]);
        }
        for (image, place) in scene.images.iter_mut().zip(&self.images) {
            image.texels = memory[place.clone()].to_vec();
        }
        Faults::from_buffer(&memory[self.faults.clone()])
    }
}
