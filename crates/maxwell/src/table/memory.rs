//! Loads, stores, atomics, caches and attributes.

use super::places::*;
use crate::Register;

/// What a store writes.
const DATA: Slot = register(0);
const ADDRESS: Slot = memory(20, 24);
const ATOMIC_ADDRESS: Slot = memory(28, 20);
const SHARED_ATOMIC_ADDRESS: Slot = scaled_memory(30, 22, 2);
const GENERIC_PREDICATE: Slot = Slot::new(Source::Predicate(58)).optional();
const VERTEX: Slot = register(39).optional();
const ATTRIBUTE: Slot = Slot::new(Source::Attribute(bits(20, 11))).naming_zero_register();
const ATTRIBUTE_POINTER: Slot = Slot::new(Source::Attribute(bits(0, 0))).naming_zero_register();

// Compare-and-swap has one register field for both of its values. They lie side by side, or one of them is zero.
const PAIR: Form = Form { c: Slot::new(Source::RegisterAfter(20, 1)), ..R };
const WIDE_PAIR: Form = Form { c: Slot::new(Source::RegisterAfter(20, 2)), ..R };
const TO_ZERO: Form = Form { c: RZ, ..R };
const FROM_ZERO: Form = Form { b: RZ, c: register(20), ignored: 0 };

/// Whether the swapped value, `distance` after the register in the field, is in a real register.
fn has_room(word: u64, distance: u64) -> bool {
    bits(20, 8).read(word) + distance < Register::ZERO.0.into()
}

/// Whether an address has a register, which a sparse atomic needs.
fn has_base(word: u64) -> bool {
    !is_zero(8).matches(word)
}

fn any_base(_: u64) -> bool {
    true
}

/// The rows of a compare-and-swap, given where its choice of layout starts, the bit that makes it wide, and a test of
/// its address.
macro_rules! swaps {
    ($name:literal $opcode:literal $modifiers:tt $operands:tt $layout:literal $wide:literal $based:expr) => {
        rows! {
            $name [$opcode PAIR] $modifiers $operands .when(bits($layout, 2).is(0).and(clear($wide)))
                .provided(|word| $based(word) && has_room(word, 1));
            $name [$opcode WIDE_PAIR] $modifiers $operands .when(bits($layout, 2).is(0).and(set($wide)))
                .provided(|word| $based(word) && has_room(word, 2));
            $name [$opcode TO_ZERO] $modifiers $operands .when(bits($layout, 2).is(1)).provided($based);
            $name [$opcode FROM_ZERO] $modifiers $operands .when(bits($layout, 2).is(2))
                .provided(|word| $based(word) && has_room(word, 0));
        }
    };
}

