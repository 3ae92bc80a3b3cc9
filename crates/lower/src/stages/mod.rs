//! Fits varyings, colours and a mesh shader's shared memory to the host.

mod colors;
mod gap;
mod plane;
mod roles;
mod twins;
mod varyings;

use shaderlift_ir::{Builder, Inst, Lowering, Memory, Module, Op, OutputKind, Stage, Value};
use shaderlift_target::{Feature, Profile};

use crate::workspace::Workspace;
use crate::{Error, Options};
use gap::Gap;
use roles::Weights;
use varyings::Varyings;

/// How a varying stays exact where all three vertices have the same value, as it does in the guest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Constants {
    /// The host's interpolation does it.
    Host,
    /// The shader interpolates for itself.
    Vertices,
    /// See [`twins`].
    Twin,
}

#[derive(Default)]
pub struct Stages {
    varyings: Varyings,
}

impl Stages {
    pub fn run(&mut self, workspace: &mut Workspace, profile: &Profile, options: Options) -> Result<(), Error> {
        let constants = match profile.has(Feature::Barycentric) {
            _ if profile.measured.exact_constant_varyings || options.fast_math => Constants::Host,
            true => Constants::Vertices,
            false => Constants::Twin,
        };
        if workspace.module.header.stage == Stage::Mesh
            && let Some(gap) = Gap::find(&workspace.module, profile)
        {
            workspace.rewrite(|source, _, b| gap.close(source, b), |_, _| ());
            workspace.advance();
        }
        let header = &workspace.module.header;
        let is_varying =
            |memory: &Memory| matches!(memory, Memory::Output(output) if output.kind == OutputKind::Varying);
        if header.stage == Stage::Pixel {
            workspace.analyse();
            let varyings = &mut self.varyings;
            varyings.plan(&workspace.module, &workspace.live, profile, constants)?;
            if varyings.are_all_native() && !workspace.module.uses_any(&[Op::FConvert]) {
                return Ok(());
            }
            workspace.rewrite(|source, _, _| Pixels { source, varyings, options }, |_, _| ());
        } else if constants == Constants::Twin && !header.fixed.feedback && header.memories.iter().any(is_varying) {
            workspace.rewrite(|source, _, _| Vertices { own_memories: source.header.memories.len() }, |_, _| ());
        } else {
            return Ok(());
        }
        workspace.advance();
        Ok(())
    }
}

struct Pixels<'a> {
    source: &'a Module,
    varyings: &'a mut Varyings,
    options: Options,
}

impl Lowering for Pixels<'_> {
    fn enter(&mut self, b: &mut Builder) {
        self.varyings.enter(b);
    }

    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Varying | Op::Weight | Op::Interpolate | Op::Store)
    }

    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        match inst.op {
            Op::Varying if inst.ty.components() == 1 => {
                self.varyings.varying(b, inst.immediate(), inst.interpolation())
            }
            Op::Weight => self.varyings.weight(b, inst),
            Op::Interpolate => match self.varyings.weights(self.source, &self.source.inst(value)) {
                Some(Weights::Own(own)) => self.varyings.varying(b, inst.immediate(), own),
                _ => self.varyings.interpolate(b, [inst.arg(0), inst.arg(1)], inst.immediate()),
            },
            Op::Store => {
                let color = colors::cheaper(b, &inst, self.options).unwrap_or(inst.arg(1));
                b.emit(Inst { args: [inst.args[0], color.raw(), 0], ..inst })
            }
            _ => b.emit(inst),
        }
    }
}

struct Vertices {
    /// The number of memories that the module had before it got any twins.
    own_memories: usize,
}

impl Lowering for Vertices {
    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        inst.op == Op::Store
    }

    fn lower(&mut self, b: &mut Builder, _: Value, inst: Inst) -> Value {
        if inst.op == Op::Store {
            twins::store(b, &inst, self.own_memories);
        }
        b.emit(inst)
    }
}
