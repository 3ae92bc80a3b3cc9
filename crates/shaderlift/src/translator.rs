//! Takes an entry point through the front end, the passes and the back end.

use shaderlift_ir::Module;
use shaderlift_lower::{Lowerer, WaveLayout};
use shaderlift_plan::{Key, MissReport, Specialiser};
#[cfg(feature = "rdna")]
use shaderlift_rdna::{Descriptors, Fill, Shader};
#[cfg(feature = "spirv")]
use shaderlift_spirv::Writer;
use shaderlift_target::Profile;

#[cfg(feature = "spirv")]
use crate::{Declared, Location, Resource};
use crate::{Entry, Error, Plan};

/// What to translate for, and how exactly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The device.
    pub profile: Profile,
    /// NaNs keep the sign and payload that the guest gives them.
    pub nan_bits: bool,
    /// Floats behave as the host likes, which is faster and not exact.
    pub fast_math: bool,
}

/// How far to take the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// As the front end made it: whole waves under an execution mask.
    Lifted,
    /// With per-lane control flow, but otherwise the same for every target.
    Recovered,
    /// Ready for a back end.
    Lowered,
}

/// An entry point as IR. It borrows the [`Translator`]'s buffers.
#[derive(Clone, Copy, Debug)]
pub struct Ir<'a> {
    /// The module.
    pub module: &'a Module,
    /// The number of guest instructions, counting a function once for each place that calls it.
    pub guest_instructions: u32,
    /// How the guest's waves lie in the host's subgroups, once the module is lowered and if it needs them.
    /// A host then passes its specialisation constants through [`WaveLayout::specialize`].
    pub waves: Option<WaveLayout>,
    /// For an entry point of a capture, the descriptors that were garbage or could not be read, and count as null.
    pub misses: &'a [MissReport],
}

impl Ir<'_> {
    /// The stage's inputs and outputs.
    pub fn ports(&self) -> shaderlift_ir::Ports {
        shaderlift_ir::Ports::of(self.module)
    }
}

/// An entry point as SPIR-V. It borrows the [`Translator`]'s buffers.
#[cfg(feature = "spirv")]
#[derive(Clone, Copy, Debug)]
pub struct Translation<'a> {
    /// The words of the module.
    pub spirv: &'a [u32],
    /// What a device needs to run it. The profile has all of that.
    pub requirements: shaderlift_target::Requirements,
    /// The bindings that it declares, in order of their [numbers](Resource::number).
    pub bindings: &'a [Declared],
    /// What the words were written from.
    pub ir: Ir<'a>,
}

/// Translates one entry point at a time. Keep one for each thread: it reuses its memory.
#[derive(Default)]
pub struct Translator {
    passes: Passes,
    #[cfg(feature = "spirv")]
    output: Output,
}

#[cfg(feature = "spirv")]
#[derive(Default)]
struct Output {
    writer: Writer,
    bindings: Vec<Declared>,
}

#[derive(Default)]
struct Passes {
    #[cfg(feature = "rdna")]
    rdna: shaderlift_rdna::Lifter,
    #[cfg(feature = "rdna")]
    planner: shaderlift_plan::Planner,
    specialiser: Specialiser,
    lowerer: Lowerer,
    misses: Vec<MissReport>,
}

impl Translator {
    /// Translates an entry point to SPIR-V, with every binding in set 0 under its own number.
    #[cfg(feature = "spirv")]
    pub fn translate(&mut self, entry: Entry, options: &Options) -> Result<Translation<'_>, Error> {
        let ir = self.passes.run(entry, options, Phase::Lowered)?;
        self.output.write(ir, entry.output_name(), &options.profile, Location::in_set(0))
    }

    /// Takes an entry point as far as `phase`, for reading or for the interpreter.
    pub fn ir(&mut self, entry: Entry, options: &Options, phase: Phase) -> Result<Ir<'_>, Error> {
        self.passes.run(entry, options, phase)
    }

    /// Does the work on a shader that no descriptor affects. The plan resolves draws, and gives their modules.
    #[cfg(feature = "rdna")]
    pub fn analyse(&mut self, shader: &Shader, options: &Options) -> Result<Plan, Error> {
        self.passes.analyse(shader, options, Phase::Recovered)
    }

    /// Writes the module for the draws that resolve to `key`, or with no key the generic module, which suits all.
    ///
    /// `layout` is asked once for each binding that the module declares. The entry point is called `main`.
    #[cfg(feature = "spirv")]
    pub fn emit(
        &mut self,
        plan: &Plan,
        key: Option<&Key>,
        layout: impl FnMut(Resource) -> Location,
    ) -> Result<Translation<'_>, Error> {
        let ir = self.passes.emit(plan, key)?;
        self.output.write(ir, "main", &plan.options.profile, layout)
    }

    /// Writes one of the shaders that a tessellated draw needs beside the guest's.
    #[cfg(all(feature = "rdna", feature = "spirv"))]
    pub fn emit_companion(
        &mut self,
        companion: shaderlift_rdna::Companion,
        options: &Options,
        layout: impl FnMut(Resource) -> Location,
    ) -> Result<Translation<'_>, Error> {
        options.profile.validate()?;
        self.passes.lowerer.build(|builder| companion.build(builder));
        let ir = self.passes.finish(options, Phase::Lowered, 0)?;
        self.output.write(ir, "main", &options.profile, layout)
    }

    /// As [`emit`](Self::emit), but stops at the lowered IR.
    pub fn emit_ir(&mut self, plan: &Plan, key: Option<&Key>) -> Result<Ir<'_>, Error> {
        self.passes.emit(plan, key)
    }
}

