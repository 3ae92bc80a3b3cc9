use crate::{Folder, compile, example};

/// Checks that a command is refused with exit code `code`, and that it leaves the folder as it was.
#[track_caller]
pub fn refused(folder: &Folder, line: &str, code: i32, parts: &[&str]) {
    let before = folder.names("");
    folder.run(line).expect(code, parts);
    assert_eq!(folder.names(""), before);
}

#[test]
fn files_that_are_not_code_objects() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.write("cut.hsaco", &example("mandelbrot.hsaco")[..1000]);
    for command in ["translate -o out.spv", "disasm", "run --groups 1"] {
        refused(&folder, &format!("{command} cut.hsaco"), 1, &["cut.hsaco", "truncated", "offset 0x3e8"]);
        refused(&folder, &format!("{command} empty"), 1, &["empty", "not a kind of input"]);
        refused(&folder, &format!("{command} canvas.txt"), 1, &["canvas.txt", "not a kind of input"]);
        refused(&folder, &format!("{command} absent"), 1, &["absent", "os error"]);
    }
}

#[test]
fn an_unknown_opcode_is_named_and_the_old_output_stays() {
    let folder = Folder::new();
    folder.write("bad.hsaco", compile(r#"kernel void bad() { __asm volatile(".long 0xbe80fe00"); }"#));
    folder.write("out.spv", "old");
    refused(
        &folder,
        "translate bad.hsaco -o out.spv",
        1,
        &["bad.hsaco: bad: at offset 0x", "be80fe00", "unknown opcode"],
    );
    refused(&folder, "run bad.hsaco --groups 1", 1, &["at offset 0x", "be80fe00", "unknown opcode"]);
    assert_eq!(folder.read("out.spv"), b"old");
}

#[test]
fn a_branch_out_of_the_code() {
    let folder = Folder::new();
    folder.write("bad.hsaco", compile(r#"kernel void bad() { __asm volatile("s_branch 0x7fff"); }"#));
    refused(
        &folder,
        "translate bad.hsaco -o out.spv",
        1,
        &["at offset 0x", "bf827fff", "s_branch", "outside the code"],
    );
}

#[test]
fn arguments_that_do_not_suit_the_kernel() {
    let folder = Folder::new();
    let run = |rest| format!("run example.hsaco --groups 24 --arg buffer:canvas.txt,out.txt {rest}");
    refused(&folder, &run(""), 1, &["takes 2 arguments, but 1"]);
    refused(&folder, &run("--arg u32:1 --arg u32:2"), 1, &["takes 2 arguments, but 3"]);
    refused(&folder, &run("--arg u64:1"), 1, &["argument 2 must have 4 bytes"]);
    refused(&folder, &run("--arg local:4"), 1, &["argument 2 must be"]);
    refused(&folder, &run("--arg buffer:absent"), 1, &["cannot read absent"]);
    refused(&folder, &run("--arg u32:1 --group-size 8"), 1, &["requires a group size"]);
    refused(&folder, &run("--arg u32:1 --entry other"), 1, &["`other`", "mandelbrot"]);
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for (line, part) in [
        ("", "Usage"),
        ("translate example.hsaco", "--output"),
        ("translate example.hsaco example.hsaco -o out.spv", "must be a folder"),
        ("translate example.hsaco -o out.spv --target nonesuch", "desktop"),
        ("translate example.hsaco -o out.spv --enable shaderMagic", "shaderMagic"),
        ("translate example.hsaco -o out.spv --subgroup-size 12", "64"),
        ("translate example.hsaco -o out.spv -j 0", "--jobs"),
        ("run example.hsaco --groups 0", "positive"),
        ("run example.hsaco --groups 1,1,1,1", "one to three"),
        ("run example.hsaco --groups 1 --arg 7", "buffer:IN"),
        ("run example.hsaco --groups 1 --arg u8:256", "fits the type"),
        ("run example.hsaco --groups 1 --arg u32:-1", "fits the type"),
        ("run example.hsaco --groups 1 --arg bytes:abc", "pairs of hexadecimal digits"),
    ] {
        refused(&folder, line, 2, &[part]);
    }
}

#[test]
fn places_that_cannot_be_read_or_written() {
    let folder = Folder::new();
    folder.write("broken.json", "{ \"apiVersion\": ");
    refused(&folder, "translate example.hsaco -o out.spv --target broken.json", 1, &["broken.json", "line 1"]);
    refused(&folder, "translate example.hsaco -o absent/out.spv", 1, &["cannot write absent/out.spv"]);
    refused(&folder, "translate example.hsaco -o canvas.txt/", 1, &["cannot create canvas.txt"]);
}
