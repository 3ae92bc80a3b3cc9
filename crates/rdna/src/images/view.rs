//! Chooses the view through which a host reaches an image, and states what the shader must know of it as a key.

use std::ops::Range;

use shaderlift_ir::{ImageShape, Texel};
use shaderlift_plan::{Binding, Flaw, Kind};

use crate::descriptor::{Channel, DataFormat, Field, ImageDescriptor, ImageType, Numeric, Packing};

/// What is done with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Filter,
    Compare,
    /// Texels of the first level are converted from or to their format.
    Convert,
    /// As `Convert`, for loads from any level.
    ConvertAnyLevel,
    /// As `Convert`, but texels are moved as bits.
    Raw,
    RawAnyLevel,
    /// Texels of one word are updated atomically.
    Update,
    /// Texels of two words are.
    UpdatePair,
}

/// What an instruction's address can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    OneLayer,
    Layers,
    Cubes,
}

/// Uses that differ in this need views of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub purpose: Purpose,
    pub reach: Reach,
}

impl Variant {
    pub const fn number(self) -> u32 {
        (self.purpose as u32) << 2 | self.reach as u32
    }

    fn from_number(number: u32) -> Option<Self> {
        use {Purpose::*, Reach::*};
        let purposes = [Filter, Compare, Convert, ConvertAnyLevel, Raw, RawAnyLevel, Update, UpdatePair];
        let reach = *[OneLayer, Layers, Cubes].get(number as usize & 3)?;
        Some(Self { purpose: *purposes.get(number as usize >> 2)?, reach })
    }

    const fn has_sampler(self) -> bool {
        matches!(self.purpose, Purpose::Filter | Purpose::Compare)
    }

    /// The shapes that its views can have.
    pub const fn shapes(self) -> &'static [ImageShape] {
        use ImageShape::*;
        let shapes: &[_] = match (self.reach, self.has_sampler()) {
            (Reach::OneLayer, true) => &[D2, D3],
            (Reach::Layers, true) => &[D2Array, D3],
            (Reach::Cubes, true) => &[Cube, CubeArray, D2Array, D3],
            (Reach::OneLayer, false) => &[D2, D3, D2Multisampled],
            (_, false) => &[D2Array, D3, D2MultisampledArray],
        };
        if matches!(self.purpose, Purpose::Compare) { shapes.split_at(shapes.len() - 1).0 } else { shapes }
    }

    /// The texels that its views can have.
    pub const fn texels(self) -> &'static [Texel] {
        match self.purpose {
            Purpose::Filter | Purpose::Convert | Purpose::ConvertAnyLevel => {
                &[Texel::Float, Texel::Unsigned, Texel::Signed]
            }
            Purpose::Compare => &[Texel::Float],
            Purpose::Raw | Purpose::RawAnyLevel | Purpose::Update => &[Texel::Unsigned],
            Purpose::UpdatePair => &[Texel::Wide],
        }
    }

    /// The `VkFormat` of its views, if all have the same.
    pub const fn fixed_format(self) -> Option<u32> {
        match self.purpose {
            Purpose::Update => Some(vulkan::R32_UINT),
            Purpose::UpdatePair => Some(vulkan::R64_UINT),
            _ => None,
        }
    }
}

/// The fields of an image's key.
pub mod key {
    use super::*;

    /// The [`shape_number`], or zero if there is no view.
    pub const SHAPE: Field = Field::new(0, 0, 3);
    pub const TEXEL: Field = Field::new(0, 3, 2);
    /// The image says which colour each sample of another has. Hosts keep every sample, so each has its own.
    pub const IS_SAMPLE_MAP: Field = Field::new(0, 5, 1);
    /// The first of four [`Channel`]s, where the view does not apply them.
    pub const SWIZZLE: Field = Field::new(0, 8, 3);
    /// The `VkFormat` of a storage view.
    pub const FORMAT: Field = Field::new(0, 20, 12);
    /// For the first of four integer components that are stored or raw, the number of bits by which it is short of 32.
    pub const SPARE_BITS: Field = Field::new(1, 0, 5);

    pub const fn shape_number(shape: ImageShape) -> u32 {
        shape as u32 + 1
    }
}

