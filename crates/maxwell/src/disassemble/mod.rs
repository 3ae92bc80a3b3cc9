//! Writes instructions in the syntax of `nvdisasm`.

mod listing;
mod numbers;
mod special;

use std::fmt::{self, Display, Formatter};

pub use listing::{Line, Listing};
use numbers::{Float, Hex};

use crate::{Choice, Instruction, Operand, Predicate, Register, Value};

impl Instruction {
    /// Its text, given its own byte address, from which branch targets are counted.
    pub fn display(self, address: u32) -> impl Display {
        Text { instruction: self, address }
    }
}

struct Text {
    instruction: Instruction,
    address: u32,
}

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Instruction { word, encoding } = self.instruction;
        if let Some(guard) = self.instruction.guard() {
            f.write_str("@")?;
            self.operand(f, guard, false)?;
            f.write_str(" ")?;
        }
        f.write_str(encoding.name())?;
        for modifier in encoding.modifiers.iter().filter(|modifier| !modifier.unwritten.matches(word)) {
            suffix(f, modifier.read(word))?;
        }
        for (index, slot) in encoding.operands.iter().filter(|slot| !slot.unwritten.matches(word)).enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            self.operand(f, slot.read(word), slot.names_zero_register)?;
        }
        Ok(())
    }
}

fn suffix(f: &mut Formatter<'_>, (choice, value): (Choice, u8)) -> fmt::Result {
    choice.spelling(value).map_or(Ok(()), |spelling| write!(f, ".{spelling}"))
}

impl Text {
    fn operand(&self, f: &mut Formatter<'_>, operand: Operand, names_zero_register: bool) -> fmt::Result {
        let Operand { value, absolute, negated, inverted, .. } = operand;
        let mark = |present, text| if present { text } else { "" };
        let own_suffix = |f: &mut Formatter<'_>| operand.suffix.map_or(Ok(()), |own| suffix(f, own));
        // A number has a sign of its own, so what is done to it is written after it.
        if matches!(value, Value::Integer(_) | Value::F16(_) | Value::F32(_) | Value::F64(_)) {
            self.value(f, value, names_zero_register)?;
            write!(f, "{}{}{}", mark(negated, ".NEG"), mark(absolute, ".ABS"), mark(inverted, ".INV"))?;
            return own_suffix(f);
        }
        let not = if matches!(value, Value::Predicate(_)) { "!" } else { "~" };
        write!(f, "{}{}{}", mark(inverted, not), mark(negated, "-"), mark(absolute, "|"))?;
        self.value(f, value, names_zero_register)?;
        own_suffix(f)?;
        f.write_str(mark(absolute, "|"))
    }

    fn value(&self, f: &mut Formatter<'_>, value: Value, names_zero_register: bool) -> fmt::Result {
        let sum = |base, offset| Sum { base, offset, names_zero_register };
        match value {
            Value::Register(register) => register.fmt(f),
            Value::Predicate(predicate) => predicate.fmt(f),
            Value::Flags => f.write_str("CC"),
            Value::Condition(test) => f.write_str("CC").and_then(|()| suffix(f, (Choice::FlagTest, test))),
            Value::Special(number) => special::write(f, number),
            Value::Integer(number) => Hex(number).fmt(f),
            Value::F16(bits) => Float::half(bits).fmt(f),
            Value::F16x2([low, high]) => write!(f, "{}, {}", Float::half(high), Float::half(low)),
            Value::F32(bits) => Float::single(bits).fmt(f),
            Value::F64(bits) => Float::double(bits).fmt(f),
            Value::Constant { bank, index, offset } => write!(f, "c[{bank:#x}][{}]", sum(index, offset.into())),
            Value::Memory { base, offset } => write!(f, "[{}]", sum(base, offset)),
            Value::Attribute { base, offset } => write!(f, "a[{}]", sum(base, offset)),
            Value::Relative(distance) => Hex(i64::from(self.address) + 8 + i64::from(distance)).fmt(f),
            Value::Computed { base, offset: 0 } => base.fmt(f),
            Value::Computed { base, offset } => write!(f, "{base} {}", Hex(offset.into())),
            Value::Choice(choice, value) => f.write_str(choice.spelling(value).unwrap_or_default()),
            Value::Quad(lanes) => [6, 4, 2, 0]
                .into_iter()
                .try_for_each(|shift| f.write_str(["PP", "NP", "PN", "ZP"][usize::from(lanes >> shift & 3)])),
            Value::Scoreboards(set) => {
                let members = (0..u8::BITS).rev().filter(|member| set >> member & 1 != 0);
                write!(f, "{{{}}}", members.map(|member| member.to_string()).collect::<Vec<_>>().join(","))
            }
        }
    }
}

/// A register plus an offset, without a term that is zero.
struct Sum {
    base: Register,
    offset: i64,
    names_zero_register: bool,
}

impl Display for Sum {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.base, self.offset) {
            (base, 0) if base != Register::ZERO || self.names_zero_register => base.fmt(f),
            (Register::ZERO, offset) => Hex(offset).fmt(f),
            (base, offset) => write!(f, "{base}+{}", Hex(offset)),
        }
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if *self == Self::ZERO { f.write_str("RZ") } else { write!(f, "R{}", self.0) }
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if *self == Self::TRUE { f.write_str("PT") } else { write!(f, "P{}", self.0) }
    }
}
