//! Instructions by which waves wait for each other: global barriers, semaphores and ordered counts.
//!
//! Their state lies after the global data share, and one lane of the wave spins on it. As in the guest, the waves that
//! it waits for must be running already.

use shaderlift_ir::{AtomicKind, Builder, Input, Inst, Op, Type, Value};

use super::Wave;
use crate::Cause;
use crate::instruction::{bit, field};
use crate::layout::{GDS_BYTES, GWS_RESOURCES, TURN_OFFSET};
use crate::operand::Operand;

/// A resource's word has its counter below this bit. Above it, a barrier counts its rounds and a semaphore its queue.
const UPPER: u32 = 16;
const COUNTER: u64 = (1 << UPPER) - 1;

/// Goes round until `is_over` holds of the word behind `pointer`.
fn wait_until(b: &mut Builder, pointer: Value, is_over: impl FnOnce(&mut Builder, Value) -> Value) {
    b.repeat([], |b, []| {
        let word = b.atomic(AtomicKind::Or, pointer, Value::ZERO, Value::NONE);
        let is_over = is_over(b, word);
        (b.not(is_over), [])
    });
}

/// Lets lane 0 act on the word at `offset` in the global data share's buffer, while the others wait for it.
fn lead(w: &mut Wave, offset: Value, act: impl FnOnce(&mut Builder, Value)) {
    let (memory, lane) = (w.global_share(), w.input(Input::Lane));
    let (is_first, launched) = (w.ieq(lane, Value::ZERO), w.emit(Inst::new(Op::Launched, Type::BOOL, [0; 3])));
    let leads = w.and(is_first, launched);
    w.effect(Op::WaveBarrier);
    w.guarded(leads, Type::VOID, |b| {
        let pointer = b.place(memory, offset, Value::TRUE);
        b.effect(Op::Release);
        act(b, pointer);
        b.effect(Op::Fence);
        Value::NONE
    });
    w.effect(Op::WaveBarrier);
}

/// The instruction's operand in the first active lane.
fn first_operand(w: &mut Wave) -> Value {
    let (value, exec) = (w.all_lanes(w.inst.sources[0]), w.mask(Operand::EXEC));
    w.binary(Op::FirstLane, value, exec)
}

fn count_operand(w: &mut Wave) -> Value {
    let operand = first_operand(w);
    w.and_with(operand, COUNTER)
}

fn on_resource(w: &mut Wave, act: impl FnOnce(&mut Builder, Value)) {
    let base = w.b.lshr_by(w.register(Operand::M0), 16);
    let number = w.b.iadd_with(base, w.inst.literal.into());
    let number = w.and_with(number, (GWS_RESOURCES - 1).into());
    let offset = w.shl_by(number, 2);
    let offset = w.iadd_with(offset, GDS_BYTES.into());
    lead(w, offset, act);
}

/// Sets (`Swap`) or raises (`Add`) a resource's counter by the operand, or by one if there is none.
pub fn change_counter(w: &mut Wave, kind: AtomicKind, has_operand: bool) {
    let amount = if has_operand { count_operand(w) } else { w.word(1) };
    on_resource(w, |b, pointer| _ = b.atomic(kind, pointer, amount, Value::NONE));
}

pub fn acquire_semaphore(w: &mut Wave) {
    on_resource(w, |b, pointer| {
        let one_waiting = b.word(1 << UPPER);
        b.atomic(AtomicKind::Add, pointer, one_waiting, Value::NONE);
        wait_until(b, pointer, |b, word| {
            let (counter, taken) = (b.and_with(word, COUNTER), b.iadd_with(word, (COUNTER + 2).wrapping_neg()));
            let is_free = b.ine(counter, Value::ZERO);
            let wanted = b.select(is_free, taken, word);
            let found = b.atomic(AtomicKind::CompareSwap, pointer, wanted, word);
            let is_unchanged = b.ieq(found, word);
            b.and(is_free, is_unchanged)
        });
    });
}

