//! `cargo xtask differential`: the passes must not change what a random program computes.

use std::num::NonZero;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use shaderlift::target::{Dispatch, Faults};
use shaderlift::{Options, Phase, Translator};
use shaderlift_testkit::random::{RandomKernel, random_options};
use shaderlift_testkit::{Compiler, Gpu, Guest, has_subgroup_operation, interpret, validate};

use crate::{parallel, tools};

#[derive(clap::Args)]
pub struct Differential {
    /// The seed of the first program
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The number of programs
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Leave out the Vulkan device
    #[arg(long)]
    no_device: bool,
    /// Leave out spirv-val and the validation layer, for a machine that lacks them
    #[arg(long)]
    unvalidated: bool,
    /// Print the assembly and the IR of each program
    #[arg(long)]
    show: bool,
    /// The number of things to do at once
    #[arg(long, short, default_value_t = parallel::default_jobs())]
    jobs: NonZero<usize>,
}

#[derive(Default)]
struct Worker {
    translator: Translator,
    gpu: Option<Gpu>,
}

/// Whether a program kept the rules that compilers keep, and whether it came out with no subgroup operation.
struct Outcome {
    is_tame: bool,
    is_ordinary: bool,
}

impl Differential {
    pub fn execute(&self) -> Result<()> {
        if !self.unvalidated
            && let Some(mut command) = tools::restart()?
        {
            return tools::run(&mut command);
        }
        let compiler = Compiler::new()?;
        let seeds: Vec<_> = (self.first..).take(self.count as usize).collect();
        let outcomes = parallel::map(&seeds, self.jobs, |worker, &seed| self.check(worker, &compiler, seed));
        let (mut failed, mut tame, mut ordinary) = (0, 0, 0);
        for (seed, outcome) in seeds.iter().zip(outcomes) {
            match outcome {
                Ok(Outcome { is_tame, is_ordinary }) => {
                    tame += u32::from(is_tame);
                    ordinary += u32::from(is_tame && is_ordinary);
                }
                Err(error) => {
                    println!("seed {seed}: {error:#}");
                    failed += 1;
                }
            }
        }
        println!("{ordinary} of {tame} programs with no cross-lane instruction have no subgroup operation");
        println!("{} passed, {failed} failed", seeds.len() - failed);
        ensure!(failed == 0, "some programs failed");
        Ok(())
    }

    fn check(&self, Worker { translator, gpu }: &mut Worker, compiler: &Compiler, seed: u64) -> Result<Outcome> {
        let mut rng = Rng::with_seed(!seed);
        let chip = ["gfx1030", "gfx1013"][rng.usize(..2)].into();
        let guest = Guest { chip, wave_size: 32 << rng.u32(..2), ..Guest::default() };
        let wildness = [0, 0, 3, 10, 30][rng.usize(..5)];
        let kernel = RandomKernel::new(compiler, &guest, seed, wildness, rng.usize(20..160))?;
        let (entry, input) = (kernel.entry(), kernel.dispatch()?);
        let options = Options { nan_bits: false, fast_math: false, ..random_options(&mut rng) };
        if self.show {
            println!("; {guest}, {:?}\n{}", input.specialization, kernel.source);
            for stage in [Phase::Lifted, Phase::Recovered] {
                println!("; {stage:?}\n{}", translator.ir(entry, &options, stage)?.module);
            }
        }

        let mut expected = input.clone();
        interpret(translator, entry, &options, Phase::Lifted, &mut expected)?;
        let compare = |run: &mut dyn FnMut(&mut Dispatch) -> Result<Faults>| {
            let mut found = input.clone();
            let faults = run(&mut found)?;
            ensure!(faults.is_empty(), "{faults:x?}");
            let bytes = found.buffers[0].bytes.iter().zip(&expected.buffers[0].bytes);
            let difference = bytes.into_iter().position(|(found, expected)| found != expected);
            difference.map_or(Ok(()), |byte| Err(anyhow::anyhow!("word {} differs", byte / 4)))
        };
        for stage in [Phase::Recovered, Phase::Lowered] {
            compare(&mut |dispatch| interpret(translator, entry, &options, stage, dispatch))
                .with_context(|| format!("{stage:?} for {} lanes", options.profile.subgroup_size))?;
        }
        let translation = translator.translate(entry, &options)?;
        let is_ordinary = !has_subgroup_operation(translation.spirv);
        if !self.unvalidated {
            validate(&translation)?;
        }
        if !self.no_device {
            let gpu = match gpu {
                Some(gpu) => gpu,
                None => gpu.insert(Gpu::open(!self.unvalidated)?),
            };
            let options = Options { profile: gpu.profile(["host", "minimal"][rng.usize(..2)])?, ..Options::default() };
            compare(&mut |dispatch| Ok(gpu.run(translator, entry, &options, dispatch)?.0)).context("on the device")?;
        }
        Ok(Outcome { is_tame: wildness == 0, is_ordinary })
    }
}
