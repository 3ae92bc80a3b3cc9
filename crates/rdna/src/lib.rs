//! The front end for AMD RDNA machine code: gfx1013 (the PS5's chip) and gfx1030, in waves of 32 or 64 lanes.
//!
//! [`CodeObject`] loads a file, lists its code and prepares launches. [`Lifter`] turns one of its kernels into IR:
//! it decodes what the kernel can reach into a graph of blocks, structures the graph, and runs each instruction's row
//! of the opcode table on symbolic registers.

mod buffer;
mod chip;
mod decode;
pub mod descriptor;
mod disassemble;
mod error;
mod graph;
mod hardware;
mod image_fields;
mod images;
mod instruction;
mod launch;
mod layout;
mod libclc;
mod lift;
mod object;
mod operand;
mod resources;
mod shader;
mod table;

pub use chip::Chip;
pub use disassemble::{Line, Listing};
pub use error::{AgcError, Cause, Error, LaunchError, ObjectError, ShaderError};
pub use images::{ImageView, Sampler, heap_entry};
pub use launch::{Argument, HiddenLayout, Launch};
pub use layout::{GDS_BINDING, GDS_BUFFER_BYTES};
pub use lift::stages::Companion;
pub use lift::{Fill, Lifter};
pub use object::{CodeObject, Kernel, Parameter, ParameterKind};
pub use resources::Descriptors;
pub use shader::{
    AgcFile, Batch, Code, Drawing, Mesh, Part, Patches, Register, Registers, Shader, ShaderStage, Topology,
};
pub use table::{Flags, Kind, Opcode, Space, Status, opcodes};