pub fn release_all_waiting(w: &mut Wave) {
    on_resource(w, |b, pointer| {
        b.atomic_update(Type::I32, pointer, |b, word| {
            let waiting = b.lshr_by(word, UPPER);
            b.imul_with(waiting, COUNTER + 2)
        });
    });
}

/// The wave that finds the counter at zero ends the round, and sets the counter for the next from its operand.
pub fn global_barrier(w: &mut Wave) {
    let others = count_operand(w);
    on_resource(w, |b, pointer| {
        let before = b.atomic_update(Type::I32, pointer, |b, word| {
            let (counter, fewer, next_round) =
                (b.and_with(word, COUNTER), b.iadd_with(word, u64::MAX), b.iadd_with(word, 1 << UPPER));
            let (is_last, reset) = (b.ieq(counter, Value::ZERO), b.or(next_round, others));
            b.select(is_last, reset, fewer)
        });
        wait_until(b, pointer, |b, word| {
            let changed = b.xor(word, before);
            let rounds = b.lshr_by(changed, UPPER);
            b.ine(rounds, Value::ZERO)
        });
    });
}

/// The wave's place in the order in which the dispatch launches waves.
fn launch_order(w: &mut Wave) -> Value {
    if w.header.stage.real_lanes().is_some() {
        return w.refuse(Cause::State("hosts launch pixels and vertices in no order that they could count"));
    }
    let size = w.header.group_size.map(|extent| w.extent(extent));
    let (mut group, mut lanes) = (Value::ZERO, w.word(1));
    let axes = [[Input::GroupsX, Input::GroupX], [Input::GroupsY, Input::GroupY], [Input::GroupsZ, Input::GroupZ]];
    for (axis, inputs) in axes.into_iter().enumerate().rev() {
        let [groups, position] = inputs.map(|input| w.input(input));
        let earlier = w.imul(group, groups);
        (group, lanes) = (w.iadd(earlier, position), w.imul(lanes, size[axis]));
    }
    let rounded_up = w.b.iadd_with(lanes, (w.size - 1).into());
    let waves = w.b.lshr_by(rounded_up, w.size.ilog2());
    let (earlier, wave) = (w.imul(group, waves), w.input(Input::Wave));
    w.iadd(earlier, wave)
}

/// Adds to or swaps up to four counters, once for each wave and in launch order. A wave has its turn until it says
/// that it is done.
pub fn ordered_count(w: &mut Wave) {
    let control = w.inst.literal;
    let (is_done, kind) = (bit(control, 9), if bit(control, 12) { AtomicKind::Swap } else { AtomicKind::Add });
    let counters = field(control, 14, 2) + 1;
    let (order, turn) = (launch_order(w), w.word(TURN_OFFSET));
    lead(w, turn, |b, pointer| wait_until(b, pointer, |b, word| b.ieq(word, order)));

    let (memory, lane) = (w.global_share(), w.input(Input::Lane));
    let operand = if counters == 1 { first_operand(w) } else { w.all_lanes(w.inst.sources[0]) };
    let base = w.b.lshr_by(w.register(Operand::M0), 16);
    let index = w.iadd(base, lane);
    let offset = w.shl_by(index, 2);
    let (offset, counts) = (w.iadd_with(offset, field(control, 0, 8).into()), w.ult_with(lane, counters.into()));
    let pointer = w.place(memory, offset, counts);
    let old = w.atomic(kind, pointer, operand, Value::NONE);
    let old = if counters == 1 { w.binary(Op::ReadLane, old, Value::ZERO) } else { old };
    w.set_register(w.inst.destination, old);

    if is_done {
        let next = w.iadd_with(order, 1);
        lead(w, turn, |b, pointer| _ = b.atomic(AtomicKind::Swap, pointer, next, Value::NONE));
    }
}
