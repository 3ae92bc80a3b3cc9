//! The wave's registers, as variables.
//!
//! Work that is seldom needed waits. While EXEC stays the same, only active lanes can see a vector register, so a
//! write is kept as it is, and merged with the other lanes' contents only when they could be seen again. SCC and the
//! lane's bit of EXEC are likewise computed when they are first read.

use std::ops::Range;

use shaderlift_ir::{Builder, Input, Op, Type, Value, Variable, Variables};

use super::Wave;
use super::bits::ones;
use super::carry::Sums;
use super::loops::VariableSet;
use crate::operand::Operand;

pub const SCC: Variable = Variable(Operand::SCALARS as u32);
pub const MODE: Variable = Variable(SCC.0 + 1);
pub const CLOCK: Variable = Variable(SCC.0 + 2);
/// Which entry of an irreducible loop is wanted.
pub const SELECTOR: Variable = Variable(SCC.0 + 3);
/// Whether a pixel is still valid, or what a mesh shader has asked to be allocated.
pub const STAGE: Variable = Variable(SCC.0 + 4);
const FIRST_VECTOR: u32 = SCC.0 + 5;
const FIRST_PAIR: u32 = FIRST_VECTOR + 256;
/// The variables for spilt lanes come after these.
pub const FIXED_VARIABLES: usize = FIRST_PAIR as usize + Operand::SCALARS as usize / 2;

#[inline]
pub fn variable(register: Operand) -> Variable {
    Variable(if register.is_vector() { FIRST_VECTOR + register.number() as u32 } else { register.0.into() })
}

/// In a wave of 64, a pair of scalar registers is also kept whole, so that masks pass through merges in one piece.
#[inline]
pub fn pair_variable(register: Operand) -> Variable {
    Variable(FIRST_PAIR + u32::from(register.0) / 2)
}

/// A `bool` that is computed only if it is read.
pub type Deferred = (fn(&mut Builder, [Value; 3]) -> Value, [Value; 3]);

/// The lanes of a vector register that hold spilt scalars. Each has a variable, so that reading it back is free.
#[derive(Clone, Copy)]
struct Spill {
    register: Operand,
    lanes: u64,
    first: Variable,
}

impl Spill {
    fn slots(self) -> impl Iterator<Item = (u32, Variable)> {
        ones(self.lanes).zip((self.first.0..).map(Variable))
    }
}

pub struct Registers {
    pub variables: Variables,
    pub sums: Sums,
    /// The variables that hold a mesh shader's exports. A loop carries them if it carries [`STAGE`].
    pub exports: Range<u32>,
    /// What was written to each vector register under the current EXEC, as an `i32` or `f32`, or else none.
    unmerged: [Value; 256],
    /// The registers that may have an unmerged value.
    pending: Vec<Operand>,
    scc: Option<Deferred>,
    exec_bit: Value,
    spills: Vec<Spill>,
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            variables: Variables::default(),
            sums: Sums::default(),
            exports: 0..0,
            unmerged: [Value::NONE; 256],
            pending: Vec::new(),
            scc: None,
            exec_bit: Value::NONE,
            spills: Vec::new(),
        }
    }
}

impl Registers {
    /// Makes every register zero.
    pub fn reset(&mut self, b: &mut Builder, wave_size: u32, spills: &[(Operand, u64)]) {
        self.discard_pending();
        self.sums.clear();
        self.exec_bit = Value::NONE;
        self.variables.clear();
        self.variables.declare(FIRST_PAIR as usize, Value::ZERO);
        self.variables.set(SCC, Value::FALSE);
        if wave_size == 64 {
            self.variables.declare(FIXED_VARIABLES - FIRST_PAIR as usize, b.zero(Type::I64));
        }
        self.exports = 0..0;
        self.spills.clear();
        for &(register, lanes) in spills {
            let first = self.variables.declare(lanes.count_ones() as usize, Value::ZERO);
            self.spills.push(Spill { register, lanes, first });
        }
    }

    pub fn discard_pending(&mut self) {
        self.scc = None;
        for register in self.pending.drain(..) {
            self.unmerged[register.number()] = Value::NONE;
        }
    }

    pub fn begin_loop(&mut self, b: &mut Builder, written: &VariableSet) {
        // Recovery looks for EXEC in the first param.
        let exec = if b.header.wave_size == 64 { pair_variable(Operand::EXEC) } else { variable(Operand::EXEC) };
        let others = written.iter().filter(|&other| other != exec);
        let spills = self.spills.iter().filter(|spill| written.contains(variable(spill.register)));
        let slots = spills.flat_map(|spill| spill.slots().map(|(_, slot)| slot));
        let exports = self.exports.clone().filter(|_| written.contains(STAGE)).map(Variable);
        self.variables.begin_loop(b, [exec].into_iter().chain(others).chain(slots).chain(exports));
    }

    fn spill(&self, register: Operand) -> Option<Spill> {
        self.spills.iter().find(|spill| spill.register == register).copied()
    }

    fn spill_slot(&self, register: Operand, lane: u64) -> Option<Variable> {
        self.spill(register)?.slots().find(|&(other, _)| u64::from(other) == lane).map(|(_, slot)| slot)
    }
}

