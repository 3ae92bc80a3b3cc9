//! Images, interpolation and exports.

use super::Printer;
use super::operands::registers;
use crate::images::Parts;
use crate::instruction::{bit, field};
use crate::operand::Operand;
use crate::table::{ImageTask, Kind};

const DIMENSIONS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];

impl Printer<'_> {
    pub(super) fn image(&mut self) {
        let (Some(fields), second) = (self.inst.image_fields(), self.inst.words[1]) else { return };
        let (is_ray, words, [tfe, lwe]) = (fields.task == ImageTask::Ray, fields.address_words(), fields.status);
        self.run(fields.data, fields.data_words() + u32::from(tfe));
        if self.words.len() == 2 {
            self.run(Operand::vector(second), if words > 12 { 16 } else { words });
        } else {
            let numbers =
                std::iter::once(second as u8).chain(self.words[2..].iter().flat_map(|word| word.to_le_bytes()));
            let names: Vec<_> =
                numbers.take(words as usize).map(|number| registers(Operand::vector(number.into()), 1)).collect();
            put!(self.next(), "[{}]", names.join(", "));
        }
        self.run(fields.image, if is_ray { 4 } else { 8 });
        if is_ray {
            return self.flag("a16", fields.short_address);
        }
        if fields.has_sampler() {
            self.run(fields.sampler, 4);
        }
        self.flag(&format!("dmask:{:#x}", fields.components), fields.components != 0);
        put!(self.text, " dim:SQ_RSRC_IMG_{}", DIMENSIONS[fields.dim as usize]);
        self.flag("unorm", fields.parts.has(Parts::UNNORMALIZED));
        self.cache_bits();
        let flags = [("r128", fields.short_descriptor), ("a16", fields.short_address), ("tfe", tfe), ("lwe", lwe)];
        for (name, is_set) in flags.into_iter().chain([("d16", fields.parts.has(Parts::SHORT_DATA))]) {
            self.flag(name, is_set);
        }
    }

    /// The second operand of `v_interp_mov`.
    fn parameter(&mut self, number: u32) {
        match ["p10", "p20", "p0"].get(number as usize) {
            Some(name) => self.next().push_str(name),
            None => put!(self.next(), "invalid_param_{number}"),
        }
    }

    fn attribute(&mut self, number: u32, channel: u32) {
        put!(self.next(), "attr{number}.{}", ['x', 'y', 'z', 'w'][channel as usize]);
    }

    pub(super) fn interpolation(&mut self) {
        let word = self.inst.words[0];
        self.text.push_str("_e32");
        self.run(Operand::vector(word >> 18), 1);
        if self.inst.row.source(1) == Kind::Nil {
            self.parameter(word & 0xff)
        } else {
            self.run(Operand::vector(word), 1)
        }
        self.attribute(field(word, 10, 6), field(word, 8, 2));
    }

    pub(super) fn long_interpolation(&mut self) {
        let (row, operands) = (self.inst.row, self.inst.words[1]);
        if row.name.ends_with("f32") {
            self.text.push_str("_e64");
        }
        self.run(self.inst.destination, 1);
        if row.source(1) == Kind::Nil {
            self.parameter(field(operands, 9, 9))
        } else {
            self.source(1)
        }
        self.attribute(field(operands, 0, 6), field(operands, 6, 2));
        if row.source(2) != Kind::Nil {
            self.source(2);
        }
        self.flag("high", bit(operands, 8));
        self.output_modifiers();
    }

    pub(super) fn export(&mut self) {
        let [first, second] = self.inst.words;
        match field(first, 4, 6) {
            target @ 0..8 => put!(self.text, " mrt{target}"),
            8 => self.text.push_str(" mrtz"),
            9 => self.text.push_str(" null"),
            target @ 12..17 => put!(self.text, " pos{}", target - 12),
            20 => self.text.push_str(" prim"),
            target @ 32.. => put!(self.text, " param{}", target - 32),
            target => put!(self.text, " invalid_target_{target}"),
        }
        let is_compressed = bit(first, 10);
        for channel in 0..4 {
            let source = Operand::vector(second >> (8 * (channel >> u32::from(is_compressed))));
            self.run_or_off(if bit(first, channel) { source } else { Operand::NULL }, 1);
        }
        self.flag("done", bit(first, 11));
        self.flag("compr", is_compressed);
        self.flag("vm", bit(first, 12));
    }
}
