//! The encoder against `tokenizers` and ONNX Runtime. `scripts/test` installs both, and the model.

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use super::*;

fn tools() -> PathBuf {
    std::env::var_os("PHASELOCK_TEST_TOOLS").expect("run the tests through scripts/test").into()
}

static PACKED: LazyLock<PathBuf> = LazyLock::new(|| {
    let packed = tools().join("encoder-test.writ");
    Encoder::pack(&tools().join("model"), &packed).unwrap();
    packed
});

/// Prose in many scripts, and this crate's own source.
fn texts() -> Vec<String> {
    let prose = include_str!("../../tests/multilingual.txt").lines();
    let code = [include_str!("wordpiece.rs"), include_str!("../../tests/oracle.py")];
    let code = code.into_iter().flat_map(|source| source.split("\n\n"));
    let odd = ["", "a\0b\u{200b}c\u{85}d\u{fffd}\u{b}e", "[CLS] x[MASK]y [mask]"];
    let long = ["a".repeat(100), "a".repeat(101)];
    prose.chain(code).chain(odd).map(str::to_owned).chain(long).collect()
}

#[test]
#[ignore = "needs the model and ONNX Runtime, which scripts/test installs"]
fn agrees_with_tokenizers_and_the_f32_model() {
    let (encoder, texts) = (Encoder::open(&PACKED).unwrap(), texts());
    let input = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&input, &texts).unwrap();
    let oracle = Command::new(tools().join("venv/bin/python"))
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/oracle.py"))
        .args([&tools(), input.path()])
        .output()
        .unwrap();
    assert!(oracle.status.success(), "{}", String::from_utf8_lossy(&oracle.stderr));
    let expected: Vec<(Vec<u32>, Vec<f32>)> = serde_json::from_slice(&oracle.stdout).unwrap();
    assert_eq!(expected.len(), texts.len());
    let mut total = 0.0;
    for (text, (ids, vector)) in texts.iter().zip(expected) {
        assert_eq!(encoder.tokenize(text).unwrap(), ids, "{text:?}");
        total += encoder.embed(text).unwrap().iter().zip(vector).map(|(a, b)| a * b).sum::<f32>();
    }
    let mean = total / texts.len() as f32;
    println!("mean cosine {mean} over {} texts", texts.len());
    assert!(mean >= 0.99);
}

#[test]
#[ignore = "needs the model, which scripts/test installs"]
fn kernels_and_thread_counts_give_the_same_bits() {
    let mut encoder = Encoder::open(&PACKED).unwrap();
    for text in &texts()[..4] {
        encoder.kernel = Kernel::PORTABLE;
        let plain = encoder.embed_on(text, false).unwrap();
        for kernel in Kernel::available() {
            encoder.kernel = kernel;
            assert_eq!(encoder.embed_on(text, true).unwrap(), plain, "{kernel:?}");
        }
    }
}

#[test]
fn a_source_with_another_digest_leaves_the_packed_model_alone() {
    let folder = tempfile::tempdir().unwrap();
    let packed = folder.path().join("model.writ");
    std::fs::write(&packed, "previous").unwrap();
    std::fs::write(folder.path().join("vocab.txt"), "[PAD]\n").unwrap();
    let error = Encoder::pack(folder.path(), &packed).unwrap_err().to_string();
    assert!(error.contains("vocab.txt has SHA-256"), "{error}");
    assert_eq!(std::fs::read(packed).unwrap(), b"previous");
}
