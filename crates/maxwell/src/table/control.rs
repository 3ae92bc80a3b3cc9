//! Control flow, barriers, exchanges within a warp, and the machine's state.

use super::places::*;

const CONDITION: Slot = Slot::new(Source::Condition(0)).optional();
const RELATIVE: Slot = Slot::new(Source::Relative(bits(20, 24)));
const ABSOLUTE: Slot = unsigned(20, 32);
const SPECIAL: Slot = Slot::new(Source::Special(20));

/// A branch can take its target from a constant bank.
const STORED: Slot = Slot::new(Source::ConstantByte { indexed: false });
const TABLE: Slot = Slot::new(Source::ConstantByte { indexed: true }).naming_zero_register();

/// The rows of branches, from `name opcode [modifiers] [operand] target, stored target => refinement;`.
macro_rules! branches {
    ($(
        $name:literal $opcode:literal $modifiers:tt [$($operand:expr)?] $target:expr, $stored:expr $(=> $method:ident)?;
    )*) => {
        rows! {$(
            $name [$opcode] $modifiers [$($operand,)? $target] .ignoring(51).when(clear(5)) $(.$method())?;
            $name [$opcode] $modifiers [$($operand,)? $stored] .ignoring(51).when(set(5)) $(.$method())?;
        )*}
    };
}

pub const BRANCHES: Table = branches! {
    "BRA" 0xe240 [Uniform.at(7), Limit.at(6)] [CONDITION] RELATIVE, STORED;
    "JMP" 0xe210 [Uniform.at(7), Limit.at(6)] [CONDITION] ABSOLUTE, STORED;
    "BRX" 0xe250 [Limit.at(6)] [CONDITION] Slot::new(Source::Computed(bits(20, 24))), TABLE;
    "JMX" 0xe200 [Limit.at(6)] [CONDITION] Slot::new(Source::Computed(bits(20, 32))), TABLE;
    "CAL" 0xe260 [CountCall.at(6)] [] RELATIVE, STORED => unguarded;
    "JCAL" 0xe220 [CountCall.at(6)] [] ABSOLUTE, STORED => unguarded;
    "PRET" 0xe270 [CountCall.at(6)] [] RELATIVE, STORED => unguarded;
    "SSY" 0xe290 [] [] RELATIVE, STORED => unguarded;
    "PBK" 0xe2a0 [] [] RELATIVE, STORED => unguarded;
    "PCNT" 0xe2b0 [] [] RELATIVE, STORED => unguarded;
    "PLONGJMP" 0xe280 [] [] RELATIVE, STORED => unguarded;
};

/// The rows of barriers: the number of one and its count of threads are each a register or an immediate.
macro_rules! barriers {
    ($($name:literal $mode:expr, $modifiers:tt $count:ident [$($predicate:expr)?];)*) => {
        rows! {$(
            $name [0xf0a8] $modifiers [A, B $(, $predicate)?] .when($mode.and(bits(43, 2).is(0)));
            $name [0xf0a8] $modifiers [A, $count $(, $predicate)?] .when($mode.and(bits(43, 2).is(1)));
            $name [0xf0a8] $modifiers [unsigned(8, 8), B $(, $predicate)?] .when($mode.and(bits(43, 2).is(2)));
            $name [0xf0a8] $modifiers [unsigned(8, 8), $count $(, $predicate)?] .when($mode.and(bits(43, 2).is(3)));
        )*}
    };
}

const BARRIER_MODE: Field = bits(32, 3);
const NO_PREDICATE: Pattern = bits(39, 4).is(7);
const THREADS: Slot = unsigned(20, 12);
const THREADS_OR_ALL: Slot = THREADS.optional();

pub const BARRIERS: Table = barriers! {
    "BAR.SYNC" BARRIER_MODE.is(0).and(NO_PREDICATE), [] THREADS_OR_ALL [];
    "BAR.ARV" BARRIER_MODE.is(1).and(NO_PREDICATE), [] THREADS [];
    "BAR.RED" BARRIER_MODE.is(2), [BarrierReduction.at(35)] THREADS_OR_ALL [P];
    "BAR.SCAN" BARRIER_MODE.is(3), [] THREADS [P];
};

