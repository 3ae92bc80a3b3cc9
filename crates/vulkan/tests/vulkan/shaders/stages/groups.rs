//! Geometry and tessellation. `cargo xtask round-trip` has whole shaders of both from a real compiler.

use shaderlift::Indices;
use shaderlift::rdna::{Drawing, Patches};

use super::super::{bytes, words_at};
use super::*;

const RESULTS: u64 = DATA + 0x1_0000;
const FACTORS: u64 = DATA + 0x2_0000;
const CONTROL_POINTS: u64 = DATA + 0x4_0000;
/// Sets `v9` to the lane's number in its group, in a merged stage.
const LANE: &str = "v_mbcnt_lo_u32_b32 v9, -1, 0; v_mbcnt_hi_u32_b32 v9, -1, v9; s_bfe_u32 s6, s3, 0x40018
    v_lshl_add_u32 v9, s6, 6, v9";

/// Turns on the lanes that s3 gives to the first half (0) or the second (1).
fn enter_half(half: u32) -> String {
    format!(
        "s_mov_b64 exec, -1; s_bfe_u32 s6, s3, {:#x}; v_and_b32 v10, 63, v9; v_cmpx_gt_u32 s6, v10",
        0x8_0000 + 8 * half
    )
}

fn ngg(source: &str, state: State) -> Shader {
    let usual = [
        (Register::SPI_SHADER_PGM_RSRC1_GS, MODE),
        (Register::SPI_SHADER_PGM_RSRC2_GS, 2 << 1 | 4 << 19),
        (Register::VGT_SHADER_STAGES_EN, 1 << 13 | 1 << 5 | 2 << 3),
        (Register::VGT_ESGS_RING_ITEMSIZE, 1),
        (Register::VGT_GS_ONCHIP_CNTL, 12 | 2 << 11),
    ];
    shader(ShaderStage::Geometry, &format!("{LANE}; {source}; s_endpgm"), &[&usual, state].concat())
}

/// The vertices that a geometry shader is given for each primitive of each of two instances, which must agree.
fn assembled(topology: u32, corners: usize, indices: &[u16], state: State) -> Vec<Vec<u32>> {
    let mut source = format!(
        "{}; v_lshlrev_b32 v10, 2, v9; v_lshl_or_b32 v5, v8, 16, v5; ds_write_b32 v10, v5; s_waitcnt lgkmcnt(0)
        s_barrier; {}",
        enter_half(0),
        enter_half(1)
    );
    for corner in 0..corners {
        source += &format!(
            "; v_bfe_u32 v10, v{}, {}, 16; v_lshlrev_b32 v10, 2, v10; ds_read_b32 v11, v10; s_waitcnt lgkmcnt(0)
            v_lshrrev_b32 v12, 16, v11; v_lshl_add_u32 v12, v12, 4, v2; v_lshlrev_b32 v12, 5, v12
            v_and_b32 v11, 0xffff, v11; global_store_dword v12, v11, s[8:9] offset:{}",
            [0, 1, 4][corner / 2],
            16 * (corner % 2),
            4 * corner
        );
    }
    let geometry = ngg(&source, &[&[(Register::VGT_PRIMITIVE_TYPE, topology)], state].concat());
    let mut capture = draw(&[geometry, pixel_shader("", &[])], &[]);
    capture.shaders[0].user_data = halves(RESULTS).to_vec();
    capture.memory.write(RESULTS, &[0xff; 1024]);
    capture.memory.write(DATA, &indices.iter().flat_map(|index| index.to_le_bytes()).collect::<Vec<_>>());
    let draw = work(&mut capture);
    (draw.vertices, draw.instances, draw.indices) =
        (indices.len() as u32, 2, Some(Indices { address: DATA, bytes: 2 }));

    let words = words_at(&render(&capture).memory, RESULTS, 256);
    assert_eq!(words[..128], words[128..]);
    words[..128].chunks(8).map(|row| row[..corners].to_vec()).take_while(|row| row[0] != u32::MAX).collect()
}

