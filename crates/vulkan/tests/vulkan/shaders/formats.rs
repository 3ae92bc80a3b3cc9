//! Formatted buffer instructions, against the definitions of the formats.

use shaderlift::rdna::descriptor::{Bounds, BufferDescriptor, Channel, DataFormat, Numeric};

use super::*;

const LANES: u32 = 16;
const TABLE: u64 = DATA + 0x1_0000;

fn formats() -> impl Iterator<Item = &'static DataFormat> {
    DataFormat::all().filter(|format| format.number < 128)
}

fn records(address: u64, format: u32) -> BufferDescriptor {
    BufferDescriptor { stride: 16, bounds: Bounds::Index, format, ..BufferDescriptor::raw(address, LANES) }
}

/// One element for each lane: the extremes, then seeded bits.
fn elements() -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(1);
    let extremes = [0, u32::MAX, 0x8080_8080, 0x8000_8000, 0x7f7f_7f7f, 0x0001_0001].map(|word| [word; 4]);
    extremes.into_iter().flatten().chain(std::iter::repeat_with(|| random.u32(..))).take(4 * LANES as usize).collect()
}

fn field(format: &DataFormat, element: &[u32], component: usize) -> u32 {
    let bits = element.iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word));
    (bits >> format.offset(component) & ((1 << format.widths[component]) - 1)) as u32
}

/// What a shader sees of a component.
fn seen(format: &DataFormat, element: &[u32], component: usize) -> u32 {
    let (width, bits) = (i32::from(format.widths[component]), field(format, element, component));
    if width == 0 {
        return 0;
    }
    let signed = (bits << (32 - width)) as i32 >> (32 - width);
    let number = match format.numeric {
        Numeric::Uint => return bits,
        Numeric::Sint => return signed as u32,
        Numeric::Float if width == 32 => return bits,
        Numeric::Unorm | Numeric::Srgb => f64::from(bits) / (2f64.powi(width) - 1.0),
        Numeric::Snorm => (f64::from(signed) / (2f64.powi(width - 1) - 1.0)).max(-1.0),
        Numeric::Uscaled => bits.into(),
        Numeric::Sscaled => signed.into(),
        Numeric::Float => {
            let digits = width.min(15) - 5;
            let (exponent, fraction) =
                ((bits >> digits & 31) as i32, f64::from(bits % (1 << digits)) / 2f64.powi(digits));
            let size = match exponent {
                0 => fraction * 2f64.powi(-14),
                31 if fraction == 0.0 => f64::INFINITY,
                31 => f64::NAN,
                _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
            };
            if bits >> 15 != 0 { -size } else { size }
        }
    };
    (number as f32).to_bits()
}

fn is_nan(format: &DataFormat, word: u32) -> bool {
    format.numeric == Numeric::Float && f32::from_bits(word).is_nan()
}

/// Runs `body` with each format's descriptor in `s[8:11]`, and the offset of its results in `s6`.
///
/// The loop leaves its descriptors untraced, and the unrolled form traces them.
fn for_each_format(body: &str, descriptors: &[u32], data: &[u32]) -> Vec<(&'static str, Regions)> {
    let (count, step) = (formats().count(), 16 * LANES);
    let round = format!("s_load_dwordx4 s[8:11], s[4:5], s7; {body}; s_add_u32 s6, s6, {step}; s_add_u32 s7, s7, 16\n");
    let start = "v_lshlrev_b32 v1, 4, v0; s_mov_b32 s6, 0; s_mov_b32 s7, 0\n";
    let capture =
        |source: String| compute(&source, LANES, &halves(TABLE), memory([(TABLE, descriptors), (DATA, data)]));
    let looped = capture(format!("{start} next: {round} s_cmp_lt_u32 s7, {}; s_cbranch_scc1 next", 16 * count));
    let traced = replay(&capture(start.to_owned() + &round.repeat(count)), &host(), Form::Specialised).memory;
    outcomes(&looped).into_iter().chain([("traced", traced)]).collect()
}

#[test]
fn every_format_loads_as_it_is_defined() {
    let (elements, descriptors): (_, Vec<_>) =
        (elements(), formats().flat_map(|format| records(DATA, format.number).to_words()).collect());
    let body =
        "buffer_load_format_xyzw v[4:7], v0, s[8:11], 0 idxen; buffer_store_dwordx4 v[4:7], v1, s[0:3], s6 offen";
    for (way, memory) in for_each_format(body, &descriptors, &elements) {
        let mut found = words_at(&memory, RESULTS, formats().count() * elements.len()).into_iter();
        for (format, element) in formats().flat_map(|format| elements.chunks(4).map(move |element| (format, element))) {
            for (expected, found) in (0..4).map(|component| seen(format, element, component)).zip(&mut found) {
                let agrees = found == expected || (is_nan(format, found) && is_nan(format, expected));
                assert!(agrees, "{way}: {format:?} of {element:x?} gave {found:#x}, not {expected:#x}");
            }
        }
    }
}

