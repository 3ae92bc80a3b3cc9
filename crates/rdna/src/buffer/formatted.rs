//! Loads and stores that convert between a format and what a shader sees.
//!
//! Everything here works on values. With a known format they are constants, and the builder keeps only what applies.

use shaderlift_ir::{Builder, Inst, Op, Type, Value};
use shaderlift_plan::Expander;

use super::convert::Component;
use super::general::{Element, Function, Job, QUAD, padded, shortened};
use super::{Site, sized};
use crate::descriptor::{Channel, DataFormat, buffer};

/// Set above the format and channels where components have 16 bits.
const NARROW: u32 = 1 << 19;
const WIDTH_BITS: u32 = 6;

/// The widths of a format's components, and above them its kind of number. Zero if there is no such format.
fn summary(format: u32) -> u32 {
    DataFormat::from_number(format).map_or(0, |format| {
        format.widths.iter().rev().fold(format.numeric as u32, |bits, &width| bits << WIDTH_BITS | u32::from(width))
    })
}

/// As [`summary`]. Formats come in runs in which only the kind of number counts up.
fn look_up(b: &mut Builder, format: Value) -> Value {
    if let Some(format) = b.bits(format) {
        return b.word(summary(format as u32));
    }
    let step = |format: u32| summary(format).wrapping_sub(format << (4 * WIDTH_BITS));
    let last = (0..1 << buffer::FORMAT.width).rfind(|&format| summary(format) != 0).unwrap_or(0);
    let run = (1..=last).filter(|&first| step(first) != step(first - 1)).fold(Value::ZERO, |earlier, first| {
        let (is_earlier, bits) = (b.ult_with(format, first.into()), b.word(step(first)));
        b.select(is_earlier, earlier, bits)
    });
    let (count, exists) = (b.shl_by(format, 4 * WIDTH_BITS), b.ult_with(format, u64::from(last) + 1));
    let bits = b.iadd(run, count);
    b.select(exists, bits, Value::ZERO)
}

/// A format with its channels.
struct Conversion {
    components: [Component; 4],
    /// The lowest bit of each component in the element.
    offsets: [Value; 4],
    bytes: Value,
    channels: [Value; 4],
}

impl Conversion {
    /// Reads the low bits of a descriptor's last word.
    fn new(b: &mut Builder, word: Value) -> Self {
        let format = b.field(Op::UField, word, buffer::FORMAT.low, buffer::FORMAT.width);
        let (summary, narrow) = (look_up(b, format), b.and_with(word, NARROW.into()));
        let (numeric, narrow) = (b.lshr_by(summary, 4 * WIDTH_BITS), b.ine(narrow, Value::ZERO));
        let widths = [0, 1, 2, 3].map(|number| b.field(Op::UField, summary, number * WIDTH_BITS, WIDTH_BITS));
        let mut end = Value::ZERO;
        let offsets = widths.map(|width| {
            let next = b.iadd(end, width);
            std::mem::replace(&mut end, next)
        });
        Self {
            components: widths.map(|width| Component { width, numeric, narrow }),
            offsets,
            bytes: b.lshr_by(end, 3),
            channels: [0, 1, 2, 3].map(|number| b.field(Op::UField, word, 3 * number, 3)),
        }
    }

    /// The first `count` components that a shader sees in an element's words.
    fn decode(&self, b: &mut Builder, words: Value, count: usize) -> Value {
        let stored = self.map_components(b, |b, component, offset, _| {
            let (slot, shift) = (b.lshr_by(offset, 5), b.and_with(offset, 31));
            let slot = b.and_with(slot, 3);
            let word = b.emit(Inst::of(Op::Extract, Type::I32, [words, slot]));
            component.decode(b, word, shift)
        });
        let one = self.components[0].one(b);
        let seen = self.channels.map(|channel| {
            let sources = [(Channel::One, one)].into_iter().chain(Channel::IDENTITY.into_iter().zip(stored));
            sources.fold(Value::ZERO, |rest, (code, value)| {
                let is_chosen = b.ieq_with(channel, code as u64);
                b.select(is_chosen, value, rest)
            })
        });
        b.vector(&seen[..count])
    }

    /// An element's words, from the four components that a shader gives.
    fn encode(&self, b: &mut Builder, given: Value) -> [Value; 4] {
        let placed = self.map_components(b, |b, component, offset, number| {
            let code = b.iadd_with(number, Channel::X as u64);
            let value = (0..4).rev().fold(Value::ZERO, |rest, source| {
                let (is_chosen, value) = (b.ieq(self.channels[source as usize], code), b.component(given, source));
                b.select(is_chosen, value, rest)
            });
            let (bits, shift) = (component.encode(b, value), b.and_with(offset, 31));
            b.shl(bits, shift)
        });
        [0, 1, 2, 3].map(|word| {
            placed.into_iter().zip(self.offsets).fold(Value::ZERO, |bits, (placed, offset)| {
                let slot = b.lshr_by(offset, 5);
                let is_here = b.ieq_with(slot, word);
                let part = b.select(is_here, placed, Value::ZERO);
                b.or(bits, part)
            })
        })
    }

