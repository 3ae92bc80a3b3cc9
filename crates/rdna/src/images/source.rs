//! Where the host keeps an image or a sampler, and the choice among the views that an image may have.

use shaderlift_ir::{Builder, Image, ImagePointer, ImageShape, ImageUsage, Texel, Type, Value};
use shaderlift_plan::{Bound, Expander, Found, Kind, Use};
use shaderlift_target::{Feature, Features};

use super::field;
use super::view::{Variant, key};

/// A binding, or an element of the heap.
#[derive(Clone, Copy)]
pub struct Source {
    pub kind: Kind,
    binding: u32,
    is_heap: bool,
    pub found: Found,
    features: Features,
}

/// The two steps of an access that depend on the view.
pub trait ViewAccess {
    /// Adds the operands, which depend on the shape alone.
    fn address(&self, b: &mut Builder, pointer: &mut ImagePointer);

    /// Does the access, and gives a result whose type does not depend on the view.
    fn perform(&self, b: &mut Builder, pointer: &ImagePointer) -> Value;
}

impl Source {
    /// Where `is_needed` holds, a descriptor that the heap lacks is reported.
    pub fn find(x: &mut Expander, usage: &Use, bound: Option<Bound>, words: &[Value], is_needed: Value) -> Self {
        let features = x.profile.features;
        let Some(Bound { key, usage, binding, .. }) = bound else {
            let found = x.search_heap(usage.kind, usage.variant, words, is_needed);
            return Self {
                kind: usage.kind,
                binding: usage.kind.heap_binding().unwrap_or(0),
                is_heap: true,
                found,
                features,
            };
        };
        let key = [key as u32, (key >> 32) as u32].map(|word| x.word(word));
        let found = Found { is_present: Value::TRUE, index: Value::ZERO, key };
        Self { kind: usage.kind, binding, is_heap: false, found, features }
    }

    /// Points at it, if it is a sampler.
    pub fn sampler(&self, b: &mut Builder) -> Value {
        b.sampler(self.binding, self.is_heap, self.found.index)
    }

    /// Whether the host could have put a view of this shape in the heap.
    fn may_have(&self, shape: ImageShape) -> bool {
        match shape {
            _ if !self.is_heap => true,
            ImageShape::CubeArray => self.features.has(Feature::ImageCubeArray),
            _ if shape.is_multisampled() && self.kind == Kind::StorageImage => {
                self.features.has(Feature::StorageImageMultisample)
            }
            _ => true,
        }
    }

    /// Builds an access for the view that the key names, or for each that it might. With no view, the result is zero.
    pub fn access(
        &self,
        b: &mut Builder,
        variant: Variant,
        is_coherent: bool,
        ty: Type,
        access: &dyn ViewAccess,
    ) -> Value {
        let usage = match self.kind {
            Kind::SampledImage => ImageUsage::Sampled,
            _ if is_coherent => ImageUsage::Coherent,
            _ => ImageUsage::Storage,
        };
        let [shape, texel, format] = [key::SHAPE, key::TEXEL, key::FORMAT].map(|part| field(b, part, &self.found.key));
        let point = |b: &mut Builder, shape, texel| {
            let format = variant.fixed_format().or(b.bits(format).map(|bits| bits as u32)).unwrap_or(0);
            let image = Image { binding: self.binding, shape, texel, usage, format, is_heap: self.is_heap };
            b.image(image, self.found.index)
        };
        let (texels, zero) = (variant.texels(), b.zero(ty));
        let with_shape = |b: &mut Builder, shape| {
            if !self.may_have(shape) {
                return zero;
            }
            let first = b.bits(texel).map_or(texels[0], |bits| Texel::ALL[bits as usize]);
            let mut addressed = point(b, shape, first);
            access.address(b, &mut addressed);
            choose(b, texel, texels, |texel| texel as u32, None, &|b, texel| {
                let mut pointer = addressed;
                ImagePointer { element: pointer.element, image: pointer.image, .. } = point(b, shape, texel);
                access.perform(b, &pointer)
            })
        };
        choose(b, shape, variant.shapes(), key::shape_number, Some(zero), &with_shape)
    }
}

/// Builds the choice whose number `selector` has. With nothing to give `otherwise`, one of them is sure to have it.
fn choose<T: Copy>(
    b: &mut Builder,
    selector: Value,
    choices: &[T],
    number: fn(T) -> u32,
    otherwise: Option<Value>,
    build: &dyn Fn(&mut Builder, T) -> Value,
) -> Value {
    match (choices, otherwise) {
        (&[last], None) => build(b, last),
        (&[first, ref rest @ ..], _) => {
            let is_first = b.ieq_with(selector, number(first).into());
            b.if_else(is_first, |b| [build(b, first)], |b| [choose(b, selector, rest, number, otherwise, build)])[0]
        }
        ([], _) => otherwise.unwrap_or(Value::NONE),
    }
}
