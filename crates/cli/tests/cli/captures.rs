use serde_json::{Value, json};
use shaderlift_testkit::{Compiler, Guest};

use crate::bad_input::refused;
use crate::{Folder, example};

/// Doubles each word of the buffer whose descriptor is the user data.
const DOUBLE: &str = "v_lshlrev_b32 v0, 2, v0\nbuffer_load_dword v1, v0, s[0:3], 0 offen\nv_add_nc_u32 v1, v1, v1
    buffer_store_dword v1, v0, s[0:3], 0 offen\ns_endpgm";

fn state() -> Value {
    let registers = json!({
        "COMPUTE_PGM_RSRC2": "0x8", "COMPUTE_NUM_THREAD_X": 4, "COMPUTE_NUM_THREAD_Y": 1, "COMPUTE_NUM_THREAD_Z": "1"
    });
    json!({ "chip": "gfx1030", "stage": "compute", "waveSize": 32, "registers": registers })
}

fn code() -> Vec<u8> {
    Compiler::new().unwrap().machine_code(DOUBLE, &Guest::default()).unwrap()
}

/// The buffer holds three of the four words in memory.
fn dispatch() -> Value {
    let mut shader = state();
    shader["code"] = json!({ "bytes": code().iter().map(|byte| format!("{byte:02x}")).collect::<String>() });
    json!({
        "shaderliftCapture": 1,
        "shaders": [{ "shader": shader, "userData": ["0x8000", 0, 12, "0x31016fac"] }],
        "work": { "dispatch": { "groups": [1, 1, 1] } },
        "memory": [{ "address": "0x8000", "bytes": "01000000020000000300000004000000" }],
    })
}

#[test]
fn a_draw_renders_to_png() {
    let folder = Folder::new();
    folder.write("triangle.json", example("triangle.json"));
    for form in ["", "--generic"] {
        folder.run(&format!("run triangle.json -o out.png {form}")).expect(0, &["on Vulkan"]);
        let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read("out.png"))).read_info().unwrap();
        let mut pixels = vec![0; 4 * 256 * 256];
        reader.next_frame(&mut pixels).unwrap();
        let found =
            [[118, 90], [138, 90], [80, 220], [176, 220], [10, 10]].map(|[x, y]| pixels.as_chunks().0[256 * y + x]);
        assert_eq!(found, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 0, 255], [0; 4]]);
    }
    folder.run_without_device("run triangle.json -o none.png").expect(1, &["the interpreter runs only"]);
}

#[test]
fn a_dispatch_gives_its_capture_back_with_the_final_memory() {
    let folder = Folder::new();
    folder.write("in.json", dispatch().to_string());
    for options in ["--on vulkan", "--on vulkan --generic", "--on interpreter"] {
        let after: Value =
            serde_json::from_str(&folder.run(&format!("run in.json -o - {options}")).expect(0, &[]).stdout).unwrap();
        assert_eq!(after["memory"][0]["bytes"], "02000000040000000600000004000000", "{options}");
    }
}

#[test]
fn each_stage_of_a_capture_is_an_entry_point() {
    let folder = Folder::new();
    folder.write("triangle.json", example("triangle.json"));
    let bindings = |options| {
        folder.run(&format!("translate triangle.json -o out --report report.json {options}")).expect(0, &[]);
        serde_json::from_slice::<Value>(&folder.read("report.json")).unwrap()[0]["bindings"].clone()
    };
    assert_eq!([bindings(""), bindings("--generic")], [json!([64]), json!([0, 1, 2])]);
    assert_eq!(folder.names("out"), ["triangle.geometry.spv", "triangle.pixel.spv"]);
    let listing = folder.run("disasm triangle.json --entry pixel").expect(0, &[]).stdout;
    assert!(listing.starts_with("pixel:") && listing.contains("image_sample v[0:3]"), "{listing}");
}

#[test]
fn raw_code_with_a_state_file_gives_the_generic_module() {
    let folder = Folder::new();
    folder.write("code.bin", code());
    folder.write("capture.json", dispatch().to_string());
    folder.write("state.json", format!("\u{feff}{:#}", state()).replace('\n', "\r\n"));
    folder.run("translate code.bin --state state.json -o raw.spv").expect(0, &[]);
    folder.run("translate capture.json --generic -o generic.spv").expect(0, &[]);
    assert_eq!(folder.read("raw.spv"), folder.read("generic.spv"));
    refused(&folder, "translate code.bin -o out.spv", 1, &["code.bin", "needs a state file"]);
    refused(&folder, "translate state.json -o out.spv", 1, &["state.json", "not a capture"]);
}

#[test]
fn a_missing_buffer_is_a_warning_that_names_it() {
    let (folder, mut capture) = (Folder::new(), dispatch());
    capture["memory"] = json!([]);
    folder.write("in.json", capture.to_string());
    folder
        .run("translate in.json -o out.spv")
        .expect(0, &["warning", "word 0 of the buffer descriptor", "user data 0"]);
}

#[test]
fn faulty_captures_name_their_fault() {
    let folder = Folder::new();
    let faults = [
        ("\"shaderliftCapture\":1", "\"shaderliftCapture\":2", "has version 2"),
        ("userData", "userdata", "unknown field `userdata`"),
        ("NUM_THREAD_Y", "NUM_THREADS_Y", "unknown register `COMPUTE_NUM_THREADS_Y`"),
        ("\"waveSize\":32", "\"waveSize\":16", "32 or 64 lanes, not 16"),
        ("0x31016fac", "0x131016fac", "does not fit in 32 bits"),
        ("\"address\":\"0x8000\"", "\"address\":\"0x1000000000000\"", "48-bit"),
        ("\"address\":\"0x8000\"", "\"address\":0,\"zeros\":\"0xffffffff\"", "the limit is"),
    ];
    for (right, wrong, message) in faults {
        folder.write("in.json", dispatch().to_string().replace(right, wrong));
        refused(&folder, "translate in.json -o out.spv", 1, &["in.json", message]);
    }
    let utf16 = format!("\u{feff}{}", dispatch()).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    folder.write("in.json", utf16);
    refused(&folder, "run in.json", 1, &["UTF-8"]);
}
