//! Finds shaders in folders, and makes a whole pipeline of each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use shaderlift_testkit::{Refusal, link_glsl, spirv_words};
use shaderlift_vulkan::vk::ShaderStageFlags;
use spirv::ExecutionModel;

use super::reflect::Reflection;
use super::{partners, piglit, pin};
use crate::tools::file_names;

/// A stage of Vulkan's pipelines, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Vertex,
    Control,
    Evaluation,
    Geometry,
    Pixel,
    Compute,
}

impl Stage {
    pub const ALL: [Self; 6] =
        [Self::Vertex, Self::Control, Self::Evaluation, Self::Geometry, Self::Pixel, Self::Compute];

    /// The usual ending of a GLSL file's name.
    pub fn ending(self) -> &'static str {
        ["vert", "tesc", "tese", "geom", "frag", "comp"][self as usize]
    }

    pub fn flags(self) -> ShaderStageFlags {
        ShaderStageFlags::from_raw(1 << self as u32)
    }

    fn of(model: ExecutionModel) -> Option<Self> {
        Self::ALL.get(model as usize).copied()
    }
}

/// A pipeline in which some shaders are from outside, and the rest are made to fit them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub modules: BTreeMap<Stage, Vec<u32>>,
    /// The stages that are from outside.
    pub given: Vec<Stage>,
    /// The number of vertices in a patch, if the source says.
    pub patch_points: Option<u32>,
    /// Colours go to 8-bit targets, which RADV exports to as halves.
    pub narrow_targets: bool,
    /// The values that the source gives to uniforms, with matrices column by column.
    pub uniforms: BTreeMap<String, Vec<String>>,
}

/// Why a file gives no case.
pub struct LeftOut(pub &'static str);

pub type Made<T> = Result<Result<T, LeftOut>>;

impl Case {
    /// What the report files it under: its rarest stage.
    pub fn kind(&self) -> &'static str {
        match self.given[..] {
            ref given if given.contains(&Stage::Control) => "tessellation",
            ref given if given.contains(&Stage::Geometry) => "geometry",
            [Stage::Compute] => "compute",
            [Stage::Vertex] => "vertex",
            [Stage::Pixel] => "pixel",
            _ => "vertex and pixel",
        }
    }

    pub fn reflect(&self, stage: Stage) -> Option<Reflection<'_>> {
        Reflection::new(self.modules.get(&stage)?).ok()
    }
}

/// A file that may give a case.
pub struct Source {
    pub name: String,
    path: PathBuf,
}

/// The shaders in a folder and below it. An evaluation shader goes with the control shader of the same name, and
/// SPIR-V beside its source is passed over.
pub fn sources(root: &Path) -> Result<Vec<Source>> {
    let root = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
    let (mut found, mut pending) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        pending.extend(file_names(&path).iter().rev().map(|name| path.join(name)));
        let name = path.strip_prefix(root.parent().unwrap_or(&root))?.to_string_lossy().into_owned();
        let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
        let has_source = || {
            path.with_extension("").is_file()
                || Stage::ALL.iter().any(|stage| path.with_extension(stage.ending()).exists())
        };
        let wanted = match ending {
            "spv" => !has_source() && !name.ends_with(".tese.spv"),
            "tese" => !path.with_extension("tesc").exists(),
            _ => ending == "shader_test" || Stage::ALL.iter().any(|stage| stage.ending() == ending),
        };
        if wanted && path.is_file() {
            found.push(Source { name, path });
        }
    }
    Ok(found)
}

impl Source {
    pub fn case(&self) -> Made<Case> {
        let made = self.read().with_context(|| self.name.clone())?;
        let Ok(mut case) = made else { return Ok(made) };
        (case.name, case.given) = (self.name.clone(), case.modules.keys().copied().collect());
        if case.given.contains(&Stage::Control) != case.given.contains(&Stage::Evaluation) {
            return Ok(Err(LeftOut("it has only one of the tessellation stages")));
        }
        for words in case.modules.values_mut() {
            *words = pin::pinned(words)?;
        }
        Ok(partners::add(&mut case).with_context(|| self.name.clone())?.map(|()| case))
    }

    fn read(&self) -> Made<Case> {
        if self.name.ends_with(".shader_test") {
            return piglit::case(&String::from_utf8_lossy(&fs::read(&self.path)?));
        }
        let second = self
            .path
            .file_name()
            .map(|name| self.path.with_file_name(name.to_string_lossy().replace(".tesc", ".tese")));
        let mut case = Case::default();
        for path in [&self.path].into_iter().chain(second.iter().filter(|path| path.exists() && **path != self.path)) {
            let Ok(words) = module(path)? else { return Ok(Err(LeftOut("glslang refuses it"))) };
            let Some(stage) = Reflection::new(&words).ok().and_then(|module| Stage::of(module.model)) else {
                return Ok(Err(LeftOut("it is not SPIR-V for a stage that the guest has")));
            };
            case.modules.insert(stage, words);
        }
        Ok(Ok(case))
    }
}

fn module(path: &Path) -> Result<Result<Vec<u32>, Refusal>> {
    let (bytes, ending) = (fs::read(path)?, path.extension().unwrap_or_default().to_string_lossy());
    if ending == "spv" {
        return Ok(Ok(spirv_words(&bytes)));
    }
    let (source, folder) = (String::from_utf8_lossy(&bytes), format!("-I{}", path.with_file_name("").display()));
    let flags = if source.contains("#include") { &[folder.as_str()][..] } else { &[] };
    Ok(link_glsl(&[(&ending, source.trim_start_matches('\u{feff}'))], flags)?.map(|modules| modules.concat()))
}
