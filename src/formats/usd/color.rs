//! The one colour of a prim. USD holds colours in linear light.

use super::Fault;
use super::attribute::Attributes;
use crate::formats::color::encoded;

/// That of the bound material, or else the display colour.
pub fn of_surface(attributes: &Attributes) -> Result<Option<[u8; 3]>, Fault> {
    for binding in ["material:binding:preview", "material:binding"] {
        if let Some(material) = attributes.targets(binding)?.pop()
            && let Some(color) = of_material(&attributes.of(attributes.prim.stage().prim(material))?)?
        {
            return Ok(Some(color));
        }
    }
    mean(attributes, "primvars:displayColor")
}

/// The diffuse colour of its `UsdPreviewSurface`, unless that is a texture.
fn of_material(material: &Attributes) -> Result<Option<[u8; 3]>, Fault> {
    let Some((shader, _)) = source(material, "outputs:surface")? else { return Ok(None) };
    match source(&shader, "inputs:diffuseColor")? {
        Some((holder, name)) if name.starts_with("inputs:") => mean(&holder, &name),
        Some(_) => Ok(None),
        None => mean(&shader, "inputs:diffuseColor"),
    }
}

/// The prim and the attribute at the end of a chain of connections.
fn source<'a>(start: &Attributes<'a>, name: &str) -> Result<Option<(Attributes<'a>, String)>, Fault> {
    const LONGEST_CHAIN: usize = 8;
    let mut end: Option<(Attributes, String)> = None;
    for _ in 0..LONGEST_CHAIN {
        let (holder, name) = end.as_ref().map_or((start, name), |(holder, name)| (holder, name));
        let Some(next) = holder.prim.attribute(name).connections().map_err(Fault::of_library)?.pop() else { break };
        let name = next.as_str().rsplit('.').next().unwrap_or_default().to_owned();
        end = Some((start.of(start.prim.stage().prim(next.prim_path()))?, name));
    }
    Ok(end)
}

/// The mean of the colours in an attribute, in sRGB.
pub fn mean(attributes: &Attributes, name: &str) -> Result<Option<[u8; 3]>, Fault> {
    let colors = attributes.array(name, 3)?;
    let channel = |first| colors.iter().skip(first).step_by(3).sum::<f64>() * 3.0 / colors.len() as f64;
    Ok((!colors.is_empty()).then(|| [0, 1, 2].map(|first| encoded(channel(first)))))
}
