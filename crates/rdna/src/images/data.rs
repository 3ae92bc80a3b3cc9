//! The way in which the components of a texel lie in registers. Components are words, whatever they stand for.

use shaderlift_ir::{Builder, FloatMode, ImagePointer, Op, Texel, Type, Value};

use super::{Form, Parts};

/// What a texel's components stand for: the number of a [`Texel`], which need not be a constant.
#[derive(Clone, Copy)]
pub struct Numbers(pub Value);

impl Numbers {
    pub fn of(b: &mut Builder, texel: Texel) -> Self {
        Self(b.word(texel as u32))
    }

    fn are(self, b: &mut Builder, texel: Texel) -> Value {
        b.ieq_with(self.0, texel as u64)
    }

    pub fn one(self, b: &mut Builder) -> Value {
        let (are_floats, float, integer) = (self.are(b, Texel::Float), b.word(1f32.to_bits()), b.word(1));
        b.select(are_floats, float, integer)
    }

    /// Brings an integer into the range of one that is `spare` bits short of a word.
    pub fn saturate(self, b: &mut Builder, word: Value, spare: Value) -> Value {
        if spare == Value::ZERO {
            return word;
        }
        let ones = b.word(u32::MAX);
        let (are_signed, most) = (self.are(b, Texel::Signed), b.lshr(ones, spare));
        let (unsigned, most_signed) = (b.umin(word, most), b.lshr_by(most, 1));
        let (least, lowered) = (b.not(most_signed), b.smin(word, most_signed));
        let signed = b.smax(lowered, least);
        b.select(are_signed, signed, unsigned)
    }

    fn narrow(self, b: &mut Builder, word: Value) -> Value {
        let (are_floats, single, spare) = (self.are(b, Texel::Float), b.bitcast(Type::F32, word), b.word(16));
        let half = b.float_convert(Op::FConvert, FloatMode::IEEE, Type::F16, single);
        let (float, saturated) = (b.convert(Op::HalfToBits, Type::I32, half), self.saturate(b, word, spare));
        let integer = b.and_with(saturated, 0xffff);
        b.select(are_floats, float, integer)
    }

    fn widen(self, b: &mut Builder, word: Value, offset: u32) -> Value {
        let [unsigned, signed] = [Op::UField, Op::SField].map(|op| b.field(op, word, offset, 16));
        let [are_floats, are_signed] = [Texel::Float, Texel::Signed].map(|texel| self.are(b, texel));
        let (float, integer) = (widen_half(b, unsigned), b.select(are_signed, signed, unsigned));
        b.select(are_floats, float, integer)
    }

    /// The words that an instruction writes, given how to get each component.
    pub fn to_registers(self, b: &mut Builder, form: Form, mut get: impl FnMut(&mut Builder, usize) -> Value) -> Value {
        let mut words = [Value::ZERO; 4];
        for (position, component) in form.moved().enumerate() {
            let word = get(b, component);
            if form.has(Parts::SHORT_DATA) {
                let half = self.narrow(b, word);
                let placed = b.shl_by(half, 16 * (position as u32 % 2));
                words[position / 2] = b.or(words[position / 2], placed);
            } else {
                words[position] = word;
            }
        }
        b.vector(&words[..form.data_words() as usize])
    }

    /// The components that an instruction stores. Those that it leaves out are zero.
    pub fn read_registers(self, b: &mut Builder, form: Form, words: Value) -> [Value; 4] {
        let (is_short, mut components) = (form.has(Parts::SHORT_DATA), [Value::ZERO; 4]);
        for (position, component) in (0..).zip(form.moved()) {
            let word = b.component(words, position >> u32::from(is_short));
            components[component] = if is_short { self.widen(b, word, position % 2 * 16) } else { word };
        }
        components
    }
}

/// The bits of the `f32` that equals the `f16` in a word's low half.
pub fn widen_half(b: &mut Builder, word: Value) -> Value {
    let half = b.convert(Op::HalfFromBits, Type::F16, word);
    let single = b.float_convert(Op::FConvert, FloatMode::IEEE, Type::F32, half);
    b.bitcast(Type::I32, single)
}

/// Casts what goes to or comes from an image. Casts of single components fold away, unless a merge lies between.
pub fn cast(b: &mut Builder, pointer: &ImagePointer, component: Type, value: Value) -> Value {
    let count = b.ty(value).components();
    if pointer.image.is_heap || b.ty(value).scalar() == component.scalar() {
        return b.bitcast(Type::vector(component.scalar(), count), value);
    }
    let mut components = [Value::NONE; 4];
    for position in 0..count {
        let part = b.component(value, position);
        components[position as usize] = b.bitcast(component, part);
    }
    b.vector(&components[..count as usize])
}
