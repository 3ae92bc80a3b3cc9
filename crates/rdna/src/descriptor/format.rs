//! The formats of gfx10, whose numbers serve buffers and images alike.

/// What the bits of a component stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// A fraction from 0 to 1.
    Unorm,
    /// A fraction from −1 to 1.
    Snorm,
    /// An unsigned integer, which shaders see as a float.
    Uscaled,
    /// A signed integer, which shaders see as a float.
    Sscaled,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float. One of fewer than 16 bits has no sign.
    Float,
    /// As `Unorm`, with the sRGB curve on all components but the fourth.
    Srgb,
}

impl Numeric {
    /// Whether shaders see integers.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::Uint | Self::Sint)
    }
}

/// How texels lie in an element of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// One texel, with its components side by side.
    Plain,
    /// One texel, whose fourth field is an exponent for the other three.
    SharedExponent,
    /// Two texels of a row, which share two components.
    Pair,
    /// A compressed block of four by four texels.
    Block,
    /// Which stored colour each sample of a multisampled image has.
    SampleMap,
}

/// Where a component that the shader sees comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Channel {
    Zero = 0,
    One = 1,
    X = 4,
    Y = 5,
    Z = 6,
    W = 7,
}

impl Channel {
    /// Each component from its own place.
    pub const IDENTITY: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];

    /// Reads a `DST_SEL` field. The two reserved codes give zero.
    pub const fn from_code(code: u32) -> Self {
        [Self::Zero, Self::One, Self::Zero, Self::Zero, Self::X, Self::Y, Self::Z, Self::W][code as usize & 7]
    }

    /// The number of the component in memory, unless it is a constant.
    pub const fn component(self) -> Option<usize> {
        (self as usize).checked_sub(Self::X as usize)
    }

    /// Its `VkComponentSwizzle`.
    pub const fn vulkan(self) -> u32 {
        if self.component().is_some() { self as u32 - 1 } else { self as u32 + 1 }
    }
}

/// One row of the format table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataFormat {
    /// The number that descriptors hold.
    pub number: u32,
    /// The bits of each component, from the lowest of the element up; zero where there is none. A compressed format
    /// gives the precision that it decodes to.
    pub widths: [u8; 4],
    /// What the bits stand for.
    pub numeric: Numeric,
    /// How texels lie in an element.
    pub packing: Packing,
    /// The size of an element.
    pub bytes: u32,
    /// The `VkFormat` with the same bits, or zero if there is none.
    pub vulkan: u32,
    /// The component of that format which holds each of this one's.
    pub vulkan_order: [Channel; 4],
}

impl DataFormat {
    /// The format with this number. Zero, the video formats and the numbers with no meaning give none.
    #[inline]
    pub fn from_number(number: u32) -> Option<&'static Self> {
        FORMATS.get(number as usize)?.as_ref()
    }

    /// The first format with the bits of this `VkFormat`.
    pub fn from_vulkan(vulkan: u32) -> Option<&'static Self> {
        Self::all().find(|format| format.vulkan == vulkan && vulkan != 0)
    }

    /// Every format, in order of their numbers.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        FORMATS.iter().flatten()
    }

    /// The number of components.
    pub fn components(&self) -> usize {
        self.widths.iter().take_while(|&&width| width != 0).count()
    }

    /// The lowest bit of a component in its element.
    pub fn offset(&self, component: usize) -> u32 {
        self.widths[..component].iter().map(|&width| u32::from(width)).sum()
    }

    /// The width and height of an element, in texels.
    pub const fn block(&self) -> [u32; 2] {
        match self.packing {
            Packing::Block => [4, 4],
            Packing::Pair => [2, 1],
            _ => [1, 1],
        }
    }
}

/// Formats with consecutive numbers that differ only in what their bits stand for.
#[derive(Clone, Copy)]
struct Family {
    first: DataFormat,
    numerics: &'static [Numeric],
    vulkan: &'static [u32],
}

const fn plain(number: u32, widths: [u8; 4], numerics: &'static [Numeric], vulkan: &'static [u32]) -> Family {
    let bytes = (widths[0] as u32 + widths[1] as u32 + widths[2] as u32 + widths[3] as u32) / 8;
    let (numeric, packing, vulkan_order) = (numerics[0], Packing::Plain, Channel::IDENTITY);
    Family { first: DataFormat { number, widths, numeric, packing, bytes, vulkan: 0, vulkan_order }, numerics, vulkan }
}

impl Family {
    const fn packed(mut self, packing: Packing, bytes: u32) -> Self {
        (self.first.packing, self.first.bytes) = (packing, bytes);
        self
    }

    const fn ordered(mut self, order: [Channel; 4]) -> Self {
        self.first.vulkan_order = order;
        self
    }
}

