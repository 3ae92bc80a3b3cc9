//! Finds the programs in files of Maxwell code.

mod cubin;
mod dksh;

use std::borrow::Cow;

/// Why a file cannot be read or listed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// It is of neither kind.
    #[error("not a cubin or a DKSH file")]
    Unknown,
    /// It is a cubin for another generation.
    #[error("the cubin is for sm_{0}, and only sm_50 to sm_53 are read")]
    Architecture(u8),
    /// It is cut short, or its parts contradict each other.
    #[error("the file is damaged: {0}")]
    Malformed(String),
    /// It has no program of the given name.
    #[error("there is no entry point called `{name}`; there are: {}", known.join(", "))]
    NoSuchEntry {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
}

fn malformed(what: &str) -> FileError {
    FileError::Malformed(what.into())
}

/// A kernel, function or shader in a [`File`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program<'a> {
    /// A kernel's or function's own name, or a shader's stage.
    pub name: Cow<'a, str>,
    /// The byte address of its code, which is that of a scheduling word.
    pub address: u32,
    /// Its code, without any header.
    pub code: &'a [u8],
}

/// A cubin, as `ptxas` writes, or a DKSH file, as deko3d's `uam` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File<'a> {
    /// Its programs, in order.
    pub programs: Vec<Program<'a>>,
}

impl<'a> File<'a> {
    /// Whether `bytes` starts like either kind of file.
    pub fn is_recognised(bytes: &[u8]) -> bool {
        cubin::is_cubin(bytes) || dksh::is_dksh(bytes)
    }

    /// Reads the contents of a file, whose kind is told from them.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FileError> {
        match bytes {
            _ if cubin::is_cubin(bytes) => Self::gather(cubin::programs(bytes)?, bytes.len()),
            _ if dksh::is_dksh(bytes) => Self::gather(dksh::programs(bytes)?, bytes.len()),
            _ => Err(FileError::Unknown),
        }
    }

    /// Programs that shared their bytes could add up to the square of the file's size, so they are refused.
    fn gather(found: impl Iterator<Item = Result<Program<'a>, FileError>>, mut room: usize) -> Result<Self, FileError> {
        let admit = |program: Result<Program<'a>, FileError>| {
            let program = program?;
            room = room.checked_sub(program.name.len() + program.code.len()).ok_or(malformed("programs overlap"))?;
            Ok(program)
        };
        Ok(Self { programs: found.map(admit).collect::<Result<_, FileError>>()? })
    }
}
