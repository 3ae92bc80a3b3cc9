//! Draws a textured triangle from guest code, as an emulator would. `docs/guide.md` goes through it.
//!
//! A [`Scene`] stands in for the emulator's own renderer. The picture is printed as text.

mod guest;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error;

use shaderlift::rdna::descriptor::{ImageDescriptor, SamplerDescriptor};
use shaderlift::rdna::{Shader, ShaderStage};
use shaderlift::{Binding, Declared, Key, Kind, Location, Options, Plan, Regions, Resolved, Resource, Translator};
use shaderlift_vulkan::scene::{self, Descriptor, Draw, Image, Step, Work};
use shaderlift_vulkan::{Device, Scene, vk};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SIZE: [u32; 2] = [48, 24];

/// A module, and what its pipeline layout needs.
struct Module {
    shader: scene::Shader,
    bindings: Vec<Declared>,
}

/// What an emulator keeps for each shader that a game creates.
struct Stage {
    plan: Plan,
    flags: vk::ShaderStageFlags,
    modules: HashMap<Key, Module>,
    resolved: Resolved,
}

impl Stage {
    fn new(translator: &mut Translator, shader: &Shader, options: &Options) -> Result<Self> {
        let plan = translator.analyse(shader, options)?;
        let is_pixel = shader.stage == ShaderStage::Pixel;
        let flags = if is_pixel { vk::ShaderStageFlags::FRAGMENT } else { vk::ShaderStageFlags::VERTEX };
        Ok(Self { plan, flags, modules: HashMap::new(), resolved: Resolved::default() })
    }

    /// Finds the draw's descriptors, and makes sure that there is a module for them.
    fn prepare(&mut self, translator: &mut Translator, set: u32, user_data: &[u32], memory: &Regions) -> Result<()> {
        let Self { plan, modules, resolved, .. } = self;
        plan.resolve(user_data, &mut &*memory, resolved);
        for &miss in &resolved.misses {
            eprintln!("{}", plan.explain(resolved, miss));
        }

        if !modules.contains_key(&resolved.key) {
            let mut next = 0..;
            let layout = |_: Resource| Location { set, binding: next.next().unwrap() };
            let translation = translator.emit(plan, Some(&resolved.key), layout)?;
            let shader = scene::Shader {
                stage: self.flags,
                spirv: translation.spirv.to_vec(),
                entry: "main".into(),
                requirements: Some(translation.requirements),
                specialization: Vec::new(),
            };
            modules.insert(resolved.key.clone(), Module { shader, bindings: translation.bindings.to_vec() });
        }
        Ok(())
    }

    /// Adds the module and its descriptors to a draw.
    fn bind(&self, scene: &mut Scene, step: &mut Step, textures: &mut Textures, memory: &Regions) -> Result<()> {
        let Self { modules, resolved, .. } = self;
        let module = &modules[&resolved.key];
        for &Declared { resource, location: Location { set, binding } } in &module.bindings {
            let (kind, descriptor) = match resource {
                Resource::Constants => buffer(scene, resolved.constants.iter().flat_map(|word| word.to_le_bytes())),
                Resource::Slot(slot) => bind_slot(scene, textures, memory, &resolved.bindings[slot])?,
                Resource::PageTable => (vk::DescriptorType::STORAGE_BUFFER, Descriptor::PageTable),
                Resource::Faults => (vk::DescriptorType::STORAGE_BUFFER, Descriptor::Faults),
                other => return Err(format!("this renderer has no {other:?}").into()),
            };
            step.bindings.push(scene::Binding { set, binding, kind, descriptors: vec![descriptor] });
        }
        step.shaders.push(module.shader.clone());
        Ok(())
    }
}

/// The images that have been uploaded, by their descriptors.
type Textures = HashMap<[u32; 8], scene::View>;
type Bound = (vk::DescriptorType, Descriptor);

fn buffer(scene: &mut Scene, bytes: impl Iterator<Item = u8>) -> Bound {
    (vk::DescriptorType::STORAGE_BUFFER, Descriptor::Buffer(scene.add_buffer(bytes.collect())))
}

