//! The image descriptor, T#.

use super::{Channel, DataFormat, Field};

/// The shape of an image. An instruction's `dim` field has the same codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ImageType {
    D1,
    D2,
    D3,
    /// One cube or an array of them, as six layers each.
    Cube,
    D1Array,
    D2Array,
    D2Multisampled,
    D2MultisampledArray,
}

impl ImageType {
    /// Every type, in the order of their codes.
    pub const ALL: [Self; 8] = {
        use ImageType::*;
        [D1, D2, D3, Cube, D1Array, D2Array, D2Multisampled, D2MultisampledArray]
    };

    /// The number of axes along which texels have neighbours.
    pub const fn axes(self) -> usize {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// Whether an address names a layer or a face.
    pub const fn is_layered(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MultisampledArray)
    }

    /// Whether an address names a sample.
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Multisampled | Self::D2MultisampledArray)
    }
}

/// An image in guest memory, and the view of it that a shader has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDescriptor {
    /// The guest address, a multiple of 256.
    pub address: u64,
    /// What a texel is made of.
    pub format: &'static DataFormat,
    /// Its shape.
    pub ty: ImageType,
    /// The width of level 0.
    pub width: u32,
    /// The height of level 0.
    pub height: u32,
    /// The depth of level 0, or the number of layers up to the last in view. A cube has six.
    pub depth: u32,
    /// The number of levels in memory.
    pub levels: u32,
    /// The number of samples in a texel.
    pub samples: u32,
    /// The first level in view.
    pub first_level: u32,
    /// The last level in view.
    pub last_level: u32,
    /// The first layer in view.
    pub first_layer: u32,
    /// The finest level that sampling may use, in 256ths.
    pub min_lod: u32,
    /// Where each component that the shader sees comes from.
    pub swizzle: [Channel; 4],
    /// How texels are ordered in memory (`SW_MODE`); zero is row by row.
    pub tiling: u32,
    /// The texels from one row to the next, where an untiled image with one layer and level states them (gfx1030).
    pub pitch: Option<u32>,
    /// The address of the data that says how colours or depths are compressed, if they are.
    pub metadata: Option<u64>,
}

impl ImageDescriptor {
    const ADDRESS_HIGH: Field = Field::new(1, 0, 8);
    const MIN_LOD: Field = Field::new(1, 8, 12);
    pub(crate) const FORMAT: Field = Field::new(1, 20, 9);
    pub(crate) const WIDTH_LOW: Field = Field::new(1, 30, 2);
    pub(crate) const WIDTH_HIGH: Field = Field::new(2, 0, 12);
    pub(crate) const HEIGHT: Field = Field::new(2, 14, 14);
    const RESOURCE_LEVEL: Field = Field::new(2, 31, 1);
    pub(crate) const SWIZZLE: Field = Field::new(3, 0, 3);
    pub(crate) const BASE_LEVEL: Field = Field::new(3, 12, 4);
    /// For a multisampled image, this and `MAX_MIP` hold the logarithm of the number of samples.
    pub(crate) const LAST_LEVEL: Field = Field::new(3, 16, 4);
    const TILING: Field = Field::new(3, 20, 5);
    pub(crate) const TYPE: Field = Field::new(3, 28, 3);
    pub(crate) const IS_IMAGE: Field = Field::new(3, 31, 1);
    pub(crate) const DEPTH: Field = Field::new(4, 0, 13);
    const PITCH: Field = Field::new(4, 0, 14);
    pub(crate) const BASE_ARRAY: Field = Field::new(4, 16, 13);
    const MAX_MIP: Field = Field::new(5, 4, 4);
    const COMPRESSED: Field = Field::new(6, 21, 1);
    const METADATA_LOW: Field = Field::new(6, 24, 8);

    /// A view of all of an untiled image with one level and one layer.
    pub const fn new(address: u64, format: &'static DataFormat, ty: ImageType, width: u32, height: u32) -> Self {
        Self {
            address,
            format,
            ty,
            width,
            height,
            depth: 1,
            levels: 1,
            samples: 1,
            first_level: 0,
            last_level: 0,
            first_layer: 0,
            min_lod: 0,
            swizzle: Channel::IDENTITY,
            tiling: 0,
            pitch: None,
            metadata: None,
        }
    }

