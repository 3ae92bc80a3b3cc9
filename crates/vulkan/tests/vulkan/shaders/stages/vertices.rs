//! Vertex shaders in both forms.

use shaderlift::ir::{Input, OutputKind};
use shaderlift::rdna::Code;

use super::*;

fn first_parameter(centre: [f64; 2]) -> [f64; 4] {
    [0, 1, 2, 3].map(|slot| blend(perspective_shares(centre), slot))
}

#[test]
fn an_ngg_shader_is_a_plain_vertex_shader() {
    let source = format!(
        "s_barrier; s_bfe_u32 s4, s2, 0x90016; s_lshl_b32 s4, s4, 12; s_bfe_u32 s5, s2, 0x9000c; s_or_b32 m0, s4, s5
        s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
        v_mbcnt_lo_u32_b32 v9, -1, 0; v_mbcnt_hi_u32_b32 v9, -1, v9
        s_bfe_u32 s4, s3, 0x80008; v_cmpx_gt_u32 s4, v9; exp prim v0, off, off, off done; s_mov_b64 exec, -1
        s_and_b32 s4, s3, 0xff; v_cmpx_gt_u32 s4, v9; s_cbranch_execz end
        v_mov_b32 v0, v5; s_mov_b64 s[0:1], s[8:9]; {FETCH}; {EXPORT}; end: s_endpgm"
    );
    let state = [(Register::SPI_SHADER_PGM_RSRC2_GS, 2 << 1), (Register::VGT_SHADER_STAGES_EN, 1 << 13 | 1 << 25)];
    // A shader that reads another lane is told that its wave has one vertex, and the others must not export.
    let by_lane = source
        .replace("v_mov_b32 v0, v5", "v_readlane_b32 s4, v5, 0; v_mov_b32 v0, s4")
        .replace("exp pos0", "s_mov_b64 exec, -1; exp pos0");
    for source in [source, by_lane] {
        let ngg = shader(ShaderStage::Geometry, &source, &state);
        assert_eq!(reflect(&ngg).1.inputs, [Input::Vertex]);
        expect_colors(&draw(&[ngg, plain_pixels()], &varied()), first_parameter);
    }
}

#[test]
fn a_fetch_shader_is_called_and_returns() {
    let mut vertices = vertex_shader(&format!("s_swappc_b64 s[2:3], s[2:3]; {EXPORT}"), &[]);
    vertices.next =
        Some(Code { address: 0x5000_0000, ..vertex_shader(&format!("{FETCH}; s_setpc_b64 s[2:3]"), &[]).code });
    expect_colors(&draw(&[vertices, plain_pixels()], &varied()), first_parameter);
}

#[test]
fn each_instance_knows_its_number() {
    let vertices = vertex_shader(
        &format!("{FETCH}; v_cvt_f32_u32 v16, v3; exp pos0 v12, v13, v14, v15 done; exp param0 v16, off, off, off"),
        &[],
    );
    let mut capture = draw(&[vertices, plain_pixels()], &varied());
    work(&mut capture).instances = 3;
    expect_colors(&capture, |_| [2.0, 0.0, 0.0, 1.0]);
}

#[test]
fn positions_after_the_first_are_what_the_state_says() {
    // Plane 5 clips where x is negative, plane 6 only culls, and plane 4 is off.
    let source = format!(
        "{FETCH}; v_mov_b32 v4, -1.0; exp pos0 v12, v13, v14, v15; exp pos1 v4, v12, v13, off done
        exp param0 v16, v17, v18, v19"
    );
    let vertices = vertex_shader(&source, &[(Register::PA_CL_VS_OUT_CNTL, 1 << 23 | 1 << 5 | 3 << 13)]);
    let (clip, cull) = (OutputKind::ClipDistance.at(0), OutputKind::CullDistance.at(0));
    assert_eq!(reflect(&vertices).1.outputs, [OutputKind::Position.at(0), clip, cull, OutputKind::Varying.at(0)]);
    let kept = |centre @ [x, _]: [f64; 2]| if x > f64::from(SIZE / 2) { first_parameter(centre) } else { [0.0; 4] };
    expect_colors(&draw(&[vertices, plain_pixels()], &varied()), kept);

    let miscellany =
        vertex_shader("exp pos1 v1, off, v0, off done", &[(Register::PA_CL_VS_OUT_CNTL, 1 << 21 | 13 << 16)]);
    let kinds = [OutputKind::PointSize, OutputKind::Layer, OutputKind::Viewport];
    assert_eq!(reflect(&miscellany).1.outputs, kinds.map(|kind| kind.at(0)));
}

#[test]
fn an_export_for_another_stage_is_refused() {
    assert!(refusal(&vertex_shader(COLOR, &[])).ends_with("it has no meaning in this stage"));
    assert!(refusal(&pixel_shader(EXPORT, &[])).ends_with("it has no meaning in this stage"));
}
