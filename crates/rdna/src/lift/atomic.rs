//! Atomic operations.

use shaderlift_ir::{Access, AtomicKind, AtomicMode, Builder, Input, Op, Relation, Type, Value};

use super::Wave;
use super::bits::{count_ones, halves, lowest_one};
use super::format::Format;
use crate::instruction::bit;
use crate::operand::Operand;
use crate::table::{Flags, Meaning};

/// A compare-exchange loop, which lanes that the pointer's guard keeps out do not enter.
fn update_by_loop(
    b: &mut Builder,
    ty: Type,
    pointer: Value,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let mut place = b.inst(pointer);
    b.guarded(place.arg(1), ty, |b| {
        if place.op == Op::Place {
            place.args[0] = b.and_with(place.arg(0), u64::from(ty.bytes()).wrapping_neg()).raw();
        }
        place.args[1] = Value::TRUE.raw();
        let pointer = b.emit(place);
        b.atomic_update(ty, pointer, update)
    })
}

impl Wave<'_> {
    /// Does the instruction's atomic operation, and gives the old contents.
    pub(super) fn update(&mut self, pointer: Value, mut data: [Value; 2]) -> Value {
        let row = self.inst.row;
        if row.has(Flags::REVERSED) {
            data.reverse();
        }
        let ([value, comparand], ty) = (data, self.ty(data[0]));
        match row.meaning {
            Meaning::Update(update) => update_by_loop(self, ty, pointer, |b, old| update(b, old, data)),
            Meaning::Atomic(AtomicKind::CompareSwap) if row.has(Flags::FLOAT) => self.in_float_mode(&|w| {
                let (mode, bits) = (w.choosing_mode(), if ty == Type::F64 { Type::I64 } else { Type::I32 });
                update_by_loop(w, bits, pointer, |b, old| {
                    let float = Format::of(ty).with_bits(b, old);
                    let (is_equal, new) =
                        (b.float_test(Relation::EQUAL, mode, float, comparand), b.bitcast(bits, value));
                    b.select(is_equal, new, old)
                })
            }),
            Meaning::Atomic(kind) if row.has(Flags::FLOAT) => {
                self.in_float_mode(&|w| w.b.atomic(AtomicMode::new(kind, w.float_mode), pointer, value, Value::NONE))
            }
            Meaning::Atomic(kind @ AtomicKind::CompareSwap) => self.atomic(kind, pointer, value, comparand),
            Meaning::Atomic(kind) => self.atomic(kind, pointer, value, Value::NONE),
            _ => unreachable!("only atomic rows come here"),
        }
    }

    /// An atomic operation whose operand lies a signed number of words away, as the immediate or the address says.
    pub(super) fn update_from_share(&mut self, address: Value, active: Value) {
        let (immediate, kind) = (self.inst.literal, self.inst.row.source(1));
        let (address, distance) = match bit(immediate, 15) {
            true => (self.and_with(address, 0x1_ffff), self.ashr_by(address, 17)),
            false => (address, self.word(((immediate << 17) as i32 >> 17) as u32)),
        };
        let distance = self.shl_by(distance, 2);
        let [target, source] =
            [address, self.iadd(address, distance)].map(|address| self.share_pointer(address, active));
        let loaded = self.b.load(Type::words(kind.words(self.size)), Access::PLAIN, source);
        let value = self.bitcast(kind.ty(), loaded);
        self.update(target, [value; 2]);
    }
}

/// Adds or subtracts the number of active lanes, once, and gives each of them the old count.
pub fn count_lanes_into(w: &mut Wave, kind: AtomicKind) {
    let (inst, exec) = (w.inst, w.mask(Operand::EXEC));
    let (count, first) = (count_ones(w, [exec, Value::ZERO, Value::ZERO]), lowest_one(w, [exec; 3]));
    let lane = w.input(Input::Lane);
    let base = if inst.is_global_share() { Value::ZERO } else { w.b.and_with(w.register(Operand::M0), 0xffff) };
    let (is_first, address) = (w.ieq(lane, first), w.iadd_with(base, inst.literal.into()));
    let pointer = w.share_pointer(address, is_first);
    let old = w.atomic(kind, pointer, count, Value::NONE);
    let old = w.binary(Op::FirstLane, old, exec);
    w.set_register(inst.destination, old);
}

pub fn subtract_from(b: &mut Builder, old: Value, [value, _]: [Value; 2]) -> Value {
    b.isub(value, old)
}

pub fn subtract_to_zero(b: &mut Builder, old: Value, [value, _]: [Value; 2]) -> Value {
    let larger = b.umax(old, value);
    b.isub(larger, value)
}

pub fn mask_and_set(b: &mut Builder, old: Value, [cleared, set]: [Value; 2]) -> Value {
    let kept = b.and_not(old, cleared);
    b.or(kept, set)
}

/// Subtracts the first operand, or adds the second if that would go below zero.
pub fn wrap(b: &mut Builder, old: Value, [down, up]: [Value; 2]) -> Value {
    let (wraps, raised, lowered) = (b.ult(old, down), b.iadd(old, up), b.isub(old, down));
    b.select(wraps, raised, lowered)
}

/// Stores each word whose top bit is set, without that bit.
pub fn exchange_marked_words(b: &mut Builder, old: Value, [value, _]: [Value; 2]) -> Value {
    let (old, new) = (halves(b, old), halves(b, value));
    let [low, high] = [0, 1].map(|word| {
        let (is_marked, unmarked) = (b.slt(new[word], Value::ZERO), b.and_with(new[word], 0x7fff_ffff));
        b.select(is_marked, unmarked, old[word])
    });
    b.pack(low, high)
}
