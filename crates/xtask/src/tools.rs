//! Installs the pinned outside tools when they are missing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use shaderlift_testkit::{tools_folder, workspace_root};

/// Debian's packages, each with a file that shows it to be installed. A bare name is looked for on `PATH`.
const SYSTEM: &[(&str, &str)] = &[
    ("clang-22", "clang-22"),
    ("llvm-22", "llvm-mc-22"),
    ("lld-22", "ld.lld-22"),
    ("libclc-22", "/usr/lib/clc/amdgcn-amd-amdhsa.bc"),
    ("mesa-vulkan-drivers", "/usr/share/doc/mesa-vulkan-drivers"),
];
const VULKAN_LOADER: &str = "libvulkan1";
const CONDA: &[&str] = &["spirv-tools=2026.4", "mesa-lavapipe=26.2", "vulkan-validation-layers", "glslang"];
/// CUDA 13 dropped Maxwell.
const CUDA: &[&str] = &["cuda-nvdisasm=12.9"];
const PIGLIT: &str = "piglit";

/// Runs a command to its end, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    let line = words.collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed ({status})");
    Ok(())
}

/// The Cargo that started this program, in the workspace's folder.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(workspace_root());
    command
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn is_installed(file: &str) -> bool {
    Path::new(file).is_absolute() && Path::new(file).exists()
        || search_path().iter().any(|folder| folder.join(file).exists())
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    let mut command = Command::new(program);
    command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

/// `apt-get`, with the right to change the system.
fn apt_get(arguments: &[&str]) -> Result<()> {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout.trim_ascii() == b"0");
    let words = ["sudo", "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
    let words = &words[usize::from(is_root)..];
    run(Command::new(words[0]).args(&words[1..]).args(arguments))
}

/// Makes sure of LLVM, RADV and the Vulkan loader.
pub fn system_packages() -> Result<()> {
    let mut missing: Vec<_> = SYSTEM.iter().filter(|row| !is_installed(row.1)).map(|row| row.0).collect();
    if is_installed("dpkg") && !succeeds("dpkg", &["--status", VULKAN_LOADER]) {
        missing.push(VULKAN_LOADER);
    }
    if missing.is_empty() {
        return Ok(());
    }
    let advice = || {
        let files: Vec<_> = SYSTEM.iter().map(|row| row.1).collect();
        format!("install what Debian calls {}; the tests need {}", missing.join(" "), files.join(", "))
    };
    ensure!(is_installed("apt-get"), "there is no apt-get: {}, and a Vulkan loader", advice());
    apt_get(&["update"])
        .and_then(|()| apt_get(&[&["install", "--yes", "--no-install-recommends"], &missing[..]].concat()))
        .with_context(advice)
}

/// Makes sure of conda-forge packages, given as `NAME` or `NAME=VERSION`, in a prefix of their own, and gives it.
pub fn conda_prefix(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = tools_folder().join(name);
    let records = file_names(&prefix.join("conda-meta"));
    let has = |package: &&str| records.iter().any(|record| record.starts_with(&package.replace('=', "-")));
    if !packages.iter().all(has) {
        let manager = ["micromamba", "mamba", "conda"].into_iter().find(|manager| is_installed(manager));
        let manager = manager.with_context(|| {
            let (packages, prefix) = (packages.join(" "), prefix.display());
            format!("install micromamba, mamba or conda, which is needed to put conda-forge's {packages} in {prefix}")
        })?;
        let options = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"];
        run(Command::new(manager).args(options).arg(&prefix).args(packages))?;
    }
    Ok(prefix)
}

/// The names in a folder, sorted. One that cannot be read has none.
pub fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// Makes sure of the tools from conda-forge, and gives the variables that select them.
pub fn environment() -> Result<Vec<(&'static str, OsString)>> {
    let prefix = conda_prefix("vulkan", CONDA)?;
    let cuda = conda_prefix("cuda", CUDA)?;
    let path = env::join_paths([prefix.join("bin"), cuda.join("bin")].into_iter().chain(search_path()))?;
    Ok(vec![
        ("PATH", path),
        ("VK_DRIVER_FILES", prefix.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH)).into()),
        ("VK_LAYER_PATH", layer_folder(&prefix)?.into()),
        ("SHADERLIFT_TOOLS", tools_folder().into()),
    ])
}

/// As [`environment`], but whoever names a driver wants that one tested.
pub fn environment_for_chosen_driver() -> Result<Vec<(&'static str, OsString)>> {
    let mut environment = environment()?;
    environment.retain(|&(name, _)| name != "VK_DRIVER_FILES" || env::var_os(name).is_none());
    Ok(environment)
}

/// This same command with the tools in reach, unless they already are.
pub fn restart() -> Result<Option<Command>> {
    system_packages()?;
    let environment = environment_for_chosen_driver()?;
    if environment.iter().any(|(name, value)| *name == "VK_LAYER_PATH" && env::var_os(name).as_ref() == Some(value)) {
        return Ok(None);
    }
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1)).envs(environment);
    Ok(Some(command))
}

/// Gives a folder with a manifest that names the validation layer by its path. The package's own gives only a file
/// name, and to find that by `LD_LIBRARY_PATH` would change the libraries of every other program too.
fn layer_folder(prefix: &Path) -> Result<PathBuf> {
    const MANIFEST: &str = "VkLayer_khronos_validation.json";
    let original = prefix.join("share/vulkan/explicit_layer.d").join(MANIFEST);
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(original)?)?;
    let library = &mut manifest["layer"]["library_path"];
    *library = prefix.join("lib").join(library.as_str().context("the layer has no library")?).to_string_lossy().into();

    let (folder, text) = (prefix.join("layers"), manifest.to_string());
    if fs::read_to_string(folder.join(MANIFEST)).ok().as_ref() != Some(&text) {
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(MANIFEST), text)?;
    }
    Ok(folder)
}

/// Makes sure of piglit's test files, and gives the folder that holds `tests` and `generated_tests`.
pub fn piglit() -> Result<PathBuf> {
    let folder = tools_folder().join(PIGLIT);
    if !folder.exists() {
        let advice = || format!("put piglit's `tests` and `generated_tests` folders in {}", folder.display());
        ensure!(is_installed("apt-get"), "there is no apt-get: {}", advice());
        unpack_piglit(&folder).with_context(advice)?;
    }
    Ok(folder)
}

fn unpack_piglit(folder: &Path) -> Result<()> {
    let work = folder.with_extension(std::process::id().to_string());
    fs::create_dir_all(&work)?;
    let download = || run(Command::new("apt-get").args(["-qq", "download", PIGLIT]).current_dir(&work));
    download().or_else(|_| apt_get(&["update"]).and_then(|()| download()))?;
    let package = file_names(&work).pop().context("apt-get downloaded nothing")?;

    let mut archive =
        Command::new("dpkg-deb").arg("--fsys-tarfile").arg(work.join(package)).stdout(Stdio::piped()).spawn()?;
    let options = ["--extract", "--strip-components=4", "--wildcards", "./usr/lib/*/piglit/*tests/cl"];
    let unpacked =
        run(Command::new("tar").args(options).current_dir(&work).stdin(archive.stdout.take().context("no pipe")?));
    archive.wait()?;
    unpacked?;
    fs::rename(work.join(PIGLIT), folder)?;
    Ok(fs::remove_dir_all(work)?)
}