#[test]
fn each_topology_gives_the_vertices_that_vulkan_lists() {
    let last_provokes = [(Register::PA_SU_SC_MODE_CNTL, 1 << 19)];
    let cases: [(u32, u16, State, &[&[u32]]); 11] = [
        (1, 3, &[], &[&[0], &[1], &[2]]),
        (2, 7, &[], &[&[0, 1], &[2, 3], &[4, 5]]),
        (3, 4, &[], &[&[0, 1], &[1, 2], &[2, 3]]),
        (5, 5, &[], &[&[1, 2, 0], &[2, 3, 0], &[3, 4, 0]]),
        (6, 5, &[], &[&[0, 1, 2], &[1, 3, 2], &[2, 3, 4]]),
        (6, 5, &last_provokes, &[&[0, 1, 2], &[2, 1, 3], &[2, 3, 4]]),
        (10, 9, &[], &[&[0, 1, 2, 3], &[4, 5, 6, 7]]),
        (11, 5, &[], &[&[0, 1, 2, 3], &[1, 2, 3, 4]]),
        (12, 12, &[], &[&[0, 1, 2, 3, 4, 5], &[6, 7, 8, 9, 10, 11]]),
        (13, 7, &[], &[&[0, 1, 2, 5, 4, 3]]),
        (13, 12, &[], &[&[0, 1, 2, 6, 4, 3], &[2, 5, 6, 8, 4, 0], &[4, 2, 6, 10, 8, 7], &[6, 9, 10, 11, 8, 4]]),
    ];
    for (topology, count, state, positions) in cases {
        let indices: Vec<_> = (0..count).map(|position| 1000 - 7 * position).collect();
        let expected: Vec<Vec<u32>> =
            positions.iter().map(|row| row.iter().map(|&at| indices[at as usize].into()).collect()).collect();
        assert_eq!(assembled(topology, positions[0].len(), &indices, state), expected, "topology {topology}");
    }
}

#[test]
fn a_strip_that_restarts_is_refused_by_name() {
    let state = [(Register::VGT_PRIMITIVE_TYPE, 6), (Register::VGT_MULTI_PRIM_IB_RESET_EN, 1)];
    assert!(refusal(&ngg("", &state)).starts_with("VGT_MULTI_PRIM_IB_RESET_EN is set"));
}

/// Asks for as many vertices and primitives as the group has.
const ALLOCATE: &str =
    "s_bfe_u32 s6, s2, 0x90016; s_lshl_b32 s6, s6, 12; s_bfe_u32 s7, s2, 0x9000c; s_or_b32 m0, s6, s7
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)";

/// The part of a shader without a geometry shader that exports its primitive, as null if `v11` has its top bit set.
fn export_primitive() -> String {
    let indices = "v_and_b32 v12, 0xffff, v0; v_lshrrev_b32 v13, 16, v0; v_lshl_or_b32 v12, v13, 10, v12
    v_lshl_or_b32 v12, v1, 20, v12";
    format!(
        "{ALLOCATE}; {}; {indices}; v_or_b32 v12, v11, v12; exp prim v12, off, off, off done; {}",
        enter_half(1),
        enter_half(0)
    )
}

#[test]
fn a_null_primitive_is_not_drawn() {
    let source = format!(
        "v_lshlrev_b32 v11, 31, v2; {}; v_mov_b32 v0, v5; s_mov_b64 s[0:1], s[8:9]; {FETCH}; {EXPORT}",
        export_primitive()
    );
    let culling = ngg(&source, &[(Register::VGT_SHADER_STAGES_EN, 1 << 13)]);
    let vertices = [varied(), triangle([[[9.0; 4]; 2]; 3])].concat();
    expect_colors(&draw(&[culling, plain_pixels()], &vertices), |centre| {
        [0, 1, 2, 3].map(|slot| blend(perspective_shares(centre), slot))
    });
}

#[test]
fn shared_memory_that_small_groups_leave_unused_is_left_out() {
    let store = |address: u32| {
        let source = format!(
            "v_mov_b32 v10, {address}; ds_write_b32 v10, v10; s_barrier; ds_read_b32 v11, v10; s_waitcnt lgkmcnt(0)
            v_mov_b32 v10, 0; global_store_dword v10, v11, s[8:9]"
        );
        let state =
            [(Register::SPI_SHADER_PGM_RSRC2_GS, 2 << 1 | 64 << 19), (Register::VGT_GS_ONCHIP_CNTL, 128 | 40 << 11)];
        let replay =
            replay(&draw(&[ngg(&source, &state), pixel_shader("", &[])], &varied()), &host(), Form::Specialised);
        replay.faults.is_empty().then(|| words_at(&replay.memory, DATA, 1)[0])
    };
    assert_eq!([4, 32764, 30000].map(store), [Some(4), Some(32764), None]);
}