const SCOREBOARDS: Slot = Slot::new(Source::Scoreboards(bits(0, 6))).optional();
const SHUFFLED: Slot = predicate_result(48);

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    "BAR.SYNCALL" [0xf0a8] [] [] .when(BARRIER_MODE.is(4).and(NO_PREDICATE).and(is_zero(20))).unguarded();
    "B2R" [0xf0b8] [] [D, unsigned(8, 8)] .when(bits(32, 2).is(0));
    "B2R.RESULT" [0xf0b8] [] [D, predicate_result(45).optional()] .when(bits(32, 2).is(1).and(is_zero(8)));
    "B2R.WARP" [0xf0b8] [] [D] .when(bits(32, 2).is(2).and(is_zero(8)));
    "R2B" [0xf0c0] [BarrierState.at(32)] [unsigned(28, 4), B];
    "DEPBAR" [0xf0f0] [] [SCOREBOARDS] .when(clear(29));
    "DEPBAR.LE" [0xf0f0] [] [named(Scoreboard.at(26)), unsigned(20, 6), SCOREBOARDS] .when(set(29));

    "PEXIT" [0xe230] [] [RELATIVE] .ignoring(51).unguarded();
    "EXIT" [0xe300] [KeepCount.at(5)] [CONDITION] .ignoring(51);
    "LONGJMP" [0xe310] [] [CONDITION] .ignoring(51);
    "RET" [0xe320] [] [CONDITION] .ignoring(51);
    "KIL" [0xe330] [] [CONDITION] .ignoring(51);
    "BRK" [0xe340] [] [CONDITION] .ignoring(51);
    "CONT" [0xe350] [] [CONDITION] .ignoring(51);
    "SYNC" [0xf0f8] [] [CONDITION];
    "NOP" [0x50b0] [Trigger.at(13)] [Slot::new(Source::Condition(8)).optional(), unsigned(20, 16).optional()];

    "VOTE" [0x50d8] [Vote.at(48)] [D.optional(), predicate_result(45), P];
    "VOTE.VTG" [0x50e0] [StageVote.at(48)] [unsigned(20, 28)];
    "SHFL" [0xef10] [Shuffle.at(30)] [SHUFFLED, D, A, B, C] .when(bits(28, 2).is(0));
    "SHFL" [0xef10] [Shuffle.at(30)] [SHUFFLED, D, A, unsigned(20, 5), C] .when(bits(28, 2).is(1));
    "SHFL" [0xef10] [Shuffle.at(30)] [SHUFFLED, D, A, B, unsigned(34, 13)] .when(bits(28, 2).is(2));
    "SHFL" [0xef10] [Shuffle.at(30)] [SHUFFLED, D, A, unsigned(20, 5), unsigned(34, 13)] .when(bits(28, 2).is(3));

    "S2R" [0xf0c8] [] [D, SPECIAL];
    "CS2R" [0x50c8] [] [D, SPECIAL];
    "LEPC" [0x50d0] [] [D];
    "GETCRSPTR" [0xe2c0] [] [D] .ignoring(51).unguarded();
    "GETLMEMBASE" [0xe2d0] [] [D] .ignoring(51).unguarded();
    "SETCRSPTR" [0xe2e0] [] [A] .ignoring(51).unguarded();
    "SETLMEMBASE" [0xe2f0] [] [A] .ignoring(51).unguarded();
    "RTT" [0xe360] [TrapReturn.at(0)] [] .ignoring(51).unguarded();
    "SAM" [0xe370] [] [] .ignoring(51).unguarded();
    "RAM" [0xe380] [] [] .ignoring(51).unguarded();
    "IDE" [0xe390] [Interrupts.at(5)] [unsigned(20, 16).unwritten_if(bits(20, 16).is(0xc10))]
        .ignoring(51).unguarded();
    "BPT" [0xe3a0] [Breakpoint.at(6)] [unsigned(20, 20).optional()] .ignoring(51).unguarded();
    "STP" [0xeea0] [Wait.at(31)] [unsigned(20, 8)] .unguarded();
};
