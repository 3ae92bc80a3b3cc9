//! Bad files, bad code and bad launches get a message that names the cause, and never a panic.

use fastrand::Rng;
use shaderlift_ir::Builder;
use shaderlift_rdna::{Argument, CodeObject, Error, HiddenLayout, Launch, LaunchError, Lifter, ParameterKind};

use crate::kernels::*;

const SOURCE: &str = "__attribute__((noinline)) float ratio(float a, float b) { return a / b; }
    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void test(global float *out, short count, local float4 *first, local char *second, global int *unused) {
        float own[9] = {1, 2, 3};
        for (int i = 0; i < count; i++) if (out[i] > 0) first[i].x = own[i % 9] = ratio(out[i], second[i]);
        out[0] = own[count];
    }";

/// Does all that can be done with a file. What is lifted must be valid.
fn exercise(lifter: &mut Lifter, file: &[u8]) -> Result<(), Error> {
    let (object, mut builder) = (CodeObject::parse(file)?, Builder::default());
    object.disassemble(None)?;
    for kernel in object.kernels() {
        lifter.lift(&object, kernel, &mut builder)?;
        shaderlift_ir::verify(&builder)
            .unwrap_or_else(|error| panic!("{error}\n{}", object.disassemble(None).unwrap()));
        let arguments = kernel.arguments().iter().map(|parameter| match parameter.kind {
            ParameterKind::Buffer => Argument::Null,
            ParameterKind::Local => Argument::Local(4),
            ParameterKind::Value => Argument::Value(vec![0; parameter.size as usize]),
        });
        let group_size = kernel.required_group_size().unwrap_or([1; 3]);
        object.dispatch(kernel, &Launch { group_size, ..launch(1, 1) }, arguments.collect())?;
    }
    Ok(())
}

fn message(file: &[u8]) -> String {
    exercise(&mut Lifter::default(), file).unwrap_err().to_string()
}

#[test]
fn truncated_files_are_named_as_such() {
    let file = compile(&usual(), SOURCE, &[]);
    for length in 4..file.len() {
        assert!(message(&file[..length]).starts_with(&format!("truncated ELF file: it ends at offset {length:#x}")));
    }
}

#[test]
fn changed_bytes_never_panic() {
    let (mut rng, mut lifter) = (Rng::with_seed(1), Lifter::default());
    for wave_size in [32, 64] {
        let file = compile(&guest("gfx1030", wave_size), SOURCE, &[]);
        let listing = CodeObject::parse(&file).unwrap().disassemble(None).unwrap();
        let first_word = listing.lines[0].words[0].to_le_bytes();
        let start = file.windows(4).position(|word| word == first_word).unwrap();
        let code = start..start + (listing.lines.last().unwrap().offset - listing.lines[0].offset) as usize;
        let mut accepted = 0;
        for round in 0..1000 {
            let mut file = file.clone();
            for _ in 0..rng.usize(1..5) {
                let position = rng.usize(if round % 2 == 0 { code.clone() } else { 0..file.len() });
                file[position] = if rng.bool() { rng.u8(..) } else { file[position] ^ 1 << rng.u8(..8) };
            }
            accepted += usize::from(exercise(&mut lifter, &file).is_ok());
        }
        assert!((150..990).contains(&accepted), "{accepted}");
    }
}

#[test]
fn other_files_are_told_apart() {
    assert_eq!(message(b"kernel void test() {}"), "not an AMDGPU code object");
    assert!(message(&compile(&usual(), SOURCE, &["-c"])).contains("ld.lld -shared"));
    assert!(message(&compile(&guest("gfx1100", 32), SOURCE, &[])).contains("other than gfx1013 and gfx1030"));
}

#[test]
fn bad_code_is_shown_with_its_cause() {
    let doubling: String = (1..22)
        .map(|level| {
            format!(
                "{level}: s_call_b64 s[30:31], {next}f; s_call_b64 s[30:31], {next}f; s_setpc_b64 s[40:41];",
                next = level + 1
            )
        })
        .collect();
    let nest = (0..600)
        .rev()
        .fold(String::new(), |inner, level| format!("s_cbranch_scc0 {level}f; {inner} {level}: s_nop 0;"));
    let cases = [
        (".long 0xd7ff0000, 0", "[d7ff0000 00000000] `.long 0xd7ff0000, 0x00000000`: unknown opcode"),
        (".long 0xd5410000, 0", "unknown opcode"),
        (".long 0xbe810401", "[be810401] `.long 0xbe810401`: an operand or modifier is not valid"),
        ("s_branch 0x7000", "[bf827000] `s_branch 28672`: branch to 0x"),
        ("s_cbranch_scc0 1; s_mov_b32 s28, 0x12345678", "`s_cbranch_scc0 1`: branch to 0x"),
        ("s_branch 1; s_mov_b32 s28, 0xbf800001; s_cbranch_scc0 -3", "`s_branch 1`: branch to 0x"),
        ("s_mov_b32 s28, 0x12345678; s_cbranch_scc0 -2", "in the middle of an instruction"),
        ("s_setpc_b64 s[20:21]", "`s_setpc_b64 s[20:21]`: the target of the indirect jump is not a constant"),
        ("s_call_b64 s[30:31], 1f; 1: s_call_b64 s[30:31], 1b", "the call is recursive"),
        (&"s_call_b64 s[30:31], 0;".repeat(70), "calls nest more than 64 deep"),
        (
            &format!("s_call_b64 s[30:31], 1f; s_endpgm; {doubling} 22: s_setpc_b64 s[40:41]"),
            "more than 1048576 instructions",
        ),
        (&nest, "control flow nests more than 500 deep"),
        ("exp mrt0 v0, off, off, off", "`exp mrt0 v0, off, off, off`: it has no meaning in this stage"),
        ("s_rfe_b64 s[0:1]", "it has no meaning in a user program"),
    ];
    for (body, wanted) in cases {
        let message = message(&assemble(&usual(), &[body]));
        assert!(message.starts_with("at offset 0x") && message.contains(wanted), "{message}");
    }
}

