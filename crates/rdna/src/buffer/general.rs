//! Accesses that read their descriptor when they run, and go to guest memory. They share a few functions.

use shaderlift_ir::{Access, Builder, Input, Inst, Op, Type, Value};
use shaderlift_plan::Expander;

use super::{Site, formatted, moved};
use crate::descriptor::{Bounds, Field, buffer};
use crate::lift::{GUEST, canonical_address};

pub const QUAD: Type = Type::words(4);
/// The address of what is out of range. No access can start there and be whole.
const NOWHERE: u64 = u64::MAX;

/// A shared function. The arguments of each start with an [`Element`].
#[derive(Clone, Copy)]
pub struct Function {
    pub job: Job,
    pub stores: bool,
    pub coherent: bool,
}

#[derive(Clone, Copy)]
pub enum Job {
    /// Gives the address of a piece of so many bytes, so many bytes into the element, or [`NOWHERE`].
    Locate,
    /// Moves so many words, each checked alone or with the first.
    Words,
    /// Moves an element of a format.
    Formatted,
}

impl Function {
    pub fn of(job: Job, access: &Inst) -> Self {
        Self { job, stores: access.op == Op::Store, coherent: access.access().contains(Access::COHERENT) }
    }

    pub fn call(self, x: &mut Expander, element: Element, rest: &[Value]) -> Value {
        let result = match self.job {
            Job::Locate => Type::I64,
            _ if self.stores => Type::VOID,
            _ => QUAD,
        };
        let name = (self.job as u64) << 2 | u64::from(self.stores) << 1 | u64::from(self.coherent);
        let function = x.function(name, result, matches!(self.job, Job::Locate));
        let mut arguments = [element.descriptor, element.position, Value::NONE, Value::NONE, Value::NONE];
        arguments[2..][..rest.len()].copy_from_slice(rest);
        x.call(function, &arguments[..2 + rest.len()])
    }

    pub fn access(self) -> Access {
        if self.coherent { Access::COHERENT } else { Access::PLAIN }
    }
}

/// Where an access starts.
#[derive(Clone, Copy)]
pub struct Element {
    pub descriptor: Value,
    /// The index, offset, scalar offset and lane number.
    pub position: Value,
}

impl Element {
    pub(super) fn of(b: &mut Builder, site: &Site) -> Self {
        let ([index, offset, scalar_offset, ..], lane) = (site.request.arguments, b.input(Input::Lane));
        Self {
            descriptor: b.vector(&site.request.descriptors[..4]),
            position: b.vector(&[index, offset, scalar_offset, lane]),
        }
    }

    /// A pointer to a piece that is `distance` bytes in, and in range if `bytes` from there on are.
    pub fn pointer(self, x: &mut Expander, distance: Value, bytes: Value, mask: u64, guard: Value) -> Value {
        let address = Function { job: Job::Locate, stores: false, coherent: false }.call(x, self, &[distance, bytes]);
        let (is_inside, aligned) = (x.ine_with(address, NOWHERE), x.and_with(address, mask));
        let guard = x.and(guard, is_inside);
        x.place(GUEST, aligned, guard)
    }
}

pub(super) fn transfer(x: &mut Expander, site: &Site, mut access: Inst, bytes: u32) -> Value {
    let (ty, guard) = (moved(x, &access), site.request.guard);
    if site.form.scalar {
        return scalar(x, site, access);
    }
    let (element, size) = (Element::of(x, site), x.word(bytes));
    if ty.components() == 1 {
        let mask = if bytes < 4 || site.form.formatted { u64::MAX } else { !3 };
        access.args[0] = element.pointer(x, Value::ZERO, size, mask, guard).raw();
        return x.emit(access);
    }
    let (function, is_whole) = (Function::of(Job::Words, &access), x.word(site.form.formatted.into()));
    let (size, data) = (x.select(guard, size, Value::ZERO), padded(x, &access));
    let words = function.call(x, element, &[size, is_whole, data]);
    shortened(x, words, access.ty)
}

