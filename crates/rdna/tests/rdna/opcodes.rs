//! Walks the opcode space with `llvm-mc`: what it knows must disassemble to the same text, and translate.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use fastrand::Rng;
use shaderlift_ir::Builder;
use shaderlift_rdna::{
    Cause, Chip, Code, CodeObject, Error, Fill, Lifter, Listing, Register, Shader, ShaderStage, Status,
};
use shaderlift_testkit::tool_output;

use crate::kernels::{assemble, guest};

/// Room for the longest instruction.
type Words = [u32; 5];

const NOP: u32 = 0xbf80_0000;
/// How many times every instruction is changed a little, keeping each change that LLVM takes.
const ROUNDS: usize = 16;

/// The fixed bits, the opcode's lowest bit and width, and other bits to try in each word.
type Encoding = (u32, u32, u32, &'static [u32], &'static [u32]);

const ENCODINGS: &[Encoding] = &[
    (0xbe80_0000, 8, 8, &[0x10_000c, 0x000c, 0x10_0000], &[NOP]),
    (0xbf00_0000, 16, 7, &[0x1614], &[NOP]),
    (0xbf80_0000, 16, 7, &[1, 0], &[NOP]),
    (0xb000_0000, 23, 5, &[0x04_0001, 0x0001], &[7]),
    (0x8000_0000, 23, 7, &[0x04_1614], &[NOP]),
    (0xf400_0000, 18, 8, &[0x404, 0x4, 0x400, 0], &[0xfa00_0010, 0]),
    (0x0000_0000, 25, 6, &[0x10_0500, 0x10_04f9, 0x10_04fa, 0x10_04e9, 0], &[0, 0x0606_0600]),
    (0x7e00_0000, 9, 8, &[0x10_0100, 0x10_00f9, 0x10_00fa, 0x10_00e9, 0], &[0, 0x6_0600]),
    (0x7c00_0000, 17, 8, &[0x500, 0x4f9], &[0x0606_0000]),
    (0xd400_0000, 16, 10, &[8, 126, 0], &[0x0412_0500, 0x0062_0500, 0x0060_2d00, 0x2_0500, 0x2d00, 0x2c14, 0x100, 0]),
    (0xcc00_0000, 16, 7, &[0x4008], &[0x1c12_0500, 0x1802_0500]),
    (0xc800_0000, 16, 2, &[0x10_1502], &[NOP]),
    (
        0xd800_0000,
        18,
        8,
        &[0, 0x2_0000],
        &[0x0804_0201, 0x0800_0201, 0x0800_0001, 0x0800_0000, 0x4_0201, 0x201, 0x200, 1, 0],
    ),
    (
        0xdc00_0000,
        18,
        7,
        &[0, 0x4000, 0x8000, 0x1_0000, 0x1_8000],
        &[0x087d_0200, 0x087d_0000, 0x7d_0200, 0x808_0000, 0x8_0200],
    ),
    (0xe000_0000, 18, 8, &[0, 0x4000], &[0x8000_0800, 0]),
    (0xe8b0_0000, 16, 3, &[0], &[0x8000_0800, 0x8020_0800]),
    (0xf000_0000, 18, 7, &[0x108, 0x109, 0x131, 0x308, 0x9f01], &[0xa2_0402, 0x2_0402]),
    (0xf800_0000, 26, 0, &[0xf], &[0x0302_0100]),
];

/// The first line of `llvm-mc`'s answer to each question, if it has one.
fn ask(chip: Chip, wave_size: u32, action: &str, questions: impl Iterator<Item = String>) -> Vec<Option<String>> {
    let separator = if action == "-assemble" { "\ns_nop 0xaaaa\n" } else { "\n[0xaa,0xaa,0x80,0xbf]\n" };
    let input: String = questions.map(|question| question + separator).collect();
    let machine = [format!("-mcpu={chip}"), format!("-mattr=+wavefrontsize{wave_size}")];
    let mut command = Command::new("llvm-mc-22");
    let output =
        tool_output(command.args(["-triple=amdgcn", action, "-show-encoding"]).args(machine), input.as_bytes())
            .unwrap();
    assert!(output.status.code().is_some(), "llvm-mc crashed");
    let first_line =
        |answer: &str| answer.lines().find(|line| line.starts_with('\t')).map(|line| line.trim().to_owned());
    String::from_utf8(output.stdout).unwrap().split("\ts_nop 0xaaaa").map(first_line).collect()
}

