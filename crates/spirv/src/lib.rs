//! Writes lowered IR as a SPIR-V module for Vulkan, and says what the module needs.
//!
//! The writer decides nothing: what the target lacks has been lowered away, and what is left has one spelling.
//! Words go straight into reused buffers, in one sweep over the live instructions.

mod control;
mod globals;
mod grammar;
mod images;
mod inputs;
mod interface;
mod memory;
mod needs;
mod operations;
mod outputs;
mod preamble;
mod section;

use shaderlift_ir::{Class, Demand, Inst, Liveness, Marker, Module, Op, Stage, Type, Value};
use shaderlift_target::{Profile, Requirements, Version};

use crate::globals::Globals;
use crate::grammar::Opcode;
pub use crate::interface::Interface;
use crate::section::Section;

/// A result id. Zero stands for none.
type Id = u32;

/// Why a module cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An instruction has no SPIR-V form: lowering should have replaced it.
    #[error("cannot write `{}` from offset {offset:#x} as SPIR-V: {reason}", op.info().name)]
    Instruction {
        /// Its operation.
        op: Op,
        /// The offset of the guest instruction that it came from.
        offset: u32,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// The module as a whole has no SPIR-V form.
    #[error("cannot write the module as SPIR-V: {0}")]
    Module(&'static str),
}

/// Writes modules one after another, reusing its buffers.
#[derive(Default)]
pub struct Writer {
    live: Liveness,
    state: State,
    output: Section,
}

#[derive(Default)]
struct State {
    globals: Globals,
    memories: memory::Memories,
    inputs: inputs::Inputs,
    images: images::Images,
    flow: control::Flow,
    code: Section,
    /// The id of each instruction's result, or for an exit the block that it leaves.
    ids: Vec<Id>,
}

/// The writing of one module.
struct Emitter<'a> {
    module: &'a Module,
    live: &'a Liveness,
    globals: &'a mut Globals,
    memories: &'a mut memory::Memories,
    images: &'a mut images::Images,
    inputs: &'a mut inputs::Inputs,
    flow: &'a mut control::Flow,
    code: &'a mut Section,
    ids: &'a mut [Id],
    version: Version,
    /// One execution mode forbids fusing and reordering, so no operation has to.
    strict_by_default: bool,
}

/// A choice on the complement of a condition swaps its two sides, so it does not need the complement.
struct SwappedChoices<'a>(&'a Module);

impl Demand for SwappedChoices<'_> {
    #[inline]
    fn operands(&self, _: Value, inst: &Inst, _: u8, marker: &mut Marker) {
        let mut inst = *inst;
        if matches!(inst.op, Op::If | Op::Select | Op::Discard) {
            inst.args[0] = plain_condition(self.0, inst.arg(0)).0.raw();
        }
        inst.operands().into_iter().for_each(|operand| marker.mark(operand, Liveness::VALUE));
    }
}

/// A condition without its `not`, and whether it had one.
#[inline]
fn plain_condition(module: &Module, condition: Value) -> (Value, bool) {
    match module.insts().get(condition.raw() as usize) {
        Some(inst) if inst.op == Op::Not => (inst.arg(0), true),
        _ => (condition, false),
    }
}

impl Writer {
    /// Writes a lowered module whose entry point is called `entry_name`. The profile gives only the SPIR-V version.
    ///
    /// Bindings are in set 0, under the numbers that the IR gives them.
    pub fn write(
        &mut self,
        module: &Module,
        entry_name: &str,
        profile: &Profile,
    ) -> Result<(&[u32], Requirements), Error> {
        self.write_placed(module, entry_name, profile, |binding| [0, binding])
    }

    /// As [`write`](Self::write), with the set and binding that `place` gives for each binding of the IR.
    ///
    /// It may be asked about one binding several times.
    pub fn write_placed(
        &mut self,
        module: &Module,
        entry_name: &str,
        profile: &Profile,
        place: impl FnMut(u32) -> [u32; 2],
    ) -> Result<(&[u32], Requirements), Error> {
        if module.functions().first().is_none_or(|entry| entry.start.is_constant()) {
            return Err(Error::Module("the entry point has no body"));
        }
        self.live.compute_views(module, &SwappedChoices(module));

        let State { globals, memories, inputs, images, flow, code, ids } = &mut self.state;
        globals.start(module);
        memories.start(module, &self.live);
        images.start(module);
        inputs.start(module, &self.live);
        flow.start(module);
        code.clear();
        ids.clear();
        ids.resize(module.insts().len(), 0);
        let version = profile.spirv_version().max(memories.least_version());
        let version = version.max(Version(1, if module.header.stage == Stage::Mesh { 4 } else { 3 }));
        let strict_by_default = module.header.float_controls.iter().any(|controls| controls.strict_by_default);

        let mut emitter = Emitter {
            module,
            live: &self.live,
            globals,
            memories,
            inputs,
            images,
            flow,
            code,
            ids,
            version,
            strict_by_default,
        };
        emitter.functions()?;
        let requirements = emitter.assemble(entry_name, place, &mut self.output)?;
        Ok((&self.output, requirements))
    }
}

impl Emitter<'_> {
    fn functions(&mut self) -> Result<(), Error> {
        let mut position = 0;
        while let Some(inst) = self.module.insts().get(position) {
            let value = Value::at(position);
            position += 1;
            if inst.op.class() == Class::Control {
                position = self.control(value, inst);
            } else if self.live.is_live(value) {
                self.ids[value.index()] = self.operation(inst);
            }
            if let Some(reason) = self.globals.refusal {
                return Err(Error::Instruction { op: inst.op, offset: self.module.origin(value), reason });
            }
        }
        Ok(())
    }

    #[inline]
    fn id(&mut self, value: Value) -> Id {
        match self.ids.get(value.raw() as usize) {
            Some(&id) => id,
            None => self.globals.constant(self.module, value),
        }
    }

    /// Writes an instruction that has a result of type `ty`.
    #[inline]
    fn result<const N: usize>(&mut self, opcode: Opcode, ty: Type, operands: [u32; N]) -> Id {
        let ty = self.globals.ty(ty);
        self.typed_result(opcode, ty, operands)
    }

    /// As [`result`](Self::result), for a type that the IR does not have.
    #[inline]
    fn typed_result<const N: usize>(&mut self, opcode: Opcode, ty: Id, operands: [u32; N]) -> Id {
        let id = self.globals.new_id();
        self.code.write_parts(opcode, [ty, id], operands);
        id
    }

    /// Writes an instruction with a result, whose last operands are the values in a list.
    fn listed_result(&mut self, opcode: Opcode, ty: Type, first: Option<Id>, values: &[Value]) -> Id {
        let (ty, id) = (self.globals.ty(ty), self.globals.new_id());
        let start = self.code.begin(opcode, [ty, id]);
        self.code.extend(first);
        for &value in values {
            let operand = self.id(value);
            self.code.push(operand);
        }
        self.code.end(start);
        id
    }
}
