//! Image instructions in small compute shaders, whose results are worked out from AMD's manual.

mod heap;
mod random;
mod rays;
mod sampling;
mod texels;

use shaderlift::rdna::descriptor::{DataFormat, ImageDescriptor, ImageType, SamplerDescriptor};
use shaderlift::rdna::{Chip, Code, Register, Registers, Shader, ShaderStage};
use shaderlift::{Capture, CapturedShader, Options, Regions, Translator, Work};
use shaderlift_target::{Feature, Profile};
use shaderlift_testkit::{Compiler, Guest, validate_words};
use shaderlift_vulkan::{Form, Replay, Staged, vk};

use crate::DEVICE;

/// Where each lane's registers are kept: 16 words of inputs, then 16 of results.
const REGISTERS: u64 = 0x10_0000;
const IMAGE: u64 = 0x20_0000;
/// The last word of a buffer descriptor whose size counts bytes.
const RAW_BUFFER: u32 = 0x3101_6fac;
/// What a result register holds until something writes it.
const UNTOUCHED: u32 = 0xdead;

/// The features of images that lowering can do without.
const REPLACEABLE: [Feature; 2] = [Feature::RobustImageAccess2, Feature::ResourceMinLod];

/// How a shader is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Bound,
    Heap,
    /// As `Bound`, on a device that lacks the [`REPLACEABLE`] features.
    Lesser,
}

const WAYS: [Way; 3] = [Way::Bound, Way::Heap, Way::Lesser];

/// The instructions of one case, with each lane's `v[0:15]`. They leave their results in `v[20:27]`.
struct Case {
    code: String,
    lanes: Vec<Vec<u32>>,
}

/// A shader's memory and user data: an image in `s[0:7]` and a sampler in `s[8:11]`.
#[derive(Clone, Default)]
struct Setup {
    image: [u32; 8],
    sampler: SamplerDescriptor,
    memory: Regions,
    /// The shader adds its group's number, which is zero, to both descriptors, so that analysis cannot trace them.
    is_hidden: bool,
}

fn image(format: vk::Format, ty: ImageType, [width, height, depth]: [u32; 3], levels: u32) -> ImageDescriptor {
    let format = DataFormat::from_vulkan(format.as_raw() as u32).unwrap();
    ImageDescriptor { depth, levels, last_level: levels - 1, ..ImageDescriptor::new(IMAGE, format, ty, width, height) }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Numbers with a point are `f32`s, and the others are integers.
fn words(text: &str) -> Vec<u32> {
    let word = |number: &str| match number.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
        None if number.contains('.') => number.parse::<f32>().unwrap().to_bits(),
        None => number.parse::<i32>().unwrap() as u32,
    };
    text.split_whitespace().map(word).collect()
}

impl Setup {
    /// `texel` gives the words of each texel from its column, row, slice and level.
    fn new<const N: usize>(image: ImageDescriptor, texel: impl Fn([u32; 4]) -> [u32; N]) -> Self {
        let mut setup = Self { image: image.to_words(), ..Self::default() };
        setup.paint(&image, texel);
        setup
    }

    /// An image in which each texel holds its own column, row, slice and level, as floats.
    fn of_positions(image: ImageDescriptor) -> Self {
        Self::new(image, |position| position.map(|number| (number as f32).to_bits()))
    }

    fn paint<const N: usize>(&mut self, image: &ImageDescriptor, texel: impl Fn([u32; 4]) -> [u32; N]) {
        let (layout, size) = (image.linear_layout().unwrap(), image.format.bytes as usize);
        let mut contents = vec![0; layout.bytes() as usize];
        for (level, rows) in (0..image.levels).map(|level| (level, layout.level(level))) {
            for (row, range) in (0..).zip(rows.row_ranges()) {
                for (x, element) in (0..).zip(contents[range.start as usize..range.end as usize].chunks_mut(size)) {
                    element.copy_from_slice(&bytes(&texel([x, row % rows.rows, row / rows.rows, level]))[..size]);
                }
            }
        }
        self.memory.write(image.address, &contents);
    }

