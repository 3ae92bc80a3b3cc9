//! Does the work of the input assembler, for the stages that a host launches in groups.

use shaderlift_ir::{Access, Base, Buffer, Builder, Extent, Input, Inst, Memory, MemoryId, Op, Type, Value};
use shaderlift_target::host::{BATCH_BINDING, VERTICES_BINDING};

use super::Wave;
use crate::{Batch, Patches, Topology};

/// The words of a [`Batch`].
#[derive(Clone, Copy)]
pub struct BatchWords {
    table: MemoryId,
    per_instance: Value,
    first: Value,
    end: Value,
    index_bytes: Value,
}

/// Declares a buffer that the host fills for the draw.
pub fn table(b: &mut Builder, binding: u32, least_bytes: u32) -> MemoryId {
    b.header_mut().add_memory(Memory::Buffer(Buffer { binding, base: Base::None, least_bytes, read_only: true }))
}

/// Reads from a [`table`].
pub fn read(b: &mut Builder, table: MemoryId, ty: Type, offset: Value) -> Value {
    let place = b.place(table, offset, Value::TRUE);
    b.load(ty, Access::INVARIANT, place)
}

/// The quotient and the remainder.
pub fn divide(b: &mut Builder, dividend: Value, divisor: u32) -> [Value; 2] {
    [Op::UDiv, Op::URem].map(|op| b.binary_with(op, dividend, divisor.into()))
}

/// The number of primitives that transform feedback has counted in a batch's buffer.
pub fn recorded_primitives(b: &mut Builder, batch: MemoryId, corners: u32) -> Value {
    let offset = b.word(Batch::COUNTER_OFFSET as u32);
    let bytes = read(b, batch, Type::I32, offset);
    divide(b, bytes, corners * Patches::RECORD_BYTES)[0]
}

impl BatchWords {
    pub fn read(b: &mut Builder) -> Self {
        let batch = table(b, BATCH_BINDING, Batch::BYTES as u32);
        let words = read(b, batch, Type::words(4), Value::ZERO);
        let [per_instance, first, end, index_bytes] = [0, 1, 2, 3].map(|position| b.component(words, position));
        Self { table: batch, per_instance, first, end, index_bytes }
    }

    /// The primitives that transform feedback has recorded for the batch.
    pub fn recorded(self, b: &mut Builder, corners: u32) -> Self {
        Self { first: Value::ZERO, end: recorded_primitives(b, self.table, corners), ..self }
    }

    /// For the patch with a number in the batch: its number in its group, its id, and its group's off-chip offset.
    pub fn locate_patch(self, b: &mut Builder, patches: Patches, patch: Value) -> (Value, Value, Value) {
        let ([group, in_group], in_draw) = (divide(b, patch, patches.per_group), b.iadd(self.first, patch));
        let [_, id] = self.locate(b, in_draw);
        (in_group, id, b.imul_with(group, Patches::GROUP_OUTPUT_BYTES.into()))
    }

    /// The first primitive of a group that takes `most`, and how many are left for it.
    pub fn share_of(self, b: &mut Builder, group: Value, most: u32) -> [Value; 2] {
        let before = b.imul_with(group, most.into());
        let first = b.iadd(self.first, before);
        let end = b.umax(self.end, first);
        let left = b.isub(end, first);
        [first, b.binary_with(Op::UMin, left, most.into())]
    }

    /// The instance of a primitive, and its number there.
    pub fn locate(self, b: &mut Builder, primitive: Value) -> [Value; 2] {
        [Op::UDiv, Op::URem].map(|op| b.binary(op, primitive, self.per_instance))
    }

    /// The index at a position of the draw, which without an index buffer is that position.
    pub fn index_at(self, b: &mut Builder, position: Value) -> Value {
        let (indices, offset) = (table(b, VERTICES_BINDING, 0), b.imul(position, self.index_bytes));
        let aligned = b.and_with(offset, !3);
        let word = read(b, indices, Type::I32, aligned);
        let [skipped, width] = [b.and_with(offset, 3), self.index_bytes].map(|bytes| b.shl_by(bytes, 3));
        let index = b.emit(Inst::of(Op::UField, Type::I32, [word, skipped, width]));
        let is_indexed = b.ine(self.index_bytes, Value::ZERO);
        b.select(is_indexed, index, position)
    }

    /// The position in the draw of one corner of an instance's primitive.
    pub fn position_of(self, b: &mut Builder, topology: Topology, primitive: Value, corner: Value) -> Value {
        let start = b.imul_with(primitive, topology.stride.into());
        let [even, odd] = topology.orders.map(|order| b.word(order));
        let parity = b.and_with(primitive, 1);
        let (is_odd, shift) = (b.ine(parity, Value::ZERO), b.shl_by(corner, 2));
        let order = b.select(is_odd, odd, even);
        let digit = b.lshr(order, shift);
        let digit = b.and_with(digit, 15);
        let mut position = b.iadd(start, digit);
        let mut replace = |b: &mut Builder, special: u32, build: &dyn Fn(&mut Builder) -> Value| {
            if topology.has(special) {
                let (is_special, other) = (b.ieq_with(digit, special.into()), build(b));
                position = b.select(is_special, other, position);
            }
        };
        replace(b, Topology::HUB, &|_| Value::ZERO);
        replace(b, Topology::BEHIND, &|b| {
            let (is_first, one, behind) = (b.ieq(primitive, Value::ZERO), b.word(1), b.iadd_with(start, -2_i64 as u64));
            b.select(is_first, one, behind)
        });
        replace(b, Topology::AHEAD, &|b| {
            let next = b.iadd_with(primitive, 1);
            let has_next = b.ult(next, self.per_instance);
            let (last, more) = (b.iadd_with(start, 5), b.one_if(has_next));
            b.iadd(last, more)
        });
        position
    }
}

impl Wave<'_> {
    /// Makes the group a row of whole waves with room for `lanes`, and gives their number.
    pub(super) fn set_group_lanes(&mut self, lanes: u32) -> u32 {
        let waves = lanes.div_ceil(self.size);
        self.b.header_mut().group_size = [waves * self.size, 1, 1].map(Extent::Fixed);
        waves
    }

    /// What a merged stage gets in s3: how many lanes of this wave run each half, its number, and the count of waves.
    pub(super) fn merged_wave_info(&mut self, group_lanes: [Value; 2], waves: u32) -> Value {
        let (b, size) = (&mut *self.b, self.size);
        let wave = if waves == 1 { Value::ZERO } else { b.input(Input::Wave) };
        let wave = b.and_with(wave, 15);
        let before = b.imul_with(wave, size.into());
        let [front, back] = group_lanes.map(|lanes| {
            let reach = b.umax(lanes, before);
            let left = b.isub(reach, before);
            b.binary_with(Op::UMin, left, size.into())
        });
        let waves = b.word(waves);
        super::packed(b, [(front, 0), (back, 8), (wave, 24), (waves, 28)])
    }
}