#[rustfmt::skip]
pub const SWAPS: [Table; 3] = [
    swaps!("ATOM" 0xeef0 [WideAddress.at(48), Swap.fixed(), WideSwap.at(49)] [D, ATOMIC_ADDRESS, B, C] 50 49 any_base),
    swaps!("ATOM" 0xee70 [WideAddress.at(48), Swap.fixed(), WideSwap.at(49)]
        [residency(41), D, POINTER, B, C] 50 49 has_base),
    swaps!("ATOMS" 0xee00 [SharedSwap.at(53), WideSwap.at(52)] [D, SHARED_ATOMIC_ADDRESS, B, C] 28 52 any_base),
];

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    // nvdisasm refuses the word that has nothing but this opcode.
    "LD" [0x8000] [WideAddress.at(52), LoadCache.at(56), GlobalSize.at(53)] [D, memory(20, 32), GENERIC_PREDICATE]
        .provided(|word| word << 1 != 0);
    "ST" [0xa000] [WideAddress.at(52), StoreCache.at(56), Size.at(53)] [memory(20, 32), DATA, GENERIC_PREDICATE];
    "LDG" [0xeed0] [WideAddress.at(45), LoadCache.at(46), GlobalSize.at(48)] [D, ADDRESS];
    "LDG" [0xeec8] [WideAddress.at(45), LoadCache.at(46), GlobalSize.at(48)] [residency(41), D, memory(20, 20)];
    "STG" [0xeed8] [WideAddress.at(45), StoreCache.at(46), Size.at(48)] [ADDRESS, DATA];
    "LDL" [0xef40] [LocalCache.at(44), Size.at(48)] [D, ADDRESS];
    "STL" [0xef50] [StoreCache.at(44), Size.at(48)] [ADDRESS, DATA];
    "LDS" [0xef48] [SharedSize.of(bits(48, 3).then(44, 1))] [D, ADDRESS];
    "STS" [0xef58] [Size.at(48)] [ADDRESS, DATA];
    "LDC" [0xef90] [ConstantSize.at(48), ConstantIndex.at(44)] [D, Slot::new(Source::ConstantByte { indexed: true })];

    "RED" [0xebf8] [WideAddress.at(48), Atomic.of(bits(23, 3)), AtomicType.at(20)] [ATOMIC_ADDRESS, DATA];
    "ATOM" [0xed00] [WideAddress.at(48), GlobalAtomic.at(52), AtomicType.at(49)] [D, ATOMIC_ADDRESS, B];
    "ATOM" [0xee60] [WideAddress.at(48), GlobalAtomic.at(44), AtomicType.at(49)] [residency(41), D, POINTER, B]
        .provided(has_base);
    "ATOMS" [0xec00] [Atomic.at(52), SharedAtomicType.at(28)] [D, SHARED_ATOMIC_ADDRESS, B];

    "MEMBAR" [0xef98] [FenceScope.at(8), FenceInvalidates.at(0)] [];
    "CCTL" [0xef60] [WideAddress.at(52), Cache.at(4), Invalidate.fixed()] []
        .when(bits(0, 4).is(6).and(is_zero(8)).and(bits(22, 30).is(0)));
    "CCTL" [0xef60] [WideAddress.at(52), Cache.at(4), CacheAction.at(0)] [scaled_memory(22, 30, 2)];
    "CCTLL.IVALL" [0xef80] [] [] .when(bits(0, 6).is(0x06).and(is_zero(8)).and(bits(22, 22).is(0)));
    "CCTLL.CRS.WBALL" [0xef80] [] [] .when(bits(0, 6).is(0x18).and(is_zero(8)).and(bits(22, 22).is(0)));
    "CCTLL" [0xef80] [LocalCacheAction.at(0)] [scaled_memory(22, 22, 2)] .when(bits(4, 2).is(0));
    "CCTLT.IVALL" [0xebf0] [] [] .when(bits(0, 2).is(0).and(bits(36, 13).is(0)));
    "CCTLT.IVTH" [0xebf0] [] [unsigned(36, 13)] .when(bits(0, 2).is(1));
    "CCTLT.IVTH" [0xebe8] [] [C] .when(bits(0, 2).is(1));

    "ALD" [0xefd8] [Output.at(32), PerPatch.at(31), Words.at(47)] [D, ATTRIBUTE, VERTEX] .provided(is_logical);
    "ALD" [0xefd8] [Output.at(32), Physical.fixed(), Words.at(47)]
        [D, ATTRIBUTE_POINTER, VERTEX] .when(bits(20, 12).is(0));
    "AST" [0xeff0] [PerPatch.at(31), Words.at(47)] [ATTRIBUTE, DATA, VERTEX] .provided(is_logical);
    "AST" [0xeff0] [Physical.fixed(), Words.at(47)] [ATTRIBUTE_POINTER, DATA, VERTEX] .when(bits(20, 12).is(0));
    "AL2P" [0xefa0] [Output.at(32), Words.at(47)]
        [predicate_result(44).optional(), D, A.optional(), unsigned(20, 10).optional()] .when(is_zero(8));
    "AL2P" [0xefa0] [Output.at(32), Words.at(47)] [predicate_result(44).optional(), D, A, signed(20, 11).optional()];
    "IPA" [0xe000] [Interpolation.at(54), SamplePoint.at(52), Saturate.at(51)]
        [D, Slot::new(Source::Attribute(bits(28, 10))), B, C.optional(), predicate(47).optional()]
        .when(clear(38).and(is_zero(8)));
    "IPA.IDX" [0xe000] [Interpolation.at(54), SamplePoint.at(52), Saturate.at(51)]
        [D, ATTRIBUTE_POINTER, B, C.optional(), predicate(47)] .when(set(38));
    "ISBERD" [0xefd0] [Output.at(32), StageBuffer.at(33), Skew.at(31), StageBufferSize.at(47)] [D, POINTER];
    "PIXLD" [0xefe8] [Pixel.at(31)] [D, predicate_result(45).optional(), memory(20, 8)];
    "OUT" [0xfbe0, 0xebe0 K, 0xf6e0 I] [Emit.at(39)] [D, A, B];
};

/// Whether an attribute is named by its number, and not by an address from `AL2P`.
fn is_logical(word: u64) -> bool {
    set(31).matches(word) || is_zero(8).matches(word)
}
