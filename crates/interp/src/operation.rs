//! Runs one instruction that is not control flow, for the running lanes of a wave.

use shaderlift_ir::{Extent, Input, Inst, Op, Scalar, Type, Value, eval};

use crate::memory::Target;
use crate::program::Program;
use crate::wave::Wave;
use crate::{Machine, lanes};

/// The size of the largest type.
const MAX_BYTES: usize = 8 * Type::MAX_COMPONENTS as usize;

impl Wave {
    /// An error says what the instruction did that has no defined result.
    pub(crate) fn operate(&mut self, machine: &mut Machine, at: Value, inst: &Inst) -> Result<(), String> {
        let program = machine.program;
        let (module, width) = (program.module, program.wave_size);
        let out = program.register(at);
        let operand = |slot| program.register(inst.arg(slot));
        let components = inst.ty.components() as usize;
        match inst.op {
            Op::Specialized => self.broadcast(out, program.extent(Extent::Specialized(inst.immediate()))?.into()),
            Op::Base => self.broadcast(out, machine.storage.base(module, inst.memory())?),
            Op::Length => self.broadcast(out, machine.storage.bytes(inst.memory())? as u64 / u64::from(inst.args[1])),
            Op::Input => self.fill(out, |wave, lane| wave.input(program, Input::ALL[inst.args[0] as usize], lane)),
            Op::Launched => self.fill(out, |wave, lane| wave.launched >> lane & 1),

            Op::Bitcast if components != module.ty(inst.arg(0)).components() as usize => {
                let mut bytes = [0; MAX_BYTES];
                for lane in lanes::each(self.active) {
                    self.read_bytes(program, inst.arg(0), lane, &mut bytes);
                    self.write_bytes(program, at, lane, &bytes);
                }
            }
            Op::Vector => {
                for (position, &component) in module.list(inst).iter().enumerate() {
                    self.fill(out + position * width, |wave, lane| wave.registers[program.register(component) + lane]);
                }
            }
            Op::Extract | Op::Insert => {
                let count = module.ty(inst.arg(0)).components() as usize;
                if inst.op == Op::Insert {
                    self.registers.copy_within(operand(0)..operand(0) + count * width, out);
                }
                for lane in lanes::each(self.active) {
                    let position = self.registers[operand(1) + lane] as usize;
                    let (to, from) = match inst.op {
                        _ if position >= count => {
                            return Err(format!("a vector of {count} has no component {position}"));
                        }
                        Op::Insert => (out + position * width, operand(2)),
                        _ => (out, operand(0) + position * width),
                    };
                    self.registers[to + lane] = self.registers[from + lane];
                }
            }

            Op::Load | Op::Store | Op::Atomic => self.access(machine, at, inst)?,
            // Lanes run in lockstep, and memory is always in order.
            Op::Fence | Op::Release | Op::WaveBarrier => {}
            Op::Trap if self.lanes_where(program, inst.arg(0)) == 0 => {}
            Op::Trap => machine.storage.trap(inst.immediate()),

            Op::Ballot => {
                let mask = self.lanes_where(program, inst.arg(0));
                for word in 0..components {
                    self.broadcast(out + word * width, mask >> (32 * word) & inst.ty.scalar().ones());
                }
            }
            Op::LaneBit => self.fill(out, |wave, lane| wave.mask(program, inst.arg(0), lane) >> lane & 1),
            Op::Any => self.broadcast(out, (self.lanes_where(program, inst.arg(0)) != 0).into()),
            Op::FirstLane | Op::ReadLane | Op::Shuffle => self.read_lanes(program, out, inst)?,
            _ => self.evaluate(program, out, inst)?,
        }
        Ok(())
    }

    #[inline]
    fn fill(&mut self, row: usize, value: impl Fn(&Self, usize) -> u64) {
        for lane in lanes::each(self.active) {
            self.registers[row + lane] = value(self, lane);
        }
    }

    fn broadcast(&mut self, row: usize, value: u64) {
        self.fill(row, |_, _| value);
    }

    fn evaluate(&mut self, program: &Program, out: usize, inst: &Inst) -> Result<(), String> {
        let from = program.module.ty(inst.arg(0)).scalar();
        let count = inst.op.value_count();
        for component in 0..inst.ty.components() as usize {
            let offset = component * program.wave_size;
            let row = |slot| match (inst.op, slot) {
                (Op::Select, 0) => program.register(inst.arg(0)),
                _ => program.register(inst.arg(slot)) + offset,
            };
            let rows = [0, 1, 2].map(|slot| (slot < count).then(|| row(slot)));
            // Many values are the same in every lane, and exact float arithmetic is slow.
            let mut previous = None;
            for lane in lanes::each(self.active) {
                let operand = |slot: usize| rows[slot].map_or(inst.args[slot].into(), |row| self.registers[row + lane]);
                let (a, b, c) = (operand(0), operand(1), operand(2));
                let result = match previous {
                    Some((operands, result)) if operands == (a, b, c) => result,
                    _ => eval::evaluate(inst, from, [a, b, c])
                        .ok_or_else(|| format!("the interpreter cannot run {}", inst.op.info().name))?,
                };
                previous = Some(((a, b, c), result));
                self.registers[out + offset + lane] = result;
            }
        }
        Ok(())
    }

