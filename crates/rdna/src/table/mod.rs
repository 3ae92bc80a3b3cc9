//! The opcode table. One row drives an opcode's decoding, its disassembly, the registers it writes, and its lifting.

use shaderlift_ir::{AtomicKind, Builder, Class, Op, Relation, Type, Value};

use crate::Chip;
use crate::images::{Action, Parts};
use crate::lift::Wave;

/// Builds rows from `opcode name (result sources) [flags] meaning;`.
macro_rules! rows {
    ($($opcode:expr, $name:expr, ($($kind:ident)*) $([$($flag:ident)*])? => $meaning:expr;)*) => {
        &[$(Row::new($opcode, $name, &[$(Kind::$kind),*], Flags(0 $($(| Flags::$flag.0)*)?), $meaning)),*]
    };
}

mod compare;
mod image;
mod memory;
mod scalar;
mod share;
mod vector;

/// What an operand holds. Kinds narrower than a word say how they are extended when read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Kind {
    /// There is no such operand.
    Nil,
    U8,
    I8,
    U16,
    I16,
    U24,
    I24,
    B32,
    I32,
    B64,
    I64,
    B96,
    B128,
    B256,
    B512,
    F16,
    F32,
    F64,
    /// An `f32`, or an `f16` to be widened, as `op_sel_hi` says.
    Mixed,
    /// One bit for each lane.
    Mask,
    /// The scalar condition, which the text leaves out.
    Scc,

    // The rest are ways to write the 16-bit immediate of a scalar instruction.
    Label,
    Number,
    Hex,
    /// A number that is left out if it is zero.
    Optional,
    /// A field of a hardware register.
    Field,
    Counters,
    Dependencies,
    Message,
    Version,
}

impl Kind {
    /// The number of registers that it takes.
    #[inline]
    pub const fn words(self, wave_size: u32) -> u32 {
        let fixed = match self {
            Self::Nil => 0,
            Self::B64 | Self::I64 | Self::F64 => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
            Self::B512 => 16,
            _ => 1,
        };
        // Kept out of the match, this lets it become a table.
        fixed + (matches!(self, Self::Mask) & (wave_size == 64)) as u32
    }

    /// The width of a single number.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::U24 | Self::I24 => 24,
            Self::B64 | Self::I64 | Self::F64 => 64,
            _ => 32,
        }
    }

    /// The type of a single number once it has been read.
    #[inline]
    pub const fn ty(self) -> Type {
        match self {
            Self::B64 | Self::I64 => Type::I64,
            Self::F16 => Type::F16,
            Self::F32 | Self::Mixed => Type::F32,
            Self::F64 => Type::F64,
            _ => Type::I32,
        }
    }

    /// Whether it is a float of some width.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::Mixed)
    }

    /// Whether it is extended with its sign.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I24 | Self::I32 | Self::I64)
    }
}

/// What sets an opcode apart from the others of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u32);

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        impl Flags {
            $($(#[$doc])* pub const $name: Self = Self(1 << Bit::$name as u32);)*
        }
    };
}

flags! {
    /// Only gfx1013 has it.
    RDNA1
    /// Only gfx1030 has it.
    RDNA2
    /// Some operand is a float. It follows from the kinds.
    FLOAT
    /// Its meaning sets SCC.
    SCC
    /// SCC becomes whether the result is not zero.
    NONZERO
    /// It writes a mask of carries besides its result.
    CARRY
    /// It writes EXEC besides its result.
    EXEC
    /// Its second source is EXEC, which it replaces. The destination gets the old mask.
    SAVE_EXEC
    /// As `SAVE_EXEC`, but the destination gets the new mask.
    COPY_EXEC
    /// It changes the mode register or the clock.
    STATE
    /// M0 is added to the number of the destination.
    RELATIVE
    /// It writes its first source too.
    SWAP
    /// Its first two sources change places.
    REVERSED
    /// Its third source is its destination.
    ACCUMULATE
    /// Its second source is always a literal.
    LITERAL_SECOND
    /// Its third source is always a literal.
    LITERAL_THIRD
    /// It has no VOP3 form.
    SHORT
    /// It is a vector instruction whose destination is a scalar register.
    TO_SCALAR
    /// Its 16-bit operands come two to a register.
    PACKED
    /// Each of its two sources gives one half of the result.
    PAIR
    /// Its 16-bit result, or the data that it stores, is a register's high half.
    HIGH
    /// It has two addresses, whose offsets count elements.
    TWO
    /// The two offsets count 64 elements.
    STRIDE64
    /// Its operand comes from a second address.
    FROM_MEMORY
    /// Its address is the lane's number, in words.
    BY_LANE
    /// Its register offset counts 64 bytes.
    SCALED
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a conditional branch tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Scc,
    /// Some bit of VCC is set.
    Vcc,
    /// Some lane is on.
    Exec,
    /// There is a half of the wave to run. Testing it narrows EXEC to the first.
    FirstHalf,
    /// There is another half to run. Testing it moves EXEC on, or puts it back together.
    SecondHalf,
}

