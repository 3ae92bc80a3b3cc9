//! The steps that a worker takes for one case.

use std::cell::OnceCell;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};
use shaderlift::rdna::Chip;
use shaderlift::target::Profile;
use shaderlift::{Capture, Options, Translator};
use shaderlift_testkit::{Gpu, validate_words};
use shaderlift_vulkan::{Form, Replay, Scene, Staged};

use super::case::{Case, Stage};
use super::compare::{Expected, Place};
use super::measure::count_instructions;
use super::radv::{self, memory};
use super::trial::Trial;

#[derive(clap::Args)]
pub struct Setup {
    /// The measured device, or a built-in profile with the device's subgroup size
    #[arg(long, default_value = "host", value_parser = PossibleValuesParser::new(["host"].iter().chain(&Profile::NAMES)))]
    target: String,
    /// Fail a translation of which the Vulkan validation layer says anything
    #[arg(long)]
    validation_layer: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered with a [`Host`].
    Host,
    /// For a worker whose driver is RADV.
    Capture {
        case: Case,
        chip: Chip,
        path: PathBuf,
    },
    /// Answered with an [`Original`].
    Original(Case),
    Translate {
        module: Module,
        validate: bool,
    },
    Run {
        module: Module,
        case: Case,
    },
    /// For a worker whose driver is RADV, and answered with a list of [`Counts`](super::measure::Counts).
    Count {
        case: Case,
        path: PathBuf,
    },
}

/// One translation of a capture.
#[derive(Clone, Serialize, Deserialize)]
pub struct Module {
    pub path: PathBuf,
    pub generic: bool,
    pub profile: Profile,
}

#[derive(Serialize, Deserialize)]
pub struct Host {
    pub description: String,
    pub profile: Profile,
}

/// What a case's own SPIR-V does.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Original {
    NotRun(String),
    /// It runs, but a match would show little.
    Constant,
    Varies,
}

/// A trial before and after it ran.
struct Played {
    before: Trial,
    after: Scene,
}

impl Played {
    fn expected(&self, place: Place) -> Expected<'_> {
        Expected { before: place.bytes(&self.before.scene), after: place.bytes(&self.after) }
    }
}

pub struct Checker<'a> {
    setup: &'a Setup,
    translator: Translator,
    /// The device without and with the validation layer. Originals may break rules that drivers let pass.
    gpus: [OnceCell<Gpu>; 2],
    /// The case that ran last.
    last: Option<(String, Played)>,
}

impl<'a> Checker<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self { setup, translator: Translator::default(), gpus: Default::default(), last: None }
    }

    pub fn answer(&mut self, request: Request) -> Result<Value> {
        match request {
            Request::Host => return Ok(to_value(self.host()?)?),
            Request::Original(case) => return Ok(to_value(self.original(&case)?)?),
            Request::Capture { case, chip, path } => {
                let capture = radv::capture(self.gpu(false)?.device(), chip, &Trial::new(&case, 0)?.scene)?;
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, capture.to_json())?;
            }
            Request::Translate { module, validate } => self.translate(module, validate)?,
            Request::Run { module, case } => self.run(&case, module)?,
            Request::Count { case, path } => {
                return Ok(to_value(count_instructions(self.gpu(false)?.device(), &case, &read(&path)?)?)?);
            }
        }
        Ok(Value::Null)
    }

    fn gpu(&self, validated: bool) -> Result<&Gpu> {
        let cell = &self.gpus[usize::from(validated)];
        match cell.get() {
            Some(gpu) => Ok(gpu),
            None => Gpu::open(validated).map(|gpu| cell.get_or_init(|| gpu)),
        }
    }

    fn host(&self) -> Result<Host> {
        let (gpu, target) = (self.gpu(false)?, &self.setup.target);
        Ok(Host { description: format!("{}, target {target}", gpu.name()), profile: gpu.profile(target)? })
    }

    fn play(&self, case: &Case, seed: u64) -> Result<Played> {
        let before = Trial::new(case, seed)?;
        if let Some(obstacle) = before.obstacle {
            bail!(obstacle);
        }
        let mut after = before.scene.clone();
        self.gpu(false)?.device().play(&mut after)?;
        Ok(Played { before, after })
    }

    fn original(&mut self, case: &Case) -> Result<Original> {
        let runs = [self.play(case, 0)?, self.play(case, 1)?];
        let shape_counts = case.given.iter().any(|stage| [Stage::Evaluation, Stage::Geometry].contains(stage));
        let varies = runs[0]
            .before
            .outputs
            .iter()
            .any(|output| output.varies(&runs.each_ref().map(|run| run.expected(output.place)), shape_counts));
        let [first, _] = runs;
        self.last = Some((case.name.clone(), first));
        Ok(if varies { Original::Varies } else { Original::Constant })
    }

    fn stage<'c>(&mut self, capture: &'c Capture, module: Module) -> Result<Staged<'c>> {
        let form = if module.generic { Form::Generic } else { Form::Specialised };
        let options = Options { profile: module.profile, ..Options::default() };
        Ok(Staged::new(capture, &mut self.translator, &options, form)?)
    }

    fn translate(&mut self, module: Module, validated: bool) -> Result<()> {
        let capture = read(&module.path)?;
        for shader in self.stage(&capture, module)?.scene.steps.iter().flat_map(|step| &step.shaders) {
            shader
                .requirements
                .iter()
                .filter(|_| validated)
                .try_for_each(|needs| validate_words(&shader.spirv, needs))?;
        }
        Ok(())
    }

    fn run(&mut self, case: &Case, module: Module) -> Result<()> {
        let capture = read(&module.path)?;
        let staged = self.stage(&capture, module)?;
        let replay = staged.play(self.gpu(self.setup.validation_layer)?.device())?;
        if let Some(miss) = replay.misses.first() {
            return Err(anyhow!(miss.clone()).context("resolve missed a descriptor"));
        }
        if !replay.faults.is_empty() {
            return Err(anyhow!("{:x?}", replay.faults).context("a shader missed or trapped"));
        }

        let original = match self.last.take().filter(|(name, _)| *name == case.name) {
            Some((_, played)) => played,
            None => self.play(case, 0)?,
        };
        let (_, original) = self.last.insert((case.name.clone(), original));
        for output in &original.before.outputs {
            let found = found(output.place, &original.before.scene, &replay)?;
            output.compare(&original.expected(output.place), &found).context("the results differ")?;
        }
        Ok(())
    }
}

/// What a replay has left in one of a scene's outputs.
fn found(place: Place, scene: &Scene, replay: &Replay) -> Result<Vec<u8>> {
    let in_memory = |range: Range<u64>| {
        replay.memory.bytes_at(range.start).iter().copied().take((range.end - range.start) as usize)
    };
    Ok(match place {
        Place::Color(location) => replay.colours.get(location).context("a target is missing")?.texels.clone(),
        Place::Depth => replay.depth.as_ref().context("the depth target is missing")?.texels.clone(),
        Place::Buffer(buffer) => replay.memory.bytes_at(memory::buffer_address(buffer)).to_vec(),
        Place::Image(image) => memory::image_rows(scene, image)?.into_iter().flat_map(in_memory).collect(),
    })
}

pub fn read(path: &Path) -> Result<Capture> {
    Ok(Capture::from_json(&fs::read(path)?)?)
}
