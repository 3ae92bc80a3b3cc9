use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use shaderlift::ir::Module;
use shaderlift_testkit::tool_output;

use crate::{Folder, compile};

fn report(folder: &Folder) -> Value {
    serde_json::from_slice(&folder.read("report.json")).unwrap()
}

#[test]
fn spirv_is_valid_ir_parses_and_code_is_listed() {
    let folder = Folder::new();
    folder.run("translate example.hsaco -o out.spv").expect(0, &[]);
    let verdict =
        tool_output(Command::new("spirv-val").args(["--target-env", "vulkan1.3", "-"]), &folder.read("out.spv"));
    assert!(verdict.as_ref().unwrap().status.success(), "{verdict:?}");

    folder.run("translate example.hsaco --emit ir -o -").expect(0, &[]).stdout.parse::<Module>().unwrap();
    assert!(folder.run("disasm example.hsaco --entry mandelbrot").expect(0, &[]).stdout.contains("s_endpgm"));
}

#[test]
fn one_bad_entry_or_input_does_not_stop_the_rest() {
    let folder = Folder::new();
    let source =
        r#"kernel void bad() { __asm volatile(".long 0xbe80fe00"); } kernel void good(global int *a) { *a = 1; }"#;
    folder.write("two.hsaco", compile(source));
    folder.run("translate two.hsaco canvas.txt example.hsaco -o out --report report.json -j 2").expect(1, &["2 of 4"]);
    assert_eq!(folder.names("out"), ["example.mandelbrot.spv", "two.good.spv"]);

    let report = report(&folder);
    let column = |key| report.as_array().unwrap().iter().map(|record| record[key].clone()).collect::<Value>();
    assert_eq!(column("input"), json!(["two.hsaco", "two.hsaco", "canvas.txt", "example.hsaco"]));
    assert_eq!(column("entry"), json!(["bad", "good", null, "mandelbrot"]));
    assert!(report[0]["error"].as_str().unwrap().contains("unknown opcode") && report[1]["error"].is_null());
    assert!(report[1]["guest_instructions"].as_u64().unwrap() > 2 && report[1]["microseconds"].is_f64());
    assert!(report[1]["requirements"]["features"].is_array());

    folder.run("translate two.hsaco -o one.spv").expect(1, &["name an entry point: bad, good"]);
    folder.run("translate two.hsaco -o one.spv --entry good").expect(0, &[]);
    assert_eq!(folder.read("one.spv"), folder.read("out/two.good.spv"));
}

#[test]
fn names_stay_in_the_folder_and_apart() {
    let folder = Folder::new();
    let source = format!(
        r#"kernel void a() __asm("/../up"); kernel void a() {{}}
           kernel void same() {{}} kernel void SAME() {{}} kernel void {}() {{}}"#,
        "n".repeat(300)
    );
    folder.write("k.hsaco", compile(&source));
    fs::create_dir(folder.0.join("out")).unwrap();
    folder.run("translate k.hsaco -o out").expect(0, &[]);
    let long = format!("k.{}.spv", "n".repeat(228));
    assert_eq!(folder.names("out"), ["k.SAME~2.spv", "k._.._up.spv", &long, "k.same.spv"]);
}

#[test]
fn the_target_decides_what_is_required() {
    let folder = Folder::new();
    folder.write("wide.hsaco", compile("kernel void chase(global ulong *a) { *(global int *)*a = 1; }"));
    let needs_addresses = |target: &str| {
        folder.run(&format!("translate wide.hsaco -o out.spv --report report.json {target}")).expect(0, &[]);
        report(&folder)[0]["requirements"]["features"].as_array().unwrap().contains(&json!("bufferDeviceAddress"))
    };
    assert!(needs_addresses("") && needs_addresses("--target full --subgroup-size 8 --nan-bits"));
    assert!(!needs_addresses("--target minimal --fast-math") && !needs_addresses("--disable bufferDeviceAddress"));
    assert!(needs_addresses("--target minimal --enable bufferDeviceAddress --enable shaderInt64"));
}

#[test]
fn a_saved_profile_gives_what_the_host_does() {
    let folder = Folder::new();
    let profile = folder.run("device").expect(0, &[]).stdout;
    folder.write("mine.json", format!("\u{feff}{}", profile.replace('\n', "\r\n")));
    folder.run("translate example.hsaco -o saved.spv --target mine.json").expect(0, &[]);
    folder.run("translate example.hsaco -o host.spv --target host").expect(0, &[]);
    assert_eq!(folder.read("saved.spv"), folder.read("host.spv"));
}

/// A bare AGC file of one instruction and no registers.
fn agc_half(kind: u8, instruction: u32) -> Vec<u8> {
    let mut file = [b"1234\x18".as_slice(), &[0; 0x5b], &instruction.to_le_bytes()].concat();
    (file[0x10], file[0x5a]) = (0x60, kind);
    file
}

#[test]
fn agc_halves_are_joined_by_name_or_as_the_only_inputs() {
    const JUMP: u32 = 0xbe80_2006;
    const END: u32 = 0xbf81_0000;
    let folder = Folder::new();
    for (name, kind, instruction) in [("a_front", 4, JUMP), ("a_back", 6, END), ("b_front", 4, JUMP), ("other", 6, END)]
    {
        folder.write(&format!("{name}.sb"), agc_half(kind, instruction));
    }
    let joined = folder.run("translate other.sb b_front.sb --emit ir -o -").expect(0, &[]);
    assert!(joined.stderr.is_empty() && joined.stdout.starts_with("stage vertex"));
    let several = folder
        .run("translate a_back.sb b_front.sb a_front.sb -o out")
        .expect(0, &["b_front.sb: without its other part"]);
    assert_eq!(several.stderr.lines().count(), 1);
    assert_eq!(folder.names("out"), ["a_front.geometry.spv", "b_front.geometry.spv"]);
}
