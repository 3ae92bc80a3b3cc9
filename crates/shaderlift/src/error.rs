//! Everything that can go wrong.

/// Why an input cannot be read or translated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No front end recognises the input.
    #[error(
        "not a kind of input that shaderlift reads (AMDGPU ELF code objects, AGC shaders, captures); raw code needs a state file"
    )]
    UnknownInput,
    /// The input has no entry point of the given name.
    #[error("there is no entry point called `{name}`; there are: {}", known.join(", "))]
    NoSuchEntry {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// No entry point was named, and the input does not have exactly one.
    #[error("{}", if known.is_empty() { "there is no entry point".into() } else { format!("name an entry point: {}", known.join(", ")) })]
    WhichEntry {
        /// The names that there are.
        known: Vec<String>,
    },
    /// An RDNA input is faulty, or a launch does not suit it.
    #[cfg(feature = "rdna")]
    #[error(transparent)]
    Rdna(#[from] shaderlift_rdna::Error),
    /// A capture or state file is not JSON of the right shape.
    #[error(transparent)]
    Json(#[from] shaderlift_target::JsonError),
    /// A JSON file is something else than a capture.
    #[error("the JSON has no `shaderliftCapture`, so it is not a capture; a state file goes beside its raw code")]
    NotCapture,
    /// A capture is from a later release.
    #[error("the capture has version {version}, and this shaderlift reads up to version {newest}")]
    CaptureVersion {
        /// The capture's version.
        version: u32,
        /// The newest that can be read.
        newest: u32,
    },
    /// A key did not come from resolving the plan that it was given with.
    #[error("the key has {given} numbers, but the plan has {slots} slots")]
    ForeignKey {
        /// The length of the key.
        given: usize,
        /// The number of slots.
        slots: usize,
    },
    /// The profile describes no device that shaderlift can translate for.
    #[error(transparent)]
    Profile(#[from] shaderlift_target::ProfileError),
    /// The program cannot be built from what the target has.
    #[error(transparent)]
    Lower(#[from] shaderlift_lower::Error),
    /// The program goes beyond what the target has.
    #[error(transparent)]
    Unmet(#[from] shaderlift_target::Unmet),
    /// The program cannot be written as SPIR-V.
    #[cfg(feature = "spirv")]
    #[error(transparent)]
    Spirv(#[from] shaderlift_spirv::Error),
}
