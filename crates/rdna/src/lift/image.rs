//! Reads the operands of image instructions, and makes accesses through their descriptors.

use shaderlift_ir::{
    Access, AtomicKind, AtomicMode, Builder, FloatMode, FunctionId, Inst, Op, Relation, Stage, Texel, Type, Value,
};

use super::bits::halves;
use super::operands::insert;
use super::{Wave, ray};
use crate::Cause;
use crate::descriptor::{Field, ImageDescriptor, ImageType};
use crate::image_fields::{ImageFields, MAX_ADDRESS_WORDS};
use crate::images::{Action, Address, Direction, Form, Numbers, Parts, extent, field, widen_half};
use crate::instruction::Instruction;
use crate::operand::Operand;
use crate::table::{ImageTask, Meaning, Space};

/// What the lifter knows of a shader's images.
#[derive(Default)]
pub struct Images {
    /// Some instruction writes an image.
    are_written: bool,
    /// The function that intersects rays, once it is called.
    ray: Option<FunctionId>,
    /// The result of each cube instruction so far, with its direction.
    pub cube_results: Vec<(Value, super::cube::Part, [Value; 3])>,
}

impl Images {
    pub fn start(&mut self, code: &[Instruction]) {
        use ImageTask::{Access, Atomic, FloatAtomic};
        let writes = |inst: &Instruction| {
            inst.space == Space::Image
                && matches!(inst.row.meaning, Meaning::Image(Access(Action::Store) | Atomic(_) | FloatAtomic(_), _))
        };
        self.are_written = code.iter().any(writes);
        self.cube_results.clear();
        self.ray = None;
    }

    pub fn build_functions(&self, b: &mut Builder) {
        self.ray.into_iter().for_each(|function| ray::build_function(b, function));
    }
}

/// The words of an address that have not been read yet.
struct Reader<'a> {
    words: &'a [Value],
    /// The next number is the high half of the first word.
    is_halfway: bool,
}

impl<'a> Reader<'a> {
    fn new(words: &'a [Value]) -> Self {
        Self { words, is_halfway: false }
    }

    fn word(&mut self) -> Value {
        self.align();
        self.words.split_off_first().copied().unwrap_or(Value::ZERO)
    }

    fn align(&mut self) {
        if std::mem::take(&mut self.is_halfway) {
            self.words.split_off_first();
        }
    }

    /// The next number, as a whole word.
    fn number(&mut self, w: &mut Wave, is_short: bool, is_float: bool) -> Value {
        if !is_short {
            return self.word();
        }
        let half = w.field(Op::UField, self.words[0], 16 * u32::from(self.is_halfway), 16);
        if self.is_halfway {
            self.align()
        } else {
            self.is_halfway = true
        }
        if is_float { widen_half(w, half) } else { half }
    }
}

