//! Where operands lie in an encoding, and what they hold in one instruction.

use crate::Choice;
use crate::field::{Field, Pattern, bits, set};
use crate::modifier::Modifier;

/// A general register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    /// `RZ`, which reads as zero and drops what is written.
    pub const ZERO: Self = Self(255);
}

/// A predicate register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate(pub u8);

impl Predicate {
    /// `PT`, which reads as true and drops what is written.
    pub const TRUE: Self = Self(7);
}

/// What an operand names. Offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Value {
    Register(Register),
    Predicate(Predicate),
    /// The condition codes.
    Flags,
    /// A test of the condition codes: a value of [`Choice::FlagTest`].
    Condition(u8),
    /// A special register, by number.
    Special(u8),
    Integer(i64),
    /// The bits of a half.
    F16(u16),
    /// The bits of two halves, the low one first.
    F16x2([u16; 2]),
    /// The bits of a float.
    F32(u32),
    /// The bits of a double.
    F64(u64),
    Constant {
        bank: u8,
        index: Register,
        offset: i32,
    },
    Memory {
        base: Register,
        offset: i64,
    },
    Attribute {
        base: Register,
        offset: i64,
    },
    /// A place in the code, counted from the end of this instruction.
    Relative(i32),
    /// A place in the code that a register gives.
    Computed {
        base: Register,
        offset: i32,
    },
    /// A value of a choice that is written among the operands.
    Choice(Choice, u8),
    /// Two bits for each lane of a quad, which say how `FSWZADD` combines its sources there.
    Quad(u8),
    /// One bit for each scoreboard.
    Scoreboards(u8),
}

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// What it names.
    pub value: Value,
    /// Whether the instruction writes it.
    pub is_result: bool,
    /// Whether its absolute value is taken, which comes before any negation.
    pub absolute: bool,
    /// Whether it is negated.
    pub negated: bool,
    /// Whether its bits are inverted, or a predicate's truth.
    pub inverted: bool,
    /// A choice of its own, such as the part of it that is read.
    pub suffix: Option<(Choice, u8)>,
}

/// How a [`Value`] is encoded. A `u8` is the first bit of a field whose width is implied.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Fixed(Value),
    Register(u8),
    /// The register that lies some way after the one in a field.
    RegisterAfter(u8, u8),
    Predicate(u8),
    /// A predicate whose number is stored with its bits inverted.
    ComplementedPredicate(u8),
    Condition(u8),
    Special(u8),
    Unsigned(Field),
    Signed(Field),
    /// A number that is signed if a bit is set.
    SignedIf(Field, u8),
    /// The magnitude of a negative number.
    Negative(Field),
    /// The leading bits of the low and the high half.
    F16x2(Field, Field),
    /// The leading bits of a float.
    F32(Field),
    /// The leading bits of a double.
    F64(Field),
    /// A float of the type that a conversion reads.
    Converted(Field, Modifier),
    /// A word of a constant bank, as arithmetic names it.
    ConstantWord,
    /// A byte of a constant bank, with or without an index register.
    ConstantByte {
        indexed: bool,
    },
    /// A register and an offset, which is shifted left.
    Memory(Field, u8),
    Attribute(Field),
    Relative(Field),
    Computed(Field),
    Choice(Modifier),
    Quad(u8),
    Scoreboards(Field),
}

/// The register of any address.
const BASE: Field = bits(8, 8);
const ATTRIBUTE_BYTES: i64 = 1024;
const WORD_BANK: Field = bits(34, 5);
const WORD_OFFSET: Field = bits(20, 14);
const BYTE_BANK: Field = bits(36, 5);
const BYTE_OFFSET: Field = bits(20, 16);

impl Source {
    /// The bits that it reads.
    const fn mask(self) -> u64 {
        match self {
            Self::Fixed(_) => 0,
            Self::Register(at) | Self::RegisterAfter(at, _) | Self::Special(at) | Self::Quad(at) => bits(at, 8).mask(),
            Self::Predicate(at) | Self::ComplementedPredicate(at) => bits(at, 3).mask(),
            Self::Condition(at) => bits(at, 5).mask(),
            Self::Unsigned(field)
            | Self::Signed(field)
            | Self::SignedIf(field, _)
            | Self::Negative(field)
            | Self::F32(field)
            | Self::F64(field)
            | Self::Converted(field, _)
            | Self::Relative(field)
            | Self::Scoreboards(field)
            | Self::Choice(Modifier { field, .. }) => field.mask(),
            Self::F16x2(low, high) => low.mask() | high.mask(),
            Self::ConstantWord => WORD_BANK.mask() | WORD_OFFSET.mask(),
            Self::ConstantByte { indexed } => {
                BYTE_BANK.mask() | BYTE_OFFSET.mask() | if indexed { BASE.mask() } else { 0 }
            }
            Self::Memory(offset, _) | Self::Attribute(offset) | Self::Computed(offset) => BASE.mask() | offset.mask(),
        }
    }

