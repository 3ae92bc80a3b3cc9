//! Textures and surfaces.

use super::places::*;

/// The place of a bound image's handle in its constant bank, in words.
const SLOT: Slot = unsigned(36, 13);
/// A bound surface. Without this form, the handle is in a register.
const BOUND: Form = Form { c: SLOT, ..R };

const RESIDENT: Slot = predicate_result(51).optional();
const MORE: Slot = register(20).optional();
const SHAPE: Slot = named(Shape.at(28));
const MASK: Slot = unsigned(31, 4);
const NODEP: Modifier = NoDependency.at(49);
const NDV: Modifier = NoDivergence.at(35);
const DC: Modifier = DepthCompare.at(50);

/// The short forms write two pairs of registers. Without the second, they give one component or two.
const SECOND_PAIR: Slot = register(28).result();
const FEW: Slot = named(FewComponents.at(50));
const MANY: Slot = named(ManyComponents.at(50));

const SURFACE: Modifier = SurfaceShape.at(33);
const RANGE: Modifier = OutOfRange.at(49);
const DATA: Slot = register(0);
const SURFACE_RESIDENT: Slot = residency(30).optional();

#[rustfmt::skip]
pub const ROWS: Table = rows! {
    "TEX" [0xc000] [Level.at(55), ClampLevel.at(58), Offset.at(54), DC, NDV, NODEP]
        [RESIDENT, D, A, MORE, SLOT, SHAPE, MASK];
    "TEX.B" [0xde80] [Level.at(37), ClampLevel.at(40), Offset.at(36), DC, NDV, NODEP]
        [RESIDENT, D, A, MORE, ZERO, SHAPE, MASK];
    "TLD" [0xdc00] [FetchLevel.at(55), Offset.at(35), Multisample.at(50), ClampCoordinates.at(54), NODEP]
        [RESIDENT, D, A, MORE, SLOT, SHAPE, MASK];
    "TLD.B" [0xdd00] [FetchLevel.at(55), Offset.at(35), Multisample.at(50), ClampCoordinates.at(54), NODEP]
        [RESIDENT, D, A, MORE, ZERO, SHAPE, MASK];
    "TLD4" [0xc800] [Component.at(56), GatherOffsets.at(54), DC, NDV, NODEP] [RESIDENT, D, A, MORE, SLOT, SHAPE, MASK];
    "TLD4" [0xdec0] [Component.at(38), Bindless.fixed(), GatherOffsets.at(36), DC, NDV, NODEP]
        [RESIDENT, D, A, MORE, ZERO, SHAPE, MASK] .when(clear(40));
    "TXD" [0xde00] [ClampLevel.at(50), Offset.at(35), NODEP] [RESIDENT, D, A, B, SLOT, SHAPE, MASK];
    "TXD.B" [0xde40] [ClampLevel.at(50), Offset.at(35), NODEP] [RESIDENT, D, A, B, ZERO, SHAPE, MASK];
    "TMML.LOD" [0xdf58] [NDV, NODEP] [D, A, SLOT, SHAPE, MASK];
    "TMML.B.LOD" [0xdf60] [NDV, NODEP] [D, A, MORE, ZERO, SHAPE, MASK];
    "TXA" [0xdf40] [NDV, NODEP] [D, A, SLOT, MASK];
    "TXQ" [0xdf48] [NODEP] [D, A, named(Query.of(bits(22, 6))), SLOT, MASK];
    "TXQ.B" [0xdf50] [NODEP] [D, A, named(Query.of(bits(22, 6))), ZERO, MASK];

    "TEXS" [0xd000] [FullResult.at(59), SampleMode.at(53), NODEP]
        [SECOND_PAIR, D, A, MORE, SLOT, named(SampleShape.at(53)), FEW] .when(is_zero(28));
    "TEXS" [0xd000] [FullResult.at(59), SampleMode.at(53), NODEP]
        [SECOND_PAIR, D, A, MORE, SLOT, named(SampleShape.at(53)), MANY];
    "TLDS" [0xd200] [FullResult.at(59), FetchMode.at(53), NODEP]
        [SECOND_PAIR, D, A, MORE, SLOT, named(FetchShape.at(53)), FEW] .when(is_zero(28));
    "TLDS" [0xd200] [FullResult.at(59), FetchMode.at(53), NODEP]
        [SECOND_PAIR, D, A, MORE, SLOT, named(FetchShape.at(53)), MANY];
    "TLD4S" [0xdf00] [HalfGather.at(55), Component.at(52), Offset.at(51), DC, NODEP] [SECOND_PAIR, D, A, B, SLOT];

    "SULD.P" [0xeb00, 0xeb08 BOUND] [SURFACE, LoadCache.at(24), Components.at(20), RANGE]
        [SURFACE_RESIDENT, D, POINTER, C];
    "SULD.D" [0xeb10, 0xeb18 BOUND] [ByteAddress.at(23), SURFACE, LoadCache.at(24), Size.at(20), RANGE]
        [SURFACE_RESIDENT, D, POINTER, C];
    "SUST.P" [0xeb20, 0xeb28 BOUND] [SURFACE, StoreCache.at(24), Components.at(20), RANGE] [POINTER, DATA, C];
    "SUST.D" [0xeb30, 0xeb38 BOUND] [ByteAddress.at(23), SURFACE, StoreCache.at(24), Size.at(20), RANGE]
        [POINTER, DATA, C];
    "SURED.P" [0xeb40, 0xeb48 BOUND] [SURFACE, Atomic.of(bits(24, 3)), RANGE] [POINTER, DATA, C];
    "SURED.D" [0xeb50, 0xeb58 BOUND] [ByteAddress.at(23), SURFACE, Atomic.of(bits(24, 3)), SurfaceType.at(20), RANGE]
        [POINTER, DATA, C];
    "SUATOM.P" [0xea60, 0xea68 BOUND] [SURFACE, Atomic.at(29), RANGE] [D, POINTER, B, C];
    "SUATOM.P" [0xeac0, 0xeac8 BOUND] [SURFACE, Swap.of(bits(29, 4)), RANGE] [D, POINTER, B, C];
    "SUATOM.D" [0xea70] [ByteAddress.at(28), SURFACE, Atomic.at(29), SurfaceType.at(36), RANGE] [D, POINTER, B, C];
    "SUATOM.D" [0xea00 BOUND] [ByteAddress.at(28), SURFACE, Atomic.at(29), SurfaceType.at(51), RANGE]
        [D, POINTER, B, C];
    "SUATOM.D" [0xeb80] [ByteAddress.at(28), SURFACE, Atomic.at(29), SurfaceType.at(36), RANGE]
        [residency(51), D, POINTER, B, C];
    "SUATOM.D" [0xead0] [ByteAddress.at(28), SURFACE, Swap.fixed(), SurfaceType.at(36), RANGE]
        [SURFACE_RESIDENT, D, POINTER, B, C];
    "SUATOM.D" [0xea80 BOUND] [ByteAddress.at(28), SURFACE, Swap.fixed(), SurfaceType.at(51), RANGE]
        [SURFACE_RESIDENT, D, POINTER, B, C];
};