/// What an image instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageTask {
    Access(Action),
    Atomic(AtomicKind),
    FloatAtomic(AtomicKind),
    /// Gives the size of a level.
    Size,
    /// Intersects a ray with a node of a bounding volume hierarchy.
    Ray,
}

/// What an opcode does.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// Nothing that a program can observe.
    Nothing,
    /// Waits until earlier stores have landed, so that a later write can publish them.
    WaitForStores,
    /// Gives its first source.
    Move,
    /// One operation, with the guest's rules for shift counts, saturation, NaNs and float modes.
    Plain(Op),
    /// One operation on the first two sources, then another on that and the third.
    Chain(Op, Op),
    /// Compares floats.
    Order(Relation),
    /// Gives the result from the sources. Absent sources are zero.
    Compute(fn(&mut Wave, [Value; 3]) -> Value),
    /// Gives the result from the sources' low halves and high halves.
    Dot(fn(&mut Wave, [Value; 3], [Value; 3]) -> Value),
    /// Reads and writes its own operands.
    Custom(fn(&mut Wave)),

    Load(Kind),
    Store(Kind),
    Atomic(AtomicKind),
    /// An atomic operation that hosts lack: gives the new contents from the old, and from the two data operands.
    Update(fn(&mut Builder, Value, [Value; 2]) -> Value),

    /// An image instruction, with what its address is made of.
    Image(ImageTask, Parts),

    /// Goes to its label or to the address in its source. If it has a destination, it is a call.
    Jump,
    /// Goes to its label if the condition has this truth.
    Branch(Condition, bool),
    /// Ends the wave.
    End,
    /// Ends the wave, and tells the host.
    Trap,

    /// It is for trap handlers and debuggers.
    Privileged,
}

/// One opcode.
pub struct Row {
    pub opcode: u16,
    /// The result, then the sources. Memory instructions have an address first, then data.
    pub kinds: [Kind; 4],
    flags: Flags,
    pub meaning: Meaning,
    /// The mnemonic, less the prefix of its [`Space`].
    pub name: &'static str,
}

impl Row {
    const fn new(opcode: u16, name: &'static str, given: &[Kind], mut flags: Flags, meaning: Meaning) -> Self {
        let (mut kinds, mut slot) = ([Kind::Nil; 4], 0);
        while slot < given.len() {
            kinds[slot] = given[slot];
            if given[slot].is_float() {
                flags.0 |= Flags::FLOAT.0;
            }
            slot += 1;
        }
        Self { opcode, kinds, flags, meaning, name }
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.0 & flags.0 != 0
    }

    #[inline]
    pub const fn result(&self) -> Kind {
        self.kinds[0]
    }

    #[inline]
    pub const fn source(&self, slot: usize) -> Kind {
        self.kinds[slot + 1]
    }

    const fn is_on(&self, chip: Chip) -> bool {
        !self.has(if matches!(chip, Chip::Gfx1013) { Flags::RDNA2 } else { Flags::RDNA1 })
    }
}

/// A set of opcodes that are numbered together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Space {
    Sop2,
    Sopk,
    Sop1,
    Sopc,
    Sopp,
    Smem,
    Packed,
    Interpolation,
    Share,
    Flat,
    Scratch,
    Global,
    Buffer,
    TypedBuffer,
    Image,
    Export,
    /// VOPC, VOP2, VOP1 and VOP3, by their VOP3 numbers. It is last because it is the only one with more than 256.
    Vector,
}

