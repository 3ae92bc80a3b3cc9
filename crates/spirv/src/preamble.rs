//! Puts the module together, behind the declarations that depend on all of it.

use shaderlift_ir::{Denormals, Extent, FunctionId, Scalar, Type};
use shaderlift_target::{Capability, Requirements, Size, Version};

use crate::globals::Key;
use crate::grammar::{AddressingModel, BuiltIn, Decoration, ExecutionMode, FPFastMathMode, MAGIC, MemoryModel, Opcode};
use crate::needs::Enumerant;
use crate::section::{MAX_WORDS, Section};
use crate::{Emitter, Error, Id};

/// The largest id bound that every consumer of SPIR-V takes.
const MAX_BOUND: Id = 0x3f_ffff;

impl Emitter<'_> {
    pub(crate) fn assemble(
        &mut self,
        entry_name: &str,
        place: impl FnMut(u32) -> [u32; 2],
        output: &mut Section,
    ) -> Result<Requirements, Error> {
        let header = &self.module.header;
        let shared_words = self.finish_memories();
        self.globals.place_bindings(place);
        self.globals.forbid_contraction();
        let entry = self.function_id(FunctionId::ENTRY);
        // The modes add to what is needed, so they are written first, behind the code, and put in place below.
        let code_words = self.code.len();
        let model = self.stage_modes(entry);
        let has_groups = header.stage.real_lanes().is_none();
        let group_size = if has_groups { self.group_size(entry) } else { [Size { fixed: 1, plus_constant: None }; 3] };
        self.float_modes(entry);
        let usage = &mut self.globals.usage;
        if header.maximal_reconvergence {
            self.code.write(Opcode::ExecutionMode, [entry, usage.of(ExecutionMode::MaximallyReconvergesKHR)]);
        }
        let (code, modes) = self.code.split_at(code_words);

        usage.capability(Capability::Shader);
        usage.writes |= self.images.are_written;
        usage.stage(header.stage);
        // A stage with no groups asks only for its place in a quad, at any subgroup size.
        usage.subgroups &= header.stage.real_lanes().is_none();
        if header.robust_buffers {
            usage.robust_buffers();
        }
        let addressing = usage.of(match self.memories.uses_device_addresses {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        });
        let requirements = usage.requirements(self.version, header.wave_size, group_size, shared_words);

        let Version(major, minor) = self.version;
        output.clear();
        output.extend([MAGIC, u32::from_be_bytes([0, major, minor, 0]), 0, self.globals.bound(), 0]);
        for capability in requirements.capabilities.iter() {
            output.write(Opcode::Capability, [capability.number()]);
        }
        for extension in requirements.spirv_extensions.iter() {
            let start = output.begin(Opcode::Extension, []);
            output.string(extension.name());
            output.end(start);
        }
        if let Some(set) = self.globals.find(Key::GlslInstructions) {
            let start = output.begin(Opcode::ExtInstImport, [set]);
            output.string("GLSL.std.450");
            output.end(start);
        }
        output.write(Opcode::MemoryModel, [addressing, MemoryModel::GLSL450.number()]);

        let start = output.begin(Opcode::EntryPoint, [model, entry]);
        output.string(entry_name);
        output.extend_from_slice(&self.globals.inputs);
        if self.version >= Version(1, 4) {
            output.extend_from_slice(&self.globals.variables);
        }
        let faults = [
            (entry_name.contains('\0'), "the entry point's name contains a zero byte"),
            (output.len() - start > MAX_WORDS, "the entry point's name and variables take more than 65,535 words"),
            (self.globals.bound() > MAX_BOUND, "it has more than 4,194,302 results"),
        ];
        if let Some(reason) = self.globals.refusal.or(faults.iter().find(|fault| fault.0).map(|fault| fault.1)) {
            return Err(Error::Module(reason));
        }
        output.end(start);

        for section in [modes, &self.globals.annotations, &self.globals.declarations, code] {
            output.extend_from_slice(section);
        }
        Ok(requirements)
    }

    fn group_size(&mut self, entry: Id) -> [Size; 3] {
        let extents = self.module.header.group_size;
        let sizes = extents.map(|extent| match extent {
            Extent::Fixed(fixed) => Size { fixed, plus_constant: None },
            Extent::Specialized(id) => Size { fixed: 0, plus_constant: Some(id) },
        });
        if extents.contains(&Extent::Fixed(0)) {
            self.globals.refuse("a group has no lanes");
        } else if sizes.iter().all(|size| size.plus_constant.is_none()) {
            let mode = ExecutionMode::LocalSize.number();
            self.code.write_parts(Opcode::ExecutionMode, [entry, mode], sizes.map(|size| size.fixed));
        } else {
            let components = extents.map(|extent| match extent {
                Extent::Fixed(fixed) => self.globals.word(fixed),
                Extent::Specialized(id) => self.globals.specialized(id),
            });
            let ty = self.globals.ty(Type::words(3));
            let size = self.globals.declare_value(Opcode::SpecConstantComposite, ty, components);
            self.globals.decorate(size, Decoration::BuiltIn, [BuiltIn::WorkgroupSize.number()]);
        }
        sizes
    }

    fn float_modes(&mut self, entry: Id) {
        for (scalar, controls) in
            [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().zip(self.module.header.float_controls)
        {
            if !self.globals.has_type(scalar) {
                continue;
            }
            let modes = [
                (controls.denormals == Denormals::Keep, ExecutionMode::DenormPreserve),
                (controls.denormals == Denormals::Flush, ExecutionMode::DenormFlushToZero),
                (controls.round_to_nearest, ExecutionMode::RoundingModeRTE),
                (controls.keep_special_values && !self.strict_by_default, ExecutionMode::SignedZeroInfNanPreserve),
            ];
            for (_, mode) in modes.into_iter().filter(|mode| mode.0) {
                let mode = self.globals.usage.float_mode(mode, scalar.bits());
                self.code.write(Opcode::ExecutionMode, [entry, mode, scalar.bits()]);
            }
            if self.strict_by_default {
                let (mode, flags) = if controls.keep_special_values {
                    (self.globals.usage.float_mode(ExecutionMode::FPFastMathDefault, scalar.bits()), 0)
                } else {
                    let flags = [FPFastMathMode::NotNaN, FPFastMathMode::NotInf, FPFastMathMode::NSZ];
                    (self.globals.usage.of(ExecutionMode::FPFastMathDefault), flags.map(Enumerant::number).iter().sum())
                };
                let (ty, flags) = (self.globals.ty(Type::of(scalar)), self.globals.word(flags));
                self.code.write(Opcode::ExecutionModeId, [entry, mode, ty, flags]);
            }
        }
    }
}
