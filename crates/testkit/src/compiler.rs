//! Makes code objects with LLVM, and keeps them so that each is made once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::{tool_output, tools_folder};

const CLANG: &str = "clang-22";
const LIBCLC: &str = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

/// The machine to compile for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guest {
    /// LLVM's name for the chip.
    pub chip: String,
    /// 32 or 64.
    pub wave_size: u32,
    /// `f32` denormals are flushed.
    pub flush_denormals: bool,
    /// Private memory is reached by `scratch_*` instructions, not buffer instructions.
    pub flat_scratch: bool,
}

impl Default for Guest {
    fn default() -> Self {
        Self { chip: "gfx1030".into(), wave_size: 32, flush_denormals: true, flat_scratch: false }
    }
}

impl fmt::Display for Guest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let denormals = if self.flush_denormals { "flushed" } else { "kept" };
        let scratch = if self.flat_scratch { ", flat scratch" } else { "" };
        write!(f, "{}, wave{}, denormals {denormals}{scratch}", self.chip, self.wave_size)
    }
}

/// What LLVM said of a source that it would not build.
#[derive(Debug)]
pub struct Refusal(pub String);

/// LLVM behind a cache. On a machine without LLVM it still gives what the cache holds.
pub struct Compiler {
    folder: PathBuf,
    version: Vec<u8>,
}

impl Compiler {
    /// Opens the cache in the [`tools_folder`].
    pub fn new() -> Result<Self> {
        let folder = tools_folder().join("objects");
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let record = folder.join("version");
        let version = match tool_output(Command::new(CLANG).arg("--version"), &[]) {
            Ok(output) => fs::write(record, &output.stdout).map(|()| output.stdout)?,
            Err(missing) => fs::read(record).map_err(|_| missing)?,
        };
        Ok(Self { folder, version })
    }

    /// Compiles OpenCL C, with libclc's built-in functions if asked, and gives the path of the code object.
    pub fn opencl(
        &self,
        source: &str,
        guest: &Guest,
        libclc: bool,
        extra: &[&str],
    ) -> Result<Result<PathBuf, Refusal>> {
        let chip = format!("-mcpu={}", guest.chip);
        let mut flags = vec!["-x", "cl", "-cl-std=CL1.2", "-O2", "-target", "amdgcn-amd-amdhsa", &chip, "-nogpulib"];
        let options: [(bool, &[&str]); 4] = [
            (guest.wave_size == 64, &["-mwavefrontsize64"]),
            (guest.flush_denormals, &["-cl-denorms-are-zero"]),
            (guest.flat_scratch, &["-Xclang", "-target-feature", "-Xclang", "+enable-flat-scratch"]),
            (libclc, &["-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC]),
        ];
        flags.extend(options.into_iter().filter(|option| option.0).flat_map(|option| option.1).chain(extra));
        self.cached(source, &flags, |object| {
            step(Command::new(CLANG).args(&flags).args(["-", "-o"]).arg(object), source)
        })
    }

    /// Assembles and links a whole assembly file, and gives the path of the code object.
    pub fn assemble(&self, source: &str, guest: &Guest) -> Result<Result<PathBuf, Refusal>> {
        let (chip, wave) = (format!("-mcpu={}", guest.chip), format!("-mattr=+wavefrontsize{}", guest.wave_size));
        let flags = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &chip, &wave];
        self.cached(source, &flags, |object| {
            match step(Command::new("llvm-mc-22").args(flags).arg("-o").arg(object), source)? {
                Ok(()) => step(Command::new("ld.lld-22").arg("-shared").arg(object).arg("-o").arg(object), ""),
                refused => Ok(refused),
            }
        })
    }

    /// Assembles instructions alone, and gives their bytes.
    pub fn machine_code(&self, source: &str, guest: &Guest) -> Result<Vec<u8>> {
        let flags = ["-O", "binary", "--only-section=.text"];
        let extract = |code: &Path| match self.assemble(source, guest)? {
            Ok(object) => step(Command::new("llvm-objcopy-22").args(flags).arg(object).arg(code), ""),
            Err(refusal) => Ok(Err(refusal)),
        };
        let code = self.cached(&format!("{guest}\n{source}"), &flags, extract)?;
        Ok(fs::read(code.map_err(|Refusal(message)| anyhow!(message))?)?)
    }

    fn cached(
        &self,
        source: &str,
        flags: &[&str],
        build: impl FnOnce(&Path) -> Result<Result<(), Refusal>>,
    ) -> Result<Result<PathBuf, Refusal>> {
        let mut key = DefaultHasher::new();
        (source, flags, &self.version).hash(&mut key);
        let object = self.folder.join(format!("{:016x}.hsaco", key.finish()));
        let refusal = object.with_extension("refused");
        if !object.exists() && !refusal.exists() {
            // Others may be filling the same cache, so a file appears whole or not at all.
            let draft = object.with_extension(format!("{}-{:?}", std::process::id(), std::thread::current().id()));
            match build(&draft)? {
                Ok(()) => fs::rename(draft, &object)?,
                Err(Refusal(message)) => fs::write(&draft, message).and_then(|()| fs::rename(draft, &refusal))?,
            }
        }
        Ok(if object.exists() { Ok(object) } else { Err(Refusal(fs::read_to_string(refusal)?)) })
    }
}

fn step(command: &mut Command, input: &str) -> Result<Result<(), Refusal>> {
    let output = tool_output(command, input.as_bytes())?;
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    // These say nothing about the source, and must not be remembered.
    let broken = output.status.code().is_none() || message.contains("cannot open") || message.contains("unable to");
    ensure!(output.status.success() || !broken, "{:?} failed ({}): {message}", command.get_program(), output.status);
    Ok(if output.status.success() { Ok(()) } else { Err(Refusal(message)) })
}
