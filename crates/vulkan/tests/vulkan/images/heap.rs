//! Descriptors that are known only when the shader runs.

use shaderlift::{Binding, Entry, Kind, Resolved};

use super::*;

const TABLE: u64 = 0x8000;
const LANES: u32 = 32;

/// Each lane samples the image that its `v2` picks from a table, as compilers do it: one index at a time.
fn bindless() -> (Setup, Case) {
    let mut setup = Setup::default();
    let formats = [vk::Format::R32_SFLOAT, vk::Format::R32_UINT, vk::Format::R32_SINT];
    for number in 0..LANES - 1 {
        let address = IMAGE + 0x1000 * u64::from(number);
        let image = ImageDescriptor { address, ..image(formats[number as usize % 3], ImageType::D2, [2, 2, 1], 1) };
        setup.paint(&image, |[x, ..]| [0x4000_0000 + 2 * number + x]);
        setup.memory.write(TABLE + 32 * u64::from(number), &bytes(&image.to_words()));
    }
    setup.memory.write(TABLE + 32 * u64::from(LANES - 1), &[0; 32]);
    let code = format!(
        "s_mov_b32 s30, exec_lo; s_mov_b32 s32, {TABLE}; s_mov_b32 s33, 0
        next: v_readfirstlane_b32 s31, v2; v_cmp_eq_u32 vcc_lo, s31, v2; s_and_saveexec_b32 s34, vcc_lo
        s_lshl_b32 s31, s31, 5; s_load_dwordx8 s[16:23], s[32:33], s31
        image_sample_lz v20, v[0:1], s[16:23], s[8:11] dmask:1 dim:2D
        s_xor_b32 exec_lo, exec_lo, s34; s_cbranch_execnz next; s_mov_b32 exec_lo, s30"
    );
    (setup, Case { code, lanes: (0..LANES).map(|lane| vec![0.75f32.to_bits(), 0, LANES - 1 - lane]).collect() })
}

#[test]
fn each_lane_finds_its_own_image() {
    let (setup, case) = bindless();
    let replay = setup.run(&[case], Way::Bound);
    let found: Vec<_> = (0..LANES as usize).rev().map(|lane| results(&replay.memory, lane)[0]).collect();
    let expected: Vec<_> = (0..LANES - 1).map(|number| 0x4000_0001 + 2 * number).chain([0]).collect();
    assert_eq!(found, expected);
}

#[test]
fn an_image_that_the_heap_lacks_reads_zero_and_is_named_to_the_host() {
    let (setup, case) = bindless();
    let (capture, options) =
        (setup.capture(&[case]), Options { profile: DEVICE.measure().unwrap(), ..Options::default() });
    let mut scene = Staged::new(&capture, &mut Translator::default(), &options, Form::Specialised).unwrap().scene;
    let (faults, _) = DEVICE.play(&mut scene).unwrap();
    assert!(faults.names.len() > LANES as usize / 2, "{faults:x?}");
    for missed in faults.names.into_iter().map(|name| Binding::from_heap_name(name).unwrap()) {
        let number = (ImageDescriptor::from_words(&missed.descriptor).unwrap().address - IMAGE) / 0x1000;
        assert_eq!(missed.kind, Kind::SampledImage);
        assert_eq!(bytes(&missed.descriptor), capture.memory.bytes_at(TABLE + 32 * number)[..32]);
    }
    let registers = scene.buffers.iter().find(|buffer| buffer.address == Some(REGISTERS)).unwrap();
    assert!(registers.bytes.chunks(128).take(LANES as usize).all(|lane| lane[80..84] == [0; 4]));
}

/// What a plan makes of an image, for a shader of one instruction.
fn resolve(code: &str, image: [u32; 8]) -> (shaderlift::Plan, Resolved) {
    let capture = Setup { image, ..Setup::default() }.capture(&[Case { code: code.into(), lanes: vec![Vec::new()] }]);
    let CapturedShader { shader, user_data } = &capture.shaders[0];
    let (plan, mut resolved) =
        (Translator::default().analyse(shader, &Options::default()).unwrap(), Resolved::default());
    plan.resolve(user_data, &mut &capture.memory, &mut resolved);
    (plan, resolved)
}

#[test]
fn a_key_holds_only_what_the_module_depends_on() {
    let key = |code, format, side| resolve(code, image(format, ImageType::D2, [side, side, 1], 1).to_words()).1.key;
    let sample = "image_sample_lz v20, v[0:1], s[0:7], s[8:11] dmask:1 dim:2D";
    assert_eq!(key(sample, vk::Format::R8_UNORM, 4), key(sample, vk::Format::BC7_SRGB_BLOCK, 64));
    assert_ne!(key(sample, vk::Format::R8_UNORM, 4), key(sample, vk::Format::R8_UINT, 4));
    let store = "image_store v2, v[0:1], s[0:7] dmask:1 dim:2D";
    assert_eq!(key(store, vk::Format::R8_UINT, 4), key(store, vk::Format::R8_UINT, 64));
    assert_ne!(key(store, vk::Format::R8_UINT, 4), key(store, vk::Format::R16_UINT, 4));
}

#[test]
fn garbage_is_named_by_its_word() {
    let (plan, resolved) = resolve("image_load v20, v[0:1], s[0:7] dmask:1 dim:2D", [1, 2, 3, 4, 5, 6, 7, 8]);
    let report = plan.explain(&resolved, resolved.misses[0]).to_string();
    assert!(
        report.contains("word 3 of the sampled image") && report.contains("its type is not an image's"),
        "{report}"
    );
}

#[test]
fn a_generic_module_asks_for_no_view_that_the_device_lacks() {
    let code =
        "image_sample_lz v20, v[0:2], s[0:7], s[8:11] dmask:1 dim:CUBE; image_store v20, v[0:1], s[0:7] dmask:1 dim:2D";
    let capture = Setup::default().capture(&[Case { code: code.into(), lanes: vec![Vec::new()] }]);
    let mut options = Options::default();
    options.profile.features.set(Feature::ImageCubeArray, false);
    let mut translator = Translator::default();
    let needed =
        translator.translate(Entry::Shader(&capture.shaders[0].shader), &options).unwrap().requirements.features;
    assert!(needed.has(Feature::StorageImageNonUniformIndexing) && !needed.has(Feature::StorageImageMultisample));
}
