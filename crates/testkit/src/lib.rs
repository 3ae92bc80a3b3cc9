//! What the tests and the developer commands share.

mod assembly;
mod compiler;
mod glsl;
mod numbers;
pub mod random;
mod runner;
mod spirv;
mod tool;

pub use assembly::AssemblyKernel;
pub use compiler::{Compiler, Guest, Refusal};
pub use glsl::{compile_glsl, link_glsl, spirv_words};
pub use numbers::{Number, Tolerance};
pub use runner::{Gpu, interpret, trace};
pub use spirv::{has_subgroup_operation, validate, validate_words};
pub use tool::{tool_output, tools_folder, workspace_root};
