//! What the writer declares, how few words it spends, and what it refuses. `spirv-val` checks every module.

use std::process::Command;

use shaderlift_ir::Module;
use shaderlift_spirv::{Interface, Writer};
use shaderlift_target::{Profile, Requirements, Version};
use shaderlift_testkit::{tool_output, validate_words};

/// A module in which `%x` is the lane's number and `%p` points into the buffer `$out`.
fn module(declarations: &str, body: &str) -> Module {
    let start = "function @main {\n%x = input local_index\n%p = element %x, $out";
    format!("memory $out = buffer binding 2\n{declarations}\n{start}\n{body}\nreturn\n}}").parse().unwrap()
}

/// The requirements and the disassembly.
fn written(profile: &Profile, declarations: &str, body: &str) -> (Requirements, String) {
    let mut writer = Writer::default();
    let (spirv, requirements) = writer.write(&module(declarations, body), "main", profile).unwrap();
    let bytes: Vec<_> = spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    let listing = String::from_utf8(tool_output(Command::new("spirv-dis").arg("-"), &bytes).unwrap().stdout).unwrap();
    validate_words(spirv, &requirements).unwrap_or_else(|error| panic!("{error}\n{listing}"));
    (requirements, listing)
}

fn features(declarations: &str, body: &str) -> String {
    written(&Profile::minimal(), declarations, body).0.features.to_string()
}

fn count(body: &str, words: &[&str]) -> Vec<usize> {
    let (_, listing) = written(&Profile::full(), "", body);
    words.iter().map(|word| listing.split_whitespace().filter(|other| other == word).count()).collect()
}

#[test]
fn fused_multiply_add_is_asked_for_at_one_width_alone() {
    let body = "%h = half_from_bits %x\n%hh = fma.native %h, %h, %h\n%f: f32 = fconvert.native %hh
        %ff = fma.native %f, %f, %f\nstore %p, %ff";
    for (width, feature) in [("f16", "shaderFmaFloat16"), ("f32", "shaderFmaFloat32")] {
        let (requirements, listing) = written(&Profile::full(), &format!("float_controls {width} fused_fma"), body);
        assert_eq!(requirements.features.to_string(), format!("shaderFloat16, {feature}"));
        assert_eq!(requirements.spirv_extensions.to_string(), "SPV_KHR_fma");
        assert_eq!(requirements.vulkan_extensions.to_string(), "VK_KHR_shader_fma");
        assert_eq!(listing.matches("OpFmaKHR").count(), 1);
    }
}

#[test]
fn atomic_addition_of_halves_needs_two_extensions() {
    let (requirements, _) = written(&Profile::full(), "", "%old = atomic.fadd %p, 1.0:f16, none");
    assert!(requirements.capabilities.to_string().contains("AtomicFloat16AddEXT"));
    let extensions = "SPV_EXT_shader_atomic_float16_add, SPV_EXT_shader_atomic_float_add";
    assert_eq!(requirements.spirv_extensions.to_string(), extensions);
    let features = "shaderFloat16, storageBuffer16BitAccess, shaderBufferFloat16AtomicAdd";
    assert_eq!(requirements.features.to_string(), features);
}

#[test]
fn features_follow_width_and_storage_class() {
    let shared = "memory $lds = shared words specialized 4";
    let in_shared = |access| format!("%q = element %x, $lds\n{access}");
    assert_eq!(features("", "store %p, %x"), "");
    assert_eq!(
        features("", "%v: i32 = load.byte %p\nstore.short %p, %v"),
        "storageBuffer8BitAccess, storageBuffer16BitAccess"
    );
    let double =
        "%w: i32x2 = load %p\n%d: f64 = bitcast %w\n%e = fadd.native %d, 1.0:f64\n%v: i32x2 = bitcast %e\nstore %p, %v";
    assert_eq!(features("", double), "shaderFloat64");
    assert_eq!(features("", "%old = atomic.or %p, 1:i64, none"), "shaderInt64, shaderBufferInt64Atomics");
    assert_eq!(features("", "%old = atomic.fmax %p, 1.0:f32, none"), "shaderBufferFloat32AtomicMinMax");
    assert_eq!(features(shared, &in_shared("store %q, %x")), "");
    assert_eq!(
        features(shared, &in_shared("%old = atomic.swap %q, 1:i64, none")),
        "shaderInt64, shaderSharedInt64Atomics, workgroupMemoryExplicitLayout"
    );
    assert_eq!(
        features(shared, &in_shared("%old = atomic.fadd %q, 1.0:f16, none")),
        "shaderFloat16, workgroupMemoryExplicitLayout, workgroupMemoryExplicitLayout16BitAccess, shaderSharedFloat16AtomicAdd"
    );
    let far = "%a: i32x2 = load %p\n%q = element %a, $all\nstore.coherent %q, %x";
    assert_eq!(features("memory $all = device", far), "bufferDeviceAddress");
    assert_eq!(features("maximal_reconvergence", ""), "shaderMaximalReconvergence");
}