impl Wave<'_> {
    /// Brings the variables up to date, and forgets values that the next construct might hide.
    #[inline]
    pub(super) fn flush(&mut self) {
        self.leave_exec();
        self.scc();
        self.registers.sums.clear();
    }

    #[inline]
    pub(super) fn scc(&mut self) -> Value {
        if let Some((compute, operands)) = self.registers.scc.take() {
            self.registers.variables.set(SCC, compute(self.b, operands));
        }
        self.registers.variables.get(SCC)
    }

    #[inline]
    pub(super) fn set_scc(&mut self, value: Value) {
        self.registers.scc = None;
        self.registers.variables.set(SCC, value);
    }

    #[inline]
    pub(super) fn defer_scc(&mut self, scc: Deferred) {
        self.registers.scc = Some(scc);
    }

    /// Whether this lane is on.
    #[inline]
    pub(super) fn exec_bit(&mut self) -> Value {
        if self.registers.exec_bit == Value::NONE {
            let mask = self.mask(Operand::EXEC);
            self.registers.exec_bit = self.b.lane_bit(mask);
        }
        self.registers.exec_bit
    }

    /// The lane mask that starts at a scalar register.
    #[inline]
    pub(super) fn mask(&self, register: Operand) -> Value {
        self.registers.variables.get(if self.size == 64 { pair_variable(register) } else { variable(register) })
    }

    /// A register's `i32` or `f32`. That of a vector register is right only in active lanes.
    #[inline]
    pub(super) fn register(&self, register: Operand) -> Value {
        match self.registers.unmerged[register.number()] {
            value if register.is_vector() && value != Value::NONE => value,
            _ => self.registers.variables.get(variable(register)),
        }
    }

    /// The `i64` in two registers.
    #[inline]
    pub(super) fn register_pair(&mut self, first: Operand) -> Value {
        if self.size == 64 && first.is_scalar() {
            return self.mask(first);
        }
        let [low, high] = [0, 1].map(|word| self.b.bitcast(Type::I32, self.register(first.plus(word))));
        self.b.whole_of(low, high).unwrap_or_else(|| self.b.pack(low, high))
    }

    /// Writes an `i32` or `f32` to a scalar register, or to the active lanes of a vector register.
    #[inline]
    pub(super) fn set_register(&mut self, register: Operand, mut value: Value) {
        if !register.is_vector() {
            return self.set_scalar(register, value);
        }
        if self.enabled != Value::TRUE {
            let old = self.b.bitcast(self.b.ty(value), self.register(register));
            value = self.b.select(self.enabled, value, old);
        }
        if std::mem::replace(&mut self.registers.unmerged[register.number()], value) == Value::NONE {
            self.registers.pending.push(register);
        }
    }

    /// Writes an `i64` to two registers.
    pub(super) fn set_register_pair(&mut self, first: Operand, value: Value) {
        if first == Operand::NULL {
            return;
        }
        let halves = [self.b.low(value), self.b.high(value)];
        if self.size == 64 && first.is_scalar() {
            if first == Operand::EXEC {
                self.leave_exec();
            }
            let variables = &mut self.registers.variables;
            variables.set(variable(first), halves[0]);
            variables.set(variable(first.plus(1)), halves[1]);
            variables.set(pair_variable(first), value);
        } else {
            self.set_register(first, halves[0]);
            self.set_register(first.plus(1), halves[1]);
        }
    }

    #[inline]
    fn set_scalar(&mut self, register: Operand, value: Value) {
        match register {
            Operand::NULL => return,
            Operand::EXEC => self.leave_exec(),
            Operand::EXEC_HIGH if self.size == 64 => self.leave_exec(),
            _ => {}
        }
        let variables = &mut self.registers.variables;
        variables.set(variable(register), self.b.bitcast(Type::I32, value));
        if self.size == 64 {
            let [low, high] = [register.0 & !1, register.0 | 1].map(|word| variables.get(variable(Operand(word))));
            variables.set(pair_variable(register), self.b.pack(low, high));
        }
    }

    #[inline]
    fn leave_exec(&mut self) {
        for position in 0..self.registers.pending.len() {
            self.all_lanes(self.registers.pending[position]);
        }
        self.registers.pending.clear();
        self.registers.exec_bit = Value::NONE;
    }

    /// A vector register's `i32`, right in every lane.
    pub(super) fn all_lanes(&mut self, register: Operand) -> Value {
        let old = self.registers.variables.get(variable(register));
        let written = std::mem::replace(&mut self.registers.unmerged[register.number()], Value::NONE);
        if written == Value::NONE {
            return old;
        }
        let (active, written) = (self.exec_bit(), self.b.bitcast(Type::I32, written));
        let merged = self.b.select(active, written, old);
        self.set_all_lanes(register, merged);
        merged
    }

    /// Writes every lane of a vector register that has nothing unmerged.
    #[inline]
    pub(super) fn set_all_lanes(&mut self, register: Operand, value: Value) {
        self.registers.variables.set(variable(register), value);
        for (lane, slot) in self.registers.spill(register).into_iter().flat_map(Spill::slots) {
            let lane = self.b.word(lane);
            self.registers.variables.set(slot, self.b.binary(Op::ReadLane, value, lane));
        }
    }

    /// One lane of a vector register, whether or not it is active.
    pub(super) fn one_lane(&mut self, register: Operand, lane: Value) -> Value {
        let value = self.all_lanes(register);
        match self.b.bits(lane).and_then(|lane| self.registers.spill_slot(register, lane)) {
            Some(slot) => self.registers.variables.get(slot),
            None => self.b.binary(Op::ReadLane, value, lane),
        }
    }

    /// Writes one lane of a vector register, whether or not it is active.
    pub(super) fn set_one_lane(&mut self, register: Operand, lane: Value, value: Value) {
        let old = self.all_lanes(register);
        let own = self.b.input(Input::Lane);
        let is_chosen = self.b.ieq(own, lane);
        self.registers.variables.set(variable(register), self.b.select(is_chosen, value, old));
        for (other, slot) in self.registers.spill(register).into_iter().flat_map(Spill::slots) {
            let is_chosen = self.b.ieq_with(lane, other.into());
            let chosen = self.b.select(is_chosen, value, self.registers.variables.get(slot));
            self.registers.variables.set(slot, chosen);
        }
    }
}
