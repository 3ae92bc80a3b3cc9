//! Works out where memory instructions point, and does their loads and stores.

use shaderlift_ir::{Access, Base, Buffer, Builder, Extent, Input, Inst, Memory, MemoryId, Op, Type, Value};
use shaderlift_target::host::{PAGE_BYTES, SHARED_WORDS_ID};

use super::Wave;
use super::integer::widen;
use super::operands::extract;
use crate::buffer::Form;
use crate::instruction::Instruction;
use crate::layout::*;
use crate::operand::Operand;
use crate::table::{Flags, Kind, Meaning, Space};
use crate::{Cause, Kernel, ParameterKind};

pub const GUEST: MemoryId = MemoryId(0);
const ARGUMENTS: MemoryId = MemoryId(1);
/// The image lies between the arguments and the buffers that they point to.
const FIRST_POINTER: u32 = 3;

/// The memories that are declared when they are first used.
#[derive(Default)]
pub struct Memories {
    shared: Option<MemoryId>,
    private: Option<MemoryId>,
    global_share: Option<MemoryId>,
}

/// The guest address that the low 48 bits of two words stand for.
pub fn canonical_address(b: &mut Builder, low: Value, high: Value) -> Value {
    let high = b.field(Op::SField, high, 0, 16);
    b.pack(low, high)
}

/// Whether a shader's scalar loads may see what it writes. Otherwise their cache hides that from them.
pub fn refreshes_scalar_cache(code: &[Instruction]) -> bool {
    let refreshes = |meaning| matches!(meaning, Meaning::Store(_) | Meaning::Atomic(_) | Meaning::Custom(_));
    code.iter().any(|inst| inst.space == Space::Smem && refreshes(inst.row.meaning))
}

