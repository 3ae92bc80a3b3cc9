//! Reads an instruction's sources and writes its result, with their modifiers.

use shaderlift_ir::{Builder, FloatMode, Op, Type, Value};

use super::Wave;
use super::format::{Format, to_bits};
use crate::Cause;
use crate::instruction::{Form, bit, field};
use crate::layout::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::operand::Operand;
use crate::table::{Condition, Flags, Kind};

/// The first bit and the width of the part of a word that an SDWA selector names.
fn selected_part(selector: u32) -> (u32, u32) {
    match selector {
        0..4 => (8 * selector, 8),
        4..6 => (16 * (selector - 4), 16),
        _ => (0, 32),
    }
}

/// Part of a word, extended.
#[inline]
pub fn extract(b: &mut Builder, word: Value, (offset, width): (u32, u32), signed: bool) -> Value {
    // A field whose top bit is clear is the same either way, and the unsigned one folds better.
    let signed = signed && bit(b.possible_bits(word), offset + width - 1);
    b.field(if signed { Op::SField } else { Op::UField }, word, offset, width)
}

/// `word` with one part replaced by the low bits of `part`.
pub fn insert(b: &mut Builder, word: Value, (offset, width): (u32, u32), part: Value) -> Value {
    let mask = u64::from(u32::MAX >> (32 - width) << offset);
    let shifted = b.shl_by(part, offset);
    let (new, kept) = (b.and_with(shifted, mask), b.and_with(word, !mask));
    b.or(kept, new)
}

