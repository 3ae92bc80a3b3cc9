//! The fields of an image instruction, and the registers that follow from them.

use crate::descriptor::ImageType;
use crate::images::{Action, Form, Parts};
use crate::instruction::{Instruction, bit, field};
use crate::operand::Operand;
use crate::table::{ImageTask, Meaning};

/// The most words in an address.
pub const MAX_ADDRESS_WORDS: usize = 13;

/// An image instruction, taken apart.
#[derive(Clone, Copy)]
pub struct ImageFields {
    pub task: ImageTask,
    pub parts: Parts,
    pub dim: ImageType,
    /// The `dmask` field.
    pub components: u32,
    pub data: Operand,
    pub image: Operand,
    pub sampler: Operand,
    /// Coordinates, levels and biases have 16 bits.
    pub short_address: bool,
    /// The descriptor has four words, and the rest are taken as zeros.
    pub short_descriptor: bool,
    /// The `tfe` and `lwe` bits, either of which asks for a word of status after the data.
    pub status: [bool; 2],
}

impl Instruction {
    /// The fields of an image instruction.
    #[inline]
    pub fn image_fields(&self) -> Option<ImageFields> {
        let (Meaning::Image(task, parts), [first, second]) = (self.row.meaning, self.words) else { return None };
        let descriptor = |low| Operand(4 * field(second, low, 5) as u16);
        Some(ImageFields {
            task,
            parts: parts.with(Parts::SHORT_DATA, bit(second, 31)).with(Parts::UNNORMALIZED, bit(first, 12)),
            dim: ImageType::ALL[field(first, 3, 3) as usize],
            components: field(first, 8, 4),
            data: Operand::vector(second >> 8),
            image: descriptor(16),
            sampler: descriptor(21),
            short_address: bit(second, 30),
            short_descriptor: bit(first, 15),
            status: [bit(first, 16), bit(first, 17)],
        })
    }
}

impl ImageFields {
    /// The form of its access. An empty mask stands for the first component.
    pub fn form(&self, action: Action) -> Form {
        Form { action, dim: self.dim, components: self.components.max(1), parts: self.parts }
    }

    pub fn has_sampler(&self) -> bool {
        matches!(self.task, ImageTask::Access(action) if action.has_sampler())
    }

    /// The number of data registers, without the status.
    pub fn data_words(&self) -> u32 {
        match self.task {
            ImageTask::Ray => 4,
            ImageTask::Access(action) => self.form(action).data_words(),
            _ => self.form(Action::Load).data_words(),
        }
    }

    /// The number of registers that it writes, if an atomic operation `returns`.
    pub fn written_words(&self, returns: bool) -> u32 {
        match self.task {
            ImageTask::Access(Action::Store) => 0,
            ImageTask::Atomic(_) | ImageTask::FloatAtomic(_) if !returns => 0,
            ImageTask::Ray => self.data_words(),
            _ => self.data_words() + u32::from(self.status != [false; 2]),
        }
    }

    /// The number of coordinates, with the layer and the sample.
    pub fn coordinates(&self) -> u32 {
        self.dim.axes() as u32 + u32::from(self.dim.is_layered()) + u32::from(self.dim.is_multisampled())
    }

    /// The number of registers in its address.
    pub fn address_words(&self) -> u32 {
        let count = |parts: &[Parts]| parts.iter().filter(|&&part| self.parts.has(part)).count() as u32;
        let packed = |numbers: u32, is_short| if is_short { numbers.div_ceil(2) } else { numbers };
        match self.task {
            ImageTask::Ray => count(&[Parts::WIDE]) + if self.short_address { 8 } else { 11 },
            ImageTask::Size => 1,
            _ => {
                let derivative = packed(self.dim.axes() as u32, self.parts.has(Parts::SHORT_DERIVATIVES));
                let place = packed(self.coordinates() + count(&[Parts::LEVEL, Parts::MIN_LEVEL]), self.short_address);
                count(&[Parts::OFFSET, Parts::BIAS, Parts::REFERENCE])
                    + count(&[Parts::DERIVATIVES]) * 2 * derivative
                    + place
            }
        }
    }
}
