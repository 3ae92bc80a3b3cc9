//! One file that reproduces the translations of a draw or dispatch, and can run them.

use serde::{Deserialize, Serialize};
use shaderlift_plan::GuestMemory;
use shaderlift_rdna::Shader;
use shaderlift_target::hex;

use crate::Error;

/// The newest version of the format, which is the one that is written.
const VERSION: u32 = 1;

/// Shaders with their user data, and the guest memory that they read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Capture {
    /// The shaders, in the order in which they run.
    pub shaders: Vec<CapturedShader>,
    /// The guest's memory.
    #[serde(default)]
    pub memory: Regions,
    /// What to run. Without it, the capture can only be translated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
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

/// A piece of guest memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// The guest address of its first byte.
    #[serde(with = "hex::number")]
    pub address: u64,
    /// Its contents.
    #[serde(with = "hex::bytes")]
    pub bytes: Vec<u8>,
}

/// Pieces of guest memory, in order and apart from each other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Region>")]
pub struct Regions(Vec<Region>);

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

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File<T> {
    shaderlift_capture: u32,
    #[serde(flatten)]
    contents: T,
}

impl Capture {
    /// Reads a capture of this or any earlier version.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        let File { shaderlift_capture: version, contents } = serde_json::from_slice(json)?;
        if version != VERSION {
            return Err(Error::CaptureVersion { version, newest: VERSION });
        }
        Ok(serde_json::from_value(serde_json::Value::Object(contents))?)
    }

    /// The contents of its file.
    pub fn to_json(&self) -> String {
        let file = File { shaderlift_capture: VERSION, contents: self };
        serde_json::to_string_pretty(&file).expect("a capture has only strings as keys") + "\n"
    }
}

impl Region {
    fn end(&self) -> u64 {
        self.address.saturating_add(self.bytes.len() as u64)
    }
}

impl Regions {
    /// Adds memory, or overwrites it. Pieces that touch become one.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        let end = address.saturating_add(bytes.len() as u64);
        let touched =
            self.0.partition_point(|old| old.end() < address)..self.0.partition_point(|old| old.address <= end);
        let mut old = self.0.drain(touched.clone()).peekable();
        let mut joined = old.next_if(|first| first.address <= address).unwrap_or(Region { address, bytes: Vec::new() });
        let tail = old.last().filter(|last| last.end() > end);
        let (start, length) = ((address - joined.address) as usize, (end - address) as usize);
        joined.bytes.resize(joined.bytes.len().max(start + length), 0);
        joined.bytes[start..][..length].copy_from_slice(&bytes[..length]);
        joined.bytes.extend(tail.iter().flat_map(|tail| &tail.bytes[(end - tail.address) as usize..]));
        self.0.insert(touched.start, joined);
    }

    /// The bytes from a guest address to the end of its piece; none if there is no memory there.
    pub fn bytes_at(&self, address: u64) -> &[u8] {
        let region = self.0[..self.0.partition_point(|region| region.address <= address)].last();
        region
            .and_then(|region| region.bytes.get(usize::try_from(address - region.address).ok()?..))
            .unwrap_or_default()
    }

    /// The pieces, in order of address.
    pub fn as_slice(&self) -> &[Region] {
        &self.0
    }
}

impl From<Vec<Region>> for Regions {
    fn from(pieces: Vec<Region>) -> Self {
        let mut regions = Self::default();
        pieces.iter().for_each(|piece| regions.write(piece.address, &piece.bytes));
        regions
    }
}

impl GuestMemory for &Regions {
    #[inline]
    fn read(&mut self, address: u64, words: &mut [u32]) -> bool {
        let source = self.bytes_at(address).as_chunks().0;
        words.iter_mut().zip(source).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        source.len() >= words.len()
    }

    /// A piece is taken to reach back to the start of its page, as the guest's memory did.
    #[inline]
    fn bindable(&mut self, address: u64, bytes: u64) -> u64 {
        let page_end = address | (shaderlift_target::host::PAGE_BYTES - 1);
        let last = self.0[..self.0.partition_point(|region| region.address <= page_end)].last();
        last.map_or(0, |region| region.end().saturating_sub(address).min(bytes))
    }
}
