//! Draws. Expected values are worked out from Vulkan's rules for rasterisation and from AMD's register manual.

mod exports;
mod groups;
mod inputs;
mod vertices;

use ash::vk::Format;
use shaderlift::ir::Ports;
use shaderlift::rdna::{Register, Shader, ShaderStage};
use shaderlift::{Capture, CapturedShader, Draw, Entry, Options, Translator, Work};
use shaderlift_target::{Features, Profile};
use shaderlift_testkit::validate;
use shaderlift_vulkan::{Form, Replay};

use super::{DATA, halves, host, memory, replay, shader};

const SIZE: u32 = 16;
/// Denormals of `f32` are flushed, and the others are kept.
const MODE: u32 = 0xc0 << 12 | 15;
const CENTER_WEIGHTS: u32 = 1 << 1;

/// A position, then two parameters.
type Vertex = [[f32; 4]; 3];
type State<'a> = &'a [(Register, u32)];

/// Loads the [`Vertex`] with the number in `v0` from the address in `s[0:1]`, into `v[12:23]`.
const FETCH: &str = "v_mul_u32_u24 v1, 48, v0
    global_load_dwordx4 v[12:15], v1, s[0:1]
    global_load_dwordx4 v[16:19], v1, s[0:1] offset:16
    global_load_dwordx4 v[20:23], v1, s[0:1] offset:32
    s_waitcnt vmcnt(0)";
const EXPORT: &str = "exp pos0 v12, v13, v14, v15 done; exp param0 v16, v17, v18, v19; exp param1 v20, v21, v22, v23";
const COLOR: &str = "exp mrt0 v20, v21, v22, v23 done vm";

/// A triangle that covers the target, with a different w at each corner.
fn triangle(parameters: [[[f32; 4]; 2]; 3]) -> [Vertex; 3] {
    let corners = [([-1.0, -1.0], 1.0), ([3.0, -1.0], 2.5), ([-1.0, 3.0], 0.7)];
    std::array::from_fn(|corner| {
        let (([x, y], w), [first, second]) = (corners[corner], parameters[corner]);
        [[x * w, y * w, 0.5 * w, w], first, second]
    })
}

/// A [`triangle`] whose every component of every parameter is different.
fn varied() -> [Vertex; 3] {
    let value = |corner: usize, slot: usize| [1.0, 4.0, -3.0][corner] * (slot + 1) as f32 + slot as f32 / 8.0;
    triangle([0, 1, 2].map(|corner| [0, 4].map(|first| [0, 1, 2, 3].map(|slot| value(corner, first + slot)))))
}

/// Each corner's share at a point of the target, linear on the screen.
fn linear_shares([x, y]: [f64; 2]) -> [f64; 3] {
    let [i, j] = [x, y].map(|position| position / f64::from(2 * SIZE));
    [1.0 - i - j, i, j]
}

fn inverse_w(point: [f64; 2]) -> f64 {
    linear_shares(point).iter().zip(varied()).map(|(share, [[.., w], ..])| share / f64::from(w)).sum()
}

fn perspective_shares(point: [f64; 2]) -> [f64; 3] {
    std::array::from_fn(|corner| linear_shares(point)[corner] / f64::from(varied()[corner][0][3]) / inverse_w(point))
}

/// A slot of the [`varied`] triangle's parameters, blended.
fn blend(shares: [f64; 3], slot: usize) -> f64 {
    shares.iter().zip(varied()).map(|(share, vertex)| share * f64::from(vertex[1 + slot / 4][slot % 4])).sum()
}

/// Attribute n is parameter n, and the one target takes four words, unless `state` says otherwise.
fn pixel_shader(source: &str, state: State) -> Shader {
    let usual = [
        (Register::SPI_SHADER_PGM_RSRC1_PS, MODE),
        (Register::SPI_PS_INPUT_ENA, CENTER_WEIGHTS),
        (Register::spi_ps_input_cntl(1), 1),
        (Register::SPI_SHADER_COL_FORMAT, 9),
    ];
    shader(ShaderStage::Pixel, &format!("{source}; s_endpgm"), &[&usual, state].concat())
}

