//! Lists what a module takes from its pipeline and hands on.

use crate::{Input, Interpolation, Interpolations, LOCATIONS, Liveness, Module, Op, Output, Value};

/// The inputs that a module reads, and the outputs that it may write.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ports {
    /// The built-in inputs, in the order of [`Input::ALL`].
    pub inputs: Vec<Input>,
    /// Each location that a pixel shader reads, in order, with the ways in which it does.
    pub varyings: Vec<(u32, Interpolations)>,
    /// The outputs, by kind and then by number.
    pub outputs: Vec<Output>,
}

impl Ports {
    /// Those of a module. Once it is lowered, they are those of its SPIR-V.
    pub fn of(module: &Module) -> Self {
        let (mut ports, mut live) = (Self::default(), Liveness::default());
        let mut uses = [Interpolations::default(); LOCATIONS as usize];
        live.compute(module);
        for (_, inst) in module.insts().iter().enumerate().filter(|&(position, _)| live.is_live(Value::at(position))) {
            let location = || (inst.immediate() / 4 % LOCATIONS) as usize;
            match inst.op {
                Op::Input => ports.inputs.push(Input::ALL[inst.immediate() as usize]),
                Op::Varying => uses[location()].insert(inst.interpolation()),
                Op::Interpolate => uses[location()].insert(Interpolation::Vertex0),
                Op::Store => ports.outputs.extend(module.output_at(inst.arg(0))),
                _ => {}
            }
        }
        ports.inputs.sort_unstable_by_key(|&input| input as u8);
        ports.inputs.dedup();
        ports.outputs.sort_unstable_by_key(|output| (output.kind as u8, output.number));
        ports.outputs.dedup();
        ports.varyings.extend((0..).zip(uses).filter(|(_, used)| !used.is_empty()));
        ports
    }
}