#[test]
fn extensions_are_declared_only_until_they_are_core() {
    let controls =
        "float_controls f32 flush_denormals round_to_nearest keep_special_values\nfloat_controls f64 keep_denormals";
    let body = "%f: f32 = load %p\n%g = fmul.native %f, %f\nstore %p, %g";
    let (old, _) = written(&Profile::minimal(), controls, body);
    assert_eq!(old.spirv_extensions.to_string(), "SPV_KHR_float_controls");
    assert_eq!(old.vulkan_extensions.to_string(), "VK_KHR_shader_float_controls");
    let (new, _) = written(&Profile::full(), controls, body);
    assert!(new.spirv_extensions.is_empty() && new.vulkan_extensions.is_empty());
    assert_eq!((new.spirv_version, new.vulkan_version), (Version(1, 6), Version(1, 3)));
    let features =
        "shaderDenormFlushToZeroFloat32, shaderRoundingModeRTEFloat32, shaderSignedZeroInfNanPreserveFloat32";
    assert_eq!(new.features.to_string(), features);
}

#[test]
fn contraction_is_forbidden_once_or_on_each_operation() {
    let body = "%f: f32 = load %p\n%g = fmul.native %f, %f\n%h = fadd.native %g, %f\n%i = fadd.native.relaxed %h, %f\nstore %p, %i";
    let marks = |controls| {
        let (_, listing) = written(&Profile::full(), controls, body);
        let group =
            listing.lines().filter(|line| line.contains("OpGroupDecorate") && listing.contains("NoContraction"));
        [group.map(|line| line.matches('%').count() - 1).sum(), listing.matches("FPFastMathDefault").count()]
    };
    assert_eq!(marks(""), [2, 0]);
    assert_eq!(marks("float_controls f32 keep_special_values strict_by_default"), [0, 1]);
}

#[test]
fn wave_operations_make_the_subgroup_size_a_requirement() {
    let size = |body| written(&Profile::minimal(), "wave_size 16", body).0.subgroup_size;
    assert_eq!(size("barrier"), None);
    for body in ["wave_barrier", "%v = input lane\nstore %p, %v", "%v = read_lane %x, %x\nstore %p, %v"] {
        assert_eq!(size(body), Some(16), "{body}");
    }
}

#[test]
fn barriers_make_written_memory_coherent() {
    assert_eq!(count("store %p, %x", &["Coherent", "Volatile"]), [0, 0]);
    assert_eq!(count("store %p, %x\nbarrier", &["Coherent", "Volatile"]), [1, 0]);
    assert_eq!(count("store.coherent %p, %x", &["Coherent", "Volatile"]), [1, 1]);
}

#[test]
fn no_words_are_spent_on_what_is_not_needed() {
    let guarded = "%c = ult %x, 5\n%n = not %c\n%dead = imul %x, %x
        ^a: if %n {\n%zero = vector 0, 0\nbreak ^a (%zero)\n} else {\n%v: i32x2 = load %p\nbreak ^a (%v)\n} -> (%w)\nstore %p, %w";
    assert_eq!(
        count(guarded, &["OpLabel", "OpPhi", "OpLogicalNot", "OpIMul", "OpCompositeConstruct"]),
        [3, 1, 0, 0, 0]
    );
    let counted = "^l: loop (%i = %x, %same = %x) {\n%next = iadd %i, %same\n%more = ult %next, 100
        ^t: if %more {\ncontinue ^l (%next, %same)\n} else {\nbreak ^l (%next)\n}\n} -> (%last)\nstore %p, %last";
    assert_eq!(count(counted, &["OpLabel", "OpPhi", "OpSelectionMerge"]), [3, 1, 0]);
    let measured = "%n = length $out, 8\n%wide: i64 = zext %n\nstore %p, %wide";
    assert_eq!(count(measured, &["OpTypeRuntimeArray", "OpArrayLength"]), [1, 1]);
}

#[test]
fn a_reused_writer_gives_the_same_words() {
    let (small, other) = (module("", "store %p, %x"), module("", "barrier\n%old = atomic.or %p, 1:i64, none"));
    let mut writer = Writer::default();
    let mut write =
        |module| writer.write(module, "größe", &Profile::full()).map(|(words, needs)| (words.to_vec(), needs));
    let first = write(&small).unwrap();
    write(&other).unwrap();
    assert_eq!(write(&small).unwrap(), first);
    assert_eq!(Interface::of(&first.0), Some(Interface { entries: vec!["größe".into()], bindings: vec![2] }));
}

#[test]
fn what_has_not_been_lowered_is_an_error() {
    let refusal =
        |body, name| Writer::default().write(&module("", body), name, &Profile::full()).unwrap_err().to_string();
    let two_loops = "^a: loop () {\n^b: loop () {\nstore %p, %x\nbreak ^a\n}\n}";
    for (body, expected) in [
        ("%q = place %x, true, $out\nstore %q, %x", "`place`"),
        ("%f: f32 = load %p\n%g = fadd %f, %f ; +0x24\nstore %p, %g", "`fadd` from offset 0x24"),
        ("%old = atomic.increment %p, %x, none", "lacks its kind"),
        ("%v: i32x3 = load %p\nstore %p, %v", "cannot be viewed"),
        (two_loops, "leaves more constructs"),
    ] {
        assert!(refusal(body, "main").contains(expected), "{}", refusal(body, "main"));
    }
    assert!(refusal("", "ma\0in").contains("zero byte"));
    assert!(Writer::default().write(&Module::default(), "main", &Profile::full()).is_err());
}
