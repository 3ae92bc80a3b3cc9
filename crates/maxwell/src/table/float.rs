//! Floats, doubles and conversions.

use super::places::*;

const SOURCE_TYPE: Modifier = FloatSource.at(10);

/// An immediate float.
const F: Form = second(Slot::new(Source::F32(IMMEDIATE)));
/// An immediate double.
const G: Form = second(Slot::new(Source::F64(IMMEDIATE)));
/// An immediate of the type that a conversion reads.
const T: Form = second(Slot::new(Source::Converted(IMMEDIATE, SOURCE_TYPE)));

const FLOAT32: Slot = Slot::new(Source::F32(bits(20, 32)));
const TEST: Modifier = FloatTest.at(48);
const ROUND: Modifier = Round.at(39);
const INTEGRAL: Modifier = RoundToIntegral.of(bits(39, 2).then(42, 1));
const FLUSH: Modifier = Flush.at(44);
const SATURATE: Modifier = Saturate.at(50);
const SIGNED_A: Slot = A.neg(48).abs(46);

const fn signed_b(b: Slot) -> Slot {
    b.neg(45).abs(49)
}

const FROM_INTEGER: Field = bits(10, 2).then(13, 1);
const TO_INTEGER: Field = bits(8, 2).then(12, 1);
const FROM_SHORT: Pattern = bits(10, 2).is(1);

fn keeps_its_type(word: u64) -> bool {
    bits(8, 2).read(word) == SOURCE_TYPE.field.read(word)
}

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    "FADD" [0x5c58, 0x4c58 K, 0x3858 F] [FLUSH, ROUND, SATURATE] [D_CC, SIGNED_A, signed_b(B)];
    "FADD32I" [0x0800] [Flush.at(55)] [D_CC32, A.neg(56).abs(54), FLOAT32.neg(53).abs(57)];
    "FMUL" [0x5c68, 0x4c68 K, 0x3868 F] [FlushProduct.at(44), Scale.at(41), ROUND, SATURATE] [D_CC, A, B.neg(48)];
    "FMUL32I" [0x1e00] [FlushProduct.at(53), Saturate.at(55)] [D_CC32, A, FLOAT32];
    "FFMA" [0x5980, 0x4980 K, 0x5180 RK, 0x3280 F] [FlushProduct.at(53), Round.at(51), SATURATE]
        [D_CC, A, B.neg(48), C.neg(49)];
    "FFMA32I" [0x0c00] [FlushProduct.at(53), Saturate.at(55)] [D_CC32, A.neg(56), FLOAT32, register(0).neg(57)];
    "FMNMX" [0x5c60, 0x4c60 K, 0x3860 F] [FLUSH] [D_CC, SIGNED_A, signed_b(B), P];
    "FSWZADD" [0x50f8] [FLUSH, ROUND, NoDivergence.at(38)] [D_CC, A, B, Slot::new(Source::Quad(28))];
    "MUFU" [0x5080] [Function.at(20), SATURATE] [D, SIGNED_A];
    "RRO" [0x5c90, 0x4c90 K, 0x3890 F] [Reduction.at(39)] [D, signed_b(B)];
    "FCHK" [0x5c88, 0x4c88 K, 0x3888 F] [RangeCheck.of(bits(39, 6))] [P_TRUE, SIGNED_A, signed_b(B)];
    "FCMP" [0x5ba0, 0x4ba0 K, 0x53a0 RK, 0x36a0 F] [TEST.implying(4), Flush.at(47)] [D, A, B, C];
    "FSET" [0x5800, 0x4800 K, 0x3000 F] [FloatTruth.at(52), TEST, Flush.at(55), Combine.at(45)]
        [D_CC, A.neg(43).abs(54), B.neg(53).abs(44), P];
    "FSETP" [0x5bb0, 0x4bb0 K, 0x36b0 F] [TEST, Flush.at(47), Combine.at(45)]
        [P_TRUE, P_FALSE, A.neg(43).abs(7), B.neg(6).abs(44), P];

    "DADD" [0x5c70, 0x4c70 K, 0x3870 G] [ROUND] [D_CC, SIGNED_A, signed_b(B)];
    "DMUL" [0x5c80, 0x4c80 K, 0x3880 G] [ROUND] [D_CC, A, B.neg(48)];
    "DFMA" [0x5b70, 0x4b70 K, 0x5370 RK, 0x3670 G] [Round.at(50)] [D_CC, A, B.neg(48), C.neg(49)];
    "DMNMX" [0x5c50, 0x4c50 K, 0x3850 G] [] [D_CC, SIGNED_A, signed_b(B), P];
    "DSET" [0x5900, 0x4900 K, 0x3200 G] [FloatTruth.at(52), TEST, Combine.at(45)]
        [D_CC, A.neg(43).abs(54), B.neg(53).abs(44), P];
    "DSETP" [0x5b80, 0x4b80 K, 0x3680 G] [TEST, Combine.at(45)]
        [P_TRUE, P_FALSE, A.neg(43).abs(7), B.neg(6).abs(44), P];

    "F2F" [0x5ca8, 0x4ca8 K, 0x38a8 T] [FLUSH, FloatResult.at(8), SOURCE_TYPE, INTEGRAL, SATURATE]
        [D_CC, signed_b(B).with(UpperHalf.at(41))] .when(FROM_SHORT).provided(keeps_its_type);
    "F2F" [0x5ca8, 0x4ca8 K, 0x38a8 T] [FLUSH, FloatResult.at(8), SOURCE_TYPE, INTEGRAL, SATURATE]
        [D_CC, signed_b(B)] .provided(keeps_its_type);
    "F2F" [0x5ca8, 0x4ca8 K, 0x38a8 T] [FLUSH, FloatResult.at(8), SOURCE_TYPE, ROUND, SATURATE]
        [D_CC, signed_b(B).with(UpperHalf.at(41))] .when(FROM_SHORT);
    "F2F" [0x5ca8, 0x4ca8 K, 0x38a8 T] [FLUSH, FloatResult.at(8), SOURCE_TYPE, ROUND, SATURATE] [D_CC, signed_b(B)];
    "F2I" [0x5cb0, 0x4cb0 K, 0x38b0 T] [FLUSH, IntegerOfFloat.of(TO_INTEGER), SOURCE_TYPE, RoundToInteger.at(39)]
        [D_CC, signed_b(B).with(UpperHalf.at(41))];
    "I2F" [0x5cb8, 0x4cb8 K, 0x38b8 I] [FloatResult.at(8), IntegerSource.of(FROM_INTEGER), ROUND]
        [D_CC, signed_b(B).with(HalfByByte.at(41))] .when(FROM_SHORT);
    "I2F" [0x5cb8, 0x4cb8 K, 0x38b8 I] [FloatResult.at(8), IntegerSource.of(FROM_INTEGER), ROUND]
        [D_CC, signed_b(B).with(Byte.at(41))];
    "I2I" [0x5ce0, 0x4ce0 K, 0x38e0 I] [NarrowResult.of(TO_INTEGER), NarrowSource.of(FROM_INTEGER), SATURATE]
        [D_CC, signed_b(B).with(HalfByByte.at(41))] .when(FROM_SHORT);
    "I2I" [0x5ce0, 0x4ce0 K, 0x38e0 I] [NarrowResult.of(TO_INTEGER), NarrowSource.of(FROM_INTEGER), SATURATE]
        [D_CC, signed_b(B).with(Byte.at(41))];
};
