//! One run of a compute module, in the form that the interpreter and the Vulkan runner both take.

use crate::HeapName;
use crate::host::{FAULT_SLOTS, HEAP_ENTRY_WORDS, MISSED_NAMES, PAGE_BYTES};

/// A piece of guest memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GuestBuffer {
    /// Where it is bound, if anywhere. The page table reaches it either way.
    pub binding: Option<u32>,
    /// Its guest address, a multiple of the page size. No two buffers share a page.
    pub address: u64,
    /// Its contents, which a run updates.
    pub bytes: Vec<u8>,
}

impl GuestBuffer {
    /// The size that a runner binds and maps: whole pages, filled up with zeros, as the guest's memory would be.
    pub fn mapped_bytes(&self) -> usize {
        self.bytes.len().max(1).next_multiple_of(PAGE_BYTES as usize)
    }
}

/// Everything that a run needs besides the module. The runner adds the page table and the fault buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dispatch {
    /// The number of groups along each axis.
    pub groups: [u32; 3],
    /// The id and value of each specialisation constant.
    pub specialization: Vec<(u32, u32)>,
    /// The guest's memory.
    pub buffers: Vec<GuestBuffer>,
}

/// What went wrong for the guest during a run. The lists are sorted samples with no repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    /// Guest addresses at which there was no memory.
    pub misses: Vec<u64>,
    /// Code offsets at which the guest trapped.
    pub traps: Vec<u32>,
    /// Images and samplers that the heap did not have.
    pub names: Vec<HeapName>,
}

impl Faults {
    /// Reads the contents of a fault buffer.
    pub fn from_buffer(bytes: &[u8]) -> Self {
        let (misses, traps) = bytes.as_chunks::<8>().0[..=FAULT_SLOTS as usize].split_at(FAULT_SLOTS as usize);
        let record = |slot: &[u8; 8]| Some(u64::from_le_bytes(*slot)).filter(|&bits| bits != 0).map(|bits| !bits);
        let mut misses: Vec<_> = misses.iter().filter_map(record).collect();
        misses.sort_unstable();
        let records = bytes[MISSED_NAMES as usize..].as_chunks().0.chunks_exact(HEAP_ENTRY_WORDS as usize);
        let name = |record: &[[u8; 4]]| HeapName {
            descriptor: std::array::from_fn(|word| u32::from_le_bytes(record[word])),
            usage: u32::from_le_bytes(record[8]),
        };
        let mut names: Vec<_> = records.take(FAULT_SLOTS as usize).map(name).filter(|name| name.usage != 0).collect();
        names.sort_unstable();
        Self { misses, traps: traps.iter().filter_map(record).map(|offset| offset as u32).collect(), names }
    }

    /// Whether nothing went wrong.
    pub fn is_empty(&self) -> bool {
        self.misses.is_empty() && self.traps.is_empty() && self.names.is_empty()
    }
}
