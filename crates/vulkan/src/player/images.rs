//! The images and samplers that a capture's descriptors name.

use ash::vk;
use shaderlift::rdna::descriptor::{Border, ImageDescriptor, ImageType, LinearLayout, MipFilter, Wrap};
use shaderlift::rdna::{self, ImageView};
use shaderlift::{Binding, Kind, Regions};
use shaderlift_target::{HeapEntry, heap_table, host};

use super::{ReplayError, refusal};
use crate::scene::{Descriptor, Image, Sampler, Scene, View};

/// The kinds of array in the heap.
const HEAP_KINDS: [Kind; 3] = [Kind::SampledImage, Kind::StorageImage, Kind::Sampler];
const HEAP_GROWTH: usize = 16;

/// The images that have been copied out of guest memory, and the heap that all shaders share.
#[derive(Default)]
pub struct Images {
    loaded: Vec<Loaded>,
    heap_entries: Vec<HeapEntry>,
    heap_descriptors: Vec<(Kind, Descriptor)>,
}

struct Loaded {
    descriptor: ImageDescriptor,
    layout: LinearLayout,
    /// Its position in the scene.
    image: usize,
    is_depth: bool,
    is_written: bool,
}

impl Loaded {
    /// The guest address and length of each row, in the order of the image's texels.
    fn rows(&self) -> impl Iterator<Item = (u64, usize)> {
        let address = ((self.descriptor.address << 16) as i64 >> 16) as u64;
        let rows = (0..self.descriptor.levels).flat_map(|level| self.layout.level(level).row_ranges());
        rows.map(move |row| (address.wrapping_add(row.start), (row.end - row.start) as usize))
    }
}

/// The type of the descriptors that a binding of the heap holds, if it is one.
pub fn heap_type(binding: u32) -> Option<vk::DescriptorType> {
    let array = HEAP_KINDS.into_iter().find(|kind| kind.heap_binding() == Some(binding)).map(descriptor_type);
    array.or((binding == host::HEAP_TABLE_BINDING).then_some(vk::DescriptorType::STORAGE_BUFFER))
}

pub fn descriptor_type(kind: Kind) -> vk::DescriptorType {
    match kind {
        Kind::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
        Kind::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
        Kind::Sampler => vk::DescriptorType::SAMPLER,
        Kind::Buffer | Kind::Pointer => vk::DescriptorType::STORAGE_BUFFER,
    }
}

impl Images {
    /// What to bind for an image or a sampler.
    pub fn bind(&mut self, scene: &mut Scene, memory: &Regions, binding: &Binding) -> Result<Descriptor, ReplayError> {
        if let Some(guest) = rdna::Sampler::of(binding) {
            if matches!(guest.descriptor.border, Border::Table(_)) && guest.descriptor.wrap.contains(&Wrap::Border) {
                return Err(refusal("a sampler's border colour is in a table, which a capture does not have"));
            }
            return Ok(Descriptor::Sampler(sampler(guest)));
        }
        let Some(view) = ImageView::of(binding) else { return Ok(Descriptor::Unbound) };
        let loaded = self.load(scene, memory, &view)?;
        loaded.is_written |= binding.writes;
        Ok(Descriptor::Image(View {
            image: loaded.image,
            kind: vk::ImageViewType::from_raw(view.vulkan_type() as i32),
            format: vk::Format::from_raw(view.format as i32),
            swizzle: view.swizzle.map(|channel| vk::ComponentSwizzle::from_raw(channel.vulkan() as i32)),
            levels: view.levels,
            layers: view.layers,
        }))
    }

    /// Puts an image or sampler in the heap, and says whether it is new there.
    pub fn add_to_heap(&mut self, scene: &mut Scene, memory: &Regions, binding: &Binding) -> Result<bool, ReplayError> {
        if self.heap_entries.iter().any(|entry| entry.name == binding.heap_name()) {
            return Ok(false);
        }
        let index = self.heap_descriptors.iter().filter(|(kind, _)| *kind == binding.kind).count();
        let descriptor = self.bind(scene, memory, binding)?;
        self.heap_descriptors.push((binding.kind, descriptor));
        self.heap_entries.push(rdna::heap_entry(binding, index as u32));
        Ok(true)
    }

    /// Gives the heap, as it now is, to the shaders that use it.
    pub fn bind_heap(&self, scene: &mut Scene) {
        if !scene.steps.iter().flat_map(|step| &step.bindings).any(|binding| heap_type(binding.binding).is_some()) {
            return;
        }
        let table = scene.add_buffer(heap_table(&self.heap_entries).into_iter().flat_map(u32::to_le_bytes).collect());
        for binding in scene.steps.iter_mut().flat_map(|step| &mut step.bindings) {
            if binding.binding == host::HEAP_TABLE_BINDING {
                binding.descriptors = vec![Descriptor::Buffer(table.clone())];
            } else if heap_type(binding.binding).is_some() {
                let array =
                    self.heap_descriptors.iter().filter(|(kind, _)| kind.heap_binding() == Some(binding.binding));
                binding.descriptors = array.map(|(_, it)| it.clone()).collect();
                // While the length stays the same, the driver finds the pipeline of the last run in its cache.
                let length = (binding.descriptors.len() + 1).next_multiple_of(HEAP_GROWTH);
                binding.descriptors.resize(length, Descriptor::Unbound);
            }
        }
    }