/// The text of each candidate that is valid. LLVM's disassembler takes much that is not, so its assembler decides.
fn ask_llvm(chip: Chip, wave_size: u32, candidates: &[Words]) -> Vec<(Words, String)> {
    let bytes = |words: &Words| {
        words.map(u32::to_le_bytes).as_flattened().iter().map(|byte| format!("{byte:#04x},")).collect::<String>()
    };
    let answers = ask(chip, wave_size, "-disassemble", candidates.iter().map(|words| format!("[{}]", bytes(words))));
    // Both let a comparison write to a read-only source.
    let is_sound = |text: &String| !(text.contains("/*") || text.starts_with("v_cmp_") && text.contains("_e64 src_"));
    let text = |answer: String| Some(answer.split_once(';')?.0.trim_end().replace("  ", " ")).filter(is_sound);
    let known: Vec<_> =
        candidates.iter().zip(answers).filter_map(|(&words, answer)| Some((words, text(answer?)?))).collect();

    let answers = ask(chip, wave_size, "-assemble", known.iter().map(|(_, text)| text.clone()));
    let comes_back = |words, answer: String| {
        answer
            .split_once("encoding: [")
            .is_some_and(|(_, encoding)| bytes(&words).starts_with(encoding.trim_end_matches(']')))
    };
    known.into_iter().zip(answers).filter_map(|(known, answer)| comes_back(known.0, answer?).then_some(known)).collect()
}

/// LLVM's printer cannot cope with the SDWA selector that has no name.
fn has_reserved_selector([first, second, ..]: Words) -> bool {
    first & 0x8000_01ff == 0xf9 && [8, 16, 24].iter().any(|low| second >> low & 7 == 7)
}

fn mutate(rng: &mut Rng, original: Words) -> Words {
    const SOURCES: [u32; 14] = [20, 106, 108, 124, 125, 126, 129, 208, 235, 242, 248, 253, 255, 255];
    const LITERALS: [u32; 8] = [5, 0x3c00, 0xffff, 0x1_0005, 0x3f80_0000, 0x3ff0_0000, 0x1234_5678, u32::MAX];
    let mut words = original;
    let word = &mut words[rng.usize(..2)];
    match rng.u8(..6) {
        0 => {
            let (low, width) = [(0, 8), (8, 8), (0, 9), (9, 9), (18, 9)][rng.usize(..5)];
            *word = *word & !(((1 << width) - 1) << low) | SOURCES[rng.usize(..SOURCES.len())] << low;
        }
        1 => words[rng.usize(1..3)] = LITERALS[rng.usize(..LITERALS.len())],
        2 => *word ^= rng.u32(..16) << rng.u32(..29),
        _ => *word ^= 1 << rng.u32(..32),
    }
    if has_reserved_selector(words) { original } else { words }
}

fn mnemonic(text: &str) -> &str {
    let name = text.split(' ').next().unwrap();
    ["_e32", "_e64", "_sdwa", "_dpp"].iter().find_map(|form| name.strip_suffix(form)).unwrap_or(name)
}

/// A plain instance of every form of every opcode, and then seeded variations of them.
fn explore(chip: Chip, wave_size: u32) -> [Vec<(Words, String)>; 2] {
    let mut candidates = Vec::new();
    for &(fixed, low, width, firsts, seconds) in ENCODINGS {
        for (opcode, first) in (0..1 << width).flat_map(|opcode| firsts.iter().map(move |first| (opcode, first))) {
            candidates.extend(seconds.iter().map(|&second| [fixed | opcode << low | first, second, NOP, NOP, NOP]));
        }
    }
    let mut plain = ask_llvm(chip, wave_size, &candidates);
    let mut seen = BTreeSet::new();
    plain.retain(|(_, text)| seen.insert((text.split(' ').next().unwrap().to_owned(), text.contains("dpp8"))));

    let (mut rng, mut varied) = (Rng::with_seed(u64::from(wave_size) + chip as u64), Vec::new());
    let mut current: Vec<_> = plain.iter().map(|(words, _)| *words).collect();
    for _ in 0..ROUNDS {
        let candidates: Vec<_> = current.iter().map(|&words| mutate(&mut rng, words)).collect();
        let accepted: BTreeMap<_, _> = ask_llvm(chip, wave_size, &candidates).into_iter().collect();
        for ((words, candidate), (_, first_text)) in current.iter_mut().zip(candidates).zip(&plain) {
            if accepted.get(&candidate).is_some_and(|text| mnemonic(text) == mnemonic(first_text)) {
                *words = candidate;
            }
        }
        varied.extend(accepted);
    }
    [plain, varied]
}

/// A kernel with room for one instruction, before which `s[12:13]` points past it.
struct Template {
    file: Vec<u8>,
    slot: usize,
    lifter: Lifter,
    builder: Builder,
}

impl Template {
    fn new(chip: Chip, wave_size: u32) -> Self {
        let body = "s_getpc_b64 s[12:13]; s_add_u32 s12, s12, 28; s_addc_u32 s13, s13, 0; .fill 5, 4, 0xbf80aaaa";
        let file = assemble(&guest(chip.name(), wave_size), &[body]);
        let slot = file.windows(4).position(|word| word == 0xbf80_aaaa_u32.to_le_bytes()).unwrap();
        Self { file, slot, lifter: Lifter::default(), builder: Builder::default() }
    }

