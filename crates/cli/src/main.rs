//! The `shaderlift` program.

mod argument;
mod files;
mod halves;
mod picture;
mod run;
mod target;
mod translate;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Parser;
use shaderlift::{Entry, Program};
use shaderlift_vulkan::Device;

/// Translates GPU machine code to SPIR-V that gives the same results on any device
#[derive(Parser)]
#[command(name = "shaderlift", version)]
enum Command {
    /// Translate entry points to SPIR-V or IR
    Translate(translate::Translate),
    /// Run a kernel or a capture on the Vulkan device or the interpreter
    Run(run::Run),
    /// List machine code
    Disasm {
        /// An AMDGPU code object, an AGC shader, a capture, a Maxwell cubin or a DKSH file
        input: PathBuf,
        /// List only this kernel, function or stage
        #[arg(long, value_name = "NAME")]
        entry: Option<String>,
        /// Take inputs as raw machine code, in the state that this file gives
        #[arg(long, value_name = "FILE.json")]
        state: Option<PathBuf>,
    },
    /// Measure this machine's Vulkan device, and print its profile
    Device,
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Translate(translate) => translate.execute(),
        Command::Run(run) => run.execute(),
        Command::Disasm { input, entry, state } => disassemble(&input, entry.as_deref(), state.as_deref()),
        Command::Device => describe_device(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    match error.downcast::<clap::Error>() {
        Ok(usage) => usage.exit(),
        Err(error) => {
            files::tell(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn disassemble(input: &Path, entry: Option<&str>, state: Option<&Path>) -> Result<()> {
    let listing = || {
        let contents = std::fs::read(input)?;
        if state.is_none() && shaderlift_maxwell::File::is_recognised(&contents) {
            return Ok(shaderlift_maxwell::File::parse(&contents)?.disassemble(entry)?.to_string());
        }
        let program = files::parse_program(&contents, state)?;
        let entries = match (&program, entry) {
            (Program::Rdna(object), _) => return Ok(object.disassemble(entry)?.to_string()),
            (_, Some(_)) => vec![program.entry(entry)?],
            _ => program.entries().collect(),
        };
        let list = |entry: Entry| match entry.generic() {
            Entry::Shader(shader) => Ok(shader.disassemble().to_string()),
            _ => bail!("it is not machine code"),
        };
        entries.into_iter().map(list).collect()
    };
    files::print(listing().with_context(|| input.display().to_string())?.as_bytes())
}

fn describe_device() -> Result<()> {
    let device = Device::open()?;
    files::tell(device.name());
    files::print(device.measure()?.to_json().as_bytes())
}
