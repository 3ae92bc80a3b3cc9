//! Intersects a ray with one node of a bounding volume hierarchy, in a function that all such instructions share.
//!
//! AMD does not publish the hardware's rounding, so this is the host's own arithmetic. A triangle's results are
//! fractions, and only their quotients and the denominator's sign are the hardware's.

use shaderlift_ir::{Access, Builder, FloatMode, FunctionId, Inst, Op, Relation, Type, Value};

use super::format::first_of;
use super::memory::GUEST;
use crate::descriptor::Field;
use crate::images::{field, widen_half};

const ADDRESS_HIGH: Field = Field::new(1, 0, 8);
/// How many units of 2⁻²⁴ the far side of a box is moved away by.
const GROWTH: Field = Field::new(1, 23, 8);
const SORTS: Field = Field::new(1, 31, 1);
const LAST_NODE_HIGH: Field = Field::new(3, 0, 10);
const GIVES_BARYCENTRICS: Field = Field::new(3, 24, 1);

/// The low bits of a node's pointer are its kind. Those below this one are the triangles of a fan.
const BOX16: u64 = 4;
const BOX32: u64 = 5;
/// The corners of each triangle among a node's five vertices, as hexadecimal digits from the lowest up.
const CORNERS: [u32; 4] = [0x210, 0x231, 0x432, 0x042];
/// The offset of the word that says how each triangle's corners were rotated.
const TRIANGLE_ID: u64 = 60;

/// The four words that an intersection gives.
pub const RESULT: Type = Type::words(4);
/// The words of the descriptor, the two of the node's pointer, the extent, and three vectors.
pub const ARGUMENTS: usize = 16;

type Vector = [Value; 3];

struct Ray {
    descriptor: [Value; 4],
    /// The address of the node.
    node: Value,
    extent: Value,
    origin: Vector,
    direction: Vector,
    inverse_direction: Vector,
}

pub fn build_function(b: &mut Builder, function: FunctionId) {
    b.begin_function(function, RESULT);
    let words = [(); ARGUMENTS].map(|()| b.argument(Type::I32));
    let [descriptor @ .., low, high] = *words.first_chunk::<6>().expect("the arguments start with these");
    let mut floats = words[6..].iter().map(|&word| b.bitcast(Type::F32, word));
    let mut next = || floats.next().unwrap_or(Value::NONE);
    let (extent, [origin, direction, inverse_direction]) = (next(), [[(); 3]; 3].map(|vector| vector.map(|()| next())));

    let (kind, pointer) = (b.and_with(low, 7), b.pack(low, high));
    let [base_high, last_high] = [ADDRESS_HIGH, LAST_NODE_HIGH].map(|part| field(b, part, &descriptor));
    let (base, last, number) =
        (b.pack(descriptor[0], base_high), b.pack(descriptor[2], last_high), b.lshr_by(pointer, 3));
    // Nodes take 64 bytes and the base counts 256. An address has 48 bits, extended with their sign.
    let (base, offset) = (b.shl_by(base, 8 + 16), b.shl_by(number, 6 + 16));
    let raised = b.iadd(base, offset);
    let node = b.ashr_by(raised, 16);
    b.promise_low_zeros(node, 6);
    let ray = Ray { descriptor, node, extent, origin, direction, inverse_direction };

    let (is_inside, is_known, is_triangle) =
        (b.ule(number, last), b.ult_with(kind, BOX32 + 1), b.ult_with(kind, BOX16));
    let is_valid = b.and(is_inside, is_known);
    let intersect = |b: &mut Builder| b.if_else(is_triangle, |b| ray.triangle(b, kind), |b| ray.boxes(b, kind));
    let words = b.if_else(is_valid, intersect, |b| [b.word(u32::MAX); 4]);
    let result = b.vector(&words);
    b.return_value(result);
    b.end();
}

fn holds(b: &mut Builder, relation: Relation, left: Value, right: Value) -> Value {
    b.float_test(relation, FloatMode::NATIVE, left, right)
}

