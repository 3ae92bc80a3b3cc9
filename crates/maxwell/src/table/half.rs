//! Pairs of halves, which only sm_53 has.

use super::places::*;

const PAIR: Slot = Slot::new(Source::F16x2(bits(20, 10), bits(30, 9).then(56, 1)));
const PAIR32: Slot = Slot::new(Source::F16x2(bits(20, 16), bits(36, 16)));

/// A pair of immediates.
const H: Form = second(PAIR);
/// A constant that can be negated.
const NK: Form = second(CONSTANT.neg(56));
/// A constant that can be negated and made absolute.
const SK: Form = second(CONSTANT.neg(56).abs(54));

const HALVES_A: Slot = A.with(Halves.at(47));
const HALVES_A32: Slot = A.with(Halves.at(53));
const HALVES_B: Slot = register(20).with(Halves.at(28)).neg(31);
const HALVES_C: Slot = register(39).with(Halves.at(53));
const SIGNED_A: Slot = HALVES_A.neg(43).abs(44);
const RESULT: Modifier = HalfResult.at(49);
const SATURATE: Modifier = Saturate.at(52);

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    "HADD2" [0x5d10] [RESULT, Flush.at(39), Saturate.at(32)] [D, SIGNED_A, HALVES_B.abs(30)];
    "HADD2" [0x7a00 H, 0x7a80 SK] [RESULT, Flush.at(39), SATURATE]
        [D, SIGNED_A, B] .ignoring(51).ignoring(53).ignoring(54);
    "HADD2_32I" [0x2c00] [Flush.at(55), SATURATE] [D, HALVES_A32.neg(56), PAIR32];
    "HMUL2" [0x5d08] [RESULT, FlushProduct.at(39), Saturate.at(32)] [D, HALVES_A.abs(44), HALVES_B.abs(30)];
    "HMUL2" [0x7800 H] [RESULT, FlushProduct.at(39), SATURATE] [D, SIGNED_A, B] .ignoring(51).ignoring(53).ignoring(54);
    "HMUL2" [0x7880 K] [RESULT, FlushProduct.at(39), SATURATE] [D, HALVES_A.abs(44), B.neg(43).abs(54)]
        .ignoring(51).ignoring(53).ignoring(56);
    "HMUL2_32I" [0x2a00] [FlushProduct.at(55), SATURATE] [D, HALVES_A32, PAIR32];
    "HFMA2" [0x5d00] [RESULT, FlushProduct.at(37), Saturate.at(32)]
        [D, HALVES_A, HALVES_B, C.with(Halves.at(35)).neg(30)];
    "HFMA2" [0x7000 H, 0x7080 NK] [RESULT, FlushProduct.at(57), SATURATE] [D, HALVES_A, B, HALVES_C.neg(51)];
    "HFMA2" [0x6080] [RESULT, FlushProduct.at(57), SATURATE] [D, HALVES_A, HALVES_C.neg(56), CONSTANT.neg(51)];
    "HFMA2_32I" [0x2800] [FlushProduct.at(55)] [D, HALVES_A32, PAIR32, register(0).neg(52)];
    "HSET2" [0x5d18] [FloatTruth.at(49), FloatTest.at(35), Flush.at(50), Combine.at(45)]
        [D, SIGNED_A, HALVES_B.abs(30), P];
    "HSET2" [0x7c00 H, 0x7c80 NK] [FloatTruth.at(53), FloatTest.at(49), Flush.at(54), Combine.at(45)]
        [D, SIGNED_A, B, P];
    "HSETP2" [0x5d20] [FloatTest.at(35), BothHalves.at(49), Flush.at(6), Combine.at(45)]
        [P_TRUE, P_FALSE, SIGNED_A, HALVES_B.abs(30), P];
    "HSETP2" [0x7e00 H, 0x7e80 SK] [FloatTest.at(49), BothHalves.at(53), Flush.at(6), Combine.at(45)]
        [P_TRUE, P_FALSE, SIGNED_A, B, P] .ignoring(54);
};
