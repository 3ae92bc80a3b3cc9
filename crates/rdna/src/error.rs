//! Why a code object cannot be read, lifted or launched.

use std::fmt;

use thiserror::Error;

use crate::decode::Decoder;
use crate::disassemble::{Line, describe};
use crate::object::Image;
use crate::{ParameterKind, Register};

/// Any failure of this front end.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Error {
    /// The file is not a code object that can be read.
    #[error(transparent)]
    Object(#[from] ObjectError),
    /// The file is not an AGC shader that can be read.
    #[error(transparent)]
    Agc(#[from] AgcError),
    /// The launch does not suit the kernel.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// A shader's state is impossible.
    #[error(transparent)]
    Shader(#[from] ShaderError),
    /// An instruction cannot be translated.
    #[error("at offset {offset:#x} [{}] `{text}`: {cause}", Words(.words))]
    Instruction {
        /// Its address in the code object.
        offset: u32,
        /// Its encoding.
        words: Vec<u32>,
        /// Its disassembly.
        text: String,
        /// What is wrong with it.
        cause: Cause,
    },
}

/// An [`Error::Instruction`] before its text has been made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub offset: u32,
    pub cause: Cause,
}

impl Fault {
    pub fn describe(self, image: &Image, decoder: Decoder) -> Error {
        let Line { offset, words, text, .. } = describe(decoder, image.code_from(self.offset), self.offset);
        Error::Instruction { offset, words, text, cause: self.cause }
    }
}

/// Shows the words of an instruction.
pub(crate) struct Words<'a>(pub &'a [u32]);

impl fmt::Display for Words<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = self.0.iter();
        words.next().map_or(Ok(()), |first| write!(f, "{first:08x}"))?;
        words.try_for_each(|word| write!(f, " {word:08x}"))
    }
}

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[allow(missing_docs)]
pub enum ObjectError {
    #[error("not an AMDGPU code object")]
    NotCodeObject,
    #[error("truncated ELF file: it ends at offset {length:#x}, but its {part} ends at {end:#x}")]
    Truncated { part: &'static str, end: u64, length: usize },
    #[error("malformed code object: {0}")]
    Malformed(String),
    #[error("the code object is not linked; link it with `ld.lld -shared`")]
    NotLinked,
    #[error("only code object versions 4 to 6 for the amdhsa system can be read (OS ABI {system}, version {version})")]
    Version { system: u8, version: u32 },
    #[error("the code is for a chip other than gfx1013 and gfx1030 (machine {0:#x})")]
    Chip(u8),
    #[error("the code object needs the symbol `{0}`, which it does not define")]
    Undefined(String),
    #[error("the {what} is {bytes} bytes, and the limit is {limit}")]
    TooLarge { what: &'static str, bytes: u64, limit: u32 },
    #[error("there is no kernel or function called `{0}`")]
    NoSuchEntry(String),
}

/// What is wrong with an AGC shader file.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[allow(missing_docs)]
pub enum AgcError {
    #[error("the AGC header does not start with `1234`")]
    Magic,
    #[error("the AGC header has version {0:#x}, and only 0x18 can be read")]
    Version(u32),
    #[error("the AGC header gives the unknown type of shader {0}")]
    Kind(u8),
    #[error("truncated or malformed AGC file: it does not hold the {length} bytes of its {part} at offset {start:#x}")]
    Outside { part: &'static str, start: u64, length: u64 },
    #[error("the two AGC files are not parts of one shader")]
    Unrelated,
}

/// What is wrong with a shader's state.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[allow(missing_docs)]
pub enum ShaderError {
    #[error("a wave has 32 or 64 lanes, not {0}")]
    WaveSize(u32),
    #[error("{0} {1}")]
    Register(Register, &'static str),
    #[error("the shader has no code")]
    NoCode,
    #[error("the group size is {0:?}, but a group has 1 to 1024 lanes; set COMPUTE_NUM_THREAD_X, _Y and _Z")]
    GroupSize([u32; 3]),
    #[error("the shader has {bytes} bytes of {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, bytes: u64, limit: u32 },
}

/// What is wrong with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[allow(missing_docs)]
pub enum Cause {
    #[error("unknown opcode")]
    UnknownOpcode,
    #[error("an operand or modifier is not valid for this instruction")]
    BadOperand,
    #[error("the code ends before the program does")]
    EndOfCode,
    #[error("branch to {0:#x}, which is outside the code")]
    BranchOutside(i64),
    #[error("branch to {0:#x}, which is in the middle of an instruction")]
    BranchIntoInstruction(u32),
    #[error("the call is recursive")]
    Recursion,
    #[error("the target of the indirect jump is not a constant")]
    UnresolvedJump,
    #[error("the kernel has more than {0} instructions once its calls are inlined")]
    TooLong(u32),
    #[error("calls nest more than {0} deep")]
    CallsTooDeep(u32),
    #[error("control flow nests more than {0} deep")]
    NestsTooDeep(u32),
    #[error("it has no meaning in this stage")]
    WrongStage,
    #[error("{0}")]
    State(&'static str),
    #[error("it has no meaning in a user program")]
    Privileged,
}

/// What is wrong with a launch. Arguments are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[allow(missing_docs)]
pub enum LaunchError {
    #[error("kernel `{kernel}` takes {expected} arguments, but {given} were given")]
    ArgumentCount { kernel: String, expected: usize, given: usize },
    #[error("argument {number} must be {expected}, but {given} was given")]
    ArgumentKind { number: usize, expected: ParameterKind, given: ParameterKind },
    #[error("argument {number} must have {expected} bytes, but {given} were given")]
    ArgumentSize { number: usize, expected: u32, given: usize },
    #[error("the kernel requires a group size of {required:?}, but {given:?} was given")]
    RequiredGroupSize { required: [u32; 3], given: [u32; 3] },
    #[error("the group size is {given:?}, but the kernel takes 1 to {limit} lanes in a group")]
    GroupSize { given: [u32; 3], limit: u32 },
    #[error("the launch has 2^32 or more lanes along one axis")]
    GridSize,
    #[error("a launch has 1 to 3 dimensions, not {0}")]
    Dimensions(u32),
    #[error(
        "the kernel reads hidden arguments that libclc and its metadata lay out differently, and does not show which it means; state the layout (`--hidden-arguments libclc` or `declared`)"
    )]
    HiddenLayout,
    #[error("the launch needs {bytes} bytes of {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, bytes: u64, limit: u64 },
}
