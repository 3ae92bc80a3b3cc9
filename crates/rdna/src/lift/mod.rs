//! Turns a kernel into IR, exactly and simply: all lanes of a wave run all of it, and EXEC is a number like any other.
//!
//! Lowering recovers each lane's own control flow afterwards.

mod alu;
pub mod atomic;
pub mod bits;
pub mod buffer;
pub mod bytes;
pub mod carry;
pub mod convert;
pub mod cube;
pub mod division;
pub mod float;
mod format;
mod image;
pub mod integer;
pub mod lanes;
mod loops;
mod memory;
mod mode;
mod operands;
mod ray;
mod registers;
pub mod relative;
pub mod rendezvous;
mod shader;
pub mod stages;
mod start;
pub mod system;

use std::ops::{Deref, DerefMut};

use shaderlift_ir::structure::{Step, Structurizer};
use shaderlift_ir::{Builder, FloatMode, FunctionId, Helpers, Op, Type, Value};

use crate::decode::Decoder;
use crate::error::Fault;
use crate::graph::{Graph, KnownMode, MAX_INSTRUCTIONS};
use crate::instruction::Instruction;
use crate::object::Image;
use crate::table::Meaning;
use crate::{Cause, CodeObject, Drawing, Error, Kernel, Shader, hardware};
pub use memory::{GUEST, canonical_address};
pub use shader::Fill;

/// A few guest instructions stand for hundreds of operations, so the size of the result has a limit too.
const MAX_OPERATIONS: usize = 1 << 25;

/// Lifts kernels, reusing its buffers.
#[derive(Default)]
pub struct Lifter {
    graph: Graph,
    structurizer: Structurizer,
    loops: loops::Loops,
    registers: registers::Registers,
    helpers: Helpers<division::Helper>,
    images: image::Images,
    /// The code of the last shader.
    image: Image,
}

/// What is being lifted.
#[derive(Clone, Copy)]
enum Source<'a> {
    Kernel(&'a Kernel),
    Shader(&'a Shader, Fill, Drawing),
}

/// What kernels and shaders both state.
#[derive(Clone, Copy)]
struct Setup<'a> {
    source: Source<'a>,
    entry: u32,
    /// The stage's `RSRC1` and `RSRC2`.
    resources: [u32; 2],
    shared_bytes: u32,
    private_bytes: u32,
}

impl<'a> Setup<'a> {
    fn kernel(&self) -> Option<&'a Kernel> {
        if let Source::Kernel(kernel) = self.source { Some(kernel) } else { None }
    }
}

impl Lifter {
    /// Builds the module of `kernel` in `b`, and gives the number of guest instructions that it stands for.
    ///
    /// Those are the instructions that can be reached from the entry, with a function counted once for each call of it.
    pub fn lift(&mut self, object: &CodeObject, kernel: &Kernel, b: &mut Builder) -> Result<u32, Error> {
        let decoder = Decoder { chip: object.chip(), wave_size: kernel.wave_size() };
        let &Kernel { entry, resources, shared_bytes, private_bytes, .. } = kernel;
        let setup = Setup { source: Source::Kernel(kernel), entry, resources, shared_bytes, private_bytes };
        self.run(&object.image, decoder, setup, b).map_err(|fault| fault.describe(&object.image, decoder))
    }

    /// As [`lift`](Self::lift), for a shader. Offsets in its second piece count on from the end of the first.
    pub fn lift_shader(&mut self, shader: &Shader, fill: Fill, b: &mut Builder) -> Result<u32, Error> {
        shader.check()?;
        let decoder = Decoder { chip: shader.chip, wave_size: shader.wave_size };
        let setup = Setup {
            source: Source::Shader(shader, fill, shader.drawing()?),
            entry: 0,
            resources: shader.resources(),
            shared_bytes: shader.shared_bytes(),
            private_bytes: shader.scratch_bytes,
        };
        let mut image = std::mem::take(&mut self.image);
        image.load_shader(shader);
        let count = self.run(&image, decoder, setup, b).map_err(|fault| fault.describe(&image, decoder));
        self.image = image;
        count
    }

    fn run(&mut self, image: &Image, decoder: Decoder, setup: Setup, b: &mut Builder) -> Result<u32, Fault> {
        let mode = hardware::initial_mode(setup.resources[0]);
        self.graph.build(image, decoder, setup.entry, mode)?;
        let graph = &self.graph;
        let steps = self.structurizer.run(&graph.terminators).map_err(|too_deep| Fault {
            offset: graph.instructions
                [graph.blocks[too_deep.block.min(graph.exit() - 1) as usize].instructions.start as usize]
                .offset,
            cause: Cause::NestsTooDeep(shaderlift_ir::structure::MAX_DEPTH),
        })?;
        self.loops.find_writes(graph, steps, decoder.wave_size);

        b.start();
        b.begin_function(FunctionId::ENTRY, Type::VOID);
        b.set_origin(setup.entry);
        self.helpers.clear();
        self.images.start(&graph.instructions);
        let mut wave = Wave {
            b,
            registers: &mut self.registers,
            helpers: &mut self.helpers,
            images: &mut self.images,
            image,
            setup,
            size: decoder.wave_size,
            inst: &graph.instructions[0],
            mode: KnownMode::exactly(mode),
            float_mode: FloatMode::IEEE,
            enabled: Value::TRUE,
            carry: Value::NONE,
            memories: Default::default(),
            has_fixed_scalars: setup.kernel().is_none() && !memory::refreshes_scalar_cache(&graph.instructions),
            deferred_targets: 0,
            refusal: None,
        };
        wave.start(graph);
        wave.walk(graph, steps, &self.loops)?;
        b.end();
        division::build_helpers(b, &mut self.helpers);
        self.images.build_functions(b);
        Ok(graph.instructions.len() as u32)
    }
}

