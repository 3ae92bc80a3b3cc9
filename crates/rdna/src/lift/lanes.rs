//! Instructions that move data between lanes.

use shaderlift_ir::{Builder, Input, Op, Stage, Value};

use super::Wave;
use super::bits::halves;
use super::integer::masked;
use super::operands::extract;
use crate::Cause;
use crate::decode::DPP8_FETCH_INACTIVE;
use crate::instruction::{Form, bit, field};
use crate::operand::Operand;

/// The entry of `width` bits at a position in a table that fits a word.
fn look_up(b: &mut Builder, table: Value, width: u32, position: Value) -> Value {
    let offset = b.imul_with(position, width.into());
    let entry = b.lshr(table, offset);
    b.and_with(entry, (1 << width) - 1)
}

/// `lane` with the bits of `mask` taken from `other`.
fn within(b: &mut Builder, lane: Value, mask: u32, other: Value) -> Value {
    let (group, place) = (b.and_with(lane, (!mask).into()), masked(b, other, mask));
    b.or(group, place)
}

/// The lane that a table of `2^width` entries names for this one, in its own group of that many.
fn permuted(b: &mut Builder, lane: Value, width: u32, table: u32) -> Value {
    let mask = (1 << width) - 1;
    let (table, place) = (b.word(table), masked(b, lane, mask));
    let other = look_up(b, table, width, place);
    within(b, lane, mask, other)
}

impl Wave<'_> {
    /// An operand's word, right in every lane.
    fn whole(&mut self, operand: Operand) -> Value {
        if operand.is_vector() { self.all_lanes(operand) } else { self.read_word(operand) }
    }

    /// The word of a mask that holds a lane's bit.
    fn word_for(&mut self, lane: Value, mask: Value) -> Value {
        let [low, high] = halves(self, mask);
        let is_low = if self.size == 64 { self.ult_with(lane, 32) } else { Value::TRUE };
        self.select(is_low, low, high)
    }

    fn is_active(&mut self, lane: Value) -> Value {
        let (word, position) = (self.word_for(lane, self.mask(Operand::EXEC)), masked(self, lane, 31));
        let bit = look_up(self, word, 1, position);
        self.ine(bit, Value::ZERO)
    }

    fn fetch_from(&mut self, whole: Value, lane: Value, succeeds: Value, gives_zero: bool) -> Value {
        let value = self.binary(Op::Shuffle, whole, lane);
        self.fetched(value, succeeds, gives_zero)
    }

    /// A word of the lane in this pixel's quad that a pattern names, and whether that lane is on.
    fn look_across_quad(&mut self, whole: Value, pattern: u32) -> (Value, Value) {
        let active = self.exec_bit();
        let active = self.one_if(active);
        let [value, active] = [whole, active].map(|word| self.quad_shuffle(word, pattern as u8));
        (value, self.ine(active, Value::ZERO))
    }

    /// A word of another lane. Where fetching it fails the result is zero, or else this lane writes nothing.
    fn fetched(&mut self, value: Value, succeeds: Value, gives_zero: bool) -> Value {
        if gives_zero {
            return self.select(succeeds, value, Value::ZERO);
        }
        self.enabled = self.b.and(self.enabled, succeeds);
        value
    }

    pub(super) fn fetch_by_dpp(&mut self, whole: Value) -> Value {
        let ([word, controls], lane) = (self.inst.words, self.input(Input::Lane));
        if self.inst.form == Form::Dpp8 {
            let source = permuted(self, lane, 3, controls >> 8);
            let succeeds = if field(word, 0, 9) == DPP8_FETCH_INACTIVE { Value::TRUE } else { self.is_active(source) };
            return self.fetch_from(whole, source, succeeds, true);
        }

        let (rows, banks) = (field(controls, 28, 4), field(controls, 24, 4));
        let writes = (0..64).filter(|lane| bit(rows, lane / 16) && bit(banks, lane / 4 % 4));
        let writes = self.b.constant(self.b.header.mask_type(), writes.fold(0, |mask, lane| mask | 1 << lane));
        self.enabled = self.lane_bit(writes);

        if self.header.stage == Stage::Pixel && !bit(controls, 16) {
            let (value, is_active) = self.look_across_quad(whole, controls >> 8);
            return self.fetched(value, if bit(controls, 18) { Value::TRUE } else { is_active }, bit(controls, 19));
        }
        let (source, mut succeeds) = dpp_source(self, lane, field(controls, 8, 9));
        if !bit(controls, 18) {
            let is_active = self.is_active(source);
            succeeds = self.and(succeeds, is_active);
        }
        self.fetch_from(whole, source, succeeds, bit(controls, 19))
    }

    /// Writes an operand of a lane in the same half of the wave, or zero if that lane is off.
    fn gather_into_result(&mut self, operand: Operand, lane: Value, place: Value) {
        let source = within(self, lane, 31, place);
        let (whole, is_active) = (self.whole(operand), self.is_active(source));
        let value = self.fetch_from(whole, source, is_active, true);
        self.set_register(self.inst.destination, value);
    }

    /// The lane that the address of a permutation names.
    fn addressed_lane(&mut self) -> Value {
        let address = self.read_word(self.inst.sources[0]);
        let address = self.b.iadd_with(address, self.inst.literal.into());
        extract(self, address, (2, 5), false)
    }

    fn lane_operand(&mut self) -> Value {
        let lane = self.read_uniform(self.inst.sources[1]);
        masked(self.b, lane, self.size - 1)
    }

    fn read_uniform(&mut self, operand: Operand) -> Value {
        if operand.is_vector() { self.refuse(Cause::BadOperand) } else { self.read_word(operand) }
    }
}

