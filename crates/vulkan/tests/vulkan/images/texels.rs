//! Loads, stores and atomic operations.

use shaderlift::rdna::descriptor::Channel;
use vk::Format;

use super::*;

const LOAD: &str = "image_load v[20:23], v[0:1], s[0:7] dmask:15 dim:2D";

fn flat(format: Format) -> ImageDescriptor {
    image(format, ImageType::D2, [4, 2, 1], 1)
}

/// Checks rows, and then the first words of the image.
#[track_caller]
fn check_with_memory(setup: &Setup, rows: &[(&str, &str, &str)], first_words: &str) {
    let expected = bytes(&words(first_words));
    for memory in setup.check(rows) {
        assert_eq!(memory.bytes_at(IMAGE)[..expected.len()], expected);
    }
}

#[test]
fn loads_convert_their_formats() {
    Setup::new(flat(Format::R8G8B8A8_SINT), |_| [0x8001_7ffe]).check(&[
        (LOAD, "1 1", "-2 127 1 -128"),
        ("image_load v[20:21], v0, s[0:7] dmask:13 dim:2D a16 d16", "0x10001", "0x1fffe 0xff80"),
        ("image_load_pck v20, v[0:1], s[0:7] dmask:1 dim:2D", "1 1", "0x80017ffe"),
    ]);
    Setup::new(flat(Format::R32G32_UINT), |_| [70000, 5]).check(&[
        (LOAD, "0 0", "70000 5 0 1"),
        ("image_load v20, v[0:1], s[0:7] dmask:3 dim:2D d16", "0 0", "0x5ffff"),
        ("image_load_pck v[20:23], v[0:1], s[0:7] dmask:15 dim:2D", "0 0", "70000 5 0 0"),
    ]);
    Setup::new(image(Format::R8G8_UNORM, ImageType::D2, [4, 2, 1], 2), |[.., level]| [0xff33 + level]).check(&[
        (LOAD, "0 0", "0.2 1.0 0.0 1.0"),
        ("image_load_pck_sgn v20, v[0:1], s[0:7] dmask:1 dim:2D", "0 0", "0xffffff33"),
        ("image_load_mip_pck v20, v[0:2], s[0:7] dmask:1 dim:2D", "0 0 1", "0xff34"),
        ("image_load_mip_pck_sgn v20, v[0:2], s[0:7] dmask:1 dim:2D", "0 0 1", "0xffffff34"),
    ]);
}

#[test]
fn components_that_vulkan_orders_otherwise_come_out_in_place() {
    // The numbers of 5_6_5, 1_5_5_5, 5_5_5_1 and 4_4_4_4, whose names list the widths from the top bit down.
    let texels = [
        (133, 0x07ff, "1.0 1.0 0.0 1.0"),
        (134, 0x801f, "1.0 0.0 0.0 1.0"),
        (135, 0x07c1, "1.0 0.0 1.0 0.0"),
        (136, 0xf530, "0.0 0.2 0.33 1.0"),
    ];
    for (number, texel, expected) in texels {
        let image = ImageDescriptor { format: DataFormat::from_number(number).unwrap(), ..flat(Format::R8_UNORM) };
        let sample = "image_sample_lz v[20:23], v[0:1], s[0:7], s[8:11] dmask:15 dim:2D";
        Setup::new(image, |_| [texel]).check(&[(LOAD, "0 0", expected), (sample, "0 0", expected)]);
    }
}

#[test]
fn outside_the_image_loads_give_zero_and_stores_do_nothing() {
    let swizzle = [Channel::X, Channel::Zero, Channel::X, Channel::One];
    let array = ImageDescriptor { swizzle, ..image(Format::R32_UINT, ImageType::D2Array, [4, 2, 2], 2) };
    let (setup, load) = (Setup::new(array, |_| [7]), "image_load_mip v[20:23], v[0:3], s[0:7] dmask:15 dim:2D_ARRAY");
    let mut rows = vec![(load, "1 0 1 1", "7 0 7 1")];
    for outside in ["4 0 0 0", "0 -1 0 0", "0 0 2 0", "2 0 0 1", "0 0 0 2", "0 0 0 -1"] {
        rows.push((load, outside, "0 0 0 1"));
        rows.push(("image_store_mip v20, v[0:3], s[0:7] dmask:1 dim:2D_ARRAY", outside, ""));
    }
    rows.push(("image_atomic_add v20, v[0:2], s[0:7] dmask:1 dim:2D_ARRAY glc", "4 0 0", "0"));
    for memory in setup.check(&rows) {
        assert!(memory.bytes_at(IMAGE) == setup.memory.bytes_at(IMAGE));
    }
}

#[test]
fn stored_integers_are_clamped_to_their_format() {
    let store = "image_store v[2:5], v[0:1], s[0:7] dmask:15 dim:2D";
    let zeros = |format| Setup::new(flat(format), |_| [0]);
    check_with_memory(&zeros(Format::R8G8B8A8_SINT), &[(store, "0 0 300 -300 -5 127", "")], "0x7ffb807f");
    check_with_memory(&zeros(Format::A2B10G10R10_UINT_PACK32), &[(store, "0 0 -1 1024 1 4", "")], "0xc01fffff");
}

