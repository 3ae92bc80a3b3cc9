//! The shared functions that find the memory behind a position.

use shaderlift_ir::{Access, Base, Buffer, Builder, Inst, Memory, MemoryId, Op, Type, Value};
use shaderlift_target::{Feature, Profile, host};

use super::shape::{Action, Shape, Spot, low_bits};
use super::{base_address, base_of, tables};
use shaderlift_ir::Helpers;

/// A function's meaning. Positions in guest memory, and offsets in buffers traced from it, are `i64`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Helper {
    /// An access of this shape at a position of this type.
    Access(MemoryId, Type, Shape),
    /// A load or store of up to 16 bytes, one at a time, in this memory; `None` is guest memory.
    Bytewise(Option<MemoryId>, Access),
    /// The device address of a guest address. On a miss it records a fault, and gives an offset in the fault buffer.
    Translate,
}

const QUAD: Type = Type::words(4);

/// Builds one way to make an access, and gives its result.
type Arm<'f, 'a> = &'f mut dyn FnMut(&mut Router<'a>, &mut Builder) -> Value;
type SpotArm<'f> = &'f dyn Fn(&mut Builder, Spot) -> Value;

pub struct Router<'a> {
    pub profile: &'a Profile,
    helpers: &'a mut Helpers<Helper>,
}

impl<'a> Router<'a> {
    pub fn new(profile: &'a Profile, helpers: &'a mut Helpers<Helper>) -> Self {
        Self { profile, helpers }
    }

    pub fn call_access(
        &mut self,
        b: &mut Builder,
        memory: MemoryId,
        shape: Shape,
        position: Value,
        operands: [Value; 2],
    ) -> Value {
        let arguments = [position, operands[0], operands[1]];
        self.call(
            b,
            Helper::Access(memory, b.ty(position), shape),
            shape.result(),
            &arguments[..1 + shape.operand_count()],
        )
    }

    fn call(&mut self, b: &mut Builder, helper: Helper, result: Type, arguments: &[Value]) -> Value {
        let function = self.helpers.function(b, helper, result, false);
        if matches!(helper, Helper::Bytewise(..)) {
            b.outline(function);
        }
        b.call(function, arguments)
    }

    pub fn build_helpers(&mut self, b: &mut Builder) {
        while let Some(helper) = self.helpers.begin_next(b) {
            let result = match helper {
                Helper::Access(memory, position_type, shape) => {
                    let position = b.argument(position_type);
                    let operands = [0, 1]
                        .map(|slot| if slot < shape.operand_count() { b.argument(shape.ty) } else { Value::NONE });
                    self.access(b, memory, shape, position, operands)
                }
                Helper::Bytewise(memory, access) => self.build_bytewise(b, memory, access),
                Helper::Translate => {
                    let [address, on_miss] = [Type::I64; 2].map(|ty| b.argument(ty));
                    tables::translate(b, address, on_miss)
                }
            };
            b.return_value(result);
            b.end();
        }
    }

    /// Builds in place what [`call_access`](Self::call_access) calls.
    pub fn access(
        &mut self,
        b: &mut Builder,
        memory: MemoryId,
        shape: Shape,
        position: Value,
        operands: [Value; 2],
    ) -> Value {
        let fast: SpotArm = &|b, spot| shape.perform(b, spot, operands);
        let is_atomic = shape.is_atomic();

        if b.ty(position) == Type::I32 {
            // A single aligned element is either all there or all missing.
            let is_whole = is_atomic || (shape.bytes() <= 4 && shape.alignment == shape.bytes());
            return self.within(b, memory, position, shape, fast, &mut |router, b| match is_whole {
                true => b.zero(shape.result()),
                false if shape.alignment >= 4 => router.wordwise(b, memory, position, shape, operands[0]),
                false => router.call_bytewise(b, Some(memory), position, shape, operands[0]),
            });
        }
        let is_traced = b.header.memory(memory) != Memory::Guest;
        let has_pages = self.profile.has(Feature::DeviceAddress);
        let untraced: Arm = &mut |router, b| {
            let base = base_address(b, memory);
            let address = b.iadd(base, position);
            let slow: Arm = &mut |router, b| match is_atomic {
                true => miss(b, address, shape),
                false if has_pages && shape.alignment == 4 => {
                    let guest = b.header_mut().declare(Memory::Guest);
                    router.wordwise(b, guest, address, shape, operands[0])
                }
                false => router.call_bytewise(b, None, address, shape, operands[0]),
            };
            // What a binding could not serve is too rare to be worth a second fast path.
            let has_one_path = has_pages && shape.alignment == shape.bytes();
            if is_traced && !is_atomic && !has_one_path {
                slow(router, b)
            } else {
                router.anywhere(b, address, shape, Value::from_bool(shape.writes()), fast, slow)
            }
        };
        if is_traced { self.within(b, memory, position, shape, fast, untraced) } else { untraced(self, b) }
    }

