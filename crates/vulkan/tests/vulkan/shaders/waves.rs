//! Graphics shaders that use their wave, on a host whose subgroups are narrower and partly filled.

use shaderlift::Draw;
use shaderlift_vulkan::vk;

use super::*;

const SIDE: u32 = 8;
const MODE: u32 = 0xc0 << 12 | 15;

/// The triangle of the pixels whose x + y is below 7. It passes on `v10`.
const TRIANGLE: &str = "v_cmp_eq_u32 vcc, 1, v0; v_cndmask_b32 v4, -1.0, 0x3f600000, vcc
    v_cmp_eq_u32 vcc, 2, v0; v_cndmask_b32 v5, -1.0, 0x3f600000, vcc; v_mov_b32 v6, 0; v_mov_b32 v7, 1.0
    exp pos0 v4, v5, v6, v7 done; exp param0 v10, v10, v10, v10; s_endpgm";

/// Adds up `v10` over the active lanes as compilers do, with all lanes on, and gives every lane the sum.
const SUM: &str = "s_or_saveexec_b64 s[10:11], -1; v_cndmask_b32 v11, 0, v10, s[10:11]
    v_add_nc_u32 v11, v11, v11 row_shr:1 bound_ctrl:0; v_add_nc_u32 v11, v11, v11 row_shr:2 bound_ctrl:0
    v_add_nc_u32 v11, v11, v11 row_shr:4 bound_ctrl:0; v_add_nc_u32 v11, v11, v11 row_shr:8 bound_ctrl:0
    v_permlanex16_b32 v12, v11, -1, -1; v_add_nc_u32 v11, v11, v12
    v_readlane_b32 s12, v11, 31; v_readlane_b32 s13, v11, 63; s_mov_b64 exec, s[10:11]
    s_add_u32 s12, s12, s13; v_mov_b32 v10, s12";

/// What each pixel gets of `v[10:13]`, or zeros. The pixel shader starts with its x in `v0` and y in `v1`.
fn pixels(vertex: &str, pixel: &str) -> Vec<[u32; 4]> {
    const FLAT: u32 = 1 << 10;
    let vertex =
        shader(ShaderStage::Vertex, &format!("{vertex}; {TRIANGLE}"), &[(Register::SPI_SHADER_PGM_RSRC1_VS, MODE)]);
    let registers = [
        (Register::SPI_SHADER_PGM_RSRC1_PS, MODE),
        (Register::SPI_PS_INPUT_ENA, 0x302),
        (Register::spi_ps_input_cntl(0), FLAT),
        (Register::SPI_SHADER_COL_FORMAT, 9),
        (Register::CB_SHADER_MASK, 15),
    ];
    let floats: String = (10..14).map(|register| format!("v_cvt_f32_u32 v{register}, v{register};")).collect();
    let source = format!(
        "s_mov_b64 s[20:21], exec; s_wqm_b64 exec, exec; v_cvt_u32_f32 v0, v2; v_cvt_u32_f32 v1, v3; s_mov_b64 exec, s[20:21]
        {pixel}; {floats} exp mrt0 v10, v11, v12, v13 done vm; s_endpgm"
    );
    let shaders = [vertex, shader(ShaderStage::Pixel, &source, &registers)];
    let colour_formats = vec![vk::Format::R32G32B32A32_SFLOAT.as_raw() as u32];
    let draw = Draw { vertices: 3, instances: 1, indices: None, size: [SIDE; 2], colour_formats, depth: false };
    let shaders = shaders.map(|shader| CapturedShader { shader, user_data: Vec::new() }).to_vec();
    let capture = Capture { shaders, memory: Regions::default(), work: Some(Work::Draw(draw)) };
    let texels = replay(&capture, &host(), Form::Specialised).colours.remove(0).texels;
    let numbers: Vec<_> = texels.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float) as u32).collect();
    numbers.as_chunks().0.to_vec()
}

fn is_covered(x: u32, y: u32) -> bool {
    x + y < SIDE - 1
}

#[track_caller]
fn expect_pixels(vertex: &str, pixel: &str, expected: impl Fn(u32, u32) -> [u32; 4]) {
    for (found, position) in pixels(vertex, pixel).into_iter().zip(0..) {
        let (x, y) = (position % SIDE, position / SIDE);
        assert_eq!(found, if is_covered(x, y) { expected(x, y) } else { [0; 4] }, "at {x}, {y}");
    }
}

/// The real pixels of a quad, in the order of their lanes. Here they are all that a wave holds.
fn wave(x: u32, y: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..4).map(move |lane| (x & !1 | lane & 1, y & !1 | lane >> 1)).filter(|&(x, y)| is_covered(x, y))
}

