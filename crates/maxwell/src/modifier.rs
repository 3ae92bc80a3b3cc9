//! The choices that modifier fields make, and how each value is spelt.

use crate::field::{Field, Pattern, bits};

/// Declares choices as the spellings of their values, counting from zero. `-` is a value that is not written, and `?`
/// is a reserved one, as are those past the end.
macro_rules! choices {
    ($($name:ident $spellings:literal)*) => {
        /// What a modifier field chooses. Each lists its values from zero: `-` is not written, and `?` is reserved.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Choice {
            $(#[doc = concat!("`", $spellings, "`")] $name),*
        }

        impl Choice {
            const fn spellings(self) -> &'static str {
                match self {
                    $(Self::$name => $spellings),*
                }
            }
        }
    };
}

choices! {
    // Arithmetic.
    WriteFlags "- CC"
    Extended "- X"
    Saturate "- SAT"
    High "- HI"
    PlusOne "- - - PO"
    Signed "U32 -"
    Signs "U32.U32 S32.U32 U32.S32 -"
    ShortSigns "- S16.U16 U16.S16 S16.S16"
    ShiftProduct "- PSL"
    Merge "- MRG"
    Addend "- CLO CHI CSFU CBCC"
    FirstFactor "U32 S32 U24 S24 U16H0 S16H0 U16H1 S16H1"
    SecondFactor "U24 S24 U16H0 S16H0"
    UnsignedAddend "U32 U24 U16H0"
    SignedAddend "S32 S24 S16H0"
    ShiftSum "- RS LS"
    WordOfMany "- XLO XMED XHI"
    Logic "AND OR XOR PASS_B"
    ResultTest "- T Z NZ"
    Wrap "- W"
    Reverse "- BREV"
    ShiftExtended "- ? X XHI"
    FunnelWidth "- ? U64 S64"
    FunnelExtended "- HI X XHI"
    AsShift "- SH"
    Permutation "- F4E B4E RC8 ECL ECR RC16"

    // Parts of a register.
    Byte "- B1 B2 B3"
    UpperHalf "- H1"
    HalfByByte "- ? H1"
    WholeOrHalf "- H0 H1"

    // Floats.
    Flush "- FTZ"
    FlushProduct "- FTZ FMZ"
    Round "- RM RP RZ"
    RoundToInteger "- FLOOR CEIL TRUNC"
    RoundToIntegral "- PASS PASS PASS ROUND FLOOR CEIL TRUNC"
    Scale "- D2 D4 D8 M8 M4 M2"
    Function "COS SIN EX2 LG2 RCP RSQ RCP64H RSQ64H SQRT"
    Reduction "SINCOS EX2"
    RangeCheck "DIVIDE"
    NoDivergence "- NDV"
    Halves "- F32 H0_H0 H1_H1"
    HalfResult "- F32 MRG_H0 MRG_H1"
    FloatResult "? F16 F32 F64"
    FloatSource "? F16 F32 F64"
    IntegerOfFloat "? U16 U32 U64 ? S16 S32 S64"
    IntegerSource "U8 U16 U32 U64 S8 S16 S32 S64"
    NarrowResult "U8 U16 U32 ? S8 S16 S32"
    NarrowSource "U8 U16 U32 ? S8 S16 S32"

    // Comparisons and predicates.
    IntegerTest "F LT EQ LE GT NE GE T"
    FloatTest "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T"
    FlagTest "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T \
              OFF LO SFF LS HI SFT HS OFT CSM_TA CSM_TR CSM_MX FCSM_TA FCSM_TR FCSM_MX RLE RGT"
    Combine "AND OR XOR"
    CombineFirst "AND OR XOR"
    FloatTruth "- BF"
    BothHalves "- H_AND"
    PredicatesOrFlags "PR CC"

    // Video.
    FirstType "U8 U8 U8 U8 U16 U16 U32 ? S8 S8 S8 S8 S16 S16 S32"
    SecondType "U8 U8 U8 U8 U16 U16 U32 ? S8 S8 S8 S8 S16 S16 S32"
    ImmediateType "U16 S16"
    Part "- B1 B2 B3 - H1 -"
    SignedResult "UD -"
    SignedDifference "- SD"
    Maximum "- MX"
    SecondStage "MRG_16H MRG_16L MRG_8B0 MRG_8B2 ACC MIN MAX -"
    ShiftResult "- SHR_7 SHR_15"
    ByteSigns "U8.U8 S8.U8 U8.S8 -"
    Accumulate "- ACC"
    ByteMask "? Z W ZW X XZ XW XZW Y YZ YW YZW XY XYZ XYW -"
    FirstBytes "0000 1111 2222 3333 - 4321 5432 6543 3201 3012 0213 3120 1230 2310"
    SecondBytes "4444 5555 6666 7777 - 6543 5432 4321 4567 6745 5476"

    // Memory.
    WideAddress "- E"
    Size "U8 S8 U16 S16 - 64 128"
    GlobalSize "U8 S8 U16 S16 - 64 128 U.128"
    SharedSize "U8 S8 U16 S16 - 64 128 ? U.U8 U.S8 U.U16 U.S16 U.32 U.64 U.128"
    ConstantSize "U8 S8 U16 S16 - 64"
    ConstantIndex "- IL IS ISL"
    LoadCache "- CG CI CV"
    LocalCache "- LU CI CV"
    StoreCache "- CG CS WT"
    Atomic "ADD MIN MAX INC DEC AND OR XOR EXCH"
    GlobalAtomic "ADD MIN MAX INC DEC AND OR XOR EXCH ? SAFEADD"
    AtomicType "- S32 U64 F32.FTZ.RN F16x2.FTZ.RN S64"
    SharedAtomicType "- S32 U64 S64"
    SharedSwap "CAST CAST.SPIN CAS"
    Swap "CAS"
    WideSwap "- 64"
    Cache "- U C I CRS"
    CacheAction "QRY1 PF1 PF1.5 PF2 WB IV ? RS ? RSLB"
    LocalCacheAction "? PF1 PF1.5 PF2 WB IV ? RS ? RSLB"
    Invalidate "IVALL"
    FenceScope "CTA GL SYS VC"
    FenceInvalidates "- IVALLD IVALLT IVALLTD"

    // Attributes.
    Output "- O"
    Words "- 64 96 128"
    PerPatch "- P"
    Physical "PHYS"
    Interpolation "PASS - CONSTANT SC"
    SamplePoint "- CENTROID OFFSET"
    Pixel "- COVMASK COVERED OFFSET CENTROID_OFFSET MY_INDEX"
    Emit "? EMIT CUT EMIT_THEN_CUT"
    StageBuffer "- PATCH PRIM ATTR"
    Skew "- SKEW"
    StageBufferSize "- U16 32"

    // Textures and surfaces.
    Shape "1D ARRAY_1D 2D ARRAY_2D 3D ARRAY_3D CUBE ARRAY_CUBE"
    Level "- LZ LB LL ? ? LBA LLA"
    FetchLevel "LZ LL"
    ClampLevel "- LC"
    Offset "- AOFFI"
    GatherOffsets "- AOFFI PTP"
    Component "R G B A"
    DepthCompare "- DC"
    Multisample "- MS"
    ClampCoordinates "- CL"
    NoDependency "- NODEP"
    Bindless "B"
    FullResult "F16 -"
    HalfGather "- F16"
    SampleMode "LZ - LZ LL DC LL.DC LZ.DC - LZ LZ.DC - LZ - LL"
    SampleShape "1D 2D 2D 2D 2D 2D 2D ARRAY_2D ARRAY_2D ARRAY_2D 3D 3D CUBE CUBE"
    FetchMode "LZ LL LZ ? LZ.AOFFI LL LZ.MS LZ LZ ? ? ? LL.AOFFI"
    FetchShape "1D 1D 2D ? 2D 2D 2D 3D ARRAY_2D ? ? ? 2D"
    FewComponents "R G B A RG RA GA BA"
    ManyComponents "RGB RGA RBA GBA RGBA"
    Query "? TEX_HEADER_DIMENSION TEX_HEADER_TEXTURE_TYPE ? ? TEX_HEADER_SAMPLER_POS ? ? ? ? ? ? ? ? ? ? \
           TEX_SAMPLER_FILTER ? TEX_SAMPLER_LOD ? TEX_SAMPLER_WRAP ? TEX_SAMPLER_BORDER_COLOR"
    SurfaceShape "1D 1D_BUFFER 1D_ARRAY 2D 2D_ARRAY 3D"
    ByteAddress "- BA"
    Components "? R G RG B RB GB RGB A RA GA RGA BA RBA GBA -"
    SurfaceType "- S32 U64 F32.FTZ.RN F16x2.FTZ.RN S64 SD32 SD64"
    OutOfRange "IGN - TRAP"

    // Control and the warp.
    Uniform "- U"
    Limit "- LMT"
    CountCall "NOINC -"
    KeepCount "- KEEPREFCOUNT"
    Trigger "- TRIG"
    TrapReturn "- TERMINATE FALLTHROUGH PREEMPTED"
    Breakpoint "DRAIN_ILLEGAL CAL PAUSE TRAP INT DRAIN"
    Interrupts "EN -"
    Wait "- WAIT"
    Vote "ALL ANY EQ"
    StageVote "R A RA"
    Shuffle "IDX UP DOWN BFLY"
    BarrierReduction "POPC AND OR"
    BarrierState "- RESULT WARP"
    Scoreboard "SB0 SB1 SB2 SB3 SB4 SB5"
}

