//! Memory as a guest sees it, and as a device does.

use shaderlift_target::Faults;

use crate::{DATA_ADDRESS, module, run_with};

const PAGE_WORDS: usize = 4096;

#[test]
fn a_guest_access_that_leaves_its_pages_is_cut_short_and_recorded() {
    let body = "%edge = place 0x100003ffe:i64, true, $guest
                %old: i32 = load %edge \n store %edge, 0x11223344
                %skipped = place 8:i64, false, $guest \n %zero: i32 = load %skipped
                %both = vector %old, %zero \n %first = place 0, true, $data \n store %first, %both
                trap true, 64 \n trap false, 68";
    let (words, faults) = run_with(&module("memory $guest = guest", body), &[0xaabb_ccdd; PAGE_WORDS]).unwrap();
    assert_eq!([words[0], words[1], words[PAGE_WORDS - 1]], [0xaabb, 0, 0x3344_ccdd]);
    assert_eq!(faults, Faults { misses: vec![DATA_ADDRESS + 0x4000], traps: vec![64], names: vec![] });
}

#[test]
fn shared_memory_ends_without_a_fault_and_atomics_ignore_low_bits() {
    let body = "%inside = place 4, true, $shared \n store %inside, 5
                %askew = place 7, true, $shared \n %five = atomic.add %askew, 1 \n %six: i32 = load %inside
                %outside = place 8, true, $shared \n store %outside, 9 \n %none = atomic.swap %outside, 3
                %all = vector %five, %six, %none \n %first = place 0, true, $data \n store %first, %all";
    let found = run_with(&module("memory $shared = shared words 2", body), &[9; 3]).unwrap();
    assert_eq!(found, (vec![5, 6, 0], Faults::default()));
}

#[test]
fn each_lane_has_its_own_private_memory() {
    let declarations = "group_size 3, 1, 1 \n memory $a = private words 1 \n memory $b = private words 1";
    let body = "%a = element 0, $a \n %b = element 0, $b \n store %a, %i \n store %b, 7
                %kept: i32 = load %a \n %slot = element %i, $data \n store %slot, %kept";
    assert_eq!(run_with(&module(declarations, body), &[9; 3]).unwrap().0, [0, 1, 2]);
}

/// Walks the page table to the buffer's device address, and loads four words at an offset from it.
fn load_from_device(offset: i32) -> Result<Vec<u32>, String> {
    let declarations = "memory $device = device \n memory $pages = buffer binding 0, read_only";
    let body = format!(
        "%directory = element 3, $pages \n %leaf: i64 = load %directory \n %position: i32 = trunc %leaf
         %entry = element %position, $pages \n %page: i64 = load %entry \n %address = iadd %page, {offset}:i64
         %pointer = element %address, $device \n %words: i32x4 = load %pointer
         %first = element 0, $data \n store %first, %words"
    );
    let found = run_with(&module(declarations, &body), &[0, 0, 0, 0, 1, 2, 3, 4]);
    found.map(|(words, _)| words[..4].to_vec()).map_err(|error| error.to_string())
}

#[test]
fn device_addresses_come_from_the_page_table_and_are_checked() {
    assert_eq!(load_from_device(16), Ok(vec![1, 2, 3, 4]));
    assert!(load_from_device(4).unwrap_err().contains("misaligned"));
    assert!(load_from_device(-16).unwrap_err().contains("outside memory"));
    assert!(load_from_device(0x4000).unwrap_err().contains("outside memory"));
}

#[test]
fn an_element_must_be_in_range_and_bound() {
    let past_the_end = "%count = length $data, 8 \n %slot = element %count, $data \n store %slot, 0:i64";
    let error = run_with(&module("", past_the_end), &[0]).unwrap_err().to_string();
    assert!(error.starts_with("element 0x800 of 8 bytes is outside memory $0"), "{error}");

    let unbound = module("memory $other = buffer binding 7", "%slot = element 0, $other \n store %slot, 0");
    assert!(run_with(&unbound, &[0]).unwrap_err().to_string().starts_with("no buffer is bound at 7"));
}

#[test]
fn the_fault_buffer_is_read_back() {
    let body = &format!("%slot = element 0, $faults \n store %slot, {:#x}:i64", !0x1234_u64);
    let (_, faults) = run_with(&module("memory $faults = buffer binding 1", body), &[0]).unwrap();
    assert_eq!(faults.misses, [0x1234]);
}

#[test]
fn an_image_is_refused_by_its_offset() {
    let body = "%image = element 0, $image \n %levels: i32 = image_read %image, levels ; +0x18
                %first = place 0, true, $data \n store %first, %levels";
    let error = run_with(&module("memory $image = image binding 3, sampled 2d float", body), &[0]).unwrap_err();
    assert!(error.to_string().contains("at offset 0x18 uses an image"), "{error}");
}