impl Ray {
    /// The words of the node from a byte offset on. Their number is a multiple of four.
    fn read<const N: usize>(&self, b: &mut Builder, offset: u64) -> [Value; N] {
        let mut words = [Value::NONE; N];
        for (quad, offset) in words.chunks_mut(4).zip((offset..).step_by(16)) {
            let address = b.iadd_with(self.node, offset);
            let pointer = b.place(GUEST, address, Value::TRUE);
            let loaded = b.load(Type::words(4), Access::PLAIN, pointer);
            quad.iter_mut().zip(0..).for_each(|(word, position)| *word = b.component(loaded, position));
        }
        words
    }

    fn flag(&self, b: &mut Builder, flag: Field) -> Value {
        let bit = field(b, flag, &self.descriptor);
        b.ine(bit, Value::ZERO)
    }

    /// The children whose boxes the ray meets, and all ones for the others.
    fn boxes(&self, b: &mut Builder, kind: Value) -> [Value; 4] {
        let (is_short, start) = (b.ieq_with(kind, BOX16), self.read::<16>(b, 0));
        let widen = |b: &mut Builder| {
            std::array::from_fn(|bound| {
                let half = b.lshr_by(start[4 + bound / 2], bound as u32 % 2 * 16);
                widen_half(b, half)
            })
        };
        let read_on = |b: &mut Builder| {
            let rest = self.read::<12>(b, 64);
            std::array::from_fn(|bound| if bound < 12 { start[4 + bound] } else { rest[bound - 12] })
        };
        let bounds: [Value; 24] = b.if_else(is_short, widen, read_on).map(|bits| b.bitcast(Type::F32, bits));

        let growth = field(b, GROWTH, &self.descriptor);
        let growth = b.float_convert(Op::UToF, FloatMode::NATIVE, Type::F32, growth);
        let [unit, one] = [f32::EPSILON / 2.0, 1.0].map(|number| b.single(number));
        let (stretch, missed) = (b.native(Op::Fma, [growth, unit, one]), b.word(u32::MAX));
        let mut children = [0, 1, 2, 3].map(|child| {
            let (is_hit, distance) = self.enter_box(b, &bounds[6 * child..], stretch);
            (b.select(is_hit, start[child], missed), distance)
        });

        // This is the hardware's network, which decides the order of boxes at equal distances.
        let sorts = self.flag(b, SORTS);
        for (front, back) in [(0, 2), (1, 3), (0, 1), (2, 3), (1, 2)] {
            let ((first, near), (second, far)) = (children[front], children[back]);
            let (is_gap, is_hit, is_nearer) =
                (b.ieq(first, missed), b.ine(second, missed), holds(b, Relation::LESS, far, near));
            let overtakes = b.and(is_hit, is_nearer);
            let is_wrong = b.or(is_gap, overtakes);
            let swaps = b.and(sorts, is_wrong);
            children[front] = (b.select(swaps, second, first), b.select(swaps, far, near));
            children[back] = (b.select(swaps, first, second), b.select(swaps, near, far));
        }
        children.map(|(child, _)| child)
    }

    /// Whether the ray meets a box, given its least and greatest corners, and at what distance.
    fn enter_box(&self, b: &mut Builder, bounds: &[Value], stretch: Value) -> (Value, Value) {
        let zero = b.single(0.0);
        let (mut entry, mut exit) = (zero, self.extent);
        for (axis, (&origin, &inverse)) in self.origin.iter().zip(&self.inverse_direction).enumerate() {
            let [low, high] = [bounds[axis], bounds[3 + axis]].map(|plane| {
                let way = b.native(Op::FSub, [plane, origin]);
                b.native(Op::FMul, [way, inverse])
            });
            // A ray that runs along a plane gives a NaN, which these ignore.
            let is_backwards = holds(b, Relation::LESS, inverse, zero);
            let (near, far) = (b.select(is_backwards, high, low), b.select(is_backwards, low, high));
            (entry, exit) = (b.native(Op::FMax, [entry, near]), b.native(Op::FMin, [exit, far]));
        }
        let exit = b.native(Op::FMul, [exit, stretch]);
        let overlaps = holds(b, Relation::LESS | Relation::EQUAL, entry, exit);
        // Builders mark an unused box with a NaN.
        let is_unused = holds(b, Relation::UNORDERED, bounds[0], bounds[0]);
        (b.and_not(overlaps, is_unused), entry)
    }

