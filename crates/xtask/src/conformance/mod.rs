//! `cargo xtask conformance`.

mod check;
mod guest_code;
mod report;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;

use crate::suite::{Selection, Suite};
use crate::worker::{self, Worker};
use crate::{coverage, parallel, tools};
use check::{Check, Checker, Host, Outcome, Request, Setup};

#[derive(clap::Args)]
pub struct Conformance {
    #[command(flatten)]
    selection: Selection,
    /// Where to run, as a list
    #[arg(long, value_delimiter = ',', default_value = "both")]
    on: Vec<On>,
    #[command(flatten)]
    setup: Setup,
    /// How long one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
    /// Write the selected cases and their code objects to a folder, and run nothing
    #[arg(long, value_name = "FOLDER")]
    pack: Option<PathBuf>,
    /// Run the cases in such a folder, with no tool but this machine's own Vulkan driver
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["pack", "chip", "wave_size", "keep_denormals", "flat_scratch"])]
    from: Option<PathBuf>,
    #[arg(long, hide = true)]
    worker: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum On {
    /// The interpreter, on the unoptimised lift
    Lifted,
    /// The interpreter, once control flow is recovered
    Recovered,
    /// The interpreter, on lowered IR
    Interpreter,
    /// The Vulkan device
    Vulkan,
    /// interpreter and vulkan
    Both,
    /// All four
    All,
}

impl On {
    fn checks(self) -> &'static [Check] {
        const RUNS: &[Check] = &[Check::Lifted, Check::Recovered, Check::Lowered, Check::Vulkan];
        match self {
            Self::Both => &RUNS[2..],
            Self::All => RUNS,
            one => &RUNS[one as usize..][..1],
        }
    }
}

impl Conformance {
    pub fn execute(&self) -> Result<()> {
        if self.worker {
            // A request of `null` asks for the host.
            return worker::serve(
                || Checker::new(&self.setup),
                |checker, request: Option<Request>| {
                    Ok(match request {
                        Some(request) => serde_json::to_value(checker.check(&request))?,
                        None => serde_json::to_value(checker.host()?)?,
                    })
                },
            );
        }
        let mut checks: Vec<_> = self.on.iter().flat_map(|on| on.checks()).copied().collect();
        let (suite, mut environment) = match (&self.from, &self.pack) {
            (Some(folder), _) => (Suite::unpack(folder, &self.selection)?, Vec::new()),
            (None, Some(folder)) => {
                let bytes = Suite::build(&self.selection)?.pack(folder)?;
                println!("packed {bytes} bytes into {}", folder.display());
                return Ok(());
            }
            (None, None) => {
                checks.push(Check::Valid);
                (Suite::build(&self.selection)?, tools::environment_for_chosen_driver()?)
            }
        };
        // A driver's cache would hide its compile time.
        environment.extend([("MESA_SHADER_CACHE_DISABLE", "true".into()), ("__GL_SHADER_DISK_CACHE", "0".into())]);
        checks.extend(self.setup.record_opcodes.then_some(Check::Lifted));
        checks.sort();
        checks.dedup();
        let total: usize = suite.programs.iter().map(|program| program.cases.len()).sum();
        ensure!(total != 0, "no case is selected; left out: {:?}", suite.left_out);

        let timeout = Duration::from_secs(self.timeout);
        let host: Host =
            Worker::default().ask(&(), &environment, timeout).map_err(|failure| anyhow!(failure.detail))?;
        let done = AtomicUsize::new(0);
        let outcomes = parallel::map(&suite.programs, self.selection.jobs, |worker: &mut Worker, program| {
            let outcomes_of = |case| {
                if io::stderr().is_terminal() {
                    eprint!("{} of {total}\r", done.fetch_add(1, Ordering::Relaxed));
                }
                let request = |check| Request {
                    object: program.object.clone(),
                    case: Clone::clone(case),
                    check,
                    profile: host.profile.clone(),
                };
                checks
                    .iter()
                    .map(|&check| worker.ask(&request(check), &environment, timeout).unwrap_or_else(Outcome::from))
                    .collect()
            };
            program.cases.iter().map(outcomes_of).collect()
        });

        println!("guest: {}\nhost: {}\n", suite.guest, host.description);
        let failed = report::print(&suite, &checks, &outcomes);
        if self.setup.record_opcodes {
            let passing = outcomes.iter().flatten().filter(|case| case.iter().all(|outcome| outcome.failure.is_none()));
            coverage::record(&suite.guest, passing.flatten().flat_map(|outcome| outcome.executed.clone()).collect())?;
        }
        ensure!(failed == 0, "{failed} of {total} cases failed");
        Ok(())
    }
}