impl Space {
    /// What goes before the names of rows that several spaces share.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Flat => "flat_",
            Self::Scratch => "scratch_",
            Self::Global => "global_",
            Self::Buffer => "buffer_",
            Self::TypedBuffer => "tbuffer_",
            _ => "",
        }
    }

    const fn slot(self, opcode: u32) -> usize {
        self as usize * 256 + opcode as usize
    }

    /// The row of an opcode.
    #[inline]
    pub(crate) fn row(self, chip: Chip, opcode: u32) -> Option<&'static Row> {
        INDEX[chip as usize][self.slot(opcode)]
    }
}

type Rows = &'static [Row];

static GROUPS: &[(Space, &[Rows])] = &[
    (Space::Sop2, &[scalar::SOP2]),
    (Space::Sopk, &[scalar::SOPK]),
    (Space::Sop1, &[scalar::SOP1]),
    (Space::Sopc, &[scalar::SOPC]),
    (Space::Sopp, &[scalar::SOPP]),
    (Space::Smem, &[memory::SCALAR]),
    (Space::Vector, compare::COMPARISONS),
    (Space::Vector, &[vector::VOP2, vector::VOP1, vector::VOP3]),
    (Space::Packed, &[vector::PACKED]),
    (Space::Interpolation, &[image::INTERPOLATION]),
    (Space::Share, &[share::SHARE]),
    (Space::Flat, &[memory::TRANSFERS, memory::ATOMICS]),
    (Space::Scratch, &[memory::TRANSFERS]),
    (Space::Global, &[memory::TRANSFERS, memory::ATOMICS, memory::CLAMPED_ATOMICS, memory::GLOBAL]),
    (Space::Buffer, &[memory::TRANSFERS, memory::ATOMICS, memory::CLAMPED_ATOMICS, memory::FORMATTED, memory::BUFFER]),
    (Space::TypedBuffer, &[memory::FORMATTED, memory::TYPED_BUFFER]),
    (Space::Image, &[image::IMAGE]),
    (Space::Export, &[image::EXPORT]),
];

const SLOTS: usize = Space::Vector.slot(1024);

static INDEX: [[Option<&Row>; SLOTS]; 2] = [index(Chip::Gfx1013), index(Chip::Gfx1030)];

const fn index(chip: Chip) -> [Option<&'static Row>; SLOTS] {
    let mut index = [None; SLOTS];
    let mut groups = GROUPS;
    while let [(space, lists), other_groups @ ..] = groups {
        let mut lists = *lists;
        while let [rows, other_lists @ ..] = lists {
            let mut rows = *rows;
            while let [row, other_rows @ ..] = rows {
                if row.is_on(chip) {
                    assert!(index[space.slot(row.opcode as u32)].replace(row).is_none(), "two rows share an opcode");
                }
                rows = other_rows;
            }
            lists = other_lists;
        }
        groups = other_groups;
    }
    index
}

/// How far an opcode is supported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Status {
    /// It translates.
    Translated,
    /// It has no meaning in a user program.
    Privileged,
}

/// An opcode, for a table of coverage or a generator of tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opcode {
    /// Its mnemonic.
    pub name: String,
    /// The chips that have it.
    pub chips: Vec<Chip>,
    /// How far it is supported.
    pub status: Status,
    /// The opcodes that it is numbered with.
    pub space: Space,
    /// Its result, then its sources.
    pub kinds: [Kind; 4],
    /// Its result is defined only to within an error.
    pub is_approximate: bool,
    flags: Flags,
}

impl Opcode {
    /// Whether it has any of `flags`.
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.0 & flags.0 != 0
    }
}

/// Every opcode of every chip, grouped by encoding.
pub fn opcodes() -> impl Iterator<Item = Opcode> {
    GROUPS.iter().flat_map(|&(space, lists)| {
        lists.iter().copied().flatten().map(move |row| Opcode {
            name: [space.prefix(), row.name].concat(),
            chips: Chip::ALL.into_iter().filter(|&chip| row.is_on(chip)).collect(),
            status: match row.meaning {
                Meaning::Privileged => Status::Privileged,
                _ => Status::Translated,
            },
            space,
            kinds: row.kinds,
            is_approximate: matches!(row.meaning, Meaning::Plain(op) if op.class() == Class::Approximate),
            flags: row.flags,
        })
    })
}