const FAMILIES: &[Family] = {
    use {Channel::*, Numeric::*, Packing::*};
    const SIX: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
    const SEVEN: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
    const THREE: &[Numeric] = &[Uint, Sint, Float];
    &[
        plain(1, [8, 0, 0, 0], SIX, &[9, 10, 11, 12, 13, 14]),
        plain(7, [16, 0, 0, 0], SEVEN, &[70, 71, 72, 73, 74, 75, 76]),
        plain(14, [8, 8, 0, 0], SIX, &[16, 17, 18, 19, 20, 21]),
        plain(20, [32, 0, 0, 0], THREE, &[98, 99, 100]),
        plain(23, [16, 16, 0, 0], SEVEN, &[77, 78, 79, 80, 81, 82, 83]),
        plain(30, [11, 11, 10, 0], SEVEN, &[0, 0, 0, 0, 0, 0, 122]),
        plain(37, [10, 11, 11, 0], SEVEN, &[]),
        plain(44, [2, 10, 10, 10], SIX, &[]),
        plain(50, [10, 10, 10, 2], SIX, &[64, 65, 66, 67, 68, 69]),
        plain(56, [8, 8, 8, 8], SIX, &[37, 38, 39, 40, 41, 42]),
        plain(62, [32, 32, 0, 0], THREE, &[101, 102, 103]),
        plain(65, [16, 16, 16, 16], SEVEN, &[91, 92, 93, 94, 95, 96, 97]),
        plain(72, [32, 32, 32, 0], THREE, &[104, 105, 106]),
        plain(75, [32, 32, 32, 32], THREE, &[107, 108, 109]),
        // Buffers have seven bits for the number, so the rest are for images.
        plain(128, [8, 0, 0, 0], &[Srgb], &[15]),
        plain(129, [8, 8, 0, 0], &[Srgb], &[22]),
        plain(130, [8, 8, 8, 8], &[Srgb], &[43]),
        plain(132, [9, 9, 9, 0], &[Float], &[123]).packed(SharedExponent, 4),
        plain(133, [5, 6, 5, 0], &[Unorm], &[4]).ordered([Z, Y, X, W]),
        plain(134, [5, 5, 5, 1], &[Unorm], &[8]).ordered([Z, Y, X, W]),
        plain(135, [1, 5, 5, 5], &[Unorm], &[6]).ordered([W, Z, Y, X]),
        plain(136, [4, 4, 4, 4], &[Unorm], &[3]).ordered([W, X, Y, Z]),
        plain(137, [4, 4, 0, 0], &[Unorm], &[1]).ordered([Y, X, Z, W]),
        // Depth that comparisons clamp to the range from 0 to 1, then depth beside stencil.
        plain(140, [32, 0, 0, 0], &[Float], &[100]),
        plain(141, [24, 8, 0, 0], &[Unorm, Uint], &[125]),
        plain(143, [8, 24, 0, 0], &[Unorm, Uint], &[]),
        plain(145, [32, 8, 0, 0], &[Uint, Float], &[]).packed(Plain, 8),
        plain(147, [8, 8, 8, 0], &[Unorm, Snorm, Uint, Srgb], &[]).packed(Pair, 4),
        plain(151, [8, 8, 8, 0], &[Unorm, Snorm, Uint, Srgb], &[]).packed(Pair, 4),
        plain(156, [8, 0, 0, 0], &[Uint; 6], &[13; 6]).packed(SampleMap, 1),
        plain(162, [16, 0, 0, 0], &[Uint; 2], &[74; 2]).packed(SampleMap, 2),
        plain(164, [32, 0, 0, 0], &[Uint; 3], &[98; 3]).packed(SampleMap, 4),
        plain(167, [32, 32, 0, 0], &[Uint; 2], &[101; 2]).packed(SampleMap, 8),
        plain(169, [8, 8, 8, 8], &[Unorm, Srgb], &[133, 134]).packed(Block, 8),
        plain(171, [8, 8, 8, 8], &[Unorm, Srgb, Unorm, Srgb], &[135, 136, 137, 138]).packed(Block, 16),
        plain(175, [8, 0, 0, 0], &[Unorm, Snorm], &[139, 140]).packed(Block, 8),
        plain(177, [8, 8, 0, 0], &[Unorm, Snorm], &[141, 142]).packed(Block, 16),
        plain(179, [16, 16, 16, 0], &[Float, Float], &[143, 144]).packed(Block, 16),
        plain(181, [8, 8, 8, 8], &[Unorm, Srgb], &[145, 146]).packed(Block, 16),
    ]
};

static FORMATS: [Option<DataFormat>; 183] = {
    let mut formats = [None; 183];
    let mut row = 0;
    while row < FAMILIES.len() {
        let Family { first, numerics, vulkan } = FAMILIES[row];
        let mut step = 0;
        while step < numerics.len() {
            let (number, vulkan) = (first.number + step as u32, if step < vulkan.len() { vulkan[step] } else { 0 });
            formats[number as usize] = Some(DataFormat { number, numeric: numerics[step], vulkan, ..first });
            step += 1;
        }
        row += 1;
    }
    formats
};