/// The image view that a host makes for a binding or for a name in the heap.
///
/// An image with one axis is a 2D image with one row. The formats of two views of one image may differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageView {
    /// The guest's image.
    pub image: ImageDescriptor,
    /// The shape of the view.
    pub shape: ImageShape,
    /// Its `VkFormat`. If that is zero, the host converts the image to any format with the same values.
    pub format: u32,
    /// Its `VkComponentMapping`.
    pub swizzle: [Channel; 4],
    /// Its levels.
    pub levels: Range<u32>,
    /// Its layers.
    pub layers: Range<u32>,
    /// What the shader sees of its components.
    pub texel: Texel,
    /// It is compared with references, so the host's image must be a depth image, and `format` is a depth format.
    pub is_compared: bool,
}

/// The `VkFormat`s that differ from a [`DataFormat`]'s own.
mod vulkan {
    pub const R32_UINT: u32 = 98;
    pub const R64_UINT: u32 = 110;
    pub const D16_UNORM: u32 = 124;
    pub const X8_D24_UNORM: u32 = 125;
    pub const D32_SFLOAT: u32 = 126;
}

impl ImageView {
    /// The view for a binding of an image. With none, the module does not use the binding, and reads zeros.
    pub fn of(binding: &Binding) -> Option<Self> {
        let variant = Variant::from_number(binding.variant).filter(|_| binding.kind != Kind::Sampler)?;
        let image = ImageDescriptor::from_words(&binding.descriptor)?;
        Self::new(image, variant, binding.kind == Kind::StorageImage)
    }

    /// Its `VkImageViewType`.
    pub const fn vulkan_type(&self) -> u32 {
        match self.shape {
            ImageShape::D2 | ImageShape::D2Multisampled => 1,
            ImageShape::D3 => 2,
            ImageShape::Cube => 3,
            ImageShape::D2Array | ImageShape::D2MultisampledArray => 5,
            ImageShape::CubeArray => 6,
        }
    }

    fn new(image: ImageDescriptor, variant: Variant, is_storage: bool) -> Option<Self> {
        let (own, layers) = (image.format, image.layers());
        let has_cubes = image.ty == ImageType::Cube && layers >= 6 && image.width == image.height;
        let (shape, layers) = match (image.ty.is_multisampled(), variant.reach) {
            _ if image.ty == ImageType::D3 => (ImageShape::D3, 1),
            (true, Reach::OneLayer) => (ImageShape::D2Multisampled, 1),
            (true, _) => (ImageShape::D2MultisampledArray, layers),
            (false, Reach::OneLayer) => (ImageShape::D2, 1),
            (false, Reach::Cubes) if has_cubes && layers < 12 => (ImageShape::Cube, 6),
            (false, Reach::Cubes) if has_cubes => (ImageShape::CubeArray, layers / 6 * 6),
            (false, _) => (ImageShape::D2Array, layers),
        };
        let own_texel = match own.numeric {
            Numeric::Uint => Texel::Unsigned,
            Numeric::Sint => Texel::Signed,
            _ => Texel::Float,
        };
        let (texel, format) = match (variant.purpose, own.widths[0]) {
            (Purpose::Raw | Purpose::RawAnyLevel, _) => (Texel::Unsigned, raw_format(own)?.vulkan),
            // The guest leaves an atomic operation on texels of another size undefined.
            (Purpose::Update, _) => (Texel::Unsigned, variant.fixed_format().filter(|_| own.bytes == 4)?),
            (Purpose::UpdatePair, _) => (Texel::Wide, variant.fixed_format().filter(|_| own.bytes == 8)?),
            (Purpose::Compare, 16) if own.numeric == Numeric::Unorm && own.bytes == 2 => (own_texel, vulkan::D16_UNORM),
            (Purpose::Compare, 24) => (own_texel, vulkan::X8_D24_UNORM),
            (Purpose::Compare, _) => (own_texel, vulkan::D32_SFLOAT),
            _ if is_storage && own.numeric == Numeric::Srgb => (own_texel, linear_format(own)?.vulkan),
            _ => (own_texel, own.vulkan),
        };
        let is_possible = variant.shapes().contains(&shape) && variant.texels().contains(&texel);
        let first_layer = if shape == ImageShape::D3 { 0 } else { image.first_layer };
        let has_levels = !is_storage && !matches!(variant.purpose, Purpose::Convert | Purpose::Raw);
        (is_possible && own.packing != Packing::SampleMap).then(|| Self {
            image,
            shape,
            format,
            swizzle: if variant.purpose == Purpose::Filter { image.vulkan_swizzle() } else { Channel::IDENTITY },
            levels: image.first_level..if has_levels { image.last_level } else { image.first_level } + 1,
            layers: first_layer..first_layer + layers,
            texel,
            is_compared: variant.purpose == Purpose::Compare,
        })
    }
}

