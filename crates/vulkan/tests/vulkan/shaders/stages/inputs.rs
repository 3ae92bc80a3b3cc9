//! What a pixel shader starts with, and its varyings.

use shaderlift::ir::{Input, Interpolation};
use shaderlift_target::Feature;

use super::*;

const FLAT: u32 = 1 << 10;
const NO_PARAMETER: u32 = 0x20;

#[test]
fn attributes_follow_their_controls() {
    let source = "v_interp_mov_f32 v24, p0, attr2.w; v_interp_mov_f32 v25, p20, attr2.w;".to_owned()
        + &interpolate(0, &["0.z", "2.y", "3.x", "4.w"])
        + "v_add_f32 v22, v22, v24; v_add_f32 v22, v22, v25;"
        + COLOR;
    let controls = [(0, 1), (2, FLAT), (3, NO_PARAMETER | 2 << 8), (4, NO_PARAMETER | 2 << 8)];
    let pixels =
        pixel_shader(&source, &controls.map(|(attribute, control)| (Register::spi_ps_input_cntl(attribute), control)));
    let provoking = [1.0, 0.0, 0.0];
    expect_colors(&shade(pixels, &varied()), |centre| {
        [blend(perspective_shares(centre), 6), blend(provoking, 1), 1.0 + blend(provoking, 3), 0.0]
    });
}

#[test]
fn inputs_lie_where_the_address_register_puts_them() {
    // Room for weights at the sample and at the centroid comes before the linear ones, then x, y, z, w and the face.
    let (enabled, unused) = (CENTER_WEIGHTS | 1 << 5 | 0x1f << 8 | 1 << 15, 1 | 1 << 2 | 1 << 13);
    let state = [(Register::SPI_PS_INPUT_ENA, enabled), (Register::SPI_PS_INPUT_ADDR, enabled | unused)];
    // Lavapipe makes NaNs of linear varyings when it clips at a corner, so this is the part of the triangle in the
    // target.
    let corners = [[0.0, 0.0], [15.75, 0.0], [0.0, 15.75]].map(|point| {
        let ([x, y], w) = (point.map(|axis| 2.0 * axis / f64::from(SIZE) - 1.0), inverse_w(point).recip());
        let first = [0, 1, 2, 3].map(|slot| blend(perspective_shares(point), slot));
        [[x * w, y * w, 0.5 * w, w], first, [blend(linear_shares(point), 4); 4]]
            .map(|row| row.map(|number| number as f32))
    });
    let colors = |source: String, expected: &dyn Fn([f64; 2]) -> [f64; 4]| {
        let inside = |centre @ [x, y]: [f64; 2]| if x + y < 15.75 { expected(centre) } else { [0.0; 4] };
        expect_colors(&shade(pixel_shader(&source, &state), &corners), inside);
    };
    colors("exp mrt0 v8, v9, v10, v11 done vm".into(), &|centre @ [x, y]| [x, y, 0.5, inverse_w(centre).recip()]);
    let others = "v_mov_b32 v24, v20;".to_owned() + &interpolate(2, &["0.x"]);
    let fixed = "v_cvt_f32_ubyte0 v22, v14; v_cvt_f32_ubyte2 v23, v14; v_mad_f32 v22, v23, 4.0, v22";
    colors(format!("{}{others}{fixed}; exp mrt0 v24, v20, v22, v12 done vm", interpolate(6, &["1.x"])), &|centre
                                                                                                          @ [
        x,
        y,
    ]| {
        // With y pointing down, this triangle goes clockwise, and so faces away.
        [blend(linear_shares(centre), 4), blend(perspective_shares(centre), 0), x.floor() + 4.0 * y.floor(), -1.0]
    });
}

#[test]
fn three_equal_values_give_exactly_that_value() {
    let mut rng = fastrand::Rng::with_seed(0);
    // Small triangles far from the origin are the hardest.
    for size in [0.2, 0.05, 0.02].repeat(3) {
        let value = [(); 4].map(|()| (rng.f32() - 0.5) * 2_f32.powi(rng.i32(-20..20)));
        let vertices = [[0.0, 0.0], [size, 0.0], [0.0, size]].map(|[x, y]: [f32; 2]| {
            let w = 0.5 + 50.0 * rng.f32().powi(3);
            [[(0.75 + x) * w, (0.75 + y) * w, 0.5 * w, w], value, value]
        });
        let mut capture = shade(plain_pixels(), &vertices);
        work(&mut capture).size = [1024, 512];
        let drawn: Vec<_> = texels(&render(&capture), 0).into_iter().filter(|&texel| texel != [0; 4]).collect();
        assert!(drawn.len() > 20);
        let wrong = drawn.into_iter().find(|&texel| texel != value.map(f32::to_bits));
        assert_eq!(wrong.map(|texel| texel.map(f32::from_bits)), None, "{value:?}");
    }
}

