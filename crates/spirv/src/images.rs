//! Images and samplers: their variables, and the instructions that use them.

use shaderlift_ir::{
    Image, ImageOperand, ImagePointer, ImageRead, ImageShape, ImageUsage, Inst, Memory, MemoryId, Module, Op, Scalar,
    Texel, Type, Value,
};
use shaderlift_target::{Capability, Feature};

use crate::control::Computed;
use crate::globals::Key;
use crate::grammar::{Decoration, Dim, ImageFormat, ImageOperands, Opcode, StorageClass};
use crate::{Emitter, Id};

/// Each `VkFormat` that a storage image can be declared with.
const FORMATS: [(u32, ImageFormat); 40] = {
    use ImageFormat::*;
    [
        (9, R8),
        (10, R8Snorm),
        (13, R8ui),
        (14, R8i),
        (16, Rg8),
        (17, Rg8Snorm),
        (20, Rg8ui),
        (21, Rg8i),
        (37, Rgba8),
        (38, Rgba8Snorm),
        (41, Rgba8ui),
        (42, Rgba8i),
        (64, Rgb10A2),
        (68, Rgb10a2ui),
        (70, R16),
        (71, R16Snorm),
        (74, R16ui),
        (75, R16i),
        (76, R16f),
        (77, Rg16),
        (78, Rg16Snorm),
        (81, Rg16ui),
        (82, Rg16i),
        (83, Rg16f),
        (91, Rgba16),
        (92, Rgba16Snorm),
        (95, Rgba16ui),
        (96, Rgba16i),
        (97, Rgba16f),
        (98, R32ui),
        (99, R32i),
        (100, R32f),
        (101, Rg32ui),
        (102, Rg32i),
        (103, Rg32f),
        (107, Rgba32ui),
        (108, Rgba32i),
        (109, Rgba32f),
        (110, R64ui),
        (122, R11fG11fB10f),
    ]
};

fn declared_format(image: &Image) -> ImageFormat {
    FORMATS.iter().find(|row| row.0 == image.format).map_or(ImageFormat::Unknown, |row| row.1)
}

/// The variable of one image or sampler memory.
#[derive(Clone, Copy, Default)]
struct Handle {
    variable: Id,
    /// The type of one image or sampler.
    ty: Id,
    /// The latest load, with its `element`.
    loaded: Option<(Value, Computed)>,
}

#[derive(Default)]
pub struct Images {
    handles: Vec<Handle>,
    /// The module may write images, so its barriers must order them.
    pub are_written: bool,
}

impl Images {
    pub fn start(&mut self, module: &Module) {
        self.handles.clear();
        self.are_written = module.uses_any(&[Op::ImageWrite, Op::ImageAtomic]);
    }
}