#[test]
fn every_format_stores_what_it_loads() {
    let elements = elements();
    let values = |format| {
        elements.chunks(4).flat_map(move |element| (0..4).map(move |component| seen(format, element, component)))
    };
    let (data, step): (Vec<_>, _) = (formats().flat_map(values).collect(), u64::from(16 * LANES));
    let descriptors =
        formats().zip(0..).flat_map(|(format, row)| records(RESULTS + row * step, format.number).to_words());
    let body = format!(
        "s_mov_b32 s12, {:#x}; s_mov_b32 s13, s5; v_add_nc_u32 v2, s6, v1; global_load_dwordx4 v[4:7], v2, s[12:13]
        buffer_store_format_xyzw v[4:7], v0, s[8:11], 0 idxen",
        DATA as u32
    );
    for (way, memory) in for_each_format(&body, &descriptors.collect::<Vec<_>>(), &data) {
        let stored = words_at(&memory, RESULTS, data.len());
        let formats = formats().flat_map(|format| [format; LANES as usize]);
        for ((format, given), element) in formats.zip(data.chunks(4)).zip(stored.chunks(4)) {
            assert!(bytes(element)[format.bytes as usize..].iter().all(|&byte| byte == 0xcd), "{way}: {format:?}");
            for (component, &given) in given.iter().enumerate() {
                let found = seen(format, element, component);
                let agrees = found == given || (is_nan(format, found) && is_nan(format, given));
                assert!(agrees, "{way}: {format:?} stored {given:#x} as {found:#x}");
            }
        }
    }
}

#[test]
fn stores_saturate_and_round_to_nearest() {
    let rows = [
        ("8_8_8_8_SINT", "300, -300, 5, -5", 0xfb05_807f),
        ("8_8_8_8_UINT", "300, -1, 5, 0", 0x0005_ffff),
        ("8_8_8_8_UNORM", "2.0, -1.0, 0.5, 0x7fc00000", 0x0080_00ff),
        ("8_8_8_8_SNORM", "2.0, -2.0, 0.5, 0x7fc00000", 0x0040_817f),
        ("16_16_FLOAT", "1.0, -2.0, 0, 0", 0xc000_3c00),
        ("10_11_11_FLOAT", "1.0, -1.0, 2.0, 0", 0x8000_03c0),
    ];
    let mut source = String::new();
    for (row, (format, values, _)) in rows.iter().enumerate() {
        source.extend(values.split(", ").zip(4..).map(|(value, register)| format!("v_mov_b32 v{register}, {value}\n")));
        source +=
            &format!("tbuffer_store_format_xyzw v[4:7], off, s[0:3], 0 format:[BUF_FMT_{format}] offset:{}\n", 4 * row);
    }
    expect(&compute(&source, 1, &[], Regions::default()), &rows.map(|row| row.2));
}

#[test]
fn channels_are_chosen_by_the_descriptor_even_out_of_range() {
    const BYTES_AS_INTEGERS: u32 = 60;
    let source = "v_lshlrev_b32 v1, 4, v0; buffer_load_format_xyzw v[4:7], v0, s[4:7], 0 idxen
        buffer_store_dwordx4 v[4:7], v1, s[0:3], 0 offen";
    let channels = [Channel::Z, Channel::Zero, Channel::X, Channel::One];
    let buffer = BufferDescriptor { channels, records: 1, ..records(DATA, BYTES_AS_INTEGERS) };
    let data = memory([(DATA, &[0x0403_0201; 8])]);
    expect(&compute(source, 2, &buffer.to_words(), data.clone()), &[3, 0, 1, 1, 0, 0, 0, 1]);
    expect(&compute(source, 1, &BufferDescriptor { records: 0, ..buffer }.to_words(), data), &[0, 0, 0, 1]);
}

#[test]
fn narrow_components_share_registers() {
    let source = "v_mov_b32 v5, 0x12345678; v_mov_b32 v6, v5
        tbuffer_load_format_d16_xyz v[4:5], off, s[4:7], 0 format:[BUF_FMT_8_8_8_8_UNORM]
        buffer_load_format_d16_hi_x v6, off, s[4:7], 0 offset:4; buffer_store_dwordx3 v[4:6], off, s[0:3], 0
        tbuffer_store_format_d16_xy v4, off, s[0:3], 0 format:[BUF_FMT_32_32_FLOAT] offset:12";
    let data = memory([(DATA, &[0x00ff_00ff, (-2f32).to_bits()])]);
    let capture = compute(source, 1, &BufferDescriptor::raw(DATA, 8).to_words(), data);
    expect(&capture, &[0x0000_3c00, 0x1234_3c00, 0xc000_5678, 1f32.to_bits(), 0]);
}
