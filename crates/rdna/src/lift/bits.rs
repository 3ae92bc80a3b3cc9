//! Logic, bit fields and bit counts, on one word or two.

use shaderlift_ir::{Builder, Inst, Op, Stage, Type, Value};

use super::Wave;
use super::integer::masked;
use super::operands::extract;

/// The positions of the set bits, from the lowest.
pub fn ones(bits: u64) -> impl Iterator<Item = u32> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros)
}

fn width(b: &Builder, value: Value) -> u32 {
    b.ty(value).scalar().bits()
}

/// The two words of an `i64`, or a word and zero.
pub fn halves(b: &mut Builder, value: Value) -> [Value; 2] {
    if width(b, value) == 64 { [b.low(value), b.high(value)] } else { [value, Value::ZERO] }
}

pub fn and_not(w: &mut Wave, [a, b, _]: [Value; 3]) -> Value {
    w.and_not(a, b)
}

pub fn or_not(w: &mut Wave, [a, b, _]: [Value; 3]) -> Value {
    let complement = w.not(b);
    w.or(a, complement)
}

pub fn nand(w: &mut Wave, [a, b, _]: [Value; 3]) -> Value {
    let both = w.and(a, b);
    w.not(both)
}

pub fn nor(w: &mut Wave, [a, b, _]: [Value; 3]) -> Value {
    let either = w.or(a, b);
    w.not(either)
}

pub fn xnor(w: &mut Wave, [a, b, _]: [Value; 3]) -> Value {
    let different = w.xor(a, b);
    w.not(different)
}

/// The bits of `yes` where the mask is set, and of `no` elsewhere.
pub fn blend(w: &mut Wave, [mask, yes, no]: [Value; 3]) -> Value {
    let (chosen, kept) = (w.and(yes, mask), w.and_not(no, mask));
    w.or(chosen, kept)
}

/// A number of type `ty` with just the bit at `position`, taken modulo the width.
fn single_bit(b: &mut Builder, ty: Type, position: Value) -> Value {
    let (one, position) = (b.constant(ty, 1), masked(b, position, ty.scalar().bits() - 1));
    b.shl(one, position)
}

pub fn field_mask(w: &mut Wave, [width, offset, _]: [Value; 3]) -> Value {
    let above = single_bit(w.b, w.inst.row.result().ty(), width);
    let ones = w.iadd_with(above, u64::MAX);
    w.apply(Op::Shl, ones, offset)
}

pub fn set_bit<const SET: bool>(w: &mut Wave, [position, _, old]: [Value; 3]) -> Value {
    let bit = single_bit(w.b, w.b.ty(old), position);
    if SET { w.or(old, bit) } else { w.and_not(old, bit) }
}

pub fn bit_is<const SET: bool>(w: &mut Wave, [value, position, _]: [Value; 3]) -> Value {
    let bit = single_bit(w.b, w.b.ty(value), position);
    let found = w.and(value, bit);
    w.test_with(if SET { Op::INe } else { Op::IEq }, found, 0)
}

/// A field that is cut off at the top of its number.
fn field(w: &mut Wave, value: Value, offset: Value, wanted: Value) -> Value {
    let (bits, signed) = (width(w, value), w.inst.row.result().is_signed());
    let (offset, all) = (masked(w, offset, bits - 1), w.word(bits));
    let room = w.isub(all, offset);
    let width = w.umin(wanted, room);
    // NVIDIA's compiler has been seen to give zero for a field of a scalar whose width varies.
    if bits == 32 && width.is_constant() {
        return w.emit(Inst::of(if signed { Op::SField } else { Op::UField }, Type::I32, [value, offset, width]));
    }
    let [above, spare] = [room, all].map(|whole| w.isub(whole, width));
    let raised = w.apply(Op::Shl, value, above);
    let found = w.apply(if signed { Op::AShr } else { Op::LShr }, raised, spare);
    let (is_empty, zero) = (w.ieq(width, Value::ZERO), w.b.zero(w.b.ty(value)));
    w.select(is_empty, zero, found)
}

pub fn scalar_field(w: &mut Wave, [value, place, _]: [Value; 3]) -> Value {
    let width = extract(w, place, (16, 7), false);
    field(w, value, place, width)
}

pub fn vector_field(w: &mut Wave, [value, offset, width]: [Value; 3]) -> Value {
    let width = masked(w, width, 31);
    field(w, value, offset, width)
}

