//! Gives plans the meaning of image and sampler descriptors, and builds the accesses through them.
//!
//! The code is written once, over the words of a key. Those are constants for a descriptor that the module is
//! specialised for, and come from the heap for any other.

mod form;
mod sampling;
mod texels;
mod view;

use shaderlift_ir::{Builder, Image, ImagePointer, ImageUsage, Module, Op, Type, Value};
use shaderlift_plan::{Binding, Bound, Expander, Flaw, Found, Kind, Request, Use};
use shaderlift_target::HeapEntry;

pub use form::{Action, Address, Direction, Form, Parts};
pub use texels::{to_registers, widen_half};
pub use view::ImageView;
use view::{Purpose, Reach, Variant, key};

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

fn variant(form: Form, access: Op, bytes: u32) -> Variant {
    let purpose = match (form.has(Parts::RAW), form.has(Parts::LEVEL)) {
        _ if form.has(Parts::REFERENCE) => Purpose::Compare,
        _ if form.action.has_sampler() => Purpose::Filter,
        _ if access == Op::Atomic && bytes == 8 => Purpose::Wide,
        _ if access == Op::Atomic => Purpose::Raw,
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
    let (form, op) = (Form::from_number(request.form), request.access.op);
    let is_storage = op != Op::Load || form.has(Parts::COHERENT);
    let image = Use {
        variant: variant(form, op, request.access.ty.bytes()).number(),
        reads: op != Op::Store,
        writes: op != Op::Load,
        follows_writes: form.has(Parts::BESIDE_WRITES),
        ..Use::reading(if is_storage { Kind::StorageImage } else { Kind::SampledImage }, 8)
    };
    let sampler = form.action.has_sampler().then(|| {
        let mut flags = [0];
        UNNORMALIZED.set(&mut flags, (form.dim != ImageType::Cube && !form.has(Parts::UNNORMALIZED)).into());
        let layer = Address::from_arguments(&request.arguments).position[2];
        TRUNCATES.set(&mut flags, sampling::may_truncate(module, form, layer).into());
        Use { variant: form.has(Parts::REFERENCE).into(), flags: flags[0], ..Use::reading(Kind::Sampler, 4) }
    });
    [Some(image), sampler]
}

pub fn expand(x: &mut Expander, request: &Request, bound: [Option<Bound>; 2]) -> Value {
    let (form, address) = (Form::from_number(request.form), Address::from_arguments(&request.arguments));
    let ([Some(usage), sampler_usage], (image_words, sampler_words)) =
        (uses(x, request), request.descriptors.split_at(8))
    else {
        unreachable!("every access has an image")
    };
    let variant = variant(form, request.access.op, request.access.ty.bytes());
    // A null descriptor is not worth the host's attention.
    let is_image = field(x, ImageDescriptor::IS_IMAGE, image_words);
    let is_image = x.ine(is_image, Value::ZERO);
    let is_needed = x.and(request.guard, is_image);
    let ty = request.access.ty;

    if let Some(sampler_usage) = sampler_usage {
        let mut image = Source::find(x, &usage, bound[0], image_words, is_needed);
        let sampler = Source::find(x, &sampler_usage, bound[1], &sampler_words[..4], is_needed);
        image.found.key[0] = x.select(sampler.found.is_present, image.found.key[0], Value::ZERO);
        let sampling = sampling::Sampling::new(x, form, address, image_words, &sampler);
        return image.by_view(x, form, variant, ty, &|b, pointer| sampling.build(b, pointer));
    }

    let access = |x: &mut Builder, image: Source| {
        let texels = texels::Texels { form, address, access: request.access, key: image.found.key };
        let result = image.by_view(x, form, variant, ty, &|b, pointer| texels.build(b, pointer));
        texels.or_sample_map(x, result)
    };
    if request.access.op != Op::Load {
        let image = Source::find(x, &usage, bound[0], image_words, is_needed);
        return x.guarded(request.guard, ty, |x| access(x, image));
    }
    if bound[0].is_some() || !usage.follows_writes || usage.kind == Kind::StorageImage {
        let image = Source::find(x, &usage, bound[0], image_words, is_needed);
        return access(x, image);
    }
    // Only a storage view is sure to show the shader its own writes, and the heap has one of each image that it writes.
    let written = Source::find(x, &Use { kind: Kind::StorageImage, ..usage }, None, image_words, Value::FALSE);
    let label = x.begin_if(written.found.is_present);
    let result = access(x, written);
    x.break_to(label, &[result]);
    x.begin_else();
    let image = Source::find(x, &usage, None, image_words, is_needed);
    let result = access(x, image);
    x.break_to(label, &[result]);
    x.end();
    x.merged()[0]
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

/// Where the host keeps an image or sampler.
#[derive(Clone, Copy)]
struct Source {
    kind: Kind,
    binding: u32,
    is_heap: bool,
    found: Found,
}

impl Source {
    fn find(x: &mut Expander, usage: &Use, bound: Option<Bound>, words: &[Value], is_needed: Value) -> Self {
        let Some(Bound { key, usage, binding, .. }) = bound else {
            let found = x.search_heap(usage.kind, usage.variant, words, is_needed);
            return Self { kind: usage.kind, binding: usage.kind.heap_binding().unwrap_or(0), is_heap: true, found };
        };
        let key = [key as u32, (key >> 32) as u32].map(|word| x.word(word));
        Self {
            kind: usage.kind,
            binding,
            is_heap: false,
            found: Found { is_present: Value::TRUE, index: Value::ZERO, key },
        }
    }

    /// Builds an access for the view that the key names, or for each that it might. With no view, the result is zero.
    fn by_view(
        &self,
        b: &mut Builder,
        form: Form,
        variant: Variant,
        ty: Type,
        build: &dyn Fn(&mut Builder, ImagePointer) -> Value,
    ) -> Value {
        let usage = match self.kind {
            Kind::SampledImage => ImageUsage::Sampled,
            _ if form.has(Parts::COHERENT) => ImageUsage::Coherent,
            _ => ImageUsage::Storage,
        };
        let [view, format] = [key::VIEW, key::FORMAT].map(|part| field(b, part, &self.found.key));
        let build = |b: &mut Builder, (shape, texel)| {
            let format = b.bits(format).unwrap_or(0) as u32;
            let image = Image { binding: self.binding, shape, texel, usage, format, is_heap: self.is_heap };
            let pointer = b.image(image, self.found.index);
            build(b, pointer)
        };
        if let Some(number) = b.bits(view) {
            return match key::view_of(number as u32) {
                Some(view) => build(b, view),
                None => b.zero(ty),
            };
        }

        let label = b.begin_block();
        for (&shape, &texel) in variant.shapes().iter().flat_map(|shape| std::iter::repeat(shape).zip(variant.texels()))
        {
            let is_this = b.ieq_with(view, key::view_number(shape, texel).into());
            let test = b.begin_if(is_this);
            let result = [build(b, (shape, texel))];
            b.break_to(label, &result[..usize::from(ty != Type::VOID)]);
            b.begin_else();
            b.break_to(test, &[]);
            b.end();
        }
        let zero = [b.zero(ty)];
        b.break_to(label, &zero[..usize::from(ty != Type::VOID)]);
        b.end();
        b.merged().first().copied().unwrap_or(Value::NONE)
    }
}
