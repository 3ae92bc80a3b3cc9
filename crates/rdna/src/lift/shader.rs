//! The state in which a shader's wave starts, as its registers ask for it.

use shaderlift_ir::{Extent, Inst, Memory, Op, Type};

use super::Wave;
use crate::operand::Operand;
use crate::{Cause, Shader, ShaderStage};

/// How many lanes of a vertex wave the shader is told are real.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// All of them, so that masks fold away. The result is right only if no lane depends on its wave.
    Whole,
    /// The first.
    One,
}

impl Wave<'_> {
    pub(super) fn start_shader(&mut self, shader: &Shader, _fill: Fill) {
        self.b.header_mut().add_memory(Memory::Guest);
        match shader.stage {
            ShaderStage::Compute => {
                self.b.header_mut().group_size = shader.group_size().map(Extent::Fixed);
                self.enable_launched_lanes();
                self.set_user_data(shader, Operand(0));
                self.set_system_registers();
            }
            _ => _ = self.refuse(Cause::NeedsResources),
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
