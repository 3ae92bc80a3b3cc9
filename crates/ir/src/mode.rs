//! The modifiers and small enumerations that instructions carry.

use crate::Type;

/// Declares an enumeration whose variants have names in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every variant, in the order of their discriminants.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in the text form.
            pub const fn name(self) -> &'static str {
                [$($text),*][self as usize]
            }
        }
    };
}

pub(crate) use named;

named! {
    /// The direction in which an inexact result is rounded.
    Rounding {
        /// To the nearest, and ties to even.
        Nearest "rne",
        /// Towards +∞.
        Up "rup",
        /// Towards −∞.
        Down "rdown",
        /// Towards zero.
        Zero "rtz",
    }
}

/// How one float operation rounds and what it does with denormals. The default is IEEE 754's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode(pub(crate) u8);

impl FloatMode {
    /// Round to nearest even, and keep denormals.
    pub const IEEE: Self = Self(0);
    /// Denormal operands count as zeros of the same sign.
    pub const FLUSH_INPUTS: Self = Self(4);
    /// A result that is below the smallest normal, once rounded with an unbounded exponent, becomes a signed zero.
    pub const FLUSH_OUTPUTS: Self = Self(8);
    /// Both kinds of flushing.
    pub const FLUSH: Self = Self(12);
    /// The host's own instruction, with whatever the host leaves open. Back ends take no other float operation.
    /// The other bits then say what the host is expected to do.
    pub const NATIVE: Self = Self(16);
    /// The host may also fuse or reorder the operation.
    pub const RELAXED: Self = Self(32);

    /// The rounding direction.
    #[inline]
    pub const fn rounding(self) -> Rounding {
        Rounding::ALL[(self.0 & 3) as usize]
    }

    /// The same mode with another rounding direction.
    #[inline]
    pub const fn rounded(self, rounding: Rounding) -> Self {
        Self(self.0 & !3 | rounding as u8)
    }
}

/// How a load or store reaches memory. The default moves a whole value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access(pub(crate) u8);

impl Access {
    /// The whole value, with no promise about other groups' writes.
    pub const PLAIN: Self = Self(0);
    /// Only the low byte of an `i32`; a load extends it with zeros.
    pub const BYTE: Self = Self(1);
    /// Only the low two bytes of an `i32`; a load extends them with zeros.
    pub const SHORT: Self = Self(2);
    /// Bypasses the caches that other groups cannot see, and is never merged with another access.
    pub const COHERENT: Self = Self(4);
    /// Nothing writes this memory, so equal loads are one value.
    pub const INVARIANT: Self = Self(8);

    /// The number of bytes that an access of a value of type `ty` moves.
    #[inline]
    pub const fn bytes(self, ty: Type) -> u32 {
        match self.0 & 3 {
            0 => ty.bytes(),
            narrow => narrow as u32,
        }
    }
}

named! {
    /// What an atomic operation stores, given the `old` contents and its `value`.
    AtomicKind {
        /// `old + value`
        Add "add",
        /// `old - value`
        Sub "sub",
        /// `old & value`
        And "and",
        /// `old | value`
        Or "or",
        /// `old ^ value`
        Xor "xor",
        /// `value`
        Swap "swap",
        /// `value` if `old` has the bits of the comparand, else `old`.
        CompareSwap "compare_swap",
        /// The unsigned minimum.
        UMin "umin",
        /// The unsigned maximum.
        UMax "umax",
        /// The signed minimum.
        SMin "smin",
        /// The signed maximum.
        SMax "smax",
        /// Zero if `old >= value`, else `old + 1`.
        Increment "increment",
        /// `value` if `old` is zero or above `value`, else `old - 1`.
        Decrement "decrement",
        /// As `fadd`, rounded to nearest.
        FAdd "fadd",
        /// As `fmin`.
        FMin "fmin",
        /// As `fmax`.
        FMax "fmax",
    }
}

/// The mode of an atomic operation. Atomics are relaxed; `fence` and `barrier` give order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AtomicMode(pub(crate) u8);

impl AtomicMode {
    /// Combines a kind with the denormal handling of `float`, which matters to the float kinds alone.
    /// [`FloatMode::RELAXED`] leaves denormals and NaNs to the host.
    pub const fn new(kind: AtomicKind, float: FloatMode) -> Self {
        Self(kind as u8 | (float.0 & FloatMode::FLUSH.0) << 4 | float.0 & FloatMode::RELAXED.0)
    }

    /// What is stored.
    pub const fn kind(self) -> AtomicKind {
        AtomicKind::ALL[(self.0 & 31) as usize]
    }

    /// The mode in which the float kinds compute.
    pub const fn float_mode(self) -> FloatMode {
        FloatMode(self.0 >> 4 & FloatMode::FLUSH.0 | self.0 & FloatMode::RELAXED.0)
    }
}

impl From<AtomicKind> for AtomicMode {
    fn from(kind: AtomicKind) -> Self {
        Self(kind as u8)
    }
}