/// The lane that a DPP control reads, and whether it is inside the row.
fn dpp_source(b: &mut Builder, lane: Value, control: u32) -> (Value, Value) {
    let count = u64::from(control & 15);
    let other = match control >> 4 {
        ..0x10 => return (permuted(b, lane, 2, control), Value::TRUE),
        0x10 | 0x11 => {
            let place = b.and_with(lane, 15);
            let moved = b.iadd_with(place, if control >> 4 == 0x10 { count } else { count.wrapping_neg() });
            return (within(b, lane, 15, moved), b.ult_with(moved, 16));
        }
        0x12 => b.iadd_with(lane, 16 - count),
        0x14 => return (b.xor_with(lane, 15 >> count), Value::TRUE),
        0x15 => b.word(count as u32),
        _ => return (b.xor_with(lane, count), Value::TRUE),
    };
    (within(b, lane, 15, other), Value::TRUE)
}

pub fn read_first_lane(w: &mut Wave) {
    let (value, exec) = (w.whole(w.inst.sources[0]), w.mask(Operand::EXEC));
    let first = w.binary(Op::FirstLane, value, exec);
    w.set_register(w.inst.destination, first);
}

pub fn read_lane(w: &mut Wave) {
    let (source, lane) = (w.inst.sources[0], w.lane_operand());
    let value = if source.is_vector() { w.one_lane(source, lane) } else { w.read_word(source) };
    w.set_register(w.inst.destination, value);
}

pub fn write_lane(w: &mut Wave) {
    let (value, lane) = (w.read_uniform(w.inst.sources[0]), w.lane_operand());
    w.set_one_lane(w.inst.destination, lane, value);
}

/// Reads from this row of 16 lanes or from its neighbour, as a table of 16 entries says.
pub fn permute_row<const OTHER_ROW: u64>(w: &mut Wave) {
    let (inst, lane) = (w.inst, w.input(Input::Lane));
    let [low, high] = [1, 2].map(|slot| w.read_word(inst.sources[slot]));
    let (half, position) = (w.and_with(lane, 8), w.and_with(lane, 7));
    let is_low = w.ieq(half, Value::ZERO);
    let table = w.select(is_low, low, high);
    let (place, row) = (look_up(w, table, 4, position), w.xor_with(lane, OTHER_ROW));
    let source = within(w, row, 15, place);
    let [fetches_inactive, gives_zero] = [0, 1].map(|position| bit(inst.modifiers.select.into(), position));
    let succeeds = if fetches_inactive { Value::TRUE } else { w.is_active(source) };
    let whole = w.whole(inst.sources[0]);
    let value = w.fetch_from(whole, source, succeeds, gives_zero);
    w.set_register(inst.destination, value);
}