impl Emitter<'_> {
    pub(crate) fn image_operation(&mut self, inst: &Inst) -> Id {
        let Some(pointer) = self.module.image_pointer(inst.arg(0)) else {
            return self.globals.refuse("it does not point at an image");
        };
        let read = (inst.op == Op::ImageRead).then(|| inst.image_read());
        if matches!(read, None | Some(ImageRead::Fetch)) && !self.module.header.images_in_range {
            self.globals.usage.feature(Feature::RobustImageAccess2);
        }
        match read {
            None if inst.op == Op::ImageWrite => self.write_texel(&pointer, inst.arg(1)),
            None => self.update_texel(&pointer, inst),
            Some(read @ (ImageRead::Fetch | ImageRead::Sample | ImageRead::Gather)) => self.read_texels(read, &pointer),
            Some(query) => self.query(query, &pointer),
        }
    }

    fn read_texels(&mut self, read: ImageRead, pointer: &ImagePointer) -> Id {
        use ImageOperand::*;
        let (mut pointer, ty) = (*pointer, pointer.result(read));
        if read == ImageRead::Gather && pointer.take(Level).is_none_or(|level| self.module.bits(level) != Some(0)) {
            return self.globals.refuse("it gathers from another level than the first");
        }
        let opcode = match (read, pointer.has(Reference), pointer.has(Level) || pointer.has(Dx)) {
            (ImageRead::Fetch, ..) if pointer.image.usage == ImageUsage::Sampled => Opcode::ImageFetch,
            (ImageRead::Fetch, ..) => Opcode::ImageRead,
            (ImageRead::Gather, false, _) => Opcode::ImageGather,
            (ImageRead::Gather, true, _) => Opcode::ImageDrefGather,
            (_, false, false) => Opcode::ImageSampleImplicitLod,
            (_, false, true) => Opcode::ImageSampleExplicitLod,
            (_, true, false) => Opcode::ImageSampleDrefImplicitLod,
            (_, true, true) => Opcode::ImageSampleDrefExplicitLod,
        };
        if opcode == Opcode::ImageRead && declared_format(&pointer.image) == ImageFormat::Unknown {
            self.globals.usage.capability(Capability::StorageImageReadWithoutFormat);
        }
        let (image, is_signed) = (self.with_sampler(&pointer), pointer.image.texel == Texel::Signed);
        let result_type = if is_signed { self.signed_type(4) } else { self.globals.ty(ty) };
        let id = self.globals.new_id();
        let start = self.code.begin(opcode, [result_type, id, image]);
        for operand in [Coordinates, Reference, Component].into_iter().filter(|&operand| pointer.has(operand)) {
            let id = self.id(pointer[operand]);
            self.code.push(id);
        }
        self.push_optional_operands(&pointer);
        self.code.end(start);
        if is_signed { self.result(Opcode::Bitcast, ty, [id]) } else { id }
    }

    fn write_texel(&mut self, pointer: &ImagePointer, texel: Value) -> Id {
        if declared_format(&pointer.image) == ImageFormat::Unknown {
            self.globals.usage.capability(Capability::StorageImageWriteWithoutFormat);
        }
        let (image, mut texel) = (self.loaded(pointer.element), self.id(texel));
        if pointer.image.texel == Texel::Signed {
            let signed = self.signed_type(4);
            texel = self.typed_result(Opcode::Bitcast, signed, [texel]);
        }
        let coordinates = self.id(pointer[ImageOperand::Coordinates]);
        let start = self.code.begin(Opcode::ImageWrite, [image, coordinates, texel]);
        self.push_optional_operands(pointer);
        self.code.end(start);
        0
    }

    fn update_texel(&mut self, pointer: &ImagePointer, inst: &Inst) -> Id {
        let (image, coordinates) = (self.chain(pointer.element), self.id(pointer[ImageOperand::Coordinates]));
        let sample =
            self.id(if pointer.has(ImageOperand::Sample) { pointer[ImageOperand::Sample] } else { Value::ZERO });
        let pointee = self.globals.ty(Type::of(pointer.image.texel.scalar()));
        let ty = self.globals.pointer_type(StorageClass::Image, pointee);
        let texel = self.typed_result(Opcode::ImageTexelPointer, ty, [image, coordinates, sample]);
        self.mark_if_divergent(texel, pointer.element);
        self.atomic_at(texel, StorageClass::Image, inst)
    }

    fn query(&mut self, query: ImageRead, pointer: &ImagePointer) -> Id {
        use ImageOperand::*;
        let opcode = match query {
            ImageRead::Detail if pointer.has(Dx) => return self.globals.refuse("its derivatives are given"),
            ImageRead::Detail => Opcode::ImageQueryLod,
            ImageRead::Size if pointer.has(Level) => Opcode::ImageQuerySizeLod,
            ImageRead::Size => Opcode::ImageQuerySize,
            ImageRead::Levels => Opcode::ImageQueryLevels,
            _ => Opcode::ImageQuerySamples,
        };
        self.globals.usage.of(opcode);
        let image = self.with_sampler(pointer);
        let operand = [pointer[Coordinates], pointer[Level]].into_iter().find(|&operand| operand != Value::NONE);
        self.listed_result(opcode, pointer.result(query), Some(image), operand.as_slice())
    }

    fn push_optional_operands(&mut self, pointer: &ImagePointer) {
        use ImageOperand::*;
        let offset = self.module.inst(pointer[Offset]);
        let is_fixed = !pointer.has(Offset) || (offset.op == Op::Vector && self.is_constant_vector(&offset));
        if !is_fixed || (pointer.has(Bias) && pointer.has(Dx)) || (pointer.has(MinLevel) && pointer.has(Level)) {
            self.globals.refuse("its operands have not been lowered");
        }
        // In the order of their bits.
        let operands = [
            (Bias, ImageOperands::Bias),
            (Level, ImageOperands::Lod),
            (Dx, ImageOperands::Grad),
            (Dy, ImageOperands::Grad),
            (Offset, ImageOperands::ConstOffset),
            (Sample, ImageOperands::Sample),
            (MinLevel, ImageOperands::MinLod),
        ];
        let present = operands.iter().filter(|(operand, _)| pointer.has(*operand));
        let mask = present.fold(0, |mask, &(_, bit)| mask | self.globals.usage.of(bit));
        if mask != 0 {
            self.code.push(mask);
        }
        for (operand, _) in operands.into_iter().filter(|(operand, _)| pointer.has(*operand)) {
            let id =
                if operand == Offset && is_fixed { self.signed_constant(&offset) } else { self.id(pointer[operand]) };
            self.code.push(id);
        }
    }

    /// A vector of constants. An offset of unsigned ones would count as huge, not as negative.
    fn signed_constant(&mut self, vector: &Inst) -> Id {
        let (scalar, ty) = (self.signed_type(1), self.signed_type(vector.ty.components()));
        let mut components = [0; Type::MAX_COMPONENTS as usize];
        for (id, &component) in components.iter_mut().zip(self.module.list(vector)) {
            let bits = self.module.bits(component).unwrap_or(0) as u32;
            *id = self
                .globals
                .once(Key::SignedWord(bits), |globals| globals.declare_value(Opcode::Constant, scalar, [bits]));
        }
        self.globals.composite(ty, &components[..vector.ty.components() as usize])
    }

    /// The image, joined to its sampler if it has one.
    fn with_sampler(&mut self, pointer: &ImagePointer) -> Id {
        let (image, sampler) = (self.loaded(pointer.element), pointer[ImageOperand::Sampler]);
        if sampler == Value::NONE {
            return image;
        }
        let image_type = self.handle(self.module.inst(pointer.element).memory()).ty;
        let ty = self.globals.once(Key::SampledImage(image_type), |globals| {
            globals.declare_type(Opcode::TypeSampledImage, [image_type])
        });
        let loaded = self.loaded(sampler);
        let joined = self.typed_result(Opcode::SampledImage, ty, [image, loaded]);
        self.mark_if_divergent(joined, if self.is_divergent(sampler) { sampler } else { pointer.element });
        joined
    }

    fn loaded(&mut self, element: Value) -> Id {
        let memory = self.module.inst(element).memory();
        let handle = self.handle(memory);
        if let Some((_, loaded)) = handle.loaded.filter(|&(of, loaded)| of == element && self.flow.can_reuse(loaded)) {
            return loaded.id;
        }
        let pointer = self.chain(element);
        let id = self.typed_result(Opcode::Load, handle.ty, [pointer]);
        self.mark_if_divergent(id, element);
        self.images.handles[memory.0 as usize].loaded = Some((element, self.flow.computed_here(id)));
        id
    }

    /// Points at one image or sampler.
    fn chain(&mut self, element: Value) -> Id {
        let inst = self.module.inst(element);
        let handle = self.handle(inst.memory());
        if !is_heap(self.module.header.memory(inst.memory())) {
            return handle.variable;
        }
        let (ty, index) = (self.globals.pointer_type(StorageClass::UniformConstant, handle.ty), self.id(inst.arg(0)));
        let id = self.typed_result(Opcode::AccessChain, ty, [handle.variable, index]);
        self.mark_if_divergent(id, element);
        id
    }

    fn is_divergent(&self, element: Value) -> bool {
        let inst = self.module.inst(element);
        is_heap(self.module.header.memory(inst.memory())) && !inst.arg(0).is_constant()
    }

    /// Says so where lanes may get `id` from different elements.
    fn mark_if_divergent(&mut self, id: Id, element: Value) {
        if !self.is_divergent(element) {
            return;
        }
        self.globals.decorate(id, Decoration::NonUniform, []);
        let (dynamic, divergent) = match self.module.header.memory(self.module.inst(element).memory()) {
            Memory::Image(image) if image.usage != ImageUsage::Sampled => {
                (Feature::StorageImageDynamicIndexing, Capability::StorageImageArrayNonUniformIndexing)
            }
            _ => (Feature::SampledImageDynamicIndexing, Capability::SampledImageArrayNonUniformIndexing),
        };
        self.globals.usage.feature(dynamic);
        self.globals.usage.capability(divergent);
    }

    fn handle(&mut self, id: MemoryId) -> Handle {
        self.images.handles.resize(self.module.header.memories.len(), Handle::default());
        if self.images.handles[id.0 as usize].variable == 0 {
            self.images.handles[id.0 as usize] = self.new_handle(self.module.header.memory(id));
        }
        self.images.handles[id.0 as usize]
    }

    fn new_handle(&mut self, memory: Memory) -> Handle {
        let (binding, ty, usage) = match memory {
            Memory::Image(image) => (image.binding, self.image_type(&image), image.usage),
            Memory::Sampler { binding, .. } => {
                let ty = self.globals.once(Key::Sampler, |globals| globals.declare_type(Opcode::TypeSampler, []));
                (binding, ty, ImageUsage::Sampled)
            }
            _ => return Handle { variable: self.globals.refuse("it does not name a sampler"), ..Handle::default() },
        };
        let mut pointee = ty;
        if is_heap(memory) {
            self.globals.usage.capability(Capability::RuntimeDescriptorArray);
            self.globals.usage.feature(Feature::PartiallyBound);
            pointee = self.globals.once(Key::Heap(ty), |globals| globals.declare_type(Opcode::TypeRuntimeArray, [ty]));
        }
        let variable = self.globals.variable(StorageClass::UniformConstant, pointee);
        self.bind(variable, binding);
        if usage != ImageUsage::Sampled {
            let sharing = if self.images.are_written { Decoration::Aliased } else { Decoration::NonWritable };
            self.globals.decorate(variable, sharing, []);
            if usage == ImageUsage::Coherent || self.memories.synchronises {
                self.globals.decorate(variable, Decoration::Coherent, []);
            }
        }
        Handle { variable, ty, loaded: None }
    }

    fn image_type(&mut self, image: &Image) -> Id {
        let (shape, is_storage) = (image.shape, image.usage != ImageUsage::Sampled);
        let component = match image.texel {
            Texel::Signed => self.signed_type(1),
            texel => self.globals.ty(Type::of(texel.scalar())),
        };
        let needs = [
            (shape == ImageShape::CubeArray && !is_storage, Capability::SampledCubeArray),
            (shape.is_multisampled() && is_storage, Capability::StorageImageMultisample),
            (shape == ImageShape::D2MultisampledArray && is_storage, Capability::ImageMSArray),
        ];
        let usage = &mut self.globals.usage;
        needs.into_iter().filter(|need| need.0).for_each(|(_, capability)| usage.capability(capability));
        let dim = match shape {
            ImageShape::D3 => Dim::_3D,
            ImageShape::Cube | ImageShape::CubeArray => Dim::Cube,
            _ => Dim::_2D,
        };
        let (arrayed, multisampled) = (shape.is_array().into(), shape.is_multisampled().into());
        let format = usage.of(if is_storage { declared_format(image) } else { ImageFormat::Unknown });
        // Vulkan ignores whether the type says that it holds depth.
        let operands = [component, dim as u32, 0, arrayed, multisampled, 1 + u32::from(is_storage), format];
        let key = Key::Image(shape, image.texel, is_storage.then_some(format as u8));
        self.globals.once(key, |globals| globals.declare_type(Opcode::TypeImage, operands))
    }

    /// Integers are unsigned everywhere else, but those of an image or a target must match its format.
    pub(crate) fn signed_type(&mut self, components: u32) -> Id {
        let bits = Scalar::I32.bits();
        let scalar = self.globals.once(Key::Signed(1), |globals| globals.declare_type(Opcode::TypeInt, [bits, 1]));
        self.globals
            .once(Key::Signed(components), |globals| globals.declare_type(Opcode::TypeVector, [scalar, components]))
    }
}

fn is_heap(memory: Memory) -> bool {
    matches!(memory, Memory::Image(Image { is_heap: true, .. }) | Memory::Sampler { is_heap: true, .. })
}
