//! Variables, and the instructions that reach them: loads, stores, atomics and barriers.
//!
//! SPIR-V cannot reinterpret a pointer, so a memory has one variable, a *view*, for each type that is accessed in it.

use shaderlift_ir::{Access, AtomicKind, Extent, Inst, Liveness, Memory, MemoryId, Module, Op, Type, Value};
use shaderlift_target::{Capability, Size, Version};

use crate::control::Computed;
use crate::globals::Key;
use crate::grammar::{Decoration, MemoryAccess, MemorySemantics, Opcode, Scope, StorageClass};
use crate::{Emitter, Id};

/// The types that memory can be viewed as. Of those with one size, the first needs the least of a device.
const VIEWS: [Type; 9] =
    [Type::I32, Type::words(2), Type::words(4), Type::I64, Type::I8, Type::I16, Type::F16, Type::F32, Type::F64];

#[derive(Clone, Copy, Default)]
struct Views {
    variables: [Id; VIEWS.len()],
    /// Other invocations must see what is written through it.
    coherent: bool,
}

#[derive(Default)]
pub struct Memories {
    views: Vec<Views>,
    /// Shared memory has more than one view, so its variables are blocks that overlap.
    explicit_layout: bool,
    /// The module orders accesses, which only holds for coherent memory.
    pub synchronises: bool,
    /// Each `length`, with the position of its operand in the code. It waits to see which views are declared.
    lengths: Vec<(usize, MemoryId, u32)>,
    /// The latest pointer, with its `element` and the type that it points to.
    latest: Option<(Value, Type, Computed)>,
    pub uses_device_addresses: bool,
}

impl Memories {
    pub fn start(&mut self, module: &Module, live: &Liveness) {
        self.views.clear();
        self.views.resize(module.header.memories.len(), Views::default());
        self.explicit_layout = views_shared_memory_twice(module, live);
        self.synchronises = module.uses_any(&[Op::Fence, Op::Release, Op::Barrier, Op::WaveBarrier]);
        self.lengths.clear();
        self.latest = None;
        self.uses_device_addresses = false;
    }

    pub fn least_version(&self) -> Version {
        Version(1, if self.explicit_layout { 4 } else { 3 })
    }
}

/// The type in memory that a load, store or atomic operation moves.
fn accessed_type(module: &Module, access: &Inst) -> Type {
    let ty = if access.op == Op::Store { module.ty(access.arg(1)) } else { access.ty };
    match access.op {
        Op::Load | Op::Store if access.access().contains(Access::BYTE) => Type::I8,
        Op::Load | Op::Store if access.access().contains(Access::SHORT) => Type::I16,
        _ => ty,
    }
}

fn views_shared_memory_twice(module: &Module, live: &Liveness) -> bool {
    let is_shared = |memory: &Memory| matches!(memory, Memory::Shared { .. });
    let is_not_a_word = |(position, inst): (usize, &Inst)| {
        matches!(inst.op, Op::Load | Op::Store | Op::Atomic)
            && accessed_type(module, inst) != Type::I32
            && live.is_live(Value::at(position))
            && Some(module.inst(inst.arg(0)))
                .is_some_and(|pointer| pointer.op == Op::Element && is_shared(&module.header.memory(pointer.memory())))
    };
    module.header.memories.iter().any(is_shared) && module.insts().iter().enumerate().any(is_not_a_word)
}

fn storage_class(memory: Memory) -> StorageClass {
    match memory {
        Memory::Guest | Memory::Device => StorageClass::PhysicalStorageBuffer,
        Memory::Shared { .. } => StorageClass::Workgroup,
        Memory::Private { .. } => StorageClass::Private,
        Memory::Buffer(_) => StorageClass::StorageBuffer,
        Memory::Output(_) => StorageClass::Output,
        Memory::Image(_) | Memory::Sampler { .. } => StorageClass::UniformConstant,
    }
}

