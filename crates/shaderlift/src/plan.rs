//! What analysis gives, and a host keeps for each shader.

use std::ops::Deref;

use crate::Options;

/// A shader that has been analysed for one device. It dereferences to what resolves its draws.
#[derive(Clone)]
pub struct Plan {
    pub(crate) resources: shaderlift_plan::Plan,
    pub(crate) options: Options,
    pub(crate) guest_instructions: u32,
}

impl Deref for Plan {
    type Target = shaderlift_plan::Plan;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.resources
    }
}
