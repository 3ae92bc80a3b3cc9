//! Translates GPU machine code to SPIR-V that gives the same results on any device.
//!
//! ```no_run
//! use shaderlift::{Options, Program, Translator};
//!
//! let program = Program::parse(&std::fs::read("kernels.hsaco")?)?;
//! let mut translator = Translator::default();
//! for entry in program.entries() {
//!     let translation = translator.translate(entry, &Options::default())?;
//!     println!("{}: {} words, needs {}", entry.name(), translation.spirv.len(), translation.requirements.features);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library has no global state, starts no thread and opens no file. The same input gives the same output on every
//! machine.

mod bindings;
#[cfg(feature = "rdna")]
mod capture;
mod error;
mod plan;
mod program;
mod translator;

pub use bindings::{Declared, Location, Resource};
#[cfg(feature = "rdna")]
pub use capture::{Capture, CapturedShader, Detail, Draw, Indices, Region, Regions, Work};
pub use error::Error;
pub use plan::Plan;
pub use program::{Entry, Program};
pub use shaderlift_ir as ir;
pub use shaderlift_lower::WaveLayout;
pub use shaderlift_plan::{Binding, GuestMemory, Key, Kind, Miss, MissReport, Resolved};
#[cfg(feature = "rdna")]
pub use shaderlift_rdna as rdna;
pub use shaderlift_target as target;
#[cfg(feature = "spirv")]
pub use translator::Translation;
pub use translator::{Ir, Options, Phase, Translator};