/// A wave as it runs one instruction. It dereferences to the builder.
pub struct Wave<'a> {
    b: &'a mut Builder,
    registers: &'a mut registers::Registers,
    helpers: &'a mut Helpers<division::Helper>,
    images: &'a mut image::Images,
    image: &'a Image,
    setup: Setup<'a>,
    /// The number of lanes.
    size: u32,
    inst: &'a Instruction,
    mode: KnownMode,
    /// What the mode register means for this instruction's operands and result.
    float_mode: FloatMode,
    /// False in the lanes that DPP keeps this instruction from writing.
    enabled: Value,
    /// The carry of a vector instruction. It is written after the result, since it may go to EXEC.
    carry: Value,
    memories: memory::Memories,
    /// What scalar loads read does not change during a draw.
    has_fixed_scalars: bool,
    /// One bit for each target whose exports wait for the end of a mesh shader.
    deferred_targets: u64,
    refusal: Option<Cause>,
}

impl Deref for Wave<'_> {
    type Target = Builder;

    #[inline]
    fn deref(&self) -> &Builder {
        self.b
    }
}

impl DerefMut for Wave<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Builder {
        self.b
    }
}

impl<'a> Wave<'a> {
    /// Makes the lift fail once this instruction is done. What it gives stands in for any word.
    #[cold]
    fn refuse(&mut self, cause: Cause) -> Value {
        self.refusal = Some(cause);
        Value::ZERO
    }

    fn walk(&mut self, graph: &'a Graph, steps: &[Step], loops: &loops::Loops) -> Result<(), Fault> {
        let mut written_by_loops = loops.writes().iter();
        let mut condition = Value::NONE;
        for &step in steps {
            if !matches!(step, Step::Code(_)) {
                self.flush();
            }
            let (b, variables) = (&mut *self.b, &mut self.registers.variables);
            match step {
                Step::Code(block) => condition = self.block(graph, block)?,
                Step::SetSelector(number) => variables.set(registers::SELECTOR, b.word(number)),
                Step::Block => _ = variables.begin_block(b),
                Step::Loop => self.registers.begin_loop(b, written_by_loops.next().unwrap_or(&Default::default())),
                Step::If => _ = variables.begin_if(b, condition),
                Step::IfSelector(number) => {
                    let selected = b.ieq_with(variables.get(registers::SELECTOR), number.into());
                    variables.begin_if(b, selected);
                }
                Step::Else => variables.begin_else(b),
                Step::End => _ = variables.end(b),
                Step::Break(label) => variables.break_to(b, label),
                Step::Continue(label) => variables.continue_to(b, label),
                Step::Return => {
                    self.finish_stage();
                    self.return_value(Value::NONE);
                }
            }
            self.check()?;
        }
        Ok(())
    }

    #[inline]
    fn check(&self) -> Result<(), Fault> {
        let too_long = (self.insts().len() > MAX_OPERATIONS).then_some(Cause::TooLong(MAX_INSTRUCTIONS));
        self.refusal.or(too_long).map_or(Ok(()), |cause| Err(Fault { offset: self.inst.offset, cause }))
    }

    /// Lifts a block, and gives the condition of its branch.
    fn block(&mut self, graph: &'a Graph, number: u32) -> Result<Value, Fault> {
        let block = &graph.blocks[number as usize];
        self.enter_mode(block.mode);
        let mut condition = Value::NONE;
        let mut code = graph.code(number);
        while let Some(inst) = code.split_off_first() {
            self.inst = inst;
            self.b.set_origin(inst.offset);
            match inst.row.meaning {
                Meaning::Nothing | Meaning::End => continue,
                Meaning::WaitForStores if system::may_publish(code) => self.b.effect(Op::Release),
                Meaning::WaitForStores => continue,
                Meaning::Custom(lift) => lift(self),
                Meaning::Load(_) | Meaning::Store(_) | Meaning::Atomic(_) | Meaning::Update(_) => self.access_memory(),
                Meaning::Image(..) => self.access_image(),
                Meaning::Jump => self.jump(block.assumed_target),
                Meaning::Branch(test, truth) => condition = self.condition(test, truth),
                Meaning::Trap => self.b.trap(Value::from_bool(!inst.is_harmless_trap()), inst.offset),
                Meaning::Privileged => _ = self.refuse(Cause::Privileged),
                _ => self.compute(),
            }
            self.enabled = Value::TRUE;
            self.check()?;
        }
        if graph.ends_after(number) {
            self.registers.discard_pending();
        }
        Ok(condition)
    }
}
