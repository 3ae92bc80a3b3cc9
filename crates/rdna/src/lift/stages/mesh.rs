//! An NGG shader that needs whole primitives, as a mesh shader. Each primitive of a group gets vertices of its own.
//!
//! A mesh shader must give its counts before any output, and all its lanes together. So the guest's request and its
//! exports go into variables, and are made at the exit.

use shaderlift_ir::{
    Access, Extent, FloatMode, Input, Inst, Memory, Op, OutputKind, Primitive, Stage, Type, Value, Variable,
};
use shaderlift_target::host::VERTICES_BINDING;

use super::assembly::{BatchWords, divide, read, table};
use super::vertex::{Extra, NGG_RING_OFFSET, NGG_VERTEX};
use super::{Channels, STAGE, Wave, packed, target, target_of};
use crate::graph::Graph;
use crate::instruction::{bit, field};
use crate::lift::bits::ones;
use crate::operand::Operand;
use crate::table::Space;
use crate::{Mesh, Patches, Register};

/// Each target has four words, and then whether the lane has exported it.
const TARGET_VARIABLES: u32 = 5;

impl Wave<'_> {
    pub fn start_mesh(&mut self, mesh: Mesh, graph: &Graph) {
        let header = self.b.header_mut();
        header.stage = Stage::Mesh;
        header.spare_shared = mesh.spare_shared;
        header.fixed.primitive = mesh.output;
        header.fixed.mesh_limits = mesh.amplification().map(|each| each * mesh.per_group);
        let waves = self.set_group_lanes(mesh.lanes());
        self.declare_deferred(graph);

        let (b, corners) = (&mut *self.b, mesh.topology.corners);
        let (batch, [column, row, lane]) =
            (BatchWords::read(b), [Input::GroupX, Input::GroupY, Input::LocalIndex].map(|input| b.input(input)));
        let row_start = b.imul_with(row, Mesh::ROW.into());
        let group = b.iadd(row_start, column);
        let [group, first_invocation] = divide(b, group, mesh.groups_per_primitive);
        let source = if mesh.patches.is_some() { batch.recorded(b, corners) } else { batch };
        let [first, count] = source.share_of(b, group, mesh.per_group);

        let [in_group, corner] = divide(b, lane, corners);
        let owner = b.iadd(first, in_group);
        let invocations = mesh.geometry.map_or(1, |[invocations, _]| invocations);
        let [in_group, invocation] = divide(b, lane, invocations);
        let (primitive, invocation) = (b.iadd(first, in_group), b.iadd(first_invocation, invocation));
        let id = match mesh.patches {
            Some(patches) => self.take_recorded_vertex(batch, patches, corners, [owner, corner], primitive),
            None => {
                let [instance, in_instance] = batch.locate(b, owner);
                let position = batch.position_of(b, mesh.topology, in_instance, corner);
                let (vertex, [_, id]) = (batch.index_at(b, position), batch.locate(b, primitive));
                self.set_vectors(NGG_VERTEX, [vertex, Value::ZERO, Value::ZERO, instance]);
                id
            }
        };
        let [first_pair, second_pair, third_pair] = self.corner_offsets(mesh, in_group);
        self.set_vectors(0, [first_pair, second_pair, id, invocation, third_pair]);

        let lanes = [corners, invocations].map(|each| self.imul_with(count, each.into()));
        let [vertices, primitives] = mesh.amplification().map(|each| self.imul_with(count, each.into()));
        let infos = [packed(self, [(vertices, 12), (primitives, 22)]), self.merged_wave_info(lanes, waves)];
        self.set_register(Operand(2), infos[0]);
        self.set_register(Operand(3), infos[1]);
    }

    /// Starts the evaluation of a primitive's corner, and gives the id of the patch that `primitive` is a piece of.
    fn take_recorded_vertex(
        &mut self,
        batch: BatchWords,
        patches: Patches,
        corners: u32,
        [owner, corner]: [Value; 2],
        primitive: Value,
    ) -> Value {
        let b = &mut *self.b;
        let records = table(b, VERTICES_BINDING, 0);
        let [own, leading] = [[owner, corner], [primitive, Value::ZERO]].map(|[primitive, corner]| {
            let start = b.imul_with(primitive, corners.into());
            let position = b.iadd(start, corner);
            let offset = b.imul_with(position, Patches::RECORD_BYTES.into());
            read(b, records, Type::words(4), offset)
        });
        let ([u, v, patch], leading_patch) = ([0, 1, 2].map(|word| b.component(own, word)), b.component(leading, 2));
        let [patch, leading_patch] = [patch, leading_patch].map(|bits| {
            let number = b.bitcast(Type::F32, bits);
            b.float_convert(Op::FToU, FloatMode::NATIVE, Type::I32, number)
        });
        // The pieces in one wave may come from different groups of the hull shader, so their offset goes with the lane.
        let (in_group, id, ring_offset) = batch.locate_patch(b, patches, patch);
        let (_, leading_id, _) = batch.locate_patch(b, patches, leading_patch);
        self.set_register(NGG_RING_OFFSET, ring_offset);
        self.set_vectors(NGG_VERTEX, [u, v, in_group, id]);
        leading_id
    }

    /// Where the corners of a group's primitive are, two to a word: their lanes, or their places in the data share.
    fn corner_offsets(&mut self, mesh: Mesh, primitive: Value) -> [Value; 3] {
        let corners = mesh.topology.corners;
        let unit = if mesh.geometry.is_some() { field(self.state(Register::VGT_ESGS_RING_ITEMSIZE), 0, 15) } else { 1 };
        let start = self.imul_with(primitive, (corners * unit).into());
        let mut offset = |corner: u32| {
            let offset = self.iadd_with(start, (corner * unit).into());
            if corner < corners { self.and_with(offset, 0xffff) } else { Value::ZERO }
        };
        let pairs = [0, 2, 4].map(|first| [offset(first), offset(first + 1)]);
        pairs.map(|[low, high]| packed(self, [(low, 0), (high, 16)]))
    }

    fn declare_deferred(&mut self, graph: &Graph) {
        let exports = graph.instructions.iter().filter(|inst| inst.space == Space::Export);
        self.deferred_targets = exports.fold(0, |targets, inst| targets | 1 << target_of(inst)) & !(1 << target::NULL);
        let variables = &mut self.registers.variables;
        let first = variables.declare(0, Value::ZERO).0;
        for _ in ones(self.deferred_targets) {
            variables.declare(4, Value::ZERO);
            variables.declare(1, Value::FALSE);
        }
        self.registers.exports = first..first + TARGET_VARIABLES * self.deferred_targets.count_ones();
    }

    fn deferred_variables(&self, target: u32) -> [Variable; TARGET_VARIABLES as usize] {
        let earlier = (self.deferred_targets & ((1 << target) - 1)).count_ones();
        std::array::from_fn(|slot| Variable(self.registers.exports.start + TARGET_VARIABLES * earlier + slot as u32))
    }

    pub(super) fn defer_export(&mut self, target: u32, channels: Channels) {
        let one = self.word(1_f32.to_bits());
        let defaults = [Value::ZERO, Value::ZERO, Value::ZERO, one];
        let words: Channels = std::array::from_fn(|channel| match channels[channel] {
            Value::NONE => defaults[channel],
            word => self.bitcast(Type::I32, word),
        });
        let active = self.exec_bit();
        for (variable, new) in self.deferred_variables(target).into_iter().zip(words.into_iter().chain([Value::TRUE])) {
            let merged = self.b.select(active, new, self.registers.variables.get(variable));
            self.registers.variables.set(variable, merged);
        }
    }

    pub(super) fn finish_mesh(&mut self, mesh: Mesh) {
        let (request, limits) = (self.registers.variables.get(STAGE), self.header.fixed.mesh_limits);
        let counts = [0, 1].map(|kind| {
            let count = self.field(Op::UField, request, 12 * kind as u32, 11);
            self.binary_with(Op::UMin, count, limits[kind].into())
        });
        self.emit(Inst::of(Op::MeshSize, Type::VOID, counts));

        // Positions come before the primitive, which may need its vertex's layer.
        let (lane, mut slice) = (self.input(Input::LocalIndex), None);
        for target in ones(self.deferred_targets) {
            let [x, y, z, w, exported] =
                self.deferred_variables(target).map(|variable| self.registers.variables.get(variable));
            let fits = self.ult_with(lane, limits[usize::from(target == target::PRIMITIVE)].into());
            let guard = self.and(exported, fits);
            match target {
                target::PRIMITIVE => self.export_primitive(mesh, x, slice, guard),
                _ => self.export_vertex(target, [x, y, z, w], lane, guard),
            }
            if target == target::FIRST_POSITION {
                self.set_fixed_point_size(mesh.output == Primitive::Points, lane, guard);
            } else if self.extra_of(target) == Some(Extra::Miscellany) {
                slice = (field(self.state(Register::PA_CL_VS_OUT_CNTL), 18, 2) != 0).then_some(z);
            }
        }
    }

    /// `slice` is the layer and viewport of this lane's vertex.
    fn export_primitive(&mut self, mesh: Mesh, word: Value, slice: Option<Value>, guard: Value) {
        let (lane, last_vertex) = (self.input(Input::LocalIndex), self.header.fixed.mesh_limits[0] - 1);
        let is_null = self.slt(word, Value::ZERO);
        let indices = [0, 10, 20].map(|low| {
            let index = self.field(Op::UField, word, low, 9);
            let index = self.binary_with(Op::UMin, index, last_vertex.into());
            self.select(is_null, Value::ZERO, index)
        });
        let indices = &indices[..mesh.output.vertices() as usize];
        let vector = self.vector(indices);
        self.b.export(OutputKind::Indices.at(0), lane, guard, vector);
        // Lavapipe cannot compile a store of any `bool` but a constant.
        for (truth, condition) in [(Value::FALSE, self.not(is_null)), (Value::TRUE, is_null)] {
            let guard = self.and(guard, condition);
            self.b.export(OutputKind::Culled.at(0), lane, guard, truth);
        }

        let Some(slice) = slice else { return };
        let last_provokes = bit(self.state(Register::PA_SU_SC_MODE_CNTL), 19);
        let (b, provoking) = (&mut *self.b, indices[if last_provokes { indices.len() - 1 } else { 0 }]);
        let slices = b.header_mut().add_memory(Memory::Shared { words: Extent::Fixed(last_vertex + 1) });
        let [own, wanted] = [lane, provoking].map(|vertex| {
            let offset = b.shl_by(vertex, 2);
            b.place(slices, offset, Value::TRUE)
        });
        b.store(Access::PLAIN, own, slice);
        b.effect(Op::Barrier);
        let slice = b.load(Type::I32, Access::PLAIN, wanted);
        self.export_slice(slice, lane, guard);
    }
}
