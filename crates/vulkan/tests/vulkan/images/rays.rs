//! Ray intersection, against textbook formulas in `f64`.

use fastrand::Rng;
use shaderlift::{Entry, Phase};
use shaderlift_target::{Dispatch, GuestBuffer, host};

use super::*;

const NODES: u64 = 0x30_0000;
const LANES: usize = 256;
const MISSED: u32 = u32::MAX;
/// Rays that pass closer than this to an edge may go either way.
const MARGIN: f64 = 1e-4;

type Vector = [f64; 3];

#[derive(Clone, Copy)]
struct Ray {
    origin: Vector,
    direction: Vector,
    extent: f64,
}

fn minus(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// A point whose coordinates even an `f16` holds exactly.
fn point(rng: &mut Rng, reach: i32) -> Vector {
    [(); 3].map(|()| f64::from(rng.i32(-64 * reach..=64 * reach)) / 64.0)
}

fn single(number: f64) -> u32 {
    (number as f32).to_bits()
}

/// The bits of a number that is zero, infinite or a normal `f16`.
fn half(number: f64) -> u32 {
    let bits = single(number);
    bits >> 16 & 0x8000 | ((bits & 0x7fff_ffff) >> 13).saturating_sub(112 << 10).min(0x7c00)
}

fn pairs(halves: &[u32]) -> Vec<u32> {
    halves.chunks(2).map(|pair| pair[0] | pair[1] << 16).collect()
}

impl Ray {
    /// Its direction's parts are zero or powers of two, so that their inverses are exact.
    fn random(rng: &mut Rng) -> Self {
        let origin = point(rng, 2).map(|part| part + 1.0 / 256.0);
        let direction = origin.map(|part| -part.signum() * [0.0, 0.125, 0.5, 1.0, 1.0, 2.0][rng.usize(..6)]);
        Self { origin, direction, extent: f64::from(rng.u8(1..40)) / 4.0 + 0.01 }
    }

    fn address(&self, node: &[u32], is_short: bool) -> Vec<u32> {
        let directions = [self.direction, self.direction.map(f64::recip)].concat().into_iter();
        let directions =
            if is_short { pairs(&directions.map(half).collect::<Vec<_>>()) } else { directions.map(single).collect() };
        [node, &[single(self.extent)], &self.origin.map(single), &directions].concat()
    }

    /// The distances at which it enters and leaves a box.
    fn span(&self, [least, most]: [Vector; 2]) -> (f64, f64) {
        (0..3).fold((0.0, self.extent), |(entry, exit), axis| {
            let [a, b] = [least, most].map(|corner| (corner[axis] - self.origin[axis]) / self.direction[axis]);
            (a.min(b).max(entry), a.max(b).min(exit))
        })
    }

    /// Möller and Trumbore's determinant, distance and weights of the three corners.
    fn meet(&self, [a, b, c]: [Vector; 3]) -> (f64, f64, [f64; 3]) {
        let (first, second, way) = (minus(b, a), minus(c, a), minus(self.origin, a));
        let (p, q) = (cross(self.direction, second), cross(way, first));
        let determinant = dot(first, p);
        let [distance, u, v] = [dot(second, q), dot(way, p), dot(self.direction, q)].map(|part| part / determinant);
        (determinant, distance, [1.0 - u - v, u, v])
    }
}

/// One node of 128 bytes for each lane.
fn setup(nodes: &[Vec<u32>], growth: u32, sorts: bool, gives_barycentrics: bool) -> Setup {
    let flags = [growth << 23 | u32::from(sorts) << 31, 8 << 28 | u32::from(gives_barycentrics) << 24];
    let image = [(NODES >> 8) as u32, flags[0], 2 * nodes.len() as u32 - 1, flags[1], 0, 0, 0, 0];
    let mut setup = Setup { image, ..Setup::default() };
    for (node, address) in nodes.iter().zip((NODES..).step_by(128)) {
        setup.memory.write(address, &bytes(&[&node[..], &vec![0; 32 - node.len()]].concat()));
    }
    setup
}

/// The memory that the interpreter leaves, running the shader as it is lifted.
fn interpreted(capture: &Capture) -> Regions {
    let (CapturedShader { shader, user_data }, mut memory) = (&capture.shaders[0], capture.memory.clone());
    let pages =
        memory.pages().into_iter().map(|run| GuestBuffer { binding: None, address: run.address, bytes: run.bytes });
    let constants = GuestBuffer { binding: Some(host::CONSTANTS_BINDING), address: 0, bytes: bytes(user_data) };
    let mut dispatch = Dispatch { groups: [1; 3], buffers: pages.chain([constants]).collect(), ..Dispatch::default() };
    let (translator, options) = (&mut Translator::default(), &Options::default());
    let faults =
        shaderlift_testkit::interpret(translator, Entry::Shader(shader), options, Phase::Lifted, &mut dispatch);
    assert!(faults.unwrap().is_empty());
    memory.update(dispatch.buffers.iter().map(|buffer| (buffer.address, &buffer.bytes[..])));
    memory
}

/// Each lane's result on the interpreter and on the device, from both instructions.
fn intersect(setup: &Setup, rays: &[Ray], kind: impl Fn(usize) -> u32) -> Vec<Vec<[u32; 4]>> {
    let case = |code: &str, words: usize, is_short| {
        let address =
            |(lane, ray): (usize, &Ray)| ray.address(&[(lane as u32) << 4 | kind(lane), 0][..words], is_short);
        Case { code: code.into(), lanes: rays.iter().enumerate().map(address).collect() }
    };
    let capture = setup.capture(&[
        case("image_bvh_intersect_ray v[20:23], v[0:10], s[0:3]", 1, false),
        case("image_bvh64_intersect_ray v[20:23], v[0:8], s[0:3] a16", 2, true),
    ]);
    let on_device = replay(&capture, DEVICE.measure().unwrap()).memory;
    let interpreted = interpreted(&capture);
    let lanes = |memory, first: usize| {
        (first..first + rays.len()).map(|lane| *results(memory, lane).first_chunk().unwrap()).collect()
    };
    [&on_device, &interpreted].into_iter().flat_map(|memory| [lanes(memory, 0), lanes(memory, rays.len())]).collect()
}

#[test]
fn boxes_are_met_in_order_of_distance() {
    let mut rng = Rng::with_seed(1);
    let rays: Vec<_> = (0..LANES).map(|_| Ray::random(&mut rng)).collect();
    let mut random_box = || {
        let (centre, reach) = (point(&mut rng, 1), point(&mut rng, 2).map(f64::abs));
        [minus(centre, reach), minus(centre, reach.map(|part| -part))]
    };
    let boxes: Vec<_> = (0..LANES).map(|_| [(); 4].map(|()| random_box())).collect();
    let node = |(lane, boxes): (usize, &[[Vector; 2]; 4])| {
        let bounds = boxes.as_flattened().as_flattened().iter().copied();
        let bounds =
            if lane % 2 == 0 { pairs(&bounds.map(half).collect::<Vec<_>>()) } else { bounds.map(single).collect() };
        [vec![0, 1, 2, 3], bounds].concat()
    };
    let nodes: Vec<_> = boxes.iter().enumerate().map(node).collect();

    for sorts in [false, true] {
        for found in intersect(&setup(&nodes, 0, sorts, false), &rays, |lane| 4 + lane as u32 % 2) {
            let mut hits = 0;
            for ((ray, boxes), found) in rays.iter().zip(&boxes).zip(found) {
                let spans = boxes.map(|corners| ray.span(corners));
                let expected =
                    [0, 1, 2, 3].map(|child| if spans[child].0 <= spans[child].1 { child as u32 } else { MISSED });
                let distance = |child: &u32| spans.get(*child as usize).map_or(f64::INFINITY, |span| span.0);
                let is_right = found.is_sorted_by_key(distance) && expected.iter().all(|child| found.contains(child));
                let counts =
                    [found, expected].map(|children| children.iter().filter(|&&child| child != MISSED).count());
                assert!(
                    if sorts { is_right && counts[0] == counts[1] } else { found == expected },
                    "{found:x?} {spans:?}"
                );
                hits += counts[0];
            }
            assert!((LANES / 2..3 * LANES).contains(&hits), "{hits} hits");
        }
    }
}

#[test]
fn growth_widens_boxes_and_other_nodes_give_all_ones() {
    // The first box starts eight steps beyond the ray's end, and the second is marked as unused.
    let ray = Ray { origin: [0.0; 3], direction: [1.0, 0.0, 0.0], extent: 1.0 };
    let mut node = words("10 11 12 13  0x3f800008 -1.0 -1.0 2.0 1.0 1.0  0x7fc00000 -1.0 -1.0 2.0 1.0 1.0");
    node.extend(words("-1.0 -1.0 -1.0 2.0 1.0 1.0  -1.0 2.0 -1.0 2.0 3.0 1.0"));
    for (growth, first) in [(6, MISSED), (32, 10)] {
        // The last lane's node lies past the end.
        for found in
            intersect(&setup(&vec![node.clone(); 3], growth, false, false), &[ray; 4], |lane| [5, 6, 7, 5][lane])
        {
            assert_eq!(found, [[first, MISSED, 12, MISSED], [MISSED; 4], [MISSED; 4], [MISSED; 4]]);
        }
    }
}

#[test]
fn triangles_give_their_distance_side_and_barycentrics() {
    const CORNERS: [[usize; 3]; 4] = [[0, 1, 2], [1, 3, 2], [2, 3, 4], [2, 4, 0]];
    let mut rng = Rng::with_seed(2);
    let rays: Vec<_> = (0..LANES).map(|_| Ray::random(&mut rng)).collect();
    let fans: Vec<_> =
        (0..LANES).map(|_| ([(); 5].map(|()| point(&mut rng, 6)), [(); 2].map(|()| rng.usize(..3)))).collect();
    let id = |lane: usize| ((fans[lane].1[0] | fans[lane].1[1] << 2) as u32) << (lane % 4 * 8);
    let node = |lane: usize| fans[lane].0.as_flattened().iter().copied().map(single).chain([id(lane)]).collect();
    let nodes: Vec<_> = (0..LANES).map(node).collect();

    for gives_barycentrics in [false, true] {
        for found in intersect(&setup(&nodes, 0, false, gives_barycentrics), &rays, |lane| lane as u32 % 4) {
            let mut hits = 0;
            for (lane, found) in found.into_iter().enumerate() {
                let (vertices, sources) = fans[lane];
                let (determinant, distance, weights) =
                    rays[lane].meet(CORNERS[lane % 4].map(|corner| vertices[corner]));
                let clearance = weights.into_iter().fold(distance, f64::min);
                let [numerator, denominator, i, j] = found.map(|bits| f64::from(f32::from_bits(bits)));
                if clearance.abs() < MARGIN {
                    continue;
                }
                let is_hit = clearance > 0.0 && determinant != 0.0;
                assert!(gives_barycentrics || found[2..] == [id(lane), is_hit.into()], "lane {lane}");
                if !is_hit {
                    assert_eq!((numerator, denominator), (f64::INFINITY, 1.0), "lane {lane}");
                    continue;
                }
                let quotients = [(numerator, distance), (i, weights[sources[0]]), (j, weights[sources[1]])];
                for (numerator, expected) in quotients.into_iter().take(if gives_barycentrics { 3 } else { 1 }) {
                    assert!((numerator / denominator - expected).abs() < MARGIN, "lane {lane}");
                }
                assert_eq!(denominator > 0.0, determinant > 0.0, "lane {lane}");
                hits += 1;
            }
            assert!(hits > LANES / 12, "{hits} hits");
        }
    }
}

#[test]
fn no_ray_slips_between_two_triangles() {
    // Each pair of lanes aims one ray at the edge that the first two triangles of a fan share.
    let mut rng = Rng::with_seed(3);
    let vertices = [[-3.1, -2.9, 5.3], [2.7, -3.3, 4.1], [-2.3, 3.7, 6.9], [3.3, 2.9, 5.9], [0.0; 3]];
    let aim = |_| {
        let (along, direction) = (0.1 + 0.8 * rng.f64(), [0.25, -0.125, 1.0]);
        let origin =
            [0, 1, 2].map(|axis| vertices[1][axis] * along + vertices[2][axis] * (1.0 - along) - 7.3 * direction[axis]);
        [Ray { origin, direction, extent: 100.0 }; 2]
    };
    let rays: Vec<_> = (0..LANES / 2).flat_map(aim).collect();
    let nodes = vec![vertices.as_flattened().iter().copied().map(single).collect(); LANES];
    for found in intersect(&setup(&nodes, 0, false, false), &rays, |lane| lane as u32 % 2) {
        assert!(found.chunks(2).all(|pair| pair[0][3] + pair[1][3] > 0));
    }
}
