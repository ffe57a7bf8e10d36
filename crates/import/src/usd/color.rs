//! Reads the colours of materials, surfaces and lights. USD holds them in linear light.

use super::ReadError;
use super::attribute::Attributes;
use super::curve::SampleTime;
use crate::color::to_srgb;

/// The attribute that colours a prim which has no material.
const DISPLAY_COLOR: &str = "primvars:displayColor";
/// The outputs of a material, for any renderer, for MaterialX and for MDL.
const SURFACE_OUTPUTS: [&str; 3] = [
    "outputs:surface",
    "outputs:mtlx:surface",
    "outputs:mdl:surface",
];
/// What the usual shaders call their main colour: `UsdPreviewSurface`, those of MaterialX, and `OmniPBR`.
const BASE_COLORS: [&str; 3] = [
    "inputs:diffuseColor",
    "inputs:base_color",
    "inputs:diffuse_color_constant",
];
/// The `diffuseColor` of a `UsdPreviewSurface` that names none.
const PREVIEW_GREY: f64 = 0.18;

/// The main colour of a material's surface shader, unless that is a texture.
pub fn of_material(material: &Attributes) -> Result<Option<[u8; 3]>, ReadError> {
    for output in SURFACE_OUTPUTS {
        if let Some((shader, _)) = connections(material, output)?.pop()
            && let Some(color) = of_shader(&shader)?
        {
            return Ok(Some(color));
        }
    }
    Ok(None)
}

/// The main colour of a shader, unless another shader computes it.
fn of_shader(shader: &Attributes) -> Result<Option<[u8; 3]>, ReadError> {
    for input in BASE_COLORS.into_iter().filter(|input| shader.has(input)) {
        let chain = connections(shader, input)?;
        if chain
            .last()
            .is_some_and(|(_, name)| name.starts_with("outputs:"))
        {
            return Ok(None);
        }
        // The outermost input that has a value gives it.
        let inputs = chain
            .iter()
            .rev()
            .map(|(holder, name)| (holder, name.as_str()));
        for (holder, name) in inputs.chain([(shader, input)]) {
            if let Some(color) = mean(&list(holder, name)?) {
                return Ok(Some(color));
            }
        }
    }
    let is_preview = shader
        .word("info:id")?
        .is_some_and(|id| id == "UsdPreviewSurface");
    Ok(is_preview.then(|| [to_srgb(PREVIEW_GREY); 3]))
}

/// The prims and attributes that a chain of connections leads through.
fn connections<'a>(
    start: &Attributes<'a>,
    name: &str,
) -> Result<Vec<(Attributes<'a>, String)>, ReadError> {
    const MAX_CHAIN_LENGTH: usize = 8;
    let mut chain: Vec<(Attributes, String)> = Vec::new();
    while chain.len() < MAX_CHAIN_LENGTH {
        let (holder, name) = chain
            .last()
            .map_or((start, name), |(holder, name)| (holder, name));
        if !holder.has(name) {
            break;
        }
        let targets = holder
            .prim
            .attribute(name)
            .connections()
            .map_err(ReadError::from_openusd);
        let Some(next) = targets?.pop() else {
            break;
        };
        let name = next
            .as_str()
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_owned();
        chain.push((start.of_path(&next.prim_path())?, name));
    }
    Ok(chain)
}

/// The display colour of each face, point or instance, or one for all.
pub fn displayed(attributes: &Attributes) -> Vec<[f64; 3]> {
    let read = || {
        let colors = list(attributes, DISPLAY_COLOR)?;
        let indices = attributes.integers(&format!("{DISPLAY_COLOR}:indices"))?;
        let Some(indices) = indices.held(SampleTime::At(0.0)) else {
            return Ok(Some(colors));
        };
        let indexed = indices
            .iter()
            .filter_map(|&index| colors.get(index as usize).copied());
        Ok(Some(indexed.collect()))
    };
    attributes.optional("a colour", read()).unwrap_or_default()
}

/// The colours in an attribute at time 0.
pub fn list(attributes: &Attributes, name: &str) -> Result<Vec<[f64; 3]>, ReadError> {
    let curve = attributes.reals(name, 3)?;
    if curve.changes() {
        attributes.note_omission(
            "a colour changes with time, and replays and exports show that of time 0",
        );
    }
    Ok(curve
        .at(SampleTime::At(0.0))
        .map(|numbers| numbers.as_chunks().0.to_vec())
        .unwrap_or_default())
}

/// The mean of some colours in linear light, in sRGB.
pub fn mean(colors: &[[f64; 3]]) -> Option<[u8; 3]> {
    let channel = |channel: usize| {
        colors.iter().map(|color| color[channel]).sum::<f64>() / colors.len() as f64
    };
    (!colors.is_empty()).then(|| [0, 1, 2].map(|index| to_srgb(channel(index))))
}