impl From<AtomicMode> for u8 {
    fn from(mode: AtomicMode) -> u8 {
        mode.0
    }
}

/// The set of outcomes for which a float comparison is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation(pub u8);

#[allow(missing_docs)]
impl Relation {
    pub const LESS: Self = Self(1);
    pub const EQUAL: Self = Self(2);
    pub const GREATER: Self = Self(4);
    /// At least one operand is a NaN.
    pub const UNORDERED: Self = Self(8);
    pub const ALWAYS: Self = Self(15);
}

macro_rules! flag_sets {
    ($($name:ident)*) => {$(
        impl $name {
            /// Whether every flag of `flags` is set.
            #[inline]
            pub const fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }

            /// The same set without `flags`.
            #[inline]
            pub const fn without(self, flags: Self) -> Self {
                Self(self.0 & !flags.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl From<$name> for u8 {
            #[inline]
            fn from(flags: $name) -> u8 {
                flags.0
            }
        }
    )*};
}

flag_sets!(FloatMode Access Relation);

named! {
    /// Something that the dispatch or draw gives each lane. It is an `i32` unless it says otherwise.
    Input {
        /// The lane's position in its group.
        LocalX "local_x",
        /// The lane's position in its group.
        LocalY "local_y",
        /// The lane's position in its group.
        LocalZ "local_z",
        /// The group's position in the dispatch.
        GroupX "group_x",
        /// The group's position in the dispatch.
        GroupY "group_y",
        /// The group's position in the dispatch.
        GroupZ "group_z",
        /// The number of groups in the dispatch.
        GroupsX "groups_x",
        /// The number of groups in the dispatch.
        GroupsY "groups_y",
        /// The number of groups in the dispatch.
        GroupsZ "groups_z",
        /// The lane's number in its group, with x running fastest.
        LocalIndex "local_index",
        /// The wave's number in its group.
        Wave "wave",
        /// The lane's number in its wave.
        Lane "lane",
        /// One in a pixel that runs only so that its quad has derivatives, else zero.
        Helper "helper",
        /// The vertex's index, with the draw's offset.
        Vertex "vertex",
        /// The instance's number, from the draw's first.
        Instance "instance",
        /// The number of the patch or primitive in its instance.
        Primitive "primitive",
        /// The `f32` position in the patch.
        DomainU "domain_u",
        /// The `f32` position in the patch.
        DomainV "domain_v",
        /// The `f32` position of the pixel's centre, or of its sample, from the upper left of the target.
        PixelX "pixel_x",
        /// The `f32` position of the pixel's centre, or of its sample, from the upper left of the target.
        PixelY "pixel_y",
        /// The pixel's `f32` depth.
        PixelDepth "pixel_depth",
        /// The pixel's `f32` 1 / w.
        PixelInverseW "pixel_inverse_w",
        /// The `f32` position in a point, from 0 to 1.
        PointX "point_x",
        /// The `f32` position in a point, from 0 at the top to 1.
        PointY "point_y",
        /// The `bool` that says whether the primitive faces the front.
        FrontFacing "front_facing",
        /// The sample's number. The shader then runs for each sample.
        Sample "sample",
        /// One bit for each sample that is covered.
        Coverage "coverage",
        /// The layer that is drawn in.
        Layer "layer",
    }
}

impl Input {
    /// The type of its value.
    pub const fn ty(self) -> Type {
        use Input::*;
        match self {
            DomainU | DomainV | PixelX | PixelY | PixelDepth | PixelInverseW | PointX | PointY => Type::F32,
            FrontFacing => Type::BOOL,
            _ => Type::I32,
        }
    }

    /// Whether a stage has it.
    pub const fn is_in(self, stage: Stage) -> bool {
        use Input::*;
        match self {
            Wave | Lane | Helper => true,
            LocalX | LocalY | LocalZ | GroupX | GroupY | GroupZ | GroupsX | GroupsY | GroupsZ | LocalIndex => {
                stage.real_lanes().is_none()
            }
            Vertex | Instance => matches!(stage, Stage::Vertex),
            Primitive => matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Pixel),
            DomainU | DomainV => matches!(stage, Stage::TessellationEvaluation),
            _ => matches!(stage, Stage::Pixel),
        }
    }
}

named! {
    /// The stage of the host's pipeline that runs a module.
    Stage {
        /// Groups of lanes.
        Compute "compute",
        /// One lane for each vertex.
        Vertex "vertex",
        /// One lane for each control point of a patch.
        TessellationControl "tessellation_control",
        /// One lane for each vertex that tessellation makes.
        TessellationEvaluation "tessellation_evaluation",
        /// Groups of lanes that make vertices and primitives.
        Mesh "mesh",
        /// One lane for each pixel or sample, in quads.
        Pixel "pixel",
    }
}

impl Stage {
    /// The number of lanes that are certain to run together on any host, in a stage that has no groups.
    pub const fn real_lanes(self) -> Option<u32> {
        match self {
            Self::Compute | Self::Mesh => None,
            Self::Pixel => Some(4),
            _ => Some(1),
        }
    }
}
