//! The buffer descriptor, which AMD calls V#.

use super::{Channel, Field};

pub const ADDRESS_HIGH: Field = Field::new(1, 0, 16);
pub const STRIDE: Field = Field::new(1, 16, 14);
pub const SWIZZLED: Field = Field::new(1, 31, 1);
/// The first of four.
pub const CHANNEL: Field = Field::new(3, 0, 3);
pub const FORMAT: Field = Field::new(3, 12, 7);
pub const INDEX_STRIDE: Field = Field::new(3, 21, 2);
pub const ADDS_LANE: Field = Field::new(3, 23, 1);
const RESOURCE_LEVEL: Field = Field::new(3, 24, 1);
pub const BOUNDS: Field = Field::new(3, 28, 2);
pub const TYPE: Field = Field::new(3, 30, 2);

/// Which accesses are out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bounds {
    /// Those whose index is not below the number of records, or whose offset is not below the stride.
    IndexAndOffset,
    /// Those whose index is not below the number of records.
    Index,
    /// None, unless there are no records.
    Unchecked,
    /// Those that end past the number of records, taken as bytes. A swizzled buffer with a stride checks its index.
    Raw,
}

/// The fields of a buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferDescriptor {
    /// The guest address of the first record, extended from 48 bits with its sign.
    pub address: u64,
    /// The size of a record.
    pub stride: u32,
    /// The number of records.
    pub records: u32,
    /// Where each component of a formatted load comes from.
    pub channels: [Channel; 4],
    /// The number of a [`DataFormat`](super::DataFormat).
    pub format: u32,
    /// If the words of records are interleaved, how many records at a time: 8, 16, 32 or 64.
    pub swizzle: Option<u32>,
    /// Whether the lane's number is added to the index.
    pub adds_lane: bool,
    /// Which accesses are out of range.
    pub bounds: Bounds,
}

impl BufferDescriptor {
    /// A buffer of plain bytes.
    pub const fn raw(address: u64, bytes: u32) -> Self {
        const ONE_FLOAT: u32 = 22;
        let (channels, bounds) = (Channel::IDENTITY, Bounds::Raw);
        Self {
            address,
            stride: 0,
            records: bytes,
            channels,
            format: ONE_FLOAT,
            swizzle: None,
            adds_lane: false,
            bounds,
        }
    }

    /// Reads the first four words.
    #[inline]
    pub fn from_words(words: &[u32]) -> Self {
        let address = u64::from(words[0]) | u64::from(ADDRESS_HIGH.get(words)) << 32;
        Self {
            address: ((address << 16) as i64 >> 16) as u64,
            stride: STRIDE.get(words),
            records: words[2],
            channels: [0, 1, 2, 3].map(|component| Channel::from_code(CHANNEL.nth(component).get(words))),
            format: FORMAT.get(words),
            swizzle: (SWIZZLED.get(words) != 0).then(|| 8 << INDEX_STRIDE.get(words)),
            adds_lane: ADDS_LANE.get(words) != 0,
            bounds: [Bounds::IndexAndOffset, Bounds::Index, Bounds::Unchecked, Bounds::Raw][BOUNDS.get(words) as usize],
        }
    }

    /// Its four words.
    pub fn to_words(&self) -> [u32; 4] {
        let mut words = [self.address as u32, 0, self.records, 0];
        let channels = (0..4).map(|component| (CHANNEL.nth(component), self.channels[component] as u32));
        let fields = [
            (ADDRESS_HIGH, (self.address >> 32) as u32),
            (STRIDE, self.stride),
            (SWIZZLED, self.swizzle.is_some().into()),
            (FORMAT, self.format),
            (INDEX_STRIDE, self.swizzle.map_or(0, |records| (records / 8).max(1).ilog2())),
            (ADDS_LANE, self.adds_lane.into()),
            (RESOURCE_LEVEL, 1),
            (BOUNDS, self.bounds as u32),
        ];
        channels.chain(fields).for_each(|(field, value)| field.set(&mut words, value));
        words
    }
}