    fn input(&self, program: &Program, input: Input, lane: usize) -> u64 {
        let index = self.number * program.wave_size as u32 + lane as u32;
        let [width, height, _] = program.group_size;
        u64::from(match input {
            Input::LocalX => index % width,
            Input::LocalY => index / width % height,
            Input::LocalZ => index / width / height,
            Input::GroupX => self.group[0],
            Input::GroupY => self.group[1],
            Input::GroupZ => self.group[2],
            Input::GroupsX | Input::GroupsY | Input::GroupsZ => {
                program.groups[input as usize - Input::GroupsX as usize]
            }
            Input::LocalIndex => index,
            Input::Wave => self.number,
            Input::Lane => lane as u32,
            // No lane is a helper, and the other inputs are those of graphics stages.
            _ => 0,
        })
    }

    /// A lane's view of a mask, which may be two words.
    fn mask(&self, program: &Program, mask: Value, lane: usize) -> u64 {
        let words = self.registers[program.register(mask) + lane..].iter().step_by(program.wave_size);
        words.take(program.module.ty(mask).components() as usize).rfold(0, |high, low| high << 32 | low)
    }

    fn read_lanes(&mut self, program: &Program, out: usize, inst: &Inst) -> Result<(), String> {
        let selector = |wave: &Self, lane| wave.mask(program, inst.arg(1), lane);
        let first = selector(self, self.active.trailing_zeros() as usize);
        for lane in lanes::each(self.active) {
            let source = match (inst.op, selector(self, lane)) {
                (Op::Shuffle, source) => source,
                (op, own) if own != first => return Err(format!("lanes disagree on what {} reads", op.info().name)),
                (Op::FirstLane, mask) => u64::from(mask.trailing_zeros() % 64),
                (_, source) => source,
            };
            if source >= 64 || self.active >> source & 1 == 0 {
                return Err(format!("lane {lane} reads lane {source}, which is not running"));
            }
            for offset in (0..inst.ty.components() as usize).map(|component| component * program.wave_size) {
                self.registers[out + offset + lane] =
                    self.registers[program.register(inst.arg(0)) + offset + source as usize];
            }
        }
        Ok(())
    }

    fn read_bytes(&self, program: &Program, value: Value, lane: usize, bytes: &mut [u8; MAX_BYTES]) {
        let ty = program.module.ty(value);
        let size = ty.scalar().bits() as usize / 8;
        for component in 0..ty.components() as usize {
            let bits = self.registers[program.register(value) + component * program.wave_size + lane];
            bytes[component * size..][..8].copy_from_slice(&bits.to_le_bytes());
        }
    }

    fn write_bytes(&mut self, program: &Program, value: Value, lane: usize, bytes: &[u8; MAX_BYTES]) {
        let ty = program.module.ty(value);
        let size = ty.scalar().bits() as usize / 8;
        for component in 0..ty.components() as usize {
            let bits = number(&bytes[component * size..], ty.scalar());
            self.registers[program.register(value) + component * program.wave_size + lane] = bits;
        }
    }

    fn access(&mut self, machine: &mut Machine, at: Value, inst: &Inst) -> Result<(), String> {
        let Machine { program, storage, .. } = machine;
        let module = program.module;
        let pointer = module.inst(inst.arg(0));
        let ty = if inst.op == Op::Store { module.ty(inst.arg(1)) } else { inst.ty };
        let size = if inst.op == Op::Atomic { ty.bytes() } else { inst.access().bytes(ty) } as usize;
        let is_place = pointer.op == Op::Place;
        let guarded = if is_place { self.lanes_where(program, pointer.arg(1)) } else { self.active };
        let ignored_bits = if is_place && inst.op == Op::Atomic { size as u64 - 1 } else { 0 };

        for lane in lanes::each(self.active) {
            let mut bytes = [0; MAX_BYTES];
            if guarded >> lane & 1 != 0 {
                if inst.op == Op::Store {
                    self.read_bytes(program, inst.arg(1), lane, &mut bytes);
                }
                let operand = |value| self.registers[program.register(value) + lane];
                let start = program.register(pointer.arg(0)) + lane;
                let is_pair = program.module.ty(pointer.arg(0)).components() == 2;
                let high = if is_pair { self.registers[start + program.wave_size] } else { 0 };
                let address = (self.registers[start] | high << 32) & !ignored_bits;
                let private = &mut self.private[lane * program.private_bytes..][..program.private_bytes];
                let mut target = Target { memory: pointer.memory(), is_place, address, private };
                if inst.op == Op::Store {
                    storage.write(&mut target, &bytes[..size])?;
                } else {
                    storage.read(&mut target, &mut bytes[..size])?;
                }
                if inst.op == Op::Atomic {
                    let old = number(&bytes, ty.scalar());
                    let new = eval::atomic(inst.atomic(), ty.scalar(), old, operand(inst.arg(1)), operand(inst.arg(2)));
                    storage.write(&mut target, &new.to_le_bytes()[..size])?;
                }
            }
            if inst.op != Op::Store {
                self.write_bytes(program, at, lane, &bytes);
            }
        }
        Ok(())
    }
}

/// The little-endian number at the start of at least eight bytes.
fn number(bytes: &[u8], scalar: Scalar) -> u64 {
    bytes.first_chunk().map_or(0, |&chunk| u64::from_le_bytes(chunk)) & scalar.ones()
}