    #[inline]
    fn read(self, word: u64) -> Value {
        let byte = |at: u8| (word >> at) as u8;
        let base = Register(BASE.read(word) as u8);
        // With no register to add it to, an offset is the address itself, and has no sign.
        let offset =
            |field: Field| if base == Register::ZERO { field.read(word) as i64 } else { field.read_signed(word) };
        match self {
            Self::Fixed(value) => value,
            Self::Register(at) => Value::Register(Register(byte(at))),
            Self::RegisterAfter(at, distance) => Value::Register(Register(byte(at).saturating_add(distance))),
            Self::Predicate(at) => Value::Predicate(Predicate(byte(at) & 7)),
            Self::ComplementedPredicate(at) => Value::Predicate(Predicate(!byte(at) & 7)),
            Self::Condition(at) => Value::Condition(byte(at) & 31),
            Self::Special(at) => Value::Special(byte(at)),
            Self::SignedIf(field, bit) if set(bit).matches(word) => Value::Integer(field.read_signed(word)),
            Self::Unsigned(field) | Self::SignedIf(field, _) => Value::Integer(field.read(word) as i64),
            Self::Negative(field) => Value::Integer(-(field.read(word) as i64)),
            Self::Signed(field) => Value::Integer(field.read_signed(word)),
            Self::F16x2(low, high) => Value::F16x2([low, high].map(|half| half.read_leading(word, 16) as u16)),
            Self::F32(field) => Value::F32(field.read_leading(word, 32) as u32),
            Self::F64(field) => Value::F64(field.read_leading(word, 64)),
            Self::Converted(field, source_type) => match source_type.field.read(word) {
                1 => Value::F16(field.read(word) as u16),
                2 => Self::F32(field).read(word),
                _ => Self::F64(field).read(word),
            },
            Self::ConstantWord => Value::Constant {
                bank: WORD_BANK.read(word) as u8,
                index: Register::ZERO,
                offset: 4 * WORD_OFFSET.read_signed(word) as i32,
            },
            Self::ConstantByte { indexed } => Value::Constant {
                bank: BYTE_BANK.read(word) as u8,
                index: if indexed { base } else { Register::ZERO },
                offset: BYTE_OFFSET.read_signed(word) as i32,
            },
            Self::Memory(field, shift) => Value::Memory { base, offset: offset(field) << shift },
            Self::Attribute(field) if base == Register::ZERO => {
                Value::Attribute { base, offset: offset(field) % ATTRIBUTE_BYTES }
            }
            Self::Attribute(field) => Value::Attribute { base, offset: offset(field) },
            Self::Relative(field) => Value::Relative(field.read_signed(word) as i32),
            Self::Computed(field) => Value::Computed { base, offset: field.read_signed(word) as i32 },
            Self::Choice(modifier) => Value::Choice(modifier.choice, modifier.field.read(word) as u8),
            Self::Quad(at) => Value::Quad(byte(at)),
            Self::Scoreboards(field) => Value::Scoreboards(field.read(word) as u8),
        }
    }
}

/// An operand, at its place in an encoding.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub source: Source,
    is_result: bool,
    absolute: Pattern,
    negated: Pattern,
    inverted: Pattern,
    pub suffix: Option<Modifier>,
    /// The words whose text leaves it out.
    pub unwritten: Pattern,
    /// Whether an address of zero is written as `RZ`, and not as a number.
    pub names_zero_register: bool,
}

impl Slot {
    pub const fn new(source: Source) -> Self {
        let never = Pattern::NEVER;
        Self {
            source,
            is_result: false,
            absolute: never,
            negated: never,
            inverted: never,
            suffix: None,
            unwritten: never,
            names_zero_register: false,
        }
    }

    pub const fn result(self) -> Self {
        Self { is_result: true, ..self }
    }

    pub const fn abs(self, bit: u8) -> Self {
        Self { absolute: set(bit), ..self }
    }

    pub const fn neg(self, bit: u8) -> Self {
        self.neg_if(set(bit))
    }

    pub const fn neg_if(self, negated: Pattern) -> Self {
        Self { negated, ..self }
    }

    pub const fn not(self, bit: u8) -> Self {
        Self { inverted: set(bit), ..self }
    }

    pub const fn with(self, suffix: Modifier) -> Self {
        Self { suffix: Some(suffix), ..self }
    }

    pub const fn unwritten_if(self, unwritten: Pattern) -> Self {
        Self { unwritten, ..self }
    }

    pub const fn naming_zero_register(self) -> Self {
        Self { names_zero_register: true, ..self }
    }

    /// Leaves it out of the text when it is `RZ`, `PT`, a test that always holds, or zero.
    pub const fn optional(self) -> Self {
        let usual = match self.source {
            Source::Register(_) | Source::Predicate(_) => self.source.mask(),
            Source::Condition(at) => bits(at, 4).mask(),
            _ => 0,
        };
        self.unwritten_if(Pattern { mask: self.mask(), bits: usual })
    }

    /// The bits that it reads.
    pub const fn mask(self) -> u64 {
        let suffix = if let Some(suffix) = self.suffix { suffix.field.mask() } else { 0 };
        self.source.mask() | self.absolute.mask | self.negated.mask | self.inverted.mask | suffix
    }

    #[inline]
    pub fn read(&self, word: u64) -> Operand {
        Operand {
            value: self.source.read(word),
            is_result: self.is_result,
            absolute: self.absolute.matches(word),
            negated: self.negated.matches(word),
            inverted: self.inverted.matches(word),
            suffix: self.suffix.map(|suffix| suffix.read(word)),
        }
    }
}
