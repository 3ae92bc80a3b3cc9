//! DKSH files: a table of programs, then one section that holds their code and constants.

use super::{FileError, Program, malformed};
use crate::is_scheduling_word;

const STAGES: [&str; 6] = ["vertex", "fragment", "geometry", "tess-control", "tess-evaluation", "compute"];
const VERTEX: u32 = 0;
const COMPUTE: u32 = 5;
const RECORD_BYTES: usize = 64;
/// The header that the hardware reads before the code of any stage but compute.
const SHADER_HEADER_BYTES: u32 = 0x50;

pub fn is_dksh(bytes: &[u8]) -> bool {
    bytes.starts_with(b"DKSH")
}

fn words<const N: usize>(bytes: &[u8]) -> Result<[u32; N], FileError> {
    let words = bytes.as_chunks().0.first_chunk().ok_or(malformed("it ends inside its header"))?;
    Ok(words.map(u32::from_le_bytes))
}

pub fn programs(bytes: &[u8]) -> Result<impl Iterator<Item = Result<Program<'_>, FileError>>, FileError> {
    let [_, _, control_bytes, code_bytes, table_start, count] = words(bytes)?.map(|word| word as usize);
    let part = |start: usize, length: usize| bytes.get(start..)?.get(..length);
    let table = part(table_start, count.saturating_mul(RECORD_BYTES));
    let table = table.ok_or(malformed("it ends inside its table of programs"))?;
    let section = part(control_bytes, code_bytes).ok_or(malformed("it ends inside its code"))?;

    // No length is given, so code runs up to whatever comes next.
    let (mut entries, mut starts) = (Vec::new(), Vec::new());
    for record in table.chunks(RECORD_BYTES) {
        let [stage, entry, _, constants, constant_bytes, _, alternate] = words(record)?;
        let name = *STAGES.get(stage as usize).ok_or(malformed("a program is of no known stage"))?;
        entries.push((name, entry, if stage == COMPUTE { 0 } else { SHADER_HEADER_BYTES }));
        if stage == VERTEX && alternate != 0 {
            entries.push(("vertex-alternate", alternate, SHADER_HEADER_BYTES));
        }
        starts.extend((constant_bytes != 0).then_some(constants));
    }
    starts.extend(entries.iter().map(|entry| entry.1));
    starts.sort_unstable();

    Ok(entries.into_iter().map(move |(name, entry, header_bytes)| {
        let address = entry.saturating_add(header_bytes);
        let next = starts.get(starts.partition_point(|&start| start <= entry));
        let code = section.get(address as usize..next.map_or(section.len(), |&next| next as usize));
        let code = code.ok_or(malformed("a program lies outside the code"))?;
        if !is_scheduling_word(address) {
            return Err(malformed("a program does not start at a multiple of 32 bytes"));
        }
        Ok(Program { name: name.into(), address, code })
    }))
}
