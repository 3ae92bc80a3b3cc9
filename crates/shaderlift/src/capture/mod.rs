//! One file that reproduces the translations of a draw or dispatch, and can run them.

mod record;
mod regions;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use shaderlift_rdna::{GDS_BINDING, GDS_BUFFER_BYTES, Shader};
use shaderlift_target::{Dispatch, GuestBuffer, hex, host, read_json};

pub use record::Detail;
pub use regions::{Region, Regions};

use crate::Error;

/// The newest version of the format, which is the one that is written.
const VERSION: u32 = 1;

/// Shaders with their user data, and the guest memory that they read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capture {
    /// The shaders, in the order in which they run.
    pub shaders: Vec<CapturedShader>,
    /// The guest's memory.
    pub memory: Regions,
    /// What to run. Without it, the capture can only be translated.
    pub work: Option<Work>,
}

/// One stage of a [`Capture`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CapturedShader {
    /// Its code and state.
    pub shader: Shader,
    /// The words that its waves start with.
    #[serde(with = "hex::words", default)]
    pub user_data: Vec<u32>,
}

/// What a capture runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Work {
    /// Groups of a compute shader.
    Dispatch {
        /// The number along each axis.
        groups: [u32; 3],
    },
    /// A draw into targets that start as zeros.
    Draw(Draw),
}

/// A draw. Its topology is the first shader's `VGT_PRIMITIVE_TYPE`, or else a list of triangles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Draw {
    /// The number of vertices, or of indices if there are any.
    pub vertices: u32,
    /// The number of instances.
    pub instances: u32,
    /// The index buffer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub indices: Option<Indices>,
    /// The width and height of the targets, which the viewport covers.
    pub size: [u32; 2],
    /// The `VkFormat` of each colour target.
    pub colour_formats: Vec<u32>,
    /// Whether there is a depth target, which starts at 1 and keeps what is nearer or as near.
    #[serde(default)]
    pub depth: bool,
}

/// Where a draw's indices are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Indices {
    /// The guest address of the first.
    #[serde(with = "hex::number")]
    pub address: u64,
    /// The size of each: 2 or 4.
    pub bytes: u32,
}

/// The first field of a file, which every version has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    shaderlift_capture: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct File<'a> {
    shaderlift_capture: u32,
    shaders: Cow<'a, [CapturedShader]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    work: Option<Work>,
    #[serde(default)]
    memory: Cow<'a, Regions>,
}

impl Capture {
    /// Reads a capture of this or any earlier version.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        match read_json::<Head>(json)?.shaderlift_capture {
            Some(VERSION) => {
                let File { shaders, work, memory, .. } = read_json(json)?;
                Ok(Self { shaders: shaders.into_owned(), memory: memory.into_owned(), work })
            }
            Some(version) => Err(Error::CaptureVersion { version, newest: VERSION }),
            None => Err(Error::NotCapture),
        }
    }

    /// If it is a dispatch, what the interpreter needs to run the generic module before that is lowered.
    pub fn dispatch(&self) -> Option<Dispatch> {
        /// Past the 48 bits that a guest's addresses have.
        const SPARE_ADDRESS: u64 = 1 << 50;
        let (Some(Work::Dispatch { groups }), [captured]) = (&self.work, &self.shaders[..]) else { return None };
        let constants = captured.user_data.iter().flat_map(|word| word.to_le_bytes()).collect();
        let own = [(host::CONSTANTS_BINDING, constants), (GDS_BINDING, vec![0; GDS_BUFFER_BYTES as usize])];
        let own = own.map(|(binding, bytes)| GuestBuffer {
            binding: Some(binding),
            address: SPARE_ADDRESS * u64::from(binding),
            bytes,
        });
        let guest = self.memory.pages().into_iter().map(|Region { address, bytes }| GuestBuffer {
            binding: None,
            address,
            bytes,
        });
        Some(Dispatch { groups: *groups, specialization: Vec::new(), buffers: guest.chain(own).collect() })
    }

    /// The contents of its file.
    pub fn to_json(&self) -> String {
        let (shaders, memory) = (Cow::Borrowed(&self.shaders[..]), Cow::Borrowed(&self.memory));
        let file = File { shaderlift_capture: VERSION, shaders, work: self.work.clone(), memory };
        serde_json::to_string_pretty(&file).expect("a capture has only strings as keys") + "\n"
    }
}
