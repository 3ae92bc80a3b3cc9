//! Reads inputs, and writes outputs whole or not at all.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use shaderlift::Program;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads an input, which with a state file is raw code. The caller names the input in an error.
pub fn read_program(path: &Path, state: Option<&Path>) -> Result<Program> {
    parse_program(&fs::read(path)?, state)
}

/// As [`read_program`], for an input that has been read.
pub fn parse_program(contents: &[u8], state: Option<&Path>) -> Result<Program> {
    match state {
        Some(state) => Program::raw(contents, &read(state)?).with_context(|| state.display().to_string()),
        None if shaderlift_maxwell::File::is_recognised(contents) => {
            bail!("NVIDIA code cannot be translated or run; `shaderlift disasm` lists it if it is for Maxwell")
        }
        None => Ok(Program::parse(contents)?),
    }
}

/// Writes a file, or standard output if the path is `-`.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    if path == Path::new("-") {
        return print(contents);
    }
    // Renaming would replace a link or a device instead of writing to it.
    let is_special = path.symlink_metadata().is_ok_and(|existing| !existing.is_file());
    let written = if is_special { fs::write(path, contents) } else { replace(path, contents) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let thread = rayon::current_thread_index().unwrap_or(0);
    let draft = path.with_file_name(format!(".shaderlift-{}-{thread}", std::process::id()));
    fs::write(&draft, contents).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Writes to standard output. A reader that has had enough is no error.
pub fn print(contents: &[u8]) -> Result<()> {
    match io::stdout().write_all(contents).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if anyone is listening.
pub fn tell(message: impl Display) {
    _ = writeln!(io::stderr(), "{message}");
}
