//! The operands and forms that many encodings share, and the words that rows are written in.

pub(super) use super::{Encoding, Form, Table};
pub(super) use crate::Choice::*;
pub(super) use crate::field::{Field, Pattern, bits, clear, set};
pub(super) use crate::modifier::Modifier;
pub(super) use crate::operand::{Slot, Source};
use crate::{Register, Value};

pub const fn register(at: u8) -> Slot {
    Slot::new(Source::Register(at))
}

/// A predicate that is read. The bit after its number inverts it.
pub const fn predicate(at: u8) -> Slot {
    Slot::new(Source::Predicate(at)).not(at + 3)
}

pub const fn predicate_result(at: u8) -> Slot {
    Slot::new(Source::Predicate(at)).result()
}

/// The predicate that a sparse access writes, to say whether its memory was there.
pub const fn residency(at: u8) -> Slot {
    Slot::new(Source::ComplementedPredicate(at)).result()
}

pub const fn unsigned(at: u8, width: u8) -> Slot {
    Slot::new(Source::Unsigned(bits(at, width)))
}

pub const fn signed(at: u8, width: u8) -> Slot {
    Slot::new(Source::Signed(bits(at, width)))
}

/// An immediate of `width` bits, which bit 49 makes signed.
pub const fn short(width: u8) -> Slot {
    Slot::new(Source::SignedIf(bits(20, width), 49))
}

pub const fn memory(offset_at: u8, width: u8) -> Slot {
    scaled_memory(offset_at, width, 0)
}

pub const fn scaled_memory(offset_at: u8, width: u8, shift: u8) -> Slot {
    Slot::new(Source::Memory(bits(offset_at, width), shift)).naming_zero_register()
}

/// A choice that is written among the operands.
pub const fn named(modifier: Modifier) -> Slot {
    Slot::new(Source::Choice(modifier))
}

/// The words in which a register field holds `RZ`.
pub const fn is_zero(at: u8) -> Pattern {
    bits(at, 8).is(Register::ZERO.0 as u64)
}

/// Two bits negate the addend or the first term, and both together mean [`PlusOne`] instead.
pub const fn negates_first(at: u8) -> Pattern {
    bits(at, 2).is(2)
}

/// See [`negates_first`].
pub const fn negates_addend(at: u8) -> Pattern {
    bits(at, 2).is(1)
}

/// The result.
pub const D: Slot = register(0).result();
/// The result, with the bit that has the condition codes written too.
pub const D_CC: Slot = D.with(WriteFlags.at(47));
/// The same beside a 32-bit immediate.
pub const D_CC32: Slot = D.with(WriteFlags.at(52));
/// The first source.
pub const A: Slot = register(8);
/// The predicate that is read.
pub const P: Slot = predicate(39);
/// The predicates that a comparison writes: from its outcome, and from the opposite.
pub const P_TRUE: Slot = predicate_result(3);
pub const P_FALSE: Slot = predicate_result(0);
/// The register of an address that has no offset.
pub const POINTER: Slot = memory(0, 0);
pub const RZ: Slot = Slot::new(Source::Fixed(Value::Register(Register::ZERO)));
pub const FLAGS: Slot = Slot::new(Source::Fixed(Value::Flags));
pub const ZERO: Slot = Slot::new(Source::Fixed(Value::Integer(0)));
pub const CONSTANT: Slot = Slot::new(Source::ConstantWord);

/// The usual immediate. Its top bit lies in the opcode.
pub const IMMEDIATE: Field = bits(20, 19).then(56, 1);

/// The form with `b` as its second source, and a register as its third.
pub const fn second(b: Slot) -> Form {
    Form { b, c: register(39), ignored: 0 }
}

/// A form with a short immediate, which leaves the usual one's top bit unused.
pub const fn second_short(b: Slot) -> Form {
    Form { ignored: 1 << 56, ..second(b) }
}

/// Registers, which is the form of a row that names none.
pub const R: Form = second(register(20));
/// A constant as the second source.
pub const K: Form = second(CONSTANT);
/// A constant as the third source.
pub const RK: Form = Form { b: register(39), c: CONSTANT, ignored: 0 };
/// A signed immediate.
pub const I: Form = second(Slot::new(Source::Signed(IMMEDIATE)));
/// An unsigned immediate.
pub const U: Form = second(Slot::new(Source::Unsigned(IMMEDIATE)));
