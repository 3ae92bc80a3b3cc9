//! Puts one case through one check.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};
use shaderlift::rdna::{self, CodeObject, Kernel, Launch, ParameterKind};
use shaderlift::target::{Dispatch, Profile};
use shaderlift::{Entry, Options, Phase, Program, Translator};
use shaderlift_testkit::{Gpu, has_subgroup_operation, interpret, trace, validate};

use super::guest_code;
use crate::suite::{Argument, Case};
use crate::worker::Failure;

#[derive(clap::Args)]
pub struct Setup {
    /// The measured device, or a built-in profile with the device's subgroup size
    #[arg(long, default_value = "host", value_parser = PossibleValuesParser::new(["host"].iter().chain(&Profile::NAMES)))]
    target: String,
    /// Translate for this subgroup size instead of the device's. A built-in target then needs no device
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// Fail a run of which the Vulkan validation layer says anything
    #[arg(long)]
    validation_layer: bool,
    /// Record for the coverage page which opcodes this guest's passing cases execute
    #[arg(long, conflicts_with_all = ["filter", "sample"])]
    pub record_opcodes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    Lifted,
    Recovered,
    Lowered,
    Valid,
    Vulkan,
}

impl Check {
    pub fn name(self) -> &'static str {
        ["lifted", "recovered", "interpreter", "spirv-val", "vulkan"][self as usize]
    }
}

#[derive(Serialize, Deserialize)]
pub struct Host {
    pub description: String,
    pub profile: Profile,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub object: PathBuf,
    pub case: Case,
    pub check: Check,
    pub profile: Profile,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub failure: Option<Failure>,
    pub compile_time: Option<Duration>,
    /// For a kernel that diverges and has no cross-lane instruction, whether its module has a subgroup operation.
    pub needless_subgroup_operation: Option<bool>,
    /// The opcodes that ran, if they are being recorded.
    pub executed: BTreeSet<String>,
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

pub struct Checker<'a> {
    setup: &'a Setup,
    translator: Translator,
    gpu: Option<Gpu>,
    /// The last module that passed, since the cases of one kernel come together.
    validated: Vec<u32>,
}

impl<'a> Checker<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self { setup, translator: Translator::default(), gpu: None, validated: Vec::new() }
    }

    pub fn host(&self) -> Result<Host> {
        let Setup { target, subgroup_size, validation_layer, .. } = self.setup;
        let (device, mut profile) = match (Profile::named(target), subgroup_size) {
            (Ok(profile), Some(_)) => (String::new(), profile),
            _ => {
                let gpu = Gpu::open(*validation_layer)?;
                (format!("{}, ", gpu.name()), gpu.profile(target)?)
            }
        };
        profile.subgroup_size = subgroup_size.unwrap_or(profile.subgroup_size);
        profile.validate()?;
        let layer = if *validation_layer { ", with the validation layer" } else { "" };
        Ok(Host { description: format!("{device}target {target}, {} lanes{layer}", profile.subgroup_size), profile })
    }

    pub fn check(&mut self, request: &Request) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.failure = self.attempt(request, &mut outcome).err().map(Failure::from);
        outcome
    }

    fn attempt(&mut self, Request { object, case, check, profile }: &Request, outcome: &mut Outcome) -> Result<()> {
        let program = Program::parse(&fs::read(object)?)?;
        let entry = program.entry(Some(&case.kernel))?;
        let Entry::Rdna(object, kernel) = entry else { bail!("the object is not RDNA code") };
        let options = Options { profile: profile.clone(), ..Options::default() };
        let mut dispatch = prepare(object, kernel, case)?;

        let translator = &mut self.translator;
        let faults = match check {
            Check::Lifted if self.setup.record_opcodes => {
                let (faults, offsets) = trace(translator, entry, &mut dispatch)?;
                outcome.executed = guest_code::opcodes_around(&object.disassemble(None)?, &offsets);
                faults
            }
            Check::Lifted => interpret(translator, entry, &options, Phase::Lifted, &mut dispatch)?,
            Check::Recovered => interpret(translator, entry, &options, Phase::Recovered, &mut dispatch)?,
            Check::Lowered => interpret(translator, entry, &options, Phase::Lowered, &mut dispatch)?,
            Check::Valid => {
                let counts = guest_code::diverges_without_crossing_lanes(&object.disassemble(Some(&case.kernel))?);
                let translation = translator.translate(entry, &options)?;
                outcome.needless_subgroup_operation = counts.then(|| has_subgroup_operation(translation.spirv));
                if self.validated != translation.spirv {
                    validate(&translation)?;
                    self.validated = translation.spirv.to_vec();
                }
                return Ok(());
            }
            Check::Vulkan => {
                let gpu = self.gpu.take().map_or_else(|| Gpu::open(self.setup.validation_layer), Ok)?;
                let (faults, compile_time) = self.gpu.insert(gpu).run(translator, entry, &options, &mut dispatch)?;
                outcome.compile_time = Some(compile_time);
                faults
            }
        };
        if !faults.is_empty() {
            return Err(anyhow::anyhow!("{faults:x?}").context("the kernel faulted"));
        }
        compare(case, &dispatch).map_err(|difference| anyhow::Error::msg(difference).context("wrong result"))
    }
}

fn prepare(object: &CodeObject, kernel: &Kernel, case: &Case) -> Result<Dispatch> {
    let group_size = case.local_size.or(kernel.required_group_size()).unwrap_or_else(|| case.choose_local_size());
    let groups = std::array::from_fn(|axis| case.global_size[axis] / group_size[axis]);
    let launch = Launch {
        groups,
        group_size,
        global_offset: case.global_offset,
        dimensions: case.dimensions,
        hidden_layout: None,
    };
    let is_local = |position: usize| kernel.arguments().get(position).is_some_and(|it| it.kind == ParameterKind::Local);
    let arguments = case.arguments.iter().enumerate().map(|(position, argument)| match argument {
        Argument::Value(data) => rdna::Argument::Value(data.bytes()),
        Argument::Null(bytes) if is_local(position) => rdna::Argument::Local(*bytes),
        Argument::Null(_) => rdna::Argument::Null,
        Argument::Buffer { first, .. } => rdna::Argument::Buffer(first.bytes()),
    });
    // As a user would, state the layout only when asked to.
    Ok(match object.dispatch(kernel, &launch, arguments.clone().collect()) {
        Err(rdna::Error::Launch(rdna::LaunchError::HiddenLayout)) => {
            let launch = Launch { hidden_layout: Some(rdna::HiddenLayout::Libclc), ..launch };
            object.dispatch(kernel, &launch, arguments.collect())
        }
        other => other,
    }?)
}

fn compare(case: &Case, dispatch: &Dispatch) -> Result<(), String> {
    let mut buffers = dispatch.buffers.iter();
    for (position, argument) in case.arguments.iter().enumerate() {
        if let Argument::Buffer { last, .. } = argument
            && let (Some(buffer), Some((expected, tolerance))) = (buffers.next(), last)
            && let Some(difference) = expected.first_difference(&buffer.bytes, *tolerance)
        {
            return Err(format!("argument {position}{difference}, within {tolerance:?}"));
        }
    }
    Ok(())
}
