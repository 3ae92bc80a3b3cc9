//! `cargo xtask bench`: the time and the output that translation takes for each guest instruction.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use shaderlift::target::Profile;
use shaderlift::{Entry, Options, Phase, Program, Translator};
use shaderlift_testkit::Compiler;
use shaderlift_testkit::random::RandomKernel;

use crate::suite::{Selection, Suite};
use crate::tools;

const SIZES: [usize; 5] = [1_000, 3_000, 10_000, 30_000, 100_000];
/// Each size is measured on this many instructions in all, so that the processor learns no small kernel by heart.
const INSTRUCTIONS_PER_SIZE: usize = 100_000;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    selection: Selection,
    /// The built-in target
    #[arg(long, default_value = "full")]
    target: String,
    /// How often to go through all kernels. Each kernel counts with its best time
    #[arg(long, default_value_t = 10)]
    rounds: u32,
    /// Measure only whole translations of piglit's kernels, as for a profiler
    #[arg(long)]
    brief: bool,
}

#[derive(Clone, Copy)]
struct Sample {
    time: Duration,
    instructions: u32,
    words: usize,
}

impl Bench {
    pub fn execute(&self) -> Result<()> {
        if cfg!(debug_assertions) {
            let mut cargo = tools::cargo();
            cargo.args(["run", "--quiet", "--release", "--package", "xtask", "--"]);
            return tools::run(cargo.args(env::args_os().skip(1)));
        }
        let suite = Suite::build(&self.selection)?;
        let files = suite.programs.iter().map(|program| fs::read(&program.object)).collect::<Result<Vec<_>, _>>()?;
        let start = Instant::now();
        let programs = files.iter().map(|file| Program::parse(file)).collect::<Result<Vec<_>, _>>()?;
        let reading = start.elapsed();
        let kernels: Vec<_> = programs.iter().flat_map(Program::entries).collect();

        println!("{}, target {}\n", suite.guest, self.target);
        println!("| input | kernels | instructions | µs per instruction | median | words per instruction | median |");
        println!("|---|---|---|---|---|---|---|");
        let samples = self.measure(&kernels, None)?;
        print_row("piglit", &samples);
        if self.brief {
            return Ok(());
        }
        let compiler = Compiler::new()?;
        for size in SIZES {
            let build = |seed| RandomKernel::new(&compiler, &suite.guest, seed, 0, size);
            let random = (0..(INSTRUCTIONS_PER_SIZE / size) as u64).map(build).collect::<Result<Vec<_>>>()?;
            let entries: Vec<_> = random.iter().map(RandomKernel::entry).collect();
            print_row(&format!("random, {size} each"), &self.measure(&entries, None)?);
        }

        let instructions: f64 = samples.iter().map(|sample| f64::from(sample.instructions)).sum();
        let per_instruction = |time: Duration| time.as_secs_f64() * 1e6 / instructions;
        println!("\n| step, on piglit | µs per instruction |\n|---|---|");
        println!("| read the code object, once and apart from the rest | {:.3} |", per_instruction(reading));
        let mut before = Duration::ZERO;
        let stages = [Phase::Lifted, Phase::Recovered, Phase::Lowered].map(Some).into_iter().chain([None]);
        for (stage, name) in stages.zip(["decode and lift", "recover", "lower", "write"]) {
            let total = self.measure(&kernels, stage)?.iter().map(|sample| sample.time).sum();
            let step = Duration::saturating_sub(total, std::mem::replace(&mut before, total));
            println!("| {name} | {:.3} |", per_instruction(step));
        }
        Ok(())
    }

    /// Times each kernel as far as `stage`, or all the way. All the others run between two runs of one.
    fn measure(&self, kernels: &[Entry], stage: Option<Phase>) -> Result<Vec<Sample>> {
        let options = Options { profile: Profile::named(&self.target)?, ..Options::default() };
        let mut translator = Translator::default();
        let mut samples = vec![Sample { time: Duration::MAX, instructions: 0, words: 0 }; kernels.len()];
        for _ in 0..self.rounds {
            for (&kernel, sample) in kernels.iter().zip(&mut samples) {
                let start = Instant::now();
                let result = match stage {
                    Some(stage) => translator.ir(kernel, &options, stage).map(|ir| (black_box(ir), 0)),
                    None => translator.translate(kernel, &options).map(|done| (done.ir, black_box(done.spirv).len())),
                };
                let time = start.elapsed().min(sample.time);
                let (ir, words) = result.with_context(|| kernel.name().to_owned())?;
                *sample = Sample { time, instructions: ir.guest_instructions, words };
            }
        }
        Ok(samples)
    }
}

/// Prints totals divided by the total of instructions, and the same ratios for the median kernel.
fn print_row(name: &str, samples: &[Sample]) {
    let instructions: f64 = samples.iter().map(|sample| f64::from(sample.instructions)).sum();
    let measures: [fn(&Sample) -> f64; 2] = [|sample| sample.time.as_secs_f64() * 1e6, |sample| sample.words as f64];
    let [(time, median_time), (words, median_words)] = measures.map(|measure| {
        let mut ratios: Vec<_> =
            samples.iter().map(|sample| measure(sample) / f64::from(sample.instructions)).collect();
        ratios.sort_by(f64::total_cmp);
        let median = ratios.get(ratios.len() / 2).copied().unwrap_or(f64::NAN);
        (samples.iter().map(measure).sum::<f64>() / instructions, median)
    });
    let kernels = samples.len();
    println!("| {name} | {kernels} | {instructions} | {time:.3} | {median_time:.3} | {words:.1} | {median_words:.1} |");
}
