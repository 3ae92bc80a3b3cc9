//! Random instructions with random descriptors must give valid modules.

use fastrand::Rng;
use shaderlift::rdna::Listing;
use shaderlift::{Location, Resolved};
use shaderlift_testkit::random::random_options;

use super::*;

/// A pixel shader starts with its position in `v[2:5]`. A compute shader has its lane in `v0`.
const PIXEL_INPUTS: u32 = 0xf02;
/// `exp mrt0 v0, v1, v2, v3 done vm`, and `buffer_store_dwordx4 v[0:3], off, s[12:15], 0`.
const OUTPUTS: [[u32; 2]; 2] = [[0xf800_180f, 0x0302_0100], [0xe078_0000, 0x8003_0000]];
const END: u32 = 0xbf81_0000;

/// An instruction with its descriptors in `s[0:11]`, whose results feed the next one's address.
fn instruction(rng: &mut Rng) -> [u32; 2] {
    loop {
        let (opcode, has_plain_data) = (rng.u32(..256), rng.bool());
        let first = 0xf000_0000 | (opcode & 127) << 18 | opcode >> 7 | rng.u32(..) & 0x0003_bfb8;
        let is_atomic = (0x0f..0x20).contains(&opcode);
        // An atomic operation's mask gives its width, and those that compare have twice the data.
        let mask = [1, 3, 15][rng.usize(..2) + usize::from(matches!(opcode, 0x10 | 0x1d))];
        let first = if is_atomic { first & !0xf00 | mask << 8 } else { first };
        let words =
            [first, 2 << 21 | rng.u32(..) & if is_atomic || has_plain_data { 0x4000_0003 } else { 0xc000_0003 }];
        if Listing::of_code(Chip::Gfx1030, 32, &bytes(&words)).lines[0].text.starts_with("image_") {
            return words;
        }
    }
}

fn shader(rng: &mut Rng) -> Shader {
    let is_pixel = rng.bool();
    let mut code: Vec<_> = (0..4).flat_map(|_| instruction(rng)).collect();
    code.extend(OUTPUTS[usize::from(!is_pixel)].into_iter().chain([END]));
    let mut shader = compute_shader(bytes(&code), 32);
    if is_pixel {
        shader.stage = ShaderStage::Pixel;
        shader.registers.set(Register::SPI_SHADER_PGM_RSRC2_PS, 16 << 1);
        shader.registers.set(Register::SPI_PS_INPUT_ENA, PIXEL_INPUTS);
        shader.registers.set(Register::SPI_PS_INPUT_ADDR, PIXEL_INPUTS);
        shader.registers.set(Register::SPI_SHADER_COL_FORMAT, 9);
    }
    shader
}

#[test]
fn any_instruction_with_any_descriptor_gives_a_valid_module() {
    let (mut translator, mut memory) = (Translator::default(), Regions::default());
    memory.write(REGISTERS, &[0; 16]);
    let formats: Vec<_> = DataFormat::all().collect();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (shader, mut options) = (shader(rng), random_options(rng));
        // Without the last, floats are held as integers.
        let optional = REPLACEABLE.into_iter().chain([Feature::SpecialValues32]).filter(|_| rng.bool());
        options.profile.features = Profile::full().features.without(optional.collect());
        let ty = ImageType::ALL[rng.usize(..8)];
        let image = ImageDescriptor {
            depth: rng.u32(1..20),
            ..ImageDescriptor::new(IMAGE, formats[rng.usize(..formats.len())], ty, 8, 8)
        };
        let sampler = [(); 4].map(|()| rng.u32(..));
        let user_data = [&image.to_words()[..], &sampler, &[REGISTERS as u32, 0, 16, RAW_BUFFER]].concat();

        let plan = translator.analyse(&shader, &options).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let mut resolved = Resolved::default();
        plan.resolve(&user_data, &mut &memory, &mut resolved);
        let key = (seed % 4 != 0).then_some(&resolved.key);
        let translation =
            translator.emit(&plan, key, Location::in_set(0)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        shaderlift_ir::verify(translation.ir.module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        shaderlift_testkit::validate(&translation).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}