fn bind_slot(scene: &mut Scene, textures: &mut Textures, memory: &Regions, binding: &Binding) -> Result<Bound> {
    Ok(match binding.kind {
        Kind::Buffer | Kind::Pointer => {
            buffer(scene, memory.bytes_at(binding.address).iter().copied().take(binding.bytes as usize))
        }
        Kind::SampledImage => {
            let view = match textures.entry(binding.descriptor) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(upload(scene, memory, &binding.descriptor)?),
            };
            (vk::DescriptorType::SAMPLED_IMAGE, Descriptor::Image(view.clone()))
        }
        Kind::Sampler => {
            let sampler = SamplerDescriptor::from_words(binding.descriptor.first_chunk().unwrap());
            let [mag_filter, min_filter] =
                [sampler.magnify, sampler.minify].map(|filter| vk::Filter::from_raw(filter as i32));
            (
                vk::DescriptorType::SAMPLER,
                Descriptor::Sampler(scene::Sampler { mag_filter, min_filter, ..Default::default() }),
            )
        }
        Kind::StorageImage => return Err("this renderer has no storage images".into()),
    })
}

/// Copies the first level of an untiled 2D image to the device.
fn upload(scene: &mut Scene, memory: &Regions, words: &[u32; 8]) -> Result<scene::View> {
    let texture = ImageDescriptor::from_words(words).ok_or("the image is null")?;
    let mut image = Image::flat(vk::Format::from_raw(texture.format.vulkan as i32), [texture.width, texture.height]);
    for row in texture.linear_layout().ok_or("the image is tiled")?.level(0).row_ranges() {
        image.texels.extend(memory.bytes_at(texture.address + row.start).iter().take((row.end - row.start) as usize));
    }
    Ok(scene.add_image(image, vk::ImageViewType::TYPE_2D))
}

fn draw(device: &Device) -> Result<Vec<[u8; 4]>> {
    let options = Options { profile: device.measure()?, ..Options::default() };
    let mut translator = Translator::default();

    let (memory, user_data) = (guest::memory(), [guest::TABLE as u32, 0]);
    let (mut scene, mut textures) = (Scene::default(), Textures::new());
    let target = scene.add_image(Image::flat(vk::Format::R8G8B8A8_UNORM, SIZE), vk::ImageViewType::TYPE_2D);
    let work = Work::Draw(Box::new(Draw { colors: vec![Some(target.clone())], extent: SIZE, ..Draw::default() }));
    let mut step = Step { shaders: Vec::new(), bindings: Vec::new(), push_constants: Vec::new(), work };
    for (set, shader) in (0..).zip(&guest::shaders()) {
        let mut stage = Stage::new(&mut translator, shader, &options)?;
        stage.prepare(&mut translator, set, &user_data, &memory)?;
        stage.bind(&mut scene, &mut step, &mut textures, &memory)?;
    }
    scene.steps.push(step);
    device.play(&mut scene)?;
    Ok(scene.images[target.image].texels.as_chunks().0.to_vec())
}

fn main() -> Result<()> {
    for row in draw(&Device::open()?)?.chunks(SIZE[0] as usize) {
        let letter = |pixel| {
            guest::TEXELS.iter().position(|texel| texel == pixel).map_or('.', |texel| ['r', 'g', 'b', 'y'][texel])
        };
        println!("{}", row.iter().map(letter).collect::<String>());
    }
    Ok(())
}

#[test]
fn each_quarter_of_the_triangle_has_its_texel() {
    let pixels = draw(&Device::open_with(shaderlift_vulkan::Options { validate: true }).unwrap()).unwrap();
    let at = |[x, y]: [u32; 2]| pixels[(y * SIZE[0] + x) as usize];
    assert_eq!([[22, 8], [26, 8], [15, 20], [33, 20]].map(at), guest::TEXELS);
    assert_eq!([[2, 2], [45, 10], [24, 23]].map(at), [[0; 4]; 3]);
}

#[test]
fn the_guide_quotes_this_example() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let source = squeezed(concat!(include_str!("main.rs"), include_str!("guest.rs")));
    let quotes: Vec<_> = include_str!("../../../../docs/guide.md").split("```rust\n").skip(1).collect();
    assert!(!quotes.is_empty());
    for quote in quotes.iter().filter_map(|rest| rest.split("```").next()) {
        assert!(source.contains(&squeezed(quote)), "the example lacks:\n{quote}");
    }
}
