//! The structured SSA form that every front end writes and every back end reads.
//!
//! A [`Module`] is one flat array of 16-byte instructions. Control flow is nested constructs (`if`, `loop`, `block`)
//! marked in that array, with labelled exits of any depth. A value is visible only inside the construct that defines
//! it, and leaves as an argument of an exit. The program describes one lane; wave operations act on the lanes that
//! reach them together, and lanes that enter a construct together leave it together.
//!
//! Modules are never edited. A pass reads one and writes the next through the [`Builder`], which folds and numbers
//! values as they arrive.

mod builder;
mod constants;
pub mod eval;
mod format;
mod helpers;
mod image;
mod interface;
mod liveness;
mod memory;
mod mode;
mod module;
mod op;
mod ports;
mod rewrite;
pub mod structure;
pub mod text;
mod types;
mod value;
mod variables;
mod verify;

pub use builder::{Builder, Label, Scope};
pub use constants::{Constant, Constants};
pub use format::Format;
pub use helpers::Helpers;
pub use image::{Image, ImageOperand, ImagePointer, ImageRead, ImageShape, ImageUsage, Texel};
pub use interface::{
    DepthChange, Domain, FixedFunctions, Interpolation, Interpolations, LOCATIONS, Output, OutputKind, Primitive,
    Spacing, Tests,
};
pub use liveness::{Demand, Liveness, Marker, PlainDemand};
pub use memory::{Base, Buffer, Extent, Memory, MemoryId};
pub use mode::{Access, AtomicKind, AtomicMode, FloatMode, Input, Relation, Rounding, Stage};
pub use module::{Construct, Denormals, FloatControls, Function, FunctionId, Header, Module};
pub use op::{Class, Immediate, ModeKind, Op, OpInfo, Signature};
pub use ports::Ports;
pub use rewrite::{Lowering, OneToOne, Pass, ValueMap, Walker};
pub use text::ParseError;
pub use types::{Scalar, Type};
pub use value::{Inst, Value};
pub use variables::{Variable, Variables};
pub use verify::{VerifyError, verify};
