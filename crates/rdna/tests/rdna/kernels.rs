//! Makes small kernels, and runs them on the interpreter as they are lifted.

use std::path::PathBuf;

use fastrand::Rng;
use shaderlift_ir::Builder;
use shaderlift_rdna::{Argument, CodeObject, Launch, Lifter};
use shaderlift_target::Faults;
use shaderlift_testkit::random::edgy_word;
use shaderlift_testkit::{AssemblyKernel, Compiler, Guest, Refusal};

/// What a lane starts with in `v[0:7]`.
pub type Inputs = [u64; 4];
/// What it ends with in `v[8:11]`.
pub type Outputs = [u64; 2];

pub fn guest(chip: &str, wave_size: u32) -> Guest {
    Guest { chip: chip.into(), wave_size, flush_denormals: false, flat_scratch: false }
}

pub fn usual() -> Guest {
    guest("gfx1030", 32)
}

fn read(object: Result<PathBuf, Refusal>) -> Vec<u8> {
    std::fs::read(object.unwrap_or_else(|Refusal(message)| panic!("{message}"))).unwrap()
}

pub fn compile(guest: &Guest, source: &str, flags: &[&str]) -> Vec<u8> {
    read(Compiler::new().unwrap().opencl(source, guest, false, flags).unwrap())
}

pub fn compile_with_libclc(guest: &Guest, source: &str, flags: &[&str]) -> Vec<u8> {
    read(Compiler::new().unwrap().opencl(source, guest, true, flags).unwrap())
}

/// A kernel that runs each body in turn, in which `;` parts instructions.
///
/// A body finds its lane's [`Inputs`] in `v[0:7]`, the first lane's in `s[20:27]`, the last input again in `v[8:9]`,
/// and zeros in `v[10:11]`. Its inputs lie at `v31` in the buffer at `s[8:9]`. It starts in IEEE mode with denormals kept.
pub fn assemble(guest: &Guest, bodies: &[impl AsRef<str>]) -> Vec<u8> {
    let scalars: String = (0..8).map(|word| format!("v_readfirstlane_b32 s{}, v{word};", 20 + word)).collect();
    let mut source = String::from("s_mul_i32 s6, s6, s12; v_add_lshl_u32 v31, s6, v0, 5; s_mov_b64 s[14:15], exec;");
    for body in bodies {
        source += &format!(
            "s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0x3f0; global_load_dwordx4 v[0:3], v31, s[8:9];
            global_load_dwordx4 v[4:7], v31, s[8:9] offset:16; {scalars} v_mov_b32 v8, v6; v_mov_b32 v9, v7;
            v_mov_b32 v10, 0; v_mov_b32 v11, 0; {}; s_mov_b64 exec, s[14:15]; global_store_dwordx4 v31, v[8:11], s[10:11];
            s_add_u32 s10, s10, s13; s_addc_u32 s11, s11, 0;",
            body.as_ref()
        );
    }
    let arguments = vec![("global_buffer", 8), ("global_buffer", 8), ("by_value", 4), ("by_value", 4)];
    let kernel = AssemblyKernel { source: &source.replace(';', "\n"), arguments, lds_bytes: 4096, scratch_bytes: 64 };
    read(Compiler::new().unwrap().assemble(&kernel.file(guest), guest).unwrap())
}

pub fn disassemble(file: &[u8]) -> String {
    CodeObject::parse(file).unwrap().disassemble(Some("test")).unwrap().to_string()
}

/// Checks that the compiler chose the opcodes that a test is about.
pub fn assert_uses(file: &[u8], opcodes: &str) {
    let listing = disassemble(file);
    opcodes.split_whitespace().for_each(|opcode| assert!(listing.contains(opcode), "no {opcode} in:\n{listing}"));
}

pub fn launch(groups: u32, lanes: u32) -> Launch {
    Launch {
        groups: [groups, 1, 1],
        group_size: [lanes, 1, 1],
        global_offset: [0; 3],
        dimensions: 1,
        hidden_layout: None,
    }
}

/// Runs the first kernel, and gives the final contents of its last buffer argument.
pub fn interpret(file: &[u8], launch: &Launch, arguments: Vec<Argument>) -> (Vec<u8>, Faults) {
    let (object, mut builder) = (CodeObject::parse(file).unwrap(), Builder::default());
    let (kernel, buffers) =
        (&object.kernels()[0], arguments.iter().filter(|argument| matches!(argument, Argument::Buffer(_))).count());
    Lifter::default().lift(&object, kernel, &mut builder).unwrap_or_else(|error| panic!("{error}"));
    let mut expanded = Builder::default();
    shaderlift_plan::Specialiser::default().generalise(
        &builder,
        &shaderlift_rdna::Descriptors,
        &Default::default(),
        &mut expanded,
    );
    let mut dispatch = object.dispatch(kernel, launch, arguments).unwrap();
    let faults = shaderlift_interp::run(&expanded, &mut dispatch).unwrap_or_else(|error| panic!("{error}"));
    (dispatch.buffers.swap_remove(buffers - 1).bytes, faults)
}

pub fn to_bytes(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn from_bytes(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|number| u64::from_le_bytes(*number)).collect()
}

/// Runs the bodies in groups of `lanes`, with one lane for each input, and gives each body's outputs and the faults.
pub fn try_run(
    guest: &Guest,
    bodies: &[impl AsRef<str>],
    lanes: u32,
    inputs: &[Inputs],
) -> (Vec<Vec<Outputs>>, Faults) {
    let (size, word) = (size_of_val(inputs), |number: u32| Argument::Value(number.to_le_bytes().into()));
    let buffers = [to_bytes(inputs.as_flattened()), vec![0; size * bodies.len()]].map(Argument::Buffer);
    let arguments = buffers.into_iter().chain([word(lanes), word(size as u32)]).collect();
    let (bytes, faults) = interpret(&assemble(guest, bodies), &launch(inputs.len() as u32 / lanes, lanes), arguments);
    let outputs = bytes.chunks(size).map(|bytes| from_bytes(bytes).chunks(4).map(|lane| [lane[0], lane[1]]).collect());
    (outputs.collect(), faults)
}

pub fn run(guest: &Guest, bodies: &[impl AsRef<str>], lanes: u32, inputs: &[Inputs]) -> Vec<Vec<Outputs>> {
    let (outputs, faults) = try_run(guest, bodies, lanes, inputs);
    assert!(faults.is_empty(), "{faults:x?}");
    outputs
}

/// Reports the first wrong lane of each body, given `wrong(body, lane, outputs)`.
pub fn judge(
    bodies: &[impl AsRef<str>],
    inputs: &[Inputs],
    outputs: &[Vec<Outputs>],
    wrong: impl Fn(usize, usize, Outputs) -> Option<String>,
) {
    let failure = |body: usize| {
        let (lane, wanted) =
            (0..inputs.len()).find_map(|lane| Some((lane, wrong(body, lane, outputs[body][lane])?)))?;
        Some(format!(
            "`{}` in lane {lane} of {:x?} gave {:x?}, not {wanted}",
            bodies[body].as_ref(),
            inputs[lane],
            outputs[body][lane]
        ))
    };
    let failures: Vec<_> = (0..bodies.len()).filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

pub fn edgy_inputs(count: usize) -> Vec<Inputs> {
    let mut rng = Rng::with_seed(count as u64);
    (0..count).map(|_| [0; 4].map(|_| u64::from(edgy_word(&mut rng)) << 32 | u64::from(edgy_word(&mut rng)))).collect()
}