impl Wave<'_> {
    pub(super) fn access_image(&mut self) {
        let Some(fields) = self.inst.image_fields() else { return };
        let is_ray = fields.task == ImageTask::Ray;
        let (image_words, written) =
            (if is_ray || fields.short_descriptor { 4 } else { 8 }, fields.written_words(self.inst.cache_bits()[0]));
        let fits = fields.data.holds(fields.data_words().max(written))
            && fields.image.holds(image_words)
            && (!fields.has_sampler() || fields.sampler.holds(4));
        let Some(registers) = self.address_registers(&fields).filter(|_| fits) else {
            self.refuse(Cause::BadOperand);
            return;
        };
        let mut descriptors = [Value::ZERO; 12];
        let sampler =
            (8..12).zip(0..).map(|(slot, word)| (slot, fields.sampler.plus(word))).filter(|_| fields.has_sampler());
        for (slot, register) in (0..image_words).map(|word| (word as usize, fields.image.plus(word))).chain(sampler) {
            descriptors[slot] = self.read_word(register);
        }

        let mut words = registers.map(|register| self.read_word(register));
        let is_on_cube = fields.has_sampler() && fields.dim == ImageType::Cube;
        let place = is_on_cube.then(|| self.read_address(&fields, &mut Reader::new(&words)).position);
        let direction = place.and_then(|place| self.guess_direction(place));
        if matches!(fields.task, ImageTask::Access(action) if fields.form(action).derives()) {
            // The hardware takes derivatives from whole quads, whichever lanes are on.
            words = registers.map(|register| if register.is_vector() { self.all_lanes(register) } else { Value::ZERO });
        }
        let mut reader = Reader::new(&words);
        let result = match fields.task {
            ImageTask::Ray => self.intersect_ray(&fields, &descriptors, &mut reader),
            ImageTask::Size => {
                let level = reader.number(self, fields.short_address, false);
                self.describe_image(fields.form(Action::Load), &descriptors, level)
            }
            ImageTask::Access(action) => {
                let address = self.read_address(&fields, &mut reader);
                if action.has_sampler() {
                    self.sample(fields.form(action), address, direction, &descriptors)
                } else {
                    self.move_texel(&fields, fields.form(action), address, &mut descriptors[..8])
                }
            }
            ImageTask::Atomic(kind) | ImageTask::FloatAtomic(kind) => {
                let address = self.read_address(&fields, &mut reader);
                self.update_texel(&fields, kind, address, &descriptors[..8])
            }
        };

        // A host's images are all in memory, so the status is always zero.
        let given = if result == Value::NONE { 0 } else { self.ty(result).components() };
        for word in (0..written).filter(|&word| word < given || word >= fields.data_words()) {
            let value = if word < given { self.component(result, word) } else { Value::ZERO };
            self.set_register(fields.data.plus(word), value);
        }
    }

    /// The registers of the address, then nulls. They follow each other, unless more words name them one by one.
    fn address_registers(&self, fields: &ImageFields) -> Option<[Operand; MAX_ADDRESS_WORDS]> {
        let (inst, count) = (self.inst, fields.address_words());
        let listed = self.image.code_from(inst.offset).get(2..inst.length.into())?.as_flattened();
        let first = Operand::vector(inst.words[1]);
        let fits = if listed.is_empty() { first.holds(count) } else { count as usize <= 1 + listed.len() };
        fits.then(|| {
            std::array::from_fn(|word| match word as u32 {
                word if word >= count => Operand::NULL,
                word if word == 0 || listed.is_empty() => first.plus(word),
                _ => Operand::vector(listed[word - 1].into()),
            })
        })
    }

    fn read_address(&mut self, fields: &ImageFields, reader: &mut Reader) -> Address {
        let (parts, dim, is_short, is_float) = (fields.parts, fields.dim, fields.short_address, fields.has_sampler());
        let mut address = Address::ZERO;
        if parts.has(Parts::OFFSET) {
            address.offset = reader.word();
        }
        if parts.has(Parts::BIAS) {
            address.level = reader.number(self, is_short, true);
        }
        if parts.has(Parts::REFERENCE) {
            address.extra = reader.word();
        }
        for derivative in address.derivatives.iter_mut().filter(|_| parts.has(Parts::DERIVATIVES)) {
            reader.align();
            derivative[..dim.axes()].fill_with(|| reader.number(self, parts.has(Parts::SHORT_DERIVATIVES), true));
        }
        reader.align();
        if is_float {
            address.position[1] = self.word(0.5f32.to_bits());
        }
        let mut next = || reader.number(self, is_short, is_float);
        address.position[..dim.axes()].fill_with(&mut next);
        if dim.is_layered() {
            address.position[2] = next();
        }
        if dim.is_multisampled() {
            let sample = next();
            address.extra = if is_float { address.extra } else { sample };
        }
        if parts.has(Parts::LEVEL) {
            address.level = next();
        }
        if parts.has(Parts::MIN_LEVEL) {
            address.min_level = next();
        }
        address
    }

    fn load_image(&mut self, form: Form, address: Address, descriptors: &[Value], mode: u8) -> Value {
        let active = self.exec_bit();
        let pointer = address.point(self, form, mode, descriptors, active);
        let access = if form.has(Parts::COHERENT) { Access::COHERENT } else { Access::PLAIN };
        self.b.load(Type::words(form.data_words()), access, pointer)
    }

    fn sample(
        &mut self,
        mut form: Form,
        mut address: Address,
        direction: Option<Direction>,
        descriptors: &[Value],
    ) -> Value {
        let (stage, derives) = (self.header.stage, form.derives());
        form.parts = form.parts.with(Parts::LEVEL, form.has(Parts::LEVEL | Parts::FIRST_LEVEL));
        if derives && stage != Stage::Pixel {
            // A vertex is alone in its wave, so nothing changes across its quad.
            form.parts = form.parts | Parts::DERIVATIVES;
            if stage.real_lanes().is_none() {
                address.derivatives = self.differences(form.dim, address.position);
            }
        }
        if let Some(direction) = direction.filter(|_| !form.has(Parts::DERIVATIVES)) {
            address.set_direction(direction);
            form.parts = form.parts | Parts::DIRECTION;
        }
        let mode = if derives && stage == Stage::Pixel { Inst::DERIVES } else { 0 };
        if !form.has(Parts::RUN) {
            return self.load_image(form, address, descriptors, mode);
        }
        // The top rows of two squares, which are each gathered anticlockwise from the bottom left.
        let (is_short, parts) = (form.has(Parts::SHORT_DATA), form.parts | Parts::OFFSET);
        let [left, right] = [0x3f, 1].map(|offset| {
            let address = Address { offset: self.word(offset), ..address };
            self.load_image(Form { parts, ..form }, address, descriptors, mode)
        });
        let texels = [(left, 3), (left, 2), (right, 3), (right, 2)].map(|(square, corner)| match is_short {
            true => {
                let word = self.component(square, corner / 2);
                self.field(Op::UField, word, corner % 2 * 16, 16)
            }
            false => self.component(square, corner),
        });
        self.run_of(texels, form)
    }

    /// The registers that hold these components, which have their final widths.
    fn run_of(&mut self, mut words: [Value; 4], form: Form) -> Value {
        if form.has(Parts::SHORT_DATA) {
            [words[0], words[1]] = [0, 2].map(|first| insert(self, words[first], (16, 16), words[first + 1]));
        }
        self.vector(&words[..form.data_words() as usize])
    }

    /// How a position changes across a quad of lanes, in a stage for which the host does not work that out.
    fn differences(&mut self, dim: ImageType, position: [Value; 3]) -> [[Value; 3]; 2] {
        [0b0101_0101, 0b1010_1010].map(|neighbour| {
            let mut differences = [Value::ZERO; 3];
            // Places on different faces of a cube cannot be compared.
            let faces = [0, neighbour].map(|pattern| match dim {
                ImageType::Cube => self.quad_shuffle(position[2], pattern),
                _ => Value::ZERO,
            });
            let is_comparable = self.ieq(faces[0], faces[1]);
            for (difference, coordinate) in differences.iter_mut().zip(position).take(dim.axes()) {
                let ends = [neighbour, 0].map(|pattern| {
                    let word = self.quad_shuffle(coordinate, pattern);
                    self.bitcast(Type::F32, word)
                });
                let (change, zero) = (self.native(Op::FSub, ends), self.single(0.0));
                *difference = self.select(is_comparable, change, zero);
            }
            differences
        })
    }

    fn move_texel(&mut self, fields: &ImageFields, mut form: Form, mut address: Address, image: &mut [Value]) -> Value {
        let [global, _, device] = self.inst.cache_bits();
        // With no writes to keep up with, a load needs no storage view, which its format may not allow.
        let (is_store, is_coherent) = (form.action == Action::Store, (global || device) && self.images.are_written);
        if form.has(Parts::LEVEL) && (is_store || is_coherent) && address.level != Value::ZERO {
            self.narrow_to_level(image, std::mem::replace(&mut address.level, Value::ZERO));
        }
        let has_level = address.level != Value::ZERO;
        let follows_writes = self.images.are_written && !has_level;
        form.parts = form.parts.with(Parts::LEVEL, has_level).with(Parts::COHERENT, is_coherent);
        form.parts = form.parts.with(Parts::BESIDE_WRITES, follows_writes);
        if is_store {
            let (data, active) = (self.read_data(fields.data, form.data_words()), self.exec_bit());
            let pointer = address.point(self, form, 0, image, active);
            self.b.store(if is_coherent { Access::COHERENT } else { Access::PLAIN }, pointer, data);
            return Value::NONE;
        }
        if !form.has(Parts::RUN) {
            return self.load_image(form, address, image, 0);
        }
        // The mask picks among four samples of the first component.
        let (first, mut samples) = (self.and_with(address.extra, !3), [Value::ZERO; 4]);
        for (loaded, sample) in samples.iter_mut().zip(form.moved()) {
            let address = Address { extra: self.or_with(first, sample as u64), ..address };
            *loaded = self.load_image(Form { components: 1, ..form }, address, image, 0);
        }
        self.run_of(samples, form)
    }

    /// A host's storage view has one level, so the level moves into the descriptor. One out of range makes it null.
    fn narrow_to_level(&mut self, image: &mut [Value], level: Value) {
        const BASE: Field = ImageDescriptor::BASE_LEVEL;
        let [first, last] = [BASE, ImageDescriptor::LAST_LEVEL].map(|part| field(self, part, image));
        let (above, chosen) = (self.isub(last, first), self.iadd(first, level));
        let exists = self.ule(level, above);
        let narrowed = insert(self, image[BASE.word], (BASE.low, BASE.width), chosen);
        image[BASE.word] = self.select(exists, narrowed, Value::ZERO);
    }

    fn read_data(&mut self, first: Operand, count: u32) -> Value {
        let mut words = [Value::NONE; 4];
        for word in 0..count {
            words[word as usize] = self.read_word(first.plus(word));
        }
        self.vector(&words[..count as usize])
    }

    fn update_texel(&mut self, fields: &ImageFields, kind: AtomicKind, address: Address, image: &[Value]) -> Value {
        let operands = 1 + u32::from(kind == AtomicKind::CompareSwap);
        let words = fields.data_words() / operands;
        if !matches!(words, 1 | 2) || words * operands != fields.data_words() || fields.parts.has(Parts::SHORT_DATA) {
            return self.refuse(Cause::BadOperand);
        }
        let is_float = matches!(fields.task, ImageTask::FloatAtomic(_));
        let (bits, float) = if words == 2 { (Type::I64, Type::F64) } else { (Type::I32, Type::F32) };
        let [value, comparand] = [0, 1].map(|operand| match (operand < operands, words) {
            (false, _) => Value::NONE,
            (true, 1) => self.read_word(fields.data.plus(operand)),
            (true, _) => self.register_pair(fields.data.plus(2 * operand)),
        });
        let (form, active) = (fields.form(Action::Atomic), self.exec_bit());
        let old = if !is_float {
            let pointer = address.point(self, form, 0, image, active);
            self.atomic(kind, pointer, value, comparand)
        } else if kind != AtomicKind::CompareSwap {
            let (pointer, value) = (address.point(self, form, 0, image, active), self.bitcast(float, value));
            let old = self.atomic(AtomicMode::new(kind, FloatMode::IEEE), pointer, value, Value::NONE);
            self.bitcast(bits, old)
        } else {
            self.guarded(active, bits, |b| {
                let pointer = address.point(b, form, 0, image, Value::TRUE);
                b.update_by_loop(comparand, |b, expected| {
                    let [old, wanted] = [expected, comparand].map(|bits| b.bitcast(float, bits));
                    let is_equal = b.float_test(Relation::EQUAL, FloatMode::IEEE, old, wanted);
                    let new = b.select(is_equal, value, expected);
                    b.atomic(kind, pointer, new, expected)
                })
            })
        };
        let halves = halves(self, old);
        self.vector(&halves[..words as usize])
    }

    /// The size of a level and the number of levels, all of which are in the descriptor.
    fn describe_image(&mut self, form: Form, image: &[Value], level: Value) -> Value {
        use ImageDescriptor as Image;
        let [is_image, ty, first, last, first_layer, last_layer] =
            [Image::IS_IMAGE, Image::TYPE, Image::BASE_LEVEL, Image::LAST_LEVEL, Image::BASE_ARRAY, Image::DEPTH]
                .map(|part| field(self, part, image));
        let mut is_one_of = |test: fn(&ImageType) -> bool| {
            let set = self.word(ImageType::ALL.into_iter().filter(test).map(|ty| 1 << ty as u32).sum());
            let shifted = self.lshr(set, ty);
            let bit = self.and_with(shifted, 1);
            self.ine(bit, Value::ZERO)
        };
        let (is_line, is_volume) = (is_one_of(|ty| ty.axes() == 1), is_one_of(|ty| ty.axes() == 3));
        let (is_layered, is_multisampled) = (is_one_of(|ty| ty.is_layered()), is_one_of(|ty| ty.is_multisampled()));

        let one = self.word(1);
        let [levels, layers] = [(last, first), (last_layer, first_layer)].map(|(last, first)| {
            let above = self.isub(last, first);
            self.iadd(above, one)
        });
        let (levels, layers) = (self.select(is_multisampled, one, levels), self.select(is_layered, layers, one));
        let in_memory = self.iadd(first, level);
        let in_memory = self.and_with(in_memory, 15);
        let [width, height, depth] = extent(self, image, in_memory);
        let flat_depth = self.select(is_line, one, layers);
        let sizes = [width, self.select(is_line, layers, height), self.select(is_volume, depth, flat_depth)];

        let (is_image, is_in_view) = (self.ine(is_image, Value::ZERO), self.ult(level, levels));
        let has_level = self.and(is_image, is_in_view);
        let [x, y, z] = sizes.map(|size| self.select(has_level, size, Value::ZERO));
        let levels = self.select(is_image, levels, Value::ZERO);
        Numbers::of(self, Texel::Unsigned).to_registers(self, form, |_, component| [x, y, z, levels][component])
    }

    fn intersect_ray(&mut self, fields: &ImageFields, descriptor: &[Value], reader: &mut Reader) -> Value {
        let mut arguments = [Value::ZERO; ray::ARGUMENTS];
        let (start, directions) = arguments.split_at_mut(10);
        start[..4].copy_from_slice(&descriptor[..4]);
        start[4..5 + usize::from(fields.parts.has(Parts::WIDE))].fill_with(|| reader.word());
        start[6..].fill_with(|| reader.word());
        directions.fill_with(|| reader.number(self, fields.short_address, true));
        let function = *self.images.ray.get_or_insert_with(|| self.b.declare_function(ray::RESULT, true));
        let active = self.exec_bit();
        self.guarded(active, ray::RESULT, |b| b.call(function, &arguments))
    }
}
