//! Accesses with a sampler. The host filters; this turns the guest's address into the host's.

use shaderlift_ir::{
    Builder, FloatMode, ImageOperand, ImagePointer, ImageRead, ImageShape, Module, Op, Rounding, Texel, Type, Value,
};

use super::data::{Numbers, cast};
use super::source::{Source, ViewAccess};
use super::view::{Variant, key};
use super::{Action, Address, Form, Parts, TRUNCATES, UNNORMALIZED, extent, field};
use crate::descriptor::{ImageDescriptor, ImageType};

/// A position that is divided by the size, and multiplied again by the host, must not fall short of its texel.
const JUST_ABOVE_ONE: f32 = 1.0 + 2.0 * f32::EPSILON;

/// What all views of one access share. Its numbers are `f32`s.
pub struct Sampling {
    form: Form,
    address: Address,
    sampler: Value,
    /// The direction and the number of the cube, if the address is known to have come from them.
    direction: Option<[Value; 4]>,
}

/// Whether an access has a layer that need not be a whole number.
pub fn may_truncate(module: &Module, form: Form, layer: Value) -> bool {
    let float = module.inst(layer);
    let float = if float.op == Op::Bitcast { module.inst(float.arg(0)) } else { float };
    let is_whole = match module.bits(layer) {
        Some(bits) => f32::from_bits(bits as u32).fract() == 0.0,
        None => matches!(float.op, Op::FRound | Op::SToF | Op::UToF),
    };
    form.dim.is_layered() && form.dim != ImageType::Cube && !is_whole
}

/// The host rounds a layer to the nearest, so the guest's code for that is not needed.
fn unrounded(b: &Builder, layer: Value) -> Value {
    let inst = b.inst(layer);
    if inst.op == Op::FRound && inst.float_mode().rounding() == Rounding::Nearest { inst.arg(0) } else { layer }
}

impl Sampling {
    pub fn new(b: &mut Builder, form: Form, mut address: Address, image: &[Value], sampler: &Source) -> Self {
        let hint = address.direction();
        let is_direct = form.has(Parts::DIRECTION) && b.bits(hint.is_right) == Some(1);
        let truncates = if may_truncate(b, form, address.position[2]) { TRUNCATES.mask() } else { 0 };
        let direction = is_direct.then(|| {
            let [x, y, z, layer] =
                [hint.axes[0], hint.axes[1], hint.axes[2], hint.layer].map(|word| b.bitcast(Type::F32, word));
            [x, y, z, unrounded(b, layer)]
        });
        let Address { position, level, extra, min_level, derivatives: [dx, dy], .. } = &mut address;
        for word in position.iter_mut().chain([level, extra, min_level]).chain(dx).chain(dy) {
            *word = b.bitcast(Type::F32, *word);
        }

        let key = sampler.found.key;
        let mut this = Self { form, address, sampler: sampler.sampler(b), direction };
        if form.dim == ImageType::Cube {
            this.offset_on_face(b, image);
            return this;
        }
        if form.dim.is_layered() {
            let (layer, truncates) = (address.position[2], b.and_with(key[0], truncates.into()));
            let lower = b.float(Op::FRound, FloatMode::NATIVE.rounded(Rounding::Down), [layer]);
            let (truncates, nearest) = (b.ine(truncates, Value::ZERO), unrounded(b, layer));
            this.address.position[2] = b.select(truncates, lower, nearest);
        }
        let by_sampler = field(b, UNNORMALIZED, &key);
        let counts_texels = if form.has(Parts::UNNORMALIZED) { Value::TRUE } else { b.ine(by_sampler, Value::ZERO) };
        if counts_texels != Value::FALSE {
            this.normalize(b, image, counts_texels);
        }
        this
    }

    /// The size of a texel of the first level in view, along each axis.
    fn texel_size(b: &mut Builder, image: &[Value]) -> [Value; 3] {
        let (level, whole) = (field(b, ImageDescriptor::BASE_LEVEL, image), b.single(JUST_ABOVE_ONE));
        extent(b, image, level).map(|texels| {
            let texels = b.float_convert(Op::UToF, FloatMode::NATIVE, Type::F32, texels);
            b.native_quotient(whole, texels)
        })
    }

    fn normalize(&mut self, b: &mut Builder, image: &[Value], counts_texels: Value) {
        let factors = b.if_else(counts_texels, |b| Self::texel_size(b, image), |b| [b.single(1.0); 3]);
        let Address { position, derivatives: [dx, dy], .. } = &mut self.address;
        for vector in [position, dx, dy] {
            for (part, factor) in vector.iter_mut().zip(factors).take(self.form.dim.axes()) {
                *part = b.native(Op::FMul, [*part, factor]);
            }
        }
    }

    fn offsets(&self, b: &mut Builder) -> [Value; 3] {
        let has = |axis: u32| (axis as usize) < self.form.dim.axes();
        [0, 1, 2]
            .map(|axis| if has(axis) { b.field(Op::SField, self.address.offset, 8 * axis, 6) } else { Value::ZERO })
    }

    /// Hosts have no offsets on cubes.
    fn offset_on_face(&mut self, b: &mut Builder, image: &[Value]) {
        if !self.form.has(Parts::OFFSET) {
            return;
        }
        let (offsets, size) = (self.offsets(b), Self::texel_size(b, image));
        for axis in 0..2 {
            let texels = b.float_convert(Op::SToF, FloatMode::NATIVE, Type::F32, offsets[axis]);
            self.address.position[axis] = b.native(Op::Fma, [texels, size[axis], self.address.position[axis]]);
        }
        (self.form.parts, self.direction) = (self.form.parts.with(Parts::OFFSET, false), None);
    }

