//! Tracks which low bits of each value can be set. That removes needless masks and proves addresses aligned.

use super::Builder;
use crate::{Base, Inst, Op, Type, Value};

/// Every bit from the lowest set bit of `bits` upwards.
fn from_lowest(bits: u32) -> u32 {
    bits | bits.wrapping_neg()
}

/// Every bit up to the highest set bit of `bits`.
fn up_to_highest(bits: u64) -> u32 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0) as u32
}

impl Builder {
    /// Those of the low 32 bits of a scalar `value` that can be set.
    #[inline]
    pub fn possible_bits(&self, value: Value) -> u32 {
        match self.notes.get(value.raw() as usize) {
            Some(note) => note.possible_bits,
            None => self.bits(value).unwrap_or(0) as u32,
        }
    }

    /// The largest power of two, up to `most`, that is known to divide `value`.
    #[inline]
    pub fn alignment(&self, value: Value, most: u32) -> u32 {
        1 << (self.possible_bits(value) | most).trailing_zeros()
    }

    /// Records that the low `zeros` bits of `value` are clear.
    #[inline]
    pub fn promise_low_zeros(&mut self, value: Value, zeros: u32) {
        self.promise_bits(value, u32::MAX << zeros);
    }

    /// Records that of the low 32 bits of `value` only these can be set.
    #[inline]
    pub fn promise_bits(&mut self, value: Value, possible: u32) {
        if let Some(note) = self.notes.get_mut(value.raw() as usize) {
            note.possible_bits &= possible;
        }
    }

    /// How many low bits of `value` are clear, up to four, if at least as many are clear in `param`.
    pub(super) fn low_zeros_given(&self, value: Value, param: Value) -> u32 {
        const MOST: u32 = 4;
        let mut pending = [value; 16];
        let (mut next, mut count, mut zeros) = (0, 1, MOST);
        while next < count {
            let (value, inst) = (pending[next], self.inst(pending[next]));
            next += 1;
            let slots = match inst.op {
                Op::IAdd | Op::ISub => 0..2,
                Op::Select => 1..3,
                Op::Trunc | Op::Pack => 0..1,
                _ => 0..0,
            };
            if value > param && !slots.is_empty() && count + slots.len() <= pending.len() {
                for slot in slots {
                    pending[count] = inst.arg(slot);
                    count += 1;
                }
            } else if value != param {
                zeros = zeros.min(self.possible_bits(value).trailing_zeros());
            }
        }
        zeros
    }

    #[inline(always)]
    pub(super) fn possible_bits_of(&self, Inst { op, mode, ty, args: [a, b, c] }: Inst) -> u32 {
        if ty == Type::I32 || ty == Type::I64 { self.possible_bits_of_fields(op, ty, a, b, c, mode) } else { u32::MAX }
    }

    fn possible_bits_of_fields(&self, op: Op, ty: Type, a: u32, b: u32, c: u32, mode: u8) -> u32 {
        let inst = Inst { op, mode, ty, args: [a, b, c] };
        let word = inst.ty == Type::I32;
        let of = |slot| self.possible_bits(inst.arg(slot));
        let count = |slot| self.bits(inst.arg(slot)).map(|bits| bits as u32);
        match inst.op {
            Op::And => of(0) & of(1),
            Op::Or | Op::Xor => of(0) | of(1),
            Op::Select => of(1) | of(2),
            Op::IAdd => from_lowest(of(0) | of(1)) & up_to_highest(u64::from(of(0)) + u64::from(of(1))),
            Op::ISub => from_lowest(of(0) | of(1)),
            Op::IMul => {
                let aligned = u32::MAX.checked_shl(of(0).trailing_zeros() + of(1).trailing_zeros()).unwrap_or(0);
                aligned & up_to_highest(u64::from(of(0)) * u64::from(of(1)))
            }
            Op::Shl => count(1).map_or(from_lowest(of(0)), |count| of(0).checked_shl(count).unwrap_or(0)),
            Op::LShr if word => count(1).map_or(up_to_highest(of(0).into()), |count| of(0).wrapping_shr(count)),
            Op::LShr | Op::AShr if !word => {
                count(1).map_or(u32::MAX, |count| !(!of(0)).checked_shr(count).unwrap_or(0))
            }
            Op::AShr => count(1).map_or(u32::MAX, |count| (of(0) as i32).wrapping_shr(count) as u32),
            Op::UField => count(2).and_then(|width| 1u32.checked_shl(width)).map_or(u32::MAX, |limit| limit - 1),
            Op::UMin if word => up_to_highest(of(0).min(of(1)).into()) & (of(0) | of(1)),
            Op::Trunc | Op::Pack | Op::ZExt => of(0),
            Op::SExt => self.ty(inst.arg(0)).scalar().signed(of(0).into()) as u32,
            Op::Base => !(Base::ALIGNMENT - 1),
            Op::HalfToBits => 0xffff,
            Op::BitCount => 63,
            Op::Load if inst.access().bytes(inst.ty) < 4 => (1 << (8 * inst.access().bytes(inst.ty))) - 1,
            _ => u32::MAX,
        }
    }

    /// A value with the same `wanted` bits as the `i32` `value`, found by skipping operations that change only others.
    pub(super) fn demanded(&self, mut value: Value, wanted: u32) -> Value {
        const MAX_STEPS: usize = 4;
        for _ in 0..MAX_STEPS {
            let inst = self.inst(value);
            let untouched = |slot| self.possible_bits(inst.arg(slot)) & wanted == 0;
            value = match inst.op {
                Op::Or if untouched(0) => inst.arg(1),
                Op::Or if untouched(1) => inst.arg(0),
                Op::And if self.bits(inst.arg(1)).is_some_and(|mask| !(mask as u32) & wanted == 0) => inst.arg(0),
                _ => break,
            };
        }
        value
    }
}
