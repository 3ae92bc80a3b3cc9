//! What analysis traces, what keys hold, and what becomes of descriptors that are missing or garbage.

use shaderlift::rdna::descriptor::{Bounds, BufferDescriptor};
use shaderlift::{Detail, Kind, Location, Plan, Resolved, Resource};

use super::*;

const TABLE: u64 = DATA + 0x1_0000;
/// Copies the first word of the buffer in `s[8:11]` to the lane's result.
const COPY: &str =
    "buffer_load_dword v2, off, s[8:11], 0; v_lshlrev_b32 v1, 2, v0; buffer_store_dword v2, v1, s[0:3], 0 offen";

/// Four buffers that hold 100 to 103, and the table of their descriptors.
fn buffers() -> Regions {
    let table: Vec<_> = (0..4).flat_map(|row| BufferDescriptor::raw(DATA + 256 * row, 16).to_words()).collect();
    memory([(DATA, &(0..256).map(|word| 100 + word / 64).collect::<Vec<_>>()), (TABLE, &table)])
}

fn resolve(capture: &Capture) -> (Plan, Resolved) {
    let (captured, mut resolved) = (&capture.shaders[0], Resolved::default());
    let plan = Translator::default().analyse(&captured.shader, &host()).unwrap();
    plan.resolve(&captured.user_data, &mut &capture.memory, &mut resolved);
    (plan, resolved)
}

fn uses_page_table(capture: &Capture) -> bool {
    let ((plan, resolved), mut translator) = (resolve(capture), Translator::default());
    let translation = translator.emit(&plan, Some(&resolved.key), Location::in_set(0)).unwrap();
    translation.bindings.iter().any(|declared| declared.resource == Resource::PageTable)
}

/// The table's address is in a constant buffer, whose descriptor is behind a pointer behind a pointer.
fn deep_capture() -> Capture {
    let source = format!(
        "s_load_dwordx2 s[4:5], s[4:5], 8; s_load_dwordx4 s[12:15], s[4:5], 0; s_buffer_load_dwordx2 s[4:5], s[12:15], 4
        s_lshl_b32 s6, s6, 4; s_load_dwordx4 s[8:11], s[4:5], s6; {COPY}"
    );
    let mut memory = buffers();
    memory.write(0x5008, &bytes(&halves(0x6000)));
    memory.write(0x6000, &bytes(&BufferDescriptor::raw(0x7000, 16).to_words()));
    memory.write(0x7000, &bytes(&[0, TABLE as u32, (TABLE >> 32) as u32, 0]));
    compute(&source, 1, &[0x5000, 0, 2], memory)
}

#[test]
fn descriptors_are_traced_through_tables_and_constant_buffers() {
    let capture = deep_capture();
    expect(&capture, &[102]);
    assert!(!uses_page_table(&capture));
    let (plan, resolved) = resolve(&capture);
    let reads: Vec<_> = plan.reads(&resolved).collect();
    assert_eq!(reads, [0x5008..0x5010, 0x6000..0x6010, 0x7004..0x700c, TABLE + 32..TABLE + 48]);
    let bound: Vec<_> = resolved.bindings.iter().map(|it| (it.kind, it.address, it.bytes, it.writes)).collect();
    assert!(bound.contains(&(Kind::Buffer, DATA + 512, 16, false)), "{bound:x?}");
    assert!(bound.contains(&(Kind::Buffer, RESULTS, RESULTS_BYTES.into(), true)), "{bound:x?}");
}

#[test]
fn a_recorded_capture_gives_the_same_module_and_results() {
    let live = deep_capture();
    let module = |capture: &Capture| {
        let entry = Entry::Captured(&capture.shaders[0], &capture.memory);
        Translator::default().translate(entry, &host()).unwrap().spirv.to_vec()
    };
    for (detail, result) in [(Detail::Descriptors, 0), (Detail::Contents, 102)] {
        let (mut capture, CapturedShader { shader, user_data }) = (Capture::default(), &live.shaders[0]);
        capture.record(shader, &resolve(&live).0, user_data, &mut &live.memory, detail);
        let stored = Capture::from_json(capture.to_json().as_bytes()).unwrap();
        assert_eq!(stored, capture);
        assert_eq!(module(&stored), module(&live));
        expect(&Capture { work: live.work.clone(), ..stored }, &[result]);
    }
}