/// What an access stores, as four words.
pub fn padded(b: &mut Builder, access: &Inst) -> Value {
    let count = if access.op == Op::Store { b.ty(access.arg(1)).components() } else { 0 };
    let words = [0, 1, 2, 3].map(|word| if word < count { b.component(access.arg(1), word) } else { Value::ZERO });
    b.vector(&words)
}

/// The first of four words, as the result of an access.
pub fn shortened(b: &mut Builder, words: Value, ty: Type) -> Value {
    if ty == Type::VOID {
        return Value::NONE;
    }
    let words = [0, 1, 2, 3].map(|word| b.component(words, word));
    b.vector(&words[..ty.components() as usize])
}

fn read_field(b: &mut Builder, words: &[Value], field: Field) -> Value {
    b.field(Op::UField, words[field.word], field.low, field.width)
}

/// A scalar access has no index, and its size is in records or else in bytes.
fn scalar(b: &mut Builder, site: &Site, mut access: Inst) -> Value {
    let (words, offset) = (&site.request.descriptors, site.request.arguments[1]);
    let (low, stride) = (b.and_with(words[0], !3), read_field(b, words, buffer::STRIDE));
    let (base, stride) = (canonical_address(b, low, words[1]), b.binary_with(Op::UMax, stride, 1));
    let (size, excess) = (b.imul(words[2], stride), b.binary(Op::UMulHigh, words[2], stride));
    let (is_huge, most) = (b.ine(excess, Value::ZERO), b.word(u32::MAX));
    let size = b.select(is_huge, most, size);
    let (start, wide_offset) = (b.umin(offset, size), b.convert(Op::ZExt, Type::I64, offset));
    let (room, address) = (b.isub(size, start), b.iadd(base, wide_offset));
    let holds = |b: &mut Builder, word: u32| {
        let last_byte = b.word(4 * word + 3);
        b.ult(last_byte, room)
    };

    let (ty, first) = (moved(b, &access), holds(b, 0));
    if access.op == Op::Store {
        for word in 0..ty.components() {
            let (inside, address) = (holds(b, word), b.iadd_with(address, (4 * word).into()));
            let (guard, part) = (b.and(site.request.guard, inside), b.component(access.arg(1), word));
            let pointer = b.place(GUEST, address, guard);
            b.store(access.access(), pointer, part);
        }
        return Value::NONE;
    }
    let inside = if ty == Type::I64 { holds(b, 1) } else { first };
    let guard = b.and(site.request.guard, inside);
    access.args[0] = b.place(GUEST, address, guard).raw();
    let loaded = b.emit(access);
    let mut words = [Value::NONE; 4];
    for (result, word) in words.iter_mut().zip(0..ty.components()) {
        let (inside, part) = (if word == 0 { Value::TRUE } else { holds(b, word) }, b.component(loaded, word));
        *result = b.select(inside, part, Value::ZERO);
    }
    b.vector(&words[..ty.components() as usize])
}

pub fn build_function(x: &mut Expander, name: u64) -> Value {
    let job = [Job::Locate, Job::Words, Job::Formatted][name as usize >> 2];
    let function = Function { job, stores: name & 2 != 0, coherent: name & 1 != 0 };
    let element = Element { descriptor: x.argument(QUAD), position: x.argument(QUAD) };
    match job {
        Job::Locate => locate(x, element),
        Job::Words => move_words(x, function, element),
        Job::Formatted => formatted::build_function(x, function, element),
    }
}

