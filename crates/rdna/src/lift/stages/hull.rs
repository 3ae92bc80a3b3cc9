//! The merged vertex and tessellation control shader, which runs as a compute shader and fills the guest's rings.

use shaderlift_ir::{Input, Value};

use super::assembly::{BatchWords, divide};
use super::{Wave, packed};
use crate::Patches;
use crate::operand::Operand;

impl Wave<'_> {
    pub fn start_hull(&mut self, patches: Patches) {
        let Patches { per_group, input_points, output_points, .. } = patches;
        let waves = self.set_group_lanes(per_group * input_points.max(output_points));
        let b = &mut *self.b;
        let (batch, group, lane) = (BatchWords::read(b), b.input(Input::GroupX), b.input(Input::LocalIndex));
        let [first, count] = batch.share_of(b, group, per_group);

        let [in_group, point] = divide(b, lane, output_points);
        let patch = b.iadd(first, in_group);
        let [_, patch_id] = batch.locate(b, patch);
        let control_point = packed(b, [(in_group, 0), (point, 8)]);

        let [in_group, point] = divide(b, lane, input_points);
        let patch = b.iadd(first, in_group);
        let [instance, in_instance] = batch.locate(b, patch);
        let start = b.imul_with(in_instance, input_points.into());
        let position = b.iadd(start, point);
        let vertex = batch.index_at(b, position);

        let lanes = [input_points, output_points].map(|points| b.imul_with(count, points.into()));
        let [outputs, factors] =
            [Patches::GROUP_OUTPUT_BYTES, patches.group_factor_bytes()].map(|bytes| b.imul_with(group, bytes.into()));
        let info = self.merged_wave_info(lanes, waves);
        for (register, value) in [(2, outputs), (3, info), (4, factors)] {
            self.set_register(Operand(register), value);
        }
        self.set_vectors(0, [patch_id, control_point, vertex, lane, Value::ZERO, instance]);
    }
}
