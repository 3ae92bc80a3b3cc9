//! Compiles GLSL with glslang.

use std::fs;
use std::process::{self, Command};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use crate::tool_output;

/// The words of a SPIR-V file.
pub fn spirv_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Compiles a shader for Vulkan 1.3. `stage` is the usual ending of its file's name, such as `frag`.
pub fn compile_glsl(stage: &str, source: &str) -> Result<Vec<u32>> {
    glslang(&["--stdin", "-S", stage], source)
}

/// Runs glslang for Vulkan 1.3 with these arguments and this input, and gives the one module that it writes.
pub fn glslang(arguments: &[&str], input: &str) -> Result<Vec<u32>> {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let name = format!("shaderlift-{}-{}.spv", process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let path = std::env::temp_dir().join(name);
    let mut command = Command::new("glslang");
    command.args(["--quiet", "--target-env", "vulkan1.3", "-o"]).arg(&path).args(arguments);
    let output = tool_output(&mut command, input.as_bytes())?;
    ensure!(output.status.success(), "glslang: {}", String::from_utf8_lossy(&output.stdout).trim());
    let bytes = fs::read(&path)?;
    fs::remove_file(path)?;
    Ok(spirv_words(&bytes))
}