#[cfg(feature = "spirv")]
impl Output {
    fn write<'a>(
        &'a mut self,
        ir: Ir<'a>,
        name: &str,
        profile: &Profile,
        mut layout: impl FnMut(Resource) -> Location,
    ) -> Result<Translation<'a>, Error> {
        let Self { writer, bindings } = self;
        bindings.clear();
        let (spirv, requirements) = writer.write_placed(ir.module, name, profile, |number| {
            let resource = Resource::of(number);
            let position = bindings.partition_point(|earlier| earlier.resource.number() < number);
            if bindings.get(position).is_none_or(|found| found.resource != resource) {
                bindings.insert(position, Declared { resource, location: layout(resource) });
            }
            [bindings[position].location.set, bindings[position].location.binding]
        })?;
        requirements.check(profile)?;
        Ok(Translation { spirv, requirements, bindings, ir })
    }
}

impl Passes {
    fn run(&mut self, entry: Entry, options: &Options, phase: Phase) -> Result<Ir<'_>, Error> {
        options.profile.validate()?;
        self.misses.clear();
        let guest_instructions = match entry {
            #[cfg(feature = "rdna")]
            Entry::Rdna(object, kernel) => {
                let count = self.lowerer.build(|builder| self.rdna.lift(object, kernel, builder))?;
                if phase >= Phase::Recovered {
                    self.lowerer.recover(options.profile.subgroup_size);
                }
                self.generalise(&Descriptors, &options.profile);
                count
            }
            #[cfg(feature = "rdna")]
            Entry::Shader(shader) => {
                let count = self.lift_shader(shader, options, phase)?;
                self.generalise(&Descriptors, &options.profile);
                count
            }
            #[cfg(feature = "rdna")]
            Entry::Captured(captured, mut memory) => {
                let (plan, mut resolved) =
                    (self.analyse(&captured.shader, options, phase)?, crate::Resolved::default());
                plan.resolve(&captured.user_data, &mut memory, &mut resolved);
                self.misses.extend(resolved.misses.iter().map(|&miss| plan.explain(&resolved, miss)));
                return self.specialise(&plan, Some(&resolved.key), phase);
            }
            Entry::Ir(module) => {
                self.lowerer.load(module);
                0
            }
        };
        self.finish(options, phase, guest_instructions)
    }

    #[cfg(feature = "rdna")]
    fn analyse(&mut self, shader: &Shader, options: &Options, phase: Phase) -> Result<Plan, Error> {
        options.profile.validate()?;
        let guest_instructions = self.lift_shader(shader, options, phase)?;
        let resources = self.planner.plan(self.lowerer.module(), &Descriptors, &options.profile);
        Ok(Plan { resources, options: options.clone(), guest_instructions })
    }

    #[cfg(feature = "rdna")]
    fn lift_shader(&mut self, shader: &Shader, options: &Options, phase: Phase) -> Result<u32, Error> {
        let mut fill = if phase == Phase::Lifted { Fill::One } else { Fill::Whole };
        loop {
            let count = self.lowerer.build(|builder| self.rdna.lift_shader(shader, fill, builder))?;
            if phase >= Phase::Recovered {
                self.lowerer.recover(options.profile.subgroup_size);
            }
            let is_alone = self.lowerer.module().header.stage.real_lanes() == Some(1);
            if fill == Fill::One || !is_alone || !self.lowerer.depends_on_wave() {
                return Ok(count);
            }
            fill = Fill::One;
        }
    }

    #[cfg(feature = "rdna")]
    fn generalise(&mut self, guest: &dyn shaderlift_plan::Guest, profile: &Profile) {
        use shaderlift_ir::Op;
        if self.lowerer.module().uses_any(&[Op::Through, Op::DrawWord]) {
            self.lowerer.rewrite(|module, builder| self.specialiser.generalise(module, guest, profile, builder));
        }
    }

    fn emit(&mut self, plan: &Plan, key: Option<&Key>) -> Result<Ir<'_>, Error> {
        self.misses.clear();
        self.specialise(plan, key, Phase::Lowered)
    }

    fn specialise(&mut self, plan: &Plan, key: Option<&Key>, phase: Phase) -> Result<Ir<'_>, Error> {
        if let Some(Key(key)) = key.filter(|Key(key)| key.len() != plan.slot_count()) {
            return Err(Error::ForeignKey { given: key.len(), slots: plan.slot_count() });
        }
        self.lowerer.build(|builder| self.specialiser.specialise(plan, key, &plan.options.profile, builder));
        self.finish(&plan.options, phase, plan.guest_instructions)
    }

    fn finish(&mut self, options: &Options, phase: Phase, guest_instructions: u32) -> Result<Ir<'_>, Error> {
        let &Options { ref profile, nan_bits, fast_math } = options;
        let waves = match phase {
            Phase::Lowered => self.lowerer.lower(profile, shaderlift_lower::Options { nan_bits, fast_math })?,
            _ => None,
        };
        Ok(Ir { module: self.lowerer.module(), guest_instructions, waves, misses: &self.misses })
    }
}
