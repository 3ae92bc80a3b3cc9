//! Maxwell code, which can be listed and no more.

use std::fs;

use shaderlift_testkit::workspace_root;

use crate::Folder;

#[test]
fn a_cubin_is_listed_and_not_translated() {
    let folder = Folder::new();
    let cubin = fs::read(workspace_root().join("crates/maxwell/tests/maxwell/data/pair.cubin")).unwrap();
    folder.write("pair.cubin", &cubin);
    folder.write("short.cubin", &cubin[..100]);

    let listing = folder.run("disasm pair.cubin --entry twice").expect(0, &[]).stdout;
    assert!(listing.starts_with("twice:\n") && listing.contains("FADD R0, R0, R0"), "{listing}");
    folder.run("disasm pair.cubin --entry thrice").expect(1, &["pair.cubin", "count, twice"]);
    folder.run("disasm short.cubin").expect(1, &["short.cubin", "damaged"]);
    folder.run("translate pair.cubin -o out.spv").expect(1, &["pair.cubin", "cannot be translated"]);
}
