//! Reads a draw's descriptors, as a plan says.

use std::fmt;
use std::ops::Range;

use crate::program::Step;
use crate::{Flaw, MAX_DESCRIPTOR_WORDS, Plan, Slot, Use};

/// The guest's memory, as the processor sees it when a draw is recorded.
pub trait GuestMemory {
    /// Fills `words` from a guest address, and says whether there was memory for all of them.
    fn read(&mut self, address: u64, words: &mut [u32]) -> bool;

    /// How many of the `bytes` from a guest address on the host could bind as one buffer.
    fn bindable(&mut self, address: u64, bytes: u64) -> u64;
}

/// What a host binds for a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A storage buffer for the memory that a descriptor names.
    Buffer,
    /// A storage buffer for the memory round a plain pointer. The page table serves what lies outside it.
    Pointer,
    /// A sampled image.
    SampledImage,
    /// A storage image.
    StorageImage,
    /// A sampler.
    Sampler,
}

impl Kind {
    /// Whether it is a range of guest memory.
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Buffer | Self::Pointer)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["buffer", "pointer", "sampled image", "storage image", "sampler"][*self as usize])
    }
}

/// What one slot holds in one draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// What to bind.
    pub kind: Kind,
    /// Whether the shader may read it.
    pub reads: bool,
    /// Whether the shader may write it.
    pub writes: bool,
    /// The front end's reason for binding one descriptor in several ways.
    pub variant: u32,
    /// The guest's descriptor, filled up with zeros. It is all zeros if it was garbage.
    pub descriptor: [u32; MAX_DESCRIPTOR_WORDS],
    /// For memory, the guest address at which the binding starts. It suits the device's alignment.
    pub address: u64,
    /// For memory, the exact size of the binding. If it is zero, the module does not declare the binding.
    pub bytes: u64,
}

/// All of a draw's descriptors that its module depends on. Draws of one plan with equal keys share a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub Vec<u64>);

/// Something that a draw's descriptors name and that is not there. [`Plan::explain`] says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Miss(Cause);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    /// This step could not read, and gave zeros.
    Unreadable(usize),
    /// This slot's descriptor is garbage, and was taken as null.
    Flawed(usize, Flaw),
}

/// What a draw needs. Reuse it: once it has grown, resolving allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Resolved {
    /// The contents of the constants buffer. They start with the user data.
    pub constants: Vec<u32>,
    /// What to bind for each slot.
    pub bindings: Vec<Binding>,
    /// Which module to draw with.
    pub key: Key,
    /// What was taken as zero. A shader may well not use it on the paths that it takes.
    pub misses: Vec<Miss>,
}

/// A miss in words: the descriptor, its word, the guest offset, and the loads that led there.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MissReport(String);

/// Set in the key of a buffer or pointer whose binding is not empty.
pub const HAS_MEMORY: u64 = 1 << 63;
/// The most that a binding holds, since offsets in it have 32 bits.
const MAX_BYTES: u64 = 1 << 31;

impl Plan {
    /// Finds the bindings, constants and key of one draw.
    pub fn resolve(&self, user_data: &[u32], memory: &mut impl GuestMemory, resolved: &mut Resolved) {
        let Resolved { constants, bindings, key: Key(key), misses } = resolved;
        constants.clone_from(&self.program.initial);
        let given = user_data.len().min(self.user_words());
        constants[..given].copy_from_slice(&user_data[..given]);
        bindings.clear();
        key.clear();
        misses.clear();
        misses.reserve(self.program.steps.len() + self.slots.len());
        self.program.run(constants, memory, |step| misses.push(Miss(Cause::Unreadable(step))));

        for (number, slot) in self.slots.iter().enumerate() {
            let Use { kind, reads, writes, variant, .. } = slot.usage;
            let null = Binding { kind, reads, writes, variant, descriptor: Default::default(), address: 0, bytes: 0 };
            let mut binding = Binding { descriptor: slot.words.map(|position| constants[position as usize]), ..null };
            key.push(self.bind(slot, &mut binding, memory).unwrap_or_else(|flaw| {
                misses.push(Miss(Cause::Flawed(number, flaw)));
                binding = null;
                0
            }));
            if slot.usage.kind.is_memory() {
                let words = [binding.address as u32, (binding.address >> 32) as u32];
                constants[slot.base as usize..][..2].copy_from_slice(&words);
            }
            bindings.push(binding);
        }
    }

