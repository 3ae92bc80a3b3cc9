//! Finds the opcodes that each kind of test runs, by reading the tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use shaderlift::rdna;
use shaderlift_testkit::workspace_root;

use super::{mnemonic, piglit_record};
use crate::tools::file_names;
use Evidence::*;

/// Where the answers that an opcode was checked against come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Piglit,
    Folding,
    Host,
    Manual,
}

impl Evidence {
    pub const ALL: [Self; 4] = [Piglit, Folding, Host, Manual];

    pub fn name(self) -> &'static str {
        ["piglit", "LLVM", "host", "manual"][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Piglit => "a piglit case that passes executes it",
            Folding => "it agrees with LLVM's constant folding of its intrinsic",
            Host => "it agrees with the host's arithmetic, alone or in a kernel whose C source gives the answer",
            Manual => "a test has values or a model that were written from AMD's manual or from reports of hardware",
        }
    }
}

const RDNA_TESTS: &str = "crates/rdna/tests/rdna";
const IMAGE_TESTS: &str = "crates/vulkan/tests/vulkan/images";
const STAGE_TESTS: &str = "crates/vulkan/tests/vulkan/shaders/stages";
const RUN_TESTS: &str = "crates/shaderlift/tests/programs";

/// Files of tests, each with the tables and functions in it whose instructions have their results checked.
const ITEMS: &[(Evidence, &str, &[&str])] = &[
    (Folding, "floats.rs", &["agree_with_llvms_constant_folding"]),
    (Host, "integers.rs", &["VECTOR", "SCALAR"]),
    (Host, "floats.rs", &["AGAINST_HOST", "segments_of_two_over_pi_reduce_huge_angles"]),
    (Host, "floats.rs", &["division_of_singles_is_correctly_rounded"]),
    (Host, "floats.rs", &["division_and_square_root_of_doubles_are_correctly_rounded"]),
    (Manual, "floats.rs", &["ON_RECORD", "follow_a_mode_that_is_known_only_at_run_time"]),
    (Manual, "lanes.rs", &["CASES", "a_loop_over_halves_runs_each_lane_once"]),
    (Manual, "memory.rs", &["UPDATES", "every_way_of_addressing_reaches_the_same_word"]),
    (Manual, "memory.rs", &["scalar_accesses_happen_once_for_the_wave"]),
    (Manual, "control.rs", &["calls_are_inlined_with_no_check_left", "the_clock_moves_on"]),
];

/// The evidence for each word in the tests, most of which are no opcode.
pub fn gather() -> Result<BTreeMap<String, BTreeSet<Evidence>>> {
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    let mut note = |evidence, text: &str, comment| {
        let code = text.lines().flat_map(|line| line.split(comment).next());
        for word in code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_')) {
            found.entry(mnemonic(word).to_owned()).or_default().insert(evidence);
        }
    };
    piglit_record()?.values().flatten().for_each(|opcode| note(Piglit, opcode, ";"));
    for &(evidence, file, names) in ITEMS {
        let source = fs::read_to_string(workspace_root().join(RDNA_TESTS).join(file))?;
        for name in names {
            note(evidence, item(&source, name).with_context(|| format!("{file} has no `{name}`"))?, "//");
        }
    }
    for (evidence, file) in [(Manual, "sampling.rs"), (Manual, "texels.rs"), (Host, "rays.rs")] {
        note(evidence, &fs::read_to_string(workspace_root().join(IMAGE_TESTS).join(file))?, "//");
    }
    for name in ["mod.rs", "exports.rs"] {
        note(Manual, &fs::read_to_string(workspace_root().join(STAGE_TESTS).join(name))?, "//");
    }
    // The other tests of inputs only validate what they translate.
    let inputs = fs::read_to_string(workspace_root().join(STAGE_TESTS).join("inputs.rs"))?;
    note(Manual, item(&inputs, "attributes_follow_their_controls").context("inputs.rs lacks its first test")?, "//");
    // One of the tests of images builds a case from the name of each of these.
    let is_sampled = |name: &String| name.starts_with("image_sample") || name.starts_with("image_gather4");
    rdna::opcodes().map(|opcode| opcode.name).filter(is_sampled).for_each(|name| note(Manual, &name, ";"));
    let programs = workspace_root().join(RUN_TESTS);
    for folder in file_names(&programs).iter().map(|name| programs.join(name)) {
        for name in file_names(&folder).iter().filter(|name| name.ends_with(".s")) {
            let source = fs::read_to_string(folder.join(name))?;
            if source.contains("; run:") {
                note(Manual, &source, ";");
            }
        }
    }
    Ok(found)
}

/// The text of a constant or function, which ends at the first bracket that starts a line.
fn item<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let start = source.find(&format!("\nconst {name}:")).or_else(|| source.find(&format!("\nfn {name}(")))?;
    source[start..].split("\n}").next()?.split("\n]").next()
}
