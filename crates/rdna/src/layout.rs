//! Where a launch puts things in guest memory, and where it binds them. Lifted code relies on both.

use shaderlift_target::host::{FIRST_GUEST_BINDING, PAGE_BYTES};

/// The address of the arguments buffer, which starts with the dispatch packet.
pub const ARGUMENTS_ADDRESS: u64 = 0x10_0000;
/// The offset of the kernel's argument segment in the arguments buffer. It is aligned for any type.
pub const KERNARG_OFFSET: u32 = 256;
/// The largest argument segment.
pub const MAX_KERNARG_BYTES: u32 = 1 << 20;

/// The address of the global data share, which instructions reach only through its binding.
pub const GDS_ADDRESS: u64 = 0x100_0000;
/// The size of the global data share.
pub const GDS_BYTES: u32 = 1 << 16;
/// The number of global barriers or semaphores. Each has a word after the global data share.
pub const GWS_RESOURCES: u32 = 64;
/// The offset of the word after those, which says whose turn it is to make an ordered count.
pub const TURN_OFFSET: u32 = GDS_BYTES + 4 * GWS_RESOURCES;
/// The size of the buffer that holds all three.
pub const GDS_BUFFER_BYTES: u32 = TURN_OFFSET + 4;

/// The address at which the code object is loaded.
pub const IMAGE_ADDRESS: u64 = 0x1000_0000;
/// The largest loaded code object.
pub const MAX_IMAGE_BYTES: u32 = 1 << 28;

/// The address of the first buffer argument. Its second page has another high word, which shows up lost carries.
pub const BUFFERS_ADDRESS: u64 = (1 << 33) - PAGE_BYTES;
/// Buffers end below this address, which keeps page tables small.
pub const BUFFERS_END: u64 = 1 << 36;

/// The high word of a flat address in the local data share.
pub const SHARED_APERTURE: u32 = 0x1_0000;
/// The high word of a flat address in scratch memory.
pub const PRIVATE_APERTURE: u32 = 0x2_0000;
/// The most local data share that a group can have.
pub const MAX_SHARED_BYTES: u32 = 1 << 16;
/// The most scratch memory that a lane can have.
pub const MAX_PRIVATE_BYTES: u32 = 1 << 18;

/// The binding of the arguments buffer.
pub const ARGUMENTS_BINDING: u32 = FIRST_GUEST_BINDING;
/// The binding of the loaded code object.
pub const IMAGE_BINDING: u32 = FIRST_GUEST_BINDING + 1;
/// The binding of the first pointer argument. The others follow, and then the global data share.
pub const FIRST_POINTER_BINDING: u32 = FIRST_GUEST_BINDING + 2;
/// The binding of a shader's global data share.
pub const GDS_BINDING: u32 = shaderlift_target::host::FIRST_SLOT_BINDING - 1;
