//! `cargo xtask round-trip`: GLSL through RADV to RDNA code, and through shaderlift back to SPIR-V.

mod case;
mod check;
mod compare;
mod measure;
mod numbers;
mod partners;
mod piglit;
mod pin;
mod radv;
mod reflect;
mod report;
mod resources;
mod trial;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use shaderlift::rdna::Chip;
use shaderlift_testkit::workspace_root;

use crate::worker::{self, Environment, Failure, Worker};
use crate::{parallel, tools};
use case::{Case, LeftOut};
use check::{Checker, Host, Module, Original, Request, Setup};
use radv::{Form, Guest};
use report::Outcome;

const INDEX: &str = "index.json";

#[derive(clap::Args)]
pub struct RoundTrip {
    /// Folders of GLSL, SPIR-V or piglit's .shader_test files
    #[arg(value_name = "FOLDER", required_unless_present = "from")]
    folders: Vec<PathBuf>,
    /// The chips to compile for, as a list
    #[arg(long, value_delimiter = ',', default_value = "gfx1013", value_parser = |name: &str| Chip::ALL.into_iter().find(|chip| chip.name() == name).ok_or("expected gfx1013 or gfx1030"))]
    chip: Vec<Chip>,
    /// The wave sizes, as a list
    #[arg(long, value_delimiter = ',', default_value = "64", value_parser = |size: &str| size.parse().ok().filter(|size| [32_u32, 64].contains(size)).ok_or("expected 32 or 64"))]
    wave_size: Vec<u32>,
    /// The forms of vertex shader, as a list
    #[arg(long, value_delimiter = ',', default_value = "ngg")]
    form: Vec<Form>,
    /// Draw colours to 8-bit targets instead of 32-bit ones
    #[arg(long, conflicts_with = "from")]
    narrow_targets: bool,
    /// Only the cases whose name has one of these texts, as a list
    #[arg(long, value_name = "TEXT", value_delimiter = ',')]
    filter: Vec<String>,
    /// Only this many files, the same ones each time
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    #[command(flatten)]
    setup: Setup,
    /// The modules to run. All are translated and validated
    #[arg(long, default_value = "both")]
    run: Run,
    /// Run nothing, but measure the round-trip ratio, the size of the output and the time of each call
    #[arg(long, conflicts_with_all = ["run", "pack", "from", "target"])]
    measure: bool,
    /// Write the cases and their captures to a folder, and translate nothing
    #[arg(long, value_name = "FOLDER")]
    pack: Option<PathBuf>,
    /// Run the cases in such a folder, with no tool but this machine's own Vulkan driver
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["folders", "pack", "chip", "wave_size", "form"])]
    from: Option<PathBuf>,
    /// How long one step of one case may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
    /// The number of things to do at once
    #[arg(long, short, default_value_t = parallel::default_jobs())]
    jobs: NonZero<usize>,
    #[arg(long, hide = true)]
    worker: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Run {
    None,
    Specialised,
    Both,
}

/// The cases in a folder of captures.
#[derive(Default, Serialize, Deserialize)]
struct Pack {
    cases: Vec<Case>,
    guests: Vec<Guest>,
    /// For each reason, the files that gave no case, or no capture for some guest.
    left_out: BTreeMap<String, Vec<String>>,
}

fn capture_path(folder: &Path, guest: Guest, case: &Case) -> PathBuf {
    folder.join(guest.to_string()).join(format!("{}.json", case.name))
}

impl RoundTrip {
    pub fn execute(&self) -> Result<()> {
        if self.worker {
            return worker::serve(|| Checker::new(&self.setup), Checker::answer);
        }
        if let Some(folder) = &self.from {
            let index = fs::read(folder.join(INDEX)).with_context(|| format!("{} is not a pack", folder.display()))?;
            let mut pack: Pack = serde_json::from_slice(&index)?;
            self.select(&mut pack.cases, |case| &case.name);
            return self.check(folder, &pack);
        }
        if let Some(mut command) = tools::restart()? {
            return tools::run(&mut command);
        }
        let folder = self.pack.clone().unwrap_or_else(|| workspace_root().join("target/captures"));
        let pack = self.capture(&folder)?;
        if self.measure {
            return pack.guests.iter().try_for_each(|&guest| self.measure(&folder, &pack, guest));
        }
        if self.pack.is_none() {
            return self.check(&folder, &pack);
        }
        fs::write(folder.join(INDEX), serde_json::to_vec(&pack)?)?;
        report::print_left_out(&pack.left_out);
        println!("packed {} cases into {}", pack.cases.len(), folder.display());
        Ok(())
    }

    fn select<T>(&self, items: &mut Vec<T>, name: fn(&T) -> &String) {
        items.retain(|item| self.filter.is_empty() || self.filter.iter().any(|text| name(item).contains(text)));
        fastrand::Rng::with_seed(0).shuffle(items);
        items.truncate(self.sample.unwrap_or(usize::MAX));
        items.sort_by(|a, b| name(a).cmp(name(b)));
    }

    fn ask<A: serde::de::DeserializeOwned>(
        &self,
        worker: &mut Worker,
        request: &Request,
        environment: &Environment,
    ) -> Result<A, Failure> {
        worker.ask(request, environment, Duration::from_secs(self.timeout))
    }

