//! Gives plans the meaning of this guest's descriptors.

use shaderlift_ir::{Module, Value};
use shaderlift_plan::{Binding, Bound, Expander, Flaw, Guest, Request, Use};

/// The descriptors of gfx1013 and gfx1030.
#[derive(Clone, Copy, Debug)]
pub struct Descriptors;

impl Guest for Descriptors {
    fn uses(&self, _: &Module, _: &Request) -> [Option<Use>; 2] {
        [None; 2]
    }

    fn key(&self, _: &Use, _: &Binding) -> Result<u64, Flaw> {
        Ok(0)
    }

    fn extent(&self, _: &Use, _: &[u32]) -> (u64, u64) {
        (0, 0)
    }

    fn expand(&self, _: &mut Expander, _: &Request, _: [Option<Bound>; 2]) -> Value {
        unreachable!("no instruction is lifted through a descriptor")
    }

    fn build_function(&self, _: &mut Expander, _: u64) -> Value {
        unreachable!("no access calls a function")
    }
}
