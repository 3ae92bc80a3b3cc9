//! Instructions with a sampler.

use shaderlift::rdna::descriptor::{Channel, Filter, MipFilter, Wrap};

use super::*;

const POSITIONS: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
/// `VK_COMPARE_OP_EQUAL`
const EQUAL: u32 = 2;

fn nearest(setup: Setup) -> Setup {
    let (wrap, mip) = ([Wrap::Edge; 3], MipFilter::Nearest);
    Setup { sampler: SamplerDescriptor { wrap, mip, max_lod: 15 * 256, compare: EQUAL, ..Default::default() }, ..setup }
}

fn linear(setup: Setup) -> Setup {
    let (magnify, minify, setup) = (Filter::Linear, Filter::Linear, nearest(setup));
    Setup { sampler: SamplerDescriptor { magnify, minify, mip: MipFilter::Linear, ..setup.sampler }, ..setup }
}

/// A number from 0 to 1 that only this texel has.
fn identity([x, y, _, level]: [u32; 4]) -> u32 {
    ((level << 12 | y << 6 | x) as f32 / 16384.0).to_bits()
}

/// The address for an opcode, from the parts of its name, in each lane of a quad; and what the first lane must get.
fn case_by_name(name: &str) -> (Case, Vec<u32>) {
    const PLACE: [f32; 2] = [0.41, 0.66];
    // Two texels of the 64 in the first level.
    const STEP: f32 = 1.0 / 32.0;
    const HALF_STEP: u32 = 0x2800;
    let has = |part| name.split('_').any(|other| other == part);
    let (is_gather, has_derivatives) = (has("gather4"), has("d") || has("cd"));
    let level = if has("cl") { 3 } else { u32::from(!has("lz")) + u32::from(has("b")) };
    let offset = if has("o") { [2, -1] } else { [0, 0] };
    let texel = |[dx, dy]: [i32; 2]| {
        let first = PLACE.map(|place| (place * (64 >> level) as f32 - if is_gather { 0.5 } else { 0.0 }) as i32);
        identity([(first[0] + offset[0] + dx) as u32, (first[1] + offset[1] + dy) as u32, 0, level])
    };
    let texels = if is_gather { [[0, 1], [1, 1], [1, 0], [0, 0]].map(texel).to_vec() } else { vec![texel([0, 0])] };

    let [one, three, step] = [1.0, 3.0, STEP].map(f32::to_bits);
    let derivatives = if has("g16") { vec![HALF_STEP, HALF_STEP << 16] } else { vec![step, 0, 0, step] };
    let address = |lane: u32| {
        let place = [0, 1].map(|axis| (PLACE[axis] + STEP * (lane >> axis & 1) as f32).to_bits());
        let parts: [(bool, &[u32]); 7] = [
            (has("o"), &[0x3f02]),
            (has("b"), &[one]),
            (has("c"), &texels[..1]),
            (has_derivatives, &derivatives),
            (true, &place),
            (has("l"), &[one]),
            (has("cl"), &[three]),
        ];
        parts.into_iter().filter(|part| part.0).flat_map(|part| part.1.to_vec()).collect::<Vec<_>>()
    };
    let (last_result, last_word) = (19 + texels.len(), address(0).len() - 1);
    let code = format!("{name} v[20:{last_result}], v[0:{last_word}], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D");
    let compared = texels.iter().map(|&texel| if texel == texels[0] { one } else { 0 }).collect();
    (Case { code, lanes: (0..4).map(address).collect() }, if has("c") { compared } else { texels.clone() })
}

