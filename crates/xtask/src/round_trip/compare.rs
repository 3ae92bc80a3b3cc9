//! Compares what two runs have left in their targets, buffers and images.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use shaderlift_vulkan::{Scene, vk};

use super::numbers::Kind;
use super::resources::guest_format;

/// One in so many written cells may differ. A last bit can move an edge, or tip a comparison.
pub const CELLS_PER_OUTLIER: usize = 100;

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Color(usize),
    Depth,
    Buffer(usize),
    Image(usize),
}

/// A texel, or one number in a buffer.
#[derive(Clone, Copy)]
pub struct Cell {
    pub offset: usize,
    pub kind: Kind,
    pub count: usize,
}

/// Something that a pipeline can write.
pub struct Output {
    pub place: Place,
    pub cells: Vec<Cell>,
}

/// An output before and after the original ran.
pub struct Expected<'a> {
    pub before: &'a [u8],
    pub after: &'a [u8],
}

impl Cell {
    fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.offset..][..self.count * self.kind.bytes()]
    }

    fn parts(self, bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.of(bytes).chunks(self.kind.bytes())
    }

    /// GLSL leaves open whatever gives an infinity or a NaN.
    fn is_defined(self, bytes: &[u8]) -> bool {
        self.parts(bytes).all(|part| self.kind.read(part).is_finite())
    }

    fn is_written(self, run: &Expected) -> bool {
        let was_zero = || self.of(run.after).iter().all(|&byte| byte == 0);
        self.is_defined(run.after)
            && !if run.before.is_empty() { was_zero() } else { self.of(run.before) == self.of(run.after) }
    }
}

impl Place {
    /// Its bytes in a scene of one step. An image of zeros may have none.
    pub fn bytes(self, scene: &Scene) -> &[u8] {
        let draw = scene.steps[0].draw();
        let image = match self {
            Self::Buffer(buffer) => return &scene.buffers[buffer].bytes,
            Self::Image(image) => Some(image),
            Self::Color(location) => draw.and_then(|draw| Some(draw.colors[location].as_ref()?.image)),
            Self::Depth => draw.and_then(|draw| Some(draw.depth.as_ref()?.view.image)),
        };
        image.map_or(&[], |image| &scene.images[image].texels)
    }
}

impl Output {
    /// `length` bytes of texels, of which the first `components` count.
    pub fn of_texels(place: Place, format: vk::Format, length: usize, components: usize) -> Result<Self> {
        let (kind, count) = Kind::of_texel(guest_format(format)?);
        let cell = |offset| Cell { offset, kind, count: count.min(components) };
        Ok(Self { place, cells: (0..length).step_by(count * kind.bytes()).map(cell).collect() })
    }

    /// Whether the values that are written depend on the input, given runs with two seeds. In a target, so they do if
    /// pixels differ from each other. With `shape_counts`, it is enough that different pixels are drawn.
    pub fn varies(&self, runs: &[Expected; 2], shape_counts: bool) -> bool {
        let written = |cell: &Cell| runs.each_ref().map(|run| cell.is_written(run));
        if matches!(self.place, Place::Color(_) | Place::Depth) {
            let values: HashSet<_> =
                self.cells.iter().filter(|cell| written(cell)[0]).map(|cell| cell.of(runs[0].after)).collect();
            if values.len() > 1 || shape_counts && self.cells.iter().any(|cell| written(cell) == [true, false]) {
                return true;
            }
        }
        self.cells.iter().any(|cell| written(cell) == [true; 2] && cell.of(runs[0].after) != cell.of(runs[1].after))
    }

    pub fn compare(&self, expected: &Expected, found: &[u8]) -> Result<()> {
        let place = self.place;
        ensure!(
            found.len() == expected.after.len(),
            "{place:?} has {} bytes, not {}",
            found.len(),
            expected.after.len()
        );
        let differs = |cell: &&Cell| {
            cell.is_defined(expected.after)
                && !cell.parts(expected.after).zip(cell.parts(found)).all(|(a, b)| cell.kind.matches(a, b))
        };
        let wrong: Vec<_> = self.cells.iter().filter(differs).collect();
        let written = self.cells.iter().filter(|cell| cell.is_written(expected)).count();
        if wrong.len() <= written / CELLS_PER_OUTLIER {
            return Ok(());
        }
        let cell = wrong[wrong.len() / 2];
        let [right, got] = [expected.after, found]
            .map(|bytes| cell.parts(bytes).map(|part| cell.kind.read(part) as f32).collect::<Vec<_>>());
        bail!(
            "{} cells of {place:?} are wrong, where {written} were written; at byte {}, {got:?} should be {right:?}",
            wrong.len(),
            cell.offset
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(numbers: impl Iterator<Item = f32>) -> Vec<u8> {
        numbers.flat_map(f32::to_le_bytes).collect()
    }

    fn target() -> Output {
        Output::of_texels(Place::Color(0), vk::Format::R32_SFLOAT, 800, 1).unwrap()
    }

    #[test]
    fn only_a_few_cells_may_be_past_the_tolerance() {
        let after = bytes((0..200).map(|_| 4.0));
        let passes = |wrong, value| {
            let found = bytes((0..200).map(|cell| if cell < wrong { value } else { 4.0 }));
            target().compare(&Expected { before: &[], after: &after }, &found).is_ok()
        };
        assert!(passes(200, 4.003) && passes(2, 9.0));
        assert!(!passes(3, 4.005) && !passes(3, f32::NAN) && !passes(3, f32::INFINITY) && !passes(3, 0.0));
    }

    #[test]
    fn one_colour_does_not_vary_unless_its_shape_counts() {
        let [left, right, graded] =
            [|x| f32::from(x < 120), |x| f32::from(x > 80), f32::from].map(|of: fn(u8) -> f32| bytes((0..200).map(of)));
        let varies = |first, second, shape_counts| {
            target().varies(&[first, second].map(|after| Expected { before: &[], after }), shape_counts)
        };
        assert!(!varies(&left, &right, false) && !varies(&left, &left, true));
        assert!(varies(&left, &right, true) && varies(&graded, &graded, false));
    }
}
