//! Gives plans the meaning of image and sampler descriptors, and builds the accesses through them.
//!
//! The code is written once, over the words of a key. Those are constants for a descriptor that the module is
//! specialised for, and come from the heap for any other.

mod data;
mod form;
mod sampling;
mod source;
mod texels;
mod view;

use shaderlift_ir::{Builder, Module, Op, Value};
use shaderlift_plan::{Binding, Bound, Expander, Flaw, Kind, Request, Use};
use shaderlift_target::HeapEntry;

pub use data::{Numbers, widen_half};
pub use form::{Action, Address, Direction, Form, Parts};
use sampling::Sampling;
use source::Source;
use texels::Texels;
pub use view::ImageView;
use view::{Purpose, Reach, Variant};

use crate::descriptor::{Field, ImageDescriptor, ImageType, SamplerDescriptor};

/// The flag of a sampler's use, and the bit of its key: it counts texels.
const UNNORMALIZED: Field = Field::new(0, 0, 1);
/// Likewise: it rounds layers down.
const TRUNCATES: Field = Field::new(0, 1, 1);

/// The sampler that a host makes for a binding or for a name in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// The guest's sampler.
    pub descriptor: SamplerDescriptor,
    /// Whether `compareEnable` is set.
    pub compares: bool,
}

impl Sampler {
    /// The sampler for a binding, if it is one of a sampler.
    pub fn of(binding: &Binding) -> Option<Self> {
        let descriptor = SamplerDescriptor::from_words(binding.descriptor.first_chunk()?);
        (binding.kind == Kind::Sampler).then_some(Self { descriptor, compares: binding.variant != 0 })
    }
}

/// The entry of the heap that leads modules to an image or sampler, which the host has put at `index` of its array.
///
/// An image with no [`ImageView`] needs an entry too, so that it is not missed again. Its index is not used.
pub fn heap_entry(binding: &Binding, index: u32) -> HeapEntry {
    HeapEntry { name: binding.heap_name(), index, key: key(u32::MAX, binding).unwrap_or(0) }
}

/// The key of an image, or of a sampler whose uses have these flags.
pub fn key(flags: u32, binding: &Binding) -> Result<u64, Flaw> {
    if binding.kind != Kind::Sampler {
        return view::image_key(binding);
    }
    let mut bits = [0];
    UNNORMALIZED.set(&mut bits, SamplerDescriptor::UNNORMALIZED.get(&binding.descriptor));
    TRUNCATES.set(&mut bits, SamplerDescriptor::TRUNCATES.get(&binding.descriptor));
    Ok((bits[0] & flags).into())
}

fn variant(request: &Request) -> Variant {
    let form = Form::from_number(request.form);
    let purpose = match (form.has(Parts::RAW), form.has(Parts::LEVEL)) {
        _ if form.has(Parts::REFERENCE) => Purpose::Compare,
        _ if form.action.has_sampler() => Purpose::Filter,
        _ if form.action == Action::Atomic && request.access.ty.bytes() == 8 => Purpose::UpdatePair,
        _ if form.action == Action::Atomic => Purpose::Update,
        (true, true) => Purpose::RawAnyLevel,
        (true, false) => Purpose::Raw,
        (false, true) => Purpose::ConvertAnyLevel,
        (false, false) => Purpose::Convert,
    };
    let reach = match form.dim {
        ImageType::Cube if form.action.has_sampler() => Reach::Cubes,
        dim if dim.is_layered() => Reach::Layers,
        _ => Reach::OneLayer,
    };
    Variant { purpose, reach }
}

/// Whether an access is one of an image.
pub fn is_for(request: &Request) -> bool {
    request.form & Form::MARK != 0
}

pub fn uses(module: &Module, request: &Request) -> [Option<Use>; 2] {
    [Some(image_use(request)), sampler_use(module, request)]
}