/// Five quads side by side, in groups of two. The hull shader gives patch n the level n, and a colour from its vertex.
fn tessellated(evaluation: impl Fn(&str, State) -> Shader) -> Capture {
    let state = [
        (Register::VGT_LS_HS_CONFIG, 2 | 1 << 8 | 1 << 14),
        (Register::VGT_TF_PARAM, 2 | 3 << 5),
        (Register::VGT_TF_MEMORY_BASE, (FACTORS >> 8) as u32),
        (Register::VGT_TF_MEMORY_BASE_HI, u32::from((FACTORS >> 40) as u8)),
        (Register::SPI_SHADER_PGM_RSRC2_HS, 4 << 1),
    ];
    let source = format!(
        "{LANE}; {}; v_and_b32 v1, 0xff, v1; v_cvt_f32_u32 v12, v0; v_mov_b32 v13, v12; v_mov_b32 v14, v12
        v_mad_u32_u24 v10, v1, 24, s4; global_store_dwordx3 v10, v[12:14], s[10:11]
        global_store_dwordx3 v10, v[12:14], s[10:11] offset:12
        v_lshl_add_u32 v10, v1, 2, s2; v_cvt_f32_u32 v12, v2; global_store_dword v10, v12, s[8:9]; s_endpgm",
        enter_half(1)
    );
    let hull = shader(ShaderStage::Hull, &source, &state);
    assert!(matches!(hull.drawing(), Ok(Drawing::Hull(Patches { per_group: 2, .. }))));
    // The colour is u squared, which the pieces only approach.
    let vertex = "v_lshl_add_u32 v10, v7, 2, s4; global_load_dword v17, v10, s[8:9]; v_cvt_f32_u32 v18, v8
        v_mul_f32 v16, v5, v5; v_mov_b32 v19, v6; v_add_f32 v12, v18, v5; v_mad_f32 v12, v12, 0.5, -1.0
        v_add_f32 v12, -0.5, v12
        v_mad_f32 v13, v6, 2.0, -1.0; v_mov_b32 v14, 0.5; v_mov_b32 v15, 1.0; s_waitcnt vmcnt(0)
        exp pos0 v12, v13, v14, v15 done; exp param0 v16, v17, v18, v19";
    let mut capture = draw(&[hull, evaluation(vertex, &state), plain_pixels()], &[]);
    capture.shaders.iter_mut().for_each(|shader| shader.user_data = [CONTROL_POINTS, FACTORS].map(halves).concat());
    capture.memory.write(DATA, &bytes(&[10, 11, 12, 13, 14]));
    capture.memory.write(FACTORS, &[0; 1024]);
    capture.memory.write(CONTROL_POINTS, &vec![0; 3 * Patches::GROUP_OUTPUT_BYTES as usize]);
    (work(&mut capture).vertices, work(&mut capture).indices) = (5, Some(Indices { address: DATA, bytes: 4 }));
    capture
}

/// Patch 0 is off the target, and each of the others is four pixels wide.
fn expect_patches(capture: &Capture) {
    for ([x, y], texel) in centres().zip(texels(&render(capture), 0)) {
        let (patch, u) = ((x / 4.0).floor() + 1.0, (x / 4.0).fract());
        let [left, right] = [(u * patch).floor() / patch, (u * patch).ceil() / patch];
        let wanted = [left * left + (u - left) * (left + right), patch + 10.0, patch, y / f64::from(SIZE)];
        let found = texel.map(|word| f64::from(f32::from_bits(word)));
        // The ring of triangles at the edge of a patch joins columns in ways that the host may choose.
        let first = usize::from(patch > 2.0 && !(6.0..10.0).contains(&y));
        let is_close =
            |channel: usize| (found[channel] - wanted[channel]).abs() < if channel == 0 { 0.04 } else { 1e-3 };
        assert!((first..4).all(is_close), "at {x}, {y}: {found:?}, not {wanted:?}");
    }
}

#[test]
fn a_group_of_patches_is_one_wave() {
    let hull = shader(ShaderStage::Hull, "s_endpgm", &[(Register::VGT_LS_HS_CONFIG, 28 | 4 << 8 | 9 << 14)]);
    assert!(matches!(hull.drawing(), Ok(Drawing::Hull(Patches { per_group: 3, .. }))));
}

#[test]
fn patches_take_their_levels_and_points_from_the_rings() {
    let direct = [(Register::VGT_SHADER_STAGES_EN, 1 << 13 | 1 << 3), (Register::SPI_SHADER_PGM_RSRC2_GS, 2 << 1)];
    expect_patches(&tessellated(|source, state| ngg(source, &[state, &direct].concat())));
}

#[test]
fn a_mesh_shader_takes_the_pieces_of_patches() {
    let stages = [(Register::VGT_SHADER_STAGES_EN, 1 << 13 | 1 << 3), (Register::VGT_GS_ONCHIP_CNTL, 128 | 64 << 11)];
    let meshed = |source: &str, state: State| {
        ngg(&format!("v_mov_b32 v11, 0; {}; {source}", export_primitive()), &[state, &stages].concat())
    };
    expect_patches(&tessellated(meshed));
}