#[test]
fn every_sample_and_gather_opcode_finds_its_texel() {
    let setup = nearest(Setup::new(image(vk::Format::R32_SFLOAT, ImageType::D2, [64, 64, 1], 4), |at| [identity(at)]));
    let names = shaderlift::rdna::opcodes().map(|opcode| opcode.name);
    let wanted =
        |name: &String| name.starts_with("image_") && name.split('_').any(|it| it == "sample" || it == "gather4");
    let (cases, expected): (Vec<_>, Vec<_>) = names.filter(wanted).map(|name| case_by_name(&name)).unzip();
    assert_eq!(cases.len(), 80);
    for (cases, expected) in cases.chunks(8).zip(expected.chunks(8)) {
        for way in [Way::Bound, Way::Lesser] {
            let replay = setup.run(cases, way);
            for (position, (case, expected)) in cases.iter().zip(expected).enumerate() {
                assert_eq!(
                    results(&replay.memory, 4 * position)[..expected.len()],
                    *expected,
                    "{way:?}: {}",
                    case.code
                );
            }
        }
    }
}

#[test]
fn addresses_and_results_take_every_encoding() {
    linear(Setup::of_positions(image(POSITIONS, ImageType::D2, [16, 8, 1], 3))).check(&[
        ("image_sample_l v[20:23], v[0:2], s[0:7], s[8:11] dmask:15 dim:2D", "0.25 0.75 0.0", "3.5 5.5 0.0 0.0"),
        ("image_sample_l v20, v[0:2], s[0:7], s[8:11] dmask:8 dim:2D", "0.25 0.75 1.25", "1.25"),
        ("image_sample_l v[20:21], [v2, v0, v1], s[0:7], s[8:11] dmask:10 dim:2D", "0.75 1.0 0.25", "2.5 1.0"),
        ("image_sample_l v[20:21], v[0:1], s[0:7], s[8:11] dmask:3 dim:2D a16", "0x3a003400 0x3c00", "1.5 2.5"),
        ("image_sample_lz v[20:21], v[0:1], s[0:7], s[8:11] dmask:7 dim:2D d16", "0.25 0.75", "0x45804300 0"),
        ("image_sample_lz v[20:21], v[0:1], s[0:7], s[8:11] dmask:1 dim:2D tfe", "0.25 0.75", "3.5 0"),
        ("image_sample_lz v[20:21], v[0:1], s[0:7], s[8:11] dmask:3 dim:2D unorm", "4.0 6.25", "3.5 5.75"),
        ("image_sample_lz v20, v[0:1], s[0:7], s[8:11] dmask:0 dim:2D r128", "0.25 0.75", "3.5"),
        // Hosts take constant offsets only from -8 to 7.
        (
            "v_mov_b32 v0, 0x3d02; image_sample_lz_o v[20:21], v[0:2], s[0:7], s[8:11] dmask:3 dim:2D",
            "0 0.25 0.75",
            "5.5 2.5",
        ),
        (
            "v_mov_b32 v0, 10; image_sample_lz_o v[20:21], v[0:2], s[0:7], s[8:11] dmask:3 dim:2D",
            "0 0.25 0.75",
            "13.5 5.5",
        ),
        ("image_gather4_lz v[20:23], v[0:1], s[0:7], s[8:11] dmask:2 dim:2D", "0.25 0.75", "6.0 6.0 5.0 5.0"),
        ("image_gather4_lz v[20:21], v[0:1], s[0:7], s[8:11] dmask:1 dim:2D d16", "0.25 0.75", "0x44004200 0x42004400"),
        ("image_gather4_l v[20:23], v[0:2], s[0:7], s[8:11] dmask:1 dim:2D", "0.25 0.75 1.0", "1.0 2.0 2.0 1.0"),
    ]);
}

#[test]
fn a_quad_of_compute_lanes_has_derivatives() {
    let setup = linear(Setup::of_positions(image(POSITIONS, ImageType::D2, [16, 16, 1], 3)));
    let quad = |step: f32| [[0.0, 0.0], [step, 0.0], [0.0, step], [step, step]].map(|at| at.map(f32::to_bits).to_vec());
    let case = |code: &str, step| Case { code: code.into(), lanes: quad(step).to_vec() };
    let cases = [
        case("image_get_lod v[20:21], v[0:1], s[0:7], s[8:11] dmask:3 dim:2D", 0.125),
        case("image_get_lod v[20:21], v[0:1], s[0:7], s[8:11] dmask:3 dim:2D", 0.5),
        case("v_add_f32 v0, 0.25, v0; image_gather4h v[20:23], v[0:1], s[0:7], s[8:11] dmask:1 dim:2D", 0.0625),
    ];
    for way in [Way::Bound, Way::Heap] {
        let replay = setup.run(&cases, way);
        for (case, expected) in [&[1.0, 1.0][..], &[2.0, 3.0], &[2.0, 3.0, 4.0, 5.0]].into_iter().enumerate() {
            let found = results(&replay.memory, 4 * case).map(f32::from_bits);
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02),
                "{way:?}: case {case} gave {found:?}"
            );
        }
    }
}

