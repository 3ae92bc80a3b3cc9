//! Finds a shader's descriptors once, reads them at each draw, and specialises the shader for them.
//!
//! A value is *fixed* if user data and the memory that it points to decide it, so that it is the same throughout a
//! draw. A [`Plan`] has a slot for each fixed descriptor, and a short program that computes them on the processor.
//! What a descriptor means is up to the front end, which says so as a [`Guest`].

mod analyse;
mod guest;
mod heap;
mod program;
mod resolve;
mod specialise;

use shaderlift_ir::{Module, Value};

pub use analyse::Planner;
pub use guest::{Bound, Expander, Flaw, Guest, Request, Use};
pub use heap::Found;
pub use resolve::{Binding, GuestMemory, Key, Kind, Miss, MissReport, Resolved};
pub use specialise::Specialiser;

/// The most words in a descriptor.
pub const MAX_DESCRIPTOR_WORDS: usize = 8;

/// What analysis found out about one shader. It does not depend on any descriptor's contents.
#[derive(Clone)]
pub struct Plan {
    module: Module,
    guest: &'static dyn Guest,
    program: program::Program,
    slots: Vec<Slot>,
    /// What specialising does with the module's instructions, in their order.
    notes: Vec<(Value, Note)>,
    /// The shader writes guest memory, perhaps through another binding than the one that it reads.
    writes: bool,
    /// What the start of a buffer's binding is a multiple of.
    alignment: u32,
}

/// One binding that a draw needs.
#[derive(Clone, Copy, Debug)]
struct Slot {
    usage: Use,
    /// Where the descriptor's words are among the constants.
    words: [u32; MAX_DESCRIPTOR_WORDS],
    /// For memory, where the guest address of the binding's start is among the constants.
    base: u32,
    /// The guest offset of the first instruction that uses it.
    origin: u32,
}

#[derive(Clone, Copy, Debug)]
enum Note {
    /// The load's words are among the constants, from this position on.
    Flattened(u32),
    /// The slot of each descriptor of an access, or of the pointer that its address starts from.
    Slots([Option<u32>; 2]),
}

impl Plan {
    /// The number of user data words that the shader reads. Any that a draw does not give are zero.
    pub fn user_words(&self) -> usize {
        self.program.user_words as usize
    }

    /// The number of bindings that resolving gives.
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The shader before it is specialised.
    pub fn module(&self) -> &Module {
        &self.module
    }
}
