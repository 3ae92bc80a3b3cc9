//! The state in which a shader's wave starts, as its registers ask for it.

use shaderlift_ir::{Extent, Inst, Memory, Op, Type};
use shaderlift_target::host::GROUP_SIZE_IDS;

use super::Wave;
use crate::graph::Graph;
use crate::operand::Operand;
use crate::{Drawing, Shader, ShaderStage};

/// A merged stage has eight registers of its own before its user data.
const MERGED_USER_DATA: u16 = 8;

/// How many lanes of a vertex wave the shader is told are real.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// All of them, so that masks fold away. The result is right only if no lane depends on its wave.
    Whole,
    /// The first.
    One,
}

impl Wave<'_> {
    pub(super) fn start_shader(&mut self, shader: &Shader, fill: Fill, drawing: Drawing, graph: &Graph) {
        self.b.header_mut().add_memory(Memory::Guest);
        let is_merged = matches!(shader.stage, ShaderStage::Geometry | ShaderStage::Hull);
        let is_full = match (drawing, shader.group_size().into_iter().fold(1, u32::saturating_mul)) {
            (Drawing::Hull(_) | Drawing::Mesh(_), _) => true,
            _ if shader.stage != ShaderStage::Compute => is_merged && fill == Fill::Whole,
            (_, lanes) => lanes != 0 && lanes.is_multiple_of(self.size),
        };
        if !is_full {
            self.enable_launched_lanes();
        }
        // A merged stage starts with every lane on, and narrows EXEC itself.
        if is_full || is_merged {
            let all = self.b.constant(self.b.header.mask_type(), u64::MAX);
            self.write(Operand::EXEC, all);
        }
        if is_merged {
            for (register, word) in (0..2).map(Operand).zip(Shader::TABLE_ADDRESS_WORD..) {
                let value = self.draw_word(word);
                self.set_register(register, value);
            }
        }
        self.set_user_data(shader, Operand(if is_merged { MERGED_USER_DATA } else { 0 }));

        match (drawing, shader.stage) {
            (Drawing::Direct, ShaderStage::Compute) => {
                self.b.header_mut().group_size = match shader.group_size() {
                    [0, 0, 0] => GROUP_SIZE_IDS.map(Extent::Specialized),
                    size => size.map(Extent::Fixed),
                };
                self.set_system_registers();
            }
            (Drawing::Direct, ShaderStage::Pixel) => self.start_pixels(),
            (Drawing::Direct, _) => self.start_vertices(fill),
            (Drawing::Evaluation(patches), _) => self.start_evaluation(patches, fill),
            (Drawing::Hull(patches), _) => self.start_hull(patches),
            (Drawing::Mesh(mesh), _) => self.start_mesh(mesh, graph),
        }
    }

    /// Puts the draw's user data in the registers from `first` on.
    pub(super) fn set_user_data(&mut self, shader: &Shader, first: Operand) {
        for word in 0..shader.user_words() {
            let value = self.draw_word(word);
            self.set_register(first.plus(word), value);
        }
    }

    pub(super) fn enable_launched_lanes(&mut self) {
        let launched = self.emit(Inst::new(Op::Launched, Type::BOOL, [0; 3]));
        let exec = self.ballot(launched);
        self.write(Operand::EXEC, exec);
    }
}