pub fn swizzle(w: &mut Wave) {
    let (pattern, lane) = (w.inst.literal, w.input(Input::Lane));
    if w.header.stage == Stage::Pixel && pattern >> 14 == 2 {
        let whole = w.whole(w.inst.sources[0]);
        let (value, is_active) = w.look_across_quad(whole, pattern);
        let value = w.fetched(value, is_active, true);
        return w.set_register(w.inst.destination, value);
    }
    let [mask, second, third] = [0, 5, 10].map(|low| field(pattern, low, 5));
    let b = &mut *w.b;
    let place = match pattern {
        // The order of a fast Fourier transform.
        0xe000.. => {
            let (reversed, kept) = (b.unary(Op::BitReverse, lane), b.and_with(lane, mask.into()));
            let shortened = b.lshr_by(reversed, 27);
            let shortened = b.lshr_by(shortened, mask.count_ones());
            b.or(shortened, kept)
        }
        0xc000.. => {
            let rotated = b.iadd_with(lane, (if bit(pattern, 10) { 32 - second } else { second }).into());
            within(b, rotated, mask, lane)
        }
        0x8000.. => permuted(b, lane, 2, pattern),
        _ => {
            let kept = b.and_with(lane, mask.into());
            let set = b.or_with(kept, second.into());
            b.xor_with(set, third.into())
        }
    };
    w.gather_into_result(w.inst.sources[0], lane, place);
}

/// Each lane reads from the lane that it names.
pub fn gather(w: &mut Wave) {
    let (lane, place) = (w.input(Input::Lane), w.addressed_lane());
    w.gather_into_result(w.inst.sources[1], lane, place);
}

/// Each lane sends to the lane that it names. Of several senders the highest wins, and with none the result is zero.
pub fn scatter(w: &mut Wave) {
    let (lane, target) = (w.input(Input::Lane), w.addressed_lane());
    let mut senders = w.word_for(lane, w.mask(Operand::EXEC));
    for position in 0..5 {
        let [wanted, own] = [target, lane].map(|number| {
            let bit = w.and_with(number, 1 << position);
            w.ine(bit, Value::ZERO)
        });
        let voters = w.ballot(wanted);
        let voters = w.word_for(lane, voters);
        let others = w.not(voters);
        let agreeing = w.select(own, voters, others);
        senders = w.and(senders, agreeing);
    }
    let (highest, has_sender) = (w.unary(Op::HighestBit, senders), w.ine(senders, Value::ZERO));
    let source = within(w, lane, 31, highest);
    let whole = w.whole(w.inst.sources[1]);
    let value = w.fetch_from(whole, source, has_sender, true);
    w.set_register(w.inst.destination, value);
}

/// The number of the mask's bits that are below a place in its word.
fn count_below(b: &mut Builder, mask: Value, place: Value) -> Value {
    let (ones, place) = (b.word(u32::MAX), masked(b, place, 31));
    let above = b.shl(ones, place);
    let below = b.and_not(mask, above);
    if mask == ones { place } else { b.unary(Op::BitCount, below) }
}

pub fn count_low_lanes_below(w: &mut Wave, [mask, addend, _]: [Value; 3]) -> Value {
    let lane = w.input(Input::Lane);
    let count = match (w.size, w.bits(mask) == Some(u32::MAX.into())) {
        (32, true) => lane,
        (32, false) => count_below(w, mask, lane),
        (_, true) => w.binary_with(Op::UMin, lane, 32),
        (_, false) => {
            let (is_low, some, all) = (w.ult_with(lane, 32), count_below(w, mask, lane), w.unary(Op::BitCount, mask));
            w.select(is_low, some, all)
        }
    };
    w.iadd(count, addend)
}

pub fn count_high_lanes_below(w: &mut Wave, [mask, addend, _]: [Value; 3]) -> Value {
    if w.size == 32 {
        return addend;
    }
    let lane = w.input(Input::Lane);
    if w.bits(mask) == Some(u32::MAX.into()) && w.with_constant(Op::UMin, addend) == Some((lane, 32)) {
        return lane;
    }
    let (is_low, some) = (w.ult_with(lane, 32), count_below(w, mask, lane));
    let count = w.select(is_low, Value::ZERO, some);
    w.iadd(count, addend)
}
