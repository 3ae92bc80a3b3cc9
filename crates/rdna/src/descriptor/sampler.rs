//! The sampler descriptor, S#.

use super::Field;

/// What a coordinate outside the image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image repeats.
    #[default]
    Repeat,
    /// Every other repeat is mirrored.
    Mirror,
    /// The nearest texel.
    Edge,
    /// Mirrored about zero, then as `Edge`.
    MirrorEdge,
    /// The coordinate stops at the edge, where a filter takes half of the border.
    HalfBorder,
    /// Mirrored about zero, then as `HalfBorder`.
    MirrorHalfBorder,
    /// The border colour.
    Border,
    /// Mirrored about zero, then as `Border`.
    MirrorBorder,
}

impl Wrap {
    const ALL: [Self; 8] = {
        use Wrap::*;
        [Repeat, Mirror, Edge, MirrorEdge, HalfBorder, MirrorHalfBorder, Border, MirrorBorder]
    };

    /// The nearest `VkSamplerAddressMode`. Vulkan has no half borders and no mirrored border.
    pub const fn vulkan(self) -> u32 {
        [0, 1, 2, 4, 2, 4, 3, 4][self as usize]
    }
}

/// How the texels of one level are combined. The discriminants are those of `VkFilter`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// How levels are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum MipFilter {
    /// Only the first level in view is used.
    #[default]
    None,
    Nearest,
    Linear,
}

/// What a filter makes of its texels. The discriminants are those of `VkSamplerReductionMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Reduction {
    #[default]
    Average,
    Min,
    Max,
}

/// The colour outside the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Border {
    #[default]
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
    /// The entry with this number in the guest's table of border colours.
    Table(u32),
}

/// How an image is filtered. Every four words are a valid sampler, and the default is the one of four zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SamplerDescriptor {
    /// What happens outside the image, along each axis.
    pub wrap: [Wrap; 3],
    /// The filter where a texel is larger than a pixel.
    pub magnify: Filter,
    /// The filter where it is smaller.
    pub minify: Filter,
    /// The filter between levels.
    pub mip: MipFilter,
    /// The logarithm of the greatest anisotropy, from 0 to 4.
    pub anisotropy_log2: u32,
    /// What a filter makes of its texels.
    pub reduction: Reduction,
    /// The `VkCompareOp` of instructions that compare. Other instructions ignore it.
    pub compare: u32,
    /// The least level of detail, in 256ths.
    pub min_lod: u32,
    /// The greatest level of detail, in 256ths.
    pub max_lod: u32,
    /// What is added to the level of detail, in 256ths.
    pub lod_bias: i32,
    /// The colour outside the image.
    pub border: Border,
    /// Coordinates count texels. The module scales them, so the host's sampler is always a normalised one.
    pub unnormalized: bool,
    /// Coordinates are rounded down, not to the nearest fraction of a texel. The module does that for layers.
    pub truncates: bool,
    /// A filter does not reach across the edges of a cube's faces.
    pub separate_faces: bool,
}

impl SamplerDescriptor {
    const WRAP: Field = Field::new(0, 0, 3);
    const ANISOTROPY: Field = Field::new(0, 9, 3);
    const COMPARE: Field = Field::new(0, 12, 3);
    pub(crate) const UNNORMALIZED: Field = Field::new(0, 15, 1);
    pub(crate) const TRUNCATES: Field = Field::new(0, 27, 1);
    const SEPARATE_FACES: Field = Field::new(0, 28, 1);
    const REDUCTION: Field = Field::new(0, 29, 2);
    const MIN_LOD: Field = Field::new(1, 0, 12);
    const MAX_LOD: Field = Field::new(1, 12, 12);
    const LOD_BIAS: Field = Field::new(2, 0, 14);
    const MAGNIFY: Field = Field::new(2, 20, 1);
    const MAGNIFY_ANISOTROPIC: Field = Field::new(2, 21, 1);
    const MINIFY: Field = Field::new(2, 22, 1);
    const MINIFY_ANISOTROPIC: Field = Field::new(2, 23, 1);
    const MIP: Field = Field::new(2, 26, 2);
    const BORDER_ENTRY: Field = Field::new(3, 0, 12);
    const BORDER: Field = Field::new(3, 30, 2);

    /// Reads a descriptor.
    pub fn from_words(words: &[u32; 4]) -> Self {
        let get = |field: Field| field.get(words);
        let index = |field: Field| field.get(words) as usize;
        let filter = |field| [Filter::Nearest, Filter::Linear][index(field)];
        let is_anisotropic = get(Self::MAGNIFY_ANISOTROPIC) | get(Self::MINIFY_ANISOTROPIC) != 0;
        let entry = Border::Table(get(Self::BORDER_ENTRY));
        Self {
            wrap: std::array::from_fn(|axis| Wrap::ALL[index(Self::WRAP.nth(axis))]),
            magnify: filter(Self::MAGNIFY),
            minify: filter(Self::MINIFY),
            mip: [MipFilter::None, MipFilter::Nearest, MipFilter::Linear, MipFilter::Nearest][index(Self::MIP)],
            anisotropy_log2: if is_anisotropic { get(Self::ANISOTROPY).min(4) } else { 0 },
            reduction: [Reduction::Average, Reduction::Min, Reduction::Max, Reduction::Average][index(Self::REDUCTION)],
            compare: get(Self::COMPARE),
            min_lod: get(Self::MIN_LOD),
            max_lod: get(Self::MAX_LOD),
            lod_bias: (get(Self::LOD_BIAS) as i32) << 18 >> 18,
            border: [Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite, entry][index(Self::BORDER)],
            unnormalized: get(Self::UNNORMALIZED) != 0,
            truncates: get(Self::TRUNCATES) != 0,
            separate_faces: get(Self::SEPARATE_FACES) != 0,
        }
    }

    /// Writes the descriptor. Numbers are cut to the widths of their fields.
    pub fn to_words(&self) -> [u32; 4] {
        let (border, entry) = match self.border {
            Border::TransparentBlack => (0, 0),
            Border::OpaqueBlack => (1, 0),
            Border::OpaqueWhite => (2, 0),
            Border::Table(entry) => (3, entry),
        };
        let fields = [
            (Self::ANISOTROPY, self.anisotropy_log2),
            (Self::COMPARE, self.compare),
            (Self::UNNORMALIZED, self.unnormalized.into()),
            (Self::TRUNCATES, self.truncates.into()),
            (Self::SEPARATE_FACES, self.separate_faces.into()),
            (Self::REDUCTION, self.reduction as u32),
            (Self::MIN_LOD, self.min_lod),
            (Self::MAX_LOD, self.max_lod),
            (Self::LOD_BIAS, self.lod_bias as u32),
            (Self::MAGNIFY, self.magnify as u32),
            (Self::MAGNIFY_ANISOTROPIC, (self.anisotropy_log2 > 0).into()),
            (Self::MINIFY, self.minify as u32),
            (Self::MINIFY_ANISOTROPIC, (self.anisotropy_log2 > 0).into()),
            (Self::MIP, self.mip as u32),
            (Self::BORDER_ENTRY, entry),
            (Self::BORDER, border),
        ];
        let mut words = [0; 4];
        for (field, value) in
            fields.into_iter().chain((0..3).map(|axis| (Self::WRAP.nth(axis), self.wrap[axis] as u32)))
        {
            field.set(&mut words, value);
        }
        words
    }
}
