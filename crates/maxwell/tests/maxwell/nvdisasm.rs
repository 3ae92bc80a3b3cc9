//! Asks NVIDIA's disassembler what words mean.

use std::fs;
use std::path::Path;
use std::process::{self, Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};

const NOP: u64 = 0x50b0_0000_0007_0f00;
/// Schedules three instructions with no barriers, no reuse of operands and no dual issue.
const SCHEDULE: u64 = 0x001f_8000_fc00_07e0;

/// Lays instructions out as code, in groups of three after a scheduling word.
pub fn code(words: &[u64]) -> Vec<u8> {
    let group = |three: &[u64]| {
        let mut group = [SCHEDULE, NOP, NOP, NOP];
        group[1..=three.len()].copy_from_slice(three);
        group
    };
    words.chunks(3).flat_map(group).flat_map(u64::to_le_bytes).collect()
}

/// Which instruction lies at a hexadecimal address.
fn index(address: &str) -> Option<usize> {
    let word = usize::from_str_radix(address, 16).ok()? / 8;
    (word - word / 4).checked_sub(1)
}

fn run(words: &[u64]) -> Output {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let name = format!("maxwell-{}-{}.bin", process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&file, code(words)).unwrap();
    let output = Command::new("nvdisasm").args(["--binary", "SM53"]).arg(&file).output();
    fs::remove_file(file).unwrap();
    output.expect("cannot run nvdisasm, which `cargo xtask test` installs")
}

/// The text of each word, or nothing for one that nvdisasm refuses.
pub fn disassemble(words: &[u64]) -> Vec<Option<String>> {
    // One refused word suppresses the listing, so a second run does without them. The only ones that it does not
    // name are those whose low 63 bits are zero.
    let refusals = String::from_utf8(run(words).stderr).unwrap();
    let named = refusals.lines().filter_map(|line| index(line.split_once("at address 0x")?.1));
    let refused: Vec<_> = named.chain((0..words.len()).filter(|&index| words[index] << 1 == 0)).collect();
    let mut accepted = words.to_vec();
    refused.iter().for_each(|&index| accepted[index] = NOP);

    let output = run(&accepted);
    assert!(output.status.success(), "nvdisasm failed: {}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();
    let text = |line: &str| Some(line.split_once("*/")?.1.split_once(';')?.0.trim().to_owned());
    let mut texts: Vec<_> = listing.lines().filter_map(text).map(Some).take(words.len()).collect();
    assert_eq!(texts.len(), words.len(), "nvdisasm left out some words");
    refused.iter().for_each(|&index| texts[index] = None);
    texts
}
