//! The part of a shader that runs on the processor at each draw.
//!
//! Its registers are the constants that the host uploads: user data first, then what it loads and computes.

use shaderlift_ir::{Inst, Module, Op, Scalar, Type, Value, eval};

use crate::GuestMemory;

/// A position among the constants, and the mask that gives a value from the 64 bits that start there.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub position: u32,
    mask: u64,
}

impl Register {
    #[inline]
    fn get(self, words: &[u32]) -> u64 {
        let pair = &words[self.position as usize..][..2];
        (u64::from(pair[0]) | u64::from(pair[1]) << 32) & self.mask
    }
}

/// A load of guest memory.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// The positions of the low and high word of the address, less the offset.
    pub base: [u32; 2],
    pub offset: u64,
    pub guard: u32,
    pub destination: u32,
    pub words: u32,
    pub origin: u32,
}

impl Read {
    /// Where it reads, unless its guard is false.
    #[inline]
    pub fn address(&self, words: &[u32]) -> Option<u64> {
        let [low, high] = self.base.map(|position| u64::from(words[position as usize]));
        (words[self.guard as usize] != 0).then_some((low | high << 32).wrapping_add(self.offset))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Read(Read),
    Compute { inst: Inst, from: Scalar, operands: [Register; 3], destination: u32 },
}

impl Step {
    pub fn writes(&self, position: u32) -> bool {
        let (first, words) = match *self {
            Self::Read(read) => (read.destination, read.words),
            Self::Compute { inst, destination, .. } => (destination, words_of(inst.ty)),
        };
        (first..first + words).contains(&position)
    }

    /// The positions that decide its result or its address.
    pub fn sources(&self) -> impl Iterator<Item = u32> + use<> {
        let (positions, count) = match *self {
            Self::Read(Read { base: [low, high], .. }) => ([low, high, 0], 2),
            Self::Compute { inst, operands, .. } => (operands.map(|operand| operand.position), inst.op.value_count()),
        };
        positions.into_iter().take(count)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub user_words: u32,
    /// The constants before any step has run.
    pub initial: Vec<u32>,
    pub steps: Vec<Step>,
}

fn words_of(ty: Type) -> u32 {
    ty.bytes().div_ceil(4).max(1)
}

impl Program {
    /// Makes room for a value. Vectors lie where a shader can load them whole.
    pub fn allocate(&mut self, words: u32) -> u32 {
        let position = self.initial.len().next_multiple_of(words.next_power_of_two().min(4) as usize);
        self.initial.resize(position + words as usize, 0);
        position as u32
    }

    /// Adds a read, or lengthens the last one: each costs the host a look-up.
    fn read(&mut self, read: Read) {
        match self.steps.last_mut() {
            Some(Step::Read(last))
                if (last.base, last.guard, last.origin) == (read.base, read.guard, read.origin)
                    && last.offset.wrapping_add(4 * u64::from(last.words)) == read.offset
                    && last.destination + last.words == read.destination =>
            {
                last.words += read.words
            }
            _ => self.steps.push(Step::Read(read)),
        }
    }

    /// Leaves room for a read of 64 bits at the last position, or of a whole vector.
    pub fn finish(&mut self) {
        self.initial.resize((self.initial.len() + 1).next_multiple_of(4), 0);
    }

