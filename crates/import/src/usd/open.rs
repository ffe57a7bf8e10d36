//! Opens a stage, and reads what it says of itself as a whole.

use std::path::Path;

use openusd::sdf::{self, Value};
use openusd::usd;
use percent_encoding::percent_decode_str;

use super::attribute::Attributes;
use super::layers::Layers;
use super::omissions::Omissions;
use super::schema::{FORMAT, FORMAT_KEY, INSTANCERS, NAMES};
use super::transform::CoordinateSpace;
use super::value::numbers;
use super::{ExportedNames, LoadedStage, ReadError, ReadOptions, flatten, references, tree};

/// Composes the stage at `path`, and reads all of its prims.
pub fn read(layers: &Layers, path: &Path, options: ReadOptions) -> Result<LoadedStage, ReadError> {
    let with_file_names = |error: ReadError| ReadError {
        reason: layers.with_names(&error.reason),
        ..error
    };
    let stage = usd::Stage::builder()
        .resolver(layers.clone())
        .open(&layers.identifier(path));
    let stage = stage.map_err(|error| {
        layers
            .read_or_syntax_error()
            .unwrap_or_else(|| with_file_names(ReadError::from_openusd(error)))
    })?;
    let omissions = Omissions::default();
    let codes_per_second = positive("timeCodesPerSecond", stage.time_codes_per_second())?;
    let root = Attributes::of_root(&stage, codes_per_second, layers, &omissions);
    let roots = tree::read(&root, space(&stage, options)?, options.light_units);
    // A file that is missing leaves holes, which must not be blamed in its place.
    if let Some(error) = references::first_error(&stage, layers, &omissions) {
        return Err(layers
            .read_or_syntax_error()
            .unwrap_or_else(|| with_file_names(error)));
    }
    if let Some(error) = layers.read_error() {
        return Err(error);
    }
    check_format(&stage)?;
    let stage = flatten::stage(&roots.map_err(with_file_names)?.nodes)?;
    Ok(LoadedStage {
        stage,
        exported: exported(&root)?,
        warnings: omissions.warnings(path),
    })
}

/// The unit and the up axis of a stage.
///
/// One that says nothing is in centimetres with Y up, but a layer of edits has those of the export below it.
fn space(stage: &usd::Stage, options: ReadOptions) -> Result<CoordinateSpace, ReadError> {
    let setting = |name| stage.stage_metadata(name).map_err(ReadError::from_openusd);
    let metres_per_unit = setting("metersPerUnit")?
        .and_then(numbers)
        .and_then(|(_, mut numbers)| numbers.pop());
    let is_over_export = options.is_edited
        && stage
            .layer_stack()
            .iter()
            .any(|layer| format(stage, layer).is_some());
    let up_axis = setting("upAxis")?.and_then(|axis| axis.cast::<String>().ok());
    let is_y_up = match up_axis.as_deref() {
        None => !is_over_export,
        Some("Y") => true,
        Some("Z") => false,
        Some(other) => {
            return Err(ReadError::new(format!(
                "its `upAxis` is \"{other}\", not \"Y\" or \"Z\""
            )));
        }
    };
    let metres_per_unit = metres_per_unit.unwrap_or(if is_over_export { 1.0 } else { 0.01 });
    Ok(CoordinateSpace::of_stage(
        positive("metersPerUnit", metres_per_unit)?,
        is_y_up,
    ))
}

/// The setting `name` of a stage, which must be positive and of a usable size.
fn positive(name: &str, number: f64) -> Result<f64, ReadError> {
    if (1e-12..1e12).contains(&number) {
        Ok(number)
    } else {
        Err(ReadError::new(format!(
            "its `{name}` is {number}, which is no sound positive number"
        )))
    }
}

/// The names that an export lists on its top prim, if the stage is one.
fn exported(root: &Attributes) -> Result<Option<ExportedNames>, ReadError> {
    for prim in root.prim.children().map_err(ReadError::from_openusd)? {
        let attributes = root.of_child(prim)?;
        if attributes.has(NAMES) {
            let things = attributes
                .words(NAMES)?
                .iter()
                .map(|name| decode_name(name))
                .collect();
            let instancers = attributes
                .words(INSTANCERS)?
                .iter()
                .map(|name| decode_name(name))
                .collect();
            return Ok(Some(ExportedNames { things, instancers }));
        }
    }
    Ok(None)
}

/// A name in the model, from its form in a stage.
pub fn decode_name(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into()
}

/// The format that Diorama exported a layer in, if it did.
fn format(stage: &usd::Stage, identifier: &str) -> Option<i64> {
    let layer = stage.layer(identifier)?;
    let data = layer
        .data()
        .try_field(&sdf::Path::abs_root(), "customLayerData")
        .ok()??;
    let Value::Dictionary(data) = data.as_ref() else {
        return None;
    };
    data.get(FORMAT_KEY)?.clone().cast::<i64>().ok()
}

/// Refuses a stage that has a layer from a later release.
fn check_format(stage: &usd::Stage) -> Result<(), ReadError> {
    let layers = stage.layer_identifiers();
    let newest = layers.iter().filter_map(|layer| format(stage, layer)).max();
    match newest {
        Some(format) if format > FORMAT => {
            let reason = format!(
                "it was exported in format {format}, and this Diorama reads up to {FORMAT}"
            );
            Err(ReadError::new(reason).help("use a later release"))
        }
        _ => Ok(()),
    }
}
