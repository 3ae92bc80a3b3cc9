//! Moves whose register numbers are offset by M0, and swaps.
//!
//! Registers are not memory here, so such a move chooses among all that it could reach. A source beyond the wave's
//! registers reads the first one, and a destination there is not written.

use shaderlift_ir::Value;

use super::Wave;
use super::bits::halves;
use super::operands::extract;
use crate::Cause;
use crate::instruction::{Form, field};
use crate::operand::Operand;
use crate::table::Kind;

impl Wave<'_> {
    /// The registers from `first` to the end of those that the wave has, each with its distance.
    fn reachable(&self, first: Operand) -> impl Iterator<Item = (u64, Operand)> + use<> {
        let vectors = (field(self.setup.resources[0], 0, 6) + 1) * (256 / self.size);
        let end = if first.is_vector() { Operand::V0.0 + vectors.min(256) as u16 } else { Operand::VCC.0 };
        (0..).zip((first.0..end).map(Operand))
    }

    fn read_relative(&mut self, first: Operand, index: Value) -> Value {
        let read = if self.inst.form >= Form::Dpp16 { Self::all_lanes } else { Self::read_word };
        let mut value = read(self, if first.is_vector() { Operand::V0 } else { Operand(0) });
        for (distance, register) in self.reachable(first) {
            let (is_chosen, word) = (self.ieq_with(index, distance), read(self, register));
            value = self.select(is_chosen, word, value);
        }
        value
    }

    fn write_relative(&mut self, first: Operand, index: Value, value: Value) {
        for (distance, register) in self.reachable(first) {
            let is_chosen = self.ieq_with(index, distance);
            if is_chosen != Value::FALSE {
                let old = self.read_word(register);
                let new = self.place_part(Kind::B32, value, old);
                let new = self.select(is_chosen, new, old);
                self.set_register(register, new);
            }
        }
    }

    /// The indexes of the source and of the destination, when M0 holds one in each half.
    fn split_indexes(&mut self) -> [Value; 2] {
        let m0 = self.register(Operand::M0);
        [0, 16].map(|offset| extract(self, m0, (offset, 10), false))
    }

    /// The words of the source, which SDWA and DPP work on after the index has picked its register.
    fn relative_source(&mut self, index: Value) -> [Value; 2] {
        let (source, last) = (self.inst.sources[0], self.inst.row.result().words(self.size) - 1);
        if source.is_vector() != self.inst.destination.is_vector() || !(source.is_vector() || source.is_scalar()) {
            return [self.refuse(Cause::BadOperand); 2];
        }
        let first = self.read_relative(source, index);
        [self.rearrange(0, first), if last == 1 { self.read_relative(source.plus(1), index) } else { Value::ZERO }]
    }

    fn set_relative_destination(&mut self, index: Value, words: [Value; 2]) {
        for (word, value) in (0..self.inst.row.result().words(self.size)).zip(words) {
            self.write_relative(self.inst.destination.plus(word), index, value);
        }
    }
}

pub fn move_from_relative(w: &mut Wave) {
    let (kind, [low, high]) = (w.inst.row.result(), w.relative_source(w.register(Operand::M0)));
    let value = if kind == Kind::B64 { w.pack(low, high) } else { low };
    w.write_result(kind, value);
}

pub fn move_to_relative(w: &mut Wave) {
    let [value, ..] = w.sources();
    let words = halves(w, value);
    w.set_relative_destination(w.register(Operand::M0), words);
}

pub fn move_between_relative(w: &mut Wave) {
    let index = w.register(Operand::M0);
    let words = w.relative_source(index);
    w.set_relative_destination(index, words);
}

pub fn move_between_split_relative(w: &mut Wave) {
    let [from, to] = w.split_indexes();
    let words = w.relative_source(from);
    w.set_relative_destination(to, words);
}

pub fn swap(w: &mut Wave) {
    let (first, second) = (w.inst.sources[0], w.inst.destination);
    let values = [w.register(first), w.register(second)];
    w.set_register(second, values[0]);
    w.set_register(first, values[1]);
}

pub fn swap_relative(w: &mut Wave) {
    let ([from, to], first, second) = (w.split_indexes(), w.inst.sources[0], w.inst.destination);
    let values = [w.read_relative(first, from), w.read_relative(second, to)];
    w.write_relative(second, to, values[0]);
    w.write_relative(first, from, values[1]);
}
