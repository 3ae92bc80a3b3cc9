//! Where buffer instructions go, and which of them are out of range.

use shaderlift::rdna::descriptor::{Bounds, BufferDescriptor};

use super::*;

const LANES: u32 = 16;
const DATA_WORDS: u32 = 0x1000;

/// The manual's address of a piece, if it is in range.
fn address(buffer: &BufferDescriptor, lane: u32, [index, offset, scalar]: [u32; 3], size: u32) -> Option<u64> {
    let index = index + if buffer.adds_lane { lane } else { 0 };
    let is_out = match buffer.bounds {
        Bounds::IndexAndOffset => index >= buffer.records || offset >= buffer.stride,
        Bounds::Index => index >= buffer.records,
        Bounds::Unchecked => buffer.records == 0,
        Bounds::Raw if buffer.swizzle.is_some() && buffer.stride != 0 => {
            index >= buffer.records || offset + size > buffer.stride
        }
        Bounds::Raw => offset + scalar + size > buffer.records,
    };
    let position = match buffer.swizzle {
        Some(records) => {
            (index / records * buffer.stride + offset / 4 * 4) * records + index % records * 4 + offset % 4
        }
        None => index * buffer.stride + offset,
    };
    let address = buffer.address + u64::from(position + scalar);
    (!is_out).then_some(if size == 4 { address & !3 } else { address })
}

fn descriptors() -> impl Iterator<Item = BufferDescriptor> {
    let raw = BufferDescriptor::raw(DATA, 96);
    let records = BufferDescriptor { stride: 32, records: 9, bounds: Bounds::Index, ..raw };
    [
        raw,
        BufferDescriptor { records: 100, address: DATA + 20, ..raw },
        BufferDescriptor { records: 70, ..raw },
        BufferDescriptor { address: DATA + 3, records: 93, ..raw },
        BufferDescriptor { records: 0, ..raw },
        BufferDescriptor { stride: 8, ..raw },
        records,
        BufferDescriptor { address: DATA + 48, stride: 12, bounds: Bounds::IndexAndOffset, ..records },
        BufferDescriptor { bounds: Bounds::Unchecked, ..records },
        BufferDescriptor { swizzle: Some(8), ..records },
        BufferDescriptor { swizzle: Some(16), adds_lane: true, records: 20, bounds: Bounds::Raw, ..records },
    ]
    .into_iter()
}

