//! Builds the wave operations of a graphics stage from the few that a quad is certain to have.
//!
//! Only quad operations reach a host's helper invocations, and only a quad is never partly filled. So the "subgroup"
//! that the guest's wave was spread over is a quad, or for vertices the invocation alone.

use shaderlift_ir::{Builder, Input, Inst, Lowering, Op, Type, Value};

use super::lanes::bit_at;
use crate::uniformity::Uniformity;

/// The patterns in which lane *n* reads lane *n* xor 0, 1, 2 and 3.
const SWAPS: [u8; 4] = [0xe4, 0xb1, 0x4e, 0x1b];
/// The pattern in which every lane reads lane 1.
const BROADCAST: u8 = 0x55;

pub struct Quads<'a> {
    pub real_lanes: u32,
    pub uniformity: &'a Uniformity,
}

impl Quads<'_> {
    fn lane(&self, b: &mut Builder) -> Value {
        let lane = b.input(Input::Lane);
        b.and_with(lane, (self.real_lanes - 1).into())
    }

    fn swap(b: &mut Builder, word: Value, distance: usize) -> Value {
        if distance == 0 { word } else { b.quad_shuffle(word, SWAPS[distance]) }
    }

    /// The bitwise or of a word over the real lanes.
    fn join(&self, b: &mut Builder, word: Value) -> Value {
        (0..self.real_lanes.ilog2()).fold(word, |joined, bit| {
            let other = Self::swap(b, joined, 1 << bit);
            b.or(joined, other)
        })
    }

    fn any(&self, b: &mut Builder, condition: Value) -> Value {
        let own = b.one_if(condition);
        let joined = self.join(b, own);
        b.ine(joined, Value::ZERO)
    }

    /// The word of a lane that each names for itself.
    fn shuffle(&self, b: &mut Builder, word: Value, source: Value) -> Value {
        if self.real_lanes == 1 {
            return word;
        }
        let words = [0, 1, 2, 3]
            .map(|lane| (b.bits(source).unwrap_or(lane) == lane).then(|| b.quad_shuffle(word, BROADCAST * lane as u8)));
        pick(b, source, words)
    }

    /// Hosts can broadcast and swap. Other patterns choose among those.
    fn permute(&self, b: &mut Builder, word: Value, pattern: u8) -> Value {
        let sources = [0, 1, 2, 3].map(|lane| usize::from(pattern >> (2 * lane) & 3));
        if sources == [sources[0]; 4] {
            return b.quad_shuffle(word, pattern);
        }
        let mut swapped = [None; 4];
        let words = [0, 1, 2, 3].map(|lane| {
            let distance = lane ^ sources[lane];
            Some(*swapped[distance].get_or_insert_with(|| Self::swap(b, word, distance)))
        });
        let lane = self.lane(b);
        pick(b, lane, words)
    }
}

/// The word at a position from 0 to 3. One that is missing is never wanted.
fn pick(b: &mut Builder, position: Value, words: [Option<Value>; 4]) -> Value {
    let mut choose = |bit, clear: Option<Value>, set: Option<Value>| {
        let masked = b.and_with(position, bit);
        let is_set = b.ine(masked, Value::ZERO);
        clear.zip(set).map(|(clear, set)| b.select(is_set, set, clear)).or(clear).or(set)
    };
    let [upper, lower] = [0, 2].map(|row| choose(1, words[row], words[row + 1]));
    choose(2, upper, lower).unwrap_or(Value::ZERO)
}

impl Lowering for Quads<'_> {
    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        let first = inst.arg(0);
        match inst.op {
            Op::Input if inst.is_input(Input::Lane) => self.lane(b),
            Op::Input if inst.is_input(Input::Wave) => Value::ZERO,
            Op::LaneBit => {
                let lane = self.lane(b);
                bit_at(b, first, lane)
            }
            Op::QuadAny | Op::QuadShuffle if self.uniformity.is_uniform(value) => first,
            Op::Any | Op::QuadAny => self.any(b, first),
            Op::Ballot => {
                let (own, lane) = (b.one_if(first), self.lane(b));
                let placed = b.shl(own, lane);
                self.join(b, placed)
            }
            Op::ReadLane | Op::Shuffle => self.shuffle(b, first, inst.arg(1)),
            Op::QuadShuffle => self.permute(b, first, inst.immediate() as u8),
            Op::WaveBarrier => b.zero(Type::VOID),
            _ => b.emit(inst),
        }
    }
}
