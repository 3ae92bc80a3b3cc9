//! Compares the disassembler with nvdisasm, on the text of legal words and on which words are legal.

use std::collections::BTreeMap;
use std::env;

use fastrand::Rng;
use shaderlift_maxwell::{Instruction, Listing, encodings, is_scheduling_word};

use crate::nvdisasm;

/// Whether nvdisasm, though it printed a word, found no name for the value of a field.
fn has_reserved_value(text: &str) -> bool {
    let is_unnamed_query = text.contains("TXQ") && !text.contains("TEX_");
    text.contains("INVALID") || text.contains("???") || is_unnamed_query
}

/// nvdisasm's spacing differs from one encoding to the next.
fn unspaced(text: &str) -> String {
    text.split_whitespace().collect()
}

fn assert_agreement(words: &[u64], seed: u64) {
    let listing = Listing::of_code(&nvdisasm::code(words));
    let ours = listing.lines.iter().filter(|line| !is_scheduling_word(line.offset));
    let mut differences = BTreeMap::<_, Vec<_>>::new();
    for (line, theirs) in ours.zip(nvdisasm::disassemble(words)) {
        let expected = theirs.as_deref().filter(|text| !has_reserved_value(text)).unwrap_or(".illegal");
        if unspaced(&line.text) != unspaced(expected) {
            let name = Instruction::decode(line.word).map(|instruction| instruction.encoding().name());
            let name = name.or(expected.split([' ', '.']).find(|part| !part.starts_with('@'))).unwrap_or_default();
            let theirs = theirs.as_deref().unwrap_or("refused");
            differences
                .entry(name.to_owned())
                .or_default()
                .push(format!("{:016x} {} | {theirs}", line.word, line.text));
        }
    }
    let summary = |(name, all): (&String, &Vec<String>)| {
        format!("{name}: {}\n  {}\n", all.len(), all[..all.len().min(3)].join("\n  "))
    };
    let report: String = differences.iter().map(summary).collect();
    assert!(differences.is_empty(), "with seed {seed}, ours | nvdisasm's:\n{report}");
}

/// `SHADERLIFT_SEED` picks another sample.
fn seed() -> u64 {
    env::var("SHADERLIFT_SEED").map_or(0, |seed| seed.parse().expect("SHADERLIFT_SEED is not a number"))
}

/// The start and width of fields, and what they hold when not in use: `RZ`, `PT`, or a condition that is always true.
const IDLE_FIELDS: [(u8, u8, u64); 8] =
    [(0, 5, 15), (8, 8, 255), (20, 8, 255), (28, 8, 0), (39, 4, 7), (39, 8, 255), (47, 4, 7), (48, 3, 7)];

/// Random bits. Many fields mean something special when they are all zeros or all ones, so those are made common.
fn random_word(rng: &mut Rng) -> u64 {
    const FIELD_STARTS: [u32; 13] = [0, 8, 16, 20, 28, 31, 36, 39, 43, 47, 48, 51, 64];
    let mut word = match rng.u8(..4) {
        0 => rng.u64(..) & rng.u64(..) & rng.u64(..),
        1 => rng.u64(..64) << (4 * rng.u8(..13)) | rng.u64(..) << 51,
        _ => rng.u64(..),
    };
    let odds = rng.u8(3..12);
    for bounds in FIELD_STARTS.windows(2) {
        let field = u64::MAX >> (64 - bounds[1]) & u64::MAX << bounds[0];
        match rng.u8(..odds) {
            0 => word |= field,
            1 => word &= !field,
            _ => {}
        }
    }
    // Compilers leave most fields idle at once, and the text then drops some of them.
    if rng.u8(..4) == 0 {
        for (start, width, idle) in IDLE_FIELDS {
            if rng.u8(..3) != 0 {
                word = word & !(((1 << width) - 1) << start) | idle << start;
            }
        }
    }
    word
}

/// The video instructions leave their types out of the text for one combination, which a sample rarely meets.
#[test]
fn every_pair_of_video_types() {
    let types = |n: u64| (n & 7) << 28 | (n >> 3 & 7) << 36 | n >> 6 << 48;
    let rows = encodings().iter().filter(|row| row.name().starts_with('V'));
    let words: Vec<_> = rows.flat_map(|row| (0..512).map(|n| row.fixed_bits().1 | types(n) | 1)).collect();
    assert_agreement(&words, 0);
}

#[test]
fn immediates_that_the_text_leaves_out() {
    const IDE: u64 = 0xe390_0000_c100_0000;
    const R2P: u64 = 0x38f0_000f_fff7_0000;
    assert_agreement(&[IDE, IDE ^ 1 << 20, R2P, R2P ^ 1 << 20], 0);
}

/// This sample owes nothing to the table, so it finds encodings that the table lacks.
#[test]
fn every_opcode() {
    let rng = &mut Rng::with_seed(seed());
    let words: Vec<_> = (0..1 << 16).map(|opcode| opcode << 48 | random_word(rng) & u64::MAX >> 16).collect();
    assert_agreement(&words, seed());
}

#[test]
fn every_encoding_with_random_fields() {
    let rng = &mut Rng::with_seed(seed());
    let mut words = Vec::new();
    for encoding in encodings() {
        let (mask, bits) = encoding.fixed_bits();
        let is_of_row = |word: &u64| Instruction::decode(*word).is_some_and(|it| std::ptr::eq(it.encoding(), encoding));
        let legal = (0..10_000).map(|_| bits | random_word(rng) & !mask).find(is_of_row);
        let legal = legal.unwrap_or_else(|| panic!("no word decodes as {} {bits:016x}", encoding.name()));
        // Its neighbours test the fixed bits too.
        words.extend((0..64).map(|bit| legal ^ 1 << bit));
        words.extend((0..200).map(|_| bits | random_word(rng) & !mask));
    }
    assert_agreement(&words, seed());
}
