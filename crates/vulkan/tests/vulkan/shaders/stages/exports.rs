//! What a pixel shader's exports write.

use shaderlift::ir::OutputKind;
use shaderlift_target::Feature;

use super::*;

const PACK: &str =
    "v_cvt_pkrtz_f16_f32 v0, v20, v21; v_cvt_pkrtz_f16_f32 v1, v22, v23; exp mrt0 v0, v0, v1, v1 done compr vm";
const POSITION: (Register, u32) = (Register::SPI_PS_INPUT_ENA, CENTER_WEIGHTS | 3 << 8);

/// `CB_COLOR0_INFO` for some format with a type of number.
fn target_of(number_type: u32) -> (Register, u32) {
    (Register::cb_color_info(0), 14 << 2 | number_type << 8)
}

/// A draw whose pixels each load four of `words` into `v[20:23]`, and then run `source`.
fn from_table(source: &str, state: State, words: &[u32]) -> Capture {
    let load = "v_cvt_u32_f32 v2, v2; v_cvt_u32_f32 v3, v3; v_lshl_add_u32 v2, v3, 4, v2; v_lshlrev_b32 v2, 4, v2
        global_load_dwordx4 v[20:23], v2, s[0:1] offset:256; s_waitcnt vmcnt(0)";
    let state = [&[POSITION, (Register::SPI_SHADER_PGM_RSRC2_PS, 2 << 1)], state].concat();
    let mut capture = shade(pixel_shader(&format!("{load}; {source}"), &state), &varied());
    let table: Vec<_> =
        words.iter().cycle().take((4 * SIZE * SIZE) as usize).flat_map(|word| word.to_le_bytes()).collect();
    capture.memory.write(DATA + 256, &table);
    capture
}

/// The `f16` next to a number towards zero.
fn cut_to_half(number: f32) -> f32 {
    let size = f64::from(number.abs());
    let unit = 2_f64.powi((size.log2().floor() as i32).max(-14) - 10);
    if size.is_finite() { (((size / unit).floor() * unit).min(65504.0) as f32).copysign(number) } else { number }
}

#[test]
fn halves_are_cut_towards_zero_with_no_half_type() {
    assert_eq!([100000.0, 1.6].map(cut_to_half), [65504.0, 1.599_609_4]);
    let mut rng = fastrand::Rng::with_seed(0);
    let mut numbers =
        vec![100000.0, 1.6, -0.0, f32::MAX, f32::MIN, f32::INFINITY, -f32::INFINITY, f32::NAN, 65535.9, -1e-40];
    numbers.resize_with((4 * SIZE * SIZE) as usize, || (rng.f32() - 0.5) * 2_f32.powi(rng.i32(-26..19)));
    let words: Vec<_> = numbers.iter().map(|number| number.to_bits()).collect();
    // A word of user data, which is zero, hides where the halves came from.
    let hidden = PACK.replace("; exp", "; v_xor_b32 v0, s2, v0; v_xor_b32 v1, s2, v1; exp");
    for (source, user_words) in [(PACK, 2), (&hidden, 3)] {
        let state = [(Register::SPI_SHADER_COL_FORMAT, 4), (Register::SPI_SHADER_PGM_RSRC2_PS, user_words << 1)];
        let capture = from_table(source, &state, &words);
        assert_eq!(reflect(&capture.shaders[1].shader).0.has(Feature::Float16), source != PACK);
        for (&found, &number) in texels(&render(&capture), 0).as_flattened().iter().zip(&numbers) {
            let (found, wanted) = (f32::from_bits(found), cut_to_half(number));
            assert!(
                found.to_bits() == wanted.to_bits() || (found.is_nan() && wanted.is_nan()),
                "{number:e} gave {found:e}"
            );
        }
    }
}

#[test]
fn a_host_that_needs_soft_floats_draws_the_same() {
    let pixels =
        pixel_shader(&(interpolate(0, &["0.x", "0.y", "1.z", "1.w"]) + PACK), &[(Register::SPI_SHADER_COL_FORMAT, 4)]);
    let mut profile = Profile::minimal();
    profile.features.insert(Feature::VertexStores);
    let capture = shade(pixels, &varied());
    let soft = replay(&capture, &Options { profile, ..Options::default() }, Form::Specialised);
    assert_eq!(texels(&soft, 0), texels(&render(&capture), 0));
}

#[test]
fn a_target_of_bytes_sees_the_halves() {
    // As an `f16`, the first is below 200.5 of 255, where as an `f32` it is above.
    let numbers = [0.786_4, 1e9, -3.0, 1e-6];
    let mut capture =
        from_table(PACK, &[(Register::SPI_SHADER_COL_FORMAT, 4), target_of(0)], &numbers.map(f32::to_bits));
    work(&mut capture).colour_formats = vec![Format::R8G8B8A8_UNORM.as_raw() as u32];
    assert_eq!(render(&capture).colours[0].texels[..4], [200, 255, 0, 0]);
}

