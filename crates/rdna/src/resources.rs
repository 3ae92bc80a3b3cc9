//! Gives plans the meaning of this guest's descriptors.

use shaderlift_ir::{Module, Value};
use shaderlift_plan::{Binding, Bound, Expander, Flaw, Guest, Request, Use};

use crate::{buffer, images};

/// The descriptors of gfx1013 and gfx1030.
#[derive(Clone, Copy, Debug)]
pub struct Descriptors;

impl Guest for Descriptors {
    fn uses(&self, module: &Module, request: &Request) -> [Option<Use>; 2] {
        if images::is_for(request) {
            images::uses(module, request)
        } else {
            [Some(buffer::usage(module, request)), None]
        }
    }

    fn key(&self, usage: &Use, binding: &Binding) -> Result<u64, Flaw> {
        if usage.kind.is_memory() { buffer::key(usage, binding) } else { images::key(usage.flags, binding) }
    }

    fn extent(&self, usage: &Use, descriptor: &[u32]) -> (u64, u64) {
        buffer::extent(usage, descriptor)
    }

    fn expand(&self, x: &mut Expander, request: &Request, bound: [Option<Bound>; 2]) -> Value {
        if images::is_for(request) { images::expand(x, request, bound) } else { buffer::expand(x, request, bound[0]) }
    }

    fn build_function(&self, x: &mut Expander, name: u64) -> Value {
        buffer::build_function(x, name)
    }
}