#[test]
fn an_index_from_a_buffer_load_picks_a_descriptor() {
    let source = format!(
        "s_load_dwordx4 s[8:11], s[4:5], 48; buffer_load_dword v1, off, s[8:11], 0; v_readfirstlane_b32 s6, v1
        s_sub_u32 s6, s6, 102; s_lshl_b32 s6, s6, 4; s_load_dwordx4 s[8:11], s[4:5], s6; {COPY}"
    );
    let capture = compute(&source, 2, &halves(TABLE), buffers());
    expect(&capture, &[101, 101]);

    // With no page table only bound memory can be found, so the shader also points at the data.
    let source = format!("{source}; v_mov_b32 v1, 0; global_atomic_add v1, v1, s[12:13]");
    let capture = compute(&source, 2, &[&halves(TABLE)[..], &[0; 6], &halves(DATA)].concat(), buffers());
    let Profile { subgroup_size, measured, .. } = DEVICE.measure_subgroups().unwrap();
    let minimal = Options { profile: Profile { subgroup_size, measured, ..Profile::minimal() }, ..Options::default() };
    assert_eq!(words_at(&replay(&capture, &minimal, Form::Specialised).memory, RESULTS, 2), [101, 101]);
}

#[test]
fn each_lane_reaches_its_own_descriptor_through_a_waterfall() {
    let source = format!(
        "v_and_b32 v3, 3, v0; s_mov_b64 s[12:13], exec
        next: v_readfirstlane_b32 s6, v3; v_cmp_eq_u32 vcc, s6, v3; s_and_saveexec_b64 s[14:15], vcc
        s_lshl_b32 s6, s6, 4; s_load_dwordx4 s[8:11], s[4:5], s6; {COPY}
        s_xor_b64 exec, exec, s[14:15]; s_cbranch_execnz next"
    );
    expect(&compute(&source, 70, &halves(TABLE), buffers()), &(0..70).map(|lane| 100 + lane % 4).collect::<Vec<_>>());
}

#[test]
fn a_path_that_ends_the_shader_does_not_hide_a_descriptor() {
    let source = format!(
        "s_load_dwordx4 s[8:11], s[4:5], 16; v_cmpx_gt_u32 2, v0; s_cbranch_execnz stay
        v_readfirstlane_b32 s8, v0; s_mov_b32 s9, 0; s_branch leave
        stay: {COPY}
        leave: s_endpgm"
    );
    let capture = compute(&source, 3, &halves(TABLE), buffers());
    expect(&capture, &[101, 101, 0xcdcd_cdcd]);
    assert!(!uses_page_table(&capture));
}

#[test]
fn shaders_that_differ_only_in_a_table_differ_in_key_and_result() {
    let captures = [[7, 8], [7, 9]].map(|[first, second]| {
        let source = format!(
            "s_getpc_b64 s[4:5]; here: s_load_dword s6, s[4:5], 44; v_mov_b32 v2, s6; v_lshlrev_b32 v1, 2, v0
            global_load_dword v3, v1, s[4:5] offset:40; v_lshlrev_b32 v1, 3, v0; buffer_store_dwordx2 v[2:3], v1, s[0:3], 0 offen
            s_endpgm; .long {first}, {second}"
        );
        let mut capture = compute(&source, 2, &[], Regions::default());
        let Code { address, bytes } = &capture.shaders[0].shader.code;
        capture.memory.write(*address, bytes);
        expect(&capture, &[second, first, second, second]);
        capture
    });
    // A host keeps its plans by shader, and the table is part of that.
    let shaders: std::collections::HashSet<_> = captures.iter().map(|capture| &capture.shaders[0].shader).collect();
    assert_eq!(shaders.len(), 2);
}

#[test]
fn a_key_holds_only_what_the_module_depends_on() {
    let source = "buffer_load_format_x v2, v0, s[4:7], 0 idxen; buffer_load_dword v3, v0, s[8:11], 0 idxen
        buffer_store_dwordx2 v[2:3], off, s[0:3], 0";
    let usual = BufferDescriptor { stride: 16, bounds: Bounds::Index, ..BufferDescriptor::raw(DATA, 4) };
    let key = |buffers: [BufferDescriptor; 2]| {
        resolve(&compute(source, 1, &buffers.map(|buffer| buffer.to_words()).concat(), super::plans::buffers())).1.key
    };
    let (moved, reformatted) =
        (BufferDescriptor { address: DATA + 256, records: 7, ..usual }, BufferDescriptor { format: 56, ..usual });
    assert_eq!(key([usual; 2]), key([moved; 2]));
    assert_eq!(key([usual; 2]), key([usual, reformatted]));
    assert_ne!(key([usual; 2]), key([reformatted, usual]));
    assert_ne!(key([usual; 2]), key([usual, BufferDescriptor { stride: 32, ..usual }]));
}