#[test]
fn each_format_gives_its_channels() {
    let [real, signed, unsigned] = [Format::R32G32B32A32_SFLOAT, Format::R32G32B32A32_SINT, Format::R32G32B32A32_UINT];
    const WORDS: [u32; 4] = [0x8000_ffff, 0x7fff_0000, 0x4000_0000, 0x4040_0000];
    const ONE: u32 = 0x3f80_0000;
    let floats = |numbers: [f32; 4]| numbers.map(f32::to_bits);
    let (plain, compressed) = (COLOR, "exp mrt0 v20, v20, v21, v21 done compr vm");
    for (format, source, number_type, target, mask, expected) in [
        (1, plain, 4, unsigned, 15, [WORDS[0], 0, 0, 1]),
        (2, plain, 5, signed, 15, [WORDS[0], WORDS[1], 0, 1]),
        (3, "exp mrt0 v22, v23, off, off done vm", 7, real, 15, [WORDS[2], 0, 0, WORDS[3]]),
        (9, plain, 4, unsigned, 15, WORDS),
        (9, plain, 7, real, 4, [0, 0, WORDS[2], ONE]),
        (5, compressed, 0, real, 13, floats([1.0, 0.0, 0.0, 32767.0 / 65535.0])),
        (6, compressed, 1, real, 15, floats([-1.0 / 32767.0, -1.0, 0.0, 1.0])),
        (7, compressed, 4, unsigned, 15, [0xffff, 0x8000, 0, 0x7fff]),
        (8, compressed, 5, signed, 15, [u32::MAX, 0xffff_8000, 0, 0x7fff]),
    ] {
        let state =
            [(Register::SPI_SHADER_COL_FORMAT, format), target_of(number_type), (Register::CB_SHADER_MASK, mask)];
        let mut capture = from_table(source, &state, &WORDS);
        work(&mut capture).colour_formats = vec![target.as_raw() as u32];
        assert_eq!(texels(&render(&capture), 0)[0], expected, "format {format}");
    }
    assert!(refusal(&pixel_shader(compressed, &[])).ends_with("does not agree with its `compr` bit"));
}

#[test]
fn exports_skip_the_targets_that_take_nothing() {
    let state = [(Register::SPI_SHADER_COL_FORMAT, 0x99), (Register::CB_SHADER_MASK, 0xf0f)];
    let mut capture =
        from_table("exp mrt0 v20, v20, v20, v20; exp mrt1 v21, v21, v21, v21 done vm", &state, &[1 << 30, 1 << 29]);
    assert_eq!(reflect(&capture.shaders[1].shader).1.outputs, [0, 2].map(|target| OutputKind::Color.at(target)));
    let formats = &mut work(&mut capture).colour_formats;
    formats.resize(3, formats[0]);
    let replay = render(&capture);
    assert_eq!([0, 2].map(|target| texels(&replay, target)[0]), [[1 << 30; 4], [1 << 29; 4]]);
}

#[test]
fn the_valid_mask_discards_with_or_without_a_branch() {
    let narrow = "v_mov_b32 v20, 1.0; v_cmp_lt_f32 vcc, v2, v3; s_andn2_b64 exec, exec, vcc";
    let export = "exp mrt0 v20, v20, v20, v20 done vm";
    let early_exit = format!(
        "{narrow}; s_cbranch_scc0 nobody; {export}; s_endpgm; nobody: s_mov_b64 exec, 0
        exp null off, off, off, off done vm"
    );
    for source in [format!("{narrow}; {export}"), early_exit] {
        let mut capture = shade(pixel_shader(&source, &[POSITION]), &varied());
        work(&mut capture).depth = true;
        assert!(!reflect(&capture.shaders[1].shader).0.has(Feature::SubgroupQuad));
        let replay = render(&capture);
        let depths = replay.depth.as_ref().unwrap().texels.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word));
        for (([x, y], texel), depth) in centres().zip(texels(&replay, 0)).zip(depths) {
            assert_eq!((texel[0] != 0, depth < 1.0), (x >= y, x >= y), "{source}");
        }
    }
}

#[test]
fn depth_and_the_sample_mask_come_from_their_channels() {
    let source = format!("exp mrtz v20, v21, v22, off; {COLOR}");
    let state = [(Register::SPI_SHADER_Z_FORMAT, 9), (Register::DB_SHADER_CONTROL, 1 | 1 << 8)];
    let mut capture = from_table(&source, &state, &[0.25_f32.to_bits(), 0, 1, 0, 0.75_f32.to_bits(), 0, 2, 0]);
    work(&mut capture).depth = true;
    assert_eq!(render(&capture).depth.unwrap().texels[..8], *[0.25_f32, 1.0].map(f32::to_le_bytes).as_flattened());
}

#[test]
fn early_tests_come_before_a_discard() {
    let source = "s_mov_b64 exec, 0; exp null off, off, off, off done vm";
    let depths = [0, 1 << 12].map(|control| {
        let mut capture = shade(pixel_shader(source, &[(Register::DB_SHADER_CONTROL, control)]), &varied());
        work(&mut capture).depth = true;
        f32::from_le_bytes(render(&capture).depth.unwrap().texels.as_chunks().0[0])
    });
    assert_eq!(depths, [1.0, 0.5]);
}

#[test]
fn stencil_and_a_second_source_ask_for_their_features() {
    let stencil = [(Register::SPI_SHADER_Z_FORMAT, 7), (Register::DB_SHADER_CONTROL, 1 << 1)];
    let (features, ports) = reflect(&pixel_shader("exp mrtz v4, v4, off, off done compr vm", &stencil));
    assert!(features.has(Feature::StencilExport) && ports.outputs == [OutputKind::Stencil.at(0)]);

    let blending = [(Register::SPI_SHADER_COL_FORMAT, 0x99), (Register::CB_BLEND0_CONTROL, 1 << 30 | 15 << 8 | 1)];
    let (features, ports) = reflect(&pixel_shader(&format!("exp mrt1 v4, v4, v4, v4; {COLOR}"), &blending));
    assert!(features.has(Feature::DualSourceBlend));
    assert_eq!(ports.outputs, [OutputKind::Color.at(0), OutputKind::BlendColor.at(0)]);
}
