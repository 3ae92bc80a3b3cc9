//! The bytes behind each of a module's memories.

use std::collections::BTreeSet;
use std::ops::Range;

use shaderlift_ir::{Base, Buffer, Memory, MemoryId, Module};
use shaderlift_target::host::{self, FAULT_SLOTS, Mapping, PAGE_BYTES};
use shaderlift_target::{Dispatch, Faults};

use crate::Error;
use crate::program::Program;

/// What shared and private memory hold at first. Zeros would hide a read of something that was never written.
pub(crate) const UNINITIALIZED: u8 = 0xcd;

/// The most shared memory that a group may ask for.
const MAX_SHARED_BYTES: usize = 1 << 24;

/// The device address of a guest buffer. It is no more aligned than a host promises, and lies just below a multiple
/// of 2³², so that a lost carry shows.
fn device_address(buffer: usize) -> u64 {
    0x7000_0000_0000 + ((buffer as u64) << 36) - 0x30
}

/// Where a memory's bytes are.
enum Space {
    Guest,
    Device,
    /// One of [`Storage::regions`].
    Region(usize),
    /// Part of the lane's own bytes.
    Private(Range<usize>),
    /// Nowhere, for this reason. That is an error only once the memory is used.
    Missing(String),
}

/// Where one lane's pointer points.
pub(crate) struct Target<'a> {
    pub memory: MemoryId,
    pub is_place: bool,
    /// The first operand of the `place` or `element`.
    pub address: u64,
    pub private: &'a mut [u8],
}

pub(crate) struct Storage {
    /// The guest's buffers in order, then the fault buffer, then the page table and shared memories.
    regions: Vec<Vec<u8>>,
    mappings: Vec<Mapping>,
    spaces: Vec<Space>,
    shared: Vec<usize>,
    misses: BTreeSet<u64>,
    traps: BTreeSet<u32>,
}

impl Storage {
    pub fn new(program: &Program, dispatch: &Dispatch) -> Result<Self, Error> {
        let (mut regions, mut mappings) = (Vec::new(), Vec::<Mapping>::new());
        for (number, buffer) in dispatch.buffers.iter().enumerate() {
            let (guest, bytes) = (buffer.address, buffer.mapped_bytes() as u64);
            let overlaps = |end| mappings.iter().any(|other| other.guest < end && guest < other.guest + other.bytes);
            if guest % PAGE_BYTES != 0 || guest.checked_add(bytes).is_none_or(overlaps) {
                return Err(Error::Dispatch(format!("the buffer at {guest:#x} does not have whole pages to itself")));
            }
            mappings.push(Mapping { guest, device: device_address(number), bytes });
            regions.push(buffer.bytes.clone());
            regions[number].resize(bytes as usize, 0);
        }
        regions.push(vec![0; host::FAULTS_BYTES]);

        let (misses, traps) = Default::default();
        let mut storage = Self { regions, mappings, spaces: Vec::new(), shared: Vec::new(), misses, traps };
        for (&memory, &start) in program.module.header.memories.iter().zip(&program.private_starts) {
            let space = match memory {
                Memory::Guest => Ok(Space::Guest),
                Memory::Image(_) | Memory::Sampler { .. } => Err("the interpreter has no images".into()),
                Memory::Device => Ok(Space::Device),
                Memory::Output(_) => unreachable!("a valid compute shader has no outputs"),
                Memory::Private { words } => Ok(Space::Private(start..start + 4 * words as usize)),
                Memory::Shared { words } => program.extent(words).and_then(|words| storage.add_shared(words)),
                Memory::Buffer(buffer) => storage.bind(dispatch, buffer.binding, buffer.least_bytes),
            };
            storage.spaces.push(space.unwrap_or_else(Space::Missing));
        }
        Ok(storage)
    }

    fn add_region(&mut self, bytes: Vec<u8>) -> usize {
        self.regions.push(bytes);
        self.regions.len() - 1
    }

    fn add_shared(&mut self, words: u32) -> Result<Space, String> {
        if words as usize > MAX_SHARED_BYTES / 4 {
            return Err(format!("{words} words of shared memory are more than {MAX_SHARED_BYTES} bytes"));
        }
        let region = self.add_region(vec![0; 4 * words as usize]);
        self.shared.push(region);
        Ok(Space::Region(region))
    }

    fn bind(&mut self, dispatch: &Dispatch, binding: u32, least_bytes: u32) -> Result<Space, String> {
        let region = match dispatch.buffers.iter().position(|buffer| buffer.binding == Some(binding)) {
            Some(region) => region,
            None if binding == host::FAULTS_BINDING => self.mappings.len(),
            None if binding == host::PAGE_TABLE_BINDING => self.add_region(
                host::page_table(&self.mappings, device_address(self.mappings.len()))
                    .into_iter()
                    .flat_map(u64::to_le_bytes)
                    .collect(),
            ),
            None => return Err(format!("no buffer is bound at {binding}")),
        };
        if self.regions[region].len() < least_bytes as usize {
            return Err(format!("the buffer bound at {binding} has fewer than {least_bytes} bytes"));
        }
        Ok(Space::Region(region))
    }