    /// Views that differ only in their layers, levels or the meaning of their bits share an image.
    fn load(&mut self, scene: &mut Scene, memory: &Regions, view: &ImageView) -> Result<&mut Loaded, ReplayError> {
        let (descriptor, is_depth) = (view.image, view.is_compared);
        let shape = |it: &ImageDescriptor| (it.address, it.format.bytes, it.extent(0), it.levels, it.samples);
        let is_same = |loaded: &Loaded| (shape(&loaded.descriptor), loaded.is_depth) == (shape(&descriptor), is_depth);
        let position = self.loaded.iter().position(is_same).unwrap_or(self.loaded.len());
        let earlier = self.loaded.get(position);
        if earlier.is_some_and(|loaded| loaded.descriptor.depth >= descriptor.depth) {
            return Ok(&mut self.loaded[position]);
        }

        let refused = |what| refusal(format!("the image at {:#x} {what}", descriptor.address));
        let layout = descriptor
            .linear_layout()
            .ok_or_else(|| refused("is tiled; a capture that runs must hold it row by row"))?;
        if view.format == 0 {
            return Err(refused("has a format that Vulkan lacks"));
        }
        let (image, is_written) = earlier.map_or((scene.images.len(), false), |it| (it.image, it.is_written));
        let (loaded, mut texels) = (Loaded { descriptor, layout, image, is_depth, is_written }, Vec::new());
        for (address, bytes) in loaded.rows() {
            texels.extend_from_slice(
                memory.bytes_at(address).get(..bytes).ok_or_else(|| refused("is not in the capture"))?,
            );
        }
        let is_volume = descriptor.ty == ImageType::D3;
        let copy = Image {
            kind: if is_volume { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D },
            format: vk::Format::from_raw(view.format as i32),
            extent: descriptor.extent(0),
            layers: if is_volume { 1 } else { descriptor.depth },
            levels: descriptor.levels,
            samples: descriptor.samples,
            texels,
        };
        put(&mut scene.images, image, copy);
        put(&mut self.loaded, position, loaded);
        Ok(&mut self.loaded[position])
    }

    /// Copies the images that shaders wrote back into guest memory.
    pub fn write_back(&self, scene: &Scene, memory: &mut Regions) {
        for loaded in self.loaded.iter().filter(|loaded| loaded.is_written) {
            let mut texels = &scene.images[loaded.image].texels[..];
            loaded
                .rows()
                .for_each(|(address, bytes)| memory.write(address, texels.split_off(..bytes).unwrap_or_default()));
        }
    }
}

/// Replaces an item, or adds one at the end.
fn put<T>(items: &mut Vec<T>, position: usize, item: T) {
    match items.get_mut(position) {
        Some(old) => *old = item,
        None => items.push(item),
    }
}

fn sampler(rdna::Sampler { descriptor: sampler, compares }: rdna::Sampler) -> Sampler {
    // A quarter keeps to the first level, and yet tells minifying from magnifying.
    let most = if sampler.mip == MipFilter::None { 64 } else { u32::MAX };
    let level = |fixed: u32| fixed.min(most) as f32 / 256.0;
    Sampler {
        mag_filter: vk::Filter::from_raw(sampler.magnify as i32),
        min_filter: vk::Filter::from_raw(sampler.minify as i32),
        mipmap_mode: vk::SamplerMipmapMode::from_raw((sampler.mip == MipFilter::Linear).into()),
        address_modes: sampler.wrap.map(|wrap| vk::SamplerAddressMode::from_raw(wrap.vulkan() as i32)),
        lod_bias: sampler.lod_bias as f32 / 256.0,
        min_lod: level(sampler.min_lod),
        max_lod: level(sampler.max_lod.max(sampler.min_lod)),
        max_anisotropy: (sampler.anisotropy_log2 != 0).then(|| (1 << sampler.anisotropy_log2) as f32),
        compare: compares.then(|| vk::CompareOp::from_raw(sampler.compare as i32)),
        border: match sampler.border {
            Border::OpaqueBlack => vk::BorderColor::FLOAT_OPAQUE_BLACK,
            Border::OpaqueWhite => vk::BorderColor::FLOAT_OPAQUE_WHITE,
            _ => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        },
        unnormalized: false,
        reduction: vk::SamplerReductionMode::from_raw(sampler.reduction as i32),
    }
}
