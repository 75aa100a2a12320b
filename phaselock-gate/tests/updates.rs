//! Updates of dependencies pass, and other changes to the same files do not.

#[test]
fn a_manifest_is_a_dependency_file() {
    assert!(phaselock_gate::updates::is_dependency_file("web/package.json"));
}
