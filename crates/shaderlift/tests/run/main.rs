//! Runs the programs in `tests/programs`, whose comments give inputs and expected results. See `docs/testing.md`.

mod build;
mod script;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use libtest_mimic::{Arguments, Trial};
use shaderlift::ir::Scalar;
use shaderlift::target::{Dispatch, Faults, Feature, Features, Profile};
use shaderlift::{Entry, Options, Phase, Translation, Translator};
use shaderlift_testkit::random::random_options;
use shaderlift_testkit::{Gpu, Guest, has_subgroup_operation, interpret, validate};

use crate::script::{Check, Script};

/// Relative to the crate, which is where Cargo runs tests.
const FOLDER: &str = "tests/programs";
/// How many each program is translated for, unless `SHADERLIFT_TEST_PROFILES` says otherwise.
const RANDOM_PROFILES: usize = 8;

/// For a machine that has a Vulkan driver but neither `spirv-val` nor the validation layer.
static VALIDATES: LazyLock<bool> = LazyLock::new(|| env::var_os("SHADERLIFT_UNVALIDATED").is_none());

/// The device, with the profiles that it runs.
static DEVICE: LazyLock<Result<(Gpu, Vec<Host>)>> = LazyLock::new(|| {
    let gpu = Gpu::open(*VALIDATES)?;
    let hosts =
        ["host", "minimal"].into_iter().map(|name| Ok(Host::new(name, gpu.profile(name)?))).collect::<Result<_>>()?;
    Ok((gpu, hosts))
});

struct Host {
    name: String,
    options: Options,
}

impl Host {
    fn new(name: &str, profile: Profile) -> Self {
        Self {
            name: format!("{name} with {} lanes", profile.subgroup_size),
            options: Options { profile, ..Options::default() },
        }
    }
}

/// One program, built for one guest.
struct Test<'a> {
    script: &'a Script,
    entry: Entry<'a>,
    translator: Translator,
    validated: HashSet<Vec<u32>>,
}