#[test]
fn the_host_chooses_sets_and_bindings() {
    let ((plan, resolved), mut translator, mut next) = (resolve(&deep_capture()), Translator::default(), 10..);
    let layout = |_| Location { set: 3, binding: next.next().unwrap() };
    let translation = translator.emit(&plan, Some(&resolved.key), layout).unwrap();
    assert_eq!(shaderlift_spirv::Interface::of(translation.spirv).unwrap().bindings, [10, 11]);
    assert!(translation.bindings.iter().all(|it| matches!(it.resource, Resource::Slot(_)) && it.location.set == 3));
    let foreign = translator.emit(&plan, Some(&Default::default()), Location::in_set(0));
    assert!(matches!(foreign, Err(shaderlift::Error::ForeignKey { .. })));
}

#[test]
fn an_unreadable_table_is_a_miss_that_names_its_chain() {
    let mut capture = deep_capture();
    capture.memory.write(0x7004, &bytes(&halves(0x9000_0000)));
    let specialised = replay(&capture, &host(), Form::Specialised);
    let reports: Vec<_> = specialised.misses.iter().map(ToString::to_string).collect();
    let report = "there is no memory for word 0 of the buffer descriptor used at offset 0x24: it needs the load at offset \
        0x1c of address 0x90000020, from the load at offset 0x10 of address 0x7004, from the load at offset 0x8 of \
        address 0x6000, from the load at offset 0x0 of address 0x5008, from user data 4 (0x5000), 5 (0x0), 6 (0x2)";
    assert_eq!(reports, [report]);
    assert_eq!(words_at(&specialised.memory, RESULTS, 1), [0]);

    let generic = replay(&capture, &host(), Form::Generic);
    assert_eq!((generic.faults.misses, words_at(&generic.memory, RESULTS, 1)), (vec![0x9000_0020], vec![0]));
}

#[test]
fn a_garbage_descriptor_is_a_miss_that_names_its_word() {
    let nowhere = BufferDescriptor::raw(0x9000_0000, 16).to_words();
    for (words, start) in [
        (nowhere, "word 0 of the buffer"),
        ([u32::MAX; 4], "word 0"),
        ([DATA as u32, 0x8000, 16, 0x9000_0000], "word 3"),
    ] {
        let mut capture = deep_capture();
        capture.memory.write(TABLE + 32, &bytes(&words));
        let replay = replay(&capture, &host(), Form::Specialised);
        let report = replay.misses[0].to_string();
        assert!(
            report.starts_with(start) && report.contains("offset 0x24") && report.contains("user data 4"),
            "{report}"
        );
        assert_eq!(words_at(&replay.memory, RESULTS, 1), [0]);
    }
}

#[test]
fn any_descriptor_resolves_to_a_valid_module() {
    let source = "buffer_load_format_xyz v[2:4], v[0:1], s[4:7], 0 idxen offen; buffer_store_format_xy v[3:4], v0, s[4:7], 0 idxen
        s_buffer_load_dwordx2 s[8:9], s[4:7], 8; buffer_atomic_swap v2, v0, s[4:7], s9 offen";
    let (capture, mut random, mut translator) =
        (compute(source, 1, &[0; 4], buffers()), fastrand::Rng::with_seed(2), Translator::default());
    let (plan, mut resolved) = resolve(&capture);
    for _ in 0..40 {
        let [stride, records, last] = [(); 3].map(|()| random.u32(..) >> random.u32(..32));
        let user_data =
            [0, 0, 0, 0, DATA as u32 + random.u32(..64), stride << 16 | 0x8000, records, last ^ random.u32(..1 << 30)];
        plan.resolve(&user_data, &mut &capture.memory, &mut resolved);
        shaderlift_testkit::validate(&translator.emit(&plan, Some(&resolved.key), Location::in_set(0)).unwrap())
            .unwrap();
    }
}
