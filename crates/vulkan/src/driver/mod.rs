//! Every call into Vulkan.
//!
//! The calls are sound because each handle belongs to one value that destroys it, and because a scene reaches them
//! only after its requirements, bindings and sizes have been checked. The words of a module, and that they agree with
//! the kinds of its descriptors, are trusted as in any Vulkan program.

mod bindings;
mod features;
mod images;
mod instance;
mod logical;
mod objects;
mod physical;
mod pipeline;
mod run;

pub use instance::Instance;
pub use logical::{Enabled, Logical};
pub use physical::Physical;

use crate::Error;

/// Names the call that failed.
fn failed(call: &'static str) -> impl FnOnce(ash::vk::Result) -> Error {
    move |result| Error::Call { call, result }
}