    /// Where an access would land in `memory`, and whether it is aligned and lies wholly there.
    fn locate(&self, b: &mut Builder, memory: MemoryId, position: Value, shape: Shape) -> (Spot, Value) {
        let unit = shape.unit(b.header.memory(memory), self.profile);
        let mut length = match b.header.memory(memory) {
            Memory::Shared { words } => {
                let words = b.extent(words);
                if unit < 4 { b.shl_by(words, (4 / unit).ilog2()) } else { b.lshr_by(words, (unit / 4).ilog2()) }
            }
            Memory::Private { words } => b.word(words),
            _ => b.length(memory, unit),
        };
        let is_short =
            b.operand_of(Op::ZExt, position).is_some() || b.bits(position).is_some_and(|bits| bits >> 32 == 0);
        let position = if is_short && unit >= 4 && b.ty(position) == Type::I64 { b.low(position) } else { position };
        let mut index = b.lshr_by(position, unit.ilog2());
        let last = b.iadd_with(index, (shape.bytes().div_ceil(unit) - 1).into());
        if b.ty(position) == Type::I64 {
            (length, index) = (b.convert(Op::ZExt, Type::I64, length), b.low(index));
        }
        let (in_range, aligned) = (b.ult(last, length), is_aligned(b, position, shape));
        (Spot { memory, unit, index, position }, b.and(in_range, aligned))
    }

    /// Takes the fast path if the access fits in `memory`.
    fn within(
        &mut self,
        b: &mut Builder,
        memory: MemoryId,
        position: Value,
        shape: Shape,
        fast: SpotArm,
        slow: Arm<'_, 'a>,
    ) -> Value {
        let (spot, fits) = self.locate(b, memory, position, shape);
        b.if_else(fits, |b| [fast(b, spot)], |b| [slow(self, b)])[0]
    }

    /// Takes the fast path if the access is aligned and lies wholly in one page, or without a page table in one buffer.
    fn anywhere(
        &mut self,
        b: &mut Builder,
        address: Value,
        shape: Shape,
        writes: Value,
        fast: SpotArm,
        slow: Arm<'_, 'a>,
    ) -> Value {
        if !self.profile.has(Feature::DeviceAddress) {
            return self.search(b, address, shape, fast, slow);
        }
        let mut fits = is_aligned(b, address, shape);
        if shape.bytes() > shape.alignment.max(4) {
            let offset = low_bits(b, address, host::PAGE_BYTES as u32 - 1);
            let in_page = b.ult_with(offset, host::PAGE_BYTES - u64::from(shape.bytes()) + 1);
            fits = b.and(fits, in_page);
        }
        let translate = self.helpers.function(b, Helper::Translate, Type::I64, false);
        let unit = shape.unit(Memory::Device, self.profile);
        let fast = |b: &mut Builder| {
            let [loads, stores] =
                [host::MISSED_LOADS, host::MISSED_STORES].map(|offset| b.constant(Type::I64, offset.into()));
            let on_miss = b.select(writes, stores, loads);
            let (memory, position) = (b.header_mut().declare(Memory::Device), b.call(translate, &[address, on_miss]));
            let index = if shape.bytes() < unit { b.and_with(position, !3) } else { position };
            let result = fast(b, Spot { memory, unit, index, position });
            if !shape.is_atomic() {
                return [result];
            }
            let (missed, zero) = (tables::miss_address(b, on_miss), b.zero(shape.ty));
            let is_miss = b.ieq(position, missed);
            [b.select(is_miss, zero, result)]
        };
        b.if_else(fits, fast, |b| [slow(self, b)])[0]
    }

    /// Tries the bound buffers in turn.
    fn search(&mut self, b: &mut Builder, address: Value, shape: Shape, fast: SpotArm, slow: Arm<'_, 'a>) -> Value {
        let (mut result, mut pending) = (b.zero(shape.result()), Value::TRUE);
        for memory in (0..b.header.memories.len() as u32).map(MemoryId) {
            let Memory::Buffer(Buffer { read_only, .. }) = b.header.memory(memory) else { continue };
            if base_of(b, memory) == Base::None || (read_only && shape.writes()) {
                continue;
            }
            let base = base_address(b, memory);
            let offset = b.isub(address, base);
            let (spot, fits) = self.locate(b, memory, offset, shape);
            let hit = b.and(pending, fits);
            [result] = b.if_else(hit, |b| [fast(b, spot)], |_| [result]);
            pending = b.and_not(pending, fits);
        }
        b.if_else(pending, |b| [slow(self, b)], |_| [result])[0]
    }