fn main() -> Result<()> {
    let mut trials = Vec::new();
    for path in files_under(Path::new(FOLDER)).with_context(|| format!("cannot list {FOLDER}"))? {
        let script = Script::read(&path).with_context(|| path.display().to_string())?;
        for (variant, guest) in &script.guests {
            let name = path.strip_prefix(FOLDER)?.display().to_string() + variant;
            trials.push(trial(&name, "interpreter", &script, guest, |test| test.on_interpreter()));
            if !script.runs.is_empty() {
                trials.push(trial(&name, "profiles", &script, guest, |test| test.on_random_profiles()));
                trials.push(trial(&name, "vulkan", &script, guest, |test| test.on_vulkan()));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}

fn trial(name: &str, executor: &str, script: &Script, guest: &Guest, run: fn(&mut Test) -> Result<()>) -> Trial {
    let (script, guest) = (script.clone(), guest.clone());
    let attempt = move || {
        let program = build::program(&script, &guest)?;
        let (translator, validated) = Default::default();
        run(&mut Test { script: &script, entry: program.entry(None)?, translator, validated })
    };
    Trial::test(format!("{executor}::{name}"), move || attempt().map_err(|error| format!("{error:#}").into()))
}

impl Test<'_> {
    fn on_interpreter(&mut self) -> Result<()> {
        if self.script.runs.is_empty() {
            return self.refused();
        }
        self.interpret(&Options::default(), Phase::Lifted).context("as lifted")?;
        let sized = |name, subgroup_size| Ok(Host::new(name, Profile { subgroup_size, ..Profile::named(name)? }));
        let built_in =
            ["full", "minimal"].into_iter().flat_map(|name| [4, 8, 16, 32, 64].map(|size| sized(name, size)));
        let mut hosts = built_in.collect::<Result<Vec<_>>>()?;
        hosts.extend(self.poorer_than(&Host::new("full", Profile::full())));
        for Host { name, options } in hosts {
            self.if_accepted(&options, &self.script.checks, |test| test.interpret(&options, Phase::Lowered))
                .context(name)?;
        }
        self.poorer_hosts_get_other_modules()
    }

    fn on_random_profiles(&mut self) -> Result<()> {
        let mut seed = DefaultHasher::new();
        self.script.source.hash(&mut seed);
        let mut rng = fastrand::Rng::with_seed(seed.finish());
        for _ in 0..env::var("SHADERLIFT_TEST_PROFILES").map_or(Ok(RANDOM_PROFILES), |count| count.parse())? {
            let options = random_options(&mut rng);
            self.if_accepted(&options, &[], |test| test.interpret(&options, Phase::Lowered))
                .with_context(|| format!("{options:?}"))?;
        }
        Ok(())
    }

    fn on_vulkan(&mut self) -> Result<()> {
        let (gpu, hosts) = DEVICE.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let entry = self.entry;
        let poorer: Vec<_> = hosts.iter().flat_map(|host| self.poorer_than(host)).collect();
        for Host { name, options } in hosts.iter().chain(&poorer) {
            self.if_accepted(options, &self.script.checks, |test| {
                test.each_run(true, |translator, dispatch| Ok(gpu.run(translator, entry, options, dispatch)?.0))
            })
            .with_context(|| name.clone())?;
        }
        Ok(())
    }

    /// What the file's `without:` lines make of a host, where they take something away.
    fn poorer_than(&self, Host { name, options }: &Host) -> Vec<Host> {
        let poorer = self.script.without.iter().map(|&lacking| {
            let profile = Profile { features: options.profile.features.without(lacking), ..options.profile.clone() };
            Host { name: format!("{name}, without {lacking}"), options: Options { profile, ..options.clone() } }
        });
        poorer.filter(|host| host.options != *options).collect()
    }

    fn poorer_hosts_get_other_modules(&mut self) -> Result<()> {
        let full = Host::new("full", Profile::full());
        let (mut modules, mut needs) = (HashSet::new(), HashSet::new());
        for Host { name, options } in self.poorer_than(&full).into_iter().chain([full]) {
            let Translation { spirv, requirements, .. } = self.translator.translate(self.entry, &options)?;
            ensure!(modules.insert(spirv.to_vec()) && needs.insert(requirements), "{name} gets what another host gets");
        }
        Ok(())
    }

    fn interpret(&mut self, options: &Options, stage: Phase) -> Result<()> {
        let entry = self.entry;
        let lifted = self.translator.ir(entry, options, Phase::Lifted)?.module;
        let has_floats = [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().any(|float| lifted.uses_scalar(float));
        let is_exact = !(options.fast_math && has_floats);
        self.each_run(is_exact, |translator, dispatch| interpret(translator, entry, options, stage, dispatch))
    }

    fn refused(&mut self) -> Result<()> {
        let Err(error) = self.translator.translate(self.entry, &Options::default()) else { bail!("it translates") };
        let message = error.to_string();
        let missing = self.script.errors.iter().find(|&part| !message.contains(part));
        missing.map_or(Ok(()), |part| Err(anyhow!("`{part}` is not in the error: {message}")))
    }

    fn each_run(
        &mut self,
        is_exact: bool,
        mut execute: impl FnMut(&mut Translator, &mut Dispatch) -> Result<Faults>,
    ) -> Result<()> {
        self.script.runs.iter().try_for_each(|run| {
            let mut dispatch = build::dispatch(self.entry, run)?;
            let outcome = execute(&mut self.translator, &mut dispatch)
                .and_then(|faults| if is_exact { run.judge(&dispatch, &faults) } else { Ok(()) });
            outcome.with_context(|| format!("the run on line {}", run.line))
        })
    }

    /// Validates the SPIR-V for one host, applies `checks` to it and goes on to `run`, unless it is rightly refused.
    fn if_accepted(
        &mut self,
        options: &Options,
        checks: &[Check],
        run: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (profile, refused) = (&options.profile, self.script.refused);
        let translation = match self.translator.translate(self.entry, options) {
            Err(error) if names_a_missing_feature(&error, refused.without(profile.features)) => return Ok(()),
            outcome => outcome?,
        };
        if *VALIDATES && self.validated.insert(translation.spirv.to_vec()) {
            validate(&translation)?;
        }
        let needed = translation.requirements.features;
        ensure!(needed.without(profile.features).is_empty(), "it asks for {needed}");
        let is_wide_atomic = |feature: Feature| feature.name().contains("64Atomic");
        ensure!(
            refused.is_empty() || needed.iter().any(is_wide_atomic),
            "it has no 64-bit atomic, and was not refused"
        );
        for check in checks {
            ensure!(holds(check, &translation, profile), "{check:?} does not hold");
        }
        run(self)
    }
}

fn names_a_missing_feature(error: &shaderlift::Error, missing: Features) -> bool {
    let message = error.to_string();
    missing.iter().any(|feature| message.contains(&format!("64-bit atomic operation needs {},", feature.name())))
}

fn holds(check: &Check, translation: &Translation, profile: &Profile) -> bool {
    let needed = translation.requirements.features;
    match *check {
        Check::NoSubgroupOperation => !has_subgroup_operation(translation.spirv),
        Check::Needs(feature) => needed.has(feature) == profile.has(feature),
        Check::DoesNotNeed(feature) => !needed.has(feature),
    }
}
