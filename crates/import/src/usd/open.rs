//! Opens a stage, and reads what it says of itself as a whole.

use std::path::Path;

use openusd::sdf::{self, Value};
use openusd::usd;
use percent_encoding::percent_decode_str;

use super::attribute::{Attributes, numbers};
use super::layers::Layers;
use super::losses::Losses;
use super::transform::Space;
use super::{
    Exported, FORMAT, FORMAT_KEY, Fault, NAMES, Options, Reading, SWARMS, flatten, references, tree,
};

pub fn read(layers: &Layers, path: &Path, options: Options) -> Result<Reading, Fault> {
    let named = |fault: Fault| Fault {
        reason: layers.with_names(&fault.reason),
        ..fault
    };
    let stage = usd::Stage::builder()
        .resolver(layers.clone())
        .open(&layers.identifier(path));
    let stage = stage.map_err(|error| {
        layers
            .fault()
            .unwrap_or_else(|| named(Fault::of_library(error)))
    })?;
    let losses = Losses::default();
    let rate = positive("timeCodesPerSecond", stage.time_codes_per_second())?;
    let root = Attributes::of_root(&stage, rate, layers, &losses);
    let roots = tree::read(&root, space(&stage, options)?, options.light_units);
    // A file that is missing leaves holes, which must not be blamed in its place.
    if let Some(fault) = references::first_fault(&stage, layers, &losses) {
        return Err(layers.fault().unwrap_or_else(|| named(fault)));
    }
    if let Some(fault) = layers.unread() {
        return Err(fault);
    }
    check_format(&stage)?;
    let stage = flatten::stage(&roots.map_err(named)?.nodes)?;
    Ok(Reading {
        stage,
        exported: exported(&root)?,
        warnings: losses.warnings(path),
    })
}

/// A stage that says nothing is in centimetres with Y up, but a layer of edits has the units of the export below it.
fn space(stage: &usd::Stage, options: Options) -> Result<Space, Fault> {
    let setting = |name| stage.stage_metadata(name).map_err(Fault::of_library);
    let metres_per_unit = setting("metersPerUnit")?
        .and_then(numbers)
        .and_then(|(_, mut numbers)| numbers.pop());
    let is_over_export = options.is_edited
        && stage
            .layer_stack()
            .iter()
            .any(|layer| format(stage, layer).is_some());
    let is_y_up = match setting("upAxis")?
        .and_then(|axis| axis.cast::<String>().ok())
        .as_deref()
    {
        None => !is_over_export,
        Some("Y") => true,
        Some("Z") => false,
        Some(other) => {
            return Err(Fault::new(format!(
                "its `upAxis` is \"{other}\", not \"Y\" or \"Z\""
            )));
        }
    };
    let metres_per_unit = metres_per_unit.unwrap_or(if is_over_export { 1.0 } else { 0.01 });
    Ok(Space::of_stage(
        positive("metersPerUnit", metres_per_unit)?,
        is_y_up,
    ))
}

fn positive(name: &str, number: f64) -> Result<f64, Fault> {
    match (1e-12..1e12).contains(&number) {
        true => Ok(number),
        false => Err(Fault::new(format!(
            "its `{name}` is {number}, which is no sound positive number"
        ))),
    }
}

fn exported(root: &Attributes) -> Result<Option<Exported>, Fault> {
    for prim in root.prim.children().map_err(Fault::of_library)? {
        let attributes = root.of_child(prim)?;
        if attributes.has(NAMES) {
            let things = attributes
                .words(NAMES)?
                .iter()
                .map(|name| decoded(name))
                .collect();
            let swarms = attributes
                .words(SWARMS)?
                .iter()
                .map(|name| decoded(name))
                .collect();
            return Ok(Some(Exported { things, swarms }));
        }
    }
    Ok(None)
}

/// A name in the model, from its form in a stage.
pub fn decoded(name: &str) -> String {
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

fn check_format(stage: &usd::Stage) -> Result<(), Fault> {
    match stage
        .layer_identifiers()
        .iter()
        .filter_map(|layer| format(stage, layer))
        .max()
    {
        Some(format) if format > FORMAT => {
            let reason = format!(
                "it was exported in format {format}, and this Diorama reads up to {FORMAT}"
            );
            Err(Fault::new(reason).help("use a later release"))
        }
        _ => Ok(()),
    }
}
