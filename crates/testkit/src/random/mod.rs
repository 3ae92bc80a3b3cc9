//! Seeded random RDNA kernels, operands and targets.

mod generate;
mod numbers;
mod options;

use anyhow::{Result, anyhow};
use fastrand::Rng;
use shaderlift::rdna::{Argument, Launch};
use shaderlift::target::Dispatch;
use shaderlift::{Entry, Program};

use crate::{AssemblyKernel, Compiler, Guest, Refusal};
use generate::{Generator, MAX_GROUP, WORDS_PER_LANE};
pub use numbers::{edgy_float, edgy_word};
pub use options::random_options;

/// A kernel with branches, loops and changes of EXEC, which stores all its registers at the end.
pub struct RandomKernel {
    /// Its assembly text.
    pub source: String,
    /// Its code object.
    pub program: Program,
    seed: u64,
}

impl RandomKernel {
    /// Builds a kernel of about `instructions` instructions.
    ///
    /// `wildness` is the percentage of statements that cross lanes, or use masks and scalars as no compiler would.
    pub fn new(compiler: &Compiler, guest: &Guest, seed: u64, wildness: u32, instructions: usize) -> Result<Self> {
        let source = Generator::program(seed, guest.wave_size == 64, wildness, instructions);
        let arguments = vec![("global_buffer", 8)];
        let kernel = AssemblyKernel { source: &source, arguments, lds_bytes: MAX_GROUP * 4, scratch_bytes: 0 };
        let object = compiler.assemble(&kernel.file(guest), guest)?.map_err(|Refusal(message)| anyhow!(message))?;
        Ok(Self { program: Program::parse(&std::fs::read(object)?)?, source, seed })
    }

    /// Its entry point.
    pub fn entry(&self) -> Entry<'_> {
        self.program.entry(None).expect("it has one kernel")
    }

    /// One group of a random size, often with a partly filled wave, and random data in the first buffer.
    pub fn dispatch(&self) -> Result<Dispatch> {
        let Entry::Rdna(object, kernel) = self.entry() else { unreachable!("it was assembled") };
        let mut rng = Rng::with_seed(self.seed);
        let lanes = 8 * rng.u32(1..=MAX_GROUP / 8);
        let data = std::iter::repeat_with(|| rng.u8(..)).take(((MAX_GROUP + 1) * WORDS_PER_LANE * 4) as usize);
        let launch = Launch {
            groups: [1; 3],
            group_size: [lanes, 1, 1],
            global_offset: [0; 3],
            dimensions: 1,
            hidden_layout: None,
        };
        Ok(object.dispatch(kernel, &launch, vec![Argument::Buffer(data.collect())])?)
    }
}
