//! The state in which a wave starts, as the kernel's descriptor asks for it.

use shaderlift_ir::{Extent, Input, Value};
use shaderlift_target::host::GROUP_SIZE_IDS;

use super::buffer::SCRATCH_DESCRIPTOR;
use super::registers::MODE;
use super::{Source, Wave};
use crate::Kernel;
use crate::graph::Graph;
use crate::instruction::{bit, field};
use crate::layout::{ARGUMENTS_ADDRESS, KERNARG_OFFSET};
use crate::operand::Operand;

impl Wave<'_> {
    pub(super) fn start(&mut self, graph: &Graph) {
        self.b.header_mut().wave_size = self.size;
        self.registers.reset(self.b, self.size, &graph.spills);
        self.registers.variables.set(MODE, self.b.word(self.mode.bits));
        match self.setup.source {
            Source::Kernel(kernel) => self.start_kernel(kernel),
            Source::Shader(shader, fill, drawing) => self.start_shader(shader, fill, drawing, graph),
        }
    }

    fn start_kernel(&mut self, kernel: &Kernel) {
        self.b.header_mut().group_size = match kernel.required_group_size() {
            Some(size) => size.map(Extent::Fixed),
            None => GROUP_SIZE_IDS.map(Extent::Specialized),
        };
        self.declare_memories(kernel);
        self.enable_launched_lanes();
        self.set_user_registers(kernel);
        self.set_system_registers();
    }

    fn set_user_registers(&mut self, kernel: &Kernel) {
        const PACKET: u32 = ARGUMENTS_ADDRESS as u32;
        // In order: scratch descriptor, dispatch packet, queue, arguments, dispatch id, flat scratch, scratch size.
        let offered: [&[u32]; 7] = [
            &SCRATCH_DESCRIPTOR,
            &[PACKET, 0],
            &[0, 0],
            &[PACKET + KERNARG_OFFSET, 0],
            &[0, 0],
            &[0, 0],
            &[kernel.private_bytes],
        ];
        let properties = kernel.properties;
        let words = (0..).zip(offered).filter(|&(position, _)| bit(properties, position)).flat_map(|(_, words)| words);
        for (register, &bits) in (0..).map(Operand).zip(words) {
            let value = self.word(bits);
            self.set_register(register, value);
        }
    }

    /// The wave's offset in scratch memory follows these, and is zero.
    pub(super) fn set_system_registers(&mut self) {
        let resources = self.setup.resources[1];
        let mut next = Operand(field(resources, 1, 5) as u16);
        for (position, input) in (7..).zip([Input::GroupX, Input::GroupY, Input::GroupZ]) {
            if bit(resources, position) {
                let value = self.input(input);
                self.set_register(next, value);
                next = next.plus(1);
            }
        }
        if bit(resources, 10) {
            let info = self.group_info();
            self.set_register(next, info);
        }
        for (axis, input) in (0..=field(resources, 11, 2)).zip([Input::LocalX, Input::LocalY, Input::LocalZ]) {
            let value = self.input(input);
            self.set_all_lanes(Operand::vector(axis), value);
        }
    }

    /// The number of waves in the group, this wave's number in both places that chips put it, and whether it is first.
    fn group_info(&mut self) -> Value {
        let b = &mut *self.b;
        let [x, y, z] = b.header.group_size.map(|extent| b.extent(extent));
        let area = b.imul(x, y);
        let lanes = b.imul(area, z);
        let rounded_up = b.iadd_with(lanes, u64::from(self.size) - 1);
        let waves = b.lshr_by(rounded_up, self.size.ilog2());
        let wave = b.input(Input::Wave);
        let numbers = b.imul_with(wave, 1 << 6 | 1 << 20);
        let (is_first, top_bit) = (b.ieq(wave, Value::ZERO), b.word(1 << 31));
        let rest = b.select(is_first, top_bit, numbers);
        b.or(waves, rest)
    }
}
