//! Gives libFuzzer the target that `FUZZ_TARGET` names.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<diorama::fuzzing::Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = diorama::fuzzing::TARGETS
        .iter()
        .find(|(name, _)| *name == wanted);
    found.expect("FUZZ_TARGET names a target in src/fuzzing").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
