//! Which vertices of a draw make each primitive.

use super::{Register, Registers};
use crate::ShaderError;
use crate::instruction::{bit, field};

/// A list, strip or fan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    /// The number of vertices that a primitive has.
    pub(crate) corners: u32,
    /// The distance between the first vertices of two primitives.
    pub(crate) stride: u32,
    /// The number of vertices that the first primitive needs.
    span: u32,
    /// For even and odd primitives, each corner's distance from that first vertex: a hexadecimal digit, lowest first.
    pub(crate) orders: [u32; 2],
    /// Whether the last corner provokes, and not the first.
    pub(crate) last_provokes: bool,
}

impl Topology {
    /// In an order, the draw's first vertex.
    pub(crate) const HUB: u32 = 0xf;
    /// In an order, two vertices back; for the first primitive, vertex 1.
    pub(crate) const BEHIND: u32 = 0xb;
    /// In an order, six vertices on; for the last primitive, five.
    pub(crate) const AHEAD: u32 = 0xa;

    const IN_ORDER: u32 = 0x543210;

    pub(crate) const fn list(corners: u32) -> Self {
        Self { corners, stride: corners, span: corners, orders: [Self::IN_ORDER; 2], last_provokes: false }
    }

    /// That of `VGT_PRIMITIVE_TYPE`, or without one a list of triangles.
    pub(crate) fn of(registers: &Registers) -> Result<Self, ShaderError> {
        let last_provokes = bit(registers.get(Register::PA_SU_SC_MODE_CNTL), 19);
        let strip = |corners, stride, [even, odd]: [u32; 2], [last_even, last_odd]: [u32; 2]| {
            let orders = if last_provokes { [last_even, last_odd] } else { [even, odd] };
            Self { stride, orders, ..Self::list(corners) }
        };
        let topology = match field(registers.get(Register::VGT_PRIMITIVE_TYPE), 0, 6) {
            1 => Self::list(1),
            2 => Self::list(2),
            3 => Self { stride: 1, ..Self::list(2) },
            0 | 4 => Self::list(3),
            5 => strip(3, 1, [0xf21; 2], [0x21f; 2]),
            6 => strip(3, 1, [0x210, 0x120], [0x210, 0x201]),
            10 => Self::list(4),
            11 => Self { stride: 1, ..Self::list(4) },
            12 => Self::list(6),
            13 => strip(6, 2, [0x34a2b0, 0xb2a430], [0x34a2b0, 0xa430b2]),
            _ => {
                return Err(ShaderError::Register(
                    Register::VGT_PRIMITIVE_TYPE,
                    "must be a list, strip or fan of points, lines or triangles",
                ));
            }
        };
        if topology.stride < topology.span && bit(registers.get(Register::VGT_MULTI_PRIM_IB_RESET_EN), 0) {
            return Err(ShaderError::Register(
                Register::VGT_MULTI_PRIM_IB_RESET_EN,
                "is set, but a mesh shader cannot restart a strip; draw it as a list",
            ));
        }
        Ok(Self { last_provokes, ..topology })
    }

    /// The number of primitives that so many vertices make.
    pub fn primitives(self, vertices: u32) -> u32 {
        vertices.checked_sub(self.span).map_or(0, |rest| rest / self.stride + 1)
    }

    /// The same primitives without the vertices that only a geometry shader sees.
    pub(crate) fn without_adjacency(self) -> Self {
        let kept: &[u32] = match self.corners {
            4 => &[1, 2],
            6 => &[0, 2, 4],
            _ => return self,
        };
        let pick = |order| kept.iter().rev().fold(0, |picked, &corner| picked << 4 | field(order, 4 * corner, 4));
        Self { corners: kept.len() as u32, orders: self.orders.map(pick), ..self }
    }

    /// Whether an order has this digit.
    pub(crate) fn has(self, digit: u32) -> bool {
        self.orders.iter().any(|&order| (0..self.corners).any(|corner| field(order, 4 * corner, 4) == digit))
    }
}
