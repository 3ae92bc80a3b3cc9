//! Turns a render target into a PNG file.

use anyhow::{Context, Result};
use shaderlift::rdna::descriptor::{Channel, DataFormat, Numeric, Packing};
use shaderlift_vulkan::scene::Image;
use shaderlift_vulkan::vk;

/// The first level of an image, with 8 bits for each component. Numbers from 0 to 1 span them, and integers stay.
pub fn png(image: &Image) -> Result<Vec<u8>> {
    let (vulkan, is_reversed) = match image.format {
        vk::Format::B8G8R8A8_UNORM | vk::Format::B8G8R8A8_SRGB => (vk::Format::R8G8B8A8_UNORM, true),
        vk::Format::D32_SFLOAT => (vk::Format::R32_SFLOAT, false),
        other => (other, false),
    };
    let format = DataFormat::from_vulkan(vulkan.as_raw() as u32).filter(|format| format.packing == Packing::Plain);
    let format = format.with_context(|| format!("a target of format {vulkan:?} cannot be written as PNG"))?;
    let order = if is_reversed { [Channel::Z, Channel::Y, Channel::X, Channel::W] } else { format.vulkan_order };

    let mut pixels = Vec::new();
    for texel in image.texels.chunks_exact(format.bytes as usize) {
        let bits = texel.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let mut pixel = [0, 0, 0, u8::MAX];
        for (component, channel) in order.into_iter().enumerate().take(format.components()) {
            let width = u32::from(format.widths[component]);
            let field = (bits >> format.offset(component)) as u32 & u32::MAX >> (32 - width);
            pixel[channel.component().unwrap_or(component)] = level(format.numeric, width, field).round() as u8;
        }
        pixels.extend(pixel);
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.extent[0], image.extent[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

fn level(numeric: Numeric, width: u32, field: u32) -> f64 {
    let (signed, largest) = (f64::from((field << (32 - width)) as i32 >> (32 - width)), u32::MAX >> (32 - width));
    match numeric {
        Numeric::Unorm | Numeric::Srgb => 255.0 * f64::from(field) / f64::from(largest),
        Numeric::Snorm => 255.0 * signed / f64::from(largest / 2),
        Numeric::Uint | Numeric::Uscaled => field.into(),
        Numeric::Sint | Numeric::Sscaled => signed,
        Numeric::Float if width == 32 => 255.0 * f64::from(f32::from_bits(field)),
        Numeric::Float => {
            // A short float's bits, moved to an `f32`'s places, are its value with an exponent that is 112 too low.
            let half = field << 15u32.saturating_sub(width);
            255.0 * f64::from(f32::from_bits((half & 0x8000) << 16 | (half & 0x7fff) << 13)) * 2f64.powi(112)
        }
    }
}