/// The word at a bit offset in a pair of words.
pub fn align_bits(w: &mut Wave, [high, low, offset]: [Value; 3]) -> Value {
    let offset = masked(w, offset, 31);
    let raised = match w.bits(offset) {
        Some(0) => return low,
        Some(offset) => w.shl_by(high, 32 - offset as u32),
        None => {
            // Two steps, because the whole may be 32.
            let (doubled, rest) = (w.shl_by(high, 1), w.xor_with(offset, 31));
            w.shl(doubled, rest)
        }
    };
    let lowered = w.lshr(low, offset);
    w.or(lowered, raised)
}

pub fn align_bytes(w: &mut Wave, [high, low, offset]: [Value; 3]) -> Value {
    let offset = w.shl_by(offset, 3);
    align_bits(w, [high, low, offset])
}

pub fn reverse(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let [low, high] = halves(w, a).map(|word| w.unary(Op::BitReverse, word));
    if width(w, a) == 64 { w.pack(high, low) } else { low }
}

/// The number of set bits, plus the second source.
pub fn count_ones(w: &mut Wave, [a, addend, _]: [Value; 3]) -> Value {
    halves(w, a).into_iter().fold(addend, |sum, word| {
        let count = w.unary(Op::BitCount, word);
        w.iadd(sum, count)
    })
}

pub fn count_zeros(w: &mut Wave, [a, b, c]: [Value; 3]) -> Value {
    let complement = w.not(a);
    count_ones(w, [complement, b, c])
}

/// Joins the positions found in the word that is searched first and in the other. All ones means none, and stays so.
fn first_found(b: &mut Builder, value: Value, [first, second]: [Value; 2]) -> Value {
    if width(b, value) == 32 {
        return first;
    }
    let further = b.or_with(second, 32);
    b.umin(first, further)
}

pub fn lowest_one(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let positions = halves(w, a).map(|word| w.unary(Op::LowestBit, word));
    first_found(w, a, positions)
}

pub fn lowest_zero(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let complement = w.not(a);
    lowest_one(w, [complement; 3])
}

/// It is all ones for zero.
pub fn leading_zeros(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let [low, high] = halves(w, a).map(|word| {
        let reversed = w.unary(Op::BitReverse, word);
        w.unary(Op::LowestBit, reversed)
    });
    first_found(w.b, a, if width(w.b, a) == 64 { [high, low] } else { [low, high] })
}

pub fn leading_signs(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    let sign = w.b.ashr_by(a, width(w.b, a) - 1);
    let different = w.xor(a, sign);
    leading_zeros(w, [different; 3])
}

/// Sets the lowest bit of each group of four that has any, and clears the rest.
fn any_in_quads(b: &mut Builder, mask: Value) -> Value {
    let gathered = [1, 2].into_iter().fold(mask, |bits, distance| {
        let moved = b.lshr_by(bits, distance);
        b.or(bits, moved)
    });
    b.and_with(gathered, 0x1111_1111_1111_1111)
}

pub fn whole_quads(w: &mut Wave, [mask, ..]: [Value; 3]) -> Value {
    if w.header.stage == Stage::Pixel && w.ty(mask) == w.header.mask_type() {
        let own = w.lane_bit(mask);
        let any = w.unary(Op::QuadAny, own);
        return w.ballot(any);
    }
    let any = any_in_quads(w, mask);
    w.imul_with(any, 15)
}

/// Moves bits by each distance in turn, keeping those of the mask that goes with it.
fn regroup(b: &mut Builder, op: Op, bits: Value, steps: &[(u32, u64)]) -> Value {
    steps.iter().fold(bits, |bits, &(distance, mask)| {
        let moved = b.shift_by(op, bits, distance);
        let both = b.or(bits, moved);
        b.and_with(both, mask)
    })
}

/// One bit for each group of four.
pub fn quad_mask(w: &mut Wave, [mask, ..]: [Value; 3]) -> Value {
    const STEPS: [(u32, u64); 4] =
        [(3, 0x0303_0303_0303_0303), (6, 0x000f_000f_000f_000f), (12, 0x0000_00ff_0000_00ff), (24, 0xffff)];
    let any = any_in_quads(w, mask);
    regroup(w.b, Op::LShr, any, &STEPS[..if width(w.b, mask) == 64 { 4 } else { 3 }])
}

/// Each bit twice.
pub fn double_bits(w: &mut Wave, [a, ..]: [Value; 3]) -> Value {
    const STEPS: [(u32, u64); 5] =
        [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555), (1, u64::MAX)];
    let [low, high] = [0, 16].map(|offset| {
        let half = extract(w, a, (offset, 16), false);
        regroup(w, Op::Shl, half, &STEPS)
    });
    w.pack(low, high)
}