fn vertex_shader(source: &str, state: State) -> Shader {
    let usual = [(Register::SPI_SHADER_PGM_RSRC1_VS, MODE), (Register::SPI_SHADER_PGM_RSRC2_VS, 4 << 1)];
    shader(ShaderStage::Vertex, &format!("{source}; s_endpgm"), &[&usual, state].concat())
}

/// Interpolates the channels of attributes into `v20` and on, with the weights that start at a register.
fn interpolate(weights: u32, channels: &[&str]) -> String {
    let pair = |(register, channel)| {
        format!(
            "v_interp_p1_f32 v{register}, v{weights}, attr{channel}; v_interp_p2_f32 v{register}, v{}, attr{channel};",
            weights + 1
        )
    };
    (20..).zip(channels).map(pair).collect()
}

/// Shows the first parameter.
fn plain_pixels() -> Shader {
    pixel_shader(&(interpolate(0, &["0.x", "0.y", "0.z", "0.w"]) + COLOR), &[])
}

/// A draw into one target of four floats. Each shader's user data is the address of the vertices.
fn draw(shaders: &[Shader], vertices: &[Vertex]) -> Capture {
    let words: Vec<_> = vertices.as_flattened().as_flattened().iter().map(|number| number.to_bits()).collect();
    let captured = |shader: &Shader| CapturedShader { shader: shader.clone(), user_data: halves(DATA).to_vec() };
    let draw = Draw {
        vertices: vertices.len() as u32,
        instances: 1,
        indices: None,
        size: [SIZE; 2],
        colour_formats: vec![Format::R32G32B32A32_SFLOAT.as_raw() as u32],
        depth: false,
    };
    Capture {
        shaders: shaders.iter().map(captured).collect(),
        memory: memory([(DATA, &words)]),
        work: Some(Work::Draw(draw)),
    }
}

/// A [`draw`] of vertices that are passed on as they are.
fn shade(pixels: Shader, vertices: &[Vertex]) -> Capture {
    draw(&[vertex_shader(&format!("{FETCH}; {EXPORT}"), &[]), pixels], vertices)
}

fn work(capture: &mut Capture) -> &mut Draw {
    let Some(Work::Draw(draw)) = &mut capture.work else { panic!("it is not a draw") };
    draw
}

fn render(capture: &Capture) -> Replay {
    let replay = replay(capture, &host(), Form::Specialised);
    assert!(replay.faults.is_empty() && replay.misses.is_empty(), "{:?} {:?}", replay.faults, replay.misses);
    replay
}

/// The words of each pixel of a target that has four.
fn texels(replay: &Replay, target: usize) -> Vec<[u32; 4]> {
    let words: Vec<_> =
        replay.colours[target].texels.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    words.as_chunks().0.to_vec()
}

fn centres() -> impl Iterator<Item = [f64; 2]> {
    (0..SIZE * SIZE).map(|pixel| [pixel % SIZE, pixel / SIZE].map(|axis| f64::from(axis) + 0.5))
}

#[track_caller]
fn expect_colors(capture: &Capture, expected: impl Fn([f64; 2]) -> [f64; 4]) {
    for (centre, texel) in centres().zip(texels(&render(capture), 0)) {
        let (found, wanted) = (texel.map(f32::from_bits), expected(centre));
        let is_close = |(found, wanted): (f32, f64)| (f64::from(found) - wanted).abs() <= 1e-4 * (1.0 + wanted.abs());
        assert!(found.into_iter().zip(wanted).all(is_close), "at {centre:?}: {found:?}, not {wanted:?}");
    }
}

/// Translates for a device that has everything, checks that the result is valid, and says what it needs and has.
fn reflect(shader: &Shader) -> (Features, Ports) {
    let (mut translator, mut profile) = (Translator::default(), Profile::full());
    profile.measured.exact_constant_varyings = true;
    let translation = translator.translate(Entry::Shader(shader), &Options { profile, ..Options::default() }).unwrap();
    validate(&translation).unwrap();
    (translation.requirements.features, translation.ir.ports())
}

fn refusal(shader: &Shader) -> String {
    Translator::default().translate(Entry::Shader(shader), &Options::default()).unwrap_err().to_string()
}