    /// Reads a descriptor. One with no image type or no known format is null: it reads as zero and needs no binding.
    pub fn from_words(words: &[u32; 8]) -> Option<Self> {
        let get = |field: Field| field.get(words);
        let format = DataFormat::from_number(get(Self::FORMAT)).filter(|_| get(Self::IS_IMAGE) != 0)?;
        let ty = ImageType::ALL[get(Self::TYPE) as usize];
        let level = |field| if ty.is_multisampled() { 0 } else { get(field) };
        let metadata = u64::from(words[7]) << 16 | u64::from(get(Self::METADATA_LOW)) << 8;
        let (first_level, first_layer) = (level(Self::BASE_LEVEL), get(Self::BASE_ARRAY));
        let last_level = level(Self::LAST_LEVEL).max(first_level);
        let (width, pitch) = ((get(Self::WIDTH_HIGH) << 2 | get(Self::WIDTH_LOW)) + 1, get(Self::PITCH) + 1);
        let is_plain = matches!(ty, ImageType::D1 | ImageType::D2)
            && get(Self::TILING) | get(Self::MAX_MIP) | last_level | first_layer == 0;
        Some(Self {
            address: u64::from(get(Self::ADDRESS_HIGH)) << 40 | u64::from(words[0]) << 8,
            format,
            ty,
            width,
            height: if ty.axes() > 1 { get(Self::HEIGHT) + 1 } else { 1 },
            depth: if ty.is_layered() || ty == ImageType::D3 { get(Self::DEPTH).max(first_layer) } else { first_layer }
                + 1,
            levels: level(Self::MAX_MIP).max(last_level) + 1,
            samples: if ty.is_multisampled() { 1 << get(Self::LAST_LEVEL) } else { 1 },
            first_level,
            last_level,
            first_layer,
            min_lod: get(Self::MIN_LOD),
            swizzle: std::array::from_fn(|component| Channel::from_code(get(Self::SWIZZLE.nth(component)))),
            tiling: get(Self::TILING),
            pitch: (is_plain && pitch > width).then_some(pitch),
            metadata: (get(Self::COMPRESSED) != 0).then_some(metadata),
        })
    }

    /// Writes the descriptor. Numbers are cut to the widths of their fields.
    pub fn to_words(&self) -> [u32; 8] {
        let metadata = self.metadata.unwrap_or(0);
        let last = |count: u32| count.wrapping_sub(1);
        let level = |level| if self.ty.is_multisampled() { self.samples.trailing_zeros() } else { level };
        let mut words = [(self.address >> 8) as u32, 0, 0, 0, 0, 0, 0, (metadata >> 16) as u32];
        let fields = [
            (Self::ADDRESS_HIGH, (self.address >> 40) as u32),
            (Self::MIN_LOD, self.min_lod),
            (Self::FORMAT, self.format.number),
            (Self::WIDTH_LOW, last(self.width)),
            (Self::WIDTH_HIGH, last(self.width) >> 2),
            (Self::HEIGHT, last(self.height)),
            (Self::RESOURCE_LEVEL, 1),
            (Self::BASE_LEVEL, self.first_level),
            (Self::LAST_LEVEL, level(self.last_level)),
            (Self::TILING, self.tiling),
            (Self::TYPE, self.ty as u32),
            (Self::IS_IMAGE, 1),
            self.pitch.map_or((Self::DEPTH, last(self.depth)), |pitch| (Self::PITCH, last(pitch))),
            (Self::BASE_ARRAY, self.first_layer),
            (Self::MAX_MIP, level(last(self.levels))),
            (Self::COMPRESSED, self.metadata.is_some().into()),
            (Self::METADATA_LOW, (metadata >> 8) as u32),
        ];
        let swizzle = (0..4).map(|component| (Self::SWIZZLE.nth(component), self.swizzle[component] as u32));
        for (field, value) in fields.into_iter().chain(swizzle) {
            field.set(&mut words, value);
        }
        words
    }

    /// The number of layers in view.
    pub fn layers(&self) -> u32 {
        if self.ty.is_layered() { self.depth.saturating_sub(self.first_layer) } else { 1 }
    }

    /// The width, height and depth of a level, in texels.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let depth = if self.ty == ImageType::D3 { self.depth } else { 1 };
        [self.width, self.height, depth].map(|size| size.unbounded_shr(level).max(1))
    }

    /// The swizzle as it applies to the components of [`DataFormat::vulkan`]. A sampled view must have it.
    pub fn vulkan_swizzle(&self) -> [Channel; 4] {
        self.swizzle.map(|channel| channel.component().map_or(channel, |from| self.format.vulkan_order[from]))
    }
}
