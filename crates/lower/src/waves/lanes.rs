//! The guest's wave operations, built from the host's.
//!
//! Copy *k* in invocation *i* of a subgroup is lane *k* × subgroup size + *i*. Operands come as one value for each copy.

use shaderlift_ir::{Builder, Extent, Input, Op, Stage, Type, Value};

use super::WaveLayout;

pub struct Lanes {
    pub layout: WaveLayout,
    pub group_size: [Extent; 3],
}

/// The bit of `mask` at a position below its width.
pub fn bit_at(b: &mut Builder, mask: Value, position: Value) -> Value {
    let shifted = b.lshr(mask, position);
    let word = if b.ty(mask) == Type::I64 { b.low(shifted) } else { shifted };
    let bit = b.and_with(word, 1);
    b.ine(bit, Value::ZERO)
}

impl Lanes {
    fn is_sliced(&self) -> bool {
        self.layout.subgroup_size > self.layout.wave_size
    }

    fn lane(&self, b: &mut Builder, copy: u32) -> Value {
        let invocation = b.input(Input::Lane);
        let WaveLayout { wave_size, subgroup_size, .. } = self.layout;
        let low = b.and_with(invocation, (wave_size.min(subgroup_size) - 1).into());
        b.or_with(low, (copy * subgroup_size).into())
    }

    /// The first invocation of this wave's slice of the subgroup.
    fn slice_start(&self, b: &mut Builder) -> Value {
        let invocation = b.input(Input::Lane);
        b.and_with(invocation, (!(self.layout.wave_size - 1)).into())
    }

    /// The number in the group of this wave's first lane.
    fn wave_start(&self, b: &mut Builder) -> Value {
        let subgroup = b.input(Input::Wave);
        let start = b.imul_with(subgroup, self.layout.lanes_per_subgroup.into());
        let slice = if self.is_sliced() { self.slice_start(b) } else { Value::ZERO };
        // Slices that are left empty get numbers beyond any group.
        let slice =
            if self.layout.lanes_per_subgroup < self.layout.subgroup_size { b.shl_by(slice, 16) } else { slice };
        b.iadd(start, slice)
    }

    fn local_index(&self, b: &mut Builder, copy: u32) -> Value {
        let (start, lane) = (self.wave_start(b), self.lane(b, copy));
        b.iadd(start, lane)
    }

    fn is_in_group(&self, b: &mut Builder, index: Value) -> Value {
        let [x, y, z] = self.group_size.map(|extent| b.extent(extent));
        let plane = b.imul(x, y);
        let lanes = b.imul(plane, z);
        b.ult(index, lanes)
    }

    pub fn launched(&self, b: &mut Builder, copy: u32) -> Value {
        match b.header.stage {
            Stage::Pixel if copy == 0 => b.is_real_pixel(),
            stage if stage.real_lanes().is_some() => Value::from_bool(copy == 0),
            _ => {
                let index = self.local_index(b, copy);
                self.is_in_group(b, index)
            }
        }
    }

    pub fn wave_exists(&self, b: &mut Builder) -> Value {
        let start = self.wave_start(b);
        self.is_in_group(b, start)
    }

    pub fn input(&self, b: &mut Builder, input: Input, copy: u32) -> Value {
        let axis = match input {
            Input::Lane => return self.lane(b, copy),
            Input::LocalIndex => return self.local_index(b, copy),
            Input::Wave => {
                let start = self.wave_start(b);
                return b.lshr_by(start, self.layout.wave_size.ilog2());
            }
            Input::LocalX => 0,
            Input::LocalY => 1,
            Input::LocalZ => 2,
            _ => return b.input(input),
        };
        let mut position = self.local_index(b, copy);
        for (extent, op) in
            self.group_size[..2].iter().copied().zip(std::iter::repeat_n(Op::UDiv, axis).chain([Op::URem]))
        {
            let size = b.extent(extent);
            position = b.binary(op, position, size);
        }
        position
    }

    pub fn lane_bit(&self, b: &mut Builder, mask: Value, copy: u32) -> Value {
        let lane = self.lane(b, copy);
        if b.ty(mask) == Type::I32 || self.layout.subgroup_size > 32 {
            return bit_at(b, mask, lane);
        }
        let word = if copy * self.layout.subgroup_size < 32 { b.low(mask) } else { b.high(mask) };
        let position = b.and_with(lane, 31);
        bit_at(b, word, position)
    }