    /// What is read, and how many words it has.
    fn read(&self) -> (ImageRead, u32) {
        match self.form.action {
            Action::Gather => (ImageRead::Gather, 4),
            Action::Detail => (ImageRead::Detail, 2),
            _ => (ImageRead::Sample, if self.form.has(Parts::REFERENCE) { 1 } else { 4 }),
        }
    }

    pub fn build(&self, b: &mut Builder, variant: Variant, image: &Source) -> Value {
        let (read, words) = self.read();
        let result = image.access(b, variant, false, Type::words(words), self);
        let numbers = match read {
            ImageRead::Detail => Numbers::of(b, Texel::Float),
            _ => Numbers(field(b, key::TEXEL, &image.found.key)),
        };
        // A comparison's one result serves as every component.
        numbers.to_registers(b, self.form, |b, component| match read {
            ImageRead::Detail if component >= 2 => Value::ZERO,
            _ => b.component(result, component as u32),
        })
    }

    /// The guest names a place on a face from 1 to 2, and the face plus eight times the number of the cube.
    fn on_cube(&self, b: &mut Builder, shape: ImageShape) -> ([Value; 4], [[Value; 3]; 2]) {
        let Address { position: [s, t, id], derivatives, .. } = self.address;
        if let Some(direction) = self.direction.filter(|_| shape.is_cube()) {
            return (direction, derivatives);
        }
        let id = b.float_convert(Op::FToU, FloatMode::IEEE, Type::I32, id);
        let (face, cube) = (b.and_with(id, 7), b.lshr_by(id, 3));
        let to_float = |b: &mut Builder, number| b.float_convert(Op::UToF, FloatMode::NATIVE, Type::F32, number);
        let [zero, one, middle] = [0.0, 1.0, 1.5].map(|number| b.single(number));
        if !shape.is_cube() {
            let first_face = b.imul_with(cube, 6);
            let layer = b.iadd(first_face, face);
            let [s, t] = [s, t].map(|coordinate| b.native(Op::FSub, [coordinate, one]));
            return ([s, t, to_float(b, layer), Value::NONE], derivatives);
        }
        // A place on an edge must stay on its own face.
        let (centred, major) =
            ([s, t].map(|place| b.native(Op::FSub, [place, middle])), b.single(JUST_ABOVE_ONE / 2.0));
        let [x, y, z] = from_face(b, face, centred, major);
        let mut derivatives = derivatives;
        if self.form.has(Parts::DERIVATIVES) {
            derivatives = derivatives.map(|[ds, dt, _]| from_face(b, face, [ds, dt], zero));
        }
        ([x, y, z, to_float(b, cube)], derivatives)
    }
}

impl ViewAccess for Sampling {
    fn address(&self, b: &mut Builder, pointer: &mut ImagePointer) {
        let (form, address, shape) = (self.form, &self.address, pointer.image.shape);
        let (coordinates, derivatives) = match form.dim {
            ImageType::Cube => self.on_cube(b, shape),
            _ => ([address.position[0], address.position[1], address.position[2], Value::NONE], address.derivatives),
        };
        let axes = shape.axes() as usize;
        pointer[ImageOperand::Sampler] = self.sampler;
        pointer[ImageOperand::Coordinates] = b.vector(&coordinates[..shape.coordinates() as usize]);
        if form.has(Parts::DERIVATIVES) {
            [pointer[ImageOperand::Dx], pointer[ImageOperand::Dy]] =
                derivatives.map(|vector| b.vector(&vector[..axes]));
        }
        if form.has(Parts::OFFSET) {
            let offsets = self.offsets(b);
            pointer[ImageOperand::Offset] = b.vector(&offsets[..axes]);
        }
        let numbers = [
            (Parts::LEVEL, ImageOperand::Level, address.level),
            (Parts::BIAS, ImageOperand::Bias, address.level),
            (Parts::MIN_LEVEL, ImageOperand::MinLevel, address.min_level),
            (Parts::REFERENCE, ImageOperand::Reference, address.extra),
        ];
        numbers
            .into_iter()
            .filter(|number| form.has(number.0))
            .for_each(|(_, operand, value)| pointer[operand] = value);
        if form.action == Action::Gather && !form.has(Parts::REFERENCE) {
            pointer[ImageOperand::Component] = b.word(form.components.trailing_zeros());
        }
    }

    fn perform(&self, b: &mut Builder, pointer: &ImagePointer) -> Value {
        let (read, words) = self.read();
        if read == ImageRead::Gather && pointer.image.shape == ImageShape::D3 {
            // The guest leaves this undefined.
            return b.zero(Type::words(words));
        }
        let result = b.read_image(read, pointer);
        cast(b, pointer, Type::I32, result)
    }
}

/// The vector with these parts along a face's columns and rows, and out through it.
fn from_face(b: &mut Builder, face: Value, [s, t]: [Value; 2], out: Value) -> [Value; 3] {
    let (sign, is_x, is_not_z) = (b.and_with(face, 1), b.ult_with(face, 2), b.ult_with(face, 4));
    let (is_negative, is_y) = (b.ine(sign, Value::ZERO), b.and_not(is_not_z, is_x));
    let [signed_s, signed_t, signed_out] = [s, t, out].map(|part| {
        let negated = b.unary(Op::FNeg, part);
        b.select(is_negative, negated, part)
    });
    let [minus_t, minus_signed_s] = [t, signed_s].map(|part| b.unary(Op::FNeg, part));
    let (x_off_x, z_off_x) = (b.select(is_y, s, signed_s), b.select(is_y, signed_t, signed_out));
    [b.select(is_x, signed_out, x_off_x), b.select(is_y, signed_out, minus_t), b.select(is_x, minus_signed_s, z_off_x)]
}
