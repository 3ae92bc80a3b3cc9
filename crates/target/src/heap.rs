//! The table in which a module looks up the images and samplers that analysis could not trace.

use crate::host::{HEAP_ENTRY_WORDS, HEAP_HASH_FACTOR, HEAP_HASHED_WORDS};

/// A guest's descriptor, and the use that a shader puts it to. Each stands for one image view or sampler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HeapName {
    /// The descriptor, filled up with zeros.
    pub descriptor: [u32; 8],
    /// The kind of binding, and what the front end tells uses apart by. It is never zero.
    pub usage: u32,
}

/// What a module finds under a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapEntry {
    /// The name.
    pub name: HeapName,
    /// The position of the view or sampler in the array of its kind.
    pub index: u32,
    /// What the module must know of the descriptor: the number that it would have in a plan's key.
    pub key: u64,
}

impl HeapName {
    fn hash(&self) -> u32 {
        let words = &self.descriptor[..HEAP_HASHED_WORDS];
        words.iter().fold(self.usage, |hash, &word| hash.wrapping_add(word).wrapping_mul(HEAP_HASH_FACTOR))
    }
}

/// Builds the heap's table. Of entries with one name, the last counts.
///
/// After a header of four words, whose first is a number *n*, come slots of twelve: the descriptor, the usage, the
/// index and the key. A search starts at the slot that is the high word of the name's hash times *n*, and goes on until
/// it finds the name or a usage of zero.
pub fn heap_table(entries: &[HeapEntry]) -> Vec<u32> {
    let starts = 2 * entries.len() + 1;
    let mut slots = vec![[0; HEAP_ENTRY_WORDS as usize]; starts + 1];
    for HeapEntry { name, index, key } in entries {
        let is_other = |slot: &[u32]| slot[8] != 0 && (slot[8] != name.usage || slot[..8] != name.descriptor);
        let start = ((u64::from(name.hash()) * starts as u64) >> 32) as usize;
        let position = start + slots[start..].iter().take_while(|slot| is_other(*slot)).count();
        slots[position][..8].copy_from_slice(&name.descriptor);
        slots[position][8..].copy_from_slice(&[name.usage, *index, *key as u32, (key >> 32) as u32]);
        if position + 1 == slots.len() {
            slots.push(Default::default());
        }
    }
    [&[starts as u32, 0, 0, 0], slots.as_flattened()].concat()
}