    /// Makes an aligned access that may overlap the end of its memory or page one word at a time.
    fn wordwise(&mut self, b: &mut Builder, memory: MemoryId, position: Value, shape: Shape, value: Value) -> Value {
        let mut words = [Value::NONE; 4];
        let count = shape.ty.components();
        for (word, number) in words.iter_mut().zip(0..count) {
            let position = b.iadd_with(position, (number * 4).into());
            let part = if value == Value::NONE { value } else { b.component(value, number) };
            *word = self.call_access(
                b,
                memory,
                Shape { ty: Type::I32, alignment: 4, ..shape },
                position,
                [part, Value::NONE],
            );
        }
        if value == Value::NONE { b.vector(&words[..count as usize]) } else { Value::NONE }
    }

    fn call_bytewise(
        &mut self,
        b: &mut Builder,
        memory: Option<MemoryId>,
        position: Value,
        shape: Shape,
        value: Value,
    ) -> Value {
        let (Action::Load(access) | Action::Store(access)) = shape.action else { return b.zero(shape.result()) };
        let coherence = access.without(Access::BYTE | Access::SHORT | Access::INVARIANT);
        let (is_store, count) = (value != Value::NONE, shape.ty.components());
        let words = [0, 1, 2, 3]
            .map(|number| if is_store && number < count { b.component(value, number) } else { Value::ZERO });
        let arguments = [position, b.word(shape.bytes()), b.vector(&words), b.word(is_store.into())];
        let loaded = self.call(b, Helper::Bytewise(memory, coherence), QUAD, &arguments);
        if is_store {
            return Value::NONE;
        }
        let words = [0, 1, 2, 3].map(|number| b.component(loaded, number));
        b.vector(&words[..count as usize])
    }

    /// One function serves loads and stores, which keeps modules small.
    fn build_bytewise(&mut self, b: &mut Builder, memory: Option<MemoryId>, coherence: Access) -> Value {
        let start = b.argument(if memory.is_some() { Type::I32 } else { Type::I64 });
        let [bytes, words, direction] = [Type::I32, QUAD, Type::I32].map(|ty| b.argument(ty));
        let is_store = b.ine(direction, Value::ZERO);
        let [load, store] = [Action::Load, Action::Store].map(|action| Shape {
            action: action(coherence | Access::BYTE),
            ty: Type::I32,
            alignment: 1,
        });
        let bits = b.shl_by(bytes, 3);
        let [_, _, words] = b.repeat([start, Value::ZERO, words], |b, [position, bit, words]| {
            let (slot, shift) = (b.lshr_by(bit, 5), b.and_with(bit, 31));
            let word = b.emit(Inst::of(Op::Extract, Type::I32, [words, slot]));
            let fast: SpotArm = &|b, spot| {
                let may_store = !matches!(b.header.memory(spot.memory), Memory::Buffer(Buffer { read_only: true, .. }));
                let write = |b: &mut Builder| {
                    let byte = b.lshr(word, shift);
                    store.perform(b, spot, [byte, Value::NONE]);
                    [Value::ZERO]
                };
                let is_store = if may_store { is_store } else { Value::FALSE };
                b.if_else(is_store, write, |b| [load.perform(b, spot, [Value::NONE; 2])])[0]
            };
            let byte = match memory {
                Some(memory) => self.within(b, memory, position, load, fast, &mut |_, _| Value::ZERO),
                None => self.anywhere(b, position, load, is_store, fast, &mut |_, b| miss(b, position, load)),
            };
            let placed = b.shl(byte, shift);
            let word = b.or(word, placed);
            let words = b.emit(Inst::of(Op::Insert, QUAD, [words, slot, word]));
            let next = b.iadd_with(bit, 8);
            (b.ult(next, bits), [b.iadd_with(position, 1), next, words])
        });
        words
    }
}

fn miss(b: &mut Builder, address: Value, shape: Shape) -> Value {
    tables::record_miss(b, address);
    b.zero(shape.result())
}

fn is_aligned(b: &mut Builder, position: Value, shape: Shape) -> Value {
    let needed = shape.needed_alignment();
    if shape.alignment >= needed {
        return Value::TRUE;
    }
    let remainder = low_bits(b, position, needed - 1);
    b.ieq(remainder, Value::ZERO)
}