    /// Runs the steps, and calls `miss` with the number of each that could not read.
    #[inline]
    pub fn run(&self, words: &mut [u32], memory: &mut impl GuestMemory, mut miss: impl FnMut(usize)) {
        for (number, step) in self.steps.iter().enumerate() {
            match step {
                Step::Read(read) => {
                    let Some(address) = read.address(words) else { continue };
                    let destination = &mut words[read.destination as usize..][..read.words as usize];
                    if !memory.read(address, destination) {
                        destination.fill(0);
                        miss(number);
                    }
                }
                Step::Compute { inst, from, operands, destination } => {
                    let operands = operands.map(|operand| operand.get(words));
                    let bits = eval::evaluate(inst, *from, operands).unwrap_or_default();
                    words[*destination as usize] = bits as u32;
                    if inst.ty.bytes() > 4 {
                        words[*destination as usize + 1] = (bits >> 32) as u32;
                    }
                }
            }
        }
    }
}

/// Turns straight-line IR into steps.
#[derive(Default)]
pub struct Compiler {
    needed: Vec<bool>,
    /// The position of each instruction, then of each constant, once it has one.
    positions: Vec<Option<u32>>,
}

impl Compiler {
    /// Compiles what `module` computes for the `wanted` values.
    pub fn compile(&mut self, module: &Module, user_words: u32, wanted: impl Iterator<Item = Value>) -> Program {
        let mut program = Program { user_words, initial: vec![0; user_words as usize], steps: Vec::new() };
        self.needed.clear();
        self.needed.resize(module.insts().len(), false);
        let need = |needed: &mut [bool], value: Value| needed.get_mut(value.raw() as usize).map(|mark| *mark = true);
        wanted.for_each(|value| _ = need(&mut self.needed, value));
        for (index, inst) in module.insts().iter().enumerate().rev() {
            if self.needed[index] {
                needs(module, inst).into_iter().for_each(|operand| _ = need(&mut self.needed, operand));
            }
        }
        self.positions.clear();
        self.positions.resize(module.insts().len() + module.constants().count(), None);
        for (index, inst) in module.insts().iter().enumerate() {
            if self.needed[index] {
                self.positions[index] = self.instruction(&mut program, module, Value::at(index), inst);
            }
        }
        program
    }

    /// Where a constant is, or a value that the module wanted.
    pub fn position(&mut self, program: &mut Program, module: &Module, value: Value) -> u32 {
        let Some(bits) = module.bits(value) else {
            return self.positions[value.index()].expect("operands are compiled before their users");
        };
        *self.positions[module.insts().len() + value.index()].get_or_insert_with(|| {
            let position = program.allocate(words_of(module.ty(value)));
            let words = program.initial[position as usize..].iter_mut();
            words.zip([bits as u32, (bits >> 32) as u32]).for_each(|(word, bits)| *word = bits);
            position
        })
    }

    fn instruction(&mut self, program: &mut Program, module: &Module, value: Value, inst: &Inst) -> Option<u32> {
        let mut position = |value| self.position(program, module, value);
        match inst.op {
            Op::DrawWord => Some(inst.immediate()),
            Op::Extract => Some(position(inst.arg(0)) + module.bits(inst.arg(1))? as u32),
            Op::High => Some(position(inst.arg(0)) + 1),
            Op::Bitcast => Some(position(inst.arg(0))),
            Op::Trunc if inst.ty == Type::I32 => Some(position(inst.arg(0))),
            Op::Load => {
                let place = module.inst(inst.arg(0));
                let (base, offset) = split_address(module, place.arg(0));
                let base = match module.inst(base) {
                    pair if pair.op == Op::Pack => [0, 1].map(|slot| position(pair.arg(slot))),
                    _ => [0, 1].map(|word| position(base) + word),
                };
                let (guard, words, origin) = (position(place.arg(1)), words_of(inst.ty), module.origin(value));
                let destination = program.allocate(words);
                program.read(Read { base, offset, guard, destination, words, origin });
                Some(destination)
            }
            _ => {
                inst.op.info().evaluator?;
                let operands = inst.operands().map(|operand| match operand {
                    Value::NONE => Register { position: 0, mask: 0 },
                    _ => Register { position: position(operand), mask: module.ty(operand).scalar().ones() },
                });
                let (from, destination) = (module.ty(inst.arg(0)).scalar(), program.allocate(words_of(inst.ty)));
                program.steps.push(Step::Compute { inst: *inst, from, operands, destination });
                Some(destination)
            }
        }
    }
}

fn split_address(module: &Module, address: Value) -> (Value, u64) {
    let sum = module.inst(address);
    let offset = module.bits(sum.arg(1)).filter(|_| sum.op == Op::IAdd);
    offset.map_or((address, 0), |offset| (sum.arg(0), offset))
}

/// The operands that a step needs. A read joins its address's words and adds its offset itself.
fn needs(module: &Module, inst: &Inst) -> [Value; 3] {
    if inst.op != Op::Load {
        return inst.operands();
    }
    let place = module.inst(inst.arg(0));
    let base = split_address(module, place.arg(0)).0;
    let pair = module.inst(base);
    if pair.op == Op::Pack { [pair.arg(0), pair.arg(1), place.arg(1)] } else { [base, base, place.arg(1)] }
}
