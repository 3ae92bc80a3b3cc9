//! `shaderlift run`.

mod capture;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::error::ErrorKind;
use shaderlift::rdna::{HiddenLayout, Launch};
use shaderlift::target::{Dispatch, Faults};
use shaderlift::{Capture, Entry, Options, Phase, Program, Translator, Work};
use shaderlift_vulkan::{Device, Form};

use crate::argument::Spec;
use crate::files;

/// The most faults of one kind that are listed.
const FAULTS_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Run {
    /// An AMDGPU code object or a capture
    input: PathBuf,
    /// The kernel, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The number of groups along each axis; a capture has its own
    #[arg(long, value_name = "X,Y,Z", value_parser = axes)]
    groups: Option<[u32; 3]>,
    /// The number of lanes in a group along each axis [default: what the kernel requires, or 1,1,1]
    #[arg(long, value_name = "X,Y,Z", value_parser = axes)]
    group_size: Option<[u32; 3]>,
    /// Where to run [default: vulkan if there is a device]
    #[arg(long)]
    on: Option<Executor>,
    #[arg(long = "arg", value_name = "SPEC", value_parser = Spec::parse)]
    #[arg(help = format!("One for each kernel argument, in order: {}", Spec::FORMS))]
    arguments: Vec<Spec>,
    /// How a kernel's library reads its hidden arguments [default: what its code shows]
    #[arg(long, value_name = "LAYOUT")]
    hidden_arguments: Option<Hidden>,
    /// For a capture: the PNG of a draw's first target, or the capture of a dispatch with its final memory
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Run a capture with the modules that suit every draw
    #[arg(long)]
    generic: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Hidden {
    Declared,
    Libclc,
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

/// What a run leaves: files to write, and what went wrong for the guest.
type Outcome<'a> = (Vec<(&'a Path, Vec<u8>)>, Faults);

impl Run {
    pub fn execute(&self) -> Result<()> {
        let (outputs, faults) = self.run().with_context(|| self.input.display().to_string())?;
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
        outputs.iter().try_for_each(|(path, contents)| files::write(path, contents))
    }

    fn run(&self) -> Result<Outcome<'_>> {
        match files::read_program(&self.input, None)? {
            Program::Capture(capture) => self.run_capture(capture),
            program => self.run_kernel(program.entry(self.entry.as_deref())?),
        }
    }

    /// The device to run on, or else what to add about its absence.
    fn device(&self) -> Result<Result<Device, String>> {
        Ok(match self.on {
            Some(Executor::Interpreter) => Err(String::new()),
            Some(Executor::Vulkan) => Ok(Device::open()?),
            None => Device::open().map_err(|absence| format!(" ({absence})")),
        })
    }

    fn run_capture(&self, mut capture: Capture) -> Result<Outcome<'_>> {
        if self.group_size.is_some() || self.entry.is_some() || !self.arguments.is_empty() {
            return Err(usage("a capture takes no --entry, --group-size or --arg"));
        }
        match (self.groups, &capture.work) {
            (Some(_), Some(Work::Draw(_))) => return Err(usage("a draw takes no --groups")),
            (Some(groups), _) => capture.work = Some(Work::Dispatch { groups }),
            (None, _) => {}
        }
        let is_draw = matches!(capture.work, Some(Work::Draw(_)));
        let (contents, faults) = match self.device()? {
            Ok(device) => {
                capture::on_device(&device, capture, if self.generic { Form::Generic } else { Form::Specialised })
            }
            Err(reason) => capture::on_interpreter(capture, &reason),
        }?;
        if is_draw && self.output.is_none() {
            files::tell("no picture was written; name one with -o FILE.png");
        }
        Ok((self.output.as_deref().map(|path| (path, contents)).into_iter().collect(), faults))
    }

    fn run_kernel(&self, entry: Entry) -> Result<Outcome<'_>> {
        let Entry::Rdna(object, kernel) = entry else { bail!("a shader runs only as part of a capture") };
        let groups = self.groups.ok_or_else(|| usage("a kernel needs --groups X,Y,Z"))?;
        if self.output.is_some() || self.generic {
            return Err(usage("-o and --generic are for captures; a kernel's results go to --arg buffer:IN,OUT"));
        }
        let group_size = self.group_size.or(kernel.required_group_size()).unwrap_or([1; 3]);
        let dimensions = (0..3).rfind(|&axis| groups[axis] > 1 || group_size[axis] > 1).unwrap_or(0) as u32 + 1;
        let hidden_layout = self.hidden_arguments.map(|layout| match layout {
            Hidden::Declared => HiddenLayout::Declared,
            Hidden::Libclc => HiddenLayout::Libclc,
        });
        let launch = Launch { groups, group_size, global_offset: [0; 3], dimensions, hidden_layout };
        let arguments = self.arguments.iter().map(Spec::load).collect::<Result<_>>()?;
        let mut dispatch = object.dispatch(kernel, &launch, arguments)?;

        let faults = match self.device()? {
            Ok(device) => run_on(&device, entry, &mut dispatch),
            Err(reason) => interpret(entry, &mut dispatch, &reason),
        }?;
        let paths = self.arguments.iter().filter_map(|spec| match spec {
            Spec::Buffer { output, .. } => Some(output.as_deref()),
            _ => None,
        });
        Ok((paths.zip(dispatch.buffers).filter_map(|(path, buffer)| Some((path?, buffer.bytes))).collect(), faults))
    }
}

fn usage(message: &str) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).into()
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