    /// The triangle's corners as seen along the ray, which leaves the origin along z, and the direction's part of z.
    ///
    /// Each corner is moved without regard to its triangle, so no ray slips between two that share an edge (Woop,
    /// Benthin and Wald, *Watertight Ray/Triangle Intersection*, 2013).
    fn view_corners(&self, b: &mut Builder, corners: [Vector; 3]) -> ([Vector; 3], Value) {
        let [x, y, z] = self.direction.map(|part| b.unary(Op::FAbs, part));
        let longer = b.native(Op::FMax, [y, z]);
        let (is_x, is_y) = (holds(b, Relation::GREATER, x, longer), holds(b, Relation::GREATER, y, z));
        let turned = |b: &mut Builder, vector: Vector| {
            [0, 1, 2].map(|axis| {
                first_of(b, &[(is_x, vector[(axis + 1) % 3]), (is_y, vector[(axis + 2) % 3])], vector[axis])
            })
        };
        let [across, down, along] = turned(b, self.direction);
        let slopes = [across, down].map(|part| b.native_quotient(part, along));
        let viewed = corners.map(|corner| {
            let relative = [0, 1, 2].map(|axis| b.native(Op::FSub, [corner[axis], self.origin[axis]]));
            let [x, y, z] = turned(b, relative);
            let [x, y] = [(x, slopes[0]), (y, slopes[1])].map(|(part, slope)| {
                let drift = b.native(Op::FMul, [slope, z]);
                b.native(Op::FSub, [part, drift])
            });
            [x, y, z]
        });
        (viewed, along)
    }

    /// The numerator and denominator of the distance, then either the numerators of two barycentrics, or the triangle's
    /// id and whether it is hit.
    fn triangle(&self, b: &mut Builder, kind: Value) -> [Value; 4] {
        let words = self.read::<16>(b, 0);
        let kinds = [1, 2, 3].map(|other| b.ieq_with(kind, other));
        let corners = [0, 1, 2].map(|corner| {
            [0, 1, 2].map(|axis| {
                let word = |kind: usize| words[3 * (CORNERS[kind] >> (4 * corner) & 15) as usize + axis];
                let bits = first_of(b, &[1, 2, 3].map(|kind| (kinds[kind - 1], word(kind))), word(0));
                b.bitcast(Type::F32, bits)
            })
        });
        let (corners, along) = self.view_corners(b, corners);

        // Twice the area between the ray and the edge opposite each corner.
        let areas = [(2, 1), (0, 2), (1, 0)].map(|(from, to)| {
            let products =
                [(0, 1), (1, 0)].map(|(left, right)| b.native(Op::FMul, [corners[from][left], corners[to][right]]));
            b.native(Op::FSub, products)
        });
        let weights = areas.map(|area| b.native(Op::FMul, [area, along]));
        let [zero, one, infinity] = [0.0, 1.0, f32::INFINITY].map(|number| b.single(number));
        let denominator = weights.into_iter().reduce(|sum, weight| b.native(Op::FAdd, [sum, weight])).unwrap_or(zero);
        let numerator = (0..3).fold(zero, |sum, corner| b.native(Op::Fma, [areas[corner], corners[corner][2], sum]));
        let [front, back] = [Relation::GREATER, Relation::LESS].map(|side| {
            let faces = holds(b, side, denominator, zero);
            weights.into_iter().chain([numerator]).fold(faces, |all, part| {
                let agrees = holds(b, side | Relation::EQUAL, part, zero);
                b.and(all, agrees)
            })
        });
        let is_hit = b.or(front, back);

        let (id, shift) = (words[TRIANGLE_ID as usize / 4], b.shl_by(kind, 3));
        let (rotation, gives_barycentrics) = (b.lshr(id, shift), self.flag(b, GIVES_BARYCENTRICS));
        let weights = b.vector(&[weights[0], weights[1], weights[2], zero]);
        let [i, j] = [(0, id), (2, b.one_if(is_hit))].map(|(low, otherwise)| {
            let corner = b.field(Op::UField, rotation, low, 2);
            let weight = b.emit(Inst::of(Op::Extract, Type::F32, [weights, corner]));
            let bits = b.bitcast(Type::I32, weight);
            b.select(gives_barycentrics, bits, otherwise)
        });
        let [numerator, denominator] = [(numerator, infinity), (denominator, one)].map(|(hit, miss)| {
            let number = b.select(is_hit, hit, miss);
            b.bitcast(Type::I32, number)
        });
        [numerator, denominator, i, j]
    }
}
