//! Loads, stores and atomic operations.

use shaderlift_ir::{Builder, ImageOperand, ImagePointer, ImageRead, ImageUsage, Inst, Op, Type, Value};

use super::data::{Numbers, cast};
use super::source::{Source, ViewAccess};
use super::view::{Variant, key};
use super::{Address, Form, Parts, field};
use crate::descriptor::Channel;

/// The map in which each of sixteen samples has its own colour.
const OWN_COLOURS: [u32; 4] = [0x7654_3210, 0xfedc_ba98, 0, 0];
const TEXEL: Type = Type::words(4);

/// An access that names one texel.
#[derive(Clone, Copy)]
pub struct Texels {
    pub form: Form,
    pub variant: Variant,
    pub address: Address,
    pub access: Inst,
}

impl ViewAccess for Texels {
    fn address(&self, b: &mut Builder, pointer: &mut ImagePointer) {
        let shape = pointer.image.shape;
        pointer[ImageOperand::Coordinates] = b.vector(&self.address.position[..shape.coordinates() as usize]);
        if shape.is_multisampled() {
            pointer[ImageOperand::Sample] = self.address.extra;
        } else if pointer.image.usage == ImageUsage::Sampled {
            pointer[ImageOperand::Level] = self.address.level;
        }
    }

    fn perform(&self, b: &mut Builder, pointer: &ImagePointer) -> Value {
        let access = self.access;
        match access.op {
            Op::Load => {
                let fetched = b.read_image(ImageRead::Fetch, pointer);
                cast(b, pointer, Type::I32, fetched)
            }
            Op::Store => {
                let texel = cast(b, pointer, Type::of(pointer.image.texel.scalar()), access.arg(1));
                b.write_image(pointer, texel);
                Value::NONE
            }
            _ => b.update_image(access.atomic(), pointer, access.arg(1), access.arg(2)),
        }
    }
}

impl Texels {
    fn through(&self, b: &mut Builder, image: &Source, ty: Type) -> Value {
        image.access(b, self.variant, self.form.has(Parts::COHERENT), ty, self)
    }

    pub fn fetch(&self, b: &mut Builder, image: &Source) -> Value {
        self.through(b, image, TEXEL)
    }

    /// The registers that a load writes, given what it fetched from an image with this key.
    pub fn finish_load(&self, b: &mut Builder, key: &[Value; 2], fetched: Value) -> Value {
        let [numbers, is_map] = [key::TEXEL, key::IS_SAMPLE_MAP].map(|part| field(b, part, key));
        let is_map = b.ine(is_map, Value::ZERO);
        let own_colours = |b: &mut Builder| {
            let words = OWN_COLOURS.map(|word| b.word(word));
            [b.vector(&words)]
        };
        let [texel] = b.if_else(is_map, own_colours, |_| [fetched]);
        let one = Numbers(numbers).one(b);
        Numbers(numbers).to_registers(b, self.form, |b, component| {
            let channel = field(b, key::SWIZZLE.nth(component), key);
            let (is_one, is_constant) =
                (b.ieq_with(channel, Channel::One as u64), b.ult_with(channel, Channel::X as u64));
            let (constant, position) = (b.select(is_one, one, Value::ZERO), b.and_with(channel, 3));
            let stored = b.emit(Inst::of(Op::Extract, Type::I32, [texel, position]));
            let word = b.select(is_constant, constant, stored);
            if !self.form.has(Parts::SIGNED) {
                return word;
            }
            let spare = field(b, key::SPARE_BITS.nth(component), key);
            let raised = b.shl(word, spare);
            b.ashr(raised, spare)
        })
    }

    pub fn write(mut self, b: &mut Builder, image: &Source) -> Value {
        if self.access.op == Op::Store {
            self.access.args[1] = self.stored_texel(b, &image.found.key).raw();
        }
        self.through(b, image, self.access.ty)
    }

    fn stored_texel(&self, b: &mut Builder, key: &[Value; 2]) -> Value {
        let numbers = Numbers(field(b, key::TEXEL, key));
        let given = numbers.read_registers(b, self.form, self.access.arg(1));
        let components = [0, 1, 2, 3].map(|component| {
            // Memory gets the first component that a load would take from there.
            let word = (0..4).rev().fold(Value::ZERO, |rest, source| {
                let channel = field(b, key::SWIZZLE.nth(source), key);
                let is_source = b.ieq_with(channel, Channel::IDENTITY[component] as u64);
                b.select(is_source, given[source], rest)
            });
            let spare = field(b, key::SPARE_BITS.nth(component), key);
            if !self.form.has(Parts::RAW) {
                return numbers.saturate(b, word, spare);
            }
            let ones = b.word(u32::MAX);
            let mask = b.lshr(ones, spare);
            b.and(word, mask)
        });
        b.vector(&components)
    }
}
