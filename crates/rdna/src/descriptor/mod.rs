//! The descriptors through which shaders reach buffers, images and samplers.

pub(crate) mod buffer;
mod field;
mod format;
mod image;
mod linear;
mod sampler;

pub use buffer::{Bounds, BufferDescriptor};
pub(crate) use field::Field;
pub use format::{Channel, DataFormat, Numeric, Packing};
pub use image::{ImageDescriptor, ImageType};
pub use linear::{LinearLayout, LinearLevel};
pub use sampler::{Border, Filter, MipFilter, Reduction, SamplerDescriptor, Wrap};