    pub fn ballot(&self, b: &mut Builder, conditions: impl Iterator<Item = Value>) -> Value {
        let WaveLayout { wave_size, subgroup_size, .. } = self.layout;
        let mut words = [Value::ZERO; 2];
        for (condition, first_lane) in conditions.zip((0..).step_by(subgroup_size as usize)) {
            let part = b.ballot(condition);
            if subgroup_size == wave_size {
                return part;
            } else if self.is_sliced() {
                let start = self.slice_start(b);
                let shifted = b.lshr(part, start);
                let word = if b.ty(shifted) == Type::I64 { b.low(shifted) } else { shifted };
                return b.and_with(word, (1 << wave_size) - 1);
            }
            let placed = b.shl_by(part, first_lane % 32);
            let word = &mut words[first_lane as usize / 32];
            *word = b.or(*word, placed);
        }
        if wave_size > 32 { b.pack(words[0], words[1]) } else { words[0] }
    }

    pub fn any(&self, b: &mut Builder, conditions: impl Iterator<Item = Value>) -> Value {
        if self.is_sliced() {
            let mask = self.ballot(b, conditions);
            return b.ine_with(mask, 0);
        }
        let either = conditions.fold(Value::FALSE, |either, condition| b.or(either, condition));
        b.unary(Op::Any, either)
    }

    pub fn first_lane(&self, b: &mut Builder, values: impl Iterator<Item = Value>, mask: Value) -> Value {
        // An empty word gives all ones, which loses an unsigned minimum and a signed maximum.
        let lowest = if b.ty(mask) == Type::I64 {
            let [low, high] = [b.low(mask), b.high(mask)].map(|word| b.unary(Op::LowestBit, word));
            let high = b.or_with(high, 32);
            b.umin(low, high)
        } else {
            b.unary(Op::LowestBit, mask)
        };
        let lane = b.smax(lowest, Value::ZERO);
        self.read_lane(b, values, lane)
    }

    pub fn read_lane(&self, b: &mut Builder, values: impl Iterator<Item = Value>, lane: Value) -> Value {
        if self.is_sliced() {
            return self.shuffle(b, values, lane);
        }
        // All invocations want the same copy, so they can pick it before they exchange.
        let value = self.pick_copy(b, values, lane, |_, value| value);
        let invocation = b.and_with(lane, (self.layout.subgroup_size - 1).into());
        exchange(b, Op::ReadLane, value, invocation)
    }

    pub fn shuffle(&self, b: &mut Builder, values: impl Iterator<Item = Value>, lane: Value) -> Value {
        let invocation = if self.is_sliced() {
            let start = self.slice_start(b);
            b.or(start, lane)
        } else {
            b.and_with(lane, (self.layout.subgroup_size - 1).into())
        };
        self.pick_copy(b, values, lane, |b, value| exchange(b, Op::Shuffle, value, invocation))
    }

    /// What `fetch` makes of the copy that holds `lane`.
    fn pick_copy(
        &self,
        b: &mut Builder,
        values: impl Iterator<Item = Value>,
        lane: Value,
        fetch: impl Fn(&mut Builder, Value) -> Value,
    ) -> Value {
        let wanted = b.lshr_by(lane, self.layout.subgroup_size.ilog2());
        let mut picked = None;
        for (value, copy) in values.zip(0..) {
            if copy & !b.possible_bits(wanted) == 0 {
                let (fetched, is_wanted) = (fetch(b, value), b.ieq_with(wanted, copy.into()));
                picked = Some(picked.map_or(fetched, |earlier| b.select(is_wanted, fetched, earlier)));
            }
        }
        picked.unwrap_or(Value::ZERO)
    }
}

fn exchange(b: &mut Builder, op: Op, value: Value, invocation: Value) -> Value {
    let ty = b.ty(value);
    let word = b.bitcast(Type::I32, value);
    let exchanged = b.binary(op, word, invocation);
    b.bitcast(ty, exchanged)
}