    /// Makes the cases, and writes a capture of each for each guest.
    fn capture(&self, folder: &Path) -> Result<Pack> {
        let mut sources = Vec::new();
        for folder in &self.folders {
            sources.extend(case::sources(folder)?);
        }
        self.select(&mut sources, |source| &source.name);
        let mut pack = Pack::default();
        for (source, made) in sources.iter().zip(parallel::map(&sources, self.jobs, |(), source| source.case())) {
            match made? {
                Ok(case) => pack.cases.push(Case { narrow_targets: self.narrow_targets, ..case }),
                Err(LeftOut(reason)) => pack.left_out.entry(reason.into()).or_default().push(source.name.clone()),
            }
        }
        ensure!(!pack.cases.is_empty(), "no case is selected; left out: {:?}", pack.left_out);

        for &chip in &self.chip {
            for &wave_size in &self.wave_size {
                pack.guests.extend(self.form.iter().map(|&form| Guest { chip, wave_size, form }));
            }
        }
        for &guest in &pack.guests {
            let environment = guest.environment();
            let results = parallel::map(&pack.cases, self.jobs, |worker, case| {
                let path = capture_path(folder, guest, case);
                _ = fs::remove_file(&path);
                self.ask::<()>(worker, &Request::Capture { case: case.clone(), chip: guest.chip, path }, &environment)
            });
            if let Some(Err(failure)) = results.first().filter(|_| results.iter().all(Result::is_err)) {
                return Err(anyhow!("nothing was captured for {guest}: {}", failure.detail));
            }
            for (case, failure) in
                pack.cases.iter().zip(results).filter_map(|(case, result)| Some((case, result.err()?)))
            {
                pack.left_out
                    .entry(format!("no capture for {guest}: {}", failure.cause))
                    .or_default()
                    .push(case.name.clone());
            }
        }
        Ok(pack)
    }

    fn measure(&self, folder: &Path, pack: &Pack, guest: Guest) -> Result<()> {
        let paths = pack.cases.iter().map(|case| (case, capture_path(folder, guest, case)));
        let (captured, environment): (Vec<_>, _) =
            (paths.filter(|(_, path)| path.exists()).collect(), guest.environment());
        let answers = parallel::map(&captured, self.jobs, |worker, &(case, ref path)| {
            self.ask::<Vec<_>>(worker, &Request::Count { case: case.clone(), path: path.clone() }, &environment)
        });
        let (mut counts, mut left_out) = (Vec::new(), pack.left_out.clone());
        for (&(case, _), answer) in captured.iter().zip(answers) {
            match answer {
                Ok(found) => counts.extend(found.into_iter().map(|counts| (case, counts))),
                Err(failure) => {
                    left_out.entry(format!("no ratio: {}", failure.cause)).or_default().push(case.name.clone())
                }
            }
        }
        println!("\nguest: {guest}\n");
        measure::print_ratios(&counts);
        let captures =
            captured.iter().map(|(case, path)| Ok((*case, check::read(path)?))).collect::<Result<Vec<_>>>()?;
        measure::print_costs(&captures, &measure::options(guest.chip)?);
        report::print_left_out(&left_out);
        Ok(())
    }

    fn check(&self, folder: &Path, pack: &Pack) -> Result<()> {
        let host: Host =
            self.ask(&mut Worker::default(), &Request::Host, &[]).map_err(|failure| anyhow!(failure.detail))?;
        println!("host: {}", host.description);
        let done = AtomicUsize::new(0);
        let outcomes = parallel::map(&pack.cases, self.jobs, |worker: &mut Worker, case| {
            if io::stderr().is_terminal() {
                eprint!("{} of {}\r", done.fetch_add(1, Ordering::Relaxed), pack.cases.len());
            }
            let original = match self.run {
                Run::None => Original::NotRun("no run was asked for".into()),
                _ => self
                    .ask(worker, &Request::Original(case.clone()), &[])
                    .unwrap_or_else(|failure| Original::NotRun(failure.cause)),
            };
            let outcome = |&guest: &Guest| {
                let (path, start) =
                    (Some(capture_path(folder, guest, case)).filter(|path| path.exists())?, Instant::now());
                let checks = [false, true].map(|generic| {
                    let runs = !matches!(original, Original::NotRun(_)) && (!generic || self.run == Run::Both);
                    let module = Module { path: path.clone(), generic, profile: host.profile.clone() };
                    let translate = Request::Translate { module: module.clone(), validate: self.from.is_none() };
                    let valid = self.ask(worker, &translate, &[]);
                    valid.map(|()| runs.then(|| self.ask(worker, &Request::Run { module, case: case.clone() }, &[])))
                });
                let outcome = Outcome { original: original.clone(), checks };
                outcome.announce(&format!("{guest}/{}", case.name), start.elapsed());
                Some(outcome)
            };
            pack.guests.iter().map(outcome).collect::<Vec<_>>()
        });

        let mut failed = 0;
        for (position, guest) in pack.guests.iter().enumerate() {
            println!("\nguest: {guest}");
            let rows = pack
                .cases
                .iter()
                .zip(&outcomes)
                .filter_map(|(case, outcomes)| Some((case, outcomes[position].as_ref()?)));
            failed += report::print(&rows.collect::<Vec<_>>());
        }
        report::print_left_out(&pack.left_out);
        ensure!(failed == 0, "{failed} captures failed");
        Ok(())
    }
}
