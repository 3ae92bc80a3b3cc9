//! `shaderlift run`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use shaderlift::rdna::Launch;
use shaderlift::target::{Dispatch, Faults};
use shaderlift::{Entry, Options, Phase, Translator};
use shaderlift_vulkan::Device;

use crate::argument::Spec;
use crate::files;

/// The most faults of one kind that are listed.
const FAULTS_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Run {
    /// An AMDGPU code object
    input: PathBuf,
    /// The kernel, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The number of groups along each axis
    #[arg(long, value_name = "X,Y,Z", value_parser = axes)]
    groups: [u32; 3],
    /// The number of lanes in a group along each axis [default: what the kernel requires, or 1,1,1]
    #[arg(long, value_name = "X,Y,Z", value_parser = axes)]
    group_size: Option<[u32; 3]>,
    /// Where to run [default: vulkan if there is a device]
    #[arg(long)]
    on: Option<Executor>,
    #[arg(long = "arg", value_name = "SPEC", value_parser = Spec::parse)]
    #[arg(help = format!("One for each kernel argument, in order: {}", Spec::FORMS))]
    arguments: Vec<Spec>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Executor {
    Vulkan,
    Interpreter,
}

fn axes(text: &str) -> Result<[u32; 3], &'static str> {
    let sizes = text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size != 0));
    match sizes.collect::<Option<Vec<u32>>>().as_deref() {
        Some(&[x]) => Ok([x, 1, 1]),
        Some(&[x, y]) => Ok([x, y, 1]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("expected one to three positive numbers, parted by commas"),
    }
}

impl Run {
    pub fn execute(&self) -> Result<()> {
        let (dispatch, faults) = self.dispatch().with_context(|| self.input.display().to_string())?;
        if !faults.misses.is_empty() {
            let addresses = list(faults.misses.into_iter());
            files::tell(format_args!(
                "warning: there is no memory at {addresses}; loads gave zero, and stores were lost"
            ));
        }
        ensure!(
            faults.traps.is_empty(),
            "the kernel trapped at offset {}",
            list(faults.traps.iter().map(|&at| at.into()))
        );

        let outputs = self.arguments.iter().filter_map(|spec| match spec {
            Spec::Buffer { output, .. } => Some(output),
            _ => None,
        });
        let mut buffers = outputs.zip(&dispatch.buffers);
        buffers.try_for_each(|(output, buffer)| output.iter().try_for_each(|path| files::write(path, &buffer.bytes)))
    }

    fn dispatch(&self) -> Result<(Dispatch, Faults)> {
        let program = files::read_program(&self.input)?;
        let entry = program.entry(self.entry.as_deref())?;
        let Entry::Rdna(object, kernel) = entry else { bail!("it is not a kernel") };

        let (groups, group_size) = (self.groups, self.group_size.or(kernel.required_group_size()).unwrap_or([1; 3]));
        let last_axis = (0..3).rfind(|&axis| groups[axis] > 1 || group_size[axis] > 1).unwrap_or(0);
        let launch = Launch { groups, group_size, global_offset: [0; 3], dimensions: last_axis as u32 + 1 };
        let arguments = self.arguments.iter().map(Spec::load).collect::<Result<_>>()?;
        let mut dispatch = object.dispatch(kernel, &launch, arguments)?;

        let faults = match self.on {
            Some(Executor::Interpreter) => interpret(entry, &mut dispatch, ""),
            Some(Executor::Vulkan) => run_on(&Device::open()?, entry, &mut dispatch),
            None => match Device::open() {
                Ok(device) => run_on(&device, entry, &mut dispatch),
                Err(absence) => interpret(entry, &mut dispatch, &format!(" ({absence})")),
            },
        }?;
        Ok((dispatch, faults))
    }
}

fn interpret(entry: Entry, dispatch: &mut Dispatch, reason: &str) -> Result<Faults> {
    let mut translator = Translator::default();
    let ir = translator.ir(entry, &Options::default(), Phase::Lifted)?;
    files::tell(format_args!("running {} on the interpreter{reason}", entry.name()));
    Ok(shaderlift_interp::run(ir.module, dispatch)?)
}

fn run_on(device: &Device, entry: Entry, dispatch: &mut Dispatch) -> Result<Faults> {
    let mut translator = Translator::default();
    let translation = translator.translate(entry, &Options { profile: device.measure()?, ..Options::default() })?;
    translation.ir.waves.inspect(|waves| waves.specialize(&mut dispatch.specialization));
    files::tell(format_args!("running {} on Vulkan ({})", entry.name(), device.name()));
    Ok(device.run(translation.spirv, entry.name(), &translation.requirements, dispatch)?)
}

fn list(numbers: impl ExactSizeIterator<Item = u64>) -> String {
    let more = if numbers.len() > FAULTS_SHOWN { " and more" } else { "" };
    numbers.take(FAULTS_SHOWN).map(|number| format!("{number:#x}")).collect::<Vec<_>>().join(", ") + more
}
