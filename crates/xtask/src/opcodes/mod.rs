//! `cargo xtask opcodes`: every ALU instruction must give on a device what it gives as lifted.

mod forms;
mod kernel;
mod mode;
mod operands;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZero;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use fastrand::Rng;
use shaderlift::rdna::{self, Chip, Flags, Kind, Opcode, Space, Status};
use shaderlift::target::{Dispatch, Faults, FloatFeatures, Profile};
use shaderlift::{Options, Phase, Translator};
use shaderlift_testkit::random::random_options;
use shaderlift_testkit::{Compiler, Gpu, Guest, interpret, validate};

use crate::{parallel, tools};
use forms::Form;
use kernel::{Case, Kernel, Scope};
use mode::Mode;

/// Drivers compile a long shader more slowly than its parts.
const CASES_PER_KERNEL: usize = 32;
/// The number of forms of an integer opcode, on each chip.
const INTEGER_FORMS: usize = 3;

#[derive(clap::Args)]
pub struct Opcodes {
    /// Only opcodes whose name contains one of these texts
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only this many kernels, the same ones each time
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    /// Chooses the forms and the operands
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// What to translate for, as a list
    #[arg(long, value_delimiter = ',', default_value = "host")]
    target: Vec<Target>,
    /// Translate with --nan-bits, and compare the bits of NaNs too
    #[arg(long)]
    nan_bits: bool,
    /// Leave out spirv-val and the validation layer, for a machine that lacks them
    #[arg(long)]
    unvalidated: bool,
    /// Only fill the cache of code objects
    #[arg(long)]
    assemble_only: bool,
    /// The number of things to do at once
    #[arg(long, short, default_value_t = parallel::default_jobs())]
    jobs: NonZero<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Target {
    /// The device, as measured
    Host,
    /// The device, as if it had nothing optional
    Minimal,
    /// The device, as if it could not fuse a multiply-add
    SoftFma,
    /// Another random profile and float option for each kernel, on the interpreter
    Random,
}

impl Target {
    fn profile(self, gpu: &Gpu) -> Result<Profile> {
        let mut profile = gpu.profile(if self == Self::Minimal { "minimal" } else { "host" })?;
        if self == Self::SoftFma {
            for bits in [16, 32, 64] {
                profile.features.set(FloatFeatures::of(bits).fma, false);
                profile.measured.of_mut(bits).fuses_fma = false;
            }
        }
        Ok(profile)
    }
}

impl Opcodes {
    pub fn execute(&self) -> Result<()> {
        if !self.unvalidated
            && let Some(mut command) = tools::restart()?
        {
            return tools::run(&mut command);
        }
        let compiler = Compiler::new()?;
        let opcodes: Vec<_> = rdna::opcodes().filter(is_arithmetic).collect();
        let chips = [(Chip::Gfx1013, 64), (Chip::Gfx1030, 32)].map(|(chip, wave_size)| {
            let guest = Guest { chip: chip.name().into(), wave_size, ..Guest::default() };
            let opcodes: Vec<_> = opcodes.iter().filter(|opcode| opcode.chips.contains(&chip)).collect();
            anyhow::Ok((forms::accepted(&compiler, &guest, &opcodes, self.seed)?, opcodes, guest))
        });
        let chips = chips.into_iter().collect::<Result<Vec<_>>>()?;
        let mut cases = Vec::new();
        for (forms, opcodes, guest) in &chips {
            let chosen = opcodes.iter().zip(forms).filter(|(opcode, _)| self.takes(opcode));
            cases.extend(chosen.flat_map(|(opcode, forms)| cases_of(opcode, forms, guest)));
        }
        ensure!(!cases.is_empty(), "no opcode is selected");

        let mut rng = Rng::with_seed(self.seed);
        rng.shuffle(&mut cases);
        cases.sort_by_key(Case::key);
        let alike = cases.chunk_by(|a, b| a.key() == b.key());
        let mut kernels: Vec<_> = alike.flat_map(|cases| cases.chunks(CASES_PER_KERNEL)).collect();
        rng.shuffle(&mut kernels);
        kernels.truncate(self.sample.unwrap_or(usize::MAX));
        if self.assemble_only {
            let results =
                parallel::map(&kernels, self.jobs, |(), cases| Kernel::new(&compiler, cases, self.seed).map(drop));
            return results.into_iter().collect();
        }

        let needs_device = self.target.iter().any(|&target| target != Target::Random);
        let gpu = needs_device.then(|| Gpu::open(!self.unvalidated)).transpose()?;
        if let Some(gpu) = &gpu {
            println!("{}, {} lanes", gpu.name(), gpu.profile("host")?.subgroup_size);
        }
        let failures = parallel::map(&kernels, self.jobs, |translator, cases| {
            let failures = self.check(translator, &compiler, gpu.as_ref(), cases).unwrap_or_else(|error| {
                let texts: Vec<_> = cases.iter().map(|case| case.form.text.as_str()).collect();
                vec![format!("{error:#}\n  in the kernel ({}) of {}", cases[0].mode, texts.join("; "))]
            });
            failures.iter().for_each(|failure| println!("FAIL {failure}"));
            failures.len()
        });

        let (cases, failed) = (kernels.concat(), failures.into_iter().sum::<usize>());
        let names: BTreeSet<_> = cases.iter().map(|case| &case.opcode.name).collect();
        let (opcodes, cases, kernels) = (names.len(), cases.len(), kernels.len());
        println!("{opcodes} opcodes, {cases} cases, {kernels} kernels for {:?}: {failed} failures", self.target);
        ensure!(failed == 0, "some instructions changed their meaning");
        Ok(())
    }

