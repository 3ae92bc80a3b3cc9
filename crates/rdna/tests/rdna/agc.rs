//! AGC files, laid out by hand from the description of their header.

use std::process::Command;

use shaderlift_ir::Builder;
use shaderlift_rdna::{AgcError, AgcFile, Error, Fill, Lifter, Part, Register, ShaderStage};
use shaderlift_testkit::tool_output;

const END: u32 = 0xbf81_0000;
/// `s_setpc_b64 s[6:7]`.
const JUMP: u32 = 0xbe80_2006;
const NGG_WAVE32: u32 = 1 << 13 | 1 << 22;

/// What a file holds. Registers are pairs of an offset and a value.
#[derive(Clone, Copy, Default)]
struct Contents<'a> {
    kind: u8,
    shader_registers: &'a [u32],
    context_registers: &'a [u32],
    specials: &'a [u32],
    inputs: &'a [u32],
    code: &'a [u32],
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Contents<'_> {
    fn header(self, is_bare: bool) -> Vec<u8> {
        let mut file = [b"1234\x18".as_slice(), &[0; 0x5b]].concat();
        let code = if is_bare { self.code } else { &[] };
        let parts = [
            (0x20, self.shader_registers),
            (0x18, self.context_registers),
            (0x28, self.specials),
            (0x30, self.inputs),
            (0x10, code),
        ];
        for (field, words) in parts.into_iter().filter(|part| !part.1.is_empty()) {
            let pointer = file.len() - if is_bare { 0 } else { field };
            file[field..][..8].copy_from_slice(&(pointer as u64).to_le_bytes());
            file.extend(bytes(words));
        }
        (file[0x50], file[0x54], file[0x5a], file[0x5c]) =
            (self.inputs.len() as u8, 3, self.kind, self.shader_registers.len() as u8 / 2);
        if !is_bare {
            (file[0x44], file[0x5b]) = (4 * self.code.len() as u8, self.context_registers.len() as u8 / 2);
        }
        file
    }

    fn elf(self) -> Vec<u8> {
        let listed = |contents: Vec<u8>| contents.iter().map(|byte| format!(".byte {byte}\n")).collect::<String>();
        let (header, code) = (listed(self.header(false)), listed(bytes(self.code)));
        let source = format!(".section .shader_header\n{header}.section .shader_text\n{code}.ascii \"trailer\"");
        let mut command = Command::new("llvm-mc-22");
        tool_output(command.args(["-triple=amdgcn", "-mcpu=gfx1013", "-filetype=obj"]), source.as_bytes())
            .unwrap()
            .stdout
    }

    fn read(self) -> AgcFile {
        let [bare, elf] = [self.header(true), self.elf()].map(|file| {
            assert!(AgcFile::is_agc_file(&file));
            AgcFile::parse(&file).unwrap()
        });
        assert_eq!(bare, elf);
        bare
    }
}

const PIXELS: Contents = Contents {
    kind: 1,
    shader_registers: &[0x0a, 0x2c_0000, 0x0b, 6],
    context_registers: &[0x1b3, 2, 0x1b6, 0x8002],
    specials: &[],
    inputs: &[0x20, 0x21 | 1 << 22],
    code: &[END],
};

#[test]
fn both_forms_give_the_same_shader() {
    let AgcFile { part, shader } = PIXELS.read();
    assert_eq!((part, shader.stage, shader.wave_size), (Part::Whole, ShaderStage::Pixel, 32));
    assert_eq!((shader.user_words(), shader.scratch_bytes, &shader.code.bytes), (3, 12, &bytes(&[END])));
    let registers = [Register::SPI_PS_INPUT_ENA, Register::spi_ps_input_cntl(0), Register::spi_ps_input_cntl(1)];
    assert_eq!(registers.map(|register| shader.registers.get(register)), [2, 0, 1 | 1 << 10]);

    let compute = |modifier| {
        Contents { specials: &[0, 0, 0, 0, modifier, 0, 0, 0, 0, 0], code: &[END], ..Default::default() }.read()
    };
    assert_eq!([0, 1 << 15].map(|modifier| compute(modifier).shader.wave_size), [64, 32]);
}

#[test]
fn halves_join_with_room_for_both() {
    let specials = &[0x25b, 0, 0x2d5, NGG_WAVE32, 0, 0, 0, 0, 0x29b, 2];
    let half =
        |kind, shader_registers, code| Contents { kind, shader_registers, specials, code, ..Default::default() }.read();
    let (front, back) =
        (half(4, &[0x8a, 1, 0x8b, 5 << 1], &[JUMP]), half(6, &[0x8a, 9, 0x8b, 2 << 1 | 3 << 19], &[END]));
    let AgcFile { part, shader } = front.join(&back).unwrap();
    assert_eq!((part, shader.resources(), shader.shared_bytes()), (Part::Whole, [9, 5 << 1 | 3 << 19], 1536));

    let mut module = Builder::default();
    for (shader, traps) in [(&shader, false), (&front.shader, true)] {
        assert_eq!(Lifter::default().lift_shader(shader, Fill::Whole, &mut module), Ok(2));
        assert_eq!(module.to_string().contains("trap true"), traps);
    }
    for (first, second) in [(&back, &front), (&front, &front), (&PIXELS.read(), &back)] {
        assert_eq!(first.join(second), Err(Error::Agc(AgcError::Unrelated)));
    }
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    let file = PIXELS.header(true);
    let changed = |offset: usize, byte| {
        let mut file = file.clone();
        file[offset] = byte;
        AgcFile::parse(&file)
    };
    assert_eq!(
        (changed(4, 0x17), changed(0x5a, 9)),
        (Err(AgcError::Version(0x17).into()), Err(AgcError::Kind(9).into()))
    );
    for length in 0..file.len() - 4 {
        assert!(matches!(AgcFile::parse(&file[..length]), Err(Error::Agc(AgcError::Outside { .. }))), "{length}");
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let (mut lifter, mut module) = (Lifter::default(), Builder::default());
    let attempts = (0..4000).map(|_| changed(rng.usize(..file.len()), [0, 1, 0x80, 0xff, rng.u8(..)][rng.usize(..5)]));
    let lifted = attempts.filter(|read| {
        read.as_ref().is_ok_and(|file| lifter.lift_shader(&file.shader, Fill::Whole, &mut module).is_ok())
    });
    assert!((1000..4000).contains(&lifted.count()));
}
