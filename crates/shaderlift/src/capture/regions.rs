//! Pieces of guest memory, as a capture holds them.

use serde::{Deserialize, Serialize, Serializer};
use shaderlift_plan::GuestMemory;
use shaderlift_target::hex;
use shaderlift_target::host::PAGE_BYTES;

/// The most memory in a capture.
const MAX_BYTES: u64 = 1 << 31;
/// A file gives the length of a run of zeros in place of its bytes, in multiples of this.
const ZERO_RUN: usize = 256;

/// A piece of guest memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The guest address of its first byte.
    pub address: u64,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// Pieces of guest memory, in order and apart from each other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<Stored<Vec<u8>>>")]
pub struct Regions(Vec<Region>);

/// A piece as a file has it: bytes, then zeros.
#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    bound(serialize = "Bytes: AsRef<[u8]>", deserialize = "Bytes: Default + hex::FromHex<Error: std::fmt::Display>")
)]
struct Stored<Bytes> {
    #[serde(with = "hex::number")]
    address: u64,
    #[serde(serialize_with = "write_bytes", deserialize_with = "hex::bytes::deserialize", default)]
    bytes: Bytes,
    #[serde(with = "hex::number", default)]
    zeros: u32,
}

fn write_bytes<S: Serializer>(bytes: &impl AsRef<[u8]>, serializer: S) -> Result<S::Ok, S::Error> {
    hex::bytes::serialize(bytes.as_ref(), serializer)
}

impl Region {
    fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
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

    /// Adds zeros wherever a range has no memory yet.
    pub(super) fn reserve(&mut self, range: std::ops::Range<u64>) {
        let mut address = range.start + self.bytes_at(range.start).len() as u64;
        while address < range.end {
            let next = self.0.get(self.0.partition_point(|region| region.address <= address));
            self.write(
                address,
                &vec![0; (next.map_or(range.end, |next| next.address.min(range.end)) - address) as usize],
            );
            address += self.bytes_at(address).len() as u64;
        }
    }

    /// The bytes from a guest address to the end of its piece; none if there is no memory there.
    #[inline]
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

    /// The same memory in pieces that start at a page and share none, with zeros in the gaps.
    pub fn pages(&self) -> Vec<Region> {
        let mut runs: Vec<Region> = Vec::new();
        for region in &self.0 {
            let page = region.address & !(PAGE_BYTES - 1);
            let mut run = runs.pop_if(|run| page <= run.end()).unwrap_or(Region { address: page, bytes: Vec::new() });
            run.bytes.resize((region.address - run.address) as usize, 0);
            run.bytes.extend_from_slice(&region.bytes);
            runs.push(run);
        }
        runs
    }

    /// Takes the contents of each piece from those of [`pages`](Self::pages), which something has changed.
    pub fn update<'a>(&mut self, pages: impl IntoIterator<Item = (u64, &'a [u8])>) {
        for (address, bytes) in pages {
            let first = self.0.partition_point(|region| region.address < address);
            for region in &mut self.0[first..] {
                let start = usize::try_from(region.address - address).ok();
                let Some(new) = start.and_then(|start| bytes.get(start..)?.get(..region.bytes.len())) else { break };
                region.bytes.copy_from_slice(new);
            }
        }
    }
}

impl Serialize for Regions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut pieces = Vec::new();
        for Region { address, bytes } in &self.0 {
            let (mut start, is_zero) = (0, |chunk: &&[u8]| **chunk == [0; ZERO_RUN]);
            while start < bytes.len() {
                let end = start
                    + bytes[start..]
                        .chunks(ZERO_RUN)
                        .take_while(|chunk| !is_zero(chunk))
                        .map(<[u8]>::len)
                        .sum::<usize>();
                let zeros = ZERO_RUN * bytes[end..].chunks(ZERO_RUN).take_while(is_zero).count();
                pieces.push(Stored { address: address + start as u64, bytes: &bytes[start..end], zeros: zeros as u32 });
                start = end + zeros;
            }
        }
        serializer.collect_seq(pieces)
    }
}

impl TryFrom<Vec<Stored<Vec<u8>>>> for Regions {
    type Error = String;

    fn try_from(mut pieces: Vec<Stored<Vec<u8>>>) -> Result<Self, String> {
        let length = |piece: &Stored<Vec<u8>>| piece.bytes.len() as u64 + u64::from(piece.zeros);
        let total: u64 = pieces.iter().map(|piece| length(piece) + ZERO_RUN as u64).sum();
        if total > MAX_BYTES {
            return Err(format!("the capture has {total} bytes of memory, and the limit is {MAX_BYTES}"));
        }
        pieces.sort_by_key(|piece| piece.address);
        let mut regions = Self::default();
        for mut piece in pieces {
            let is_canonical = |address: u64| (address as i64) << 16 >> 16 == address as i64;
            if !is_canonical(piece.address) || !piece.address.checked_add(length(&piece)).is_some_and(is_canonical) {
                return Err(format!("the memory at {:#x} is outside the 48-bit address space", piece.address));
            }
            if regions.0.last().is_some_and(|last| piece.address < last.end()) {
                return Err(format!("the memory at {:#x} is given twice", piece.address));
            }
            piece.bytes.resize(length(&piece) as usize, 0);
            regions.write(piece.address, &piece.bytes);
        }
        Ok(regions)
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
        let last = self.0[..self.0.partition_point(|region| region.address <= address | (PAGE_BYTES - 1))].last();
        last.map_or(0, |region| region.end().saturating_sub(address).min(bytes))
    }
}
