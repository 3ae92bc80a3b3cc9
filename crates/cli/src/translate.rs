//! `shaderlift translate`.

use std::collections::HashSet;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf, is_separator};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::error::ErrorKind;
use rayon::prelude::*;
use serde::Serialize;
use shaderlift::rdna::Drawing;
use shaderlift::target::Requirements;
use shaderlift::{CapturedShader, Entry, Options, Phase, Translator};

use crate::files;
use crate::halves::{self, Input};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Translate {
    /// AMDGPU code objects, AGC shaders or captures
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file, or a folder in which each entry point is written as STEM.ENTRY.spv
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Translate only this entry point
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Take inputs as raw machine code, in the state that this file gives
    #[arg(long, value_name = "FILE.json")]
    state: Option<PathBuf>,
    /// Write the module that suits every draw, and not the one for a capture's descriptors
    #[arg(long)]
    generic: bool,
    /// What to write
    #[arg(long, default_value = "spirv")]
    emit: Format,
    /// Write a JSON array with a record for each entry point
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
    /// The number of threads [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Give NaNs the guest's sign and payload
    #[arg(long)]
    nan_bits: bool,
    /// Let floats behave as the host likes, which is faster and not exact
    #[arg(long)]
    fast_math: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Spirv,
    Ir,
}

/// What became of an entry point, or of an input whose entry points could not be found.
#[derive(Default, Serialize)]
struct Record {
    input: String,
    entry: Option<String>,
    output: Option<String>,
    error: Option<String>,
    guest_instructions: Option<u32>,
    microseconds: Option<f64>,
    requirements: Option<Requirements>,
    bindings: Option<Vec<u32>>,
    drawing: Option<Drawing>,
    misses: Vec<String>,
}

