//! Loads, stores and atomic operations, and the way in which components lie in registers.

use shaderlift_ir::{
    Builder, FloatMode, Image, ImageOperand, ImagePointer, ImageRead, ImageUsage, Inst, Op, Texel, Type, Value,
};

use super::view::key;
use super::{Address, Form, Parts, field};
use crate::descriptor::Channel;

/// The `VkFormat`s that atomic operations need: `R32_UINT` and `R64_UINT`.
const ATOMIC_FORMATS: [u32; 2] = [98, 110];

/// An access that names one texel.
pub struct Texels {
    pub form: Form,
    pub address: Address,
    pub access: Inst,
    pub key: [Value; 2],
}

impl Texels {
    pub fn build(&self, b: &mut Builder, mut pointer: ImagePointer) -> Value {
        let Image { shape, texel, usage, .. } = pointer.image;
        if self.access.op == Op::Atomic {
            let format = ATOMIC_FORMATS[usize::from(texel == Texel::Wide)];
            pointer = b.image(Image { format, ..pointer.image }, b.inst(pointer.element).arg(0));
        }
        pointer[ImageOperand::Coordinates] = b.vector(&self.address.position[..shape.coordinates() as usize]);
        if shape.is_multisampled() {
            pointer[ImageOperand::Sample] = self.address.extra;
        } else if usage == ImageUsage::Sampled {
            pointer[ImageOperand::Level] = self.address.level;
        }
        match self.access.op {
            Op::Load => self.load(b, &pointer),
            Op::Store => self.store(b, &pointer),
            _ => {
                // The guest leaves an atomic operation on texels of another size undefined.
                let format = field(b, key::FORMAT, &self.key);
                let fits = b.ieq_with(format, pointer.image.format.into());
                let (mode, value, comparand) = (self.access.atomic(), self.access.arg(1), self.access.arg(2));
                b.guarded(fits, self.access.ty, |b| b.update_image(mode, &pointer, value, comparand))
            }
        }
    }

    /// Replaces the result of a load by the map in which each sample has its own colour, if the image is such a map.
    pub fn or_sample_map(&self, b: &mut Builder, result: Value) -> Value {
        let is_map = field(b, key::IS_SAMPLE_MAP, &self.key);
        if self.access.op != Op::Load || is_map == Value::ZERO {
            return result;
        }
        let words = [0x7654_3210, 0xfedc_ba98, 0, 0].map(|word| b.word(word));
        let (is_map, map) = (b.ine(is_map, Value::ZERO), to_registers(b, self.form, Texel::Unsigned, words));
        b.select(is_map, map, result)
    }

    fn channel(&self, b: &mut Builder, component: usize) -> Value {
        field(b, key::SWIZZLE.nth(component), &self.key)
    }

    fn spare_bits(&self, b: &mut Builder, component: usize) -> Value {
        field(b, key::SPARE_BITS.nth(component), &self.key)
    }

    fn load(&self, b: &mut Builder, pointer: &ImagePointer) -> Value {
        let (texel, fetched) = (pointer.image.texel, b.read_image(ImageRead::Fetch, pointer));
        let mut components = [Value::ZERO; 4];
        for component in self.form.moved() {
            components[component] = if self.form.has(Parts::RAW) {
                self.raw_word(b, fetched, component)
            } else {
                let channel = self.channel(b, component);
                swizzled(b, texel, fetched, channel)
            };
        }
        to_registers(b, self.form, texel, components)
    }

    fn raw_word(&self, b: &mut Builder, fetched: Value, component: usize) -> Value {
        let word = b.component(fetched, component as u32);
        if component == 0 && self.form.has(Parts::SIGNED) {
            let spare = self.spare_bits(b, 0);
            let raised = b.shl(word, spare);
            return b.ashr(raised, spare);
        }
        // A host fills a missing fourth component with one.
        let (has_four, last) = (field(b, key::HAS_FOUR_WORDS, &self.key), component == 3);
        let is_kept = if last { b.ine(has_four, Value::ZERO) } else { Value::TRUE };
        b.select(is_kept, word, Value::ZERO)
    }

