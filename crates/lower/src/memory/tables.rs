//! Code that uses the host's page table and fault buffer. [`host`] has their formats.

use shaderlift_ir::{Access, Base, Buffer, Builder, Memory, Op, Type, Value};
use shaderlift_target::host;

fn element(b: &mut Builder, binding: u32, index: Value) -> Value {
    let read_only = binding == host::PAGE_TABLE_BINDING;
    let table = b.header_mut().declare(Memory::Buffer(Buffer { binding, base: Base::None, least_bytes: 0, read_only }));
    b.element(table, index)
}

fn entry(b: &mut Builder, index: Value) -> Value {
    let pointer = element(b, host::PAGE_TABLE_BINDING, index);
    b.load(Type::I64, Access::INVARIANT, pointer)
}

/// The device address of a guest address. If there is none, records that and gives the [`miss_address`].
///
/// An access is not simply skipped on a miss, because some drivers run a uniform load that no lane asked for.
pub fn translate(b: &mut Builder, address: Value, on_miss: Value) -> Value {
    let two = b.word(2);
    let (length, first) = (entry(b, Value::ZERO), entry(b, two));
    let distance = b.isub(address, first);
    let region = b.lshr_by(distance, host::PAGE_BITS + host::LEAF_BITS);
    let region = b.umin(region, length);
    let region = b.low(region);
    let slot = b.iadd_with(region, 3);
    let leaf = entry(b, slot);
    let (leaf, low) = (b.low(leaf), b.low(address));
    let number = b.field(Op::UField, low, host::PAGE_BITS, host::LEAF_BITS);
    let slot = b.iadd(leaf, number);
    let (page, offset) = (entry(b, slot), b.and_with(address, host::PAGE_BYTES - 1));
    let (is_mapped, device) = (b.ine_with(page, 0), b.iadd(page, offset));
    let miss = |b: &mut Builder| {
        record_miss(b, address);
        [miss_address(b, on_miss)]
    };
    b.if_else(is_mapped, |_| [device], miss)[0]
}

/// The device address of an offset in the fault buffer.
pub fn miss_address(b: &mut Builder, offset: Value) -> Value {
    let one = b.word(1);
    let faults = entry(b, one);
    b.iadd(faults, offset)
}

pub fn record_miss(b: &mut Builder, address: Value) {
    let low = b.low(address);
    let slot = b.field(Op::UField, low, host::PAGE_BITS, host::FAULT_SLOTS.ilog2());
    record(b, slot, address);
}

pub fn record_trap(b: &mut Builder, offset: u32) -> Value {
    let (slot, offset) = (b.word(host::FAULT_SLOTS), b.constant(Type::I64, offset.into()));
    record(b, slot, offset);
    Value::NONE
}

fn record(b: &mut Builder, slot: Value, number: Value) {
    let (pointer, complement) = (element(b, host::FAULTS_BINDING, slot), b.not(number));
    b.store(Access::PLAIN, pointer, complement);
}