impl Emitter<'_> {
    pub(crate) fn load(&mut self, inst: &Inst) -> Id {
        let ty = accessed_type(self.module, inst);
        let (pointer, class) = self.pointer(inst.arg(0), ty, inst.access());
        let (stored, id) = (self.globals.stored_type(ty), self.globals.new_id());
        self.access(Opcode::Load, [stored, id, pointer], class, ty, inst.access());
        if ty == inst.ty { id } else { self.result(Opcode::UConvert, inst.ty, [id]) }
    }

    pub(crate) fn store(&mut self, inst: &Inst) -> Id {
        let element = self.module.inst(inst.arg(0));
        if let Some(output) = self.module.output_at(inst.arg(0)).filter(|_| element.op == Op::Element) {
            return self.output(output, element.arg(0), inst.arg(1));
        }
        let ty = accessed_type(self.module, inst);
        let (pointer, class) = self.pointer(inst.arg(0), ty, inst.access());
        self.globals.usage.writes |= class == StorageClass::PhysicalStorageBuffer;
        let mut value = self.id(inst.arg(1));
        if ty != self.module.ty(inst.arg(1)) {
            let stored = self.globals.stored_type(ty);
            value = self.typed_result(Opcode::UConvert, stored, [value]);
        }
        self.access(Opcode::Store, [pointer, value], class, ty, inst.access());
        0
    }

    fn access<const N: usize>(&mut self, opcode: Opcode, words: [u32; N], class: StorageClass, ty: Type, how: Access) {
        let volatile = if how.contains(Access::COHERENT) { MemoryAccess::Volatile as u32 } else { 0 };
        if class == StorageClass::PhysicalStorageBuffer {
            self.code.write_parts(opcode, words, [volatile | MemoryAccess::Aligned as u32, ty.bytes()]);
        } else if volatile != 0 {
            self.code.write_parts(opcode, words, [volatile]);
        } else {
            self.code.write(opcode, words);
        }
    }

    pub(crate) fn atomic(&mut self, inst: &Inst) -> Id {
        let (pointer, class) = self.pointer(inst.arg(0), inst.ty, Access::PLAIN);
        self.atomic_at(pointer, class, inst)
    }

    pub(crate) fn atomic_at(&mut self, pointer: Id, class: StorageClass, inst: &Inst) -> Id {
        let kind = inst.atomic().kind();
        let (opcode, on_floats) = match kind {
            AtomicKind::Add => (Opcode::AtomicIAdd, false),
            AtomicKind::Sub => (Opcode::AtomicISub, false),
            AtomicKind::And => (Opcode::AtomicAnd, false),
            AtomicKind::Or => (Opcode::AtomicOr, false),
            AtomicKind::Xor => (Opcode::AtomicXor, false),
            AtomicKind::Swap => (Opcode::AtomicExchange, false),
            AtomicKind::CompareSwap => (Opcode::AtomicCompareExchange, false),
            AtomicKind::UMin => (Opcode::AtomicUMin, false),
            AtomicKind::UMax => (Opcode::AtomicUMax, false),
            AtomicKind::SMin => (Opcode::AtomicSMin, false),
            AtomicKind::SMax => (Opcode::AtomicSMax, false),
            AtomicKind::FAdd => (Opcode::AtomicFAddEXT, true),
            AtomicKind::FMin => (Opcode::AtomicFMinEXT, true),
            AtomicKind::FMax => (Opcode::AtomicFMaxEXT, true),
            AtomicKind::Increment | AtomicKind::Decrement => return self.globals.refuse("SPIR-V lacks its kind"),
        };
        let types: &[Type] = if on_floats { &[Type::F16, Type::F32, Type::F64] } else { &[Type::I32, Type::I64] };
        if !types.contains(&inst.ty) || class == StorageClass::Private || (on_floats && class == StorageClass::Image) {
            return self.globals.refuse("SPIR-V lacks it for this type or memory");
        }
        self.globals.usage.writes |= class == StorageClass::PhysicalStorageBuffer;
        self.globals.usage.atomic(opcode, kind, inst.ty.scalar(), class);

        let scope = if class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
        let [scope, relaxed] = [scope as u32, MemorySemantics::Relaxed as u32].map(|word| self.globals.word(word));
        let value = self.id(inst.arg(1));
        if kind == AtomicKind::CompareSwap {
            let comparand = self.id(inst.arg(2));
            return self.result(opcode, inst.ty, [pointer, scope, relaxed, relaxed, value, comparand]);
        }
        self.result(opcode, inst.ty, [pointer, scope, relaxed, value])
    }

    pub(crate) fn barrier(&mut self, op: Op) -> Id {
        use MemorySemantics::{AcquireRelease, ImageMemory, UniformMemory, WorkgroupMemory};
        let images = if self.images.are_written { ImageMemory as u32 } else { 0 };
        let shared = if self.module.header.stage.real_lanes().is_none() { WorkgroupMemory as u32 } else { 0 };
        let semantics = self.globals.word(AcquireRelease as u32 | UniformMemory as u32 | shared | images);
        let scope = self.globals.word(match op {
            Op::Fence | Op::Release => Scope::Device,
            Op::Barrier => Scope::Workgroup,
            _ => Scope::Subgroup,
        } as u32);
        if op == Op::WaveBarrier {
            self.globals.usage.subgroups = true;
            self.globals.usage.capability(Capability::GroupNonUniform);
        }
        if matches!(op, Op::Fence | Op::Release) || (op == Op::WaveBarrier && self.module.header.lockstep_waves) {
            self.code.write(Opcode::MemoryBarrier, [scope, semantics]);
        } else {
            self.code.write(Opcode::ControlBarrier, [scope, scope, semantics]);
        }
        0
    }

    pub(crate) fn length(&mut self, inst: &Inst) -> Id {
        let (memory, bytes) = (inst.memory(), inst.args[1]);
        let has_view = VIEWS.iter().any(|ty| ty.bytes() == bytes);
        if !has_view || !matches!(self.module.header.memory(memory), Memory::Buffer(_)) {
            return self.globals.refuse("it does not name a buffer and the size of an element");
        }
        let id = self.result(Opcode::ArrayLength, Type::I32, [0, 0]);
        self.memories.lengths.push((self.code.len() - 2, memory, bytes));
        id
    }

    /// Points at a value of type `ty`.
    fn pointer(&mut self, element: Value, ty: Type, access: Access) -> (Id, StorageClass) {
        let inst = self.module.inst(element);
        let memory = (inst.op == Op::Element).then(|| self.module.header.memory(inst.memory()));
        let Some(memory) = memory.filter(|&memory| memory != Memory::Guest) else {
            return (self.globals.refuse("its pointer has not been lowered"), StorageClass::Private);
        };
        let class = storage_class(memory);
        let coherent =
            access.contains(Access::COHERENT) || (self.memories.synchronises && !access.contains(Access::INVARIANT));
        self.memories.views[inst.memory().0 as usize].coherent |= coherent;
        if memory == Memory::Device {
            return (self.device_pointer(inst.arg(0), ty, coherent), class);
        }
        if let Some((latest, latest_type, computed)) = self.memories.latest
            && (latest, latest_type) == (element, ty)
            && self.flow.can_reuse(computed)
        {
            return (computed.id, class);
        }

        let (view, index) = (self.view(inst.memory(), ty), self.id(inst.arg(0)));
        let pointee = self.globals.stored_type(ty);
        let pointer_type = self.globals.pointer_type(class, pointee);
        let in_block =
            class == StorageClass::StorageBuffer || (class == StorageClass::Workgroup && self.memories.explicit_layout);
        let id = if in_block {
            let member = self.globals.word(0);
            self.typed_result(Opcode::AccessChain, pointer_type, [view, member, index])
        } else {
            self.typed_result(Opcode::AccessChain, pointer_type, [view, index])
        };
        self.memories.latest = Some((element, ty, self.flow.computed_here(id)));
        (id, class)
    }

    fn device_pointer(&mut self, address: Value, ty: Type, coherent: bool) -> Id {
        const CLASS: StorageClass = StorageClass::PhysicalStorageBuffer;
        if !VIEWS.contains(&ty) {
            return self.globals.refuse("memory cannot be viewed as its type");
        }
        self.memories.uses_device_addresses = true;
        self.globals.usage.storage(ty.scalar(), CLASS);
        let cast = if self.module.ty(address) == Type::I64 { Opcode::ConvertUToPtr } else { Opcode::Bitcast };
        let (address, pointee) = (self.id(address), self.globals.stored_type(ty));
        let pointer_type = self.globals.pointer_type(CLASS, pointee);
        if !coherent {
            return self.typed_result(cast, pointer_type, [address]);
        }
        // Only a variable or a member can be coherent.
        let block = self.globals.once(Key::CoherentBlock(pointee), |globals| {
            let block = globals.block(pointee, 0);
            globals.decorate_member(block, Decoration::Coherent, []);
            block
        });
        let (block_pointer, member) = (self.globals.pointer_type(CLASS, block), self.globals.word(0));
        let block = self.typed_result(cast, block_pointer, [address]);
        self.typed_result(Opcode::AccessChain, pointer_type, [block, member])
    }

    fn view(&mut self, memory: MemoryId, ty: Type) -> Id {
        let Some(slot) = VIEWS.iter().position(|&view| view == ty) else {
            return self.globals.refuse("memory cannot be viewed as its type");
        };
        if self.memories.views[memory.0 as usize].variables[slot] == 0 {
            self.memories.views[memory.0 as usize].variables[slot] = self.new_view(memory, ty);
        }
        self.memories.views[memory.0 as usize].variables[slot]
    }

    fn new_view(&mut self, id: MemoryId, ty: Type) -> Id {
        let memory = self.module.header.memory(id);
        let (class, element) = (storage_class(memory), self.globals.stored_type(ty));
        self.globals.usage.storage(ty.scalar(), class);
        match memory {
            Memory::Buffer(buffer) => {
                let block = self.globals.once(Key::BufferBlock(element), |globals| {
                    let array = globals.declare_type(Opcode::TypeRuntimeArray, [element]);
                    globals.decorate(array, Decoration::ArrayStride, [ty.bytes()]);
                    globals.block(array, 0)
                });
                let variable = self.globals.variable(class, block);
                self.bind(variable, buffer.binding);
                self.globals.usage.writes |= !buffer.read_only;
                let sharing = if buffer.read_only { Decoration::NonWritable } else { Decoration::Aliased };
                self.globals.decorate(variable, sharing, []);
                variable
            }
            Memory::Shared { words } if self.memories.explicit_layout && ty != Type::I8 => {
                self.globals.usage.capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
                let array = self.array(element, ty.bytes(), words);
                self.globals.decorate(array, Decoration::ArrayStride, [ty.bytes()]);
                let block = self.globals.block(array, self.shared_offset(id).saturating_mul(4));
                let variable = self.globals.variable(class, block);
                self.globals.decorate(variable, Decoration::Aliased, []);
                variable
            }
            Memory::Shared { words } if ty == Type::I32 => {
                let array = self.array(element, 4, words);
                self.globals.variable(class, array)
            }
            Memory::Private { words } if ty == Type::I32 => {
                let array = self.array(element, 4, Extent::Fixed(words));
                self.globals.variable(class, array)
            }
            _ => self.globals.refuse("this memory cannot be viewed as its type"),
        }
    }

    pub(crate) fn bind(&mut self, variable: Id, binding: u32) {
        self.globals.bind(variable, binding);
    }

    /// An array of at least one element that covers a number of words.
    fn array(&mut self, element: Id, element_bytes: u32, words: Extent) -> Id {
        let length = match words {
            Extent::Fixed(words) => self.globals.word(words.saturating_mul(4).div_ceil(element_bytes).max(1)),
            Extent::Specialized(id) => {
                let words = self.globals.specialized(id);
                let mut apply = |opcode: Opcode, operand, constant| {
                    let (ty, constant) = (self.globals.ty(Type::I32), self.globals.word(constant));
                    self.globals.declare_value(Opcode::SpecConstantOp, ty, [opcode as u32, operand, constant])
                };
                match element_bytes / 4 {
                    0 => apply(Opcode::IMul, words, 4 / element_bytes),
                    1 => words,
                    element_words => {
                        let padded = apply(Opcode::IAdd, words, element_words - 1);
                        apply(Opcode::UDiv, padded, element_words)
                    }
                }
            }
        };
        self.globals.declare_type(Opcode::TypeArray, [element, length])
    }

    /// Where a shared memory starts, in words, when all overlap. One whose size the host gives comes last.
    fn shared_offset(&self, id: MemoryId) -> u32 {
        let memories = &self.module.header.memories;
        let is_fixed = matches!(memories[id.0 as usize], Memory::Shared { words: Extent::Fixed(_) });
        let before = if is_fixed { &memories[..id.0 as usize] } else { memories };
        before.iter().fold(0, |offset: u32, memory| match memory {
            Memory::Shared { words: Extent::Fixed(words) } => offset.saturating_add(words.saturating_add(3) & !3),
            _ => offset,
        })
    }

    /// Completes what had to wait for the last access, and gives the size of shared memory in words.
    pub(crate) fn finish_memories(&mut self) -> Size {
        for pending in 0..self.memories.lengths.len() {
            let (operand, memory, bytes) = self.memories.lengths[pending];
            let variables = self.memories.views[memory.0 as usize].variables;
            let fitting = VIEWS.into_iter().zip(variables).filter(|(ty, _)| ty.bytes() == bytes);
            let ty = fitting.min_by_key(|&(_, variable)| variable == 0).map_or(Type::I32, |(ty, _)| ty);
            self.code[operand] = self.view(memory, ty);
        }

        let mut shared = Size::default();
        for (id, (memory, views)) in self.module.header.memories.iter().zip(&self.memories.views).enumerate() {
            let mut variables = views.variables.into_iter().filter(|&variable| variable != 0);
            match *memory {
                Memory::Buffer(buffer) if views.coherent && !buffer.read_only => {
                    variables.for_each(|variable| self.globals.decorate(variable, Decoration::Coherent, []));
                }
                Memory::Shared { words } if variables.next().is_some() => {
                    let start = if self.memories.explicit_layout {
                        self.shared_offset(MemoryId(id as u32))
                    } else {
                        shared.fixed
                    };
                    shared.fixed = shared.fixed.max(start);
                    match words {
                        Extent::Fixed(words) => shared.fixed = shared.fixed.max(start.saturating_add(words)),
                        Extent::Specialized(id) if shared.plus_constant.is_none() => shared.plus_constant = Some(id),
                        _ => _ = self.globals.refuse("the host gives the size of more than one shared memory"),
                    }
                }
                _ => {}
            }
        }
        shared
    }
}