    fn store(&self, b: &mut Builder, pointer: &ImagePointer) -> Value {
        let (texel, is_raw) = (pointer.image.texel, self.form.has(Parts::RAW));
        let given = from_registers(b, self.form, texel, self.access.arg(1));
        let components = [0, 1, 2, 3].map(|component| {
            let spare = self.spare_bits(b, component);
            if is_raw {
                let ones = b.word(u32::MAX);
                let mask = b.lshr(ones, spare);
                return b.and(given[component], mask);
            }
            // Memory gets the first component that a load would take from there.
            let word = (0..4).rev().fold(Value::ZERO, |rest, source| {
                let channel = self.channel(b, source);
                let is_source = b.ieq_with(channel, Channel::IDENTITY[component] as u64);
                b.select(is_source, given[source], rest)
            });
            let word = saturate(b, texel, word, spare);
            b.bitcast(Type::of(texel.scalar()), word)
        });
        let components = b.vector(&components);
        b.write_image(pointer, components);
        Value::NONE
    }
}

/// The component of a texel, or the constant, that a [`Channel`] names.
fn swizzled(b: &mut Builder, texel: Texel, fetched: Value, channel: Value) -> Value {
    let ty = Type::of(texel.scalar());
    let (zero, one) = (b.zero(ty), if texel == Texel::Float { b.single(1.0) } else { b.word(1) });
    let (is_one, is_constant) = (b.ieq_with(channel, Channel::One as u64), b.ult_with(channel, Channel::X as u64));
    let (constant, position) = (b.select(is_one, one, zero), b.and_with(channel, 3));
    let component = b.emit(Inst::of(Op::Extract, ty, [fetched, position]));
    b.select(is_constant, constant, component)
}

/// Brings an integer into the range of one that is `spare` bits short of a word.
fn saturate(b: &mut Builder, texel: Texel, word: Value, spare: Value) -> Value {
    if spare == Value::ZERO || texel == Texel::Float {
        return word;
    }
    let largest = b.word(u32::MAX >> u32::from(texel == Texel::Signed));
    let most = b.lshr(largest, spare);
    if texel == Texel::Unsigned {
        return b.umin(word, most);
    }
    let (least, lowered) = (b.not(most), b.smin(word, most));
    b.smax(lowered, least)
}

/// The words that an instruction writes for these components.
pub fn to_registers(b: &mut Builder, form: Form, texel: Texel, components: [Value; 4]) -> Value {
    let mut words = [Value::ZERO; 4];
    for (position, component) in form.moved().enumerate() {
        if !form.has(Parts::SHORT_DATA) {
            words[position] = b.bitcast(Type::I32, components[component]);
            continue;
        }
        let half = if texel == Texel::Float {
            let single = b.bitcast(Type::F32, components[component]);
            let half = b.float_convert(Op::FConvert, FloatMode::IEEE, Type::F16, single);
            b.convert(Op::HalfToBits, Type::I32, half)
        } else {
            let spare = b.word(16);
            let saturated = saturate(b, texel, components[component], spare);
            b.and_with(saturated, 0xffff)
        };
        let placed = b.shl_by(half, 16 * (position as u32 % 2));
        words[position / 2] = b.or(words[position / 2], placed);
    }
    b.vector(&words[..form.data_words() as usize])
}

/// The bits of the components that an instruction stores. Those that it leaves out are zero.
fn from_registers(b: &mut Builder, form: Form, texel: Texel, words: Value) -> [Value; 4] {
    let mut components = [Value::ZERO; 4];
    for (position, component) in (0..).zip(form.moved()) {
        if !form.has(Parts::SHORT_DATA) {
            components[component] = b.component(words, position);
            continue;
        }
        let word = b.component(words, position / 2);
        let half = b.field(if texel == Texel::Signed { Op::SField } else { Op::UField }, word, position % 2 * 16, 16);
        components[component] = if texel == Texel::Float { widen_half(b, half) } else { half };
    }
    components
}

/// The bits of the `f32` that equals the `f16` in a word's low half.
pub fn widen_half(b: &mut Builder, word: Value) -> Value {
    let half = b.convert(Op::HalfFromBits, Type::F16, word);
    let single = b.float_convert(Op::FConvert, FloatMode::IEEE, Type::F32, half);
    b.bitcast(Type::I32, single)
}