    fn takes(&self, opcode: &Opcode) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|text| opcode.name.contains(text))
    }

    /// Runs one kernel for each target, and describes the wrong results.
    fn check(
        &self,
        translator: &mut Translator,
        compiler: &Compiler,
        gpu: Option<&Gpu>,
        cases: &[Case],
    ) -> Result<Vec<String>> {
        let kernel = Kernel::new(compiler, cases, self.seed)?;
        let (entry, input) = (kernel.entry(), kernel.dispatch()?);
        let run = |execute: &mut dyn FnMut(&mut Dispatch) -> Result<Faults>| {
            let mut dispatch = input.clone();
            let faults = execute(&mut dispatch)?;
            ensure!(faults.is_empty(), "{faults:x?}");
            Ok(dispatch)
        };
        let wanted = run(&mut |dispatch| interpret(translator, entry, &Options::default(), Phase::Lifted, dispatch))?;

        let mut failures = Vec::new();
        for (round, &target) in self.target.iter().enumerate() {
            let gpu = gpu.filter(|_| target != Target::Random);
            let options = match gpu {
                Some(gpu) => Options { profile: target.profile(gpu)?, nan_bits: self.nan_bits, fast_math: false },
                None => random_options(&mut seeded((self.seed, round, &cases[0].form.text, cases[0].mode.0))),
            };
            let name = if gpu.is_some() { format!("{target:?}") } else { format!("{options:?}") };
            let found = run(&mut |dispatch| {
                if !self.unvalidated {
                    validate(&translator.translate(entry, &options)?)?;
                }
                match gpu {
                    Some(gpu) => Ok(gpu.run(translator, entry, &options, dispatch)?.0),
                    None => interpret(translator, entry, &options, Phase::Lowered, dispatch),
                }
            });
            let found = found.context(name.clone())?;
            // Nothing is promised of its results.
            if !options.fast_math {
                let differences = kernel.differences(&found, &wanted, options.nan_bits);
                failures.extend(differences.into_iter().map(|difference| format!("{difference}\n  for {name}")));
            }
        }
        Ok(failures)
    }
}

fn is_arithmetic(opcode: &Opcode) -> bool {
    use Space::*;
    let is_call = opcode.kinds[1] == Kind::Label || opcode.name == "s_swappc_b64";
    let computes = opcode.kinds[0] != Kind::Nil && !is_call && !opcode.has(Flags::STATE);
    computes
        && opcode.status == Status::Translated
        && !opcode.name.starts_with("v_interp_")
        && matches!(opcode.space, Sop1 | Sop2 | Sopk | Sopc | Vector | Packed)
}

/// A float opcode runs in each mode, plainly and in one other form. Chips that both have it take the modes in turn.
fn cases_of<'a>(opcode: &'a Opcode, forms: &'a [Form], guest: &'a Guest) -> Vec<Case<'a>> {
    let case = |form: &'a Form, mode| {
        let scope = if form.crosses_lanes { Scope::Wave } else { Scope::Lane };
        Case { opcode, form, guest, mode, scope: if forms::is_scalar(opcode) { Scope::Scalar } else { scope } }
    };
    let (turn, turns) =
        (opcode.chips.iter().position(|chip| chip.name() == guest.chip).unwrap_or(0), opcode.chips.len());
    let (usual, mut cases) = (Mode::COVERING[0], Vec::new());
    if opcode.has(Flags::FLOAT) {
        let modes = Mode::COVERING.into_iter().enumerate().skip(turn).step_by(turns);
        for (number, mode) in modes.filter(|(_, mode)| opcode.kinds[0] != Kind::Mask || mode.rounds_to_nearest()) {
            // A narrow host runs a copy of the code for each part of a wave, so that is kept to the usual mode.
            let varied = forms[1..].iter().filter(|form| !form.crosses_lanes || mode == usual).cycle().nth(number);
            cases.extend([&forms[0]].into_iter().chain(varied).map(|form| case(form, mode)));
        }
    } else {
        let varied = forms[1..].iter().skip(turn).step_by(turns);
        cases.extend([&forms[0]].into_iter().chain(varied).take(INTEGER_FORMS).map(|form| case(form, usual)));
    }
    if turn + 1 == turns && (opcode.kinds.contains(&Kind::Mask) || opcode.has(Flags::CARRY)) {
        cases.push(Case { scope: Scope::Wave, ..case(&forms[0], usual) });
    }
    cases
}

/// Random numbers that depend on nothing but `key`, so that a filter leaves a case as it was.
fn seeded(key: impl Hash) -> Rng {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}