impl Wave<'_> {
    pub(super) fn declare_memories(&mut self, kernel: &Kernel) {
        let header = self.b.header_mut();
        header.add_memory(Memory::Guest);
        let mut add = |binding, base, least_bytes, read_only| {
            header.add_memory(Memory::Buffer(Buffer { binding, base, least_bytes, read_only }));
        };
        add(ARGUMENTS_BINDING, Base::Fixed(ARGUMENTS_ADDRESS), kernel.arguments_bytes, true);
        let image_bytes = self.image.bytes.len().next_multiple_of(PAGE_BYTES as usize) as u32;
        add(IMAGE_BINDING, Base::Fixed(IMAGE_ADDRESS), image_bytes, self.image.writable.is_empty());
        for (binding, pointer) in (FIRST_POINTER_BINDING..).zip(kernel.arguments_of(ParameterKind::Buffer)) {
            add(binding, Base::Stored { memory: ARGUMENTS, offset: pointer.offset }, 0, false);
        }
    }

    fn has_shared(&self) -> bool {
        self.setup.shared_bytes > 0 || self.setup.kernel().is_some_and(Kernel::has_dynamic_shared)
    }

    fn shared(&mut self) -> MemoryId {
        *self.memories.shared.get_or_insert_with(|| {
            let words = match self.setup.kernel().is_some_and(Kernel::has_dynamic_shared) {
                true => Extent::Specialized(SHARED_WORDS_ID),
                false => Extent::Fixed(self.setup.shared_bytes.div_ceil(4).max(1)),
            };
            self.b.header_mut().add_memory(Memory::Shared { words })
        })
    }

    pub(super) fn private(&mut self) -> MemoryId {
        let words = self.setup.private_bytes.div_ceil(4).max(1);
        *self.memories.private.get_or_insert_with(|| self.b.header_mut().add_memory(Memory::Private { words }))
    }

    /// The operand that lies in the local data share, at the address and with the type that M0 gives.
    pub(super) fn direct_operand(&mut self) -> Value {
        if self.header.stage.real_lanes().is_some() {
            return self.refuse(Cause::State("hosts do not keep a pixel's attributes in shared memory"));
        }
        let (m0, shared) = (self.register(Operand::M0), self.shared());
        let (address, shift) = (self.and_with(m0, 0xfffc), self.and_with(m0, 3));
        let pointer = self.place(shared, address, Value::TRUE);
        let (word, shift) = (self.load(Type::I32, Access::PLAIN, pointer), self.shl_by(shift, 3));
        let [size, is_signed] = [(16, 2), (18, 1)].map(|(low, width)| self.field(Op::UField, m0, low, width));
        let (size, eight, all) = (self.binary_with(Op::UMin, size, 2), self.word(8), self.word(32));
        let width = self.shl(eight, size);
        let room = self.isub(all, width);
        let (shift, is_signed) = (self.and(shift, room), self.ine(is_signed, Value::ZERO));
        let [signed, unsigned] =
            [Op::SField, Op::UField].map(|op| self.emit(Inst::of(op, Type::I32, [word, shift, width])));
        self.select(is_signed, signed, unsigned)
    }

    pub(super) fn global_share(&mut self) -> MemoryId {
        let buffer = Buffer {
            binding: self.setup.kernel().map_or(GDS_BINDING, Kernel::gds_binding),
            base: Base::None,
            least_bytes: GDS_BUFFER_BYTES,
            read_only: false,
        };
        *self.memories.global_share.get_or_insert_with(|| self.b.header_mut().add_memory(Memory::Buffer(buffer)))
    }

    pub(super) fn access_memory(&mut self) {
        let inst = self.inst;
        let result = match inst.space {
            Space::Smem => return self.access_scalar_memory(),
            Space::Share => return self.access_share(),
            Space::Flat => self.access_flat(),
            Space::Buffer => self.access_buffer(),
            _ => {
                let (memory, address) = match inst.space {
                    Space::Global => (GUEST, self.global_address()),
                    _ => (self.private(), self.scratch_address()),
                };
                let (address, active) = (self.iadd_with(address, inst.literal as i32 as u64), self.exec_bit());
                let pointer = self.place(memory, address, active);
                self.transfer(pointer, 1)
            }
        };
        if inst.loads_to_share() {
            let word = self.extend_loaded(result);
            self.store_by_lane(word);
        } else {
            self.write_loaded(inst.destination, result);
        }
    }

    /// Puts what a load read in the local data share.
    pub(super) fn store_by_lane(&mut self, word: Value) {
        let (shared, address, active) = (self.shared(), self.address_by_lane(self.inst.literal), self.exec_bit());
        let pointer = self.place(shared, address, active);
        self.store(Access::PLAIN, pointer, word);
    }

    fn lane_offset(&mut self) -> Value {
        let lane = self.input(Input::Lane);
        self.shl_by(lane, 2)
    }

    /// The place in the local data share of this lane's word, in a row that M0 points to.
    fn address_by_lane(&mut self, offset: u32) -> Value {
        let (base, lane_offset) = (self.b.and_with(self.register(Operand::M0), 0xffff), self.lane_offset());
        let address = self.iadd(base, lane_offset);
        self.iadd_with(address, offset.into())
    }

    fn global_address(&mut self) -> Value {
        let inst = self.inst;
        let offset = match inst.base {
            _ if inst.row.has(Flags::BY_LANE) => self.lane_offset(),
            Operand::NULL => return self.register_pair(inst.sources[0]),
            _ => self.read_word(inst.sources[0]),
        };
        let (base, offset) = (self.read(inst.base, Kind::B64), widen(self, offset, false));
        self.iadd(base, offset)
    }

    fn scratch_address(&mut self) -> Value {
        let inst = self.inst;
        let (own, common) = (self.read_word(inst.sources[0]), self.read_word(inst.base));
        self.iadd(own, common)
    }

    /// Tries each memory that the kernel has. Those that the address is not in give zero.
    fn access_flat(&mut self) -> Value {
        let (inst, mut remaining) = (self.inst, self.exec_bit());
        // The top bit of the offset field is not used.
        let (address, offset) = (self.register_pair(inst.sources[0]), u64::from(inst.literal & 0x7ff));
        let is_atomic = !matches!(inst.row.meaning, Meaning::Load(_) | Meaning::Store(_));
        let windows = [
            (SHARED_APERTURE, self.has_shared().then(|| self.shared())),
            (PRIVATE_APERTURE, (self.setup.private_bytes > 0 && !is_atomic).then(|| self.private())),
        ];
        let mut found = [None; 2];
        for ((aperture, memory), found) in windows.into_iter().zip(&mut found) {
            let Some(memory) = memory else { continue };
            let (low, high) = (self.low(address), self.high(address));
            let (is_inside, local) = (self.ieq_with(high, aperture.into()), self.iadd_with(low, offset));
            let guard = self.and(remaining, is_inside);
            let pointer = self.place(memory, local, guard);
            *found = Some((is_inside, self.transfer(pointer, 1)));
            remaining = self.and_not(remaining, is_inside);
        }
        let address = self.iadd_with(address, offset);
        let pointer = self.place(GUEST, address, remaining);
        let global = self.transfer(pointer, 1);
        found.into_iter().flatten().fold(global, |rest, (is_inside, value)| self.select(is_inside, value, rest))
    }

    /// A pointer into the local data share, or into the part of the global one that M0 gives.
    pub(super) fn share_pointer(&mut self, address: Value, guard: Value) -> Value {
        if !self.inst.is_global_share() {
            let shared = self.shared();
            return self.place(shared, address, guard);
        }
        let (memory, m0) = (self.global_share(), self.register(Operand::M0));
        let (base, size) = (self.lshr_by(m0, 16), self.and_with(m0, 0xffff));
        let (is_inside, address) = (self.ult(address, size), self.iadd(base, address));
        let guard = self.and(guard, is_inside);
        self.place(memory, address, guard)
    }

    fn access_share(&mut self) {
        let (inst, active) = (self.inst, self.exec_bit());
        let (row, address) = (inst.row, self.read_word(inst.sources[0]));
        if row.has(Flags::FROM_MEMORY) {
            return self.update_from_share(address, active);
        }
        if row.has(Flags::TWO) {
            let words = if let Meaning::Load(kind) = row.meaning { kind } else { row.source(1) }.words(self.size);
            let stride = u64::from(if row.has(Flags::STRIDE64) { 256 * words } else { 4 * words });
            let results = [(1, inst.literal & 0xff), (2, inst.literal >> 8)].map(|(slot, offset)| {
                let address = self.iadd_with(address, u64::from(offset) * stride);
                let pointer = self.share_pointer(address, active);
                self.transfer(pointer, slot)
            });
            self.write_loaded(inst.destination, results[0]);
            return self.write_loaded(inst.destination.plus(words), results[1]);
        }
        let address = match row.has(Flags::BY_LANE) {
            true => self.address_by_lane(inst.literal),
            false => self.iadd_with(address, inst.literal.into()),
        };
        let pointer = self.share_pointer(address, active);
        let result = self.transfer(pointer, 1);
        self.write_loaded(inst.destination, result);
    }

    fn access_scalar_memory(&mut self) {
        let inst = self.inst;
        let Meaning::Load(kind) = inst.row.meaning else {
            // It happens once for the wave, whatever EXEC is.
            let lane = self.input(Input::Lane);
            let is_first = self.ieq(lane, Value::ZERO);
            let pointer = self.scalar_pointer(0, is_first);
            let old = self.transfer(pointer, 1);
            if inst.destination != Operand::NULL {
                for (word, value) in (0..inst.row.result().words(self.size)).zip(super::bits::halves(self, old)) {
                    let value = self.binary(Op::ReadLane, value, Value::ZERO);
                    self.set_register(inst.destination.plus(word), value);
                }
            }
            return;
        };
        let words = kind.words(self.size);
        if inst.row.source(0) == Kind::B64
            && let address = self.scalar_address(0)
            && self.bits(address).is_some_and(|address| self.load_fixed(address, words))
        {
            return;
        }
        // The result may replace the address.
        let mut loaded = [Value::NONE; 4];
        for (part, first) in loaded.iter_mut().zip((0..words).step_by(4)) {
            let pointer = self.scalar_pointer(4 * first, Value::TRUE);
            *part = self.b.load(Type::words(words.min(4)), self.scalar_access(), pointer);
        }
        for (part, first) in loaded.into_iter().zip((0..words).step_by(4)) {
            self.write_loaded(inst.destination.plus(first), part);
        }
    }

    /// A pointer to so many bytes after the place that a scalar instruction names.
    fn scalar_pointer(&mut self, distance: u32, guard: Value) -> Value {
        let inst = self.inst;
        if inst.row.source(0) == Kind::B64 {
            let address = self.scalar_address(distance);
            return self.place(GUEST, address, guard);
        }
        let offset = self.scalar_offset();
        let offset = self.iadd_with(offset, (inst.literal & !3).wrapping_add(distance).into());
        let form = Form { scalar: true, ..Form::default() };
        self.through_buffer(form, inst.sources[0], guard, [Value::ZERO, offset, Value::ZERO])
    }

    /// Each part of a scalar address is rounded down on its own.
    fn scalar_offset(&mut self) -> Value {
        let offset = self.read_word(self.inst.scalar_offset);
        if self.inst.row.has(Flags::SCALED) { self.shl_by(offset, 6) } else { self.and_with(offset, !3) }
    }

    fn scalar_address(&mut self, distance: u32) -> Value {
        let first = self.inst.sources[0];
        let base = if self.setup.kernel().is_some() {
            let base = self.read(first, Kind::B64);
            if self.alignment(base, 4) == 4 { base } else { self.and_with(base, !3) }
        } else {
            // Games load through the first half of a buffer descriptor, stride and all.
            let [low, high] = [0, 1].map(|word| self.read_word(first.plus(word)));
            let low = self.and_with(low, !3);
            canonical_address(self, low, high)
        };
        let offset = self.scalar_offset();
        let offset = widen(self, offset, false);
        let address = self.iadd(base, offset);
        self.b.iadd_with(address, (self.inst.literal as i32 as u64 & !3).wrapping_add(distance.into()))
    }

    /// Does a scalar load if it reads only the arguments, or only constants of the image.
    fn load_fixed(&mut self, address: u64, words: u32) -> bool {
        let (image, offset) = (self.image, address.wrapping_sub(ARGUMENTS_ADDRESS));
        let constant = |word: u32| image.constant_word(address.wrapping_add(4 * u64::from(word)));
        let is_argument =
            self.setup.kernel().is_some_and(|kernel| offset <= u64::from(kernel.arguments_bytes - 4 * words));
        if !is_argument && !(0..words).all(|word| constant(word).is_some()) {
            return false;
        }
        for word in 0..words {
            let value = match is_argument {
                true => self.argument_word(offset as u32 + 4 * word),
                false => self.word(constant(word).unwrap_or_default()),
            };
            self.set_register(self.inst.destination.plus(word), value);
        }
        true
    }

    /// Pointers come out as their buffers' addresses, which is what lowering traces accesses back to.
    fn argument_word(&mut self, offset: u32) -> Value {
        let arguments = self.setup.kernel().map_or(&[][..], Kernel::arguments);
        let before = &arguments[..arguments.partition_point(|argument| argument.offset <= offset)];
        let argument = before.last().filter(|argument| offset < argument.offset + argument.size);
        if let Some(pointer) = argument.filter(|argument| argument.kind == ParameterKind::Buffer) {
            let base = self.base(MemoryId(FIRST_POINTER + pointer.buffers_before));
            return if offset == pointer.offset { self.low(base) } else { self.high(base) };
        }
        let offset = self.word(offset);
        let pointer = self.place(ARGUMENTS, offset, Value::TRUE);
        let word = self.load(Type::I32, Access::INVARIANT, pointer);
        match argument.filter(|argument| argument.kind == ParameterKind::Local) {
            Some(local) => self.and_with(word, local.alignment.wrapping_neg().into()),
            None => word,
        }
    }

    pub(super) fn scalar_access(&self) -> Access {
        let access = self.access(Kind::B32);
        if access == Access::PLAIN && self.has_fixed_scalars { Access::INVARIANT } else { access }
    }

    pub(super) fn access(&self, kind: Kind) -> Access {
        let size = match kind.bits() {
            8 => Access::BYTE,
            16 => Access::SHORT,
            _ => Access::PLAIN,
        };
        let [global, _, device] = self.inst.cache_bits();
        let is_visible = match self.inst.space {
            Space::Share => self.inst.is_global_share(),
            Space::Scratch => false,
            _ => global || device,
        };
        if is_visible { size | Access::COHERENT } else { size }
    }

    /// Does the instruction's access through a pointer, with its data in this source, and gives what it read.
    pub(super) fn transfer(&mut self, pointer: Value, slot: usize) -> Value {
        let inst = self.inst;
        match inst.row.meaning {
            Meaning::Load(kind) => self.b.load(Type::words(kind.words(self.size)), self.access(kind), pointer),
            Meaning::Store(kind) => {
                let mut words = [Value::NONE; 4];
                let words = &mut words[..kind.words(self.size) as usize];
                for (word, value) in (0..).zip(&mut *words) {
                    *value = self.read_word(inst.sources[slot].plus(word));
                }
                if inst.row.has(Flags::HIGH) {
                    words[0] = self.lshr_by(words[0], 16);
                }
                let value = self.vector(words);
                self.b.store(self.access(kind), pointer, value);
                Value::NONE
            }
            _ => {
                let data = [slot, 2].map(|slot| self.read(inst.sources[slot], inst.row.source(slot)));
                self.update(pointer, data)
            }
        }
    }

    fn extend_loaded(&mut self, value: Value) -> Value {
        match self.inst.row.meaning {
            Meaning::Load(kind) if kind.is_signed() => extract(self, value, (0, kind.bits()), true),
            _ => value,
        }
    }

    fn write_loaded(&mut self, destination: Operand, value: Value) {
        if destination == Operand::NULL {
            return;
        }
        let value = self.extend_loaded(value);
        match self.ty(value).components() {
            1 if self.inst.row.result() == Kind::U16 => self.write_result(Kind::U16, value),
            1 => self.write(destination, value),
            count => (0..count).for_each(|word| {
                let component = self.component(value, word);
                self.set_register(destination.plus(word), component);
            }),
        }
    }
}
