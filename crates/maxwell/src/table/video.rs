//! The video instructions, which work on bytes and halves of registers.

use super::places::*;

const PART_A: Slot = A.with(Part.at(36));
const PART_B: Slot = register(20).with(Part.at(28));
const SHORT: Slot = short(16);
/// The text of some shows the bits of the immediate, whatever its type.
const SHORT_BITS: Slot = unsigned(20, 16);
const B_IS_REGISTER: Pattern = set(50);

/// The text leaves out the types when they are the usual ones: whole words, signed unless one is a shift's count.
const WHOLE_A: Pattern = bits(36, 3).is(6).and(set(48));
const WHOLE_BOTH: Pattern = WHOLE_A.and(bits(28, 3).is(6));

const TYPE_A: Modifier = FirstType.of(bits(36, 3).then(48, 1)).unwritten_if(WHOLE_BOTH.and(set(49)));
const TYPE_B: Modifier = SecondType.of(bits(28, 3).then(49, 1)).unwritten_if(TYPE_A.unwritten);
const TYPE_A16: Modifier = TYPE_A.unwritten_if(WHOLE_A.and(set(49)));
const TYPE_B16: Modifier = ImmediateType.at(49).unwritten_if(TYPE_A16.unwritten);
const SHIFTED: Modifier = TYPE_A.unwritten_if(WHOLE_BOTH);
const COUNT: Modifier = SecondType.of(bits(28, 3)).unwritten_if(WHOLE_BOTH);
const SHIFTED16: Modifier = TYPE_A.unwritten_if(WHOLE_A);
const COUNT16: Modifier = ImmediateType.of(bits(0, 0)).unwritten_if(WHOLE_A);
const SIGN: Modifier = SignedResult.at(54);
const SATURATE: Modifier = Saturate.at(55);
const STAGE: Modifier = SecondStage.at(51);
const TEST: Modifier = IntegerTest.of(bits(43, 2).then(47, 1));
const FACTOR: Slot = PART_A.neg_if(negates_first(53));
const ADDEND: Slot = register(39).neg_if(negates_addend(53));
const BYTES_A: Slot = A.with(FirstBytes.at(32));
const ACCUMULATE: Modifier = Accumulate.of(bits(53, 2));
const BYTE_MASK: Modifier = ByteMask.of(bits(36, 2).then(51, 2));

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    "VADD" [0x2000] [SIGN, TYPE_A, TYPE_B, PlusOne.at(56), SATURATE, STAGE]
        [D_CC, PART_A.neg_if(negates_first(56)), PART_B.neg_if(negates_addend(56)), C] .when(B_IS_REGISTER);
    "VADD" [0x2000] [SIGN, TYPE_A16, TYPE_B16, PlusOne.at(56), SATURATE, STAGE]
        [D_CC, PART_A, Slot::new(Source::Negative(bits(20, 16))), C] .when(negates_addend(56));
    "VADD" [0x2000] [SIGN, TYPE_A16, TYPE_B16, PlusOne.at(56), SATURATE, STAGE]
        [D_CC, PART_A.neg_if(negates_first(56)), SHORT_BITS, C];
    "VABSDIFF" [0x5400] [SignedDifference.at(54), TYPE_A, TYPE_B, SATURATE, STAGE] [D_CC, PART_A, PART_B, C]
        .when(B_IS_REGISTER);
    "VABSDIFF" [0x5400] [SignedDifference.at(54), TYPE_A16, TYPE_B16, SATURATE, STAGE] [D_CC, PART_A, SHORT, C];
    "VMNMX" [0x3a00] [SIGN, TYPE_A, TYPE_B, Maximum.at(56), SATURATE, STAGE]
        [D_CC, PART_A, PART_B, C] .when(B_IS_REGISTER);
    "VMNMX" [0x3a00] [SIGN, TYPE_A16, TYPE_B16, Maximum.at(56), SATURATE, STAGE] [D_CC, PART_A, SHORT, C];
    "VMAD" [0x5f00] [TYPE_A, TYPE_B, PlusOne.at(53), ShiftResult.at(51), SATURATE] [D_CC, FACTOR, PART_B, ADDEND]
        .when(B_IS_REGISTER);
    "VMAD" [0x5f00] [TYPE_A16, TYPE_B16, PlusOne.at(53), ShiftResult.at(51), SATURATE]
        [D_CC, FACTOR, SHORT_BITS, ADDEND];
    "VSHL" [0x5700] [SIGN, SHIFTED, COUNT, Wrap.at(49), SATURATE, STAGE] [D_CC, PART_A, PART_B, C] .when(B_IS_REGISTER);
    "VSHL" [0x5700] [SIGN, SHIFTED16, COUNT16, Wrap.at(49), SATURATE, STAGE] [D_CC, PART_A, SHORT_BITS, C];
    "VSHR" [0x5600] [SIGN, SHIFTED, COUNT, Wrap.at(49), SATURATE, STAGE] [D_CC, PART_A, PART_B, C] .when(B_IS_REGISTER);
    "VSHR" [0x5600] [SIGN, SHIFTED16, COUNT16, Wrap.at(49), SATURATE, STAGE] [D_CC, PART_A, SHORT_BITS, C];
    "VSET" [0x4000] [IntegerTest.at(54), TYPE_A, TYPE_B, STAGE] [D_CC, PART_A, PART_B, C] .when(B_IS_REGISTER);
    "VSET" [0x4000] [IntegerTest.at(54), TYPE_A16, TYPE_B16, STAGE] [D_CC, PART_A, SHORT, C];
    "VSETP" [0x50f0] [TEST, TYPE_A, TYPE_B, Combine.at(45)] [P_TRUE, P_FALSE, PART_A, PART_B, P] .when(B_IS_REGISTER);
    "VSETP" [0x50f0] [TEST, TYPE_A.unwritten_if(Pattern::NEVER), ImmediateType.at(49), Combine.at(45)]
        [P_TRUE, P_FALSE, PART_A, SHORT, P];
    "VABSDIFF4" [0x5000] [SignedDifference.at(38), ByteSigns.at(48), Saturate.at(50), ACCUMULATE, BYTE_MASK]
        [D_CC, BYTES_A, short(8), C] .when(bits(28, 4).is(15));
    "VABSDIFF4" [0x5000] [SignedDifference.at(38), ByteSigns.at(48), Saturate.at(50), ACCUMULATE, BYTE_MASK]
        [D_CC, BYTES_A, B.with(SecondBytes.at(28)), C];
};