#[test]
fn a_sampler_may_count_texels_and_round_layers_down() {
    // Sevenths are not exact, and the edge of a texel must still belong to it.
    let array = ImageDescriptor { first_level: 1, ..image(POSITIONS, ImageType::D2Array, [14, 82, 3], 2) };
    let (mut setup, code) = (
        nearest(Setup::of_positions(array)),
        "image_sample_lz v[20:23], v[0:2], s[0:7], s[8:11] dmask:15 dim:2D_ARRAY",
    );
    setup.check(&[(code, "0.5 0.5 1.75", "3.0 20.0 2.0 1.0")]);
    (setup.sampler.unnormalized, setup.sampler.truncates) = (true, true);
    setup.check(&[(code, "3.0 1.0 1.75", "3.0 1.0 1.0 1.0"), (code, "6.0 37.0 0.0", "6.0 37.0 0.0 1.0")]);
}

#[test]
fn a_view_has_its_own_levels_layers_and_swizzle() {
    let swizzle = [Channel::W, Channel::One, Channel::X, Channel::Z];
    let view = ImageDescriptor {
        first_level: 1,
        first_layer: 2,
        swizzle,
        ..image(POSITIONS, ImageType::D2Array, [16, 8, 5], 3)
    };
    nearest(Setup::of_positions(view)).check(&[
        (
            "image_sample_l v[20:23], v[0:3], s[0:7], s[8:11] dmask:15 dim:2D_ARRAY",
            "0.8 0.0 1.0 1.0",
            "2.0 1.0 3.0 3.0",
        ),
        ("image_load_mip v[20:23], v[0:3], s[0:7] dmask:15 dim:2D_ARRAY", "3 0 2 1", "2.0 1.0 3.0 4.0"),
        ("image_gather4_lz v[20:23], v[0:2], s[0:7], s[8:11] dmask:4 dim:2D_ARRAY", "0.5 0.5 0.0", "3.0 4.0 4.0 3.0"),
        ("image_get_resinfo v[20:23], v0, s[0:7] dmask:15 dim:2D_ARRAY", "1", "4 2 3 2"),
        ("image_get_resinfo v[20:21], v0, s[0:7] dmask:9 dim:2D_ARRAY", "2", "0 2"),
    ]);
}

