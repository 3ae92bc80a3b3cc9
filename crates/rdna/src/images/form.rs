//! What an image access is, apart from its descriptors: one number, and a list of arguments.

use shaderlift_ir::{Builder, Value};

use crate::descriptor::ImageType;
use crate::instruction::field;

/// What an image instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Sample,
    Gather,
    /// Gives the level of detail.
    Detail,
    Load,
    Store,
    Atomic,
}

impl Action {
    const ALL: [Self; 6] = [Self::Sample, Self::Gather, Self::Detail, Self::Load, Self::Store, Self::Atomic];

    pub const fn has_sampler(self) -> bool {
        matches!(self, Self::Sample | Self::Gather | Self::Detail)
    }
}

/// What sets an access apart from others with its action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts(pub u32);

impl Parts {
    // The address has these.
    pub const OFFSET: Self = Self(1);
    pub const BIAS: Self = Self(1 << 1);
    pub const REFERENCE: Self = Self(1 << 2);
    pub const DERIVATIVES: Self = Self(1 << 3);
    pub const LEVEL: Self = Self(1 << 4);
    pub const MIN_LEVEL: Self = Self(1 << 5);
    /// A texel's bits are moved as they are.
    pub const RAW: Self = Self(1 << 6);
    /// The bits of a narrow texel are extended with their sign.
    pub const SIGNED: Self = Self(1 << 7);

    // Only opcodes have these; lifting turns them into the others.
    pub const FIRST_LEVEL: Self = Self(1 << 8);
    pub const SHORT_DERIVATIVES: Self = Self(1 << 9);
    /// It gathers four texels of a row, or loads four samples of a texel.
    pub const RUN: Self = Self(1 << 10);
    /// A node's pointer has 64 bits.
    pub const WIDE: Self = Self(1 << 11);

    // Only accesses have these.
    /// Components have 16 bits, and come two to a word.
    pub const SHORT_DATA: Self = Self(1 << 12);
    /// Coordinates count texels, whatever the sampler says.
    pub const UNNORMALIZED: Self = Self(1 << 13);
    pub const COHERENT: Self = Self(1 << 14);
    /// The shader writes some image, which may be this one.
    pub const BESIDE_WRITES: Self = Self(1 << 15);
    /// The address has the direction that its place on a cube was probably computed from.
    pub const DIRECTION: Self = Self(1 << 16);

    /// Whether it has any of `parts`.
    #[inline]
    pub const fn has(self, parts: Self) -> bool {
        self.0 & parts.0 != 0
    }

    /// The same set with or without `parts`.
    #[inline]
    pub const fn with(self, parts: Self, is_present: bool) -> Self {
        Self(if is_present { self.0 | parts.0 } else { self.0 & !parts.0 })
    }
}

impl std::ops::BitOr for Parts {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The kind of an access.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub action: Action,
    /// What the address is made of. The descriptor need not agree.
    pub dim: ImageType,
    /// The components that are moved, or the one that is gathered.
    pub components: u32,
    pub parts: Parts,
}

impl Form {
    /// The bit that sets these forms apart from those of buffers.
    pub const MARK: u32 = 1 << 31;

    pub const fn number(self) -> u32 {
        Self::MARK | self.parts.0 << 10 | self.components << 6 | (self.dim as u32) << 3 | self.action as u32
    }

    pub const fn from_number(number: u32) -> Self {
        Self {
            action: Action::ALL[field(number, 0, 3) as usize],
            dim: ImageType::ALL[field(number, 3, 3) as usize],
            components: field(number, 6, 4),
            parts: Parts(field(number, 10, 21)),
        }
    }

    #[inline]
    pub const fn has(self, parts: Parts) -> bool {
        self.parts.has(parts)
    }

    /// Whether it takes derivatives of its position.
    pub fn derives(self) -> bool {
        self.action.has_sampler() && !self.has(Parts::LEVEL | Parts::FIRST_LEVEL | Parts::DERIVATIVES)
    }

    /// The components that lie in the data registers, in order.
    pub fn moved(self) -> impl Iterator<Item = usize> {
        let mask = if self.action == Action::Gather { 15 } else { self.components };
        (0..4).filter(move |component| mask >> component & 1 != 0)
    }

    /// The number of data registers.
    pub fn data_words(self) -> u32 {
        (self.moved().count() as u32).div_ceil(if self.has(Parts::SHORT_DATA) { 2 } else { 1 })
    }
}

/// The arguments of an access, as `i32`s or `f32`s. What the form does not have is zero.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The column, the row, and the slice, layer or face. An image with one axis is one row.
    pub position: [Value; 3],
    /// The level, or the bias.
    pub level: Value,
    /// The reference of a comparison, or the number of a sample.
    pub extra: Value,
    pub offset: Value,
    pub min_level: Value,
    /// The derivatives along a row and along a column. With [`Parts::DIRECTION`], a [`Direction`] instead.
    pub derivatives: [[Value; 3]; 2],
}

/// What a place on a cube was probably computed from.
#[derive(Clone, Copy, Debug)]
pub struct Direction {
    pub axes: [Value; 3],
    /// The number of the cube, a whole `f32`.
    pub layer: Value,
    /// One where the guess is right. That is seldom clear before control flow has been recovered.
    pub is_right: Value,
}

impl Address {
    pub const ZERO: Self = Self::from_list(&[Value::ZERO; 13]);

    /// Reads a list that may end early, with [`Value::NONE`].
    pub fn from_arguments(arguments: &[Value]) -> Self {
        Self::from_list(&std::array::from_fn(|slot| {
            if arguments[slot] == Value::NONE { Value::ZERO } else { arguments[slot] }
        }))
    }

    const fn from_list(&[x, y, z, level, extra, offset, min_level, a, b, c, d, e, f]: &[Value; 13]) -> Self {
        Self { position: [x, y, z], level, extra, offset, min_level, derivatives: [[a, b, c], [d, e, f]] }
    }

    /// Points through descriptors, with as few arguments as will do.
    pub fn point(self, b: &mut Builder, form: Form, mode: u8, descriptors: &[Value], guard: Value) -> Value {
        let Self { position: [x, y, z], level, extra, offset, min_level, derivatives: [dx, dy] } = self;
        let list = [x, y, z, level, extra, offset, min_level, dx[0], dx[1], dx[2], dy[0], dy[1], dy[2]];
        let length = list.iter().rposition(|&value| b.bits(value) != Some(0)).map_or(0, |last| last + 1);
        b.through(form.number(), mode, descriptors, guard, &list[..length])
    }

    pub fn direction(&self) -> Direction {
        let [axes, [layer, is_right, _]] = self.derivatives;
        Direction { axes, layer, is_right }
    }

    pub fn set_direction(&mut self, Direction { axes, layer, is_right }: Direction) {
        self.derivatives = [axes, [layer, is_right, Value::ZERO]];
    }
}
