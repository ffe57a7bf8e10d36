//! Tests of the USD reader, on small stages in text. This file builds them and looks into the result.

mod bad_input;
mod looks;
mod reading;

use std::path::Path;

use diorama_base::source::MemoryFiles;
use diorama_geometry::{Bounds, Placement, Shape};
use diorama_ir::{Prim, PrimContent};
use glam::DVec3;

use super::{LoadedStage, read};

const HEAD: &str = "#usda 1.0\n(\nmetersPerUnit = 1\nupAxis = \"Z\"\ntimeCodesPerSecond = 10\n)\n";

/// A file in metres with Z up and 10 time codes a second. Its prims start on line 7.
fn plain(prims: &str) -> MemoryFiles {
    file(format!("{HEAD}{prims}"))
}

fn file(bytes: impl Into<Vec<u8>>) -> MemoryFiles {
    MemoryFiles::default().with("a.usda", bytes)
}

fn open(files: &MemoryFiles) -> LoadedStage {
    read(files, Path::new("a.usda")).unwrap()
}

fn refusal(files: &MemoryFiles) -> String {
    let message = read(files, Path::new("a.usda"))
        .err()
        .expect("it was read")
        .message;
    message
        .strip_prefix("cannot read `a.usda`: ")
        .unwrap()
        .to_owned()
}

#[track_caller]
fn assert_near(found: DVec3, wanted: [f64; 3]) {
    assert!(
        found.abs_diff_eq(wanted.into(), 1e-6),
        "{found} is not {wanted:?}"
    );
}

impl LoadedStage {
    fn index(&self, path: &str) -> usize {
        self.stage
            .prims
            .iter()
            .position(|prim| prim.path == path)
            .unwrap_or_else(|| panic!("no {path}"))
    }

    fn prim(&self, path: &str) -> &Prim {
        &self.stage.prims[self.index(path)]
    }

    fn world(&self, path: &str, seconds: f64) -> Placement {
        self.stage.track_within(self.index(path), None).at(seconds)
    }

    fn shape(&self, path: &str) -> &Shape {
        let PrimContent::Solid(shape) = &self.prim(path).content else {
            panic!("{path} has no shape")
        };
        shape
    }

    fn bounds(&self, path: &str) -> Bounds {
        self.shape(path).bounds_at(&self.world(path, 0.0))
    }

    fn messages(&self) -> Vec<&str> {
        self.warnings
            .iter()
            .map(|warning| warning.message.trim_start_matches("in `a.usda`, "))
            .collect()
    }

    fn lumens(&self, path: &str) -> f64 {
        let PrimContent::Light { lumens, .. } = self.prim(path).content else {
            panic!("{path} is no light")
        };
        lumens
    }
}
