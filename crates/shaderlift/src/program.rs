//! An input of any kind, and its entry points.

use shaderlift_ir::Module;
#[cfg(feature = "rdna")]
use shaderlift_rdna::{CodeObject, Kernel, Shader};

use crate::Error;

/// An input that has been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Program {
    /// An AMDGPU code object.
    #[cfg(feature = "rdna")]
    Rdna(CodeObject),
    /// A module that the caller built. Its entry point is called `main`.
    Ir(Module),
}

/// One entry point of a [`Program`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Entry<'a> {
    /// A kernel of a code object.
    #[cfg(feature = "rdna")]
    Rdna(&'a CodeObject, &'a Kernel),
    /// A shader of any stage.
    #[cfg(feature = "rdna")]
    Shader(&'a Shader),
    /// A module that the caller built.
    Ir(&'a Module),
}

impl Program {
    /// Reads the contents of a file, whose kind is told from them.
    pub fn parse(contents: &[u8]) -> Result<Self, Error> {
        match contents {
            #[cfg(feature = "rdna")]
            _ if CodeObject::is_code_object(contents) => Ok(Self::Rdna(CodeObject::parse(contents)?)),
            _ => Err(Error::UnknownInput),
        }
    }

    /// The entry points, in the order of the input.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..).map_while(move |position| match self {
            #[cfg(feature = "rdna")]
            Self::Rdna(object) => object.kernels().get(position).map(|kernel| Entry::Rdna(object, kernel)),
            Self::Ir(module) => (position == 0).then_some(Entry::Ir(module)),
        })
    }

    /// The entry point with this name, or with no name the only one.
    pub fn entry(&self, name: Option<&str>) -> Result<Entry<'_>, Error> {
        let known = || self.entries().map(|entry| entry.name().to_owned()).collect();
        let mut entries = self.entries();
        match name {
            Some(name) => entries
                .find(|entry| entry.name() == name)
                .ok_or_else(|| Error::NoSuchEntry { name: name.to_owned(), known: known() }),
            None => {
                entries.next().filter(|_| entries.next().is_none()).ok_or_else(|| Error::WhichEntry { known: known() })
            }
        }
    }
}

impl<'a> Entry<'a> {
    /// Its name, which is also the name of the entry point in the output.
    pub fn name(self) -> &'a str {
        match self {
            #[cfg(feature = "rdna")]
            Self::Rdna(_, kernel) => kernel.name(),
            _ => "main",
        }
    }
}