#[test]
fn a_whole_wave_sum_counts_just_the_real_pixels() {
    let source = format!(
        "v_add_nc_u32 v10, 1, v0; {SUM}; s_bcnt1_i32_b64 s12, exec; v_mov_b32 v11, s12
        v_mbcnt_lo_u32_b32 v12, exec_lo, 0; v_mbcnt_hi_u32_b32 v12, exec_hi, v12; v_readfirstlane_b32 s12, v1; v_mov_b32 v13, s12"
    );
    expect_pixels("s_nop 0", &source, |x, y| {
        let below = wave(x, y).position(|pixel| pixel == (x, y)).unwrap();
        [wave(x, y).map(|(x, _)| x + 1).sum(), wave(x, y).count() as u32, below as u32, y & !1]
    });
}

#[test]
fn a_waterfall_gives_each_pixel_its_own_value() {
    let source = "v_lshl_add_u32 v4, v1, 3, v0
        next: v_readfirstlane_b32 s12, v4; v_cmp_eq_u32 vcc, s12, v4; s_and_saveexec_b64 s[14:15], vcc
        s_mul_i32 s12, s12, 3; v_mov_b32 v10, s12; s_xor_b64 exec, exec, s[14:15]; s_cbranch_execnz next
        s_mov_b64 exec, s[20:21]; v_mov_b32 v13, 1";
    expect_pixels("s_nop 0", source, |x, y| [3 * (8 * y + x), 0, 0, 1]);
}

#[test]
fn helpers_give_derivatives_inside_a_branch_that_only_some_pixels_want() {
    let source = "v_and_b32 v5, 1, v0; v_cmpx_eq_u32 0, v5; s_cbranch_execz skip
        s_mov_b64 s[12:13], exec; s_wqm_b64 exec, exec; v_mul_u32_u24 v4, v0, v0; v_mul_u32_u24 v6, 5, v1
        v_mov_b32 v7, v4 quad_perm:[1,1,3,3]; ds_swizzle_b32 v8, v6 offset:swizzle(QUAD_PERM,2,3,2,3)
        s_mov_b64 exec, s[12:13]; v_sub_nc_u32 v10, v7, v4; v_mov_b32 v11, v8
        skip: s_mov_b64 exec, s[20:21]; v_mov_b32 v13, 1";
    expect_pixels("s_nop 0", source, |x, y| if x % 2 == 0 { [2 * x + 1, 5 * (y | 1), 0, 1] } else { [0, 0, 0, 1] });
}

#[test]
fn a_vertex_is_a_wave_of_one_lane() {
    let vertex = format!("v_add_nc_u32 v10, 7, v0; {SUM}; s_bcnt1_i32_b64 s12, exec; v_lshl_add_u32 v10, s12, 8, v10");
    expect_pixels(&vertex, "v_interp_mov_f32 v10, p0, attr0.x", |_, _| [0x107, 0, 0, 0]);
}

#[test]
fn a_loop_over_descriptors_samples_once_for_each_pixel() {
    let reads = |source: &str| {
        let registers =
            [(Register::SPI_PS_INPUT_ENA, 2), (Register::SPI_SHADER_COL_FORMAT, 9), (Register::CB_SHADER_MASK, 15)];
        let shader =
            shader(ShaderStage::Pixel, &format!("{source}; exp mrt0 v4, v5, v6, v7 done vm; s_endpgm"), &registers);
        let mut translator = Translator::default();
        let module = translator.ir(Entry::Shader(&shader), &Options::default(), Phase::Lowered).unwrap().module;
        module.insts().iter().filter(|inst| inst.op == shaderlift_ir::Op::ImageRead).count()
    };
    let sample = "s_load_dwordx8 s[8:15], s[6:7], s3; s_load_dwordx4 s[16:19], s[6:7], s3 offset:32
        image_sample_lz v[4:7], v[2:3], s[8:15], s[16:19] dmask:0xf dim:SQ_RSRC_IMG_2D";
    let varyings =
        "v_interp_mov_f32 v1, p0, attr0.x; v_interp_mov_f32 v2, p0, attr0.y; v_interp_mov_f32 v3, p0, attr0.z";
    let looped = format!(
        "{varyings}; s_mov_b64 s[20:21], exec
        again: v_readfirstlane_b32 s3, v1; s_mov_b64 s[4:5], exec; v_cmpx_eq_u32 s3, v1; {sample}
        s_andn2_b64 exec, s[4:5], exec; s_cbranch_scc1 again; s_mov_b64 exec, s[20:21]"
    );
    let once = reads(&format!("{varyings}; {sample}"));
    assert!(once > 0);
    assert_eq!(reads(&looped), once);
}
