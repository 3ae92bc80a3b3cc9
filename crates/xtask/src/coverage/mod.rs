//! `cargo xtask coverage`: writes the page that lists every opcode.

mod evidence;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use shaderlift::rdna::{self, Opcode, Space, Status};
use shaderlift_testkit::{Guest, workspace_root};

use evidence::Evidence;

const PAGE: &str = "docs/opcodes.md";
/// For each guest, the opcodes that passing piglit cases execute.
const PIGLIT_RECORD: &str = "crates/xtask/src/coverage/piglit.json";

const REASONS: &[(&str, &str)] = &[
    ("s_rfe_b64", "returns from a trap handler"),
    ("s_setkill", "sets the bit by which a debugger or trap handler kills the wave"),
    ("s_endpgm_saved", "ends a wave whose state a trap handler has saved for a context switch"),
];

const INTRODUCTION: &str = "# Opcodes

`cargo xtask coverage` writes this page from the opcode table and the tests. It has every opcode that LLVM 22 knows for
gfx1013 and gfx1030. A mark of ¹ means only gfx1013, and ² only gfx1030. `a_{b,c}` stands for `a_b` and `a_c`.
";

const ON_EVIDENCE: &str = "
The interpreter and the device share the lifter, so their agreement ([testing.md](testing.md#opcodes)) does not show
that an opcode was understood. That takes answers from outside. None of these tests has run on an AMD GPU.
";

/// An opcode's name without the suffix of its encoding.
pub fn mnemonic(word: &str) -> &str {
    ["_e32", "_e64", "_sdwa", "_dpp"].iter().find_map(|form| word.strip_suffix(form)).unwrap_or(word)
}

fn piglit_record() -> Result<BTreeMap<String, BTreeSet<String>>> {
    Ok(serde_json::from_slice(&fs::read(workspace_root().join(PIGLIT_RECORD))?)?)
}

/// Replaces what piglit's cases are known to execute on one guest, and writes the page again.
pub fn record(guest: &Guest, executed: BTreeSet<String>) -> Result<()> {
    let mut record = piglit_record()?;
    record.insert(guest.to_string(), executed);
    fs::write(workspace_root().join(PIGLIT_RECORD), serde_json::to_string_pretty(&record)? + "\n")?;
    write_page()
}

pub fn write_page() -> Result<()> {
    Ok(fs::write(workspace_root().join(PAGE), page()?)?)
}

fn page() -> Result<String> {
    let (opcodes, evidence): (Vec<_>, _) = (rdna::opcodes().collect(), evidence::gather()?);
    let [translated, privileged] = [Status::Translated, Status::Privileged]
        .map(|status| opcodes.iter().filter(|opcode| opcode.status == status).collect::<Vec<_>>());
    let evidence_for = |opcode: &Opcode| evidence.get(&opcode.name).cloned().unwrap_or_default();

    let mut page = format!("{INTRODUCTION}\n| status | opcodes |\n|---|---|\n| translated | {} |\n", translated.len());
    page += &format!("| has no meaning in a user program | {} |\n", privileged.len());

    page += &format!("\n## Translated\n{ON_EVIDENCE}\n| evidence | meaning | opcodes |\n|---|---|---|\n");
    for kind in Evidence::ALL {
        let count = translated.iter().filter(|opcode| evidence_for(opcode).contains(&kind)).count();
        page += &format!("| {} | {} | {count} |\n", kind.name(), kind.meaning());
    }
    let bare = translated.iter().filter(|opcode| evidence_for(opcode).is_empty()).count();
    page += &format!("| **none** | no test checks its result against an outside answer | {bare} |\n");
    for (family, members) in grouped(&translated, family) {
        page += &format!("\n### {family}\n\n| evidence | opcodes |\n|---|---|\n");
        let rows = grouped(&members, |opcode| (evidence_for(opcode).is_empty(), evidence_for(opcode)));
        for ((is_bare, kinds), members) in rows {
            let names: Vec<_> = kinds.into_iter().map(Evidence::name).collect();
            page +=
                &format!("| {} | {} |\n", if is_bare { "**none**".into() } else { names.join(", ") }, list(&members));
        }
    }

    page +=
        "\n## No meaning in a user program\n\nTranslating one is an error.\n\n| opcode | what it does |\n|---|---|\n";
    for opcode in privileged {
        let reason = REASONS.iter().find(|reason| reason.0 == opcode.name);
        let (_, reason) = reason.with_context(|| format!("no reason is given for {}", opcode.name))?;
        page += &format!("| {} | {reason} |\n", list(&[opcode]));
    }
    Ok(page)
}

fn family(opcode: &Opcode) -> &'static str {
    match opcode.space {
        Space::Sop1 | Space::Sop2 | Space::Sopk | Space::Sopc => "Scalar arithmetic",
        Space::Sopp => "Program control",
        Space::Smem => "Scalar memory",
        _ if opcode.name.starts_with("v_cmp") => "Vector comparisons",
        _ if opcode.name.starts_with("v_interp") => "Interpolation",
        Space::Vector | Space::Packed | Space::Interpolation => "Vector arithmetic",
        Space::Share => "Data share",
        Space::Flat | Space::Scratch | Space::Global => "Flat, scratch and global memory",
        Space::Buffer | Space::TypedBuffer => "Buffers",
        Space::Image => "Images",
        Space::Export => "Exports",
    }
}

fn grouped<'a, K: Ord>(opcodes: &[&'a Opcode], key: impl Fn(&Opcode) -> K) -> BTreeMap<K, Vec<&'a Opcode>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    opcodes.iter().for_each(|&opcode| groups.entry(key(opcode)).or_default().push(opcode));
    groups
}

/// Names, of which those that differ only in their last part are written as one.
fn list(opcodes: &[&Opcode]) -> String {
    let stem_and_mark = |opcode: &Opcode| {
        let stem = opcode.name.rsplit_once('_').map_or("", |parts| parts.0);
        let mark = if let [chip] = opcode.chips[..] { ["¹", "²"][chip as usize] } else { "" };
        (stem.to_owned(), mark)
    };
    let entries = grouped(opcodes, stem_and_mark).into_iter().map(|((stem, mark), members)| {
        let ends: BTreeSet<_> = members.iter().filter_map(|opcode| opcode.name.rsplit('_').next()).collect();
        match Vec::from_iter(ends)[..] {
            [_] => format!("`{}`{mark}", members[0].name),
            ref ends => format!("`{stem}_{{{}}}`{mark}", ends.join(",")),
        }
    });
    entries.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_is_current() {
        let written = fs::read_to_string(workspace_root().join(PAGE)).unwrap();
        assert!(written.lines().eq(page().unwrap().lines()), "{PAGE} is stale; run `cargo xtask coverage`");
    }
}
