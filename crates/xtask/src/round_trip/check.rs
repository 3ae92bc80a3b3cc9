//! The steps that a worker takes for one case.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};
use shaderlift::rdna::Chip;
use shaderlift::target::Profile;
use shaderlift::{Capture, Options, Resolved, Translator};
use shaderlift_testkit::{Gpu, validate};

use super::case::{Case, Stage};
use super::compare::{Expected, Place};
use super::radv;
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
        path: PathBuf,
        generic: bool,
        profile: Profile,
        validate: bool,
    },
    Run {
        case: Case,
        path: PathBuf,
        generic: bool,
        profile: Profile,
    },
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
    after: shaderlift_vulkan::Scene,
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
            Request::Translate { path, generic, profile, validate } => {
                self.translate(&read(&path)?, generic, profile, validate)?
            }
            Request::Run { case, path, generic, profile } => self.run(&case, &read(&path)?, generic, profile)?,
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

    fn translate(&mut self, capture: &Capture, generic: bool, profile: Profile, validated: bool) -> Result<()> {
        let (options, mut resolved) = (Options { profile, ..Options::default() }, Resolved::default());
        for captured in &capture.shaders {
            let plan = self.translator.analyse(&captured.shader, &options)?;
            plan.resolve(&captured.user_data, &mut &capture.memory, &mut resolved);
            if let Some(&miss) = resolved.misses.first() {
                return Err(plan.explain(&resolved, miss).into());
            }
            let translation =
                self.translator.emit(&plan, (!generic).then_some(&resolved.key), shaderlift::Location::in_set(0))?;
            if validated {
                validate(&translation)?;
            }
        }
        Ok(())
    }

    fn run(&mut self, _case: &Case, _capture: &Capture, _generic: bool, _profile: Profile) -> Result<()> {
        bail!("there is no player yet")
    }
}

fn read(path: &Path) -> Result<Capture> {
    Ok(Capture::from_json(&fs::read(path)?)?)
}
