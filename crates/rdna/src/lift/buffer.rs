//! Buffer instructions, which become accesses through their descriptors.

use shaderlift_ir::{Inst, Op, Type, Value};

use super::Wave;
use super::operands::insert;
use crate::buffer::Form;
use crate::descriptor::buffer::ADDS_LANE;
use crate::instruction::field;
use crate::operand::Operand;
use crate::table::{Flags, Kind, Meaning, Space};

/// The descriptor that a kernel gets for scratch memory: swizzled, at address zero, and adding the lane's number.
pub const SCRATCH_DESCRIPTOR: [u32; 4] = [0, 0x8000_0000, u32::MAX, 0x31c1_6000];

impl Wave<'_> {
    /// A pointer through the descriptor that starts at a scalar register.
    pub(super) fn through_buffer(&mut self, form: Form, first: Operand, guard: Value, arguments: [Value; 3]) -> Value {
        let descriptor = [0, 1, 2, 3].map(|word| self.register(first.plus(word)));
        // Whether the lane's number is added is known only when the descriptor is.
        let mode = if form.scalar { 0 } else { Inst::BY_LANE };
        self.through(form.number(), mode, &descriptor, guard, &arguments)
    }

    /// The index, offset and scalar offset of a vector instruction.
    fn buffer_position(&mut self) -> [Value; 3] {
        let (inst, (has_index, has_offset)) = (self.inst, self.inst.buffer_addressing());
        let index = if has_index { self.read_word(inst.sources[0]) } else { Value::ZERO };
        let offset = if has_offset { self.read_word(inst.sources[0].plus(has_index.into())) } else { Value::ZERO };
        [index, self.iadd_with(offset, inst.literal.into()), self.read_word(inst.scalar_offset)]
    }

    /// Does an untyped access, and gives what it read.
    pub(super) fn access_buffer(&mut self) -> Value {
        let (inst, active, position) = (self.inst, self.exec_bit(), self.buffer_position());
        let is_scratch = self.is_scratch_descriptor();
        let guard = self.and_not(active, is_scratch);
        let pointer = self.through_buffer(Form::default(), inst.base, guard, position);
        let mut result = self.transfer(pointer, 1);
        if is_scratch != Value::FALSE {
            // Scalar offsets count the bytes of the whole wave. So does what a kernel adds to its descriptor.
            let base = if self.setup.kernel().is_some() { self.register(inst.base) } else { Value::ZERO };
            let common = self.iadd(base, position[2]);
            let common = self.b.lshr_by(common, self.size.ilog2());
            let (memory, address, guard) =
                (self.private(), self.iadd(position[1], common), self.and(active, is_scratch));
            let pointer = self.place(memory, address, guard);
            let private = self.transfer(pointer, 1);
            result = self.select(is_scratch, private, result);
        }
        self.report_residency(inst.row.result().words(self.size));
        result
    }

    /// Whether the descriptor stands for the lanes' own memory, which is no part of the guest's here.
    fn is_scratch_descriptor(&mut self) -> Value {
        let inst = self.inst;
        let is_transfer = matches!(inst.row.meaning, Meaning::Load(_) | Meaning::Store(_));
        let adds_lane = self.b.and_with(self.register(inst.base.plus(3)), ADDS_LANE.mask().into());
        let adds_lane = self.ine(adds_lane, Value::ZERO);
        let has_scratch = self.setup.private_bytes > 0 || (self.setup.kernel().is_some() && adds_lane == Value::TRUE);
        if has_scratch && is_transfer && !inst.buffer_addressing().0 { adds_lane } else { Value::FALSE }
    }

    /// No buffer is partly resident, so the word after a load's result says that nothing was missing.
    fn report_residency(&mut self, words: u32) {
        if self.inst.reports_status() && self.inst.destination != Operand::NULL {
            self.set_register(self.inst.destination.plus(words), Value::ZERO);
        }
    }
}

/// Loads or stores so many components of a format.
pub fn access_formatted<const COMPONENTS: u32, const NARROW: bool>(w: &mut Wave) {
    let (inst, active, position) = (w.inst, w.exec_bit(), w.buffer_position());
    let format = (inst.space == Space::TypedBuffer).then(|| field(inst.words[0], 19, 7));
    let form = Form { scalar: false, formatted: true, narrow: NARROW, format };
    let (pointer, access) = (w.through_buffer(form, inst.base, active, position), w.access(Kind::B32));
    // The register of a component, and where a narrow one lies in it.
    let place = |first: Operand, component: u32| match component + u32::from(inst.row.has(Flags::HIGH)) {
        half if NARROW => (first.plus(half / 2), (16 * (half % 2), 16)),
        word => (first.plus(word), (0, 32)),
    };
    if inst.row.result() == Kind::Nil {
        let components = [0, 1, 2, 3].map(|component| {
            let (register, (offset, width)) = place(inst.sources[1], component.min(COMPONENTS - 1));
            let word = w.read_word(register);
            w.field(Op::UField, word, offset, width)
        });
        let value = w.vector(&components[..COMPONENTS as usize]);
        return w.store(access, pointer, value);
    }
    let loaded = w.load(Type::words(COMPONENTS), access, pointer);
    if inst.loads_to_share() {
        return w.store_by_lane(loaded);
    }
    for component in 0..COMPONENTS {
        let ((register, part), mut word) = (place(inst.destination, component), w.component(loaded, component));
        if NARROW {
            let old = w.read_word(register);
            word = insert(w, old, part, word);
        }
        w.set_register(register, word);
    }
    w.report_residency(inst.row.result().words(w.size));
}