/// An entry point and where it goes, or why there is none.
type Job<'a> = (&'a Path, Result<(Entry<'a>, PathBuf), String>);

impl Translate {
    pub fn execute(&self) -> Result<()> {
        let options = Options { profile: self.target.profile()?, nan_bits: self.nan_bits, fast_math: self.fast_math };
        let processors = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = self.jobs.map_or(processors, NonZero::get).min(processors);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;

        let mut programs: Vec<_> = self
            .inputs
            .par_iter()
            .map(|input| (input.as_path(), files::read_program(input, self.state.as_deref())))
            .collect();
        halves::join(&mut programs);
        if programs.len() > 1 && !self.writes_folder(true) {
            bail!(clap::Error::raw(ErrorKind::ArgumentConflict, "with several inputs, OUT must be a folder\n"));
        }
        let jobs = self.plan(&programs)?;
        let records: Vec<_> = jobs
            .par_iter()
            .map_init(Translator::default, |translator, job| self.work(translator, job, &options))
            .collect();

        let mut failures = 0;
        for record in &records {
            let entry = record.entry.as_ref().map_or(String::new(), |entry| format!("{entry}: "));
            record.misses.iter().for_each(|miss| files::tell(format_args!("warning: {}: {entry}{miss}", record.input)));
            if let Some(error) = &record.error {
                files::tell(format_args!("error: {}: {entry}{error}", record.input));
                failures += 1;
            }
        }
        if let Some(path) = &self.report {
            files::write(path, (serde_json::to_string_pretty(&records)? + "\n").as_bytes())?;
        }
        ensure!(failures == 0, "{failures} of {} could not be translated", records.len());
        Ok(())
    }

    /// A new name with no extension counts as a folder when there are `several` things to write.
    fn writes_folder(&self, several: bool) -> bool {
        let path = &self.output;
        let could_be_one = !path.exists() && path.extension().is_none() && path != Path::new("-");
        path.is_dir() || path.to_string_lossy().ends_with(is_separator) || (several && could_be_one)
    }

    fn plan<'a>(&'a self, programs: &'a [Input]) -> Result<Vec<Job<'a>>> {
        let mut jobs = Vec::new();
        let mut taken = HashSet::new();
        for &(input, ref program) in programs {
            let count = program.as_ref().map_or(0, |program| program.entries().count());
            let to_folder = self.writes_folder(programs.len() > 1 || (self.entry.is_none() && count > 1));
            match program {
                Err(error) => jobs.push((input, Err(format!("{error:#}")))),
                Ok(program) if to_folder && self.entry.is_none() && count > 0 => {
                    let job = |entry| (input, Ok((entry, self.path_in_folder(input, entry, &mut taken))));
                    jobs.extend(program.entries().map(job));
                }
                Ok(program) => {
                    let entry = program.entry(self.entry.as_deref()).map_err(|error| error.to_string());
                    let mut path = |entry| {
                        if to_folder { self.path_in_folder(input, entry, &mut taken) } else { self.output.clone() }
                    };
                    jobs.push((input, entry.map(|entry| (entry, path(entry)))));
                }
            }
        }
        if !taken.is_empty() {
            fs::create_dir_all(&self.output).with_context(|| format!("cannot create {}", self.output.display()))?;
        }
        Ok(jobs)
    }

    /// A name that stays in the folder, suits every file system, and is not `taken` even where case is ignored.
    fn path_in_folder(&self, input: &Path, entry: Entry, taken: &mut HashSet<String>) -> PathBuf {
        const MAX_NAME_BYTES: usize = 230;
        let safe = |letter: char| if letter.is_alphanumeric() || "._-+$".contains(letter) { letter } else { '_' };
        let mut name = input.file_stem().unwrap_or_default().to_string_lossy().into_owned() + ".";
        name.extend(entry.name().chars().map(safe));
        while name.len() > MAX_NAME_BYTES {
            name.pop();
        }
        let mut suffixes = (1..).map(|number| if number == 1 { String::new() } else { format!("~{number}") });
        let suffix = suffixes.find(|suffix| taken.insert(name.to_lowercase() + suffix)).unwrap_or_default();
        let extension = ["spv", "ir"][self.emit as usize];
        self.output.join(format!("{name}{suffix}.{extension}"))
    }

    fn work(&self, translator: &mut Translator, (input, job): &Job, options: &Options) -> Record {
        let mut record = Record { input: input.display().to_string(), ..Record::default() };
        record.error = match job {
            Ok((entry, path)) => {
                record.entry = Some(entry.name().into());
                if let Entry::Shader(shader) | Entry::Captured(CapturedShader { shader, .. }, _) = *entry {
                    record.drawing = shader.drawing().ok();
                }
                let contents = self.translate(translator, *entry, options, &mut record);
                let written = contents.and_then(|contents| files::write(path, &contents));
                record.output = written.is_ok().then(|| path.display().to_string());
                written.err().map(|error| format!("{error:#}"))
            }
            Err(error) => Some(error.clone()),
        };
        record
    }

    fn translate(
        &self,
        translator: &mut Translator,
        entry: Entry,
        options: &Options,
        record: &mut Record,
    ) -> Result<Vec<u8>> {
        let (start, entry) = (Instant::now(), if self.generic { entry.generic() } else { entry });
        let (ir, spirv) = match self.emit {
            Format::Ir => (translator.ir(entry, options, Phase::Lowered)?, None),
            Format::Spirv => {
                let translation = translator.translate(entry, options)?;
                record.requirements = Some(translation.requirements);
                record.bindings = Some(translation.bindings.iter().map(|declared| declared.location.binding).collect());
                (translation.ir, Some(translation.spirv))
            }
        };
        record.microseconds = Some(start.elapsed().as_nanos() as f64 / 1000.0);
        record.guest_instructions = Some(ir.guest_instructions);
        record.misses = ir.misses.iter().map(ToString::to_string).collect();
        Ok(match spirv {
            Some(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            None => ir.module.to_string().into_bytes(),
        })
    }
}
