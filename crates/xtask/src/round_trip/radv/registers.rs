//! The registers that RADV sets for a pipeline.

use shaderlift::rdna::{Register, Registers, ShaderStage};
use shaderlift_vulkan::scene::{Draw, Vertices};
use shaderlift_vulkan::vk::{Format, PrimitiveTopology as Topology};

use super::binary::*;
use super::memory::FACTOR_RING;
use crate::round_trip::case::Stage;

/// Mesa's numbers of the values that pass between stages.
const SLOT_DISTANCES: usize = 17;
const SLOT_PRIMITIVE_ID: usize = 21;
const SLOT_LAYER: usize = 22;
const SLOT_VIEWPORT: usize = 23;
const SLOT_LOCATIONS: usize = 32;

/// The shaders of a draw, with its state.
pub struct Graphics<'a> {
    pub binaries: &'a [Binary<'a>],
    pub draw: &'a Draw,
    pub vertices: &'a Vertices,
}

/// Joins fields, each given with the position of its lowest bit.
fn join<const N: usize>(fields: [(u32, u32); N]) -> u32 {
    fields.into_iter().fold(0, |word, (value, low)| word | value << low)
}

impl Binary<'_> {
    pub fn stage(self) -> Stage {
        Stage::ALL[self.get(STAGE) as usize]
    }

    pub fn hardware_stage(self) -> ShaderStage {
        match self.stage() {
            Stage::Compute => ShaderStage::Compute,
            Stage::Pixel => ShaderStage::Pixel,
            Stage::Control => ShaderStage::Hull,
            _ if self.has(IS_NGG) => ShaderStage::Geometry,
            _ => ShaderStage::Vertex,
        }
    }

    /// The registers of its own stage.
    pub fn registers(self) -> Vec<(Register, u32)> {
        let (first, lds) = match self.hardware_stage() {
            ShaderStage::Compute => (Register::COMPUTE_PGM_RSRC1, 0),
            ShaderStage::Pixel => (Register::SPI_SHADER_PGM_RSRC1_PS, 0),
            ShaderStage::Vertex => (Register::SPI_SHADER_PGM_RSRC1_VS, 0),
            ShaderStage::Geometry => (Register::SPI_SHADER_PGM_RSRC1_GS, 0),
            ShaderStage::Hull => (Register::SPI_SHADER_PGM_RSRC1_HS, self.get(HS_LDS_BLOCKS) << 18),
        };
        let mut registers = vec![(first, self.get(RSRC1)), (Register(first.0 + 4), self.get(RSRC2) | lds)];
        if self.stage() == Stage::Compute {
            let sizes =
                [Register::COMPUTE_NUM_THREAD_X, Register::COMPUTE_NUM_THREAD_Y, Register::COMPUTE_NUM_THREAD_Z];
            registers.extend((0..3).map(|axis| (sizes[axis], self.get(GROUP_SIZE.nth(axis)))));
        }
        registers
    }
}

