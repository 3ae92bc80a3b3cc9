//! A shader as a game hands it to the hardware: code, and the registers that say how it starts.

mod agc;
mod drawing;
mod registers;
mod topology;

use serde::{Deserialize, Serialize};
use shaderlift_target::hex;

pub use agc::{AgcFile, Part};
pub use drawing::{Batch, Drawing, Mesh, Patches};
pub use registers::{Register, Registers};
pub use topology::Topology;

use crate::instruction::{bit, field};
use crate::layout::{MAX_IMAGE_BYTES, MAX_PRIVATE_BYTES, MAX_SHARED_BYTES};
use crate::{Chip, ShaderError};

/// A hardware stage. Some run two of an API's stages, one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ShaderStage {
    /// A compute shader.
    Compute,
    /// A pixel shader.
    Pixel,
    /// The legacy vertex stage, which runs a vertex or tessellation evaluation shader.
    Vertex,
    /// The NGG stage: a vertex or tessellation evaluation shader, and perhaps a geometry shader after it.
    Geometry,
    /// A vertex shader, and a tessellation control shader after it.
    Hull,
}

impl ShaderStage {
    /// Its name in a state file.
    pub const fn name(self) -> &'static str {
        ["compute", "pixel", "vertex", "geometry", "hull"][self as usize]
    }
}

/// Machine code, with any tables that follow it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    /// The guest address of the first instruction.
    #[serde(with = "hex::number", default)]
    pub address: u64,
    /// The bytes from there on.
    #[serde(with = "hex::bytes", default)]
    pub bytes: Vec<u8>,
}

/// Everything that translation needs to know of a shader before any draw.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Shader {
    /// The instruction set.
    pub chip: Chip,
    /// The stage that runs it.
    pub stage: ShaderStage,
    /// The number of lanes in a wave: 32 or 64.
    #[serde(with = "hex::number")]
    pub wave_size: u32,
    /// The code at which a wave starts.
    #[serde(default)]
    pub code: Code,
    /// The fetch shader or back half, which `code` reaches by an address in user data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Code>,
    /// The scratch memory of each lane, in bytes.
    #[serde(with = "hex::number", default)]
    pub scratch_bytes: u32,
    /// The state that the stage runs in.
    #[serde(default)]
    pub registers: Registers,
}

impl Shader {
    /// Where the user data of a merged stage holds its `SPI_SHADER_USER_DATA_ADDR_LO` and `_HI`, for s0 and s1.
    pub const TABLE_ADDRESS_WORD: u32 = 32;

    /// The stage's `RSRC1` and `RSRC2`.
    pub fn resources(&self) -> [u32; 2] {
        self.resource_registers().map(|register| self.registers.get(register))
    }

    fn resource_registers(&self) -> [Register; 2] {
        let first = match self.stage {
            ShaderStage::Compute => Register::COMPUTE_PGM_RSRC1,
            ShaderStage::Pixel => Register::SPI_SHADER_PGM_RSRC1_PS,
            ShaderStage::Vertex => Register::SPI_SHADER_PGM_RSRC1_VS,
            ShaderStage::Geometry => Register::SPI_SHADER_PGM_RSRC1_GS,
            ShaderStage::Hull => Register::SPI_SHADER_PGM_RSRC1_HS,
        };
        [first, Register(first.0 + 4)]
    }

    /// The number of words of user data that a wave starts with.
    pub fn user_words(&self) -> u32 {
        let resources = self.resources()[1];
        let top_bit = self.stage != ShaderStage::Compute && bit(resources, 27);
        field(resources, 1, 5) | u32::from(top_bit) << 5
    }

    /// The number of lanes along each axis of a compute shader's group.
    pub fn group_size(&self) -> [u32; 3] {
        [0, 4, 8].map(|axis| self.registers.get(Register(Register::COMPUTE_NUM_THREAD_X.0 + axis)) & 0xffff)
    }

    pub(crate) fn check(&self) -> Result<(), ShaderError> {
        let sizes = [
            ("code", self.code.bytes.len() + self.next.as_ref().map_or(0, |next| next.bytes.len()), MAX_IMAGE_BYTES),
            ("scratch memory for each lane", self.scratch_bytes as usize, MAX_PRIVATE_BYTES),
            ("local data share", self.shared_bytes() as usize, MAX_SHARED_BYTES),
        ];
        let lanes = self.group_size().into_iter().fold(1, u32::saturating_mul);
        if ![32, 64].contains(&self.wave_size) {
            Err(ShaderError::WaveSize(self.wave_size))
        } else if self.code.bytes.len() < 4 {
            Err(ShaderError::NoCode)
        } else if self.stage == ShaderStage::Compute && self.group_size() != [0; 3] && !(1..=1024).contains(&lanes) {
            Err(ShaderError::GroupSize(self.group_size()))
        } else {
            let excess = sizes.into_iter().find(|&(_, bytes, limit)| bytes > limit as usize);
            excess
                .map_or(Ok(()), |(what, bytes, limit)| Err(ShaderError::TooLarge { what, bytes: bytes as u64, limit }))
        }
    }

    /// The size of a group's local data share, in bytes.
    pub fn shared_bytes(&self) -> u32 {
        let resources = self.resources()[1];
        512 * match self.stage {
            ShaderStage::Compute => field(resources, 15, 9),
            ShaderStage::Geometry => field(resources, 19, 8),
            ShaderStage::Hull => field(resources, 18, 9),
            ShaderStage::Pixel | ShaderStage::Vertex => 0,
        }
    }
}
