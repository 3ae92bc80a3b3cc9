//! Vertex and tessellation evaluation shaders, and what the exports of a vertex write.

use shaderlift_ir::{Input, Op, OutputKind, Primitive, Stage, Type, Value};

use super::assembly::BatchWords;
use super::{Channels, Fill, Wave, target, vector_of};
use crate::instruction::{bit, field};
use crate::lift::bits::ones;
use crate::operand::Operand;
use crate::{Cause, Patches, Register, ShaderStage};

/// In the NGG stage, the registers of a vertex follow five that describe a primitive.
pub const NGG_VERTEX: u32 = 5;
/// The scalar in which the NGG stage gets its group's offset in the off-chip ring.
pub const NGG_RING_OFFSET: Operand = Operand(4);

/// What a position export after the first holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    /// The point size, the edge flag, the layer and viewport, and the kill flag.
    Miscellany,
    /// Four distances, from the one with this number.
    Distances(u32),
}

impl Wave<'_> {
    pub fn start_vertices(&mut self, fill: Fill) {
        self.b.header_mut().stage = Stage::Vertex;
        if bit(self.state(Register::VGT_PRIMITIVEID_EN), 0) && self.shader().stage == ShaderStage::Vertex {
            self.refuse(Cause::State("hosts give a vertex shader no primitive id"));
        }
        let [vertex, instance] = [Input::Vertex, Input::Instance].map(|input| self.input(input));
        self.start_one_vertex([vertex, Value::ZERO, Value::ZERO, instance], fill);
        let (draws_points, active) = (field(self.state(Register::VGT_PRIMITIVE_TYPE), 0, 6) == 1, self.exec_bit());
        self.set_fixed_point_size(draws_points, Value::ZERO, active);
    }

    pub fn start_evaluation(&mut self, patches: Patches, fill: Fill) {
        let header = self.b.header_mut();
        (header.stage, header.fixed) = (Stage::TessellationEvaluation, patches.fixed_functions());
        let [u, v, patch] = [Input::DomainU, Input::DomainV, Input::Primitive].map(|input| self.input(input));
        let (in_group, id, ring_offset) = BatchWords::read(self).locate_patch(self, patches, patch);
        self.start_one_vertex([u, v, in_group, id], fill);
        let register = match self.shader().stage {
            ShaderStage::Geometry => NGG_RING_OFFSET,
            _ => self.legacy_ring_offset(),
        };
        self.set_register(register, ring_offset);
        let active = self.exec_bit();
        self.set_fixed_point_size(self.header.fixed.primitive == Primitive::Points, Value::ZERO, active);
    }

    /// It follows the user data, and the word of stream-out state that an evaluation shader always has.
    fn legacy_ring_offset(&self) -> Operand {
        Operand(self.shader().user_words() as u16 + 1)
    }

    fn start_one_vertex(&mut self, inputs: [Value; 4], fill: Fill) {
        if self.shader().stage != ShaderStage::Geometry {
            return self.set_vectors(0, inputs);
        }
        self.set_vectors(NGG_VERTEX, inputs);
        // This lets a comparison of the lane's number with a whole wave's count fold away.
        let lane = self.input(Input::Lane);
        self.b.promise_bits(lane, self.size - 1);
        let count = if fill == Fill::Whole { self.size } else { 1 };
        for (register, bits) in [(2, count << 12 | count << 22), (3, count | count << 8 | 1 << 28)] {
            let value = self.word(bits);
            self.set_register(Operand(register), value);
        }
    }

    /// A host takes the size of a point from the shader alone, where the guest has a register for it too.
    pub(super) fn set_fixed_point_size(&mut self, draws_points: bool, index: Value, guard: Value) {
        if draws_points && !bit(self.state(Register::PA_CL_VS_OUT_CNTL), 16) {
            let registers = &self.shader().registers;
            let eighths =
                registers.has(Register::PA_SU_POINT_SIZE).then(|| registers.get(Register::PA_SU_POINT_SIZE) >> 16);
            let size = self.constant(Type::F32, (eighths.unwrap_or(8) as f32 / 8.0).to_bits().into());
            self.b.export(OutputKind::PointSize.at(0), index, guard, size);
        }
    }

    /// Exports are numbered with no gaps, whichever of them the state asks for.
    pub(super) fn extra_of(&self, target: u32) -> Option<Extra> {
        let control = self.state(Register::PA_CL_VS_OUT_CNTL);
        let offered = [(21, Extra::Miscellany), (22, Extra::Distances(0)), (23, Extra::Distances(4))];
        let mut enabled = offered.into_iter().filter(|&(position, _)| bit(control, position));
        enabled.nth(target.checked_sub(target::FIRST_POSITION + 1)? as usize).map(|(_, extra)| extra)
    }

    /// `index` is the vertex's number in a mesh shader.
    pub(super) fn export_vertex(&mut self, target: u32, channels: Channels, index: Value, guard: Value) {
        let output = match target {
            target::FIRST_POSITION => OutputKind::Position.at(0),
            target::FIRST_PARAMETER.. => OutputKind::Varying.at(target - target::FIRST_PARAMETER),
            target::PRIMITIVE => return,
            _ => {
                return match self.extra_of(target) {
                    Some(Extra::Miscellany) => self.export_miscellany(channels, index, guard),
                    Some(Extra::Distances(first)) => self.export_distances(first, channels, index, guard),
                    None => {}
                };
            }
        };
        let vector = vector_of(self, channels, Type::F32, 1_f32.to_bits());
        self.b.export(output, index, guard, vector);
    }

    fn export_miscellany(&mut self, [size, _, slice, _]: Channels, index: Value, guard: Value) {
        let control = self.state(Register::PA_CL_VS_OUT_CNTL);
        if bit(control, 20) {
            self.refuse(Cause::State("hosts have no flag that kills a vertex"));
        }
        if bit(control, 16) && size != Value::NONE {
            let size = self.bitcast(Type::F32, size);
            self.b.export(OutputKind::PointSize.at(0), index, guard, size);
        }
        if self.header.stage != Stage::Mesh && slice != Value::NONE {
            self.export_slice(slice, index, guard);
        }
    }

    /// The layer and the viewport share a word.
    pub(super) fn export_slice(&mut self, word: Value, index: Value, guard: Value) {
        let (control, word) = (self.state(Register::PA_CL_VS_OUT_CNTL), self.bitcast(Type::I32, word));
        for (kind, enable, low, width) in [(OutputKind::Layer, 18, 0, 11), (OutputKind::Viewport, 19, 16, 4)] {
            if bit(control, enable) {
                let value = self.field(Op::UField, word, low, width);
                self.b.export(kind.at(0), index, guard, value);
            }
        }
    }

    /// A plane that clips also culls, and the host numbers each kind with no gaps.
    fn export_distances(&mut self, first: u32, channels: Channels, index: Value, guard: Value) {
        let control = self.state(Register::PA_CL_VS_OUT_CNTL);
        let clipping = field(control, 0, 8);
        for (kind, planes) in
            [(OutputKind::ClipDistance, clipping), (OutputKind::CullDistance, field(control, 8, 8) & !clipping)]
        {
            for (number, plane) in (0..).zip(ones(planes.into())).filter(|&(_, plane)| plane & !3 == first) {
                let word = channels[plane as usize % 4];
                let distance = self.bitcast(Type::F32, if word == Value::NONE { Value::ZERO } else { word });
                self.b.export(kind.at(number), index, guard, distance);
            }
        }
    }
}