/// Each form's operands, with its index, offset and scalar offset in a lane. `v1` is 4 × lane and `v2` is 16 × lane.
type AddressForm = (&'static str, fn(u32) -> [u32; 3]);
const FORMS: [AddressForm; 6] = [
    ("v2, s[4:7], 0 offen", |lane| [0, 16 * lane, 0]),
    ("v1, s[4:7], 8 offen offset:36", |lane| [0, 4 * lane + 36, 8]),
    ("off, s[4:7], 0 offset:64", |_| [0, 64, 0]),
    ("v0, s[4:7], 0 idxen", |lane| [lane, 0, 0]),
    ("v0, s[4:7], 4 idxen offset:8", |lane| [lane, 8, 4]),
    ("v[0:1], s[4:7], 0 idxen offen", |lane| [lane, 4 * lane, 0]),
];
const PROLOGUE: &str = "v_lshlrev_b32 v1, 2, v0; v_lshlrev_b32 v2, 4, v0; v_lshlrev_b32 v3, 5, v0\n";

fn data() -> Regions {
    memory([(DATA, &(0..DATA_WORDS).map(|word| word.wrapping_mul(0x9e37_79b1) | 0x80).collect::<Vec<_>>())])
}

#[test]
fn loads_follow_every_layout_and_bounds_mode() {
    let mut source = String::from(PROLOGUE);
    for (number, (operands, _)) in FORMS.iter().enumerate() {
        source += &format!(
            "buffer_load_dwordx4 v[4:7], {operands}; buffer_load_ubyte v8, {operands}
            s_mov_b32 s8, {}; buffer_store_dwordx4 v[4:7], v3, s[0:3], s8 offen
            buffer_store_dword v8, v3, s[0:3], s8 offen offset:16\n",
            number as u32 * 32 * LANES
        );
    }
    let data = data();
    for buffer in descriptors() {
        let mut expected = Vec::new();
        for (position, lane) in FORMS.iter().flat_map(|form| (0..LANES).map(|lane| (form.1(lane), lane))) {
            let word = |word: u32| address(&buffer, lane, [position[0], position[1] + 4 * word, position[2]], 4);
            expected.extend((0..4).map(|number| word(number).map_or(0, |address| words_at(&data, address, 1)[0])));
            expected.push(address(&buffer, lane, position, 1).map_or(0, |address| data.bytes_at(address)[0].into()));
            expected.extend([0xcdcd_cdcd; 3]);
        }
        println!("{buffer:x?}");
        expect(&compute(&source, LANES, &buffer.to_words(), data.clone()), &expected);
    }
}

#[test]
fn stores_and_atomics_out_of_range_change_nothing() {
    let [store, atomic] = [FORMS[0], FORMS[3]];
    let source = format!(
        "{PROLOGUE} v_mov_b32 v4, 0; v_mov_b32 v5, 0; buffer_store_dwordx2 v[4:5], {}
        s_waitcnt_vscnt null, 0; buffer_gl0_inv; s_barrier; v_mov_b32 v4, 1; buffer_atomic_add v4, {}",
        store.0, atomic.0
    );
    for buffer in descriptors() {
        let mut expected = data();
        for (lane, word) in (0..LANES).flat_map(|lane| [(lane, 0), (lane, 4)]) {
            address(&buffer, lane, [0, store.1(lane)[1] + word, 0], 4)
                .inspect(|&address| expected.write(address, &[0; 4]));
        }
        for address in (0..LANES).filter_map(|lane| address(&buffer, lane, atomic.1(lane), 4)) {
            expected.write(address, &bytes(&[words_at(&expected, address, 1)[0].wrapping_add(1)]));
        }
        for (way, memory) in outcomes(&compute(&source, LANES, &buffer.to_words(), data())) {
            assert!(memory.bytes_at(DATA) == expected.bytes_at(DATA), "{way}: {buffer:x?}");
        }
    }
}

#[test]
fn a_huge_index_or_offset_does_not_wrap_into_range() {
    let source = "v_mov_b32 v1, 0x10000000; buffer_load_dword v2, v1, s[4:7], 0 idxen
        v_mov_b32 v1, -4; buffer_load_dword v3, v1, s[8:11], 0 offen; buffer_store_dwordx2 v[2:3], off, s[0:3], 0";
    let records = BufferDescriptor { stride: 16, bounds: Bounds::Index, ..BufferDescriptor::raw(DATA, 4) };
    let user_data = [records.to_words(), BufferDescriptor::raw(DATA + 4, 64).to_words()].concat();
    expect(&compute(source, 1, &user_data, data()), &[0, 0]);
}

/// Stores the scalars from `s12` on.
fn scalars(count: u32) -> String {
    (0..count)
        .map(|word| {
            format!("; v_mov_b32 v1, s{}; buffer_store_dword v1, off, s[0:3], 0 offset:{}", 12 + word, 4 * word)
        })
        .collect()
}

#[test]
fn each_part_of_a_scalar_address_is_rounded_down_alone() {
    let source =
        format!("s_buffer_load_dword s12, s[4:7], 2; s_buffer_load_dword s13, s[4:7], s8 offset:3 {}", scalars(2));
    let user_data = [&BufferDescriptor::raw(DATA + 2, 64).to_words()[..], &[7]].concat();
    expect(&compute(&source, 1, &user_data, memory([(DATA, &[10; 1]), (DATA + 4, &[11; 16])])), &[10, 11]);
}

#[test]
fn a_scalar_load_counts_records_as_bytes_only_with_no_stride() {
    let source =
        format!("s_buffer_load_dwordx4 s[12:15], s[4:7], 0; s_buffer_load_dwordx4 s[16:19], s[4:7], 56 {}", scalars(8));
    let data = memory([(DATA, &(1..=32).collect::<Vec<_>>())]);
    for (stride, records, tail) in [(0, 64, [15, 16, 0, 0]), (4, 17, [15, 16, 17, 0]), (0, 56, [0; 4])] {
        let buffer =
            BufferDescriptor { stride, bounds: Bounds::IndexAndOffset, ..BufferDescriptor::raw(DATA, records) };
        expect(&compute(&source, 1, &buffer.to_words(), data.clone()), &[[1, 2, 3, 4], tail].concat());
    }
}

#[test]
fn scalar_stores_and_atomics_happen_once_for_the_wave() {
    let source = format!(
        "s_mov_b32 s12, 5; s_buffer_atomic_add s12, s[4:7], 4 glc; s_buffer_load_dword s13, s[4:7], 4 glc
        s_buffer_store_dword s13, s[0:3], 8 {}",
        scalars(2)
    );
    expect(&compute(&source, 64, &BufferDescriptor::raw(DATA, 8).to_words(), memory([(DATA, &[1, 2])])), &[2, 7, 7]);
}

#[test]
fn wide_float_and_compared_atomics_reach_a_buffer() {
    let source = "v_mov_b32 v2, -1; v_mov_b32 v3, 0; buffer_atomic_add_x2 v[2:3], off, s[0:3], 0
        v_cvt_f32_u32 v2, v0; buffer_atomic_fmax v2, off, s[0:3], 0 offset:8
        v_mov_b32 v2, 9; v_mov_b32 v3, 0xcdcdcdcd; buffer_atomic_cmpswap v[2:3], off, s[0:3], 0 offset:12
        v_mov_b32 v2, 99; buffer_atomic_inc v2, off, s[0:3], 0 offset:16";
    let sum = 0xcdcd_cdcd_cdcd_cdcd_u64 + 8 * u64::from(u32::MAX);
    expect(&compute(source, 8, &[], Regions::default()), &[&halves(sum)[..], &[7f32.to_bits(), 9, 7]].concat());
}

#[test]
fn a_descriptor_that_adds_the_lane_is_scratch_memory_where_a_shader_has_some() {
    let source = "v_lshlrev_b32 v1, 2, v0; v_and_b32 v2, 12, v1; buffer_store_dword v0, v2, s[4:7], 0 offen
        buffer_load_dword v3, v2, s[4:7], 0 offen; buffer_store_dword v3, v1, s[0:3], 0 offen";
    let scratch = BufferDescriptor { swizzle: Some(64), adds_lane: true, ..BufferDescriptor::raw(DATA, u32::MAX) };
    let mut capture = compute(source, 128, &scratch.to_words(), memory([(DATA, &[0; 4])]));
    capture.shaders[0].shader.scratch_bytes = 16;
    expect(&capture, &(0..128).collect::<Vec<_>>());
}

#[test]
fn a_scalar_load_sees_the_shaders_own_write_once_its_cache_is_cleared() {
    let source = format!(
        "s_load_dword s12, s[4:5], 0; v_mov_b32 v1, 0; v_mov_b32 v2, 6; global_store_dword v1, v2, s[4:5]
        s_waitcnt_vscnt null, 0; s_dcache_inv; s_load_dword s13, s[4:5], 0 {}",
        scalars(2)
    );
    expect(&compute(&source, 1, &halves(DATA), memory([(DATA, &[5])])), &[5, 6]);
}

#[test]
fn a_load_with_no_address_may_still_differ_between_lanes() {
    let source = "buffer_load_dword v2, off, s[4:7], 0; v_readfirstlane_b32 s8, v2; v_mov_b32 v2, s8
        v_lshlrev_b32 v1, 2, v0; buffer_store_dword v2, v1, s[0:3], 0 offen";
    let buffer =
        BufferDescriptor { stride: 4, adds_lane: true, bounds: Bounds::Index, ..BufferDescriptor::raw(DATA, 3) };
    expect(&compute(source, 3, &buffer.to_words(), memory([(DATA, &[5, 6, 7])])), &[5; 3]);
}
