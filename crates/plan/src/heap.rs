//! Finds images and samplers by their descriptors when the shader runs. [`heap_table`] has the format.
//!
//! [`heap_table`]: shaderlift_target::heap_table

use shaderlift_ir::{Access, AtomicKind, Base, Buffer, Builder, Memory, Op, Scope, Type, Value};
use shaderlift_target::{HeapName, host};

use crate::{Binding, Expander, Kind, MAX_DESCRIPTOR_WORDS};

/// The name of the function that searches. Guests' names are below it.
pub(crate) const SEARCH: u64 = u64::MAX;

const QUAD: Type = Type::words(4);
/// How many searches back an equal one is looked for.
const RECENT_SEARCHES: usize = 32;
const KIND_BITS: u32 = 3;

/// What a search gives. All of it is zero if nothing was found.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    /// Whether the heap has the name.
    pub is_present: Value,
    /// The position in the array of its kind.
    pub index: Value,
    /// The low and high words of the descriptor's key.
    pub key: [Value; 2],
}

/// A search that has been built. A shader often uses one image many times over.
pub(crate) struct Search {
    words: [Value; MAX_DESCRIPTOR_WORDS],
    usage: u32,
    is_needed: Value,
    scope: Scope,
    found: Found,
}

const fn usage(kind: Kind, variant: u32) -> u32 {
    variant << KIND_BITS | kind as u32
}

impl Kind {
    /// The binding of the heap's array of this kind, if it has one.
    pub const fn heap_binding(self) -> Option<u32> {
        match self {
            Self::SampledImage => Some(host::HEAP_SAMPLED_IMAGES_BINDING),
            Self::StorageImage => Some(host::HEAP_STORAGE_IMAGES_BINDING),
            Self::Sampler => Some(host::HEAP_SAMPLERS_BINDING),
            Self::Buffer | Self::Pointer => None,
        }
    }
}

impl Binding {
    /// The name under which a module would look for this image or sampler in the heap.
    pub const fn heap_name(&self) -> HeapName {
        HeapName { descriptor: self.descriptor, usage: usage(self.kind, self.variant) }
    }

    /// What to put in the heap for a name that a module missed.
    pub fn from_heap_name(HeapName { descriptor, usage }: HeapName) -> Option<Self> {
        let kinds = [Kind::SampledImage, Kind::StorageImage, Kind::Sampler];
        let kind = kinds.into_iter().find(|&kind| kind as u32 == usage % (1 << KIND_BITS))?;
        let writes = kind == Kind::StorageImage;
        Some(Self { kind, reads: true, writes, variant: usage >> KIND_BITS, descriptor, address: 0, bytes: 0 })
    }
}

impl Expander<'_> {
    /// Looks for a descriptor in the heap. Where `is_needed` holds, a miss is recorded for the host.
    pub fn search_heap(&mut self, kind: Kind, variant: u32, descriptor: &[Value], is_needed: Value) -> Found {
        let mut words = [Value::ZERO; MAX_DESCRIPTOR_WORDS];
        words[..descriptor.len()].copy_from_slice(descriptor);
        let usage = usage(kind, variant);
        let is_same =
            |it: &&Search| (it.words, it.usage, it.is_needed) == (words, usage, is_needed) && self.sees(it.scope);
        if let Some(earlier) = self.shared.searches.iter().rev().take(RECENT_SEARCHES).find(is_same) {
            return earlier.found;
        }
        let arguments = [self.vector(&words[..4]), self.vector(&words[4..]), self.word(usage), is_needed];
        // A miss matters only where the result does.
        let search = self.function(SEARCH, QUAD, true);
        let entry = self.call(search, &arguments);
        let [stored_usage, index, low, high] = [0, 1, 2, 3].map(|word| self.component(entry, word));
        let found = Found { is_present: self.ine(stored_usage, Value::ZERO), index, key: [low, high] };
        self.shared.searches.push(Search { words, usage, is_needed, scope: self.b.scope(), found });
        found
    }
}

/// Builds the arguments and body of the search, which gives the last four words of a slot.
pub(crate) fn build_search(b: &mut Builder) -> Value {
    let [low, high, usage, is_needed] = [QUAD, QUAD, Type::I32, Type::BOOL].map(|ty| b.argument(ty));
    let words: [Value; 8] = std::array::from_fn(|word| b.component([low, high][word / 4], word as u32 % 4));
    let hash = words[..host::HEAP_HASHED_WORDS].iter().fold(usage, |hash, &word| {
        let mixed = b.iadd(hash, word);
        b.imul_with(mixed, host::HEAP_HASH_FACTOR.into())
    });

    let quads = u64::from(host::HEAP_ENTRY_WORDS / 4);
    let (header, nothing) = (read_table(b, Value::ZERO, 0), b.zero(QUAD));
    let starts = b.component(header, 0);
    let slot = b.binary(Op::UMulHigh, hash, starts);
    let first = b.imul_with(slot, quads);
    let [_, entry] = b.repeat([first, nothing], |b, [position, _]| {
        let parts = [1, 2, 3].map(|quad| read_table(b, position, quad));
        let stored: [Value; 9] = std::array::from_fn(|word| b.component(parts[word / 4], word as u32 % 4));
        let differences = words.iter().chain([&usage]).zip(stored).fold(Value::ZERO, |all, (&wanted, stored)| {
            let difference = b.xor(wanted, stored);
            b.or(all, difference)
        });
        let (is_other, is_filled) = (b.ine(differences, Value::ZERO), b.ine(stored[8], Value::ZERO));
        (b.and(is_other, is_filled), [b.iadd_with(position, quads), parts[2]])
    });

    let found = b.component(entry, 0);
    let is_absent = b.ieq(found, Value::ZERO);
    let is_missed = b.and(is_absent, is_needed);
    b.guarded(is_missed, Type::VOID, |b| record_miss(b, hash, usage, [low, high]));
    entry
}

fn element(b: &mut Builder, binding: u32, index: Value, offset: u32) -> Value {
    let buffer = Buffer { binding, base: Base::None, least_bytes: 0, read_only: binding != host::FAULTS_BINDING };
    let (memory, index) = (b.header_mut().declare(Memory::Buffer(buffer)), b.iadd_with(index, offset.into()));
    b.element(memory, index)
}

fn read_table(b: &mut Builder, position: Value, offset: u32) -> Value {
    let pointer = element(b, host::HEAP_TABLE_BINDING, position, offset);
    b.load(QUAD, Access::INVARIANT, pointer)
}

/// The lane that claims a record's usage writes the rest, so no record is a mix of two names.
fn record_miss(b: &mut Builder, hash: Value, usage: Value, descriptor: [Value; 2]) -> Value {
    let record = b.lshr_by(hash, 32 - host::FAULT_SLOTS.ilog2());
    let first_word = b.imul_with(record, host::HEAP_ENTRY_WORDS.into());
    let claim = element(b, host::FAULTS_BINDING, first_word, host::MISSED_NAMES / 4 + 8);
    let owner = b.atomic(AtomicKind::CompareSwap, claim, usage, Value::ZERO);
    let is_first = b.ieq(owner, Value::ZERO);
    b.guarded(is_first, Type::VOID, |b| {
        let first_quad = b.lshr_by(first_word, 2);
        for (quad, words) in (host::MISSED_NAMES / 16..).zip(descriptor) {
            let pointer = element(b, host::FAULTS_BINDING, first_quad, quad);
            b.store(Access::PLAIN, pointer, words);
        }
        Value::NONE
    })
}
