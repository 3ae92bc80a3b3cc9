//! Ids, and what is declared outside functions: types, constants, variables and decorations, each on first use.

use shaderlift_ir::{ImageShape, Module, Output, Scalar, Texel, Type, Value};

use crate::Id;
use crate::grammar::{BuiltIn, Decoration, Opcode, StorageClass};
use crate::needs::Usage;
use crate::section::{MAX_WORDS, Section};

/// The number of types with at most four components.
const PLAIN_TYPES: usize = Type::vector(Scalar::Void, 5).index();

/// Something rare enough to be found by searching a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// An integer type that is only loaded, stored and converted.
    Narrow(Scalar),
    Pointer(StorageClass, Id),
    /// A structure of two values of a type.
    Pair(Id),
    /// A block that holds a runtime array of a type.
    BufferBlock(Id),
    /// A block that holds one coherent value of a type.
    CoherentBlock(Id),
    /// The specialisation constant with an id.
    Specialized(u32),
    /// The scalar constant of a type that the writer itself needs.
    Literal(Type, u64),
    /// The type of an image, with the format of a storage image.
    Image(ImageShape, Texel, Option<u8>),
    /// An image of a type together with a sampler.
    SampledImage(Id),
    Sampler,
    /// An array of any length of images or samplers of a type.
    Heap(Id),
    /// Signed words, so many of them.
    Signed(u32),
    /// The constant that is a signed word with these bits.
    SignedWord(u32),
    /// An array of a type, with a length and no layout.
    Array(Id, u32),
    /// The variable of an output, or of all those in one built-in array.
    Output(Output),
    /// The constant vector of a type whose components are all this one.
    Repeated(Type, Id),
    GlslInstructions,
}

pub struct Globals {
    pub usage: Usage,
    pub annotations: Section,
    pub declarations: Section,
    /// The input and output variables, which every version of SPIR-V lists at the entry point.
    pub inputs: Vec<Id>,
    /// The other variables.
    pub variables: Vec<Id>,
    /// The results that a driver must not fuse or reorder.
    pub strict: Vec<Id>,
    /// Why the current instruction cannot be written.
    pub refusal: Option<&'static str>,
    /// Each bound variable, with its binding in the IR.
    bound: Vec<(Id, u32)>,
    last_id: Id,
    types: [Id; PLAIN_TYPES],
    small_words: [Id; 64],
    constants: Vec<Id>,
    keyed: Vec<(Key, Id)>,
    /// The position of each function type among the declarations.
    function_types: Vec<usize>,
}

impl Default for Globals {
    fn default() -> Self {
        Self {
            usage: Usage::default(),
            annotations: Section::default(),
            declarations: Section::default(),
            inputs: Vec::new(),
            variables: Vec::new(),
            strict: Vec::new(),
            refusal: None,
            bound: Vec::new(),
            last_id: 0,
            types: [0; PLAIN_TYPES],
            small_words: [0; 64],
            constants: Vec::new(),
            keyed: Vec::new(),
            function_types: Vec::new(),
        }
    }
}

impl Globals {
    pub fn start(&mut self, module: &Module) {
        self.usage.clear();
        self.annotations.clear();
        self.declarations.clear();
        self.inputs.clear();
        self.variables.clear();
        self.strict.clear();
        self.refusal = None;
        self.bound.clear();
        self.last_id = 0;
        self.types.fill(0);
        self.small_words.fill(0);
        self.constants.clear();
        self.constants.resize(module.constants().count(), 0);
        self.keyed.clear();
        self.function_types.clear();
    }

    #[inline]
    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    /// One more than the largest id.
    pub fn bound(&self) -> Id {
        self.last_id + 1
    }

    /// Gives up on the current instruction, and gives an id to carry on with until its end.
    #[cold]
    pub fn refuse(&mut self, reason: &'static str) -> Id {
        self.refusal.get_or_insert(reason);
        0
    }

    pub fn decorate<const N: usize>(&mut self, target: Id, decoration: Decoration, operands: [u32; N]) {
        self.annotations.write_parts(Opcode::Decorate, [target, self.usage.of(decoration)], operands);
    }

    /// Notes that a variable is bound. Its set and binding are written once the module is complete.
    pub fn bind(&mut self, variable: Id, binding: u32) {
        self.bound.push((variable, binding));
    }

