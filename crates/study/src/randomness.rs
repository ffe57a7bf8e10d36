//! Tells whether a model draws random numbers. If it does not, one replication says all.

use std::io;

use diorama_ir::Model;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Whether the model draws random numbers. It may say yes of one whose draws make no difference.
pub(super) fn is_stochastic(model: &Model) -> bool {
    let mut elements = model.elements.iter();
    let mut forces = model.soft.forces.iter();
    elements.any(|element| element.kind.capabilities().has_hidden_draws)
        || model.routes.iter().any(|route| route.weight.is_some())
        || !model.scene.crowds.is_empty()
        || forces.any(|force| force.steering.is_some())
        || has_distribution(model)
}

/// Whether any formula draws from a distribution. It serializes the model, since that is the one
/// walk that reaches every formula of the IR, whichever fields it has.
fn has_distribution(model: &Model) -> bool {
    let mut has_found = false;
    let search = DrawSearch {
        is_in_key: false,
        has_found: &mut has_found,
    };
    // It ends with an error at the first find.
    model
        .serialize(&mut Serializer::with_formatter(io::sink(), search))
        .ok();
    has_found
}

/// A JSON formatter that looks for the key that tags a [`diorama_ir::Expr::Draw`].
struct DrawSearch<'a> {
    is_in_key: bool,
    has_found: &'a mut bool,
}

impl Formatter for DrawSearch<'_> {
    fn begin_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.is_in_key = true;
        Ok(())
    }

    fn end_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.is_in_key = false;
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        _: &mut W,
        text: &str,
    ) -> io::Result<()> {
        *self.has_found = self.is_in_key && text == "Draw";
        if *self.has_found {
            Err(io::ErrorKind::Other.into())
        } else {
            Ok(())
        }
    }

    fn write_f64<W: ?Sized + io::Write>(&mut self, _: &mut W, _: f64) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::is_stochastic;
    use diorama_base::source::MemoryFiles;
    use diorama_compiler::{Overrides, compile};

    #[test]
    fn a_draw_is_found_wherever_it_is() {
        let line = "load Draw\nsource parts { every: 10 s, load: Draw }\nstation press { time: 4 s }\nsink out
            parts -> press -> out\nrun { duration: 1 h }\nvar n = 0\n";
        let of = |text: String| {
            let files = MemoryFiles::default().with("m", text);
            let compiled = compile(&files, Path::new("m"), &Overrides::default());
            is_stochastic(&compiled.model.unwrap())
        };
        assert!(!of(line.to_owned()));
        for (plain, random) in [
            ("4 s", "2 * exponential(2 s)"),
            ("every: 10 s", "rate: 1/min"),
            (
                "press -> out",
                "press\nsink scrap\npress -> [out, scrap] { weight: 1 }",
            ),
            (
                "var n = 0",
                "var n = 0\non out.enter { if chance(1 %) { n = 1 } }",
            ),
            (
                "var n = 0",
                "breakdown wear { of: press, after: 1 h, repair: uniform(1 s, 2 s) }",
            ),
            (
                "var n = 0",
                "object ball { shape: sphere(1 m), at: (normal(0 m, 1 m), 0 m) }",
            ),
        ] {
            assert!(of(line.replace(plain, random)), "{random}");
        }
    }
}
