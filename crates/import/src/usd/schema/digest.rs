//! Fingerprints of what was exported. They tell whether it is still the same, without running the model.
//!
//! Each is the same before its values are written and after they are read back.

use diorama_ir::PrimContent;
use openusd::gf::f16;
use xxhash_rust::xxh3::Xxh3Default;

/// A time code and the numbers at it. A blocked sample has none.
pub type Sample<'a> = (f64, &'a [f64]);

/// A running XXH3 hash, which is fast and the same on every platform. It takes −0 for 0.
#[derive(Default)]
pub struct Digest(Xxh3Default);

impl Digest {
    /// Adds a transform op and all of its samples, in double precision.
    pub fn add_op<'a>(&mut self, op: &str, samples: impl IntoIterator<Item = Sample<'a>>) {
        self.0.update(op.as_bytes());
        for (code, numbers) in samples {
            for number in numbers.iter().chain([&code]) {
                self.0.update(&(number + 0.0).to_le_bytes());
            }
        }
    }

    /// Adds one sample of an array in single precision, such as the points of a mesh.
    pub fn add_array(&mut self, code: f64, numbers: impl IntoIterator<Item = f64>) {
        self.0.update(&(code + 0.0).to_le_bytes());
        for number in numbers {
            self.0.update(&(number as f32 + 0.0).to_le_bytes());
        }
    }

    /// Adds one sample of an array of a point instancer, whose `orientations` have half precision.
    pub fn add_column(&mut self, name: &str, code: f64, numbers: impl IntoIterator<Item = f64>) {
        let is_half = name == "orientations";
        let stored = |number: f64| {
            if is_half {
                f16::from_f32(number as f32).to_f64()
            } else {
                number
            }
        };
        self.0.update(name.as_bytes());
        self.add_array(code, numbers.into_iter().map(stored));
    }

    pub fn add_text(&mut self, text: &str) {
        self.0.update(text.as_bytes());
    }

    /// The digest as a stage holds it: 16 hexadecimal digits.
    pub fn text(&self) -> String {
        format!("{:016x}", self.0.digest())
    }
}

/// The digest of a shape, a light or a lens. Points count in single precision, and other numbers to five digits.
pub fn of_content(content: &PrimContent) -> String {
    let mut digest = Digest::default();
    if let PrimContent::Solid(shape) = content {
        let mesh = shape.mesh();
        for point in mesh.points() {
            for coordinate in (point.as_vec3() + 0.0).to_array() {
                digest.0.update(&coordinate.to_le_bytes());
            }
        }
        for index in mesh.triangles().as_flattened() {
            digest.0.update(&index.to_le_bytes());
        }
    }
    for number in content.numbers() {
        digest.add_text(&format!("{number:.4e}"));
    }
    digest.text()
}

/// The digest of a colour, which is simply `#rrggbb`.
pub fn of_color([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
