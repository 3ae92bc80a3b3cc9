//! Where the texels of an untiled image are.

use super::ImageDescriptor;

/// Rows start at multiples of this many bytes.
const ROW_ALIGNMENT: u64 = 256;

/// The layout of an untiled image. Each layer, or each slice of a volume, holds all its levels, smallest first.
///
/// The hardware has no untiled multisampled images. Here the samples of a texel lie side by side.
#[derive(Clone, Copy, Debug)]
pub struct LinearLayout {
    image: ImageDescriptor,
}

/// One level of an untiled image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearLevel {
    /// The distance from the image's address to the level's part of the first layer.
    pub offset: u64,
    /// The distance from one row of elements to the next.
    pub row_pitch: u64,
    /// The distance from one layer or slice to the next.
    pub slice_pitch: u64,
    /// The bytes of a row that hold texels.
    pub row_bytes: u64,
    /// The number of rows of elements that hold texels.
    pub rows: u32,
    /// The number of layers or slices that hold texels.
    pub slices: u32,
}

impl LinearLevel {
    /// The bytes of each row, counted from the image's address, in the order in which a packed copy has them.
    pub fn row_ranges(self) -> impl Iterator<Item = std::ops::Range<u64>> {
        let slices = (0..self.slices.into()).map(move |slice: u64| self.offset + slice * self.slice_pitch);
        let starts =
            slices.flat_map(move |first| (0..self.rows.into()).map(move |row: u64| first + row * self.row_pitch));
        starts.map(move |start| start..start + self.row_bytes)
    }
}

impl ImageDescriptor {
    /// Where the texels are, unless the image is tiled or compressed with metadata.
    pub fn linear_layout(&self) -> Option<LinearLayout> {
        (self.tiling == 0 && self.metadata.is_none()).then_some(LinearLayout { image: *self })
    }
}

impl LinearLayout {
    /// The size of the whole image.
    pub fn bytes(&self) -> u64 {
        self.bytes_from(0) * u64::from(self.image.depth)
    }

    /// Where a level is.
    pub fn level(&self, level: u32) -> LinearLevel {
        let image = &self.image;
        let ([width, height, depth], [block_width, block_height]) = (image.extent(level), image.format.block());
        LinearLevel {
            offset: self.bytes_from(level + 1),
            row_pitch: self.room(level).0,
            slice_pitch: self.bytes_from(0),
            row_bytes: u64::from(width.div_ceil(block_width)) * self.element_bytes(),
            rows: height.div_ceil(block_height),
            slices: if image.ty.axes() == 3 { depth } else { image.depth },
        }
    }

    fn element_bytes(&self) -> u64 {
        u64::from(self.image.format.bytes) * u64::from(self.image.samples)
    }

    /// The pitch and the number of rows that a level takes. Unlike its extent, they are rounded up at each halving.
    fn room(&self, level: u32) -> (u64, u64) {
        let [block_width, block_height] = self.image.format.block();
        let elements = |size: u32, block| u64::from(size.div_ceil(block)).div_ceil(1 << level.min(32));
        let row = elements(self.image.pitch.unwrap_or(self.image.width), block_width) * self.element_bytes();
        (row.next_multiple_of(ROW_ALIGNMENT), elements(self.image.height, block_height))
    }

    /// What a level and all smaller ones take of a layer.
    fn bytes_from(&self, level: u32) -> u64 {
        (level..self.image.levels).map(|level| self.room(level)).map(|(pitch, rows)| pitch * rows).sum()
    }
}
