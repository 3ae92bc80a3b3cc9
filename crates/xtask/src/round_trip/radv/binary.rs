//! Reads the shaders in a pipeline cache of RADV 22.3, which holds the driver's own structures as they lie in memory on
//! a 64-bit host.

use anyhow::{Context, Result, ensure};

/// The stages that a cache entry has room for, of which the first six are in the order of ours.
const STAGES: usize = 14;
const ENTRY_SIZES: usize = 20;
const ENTRY_BYTES: usize = 200;

/// A number in a binary: its offset and its size.
#[derive(Clone, Copy)]
pub struct Field(usize, usize);

macro_rules! fields {
    ($($name:ident $offset:literal $bytes:literal,)*) => { $(pub const $name: Field = Field($offset, $bytes);)* };
}

#[rustfmt::skip]
fields! {
    STAGE 4 4,
    PS_INPUT_ENA 36 4, PS_INPUT_ADDR 40 4, SCRATCH_PER_WAVE 48 4, RSRC1 52 4, RSRC2 56 4,
    INLINE_CONSTANTS_LOW 64 4, INLINE_CONSTANTS_HIGH 68 4, USES_PRIMITIVE_ID 82 1, WAVE_SIZE 83 1,
    IS_NGG 192 1, IS_PASSTHROUGH 193 1, PATCHES 204 4,
    PARAMETER_OF_SLOT 212 1, CLIP_MASK 276 1, CULL_MASK 277 1, PARAMETERS 278 1, WRITES_POINT_SIZE 280 1,
    WRITES_LAYER 281 1, WRITES_VIEWPORT 283 1, WRITES_SHADING_RATE 285 1, EXPORTS_PRIMITIVE_ID 287 1, POSITIONS 292 4,
    DESCRIPTOR_PER_ATTRIBUTE 434 1, VERTEX_DESCRIPTORS 436 4,
    GS_VERTICES 596 4, GS_PRIMITIVE 604 4, GS_INVOCATIONS 608 4,
    DOMAIN 688 4, SPACING 692 4, COUNTERCLOCKWISE 696 1, POINT_MODE 697 1,
    WRITES_MEMORY 706 1, WRITES_DEPTH 707 1, WRITES_STENCIL 708 1, WRITES_SAMPLE_MASK 709 1, READS_POINT_COORD 710 1,
    READS_PRIMITIVE_ID 711 1, READS_LAYER 712 1, READS_VIEWPORT 713 1, DISTANCES_READ 714 1, INPUT_MASK 716 4,
    FLAT_MASK 724 4, EXPLICIT_MASK 728 4, HALF_MASK 732 4, INTERPOLANTS 736 4, DISCARDS 744 1, EARLY_TESTS 745 1,
    COLORS_WRITTEN 768 4,
    GROUP_SIZE 780 4,
    CONTROL_POINTS 816 4, HS_LDS_BLOCKS 820 4,
    GROUP_VERTICES 1260 4, GROUP_PRIMITIVES 1264 4, GROUP_OUTPUTS 1268 4, AMPLIFICATION 1272 4, ES_ITEM_WORDS 1276 4,
    ONE_INSTANCE_PER_GROUP 1288 1,
    TOTAL_BYTES 1296 4, CODE_BYTES 1304 4, STATISTICS_BYTES 1320 4,
}
const SET_PLACES: usize = 88;
const ARGUMENT_PLACES: usize = 152;
const DATA: usize = 1324;

impl Field {
    /// The element of an array that starts with this field.
    pub const fn nth(self, index: usize) -> Self {
        Self(self.0 + index * self.1, self.1)
    }
}

/// What user SGPRs hold. Some numbers mean one thing to each stage.
#[derive(Clone, Copy)]
pub struct Argument(usize);

impl Argument {
    pub const PUSH_CONSTANTS: Self = Self(1);
    pub const INLINE_CONSTANTS: Self = Self(2);
    pub const SET_TABLE: Self = Self(3);
    pub const CULLING: Self = Self(7);
    pub const VIEWPORT: Self = Self(8);
    pub const VERTEX_BUFFERS: Self = Self(11);
    pub const GRID_SIZE: Self = Self(11);
}

/// One hardware shader.
#[derive(Clone, Copy)]
pub struct Binary<'a>(&'a [u8]);

impl<'a> Binary<'a> {
    /// The shaders of a cache's one pipeline, in the order in which they run.
    pub fn all(cache: &'a [u8]) -> Result<Vec<Self>> {
        const OTHER: &str = "the pipeline cache is not as RADV 22.3 writes it";
        ensure!(cache.len() > 4, OTHER);
        let entry = cache.get(Self(cache).get(Field(0, 4)) as usize..).context(OTHER)?;
        let mut rest = entry.get(ENTRY_BYTES..).context(OTHER)?;
        let mut binaries = Vec::new();
        for stage in 0..STAGES {
            let size = Self(entry).get(Field(ENTRY_SIZES, 4).nth(stage));
            if size != 0 {
                let binary = Self(rest.split_off(..size as usize).context(OTHER)?);
                ensure!(binary.0.len() > DATA && binary.get(TOTAL_BYTES) == size, OTHER);
                binaries.push(binary);
            }
        }
        Ok(binaries)
    }

    pub fn get(self, Field(offset, bytes): Field) -> u32 {
        self.0[offset..][..bytes].iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
    }

    pub fn has(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// The instructions, and the constant data after them.
    pub fn code(self) -> &'a [u8] {
        &self.0[DATA + self.get(STATISTICS_BYTES) as usize..][..self.get(CODE_BYTES) as usize]
    }

    /// The user SGPRs of an argument; none if it has none.
    pub fn place_of(self, argument: Argument) -> std::ops::Range<usize> {
        self.place(ARGUMENT_PLACES + 2 * argument.0)
    }

    /// The user SGPR that points to a descriptor set.
    pub fn place_of_set(self, set: usize) -> std::ops::Range<usize> {
        self.place(SET_PLACES + 2 * set)
    }

    fn place(self, offset: usize) -> std::ops::Range<usize> {
        usize::try_from(self.0[offset] as i8).map_or(0..0, |first| first..first + usize::from(self.0[offset + 1]))
    }
}