    /// Gives a word for each component from it, its offset and its number. An unknown format takes a loop.
    fn map_components(
        &self,
        b: &mut Builder,
        each: impl Fn(&mut Builder, Component, Value, Value) -> Value,
    ) -> [Value; 4] {
        let present = |b: &mut Builder, component: Component, offset, number| {
            let exists = b.ine(component.width, Value::ZERO);
            b.guarded(exists, Type::I32, |b| each(b, component, offset, number))
        };
        if self.bytes.is_constant() {
            return [0, 1, 2, 3].map(|number| {
                let position = b.word(number as u32);
                present(b, self.components[number], self.offsets[number], position)
            });
        }
        let (widths, offsets) = (b.vector(&self.components.map(|component| component.width)), b.vector(&self.offsets));
        let [_, words] = b.repeat([Value::ZERO, widths], |b, [number, words]| {
            let [width, offset] =
                [widths, offsets].map(|list| b.emit(Inst::of(Op::Extract, Type::I32, [list, number])));
            let (word, next) =
                (present(b, Component { width, ..self.components[0] }, offset, number), b.iadd_with(number, 1));
            (b.ult_with(next, 4), [next, b.emit(Inst::of(Op::Insert, QUAD, [words, number, word]))])
        });
        [0, 1, 2, 3].map(|number| b.component(words, number))
    }
}

/// Builds a formatted access. `known` has the format and channels of a descriptor that is bound.
pub(super) fn expand(x: &mut Expander, site: &Site, known: Option<u32>) -> Value {
    const IDENTITY: u32 = 0o7654;
    let (mut access, narrow) = (site.request.access, if site.form.narrow { NARROW } else { 0 });
    let given = padded(x, &access);
    let Some(word) = site.form.format.map(|format| format << buffer::FORMAT.low | IDENTITY).or(known) else {
        let word = x.and_with(site.request.descriptors[3], (NARROW - 1).into());
        let (word, element) = (x.or_with(word, narrow.into()), Element::of(x, site));
        let guard = x.one_if(site.request.guard);
        let seen = Function::of(Job::Formatted, &access).call(x, element, &[word, guard, given]);
        return shortened(x, seen, access.ty);
    };
    let word = x.word(word | narrow);
    let conversion = Conversion::new(x, word);
    let bytes = x.bits(conversion.bytes).unwrap_or(0) as u32;
    let (count, wanted) = (bytes.div_ceil(4), access.ty.components() as usize);
    access = access.with_mode(sized(access.access(), bytes));
    if access.op == Op::Store {
        if count != 0 {
            let words = conversion.encode(x, given);
            access.args[1] = x.vector(&words[..count as usize]).raw();
            site.transfer(x, access, bytes);
        }
        return Value::NONE;
    }
    let mut words = [Value::ZERO; 4];
    if count != 0 {
        let loaded = site.transfer(x, Inst { ty: Type::words(count), ..access }, bytes);
        words.iter_mut().zip(0..count).for_each(|(word, number)| *word = x.component(loaded, number));
    }
    let words = x.vector(&words);
    conversion.decode(x, words, wanted)
}

pub fn build_function(x: &mut Expander, function: Function, element: Element) -> Value {
    let [word, guard, given] = [Type::I32, Type::I32, QUAD].map(|ty| x.argument(ty));
    let conversion = Conversion::new(x, word);
    let (bytes, is_whole) = (x.imul(conversion.bytes, guard), x.word(1));
    let words = if function.stores { conversion.encode(x, given) } else { [Value::ZERO; 4] };
    let (data, is_short) = (x.vector(&words), x.ult_with(bytes, 4));
    let word_bytes = x.select(is_short, Value::ZERO, bytes);
    let mut loaded = Function { job: Job::Words, ..function }.call(x, element, &[word_bytes, is_whole, data]);
    for size in [1, 2] {
        let (applies, access) = (x.ieq_with(bytes, size.into()), sized(function.access(), size));
        let pointer = element.pointer(x, Value::ZERO, bytes, u64::from(size).wrapping_neg(), applies);
        if function.stores {
            x.store(access, pointer, words[0]);
        } else {
            let (short, first) = (x.load(Type::I32, access, pointer), x.component(loaded, 0));
            let first = x.or(first, short);
            loaded = x.emit(Inst::of(Op::Insert, QUAD, [loaded, Value::ZERO, first]));
        }
    }
    if function.stores { Value::NONE } else { conversion.decode(x, loaded, 4) }
}