impl Choice {
    /// The number of values listed, and a bit for each of those that is not reserved.
    const fn values(self) -> (u32, u64) {
        let text = self.spellings().as_bytes();
        let (mut count, mut allowed, mut at) = (0, 0, 0);
        while at < text.len() {
            if at == 0 || text[at - 1] == b' ' {
                allowed |= ((text[at] != b'?') as u64) << count;
                count += 1;
            }
            at += 1;
        }
        (count, allowed)
    }

    /// How a value is written, unless it is left out or reserved.
    pub fn spelling(self, value: u8) -> Option<&'static str> {
        self.spellings().split(' ').nth(value.into()).filter(|spelling| !matches!(*spelling, "-" | "?"))
    }

    /// Places it at `start`, in as few bits as hold its values.
    pub(crate) const fn at(self, start: u8) -> Modifier {
        self.of(bits(start, self.values().0.next_power_of_two().ilog2() as u8))
    }

    /// A choice of one value, which takes no bits.
    pub(crate) const fn fixed(self) -> Modifier {
        self.at(0)
    }

    /// Places it in a field.
    pub(crate) const fn of(self, field: Field) -> Modifier {
        assert!(field.width() <= u64::BITS.ilog2());
        Modifier { choice: self, field, allowed: self.values().1, unwritten: Pattern::NEVER }
    }
}

/// A choice, at its place in an encoding.
#[derive(Clone, Copy, Debug)]
pub struct Modifier {
    pub choice: Choice,
    pub field: Field,
    /// A bit for each value that is not reserved.
    pub allowed: u64,
    /// The words whose text leaves it out.
    pub unwritten: Pattern,
}

impl Modifier {
    pub const fn unwritten_if(self, unwritten: Pattern) -> Self {
        Self { unwritten, ..self }
    }

    /// Leaves one of its values out of the text.
    pub const fn implying(self, value: u64) -> Self {
        self.unwritten_if(self.field.is(value))
    }

    pub const fn has_reserved_values(self) -> bool {
        self.allowed.trailing_ones() < 1 << self.field.width()
    }

    #[inline]
    pub const fn read(self, word: u64) -> (Choice, u8) {
        (self.choice, self.field.read(word) as u8)
    }
}
