//! The memories that a module can address.

/// A position in [`Header::memories`](crate::Header::memories).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(pub u32);

/// A size that is known now, or that the host gives when it creates the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This number.
    Fixed(u32),
    /// The value of the specialisation constant with this id.
    Specialized(u32),
}

/// An address space, or one bound buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The guest's 64-bit address space. Lowering replaces it by buffers and the page table.
    Guest,
    /// The host device's 64-bit address space.
    Device,
    /// Memory that the lanes of a group share.
    Shared {
        /// The size in 32-bit words.
        words: Extent,
    },
    /// Memory of which each lane has its own.
    Private {
        /// The size in 32-bit words.
        words: u32,
    },
    /// A storage buffer. Two buffers may be the same memory.
    Buffer(Buffer),
    /// An output of a graphics stage.
    Output(crate::Output),
    /// An image, or a heap of them.
    Image(crate::Image),
    /// A sampler, or a heap of them.
    Sampler {
        /// The binding number.
        binding: u32,
        /// As [`Image::is_heap`](crate::Image::is_heap).
        is_heap: bool,
    },
}

/// A storage buffer that the host binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// The binding number.
    pub binding: u32,
    /// Where its first byte lies in guest memory.
    pub base: Base,
    /// The size in bytes that the host promises at least.
    pub least_bytes: u32,
    /// Nothing writes it while the module runs.
    pub read_only: bool,
}

/// The guest address of a buffer's first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The buffer is not part of guest memory.
    None,
    /// This address.
    Fixed(u64),
    /// The 64-bit number in a read-only buffer.
    Stored {
        /// The buffer that holds the address.
        memory: MemoryId,
        /// Its byte offset there, a multiple of 8.
        offset: u32,
    },
}

impl Base {
    /// Every buffer's address is a multiple of this.
    pub const ALIGNMENT: u32 = 16;
}
