//! Shaders in assembly, run as captures. Expected values are worked out from AMD's manual.

mod addressing;
mod formats;
mod plans;
mod stages;
mod waves;

use shaderlift::rdna::descriptor::BufferDescriptor;
use shaderlift::rdna::{Chip, Code, Register, Shader, ShaderStage};
use shaderlift::{Capture, CapturedShader, Entry, Options, Phase, Regions, Translator, Work};
use shaderlift_target::{Faults, Feature, Profile};
use shaderlift_testkit::{Compiler, Guest, validate_words};
use shaderlift_vulkan::{Form, Replay, Staged};

use crate::DEVICE;

/// Where a compute shader leaves its results. Their descriptor is the first four words of user data.
const RESULTS: u64 = 0x10_0000;
const RESULTS_BYTES: u32 = 0x8000;
/// High enough that its upper word has a sign.
const DATA: u64 = 0xffff_8000_0020_0000;

/// A wave64 shader in the usual mode of games. Instructions are parted by `;` or lines.
fn shader(stage: ShaderStage, source: &str, registers: &[(Register, u32)]) -> Shader {
    let guest = Guest { chip: "gfx1013".into(), wave_size: 64, ..Guest::default() };
    let bytes = Compiler::new().unwrap().machine_code(&source.replace(';', "\n"), &guest).unwrap();
    let (code, registers) = (Code { address: 0x4000_0000, bytes }, registers.iter().copied().collect());
    Shader { chip: Chip::Gfx1013, stage, wave_size: 64, code, next: None, scratch_bytes: 0, registers }
}

/// One group, whose `user_data` starts at `s4`. `v0` is the lane's number.
fn compute(source: &str, lanes: u32, user_data: &[u32], mut memory: Regions) -> Capture {
    let user_data = [&BufferDescriptor::raw(RESULTS, RESULTS_BYTES).to_words(), user_data].concat();
    let registers = [
        (Register::COMPUTE_PGM_RSRC1, 0xc0 << 12 | 15),
        (Register::COMPUTE_PGM_RSRC2, (user_data.len() as u32) << 1),
        (Register::COMPUTE_NUM_THREAD_X, lanes),
        (Register::COMPUTE_NUM_THREAD_Y, 1),
        (Register::COMPUTE_NUM_THREAD_Z, 1),
    ];
    let source = if source.contains("s_endpgm") { source.into() } else { format!("{source}; s_endpgm") };
    let shader = shader(ShaderStage::Compute, &source, &registers);
    memory.write(RESULTS, &[0xcd; RESULTS_BYTES as usize]);
    Capture {
        shaders: vec![CapturedShader { shader, user_data }],
        memory,
        work: Some(Work::Dispatch { groups: [1; 3] }),
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn memory<const N: usize>(pieces: [(u64, &[u32]); N]) -> Regions {
    let mut memory = Regions::default();
    pieces.into_iter().for_each(|(address, words)| memory.write(address, &bytes(words)));
    memory
}

fn words_at(memory: &Regions, address: u64, count: usize) -> Vec<u32> {
    memory.bytes_at(address).as_chunks().0[..count].iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

fn host() -> Options {
    Options { profile: DEVICE.measure().unwrap(), ..Options::default() }
}

fn replay(capture: &Capture, options: &Options, form: Form) -> Replay {
    let staged = Staged::new(capture, &mut Translator::default(), options, form).unwrap();
    for shader in staged.scene.steps.iter().flat_map(|step| &step.shaders) {
        validate_words(&shader.spirv, shader.requirements.as_ref().unwrap()).unwrap();
    }
    staged.play(&DEVICE).unwrap()
}

/// The host as if it did not check ranges, and bound only at multiples of 256.
fn lesser_host() -> Options {
    let Options { mut profile, .. } = host();
    profile.limits.storage_buffer_alignment = 256;
    let features = profile.features.without([Feature::RobustBufferAccess2, Feature::Storage8].into_iter().collect());
    Options { profile: Profile { features, ..profile }, ..Options::default() }
}

fn interpret(capture: &Capture) -> (Regions, Faults) {
    let (mut translator, mut dispatch) = (Translator::default(), capture.dispatch().unwrap());
    let ir = translator.ir(Entry::Shader(&capture.shaders[0].shader), &Options::default(), Phase::Lifted).unwrap();
    let (faults, mut memory) = (shaderlift_interp::run(ir.module, &mut dispatch).unwrap(), capture.memory.clone());
    memory.update(dispatch.buffers.iter().map(|buffer| (buffer.address, &buffer.bytes[..])));
    (memory, faults)
}

/// The memory that a compute shader leaves, in each way that it can run. None may miss anything.
fn outcomes(capture: &Capture) -> [(&'static str, Regions); 4] {
    let on_device = |options, form| {
        let replay = replay(capture, &options, form);
        assert_eq!(replay.misses, []);
        (replay.memory, replay.faults)
    };
    let ways = [
        ("interpreted", interpret(capture)),
        ("specialised", on_device(host(), Form::Specialised)),
        ("generic", on_device(host(), Form::Generic)),
        ("on a lesser host", on_device(lesser_host(), Form::Specialised)),
    ];
    ways.map(|(way, (memory, faults))| {
        assert!(faults.is_empty(), "{way}: {faults:x?}");
        (way, memory)
    })
}

#[track_caller]
fn expect(capture: &Capture, results: &[u32]) {
    for (way, memory) in outcomes(capture) {
        assert_eq!(words_at(&memory, RESULTS, results.len()), results, "{way}");
    }
}