    #[inline]
    fn bind(&self, slot: &Slot, binding: &mut Binding, memory: &mut impl GuestMemory) -> Result<u64, Flaw> {
        let (address, bytes) = match binding.kind {
            Kind::Buffer => self.guest.extent(&slot.usage, &binding.descriptor),
            Kind::Pointer => (u64::from(binding.descriptor[0]) | u64::from(binding.descriptor[1]) << 32, MAX_BYTES),
            _ => (0, 0),
        };
        if bytes != 0 {
            let lead = address & u64::from(self.alignment - 1);
            let wanted = (lead + bytes).min(MAX_BYTES);
            (binding.address, binding.bytes) = (address - lead, memory.bindable(address - lead, wanted).min(wanted));
            if binding.bytes <= lead {
                binding.bytes = 0;
                // Offsets may yet lead from such a pointer to memory, which the page table then finds.
                if binding.kind == Kind::Buffer {
                    return Err(Flaw { word: 0, reason: "there is no memory at its address" });
                }
            }
        }
        let key = if binding.kind == Kind::Pointer { 0 } else { self.guest.key(&slot.usage, binding)? };
        Ok(if binding.bytes != 0 { key | HAS_MEMORY } else { key })
    }

    /// The guest memory that resolving read. If none of it changes, nor the user data, the result still holds.
    pub fn reads<'a>(&'a self, resolved: &'a Resolved) -> impl Iterator<Item = Range<u64>> + 'a {
        self.program.steps.iter().filter_map(|step| {
            let Step::Read(read) = step else { return None };
            read.address(&resolved.constants).map(|address| address..address.saturating_add(4 * u64::from(read.words)))
        })
    }

    /// Describes one of the misses of `resolved`.
    pub fn explain(&self, resolved: &Resolved, Miss(cause): Miss) -> MissReport {
        let constants = &resolved.constants;
        let user = |slot: &Slot, word| {
            format!("word {word} of the {} descriptor used at offset {:#x}", slot.usage.kind, slot.origin)
        };
        MissReport(match cause {
            Cause::Flawed(slot, Flaw { word, reason }) => {
                let (slot, position) = (&self.slots[slot], self.slots[slot].words[word as usize]);
                let chain = self.chain(constants, position);
                format!(
                    "{} is {:#010x}: {reason}; it comes from {chain}",
                    user(slot, word),
                    constants[position as usize]
                )
            }
            Cause::Unreadable(step) => {
                let Step::Read(read) = self.program.steps[step] else { unreachable!("only reads miss") };
                let feeds = |&position: &u32| self.origins(position).any(|(number, _)| number == step);
                let descriptor =
                    self.slots.iter().find_map(|slot| Some(user(slot, slot.words.iter().position(feeds)? as u32)));
                let what = descriptor.unwrap_or_else(|| "a constant".into());
                format!("there is no memory for {what}: it needs {}", self.chain(constants, read.destination))
            }
        })
    }

    /// The steps that a constant depends on, last first.
    fn origins(&self, position: u32) -> impl Iterator<Item = (usize, &Step)> {
        let mut wanted = vec![position];
        self.program.steps.iter().enumerate().rev().filter(move |(_, step)| {
            let is_needed = wanted.iter().any(|&position| step.writes(position));
            wanted.extend(step.sources().filter(|_| is_needed));
            is_needed
        })
    }

    /// The loads that led to a constant, and the user data that they started from.
    fn chain(&self, constants: &[u32], position: u32) -> String {
        let (mut links, mut roots) = (Vec::new(), std::collections::BTreeSet::from([position]));
        for (_, step) in self.origins(position) {
            roots.extend(step.sources());
            if let Step::Read(read) = step
                && let Some(address) = read.address(constants)
            {
                links.push(format!("the load at offset {:#x} of address {address:#x}", read.origin));
            }
        }
        let words = roots.range(..self.program.user_words);
        let words: Vec<_> = words.map(|&word| format!("{word} ({:#x})", constants[word as usize])).collect();
        links.push(if words.is_empty() { "the code".into() } else { format!("user data {}", words.join(", ")) });
        links.join(", from ")
    }
}
