//! The sizes of Vulkan's formats.

use ash::vk::{self, Format};

/// The unit in which a format is stored: one texel, or a square of compressed ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its size.
    pub bytes: u32,
    /// The number of texels along each side.
    pub side: u32,
}

/// The last format in each run of one size, in the order of their numbers.
const RUNS: [(Format, u32); 27] = [
    (Format::R4G4_UNORM_PACK8, 1),
    (Format::A1R5G5B5_UNORM_PACK16, 2),
    (Format::R8_SRGB, 1),
    (Format::R8G8_SRGB, 2),
    (Format::B8G8R8_SRGB, 3),
    (Format::A2B10G10R10_SINT_PACK32, 4),
    (Format::R16_SFLOAT, 2),
    (Format::R16G16_SFLOAT, 4),
    (Format::R16G16B16_SFLOAT, 6),
    (Format::R16G16B16A16_SFLOAT, 8),
    (Format::R32_SFLOAT, 4),
    (Format::R32G32_SFLOAT, 8),
    (Format::R32G32B32_SFLOAT, 12),
    (Format::R32G32B32A32_SFLOAT, 16),
    (Format::R64_SFLOAT, 8),
    (Format::R64G64_SFLOAT, 16),
    (Format::R64G64B64_SFLOAT, 24),
    (Format::R64G64B64A64_SFLOAT, 32),
    (Format::E5B9G9R9_UFLOAT_PACK32, 4),
    (Format::D16_UNORM, 2),
    (Format::D32_SFLOAT, 4),
    (Format::S8_UINT, 1),
    (Format::D32_SFLOAT_S8_UINT, 0),
    (Format::BC1_RGBA_SRGB_BLOCK, 8),
    (Format::BC3_SRGB_BLOCK, 16),
    (Format::BC4_SNORM_BLOCK, 8),
    (Format::BC7_SRGB_BLOCK, 16),
];

impl Block {
    /// The block of a format of Vulkan 1.0, unless it has both depth and stencil, or is ETC or ASTC.
    pub fn of(format: Format) -> Option<Self> {
        let &(_, bytes) = RUNS.iter().find(|&&(last, _)| format <= last)?;
        let side = if format >= Format::BC1_RGB_UNORM_BLOCK { 4 } else { 1 };
        (format > Format::UNDEFINED && bytes != 0).then_some(Self { bytes, side })
    }
}

/// The one aspect of a format that has a [`Block`].
pub fn aspect(format: Format) -> vk::ImageAspectFlags {
    match format {
        Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
        Format::S8_UINT => vk::ImageAspectFlags::STENCIL,
        _ => vk::ImageAspectFlags::COLOR,
    }
}
