//! What a module needs bound, and where the host wants it.

use shaderlift_target::host;

/// Something that a host binds for a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resource {
    /// The page table, which all shaders can share.
    PageTable,
    /// The fault buffer, which all shaders can share.
    Faults,
    /// The draw's [`constants`](crate::Resolved::constants). The generic module reads only the user data in them.
    Constants,
    /// The draw's [binding](crate::Resolved::bindings) at this position.
    Slot(usize),
    /// Anything else, by its number in [`host`].
    Other(u32),
}

impl Resource {
    /// What has this number in [`host`]. In a kernel, the numbers from 2 on are those of its launch.
    pub fn of(number: u32) -> Self {
        match number {
            host::PAGE_TABLE_BINDING => Self::PageTable,
            host::FAULTS_BINDING => Self::Faults,
            host::CONSTANTS_BINDING => Self::Constants,
            host::FIRST_SLOT_BINDING.. => Self::Slot((number - host::FIRST_SLOT_BINDING) as usize),
            _ => Self::Other(number),
        }
    }

    /// Its number in [`host`], which no other resource of the same shader has.
    pub fn number(self) -> u32 {
        match self {
            Self::PageTable => host::PAGE_TABLE_BINDING,
            Self::Faults => host::FAULTS_BINDING,
            Self::Constants => host::CONSTANTS_BINDING,
            Self::Slot(slot) => host::FIRST_SLOT_BINDING + slot as u32,
            Self::Other(number) => number,
        }
    }
}

/// A place in a pipeline layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The descriptor set.
    pub set: u32,
    /// The binding in it.
    pub binding: u32,
}

impl Location {
    /// The layout that puts everything in one set, under its own number.
    pub fn in_set(set: u32) -> impl Fn(Resource) -> Self {
        move |resource| Self { set, binding: resource.number() }
    }
}

/// A binding that a module declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    /// What goes there.
    pub resource: Resource,
    /// Where that is.
    pub location: Location,
}