    fn translate(&mut self, words: &[u32], text: &str) -> Result<(), Cause> {
        if text.starts_with("v_interp") || text.starts_with("exp ") {
            return self.translate_in_stage(words, text);
        }
        let padded = words.iter().chain(&[NOP; 5]).take(5).flat_map(|word| word.to_le_bytes());
        self.file.splice(self.slot..self.slot + 20, padded);
        let object = CodeObject::parse(&self.file).unwrap();
        let outcome = self.lifter.lift(&object, &object.kernels()[0], &mut self.builder);
        self.judge(outcome, text)
    }

    fn translate_in_stage(&mut self, words: &[u32], text: &str) -> Result<(), Cause> {
        const END: u32 = 0xbf81_0000;
        let is_for_vertices = ["exp pos", "exp param", "exp prim"].iter().any(|start| text.starts_with(start));
        let formats = if text.contains("compr") { 0x4444_4444 } else { 0x9999_9999 };
        let object = CodeObject::parse(&self.file).unwrap();
        let shader = Shader {
            chip: object.chip(),
            stage: if is_for_vertices { ShaderStage::Geometry } else { ShaderStage::Pixel },
            wave_size: object.kernels()[0].wave_size(),
            code: Code { address: 0, bytes: words.iter().chain(&[END]).flat_map(|word| word.to_le_bytes()).collect() },
            next: None,
            scratch_bytes: 0,
            registers: [Register::SPI_SHADER_COL_FORMAT, Register::SPI_SHADER_Z_FORMAT]
                .map(|register| (register, formats))
                .into_iter()
                .collect(),
        };
        let outcome = self.lifter.lift_shader(&shader, Fill::Whole, &mut self.builder);
        self.judge(outcome, text)
    }

    fn judge(&self, outcome: Result<u32, Error>, text: &str) -> Result<(), Cause> {
        match outcome {
            Ok(_) => shaderlift_ir::verify(&self.builder).map_err(|error| panic!("{text}: {error}\n{}", *self.builder)),
            Err(Error::Instruction { cause, .. }) => Err(cause),
            Err(other) => panic!("{text}: {other}"),
        }
    }
}

fn walk(chip: Chip, wave_size: u32) {
    let statuses: BTreeMap<_, _> = shaderlift_rdna::opcodes()
        .filter(|opcode| opcode.chips.contains(&chip))
        .map(|opcode| (opcode.name, opcode.status))
        .collect();
    let [plain, varied] = explore(chip, wave_size);
    let known: BTreeSet<_> = plain.iter().map(|(_, text)| mnemonic(text)).collect();
    let ours: BTreeSet<_> = statuses.keys().map(String::as_str).collect();
    assert_eq!(known.symmetric_difference(&ours).collect::<Vec<_>>(), [&""; 0]);
    assert!(varied.len() > 5 * plain.len());

    let (mut template, mut failures) = (Template::new(chip, wave_size), Vec::new());
    for (position, (words, text)) in plain.iter().chain(&varied).enumerate() {
        let listing = Listing::of_code(chip, wave_size, words.map(u32::to_le_bytes).as_flattened());
        let line = &listing.lines[0];
        if line.text != *text {
            failures.push(format!("{:08x?}: LLVM has `{text}`, and we have `{}`", line.words, line.text));
            continue;
        }
        let is_plain = position < plain.len();
        match (statuses[mnemonic(text)], template.translate(&line.words, text)) {
            (Status::Translated, Ok(())) => {}
            (Status::Privileged, Err(Cause::Privileged)) => {}
            // Only a pixel's exports can be compressed, and it has 32 attributes.
            (Status::Translated, Err(Cause::WrongStage)) if !is_plain && text.starts_with("exp p") => {}
            (Status::Translated, Err(Cause::BadOperand)) if !is_plain && text.starts_with("v_interp") => {}
            (Status::Translated, Err(_)) if !is_plain && depends_on_operands(text) => {}
            (status, outcome) => failures.push(format!("`{text}` is {status:?}, but gave {outcome:?}")),
        }
    }
    let count = failures.len();
    failures.sort_by_key(String::len);
    failures.dedup();
    assert!(count == 0, "{count} failures:\n{}", failures.join("\n"));
}

/// Whether the operands name a place that may not exist, or something that only graphics or a trap handler has.
fn depends_on_operands(text: &str) -> bool {
    ["branch", "pc_b64", "s_call", "s_subvector", "hwreg", "movrels", "sendmsg", "src_lds_direct", "src_pops"]
        .iter()
        .chain(&["attr", "lwe"])
        .any(|part| text.contains(part))
}

#[test]
fn every_opcode_of_gfx1013() {
    walk(Chip::Gfx1013, 64);
}

#[test]
fn every_opcode_of_gfx1030() {
    walk(Chip::Gfx1030, 32);
}
