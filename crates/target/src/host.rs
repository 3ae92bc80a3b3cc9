//! The bindings, specialisation constants and tables that modules and their hosts agree on.

/// The binding of the page table.
pub const PAGE_TABLE_BINDING: u32 = 0;
/// The binding of the fault buffer.
pub const FAULTS_BINDING: u32 = 1;
/// The first binding that a front end may give to guest memory.
pub const FIRST_GUEST_BINDING: u32 = 2;
/// The binding of a shader's constants: its user data, and what its plan loads and computes.
pub const CONSTANTS_BINDING: u32 = FIRST_GUEST_BINDING;
/// The binding that tells a mesh or tessellation stage which part of its draw it runs.
pub const BATCH_BINDING: u32 = 3;
/// The binding from which such a stage assembles its input: the draw's indices, or what the tessellator made.
pub const VERTICES_BINDING: u32 = 4;
/// The binding of the guest's ring of tessellation factors.
pub const FACTORS_BINDING: u32 = 5;
/// The binding of the heap's table, a storage buffer.
pub const HEAP_TABLE_BINDING: u32 = 16;
/// The binding of the heap's array of sampled images.
pub const HEAP_SAMPLED_IMAGES_BINDING: u32 = 17;
/// The binding of the heap's array of storage images.
pub const HEAP_STORAGE_IMAGES_BINDING: u32 = 18;
/// The binding of the heap's array of samplers.
pub const HEAP_SAMPLERS_BINDING: u32 = 19;
/// The binding of a plan's first slot. The others follow.
pub const FIRST_SLOT_BINDING: u32 = 64;

/// The specialisation constants that hold the guest's group size along x, y and z.
pub const GROUP_SIZE_IDS: [u32; 3] = [0, 1, 2];
/// The specialisation constant that holds the size of the host's group, when a module keeps the guest's waves.
pub const HOST_GROUP_SIZE_ID: u32 = 3;
/// The specialisation constant that holds the size of shared memory in words, at least one.
pub const SHARED_WORDS_ID: u32 = 4;

/// Pages are 2¹⁴ bytes.
pub const PAGE_BITS: u32 = 14;
/// The size of a page.
pub const PAGE_BYTES: u64 = 1 << PAGE_BITS;
/// A leaf of the page table maps 2¹² pages.
pub const LEAF_BITS: u32 = 12;

/// The fault buffer starts with this many slots of 64 bits for misses, and a page's number picks one. One more slot is
/// for traps. A slot holds the complement of a guest address or code offset, or zero.
pub const FAULT_SLOTS: u32 = 64;
/// The offset in the fault buffer of the 16 bytes that loads read when they miss.
pub const MISSED_LOADS: u32 = FAULT_SLOTS * 8 + 16;
/// The offset in the fault buffer of the 16 bytes that stores write when they miss.
pub const MISSED_STORES: u32 = MISSED_LOADS + 16;
/// The offset in the fault buffer of [`FAULT_SLOTS`] records of names that the heap lacked, laid out as its slots are.
pub const MISSED_NAMES: u32 = MISSED_STORES + 16;
/// The size of the fault buffer. The host clears it.
pub const FAULTS_BYTES: usize = (MISSED_NAMES + FAULT_SLOTS * 4 * HEAP_ENTRY_WORDS) as usize;

/// The size of a slot of the heap's table.
pub const HEAP_ENTRY_WORDS: u32 = 12;
/// The words at the start of a descriptor that go into its hash. Those after them seldom differ alone.
pub const HEAP_HASHED_WORDS: usize = 5;
/// A name's hash starts as its usage. Each of those words is added to it, and the sum is multiplied by this.
pub const HEAP_HASH_FACTOR: u32 = 0x9e37_79b1;

/// A run of guest pages that lies in one piece of device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// The guest address, a multiple of the page size.
    pub guest: u64,
    /// The device address, a multiple of 16. Memory must exist up to the end of the last page.
    pub device: u64,
    /// The size.
    pub bytes: u64,
}

/// Builds a page table, an array of 64-bit entries.
///
/// Entry 0 is the length *n* of the directory, entry 1 the device address of the fault buffer, a multiple of 16, and
/// entry 2 the first address that the directory covers, a multiple of 2²⁶. Entry 3 + min((address − first) >> 26, *n*)
/// is the position of a leaf, so the directory ends with one more entry for all other addresses. A leaf holds the
/// device address of each of its pages, or zero where there is none.
///
/// Addresses have 48 bits and are extended with their sign. The directory spans the lowest to the highest.
pub fn page_table(mappings: &[Mapping], faults: u64) -> Vec<u64> {
    const LEAF_ENTRIES: usize = 1 << LEAF_BITS;
    const REGION_BYTES: u64 = PAGE_BYTES << LEAF_BITS;
    let first = mappings.iter().map(|mapping| mapping.guest as i64).min().unwrap_or(0) as u64 & !(REGION_BYTES - 1);
    let end = mappings.iter().map(|mapping| mapping.guest.wrapping_sub(first) + mapping.bytes).max().unwrap_or(0);
    let directory = end.div_ceil(REGION_BYTES);
    let empty_leaf = directory + 4;

    let mut table = vec![empty_leaf; empty_leaf as usize];
    table[..3].copy_from_slice(&[directory, faults, first]);
    table.resize(table.len() + LEAF_ENTRIES, 0);
    for mapping in mappings {
        for offset in (0..mapping.bytes).step_by(PAGE_BYTES as usize) {
            let page = ((mapping.guest.wrapping_sub(first) + offset) >> PAGE_BITS) as usize;
            let slot = 3 + page / LEAF_ENTRIES;
            if table[slot] == empty_leaf {
                table[slot] = table.len() as u64;
                table.resize(table.len() + LEAF_ENTRIES, 0);
            }
            let leaf = table[slot] as usize;
            table[leaf + page % LEAF_ENTRIES] = mapping.device + offset;
        }
    }
    table
}
