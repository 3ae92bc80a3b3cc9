//! Reading cubins and DKSH files.

use shaderlift_maxwell::{File, FileError};

use crate::nvdisasm;

const CUBIN: &[u8] = include_bytes!("data/pair.cubin");
const EXIT: u64 = 0xe300_0000_0007_000f;
const KIL: u64 = 0xe330_0000_0007_000f;

/// A vertex program with an alternate, a fragment program with constants after it, and a compute program.
fn dksh() -> Vec<u8> {
    let mut file = vec![0; 0x600];
    let mut put = |at: usize, bytes: &[u8]| file[at..][..bytes.len()].copy_from_slice(bytes);
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    put(0, b"DKSH");
    put(4, &words(&[24, 0x100, 0x500, 24, 3]));
    put(24, &words(&[0, 0x30, 4, 0, 0, 0, 0x130]));
    put(88, &words(&[1, 0x230, 4, 0x300, 16]));
    put(152, &words(&[5, 0x400, 4, 0, 0, 0, 64]));
    for (address, word) in [(0x80, EXIT), (0x180, EXIT), (0x280, KIL), (0x400, EXIT)] {
        put(0x100 + address, &nvdisasm::code(&[word]));
    }
    put(0x400, &[0xff; 16]);
    file
}

fn texts(file: &[u8], entry: &str) -> Vec<String> {
    File::parse(file).unwrap().disassemble(Some(entry)).unwrap().lines.into_iter().map(|line| line.text).collect()
}

#[test]
fn a_cubin_has_a_program_for_each_kernel() {
    let names: Vec<_> = File::parse(CUBIN).unwrap().programs.into_iter().map(|program| program.name).collect();
    assert_eq!(names, ["count", "twice"]);
    assert_eq!(texts(CUBIN, "twice")[4..8], [".schedule", "LDG.E R0, [R2]", "FADD R0, R0, R0", "STG.E [R2], R0"]);
}

#[test]
fn a_cubin_of_another_generation_is_named() {
    let mut cubin = CUBIN.to_vec();
    cubin[48] = 86;
    assert_eq!(File::parse(&cubin), Err(FileError::Architecture(86)));
    (cubin[8], cubin[49]) = (8, 100);
    assert_eq!(File::parse(&cubin), Err(FileError::Architecture(100)));
}

#[test]
fn dksh_code_starts_after_the_header_and_ends_before_the_constants() {
    let bytes = dksh();
    let file = File::parse(&bytes).unwrap();
    let starts: Vec<_> = file.programs.iter().map(|program| (&*program.name, program.address)).collect();
    assert_eq!(starts, [("vertex", 0x80), ("vertex-alternate", 0x180), ("fragment", 0x280), ("compute", 0x400)]);
    assert_eq!(texts(&bytes, "fragment"), [".schedule", "KIL", "NOP", "NOP"]);
    let missing = file.disassemble(Some("main")).unwrap_err().to_string();
    assert!(missing.ends_with("`main`; there are: vertex, vertex-alternate, fragment, compute"), "{missing}");
}

#[test]
fn damaged_files_do_not_panic() {
    let mut rng = fastrand::Rng::with_seed(0);
    let dksh = dksh();
    assert!((0..dksh.len()).all(|length| File::parse(&dksh[..length]).is_err()));
    for original in [CUBIN, &dksh] {
        for _ in 0..3000 {
            let mut bytes = original.to_vec();
            for _ in 0..rng.u8(1..20) {
                bytes[rng.usize(..original.len())] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            }
            if let Ok(file) = File::parse(&bytes) {
                assert!(8 * file.disassemble(None).unwrap().lines.len() <= bytes.len());
            }
        }
    }
}
