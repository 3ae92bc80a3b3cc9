//! Cubins: ELF files with a section of code for each kernel and function.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::{FileError, Program};

/// From this version of the ABI on, the architecture is in the second byte of the flags, and not the first.
const WIDE_FLAGS_ABI: u8 = 8;

impl From<object::Error> for FileError {
    fn from(error: object::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

pub fn is_cubin(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG) && bytes.get(18..20) == Some(&elf::EM_CUDA.to_le_bytes())
}

pub fn programs(bytes: &[u8]) -> Result<impl Iterator<Item = Result<Program<'_>, FileError>>, FileError> {
    let header = FileHeader64::<LE>::parse(bytes)?;
    let architecture = header.e_flags(LE).to_le_bytes()[usize::from(header.e_ident().abi_version >= WIDE_FLAGS_ABI)];
    if !(50..=53).contains(&architecture) {
        return Err(FileError::Architecture(architecture));
    }
    let sections = header.sections(LE, bytes)?;
    let code = sections.iter().filter(|section| section.sh_flags(LE) & u64::from(elf::SHF_EXECINSTR) != 0);
    Ok(code.map(move |section| {
        let name = sections.section_name(LE, section)?;
        let name = String::from_utf8_lossy(name.strip_prefix(b".text.").unwrap_or(name));
        Ok(Program { name, address: 0, code: section.data(LE, bytes)? })
    }))
}