#[test]
fn weights_can_be_moved_along_their_derivatives() {
    let moved = |weight: u32| {
        format!(
            "v_mov_b32_dpp v4, v{weight} quad_perm:[0,0,0,0]
            v_sub_f32_dpp v5, v{weight}, v4 quad_perm:[1,1,1,1]; v_sub_f32_dpp v6, v{weight}, v4 quad_perm:[2,2,2,2]
            v_mac_f32 v{weight}, 0.25, v5; v_mac_f32 v{weight}, -0.375, v6;"
        )
    };
    let body = moved(0) + &moved(1) + &interpolate(0, &["0.x", "0.y", "1.z", "1.w"]);
    let source = format!("s_mov_b64 s[4:5], exec; s_wqm_b64 exec, exec; {body} s_mov_b64 exec, s[4:5]; {COLOR}");
    expect_colors(&shade(pixel_shader(&source, &[]), &varied()), |centre| {
        let [x, y] = centre.map(|axis| (axis / 2.0).floor() * 2.0 + 0.5);
        [0, 1, 6, 7].map(|slot| {
            let [own, first, right, below] =
                [centre, [x, y], [x + 1.0, y], [x, y + 1.0]].map(|point| blend(perspective_shares(point), slot));
            own + 0.25 * (right - first) - 0.375 * (below - first)
        })
    });
}

#[test]
fn one_arm_may_overwrite_the_weights_that_the_other_uses() {
    let source = format!(
        "v_cmp_gt_f32 vcc, 4.0, v2; s_and_saveexec_b64 s[4:5], vcc; s_cbranch_execz other
        v_mov_b32 v0, 2.0; v_mov_b32 v1, v2
        other: s_andn2_b64 exec, s[4:5], exec; s_cbranch_execz both
        {} v_mov_b32 v0, v20; v_mov_b32 v1, v21
        both: s_mov_b64 exec, s[4:5]; v_add_f32 v0, v0, v1; exp mrt0 v0, v1, v0, v1 done vm",
        interpolate(0, &["0.x", "1.y"])
    );
    let pixels = pixel_shader(&source, &[(Register::SPI_PS_INPUT_ENA, CENTER_WEIGHTS | 1 << 8)]);
    expect_colors(&shade(pixels, &varied()), |centre @ [x, _]| {
        let [first, second] =
            if x < 4.0 { [2.0, x] } else { [0, 5].map(|slot| blend(perspective_shares(centre), slot)) };
        [first + second, second, first + second, second]
    });
}

#[test]
fn a_sprite_has_coordinates_and_the_size_of_its_register() {
    let points = [(Register::VGT_PRIMITIVE_TYPE, 1), (Register::PA_SU_POINT_SIZE, 8 * 8 * 0x1_0001)];
    let sprite = [(Register::spi_ps_input_cntl(0), NO_PARAMETER | 1 << 17)];
    let pixels = pixel_shader(&(interpolate(0, &["0.x", "0.y", "0.z", "0.w"]) + COLOR), &sprite);
    let capture = draw(&[vertex_shader(&format!("{FETCH}; {EXPORT}"), &points), pixels], &[[[0.0, 0.0, 0.5, 1.0]; 3]]);
    expect_colors(&capture, |centre| {
        let [s, t] = centre.map(|axis| (axis - 4.0) / 8.0);
        if s.min(t) > 0.0 && s.max(t) < 1.0 { [s, t, 0.0, 1.0] } else { [0.0; 4] }
    });
}

#[test]
fn one_location_may_be_read_at_several_points() {
    let source = interpolate(0, &["0.x"]) + "v_mov_b32 v24, v20;" + &interpolate(2, &["0.x"]) + "v_mov_b32 v25, v20;";
    let source = source + &interpolate(4, &["0.y"]) + "exp mrt0 v24, v25, v20, v20 done vm";
    let pixels = pixel_shader(&source, &[(Register::SPI_PS_INPUT_ENA, 7)]);
    assert!(reflect(&pixels).0.has(Feature::SampleRateShading));
    // With one sample, they are all the centre.
    expect_colors(&shade(pixels, &varied()), |centre| [0, 0, 1, 1].map(|slot| blend(perspective_shares(centre), slot)));
}

#[test]
fn only_the_parts_of_the_ancillary_word_that_are_read_are_asked_for() {
    let inputs = |field: &str| {
        let source = format!("v_bfe_u32 v20, v2, {field}; {COLOR}");
        reflect(&pixel_shader(&source, &[(Register::SPI_PS_INPUT_ENA, CENTER_WEIGHTS | 1 << 13)])).1.inputs
    };
    assert_eq!((inputs("8, 4"), inputs("16, 11")), (vec![Input::Sample], vec![Input::Layer]));
}

#[test]
fn the_values_of_single_vertices_need_barycentrics() {
    let passed = [(Register::spi_ps_input_cntl(0), NO_PARAMETER | FLAT)];
    let halves = "v_interp_p1ll_f16 v2, v0, attr0.x high; v_interp_p2_f16 v20, v1, attr0.x, v2 high";
    let from_a_register = "v_interp_p1lv_f16 v2, v0, attr0.x, v3; v_interp_p2_f16 v20, v1, attr0.x, v2";
    for (source, state) in [("v_interp_mov_f32 v20, p10, attr0.x", &passed[..]), (halves, &[]), (from_a_register, &[])]
    {
        let pixels = pixel_shader(&format!("{source}; {COLOR}"), state);
        let (features, ports) = reflect(&pixels);
        assert!(features.has(Feature::Barycentric), "{source}");
        assert_eq!(ports.varyings[0].1.declaration(), Some(Interpolation::Vertex0));
        assert!(refusal(&pixels).ends_with("needs fragmentShaderBarycentric, which the target lacks"));
    }
    let shown = pixel_shader("exp mrt0 v0, v1, v0, v1 done vm", &[]);
    assert!(reflect(&shown).0.has(Feature::Barycentric));
    assert!(refusal(&shown).contains("this use of a pixel's weights needs fragmentShaderBarycentric"));
}
