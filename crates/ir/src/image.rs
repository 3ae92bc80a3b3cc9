//! Images as a host has them, and the pointers through which they are used.
//!
//! An `element` of an image memory points at one image. Each `with` adds one operand to a pointer, so the few image
//! operations need no lists, and equal addresses are one value.

use std::ops::{Index, IndexMut};

use crate::mode::named;
use crate::{AtomicMode, Builder, Inst, Memory, Module, Op, Scalar, Type, Value};

named! {
    /// The shape of an image view.
    #[allow(missing_docs)]
    ImageShape {
        D2 "2d",
        D2Array "2d_array",
        D3 "3d",
        Cube "cube",
        CubeArray "cube_array",
        D2Multisampled "2d_multisampled",
        D2MultisampledArray "2d_multisampled_array",
    }
}

impl ImageShape {
    /// The number of coordinates before the layer. A cube's are a direction.
    pub const fn axes(self) -> u32 {
        if matches!(self, Self::D3 | Self::Cube | Self::CubeArray) { 3 } else { 2 }
    }

    /// Whether the last coordinate is a layer.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::D2Array | Self::CubeArray | Self::D2MultisampledArray)
    }

    /// Whether it is made of cubes.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// Whether a texel has several samples.
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Multisampled | Self::D2MultisampledArray)
    }

    /// The number of coordinates.
    pub const fn coordinates(self) -> u32 {
        self.axes() + self.is_array() as u32
    }

    /// The number of components in a size. A cube's faces have two.
    pub const fn sizes(self) -> u32 {
        self.coordinates() - self.is_cube() as u32
    }
}

named! {
    /// What a shader sees of a texel's components.
    Texel {
        /// `f32`s.
        Float "float",
        /// `i32`s, extended with zeros.
        Unsigned "unsigned",
        /// `i32`s, extended with their signs.
        Signed "signed",
        /// One `i64`, for atomic operations alone.
        Wide "wide",
    }
}

impl Texel {
    /// The type of a component.
    pub const fn scalar(self) -> Scalar {
        match self {
            Self::Float => Scalar::F32,
            Self::Unsigned | Self::Signed => Scalar::I32,
            Self::Wide => Scalar::I64,
        }
    }

    /// The type of all four components.
    pub const fn ty(self) -> Type {
        Type::vector(self.scalar(), 4)
    }
}

named! {
    /// How an image is bound.
    ImageUsage {
        /// To be sampled or fetched from.
        Sampled "sampled",
        /// To be fetched from and written. It has one level.
        Storage "storage",
        /// As `Storage`, past the caches that other groups cannot see.
        Coherent "coherent",
    }
}

/// An image, or an array of them, that the host binds. Several may share a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// The binding number.
    pub binding: u32,
    /// The shape of its view.
    pub shape: ImageShape,
    /// What its components are.
    pub texel: Texel,
    /// How it is bound.
    pub usage: ImageUsage,
    /// The `VkFormat` of a storage view, or zero if that is not known.
    pub format: u32,
    /// The binding is an array of any length, in which lanes may pick different elements.
    pub is_heap: bool,
}

named! {
    /// What a `with` adds to a pointer to an image.
    ImageOperand {
        /// An `element` of a sampler memory.
        Sampler "sampler",
        /// The texel as `i32`s, or with a sampler the position as `f32`s from 0 to 1. A layer comes last.
        Coordinates "coordinates",
        /// The level: an `i32`, or with a sampler an `f32`. A sampler with none takes it from derivatives.
        Level "level",
        /// The `f32`s by which the position changes from one pixel to the next in a row. Without them, and without a
        /// level, they are taken from the quad.
        Dx "dx",
        /// As `dx`, in a column.
        Dy "dy",
        /// An `f32` that is added to the level that derivatives give.
        Bias "bias",
        /// The least level, as an `f32`.
        MinLevel "min_level",
        /// `i32`s that move a sampled position by whole texels. A cube has none.
        Offset "offset",
        /// The `f32` that the sampler compares each texel with.
        Reference "reference",
        /// The `i32` number of a sample.
        Sample "sample",
        /// The component that is gathered, as a constant.
        Component "component",
    }
}

named! {
    /// What an `image_read` gives.
    ImageRead {
        /// One texel, or zeros outside the image. A component that the format lacks is not specified there.
        Fetch "fetch",
        /// The filtered texel, or with a reference one `f32`.
        Sample "sample",
        /// One component of the four texels that a linear filter would use in the nearest level.
        Gather "gather",
        /// Two `f32`s: the level that sampling would use, and the level of detail before it is clamped.
        Detail "detail",
        /// The size of a level, then any number of layers.
        Size "size",
        /// The number of levels.
        Levels "levels",
        /// The number of samples.
        Samples "samples",
    }
}

