//! Fits a pixel shader's inputs and colours to the host.

mod colors;
mod varyings;

use shaderlift_ir::{Builder, Inst, Lowering, Module, Op, Stage, Value};
use shaderlift_target::Profile;

use crate::workspace::Workspace;
use crate::{Error, Options};
use varyings::Varyings;

pub fn run(workspace: &mut Workspace, profile: &Profile, options: Options) -> Result<(), Error> {
    if workspace.module.header.stage != Stage::Pixel {
        return Ok(());
    }
    workspace.analyse();
    let varyings = Varyings::plan(&workspace.module, &workspace.live, profile, options)?;
    if varyings.are_all_native() && !workspace.module.uses_any(&[Op::FConvert]) {
        return Ok(());
    }
    workspace.rewrite(|source, _, _| Pixels { source, varyings, options }, |_, _| ());
    workspace.advance();
    Ok(())
}

struct Pixels<'a> {
    source: &'a Module,
    varyings: Varyings,
    options: Options,
}

impl Lowering for Pixels<'_> {
    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Varying | Op::Interpolate | Op::Store)
    }

    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        match inst.op {
            Op::Varying => self.varyings.varying(b, inst.immediate(), inst.interpolation()),
            Op::Interpolate => match varyings::own_interpolation(self.source, &self.source.inst(value)) {
                Some(interpolation) => self.varyings.varying(b, inst.immediate(), interpolation),
                None => self.varyings.interpolate(b, [inst.arg(0), inst.arg(1)], inst.immediate()),
            },
            Op::Store => {
                let color = colors::cheaper(b, &inst, self.options).unwrap_or(inst.arg(1));
                b.emit(Inst { args: [inst.args[0], color.raw(), 0], ..inst })
            }
            _ => b.emit(inst),
        }
    }
}