impl Wave<'_> {
    /// The `i32` or `f32` in any operand. The kind matters only to constants.
    #[inline(always)]
    pub(super) fn raw(&mut self, operand: Operand, kind: Kind) -> Value {
        if operand.is_vector() || operand.0 < Operand::SCALARS {
            self.register(operand)
        } else {
            self.other_word(operand, kind)
        }
    }

    fn other_word(&mut self, operand: Operand, kind: Kind) -> Value {
        match operand.constant(kind, self.inst.literal) {
            Some(bits) => self.constant(if kind == Kind::F32 { Type::F32 } else { Type::I32 }, bits),
            None if operand == Operand::LDS_DIRECT => self.direct_operand(),
            None => {
                let value = self.special(operand);
                self.low(value)
            }
        }
    }

    /// The `i32` in any operand.
    #[inline]
    pub(super) fn read_word(&mut self, operand: Operand) -> Value {
        let value = self.raw(operand, Kind::B32);
        self.bitcast(Type::I32, value)
    }

    /// An operand that is neither a register nor a constant, as an `i64`.
    fn special(&mut self, operand: Operand) -> Value {
        let (aperture, offset) = match operand {
            Operand::SHARED_BASE => (SHARED_APERTURE, 0),
            Operand::SHARED_LIMIT => (SHARED_APERTURE, u32::MAX),
            Operand::PRIVATE_BASE => (PRIVATE_APERTURE, 0),
            Operand::PRIVATE_LIMIT => (PRIVATE_APERTURE, u32::MAX),
            _ => {
                let truth = match operand {
                    Operand::VCC_IS_ZERO => self.condition(Condition::Vcc, false),
                    Operand::EXEC_IS_ZERO => self.condition(Condition::Exec, false),
                    Operand::SCC => self.scc(),
                    _ => {
                        self.refuse(Cause::State("hosts have no wave ids for shading pixels in order"));
                        Value::FALSE
                    }
                };
                let word = self.one_if(truth);
                return self.pack(word, Value::ZERO);
            }
        };
        self.constant(Type::I64, u64::from(aperture) << 32 | u64::from(offset))
    }

    /// The number of a kind in the low bits of an operand.
    #[inline(always)]
    pub(super) fn read(&mut self, operand: Operand, kind: Kind) -> Value {
        if !matches!(kind, Kind::B32 | Kind::I32 | Kind::F32) {
            return self.read_other_size(operand, kind);
        }
        let value = self.raw(operand, kind);
        self.bitcast(if kind == Kind::F32 { Type::F32 } else { Type::I32 }, value)
    }

    fn read_other_size(&mut self, operand: Operand, kind: Kind) -> Value {
        match kind {
            Kind::Nil => Value::ZERO,
            Kind::B64 | Kind::I64 | Kind::F64 => {
                let value = match operand.constant(kind, self.inst.literal) {
                    Some(bits) => return self.constant(kind.ty(), bits),
                    None if operand == Operand::NULL => self.zero(Type::I64),
                    None if operand.is_vector() || operand.is_scalar() => self.register_pair(operand),
                    None => self.special(operand),
                };
                self.bitcast(kind.ty(), value)
            }
            Kind::Scc => self.scc(),
            Kind::Mask => self.mask_bit(operand),
            _ => {
                let word = self.raw(operand, kind);
                self.narrow(word, kind, false)
            }
        }
    }

    /// The number of a kind in a word, or in its high half.
    #[inline]
    fn narrow(&mut self, word: Value, kind: Kind, high: bool) -> Value {
        if kind.bits() == 32 {
            return self.bitcast(kind.ty(), word);
        }
        let word = self.bitcast(Type::I32, word);
        let offset = if high && kind.bits() == 16 { 16 } else { 0 };
        if kind == Kind::F16 {
            let bits = self.lshr_by(word, offset);
            return self.convert(Op::HalfFromBits, Type::F16, bits);
        }
        extract(self, word, (offset, kind.bits()), kind.is_signed())
    }

    /// This lane's bit of a mask. It is right only if the lane is active.
    pub(super) fn mask_bit(&mut self, operand: Operand) -> Value {
        let mask = self.read(operand, if self.size == 64 { Kind::B64 } else { Kind::B32 });
        let (bit, active) = (self.lane_bit(mask), self.exec_bit());
        let inst = self.b.inst(bit);
        match [inst.arg(0), inst.arg(1)] {
            [rest, last] | [last, rest] if inst.op == Op::And && last == active => rest,
            _ => bit,
        }
    }

    /// The sources of an instruction, which for packed ones are those of the low half.
    #[inline(always)]
    pub(super) fn sources(&mut self) -> [Value; 3] {
        let inst = self.inst;
        let modifiers = inst.modifiers;
        let is_plain = inst.form <= Form::Long && modifiers.negate | modifiers.absolute | modifiers.select == 0;
        let mut read = |slot| match inst.row.source(slot) {
            Kind::Nil => Value::ZERO,
            kind if is_plain && kind != Kind::Mixed => self.read(inst.sources[slot], kind),
            _ => self.source(slot, false),
        };
        let (first, second, third) = (read(0), read(1), read(2));
        if inst.row.has(Flags::REVERSED) { [second, first, third] } else { [first, second, third] }
    }

    /// The sources of the high half of a packed instruction.
    pub(super) fn high_sources(&mut self) -> [Value; 3] {
        let order = if self.inst.row.has(Flags::REVERSED) { [1, 0, 2] } else { [0, 1, 2] };
        order.map(|slot| self.source(slot, true))
    }

    /// The `i32` or `f32` of a source, after SDWA or DPP.
    #[inline]
    fn fetch(&mut self, slot: usize, kind: Kind) -> Value {
        let (operand, form) = (self.inst.sources[slot], self.inst.form);
        let value = if form >= Form::Dpp16 && slot == 0 { self.all_lanes(operand) } else { self.raw(operand, kind) };
        if form >= Form::Sdwa { self.rearrange(slot, value) } else { value }
    }

    /// What SDWA or DPP makes of the contents of a source.
    pub(super) fn rearrange(&mut self, slot: usize, value: Value) -> Value {
        match (self.inst.form, slot) {
            (Form::Sdwa, 0 | 1) => {
                let controls = self.inst.words[1] >> (16 + 8 * slot);
                let part @ (_, ..32) = selected_part(field(controls, 0, 3)) else { return value };
                let word = self.bitcast(Type::I32, value);
                extract(self, word, part, bit(controls, 3))
            }
            (Form::Dpp16 | Form::Dpp8, 0) => self.fetch_by_dpp(value),
            _ => value,
        }
    }

    pub(super) fn source(&mut self, slot: usize, high_half: bool) -> Value {
        let (inst, modifiers) = (self.inst, self.inst.modifiers);
        let has = |mask: u8| mask >> slot & 1 != 0;
        let mut kind = inst.row.source(slot);
        if kind == Kind::Mixed {
            kind = if has(modifiers.select_high) { Kind::F16 } else { Kind::F32 };
        }
        let mut value = if kind.bits() == 64 || matches!(kind, Kind::Nil | Kind::Mask) {
            self.read(inst.sources[slot], kind)
        } else {
            let word = self.fetch(slot, kind);
            self.narrow(word, kind, has(if high_half { modifiers.select_high } else { modifiers.select }))
        };
        if kind.is_float() {
            let is_packed = inst.row.has(Flags::PACKED);
            if has(modifiers.absolute) && !is_packed {
                value = self.unary(Op::FAbs, value);
            }
            if has(if high_half { modifiers.absolute } else { modifiers.negate }) {
                value = self.unary(Op::FNeg, value);
            }
        }
        if kind == Kind::F16 && inst.row.source(slot) == Kind::Mixed {
            // Every `f16` is a normal `f32`, whatever the mode.
            value = self.float_convert(Op::FConvert, FloatMode::IEEE, Type::F32, value);
        }
        value
    }

    /// A source that is moved and not computed with. It keeps its type, and its modifiers change only the sign bit.
    #[inline]
    pub(super) fn moved_source(&mut self, slot: usize) -> Value {
        let (mut value, modifiers) = (self.fetch(slot, Kind::B32), self.inst.modifiers);
        for (mask, op, bits) in
            [(modifiers.absolute, Op::And, !Format::F32.sign()), (modifiers.negate, Op::Xor, Format::F32.sign())]
        {
            if mask >> slot & 1 != 0 {
                let word = self.bitcast(Type::I32, value);
                value = self.binary_with(op, word, bits);
            }
        }
        value
    }

    /// Writes a value of one or two words.
    #[inline]
    pub(super) fn write(&mut self, destination: Operand, value: Value) {
        match self.ty(value) {
            Type::I64 | Type::F64 => {
                let value = self.bitcast(Type::I64, value);
                self.set_register_pair(destination, value);
            }
            _ => self.set_register(destination, value),
        }
    }

    /// Writes the mask of the active lanes in which `truth` holds.
    #[inline]
    pub(super) fn write_mask(&mut self, destination: Operand, mut truth: Value) {
        if self.enabled != Value::TRUE {
            truth = self.b.and(truth, self.enabled);
        }
        let active = self.exec_bit();
        let bit = self.and(truth, active);
        let mask = self.ballot(bit);
        self.write(destination, mask);
    }

    /// Writes the instruction's result, which is of the given kind.
    #[inline]
    pub(super) fn write_result(&mut self, kind: Kind, value: Value) {
        let inst = self.inst;
        match kind {
            Kind::Scc => self.set_scc(value),
            Kind::Mask => self.write_mask(inst.destination, value),
            _ if inst.form == Form::Sdwa => {
                let word = self.place_part(kind, value, self.register(inst.destination));
                self.set_register(inst.destination, word);
            }
            Kind::U16 | Kind::I16 | Kind::F16 => {
                let high = inst.row.has(Flags::HIGH) || inst.modifiers.select >> 3 != 0;
                let (old, half) = (self.read_word(inst.destination), to_bits(self, value));
                let word = insert(self, old, (if high { 16 } else { 0 }, 16), half);
                self.set_register(inst.destination, word);
            }
            _ => self.write(inst.destination, value),
        }
    }

    /// The word that SDWA makes of a result, in a register that held `old`.
    pub(super) fn place_part(&mut self, kind: Kind, value: Value, old: Value) -> Value {
        const PAD: u32 = 0;
        const EXTEND: u32 = 1;
        let controls = self.inst.words[1];
        let part @ (offset, width) = selected_part(field(controls, 8, 3));
        if self.inst.form != Form::Sdwa || (width == 32 && kind.bits() == 32) {
            return value;
        }
        let bits = to_bits(self, value);
        let bits = extract(self, bits, (0, kind.bits()), false);
        match field(controls, 11, 2) {
            PAD => insert(self, Value::ZERO, part, bits),
            EXTEND => {
                let extended = extract(self, bits, (0, width), true);
                self.shl_by(extended, offset)
            }
            _ => {
                let old = self.bitcast(Type::I32, old);
                insert(self, old, part, bits)
            }
        }
    }
}