    pub fn place_bindings(&mut self, mut place: impl FnMut(u32) -> [u32; 2]) {
        for position in 0..self.bound.len() {
            let (variable, binding) = self.bound[position];
            let [set, binding] = place(binding);
            self.decorate(variable, Decoration::DescriptorSet, [set]);
            self.decorate(variable, Decoration::Binding, [binding]);
        }
    }

    /// Marks the strict results. They are much of a shader, and in a group each takes one word instead of three.
    pub fn forbid_contraction(&mut self) {
        if self.strict.is_empty() {
            return;
        }
        let group = self.new_id();
        self.decorate(group, Decoration::NoContraction, []);
        self.annotations.write(Opcode::DecorationGroup, [group]);
        for results in self.strict.chunks(MAX_WORDS - 2) {
            let start = self.annotations.begin(Opcode::GroupDecorate, [group]);
            self.annotations.extend_from_slice(results);
            self.annotations.end(start);
        }
    }

    pub fn decorate_member<const N: usize>(&mut self, block: Id, decoration: Decoration, operands: [u32; N]) {
        self.annotations.write_parts(Opcode::MemberDecorate, [block, 0, self.usage.of(decoration)], operands);
    }

    pub fn mark_built_in(&mut self, variable: Id, built_in: BuiltIn) {
        let number = self.usage.of(built_in);
        self.decorate(variable, Decoration::BuiltIn, [number]);
    }

    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        self.once(Key::Array(element, length), |globals| {
            let length = globals.word(length);
            globals.declare_type(Opcode::TypeArray, [element, length])
        })
    }

    pub fn declare_type<const N: usize>(&mut self, opcode: Opcode, operands: [u32; N]) -> Id {
        let id = self.new_id();
        self.declarations.write_parts(opcode, [id], operands);
        id
    }

    pub fn declare_value<const N: usize>(&mut self, opcode: Opcode, ty: Id, operands: [u32; N]) -> Id {
        let id = self.new_id();
        self.declarations.write_parts(opcode, [ty, id], operands);
        id
    }

    pub fn find(&self, key: Key) -> Option<Id> {
        self.keyed.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// What `declare` gave the first time that it was asked for `key`.
    pub fn once(&mut self, key: Key, declare: impl FnOnce(&mut Self) -> Id) -> Id {
        self.find(key).unwrap_or_else(|| {
            let id = declare(self);
            self.keyed.push((key, id));
            id
        })
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        match self.types.get(ty.index()) {
            Some(&id) if id != 0 => id,
            _ => self.new_type(ty),
        }
    }

    /// Whether any instruction has used a type made of `scalar`.
    pub fn has_type(&self, scalar: Scalar) -> bool {
        self.types[Type::of(scalar).index()] != 0
    }

    fn new_type(&mut self, ty: Type) -> Id {
        let scalar = ty.scalar();
        self.usage.arithmetic(scalar);
        let id = match (scalar, ty.components()) {
            (_, 5..) => return self.refuse("a vector has more than four components"),
            (Scalar::Pointer, _) => return self.refuse("a pointer is used as a value"),
            (_, components @ 2..) => {
                let component = self.ty(Type::of(scalar));
                self.declare_type(Opcode::TypeVector, [component, components])
            }
            (Scalar::Void, _) => self.declare_type(Opcode::TypeVoid, []),
            (Scalar::Bool, _) => self.declare_type(Opcode::TypeBool, []),
            (Scalar::I8 | Scalar::I16, _) => self.stored_type(ty),
            (Scalar::I32 | Scalar::I64, _) => self.declare_type(Opcode::TypeInt, [scalar.bits(), 0]),
            (_, _) => self.declare_type(Opcode::TypeFloat, [scalar.bits()]),
        };
        self.types[ty.index()] = id;
        id
    }

    /// As [`ty`](Self::ty), but a narrow integer does not ask for arithmetic.
    #[inline]
    pub fn stored_type(&mut self, ty: Type) -> Id {
        if ty != Type::I8 && ty != Type::I16 {
            return self.ty(ty);
        }
        self.once(Key::Narrow(ty.scalar()), |globals| globals.declare_type(Opcode::TypeInt, [ty.scalar().bits(), 0]))
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.once(Key::Pointer(class, pointee), |globals| {
            let class = globals.usage.of(class);
            globals.declare_type(Opcode::TypePointer, [class, pointee])
        })
    }

    /// A new block with one member, at a byte offset.
    pub fn block(&mut self, member: Id, offset: u32) -> Id {
        let block = self.declare_type(Opcode::TypeStruct, [member]);
        self.decorate(block, Decoration::Block, []);
        self.decorate_member(block, Decoration::Offset, [offset]);
        block
    }

    /// The type of a function, given the types of its result and arguments.
    pub fn function_type(&mut self, signature: &[Id]) -> Id {
        let matches = |&&start: &&usize| {
            let words = (self.declarations[start] >> 16) as usize;
            self.declarations[start + 2..start + words] == *signature
        };
        if let Some(start) = self.function_types.iter().find(matches) {
            return self.declarations[start + 1];
        }
        let id = self.new_id();
        let start = self.declarations.begin(Opcode::TypeFunction, [id]);
        self.declarations.extend_from_slice(signature);
        self.declarations.end(start);
        self.function_types.push(start);
        id
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer_type(class, pointee);
        let id = self.declare_value(Opcode::Variable, pointer, [class as u32]);
        if matches!(class, StorageClass::Input | StorageClass::Output) {
            &mut self.inputs
        } else {
            &mut self.variables
        }
        .push(id);
        id
    }

    #[inline]
    pub fn constant(&mut self, module: &Module, value: Value) -> Id {
        match self.constants[value.index()] {
            0 => self.new_constant(module, value),
            id => id,
        }
    }

    fn new_constant(&mut self, module: &Module, value: Value) -> Id {
        let id = match (module.ty(value), module.bits(value).unwrap_or(0)) {
            (Type::VOID, _) => self.refuse("an operand is missing"),
            (Type::I32, small) if small < self.small_words.len() as u64 => self.word(small as u32),
            (ty, bits) => self.declare_literal(ty, bits),
        };
        self.constants[value.index()] = id;
        id
    }

    /// A scalar constant that is not an operand in the IR.
    pub fn literal(&mut self, ty: Type, bits: u64) -> Id {
        self.once(Key::Literal(ty, bits), |globals| globals.declare_literal(ty, bits))
    }

    fn declare_literal(&mut self, ty: Type, bits: u64) -> Id {
        let type_id = self.ty(ty);
        match ty.scalar().bits() {
            1 if bits == 0 => self.declare_value(Opcode::ConstantFalse, type_id, []),
            1 => self.declare_value(Opcode::ConstantTrue, type_id, []),
            64 => self.declare_value(Opcode::Constant, type_id, [bits as u32, (bits >> 32) as u32]),
            _ => self.declare_value(Opcode::Constant, type_id, [bits as u32]),
        }
    }

    /// An `i32` constant.
    #[inline]
    pub fn word(&mut self, word: u32) -> Id {
        match self.small_words.get(word as usize) {
            Some(0) => {
                self.small_words[word as usize] = self.declare_literal(Type::I32, word.into());
                self.small_words[word as usize]
            }
            Some(&id) => id,
            None => self.literal(Type::I32, word.into()),
        }
    }

    pub fn constant_vector(&mut self, module: &Module, ty: Type, components: &[Value]) -> Id {
        let mut ids = [0; Type::MAX_COMPONENTS as usize];
        for (id, &component) in ids.iter_mut().zip(components) {
            *id = self.constant(module, component);
        }
        if components.iter().all(|&other| other == components[0]) {
            return self.repeated(ty, ids[0]);
        }
        let type_id = self.ty(ty);
        self.composite(type_id, &ids[..components.len()])
    }

    /// The constant of type `ty` whose every component is the constant `component`.
    pub fn repeated(&mut self, ty: Type, component: Id) -> Id {
        if ty.components() == 1 {
            return component;
        }
        let (type_id, components) = (self.ty(ty), [component; Type::MAX_COMPONENTS as usize]);
        self.once(Key::Repeated(ty, component), |globals| {
            globals.composite(type_id, &components[..ty.components() as usize])
        })
    }

    pub fn composite(&mut self, type_id: Id, components: &[Id]) -> Id {
        let id = self.new_id();
        let start = self.declarations.begin(Opcode::ConstantComposite, [type_id, id]);
        self.declarations.extend_from_slice(components);
        self.declarations.end(start);
        id
    }

    /// The specialisation constant with this id. Until the host sets it, it is one, which is valid as any size.
    pub fn specialized(&mut self, constant_id: u32) -> Id {
        self.once(Key::Specialized(constant_id), |globals| {
            let ty = globals.ty(Type::I32);
            let id = globals.declare_value(Opcode::SpecConstant, ty, [1]);
            globals.decorate(id, Decoration::SpecId, [constant_id]);
            id
        })
    }
}