#[test]
fn launches_are_checked_and_laid_out() {
    let object = CodeObject::parse(&compile(&usual(), SOURCE, &[])).unwrap();
    let good = Launch { group_size: [4, 2, 1], ..launch(3, 0) };
    let dispatch = |launch: &Launch, change: &dyn Fn(&mut Vec<Argument>)| {
        let mut arguments = vec![
            Argument::Buffer(vec![7; 20_000]),
            Argument::Value(vec![0; 2]),
            Argument::Local(20),
            Argument::Local(1),
            Argument::Null,
        ];
        change(&mut arguments);
        object.dispatch(&object.kernels()[0], launch, arguments).map_err(|error| error.to_string())
    };
    let refusal = |change: &dyn Fn(&mut Vec<Argument>)| dispatch(&good, change).unwrap_err();
    assert_eq!(refusal(&|arguments| arguments.truncate(2)), "kernel `test` takes 5 arguments, but 2 were given");
    assert_eq!(refusal(&|arguments| arguments.swap(0, 2)), "argument 1 must be a buffer, but local memory was given");
    assert_eq!(
        refusal(&|arguments| arguments[1] = Argument::Value(vec![0; 4])),
        "argument 2 must have 2 bytes, but 4 were given"
    );
    assert!(
        refusal(&|arguments| arguments[2] = Argument::Local(u32::MAX))
            .ends_with("of local memory, and the limit is 65536")
    );
    assert!(dispatch(&launch(1, 8), &|_| {}).unwrap_err().contains("requires a group size of [4, 2, 1]"));

    let dispatch = dispatch(&good, &|_| {}).unwrap();
    let first = &dispatch.buffers[0];
    assert_ne!(first.address >> 32, (first.address + first.bytes.len() as u64) >> 32);
    assert!(dispatch.specialization.contains(&(shaderlift_target::host::SHARED_WORDS_ID, 9)));
}

#[test]
fn hidden_arguments_and_the_packet_describe_the_launch() {
    let source = "kernel void test(global uint *out) {
        constant ulong *hidden = (constant ulong *)__builtin_amdgcn_implicitarg_ptr();
        out[0] = __builtin_amdgcn_workgroup_size_y();
        out[1] = __builtin_amdgcn_grid_size_z();
        out[2] = hidden[VERSION == 4 ? 1 : 6];
    }";
    let launch = Launch {
        groups: [1, 2, 3],
        group_size: [2, 3, 4],
        global_offset: [7, 8, 9],
        dimensions: 3,
        hidden_layout: None,
    };
    for version in 4..=6 {
        let flags = [format!("-mcode-object-version={version}"), format!("-DVERSION={version}")];
        let file = compile(&usual(), source, &[&flags[0], &flags[1]]);
        assert_eq!(
            interpret(&file, &launch, vec![Argument::Buffer(vec![0; 12])]).0,
            [3, 0, 0, 0, 12, 0, 0, 0, 8, 0, 0, 0]
        );
    }
}

#[test]
fn a_kernel_that_does_not_show_its_hidden_layout_is_not_guessed_at() {
    let file = crate::kernels::compile_with_libclc(
        &usual(),
        "kernel void test(global uint *out) { *out = get_work_dim(); }",
        &[],
    );
    let object = CodeObject::parse(&file).unwrap();
    let unstated = Launch { dimensions: 2, ..launch(5, 1) };
    let error = object.dispatch(&object.kernels()[0], &unstated, vec![Argument::Buffer(vec![0; 4])]).unwrap_err();
    assert_eq!(error, Error::Launch(LaunchError::HiddenLayout));
    for (layout, word) in [(HiddenLayout::Libclc, 2), (HiddenLayout::Declared, 5)] {
        let launch = Launch { hidden_layout: Some(layout), ..unstated };
        assert_eq!(interpret(&file, &launch, vec![Argument::Buffer(vec![0; 4])]).0, [word, 0, 0, 0]);
    }
}