impl Graphics<'_> {
    fn binary(&self, stage: Stage) -> Option<Binary<'_>> {
        self.binaries.iter().copied().find(|binary| binary.stage() == stage)
    }

    /// The last stage before the rasteriser, and the pixel shader.
    fn ends(&self) -> (Binary<'_>, Binary<'_>) {
        (self.binaries[self.binaries.len() - 2], self.binaries[self.binaries.len() - 1])
    }

    /// All that a shader of the draw is given.
    pub fn registers(&self, binary: Binary) -> Registers {
        let shared = match binary.stage() {
            Stage::Pixel => [self.inputs(), self.exports()].concat(),
            _ => [self.stages(), self.outputs(), self.groups(), self.tessellation()].concat(),
        };
        binary.registers().into_iter().chain(shared).collect()
    }

    fn stages(&self) -> Vec<(Register, u32)> {
        let (last, _) = self.ends();
        let (control, geometry) = (self.binary(Stage::Control), self.binary(Stage::Geometry));
        let (tessellates, ngg) = (u32::from(control.is_some()), last.get(IS_NGG));
        let narrow = |binary: Binary| u32::from(binary.get(WAVE_SIZE) == 32);
        let stages = join([
            (tessellates, 0),
            (tessellates, 2),
            (ngg * (2 - tessellates), 3),
            (geometry.is_some().into(), 5),
            ((1 - ngg) * tessellates, 6),
            (tessellates, 8),
            (ngg, 13),
            (2, 15),
            (control.map_or(0, narrow), 21),
            (ngg * narrow(last), 22),
            (narrow(last), 23),
            (last.get(IS_PASSTHROUGH), 25),
        ]);
        let (input, corners) = match self.vertices.topology {
            Topology::POINT_LIST => (1, 1),
            Topology::LINE_LIST => (2, 2),
            Topology::PATCH_LIST => (9, self.tessellator().2.min(2) + 1),
            Topology::LINE_LIST_WITH_ADJACENCY => (10, 2),
            Topology::TRIANGLE_LIST_WITH_ADJACENCY => (12, 3),
            _ => (4, 3),
        };
        // Mesa numbers points 0, line strips 3 and triangle strips 5.
        let output = geometry.map_or(corners - 1, |geometry| geometry.get(GS_PRIMITIVE) / 2);
        let exports_id = last.get(EXPORTS_PRIMITIVE_ID);
        vec![
            (Register::VGT_SHADER_STAGES_EN, stages),
            (Register::VGT_PRIMITIVE_TYPE, input),
            (Register::VGT_GS_OUT_PRIM_TYPE, output),
            (
                Register::VGT_PRIMITIVEID_EN,
                join([(exports_id | last.get(USES_PRIMITIVE_ID), 0), (ngg * exports_id, 2)]),
            ),
        ]
    }

    fn outputs(&self) -> Vec<(Register, u32)> {
        let (last, _) = self.ends();
        let distances = last.get(CLIP_MASK) | last.get(CULL_MASK);
        let writes_others = [WRITES_POINT_SIZE, WRITES_LAYER, WRITES_VIEWPORT, WRITES_SHADING_RATE]
            .iter()
            .any(|&field| last.has(field));
        let control = join([
            (last.get(CLIP_MASK), 0),
            (distances, 8),
            (last.get(WRITES_POINT_SIZE), 16),
            (last.get(WRITES_LAYER), 18),
            (last.get(WRITES_VIEWPORT), 19),
            (writes_others.into(), 21),
            ((distances & 0xf != 0).into(), 22),
            ((distances >> 4 != 0).into(), 23),
            (writes_others.into(), 24),
            (last.get(WRITES_SHADING_RATE), 28),
        ]);
        let parameters = last.get(PARAMETERS);
        vec![
            (Register::PA_CL_VS_OUT_CNTL, control),
            (Register::SPI_VS_OUT_CONFIG, join([(parameters.saturating_sub(1), 1), ((parameters == 0).into(), 7)])),
            (Register::SPI_SHADER_POS_FORMAT, 0x4444 >> (16 - 4 * last.get(POSITIONS).clamp(1, 4))),
            // One pixel, as half a size in sixteenths.
            (Register::PA_SU_POINT_SIZE, 0x0008_0008),
        ]
    }

    /// How NGG fills its groups.
    fn groups(&self) -> Vec<(Register, u32)> {
        let (last, _) = self.ends();
        if !last.has(IS_NGG) {
            return Vec::new();
        }
        let (primitives, instances) = (last.get(GROUP_PRIMITIVES), last.get(GS_INVOCATIONS).max(1));
        vec![
            (Register::SPI_SHADER_IDX_FORMAT, 1),
            (
                Register::VGT_GS_ONCHIP_CNTL,
                join([(last.get(GROUP_VERTICES), 0), (primitives, 11), (primitives * instances, 22)]),
            ),
            (
                Register::VGT_GS_INSTANCE_CNT,
                join([((instances > 1).into(), 0), (instances, 2), (last.get(ONE_INSTANCE_PER_GROUP), 31)]),
            ),
            (Register::VGT_GS_MAX_VERT_OUT, last.get(GS_VERTICES)),
            (Register::VGT_ESGS_RING_ITEMSIZE, last.get(ES_ITEM_WORDS)),
            (Register::GE_MAX_OUTPUT_PER_SUBGROUP, last.get(GROUP_OUTPUTS)),
            (Register::GE_NGG_SUBGRP_CNTL, last.get(AMPLIFICATION)),
        ]
    }

    /// The domain, the spacing and the output of `VGT_TF_PARAM`.
    fn tessellator(&self) -> (u32, u32, u32) {
        let (last, _) = self.ends();
        // Mesa counts triangles, quads and isolines from 1, and likewise equal, odd and even spacing.
        let domain = last.get(DOMAIN) % 3;
        let spacing = if last.get(SPACING) > 1 { last.get(SPACING) } else { 0 };
        let output = match domain {
            _ if last.has(POINT_MODE) => 0,
            0 => 1,
            _ => 2 + last.get(COUNTERCLOCKWISE),
        };
        (domain, spacing, output)
    }

    fn tessellation(&self) -> Vec<(Register, u32)> {
        let Some(control) = self.binary(Stage::Control) else { return Vec::new() };
        let (domain, spacing, output) = self.tessellator();
        vec![
            (Register::VGT_TF_PARAM, join([(domain, 0), (spacing, 2), (output, 5)])),
            (
                Register::VGT_LS_HS_CONFIG,
                join([(control.get(PATCHES), 0), (self.vertices.patch_points, 8), (control.get(CONTROL_POINTS), 14)]),
            ),
            (Register::VGT_TF_MEMORY_BASE, (FACTOR_RING >> 8) as u32),
            (Register::VGT_TF_MEMORY_BASE_HI, u32::from((FACTOR_RING >> 40) as u8)),
        ]
    }

    /// Where each of the pixel shader's attributes comes from.
    fn inputs(&self) -> Vec<(Register, u32)> {
        const DEFAULT: u32 = 0x20;
        const FLAT: u32 = 1 << 10;
        const POINT_COORD: u32 = 1 << 17;
        const HALF: u32 = 1 << 19 | 1 << 24;
        let (last, pixel) = self.ends();
        // Numbers from 64 stand for the four default values, and 255 for none.
        let control = |slot, flags| match last.get(PARAMETER_OF_SLOT.nth(slot)) {
            parameter @ ..32 => Some(parameter | flags),
            default @ 64..68 => Some(DEFAULT | (default - 64) << 8),
            _ => None,
        };
        let mut controls = Vec::new();
        controls.extend(control(SLOT_PRIMITIVE_ID, FLAT).filter(|_| pixel.has(READS_PRIMITIVE_ID)));
        for (slot, field) in [(SLOT_LAYER, READS_LAYER), (SLOT_VIEWPORT, READS_VIEWPORT)] {
            controls.extend(pixel.has(field).then(|| control(slot, FLAT).unwrap_or(DEFAULT)));
        }
        controls.extend(pixel.has(READS_POINT_COORD).then_some(DEFAULT | POINT_COORD));
        let vectors = pixel.get(DISTANCES_READ).div_ceil(4) as usize;
        controls.extend((0..vectors).filter_map(|vector| control(SLOT_DISTANCES + vector, 0)));
        for location in (0..32).filter(|location| pixel.get(INPUT_MASK) >> location & 1 != 0) {
            let flags = [(FLAT_MASK, FLAT), (EXPLICIT_MASK, FLAT | DEFAULT), (HALF_MASK, HALF)];
            let set =
                flags.into_iter().filter(|&(mask, _)| pixel.get(mask).unbounded_shr(controls.len() as u32) & 1 != 0);
            let flags = set.fold(0, |all, (_, flags)| all | flags);
            controls.push(control(SLOT_LOCATIONS + location, flags).unwrap_or(DEFAULT));
        }

        let mut registers: Vec<_> = (0..).map(Register::spi_ps_input_cntl).zip(controls).collect();
        registers.extend([
            (Register::SPI_PS_INPUT_ENA, pixel.get(PS_INPUT_ENA)),
            (Register::SPI_PS_INPUT_ADDR, pixel.get(PS_INPUT_ADDR)),
            (
                Register::SPI_PS_IN_CONTROL,
                join([(pixel.get(INTERPOLANTS), 0), ((pixel.get(WAVE_SIZE) == 32).into(), 15)]),
            ),
            // The front face is all ones.
            (Register::SPI_BARYC_CNTL, 1 << 24),
            // Flat shading and point sprites are on, and a sprite's coordinates are s, t, 0 and 1 from the top.
            (Register::SPI_INTERP_CONTROL_0, join([(1, 0), (1, 1), (2, 2), (3, 5), (0, 8), (1, 11)])),
        ]);
        registers
    }

    /// What becomes of the pixel shader's results.
    fn exports(&self) -> Vec<(Register, u32)> {
        const R32: u32 = 1;
        const GR32: u32 = 2;
        const FP16: u32 = 4;
        const UINT16: u32 = 7;
        const ABGR32: u32 = 9;
        let (_, pixel) = self.ends();
        let (mut registers, mut formats, mut mask) = (Vec::new(), Vec::new(), 0);
        for (location, view) in (0..).zip(&self.draw.colors) {
            let Some(view) = view.as_ref().filter(|_| pixel.get(COLORS_WRITTEN) >> (4 * location) & 0xf != 0) else {
                continue;
            };
            // The format of the export, and then the target's layout and kind of number.
            let (export, layout, number) = match view.format {
                Format::R8G8B8A8_UNORM => (FP16, 10, 0),
                Format::R32G32B32A32_UINT => (ABGR32, 14, 4),
                Format::R32G32B32A32_SINT => (ABGR32, 14, 5),
                _ => (ABGR32, 14, 7),
            };
            formats.push(export);
            mask |= 0xf << (4 * location);
            registers.push((Register::cb_color_info(location), join([(layout, 2), (number, 8)])));
        }
        let depth = match [WRITES_DEPTH, WRITES_STENCIL, WRITES_SAMPLE_MASK].map(|field| pixel.has(field)) {
            [true, _, true] => ABGR32,
            [true, true, _] => GR32,
            [true, ..] => R32,
            [_, false, false] => 0,
            _ => UINT16,
        };
        // The hardware ignores a discard in a shader that has nothing to export.
        if formats.is_empty() && depth == 0 && pixel.has(DISCARDS) {
            formats.push(R32);
        }
        let control = join([
            (pixel.get(WRITES_DEPTH), 0),
            (pixel.get(WRITES_STENCIL), 1),
            ((pixel.has(EARLY_TESTS) || !pixel.has(WRITES_MEMORY)).into(), 4),
            (pixel.get(DISCARDS), 6),
            (pixel.get(WRITES_SAMPLE_MASK), 8),
            (3 * pixel.get(WRITES_MEMORY), 9),
            (pixel.get(EARLY_TESTS), 12),
        ]);
        registers.extend([
            (Register::SPI_SHADER_COL_FORMAT, formats.iter().rev().fold(0, |word, format| word << 4 | format)),
            (Register::SPI_SHADER_Z_FORMAT, depth),
            (Register::CB_SHADER_MASK, mask),
            (Register::DB_SHADER_CONTROL, control),
        ]);
        registers
    }
}
