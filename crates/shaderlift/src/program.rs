//! An input of any kind, and its entry points.

use shaderlift_ir::Module;
#[cfg(feature = "rdna")]
use shaderlift_rdna::{AgcFile, CodeObject, Kernel, Shader};

use crate::Error;
#[cfg(feature = "rdna")]
use crate::{Capture, CapturedShader, Regions};

/// An input that has been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Program {
    /// An AMDGPU code object.
    #[cfg(feature = "rdna")]
    Rdna(CodeObject),
    /// A shader with no draw. Its entry point is named after its stage.
    #[cfg(feature = "rdna")]
    Shader(Shader),
    /// A capture, which has an entry point for each stage.
    #[cfg(feature = "rdna")]
    Capture(Capture),
    /// An AGC shader file. Its entry point is named after its stage.
    #[cfg(feature = "rdna")]
    Agc(AgcFile),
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
    /// A shader of any stage, which translates to its generic module.
    #[cfg(feature = "rdna")]
    Shader(&'a Shader),
    /// A shader of a capture, which translates to the module for the descriptors in this memory.
    #[cfg(feature = "rdna")]
    Captured(&'a CapturedShader, &'a Regions),
    /// A module that the caller built.
    Ir(&'a Module),
}

impl Program {
    /// Reads the contents of a file, whose kind is told from them.
    pub fn parse(contents: &[u8]) -> Result<Self, Error> {
        match contents {
            #[cfg(feature = "rdna")]
            _ if AgcFile::is_agc_file(contents) => Ok(Self::Agc(AgcFile::parse(contents)?)),
            #[cfg(feature = "rdna")]
            _ if CodeObject::is_code_object(contents) => Ok(Self::Rdna(CodeObject::parse(contents)?)),
            #[cfg(feature = "rdna")]
            _ if looks_like_json(contents) => Ok(Self::Capture(Capture::from_json(contents)?)),
            _ => Err(Error::UnknownInput),
        }
    }

    /// Joins raw machine code and the contents of its state file, which is a [`Shader`] without the code's bytes.
    #[cfg(feature = "rdna")]
    pub fn raw(code: &[u8], state: &[u8]) -> Result<Self, Error> {
        let mut shader: Shader = shaderlift_target::read_json(state)?;
        shader.code.bytes = code.to_vec();
        Ok(Self::Shader(shader))
    }

    /// The entry points, in the order of the input.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..).map_while(move |position| match self {
            #[cfg(feature = "rdna")]
            Self::Rdna(object) => object.kernels().get(position).map(|kernel| Entry::Rdna(object, kernel)),
            #[cfg(feature = "rdna")]
            Self::Shader(shader) => (position == 0).then_some(Entry::Shader(shader)),
            #[cfg(feature = "rdna")]
            Self::Capture(capture) => {
                capture.shaders.get(position).map(|shader| Entry::Captured(shader, &capture.memory))
            }
            #[cfg(feature = "rdna")]
            Self::Agc(file) => (position == 0).then_some(Entry::Shader(&file.shader)),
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
    /// Its name: a kernel's own, or a shader's stage.
    pub fn name(self) -> &'a str {
        match self {
            #[cfg(feature = "rdna")]
            Self::Rdna(_, kernel) => kernel.name(),
            #[cfg(feature = "rdna")]
            Self::Shader(shader) | Self::Captured(CapturedShader { shader, .. }, _) => shader.stage.name(),
            Self::Ir(_) => "main",
        }
    }

    /// The name of the entry point in the output: a kernel's own, or else `main`.
    pub fn output_name(self) -> &'a str {
        match self {
            #[cfg(feature = "rdna")]
            Self::Rdna(_, kernel) => kernel.name(),
            _ => "main",
        }
    }

    /// The same entry point, with no descriptors to be specialised for.
    pub fn generic(self) -> Self {
        match self {
            #[cfg(feature = "rdna")]
            Self::Captured(captured, _) => Self::Shader(&captured.shader),
            other => other,
        }
    }
}

/// Whether the first character opens an object. UTF-16 counts too, so that the reader can say what is wrong with it.
#[cfg(feature = "rdna")]
fn looks_like_json(contents: &[u8]) -> bool {
    let is_padding = |byte: &&u8| byte.is_ascii_whitespace() || [0, 0xef, 0xbb, 0xbf, 0xfe, 0xff].contains(*byte);
    contents.iter().find(|byte| !is_padding(byte)) == Some(&b'{')
}
