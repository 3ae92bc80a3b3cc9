//! What a device can do, what a module needs of it, and what the host hands over to run one.

mod capability;
mod dispatch;
mod feature;
mod heap;
pub mod hex;
pub mod host;
mod json;
mod measured;
mod profile;
mod requirements;
mod set;
mod version;

pub use capability::{Capability, Extension};
pub use dispatch::{Dispatch, Faults, GuestBuffer};
pub use feature::{Feature, Features, FloatFeatures, VulkanExtension};
pub use heap::{HeapEntry, HeapName, heap_table};
pub use hex::Hex;
pub use json::{JsonError, read_json};
pub use measured::{DenormalHandling, Errors, Exception, FloatBehavior, Measured};
pub use profile::{Independence, Limits, Profile, ProfileError};
pub use requirements::{Requirements, Size, Unmet};
pub use set::{Named, Set, UnknownName};
pub use version::Version;
