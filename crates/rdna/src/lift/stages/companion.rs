//! The small shaders that a host's pipeline needs round its tessellator, where the guest has fixed functions.

use shaderlift_ir::{
    Access, Base, Buffer, Builder, Domain, FixedFunctions, FloatMode, FunctionId, Input, Memory, Op, OutputKind,
    Primitive, Stage, Type, Value,
};
use shaderlift_target::host::{BATCH_BINDING, FACTORS_BINDING};

use super::assembly::{divide, read, recorded_primitives, table};
use crate::{Batch, Mesh, Patches};

/// A shader that shaderlift makes for a tessellated draw. The draw has one vertex for each patch of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Companion {
    /// A vertex shader that does nothing.
    Vertex,
    /// A control shader that hands on the levels that the hull shader has left at `FACTORS_BINDING`.
    Control(Patches),
    /// An evaluation shader that records the tessellator's primitives by transform feedback, for a mesh shader.
    Recorder(Patches),
    /// A compute shader, for one group, that puts the groups for those primitives at [`Batch::GROUPS_OFFSET`].
    Counter(Mesh),
}

impl Companion {
    /// Builds its module in `b`.
    pub fn build(self, b: &mut Builder) {
        b.start();
        b.begin_function(FunctionId::ENTRY, Type::VOID);
        match self {
            Self::Vertex => b.header_mut().stage = Stage::Vertex,
            Self::Control(patches) => patches.hand_on_levels(b),
            Self::Recorder(patches) => patches.record(b),
            Self::Counter(mesh) => mesh.count_groups(b),
        }
        b.return_value(Value::NONE);
        b.end();
    }
}

impl Mesh {
    fn count_groups(self, b: &mut Builder) {
        let buffer =
            Buffer { binding: BATCH_BINDING, base: Base::None, least_bytes: Batch::BYTES as u32, read_only: false };
        let batch = b.header_mut().add_memory(Memory::Buffer(buffer));
        let divide_up = |b: &mut Builder, dividend, divisor: u32| {
            let padded = b.iadd_with(dividend, u64::from(divisor) - 1);
            divide(b, padded, divisor)[0]
        };
        let primitives = recorded_primitives(b, batch, self.topology.corners);
        let runs = divide_up(b, primitives, self.per_group);
        let groups = b.imul_with(runs, self.groups_per_primitive.into());
        let axes = [b.binary_with(Op::UMin, groups, Self::ROW.into()), divide_up(b, groups, Self::ROW), b.word(1)];
        let (offset, axes) = (b.word(Batch::GROUPS_OFFSET as u32), b.vector(&axes));
        let place = b.place(batch, offset, Value::TRUE);
        b.store(Access::PLAIN, place, axes);
    }
}

impl Patches {
    fn hand_on_levels(self, b: &mut Builder) {
        use OutputKind::{InnerLevel as Inner, OuterLevel as Outer};
        let levels: &[(OutputKind, u32)] = match self.fixed_functions().domain {
            Domain::Isolines => &[(Outer, 1), (Outer, 0)],
            Domain::Triangles => &[(Outer, 0), (Outer, 1), (Outer, 2), (Inner, 0)],
            Domain::Quads => &[(Outer, 0), (Outer, 1), (Outer, 2), (Outer, 3), (Inner, 0), (Inner, 1)],
        };
        b.header_mut().stage = Stage::TessellationControl;
        let (ring, patch) = (table(b, FACTORS_BINDING, 0), b.input(Input::Primitive));
        let [group, in_group] = divide(b, patch, self.per_group);
        let (group_start, within) =
            (b.imul_with(group, self.group_factor_bytes().into()), b.imul_with(in_group, 4 * levels.len() as u64));
        let start = b.iadd(group_start, within);
        for (position, &(kind, number)) in (0..).zip(levels) {
            let offset = b.iadd_with(start, 4 * position);
            let mut bits = read(b, ring, Type::I32, offset);
            if self.rounds_to_powers() {
                const FRACTION: u64 = (1 << 23) - 1;
                let above = b.iadd_with(bits, FRACTION);
                bits = b.and_with(above, !FRACTION);
            }
            let level = b.bitcast(Type::F32, bits);
            b.export(kind.at(number), Value::ZERO, Value::TRUE, level);
        }
    }

    fn record(self, b: &mut Builder) {
        let header = b.header_mut();
        header.stage = Stage::TessellationEvaluation;
        header.fixed = FixedFunctions { feedback: true, ..self.fixed_functions() };
        let [u, v, patch] = [Input::DomainU, Input::DomainV, Input::Primitive].map(|input| b.input(input));
        // As bits, a small number would be a denormal, which a host may flush.
        let patch = b.float_convert(Op::UToF, FloatMode::NATIVE, Type::F32, patch);
        let record = b.vector(&[u, v, patch, patch]);
        b.export(OutputKind::Varying.at(0), Value::ZERO, Value::TRUE, record);
        if b.header.fixed.primitive == Primitive::Points {
            let size = b.constant(Type::F32, 1_f32.to_bits().into());
            b.export(OutputKind::PointSize.at(0), Value::ZERO, Value::TRUE, size);
        }
    }
}
