//! Decodes and disassembles NVIDIA Maxwell machine code, sm_50 to sm_53 (the Switch's chip). It does not lift it.
//!
//! [`Instruction::decode`] finds the row of the encoding table that a 64-bit word belongs to. The row says where each
//! modifier and operand lies, and they are read from the word when asked for. [`Listing`] prints a run of code,
//! and [`File`] finds the code in a cubin or a DKSH file.

mod decode;
mod disassemble;
mod field;
mod file;
mod modifier;
mod operand;
mod table;

pub use decode::{Instruction, is_scheduling_word};
pub use disassemble::{Line, Listing};
pub use file::{File, FileError, Program};
pub use modifier::Choice;
pub use operand::{Operand, Predicate, Register, Value};
pub use table::{Encoding, encodings};