    pub fn begin_group(&mut self) {
        self.shared.iter().for_each(|&region| self.regions[region].fill(UNINITIALIZED));
    }

    /// Hands the buffers back, and gives the faults of both lowered and unlowered code.
    pub fn finish(mut self, dispatch: &mut Dispatch) -> Faults {
        for (buffer, region) in dispatch.buffers.iter_mut().zip(&self.regions) {
            let length = buffer.bytes.len();
            buffer.bytes.copy_from_slice(&region[..length]);
        }
        let recorded = Faults::from_buffer(&self.regions[self.mappings.len()]);
        self.misses.extend(recorded.misses);
        self.traps.extend(recorded.traps);
        Faults {
            misses: self.misses.into_iter().collect(),
            traps: self.traps.into_iter().collect(),
            names: recorded.names,
        }
    }

    pub fn trap(&mut self, offset: u32) {
        self.traps.insert(offset);
    }

    /// The size of a buffer.
    pub fn bytes(&mut self, memory: MemoryId) -> Result<usize, String> {
        Ok(self.locate(&mut Target { memory, is_place: true, address: 0, private: &mut [] }, 0)?.len())
    }

    /// The guest address of a buffer.
    pub fn base(&mut self, module: &Module, memory: MemoryId) -> Result<u64, String> {
        match module.header.memory(memory) {
            Memory::Buffer(Buffer { base: Base::Fixed(address), .. }) => Ok(address),
            Memory::Buffer(Buffer { base: Base::Stored { memory, offset }, .. }) => {
                let mut bytes = [0; 8];
                let mut target = Target { memory, is_place: false, address: (offset / 8).into(), private: &mut [] };
                self.read(&mut target, &mut bytes)?;
                Ok(u64::from_le_bytes(bytes))
            }
            _ => Err("the memory has no guest address".into()),
        }
    }

    /// Fills those of `bytes` that exist, and leaves the others.
    pub fn read(&mut self, target: &mut Target, bytes: &mut [u8]) -> Result<(), String> {
        self.visit(target, bytes.len(), |part, memory| bytes[part].copy_from_slice(memory))
    }

    pub fn write(&mut self, target: &mut Target, bytes: &[u8]) -> Result<(), String> {
        self.visit(target, bytes.len(), |part, memory| memory.copy_from_slice(&bytes[part]))
    }

    /// Calls `visitor` with each part of an access that meets memory, and with that memory.
    fn visit(
        &mut self,
        target: &mut Target,
        size: usize,
        mut visitor: impl FnMut(Range<usize>, &mut [u8]),
    ) -> Result<(), String> {
        let space = &self.spaces[target.memory.0 as usize];
        let (is_guest, is_device) = (matches!(space, Space::Guest), matches!(space, Space::Device));
        let Target { address, memory: MemoryId(id), .. } = *target;
        if !target.is_place {
            if is_device && address.trailing_zeros() < size.trailing_zeros() {
                return Err(format!("device address {address:#x} is misaligned for {size} bytes"));
            }
            let memory = self.locate(target, if is_device { address } else { address * size as u64 })?;
            let outside = || format!("element {address:#x} of {size} bytes is outside memory ${id}");
            visitor(0..size, memory.get_mut(..size).ok_or_else(outside)?);
            return Ok(());
        }

        let mut done = 0;
        while done < size {
            let address = address.wrapping_add(done as u64);
            let memory = self.locate(target, address)?;
            let mut count = memory.len().min(size - done);
            if count != 0 {
                visitor(done..done + count, &mut memory[..count]);
            } else {
                count = (PAGE_BYTES - address % PAGE_BYTES) as usize;
                if is_guest && self.misses.len() < FAULT_SLOTS as usize {
                    self.misses.insert(address);
                }
            }
            done += count;
        }
        Ok(())
    }

    /// The bytes from an address to the end of what holds it, which are none if nothing does.
    fn locate<'a>(&'a mut self, target: &'a mut Target, address: u64) -> Result<&'a mut [u8], String> {
        let mapped = |start: fn(&Mapping) -> u64| {
            let offsets = self.mappings.iter().map(|mapping| (address.wrapping_sub(start(mapping)), mapping.bytes));
            offsets.enumerate().find_map(|(region, (offset, bytes))| (offset < bytes).then_some((region, offset)))
        };
        let found = match &self.spaces[target.memory.0 as usize] {
            Space::Guest => mapped(|mapping| mapping.guest),
            Space::Device => mapped(|mapping| mapping.device).or(address
                .checked_sub(device_address(self.mappings.len()))
                .map(|offset| (self.mappings.len(), offset))),
            &Space::Region(region) => Some((region, address)),
            Space::Private(range) => return Ok(tail(&mut target.private[range.clone()], address)),
            Space::Missing(reason) => return Err(reason.clone()),
        };
        Ok(found.map_or(&mut [], |(region, offset)| tail(&mut self.regions[region], offset)))
    }
}

fn tail(bytes: &mut [u8], offset: u64) -> &mut [u8] {
    usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..)).unwrap_or_default()
}
