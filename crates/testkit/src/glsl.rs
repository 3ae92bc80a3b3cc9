//! Compiles GLSL with glslang, and keeps the results.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::{self, Command};
use std::sync::OnceLock;
use std::{fs, thread};

use anyhow::{Result, anyhow, ensure};

use crate::{Refusal, tool_output, tools_folder};

/// Holds glslang's message in place of the modules.
const REFUSAL: &str = "refused";

/// The words of a SPIR-V file.
pub fn spirv_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Compiles a shader for Vulkan 1.3. `stage` is the usual ending of its file's name, such as `frag`.
pub fn compile_glsl(stage: &str, source: &str) -> Result<Vec<u32>> {
    let modules = link_glsl(&[(stage, source)], &[])?.map_err(|Refusal(message)| anyhow!(message))?;
    Ok(modules.concat())
}

/// Compiles a source for each of some stages together, with more flags for glslang, and gives their modules.
pub fn link_glsl(sources: &[(&str, &str)], flags: &[&str]) -> Result<Result<Vec<Vec<u32>>, Refusal>> {
    static VERSION: OnceLock<Vec<u8>> = OnceLock::new();
    if VERSION.get().is_none() {
        _ = VERSION.set(tool_output(Command::new("glslang").arg("--version"), b"")?.stdout);
    }
    let mut key = DefaultHasher::new();
    (sources, flags, VERSION.get()).hash(&mut key);
    let folder = tools_folder().join(format!("glsl/{:016x}", key.finish()));
    // What a source includes is not in the key.
    if sources.iter().any(|(_, source)| source.contains("#include")) {
        _ = fs::remove_dir_all(&folder);
    }

    if !folder.exists() {
        // Others may be filling the same cache, so a folder appears whole or not at all.
        let draft = folder.with_extension(format!("{}-{:?}", process::id(), thread::current().id()));
        fs::create_dir_all(&draft)?;
        let mut command = Command::new("glslang");
        command.current_dir(&draft).args(["--quiet", "--target-env", "vulkan1.3"]).args(flags);
        for (stage, source) in sources {
            fs::write(draft.join(format!("source.{stage}")), source)?;
            command.arg(format!("source.{stage}"));
        }
        let output = tool_output(&mut command, b"")?;
        if !output.status.success() {
            fs::write(
                draft.join(REFUSAL),
                [&output.stdout, format!("\nglslang: {}", output.status).as_bytes()].concat(),
            )?;
        }
        if fs::rename(&draft, &folder).is_err() {
            fs::remove_dir_all(draft)?;
            ensure!(folder.exists(), "cannot write {}", folder.display());
        }
    }
    if let Ok(message) = fs::read(folder.join(REFUSAL)) {
        return Ok(Err(Refusal(String::from_utf8_lossy(&message).into_owned())));
    }
    let read = |(stage, _): &(&str, &str)| Ok(spirv_words(&fs::read(folder.join(format!("{stage}.spv")))?));
    sources.iter().map(read).collect::<Result<_>>().map(Ok)
}