fn locate(b: &mut Builder, element: Element) -> Value {
    let [distance, bytes] = [Type::I32; 2].map(|ty| b.argument(ty));
    let words = [0, 1, 2, 3].map(|word| b.component(element.descriptor, word));
    let [index, offset, scalar_offset, lane] = [0, 1, 2, 3].map(|word| b.component(element.position, word));
    let [stride, swizzled, index_stride, adds_lane, bounds, kind] =
        [buffer::STRIDE, buffer::SWIZZLED, buffer::INDEX_STRIDE, buffer::ADDS_LANE, buffer::BOUNDS, buffer::TYPE]
            .map(|field| read_field(b, &words, field));
    let (records, added) = (words[2], b.imul(lane, adds_lane));
    let (index, offset) = (b.iadd(index, added), b.iadd(offset, distance));
    let wide = |b: &mut Builder, word| b.convert(Op::ZExt, Type::I64, word);

    // A swizzled buffer interleaves the words of 2^`shift` records. With a shift of zero that is the plain layout.
    let shift = b.iadd_with(index_stride, 3);
    let shift = b.imul(shift, swizzled);
    let (group, in_word, whole_words) = (b.lshr(index, shift), b.and_with(offset, 3), b.and_with(offset, !3));
    let first = b.shl(group, shift);
    let neighbours = b.isub(index, first);
    let (neighbours, spread) = (b.shl_by(neighbours, 2), b.shl(whole_words, shift));
    let (start, within) = (b.imul(first, stride), b.or(neighbours, in_word));
    let position = [spread, within].into_iter().fold(start, |sum, term| b.iadd(sum, term));
    let (base, position, moved) = (canonical_address(b, words[0], words[1]), wide(b, position), wide(b, scalar_offset));
    let address = [position, moved].into_iter().fold(base, |sum, term| b.iadd(sum, term));

    let ends_by = |b: &mut Builder, start, limit| {
        let start = b.umin(start, limit);
        let room = b.isub(limit, start);
        b.ule(bytes, room)
    };
    let (has_index, has_offset, raw_offset) =
        (b.ult(index, records), b.ult(offset, stride), b.iadd(offset, scalar_offset));
    let (in_record, in_bytes) = (ends_by(b, offset, stride), ends_by(b, raw_offset, records));
    let interleaved_stride = b.imul(swizzled, stride);
    let (is_interleaved, in_interleaved) = (b.ine(interleaved_stride, Value::ZERO), b.and(has_index, in_record));
    let checks = [
        (Bounds::IndexAndOffset, b.and(has_index, has_offset)),
        (Bounds::Index, has_index),
        (Bounds::Unchecked, b.ine(records, Value::ZERO)),
    ];
    let raw = b.select(is_interleaved, in_interleaved, in_bytes);
    let is_inside = checks.into_iter().fold(raw, |rest, (mode, check)| {
        let applies = b.ieq_with(bounds, mode as u64);
        b.select(applies, check, rest)
    });
    let (is_buffer, nowhere) = (b.ieq(kind, Value::ZERO), b.constant(Type::I64, NOWHERE));
    let is_inside = b.and(is_inside, is_buffer);
    b.select(is_inside, address, nowhere)
}

fn move_words(x: &mut Expander, function: Function, element: Element) -> Value {
    let [bytes, is_whole, data] = [Type::I32, Type::I32, QUAD].map(|ty| x.argument(ty));
    let (is_whole, word_bytes) = (x.ine(is_whole, Value::ZERO), x.word(4));
    let [_, words] = x.repeat_with([Value::ZERO, data], |x, [distance, words]| {
        let (slot, rest, is_wanted) = (x.lshr_by(distance, 2), x.isub(bytes, distance), x.ult(distance, bytes));
        let checked = x.select(is_whole, rest, word_bytes);
        let pointer = element.pointer(x, distance, checked, !3, is_wanted);
        let next = x.iadd_with(distance, 4);
        let words = if function.stores {
            let word = x.emit(Inst::of(Op::Extract, Type::I32, [words, slot]));
            x.store(function.access(), pointer, word);
            words
        } else {
            let word = x.load(Type::I32, function.access(), pointer);
            x.emit(Inst::of(Op::Insert, QUAD, [words, slot, word]))
        };
        (x.ult(next, bytes), [next, words])
    });
    if function.stores { Value::NONE } else { words }
}