#[test]
fn stores_undo_the_swizzle_and_leave_missing_components_zero() {
    let swizzle = [Channel::Y, Channel::Z, Channel::W, Channel::X];
    let setup = Setup::new(ImageDescriptor { swizzle, ..flat(Format::R8G8B8A8_UNORM) }, |_| [0x1111_1111]);
    let rows = [
        ("image_store v[2:5], v[0:1], s[0:7] dmask:15 dim:2D", "0 0 0.2 0.4 0.6 1.0", ""),
        ("image_store v[2:3], v[0:1], s[0:7] dmask:5 dim:2D", "1 0 0.2 1.0", ""),
        ("image_store v2, v[0:1], s[0:7] dmask:3 dim:2D d16", "2 0 0x3c003400", ""),
        ("image_store_pck v2, v[0:1], s[0:7] dmask:1 dim:2D", "3 0 0x12345678", ""),
        // A lane sees what it has written, through a view of any format.
        (LOAD, "0 0", "0.2 0.4 0.6 1.0"),
        ("image_load_pck v20, v[0:1], s[0:7] dmask:1 dim:2D glc", "3 0", "0x12345678"),
    ];
    check_with_memory(&setup, &rows, "0x996633ff 0xff003300 0x00ff4000 0x12345678");
}

#[test]
fn a_store_reaches_any_level() {
    let setup = Setup::new(image(Format::R16_UINT, ImageType::D2, [8, 2, 1], 2), |_| [0]);
    let rows = [
        ("v_mov_b32 v2, 1; image_store_mip v3, v[0:2], s[0:7] dmask:1 dim:2D", "0 0 0 5", ""),
        ("image_store_mip v3, v[0:2], s[0:7] dmask:1 dim:2D", "1 0 1 70000", ""),
        ("image_store_mip_pck v3, v[0:2], s[0:7] dmask:1 dim:2D", "2 0 1 0x10007", ""),
        ("image_load_mip v20, v[0:2], s[0:7] dmask:1 dim:2D glc", "0 0 1", "5"),
    ];
    // The smallest level comes first in memory.
    check_with_memory(&setup, &rows, "0xffff0005 7");
}

#[test]
fn each_sample_has_its_own_colour() {
    let array = ImageDescriptor { samples: 4, ..image(Format::R32_UINT, ImageType::D2MultisampledArray, [2, 2, 2], 1) };
    Setup::new(array, |[x, y, layer, _]| [100 * layer + 10 * y + x]).check(&[
        ("image_load v20, v[0:3], s[0:7] dmask:1 dim:2D_MSAA_ARRAY", "1 1 1 2", "116"),
        ("image_load v20, v[0:3], s[0:7] dmask:1 dim:2D_MSAA_ARRAY", "1 1 1 4", "0"),
        ("image_msaa_load v[20:22], v[0:2], s[0:7] dmask:11 dim:2D_MSAA", "1 1 0", "14 15 17"),
        ("image_get_resinfo v[20:23], v0, s[0:7] dmask:15 dim:2D_MSAA_ARRAY", "0", "2 2 2 1"),
    ]);
    let map = ImageDescriptor { format: DataFormat::from_number(161).unwrap(), ..flat(Format::R8_UINT) };
    Setup::new(map, |_| [0]).check(&[("image_load v20, v[0:1], s[0:7] dmask:1 dim:2D", "0 0", "0x76543210")]);
}

/// Each operation finds what the one before it left.
fn check_atomics(setup: &Setup, steps: &[(&str, &str, &str)], last: &str) {
    let rows: Vec<_> = (steps.iter())
        .map(|&(opcode, data, old)| {
            let count = words(data).len();
            let moves: String = (0..count).map(|word| format!("v_mov_b32 v{}, v{word};", 20 + word)).collect();
            let (last, mask) = (19 + count, (1 << count) - 1);
            let code = format!("{moves} {opcode} v[20:{last}], v[8:9], s[0:7] dmask:{mask} dim:2D glc");
            let kept = data.split_whitespace().skip(words(old).len());
            (code, data, [old].into_iter().chain(kept).collect::<Vec<_>>().join(" "))
        })
        .collect();
    let rows: Vec<_> = rows.iter().map(|(code, data, results)| (code.as_str(), *data, results.as_str())).collect();
    check_with_memory(setup, &rows, last);
}

#[test]
fn atomic_operations_on_words() {
    let steps = [
        ("image_atomic_add", "5", "10"),
        ("image_atomic_sub", "16", "15"),
        ("image_atomic_umax", "3", "-1"),
        ("image_atomic_smax", "3", "-1"),
        ("image_atomic_smin", "-2", "3"),
        ("image_atomic_umin", "12", "-2"),
        ("image_atomic_and", "6", "12"),
        ("image_atomic_or", "1", "4"),
        ("image_atomic_xor", "3", "5"),
        ("image_atomic_inc", "7", "6"),
        ("image_atomic_inc", "7", "7"),
        ("image_atomic_dec", "9", "0"),
        ("image_atomic_cmpswap", "1 8", "9"),
        ("image_atomic_cmpswap", "2 9", "9"),
        ("image_atomic_swap", "-1.5", "2"),
        ("image_atomic_fmin", "-2.5", "-1.5"),
        ("image_atomic_fmax", "-0.0", "-2.5"),
        ("image_atomic_fcmpswap", "3.0 1.0", "0x80000000"),
        ("image_atomic_fcmpswap", "4.0 0.0", "0x80000000"),
    ];
    check_atomics(&Setup::new(flat(Format::R32_SFLOAT), |_| [10]), &steps, "4.0 10");
}

#[test]
fn atomic_operations_on_pairs_of_words() {
    let steps = [
        ("image_atomic_add", "1 0", "-1 0"),
        ("image_atomic_dec", "0 2", "0 1"),
        ("image_atomic_cmpswap", "0 0x40000000 -1 0", "-1 0"),
        ("image_atomic_fmin", "1 0xbff00000", "0 0x40000000"),
    ];
    check_atomics(&Setup::new(flat(Format::R32G32_UINT), |_| [u32::MAX, 0]), &steps, "1 0xbff00000");
}
