//! The hardware registers that say how a shader starts and what becomes of its results.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use shaderlift_target::Hex;

/// A register, by its byte address. Its name is the one in AMD's manuals and Mesa.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(pub u32);

macro_rules! registers {
    ($($name:ident $address:literal,)*) => {
        #[allow(missing_docs)]
        impl Register {
            $(pub const $name: Self = Self($address);)*
        }

        const NAMES: &[(&str, Register)] = &[$((stringify!($name), Register::$name)),*];
    };
}

registers! {
    SPI_SHADER_PGM_RSRC1_PS 0xb028,
    SPI_SHADER_PGM_RSRC2_PS 0xb02c,
    SPI_SHADER_PGM_RSRC1_VS 0xb128,
    SPI_SHADER_PGM_RSRC2_VS 0xb12c,
    SPI_SHADER_PGM_RSRC1_GS 0xb228,
    SPI_SHADER_PGM_RSRC2_GS 0xb22c,
    SPI_SHADER_PGM_RSRC1_HS 0xb428,
    SPI_SHADER_PGM_RSRC2_HS 0xb42c,
    COMPUTE_NUM_THREAD_X 0xb81c,
    COMPUTE_NUM_THREAD_Y 0xb820,
    COMPUTE_NUM_THREAD_Z 0xb824,
    COMPUTE_PGM_RSRC1 0xb848,
    COMPUTE_PGM_RSRC2 0xb84c,
    CB_SHADER_MASK 0x2823c,
    SPI_VS_OUT_CONFIG 0x286c4,
    SPI_PS_INPUT_ENA 0x286cc,
    SPI_PS_INPUT_ADDR 0x286d0,
    SPI_INTERP_CONTROL_0 0x286d4,
    SPI_PS_IN_CONTROL 0x286d8,
    SPI_BARYC_CNTL 0x286e0,
    SPI_SHADER_IDX_FORMAT 0x28708,
    SPI_SHADER_POS_FORMAT 0x2870c,
    SPI_SHADER_Z_FORMAT 0x28710,
    SPI_SHADER_COL_FORMAT 0x28714,
    GE_MAX_OUTPUT_PER_SUBGROUP 0x287fc,
    CB_BLEND0_CONTROL 0x28780,
    DB_SHADER_CONTROL 0x2880c,
    PA_SU_SC_MODE_CNTL 0x28814,
    PA_CL_VS_OUT_CNTL 0x2881c,
    PA_SU_POINT_SIZE 0x28a00,
    VGT_GS_ONCHIP_CNTL 0x28a44,
    PA_SC_MODE_CNTL_0 0x28a48,
    VGT_GS_OUT_PRIM_TYPE 0x28a6c,
    VGT_PRIMITIVEID_EN 0x28a84,
    VGT_ESGS_RING_ITEMSIZE 0x28aac,
    VGT_GS_MAX_VERT_OUT 0x28b38,
    GE_NGG_SUBGRP_CNTL 0x28b4c,
    VGT_SHADER_STAGES_EN 0x28b54,
    VGT_LS_HS_CONFIG 0x28b58,
    VGT_TF_PARAM 0x28b6c,
    VGT_GS_INSTANCE_CNT 0x28b90,
    CB_COLOR0_INFO 0x28c70,
    CB_COLOR1_INFO 0x28cac,
    CB_COLOR2_INFO 0x28ce8,
    CB_COLOR3_INFO 0x28d24,
    CB_COLOR4_INFO 0x28d60,
    CB_COLOR5_INFO 0x28d9c,
    CB_COLOR6_INFO 0x28dd8,
    CB_COLOR7_INFO 0x28e14,
    VGT_PRIMITIVE_TYPE 0x30908,
    VGT_MULTI_PRIM_IB_RESET_EN 0x3092c,
    VGT_TF_MEMORY_BASE 0x30940,
    VGT_TF_MEMORY_BASE_HI 0x30984,
}

/// The number of a pixel shader's attributes.
const ATTRIBUTES: u32 = 32;

impl Register {
    /// `SPI_PS_INPUT_CNTL_0` to `_31`.
    pub const fn spi_ps_input_cntl(attribute: u32) -> Self {
        Self(0x28644 + 4 * attribute)
    }

    /// `CB_COLOR0_INFO` to `CB_COLOR7_INFO`.
    pub const fn cb_color_info(target: u32) -> Self {
        Self(Self::CB_COLOR0_INFO.0 + 0x3c * target)
    }

    /// Every register that translation reads.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(_, register)| register).chain((0..ATTRIBUTES).map(Self::spi_ps_input_cntl))
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let attribute = (0..ATTRIBUTES).find(|&attribute| Self::spi_ps_input_cntl(attribute) == *self);
        match (NAMES.iter().find(|(_, register)| register == self), attribute) {
            (Some((name, _)), _) => f.write_str(name),
            (_, Some(attribute)) => write!(f, "SPI_PS_INPUT_CNTL_{attribute}"),
            _ => write!(f, "{:#x}", self.0),
        }
    }
}

impl Serialize for Register {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Register {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Self::all().find(|register| register.to_string() == name);
        found.ok_or_else(|| de::Error::custom(format!("unknown register `{name}`")))
    }
}

/// The values of registers. One that was never set is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Registers(BTreeMap<Register, Hex<u32>>);

impl Registers {
    /// The value of a register.
    pub fn get(&self, register: Register) -> u32 {
        self.0.get(&register).map_or(0, |value| value.0)
    }

    /// Whether a register has been set.
    pub fn has(&self, register: Register) -> bool {
        self.0.contains_key(&register)
    }

    /// Sets a register. One that translation never reads is dropped, so a host may pass all that it has.
    pub fn set(&mut self, register: Register, value: u32) {
        if Register::all().any(|known| known == register) {
            self.0.insert(register, Hex(value));
        }
    }
}

impl FromIterator<(Register, u32)> for Registers {
    fn from_iter<I: IntoIterator<Item = (Register, u32)>>(values: I) -> Self {
        let mut registers = Self::default();
        values.into_iter().for_each(|(register, value)| registers.set(register, value));
        registers
    }
}