#[test]
fn a_place_on_a_cube_is_found_with_or_without_its_direction() {
    const SAMPLE: &str = "image_sample_l v[20:23], v[0:3], s[0:7], s[8:11] dmask:15 dim:CUBE";
    let by_direction = format!(
        "v_cubema_f32 v8, v4, v5, v6; v_cubesc_f32 v0, v4, v5, v6; v_cubetc_f32 v1, v4, v5, v6; v_rcp_f32 v8, |v8|
        v_cubeid_f32 v2, v4, v5, v6; v_fmaak_f32 v0, v0, v8, 0x3fc00000; v_fmaak_f32 v1, v1, v8, 0x3fc00000
        v_rndne_f32 v7, v7; v_fmamk_f32 v2, v7, 0x41000000, v2; {SAMPLE}"
    );
    let faces = [0, 1, 2, 3, 4, 5, 11]
        .map(|id| (format!("1.2 1.7 {id}.0 0.0"), format!("1.0 5.0 {}.0 0.0", id / 8 * 6 + id % 8)));
    let mut rows: Vec<_> = faces.iter().map(|(place, texel)| (SAMPLE, place.as_str(), texel.as_str())).collect();
    rows.extend([
        (SAMPLE, "1.0 2.0 0.0 1.0", "0.0 3.0 0.0 1.0"),
        (&by_direction, "0 0 0 0.0 -2.0 0.6 1.2 0.9", "6.0 2.0 7.0 0.0"),
        (
            "image_sample_d v[20:23], v[0:6], s[0:7], s[8:11] dmask:15 dim:CUBE",
            "0.25 0.0 0.0 0.25 1.6 1.4 3.0",
            "2.0 1.0 3.0 1.0",
        ),
        ("image_sample_lz_o v[20:22], v[0:3], s[0:7], s[8:11] dmask:7 dim:CUBE", "0x3f02 1.2 1.7 5.0", "3.0 4.0 5.0"),
        ("image_gather4_l v[20:23], v[0:3], s[0:7], s[8:11] dmask:1 dim:CUBE", "1.3 1.7 1.0 1.0", "0.0 1.0 1.0 0.0"),
        ("image_gather4_l v[20:23], v[0:3], s[0:7], s[8:11] dmask:2 dim:CUBE", "1.3 1.7 3.0 1.0", "3.0 3.0 2.0 2.0"),
        ("image_load v[20:22], v[0:2], s[0:7] dmask:7 dim:CUBE", "1 2 9", "1.0 2.0 9.0"),
        ("image_get_resinfo v[20:22], v0, s[0:7] dmask:7 dim:CUBE", "0", "8 8 12"),
    ]);
    nearest(Setup::of_positions(image(POSITIONS, ImageType::Cube, [8, 8, 12], 2))).check(&rows);
}

#[test]
fn the_descriptor_decides_the_shape_where_an_instruction_disagrees() {
    let [line, flat, layered, solid, cube] = [(0, "1D"), (1, "2D"), (2, "2D_ARRAY"), (2, "3D"), (2, "CUBE")]
        .map(|(last, dim)| format!("image_sample_lz v[20:22], v[0:{last}], s[0:7], s[8:11] dmask:7 dim:{dim}"));
    let setup = |ty, size| nearest(Setup::of_positions(image(POSITIONS, ty, size, 1)));
    setup(ImageType::D2, [4, 4, 1]).check(&[
        (&layered, "0.3 0.6 2.0", "1.0 2.0 0.0"),
        (&solid, "0.3 0.6 0.9", "1.0 2.0 0.0"),
        (&cube, "1.3 1.6 4.0", "1.0 2.0 0.0"),
        ("image_load v[20:21], v[0:2], s[0:7] dmask:3 dim:2D_MSAA", "1 2 3", "1.0 2.0"),
    ]);
    setup(ImageType::D3, [4, 4, 4]).check(&[(&solid, "0.3 0.6 0.9", "1.0 2.0 3.0"), (&flat, "0.3 0.6", "1.0 2.0 0.0")]);
    setup(ImageType::D1Array, [4, 1, 3]).check(&[
        (&line, "0.6", "2.0 0.0 0.0"),
        ("image_sample_lz v[20:22], v[0:1], s[0:7], s[8:11] dmask:7 dim:1D_ARRAY", "0.6 2.0", "2.0 0.0 2.0"),
        ("image_get_resinfo v[20:22], v0, s[0:7] dmask:7 dim:1D_ARRAY", "0", "4 3 1"),
    ]);
}

#[test]
fn a_null_descriptor_gives_zeros() {
    Setup::default().check(&[
        ("image_sample_lz v[20:23], v[0:1], s[0:7], s[8:11] dmask:15 dim:2D", "0.5 0.5", "0 0 0 0"),
        ("image_load v[20:23], v[0:1], s[0:7] dmask:15 dim:2D", "0 0", "0 0 0 0"),
        ("image_store v[0:3], v[0:1], s[0:7] dmask:15 dim:2D", "0 0", ""),
        ("image_atomic_inc v20, v[0:1], s[0:7] dmask:1 dim:2D glc", "0 0", "0"),
        ("image_get_resinfo v[20:23], v0, s[0:7] dmask:15 dim:2D", "0", "0 0 0 0"),
    ]);
}