fn image_use(request: &Request) -> Use {
    let (form, op) = (Form::from_number(request.form), request.access.op);
    let is_storage = op != Op::Load || form.has(Parts::COHERENT);
    Use {
        variant: variant(request).number(),
        reads: op != Op::Store,
        writes: op != Op::Load,
        follows_writes: form.has(Parts::BESIDE_WRITES),
        ..Use::reading(if is_storage { Kind::StorageImage } else { Kind::SampledImage }, 8)
    }
}

fn sampler_use(module: &Module, request: &Request) -> Option<Use> {
    let form = Some(Form::from_number(request.form)).filter(|form| form.action.has_sampler())?;
    let (layer, mut flags) = (Address::from_arguments(&request.arguments).position[2], [0]);
    UNNORMALIZED.set(&mut flags, (form.dim != ImageType::Cube && !form.has(Parts::UNNORMALIZED)).into());
    TRUNCATES.set(&mut flags, sampling::may_truncate(module, form, layer).into());
    Some(Use { variant: form.has(Parts::REFERENCE).into(), flags: flags[0], ..Use::reading(Kind::Sampler, 4) })
}

pub fn expand(x: &mut Expander, request: &Request, bound: [Option<Bound>; 2]) -> Value {
    let (form, address) = (Form::from_number(request.form), Address::from_arguments(&request.arguments));
    let (usage, variant) = (image_use(request), variant(request));
    let (image_words, sampler_words) = request.descriptors.split_at(8);
    // A null descriptor is not worth the host's attention.
    let is_image = field(x, ImageDescriptor::IS_IMAGE, image_words);
    let is_image = x.ine(is_image, Value::ZERO);
    let is_needed = x.and(request.guard, is_image);

    if let Some(sampler_usage) = sampler_use(x, request) {
        let mut image = Source::find(x, &usage, bound[0], image_words, is_needed);
        let sampler = Source::find(x, &sampler_usage, bound[1], &sampler_words[..4], is_needed);
        image.found.key[0] = x.select(sampler.found.is_present, image.found.key[0], Value::ZERO);
        return Sampling::new(x, form, address, image_words, &sampler).build(x, variant, &image);
    }

    let texels = Texels { form, variant, address, access: request.access };
    if request.access.op != Op::Load {
        let image = Source::find(x, &usage, bound[0], image_words, is_needed);
        return x.guarded(request.guard, request.access.ty, |b| texels.write(b, &image));
    }
    if bound[0].is_some() || !usage.follows_writes || usage.kind == Kind::StorageImage {
        let image = Source::find(x, &usage, bound[0], image_words, is_needed);
        let fetched = texels.fetch(x, &image);
        return texels.finish_load(x, &image.found.key, fetched);
    }
    // Only a storage view is sure to show the shader its own writes, and the heap has one of each image that it writes.
    let written = Source::find(x, &Use { kind: Kind::StorageImage, ..usage }, None, image_words, Value::FALSE);
    let is_needed = x.and_not(is_needed, written.found.is_present);
    let read = Source::find(x, &usage, None, image_words, is_needed);
    let fetch =
        |image: Source| move |b: &mut Builder| [texels.fetch(b, &image), image.found.key[0], image.found.key[1]];
    let [fetched, key @ ..] = x.if_else(written.found.is_present, fetch(written), fetch(read));
    texels.finish_load(x, &key, fetched)
}

/// A field of a descriptor or key.
pub fn field(b: &mut Builder, field: Field, words: &[Value]) -> Value {
    b.field(Op::UField, words[field.word], field.low, field.width)
}

/// The width, height and depth of a level of an image, counted from the first in memory.
pub fn extent(b: &mut Builder, words: &[Value], level: Value) -> [Value; 3] {
    let [low, high, height, depth] =
        [ImageDescriptor::WIDTH_LOW, ImageDescriptor::WIDTH_HIGH, ImageDescriptor::HEIGHT, ImageDescriptor::DEPTH]
            .map(|part| field(b, part, words));
    let high = b.shl_by(high, 2);
    [b.or(high, low), height, depth].map(|last| {
        let size = b.iadd_with(last, 1);
        let halved = b.lshr(size, level);
        b.binary_with(Op::UMax, halved, 1)
    })
}
