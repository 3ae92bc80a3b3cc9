//! What a game would hand to an emulator: two shaders, their state, and memory with descriptors in it.

use shaderlift::Regions;
use shaderlift::rdna::descriptor::{
    Bounds, BufferDescriptor, DataFormat, ImageDescriptor, ImageType, SamplerDescriptor,
};
use shaderlift::rdna::{Chip, Code, Register, Shader, ShaderStage};
use shaderlift_vulkan::vk;

/// The descriptors: the vertex buffer's, the texture's and the sampler's. User data points here.
pub const TABLE: u64 = 0x1_0000;
const VERTICES: u64 = 0x1_1000;
const TEXTURE: u64 = 0x1_2000;

/// An NGG shader that fetches a position and texture coordinates.
#[rustfmt::skip]
const VERTEX_CODE: &[u32] = &[
    0x9380_ff02, 0x0009_000c, // s_bfe_u32 s0, s2, 0x9000c
    0x9381_ff02, 0x0009_0016, // s_bfe_u32 s1, s2, 0x90016
    0x8f01_8c01,              // s_lshl_b32 s1, s1, 12
    0x887c_0100,              // s_or_b32 m0, s0, s1
    0xbf90_0009,              // s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
    0x9000_8803,              // s_lshr_b32 s0, s3, 8
    0x92fe_8000,              // s_bfm_b64 exec, s0, 0
    0xf800_0941, 0x0000_0000, // exp prim v0, off, off, off done
    0x92fe_8003,              // s_bfm_b64 exec, s3, 0
    0xf408_0104, 0xfa00_0000, // s_load_dwordx4 s[4:7], s[8:9], null
    0xbf8c_c07f,              // s_waitcnt lgkmcnt(0)
    0xe00c_2000, 0x8001_0005, // buffer_load_format_xyzw v[0:3], v5, s[4:7], 0 idxen
    0x7e08_0280,              // v_mov_b32_e32 v4, 0
    0x7e0c_02f2,              // v_mov_b32_e32 v6, 1.0
    0xbf8c_3f70,              // s_waitcnt vmcnt(0)
    0xf800_08cf, 0x0604_0100, // exp pos0 v0, v1, v4, v6 done
    0xf800_0203, 0x0000_0302, // exp param0 v2, v3, off, off
    0xbf81_0000,              // s_endpgm
];

/// A pixel shader that samples a texture.
#[rustfmt::skip]
const PIXEL_CODE: &[u32] = &[
    0xbefc_0302,              // s_mov_b32 m0, s2
    0xbe83_037e,              // s_mov_b32 s3, exec_lo
    0xbefe_097e,              // s_wqm_b32 exec_lo, exec_lo
    0xf40c_0100, 0xfa00_0010, // s_load_dwordx8 s[4:11], s[0:1], 0x10
    0xf408_0300, 0xfa00_0030, // s_load_dwordx4 s[12:15], s[0:1], 0x30
    0xc808_0000,              // v_interp_p1_f32_e32 v2, v0, attr0.x
    0xc809_0001,              // v_interp_p2_f32_e32 v2, v1, attr0.x
    0xc80c_0100,              // v_interp_p1_f32_e32 v3, v0, attr0.y
    0xc80d_0101,              // v_interp_p2_f32_e32 v3, v1, attr0.y
    0xbefe_0303,              // s_mov_b32 exec_lo, s3
    0xbf8c_c07f,              // s_waitcnt lgkmcnt(0)
    0xf080_0f08, 0x0061_0002, // image_sample v[0:3], v[2:3], s[4:11], s[12:15] dmask:0xf dim:SQ_RSRC_IMG_2D
    0xbf8c_3f70,              // s_waitcnt vmcnt(0)
    0xf800_180f, 0x0302_0100, // exp mrt0 v0, v1, v2, v3 done vm
    0xbf81_0000,              // s_endpgm
];

/// The texture's four colours, row by row.
pub const TEXELS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 0, 255]];

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn shaders() -> [Shader; 2] {
    const MODE: u32 = 0xc0 << 12 | 1 << 21 | 1;
    const TWO_USER_WORDS: u32 = 2 << 1;
    let vertex_registers = [
        (Register::SPI_SHADER_PGM_RSRC1_GS, MODE),
        (Register::SPI_SHADER_PGM_RSRC2_GS, TWO_USER_WORDS),
        (Register::VGT_PRIMITIVE_TYPE, 4),
    ];
    let vertex = Shader {
        chip: Chip::Gfx1013,
        stage: ShaderStage::Geometry,
        wave_size: 32,
        code: Code { address: 0x2_0000, bytes: bytes(VERTEX_CODE) },
        next: None,
        scratch_bytes: 0,
        registers: vertex_registers.into_iter().collect(),
    };
    let pixel_registers = [
        (Register::SPI_SHADER_PGM_RSRC1_PS, MODE),
        (Register::SPI_SHADER_PGM_RSRC2_PS, TWO_USER_WORDS),
        (Register::SPI_PS_INPUT_ENA, 2),
        (Register::SPI_SHADER_COL_FORMAT, 9),
        (Register::CB_SHADER_MASK, 15),
    ];
    let (code, registers) =
        (Code { address: 0x2_1000, bytes: bytes(PIXEL_CODE) }, pixel_registers.into_iter().collect());
    let pixel = Shader { stage: ShaderStage::Pixel, code, registers, ..vertex.clone() };
    [vertex, pixel]
}

pub fn memory() -> Regions {
    let format = |format: vk::Format| DataFormat::from_vulkan(format.as_raw() as u32).expect("gfx10 has the format");
    let vertices = BufferDescriptor {
        stride: 16,
        format: format(vk::Format::R32G32B32A32_SFLOAT).number,
        bounds: Bounds::Index,
        ..BufferDescriptor::raw(VERTICES, 3)
    };
    let texture = ImageDescriptor::new(TEXTURE, format(vk::Format::R8G8B8A8_UNORM), ImageType::D2, 2, 2);
    let table = [&vertices.to_words()[..], &texture.to_words(), &SamplerDescriptor::default().to_words()].concat();
    let corners = [[0.0, -0.9, 0.5, 0.0], [-0.9, 0.9, 0.0, 1.0], [0.9, 0.9, 1.0, 1.0]];

    let mut memory = Regions::default();
    memory.write(TABLE, &bytes(&table));
    memory.write(VERTICES, &bytes(corners.map(|corner| corner.map(f32::to_bits)).as_flattened()));
    memory.write(TEXTURE, TEXELS[..2].as_flattened());
    memory.write(TEXTURE + 256, TEXELS[2..].as_flattened());
    memory
}
