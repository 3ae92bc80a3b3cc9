//! Integer arithmetic, logic, moves and predicates.

use super::places::*;

const U6: Form = second_short(unsigned(20, 6));
const I16: Form = second_short(short(16));
const MASK: Form = second(U.b.unwritten_if(IMMEDIATE.is(0xffff)));
const SIGNED: Modifier = Signed.at(48);
const TEST: Modifier = IntegerTest.at(49);
const P_OUT: Slot = predicate_result(48).optional();
const LANES_OF_QUAD: Slot = unsigned(39, 4).unwritten_if(bits(39, 4).is(15));
const HALF_A: Slot = A.with(UpperHalf.at(53));

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    "MOV" [0x5c98, 0x4c98 K, 0x3898 I] [] [D, B, LANES_OF_QUAD];
    "MOV32I" [0x0100] [] [D, unsigned(20, 32), unsigned(12, 4).unwritten_if(bits(12, 4).is(15))];
    "SEL" [0x5ca0, 0x4ca0 K, 0x38a0 I] [] [D, A, B, P];
    "PRMT" [0x5bc0, 0x4bc0 K, 0x53c0 RK, 0x36c0 I] [Permutation.of(bits(48, 4))] [D, A, B, C];

    "IADD" [0x5c10, 0x4c10 K, 0x3810 I] [PlusOne.at(48), Saturate.at(50), Extended.at(43)]
        [D_CC, A.neg_if(negates_first(48)), B.neg_if(negates_addend(48))];
    "IADD32I" [0x1c00] [PlusOne.at(55), Saturate.at(54), Extended.at(53)]
        [D_CC32, A.neg_if(negates_first(55)), signed(20, 32)] .provided(|word| !negates_addend(55).matches(word));
    "IADD3" [0x5cc0] [ShiftSum.at(37), Extended.at(48)]
        [D_CC, A.neg(51).with(WholeOrHalf.at(35)), B.neg(50).with(WholeOrHalf.at(33)),
         C.neg(49).with(WholeOrHalf.at(31))];
    "IADD3" [0x4cc0 K, 0x38c0 U] [Extended.at(48)] [D_CC, A.neg(51), B.neg(50), C.neg(49)];
    "ISCADD" [0x5c18, 0x4c18 K, 0x3818 I] [PlusOne.at(48)]
        [D_CC, A.neg_if(negates_first(48)), B.neg_if(negates_addend(48)), unsigned(39, 5)];
    "ISCADD32I" [0x1400] [] [D_CC32, A, signed(20, 32), unsigned(53, 5)];
    "LEA" [0x5bd0, 0x4bd0 K, 0x36d0 I] [Extended.at(46)] [P_OUT, D_CC, A.neg(45), B, unsigned(39, 5).optional()];
    "LEA.HI" [0x5bd8] [Extended.at(38)] [P_OUT, D_CC, A.neg(37), B, C, unsigned(28, 5).optional()];
    "LEA.HI" [0x1800 K] [Extended.at(57)] [P_OUT, D_CC, A.neg(56), B, C, unsigned(51, 5).optional()];
    "IMNMX" [0x5c20, 0x4c20 K, 0x3820 I] [SIGNED, WordOfMany.at(43)] [D_CC, A, B, P];

    "IMUL" [0x5c38, 0x4c38 K, 0x3838 I] [Signs.at(40), High.at(39)] [D_CC, A, B];
    "IMUL32I" [0x1f00] [Signs.at(54), High.at(53)] [D_CC32, A, signed(20, 32)];
    "IMAD" [0x5a00, 0x4a00 K, 0x5200 RK, 0x3400 I]
        [Signs.of(bits(48, 1).then(53, 1)), High.at(54), PlusOne.at(51), Saturate.at(50), Extended.at(49)]
        [D_CC, A.neg_if(negates_first(51)), B, C.neg_if(negates_addend(51))];
    "IMAD32I" [0x1000] [Signs.of(bits(54, 1).then(57, 1)), High.at(53), PlusOne.at(55)]
        [D_CC32, A.neg_if(negates_first(55)), signed(20, 32), register(0).neg_if(negates_addend(55))];
    // The addend is signed if either factor is.
    "IMADSP" [0x5a80, 0x4a80 K, 0x5280 RK, 0x3480 I] [FirstFactor.at(48), SecondFactor.at(53), UnsignedAddend.at(51)]
        [D_CC, A, B, C] .when(clear(48).and(clear(53)));
    "IMADSP" [0x5a80, 0x4a80 K, 0x5280 RK, 0x3480 I] [FirstFactor.at(48), SecondFactor.at(53), SignedAddend.at(51)]
        [D_CC, A, B, C];
    "XMAD" [0x5b00] [ShortSigns.at(48), ShiftProduct.at(36), Addend.at(50), Merge.at(37), Extended.at(38)]
        [D_CC, HALF_A, B.with(UpperHalf.at(35)), C];
    "XMAD" [0x3600 I16] [ShortSigns.at(48), ShiftProduct.at(36), Addend.at(50), Merge.at(37), Extended.at(38)]
        [D_CC, HALF_A, B, C];
    "XMAD" [0x4e00 K] [ShortSigns.at(48), ShiftProduct.at(55), Addend.of(bits(50, 2)), Merge.at(56), Extended.at(54)]
        [D_CC, HALF_A, B.with(UpperHalf.at(52)), C];
    "XMAD" [0x5100 RK] [ShortSigns.at(48), Addend.of(bits(50, 2)), Extended.at(54)]
        [D_CC, HALF_A, B.with(UpperHalf.at(52)), C];

    "LOP" [0x5c40, 0x4c40 K, 0x3840 I] [Logic.at(41), Extended.at(43), ResultTest.at(44)]
        [P_OUT, D_CC, A.not(39), B.not(40)];
    "LOP32I" [0x0400] [Logic.at(53), Extended.at(57)] [D_CC32, A.not(55), unsigned(20, 32).not(56)];
    "LOP3.LUT" [0x5be0] [Extended.at(38), ResultTest.at(36)] [P_OUT, D_CC, A, B, C, unsigned(28, 8)];
    "LOP3.LUT" [0x0200 K] [Extended.at(56)] [D_CC, A, B, C, unsigned(48, 8)];
    "LOP3.LUT" [0x3c00 I] [Extended.at(57)] [D_CC, A, B, C, unsigned(48, 8)];
    "SHL" [0x5c48, 0x4c48 K, 0x3848 I] [Wrap.at(39), Extended.at(43)] [D_CC, A, B];
    "SHR" [0x5c28, 0x4c28 K, 0x3828 I] [SIGNED, Wrap.at(39), ShiftExtended.at(43), Reverse.at(40)] [D_CC, A, B];
    "SHF.L" [0x5bf8, 0x36f8 U6] [Wrap.at(50), FunnelWidth.at(37), FunnelExtended.at(48)] [D_CC, A, B, C];
    "SHF.R" [0x5cf8, 0x38f8 U6] [Wrap.at(50), FunnelWidth.at(37), FunnelExtended.at(48)] [D_CC, A, B, C];
    "BFE" [0x5c00, 0x4c00 K, 0x3800 I] [SIGNED, Reverse.at(40)] [D_CC, A, B];
    "BFI" [0x5bf0, 0x4bf0 K, 0x53f0 RK, 0x36f0 I] [] [D_CC, A, B, C];
    "FLO" [0x5c30, 0x4c30 K, 0x3830 I] [SIGNED, AsShift.at(41)] [D_CC, B.not(40)];
    "POPC" [0x5c08, 0x4c08 K, 0x3808 I] [] [D, B.not(40)];

    "ICMP" [0x5b40, 0x4b40 K, 0x5340 RK, 0x3640 I] [TEST, SIGNED] [D, A, B, C];
    "ISET" [0x5b50, 0x4b50 K, 0x3650 I] [FloatTruth.at(44), TEST, SIGNED, Extended.at(43), Combine.at(45)]
        [D_CC, A, B, P];
    "ISETP" [0x5b60, 0x4b60 K, 0x3660 I] [TEST, SIGNED, Extended.at(43), Combine.at(45)] [P_TRUE, P_FALSE, A, B, P];
    "PSET" [0x5088] [FloatTruth.at(44), CombineFirst.at(24), Combine.at(45)] [D_CC, predicate(12), predicate(29), P];
    "PSETP" [0x5090] [CombineFirst.at(24), Combine.at(45)] [P_TRUE, P_FALSE, predicate(12), predicate(29), P];
    "CSET" [0x5098] [FloatTruth.at(44), FlagTest.at(8), Combine.at(45)] [D_CC, FLAGS, P];
    "CSETP" [0x50a0] [FlagTest.at(8), Combine.at(45)] [P_TRUE, P_FALSE, FLAGS, P];
    "P2R" [0x5ce8, 0x4ce8 K, 0x38e8 I] [Byte.at(41)] [D, named(PredicatesOrFlags.at(40)), A, B];
    "R2P" [0x5cf0, 0x4cf0 K, 0x38f0 MASK] [] [named(PredicatesOrFlags.at(40)).result(), A.with(Byte.at(41)), B];
};
