//! The encoding table. One row drives an encoding's decoding, its legality and its disassembly.
//!
//! A row fixes the leading bits of a word, apart from those that its own fields use. Where rows overlap, the first
//! that matches is the one.

use crate::field::{Field, Pattern, bits};
use crate::modifier::Modifier;
use crate::operand::{Slot, Source};

/// Builds rows from `name [opcode form, ...] [modifiers] [operands] .refinements();`, one for each form. The opcode is
/// the top 16 bits of the word. Among the operands, `B` and `C` stand for the sources that the form gives.
macro_rules! rows {
    ($($name:literal $forms:tt $modifiers:tt $operands:tt $(.$method:ident $arguments:tt)*;)*) => {
        &[$(rows!(@forms $name $forms $modifiers $operands [$(.$method $arguments)*])),*]
    };
    (@forms $name:literal [$($opcode:literal $($form:ident)?),*] $modifiers:tt $operands:tt $refinements:tt) => {
        &[$(rows!(@row $name $opcode [$($form)? R] $modifiers $operands $refinements)),*]
    };
    (@row $name:literal $opcode:literal [$form:ident $($_:ident)?] $modifiers:tt $operands:tt [$($calls:tt)*]) => {{
        #[allow(dead_code)]
        const B: Slot = $form.b;
        #[allow(dead_code)]
        const C: Slot = $form.c;
        Encoding::new($name, $opcode, $form, &$modifiers, &$operands)$($calls)*
    }};
}

mod control;
mod float;
mod half;
mod image;
mod integer;
mod memory;
mod places;
mod video;

/// The number of leading bits that an opcode can have.
pub const OPCODE_BITS: u32 = 13;

/// What differs between the encodings of one operation: where its second and third sources come from.
#[derive(Clone, Copy)]
struct Form {
    b: Slot,
    c: Slot,
    /// Leading bits that mean nothing.
    ignored: u64,
}

/// A field, and a bit for each of its values that is not reserved.
#[derive(Clone, Copy, Debug)]
struct Check {
    field: Field,
    allowed: u64,
}

/// One way of encoding an operation.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    name: &'static str,
    pub(crate) pattern: Pattern,
    /// What else a word must meet to be of this row, where a pattern cannot say it.
    condition: Option<fn(u64) -> bool>,
    pub(crate) is_guarded: bool,
    pub(crate) modifiers: &'static [Modifier],
    pub(crate) operands: &'static [Slot],
    /// Its fields that have reserved values, gathered so that decoding looks at no others.
    checks: [Check; 6],
    check_count: usize,
}

impl Encoding {
    const BLANK: Self = Self {
        name: "",
        pattern: Pattern::NEVER,
        condition: None,
        is_guarded: true,
        modifiers: &[],
        operands: &[],
        checks: [Check { field: bits(0, 0), allowed: 0 }; 6],
        check_count: 0,
    };

    const fn new(
        name: &'static str,
        opcode: u16,
        form: Form,
        modifiers: &'static [Modifier],
        operands: &'static [Slot],
    ) -> Self {
        let pattern = Pattern { mask: !(u64::MAX >> OPCODE_BITS | form.ignored), bits: (opcode as u64) << 48 };
        let mut row = Self { name, pattern, modifiers, operands, ..Self::BLANK };
        let mut index = 0;
        while index < modifiers.len() {
            row.add(modifiers[index]);
            index += 1;
        }
        index = 0;
        while index < operands.len() {
            row.pattern.mask &= !operands[index].mask();
            if let Source::Choice(modifier) = operands[index].source {
                row.add(modifier);
            }
            if let Some(suffix) = operands[index].suffix {
                row.add(suffix);
            }
            index += 1;
        }
        assert!(row.pattern.bits & !row.pattern.mask == 0, "a field overlaps the opcode");
        row
    }

    const fn add(&mut self, modifier: Modifier) {
        self.pattern.mask &= !modifier.field.mask();
        if modifier.has_reserved_values() {
            self.checks[self.check_count] = Check { field: modifier.field, allowed: modifier.allowed };
            self.check_count += 1;
        }
    }

    /// Keeps it to the words of a pattern.
    const fn when(self, pattern: Pattern) -> Self {
        Self { pattern: self.pattern.and(pattern), ..self }
    }

    /// Keeps it to the words that meet a condition.
    const fn provided(self, condition: fn(u64) -> bool) -> Self {
        Self { condition: Some(condition), ..self }
    }

    /// Frees one of the leading bits, which means nothing.
    const fn ignoring(mut self, bit: u8) -> Self {
        self.pattern.mask &= !(1 << bit);
        self
    }

    /// Marks it as having no predicate.
    const fn unguarded(self) -> Self {
        Self { is_guarded: false, ..self }
    }

    /// The mnemonic, with the suffixes that all its words start with.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A mask of the bits that are the same in all its words, and their values.
    pub fn fixed_bits(&self) -> (u64, u64) {
        (self.pattern.mask, self.pattern.bits)
    }

    #[inline]
    pub(crate) fn matches(&self, word: u64) -> bool {
        self.pattern.matches(word) && self.condition.is_none_or(|condition| condition(word))
    }

    /// Whether no field of a word holds a reserved value.
    #[inline]
    pub(crate) fn allows(&self, word: u64) -> bool {
        self.checks[..self.check_count].iter().all(|check| check.allowed >> check.field.read(word) & 1 != 0)
    }
}

/// The rows of some operations, with each one's forms together.
type Table = &'static [&'static [Encoding]];

const TABLES: &[Table] = &[
    integer::ROWS,
    float::ROWS,
    half::ROWS,
    video::ROWS,
    memory::ROWS,
    memory::SWAPS[0],
    memory::SWAPS[1],
    memory::SWAPS[2],
    image::ROWS,
    control::BRANCHES,
    control::BARRIERS,
    control::ROWS,
];

/// Copies as many rows as fit, and counts them all.
const fn flatten(rows: &mut [Encoding]) -> usize {
    let (mut count, mut tables) = (0, TABLES);
    while let [table, rest @ ..] = tables {
        let mut operations = *table;
        while let [forms, rest @ ..] = operations {
            if count < rows.len() {
                rows.split_at_mut(count).1.split_at_mut(forms.len()).0.copy_from_slice(forms);
            }
            (count, operations) = (count + forms.len(), rest);
        }
        tables = rest;
    }
    count
}

pub static ROWS: [Encoding; flatten(&mut [])] = {
    let mut rows = [Encoding::BLANK; flatten(&mut [])];
    flatten(&mut rows);
    rows
};

/// Every row of the table.
pub fn encodings() -> &'static [Encoding] {
    &ROWS
}