/// The unsigned format whose texels have the size of a format's elements.
fn raw_format(format: &DataFormat) -> Option<&'static DataFormat> {
    DataFormat::from_number(*[5, 11, 20, 62, 75].get(format.bytes.trailing_zeros() as usize)?)
        .filter(|raw| raw.bytes == format.bytes)
}

/// Storage images have no sRGB formats, and the guest's stores do not apply the curve.
fn linear_format(format: &DataFormat) -> Option<&'static DataFormat> {
    let is_alike = |other: &&DataFormat| (other.widths, other.packing) == (format.widths, format.packing);
    DataFormat::all().filter(is_alike).find(|other| other.numeric == Numeric::Unorm)
}

/// The key of an image's binding.
pub fn image_key(binding: &Binding) -> Result<u64, Flaw> {
    let words = &binding.descriptor;
    let (Some(image), Some(variant)) = (ImageDescriptor::from_words(words), Variant::from_number(binding.variant))
    else {
        return match (words[3], ImageDescriptor::IS_IMAGE.get(words), ImageDescriptor::FORMAT.get(words)) {
            (0, ..) | (_, 1, 0) => Ok(0),
            (_, 0, _) => Err(Flaw { word: 3, reason: "its type is not an image's" }),
            _ => Err(Flaw { word: 1, reason: "its format is not known" }),
        };
    };
    let (mut fields, is_storage) = ([0; 2], binding.kind == Kind::StorageImage);
    let converts = matches!(variant.purpose, Purpose::Convert | Purpose::ConvertAnyLevel);
    match ImageView::new(image, variant, is_storage) {
        Some(view) => {
            key::SHAPE.set(&mut fields, key::shape_number(view.shape));
            key::TEXEL.set(&mut fields, view.texel as u32);
            key::FORMAT.set(&mut fields, if is_storage { view.format } else { 0 });
        }
        None if converts && image.format.packing == Packing::SampleMap => {
            key::IS_SAMPLE_MAP.set(&mut fields, 1);
            key::TEXEL.set(&mut fields, Texel::Unsigned as u32);
        }
        None => return Ok(0),
    }
    let (swizzle, widths) = match (variant.purpose, raw_format(image.format)) {
        (Purpose::Raw | Purpose::RawAnyLevel, Some(raw)) => {
            let channel = |word: usize| if raw.widths[word] == 0 { Channel::Zero } else { Channel::IDENTITY[word] };
            ([0, 1, 2, 3].map(channel), raw.widths)
        }
        _ if !converts => ([Channel::Zero; 4], [0; 4]),
        _ if is_storage && image.format.numeric.is_integer() => (shader_swizzle(&image), image.format.widths),
        _ => (shader_swizzle(&image), [0; 4]),
    };
    for (component, (channel, width)) in swizzle.into_iter().zip(widths).enumerate() {
        key::SWIZZLE.nth(component).set(&mut fields, channel as u32);
        key::SPARE_BITS.nth(component).set(&mut fields, 32 - u32::from(width));
    }
    Ok(u64::from(fields[0]) | u64::from(fields[1]) << 32)
}

/// The swizzle of an image, with constants for the components that its format lacks.
fn shader_swizzle(image: &ImageDescriptor) -> [Channel; 4] {
    let swizzle = image.swizzle.map(|channel| match channel.component() {
        Some(3) if image.format.widths[3] == 0 => Channel::One,
        Some(component) if image.format.widths[component] == 0 => Channel::Zero,
        _ => channel,
    });
    ImageDescriptor { swizzle, ..*image }.vulkan_swizzle()
}
