//! Vulkan cannot copy between a buffer and a multisampled image, so dispatches before and after a scene do that.

use ash::vk::{self, DescriptorType, Format};
use shaderlift_ir::{
    self as ir, Access, Base, Builder, Extent, FunctionId, ImageOperand, ImageRead, ImageShape, ImageUsage, Input,
    Memory, Texel, Type, Value,
};
use shaderlift_spirv::Writer;
use shaderlift_target::Profile;

use crate::check::refuse;
use crate::format::aspect;
use crate::scene::{Binding, Descriptor, Image, Shader, Span, Step, View, Work};
use crate::{Block, Error, Scene};

/// In its buffer, each sample takes four words whatever its size.
const SLOT_BYTES: usize = 16;

/// A scene with the copies added.
pub struct Extended {
    pub scene: Scene,
    /// Each multisampled colour image, with the size of a sample and its buffer.
    copies: Vec<(usize, usize, Span)>,
}

impl Extended {
    /// None if the scene needs no copy.
    pub fn new(original: &Scene, profile: &Profile) -> Result<Option<Self>, Error> {
        let multisampled = || original.images.iter().enumerate().filter(|(_, image)| image.samples > 1);
        if multisampled().next().is_none() {
            return Ok(None);
        }
        let (mut scene, mut copies) = (original.clone(), Vec::new());
        for (position, image) in multisampled() {
            let is_zero = image.texels.iter().all(|&byte| byte == 0);
            let (bytes, format) = match Block::of(image.format).map(|block| block.bytes as usize) {
                Some(bytes) if aspect(image.format) == vk::ImageAspectFlags::COLOR => (bytes, raw_format(bytes)),
                _ if is_zero => continue,
                _ => return refuse("a multisampled depth or stencil image must start as zeros"),
            };
            let mut slots = vec![0; image.level_offset(1) / bytes * SLOT_BYTES];
            for (slot, sample) in slots.chunks_mut(SLOT_BYTES).zip(image.texels.chunks_exact(bytes)) {
                slot[..bytes].copy_from_slice(sample);
            }
            let span = scene.add_buffer(slots);
            let view = View { format, ..image.view(position, vk::ImageViewType::TYPE_2D_ARRAY) };
            if !is_zero {
                scene.steps.insert(0, copy(image, &view, &span, ImageUsage::Storage, profile)?);
            }
            scene.steps.push(copy(image, &view, &span, ImageUsage::Sampled, profile)?);
            copies.push((position, bytes, span));
        }
        Ok(Some(Self { scene, copies }))
    }

    /// Hands the results of a run back.
    pub fn finish(mut self, original: &mut Scene) {
        for (position, bytes, span) in self.copies {
            let slots = self.scene.buffers[span.buffer].bytes.chunks(SLOT_BYTES);
            self.scene.images[position].texels = slots.flat_map(|slot| &slot[..bytes]).copied().collect();
        }
        self.scene.buffers.truncate(original.buffers.len());
        (original.buffers, original.images) = (self.scene.buffers, self.scene.images);
    }
}

fn raw_format(bytes: usize) -> Format {
    match bytes {
        1 => Format::R8_UINT,
        2 => Format::R16_UINT,
        4 => Format::R32_UINT,
        8 => Format::R32G32_UINT,
        _ => Format::R32G32B32A32_UINT,
    }
}

/// A dispatch with a group for each texel and a lane for each sample. It fills a storage view, or reads a sampled one.
fn copy(image: &Image, view: &View, span: &Span, usage: ImageUsage, profile: &Profile) -> Result<Step, Error> {
    let ([width, height, _], fills) = (image.extent, usage == ImageUsage::Storage);
    let mut b = Builder::default();
    b.start();
    let header = b.header_mut();
    (header.wave_size, header.group_size[0]) = (profile.subgroup_size, Extent::Fixed(image.samples));
    let buffer = header.add_memory(Memory::Buffer(ir::Buffer {
        binding: 0,
        base: Base::None,
        least_bytes: 0,
        read_only: fills,
    }));
    b.begin_function(FunctionId::ENTRY, Type::VOID);
    let [x, y, layer, sample] =
        [Input::GroupX, Input::GroupY, Input::GroupZ, Input::LocalX].map(|input| b.input(input));
    let slot = [(height, y), (width, x), (image.samples, sample)].into_iter().fold(layer, |outer, (size, inner)| {
        let first = b.imul_with(outer, size.into());
        b.iadd(first, inner)
    });
    let (slot, coordinates) = (b.element(buffer, slot), b.vector(&[x, y, layer]));
    let (shape, format) = (ImageShape::D2MultisampledArray, if fills { view.format.as_raw() as u32 } else { 0 });
    let declared = ir::Image { binding: 1, shape, texel: Texel::Unsigned, usage, format, is_heap: false };
    let pointer =
        b.image(declared, Value::ZERO).with(ImageOperand::Coordinates, coordinates).with(ImageOperand::Sample, sample);
    if fills {
        let value = b.load(Type::words(4), Access::PLAIN, slot);
        b.write_image(&pointer, value);
    } else {
        let value = b.read_image(ImageRead::Fetch, &pointer);
        b.store(Access::PLAIN, slot, value);
    }
    b.return_value(Value::NONE);
    b.end();

    let mut writer = Writer::default();
    let (spirv, requirements) = writer.write(&b, "copy", profile)?;
    let (stage, requirements) = (vk::ShaderStageFlags::COMPUTE, Some(requirements));
    let kind = if fills { DescriptorType::STORAGE_IMAGE } else { DescriptorType::SAMPLED_IMAGE };
    Ok(Step {
        shaders: vec![Shader { stage, spirv: spirv.to_vec(), entry: "copy".into(), requirements, ..Shader::default() }],
        bindings: vec![
            Binding::storage(0, 0, Descriptor::Buffer(span.clone())),
            Binding { set: 0, binding: 1, kind, descriptors: vec![Descriptor::Image(view.clone())] },
        ],
        push_constants: Vec::new(),
        work: Work::Dispatch([width, height, image.layers]),
    })
}
