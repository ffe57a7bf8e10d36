//! `drawing`, which reads the curves of a DXF file.

use std::path::Path;
use std::rc::Rc;

use diorama_base::diagnostic::{Diagnostic, Severity};
use diorama_base::source::{Span, unreadable};
use diorama_import::dxf::{self, Document, Options};
use diorama_ir::{self as ir, Geometry};

use super::Call;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::modules::beside;
use crate::eval::types::Type;
use crate::eval::value::Value;

impl Evaluator<'_> {
    /// `drawing(path, layer, unit)`.
    pub(super) fn drawing(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [path] = call.required()?;
        let written = self.known_text(call, "path", path);
        let layers = self.known_texts(call, "layer");
        let unit = self.file_unit(call);
        let written = written?;
        let options = Options {
            layers: layers?,
            unit: unit?,
        };
        let file = beside(self.sources, path.span.file, &written);
        let mut points = 0;
        let curves = self.once_per_file(file, format!("{options:?}"), |this, file| {
            let drawing = this
                .dxf_document(file, &written, path.span)?
                .drawing(&options)
                .map_err(|problem| problem.diagnostic(&written, call.span))?;
            for omission in drawing.omissions {
                this.diagnostics.add_remark(Diagnostic {
                    severity: Severity::Warning,
                    ..omission.diagnostic(&written, call.span)
                });
            }
            points = drawing
                .curves
                .iter()
                .map(|curve| curve.points().len())
                .sum();
            let curves = drawing.curves.into_iter();
            let curves = curves.map(|curve| Geometry::Curve(curve.into()).into());
            Ok(Value::known(
                Type::list(Type::Curve),
                ir::Value::List(curves.collect()),
            ))
        })?;
        self.spend(points, call.span)?;
        Ok(curves)
    }

    /// The parsed file, which the model names as `written` at `span`.
    fn dxf_document(
        &mut self,
        file: &Path,
        written: &str,
        span: Span,
    ) -> Result<Rc<Document>, Diagnostic> {
        if let Some(document) = self.data.drawings.get(file) {
            return Ok(document.clone());
        }
        let bytes = self
            .files
            .read(file, dxf::MAX_BYTES)
            .map_err(|error| unreadable(file, &error).label(span, ""))?;
        let document =
            Document::read(&bytes).map_err(|problem| problem.diagnostic(written, span))?;
        let document = Rc::new(document);
        self.data.drawings.insert(file.to_owned(), document.clone());
        Ok(document)
    }
}