    fn capture(&self, cases: &[Case]) -> Capture {
        let (lanes, mut memory) = (cases[0].lanes.len(), self.memory.clone());
        let mut source = String::from("v_lshlrev_b32 v31, 7, v0\n");
        if self.is_hidden {
            source += "s_add_u32 s0, s0, s16\ns_add_u32 s8, s8, s16\n";
        }
        for (position, lane) in cases.iter().flat_map(|case| &case.lanes).enumerate() {
            let registers = [&lane[..], &vec![0; 32 - lane.len()]].concat();
            memory.write(REGISTERS + 128 * position as u64, &bytes(&registers));
        }
        for case in cases {
            let quad = |first: u32| (format!("v[{first}:{}]", first + 3), 4 * first);
            for (registers, offset) in [0, 4, 8, 12].map(quad) {
                source += &format!("buffer_load_dwordx4 {registers}, v31, s[12:15], 0 offen offset:{offset}\n");
            }
            source.extend((20..28).map(|register| format!("v_mov_b32 v{register}, {UNTOUCHED}\n")));
            source += &(case.code.replace(';', "\n") + "\n");
            for (registers, offset) in [20, 24].map(quad) {
                source += &format!("buffer_store_dwordx4 {registers}, v31, s[12:15], 0 offen offset:{offset}\n");
            }
            source += &format!("v_add_nc_u32 v31, {}, v31\n", 128 * lanes);
        }
        let code = Compiler::new().unwrap().machine_code(&(source + "s_endpgm"), &Guest::default()).unwrap();

        let shader = compute_shader(code, lanes as u32);
        let buffer = [REGISTERS as u32, 0, (128 * lanes * cases.len()) as u32, RAW_BUFFER];
        let user_data = [&self.image[..], &self.sampler.to_words(), &buffer].concat();
        let work = Some(Work::Dispatch { groups: [1; 3] });
        Capture { shaders: vec![CapturedShader { shader, user_data }], memory, work }
    }

    fn run(&self, cases: &[Case], way: Way) -> Replay {
        let mut profile = DEVICE.measure().unwrap();
        if way == Way::Lesser {
            profile.features = profile.features.without(REPLACEABLE.into_iter().collect());
        }
        replay(&Self { is_hidden: way == Way::Heap, ..self.clone() }.capture(cases), profile)
    }

    /// Checks rows of instructions, the inputs of one lane, and its results. Floats may be off by a fiftieth.
    #[track_caller]
    fn check(&self, rows: &[(&str, &str, &str)]) -> [Regions; 3] {
        let cases: Vec<_> = rows.iter().map(|row| Case { code: row.0.into(), lanes: vec![words(row.1)] }).collect();
        let mut failures = Vec::new();
        let memories = WAYS.map(|way| {
            let replay = self.run(&cases, way);
            for (position, (code, inputs, expected)) in rows.iter().enumerate() {
                let found = results(&replay.memory, position);
                let numbers = expected.split_whitespace().chain(std::iter::repeat("0xdead"));
                let agrees = |(number, &found): (&str, &u32)| match words(number)[0] {
                    bits if number.contains('.') => (f32::from_bits(bits) - f32::from_bits(found)).abs() < 0.02,
                    bits => bits == found,
                };
                if !numbers.zip(&found).all(agrees) {
                    let floats = found.map(f32::from_bits);
                    failures
                        .push(format!("{way:?}: `{code}` of {inputs} gave {found:x?} {floats:.2?}, not {expected}"));
                }
            }
            replay.memory
        });
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        memories
    }
}

/// One group, with 16 words of user data and then its number.
fn compute_shader(code: Vec<u8>, lanes: u32) -> Shader {
    let mut registers = Registers::default();
    registers.set(Register::COMPUTE_PGM_RSRC1, 0xc0 << 12 | 4);
    registers.set(Register::COMPUTE_PGM_RSRC2, 16 << 1 | 1 << 7);
    registers.set(Register::COMPUTE_NUM_THREAD_X, lanes);
    registers.set(Register::COMPUTE_NUM_THREAD_Y, 1);
    registers.set(Register::COMPUTE_NUM_THREAD_Z, 1);
    let (chip, stage, code) = (Chip::Gfx1030, ShaderStage::Compute, Code { address: 0, bytes: code });
    Shader { chip, stage, wave_size: 32, code, next: None, scratch_bytes: 0, registers }
}

fn replay(capture: &Capture, profile: Profile) -> Replay {
    let options = Options { profile, ..Options::default() };
    let staged = Staged::new(capture, &mut Translator::default(), &options, Form::Specialised).unwrap();
    let shader = &staged.scene.steps[0].shaders[0];
    validate_words(&shader.spirv, shader.requirements.as_ref().unwrap()).unwrap();
    let replay = staged.play(&DEVICE).unwrap();
    assert!(replay.faults.is_empty() && replay.misses.is_empty(), "{:x?} {:?}", replay.faults, replay.misses);
    replay
}

/// The `v[20:27]` of a lane, counting on through the cases.
fn results(memory: &Regions, lane: usize) -> [u32; 8] {
    let stored = memory.bytes_at(REGISTERS + 128 * lane as u64 + 80).as_chunks().0;
    std::array::from_fn(|word| u32::from_le_bytes(stored[word]))
}