/// A pointer to an image, taken apart. It is indexed by operand, and an absent one is [`Value::NONE`].
#[derive(Clone, Copy, Debug)]
pub struct ImagePointer {
    /// The `element` that names the image.
    pub element: Value,
    /// What that is declared as.
    pub image: Image,
    operands: [Value; ImageOperand::ALL.len()],
}

impl ImagePointer {
    /// Whether it has an operand.
    pub fn has(&self, operand: ImageOperand) -> bool {
        self[operand] != Value::NONE
    }

    /// Removes an operand, and gives it if it was there.
    pub fn take(&mut self, operand: ImageOperand) -> Option<Value> {
        Some(std::mem::replace(&mut self[operand], Value::NONE)).filter(|&value| value != Value::NONE)
    }

    /// The same pointer with an operand set.
    pub fn with(mut self, operand: ImageOperand, value: Value) -> Self {
        self[operand] = value;
        self
    }

    /// The same image with no operands.
    pub fn bare(self) -> Self {
        Self { operands: [Value::NONE; ImageOperand::ALL.len()], ..self }
    }

    /// The type of what a read through it gives.
    pub fn result(&self, read: ImageRead) -> Type {
        match read {
            ImageRead::Sample if self.has(ImageOperand::Reference) => Type::F32,
            ImageRead::Fetch | ImageRead::Sample | ImageRead::Gather => self.image.texel.ty(),
            ImageRead::Detail => Type::vector(Scalar::F32, 2),
            ImageRead::Size => Type::words(self.image.shape.sizes()),
            ImageRead::Levels | ImageRead::Samples => Type::I32,
        }
    }
}

impl Index<ImageOperand> for ImagePointer {
    type Output = Value;

    fn index(&self, operand: ImageOperand) -> &Value {
        &self.operands[operand as usize]
    }
}

impl IndexMut<ImageOperand> for ImagePointer {
    fn index_mut(&mut self, operand: ImageOperand) -> &mut Value {
        &mut self.operands[operand as usize]
    }
}

impl Op {
    /// Whether it reads, writes or asks about an image.
    #[inline]
    pub const fn uses_image(self) -> bool {
        matches!(self, Self::ImageRead | Self::ImageWrite | Self::ImageAtomic)
    }
}

impl Inst {
    /// What an `image_read` gives.
    pub fn image_read(&self) -> ImageRead {
        ImageRead::ALL[self.immediate() as usize]
    }
}

impl Module {
    /// Takes a pointer apart, if it points at an image and has no operand twice.
    pub fn image_pointer(&self, mut pointer: Value) -> Option<ImagePointer> {
        let (mut operands, mut inst) = ([Value::NONE; ImageOperand::ALL.len()], self.inst(pointer));
        while inst.op == Op::With {
            if std::mem::replace(&mut operands[inst.immediate() as usize], inst.arg(1)) != Value::NONE {
                return None;
            }
            pointer = inst.arg(0);
            inst = self.inst(pointer);
        }
        match (inst.op == Op::Element).then(|| self.header.memory(inst.memory()))? {
            Memory::Image(image) => Some(ImagePointer { element: pointer, image, operands }),
            _ => None,
        }
    }
}

impl Builder {
    /// Points at an image, which is declared if it is new. The index is zero unless it is in a heap.
    pub fn image(&mut self, image: Image, index: Value) -> ImagePointer {
        let memory = self.header_mut().declare(Memory::Image(image));
        ImagePointer { element: self.element(memory, index), image, operands: [Value::NONE; ImageOperand::ALL.len()] }
    }

    /// Points at a sampler, as [`image`](Self::image) does at an image.
    pub fn sampler(&mut self, binding: u32, is_heap: bool, index: Value) -> Value {
        let memory = self.header_mut().declare(Memory::Sampler { binding, is_heap });
        self.element(memory, index)
    }

    /// Reads an image, or asks about it.
    pub fn read_image(&mut self, read: ImageRead, pointer: &ImagePointer) -> Value {
        let joined = self.join(pointer);
        self.emit(Inst::new(Op::ImageRead, pointer.result(read), [joined.raw(), read as u32, 0]))
    }

    /// Writes a texel.
    pub fn write_image(&mut self, pointer: &ImagePointer, texel: Value) {
        let joined = self.join(pointer);
        self.emit(Inst::of(Op::ImageWrite, Type::VOID, [joined, texel]));
    }

    /// As [`atomic`](Self::atomic), on a texel.
    pub fn update_image(&mut self, mode: AtomicMode, pointer: &ImagePointer, value: Value, comparand: Value) -> Value {
        let joined = self.join(pointer);
        self.emit(Inst::of(Op::ImageAtomic, self.ty(value), [joined, value, comparand]).with_mode(mode))
    }

    fn join(&mut self, pointer: &ImagePointer) -> Value {
        let present = (0..).zip(pointer.operands).filter(|&(_, operand)| operand != Value::NONE);
        present.fold(pointer.element, |rest, (number, operand)| {
            self.emit(Inst::new(Op::With, Type::POINTER, [rest.raw(), operand.raw(), number]))
        })
    }
}
